"""The bootstrap, by random weights on independent units.

Counts drawn with replacement can lose an item, or all of an item's defeats, and such a replicate
has no finite maximum. Gamma weights have the same mean and variance and are never zero (Rubin's
Bayesian bootstrap), so every replicate keeps the graph of the data.
"""

import numpy as np

from plackett.estimation.estimate import Estimate
from plackett.estimation.maximising import maximise_reweighted
from plackett.estimation.objective import Objective
from plackett.estimation.preparing.units import Units
from plackett.inference.covariance.curvature import Curvature
from plackett.inference.covariance.forms import MAX_DENSE
from plackett.support.errors import PlackettError
from plackett.support.limits import refuse_above
from plackett.support.notes import Note
from plackett.support.progress import progress
from plackett.support.text import counted
from plackett.support.threads import in_threads
from plackett.support.types import Floats

_MAX_REPLICATE_VALUES = 250_000_000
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


def bootstrap_root(
    estimate: Estimate, curvature: Curvature, units: Units
) -> tuple[Floats, list[Note]]:
    """R with a column for each replicate, such that R Rᵀ is the reported values' covariance."""
    reported, objective, options = curvature.reported, curvature.objective, estimate.options
    count = options.replicates or (1000 if reported.size <= MAX_DENSE else 200)
    what, advice = "values (replicates times items)", "use fewer --replicates, or --errors robust"
    refuse_above(
        _MAX_REPLICATE_VALUES, count * reported.size, what, where="the bootstrap", advice=advice
    )
    smooth = options.method != "spectral" and options.bound is None
    inverse = curvature.inverse if smooth and curvature.is_small else None
    start = curvature.unknowns

    def replicate(number: int) -> Floats | None:
        rng = np.random.default_rng([options.seed, number])
        weights = units.ranking_weights(random_occurrences(units.weights, rng))
        found = (
            None if inverse is None else chord_refit(objective.reweighted(weights), start, inverse)
        )
        if found is None:
            solution = maximise_reweighted(estimate.dataset, options, objective, start, weights)
            found = solution.unknowns if solution.converged else None
        advance()
        return None if found is None else reported.forward(found)

    with progress("Bootstrap", count) as advance:
        draws = np.array(
            [found for found in in_threads(replicate, range(count)) if found is not None]
        )
    if len(draws) < max(2, count / 2):
        raise PlackettError(
            f"only {len(draws)} of {count} bootstrap replicates converged; use a prior, or "
            "--method ml with --errors robust"
        )
    notes = [Note("bootstrap", f"The errors come from {len(draws):,} bootstrap replicates.")]
    if len(draws) < count:
        message = f"Left out {counted(count - len(draws), 'replicate')} that did not converge."
        notes.append(Note("lost-replicates", message, warning=True))
    draws -= draws.mean(axis=0)
    draws /= np.sqrt(len(draws) - 1)
    return draws.T, notes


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
