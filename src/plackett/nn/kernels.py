"""The two loops of the geometric loss that PyTorch runs slowly on a CPU, compiled.

A value's level in its row is how many distinct values above zero it equals or exceeds. A cell has
thousands of genes and a few dozen distinct values, whether they are counts or their logarithms.
So the values are hashed, and only the distinct ones are sorted.
"""

import math
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray

from plackett.support.compiled import kernel
from plackett.support.types import Floats, Ints

_GOLDEN = np.uint64(0x9E3779B97F4A7C15)
# Fewer entries take less time than starting a thread does.
_ENTRIES_FOR_A_THREAD = 500_000
# Most genes share a level. With one sum for it, each addition would wait for the one before.
_LANES = 4


def row_levels(offsets: Ints, values: NDArray[Any]) -> tuple[NDArray[np.int32], int]:
    """The levels of rows laid end to end, and the highest; −1 if any is not finite and ≥ 0."""
    if values.dtype not in (np.float32, np.float64):
        values = values.astype(np.float32 if values.dtype.kind == "f" else np.int64, copy=False)
    values, levels = np.ascontiguousarray(values), np.empty(len(values), np.int32)
    offsets, bits = offsets.astype(np.int64, copy=False), values.view(f"u{values.itemsize}")

    def fill(rows: slice) -> int:
        return _fill_levels(offsets[rows.start : rows.stop + 1], values, bits, levels)

    highest = _over_rows(fill, len(offsets) - 1, len(values))
    return levels, -1 if min(highest) < 0 else max(highest)


def stage_sums(
    rates: NDArray[Any], levels: Ints, descending: bool, chances: NDArray[Any]
) -> Floats:
    """Each cell's Σ_{b>1} Λ_b + Σ_b log(1 − exp(−Λ_b)). `chances` become the loss's gradient."""
    sums = np.empty(len(rates))

    def fill(rows: slice) -> int:
        return _fill_stages(rates[rows], levels[rows], descending, chances[rows], sums[rows])

    _over_rows(fill, len(rates), rates.size)
    return sums


def _over_rows(work: Callable[[slice], int], n_rows: int, n_entries: int) -> list[int]:
    """Rows are independent, so the number of threads changes no bit."""
    count = min(torch.get_num_threads(), n_entries // _ENTRIES_FOR_A_THREAD)
    if count < 2:
        return [work(slice(0, n_rows))]
    parts = [slice(n_rows * part // count, n_rows * (part + 1) // count) for part in range(count)]
    with ThreadPoolExecutor(count, "plackett") as pool:
        return list(pool.map(work, parts))


@kernel
def _fill_levels(offsets: Ints, values: NDArray[Any], bits: Ints, levels: Ints) -> int:
    longest = 0
    for row in range(len(offsets) - 1):
        longest = max(longest, offsets[row + 1] - offsets[row])
    power = 8
    while 1 << power < 4 * longest:
        power += 1
    shift, last_slot = np.uint64(64 - power), np.uint64((1 << power) - 1)
    # An empty slot has a key that no acceptable value has: a NaN, or −1.
    empty = ~np.zeros(1, bits.dtype)[0]
    keys, level_at = np.full(1 << power, empty, bits.dtype), np.zeros(1 << power, np.int32)
    slots, distinct = np.empty(longest, np.uint64), np.empty(longest, values.dtype)
    highest = 0
    for row in range(len(offsets) - 1):
        start, stop = offsets[row], offsets[row + 1]
        own_bits, own_levels, count = bits[start:stop], levels[start:stop], 0
        for place in range(len(own_bits)):
            key = own_bits[place]
            if key == empty:
                return -1
            slot = (np.uint64(key) * _GOLDEN) >> shift
            while keys[slot] != key:
                if keys[slot] == empty:
                    keys[slot], slots[count], distinct[count] = key, slot, values[start + place]
                    if not 0 <= distinct[count] < np.inf:
                        return -1
                    count += 1
                else:
                    slot = (slot + np.uint64(1)) & last_slot
            own_levels[place] = slot
        level = 0
        # Unlike Numba's quicksort, this has no order of values that makes it quadratic.
        for found in np.argsort(distinct[:count], kind="mergesort"):
            level += distinct[found] > 0
            keys[slots[found]], level_at[slots[found]] = empty, level
        highest = max(highest, level)
        for place in range(len(own_levels)):
            own_levels[place] = level_at[np.uint32(own_levels[place])]
    return highest


@kernel
def _fill_stages(
    rates: NDArray[Any], levels: Ints, descending: bool, chances: NDArray[Any], sums: Floats
) -> int:
    """With σ the chance of a gene, its gradient is σ (1 + Σ ∂/∂Λ_b) − 1, to its own bucket b."""
    for cell in range(len(rates)):
        own_rates, own_levels, gradient = rates[cell], levels[cell], chances[cell]
        top = 0
        for gene in range(len(own_levels)):
            top = max(top, own_levels[gene])
        lanes = np.zeros((top + 1, _LANES))
        for gene in range(len(own_levels)):
            lanes[np.uint32(own_levels[gene]), np.uint32(gene) % _LANES] += own_rates[gene]

        remaining, rate = np.zeros(top + 1), 0.0
        for step in range(top + 1):
            level, in_level = step if descending else top - step, 0.0
            for lane in range(_LANES):
                in_level += lanes[level, lane]
            if in_level > 0:
                rate += in_level
                remaining[level] = rate

        slopes, slope, total, is_later = np.zeros(top + 1, rates.dtype), 1.0, 0.0, False
        for step in range(top + 1):
            level = top - step if descending else step
            if remaining[level] > 0:
                chosen = -math.expm1(-remaining[level])
                total += math.log(chosen) + remaining[level] * is_later
                slope += (1 - chosen) / chosen + is_later
                slopes[level], is_later = slope, True
        sums[cell], one = total, np.ones(1, rates.dtype)[0]
        for gene in range(len(own_levels)):
            gradient[gene] = gradient[gene] * slopes[np.uint32(own_levels[gene])] - one
    return 0
