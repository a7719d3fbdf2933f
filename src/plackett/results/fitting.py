"""The steps from a `Dataset` and options to a `Fit`."""

from dataclasses import replace

from plackett.estimation.estimate import estimate
from plackett.estimation.existence.sums import sum_notes
from plackett.estimation.options import FitOptions
from plackett.estimation.preparing.dataset import Dataset
from plackett.estimation.preparing.in_memory import prepare
from plackett.estimation.prior_pull import pull_notes
from plackett.inference.covariance.plan import ErrorPlan, clustered_plan
from plackett.inference.covariance.reported import Reported
from plackett.inference.covariance.standard_errors import Errors, errors_of
from plackett.inference.covariance.uncertainty import FromCovariance
from plackett.io.side_tables.cluster_hints import unused_cluster_notes
from plackett.rankings.container import Rankings
from plackett.results.fit import Fit
from plackett.results.leaderboard import thin_leader_notes
from plackett.results.predictor import predictor_of
from plackett.results.view import View
from plackett.support.notes import Note
from plackett.support.threads import thread_pool
from plackett.terms.score_map import ITEMS


def fitted(data: Rankings, options: FitOptions) -> Fit:
    with thread_pool(options.threads):
        dataset, plain = prepare(data, options), None
        if options.residual is not None:
            plain = prepare(data, replace(options, features=None, residual=None))
        fit = fit_of(dataset, options, clustered_plan(dataset, options), plain, data)
    return replace(fit, _notes=(*fit._notes, *_unused_cluster_notes(data, options, dataset)))


def _unused_cluster_notes(data: Rankings, options: FitOptions, dataset: Dataset) -> list[Note]:
    """An effect of a column already allows for what its rankings share."""
    modelled = [column for kind in dataset.terms.kinds for column in kind.columns]
    if (columns := data._columns) is not None and modelled:
        unused = tuple(name for name in columns.unused if name not in modelled)
        data = replace(data, _columns=replace(columns, unused=unused))
    return unused_cluster_notes(data, options.cluster)


def fit_of(
    dataset: Dataset,
    options: FitOptions,
    plan: ErrorPlan,
    without_features: Dataset | None = None,
    data: Rankings | None = None,
) -> Fit:
    result, roster = estimate(dataset, options), dataset.roster
    values = Reported.of(result).forward(result.solution.unknowns)
    are_sums = bool(dataset.terms.kinds)

    def errors() -> Errors:
        """Without its prior a sum is slow to fit, so that check waits for the errors."""
        found = errors_of(result, plan)
        return replace(found, notes=(*found.notes, *pull_notes(result))) if are_sums else found

    uncertainty = FromCovariance(values, roster.partition, errors, options.threads)
    notes = [*dataset.notes, *result.notes]
    notes += sum_notes(result) if are_sums else pull_notes(result, without_features)
    if result.objective.score_map.has(ITEMS):
        may_learn = options.method == "ml" and not result.prior.is_fixed
        notes += thin_leader_notes(dataset, uncertainty.scores, may_learn=may_learn)
    return Fit(
        method=options.method,
        prior=str(result.prior),
        errors=plan.kind,
        scale=options.scale,
        _view=View(options.scale),
        converged=bool(result.solution.converged),
        iterations=result.solution.iterations,
        n_rankings=dataset.n_rankings,
        log_likelihood=result.log_likelihood(),
        _family=dataset.family,
        _roster=roster,
        _uncertainty=uncertainty,
        _counts=dataset.counts,
        _held=result.held,
        _predictor=predictor_of(result, data),
        _coefficient_names=dataset.terms.names,
        _notes=(*notes, *plan.notes, *scale_notes(options.scale, dataset)),
        _options=options.departures(),
        _estimate=result,
        _data=data,
        _origin=None if data is None else data._origin,
    )


def scale_notes(scale: str, dataset: Dataset) -> list[Note]:
    if scale != "elo" or not (dataset.tie_sizes or dataset.family.has_level):
        return []
    message = (
        "With ties modelled, an Elo gap gives the odds of winning when there is no tie, so "
        "gaps are wider than under --ties half, which is how the public arenas count."
    )
    return [Note("elo-with-ties", message)]
