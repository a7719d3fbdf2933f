"""Ranks, and intervals that hold all the true ranks at once.

An item's rank is at least 1 plus the number of items that are surely above it, where "surely" comes
from intervals that cover every gap together.
"""

from functools import lru_cache
from statistics import NormalDist

import numpy as np
from scipy.special import ndtr, stdtrit

from plackett.inference.covariance.forms import Covariance, Dense
from plackett.linalg.dense import gap_variances
from plackett.rankings.graphs import Partition
from plackett.support.compiled import inlined, kernel
from plackett.support.threads import in_threads
from plackett.support.types import Floats, Ints

LEVEL = 0.95
NORMAL_QUANTILE = NormalDist().inv_cdf((1 + LEVEL) / 2)
MAX_SIMULATED = 1000
_BATCHES, _BATCH_DRAWS = 8, 256
_FEW_ITEMS = 40
_SAME_SCORE = 1e-8


def _count_above(values: Floats, thresholds: Floats, partition: Partition) -> Ints:
    """For each threshold, how many values of its component exceed it."""
    size, labels = len(values), partition.labels
    order = np.lexsort((-np.concatenate([thresholds, values]), np.concatenate([labels, labels])))
    passed = np.empty(2 * size, np.int64)
    passed[order] = np.cumsum(order >= size)
    return passed[:size] - (np.cumsum(partition.sizes) - partition.sizes)[labels]


def ranks_of(scores: Floats, partition: Partition) -> Ints:
    """Ranks within components; scores that differ only by rounding share one."""
    return 1 + _count_above(scores, scores + _SAME_SCORE, partition)


def widened(critical: float, degrees_of_freedom: float) -> float:
    """The point of Student's t that has the same tail as this point of the normal."""
    if degrees_of_freedom == np.inf:
        return critical
    return float(-stdtrit(degrees_of_freedom, ndtr(-critical)))


def _bonferroni(comparisons: float) -> float:
    return -NormalDist().inv_cdf((1 - LEVEL) / 2 / max(comparisons, 1))


@inlined
def _larger(one: float, other: float) -> float:
    return one if one > other else other


@kernel
def _largest_gaps(draws: Floats, inverse_errors: Floats, out: Floats) -> None:
    """out[d] = max over j < i of |draws[i, d] − draws[j, d]| · inverse_errors[i, j].

    Four j at a time spare most of the writes. One past i repeats a gap, or is i itself.
    """
    last = len(draws) - 1
    for one in range(len(draws)):
        own, weights = draws[one], inverse_errors[one]
        for first in range(0, one, 4):
            second, third, fourth = min(first + 1, last), min(first + 2, last), min(first + 3, last)
            a, b, c, d = draws[first], draws[second], draws[third], draws[fourth]
            p, q, r, s = weights[first], weights[second], weights[third], weights[fourth]
            for at in range(np.uint64(len(out))):
                x = own[at]
                gap = _larger(abs(x - a[at]) * p, abs(x - b[at]) * q)
                more = _larger(abs(x - c[at]) * r, abs(x - d[at]) * s)
                out[at] = _larger(_larger(gap, more), out[at])


def _simulated_quantile(matrix: Floats, inverse_errors: Floats, noise: Floats) -> float:
    """Of the largest studentised gap, from draws that are the same in every run."""
    # A constant added to every entry changes no gap, and makes the centred matrix definite.
    scale = float(np.abs(np.diag(matrix)).max()) or 1.0
    try:
        root = np.linalg.cholesky(matrix / scale + 1 + 1e-11 * np.eye(len(matrix)) * len(matrix))
    except np.linalg.LinAlgError:  # Too much of the matrix is rounding to draw from it.
        return np.inf
    root -= root.mean(axis=0)  # Only gaps matter, and single precision then suffices.
    root, weights = root.astype(np.float32), (inverse_errors * np.sqrt(scale)).astype(np.float32)
    below, share = divmod(LEVEL * (_BATCHES * _BATCH_DRAWS - 1), 1)
    draws = np.hstack(in_threads(lambda batch: root @ batch, noise))
    count = draws.shape[1] - int(below)
    found = _gaps(draws, weights) if len(root) <= _FEW_ITEMS else _top(draws, root, weights, count)
    lower, upper = np.sort(found)[-count:][:2].tolist()
    return float(lower + share * (upper - lower))


