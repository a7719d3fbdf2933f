"""Repeated rankings become one, with their weights added."""

import numpy as np

from plackett.rankings.arrays import RankingArrays
from plackett.support.compiled import kernel
from plackett.support.types import Floats, Ints

_LEAST_SAVING = 0.1
_ALWAYS_TRY_BELOW = 20_000


@kernel
def _find_repeats(
    offsets: Ints,
    entries: Ints,
    marks: Ints,
    unlisted: Ints,
    weights: Floats,
    slots: Ints,
    kinds: Ints,
    firsts: Ints,
    totals: Floats,
) -> int:
    """Number the distinct rankings by an open hash table; return -1 if it fills up."""
    count, mask = 0, np.uint64(len(slots) - 1)
    for ranking in range(len(weights)):
        first, size = offsets[ranking], offsets[ranking + 1] - offsets[ranking]
        code = np.uint64(unlisted[ranking] + 1)
        for entry in range(first, first + size):
            code = (code ^ np.uint64(4 * entries[entry] + marks[entry])) * np.uint64(
                0x9E3779B97F4A7C15
            )
            code ^= code >> np.uint64(29)
        while True:
            code &= mask
            kind = slots[code] - 1
            if kind < 0:
                if 2 * count >= len(slots):
                    return -1
                kind, firsts[count], totals[count] = count, ranking, 0.0
                count += 1
                slots[code] = count
                break
            twin = firsts[kind]
            start = offsets[twin]
            same = offsets[twin + 1] - start == size and unlisted[twin] == unlisted[ranking]
            place = 0
            while same and place < size:
                same = entries[start + place] == entries[first + place]
                same &= marks[start + place] == marks[first + place]
                place += 1
            if same:
                break
            code += np.uint64(1)
        kinds[ranking] = kind
        totals[kind] += weights[ranking]
    return count


def _distinct(arrays: RankingArrays, expected: int) -> tuple[Ints, Ints, Floats]:
    """Each ranking's kind, and each kind's first ranking and total weight."""
    kinds, firsts = np.empty((2, len(arrays)), np.int32)
    totals = np.empty(len(arrays))
    fields = (arrays.offsets, arrays.entries, arrays.marks, arrays.unlisted, arrays.weights)
    # A table sized for few kinds stays in the cache; the second always has room.
    for room in (min(expected, len(arrays)), len(arrays)):
        slots = np.zeros(2 ** (2 * room).bit_length(), np.int32)
        count = _find_repeats(*fields, slots, kinds, firsts, totals)
        if count >= 0:
            break
    return kinds, firsts[:count], totals[:count]


def _repeats_are_likely(arrays: RankingArrays) -> bool:
    """By the birthday problem, 16 √m of m rankings hold some 25 twins if a tenth are repeats."""
    size = int(16 * np.sqrt(len(arrays)))
    sample = np.sort(np.random.default_rng(0).integers(len(arrays), size=size))
    sample = sample[np.diff(sample, prepend=-1) > 0]
    return len(sample) - len(_distinct(arrays.take(sample), size)[1]) >= 16


@kernel
def _tally_pairs(
    entries: Ints, marks: Ints, weights: Floats, n_items: int, cells: Ints, totals: Floats
) -> None:
    """A pair's cell is 2 (first · n + second) + tied."""
    for pair in range(np.uint64(len(weights))):
        first, second = np.uint64(2) * pair, np.uint64(2) * pair + np.uint64(1)
        cell = 2 * (entries[first] * n_items + entries[second]) + marks[second]
        cells[pair] = cell
        totals[np.uint64(cell)] += weights[pair]


def _merged_pairs(arrays: RankingArrays) -> tuple[RankingArrays, Ints]:
    """Votes on few items need no hashing: every possible outcome has a cell of its own."""
    n_items = arrays.n_items
    cells, totals = np.empty(len(arrays), np.int32), np.zeros(2 * n_items**2)
    _tally_pairs(arrays.entries, arrays.marks, arrays.weights, n_items, cells, totals)
    is_used = totals > 0
    pairs, tied = np.divmod(np.flatnonzero(is_used), 2)
    entries = np.column_stack(np.divmod(pairs, n_items)).ravel()
    marks = np.column_stack([np.zeros_like(tied), tied]).ravel()
    offsets, unlisted = np.arange(0, len(entries) + 1, 2), np.zeros(len(pairs), np.uint8)
    distinct = RankingArrays(n_items, offsets, entries, marks, unlisted, totals[is_used])
    return distinct, (np.cumsum(is_used, dtype=np.int32) - 1).take(cells)


def _are_many_votes(arrays: RankingArrays) -> bool:
    are_pairs = arrays.longest == 2 and len(arrays.entries) == 2 * len(arrays)
    many = len(arrays) >= max(_ALWAYS_TRY_BELOW, arrays.n_items**2)
    if not (many and are_pairs) or arrays.has_tails or arrays.unlisted.any():
        return False
    return bool(arrays.weights.min() > 0)


def merged(arrays: RankingArrays) -> tuple[RankingArrays, Ints | None]:
    """The distinct rankings and where each given one went; None where merging would not pay."""
    if _are_many_votes(arrays):
        return _merged_pairs(arrays)
    if len(arrays) >= _ALWAYS_TRY_BELOW and not _repeats_are_likely(arrays):
        return arrays, None
    kinds, firsts, totals = _distinct(arrays, 2**17 - 1)
    if len(firsts) > (1 - _LEAST_SAVING) * len(arrays):
        return arrays, None
    return arrays.take(firsts).reweighted(totals), kinds
