"""Kernels that number the cells of a large column in order of first appearance.

pandas shares one string among the cells that hold it, and Polars keeps a short string within the
16 bytes of its cell. Either is many times quicker to hash than text.
"""

from collections.abc import Iterable
from types import SimpleNamespace
from typing import Any

import numpy as np
import polars as pl

from plackett.support.compiled import kernel
from plackett.support.types import Ints

TABLE_BITS = 17
MOST_VALUES = 2**15
_INLINE_BYTES = 12


@kernel
def _number_words(
    words: Ints, start: int, codes: Ints, table: Ints, keys: Ints, firsts: Ints, count: int
) -> int:
    # codes[start + i] = how many distinct rows come before the first that equals words[i]
    own, last = codes[start:], np.uint64(words.shape[1] - 1)
    for row in range(np.uint64(len(words))):
        low, high = words[row, 0], words[row, last]
        mixed = (low ^ (low >> np.uint64(29))) * np.uint64(0x9E3779B97F4A7C15) + high
        mixed = (mixed ^ (mixed >> np.uint64(32))) * np.uint64(0xD6E8FEB86659FD93)
        slot = mixed >> np.uint64(64 - TABLE_BITS)
        code = np.uint16(table[slot])  # An empty slot is past every code.
        while code < MOST_VALUES and (keys[code, 0] ^ low) | (keys[code, 1] ^ high):
            slot = (slot + np.uint64(1)) & np.uint64(2**TABLE_BITS - 1)
            code = np.uint16(table[slot])
        if code >= MOST_VALUES:
            if count == MOST_VALUES:
                return -1
            table[slot], code = count, np.uint16(count)
            keys[count, 0], keys[count, 1], firsts[count] = low, high, start + np.int64(row)
            count += 1
        own[row] = code
    return count


def _numbered(blocks: Iterable[Any], length: int) -> tuple[Ints, Ints] | None:
    codes, table = np.empty(length, np.int16), np.full(2**TABLE_BITS, -1, np.int16)
    keys, firsts = np.empty((MOST_VALUES, 2), np.uint64), np.empty(MOST_VALUES, np.int64)
    start = count = 0
    for words in blocks:
        words.flags.writeable = False  # One signature serves every caller.
        count = _number_words(words, start, codes, table, keys, firsts, count)
        if count < 0:
            return None
        start += len(words)
    return codes, firsts[:count]


def addresses_of(objects: Any) -> Ints:
    """They hold for as long as the array of objects does."""
    interface = {**objects.__array_interface__, "typestr": np.dtype(np.uintp).str}
    interface |= {"descr": [("", interface["typestr"])], "data": (interface["data"][0], False)}
    return np.ascontiguousarray(SimpleNamespace(__array_interface__=interface), np.uint64)


def by_address(objects: Any) -> tuple[Ints, Ints] | None:
    """Each row's code and each code's first row; None if there are too many distinct objects.

    Equal strings at two addresses get two codes, which `Coded` allows.
    """
    return _numbered([addresses_of(objects)[:, None]], len(objects))


def by_short_text(column: pl.Series) -> tuple[Ints, Ints] | None:
    """The same for text with no nulls; None also if some is too long to lie within its cell."""
    chunks = (chunk.to_arrow(compat_level=pl.CompatLevel.newest()) for chunk in column.get_chunks())
    views = (
        np.frombuffer(chunk.buffers()[1], np.uint64, 2 * len(chunk), 16 * chunk.offset)
        for chunk in chunks
        if len(chunk)
    )
    found = _numbered((words.reshape(-1, 2) for words in views), len(column))
    if found and (column.gather(found[1]).str.len_bytes() <= _INLINE_BYTES).all():
        return found
    return None


@kernel
def _number_integers(values: Ints, seen: Ints, groups: Ints, slots: Ints, firsts: Ints) -> int:
    # groups[i] = how many distinct values come before the first that equals values[i]
    # slots[i] = how many rows before i equal it
    count = 0
    for row in range(len(values)):
        value = values[row]
        if seen[value, 1] == 0:
            seen[value, 0], firsts[count] = count, row
            count += 1
        groups[row], slots[row] = seen[value, 0], seen[value, 1]
        seen[value, 1] += 1
    return count


def by_integer(values: Ints) -> tuple[Ints, Ints, Ints]:
    """For small integers: each row's group, its place in the group, and each group's first row."""
    size = int(values.max()) + 1
    groups, slots = np.empty(len(values), np.int32), np.empty(len(values), np.int32)
    firsts = np.empty(min(size, len(values)), np.int64)
    count = _number_integers(values, np.zeros((size, 2), np.int32), groups, slots, firsts)
    return groups, slots, firsts[:count]
