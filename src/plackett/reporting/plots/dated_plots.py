"""Plots of scores over time, and of a back-test. Each returns its axes."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import polars as pl
from matplotlib.axes import Axes
from matplotlib.dates import AutoDateLocator, ConciseDateFormatter
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter

from plackett.reporting.plots import style
from plackett.reporting.plots.style import BLUE, GREEN, GREY, ORANGE, PINK
from plackett.support.errors import PlackettError

MOST_PATHS = 8
_COLOURS = (BLUE, ORANGE, GREEN, PINK, "#e69f00", "#56b4e9", GREY, "#7d5ba6")
_DASHES: tuple[Any, ...] = ("-", "--", "-.", ":")
_Z = 1.96


def _axes(ax: Axes | None, width: float) -> Axes:
    """New axes belong to a bare figure, which needs no pyplot and no display to be saved."""
    if ax is None:
        return Figure(figsize=(width, 4.8), layout="constrained").add_subplot()
    if not isinstance(ax, Axes):
        raise PlackettError(f"ax is a {type(ax).__name__}; expected one Matplotlib Axes")
    return ax


def paths(each: Sequence[pl.DataFrame], ax: Axes | None, *, unit: str) -> Axes:
    """From a table for each item, with item, time, score, lower, upper and `resumes`, which is true
    after a spell of not being active."""
    ax, lines = _axes(ax, 8), []
    for number, rows in enumerate(each):
        colour, dash = _COLOURS[number], _DASHES[number % len(_DASHES)]
        for spell in rows.with_columns(pl.col("resumes").cum_sum()).partition_by("resumes"):
            times, scores, low, high = (
                spell[c].to_numpy() for c in ("time", "score", "lower", "upper")
            )
            if len(spell) == 1:
                ax.vlines(times, low, high, color=colour, alpha=0.3)
                ax.plot(times, scores, ".", color=colour)
            ax.fill_between(times, low, high, color=colour, alpha=0.13, linewidth=0)
            (line,) = ax.plot(times, scores, color=colour, linestyle=dash, linewidth=1.5)
        lines.append(line)
    if each[0]["time"].dtype.is_temporal():
        ax.xaxis.set_major_locator(locator := AutoDateLocator(minticks=3, maxticks=8))
        ax.xaxis.set_major_formatter(ConciseDateFormatter(locator))
    names = style.names((rows["item"][0] for rows in each), ax, 0.3)
    columns = 4 if style.size_in_points(ax)[0] > 420 else 2
    legend = ax.legend(
        lines,
        [f" {name}" for name in names],  # Matplotlib hides a name that starts with an underscore.
        loc="lower left",
        bbox_to_anchor=(0, 1),
        ncols=columns,
        frameon=False,
        fontsize="small",
        borderaxespad=0.2,
    )
    for text in legend.get_texts():
        text.set(**style.PLAIN)
    ax.set_ylabel(f"{unit}, with its 95% band")
    style.tidy(ax)
    return ax


def calibration(groups: pl.DataFrame, ax: Axes | None) -> Axes:
    """From the columns system, predicted, observed and se."""
    ax = _axes(ax, 5.2)
    ax.axline((0, 0), slope=1, color=GREY, linewidth=1, linestyle="--", label="as forecast")
    systems = zip(groups.partition_by("system"), (BLUE, ORANGE, GREEN), "os^", strict=True)
    for number, (rows, colour, marker) in enumerate(systems):
        x, y, errors = (rows[name].to_numpy() for name in ("predicted", "observed", "se"))
        look: dict[str, Any] = {"mfc": "none"} if number else {"zorder": 3}
        ax.plot(x, y, marker, color=colour, ms=5, label=rows["system"][0], **look)
        if not number:
            bars = np.clip(y - _Z * errors, 0, 1), np.clip(y + _Z * errors, 0, 1)
            ax.vlines(x, *bars, color=colour, linewidth=1)
    ax.set(xlabel="forecast chance of winning", ylabel="share that won, with track's 95% interval")
    for axis in (ax.xaxis, ax.yaxis):
        axis.set_major_formatter(PercentFormatter(1, decimals=0))
    ax.legend(frameon=False, fontsize="small", loc="upper left")
    style.tidy(ax)
    return ax
