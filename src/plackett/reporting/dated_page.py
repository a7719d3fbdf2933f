"""What the report of a history adds to that of a fit: the chart, the movers and the settings."""

import json
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl

from plackett.reporting.page import Addition
from plackett.reporting.wording import clipped, decimals_for

_MOST_POINTS = 150  # of one path
_MOVERS = 6
_LONGEST_NAME = 80


@dataclass(frozen=True, eq=False)
class Chart:
    title: str
    paths: Sequence[pl.DataFrame]  # as `dated_plots.paths` takes them; the first are shown
    n_shown: int
    n_items: int  # in the history


def dated_addition(
    charts: Sequence[Chart],
    changes: pl.DataFrame,
    span: str,
    settings: Sequence[tuple[str, str, str]],
) -> Addition:
    values = {
        "charts": [(chart, _as_json(chart)) for chart in charts],
        "movers": {
            "Risers": changes.filter(pl.col("change") > 0).head(_MOVERS).to_dicts(),
            "Fallers": changes.filter(pl.col("change") < 0).reverse().head(_MOVERS).to_dicts(),
        },
        "digits": decimals_for(changes["se"], changes["change"]),
        "span": span,
        "settings": settings,
    }
    return Addition("dated", values)


def _as_json(chart: Chart) -> str:
    first = chart.paths[0]["time"].dtype
    kind = "date" if first == pl.Date else "time" if first.is_temporal() else "number"
    errors = pl.concat(rows["se"] for rows in chart.paths)
    digits = decimals_for([errors.median()], chart.paths[0]["score"])  # type: ignore[list-item]
    paths = [_points(rows, digits + 1) for rows in chart.paths]
    document = {"times": kind, "digits": digits, "shown": chart.n_shown, "paths": paths}
    return json.dumps(document, separators=(",", ":"))


def _points(rows: pl.DataFrame, digits: int) -> list[object]:
    """The name, and spells of points: a time, a score and the band's half width."""
    times = rows["time"]
    times = times.cast(pl.Datetime("ms")).dt.epoch("ms") if times.dtype.is_temporal() else times
    scores, resumes = rows["score"].to_numpy(), rows["resumes"].to_numpy()
    is_kept = (
        resumes | np.roll(resumes, -1) | (np.arange(len(rows)) % -(-len(rows) // _MOST_POINTS) == 0)
    )
    is_kept[[-1, scores.argmax(), scores.argmin()]] = True
    points = pl.DataFrame(
        [times, rows["score"].round(digits), (rows["upper"] - rows["score"]).round(digits)]
    ).with_columns(rows["resumes"].cum_sum())
    spells = points.filter(is_kept).partition_by("resumes", include_key=False)
    return [clipped(rows["item"][0], _LONGEST_NAME), [spell.rows() for spell in spells]]
