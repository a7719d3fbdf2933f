"""Plots of how raters differ. Each returns its axes."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl
from matplotlib.axes import Axes

from plackett.reporting.plots import style
from plackett.reporting.plots.board_plots import _shades
from plackett.reporting.plots.style import BLUE, GREY, ORANGE, PLAIN
from plackett.reporting.wording import MISSING, clipped, number
from plackett.support.types import Floats

MOST_WITH_NUMBERS = 9
_MOST_DOTS = 1500
_MIDDLE_80 = 1.2816
_LOOKS = {"careful": (BLUE, "o"), "careless": (GREY, "s"), "contrary": (ORANGE, "D")}


@dataclass(frozen=True)
class Branch:
    """A row of a drawn tree."""

    parent: int | None  # its row
    rule: str
    detail: str
    is_leaf: bool


def side_by_side(
    items: Sequence[object], groups: Sequence[str], scores: Floats, ax: Axes, *, caption: str = ""
) -> Axes:
    """`scores` has a row for each item and a column for each group; NaN where there is none."""
    rows, columns = scores.shape
    widest = max(float(np.nanquantile(abs(scores), 0.95)), 1e-9)
    colours = _shades(np.nan_to_num(scores / widest).clip(-1, 1))
    ax.pcolormesh(np.arange(columns + 1) - 0.5, np.arange(rows + 1) - 0.5, colours, lw=0)
    size = min(style.size_in_points(ax)[0] * 0.2 / columns, 9.5)
    best = np.nan_to_num(scores, nan=-np.inf).argmax(axis=0)
    for (row, column), score in np.ndenumerate(scores if columns <= MOST_WITH_NUMBERS else []):
        text = MISSING if np.isnan(score) else number(float(score), 1)
        weight = "bold" if row == best[column] else "normal"
        ax.text(column, row, text, ha="center", va="center", size=size, weight=weight, **PLAIN)
    step = -(-columns // MOST_WITH_NUMBERS)
    ax.set_xticks(range(0, columns, step), groups[::step], size=size if step == 1 else 8, **PLAIN)
    ax.set_yticks(range(rows), style.names(items, ax, 0.36), **PLAIN)
    ax.set_ylim(rows - 0.5, -0.5)
    ax.tick_params(length=0, top=False, labeltop=True, labelbottom=False)
    ax.spines[:].set_visible(False)
    ax.grid(False)
    lines = ["score: blue is above the average, orange below", caption]
    ax.set_xlabel("\n".join(filter(None, lines)), loc="right")
    return ax


def raters_by_reliability(raters: pl.DataFrame, ax: Axes) -> Axes:
    """Each rater's reliability, in rising order, marked by the likeliest kind."""
    ordered = raters.filter(pl.col("n") > 0).sort("reliability")
    shown = np.unique(np.linspace(0, len(ordered) - 1, _MOST_DOTS).round().astype(int))
    values = ordered["reliability"].to_numpy()[shown]
    kinds = ordered.select(list(_LOOKS)).to_numpy()[shown].argmax(axis=1)
    size, keys = np.clip(45 / np.sqrt(len(shown)), 2.2, 7), []
    for kind, (name, (colour, marker)) in enumerate(_LOOKS.items()):
        if (chosen := kinds == kind).any():
            ax.plot(shown[chosen] + 1, values[chosen], marker, color=colour, ms=size, mew=0)
            keys.append(style.key(f"most likely {name}", colour, marker))
    ax.axhline(0, color=GREY, lw=0.8)
    ax.axhline(1, color=GREY, lw=0.8, ls=":")
    style.tidy(ax, "y")
    ax.locator_params(axis="x", integer=True, nbins=5)
    ax.set_xlabel("raters, from the least reliable", loc="right")
    ax.set_ylabel("reliability")
    style.legend_below(ax, keys, 36)
    return ax


def tree(branches: Sequence[Branch], ax: Axes) -> Axes:
    """From the root at the top, with each branch indented under the one that it splits."""
    depths: list[int] = []
    width = style.size_in_points(ax)[0]
    for row, branch in enumerate(branches):
        depths.append(depth := 0 if branch.parent is None else depths[branch.parent] + 1)
        left = 6 + 14 * min(depth, 8)
        if branch.parent is not None:
            above = 6 + 14 * min(depth - 1, 8)
            ax.plot([above, above, left], [branch.parent, row, row], color=GREY, lw=1, zorder=1)
        colour, marker = (ORANGE, "D") if branch.is_leaf else (BLUE, "o")
        ax.plot(left, row, marker, color=colour, ms=5.5, clip_on=False)
        room = int((width - left - 20) / 4.7)
        rule, detail = clipped(branch.rule, int(room * 0.8)), clipped(branch.detail, room)
        ax.text(left + 8, row, rule, va="center", weight="bold", size=9, **PLAIN)
        ax.text(left + 8, row + 0.38, detail, va="center", size=8, **PLAIN)
    ax.set(xlim=(0, width), ylim=(len(branches) - 0.3, -0.4))
    ax.set_axis_off()
    return ax


def spread_of_tastes(rows: pl.DataFrame, ax: Axes, *, caption: str = "") -> Axes:
    """Each item's mean score with its interval, inside the band where most raters' scores lie."""
    score, spread, lower, upper = rows.select("score", "spread", "lower", "upper").to_numpy().T
    places, reach = np.arange(len(rows)), _MIDDLE_80 * spread
    ax.barh(places, 2 * reach, 0.62, score - reach, color=BLUE, alpha=0.28, lw=0)
    ax.hlines(places, lower, upper, ORANGE, lw=1.6)
    ax.plot(score, places, "o", color=ORANGE, ms=4.5)
    ax.use_sticky_edges = False
    ax.set_yticks(places, style.names(rows["item"], ax), **PLAIN)
    ax.set_ylim(len(rows) - 0.4, -0.6)
    ax.tick_params(axis="y", length=0)
    style.tidy(ax, "x")
    ax.spines["left"].set_visible(False)
    ax.set_xlabel("\n".join(filter(None, ["score", caption])), loc="right")
    band = style.key("the middle 80% of raters", BLUE, "s")
    band.set_alpha(0.4)
    keys = [style.key("the mean, with its 95% interval", ORANGE, "o"), band]
    style.legend_below(ax, keys, 36 + 12 * bool(caption))
    return ax
