"""An approximate inverse of a Laplacian, for graphs as badly connected as a chain.

A ranking's clique is what is left when the hub of a star is eliminated, so the graph is held as
stars, with one edge an entry. Eliminating a node would join all of its neighbours; a random tree
with the same expectation joins them instead (approximate Gaussian elimination, after Kyng and
Sachdeva). The edges never grow in number, and a chain or a tree of pairs is solved exactly.
"""

from collections.abc import Callable

import numpy as np

from plackett.planning.graph.laplacian import Laplacian
from plackett.support.compiled import kernel
from plackett.support.types import Floats, Ints


@kernel
def _eliminate(
    ends: Ints, weights: Floats, waiting: Ints, uniforms: Floats
) -> tuple[Ints, Floats, Ints, Ints, Floats]:
    """Factor L ≈ F diag(pivots) Fᵀ. Half h of edge h // 2 leads from ends[h ^ 1] to ends[h].

    Neighbours are sorted by weight. The i-th is joined to one later j, drawn in proportion to w_j,
    by an edge of weight w_i · Σ_{l>i} w_l / Σ w.
    """
    n = len(waiting)
    heads, following, degrees = np.full(n, -1), np.empty(len(ends), np.int64), np.zeros(n, np.int64)
    for half in range(len(ends)):
        node = ends[half ^ 1]
        following[half], heads[node] = heads[node], half
        degrees[node] += 1
    order, pivots, starts = np.empty(n, np.int64), np.zeros(n), np.zeros(n + 1, np.int64)
    rows, shares = np.empty(len(ends), np.int64), np.empty(len(ends))
    half_to, halves = np.full(n, -1), np.empty(n, np.int64)
    done = 0
    while done < n:
        left, kept, total_degree = n - done, 0, 0
        for index in range(left):
            total_degree += degrees[waiting[index]]
        for index in range(left):
            node = waiting[index]
            if degrees[node] > max(2, total_degree // left):
                waiting[kept] = node
                kept += 1
                continue
            count, half = 0, heads[node]
            while half >= 0:
                other = ends[half]
                if weights[half >> 1] > 0 and half_to[other] >= 0:
                    weights[half_to[other] >> 1] += weights[half >> 1]
                    weights[half >> 1] = 0
                    degrees[other] -= 1
                elif weights[half >> 1] > 0:
                    half_to[other] = halves[count] = half
                    count += 1
                half = following[half]
            star = halves[:count][np.argsort(weights[halves[:count] >> 1])]
            sums = np.cumsum(weights[star >> 1])
            start = starts[done]
            if start + count > len(rows):
                rows, shares = np.concatenate((rows, rows)), np.concatenate((shares, shares))
            for i in range(count):
                half = star[i]
                other, later = ends[half], sums[-1] - sums[i]
                rows[start + i], shares[start + i] = other, weights[half >> 1] / sums[-1]
                half_to[other] = -1
                weights[half >> 1] = shares[start + i] * later
                if i == count - 1:
                    degrees[other] -= 1
                    pivots[done] = sums[-1]
                    continue
                drawn = sums[i] + later * uniforms[(start + i) % len(uniforms)]
                partner = ends[star[min(max(np.searchsorted(sums, drawn), i + 1), count - 1)]]
                ends[half ^ 1] = partner
                following[half], heads[partner] = heads[partner], half
                degrees[partner] += 1
            order[done], starts[done + 1] = node, start + count
            done += 1
    return order, pivots, starts, rows[: starts[n]], shares[: starts[n]]


@kernel
def _substitute(
    order: Ints, pivots: Floats, starts: Ints, rows: Ints, shares: Floats, x: Floats
) -> None:
    """x ← F⁻ᵀ diag(pivots)⁺ F⁻¹ x."""
    for step in range(len(order)):
        for index in range(starts[step], starts[step + 1]):
            x[rows[index]] += shares[index] * x[order[step]]
    for step in range(len(order) - 1, -1, -1):
        value = x[order[step]] / pivots[step] if pivots[step] > 0 else 0.0
        for index in range(starts[step], starts[step + 1]):
            value += shares[index] * x[rows[index]]
        x[order[step]] = value


def approximate_inverse(laplacian: Laplacian) -> Callable[[Floats], Floats]:
    """A symmetric map near the pseudo-inverse of a connected graph's Laplacian."""
    cliques, n = laplacian.cliques, laplacian.n_items
    items, hubs = cliques.entries.astype(np.int64), n + cliques.owners().astype(np.int64)
    weights = np.repeat(laplacian.edges * cliques.sizes, cliques.sizes)
    nodes = n + len(cliques)
    if laplacian.everyone:
        items, hubs = np.append(items, np.arange(n)), np.append(hubs, np.full(n, nodes))
        weights = np.append(weights, np.full(n, laplacian.everyone * n))
        nodes += 1
    rng = np.random.default_rng(0)
    waiting = np.append(np.arange(n, nodes), rng.permutation(n))
    ends = np.column_stack([items, hubs]).ravel()
    factor = _eliminate(ends, weights, waiting, rng.random(len(weights)))

    def apply(residual: Floats) -> Floats:
        x = np.zeros(nodes)
        x[:n] = residual - residual.mean()
        _substitute(*factor, x)
        return x[:n] - x[:n].mean()

    return apply
