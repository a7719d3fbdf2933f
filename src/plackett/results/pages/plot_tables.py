"""The parts of a result that its plots draw."""

from collections.abc import Iterable
from itertools import combinations
from typing import TYPE_CHECKING, Any

import numpy as np
import polars as pl

from plackett.inference.checks.calibration import Group, calibration
from plackett.support.errors import PlackettError
from plackett.support.forks import require_polars
from plackett.support.options import whole_number
from plackett.support.text import counted, quoted
from plackett.support.types import Floats, Label

if TYPE_CHECKING:
    from plackett.results.fit import Fit

UNITS = {"log": "score", "elo": "Elo rating", "share": "share in %"}


def chosen_rows(
    result: Any,
    table: pl.DataFrame,
    *,
    top: int | None,
    items: Iterable[Label] | None = None,
    component: int | None = None,
) -> tuple[pl.DataFrame, str]:
    """Rows of one component, by default the first with a rank, and words that say which."""
    require_polars()
    count = table["component"].drop_nulls().n_unique()
    if items is None:
        if component is None:
            component = table.drop_nulls("rank")["component"][0]
        whole = table.filter(component=whole_number("component", component, least=1, most=count))
        rows = whole.drop_nulls("rank")
        if rows.is_empty():
            raise PlackettError(
                f"no item of component {component} has enough rankings; lower --min-rankings"
            )
        shown = rows if top is None else rows.head(whole_number("top", top, least=1))
        words = f"top {len(shown):,} of {len(rows):,}" * (len(shown) < len(rows))
        if len(rows) < len(whole):
            words = f"{words or f'the {len(rows):,}'} with enough results"
    else:
        if isinstance(items, str) or not isinstance(items, Iterable) or not (given := list(items)):
            raise PlackettError(f"items is {quoted(items)}; expected a list of one or more items")
        labels = map(result._roster.label_at, result._roster.places_of(given))
        shown = table.filter(pl.col("item").is_in(list(labels)))
        words = f"{len(shown):,} of {counted(len(table), 'item')}" * (len(shown) < len(table))
    parts = [
        words,
        f"group {shown['component'][0]} of {count:,}" * (count > 1),
        "NOT CONVERGED" * (not result.converged),
    ]
    return shown, "; ".join(filter(None, parts))


def win_chances(result: Any, labels: list[Label]) -> Floats:
    """The chance that each item beats each other outright; NaN against itself."""
    wins = np.full((len(labels), len(labels)), np.nan)
    for one, other in combinations(range(len(labels)), 2):
        _, pair = result._prediction([labels[one], labels[other]])
        wins[one, other], wins[other, one] = pair.win_outright
    return wins


def halves_ties(result: Any) -> bool:
    return bool(getattr(result, "_options", {}).get("ties") == "half")


def calibration_table(fit: "Fit") -> pl.DataFrame:
    if fit._estimate is None:
        raise PlackettError(
            "this fit does not hold its rankings, as a loaded or a sharded fit does not, so what "
            "happened cannot be counted; fit the data again with plackett.fit"
        )
    return pl.DataFrame(calibration(fit._estimate), schema=Group._fields, orient="row")


def anchor_of(result: Any, rows: pl.DataFrame | None = None) -> tuple[Label, float] | None:
    """Its label and its value, unless these rows are of a component that never met it."""
    if result._anchor is None or (rows is not None and not rows["beats_anchor"].count()):
        return None
    return result._roster.label_at(result._anchor[0]), result._anchor[1]
