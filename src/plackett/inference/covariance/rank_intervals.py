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
from plackett.support.compiled import kernel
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


@kernel
def _largest_gaps(draws: Floats, inverse_errors: Floats, out: Floats) -> None:
    """out[d] = max over i < j of |draws[i, d] − draws[j, d]| · inverse_errors[i, j]."""
    for one in range(len(draws)):
        for other in range(one):
            inverse = inverse_errors[one, other]
            if inverse > 0:
                for draw in range(len(out)):
                    gap = abs(draws[one, draw] - draws[other, draw]) * inverse
                    out[draw] = gap if gap > out[draw] else out[draw]


def _simulated_quantile(matrix: Floats, inverse_errors: Floats) -> float:
    """Of the largest studentised gap, from draws that are the same in every run."""
    # A constant added to every entry changes no gap, and makes the centred matrix definite.
    scale = float(np.abs(np.diag(matrix)).max()) or 1.0
    try:
        root = np.linalg.cholesky(matrix / scale + 1 + 1e-11 * np.eye(len(matrix)) * len(matrix))
    except np.linalg.LinAlgError:  # Too much of the matrix is rounding to draw from it.
        return np.inf
    root -= root[0].copy()  # Only gaps matter, and single precision then suffices.
    weights = (inverse_errors * np.sqrt(scale)).astype(np.float32)

    def work(draws: Floats) -> Floats:
        largest = np.zeros(draws.shape[1], np.float32)
        _largest_gaps((root @ draws).astype(np.float32), weights, largest)
        return largest.astype(np.float64)

    size = len(matrix)
    found = [work(_few_items_noise(size))] if size <= _FEW_ITEMS else in_threads(work, _noise(size))
    below, share = divmod(LEVEL * (_BATCHES * _BATCH_DRAWS - 1), 1)
    lower, upper = np.sort(found, axis=None)[int(below) :][:2]
    return float(lower + share * (upper - lower))


def _noise(size: int) -> Floats:
    return np.random.default_rng(0).standard_normal((_BATCHES, size, _BATCH_DRAWS))


@lru_cache(maxsize=16)
def _few_items_noise(size: int) -> Floats:
    """In one batch, and kept: threads and drawing would cost more than a small group's fit."""
    return np.hstack(list(_noise(size)))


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
    for whole in covariance.matrices:
        matrix = whole[np.ix_(order, order)]
        errors, critical = np.sqrt(gap_variances(matrix)), most
        if size <= MAX_SIMULATED and errors.any():
            seen = together & (errors > 1e-4 * errors.max())
            inverse = np.divide(1, errors, out=np.zeros_like(errors), where=seen)
            if np.count_nonzero(seen) == np.count_nonzero(together) - size:
                centre = Partition(partition.labels[order]).centred
                quantile = _simulated_quantile(centre(centre(matrix).T), inverse)
                critical = min(max(quantile, NORMAL_QUANTILE), most)
        sure &= gaps > widened(critical, degrees_of_freedom) * errors + _SAME_SCORE
    lower, upper = np.empty((2, size), np.int64)
    lower[order], upper[order] = 1 + sure.sum(axis=1), together.sum(axis=1) - sure.sum(axis=0)
    return lower, upper
