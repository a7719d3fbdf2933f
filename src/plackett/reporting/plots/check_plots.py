"""Plots that check a fit or a sampler. Each returns its axes."""

from collections.abc import Sequence
from itertools import cycle
from typing import Any

import numpy as np
import polars as pl
from matplotlib.axes import Axes
from matplotlib.lines import Line2D
from matplotlib.ticker import PercentFormatter

from plackett.reporting.plots import style
from plackett.reporting.plots.style import BLUE, GREEN, GREY, ORANGE, PINK, PLAIN
from plackett.support.types import Floats

_OUTCOMES = {"win": ("the higher score is ahead", BLUE, "o"), "tie": ("a tie", ORANGE, "s")}
_DASHES: tuple[Any, ...] = ("-", "--", ":", "-.")
_MOST_POINTS = 1000


def calibration(groups: pl.DataFrame, ax: Axes) -> Axes:
    """From the columns outcome, predicted and observed."""
    ax.axline((0, 0), slope=1, color=GREY, linewidth=1, linestyle="--", label="as predicted")
    for outcome, (label, colour, marker) in _OUTCOMES.items():
        rows = groups.filter(outcome=outcome)
        if len(rows):
            ax.plot(rows["predicted"], rows["observed"], marker, color=colour, ms=5, label=label)
    shares = groups.select("predicted", "observed").to_numpy()
    limits = max(shares.min() - 0.05, -0.02), min(shares.max() + 0.05, 1.02)
    ax.set(xlim=limits, ylim=limits, xlabel="predicted share of pairs", ylabel="observed share")
    for axis in (ax.xaxis, ax.yaxis):
        axis.set_major_formatter(PercentFormatter(1, decimals=0))
    ax.locator_params(nbins=6, steps=[1, 2, 5, 10])
    ax.legend(frameon=False, fontsize="small", loc="upper left")
    style.tidy(ax)
    return ax


def traces(labels: Sequence[object], draws: Floats, ax: Axes, *, caption: str = "") -> Axes:
    """A lane for each item, scaled to its own draws, which are (chains, draws, items)."""
    steps = np.arange(0, draws.shape[1], -(-draws.shape[1] // _MOST_POINTS))
    least, most = draws.min(axis=(0, 1)), draws.max(axis=(0, 1))
    lanes = np.arange(len(labels))
    heights = (
        lanes + 0.44 - 0.88 * (draws[:, steps] - least) / np.where(most > least, most - least, 1)
    )
    keys = []
    looks = zip(cycle((BLUE, ORANGE, GREEN, PINK)), cycle(_DASHES))
    for chain, (colour, dash) in zip(range(len(draws)), looks, strict=False):
        ax.plot(steps + 1, heights[chain], color=colour, linestyle=dash, linewidth=0.6, alpha=0.7)
        keys.append(Line2D([], [], color=colour, linestyle=dash, label=f"chain {chain + 1}"))
    ranges = (f"{low:z.3g} to {high:z.3g}" for low, high in zip(least, most, strict=True))
    names = [
        f"{name}\n{span}" for name, span in zip(style.names(labels, ax, 0.3), ranges, strict=True)
    ]
    ax.set_yticks(lanes, names, fontsize="small", **PLAIN)
    ax.set(ylim=(len(labels) - 0.5, -0.5), xmargin=0)
    ax.set_xlabel("\n".join(filter(None, ["draw", caption])), loc="right")
    ax.tick_params(axis="y", length=0)
    style.tidy(ax, "x")
    ax.spines["left"].set_visible(False)
    style.legend_below(ax, keys[: len(_DASHES)], 36 + 12 * bool(caption))
    return ax
