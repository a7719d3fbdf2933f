"""The picture of a diff: an arrow from each old score to the new."""

import numpy as np
import polars as pl
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from plackett.reporting.plots import style
from plackett.reporting.plots.board_plots import height_for
from plackett.reporting.plots.style import BLUE, GREEN, GREY, ORANGE, PLAIN

_MOST_MOVES, _MOST_OTHERS = 20, 8


def moves(table: pl.DataFrame, ax: Axes | None, *, unit: str) -> Axes:
    kept, arrived, gone = (table.filter(status=status) for status in ("kept", "new", "gone"))
    largest = kept.top_k(_MOST_MOVES, by=pl.col("change").abs())
    rows = pl.concat([largest, arrived.head(_MOST_OTHERS), gone.head(_MOST_OTHERS)])
    rows = rows.sort(pl.coalesce("new_score", "old_score"), descending=True)
    if ax is None:
        ax = Figure(figsize=(7, height_for(len(rows)) + 0.4), layout="constrained").add_subplot()
    old, new, places = (
        rows["old_score"].to_numpy(),
        rows["new_score"].to_numpy(),
        np.arange(len(rows)),
    )
    kinds = {
        "rose": (new > old, new, BLUE, ">"),
        "fell": (new < old, new, ORANGE, "<"),
        "still": (new == old, new, GREY, "o"),
        "new": (np.isnan(old), new, GREEN, "*"),
        "gone": (np.isnan(new), old, GREY, "x"),
    }
    keys = []
    for label, (chosen, ends, colour, marker) in kinds.items():
        ax.hlines(places[chosen], old[chosen], new[chosen], color=colour)
        ax.plot(ends[chosen], places[chosen], color=colour, marker=marker, linestyle="")
        keys += [style.key(label, colour, marker)] * bool(chosen.any())
    ax.set_yticks(places, style.names(rows["item"], ax), fontsize="small", **PLAIN)
    ax.set_ylim(len(rows) - 0.4, -0.6)
    ax.set_xlabel(f"{unit}, from old to new")
    if len(rows) < len(table):
        title = f"{len(rows)} of {len(table):,} items: the largest moves, and the best new and gone"
        ax.set_title(title, fontsize="small", loc="right")
    style.tidy(ax, "x")
    style.legend_below(ax, keys, 36)
    return ax
