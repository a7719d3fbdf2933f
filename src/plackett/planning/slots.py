"""The order within each set, so that every item meets every slot about equally often.

Cut each item's appearances into piles of k. Sets and piles then form a k-regular bipartite graph,
whose edges can be coloured with k colours (Kőnig): a colour is a slot. The colouring halves an even
degree along closed walks, and takes one perfect matching out of an odd degree.
"""

from dataclasses import replace

import numpy as np
from scipy.sparse import csr_array
from scipy.sparse.csgraph import maximum_bipartite_matching

from plackett.rankings.arrays import RankingArrays
from plackett.support.compiled import kernel
from plackett.support.types import Ints


def with_balanced_slots(sets: RankingArrays, rng: np.random.Generator) -> RankingArrays:
    """Among the sets of one size, an item's counts in any two slots differ by at most 1."""
    entries = sets.entries.copy()
    for size in np.unique(sets.sizes):
        positions = sets.positions(np.flatnonzero(sets.sizes == size))
        # Shuffled on the way in and out, so that no slot follows from how the sets were built.
        rows = rng.permuted(entries[positions].reshape(-1, size), axis=1)
        entries[positions] = _balanced(rows)[:, rng.permutation(size)].ravel()
    return replace(sets, entries=entries)


@kernel
def _piles(counts: Ints, size: int) -> Ints:
    """A pile for each appearance, item by item. Remainders share piles, but are never split."""
    piles = np.empty(counts.sum(), np.int64)
    done = opened = shared = room = 0
    for count in counts:
        whole, rest = count // size, count % size
        for index in range(whole * size):
            piles[done + index] = opened + index // size
        opened += whole
        if rest > room:
            shared, opened, room = opened, opened + 1, size
        piles[done + count - rest : done + count] = shared
        done, room = done + count, room - rest
    return piles


@kernel
def _halve(piles: Ints) -> Ints:
    """Swap within the pairs of edges (2j, 2j + 1) so that half of each pile's are even.

    Edges are paired at each pile too. The pairs link up into cycles, whose edges alternate.
    """
    mates, unpaired = np.empty(len(piles), np.int64), np.full(piles.max() + 1, -1)
    for edge in range(len(piles)):
        other = unpaired[piles[edge]]
        if other >= 0:
            mates[edge], mates[other] = other, edge
        unpaired[piles[edge]] = -1 if other >= 0 else edge
    order = np.full(len(piles), -1)
    for start in range(0, len(piles), 2):
        edge = start
        while order[edge & ~1] < 0:
            order[edge & ~1], order[edge | 1] = edge, edge ^ 1
            edge = mates[edge ^ 1]
    return order


def _coloured(edges: Ints, piles: Ints) -> Ints:
    """Reorder each row of edges so that each column meets every pile once."""
    count, degree = edges.shape
    if degree == 1:
        return edges
    ends = piles[edges]
    if degree % 2:
        graph = csr_array((np.ones(edges.size), ends.flatten(), np.arange(count + 1) * degree))
        graph.sum_duplicates()  # SciPy's matching overruns its buffers on repeated edges.
        matched = maximum_bipartite_matching(graph, perm_type="column")
        taken = np.arange(degree) == (ends == matched[:, None]).argmax(axis=1, keepdims=True)
        return np.column_stack([edges[taken], _coloured(edges[~taken].reshape(count, -1), piles)])
    halves = edges.ravel()[_halve(ends.ravel())].reshape(count, degree)
    return np.hstack([_coloured(halves[:, 0::2], piles), _coloured(halves[:, 1::2], piles)])


def _balanced(rows: Ints) -> Ints:
    size, items = rows.shape[1], rows.ravel()
    piles = np.empty(len(items), np.int64)
    counts = np.unique(items, return_counts=True)[1]
    piles[np.argsort(items, kind="stable")] = _piles(counts, size)
    # Imaginary sets fill the piles that are short.
    short = size - np.bincount(piles)
    piles = np.append(piles, np.repeat(np.arange(len(short)), short))
    return items[_coloured(np.arange(len(piles)).reshape(-1, size), piles)[: len(rows)]]
