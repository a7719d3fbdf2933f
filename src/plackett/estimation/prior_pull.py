"""Whether a prior moves a gap that the data measures by more than that gap's error."""

from dataclasses import replace

import numpy as np

from plackett.estimation.estimate import Estimate, estimate
from plackett.estimation.preparing.dataset import Dataset
from plackett.estimation.pulled_gaps import MEASURED, Pull, own_information, worst_pull
from plackett.estimation.solvers.newton import newton
from plackett.estimation.spreads import spreads_of, with_spreads
from plackett.priors.registry import LEARN
from plackett.support.errors import PlackettError
from plackett.support.notes import Note

_WEAKENING, _LEAST_WEAK_SD, _ROUGHLY = 8.0, 4.0, 1e-3


def pull_notes(result: Estimate, without_features: Dataset | None = None) -> list[Note]:
    """For a fit with residuals, give the same rankings without the features."""
    if without_features is not None:
        prior, advice = "The prior of --residual", "try a larger one, or no --features"
    elif result.dataset.terms.kinds:
        prior, advice = f"The prior {result.prior}", "compare a wide one, such as --prior normal:10"
    elif result.prior.is_fixed:
        prior, advice = f"The prior {result.prior}", "--prior auto leaves such gaps alone"
    else:
        return []
    measured = without_prior(result, without_features)
    pull = pull_from(measured, result) if measured else None
    return [pull.note(prior, advice)] if pull else []


def without_prior(result: Estimate, dataset: Dataset | None = None) -> Estimate | None:
    """What the data measures; None if nothing can be estimated without the prior."""
    if result.dataset.terms.kinds:  # A sum needs some prior, so the items' is only made weak.
        sds = np.array([prior.sd for prior in spreads_of(result.objective)])
        sds[0] = max(_WEAKENING * sds[0], _LEAST_WEAK_SD)
        objective = with_spreads(result.objective, sds)
        solution = newton(objective, result.solution.unknowns, tolerance=_ROUGHLY)
        return replace(result, objective=objective, solution=solution)
    method = result.options.method if result.dataset.is_broken else "ml"
    options = replace(result.options, prior="auto", method=method, max_iterations=None)
    try:
        return estimate(dataset or result.dataset, options)
    except PlackettError:
        return None


def pull_from(measured: Estimate, result: Estimate) -> Pull | None:
    if not (measured.solution.converged and result.solution.converged):
        return None
    # Results that all point one way still measure a gap, from below.
    partition = measured.objective.partition
    groups = np.where(
        partition.are_scant(own_information(measured), MEASURED), -1, partition.labels
    )
    # A prior that suits the data is meant to move gaps, by as much as it narrows their errors.
    expects = measured if result.prior == LEARN or result.dataset.terms.kinds else None
    return worst_pull(result, result.item_values - measured.item_values, groups, 1, expects)
