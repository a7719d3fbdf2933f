"""The steps from a `Dataset` and options to a `Fit`."""

from dataclasses import replace

from plackett.estimation.estimate import estimate
from plackett.estimation.options import FitOptions
from plackett.estimation.preparing.dataset import Dataset
from plackett.estimation.preparing.in_memory import prepare
from plackett.estimation.prior_pull import pull_notes
from plackett.inference.covariance.plan import ErrorPlan, clustered_plan
from plackett.inference.covariance.reported import Reported
from plackett.inference.covariance.standard_errors import errors_of
from plackett.inference.covariance.uncertainty import FromCovariance
from plackett.io.side_tables.cluster_hints import unused_cluster_notes
from plackett.rankings.container import Rankings
from plackett.results.fit import Fit
from plackett.results.leaderboard import thin_leader_notes
from plackett.results.predictor import predictor_of
from plackett.support.notes import Note
from plackett.support.threads import thread_pool
from plackett.terms.score_map import ITEMS


def fitted(data: Rankings, options: FitOptions) -> Fit:
    with thread_pool(options.threads):
        dataset, plain = prepare(data, options), None
        if options.residual is not None:
            plain = prepare(data, replace(options, features=None, residual=None))
        fit = fit_of(dataset, options, clustered_plan(dataset, options), plain)
    return replace(
        fit, _data=data, _notes=(*fit._notes, *unused_cluster_notes(data, options.cluster))
    )


def fit_of(
    dataset: Dataset, options: FitOptions, plan: ErrorPlan, without_features: Dataset | None = None
) -> Fit:
    result, roster = estimate(dataset, options), dataset.roster
    values = Reported.of(result).forward(result.solution.unknowns)
    uncertainty = FromCovariance(
        values, roster.partition, lambda: errors_of(result, plan), options.threads
    )
    notes = [*dataset.notes, *result.notes, *pull_notes(result, without_features)]
    if result.objective.score_map.has(ITEMS):
        notes += thin_leader_notes(dataset, uncertainty.scores)
    return Fit(
        method=options.method,
        prior=str(result.prior),
        errors=plan.kind,
        scale=options.scale,
        converged=bool(result.solution.converged),
        iterations=result.solution.iterations,
        n_rankings=dataset.n_rankings,
        log_likelihood=result.log_likelihood(),
        _family=dataset.family,
        _roster=roster,
        _uncertainty=uncertainty,
        _counts=dataset.counts,
        _held=result.held,
        _predictor=predictor_of(result),
        _coefficient_names=dataset.terms.names,
        _notes=(*notes, *plan.notes, *scale_notes(options.scale, dataset)),
        _options=options.departures(),
        _estimate=result,
    )


def scale_notes(scale: str, dataset: Dataset) -> list[Note]:
    if scale != "elo" or not (dataset.tie_sizes or dataset.family.has_level):
        return []
    message = (
        "With ties modelled, an Elo gap gives the odds of winning when there is no tie, so "
        "gaps are wider than under --ties half, which is how the public arenas count."
    )
    return [Note("elo-with-ties", message)]
