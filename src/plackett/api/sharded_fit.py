"""The steps from shards and options to a `Fit`."""

from contextlib import AbstractContextManager, closing
from dataclasses import replace
from typing import Any

from plackett.api.cluster_hints import possible_cluster_notes
from plackett.api.fit_options import FitOptions
from plackett.api.fitting import Summary, assembled, curvature_of
from plackett.distributed.evidence import Gathered, gather
from plackett.distributed.likelihood import ShardedMeat
from plackett.distributed.shards import Shards
from plackett.distributed.store import Store
from plackett.distributed.streaming import Stream
from plackett.estimation.effects import Effects
from plackett.estimation.estimate import Estimate, estimate
from plackett.inference.covariance.forms import Covariance, MatrixFree
from plackett.inference.covariance.standard_errors import (
    BOUND_FLOOR,
    FEW_UNITS,
    chosen_kind,
    thin_notes,
)
from plackett.results.fit import Fit
from plackett.results.roster import Roster
from plackett.results.saved.large_fit import no_rankings
from plackett.support.errors import PlackettError
from plackett.support.extras import needs_extra
from plackett.support.forks import require_polars
from plackett.support.notes import Note
from plackett.support.options import whole_number
from plackett.support.threads import thread_pool

MOST_WORKERS = 256
_IN_ONE_FILE = "join the shards into one file"


def fitted_shards(shards: Shards, options: FitOptions, workers: int | None, scheduler: Any) -> Fit:
    require_polars()
    _refuse_unsupported(options)
    settings = options.settings()
    with thread_pool(options.threads), _store(shards, workers, scheduler, options) as store:
        found = gather(store, shards, settings)
        kind = chosen_kind(
            options.errors, options.method, clustered=False, breaks_fully=found.breaks_fully
        )
        result = estimate(found.evidence, settings)
        if found.breaks_fully:
            log_likelihood = found.likelihood.unbroken_value(result.parameters)
        else:
            log_likelihood = float(result.log_likelihood())
        # Now and not on first use, as the shards are let go when the fit returns.
        covariance = _covariance(result, found, kind)
    cluster_notes = _needing_one_file(possible_cluster_notes(found.groupings))
    counts = found.appearances
    summary = Summary(
        Roster(found.labels, found.active, found.evidence.partition),
        found.evidence.total_weight,
        lambda: counts,
        log_likelihood,
        (*found.notes, *result.notes, *cluster_notes),
    )
    fit = assembled(result, summary, options, kind, lambda: covariance, Effects())
    return replace(fit, _estimate=None)


def _refuse_unsupported(options: FitOptions) -> None:
    unsupported = {
        f"--method {options.method}": options.method in ("independent-breaking", "spectral"),
        "--errors bootstrap": options.errors == "bootstrap",
        "--cluster": options.cluster is not None,
        "--by-component": options.by_component,
        "--features": options.features is not None,
        "--covariates": options.covariates is not None,
        "--order-effect": options.order_effect,
    }
    for option, given in unsupported.items():
        if given:
            raise PlackettError(f"shards cannot take {option}; leave it out, or {_IN_ONE_FILE}")


def _store(
    shards: Shards, workers: int | None, scheduler: Any, options: FitOptions
) -> AbstractContextManager[Store]:
    if workers is None and scheduler is None:
        return closing(Stream(shards._files))
    if workers is not None and scheduler is not None:
        raise PlackettError(
            "--workers starts a cluster and --scheduler joins one; give one of the two"
        )
    if workers is not None:
        # A worker with no shard would have nothing to do.
        workers = whole_number("--workers", workers, least=1, most=MOST_WORKERS)
        workers = min(workers, len(shards._files))
    with needs_extra("distributed"):
        from plackett.distributed.cluster import on_cluster
    return on_cluster(shards._files, workers, scheduler, options.threads)


def _covariance(
    result: Estimate, found: Gathered, kind: str
) -> tuple[Covariance | None, list[Note]]:
    if kind == "none":
        return None, []
    # The solver may not ask for a dense information; the errors of a small fit do, once.
    hints = replace(result.objective.hints, dense_is_allowed=True)
    objective = replace(result.objective, hints=hints)
    curvature = curvature_of(replace(result, objective=objective), Effects())
    meat = ShardedMeat(found.likelihood.store, result.parameters) if kind == "robust" else None
    floored = meat is not None and result.rests_on_bound
    covariance, notes = curvature.covariance([meat, None] if floored else [meat])
    notes += [BOUND_FLOOR] * floored
    if isinstance(covariance, MatrixFree):
        covariance = replace(covariance, operators=no_rankings)
        notes = [replace(n, message=n.message.replace(", and all contrasts,", "")) for n in notes]
    if meat is not None and not floored:
        thin = found.appearances[found.active] < FEW_UNITS
        notes += _needing_one_file(thin_notes(found.evidence.labels, thin))
    return covariance, notes


def _needing_one_file(notes: list[Note]) -> list[Note]:
    """For notes that end by advising an option that shards cannot take."""
    return [replace(note, message=f"{note.message} For that, {_IN_ONE_FILE}.") for note in notes]
