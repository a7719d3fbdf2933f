"""Slow, plain twins of the tie models: every subset is written out."""

from itertools import combinations

import numpy as np
from scipy.special import logsumexp

from plackett.rankings.arrays import ABSENT, OPENS, TAIL, TIED, RankingArrays, offsets_of


def arrays_of(n_items, rankings, weights=None, unlisted=ABSENT):
    """Arrays from (buckets, tail) pairs."""
    entries, marks, sizes = [], [], []
    for buckets, tail in rankings:
        for bucket in buckets:
            entries += bucket
            marks += [OPENS] + [TIED] * (len(bucket) - 1)
        entries += tail
        marks += [TAIL] * len(tail)
        sizes.append(sum(map(len, buckets)) + len(tail))
    weights = np.ones(len(sizes)) if weights is None else weights
    others = np.full(len(sizes), unlisted)
    return RankingArrays(n_items, offsets_of(np.array(sizes)), entries, marks, others, weights)


def random_rankings(rng, n_items, count, sizes, largest_tie=3):
    rankings = []
    for _ in range(count):
        items = rng.permutation(n_items)[: rng.choice(sizes)].tolist()
        buckets = []
        while items and not (buckets and rng.random() < 1 / max(sizes)):
            size = rng.integers(1, largest_tie + 1)
            buckets.append(items[:size])
            items = items[size:]
        rankings.append((buckets, items))
    return rankings


def davidson_terms(parameters, tie_sizes, buckets, tail):
    """The log-probability, gradient and information of one ranking."""
    size = len(parameters)

    def statistic(subset):
        row = np.zeros(size)
        row[list(subset)] = 1 / len(subset)
        if len(subset) > 1:
            row[size - len(tie_sizes) + tie_sizes.index(len(subset))] = 1
        return row

    value, gradient, information = 0.0, np.zeros(size), np.zeros((size, size))
    for stage, bucket in enumerate(buckets):
        remaining = [item for later in [*buckets[stage:], tail] for item in later]
        rows = np.array([statistic(s) for d in (1, *tie_sizes) for s in combinations(remaining, d)])
        log_norm = logsumexp(rows @ parameters)
        chances = np.exp(rows @ parameters - log_norm)
        mean = chances @ rows
        value += statistic(bucket) @ parameters - log_norm
        gradient += statistic(bucket) - mean
        information += (rows - mean).T * chances @ (rows - mean)
    return value, gradient, information


MODELS = ["luce", "geometric", "geometric-reverse", "davidson"]
LOG_TIE = {2: -0.5, 3: -0.2, 5: 0.4}


def plain_probability(model, values, log_tie, buckets):
    """The chance of a complete weak order, as a product over its stages."""
    buckets = [sorted(bucket) for bucket in buckets][:: -1 if model == "geometric-reverse" else 1]
    deltas = {1: 0.0} | (log_tie if model == "davidson" else {})

    def weight(subset):
        own = values[list(subset)]
        if model.startswith("geometric"):
            return np.exp(own.sum())
        return np.exp(own.mean() + deltas.get(len(subset), -np.inf))

    chance = 1.0
    for stage, bucket in enumerate(buckets):
        left = [item for later in buckets[stage:] for item in later]
        subsets = (s for d in range(1, len(left) + 1) for s in combinations(left, d))
        chance *= weight(bucket) / sum(map(weight, subsets))
    return chance


def buckets_of(arrays, ranking):
    """One ranking's buckets, and its tail."""
    span = slice(*arrays.offsets[ranking : ranking + 2])
    buckets, tail = [], set()
    for item, mark in zip(arrays.entries[span].tolist(), arrays.marks[span].tolist(), strict=True):
        if mark == OPENS:
            buckets.append(set())
        (tail if mark == TAIL else buckets[-1]).add(item)
    return tuple(map(frozenset, buckets)), frozenset(tail)
