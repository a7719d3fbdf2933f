"""The bootstrap, by random weights on independent units.

Counts drawn with replacement can lose an item, or all of an item's defeats, and such a replicate
has no finite maximum. Gamma weights have the same mean and variance and are never zero (Rubin's
Bayesian bootstrap), so every replicate keeps the graph of the data.
"""

from collections.abc import Callable

import numpy as np

from plackett.estimation.objective import Objective
from plackett.estimation.preparing.units import Units
from plackett.support.progress import progress
from plackett.support.threads import in_threads
from plackett.support.types import Floats

Refit = Callable[[Floats], Floats | None]

_CHORD_STEPS = 12
_CHORD_TOLERANCE = 0.01  # in standard errors, a third of the noise of a thousand replicates


def random_occurrences(weights: Floats, rng: np.random.Generator) -> Floats:
    """Positive numbers with each weight as their mean and their variance."""
    drawn = rng.standard_gamma(np.maximum(weights, 1))
    small = np.flatnonzero(weights < 1)
    if len(small):  # A gamma of small shape is often 1e-50; a log-normal never is.
        variance = np.log1p(1 / weights[small])
        drawn[small] = weights[small] * rng.lognormal(-variance / 2, np.sqrt(variance))
    return drawn


def replicates_of(refit: Refit, units: Units, count: int, seed: int) -> list[Floats]:
    """What `refit` gives for each draw of the rankings' weights, less the draws where it fails."""
    with progress("Bootstrap", count) as advance:

        def replicate(number: int) -> Floats | None:
            occurrences = random_occurrences(units.weights, np.random.default_rng([seed, number]))
            result = refit(units.ranking_weights(occurrences))
            advance()
            return result

        return [result for result in in_threads(replicate, range(count)) if result is not None]


def chord_refit(objective: Objective, start: Floats, inverse: Floats) -> Floats | None:
    """Newton's method with the full data's curvature, or None if that does not contract quickly."""
    point, previous, errors = start, np.inf, np.sqrt(np.diag(inverse))
    for _ in range(_CHORD_STEPS):
        step = np.einsum("ij,j->i", inverse, objective.expand(point).gradient)
        length = float(np.abs(step / errors).max())
        if not length < previous / 2 or np.abs(step).max() > 10:
            return None
        point = point + step
        if np.isfinite(previous) and length * length / (previous - length) < _CHORD_TOLERANCE:
            return point
        previous = length
    return None
