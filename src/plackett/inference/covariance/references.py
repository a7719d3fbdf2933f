"""Scores measured from something other than their mean: an anchor, or a weighted average."""

import numpy as np
from scipy.special import expit

from plackett.inference.covariance.forms import Covariance, Dense
from plackett.inference.covariance.uncertainty import FromCovariance
from plackett.rankings.graphs import Partition
from plackett.support.limits import refuse_above
from plackett.support.threads import thread_pool
from plackett.support.types import Bools, Floats, Ints

MOST_SOLVED = 200


def errors_from(uncertainty: FromCovariance, weights: Floats) -> Floats:
    """Of each score less its component's average under weights that total 1 there."""
    covariance, partition, size = uncertainty.errors.covariance, uncertainty.partition, len(weights)
    if covariance is None:
        return np.full(size, np.nan)
    if isinstance(covariance, Dense):
        together = partition.together()
        matrices = [matrix[:size, :size] * together for matrix in covariance.matrices]
        covariance = Dense(covariance.variances[:size], tuple(matrices))
    # A large fit solves for all its components at once: only a coefficient can link their errors.
    with thread_pool(uncertainty.threads):
        images = covariance.images(np.pad(weights, (0, len(covariance.variances) - size)))
    variances = [
        own[:size] - 2 * image[:size] + partition.spread(partition.sums(weights * image[:size]))
        for own, image in images
    ]
    return np.where(weights < 1, np.sqrt(np.max(variances, axis=0).clip(min=0)), 0.0)


def gaps_from(uncertainty: FromCovariance, anchor: int) -> Floats:
    """Intervals of the gaps from one item. Other components' stay about their means."""
    scores, labels = uncertainty.scores, uncertainty.partition.labels
    errors = errors_from(uncertainty, 1.0 * (np.arange(len(scores)) == anchor))
    gaps = uncertainty.interval(scores - scores[anchor], errors)
    return np.where(labels == labels[anchor], gaps, uncertainty.intervals)


def shares_of(scores: Floats, partition: Partition, counted: Bools) -> Floats:
    """The softmax over each component's counted items; NaN for the others."""
    labels, tops = partition.labels[counted], np.full(len(partition), -np.inf)
    np.maximum.at(tops, labels, scores[counted])
    rates, shares = np.exp(scores[counted] - tops[labels]), np.full(len(scores), np.nan)
    shares[counted] = rates / np.bincount(labels, rates)[labels]
    return shares


def share_intervals(uncertainty: FromCovariance, counted: Bools) -> Floats:
    """By the delta method on each share's log-odds, so that the ends stay within 0 and 1."""
    shares = shares_of(uncertainty.scores, uncertainty.partition, counted)
    errors = errors_from(uncertainty, np.nan_to_num(shares))  # of the shares' logs
    rest = (1 - shares).clip(min=np.finfo(float).eps)
    odds = np.log(shares.clip(min=np.finfo(float).tiny) / rest)
    lower, upper = expit(uncertainty.interval(odds, errors / rest)[2:])
    return np.array([shares, shares * errors, np.minimum(lower, shares), np.maximum(upper, shares)])


def covariance_of(
    covariance: Covariance, partition: Partition, places: Ints, anchor: int | None
) -> Floats:
    """Of several covariances, the one in which these scores vary most."""
    size = len(partition.labels)
    if not isinstance(covariance, Dense):
        advice = "name fewer, as each costs a solve in a fit of this size"
        refuse_above(MOST_SOLVED, len(places), "items in one covariance", advice=advice)
    rows = np.zeros((len(covariance.variances), len(places)))
    rows[places, np.arange(len(places))] = 1
    beside = np.zeros(len(places), bool)
    if anchor is not None:
        beside = partition.labels[places] == partition.labels[anchor]
        rows[anchor, beside] -= 1
    rows[:size, ~beside] = partition.centred(rows[:size, ~beside])
    if isinstance(covariance, Dense):
        images = [matrix @ rows for matrix in covariance.matrices]
    else:
        found = [[image for _, image in covariance.images(row)] for row in rows.T]
        images = list(np.transpose(found, (1, 2, 0)))
    matrix = max((rows.T @ image for image in images), key=np.trace)
    return (matrix + matrix.T) / 2
