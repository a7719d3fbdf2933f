"""`plackett.fit`."""

import inspect
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from plackett.distributed.shards import Shards
from plackett.estimation.options import FitOptions
from plackett.inference.covariance.plan import error_plan
from plackett.rankings.container import Rankings, require_rankings
from plackett.results.fit import Fit
from plackett.results.fitting import fit_of, fitted
from plackett.results.view import View
from plackett.support.errors import NotForShardsError, PlackettError
from plackett.support.notes import warn
from plackett.support.threads import thread_pool


def fit(
    data: Rankings | Shards,
    *,
    model: str = "auto",
    method: str = "ml",
    prior: str = "auto",
    errors: str = "auto",
    bound: float | None = None,
    by_component: bool = False,
    ties: str = "model",
    cluster: str | Sequence[str] | None = None,
    replicates: int | None = None,
    scale: str = "log",
    anchor: str | int | None = None,
    min_rankings: int | None = None,
    features: Any = None,
    residual: float | None = None,
    covariates: str | Sequence[str] | None = None,
    order_effect: bool = False,
    neutral: str | None = None,
    effects: str | Sequence[str] | None = None,
    team_score: str = "sum",
    max_iterations: int | None = None,
    seed: int = 0,
    threads: int | None = None,
    workers: int | None = None,
    scheduler: Any = None,
) -> Fit:
    """Fit scores to rankings.

    Parameters
    ----------
    data : Rankings or Shards
        Shards are streamed one at a time, unless `workers` or `scheduler` is given.
    model : "auto", "luce", "geometric", "geometric-reverse" or "davidson"
        "auto" is luce without ties, davidson for pairs with ties, and else geometric.
    method : "ml", "mm", "em", "full-breaking", "independent-breaking" or "spectral"
        The first three find the same maximum; "ml" is Newton's method and the quickest.
    prior : str
        "auto", "none", "links", "learn", "normal:SD", "gamma:A,B" or "beta:A,B". "auto" is none
        where a maximum exists, and else "links", which doubts only the results that point one way.
        With teams or effects it is "learn": a normal prior whose spread the data chooses.
    errors : "auto", "model", "robust", "bootstrap" or "none"
        "auto" is the model's; robust for full breaking, halved ties and sampling weights; the
        bootstrap for spectral; and with `cluster` the larger of the clustered and the unclustered.
    bound : float, optional
        Keep every centred score within this of 0, in place of the automatic prior.
    by_component : bool
        Fit each strongly connected component alone.
    ties : "model", "half", "drop" or "unordered"
        The last three fit luce. A pair's tie is half a win each, or is left out; or a tie of up to
        12 is an order that was not recorded.
    cluster : column or two columns, optional
        Rankings that share a value are dependent.
    replicates : int, optional
        For the bootstrap: 1,000 by default, or 200 past 4,000 items.
    scale : "log", "elo" or "share"
        A share is an item's chance of coming first among all of its component, in percent.
    anchor : label or "LABEL=VALUE", optional
        Scores are gaps from this item, which sits at VALUE, or at the scale's origin.
    min_rankings : int, optional
        Items in fewer rankings are fitted, and listed last with no rank.
    features : path or frame, optional
        A row for each item; scores become a linear function of its other columns.
    residual : float, optional
        With `features`, add a residual to each score, of this prior standard deviation.
    covariates : names, optional
        Columns whose values belong to an item within one ranking, and add to its score there.
    order_effect : bool
        Fit the advantage of the first slot, or the home side.
    neutral : str, optional
        A column that is true where the order effect does not apply.
    effects : names, optional
        Each value of a column, or each pair of values of `"A:B"`, adds a score of its own to the
        entry. `item` stands for the item itself, and `year` may come from a column `date`.
    team_score : "sum" or "mean"
        How its players' scores make a team's.
    max_iterations : int, optional
    seed : int
        For the bootstrap and independent breaking; nothing else depends on it.
    threads : int, optional
        By default one for each core. The result is the same for any number.
    workers : int, optional
        For shards: start a Dask cluster of this many processes, on this machine and for this fit.
    scheduler : str or distributed.Client, optional
        For shards: the address of a running Dask scheduler, or a client of one.
    """
    view = View.of(scale, anchor, min_rankings)
    given: dict[str, Any] = locals() | {"scale": view.gap_scale}
    options = FitOptions(**{name: given[name] for name in inspect.get_annotations(FitOptions)})
    is_local = workers is None and scheduler is None
    if isinstance(data, Shards):
        try:
            result = _fitted_shards(data, options, workers, scheduler)
        except NotForShardsError as refusal:
            if not is_local:
                raise
            result = fitted(data._joined(refusal), options)
    elif is_local:
        cluster = require_rankings(data, teams=True)._cluster_or(cluster)
        result = fitted(data, replace(options, cluster=cluster))
    else:
        require_rankings(data, teams=True)
        raise PlackettError(
            f"{'--scheduler' if workers is None else '--workers'} is for shards, which workers "
            "read from a pattern such as 'shards/*.parquet'; leave it out, as a fit of one file or "
            "frame already uses every core"
        )
    result = result._viewed(view)
    warn(result.notes)
    return result


def _fitted_shards(shards: Shards, options: FitOptions, workers: int | None, scheduler: Any) -> Fit:
    from plackett.distributed.dataset import gather
    from plackett.distributed.opening import store_of

    with thread_pool(options.threads), store_of(shards, workers, scheduler, options) as store:
        dataset = gather(store, shards, options)
        result = fit_of(dataset, options, error_plan(dataset, options))
        errors = result._uncertainty.find()  # Now, as the shards are let go when the fit returns.
    uncertainty = replace(result._uncertainty, find=lambda: errors)
    return replace(result, _estimate=None, _uncertainty=uncertainty, _origin=shards._origin)
