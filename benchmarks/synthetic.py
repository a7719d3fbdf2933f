"""Simulated rankings for the benchmarks, made without the package's own simulator."""

import numpy as np

import plackett as pk
from plackett.rankings.arrays import OPENS, TIED, RankingArrays, offsets_of


def true_scores(n_items, rng):
    scores = rng.uniform(-2, 2, n_items)
    return scores - scores.mean()


def evenly_shown(n_items, times, size, *, seed=0):
    """Orderings of `size` items, cut from `times` shuffles of all the items."""
    rng = np.random.default_rng(seed)
    scores, rows = true_scores(n_items, rng), []
    for _ in range(times):
        sets = rng.permutation(n_items)[: n_items - n_items % size].reshape(-1, size)
        order = np.argsort(-scores[sets] - rng.gumbel(size=sets.shape), axis=1)
        rows.append(np.take_along_axis(sets, order, axis=1).astype(np.int32))
    return np.concatenate(rows)


def ratings(n_rankings, n_items, size, *, theta=None, seed=0):
    """Rankings of `size` items each; with `theta`, tied as the geometric model ties them."""
    rng = np.random.default_rng(seed)
    scores, per_shuffle = true_scores(n_items, rng), n_items // size
    entries = np.empty((n_rankings, size), np.int32)
    marks = np.full((n_rankings, size), OPENS, np.uint8)
    for start in range(0, n_rankings, per_shuffle):
        count = min(per_shuffle, n_rankings - start)
        sets = rng.permutation(n_items)[: count * size].reshape(count, size)
        waits = rng.exponential(size=sets.shape)
        if theta is None:
            waits *= np.exp(-scores[sets])
        else:
            waits = np.ceil(waits / np.logaddexp(0, scores[sets] + np.log(theta / (1 - theta))))
        order = np.argsort(waits, axis=1)
        entries[start : start + count] = np.take_along_axis(sets, order, axis=1)
        tied = np.diff(np.take_along_axis(waits, order, axis=1), axis=1) == 0
        marks[start : start + count, 1:] = TIED * tied
    offsets = offsets_of(np.full(n_rankings, size))
    unlisted, weights = np.zeros(n_rankings, np.uint8), np.ones(n_rankings)
    arrays = RankingArrays(n_items, offsets, entries.ravel(), marks.ravel(), unlisted, weights)
    return pk.Rankings(tuple(range(n_items)), arrays)
