"""`plackett.bounds`."""

import math
from collections.abc import Iterable, Iterator, Set
from typing import Any

import numpy as np

from plackett.estimation.options import FitOptions
from plackett.estimation.preparing.omissions import omitted
from plackett.planning.bounds import FISHER_INFORMATION, Graph, all_bounds, described
from plackett.planning.graph.information import MOST_DENSE_ITEMS
from plackett.rankings.arrays import RankingArrays
from plackett.rankings.container import Rankings, require_rankings
from plackett.rankings.graphs import appearances
from plackett.results.planning.bounds import Bounds
from plackett.results.planning.design import Design
from plackett.support import notes
from plackett.support.errors import PlackettError
from plackett.support.notes import Note
from plackett.support.options import positive_number
from plackett.support.text import listing, quoted
from plackett.support.types import Label

_BOUND_RANGE = (1e-6, 100)


def bounds(sets: Any, *, bound: float = 2, noise: str | float = "gumbel") -> Bounds:
    """The comparison graph's spectrum, and the error bounds of Hajek, Oh and Xu (2014).

    They depend on which items meet, and not on who won, so they can be had before any ranking is.

    Parameters
    ----------
    sets : Rankings, Design, or lists of labels
    bound : float
        Scores are taken to lie within ±bound.
    noise : {"gumbel", "normal", "logistic"} or float
        The noise of the Thurstone model, or the Fisher information of any other about its
        location. Gumbel noise is Plackett-Luce; for the others only the oracle bound holds.

    Returns
    -------
    Bounds
    """
    bound, noise = _checked_bound(bound), _checked_noise(noise)
    labels, arrays, earlier = _arrays_of(sets)
    dropped, omissions = omitted(arrays, FitOptions())
    if dropped.all():
        raise PlackettError("no ranking holds two items, so there is no comparison graph to bound")
    arrays = arrays.take(np.flatnonzero(~dropped)) if dropped.any() else arrays
    graph = described(arrays)
    found = all_bounds(graph, bound, noise)
    values = {name: limit.value for name, limit in found.items()}
    per_score = {
        name: (math.sqrt(value) if name.endswith("_lower") else value) / math.sqrt(len(labels))
        for name, value in values.items()
        if value is not None
    }
    remarks = [*earlier, *omissions.notes(FitOptions()), *_graph_notes(graph, labels, arrays)]
    loose = [name for name, error in per_score.items() if "upper" in name and error > 2 * bound]
    if loose:
        text = (
            f"Scores held within ±{bound:g} cannot be off by more than {2 * bound:g}, which is "
            f"tighter than {listing(loose)}. Upper bounds show rates; to plan a study, use the "
            "predicted error of a design."
        )
        remarks.append(Note("loose-upper-bounds", text))
    notes.warn(remarks[len(earlier) :])
    return Bounds(
        n_items=len(labels),
        n_rankings=graph.n_rankings,
        mean_size=graph.mean_size,
        bound=bound,
        noise=noise,
        degrees=graph.degrees,
        eigenvalues=graph.eigenvalues,
        spectral_gap=graph.gap,
        largest_eigenvalue=graph.largest,
        **values,
        notes=tuple(remarks),
        _per_score=per_score,
        _reasons={name: limit.why_none for name, limit in found.items() if limit.why_none},
    )


def _checked_bound(value: object) -> float:
    bound, (least, most) = positive_number("--bound", value), _BOUND_RANGE
    if not least <= bound <= most:
        raise PlackettError(f"--bound is {bound:g}; expected {least:g} to {most:g}, in log-odds")
    return bound


def _checked_noise(noise: object) -> str | float:
    if not isinstance(noise, str):
        return positive_number("--noise", noise)
    if noise not in FISHER_INFORMATION:
        raise PlackettError(
            f"--noise is {quoted(noise)}; expected {', '.join(FISHER_INFORMATION)} or a number, "
            "the Fisher information of the noise"
        )
    return noise


def _arrays_of(sets: Any) -> tuple[tuple[Label, ...], RankingArrays, tuple[Note, ...]]:
    if isinstance(sets, Design):
        return sets.items, sets._arrays, ()
    if not isinstance(sets, Rankings | np.ndarray):
        if isinstance(sets, str) or hasattr(sets, "columns") or not isinstance(sets, Iterable):
            raise PlackettError(
                f"sets is a {type(sets).__name__}; expected a design, lists of labels, or "
                "Rankings, which plackett.read makes from a file or a frame"
            )
        sets = [list(members) if isinstance(members, Set) else members for members in sets]
    data = require_rankings(sets if isinstance(sets, Rankings) else Rankings.from_orderings(sets))
    return data.items, data._arrays, data.notes


def _graph_notes(graph: Graph, labels: tuple[Label, ...], arrays: RankingArrays) -> Iterator[Note]:
    if graph.n_components > 1:
        idle = [labels[item] for item in np.flatnonzero(appearances(arrays) == 0)]
        text = (
            f"The items fall into {graph.n_components:,} groups that never meet, so the spectral "
            "gap is 0 and nothing bounds the error from above."
        )
        text += f" Compared with nothing: {listing(idle)}." if idle else ""
        yield Note("components", text, warning=True)
    if arrays.has_ties or arrays.has_tails or arrays.has_middles:
        text = (
            "The bounds are for sets ranked in full and without ties, which these are not. "
            "Their error can be larger than the upper bounds say."
        )
        yield Note("partial-rankings", text, warning=True)
    if graph.gap is None or graph.largest is None or (graph.gap and graph.trace is None):
        text = "Part of the spectrum could not be computed accurately, and is left out."
        yield Note("spectrum-unresolved", text, warning=True)
    if len(labels) > MOST_DENSE_ITEMS:
        text = f"Above {MOST_DENSE_ITEMS:,} items only the ends of the spectrum are computed."
        if graph.trace is not None:
            share = graph.trace.standard_error / graph.trace.value
            text += f" The Cramér-Rao bound is an estimate, with a standard error of {share:.2%}."
        yield Note("sparse-spectrum", text)
