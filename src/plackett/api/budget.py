"""`plackett.budget`."""

import math
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

from plackett.planning import budget as needs
from plackett.planning.accuracy import information_of, reliability_notes
from plackett.planning.options import (
    checked_size,
    checked_spread,
    checked_target,
    labels_of,
    one_or_more,
    refuse_repeats,
)
from plackett.results.planning.budget import Budget
from plackett.support import notes
from plackett.support.errors import PlackettError
from plackett.support.limits import MAX_WEIGHT, refuse_above
from plackett.support.options import positive_number
from plackett.support.text import counted
from plackett.support.types import Label

_USUAL_SIZES = (2, 3, 4, 6, 8, 12)
_CURVE_SHARES = (0.25, 0.5, 1, 2, 4)


def budget(
    items: int | Iterable[Label],
    *,
    target_error: float,
    sizes: int | Sequence[int] | None = None,
    cost_per_ranking: float | None = None,
    cost_per_item: float | None = None,
    costs: Sequence[float] | None = None,
    spread: float = 1,
) -> Budget:
    """How many rankings a target error needs, for each size of ranking, and which costs least.

    Parameters
    ----------
    items : int or labels
        A count, or names.
    target_error : float
        The root mean square error of a centred score, in log-odds.
    sizes : integers, optional
        The sizes of ranking to compare. By default 2, 3, 4, 6, 8 and 12.
    cost_per_ranking, cost_per_item : float, optional
        A ranking costs the first, plus the second for each item in it. With no cost given at all,
        an item shown costs 1.
    costs : numbers, optional
        Instead, the cost of one ranking of each of `sizes`.
    spread : float
        Scores are taken to be uniform on [−spread, spread].

    Returns
    -------
    Budget
    """
    n = len(labels_of(items))
    target, spread = checked_target(target_error), checked_spread(spread)
    usual = [size for size in _USUAL_SIZES if size <= n]
    wanted = usual if sizes is None else one_or_more("--sizes", sizes)
    checked = [checked_size("--sizes", size, n) for size in wanted]
    refuse_repeats("--sizes", checked)
    prices = _prices(checked, cost_per_ranking, cost_per_item, costs)
    informations = information_of(np.array(checked), n, spread).tolist()
    rows: list[dict[str, Any]] = []
    curves = []
    for size, price, information in zip(checked, prices, informations, strict=True):
        count = needs.rankings_needed(n, size, target, information)
        rows.append(
            {
                "size": size,
                "n_rankings": count,
                "per_item": count * size / n,
                "predicted_rmse": needs.balanced_rmse(n, size, count, information),
                "cost": count * price,
                "cramer_rao_limit": needs.cramer_rao_limit(n, size, target),
                "oracle_limit": needs.oracle_limit(n, size, target, spread),
            }
        )
        for other in (math.ceil(count * share) for share in _CURVE_SHARES):
            error = needs.balanced_rmse(n, size, other, information)
            curves.append({"size": size, "cost": other * price, "predicted_rmse": error})
    best = min(rows, key=lambda row: row["cost"])
    remarks = reliability_notes(min(row["per_item"] for row in rows), spread)
    if cost_per_ranking is None and cost_per_item is None and costs is None and len(rows) > 1:
        text = (
            "Each item shown is taken to cost 1, which favours long rankings. "
            "Give your own costs with --cost-per-ranking and --cost-per-item, or --costs."
        )
        remarks += (notes.Note("assumed-costs", text),)
    notes.warn(remarks)
    cheapest = best["size"], best["n_rankings"], best["cost"]
    return Budget(n, target, spread, *cheapest, remarks, tuple(rows), tuple(curves))


def _prices(
    sizes: list[int], per_ranking: float | None, per_item: float | None, costs: object
) -> list[float]:
    if costs is None:
        if per_ranking is None and per_item is None:
            per_item = 1
        fixed = positive_number("--cost-per-ranking", per_ranking or 0, or_zero=True)
        each = positive_number("--cost-per-item", per_item or 0, or_zero=fixed > 0)
        prices = [fixed + each * size for size in sizes]
    elif per_ranking is not None or per_item is not None:
        raise PlackettError("give --costs, or --cost-per-ranking and --cost-per-item, not both")
    else:
        prices = [positive_number("--costs", cost) for cost in one_or_more("--costs", costs)]
    if len(prices) != len(sizes):
        raise PlackettError(
            f"--costs has {counted(len(prices), 'value')} for {counted(len(sizes), 'size')}; "
            "give one for each of --sizes"
        )
    refuse_above(MAX_WEIGHT, max(prices), "as the cost of one ranking", advice="use a larger unit")
    return prices
