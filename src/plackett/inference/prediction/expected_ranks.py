"""Expected ranks. Tied items share the mean of their places."""

from collections.abc import Callable

import numpy as np
from numpy.polynomial import Chebyshev

from plackett.models.family import Family, LogTie
from plackett.models.simulation import simulate
from plackett.rankings.arrays import OPENS
from plackett.support.types import Floats

_BLOCK = 1 << 18
_DEGREE = 18


def sum_over_rivals(term: Callable[[Floats, Floats], Floats], values: Floats) -> Floats:
    """Σ_j term(x_i, x_j) for each i, where the term has no pole within π of real x_i.

    Where many values lie within 2 of each other, a short polynomial gives their sums to rounding.
    """

    def directly(points: Floats) -> Floats:
        blocks = np.array_split(points[:, None], 1 + len(points) * len(values) // _BLOCK)
        return np.concatenate([term(block, values).sum(axis=1) for block in blocks])

    distinct, inverse = np.unique(values, return_inverse=True)
    sums = [
        Chebyshev.interpolate(directly, _DEGREE, [near[0], near[0] + 2])(near)
        if len(near) > 4 * _DEGREE
        else directly(near)
        for near in np.split(distinct, np.flatnonzero(np.diff(distinct // 2)) + 1)
    ]
    return np.concatenate(sums)[inverse]


def ranks_from_pairs(family: Family, draws: Floats) -> Floats:
    """Exact ranks, in a family where two items' order ignores the others."""
    k = draws.shape[1]
    if len(draws) == 1:
        margins = sum_over_rivals(family.pair_margin, draws[0])
    else:
        margins = np.zeros(k)
        for block in np.array_split(draws, 1 + draws.size // _BLOCK):
            for i in range(k - 1):
                against = family.pair_margin(block[:, i : i + 1], block[:, i + 1 :]).sum(axis=0)
                margins[i] += against.sum() / len(draws)
                margins[i + 1 :] -= against / len(draws)
    return (k + 1 + margins) / 2


def simulated_ranks(
    family: Family, draws: Floats, log_tie: LogTie, trials: int, rng: np.random.Generator
) -> Floats:
    """Mean ranks over at least this many trials, the same number for each row of `draws`."""
    k, trials = draws.shape[1], -(-trials // len(draws)) * len(draws)
    sums, step = np.zeros(k), max(1, _BLOCK // k)
    for start in range(0, trials, step):
        values = draws[np.arange(start, min(start + step, trials)) % len(draws)].ravel()
        offsets, entries = np.arange(0, len(values) + 1, k), np.arange(len(values))
        arrays, slots = simulate(family, values, offsets, entries, rng, log_tie=log_tie)
        opens = np.flatnonzero(arrays.marks == OPENS)
        sizes = np.diff(opens, append=len(values))
        sums += np.bincount(slots, np.repeat(opens % k + (sizes + 1) / 2, sizes), k)
    return sums / trials
