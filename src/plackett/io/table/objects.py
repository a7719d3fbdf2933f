"""Numbers the cells of a large column of Python strings, read where they lie in memory.

Copying each string out holds the interpreter's lock, and takes several times as long as the fit.
CPython keeps plain ASCII text straight after the object's header. Where that lies is worked out
here and tried on samples, and any other kind of object is known by its address alone.
"""

import sys
from functools import cache
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.extending import intrinsic
from numpy import uint64

from plackett.io.table.numbering import MOST_VALUES, TABLE_BITS, addresses_of
from plackett.support.compiled import inlined, kernel
from plackett.support.types import Ints

_COMPACT_ASCII = 0x60  # among a string's flags
_HEADER = object.__basicsize__  # It ends with the type. The length, hash and flags come next.


@intrinsic
def _word(_context: Any, address: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.load(builder.inttoptr(arguments[0], ir.IntType(64).as_pointer()))

    return types.uint64(types.uint64), generate


@inlined
def _letters(text: Any, at: Any, length: Any) -> Any:
    """Up to eight. The word holds at least the text's closing zero, and so is the object's own."""
    word, left = _word(text + at), length - at
    return word if left >= uint64(8) else word & ((uint64(1) << (uint64(8) * left)) - uint64(1))


@kernel
def _number_strings(
    cells: Ints, layout: Ints, codes: Ints, table: Ints, keys: Ints, firsts: Ints
) -> int:
    """A key is a hash, a length and the text's address. With length 0, the hash is one to one."""
    kind, header, start, count = layout[0], layout[1], layout[2], 0
    for row in range(len(cells)):
        cell, length, mixed = cells[row], uint64(0), uint64(0)
        if _word(cell + header - uint64(8)) == kind:
            flags = _word(cell + header + uint64(16)) & uint64(_COMPACT_ASCII)
            length = _word(cell + header) if flags == uint64(_COMPACT_ASCII) else uint64(0)
        text = cell + start
        for at in range(uint64(0), length, uint64(8)):
            mixed = (mixed ^ _letters(text, at, length)) * uint64(0x9E3779B97F4A7C15)
            mixed ^= mixed >> uint64(29)
        mixed = (mixed + length if length else cell) * uint64(0xD6E8FEB86659FD93)
        slot = np.int64(mixed >> uint64(64 - TABLE_BITS))
        code = table[slot]
        while code >= 0:
            same = keys[code, 0] == mixed and keys[code, 1] == length
            for at in range(uint64(0), length if same else uint64(0), uint64(8)):
                same &= _letters(text, at, length) == _letters(keys[code, 2], at, length)
            if same:
                break
            slot = (slot + 1) % len(table)
            code = table[slot]
        if code < 0:
            if count == len(firsts):
                return -1
            table[slot], code = count, count
            keys[count, 0], keys[count, 1], keys[count, 2], firsts[count] = mixed, length, text, row
            count += 1
        codes[row] = code
    return count


def _numbered(objects: Any) -> tuple[Ints, Ints] | None:
    codes, table = np.empty(len(objects), np.int16), np.full(2**TABLE_BITS, -1, np.int16)
    keys, firsts = np.empty((MOST_VALUES, 3), uint64), np.empty(MOST_VALUES, np.int64)
    layout = np.array([id(str), _HEADER, sys.getsizeof("") - 1], uint64)
    count = _number_strings(addresses_of(objects), layout, codes, table, keys, firsts)
    return None if count < 0 else (codes, firsts[:count])


@cache
def _layout_is_known() -> bool:
    is_usual = sys.implementation.name == "cpython" and sys.byteorder == "little"
    if not (is_usual and _HEADER == 16 and sys.getsizeof("") in (41, 49)):
        return False
    texts = ["ab", "ab", "ac", "a longer name", "a longer name", "a longer namf", "éa", "éa"]
    found = _numbered(np.array([text.encode().decode() for text in texts], object))
    return found is not None and found[0].tolist() == [0, 0, 1, 2, 2, 3, 4, 5]


def by_text(objects: Any) -> tuple[Ints, Ints] | None:
    """As `by_address`, but equal ASCII strings share a code."""
    return _numbered(objects) if _layout_is_known() else None
