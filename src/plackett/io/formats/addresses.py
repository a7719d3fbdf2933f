"""Number a large column of Python objects by their addresses.

pandas shares one string among the cells that hold it, and an address is many times quicker to
hash than text. Equal strings at two addresses get two codes, which `Coded` allows.
"""

from types import SimpleNamespace
from typing import Any

import numpy as np

from plackett.support.compiled import kernel
from plackett.support.types import Ints

_TABLE_BITS = 17
MOST_OBJECTS = 2**15


@kernel
def _number(addresses: Ints, codes: Ints, firsts: Ints) -> int:
    # codes[i] = how many distinct addresses come before the first row with addresses[i]
    keys = np.zeros(1 << _TABLE_BITS, np.uint64)
    numbers = np.empty(1 << _TABLE_BITS, np.uint16)
    count = 0
    for row in range(len(addresses)):
        address = np.uint64(addresses[row])
        slot = (address * np.uint64(0x9E3779B97F4A7C15)) >> np.uint64(64 - _TABLE_BITS)
        while keys[slot] != address:
            if keys[slot] != 0:
                slot = (slot + np.uint64(1)) & np.uint64((1 << _TABLE_BITS) - 1)
            elif count == len(firsts):
                return -1
            else:
                keys[slot], numbers[slot], firsts[count] = address, count, row
                count += 1
        codes[row] = numbers[slot]
    return count


def by_address(objects: Any) -> tuple[Ints, Ints] | None:
    """Each row's code and each code's first row; None if there are too many distinct objects."""
    interface = {**objects.__array_interface__, "typestr": np.dtype(np.uintp).str}
    interface |= {"descr": [("", interface["typestr"])], "data": (interface["data"][0], False)}
    addresses = np.ascontiguousarray(SimpleNamespace(__array_interface__=interface))
    codes, firsts = np.empty(len(objects), np.uint16), np.empty(MOST_OBJECTS, np.int64)
    count = _number(addresses, codes, firsts)
    return None if count < 0 else (codes, firsts[:count])
