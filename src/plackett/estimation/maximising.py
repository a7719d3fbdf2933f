"""The solver that each method takes. Whether there is a maximum to find is not asked here."""

from plackett.estimation.objective import Objective
from plackett.estimation.options import FitOptions
from plackett.estimation.preparing.dataset import Dataset
from plackett.estimation.solvers import bounded, minorisation, newton
from plackett.estimation.solvers.newton import Solution
from plackett.support.types import Floats


def maximise(
    dataset: Dataset,
    options: FitOptions,
    objective: Objective,
    start: Floats,
    negligible_gain: float | None,
) -> Solution:
    """Give `negligible_gain` where a finite maximum has not been proved."""
    most = options.max_iterations
    if options.method == "spectral":
        return _spectral(dataset, objective, start, most, None)
    if options.method in ("mm", "em"):
        most = most or minorisation.MAX_ITERATIONS
        return minorisation.minorise_maximise(objective, start, dataset.wins(), max_iterations=most)
    if options.bound is not None:
        most = most or bounded.MAX_ITERATIONS
        return bounded.bounded_newton(
            objective, start, options.bound, max_iterations=most, negligible_gain=negligible_gain
        )
    most = most or newton.MAX_ITERATIONS
    return newton.newton(objective, start, max_iterations=most, negligible_gain=negligible_gain)


def maximise_reweighted(
    dataset: Dataset, options: FitOptions, objective: Objective, start: Floats, weights: Floats
) -> Solution:
    """The same estimator under other weights on the fitted rankings, as a bootstrap needs it."""
    objective = objective.reweighted(weights)
    if options.method == "spectral":
        return _spectral(dataset, objective, start, None, weights)
    if options.bound is not None:
        return bounded.bounded_newton(objective, start, options.bound)
    return newton.newton(objective, start, tolerance=1e-5)


def _spectral(
    dataset: Dataset, objective: Objective, start: Floats, most: int | None, weights: Floats | None
) -> Solution:
    from plackett.estimation.solvers import spectral

    arrays = dataset.part.arrays.with_everything_listed(purpose="--method spectral")
    arrays = arrays if weights is None else arrays.reweighted(weights)
    scores, converged, iterations = spectral.spectral_scores(
        arrays, objective.partition, start, most or spectral.MAX_ITERATIONS
    )
    return Solution(scores, objective.expand(scores).value, converged, iterations)
