"""`plackett.plot`: pictures of results.

Each function draws on the Matplotlib axes `ax`, or on a new pyplot figure, and returns the axes.
Scores of different components do not compare, so a plot of scores shows one component.
"""

from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

from matplotlib.axes import Axes

import plackett
from plackett.rankings.container import Rankings, require_rankings
from plackett.reporting.plots import board_plots, check_plots, graph_plot
from plackett.results.leaderboard import Leaderboard
from plackett.results.pages.graph_tables import graph_of
from plackett.results.pages.plot_tables import (
    UNITS,
    calibration_table,
    chosen_rows,
    halves_ties,
    win_chances,
)
from plackett.support.errors import PlackettError
from plackett.support.forks import require_polars
from plackett.support.types import Label

if TYPE_CHECKING:
    from plackett.results.fit import Fit
    from plackett.results.planning.budget import Budget
    from plackett.results.posterior import Posterior

__all__ = [
    "budget",
    "calibration",
    "comparison_graph",
    "head_to_head",
    "leaderboard",
    "rank_intervals",
    "traces",
]

_MOST_HEAD_TO_HEAD = 40
_MOST_TRACES = 20


def leaderboard(
    fit: "Fit | Posterior",
    ax: Axes | None = None,
    *,
    top: int | None = 30,
    items: Iterable[Label] | None = None,
    component: int = 1,
) -> Axes:
    """Scores with their 95% intervals, best first.

    Parameters
    ----------
    fit : Fit or Posterior
    ax : matplotlib.axes.Axes, optional
    top : int or None
        How many of the best to draw; None is all. Names are thinned where they would overlap.
    items : labels, optional
        Draw these, of one component, in place of the top.
    component : int
        As numbered in the table.
    """
    if not isinstance(fit, Leaderboard):
        _require(fit, "Fit", "Posterior")
    rows, caption = chosen_rows(fit, fit.table(), top=top, items=items, component=component)
    ax, unit = _axes(ax, board_plots.height_for(len(rows))), UNITS[getattr(fit, "scale", "log")]
    return board_plots.leaderboard(rows, ax, unit=unit, caption=caption)


def rank_intervals(
    fit: "Fit | Posterior",
    ax: Axes | None = None,
    *,
    top: int | None = 30,
    items: Iterable[Label] | None = None,
    component: int = 1,
) -> Axes:
    """Ranks, with 95% intervals for all items at once. The options are `leaderboard`'s."""
    if not isinstance(fit, Leaderboard):
        _require(fit, "Fit", "Posterior")
    rows, caption = chosen_rows(fit, fit.table(), top=top, items=items, component=component)
    if not rows["rank_lower"].count():
        raise PlackettError("this fit has no errors, so no rank intervals; fit with --errors auto")
    ax = _axes(ax, board_plots.height_for(len(rows)))
    return board_plots.rank_intervals(rows, ax, caption=caption)


def head_to_head(
    fit: "Fit | Posterior",
    ax: Axes | None = None,
    *,
    top: int | None = 12,
    items: Iterable[Label] | None = None,
    component: int = 1,
) -> Axes:
    """The chance that each item beats each other if they do not tie, for up to 40 items.

    The options are `leaderboard`'s.
    """
    _require(fit, "Fit", "Posterior")
    rows, caption = chosen_rows(fit, fit.table(), top=top, items=items, component=component)
    labels = _between(2, _MOST_HEAD_TO_HEAD, rows["item"].to_list())
    ax = _axes(ax, 1.4 + min(0.36 * len(labels), 4 + 0.08 * len(labels)))
    return board_plots.head_to_head(
        labels, win_chances(fit, labels), ax, caption=caption, halves=halves_ties(fit)
    )


def comparison_graph(data: Rankings, ax: Axes | None = None) -> Axes:
    """Who meets whom: the components, and the weakest cut of the largest.

    Past 700 items, each component and each side of the cut is drawn as one node.
    """
    graph = graph_of(require_rankings(data, teams=True))
    return graph_plot.comparison_graph(graph, _axes(ax, 6))


def calibration(fit: "Fit", ax: Axes | None = None) -> Axes:
    """Observed against predicted shares of wins and ties, among the pairs within the rankings.

    These are the rankings that were fitted, so agreement is no proof; `plackett.compare` holds
    rankings out. A loaded fit has no rankings, and is refused.
    """
    _require(fit, "Fit")
    require_polars()
    groups = calibration_table(fit)
    return check_plots.calibration(groups, _axes(ax, 4.6, width=5))


def budget(budget: "Budget", ax: Axes | None = None) -> Axes:
    """The predicted error against the cost, for each size of ranking, and the target."""
    _require(budget, "Budget")
    return budget.plot(_axes(ax, 4.5))


def traces(
    posterior: "Posterior",
    ax: Axes | None = None,
    *,
    top: int | None = 6,
    items: Iterable[Label] | None = None,
    component: int = 1,
) -> Axes:
    """Each chain's draws of up to 20 scores, in a lane each. The options are `leaderboard`'s."""
    _require(posterior, "Posterior")
    rows, caption = chosen_rows(
        posterior, posterior.table(), top=top, items=items, component=component
    )
    labels = _between(1, _MOST_TRACES, rows["item"].to_list())
    draws = posterior.draws[:, :, list(map(posterior.items.index, labels))]
    return check_plots.traces(labels, draws, _axes(ax, 1.4 + 0.6 * len(labels)), caption=caption)


def _axes(ax: Axes | None, height: float, width: float = 7) -> Axes:
    if ax is None:
        from matplotlib import pyplot

        return pyplot.figure(figsize=(width, height), layout="constrained").add_subplot()
    if not isinstance(ax, Axes):
        raise PlackettError(f"ax is a {type(ax).__name__}; expected one Matplotlib Axes")
    return ax


def _require(result: Any, *kinds: str) -> None:
    if not any(isinstance(result, getattr(plackett, kind)) for kind in kinds):
        raise PlackettError(
            f"this plot was given a {type(result).__name__}; expected a {' or a '.join(kinds)}"
        )


def _between(least: int, most: int, labels: list[Label]) -> list[Label]:
    if not least <= len(labels) <= most:
        raise PlackettError(
            f"this plot draws {least} to {most} items, not {len(labels):,}; change top or items"
        )
    return labels


def __dir__() -> list[str]:
    return list(__all__)
