"""A fit's covariance, with a floor wherever the sandwich or the bootstrap could collapse."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache, partial

import numpy as np

from plackett.estimation.estimate import Estimate
from plackett.estimation.preparing.scatter import Expected, Middle, Observed, Scatter
from plackett.inference.covariance.bootstrap import bootstrap_root
from plackett.inference.covariance.curvature import Curvature
from plackett.inference.covariance.forms import Covariance, no_covariance
from plackett.inference.covariance.leverage import (
    FEW_CLUSTERS,
    FEW_UNITS,
    gap_of_few_clusters,
    has_thin_direction,
    may_have_thin_direction,
)
from plackett.inference.covariance.plan import ErrorPlan
from plackett.inference.covariance.reported import Reported
from plackett.support.notes import Note
from plackett.support.types import Bools, Floats
from plackett.terms.score_map import ITEMS


@dataclass(frozen=True, eq=False)
class Errors:
    covariance: Covariance | None
    notes: tuple[Note, ...] = ()
    degrees_of_freedom: float = np.inf  # of the Student's t from which intervals come


def errors_of(estimate: Estimate, plan: ErrorPlan) -> Errors:
    if plan.kind == "none":
        return Errors(None)
    if plan.kind == "bootstrap" and not estimate.solution.converged:
        message = "There are no errors, as the bootstrap needs a fit that converged."
        return Errors(None, (Note("no-bootstrap", message),))
    curvature = Curvature(estimate.objective, estimate.solution.unknowns, Reported.of(estimate))
    scatter = estimate.dataset.scatter(estimate.parameters)
    matrix = cache(partial(curvature.matrix, scatter))
    middles: list[Middle | None] = [None]
    notes, freedom = list[Note](), np.inf
    if plan.kind != "model":
        plain, floor = plan.sandwiches(corrected=False), _floor(estimate, scatter, plan)
        thin = _thin_items(estimate, plan)
        doubt = _doubt(estimate, plan, thin) or _thin_direction(
            curvature, scatter, plain[:2], floor, matrix
        )
        middles = [] if plan.kind == "bootstrap" else [*plain]
        if doubt and plan.ways:
            middles = [*plan.sandwiches(corrected=True)]
            freedom = max(min(way.effective_number for way in plan.ways) - 1, 1)
        middles += filter(None, [plan.unclustered])
        middles += [floor] if doubt or plan.always_floored else []
        notes = _floor_notes(estimate, plan, doubt, thin, freedom) if doubt else []
        for way in plan.ways:
            if (pair := gap_of_few_clusters(curvature, scatter, way)) is not None:
                message = (
                    f"The gap between {estimate.dataset.roster.names(pair)} rests on very few "
                    "clusters, so its interval, and those of the scores, may still be too narrow."
                )
                notes.append(Note("thin-items", message, warning=True))
    covariance = no_covariance(curvature.reported.size)
    if middles and curvature.is_small:
        covariance = curvature.from_matrices(list(map(matrix, middles)))
    elif middles:
        covariance, more = curvature.from_probes(scatter, middles, estimate.dataset.local)
        notes += more
    if plan.kind == "bootstrap":
        root, more = bootstrap_root(estimate, curvature, plan.units or estimate.dataset.part.units)
        covariance, notes = covariance.with_root(root), more + notes
    return Errors(covariance, tuple(notes), freedom)


def _floor(estimate: Estimate, scatter: Scatter, plan: ErrorPlan) -> Expected | None:
    """The variance of this estimator if the model is right and the rankings are independent."""
    dataset, scale = estimate.dataset, 1.0
    if dataset.halves_ties:
        # A fit with as many unknowns as rankings leaves no residuals, whatever their true size.
        observed, expected = scatter.item_totals()
        scale = min(
            max(observed / expected, len(estimate.solution.unknowns) / dataset.n_rankings), 1.0
        )
    is_plain = scale == 1 and plan.weight_variances is None and not dataset.breaks_fully
    return None if is_plain else Expected(float(scale), plan.weight_variances)


def _thin_items(estimate: Estimate, plan: ErrorPlan) -> Bools:
    if plan.ways:
        return np.any([way.thin_items for way in plan.ways], axis=0)
    counts = estimate.dataset.counts[estimate.dataset.roster.active]
    return (counts < FEW_UNITS) & estimate.objective.score_map.has(ITEMS)


def _doubt(estimate: Estimate, plan: ErrorPlan, thin: Bools) -> str:
    """Why the evidence is not ample, as far as counts can tell."""
    unit = "cluster" if plan.ways else "ranking"
    if estimate.held.any():
        return "only the prior or the bound keeps some scores finite"
    if plan.kind == "bootstrap" and (estimate.objective.priors or estimate.at_bound.any()):
        return "resampling never moves a prior or a bound"
    number = min((way.effective_number for way in plan.ways), default=estimate.dataset.n_rankings)
    if number < FEW_CLUSTERS - 1e-6:
        return f"there are few {unit}s"
    if thin.any() or any(way.has_dominant_unit for way in plan.ways):
        return f"one {unit} holds much of what is known of some item"
    return ""


def _thin_direction(
    curvature: Curvature,
    scatter: Scatter,
    sandwiches: list[Observed],
    floor: Expected | None,
    matrix: Callable[[Middle | None], Floats],
) -> str:
    for sandwich in sandwiches:
        if not curvature.is_small:
            if may_have_thin_direction(curvature, scatter, sandwich.units):
                return "a thin link cannot be ruled out at this size"
        elif has_thin_direction(
            curvature, scatter, sandwich.units, matrix(sandwich), matrix(floor)
        ):
            unit = "ranking" if sandwich.units is None else "cluster"
            return f"one {unit} holds much of what is known of some gap or coefficient"
    return ""


def _floor_notes(
    estimate: Estimate, plan: ErrorPlan, doubt: str, thin: Bools, freedom: float
) -> list[Note]:
    method = "bootstrap" if plan.kind == "bootstrap" else "sandwich"
    message = (
        f"The {method} can be far too small here, since {doubt}. So each score and gap got at "
        "least the model's error"
    )
    if freedom < 1000:
        message += f", and the intervals come from Student's t on {freedom:,.1f} degrees of freedom"
    notes = [Note("model-errors-kept", message + ".")]
    if thin.any():
        names = estimate.dataset.roster.names(thin)
        message = (
            f"In fewer than {FEW_UNITS} rankings, and so with about the model's error: {names}."
        )
        if plan.ways:
            message = (
                f"These rest on fewer than {FEW_UNITS} clusters, too few to show how clusters "
                f"differ, so their intervals may still be too narrow: {names}."
            )
        notes.append(Note("thin-items", message, warning=bool(plan.ways)))
    return notes
