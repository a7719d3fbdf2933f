"""The order within each set, so that every item meets every slot about equally often.

Cut each item's appearances into piles of k. Sets and piles then form a k-regular bipartite graph,
whose edges can be coloured with k colours (Kőnig): a colour is a slot. The colouring halves an even
degree along closed walks, and takes one perfect matching out of an odd degree.
"""

from dataclasses import replace

import numpy as np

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
        entries[positions] = _balanced(rows, rng)[:, rng.permutation(size)].ravel()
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


@kernel
def _matching(ends: Ints, starts: Ints, rng: np.random.Generator) -> Ints:
    """For each row a column, so that the piles there all differ. `starts` is a random order.

    From each start, walk along a random edge to a pile and on to the row that holds it, until a
    pile is free. Each row on the way then takes the edge by which it was last left. In a regular
    graph that is about n log n steps in all (Goel, Kapralov and Khanna); SciPy's matching can
    take minutes on a few thousand sets of five items.
    """
    holders, columns = np.full(len(ends), -1), np.empty(len(ends), np.int64)
    exits = np.empty(len(ends), np.int64)
    for start in starts:
        row = start
        while row >= 0:
            exits[row] = int(rng.random() * ends.shape[1])
            row = holders[ends[row, exits[row]]]
        row = start
        while row >= 0:
            columns[row] = exits[row]
            pile = ends[row, columns[row]]
            holders[pile], row = row, holders[pile]
    return columns


def _coloured(edges: Ints, piles: Ints, rng: np.random.Generator) -> Ints:
    """Reorder each row of edges so that each column meets every pile once."""
    count, degree = edges.shape
    if degree == 1:
        return edges
    ends = piles[edges]
    if degree % 2:
        columns = _matching(np.ascontiguousarray(ends), rng.permutation(count), rng)
        taken = np.arange(degree) == columns[:, None]
        rest = _coloured(edges[~taken].reshape(count, -1), piles, rng)
        return np.column_stack([edges[taken], rest])
    halves = edges.ravel()[_halve(ends.ravel())].reshape(count, degree)
    return np.hstack([_coloured(halves[:, side::2], piles, rng) for side in (0, 1)])


def _balanced(rows: Ints, rng: np.random.Generator) -> Ints:
    size, items = rows.shape[1], rows.ravel()
    piles = np.empty(len(items), np.int64)
    counts = np.unique(items, return_counts=True)[1]
    piles[np.argsort(items, kind="stable")] = _piles(counts, size)
    # Imaginary sets fill the piles that are short.
    short = size - np.bincount(piles)
    piles = np.append(piles, np.repeat(np.arange(len(short)), short))
    return items[_coloured(np.arange(len(piles)).reshape(-1, size), piles, rng)[: len(rows)]]
