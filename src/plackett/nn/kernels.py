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

from plackett.support.compiled import kernel, vector_kernel
from plackett.support.types import Floats, Ints

# Past this, softplus(η) is η, and below its negative exp(η), to the last bit of a float64.
LINEAR = 40.0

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


def losses_and_gradient(
    *matrices: NDArray[Any], mask: NDArray[np.bool_] | None, descending: bool
) -> NDArray[Any]:
    """From η, λ, the chances σ(η) and the levels. The chances are overwritten by the gradient."""
    losses = np.empty(len(matrices[0]), matrices[0].dtype)

    def fill(rows: slice) -> int:
        logits, rates, chances, levels = (matrix[rows] for matrix in matrices)
        measured = None if mask is None else mask[rows]
        return _fill_losses(logits, rates, chances, levels, measured, descending, losses[rows])

    _over_rows(fill, len(losses), matrices[0].size)
    return losses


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
def _fill_losses(
    logits: Floats,
    rates: Floats,
    chances: Floats,
    levels: Ints,
    mask: NDArray[np.bool_] | None,
    descending: bool,
    losses: Floats,
) -> int:
    for cell in range(len(logits)):
        excess, n_faint, top = _summary(logits[cell], rates[cell], levels[cell])
        if mask is not None:
            for gene in range(mask.shape[1]):
                rates[cell, gene] *= mask[cell, gene]
        # The levels, from the first bucket's to the last's.
        order = np.arange(top, -1, -1) if descending else np.arange(top + 1)
        if not math.isfinite(excess):
            losses[cell] = np.nan
            chances[cell].fill(np.nan)
        elif n_faint:
            losses[cell] = _faint(logits[cell], rates[cell], chances[cell], levels[cell], order)
        else:
            losses[cell] = excess + _stages(rates[cell], chances[cell], levels[cell], order)
    return 0


@vector_kernel
def _summary(logits: Floats, rates: Floats, levels: Ints) -> tuple[float, int, int]:
    excess, n_faint, top = 0.0, 0, 0
    for gene in range(len(logits)):
        excess += rates[gene] - logits[gene]
        n_faint += logits[gene] < -LINEAR
        top = max(top, levels[gene])
    return excess, n_faint, top


@kernel
def _stages(rates: Floats, chances: Floats, levels: Ints, order: Ints) -> float:
    """Σ_{b>1} Λ_b + Σ_b log(1 − exp(−Λ_b)).

    A gene's gradient is σ (1 + Σ_b ∂/∂Λ_b) − 1, over the buckets up to its own.
    """
    lanes = np.zeros((len(order), _LANES))
    for gene in range(len(levels)):
        lanes[np.uint32(levels[gene]), np.uint32(gene) % _LANES] += rates[gene]
    remaining, rate = np.zeros(len(order)), 0.0
    for level in order[::-1]:
        in_level = 0.0
        for lane in range(_LANES):
            in_level += lanes[level, lane]
        if in_level > 0:
            rate += in_level
            remaining[level] = rate

    slopes, slope, total, is_later = np.zeros(len(order), rates.dtype), 1.0, 0.0, False
    for level in order:
        if remaining[level] > 0:
            chosen = -math.expm1(-remaining[level])
            total += math.log(chosen) + remaining[level] * is_later
            slope += (1 - chosen) / chosen + is_later
            slopes[level], is_later = slope, True
    for gene in range(len(levels)):
        chances[gene] = chances[gene] * slopes[np.uint32(levels[gene])] - np.float32(1)
    return total


@kernel
def _faint(logits: Floats, rates: Floats, chances: Floats, levels: Ints, order: Ints) -> float:
    """The whole loss and its gradient by way of logarithms, for a cell whose λ may underflow."""
    log_rates, excess = np.full(len(order), -np.inf), np.zeros(len(order))
    for gene, level in enumerate(levels):
        logit, rate = np.float64(logits[gene]), np.float64(rates[gene])
        if logit < -LINEAR or rate > 0:  # Else it is masked.
            log_rate = logit if logit < -LINEAR else math.log(rate)
            log_rates[level] = np.logaddexp(log_rates[level], log_rate)
            excess[level] += rate - logit
    log_remaining = -np.inf
    for level in order[::-1]:
        if log_rates[level] > -np.inf:
            log_rates[level] = log_remaining = np.logaddexp(log_remaining, log_rates[level])

    # The slope is kept in two parts: a count of buckets, and the logarithm of the rest.
    counts, log_slopes = np.zeros(len(order)), np.full(len(order), -np.inf)
    count, log_slope, total = 0, -np.inf, 0.0
    for level in order:
        if log_rates[level] > -np.inf:
            remaining, log_chosen = math.exp(log_rates[level]), log_rates[level]
            if log_chosen >= -LINEAR:
                log_chosen = math.log(-math.expm1(-remaining))
            # These two may be huge and cancel, so they meet before the other terms.
            total += (log_chosen + excess[level]) + remaining * (count > 0)
            count, log_slope = count + 1, np.logaddexp(log_slope, -remaining - log_chosen)
            counts[level], log_slopes[level] = count, log_slope
    for gene, level in enumerate(levels):
        logit, chance = np.float64(logits[gene]), np.float64(chances[gene])
        log_chance = logit if logit < -LINEAR else math.log(chance)
        chances[gene] = chance * counts[level] + math.exp(log_chance + log_slopes[level]) - 1
    return total
