"""The effects of a fit, as its report lists them."""

from typing import TYPE_CHECKING, Any

import numpy as np
import polars as pl

from plackett.inference.covariance.forms import Dense
from plackett.reporting.page import Addition
from plackett.reporting.wording import decimals_for
from plackett.results.summands import Summand
from plackett.terms.effects import ITEM

if TYPE_CHECKING:
    from plackett.results.fit import Fit

_TOP, _TOP_IN_CATEGORY, _MOST_CATEGORIES = 25, 5, 24


def effect_sections(fit: "Fit") -> Addition | None:
    others = fit._predictor.sums.others if fit._predictor.sums else ()
    sections = [_section(fit, other) for other in others]
    return Addition("effects", {"sections": sections}) if sections else None


def _section(fit: "Fit", summand: Summand) -> dict[str, Any]:
    kind = summand.kind
    facts = {"name": kind.name, "spread": fit.spreads[kind.name], "size": kind.size}
    # In a large fit, every category's board would cost as much as the leaderboard's errors.
    is_small = isinstance(fit._uncertainty.errors.covariance, Dense)
    if len(kind.columns) == 2 and ITEM in kind.columns and is_small:
        at = 1 - kind.columns.index(ITEM)
        column, values = kind.columns[at], sorted(set(map(str, kind.values[at])), key=_naturally)
        if len(values) <= _MOST_CATEGORIES:
            cells = np.flatnonzero(fit._view.ranked(summand.counts))
            ranked = {str(kind.values[at][cell]) for cell in cells.tolist()}
            tables = {v: fit.table(within={column: v}) for v in values if v in ranked}
            boards = [
                _board(fit, f"{column}: {value}", table.drop_nulls("rank"), _TOP_IN_CATEGORY)
                for value, table in tables.items()
            ]
            facts |= {"enough": fit._view.min_rankings, "boards": boards}
            return facts | {"by_category": True, "several": False}
    table = fit.effects(kind.name).table().drop_nulls("score")
    board = _board(fit, "", table.sort("score", descending=True), _TOP)
    several = table["component"].n_unique() > 1
    return facts | {"by_category": False, "several": several, "boards": [board]}


def _naturally(value: str) -> tuple[int, str]:
    return len(value) * value.isdecimal(), value


def _board(fit: "Fit", title: str, table: pl.DataFrame, top: int) -> dict[str, Any]:
    rows = table.head(top)
    if not fit.converged:
        rows = rows.with_columns(lower=None, upper=None)
    decimals = decimals_for(rows["se"], rows["score"])
    return {"title": title, "rows": rows.to_dicts(), "decimals": decimals}
