"""Sums over the geometric models' waiting times, for what happens last."""

import math
from collections.abc import Iterator

import numpy as np
from scipy.special import logsumexp

from plackett.models.geometric.waits import log_rates
from plackett.support.limits import refuse_above
from plackett.support.types import Floats

MAX_REVERSE_TAIL = 10_000
_BLOCK = 1 << 20
_LEAST_LOG_RATE = -600.0


def _times(last: float, sharpness: float, columns: int) -> Iterator[tuple[Floats, Floats]]:
    """Blocks of times t and weights whose sum of w f(t) is f(1) + f(2) + … + f(last).

    The first terms are taken one by one. Beyond them f changes only over a span of t / sharpness,
    so its sum is an integral with Euler and Maclaurin's correction, to about ten digits.
    """
    plain = math.ceil(min(last, 512 + 64 * sharpness))
    times, weights = np.arange(1.0, plain + 2), np.ones(plain + 1)
    if last > plain:
        weights[-2:] = 23 / 24, 1 / 24
        nodes, masses = np.polynomial.legendre.leggauss(10)
        edges = np.arange(np.log(plain + 0.5), np.log(last + 1), 1 / sharpness)
        later = np.exp(edges[:, None] + (nodes + 1) / (2 * sharpness))
        times = np.append(times, later)
        weights = np.append(weights, later * masses / (2 * sharpness))
    step = max(1, _BLOCK // columns)
    for start in range(0, len(times), step):
        yield times[start : start + step, None], weights[start : start + step]


def _log_arrived(times: Floats, log_rate: Floats) -> Floats:
    """log P(W ≤ t), floored at t = 0 so that it can be subtracted."""
    log_exposure = np.log(np.maximum(times, 1e-300)) + log_rate
    return np.where(
        log_exposure < -36, log_exposure, np.log(-np.expm1(-np.exp(log_exposure.clip(-36, 36))))
    )


def chances_of_last(eta: Floats) -> tuple[Floats, Floats]:
    """Each item's chance of waiting longest alone, and of waiting longest alone or with others."""
    log_rate = log_rates(eta)
    # Rates this small never tie, and then only their ratios matter.
    log_rate += max(_LEAST_LOG_RATE - log_rate.min(), 0.0)
    rate = np.exp(np.minimum(log_rate, 50.0))
    alone, shared = np.zeros((2, len(eta)))
    for times, weights in _times(40 / rate.min(), max(2, np.log(len(eta))), len(eta)):
        arrives = -np.expm1(-rate) * np.exp(-rate * (times - 1))
        for chances, limit in ((alone, times - 1), (shared, times)):
            arrived = _log_arrived(limit, log_rate)
            chances += weights @ (arrives * np.exp(arrived.sum(axis=1, keepdims=True) - arrived))
    return alone, shared


def log_chance_all_before(early: Floats, late: Floats) -> float:
    """log P(every item of `early` arrives before any of `late`), from their η."""
    refuse_above(
        MAX_REVERSE_TAIL,
        len(early),
        "items in the tail",
        where="a probability under geometric-reverse sums over every waiting time of the tail",
        advice="rank more of them, or use another model",
    )
    log_total = logsumexp(log_rates(late))
    shift = max(_LEAST_LOG_RATE - log_total, 0.0)
    total, log_rate = np.exp(log_total + shift), log_rates(early) + shift
    root = math.sqrt(len(early))
    terms = [
        logsumexp(_log_arrived(times, log_rate).sum(axis=1) - total * times[:, 0], b=weights)
        for times, weights in _times(1 + (root + 7) ** 2 / total, max(2, root), len(early))
    ]
    return float(np.log(-np.expm1(-total)) + logsumexp(terms))
