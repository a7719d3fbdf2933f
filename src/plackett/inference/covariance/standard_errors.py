"""Which covariance a fit gets, and what must be said about it."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_array

from plackett.estimation.estimate import Estimate
from plackett.estimation.existence.faults import faults_of, names
from plackett.estimation.preparing.units import Units
from plackett.inference.covariance.bootstrap import chord_refit, replicates_of
from plackett.inference.covariance.curvature import Curvature
from plackett.inference.covariance.forms import MAX_DENSE, Covariance, from_factors
from plackett.inference.covariance.sandwich import Meat, UnitGradients
from plackett.rankings.arrays import ABSENT, RankingArrays
from plackett.support.errors import PlackettError
from plackett.support.limits import refuse_above
from plackett.support.notes import Note
from plackett.support.text import counted
from plackett.support.types import Bools, Floats, Label

KINDS = ("auto", "model", "robust", "bootstrap", "none")
FEW_CLUSTERS = 30
FEW_UNITS = 10
_MAX_REPLICATE_VALUES = 250_000_000
_PRIOR_SHARE = 0.05
BOUND_FLOOR = Note(
    "model-errors-kept",
    "The sandwich cannot show the error of a score that only the bound keeps finite, so each score "
    "and gap got the larger of its robust error and the model's.",
)


@dataclass(frozen=True, eq=False)
class ErrorPlan:
    """`kind` is model, robust, bootstrap, none, or larger: the larger of two covariances."""

    kind: str
    units: tuple[Units | None, ...] = (None,)  # of each covariance; None for the model's own
    replicates: int | None = None
    seed: int = 0


def chosen_kind(errors: str, method: str, *, clustered: bool, breaks_fully: bool) -> str:
    if method == "spectral" and errors in ("model", "robust"):
        raise PlackettError(
            f"--errors {errors} describes maximum likelihood, and --method spectral is less "
            "accurate than that; use --errors bootstrap"
        )
    if errors == "model" and breaks_fully:
        raise PlackettError(
            "--errors model treats the pairs of a broken ranking as independent, which they are "
            "not; use --errors robust or bootstrap"
        )
    if clustered and errors in ("model", "none"):
        raise PlackettError(f"--errors {errors} would ignore --cluster; leave out one of the two")
    if errors != "auto":
        return errors
    if method == "spectral":
        return "bootstrap"
    return "larger" if clustered else "robust" if method == "full-breaking" else "model"


def cluster_notes(column: str, units: Units) -> list[Note]:
    count = len(units.weights)
    if count < 2:
        raise PlackettError(
            f"--cluster {column} puts every ranking in one cluster, which cannot show how clusters "
            "vary; name a column with many values"
        )
    message = f"The errors allow for dependence within {counted(count, 'cluster')} of {column}."
    notes = [Note("clusters", message)]
    if count < FEW_CLUSTERS:
        message = f"With only {count} clusters the errors are rough, and tend to be too small."
        notes.append(Note("few-clusters", message, warning=True))
    return notes


def _thin_items(arrays: RankingArrays, units: Units) -> Bools:
    """The items in too few units for the units' scatter to show their error."""
    shape = (len(arrays), arrays.n_items)
    holds = csr_array((np.ones(len(arrays.entries)), arrays.entries, arrays.offsets), shape)
    holds_all = arrays.unlisted != ABSENT
    if units.contents is not None:
        holds, holds_all = (units.contents @ holds) > 0, units.contents @ holds_all > 0
    return (units.weights * ~holds_all) @ holds + units.weights[holds_all].sum() < FEW_UNITS


def meats_of(curvature: Curvature, plan: ErrorPlan) -> list[Meat | None]:
    if plan.units == (None,):
        return [None]
    objective = curvature.objective
    terms = objective.likelihood.by_ranking(objective.parameters(curvature.unknowns))
    return [None if units is None else UnitGradients.of(terms, units) for units in plan.units]


