"""The Laplacian of the comparison graph, applied without listing any pair.

A ranking of k items and weight w joins each two of them by an edge of weight w / (k − 1). That
clique pulls each of its items towards their mean, so a product is one pass over the entries.
"""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy.sparse import csr_array

from plackett.rankings.arrays import ABSENT, RankingArrays
from plackett.support.compiled import kernel
from plackett.support.types import Bools, Floats, Ints

_BLAS_ADVANTAGE = 100  # how many dense products cost as much as one sparse one
_BLOCK_CELLS = 1 << 22


@kernel
def _add_product(offsets: Ints, entries: Ints, edges: Floats, x: Floats, out: Floats) -> float:
    """out_i += Σ_rankings edge · k · (x_i − mean of x in the ranking); returns xᵀ L x."""
    energy = 0.0
    for ranking in range(len(edges)):
        start, stop = offsets[ranking], offsets[ranking + 1]
        # Differences from the first item are exact where x is smooth, as along a chain.
        origin, total = x[entries[start]], 0.0
        for entry in range(start + 1, stop):
            total += x[entries[entry]] - origin
        mean, pull = total / (stop - start), edges[ranking] * (stop - start)
        for entry in range(start, stop):
            deviation = x[entries[entry]] - origin - mean
            out[entries[entry]] += pull * deviation
            energy += pull * deviation * deviation
    return energy


@kernel
def _added_crossings(offsets: Ints, entries: Ints, edges: Floats, places: Ints) -> Floats:
    """The j-th of a ranking's k items to change sides adds edge · (k − 1 − 2j) to the cut."""
    added = np.zeros(len(places))
    for ranking in range(len(edges)):
        start, stop = offsets[ranking], offsets[ranking + 1]
        if stop - start == 2:
            first, second = places[entries[start]], places[entries[start + 1]]
            added[min(first, second)] += edges[ranking]
            added[max(first, second)] -= edges[ranking]
            continue
        for moved, place in enumerate(np.sort(places[entries[start:stop]])):
            added[place] += edges[ranking] * (stop - start - 1 - 2 * moved)
    return added


@dataclass(frozen=True, eq=False)
class Laplacian:
    cliques: RankingArrays  # the rankings that list all of their two or more items
    everyone: float  # the edge between every two items, from the rankings that do not

    @classmethod
    def of(cls, arrays: RankingArrays) -> "Laplacian":
        listed = arrays.unlisted == ABSENT
        everyone = float(arrays.weights[~listed].sum()) / max(arrays.n_items - 1, 1)
        kept = listed & (arrays.sizes > 1) & (arrays.weights > 0)
        return cls(arrays if kept.all() else arrays.take(np.flatnonzero(kept)), everyone)

    @property
    def n_items(self) -> int:
        return self.cliques.n_items

    @cached_property
    def edges(self) -> Floats:
        """The weight of each edge of each clique."""
        return self.cliques.weights / (self.cliques.sizes - 1)

    @cached_property
    def degrees(self) -> Floats:
        """The weight of the rankings that hold each item, which is also the diagonal."""
        weights = np.repeat(self.cliques.weights, self.cliques.sizes)
        listed = np.bincount(self.cliques.entries, weights, self.n_items)
        return listed + np.float64(self.everyone * (self.n_items - 1))

    def without_idle_items(self) -> tuple["Laplacian", Ints]:
        """The graph of the items that have an edge, and those items."""
        active = self.degrees > 0
        if active.all():
            return self, np.arange(self.n_items)
        entries = (np.cumsum(active) - 1)[self.cliques.entries]
        cliques = replace(self.cliques, n_items=int(active.sum()), entries=entries)
        return Laplacian(cliques, self.everyone), np.flatnonzero(active)

    def product_and_energy(self, x: Floats) -> tuple[Floats, float]:
        """L x, and xᵀ L x as a sum of squares, which keeps its digits when it is tiny."""
        x = np.ascontiguousarray(x, np.float64)
        out, energy = np.zeros(len(x)), 0.0
        if self.everyone:
            centred = x - x.mean()
            out = self.everyone * self.n_items * centred
            energy = float(out @ centred)
        energy += _add_product(self.cliques.offsets, self.cliques.entries, self.edges, x, out)
        return out, energy

    def product(self, x: Floats) -> Floats:
        return self.product_and_energy(x)[0]

    def dense(self) -> Floats:
        cliques, n = self.cliques, self.n_items
        roots = np.repeat(np.sqrt(self.edges), cliques.sizes)
        members = csr_array((roots, cliques.entries, cliques.offsets), shape=(len(cliques), n))
        if _BLAS_ADVANTAGE * np.square(cliques.sizes, dtype=float).sum() < len(cliques) * n * n:
            adjacency = (members.T @ members).toarray()
        else:
            adjacency, step = np.zeros((n, n)), max(1, _BLOCK_CELLS // n)
            for start in range(0, len(cliques), step):
                block = members[start : start + step].toarray()
                adjacency += block.T @ block
        matrix = -adjacency - self.everyone
        np.fill_diagonal(matrix, self.degrees)
        return np.asarray(matrix)

    def sweep(self, order: Ints) -> Floats:
        """The weight between the first 1, 2, …, n − 1 items of the order and the rest."""
        n = self.n_items
        places = np.empty(n, np.int64)
        places[order] = np.arange(n)
        added = _added_crossings(self.cliques.offsets, self.cliques.entries, self.edges, places)
        counts = np.arange(1.0, n)
        return np.cumsum(added)[:-1] + self.everyone * counts * (n - counts)

    def crossing(self, side: Bools) -> float:
        """The weight between these items and the rest."""
        cliques, count = self.cliques, int(side.sum())
        inside = np.bincount(cliques.owners(), side[cliques.entries], len(cliques))
        listed = self.edges @ (inside * (cliques.sizes - inside))
        return float(listed + self.everyone * count * (self.n_items - count))
