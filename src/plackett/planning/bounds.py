"""The bounds of Hajek, Oh and Xu on the error vector Δ of scores that lie within ±b."""

import math
from dataclasses import dataclass

import numpy as np

from plackett.planning.accuracy import information_at_equal_scores
from plackett.planning.graph.information import (
    MOST_DENSE_ITEMS,
    Information,
    Trace,
    UnresolvedError,
)
from plackett.planning.graph.laplacian import Laplacian
from plackett.planning.graph.spectrum import fiedler, largest_eigenvalue
from plackett.rankings.arrays import RankingArrays
from plackett.rankings.graphs import components
from plackett.support.text import counted
from plackett.support.types import Floats

FISHER_INFORMATION = {"gumbel": 1.0, "normal": 1.0, "logistic": 1 / 3}

_TRUSTED_RATIO = 1e-11  # of the gap to the largest eigenvalue, in a dense decomposition


@dataclass(frozen=True, eq=False)
class Graph:
    """What the bounds need to know of the comparison graph. None is a value not resolved."""

    n_rankings: float
    mean_size: float
    largest_size: int
    n_components: int  # an item that meets no other is one
    degrees: Floats  # sorted
    eigenvalues: Floats | None  # only for graphs small enough for a dense matrix
    gap: float | None
    largest: float | None
    trace: Trace | None  # Σ 1/λ over all but the first eigenvalue


@dataclass(frozen=True)
class Bound:
    value: float | None
    why_none: str = ""


def described(arrays: RankingArrays) -> Graph:
    """The graph of rankings that each hold two or more items and have some weight."""
    laplacian, sizes = Laplacian.of(arrays), arrays.full_sizes()
    labels = components(arrays)
    n_components = int(labels.max() + 1 + (labels < 0).sum())
    eigenvalues, trace = None, None
    if arrays.n_items <= MOST_DENSE_ITEMS:
        eigenvalues = np.linalg.eigvalsh(laplacian.dense()).clip(min=0)
        eigenvalues[:n_components] = 0
    largest = largest_eigenvalue(laplacian) if eigenvalues is None else float(eigenvalues[-1])
    gap: float | None = 0.0
    if n_components == 1 and eigenvalues is None:
        gap = fiedler(laplacian)[0]
        try:
            trace = Information.of_graph(laplacian).trace()
        except UnresolvedError:
            trace = None
    elif n_components == 1 and eigenvalues is not None:
        if eigenvalues[1] > _TRUSTED_RATIO * eigenvalues[-1]:
            gap, trace = float(eigenvalues[1]), Trace(float((1 / eigenvalues[1:]).sum()))
        else:
            gap, eigenvalues = fiedler(laplacian)[0], None
    total = float(arrays.weights.sum())
    return Graph(
        total,
        float(arrays.weights @ sizes) / total,
        int(sizes.max()),
        n_components,
        np.sort(laplacian.degrees),
        eigenvalues,
        gap,
        largest,
        trace,
    )


def oracle_constant(information: float, bound: float, two_least_degrees: float) -> float:
    """C, with 1/C = 2I + 2π² / (b² (d₁ + d₂))."""
    width = bound**2 * two_least_degrees
    return width / (2 * information * width + 2 * math.pi**2)


def all_bounds(graph: Graph, bound: float, noise: str | float) -> dict[str, Bound]:
    """Every bound by name. `noise` is a name, or the Fisher information of its location."""
    information = FISHER_INFORMATION[noise] if isinstance(noise, str) else noise
    found = {"oracle_lower": _oracle(graph, bound, information)}
    found |= _plackett_luce_bounds(graph, bound)
    if noise != "gumbel":
        other = Bound(None, "it holds only for Gumbel noise, which is the Plackett-Luce model")
        found = {name: found[name] if name == "oracle_lower" else other for name in found}
    huge = Bound(None, "it is too large to write down")
    return {name: huge if limit.value == math.inf else limit for name, limit in found.items()}


def _oracle(graph: Graph, bound: float, information: float) -> Bound:
    degrees = graph.degrees
    if degrees[1] == 0:
        return Bound(None, f"{counted((degrees == 0).sum(), 'item')} are in no ranking")
    constant = oracle_constant(information, bound, float(degrees[0] + degrees[1]))
    return Bound(constant * float((1 / degrees[1:]).sum()))


def _plackett_luce_bounds(graph: Graph, b: float) -> dict[str, Bound]:
    n, m, k = len(graph.degrees), graph.n_rankings, graph.mean_size
    log_n, pairs, odds = math.log(n), graph.largest_size == 2, (1 + math.exp(2 * b)) ** 2
    unresolved = Bound(None, "the eigenvalues that it needs could not be computed accurately")
    cramer_rao = ml = full_breaking = unresolved
    if graph.trace is not None:
        cramer_rao = Bound(
            graph.trace.value / float(information_at_equal_scores(graph.largest_size))
        )
    if graph.gap:
        full_breaking = Bound(2 * odds * math.sqrt(m * k * log_n) / graph.gap)
    if graph.gap and pairs:
        ml = Bound(4 * odds * math.sqrt(m * log_n) / graph.gap)
    elif graph.gap and graph.largest:
        needed = 16 * math.exp(2 * b) * math.sqrt(graph.largest * log_n)
        if graph.gap > needed:
            ml = Bound(8 * math.exp(4 * b) * math.sqrt(2 * m * k * log_n) / (graph.gap - needed))
        else:
            ml = Bound(None, f"it needs a spectral gap above {needed:,.6g}, not {graph.gap:,.4g}")
    rate = n * math.sqrt(log_n / (m * k))
    random_ml = math.sqrt(2) * rate * (4 * odds if pairs else 32 * math.exp(4 * b))
    found = {
        "cramer_rao_lower": cramer_rao,
        "ml_upper": ml,
        "full_breaking_upper": full_breaking,
        "random_ml_upper": Bound(random_ml),
        "random_independent_breaking_upper": Bound(4 * odds * math.sqrt(2) * rate),
        "random_full_breaking_upper": Bound(4 * odds * rate),
    }
    if graph.n_components > 1:
        reason = f"the items fall into {graph.n_components:,} groups that never meet"
        return dict.fromkeys(found, Bound(None, reason))
    return found