def covariance_of(
    estimate: Estimate, curvature: Curvature, plan: ErrorPlan
) -> tuple[Covariance | None, list[Note]]:
    if plan.kind == "none":
        return None, []
    if plan.kind == "bootstrap" and not estimate.solution.converged:
        message = "There are no errors, as the bootstrap needs a fit that converged."
        return None, [Note("no-bootstrap", message)]
    problem, units = estimate.evidence.problem, plan.units[0]
    thin = np.zeros(curvature.readout.n_items, bool)
    if problem is not None and units is not None and None not in plan.units:
        thin = _thin_items(problem.item_arrays, units)
    if plan.kind == "bootstrap":
        return _bootstrapped(estimate, curvature, plan, thin)
    covariance, notes = curvature.covariance(meats_of(curvature, plan))
    if estimate.evidence.features is None:
        notes += thin_notes(estimate.evidence.labels, thin)
    return covariance, notes


def thin_notes(labels: Sequence[Label], thin: Bools) -> list[Note]:
    if not thin.any():
        return []
    message = (
        f"The sandwich is too small for items in fewer than {FEW_UNITS} rankings or clusters: "
        f"{names(labels, thin)}. Do not trust their intervals; --errors bootstrap allows for this."
    )
    return [Note("thin-items", message, warning=True)]


def replicate_count(given: int | None, size: int) -> int:
    count = given or (1000 if size <= MAX_DENSE else 200)
    what, advice = "values (replicates times items)", "use fewer --replicates, or --errors robust"
    refuse_above(_MAX_REPLICATE_VALUES, count * size, what, where="the bootstrap", advice=advice)
    return count


def _bootstrapped(
    estimate: Estimate, curvature: Curvature, plan: ErrorPlan, thin: Bools
) -> tuple[Covariance, list[Note]]:
    readout, objective, settings = curvature.readout, curvature.objective, estimate.settings
    count, units = replicate_count(plan.replicates, readout.size), plan.units[0]
    assert units is not None
    smooth = settings.method != "spectral" and settings.bound is None
    inverse = curvature.inverse if smooth and curvature.is_small else None

    def refit(weights: Floats) -> Floats | None:
        if inverse is not None:
            quick = chord_refit(objective.reweighted(weights), curvature.unknowns, inverse)
            if quick is not None:
                return readout.forward(quick)
        solution = estimate.refit(weights)
        return readout.forward(solution.unknowns) if solution.converged else None

    draws = np.array(replicates_of(refit, units, count, plan.seed))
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
    extra = np.zeros(readout.size)
    evidence, held = estimate.evidence, _held_by_prior(estimate, curvature)
    unseen = np.flatnonzero(thin | estimate.at_bound | held)
    unseen = np.append(unseen, readout.n_items + np.flatnonzero(objective.penalty.weak_ties))
    ties = [f"the weight of ties of {size}" for size in evidence.tie_sizes]
    terms = [*evidence.labels, *ties, *evidence.covariate_names]
    # Resampling never redraws the residuals, nor moves what a prior holds.
    if evidence.features is not None and (evidence.features.n_residuals or held.any()):
        unseen = np.append(unseen, np.arange(len(terms), readout.size))
    terms += evidence.feature_names
    if len(unseen):
        shortfall = curvature.covariance([None])[0].variances - np.einsum("ri,ri->i", draws, draws)
        extra[unseen] = shortfall[unseen].clip(min=0)
    if extra.any():
        message = (
            "Resampling cannot show the error of an item that is seldom seen, or is held by the "
            "prior or the bound. These got the model's: "
            f"{names(terms, extra > 0)}."
        )
        notes.append(Note("model-errors-kept", message))
    return from_factors((draws.T,), extra), notes


def _held_by_prior(estimate: Estimate, curvature: Curvature) -> Bools:
    objective, n_items = curvature.objective, curvature.readout.n_items
    evidence, penalty = estimate.evidence, objective.penalty
    prior = penalty.expand(estimate.parameters).diagonal[:n_items]
    if objective.features is not None and objective.features.residual_sd is not None:
        prior = prior + objective.features.residual_sd**-2
    if not prior.any() and not estimate.rests_on_bound:
        return np.zeros(n_items, bool)
    data = objective.likelihood.expand(estimate.parameters).diagonal[:n_items]
    # A group that never lost is held by the prior or the bound too, though each member has data.
    needed = penalty.shrunk & (estimate.settings.prior.family == "auto")
    if objective.features is None:
        needed |= faults_of(evidence.reach(), evidence.partition).lacking & ~penalty.weak_levels
    return (prior > _PRIOR_SHARE * data) | needed[evidence.partition.labels]
