"""The steps from rankings and options to a `Fit`."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cache

import numpy as np

from plackett.api.cluster_hints import unused_cluster_notes
from plackett.api.fit_options import FitOptions
from plackett.estimation.effects import Effects, effects_of
from plackett.estimation.estimate import Estimate, estimate
from plackett.estimation.preparing.dataset import Evidence, evidence_of
from plackett.estimation.preparing.preparation import Prepared, prepare
from plackett.inference.covariance.curvature import Curvature
from plackett.inference.covariance.forms import Covariance
from plackett.inference.covariance.readout import Readout
from plackett.inference.covariance.standard_errors import (
    BOUND_FLOOR,
    ErrorPlan,
    chosen_kind,
    cluster_notes,
    covariance_of,
)
from plackett.inference.covariance.uncertainty import Uncertainty
from plackett.rankings.columns import codes_of
from plackett.rankings.container import Rankings
from plackett.rankings.graphs import appearances
from plackett.results.fit import Fit
from plackett.results.predictor import predictor_of
from plackett.results.roster import Roster
from plackett.results.saved.large_fit import Recipe
from plackett.support.notes import Note
from plackett.support.threads import thread_pool
from plackett.support.types import Floats

_FEATURES_EXACT = Note(
    "features-exact",
    "The scores and intervals assume that the features explain the items exactly, which is seldom "
    "true. An item's own results may tell another story; --residual SD lets them count.",
    warning=True,
)


@dataclass(frozen=True, eq=False)
class Summary:
    """What a fit reports of its data, wherever the data lies."""

    roster: Roster
    n_rankings: float
    counts: Callable[[], Floats]
    log_likelihood: float | None
    notes: tuple[Note, ...]


def fitted(data: Rankings, options: FitOptions) -> Fit:
    settings = options.settings()
    with thread_pool(options.threads):
        effects = effects_of(data, options.covariate_names(), options.order_effect, options.neutral)
        prepared = prepare(effects.rankings(data._arrays), data.items, settings, effects.guises)
        if options.features is not None:
            effects = effects.with_features(
                options.features, options.residual, data.items, prepared
            )
        plan, plan_notes = _error_plan(data, prepared, options)
        result = estimate(evidence_of(prepared, data.items, effects), settings)
        if result.rests_on_bound and plan.kind in ("robust", "larger") and None not in plan.units:
            plan, plan_notes = replace(plan, units=(*plan.units, None)), [*plan_notes, BOUND_FLOOR]
        used, notes = prepared.used, (*data.notes, *prepared.notes, *effects.notes)
        if options.features is not None and options.residual is None:
            notes += (_FEATURES_EXACT,)
        summary = Summary(
            Roster(data.items, prepared.active, result.evidence.partition),
            float(used.weights.sum()),
            cache(lambda: appearances(used)),
            _log_likelihood(prepared, result),
            (*notes, *result.notes, *plan_notes, *unused_cluster_notes(data, options.cluster)),
        )
    curvature = curvature_of(result, effects)
    fit = assembled(
        result, summary, options, plan.kind, lambda: covariance_of(result, curvature, plan), effects
    )
    return replace(fit, _recipe=Recipe(prepared.problem, curvature, plan), _data=data)


def curvature_of(result: Estimate, effects: Effects) -> Curvature:
    evidence = result.evidence
    factors = np.append(np.ones(len(evidence.tie_sizes)), evidence.model.sign / effects.scales)
    readout = Readout(evidence.partition, evidence.model.sign, factors, evidence.features)
    return Curvature(result.objective, result.solution.unknowns, readout)


def assembled(
    result: Estimate,
    summary: Summary,
    options: FitOptions,
    errors: str,
    find_covariance: Callable[[], tuple[Covariance | None, list[Note]]],
    effects: Effects,
) -> Fit:
    evidence, solution = result.evidence, result.solution
    notes = (*summary.notes, *scale_notes(options.scale, evidence))
    values = curvature_of(result, effects).readout.forward(solution.unknowns)
    return Fit(
        model=evidence.model.name,
        method=options.method,
        prior=str(result.objective.penalty.prior),
        errors=errors,
        scale=options.scale,
        converged=bool(solution.converged),
        iterations=solution.iterations,
        n_rankings=summary.n_rankings,
        log_likelihood=summary.log_likelihood,
        _roster=summary.roster,
        _predictor=predictor_of(result, effects),
        _uncertainty=Uncertainty(values, evidence.partition, find_covariance, options.threads),
        _counts=summary.counts,
        _coefficient_names=effects.names,
        _notes=notes,
        _options=options.departures(),
        _estimate=result,
    )


def scale_notes(scale: str, evidence: Evidence) -> list[Note]:
    if scale != "elo" or not (evidence.tie_sizes or evidence.model.has_level):
        return []
    message = (
        "With ties modelled, an Elo gap gives the odds of winning when there is no tie, so "
        "gaps are wider than under --ties half, which is how the public arenas count."
    )
    return [Note("elo-with-ties", message)]


def _log_likelihood(prepared: Prepared, result: Estimate) -> float | None:
    """Of the whole rankings, so that fits by any method compare."""
    if prepared.unbroken is prepared.problem:
        return float(result.log_likelihood())
    if prepared.unbroken is None:
        return None
    return float(prepared.unbroken.likelihood.expand(result.parameters).value)


def _error_plan(
    data: Rankings, prepared: Prepared, options: FitOptions
) -> tuple[ErrorPlan, list[Note]]:
    breaks_fully, column = prepared.problem.breaks_fully, options.cluster
    kind = chosen_kind(
        options.errors, options.method, clustered=column is not None, breaks_fully=breaks_fully
    )
    if kind in ("model", "none"):
        return ErrorPlan(kind), []
    by_ranking = prepared.lineage.by_ranking()
    if column is None:
        return ErrorPlan(kind, (by_ranking,), options.replicates, options.seed), []
    values = data._columns_for("--cluster").ranking_values(column, "--cluster", data._arrays)
    clusters = prepared.lineage.by_cluster(codes_of(values)[0])
    others = (by_ranking if breaks_fully else None,) if kind == "larger" else ()
    plan = ErrorPlan(kind, (clusters, *others), options.replicates, options.seed)
    return plan, cluster_notes(column, clusters)
