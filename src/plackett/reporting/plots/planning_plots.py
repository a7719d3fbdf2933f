"""Plots for planning. Each takes a table and axes, and returns the axes.

Colours are from the palette of Okabe and Ito, and every series also has a marker or a dash of its
own, so that none depends on colour.
"""

from itertools import cycle

import numpy as np
import polars as pl
from matplotlib.axes import Axes
from matplotlib.figure import Figure

_COLOURS = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9")
_MARKERS = ("o", "s", "^", "D", "v", "P")
_DASHES = ("-", "--", "-.", (0, (5, 1, 1, 1, 1, 1)))
_METHODS = {
    "ml": "maximum likelihood",
    "full_breaking": "full breaking",
    "independent_breaking": "independent breaking",
}


def _axes(ax: Axes | None) -> Axes:
    """New axes belong to a bare figure, which needs no pyplot and no display to be saved."""
    if ax is None:
        ax = Figure(figsize=(8, 4.5), layout="constrained").add_subplot()
    ax.grid(color="0.9", linewidth=0.6)
    ax.set_axisbelow(True)
    ax.spines[["top", "right"]].set_visible(False)
    return ax


def _legend(ax: Axes) -> Axes:
    if ax.get_legend_handles_labels()[0]:
        ax.legend(frameon=False, fontsize="small", loc="upper left", bbox_to_anchor=(1, 1))
    return ax


def error_against_size(table: pl.DataFrame, ax: Axes | None = None) -> Axes:
    """Figure 1 of Hajek, Oh and Xu, from the table of an experiment."""
    ax = _axes(ax)
    table = table.sort("d", "k", descending=[True, False])
    for method, colour, marker in zip(_METHODS, _COLOURS, _MARKERS, strict=False):
        for rows, dash in zip(table.partition_by("d"), cycle(_DASHES)):
            if method in rows.columns and rows[method].count():
                ax.plot(
                    np.log2(rows["k"].to_numpy()),
                    rows[method].to_numpy(),
                    color=colour,
                    linestyle=dash,
                    marker=marker,
                    markersize=5,
                    markerfacecolor=colour if dash == "-" else "white",
                    label=f"{_METHODS[method]}, d = {rows['d'][0]}",
                )
    limit = table.unique("k").sort("k")
    sizes = np.log2(limit["k"].to_numpy())
    ax.plot(sizes, limit["cramer_rao"].to_numpy(), "k:", marker=".", label="Cramér-Rao limit")
    ax.set_xlabel("log₂ k, for rankings of k items")
    ax.set_ylabel("log₂ of (mk/n²) × squared error")
    return _legend(ax)


def error_against_gap(table: pl.DataFrame, ax: Axes | None = None) -> Axes:
    """An experiment's first method on each graph, against the spectral gap as a share of d."""
    ax = _axes(ax)
    method = next(name for name in _METHODS if name in table.columns)
    table = table.filter(pl.col("spectral_gap") > 0)
    table = table.with_columns(gap=pl.col("spectral_gap") / pl.col("d"))
    for rows, colour, marker in zip(table.partition_by("graph"), _COLOURS, _MARKERS, strict=False):
        gaps, graph = rows["gap"].to_numpy(), rows["graph"][0]
        for column, face, label in ((method, colour, graph), ("cramer_rao", "none", "its limit")):
            errors = 2 ** rows[column].to_numpy()
            ax.loglog(gaps, errors, marker, color=colour, markerfacecolor=face, label=label)
    ax.set_xlabel("spectral gap / d, for items shown d times")
    ax.set_ylabel(f"(mk/n²) × squared error of {_METHODS[method]}")
    return _legend(ax)


def error_against_budget(table: pl.DataFrame, ax: Axes | None = None) -> Axes:
    """`predicted_rmse` against `cost`, with a line for each `size`."""
    ax = _axes(ax)
    sizes = table.sort("size", "cost").partition_by("size")
    for rows, colour, marker in zip(sizes, cycle(_COLOURS), cycle(_MARKERS)):
        ax.semilogx(
            rows["cost"].to_numpy(),
            rows["predicted_rmse"].to_numpy(),
            color=colour,
            marker=marker,
            markersize=4,
            label=f"rankings of {rows['size'][0]}",
        )
    ax.set_xlabel("cost")
    ax.set_ylabel("predicted error of a score")
    return _legend(ax)
