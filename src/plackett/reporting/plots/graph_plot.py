"""The comparison graph, with its components and its weakest cut."""

from dataclasses import dataclass

import numpy as np
import polars as pl
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.lines import Line2D

from plackett.reporting.plots import style
from plackett.reporting.plots.graph_layout import positions, strongest_edges
from plackett.reporting.plots.style import BLUE, GREEN, GREY, ORANGE, PLAIN
from plackett.support.text import counted
from plackett.support.types import Floats

_MOST_NAMED = 24
_MOST_NAMED_IN_CUT = 3


@dataclass(frozen=True, eq=False)
class Graph:
    """A node is an item or, where items are too many to draw, a group of them."""

    nodes: pl.DataFrame  # label, component (from 0, largest first), size and cut_off
    weights: Floats  # between every two nodes
    n_items: int  # those that meet another
    n_components: int
    cut_size: int  # the items on the cut's smaller side; 0 if no cut was looked for
    cut_weight: float

    @property
    def is_grouped(self) -> bool:
        return len(self.nodes) < self.n_items


def comparison_graph(graph: Graph, ax: Axes) -> Axes:
    nodes, edges = graph.nodes, strongest_edges(graph.weights)
    components, sides = nodes["component"].to_numpy(), nodes["cut_off"].to_numpy()
    points = positions(edges, components, sides)
    one, other = np.nonzero(np.triu(edges))
    weights = graph.weights[one, other]
    widths = np.sqrt(weights / np.median(weights)).clip(0.7, 2) * (1.2 if len(one) < 100 else 0.6)
    crossing, lines = sides[one] != sides[other], np.stack([points[one], points[other]], axis=1)
    for part, colour, dash, alpha in ((~crossing, GREY, "-", 0.45), (crossing, ORANGE, "--", 0.8)):
        drawn = LineCollection(list(lines[part]), colors=colour, linestyles=dash, alpha=alpha)
        drawn.set_linewidth(widths[part])
        ax.add_collection(drawn)
    sizes = nodes["size"].to_numpy()
    areas = np.clip(3000 / len(nodes), 14, 600 if graph.is_grouped else 110) * (
        0.25 + 0.75 * sizes / sizes.max()
    )
    areas[sides] = areas[sides].clip(min=16 if sides.sum() < 20 else 7)
    kinds = (
        (~sides & (components == 0), BLUE, "o"),
        (components > 0, GREEN, "^"),
        (sides, ORANGE, "s"),
    )
    for part, colour, marker in kinds:
        ax.scatter(*points[part].T, areas[part], colour, marker=marker, linewidths=0, zorder=3)  # type: ignore[misc]
    named = np.flatnonzero(sides)[: _MOST_NAMED_IN_CUT * (sides.sum() <= _MOST_NAMED_IN_CUT)]
    named = np.arange(len(nodes)) if len(nodes) <= _MOST_NAMED else named
    for node, name in zip(
        named,
        style.names(nodes["label"].gather(named), ax, 0.25 if len(named) > 8 else 0.4),
        strict=True,
    ):
        up = points[node, 1] >= points[components == components[node], 1].mean()
        shift = (2 + areas[node] ** 0.5 / 2) * (1 if up else -1)
        ax.annotate(
            name,
            points[node],
            (0, shift),
            textcoords="offset points",
            ha="center",
            va="bottom" if up else "top",
            fontsize="small",
            **PLAIN,
        )
    ax.margins(0.16 if len(nodes) <= _MOST_NAMED else 0.08)
    ax.set(xticks=[], yticks=[])
    ax.spines[:].set_visible(False)
    lines_of_text = _caption(graph, all_edges=bool((edges == (graph.weights > 0)).all()))
    ax.set_xlabel("\n".join(lines_of_text), loc="right")
    style.legend_below(ax, _keys(graph), 10 + 12 * len(lines_of_text))
    return ax


def _caption(graph: Graph, *, all_edges: bool) -> list[str]:
    lines = [f"{counted(graph.n_items, 'item')} in {counted(graph.n_components, 'group')}"]
    if graph.is_grouped:
        drawn = graph.nodes["component"].n_unique()
        lines.append(
            "a mark stands for many" + f"; only the largest {drawn}" * (drawn < graph.n_components)
        )
    elif not all_edges:
        lines.append("only each item's strongest links are drawn")
    return lines + ["too large to look for the thinnest link"] * (not graph.cut_size)


def _keys(graph: Graph) -> list[Line2D]:
    weight = f"{graph.cut_weight:,.0f}" if graph.cut_weight >= 100 else f"{graph.cut_weight:.3g}"
    cut = f"least linked: {counted(graph.cut_size, 'item')}, by a weight of {weight}"
    keys = [style.key(cut, ORANGE, "s")] * bool(graph.cut_size)
    return keys + [style.key("apart from the largest group", GREEN, "^")] * (graph.n_components > 1)
