"""`luce`'s kernels for complete rankings that are all of one size.

The arithmetic is that of `kernels`, done for a tile of rankings side by side: each has a lane, and
the loops over lanes become vector instructions. Fetching and adding have loops of their own, in
which the processor can wait for many items' rows at once. Pairs need no tile.
"""

import math

import numpy as np
from numpy import uint64

from plackett.rankings.arrays import RankingArrays
from plackett.support.compiled import fused_kernel, inlined
from plackett.support.types import Floats, Ints

_MOST_SIZE, _LEAST_ENTRIES = 64, 20_000
_SMALL_PRODUCT, _LOG_RANGE = 1e-150, 700.0
_TILE = 2048  # entries, so that a tile stays in the fastest cache


@inlined
def _fetch(entries: Ints, first: int, size: int, lanes: int, values: Floats, tile: Floats) -> None:
    for place in range(size):
        row, items = tile[place], entries[first + place :]
        for lane in range(uint64(lanes)):
            row[lane] = values[uint64(items[lane * uint64(size)])]


@fused_kernel
def _expand_tiles(
    entries: Ints, size: int, weights: Floats, rates: Floats, run: int, out: Floats
) -> float:
    """A product of `run` stages' chances must not underflow."""
    width = _TILE // size
    shares, ratios = np.empty((size, width)), np.empty((size, width))
    a, b, products, held = np.empty(width), np.empty(width), np.ones(width), np.zeros(width)
    value, stages = 0.0, 0
    for start in range(0, len(weights), width):
        lanes, own = min(width, len(weights) - start), weights[start:]
        _fetch(entries, start * size, size, lanes, rates, shares)
        # One logarithm serves all of a lane's rankings, while their weight stays the same.
        for lane in range(uint64(lanes)):
            if own[lane] != held[lane]:
                value += held[lane] * math.log(products[lane])
                products[lane], held[lane] = 1.0, own[lane]
        totals = shares[size - 1]
        for place in range(size - 2, -1, -1):
            share, ratio = shares[place], ratios[place]
            for lane in range(uint64(lanes)):
                total = share[lane] + totals[lane]
                inverse = 1.0 / total
                ratio[lane], totals[lane] = totals[lane] * inverse, total
                share[lane] *= inverse
                products[lane] *= share[lane]
            stages += 1
            if stages % run == 0:
                for lane in range(uint64(width)):
                    value += held[lane] * math.log(products[lane])
                    products[lane] = 1.0
        for lane in range(uint64(lanes)):
            a[lane], b[lane], totals[lane], ratios[size - 1, lane] = 0.0, 0.0, 1.0, 0.0
        for place in range(size):
            share, ratio, items = shares[place], ratios[place], entries[start * size + place :]
            for lane in range(uint64(lanes)):
                p, r, above, squares = share[lane], ratio[lane], a[lane], b[lane]
                passed = own[lane] * r
                share[lane], ratio[lane] = passed - p * above, p * (passed + above - p * squares)
                a[lane], b[lane] = above * r + passed, (squares * r + passed) * r
            for lane in range(uint64(lanes)):
                item = uint64(items[lane * uint64(size)])
                out[item, 0] += share[lane]
                out[item, 1] += ratio[lane]
    for lane in range(uint64(width)):
        value += held[lane] * math.log(products[lane])
    return value


