"""Checks of a model against its data: cross-validation, and the number of buckets.

A weight is a frequency, so the copies of one ranking fall into folds independently.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np

from plackett.models.family import Family, LogTie
from plackett.models.simulation import simulate
from plackett.rankings.arrays import FIRST, OPENS, TAIL, RankingArrays
from plackett.support.types import Floats, Ints

MAX_SIMULATED_ENTRIES = 20_000_000
_WANTED_ENTRIES = 1_000_000
_MOST_COPIES = 2000
_MOST_DEALT_EVENLY = 10**9 - 1  # NumPy's limit; so many copies come out even by chance


@dataclass(frozen=True, eq=False)
class HeldOut:
    """A value for each ranking in each fold that holds a copy of it. A seed fixes the order."""

    log_probabilities: Floats
    weights: Floats
    clusters: Ints | None

    def total(self, less: "HeldOut | None" = None) -> tuple[float, float | None]:
        """The held-out log-likelihood, or its lead over another's, with its standard error."""
        values = self.log_probabilities - (0.0 if less is None else less.log_probabilities)
        total, count = (self.weights * values).sum(), self.weights.sum()
        deviations = values - total / count
        squares = (self.weights * deviations**2).sum()
        if self.clusters is not None:
            squares = (np.bincount(self.clusters, self.weights * deviations) ** 2).sum()
            count = len(np.unique(self.clusters))
        return float(total), float(np.sqrt(squares * count / (count - 1))) if count > 1 else None


def count_units(weights: Floats, clusters: Ints | None) -> int:
    """How many things there are to deal into folds: clusters, or else copies and parts of one."""
    return int(np.ceil(weights).sum() if clusters is None else len(set(clusters[weights > 0])))


def _dealt(counts: Ints, folds: int, rng: np.random.Generator) -> Iterator[Ints]:
    left = counts.astype(np.int64)
    for remaining in range(folds, 0, -1):
        if left.sum(dtype=np.float64) <= _MOST_DEALT_EVENLY:
            taken = rng.multivariate_hypergeometric(left, int(left.sum()) // remaining)
        else:
            taken = rng.binomial(left, 1 / remaining)
        left -= taken
        yield taken


def held_weights(weights: Floats, clusters: Ints | None, folds: int, seed: int) -> Iterator[Floats]:
    """For each fold, how much of each ranking's weight it holds."""
    rng = np.random.default_rng(seed)
    if clusters is not None:
        for taken in _dealt((np.bincount(clusters, weights) > 0).astype(np.int64), folds, rng):
            yield weights * taken[clusters]
        return
    whole, part = np.divmod(weights, 1)
    for taken in _dealt(np.append(whole, part > 0).astype(np.int64), folds, rng):
        yield taken[: len(weights)] + part * taken[len(weights) :]


def cross_validate(
    refit: Callable[[Floats, Ints], Floats],
    weights: Floats,
    *,
    clusters: Ints | None = None,
    folds: int,
    seed: int,
) -> HeldOut:
    """`refit(weights, rankings)` fits under the weights; it returns the rankings' log-chances.

    There must be at least as many units as folds.
    """
    found = []
    for held in held_weights(weights, clusters, folds, seed):
        rankings = np.flatnonzero(held)
        found.append((refit(np.maximum(weights - held, 0.0), rankings), held[rankings], rankings))
    values, amounts, rankings = map(np.concatenate, zip(*found, strict=True))
    return HeldOut(values, amounts, None if clusters is None else clusters[rankings])


def _buckets(arrays: RankingArrays) -> Ints:
    return np.add.reduceat(arrays.marks == OPENS, arrays.offsets[:-1], dtype=np.int64)


def _tops(arrays: RankingArrays) -> Ints:
    """How many places each ranking asked for: one number for all, if one would explain them all.

    A tie at the last place lists more items than were asked for, and a simulation that asked for
    that many would have too many buckets.
    """
    starts = arrays.offsets[:-1]
    ranked = np.add.reduceat(arrays.marks != TAIL, starts, dtype=np.int64)
    opened = np.where(arrays.marks == OPENS, np.arange(len(arrays.marks)), 0)
    least = (np.maximum.reduceat(opened, starts) - starts + 1).max()
    cut = ranked[ranked < arrays.sizes]
    return np.minimum(ranked, cut.min()) if len(cut) and least <= cut.min() else ranked


def observed_buckets(arrays: RankingArrays) -> float:
    """The mean number of buckets in a ranking."""
    implicit = arrays.unlisted == FIRST
    return float(np.average(_buckets(arrays) + implicit, weights=arrays.weights))


def simulated_buckets(
    family: Family, parameters: Floats, log_tie: LogTie, arrays: RankingArrays, seed: int
) -> tuple[float, float, float]:
    """The model's mean number of buckets on the same sets, and its 95% range for so much data."""
    arrays = arrays.take(np.flatnonzero(arrays.weights))
    arrays = arrays.with_everything_listed(purpose="simulating the buckets")
    shares = arrays.weights / arrays.weights.sum()
    wanted = min(
        _WANTED_ENTRIES / (shares * arrays.sizes).sum(), _MOST_COPIES * arrays.weights.sum()
    )
    copies = np.maximum(np.round(shares * wanted), 2).astype(np.int64)
    sources = np.repeat(np.arange(len(arrays)), copies)
    sets, rng, top = arrays.take(sources), np.random.default_rng(seed), _tops(arrays)[sources]
    drawn, _ = simulate(
        family, parameters, sets.offsets, sets.entries, rng, log_tie=log_tie, top=top
    )
    counts = _buckets(drawn).astype(np.float64)
    means = np.bincount(sources, counts) / copies
    variances = np.bincount(sources, (counts - means[sources]) ** 2) / (copies - 1)
    # The data's own variance, and then the simulation's.
    variance = (variances * (shares / arrays.weights.sum() + shares**2 / copies)).sum()
    mean, margin = float((shares * means).sum()), 1.96 * float(np.sqrt(variance))
    return mean, mean - margin, mean + margin
