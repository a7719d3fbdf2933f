"""Sorting entries within their rankings, and finding repeated items, at the speed of memory.

Sorting values is vectorised and sorting indices is not, so keys are packed into integers. Where a
ranking's entries lie together, the work is cut into spans that fit the cache and run in threads.
"""

from itertools import pairwise

import numpy as np

from plackett.io.table.places import IN_TAIL
from plackett.support.threads import in_threads
from plackett.support.types import Ints

_SPAN_ENTRIES = 2**17


def spans_of(owners: Ints) -> list[slice]:
    """Slices of the entries that cut no ranking in two."""
    if len(owners) <= _SPAN_ENTRIES or (owners[1:] < owners[:-1]).any():
        return [slice(0, len(owners))]
    starts = np.unique(np.searchsorted(owners, owners[::_SPAN_ENTRIES])).tolist()
    return [slice(*ends) for ends in pairwise([*starts, len(owners)])]


def stable_order(keys: Ints) -> Ints:
    """`argsort`, for keys of 64 bits that may be overwritten."""
    bits = len(keys).bit_length()
    if int(keys.max(initial=0)).bit_length() + bits > 63:
        return np.argsort(keys, kind="stable")
    keys <<= bits
    keys |= np.arange(len(keys), dtype=np.int32)
    keys.sort()
    keys &= (1 << bits) - 1
    return keys


def pair_keys(owners: Ints, values: Ints, count: int) -> Ints:
    """One integer for each pair of a ranking and a value below `count`."""
    keys = np.subtract(owners, owners.min() if len(owners) else 0, dtype=np.int64)
    keys *= count
    keys += values
    return keys


def best_first(owners: Ints, levels: Ints, spans: list[slice]) -> Ints:
    """The entries by ranking, then level, then their own order."""
    order, top = np.empty(len(owners), np.int32), int(levels.max(initial=0))
    if top >= IN_TAIL:
        top = int(levels.max(where=levels < IN_TAIL, initial=0)) + 3
        levels = np.where(levels < IN_TAIL, levels, levels - (IN_TAIL - top + 2))
    bits = len(owners).bit_length()
    if ((int(owners.max(initial=0)) + 1) * (top + 1)).bit_length() + bits > 63:
        return np.lexsort((levels, owners)).astype(np.int32)

    def sort(span: slice) -> None:
        keys = np.empty(span.stop - span.start, np.int64)

        def pack(start: int) -> None:
            stop = min(start + _SPAN_ENTRIES, span.stop)
            block = keys[start - span.start : stop - span.start]
            np.multiply(owners[start:stop], top + 1, out=block, dtype=np.int64)
            block += levels[start:stop]
            block <<= bits
            block |= np.arange(start, stop)

        in_threads(pack, range(span.start, span.stop, _SPAN_ENTRIES))
        keys.sort()
        np.bitwise_and(keys, (1 << bits) - 1, out=order[span], casting="unsafe")

    in_threads(sort, spans)
    return order


def has_repeats(owners: Ints, codes: Ints, n_items: int, spans: list[slice]) -> bool:
    def search(span: slice) -> bool:
        keys = pair_keys(owners[span], codes[span], n_items)
        if keys.max(initial=0) < 2**31:
            keys = keys.astype(np.int32)
        keys.sort()
        return bool((keys[1:] == keys[:-1]).any())

    return any(in_threads(search, spans))
