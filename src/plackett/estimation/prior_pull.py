"""Whether a prior moves a gap that the data measures by more than that gap's error."""

from dataclasses import replace

import numpy as np

from plackett.estimation.estimate import Estimate, estimate
from plackett.estimation.preparing.dataset import Dataset
from plackett.estimation.pulled_gaps import MEASURED, Pull, own_information, worst_pull
from plackett.support.errors import PlackettError
from plackett.support.notes import Note


def pull_notes(result: Estimate, without_features: Dataset | None = None) -> list[Note]:
    """For a fit with residuals, give the same rankings without the features."""
    if without_features is not None:
        prior, advice = "The prior of --residual", "try a larger one, or no --features"
    elif result.prior.is_fixed:
        prior, advice = f"The prior {result.prior}", "--prior auto leaves such gaps alone"
    else:
        return []
    measured = without_prior(result, without_features)
    pull = pull_from(measured, result) if measured else None
    return [pull.note(prior, advice)] if pull else []


def without_prior(result: Estimate, dataset: Dataset | None = None) -> Estimate | None:
    """What the data measures; None if nothing can be estimated without the prior."""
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
    return worst_pull(result, result.item_values - measured.item_values, groups, 1)
