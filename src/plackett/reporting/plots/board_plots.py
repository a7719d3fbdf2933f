"""Plots of the rows of a leaderboard, all of one component. Each returns its axes.

`caption` says which rows these are.
"""

from collections.abc import Sequence

import numpy as np
import polars as pl
from matplotlib.axes import Axes
from matplotlib.colors import to_rgba_array
from matplotlib.patches import Patch
from matplotlib.ticker import MaxNLocator

from plackett.reporting.plots import style
from plackett.reporting.plots.style import BLUE, GREY, ORANGE, PLAIN
from plackett.reporting.wording import FEW_RANKINGS, percent
from plackett.support.types import Floats

_ROW_POINTS = 11
_MOST_WITH_NUMBERS = 16


def height_for(rows: int) -> float:
    """In inches."""
    return min(1.3 + 0.21 * max(rows, 5), 10.0)


def leaderboard(
    rows: pl.DataFrame,
    ax: Axes,
    *,
    unit: str = "score",
    caption: str = "",
    anchor: tuple[object, float] | None = None,
) -> Axes:
    has_errors = rows["lower"].count() > 0
    label = f"{unit}, with its 95% interval" if has_errors else f"{unit}, without errors"
    if anchor is not None:
        ax.axvline(anchor[1], color=GREY, linewidth=1, linestyle="--")
        caption = (
            f"the dashed line is the anchor, {style.names(anchor[:1], ax, 0.35)[0]}\n{caption}"
        )
    return _intervals(rows, ax, ("lower", "score", "upper"), label, caption)


def rank_intervals(rows: pl.DataFrame, ax: Axes, *, caption: str = "") -> Axes:
    _intervals(
        rows, ax, ("rank_lower", "rank", "rank_upper"), "rank, with its 95% interval", caption
    )
    worst = int(np.nanmax(rows.select("rank", "rank_upper").to_numpy()))
    ticks = MaxNLocator(5, integer=True, steps=[1, 2, 5, 10]).tick_values(1, max(worst, 2))
    ax.set_xticks([1, *(tick for tick in ticks if 1 + worst / 12 < tick <= worst)])
    ax.set_xlim(0.6 - worst / 40, worst + 0.4 + worst / 40)
    return ax


def _intervals(
    rows: pl.DataFrame, ax: Axes, columns: Sequence[str], label: str, caption: str
) -> Axes:
    lower, middle, upper = (rows[name].cast(pl.Float64).to_numpy() for name in columns)
    places = np.arange(len(rows))
    first = rows["rank_lower"].eq(1).fill_null(False).to_numpy()
    thin = (rows["n"] < FEW_RANKINGS).to_numpy()
    room = max(int((style.size_in_points(ax)[1] - 60) / _ROW_POINTS), 5)
    step = -(-len(rows) // room)
    size = 5.5 if step == 1 else 2.5
    for chosen, colour, marker in ((first, ORANGE, "D"), (~first, BLUE, "o")):
        ax.hlines(
            places[chosen],
            lower[chosen],
            upper[chosen],
            colour,
            lw=size / 3 / step**0.3,
            alpha=0.55,
        )
        for part, face in ((chosen & ~thin, colour), (chosen & thin, ax.get_facecolor())):
            ax.plot(
                middle[part],
                places[part],
                marker,
                color=colour,
                mfc=face,
                ms=size - (marker == "D") * size / 8,
            )
    ax.set_yticks(places[::step], style.names(rows["item"].gather_every(step), ax), **PLAIN)
    ax.set_ylim(len(rows) - 0.4 + step / 5, -0.6 - step / 5)
    ax.tick_params(axis="y", length=0, labelsize="small" if step > 1 or len(rows) > 30 else None)
    style.tidy(ax, "x")
    ax.spines["left"].set_visible(False)
    lines = [label, *caption.split("\n"), f"one name in {step:,} is shown" * (step > 1)]
    ax.set_xlabel("\n".join(filter(None, lines)), loc="right", **PLAIN)
    keys = [style.key("could be first", ORANGE, "D")] * bool(first.any())
    keys += [style.key(f"in under {FEW_RANKINGS} rankings", GREY, "o", hollow=True)] * bool(
        thin.any()
    )
    style.legend_below(ax, keys, 24 + 12 * sum(map(bool, lines)))
    return ax


def head_to_head(
    labels: Sequence[object], wins: Floats, ax: Axes, *, caption: str = "", halves: bool = False
) -> Axes:
    """`wins[i, j]` is the chance that i beats j outright, and NaN where i is j."""
    count, decided = len(labels), wins + wins.T
    shares = wins / np.maximum(decided, 1e-300)
    colours = _shades(np.nan_to_num(shares - shares.T))
    colours[np.diag_indices(count)] = to_rgba_array(GREY, 0.15)
    ax.pcolormesh(np.arange(count + 1) - 0.5, np.arange(count + 1) - 0.5, colours, lw=0)
    if count <= _MOST_WITH_NUMBERS:
        size = min(style.size_in_points(ax)[0] * 0.26 / count, 10)
        for row, column in np.argwhere(~np.eye(count, dtype=bool)):
            text = percent(shares[row, column])
            ax.text(column, row, text, ha="center", va="center", fontsize=size, **PLAIN)
    numbers = [str(place + 1) for place in range(count)]
    names = [
        f"{name}  {n:\u2007>2}"
        for n, name in zip(numbers, style.names(labels, ax, 0.38), strict=True)
    ]
    ax.set_yticks(range(count), names, **PLAIN)
    step = 1 if count <= _MOST_WITH_NUMBERS else 5
    ax.set_xticks(range(step - 1, count, step), numbers[step - 1 :: step])
    ax.set_ylim(count - 0.5, -0.5)
    ax.tick_params(length=0, labelsize="small", top=False, labeltop=True, labelbottom=False)
    ax.spines[:].set_visible(False)
    ax.grid(False)
    ties = "with a tie as half a win" if halves else _ties(decided)
    lines = list(filter(None, ["% chance that the row beats the column", ties, caption]))
    ax.set_xlabel("\n".join(lines), loc="right")
    if count > _MOST_WITH_NUMBERS:
        keys = [
            Patch(color=tuple(_shades(np.array(2 * share - 1))), label=f"{share:.0%}")
            for share in (0.25, 0.4, 0.6, 0.75)
        ]
        style.legend_below(ax, keys, 10 + 12 * len(lines))
    return ax


def _shades(edges: Floats) -> Floats:
    """See-through, so that an even pair has the colour of the page, light or dark."""
    colours = to_rgba_array([ORANGE, BLUE]).take((edges > 0).astype(int), axis=0)
    colours[..., 3] = 0.7 * np.abs(edges) ** 0.7
    return colours


def _ties(decided: Floats) -> str:
    least, most = (f"{1 - bound(decided):z.0%}" for bound in (np.nanmax, np.nanmin))
    span = least if least == most else f"{least} to {most}"
    return "" if most == "0%" else f"unless they tie, which has a chance of {span}"
