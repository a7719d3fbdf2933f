"""The table that a report lists: who has enough results, and how any two would fare."""

import math
from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np
import polars as pl
from scipy.special import expit

from plackett.inference.covariance.forms import Dense
from plackett.inference.covariance.rank_intervals import (
    NORMAL_QUANTILE,
    widened,
)
from plackett.linalg.dense import gap_variances
from plackett.reporting.page import Meetings
from plackett.results.pages.plot_tables import chosen_rows
from plackett.support.types import Floats

if TYPE_CHECKING:
    from plackett.results.fit import Fit

_ENOUGH, _FULL_BOARD, _GRID = 10, 20, 8


def enough_results(table: pl.DataFrame) -> int | None:
    """The count of rankings that earns a rank, if a useful board is left when some fall short."""
    counts = table.drop_nulls("component")["n"].cast(pl.Float64).to_numpy()
    usual = (counts**2).sum() / counts.sum()  # for the item of a typical entry
    enough = math.ceil(min(_ENOUGH, usual / 2))
    kept = (counts >= enough).sum()
    is_useful = max(2, min(_FULL_BOARD, len(counts) / 3)) <= kept < len(counts)
    return enough if enough > 1 and is_useful else None


def ranked_among(fit: "Fit", table: pl.DataFrame, enough: int) -> pl.DataFrame:
    """Only the ranks change, so that the page's shares are still those of the fit's table."""
    found = replace(fit, _view=replace(fit._view, min_rankings=enough))._ranks()
    places = fit._roster.places_or_new(table["item"])
    ranks = np.where(places < 0, np.nan, found[:, places])
    return table.with_columns(
        pl.Series(name, values, nan_to_null=True).cast(pl.Int64)
        for name, values in zip(("rank", "rank_lower", "rank_upper"), ranks, strict=True)
    )


def with_meetings(fit: "Fit", table: pl.DataFrame, caption: str) -> tuple[pl.DataFrame, Meetings]:
    values, log_tie = fit._predictor.parameters, fit._predictor.log_tie
    family = fit._family.in_field(2, log_tie)
    ties = (family.pair_tie(values, values, log_tie) - values) / 2
    columns = {"strength": family.sign * values, "tie": ties, "reach": _reaches(fit)}
    places = fit._roster.places_or_new(table["item"])
    table = table.with_columns(
        pl.Series(name, each[places].round(5)) for name, each in columns.items()
    )
    top, _ = chosen_rows(fit, table, top=_GRID)
    strengths = top["strength"].to_numpy()
    shares = expit(strengths[:, None] - strengths)
    group = f" of group {top['component'][0]}" * (len(fit._roster.partition) > 1)
    return table, Meetings(
        caption,
        f"The top {len(top)}{group}",
        top["item"].to_list(),
        shares,
        bool(np.isfinite(ties).any()),
    )


def _reaches(fit: "Fit") -> Floats:
    """Quasi-errors, each stretched until none of its gaps is understated; NaN if there is none."""
    errors, quasi = fit._uncertainty.errors, fit._uncertainty.margins.quasi_se**2
    reaches = np.full(len(quasi), np.nan)
    for members in fit._roster.partition.members():
        if isinstance(errors.covariance, Dense) and len(known := members[quasi[members] > 0]):
            exact = [gap_variances(m[np.ix_(known, known)]) for m in errors.covariance.matrices]
            misses = np.max(exact, axis=0) / (quasi[known, None] + quasi[known])
            reaches[known] = np.sqrt(quasi[known] * misses.max(axis=1))
    return widened(NORMAL_QUANTILE, errors.degrees_of_freedom) * reaches
