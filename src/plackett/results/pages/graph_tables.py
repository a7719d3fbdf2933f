"""Rankings as the graph that is drawn of them."""

import numpy as np
import polars as pl

from plackett.planning.graph.laplacian import Laplacian
from plackett.planning.graph.spectrum import weakest_cut
from plackett.rankings.container import Rankings
from plackett.rankings.graphs import components, largest_first
from plackett.reporting.plots.graph_plot import Graph
from plackett.support.errors import PlackettError
from plackett.support.text import counted

MOST_ITEMS_DRAWN = 700
MOST_ENTRIES_FOR_CUT = 5_000_000
_MOST_GROUPS = 12


def graph_of(data: Rankings) -> Graph:
    arrays = data._of_players()
    telling = arrays.comparing()
    if not telling.any():
        raise PlackettError("no ranking compares two items, so there is no graph to draw")
    arrays = arrays if telling.all() else arrays.take(np.flatnonzero(telling))
    laplacian, items = Laplacian.of(arrays).without_idle_items()
    membership = components(arrays)
    membership[items] = largest_first(membership[items])
    sizes = np.bincount(membership[items])
    cut_off, cut_weight = np.zeros(data.n_items, bool), 0.0
    if len(items) <= MOST_ITEMS_DRAWN or len(arrays.entries) <= MOST_ENTRIES_FOR_CUT:
        if len(sizes) > 1:
            arrays = arrays.take(
                np.flatnonzero(membership[arrays.entries[arrays.offsets[:-1]]] == 0)
            )
        cut = weakest_cut(arrays)
        cut_off[cut.side], cut_weight = True, cut.weight
    cut_size = int(cut_off.sum())
    if len(items) <= MOST_ITEMS_DRAWN:
        labels = [str(data.items[item]) for item in items]
        nodes = _nodes(labels, membership[items], laplacian.degrees, cut_off[items])
        weights = (-laplacian.dense()).clip(min=0)
    else:
        groups = [(0, int(sizes[0]) - cut_size, False), *[(0, cut_size, True)] * bool(cut_size)]
        groups += [(at, int(size), False) for at, size in enumerate(sizes[1:_MOST_GROUPS], 1)]
        of_component, counts, sides = zip(*groups, strict=True)
        nodes = _nodes([counted(count, "item") for count in counts], of_component, counts, sides)
        weights = np.zeros((len(groups), len(groups)))
        if cut_size:
            weights[0, 1] = weights[1, 0] = cut_weight
    return Graph(nodes, weights, len(items), len(sizes), cut_size, cut_weight)


def _nodes(*columns: object) -> pl.DataFrame:
    return pl.DataFrame(dict(zip(("label", "component", "size", "cut_off"), columns, strict=True)))