@fused_kernel
def _multiply_tiles(entries: Ints, size: int, weights: Floats, table: Floats, out: Floats) -> None:
    width = _TILE // size
    shares, ratios = np.empty((size, width)), np.empty((size, width))
    moves, means = np.empty((size, width)), np.empty((size + 1, width))
    a, c = np.empty(width), np.empty(width)
    for start in range(0, len(weights), width):
        lanes, own = min(width, len(weights) - start), weights[start:]
        for lane in range(uint64(lanes)):
            a[lane], c[lane], means[size, lane] = 0.0, 0.0, 0.0
        for place in range(size - 1, -1, -1):
            share, ratio, move = shares[place], ratios[place], moves[place]
            mean, below, items = means[place], means[place + 1], entries[start * size + place :]
            for lane in range(uint64(lanes)):
                item = uint64(items[lane * uint64(size)])
                share[lane], move[lane] = table[item, 0], table[item, 1]
            for lane in range(uint64(lanes)):
                total = share[lane] + a[lane]
                inverse = 1.0 / total
                p, r = share[lane] * inverse, a[lane] * inverse
                share[lane], ratio[lane], a[lane] = p, r, total
                mean[lane] = p * move[lane] + r * below[lane]
        for lane in range(uint64(lanes)):
            a[lane] = 0.0
        for place in range(size):
            share, ratio, move = shares[place], ratios[place], moves[place]
            mean, below, items = means[place], means[place + 1], entries[start * size + place :]
            for lane in range(uint64(lanes)):
                r, v, above, moved = ratio[lane], move[lane], a[lane], c[lane]
                passed = own[lane] * r
                share[lane] *= passed * (v - below[lane]) + above * v - moved
                a[lane], c[lane] = above * r + passed, moved * r + passed * mean[lane]
            for lane in range(uint64(lanes)):
                out[uint64(items[lane * uint64(size)])] += share[lane]


@fused_kernel
def _expand_pairs(entries: Ints, weights: Floats, rates: Floats, out: Floats) -> float:
    value, product, held = 0.0, 1.0, 0.0
    for pair in range(uint64(len(weights))):
        winner, loser = uint64(entries[pair + pair]), uint64(entries[pair + pair + uint64(1)])
        weight, inverse = weights[pair], 1.0 / (rates[winner] + rates[loser])
        share, upset = rates[winner] * inverse, weight * rates[loser] * inverse
        out[winner, 0] += upset
        out[winner, 1] += upset * share
        out[loser, 0] -= upset
        out[loser, 1] += upset * share
        if weight != held or product < _SMALL_PRODUCT:
            value += held * math.log(product)
            product, held = 1.0, weight
        product *= share
    return value + held * math.log(product)


@fused_kernel
def _multiply_pairs(entries: Ints, weights: Floats, table: Floats, out: Floats) -> None:
    for pair in range(uint64(len(weights))):
        winner, loser = uint64(entries[pair + pair]), uint64(entries[pair + pair + uint64(1)])
        inverse = 1.0 / (table[winner, 0] + table[loser, 0])
        pull = weights[pair] * (table[winner, 0] * inverse) * (table[loser, 0] * inverse)
        pull *= table[winner, 1] - table[loser, 1]
        out[winner] += pull
        out[loser] -= pull


def suits(arrays: RankingArrays) -> bool:
    size, count = arrays.longest, len(arrays.entries)
    if count != size * len(arrays) or arrays.has_ties or arrays.has_tails:
        return False
    return size == 2 or (2 < size <= _MOST_SIZE and count >= _LEAST_ENTRIES)


def expand(rankings: RankingArrays, span: tuple[int, int], rates: Floats, out: Floats) -> float:
    """A span's log-likelihood; `out` gains the gradient and the diagonal. No rate is above 1."""
    size, weights = rankings.longest, rankings.weights[slice(*span)]
    entries = rankings.entries[size * span[0] :]
    if size == 2:
        return _expand_pairs(entries, weights, rates, out)
    run = int(_LOG_RANGE / -math.log(rates.min() / size))
    return _expand_tiles(entries, size, weights, rates, max(run, 1), out)


def multiply(rankings: RankingArrays, span: tuple[int, int], table: Floats, out: Floats) -> None:
    """`out` gains a span's information times v, for a `table` of each item's rate and v."""
    size, weights = rankings.longest, rankings.weights[slice(*span)]
    entries = rankings.entries[size * span[0] :]
    if size == 2:
        _multiply_pairs(entries, weights, table, out)
    else:
        _multiply_tiles(entries, size, weights, table, out)
