"""Slow, plain twins of the likelihoods, and random rankings to try them on."""

import numpy as np
from scipy.special import logsumexp

from plackett.rankings.arrays import (
    ABSENT,
    BELOW,
    FIRST,
    OPENS,
    TAIL,
    TIED,
    RankingArrays,
    offsets_of,
)


def buckets_and_tail(arrays, ranking):
    span = slice(arrays.offsets[ranking], arrays.offsets[ranking + 1])
    buckets, tail = [], []
    for item, mark in zip(arrays.entries[span].tolist(), arrays.marks[span], strict=True):
        if mark == OPENS:
            buckets.append([])
        (tail if mark == TAIL else buckets[-1]).append(item)
    others = sorted(set(range(arrays.n_items)) - set(arrays.entries[span].tolist()))
    if arrays.unlisted[ranking] == BELOW:
        tail = others
    if arrays.unlisted[ranking] == FIRST:
        buckets.insert(0, others)
    return buckets, tail


def stages(arrays, ranking):
    """Each stage's chosen bucket and remaining set."""
    buckets, tail = buckets_and_tail(arrays, ranking)
    for index, bucket in enumerate(buckets):
        remaining = [item for later in buckets[index:] for item in later] + tail
        if len(remaining) > 1:
            yield bucket, remaining


def luce_terms(arrays, scores):
    return np.array(
        [
            sum(scores[b[0]] - logsumexp(scores[r]) for b, r in stages(arrays, ranking))
            for ranking in range(len(arrays))
        ]
    )


def geometric_terms(arrays, eta):
    def log_normaliser(remaining):
        total = np.logaddexp(0, eta[remaining]).sum()
        return total + np.log(-np.expm1(-total)) if total > 1e-30 else logsumexp(eta[remaining])

    return np.array(
        [
            sum(eta[b].sum() - log_normaliser(r) for b, r in stages(arrays, ranking))
            for ranking in range(len(arrays))
        ]
    )


def random_arrays(seed, *, n_items=7, count=25, ties=0.0, tails=0.3, below=0.3, first=0.0):
    rng = np.random.default_rng(seed)
    entries, marks, unlisted = [], [], []
    for _ in range(count):
        size = int(rng.integers(2, n_items + 1))
        row = np.where(rng.random(size) < ties, TIED, OPENS)
        row[0], others = OPENS, ABSENT
        if size < n_items and rng.random() < below:
            others = BELOW
        elif size < n_items - 1 and rng.random() < first:
            others = FIRST
        elif rng.random() < tails:
            row[rng.integers(1, size) :] = TAIL
        entries.append(rng.permutation(n_items)[:size])
        marks.append(row)
        unlisted.append(others)
    offsets = offsets_of(np.array([len(row) for row in marks]))
    weights = rng.choice([0.5, 1, 1, 3], count)
    return RankingArrays(
        n_items, offsets, np.concatenate(entries), np.concatenate(marks), unlisted, weights
    )


def differences(function, point, step=1e-5):
    """Central differences, with a last axis for the parameters."""
    moves = np.eye(len(point)) * step
    slopes = [(function(point + move) - function(point - move)) / (2 * step) for move in moves]
    return np.moveaxis(np.array(slopes), 0, -1)


def assert_consistent(likelihood, point, weights, terms, tolerance=2e-7):
    """Every part of the protocol agrees with `terms`, a plain function for each ranking's value."""
    close = lambda a, b: np.testing.assert_allclose(a, b, atol=tolerance, rtol=tolerance)  # noqa: E731
    expansion, each = likelihood.expand(point), likelihood.by_ranking(point)
    np.testing.assert_allclose(each.log_probabilities, terms(point), rtol=1e-11, atol=1e-11)
    np.testing.assert_allclose(expansion.value, weights @ terms(point), rtol=1e-11)
    slopes = differences(terms, point)
    gradients = each.sparse.toarray()
    close(gradients if each.loadings is None else gradients + each.loadings @ each.factors, slopes)
    close(expansion.gradient, weights @ slopes)
    information = -differences(lambda moved: likelihood.expand(moved).gradient, point)
    close(expansion.information(np.arange(likelihood.n_items)), information)
    close(expansion.diagonal, np.diag(information))
    close([expansion.product(unit) for unit in np.eye(len(point))], information)
    groups = np.arange(likelihood.n_items) % 3
    fold = np.eye(3 + len(point) - len(groups))[
        np.r_[groups, 3 + np.arange(len(point) - len(groups))]
    ]
    close(expansion.information(groups), fold.T @ information @ fold)
    others = weights[::-1].copy()
    close(likelihood.reweighted(others).expand(point).gradient, others @ slopes)