def _gaps(draws: Floats, weights: Floats) -> Floats:
    largest = np.zeros(draws.shape[1], np.float32)
    _largest_gaps(np.ascontiguousarray(draws), weights, largest)
    return largest


def _top(draws: Floats, root: Floats, weights: Floats, count: int) -> Floats:
    """The largest gap of every draw that may be among the `count` largest.

    Cauchy and Schwarz bound a draw's by its highest and its lowest score, each standardised.
    """
    variances = np.square(root).sum(axis=1) + np.finfo(np.float32).tiny
    standard = draws * variances[:, None] ** -0.5
    slack = 1.001 * (np.sqrt(variances + variances[:, None]) * weights).max()
    bounds = slack * np.hypot(standard.max(axis=0), standard.min(axis=0))
    first, rest = np.split(np.argsort(-bounds), [_BATCH_DRAWS])
    found = _gaps(draws[:, first], weights)
    rest = rest[bounds[rest] > np.sort(found)[-count]]
    batches = [rest[start : start + _BATCH_DRAWS] for start in range(0, len(rest), _BATCH_DRAWS)]
    return np.concatenate([found, *in_threads(lambda at: _gaps(draws[:, at], weights), batches)])


def _noise(size: int) -> Floats:
    noise = np.random.default_rng(0).standard_normal((_BATCHES, size, _BATCH_DRAWS))
    return noise.astype(np.float32)


@lru_cache(maxsize=_FEW_ITEMS)
def _few_items_noise(size: int) -> Floats:
    """In one batch, and kept: threads and drawing would cost more than a small group's fit."""
    return np.hstack(list(_noise(size)))[None]


def rank_intervals(
    scores: Floats, partition: Partition, covariance: Covariance, degrees_of_freedom: float = np.inf
) -> tuple[Ints, Ints]:
    size = len(scores)
    if not isinstance(covariance, Dense):
        # Intervals that hold all the scores hold all the gaps, whatever the correlations.
        margins = (
            widened(_bonferroni(size), degrees_of_freedom) * np.sqrt(covariance.variances[:size])
            + _SAME_SCORE
        )
        above = _count_above(scores - margins, scores + margins, partition)
        below = _count_above(-scores - margins, -scores + margins, partition)
        return 1 + above, partition.sizes[partition.labels] - below
    # In order of score, so that the simulation does not depend on the labels.
    order = np.argsort(-scores, kind="stable")
    together = partition.labels[order, None] == partition.labels[order]
    gaps, sure = scores[order] - scores[order, None], together.copy()
    most = _bonferroni(float((partition.sizes * (partition.sizes - 1.0)).sum()) / 2)
    noise = (_few_items_noise if size <= _FEW_ITEMS else _noise)(size * (size <= MAX_SIMULATED))
    for whole in covariance.matrices:
        matrix = whole[np.ix_(order, order)]
        errors, critical = np.sqrt(gap_variances(matrix)), most
        if size <= MAX_SIMULATED and errors.any():
            seen = together & (errors > 1e-4 * errors.max())
            inverse = np.divide(1, errors, out=np.zeros_like(errors), where=seen)
            if np.count_nonzero(seen) == np.count_nonzero(together) - size:
                centre = Partition(partition.labels[order]).centred
                quantile = _simulated_quantile(centre(centre(matrix).T), inverse, noise)
                critical = min(max(quantile, NORMAL_QUANTILE), most)
        sure &= gaps > widened(critical, degrees_of_freedom) * errors + _SAME_SCORE
    lower, upper = np.empty((2, size), np.int64)
    lower[order], upper[order] = 1 + sure.sum(axis=1), together.sum(axis=1) - sure.sum(axis=0)
    return lower, upper
