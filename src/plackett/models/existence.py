"""Whether a finite maximum exists, from the graph of who beat whom.

An edge from i to j says that the likelihood falls without limit if j is moved far above i. So
items can drift apart for ever unless they reach each other both ways. The geometric models add a
ground node, which stands for η = 0: winners of a tie point to it, and it points to every loser.
"""

from collections.abc import Iterator
from copy import copy

import numpy as np
from scipy.sparse import csr_array
from scipy.sparse.csgraph import connected_components

from plackett.rankings.arrays import BELOW, FIRST, MIDDLE, OPENS, TAIL, TIED, RankingArrays
from plackett.support.compiled import kernel
from plackett.support.types import Bools, Ints

Edges = tuple[Ints, Ints]

_FIRST_BLOCK_PER_ITEM, _SWEPT_PER_ITEM = 16, 128
_LEAST_BLOCK, _MOST_BLOCK = 8_000, 4_000_000


class Reach:
    """Strongly connected groups of a graph whose edges arrive in batches.

    Each group is contracted as it forms, so memory follows what is still undecided, and on most
    data a small part of the rankings settles the matter.
    """

    def __init__(self, n_nodes: int) -> None:
        self.groups: Ints = np.arange(n_nodes, dtype=np.int32)
        self.n_groups = n_nodes
        self.between: Edges = (np.empty(0, np.int32), np.empty(0, np.int32))

    @property
    def is_whole(self) -> bool:
        return bool((self.groups == self.groups[0]).all())

    def add(self, edges: list[Edges]) -> None:
        """Nodes past `n_nodes` are junctions of this batch alone, with edges both in and out."""
        sources, targets = (np.concatenate(ends) for ends in zip(*edges, strict=True))
        junctions = max(int(targets.max(initial=0)) + 1 - len(self.groups), 0)
        size = self.n_groups + junctions
        nodes = np.concatenate([self.groups, np.arange(self.n_groups, size, dtype=np.int32)])
        sources, targets = nodes[sources], nodes[targets]
        across = sources != targets
        sources = np.concatenate([sources[across], self.between[0]])
        targets = np.concatenate([targets[across], self.between[1]])
        graph = csr_array((np.ones(len(sources)), (sources, targets)), (size, size))
        self.n_groups, joined = connected_components(graph, connection="strong")
        self.groups = joined[self.groups]
        sources, targets = np.repeat(joined, np.diff(graph.indptr)), joined[graph.indices]
        across = sources != targets
        self.between = (sources[across], targets[across])

    def joined(self, other: "Reach") -> "Reach":
        """The graph of both. Each of the other's groups is a junction, tied to its members."""
        if self.is_whole or other.is_whole:
            return self if self.is_whole else other
        nodes, both = np.arange(len(other.groups)), copy(self)
        junctions = len(nodes) + other.groups
        sources, targets = (len(nodes) + ends for ends in other.between)
        both.add([(nodes, junctions), (junctions, nodes), (sources, targets)])
        return both

    def ends(self) -> tuple[Bools, Bools]:
        """The nodes whose group no edge enters, and those whose group no edge leaves."""
        left, entered = (np.bincount(end, minlength=self.n_groups) > 0 for end in self.between)
        return ~entered[self.groups], ~left[self.groups]


def reach_of(arrays: RankingArrays, *, grounded: bool = False) -> Reach:
    """The graph of these rankings. The ground node, if any, comes after the items."""
    reach = Reach(arrays.n_items + grounded)
    if not grounded and _is_plainly_whole(arrays):
        reach.groups, reach.n_groups = np.zeros(arrays.n_items, np.int32), 1
        return reach
    for block in _blocks(arrays):
        reach.add(_grounded_edges(block) if grounded else _plain_edges(block))
        if reach.is_whole:
            break
    return reach


@kernel
def _spread(offsets: Ints, entries: Ints, flags: Ints, lacking: int) -> int:
    """Pass flag 1 down each ranking and flag 2 up it; count the items that lack either."""
    for ranking in range(len(offsets) - 1):
        for entry in range(offsets[ranking] + 1, offsets[ranking + 1]):
            above, below = entries[entry - 1], entries[entry]
            lacking += (flags[above] == 3) + (flags[below] == 3)
            flags[below] |= flags[above] & 1
            flags[above] |= flags[below] & 2
            lacking -= (flags[above] == 3) + (flags[below] == 3)
        if lacking == 0:
            break
    return lacking


def _is_plainly_whole(arrays: RankingArrays) -> bool:
    """Whether one item is soon seen to reach all, and be reached by all, as on most ample data."""
    if not len(arrays) or arrays.has_tails or arrays.has_middles:
        return False
    stop = np.searchsorted(arrays.offsets, _SWEPT_PER_ITEM * arrays.n_items)
    flags = np.zeros(arrays.n_items, np.uint8)
    flags[arrays.entries[0]] = 3
    swept = arrays.offsets[: stop + 1], arrays.entries, flags
    return not _spread(*swept, _spread(*swept, arrays.n_items - 1))


def _blocks(arrays: RankingArrays) -> Iterator[RankingArrays]:
    start, size = 0, max(_LEAST_BLOCK, _FIRST_BLOCK_PER_ITEM * arrays.n_items)
    while start < len(arrays):
        size = min(size, _MOST_BLOCK)
        stop = min(int(np.searchsorted(arrays.offsets, arrays.offsets[start] + size)), len(arrays))
        yield arrays.span(start, stop)
        start, size = stop, 4 * size


def _openers(arrays: RankingArrays) -> Ints:
    """For each entry, the latest entry up to it that opens a bucket."""
    return np.maximum.accumulate(np.where(arrays.marks == OPENS, np.arange(len(arrays.marks)), 0))


def _plain_edges(arrays: RankingArrays) -> list[Edges]:
    """Edges between neighbours, both ways in a tie, and from the last ranked item to the tail."""
    entries, marks = arrays.entries, arrays.marks
    follows = np.ones(len(entries), bool)
    follows[arrays.offsets[:-1]] = False
    edges = [(entries[:-1][follows[1:]], entries[follows])]
    if marks.any():
        unordered = (marks == TAIL) | (marks == MIDDLE)
        lower, tied = np.flatnonzero(follows & ~unordered), np.flatnonzero(marks == TIED)
        middle = np.flatnonzero(marks == MIDDLE)
        worst = arrays.offsets[np.searchsorted(arrays.offsets, middle)] - 1
        edges = [
            (entries[lower - 1], entries[lower]),
            (entries[tied], entries[tied - 1]),
            (entries[_openers(arrays)[unordered]], entries[unordered]),
            (entries[middle], entries[worst]),
        ]
    if arrays.has_unlisted_below:
        rankings, junctions, into_tails = _tail_junctions(arrays, arrays.n_items)
        edges += [(entries[arrays.offsets[rankings + 1] - 1], junctions), *into_tails]
    if arrays.has_unlisted_first:
        edges += _first_bucket_edges(arrays.take(np.flatnonzero(arrays.unlisted == FIRST)))
    return edges


def _first_bucket_edges(arrays: RankingArrays) -> Iterator[Edges]:
    """An unlisted first bucket is a tie: one member links to the rest, and to the next bucket."""
    step = max(1, _MOST_BLOCK // arrays.n_items)
    for start in range(0, len(arrays), step):
        part = arrays.span(start, min(start + step, len(arrays)))
        unlisted = np.ones((len(part), arrays.n_items), bool)
        unlisted[part.owners(), part.entries] = False
        hubs, (rankings, items) = unlisted.argmax(axis=1), np.nonzero(unlisted)
        links = np.divmod(np.unique(hubs[rankings] * arrays.n_items + items), arrays.n_items)
        yield from (links, links[::-1], (hubs, part.entries[part.offsets[:-1]]))


def _grounded_edges(arrays: RankingArrays) -> list[Edges]:
    entries, marks, ground = arrays.entries, arrays.marks, arrays.n_items
    in_tie = (marks == TIED) | np.append(marks[1:] == TIED, False)
    openers, owners = _openers(arrays), arrays.owners()
    lost = (marks == TAIL) | (openers != arrays.offsets[owners])
    losers = np.flatnonzero(lost)
    beaten_by = np.where(marks[losers] == TAIL, openers[losers], openers[openers[losers] - 1])
    alone = ~in_tie[beaten_by]
    edges = [(entries[beaten_by[alone]], entries[losers[alone]])]
    to_ground, from_ground = [entries[in_tie]], [entries[losers]]
    if arrays.has_unlisted_first:
        listed = entries[(arrays.unlisted == FIRST)[owners]]
        times = np.bincount(listed, minlength=ground)
        to_ground.append(np.flatnonzero(times < np.count_nonzero(arrays.unlisted == FIRST)))
        from_ground.append(listed)
    if arrays.has_unlisted_below:
        rankings, junctions, into_tails = _tail_junctions(arrays, ground + 1)
        last = arrays.offsets[rankings + 1] - 1
        edges += [(entries[last[~in_tie[last]]], junctions[~in_tie[last]]), *into_tails]
        from_ground.append(junctions)
    edges += [(nodes, np.full(len(nodes), ground)) for nodes in to_ground]
    return edges + [(np.full(len(nodes), ground), nodes) for nodes in from_ground]


def _tail_junctions(arrays: RankingArrays, first_node: int) -> tuple[Ints, Ints, list[Edges]]:
    """A junction for each unlisted tail that reaches all of that tail, in linear size.

    Take the rankings longest first. A tail holds whatever the ranking before it lists and it does
    not; and through any such item, or by being the same set, it reaches that ranking's tail too.
    """
    rankings = np.flatnonzero(arrays.unlisted == BELOW)
    rankings = rankings[np.argsort(-arrays.sizes[rankings], kind="stable")]
    part, n_items = arrays.take(rankings), arrays.n_items
    junctions = first_node + np.arange(len(part))
    listed = part.owners().astype(np.int64) * n_items + part.entries
    candidates = np.concatenate([np.arange(n_items), listed[: part.offsets[-2]] + n_items])
    owners, items = np.divmod(candidates[~np.isin(candidates, listed)], n_items)
    return rankings, junctions, [(junctions[owners], items), (junctions[1:], junctions[:-1])]


def outcomes_of(arrays: RankingArrays) -> tuple[Bools, Bools]:
    """Mark an item of each ranking that has a tie, and of each that is not one whole tie."""
    firsts = arrays.entries[arrays.offsets[:-1]]
    ties = np.add.reduceat(arrays.marks == TIED, arrays.offsets[:-1], dtype=np.int64)
    tied, decided = np.zeros((2, arrays.n_items), bool)
    tied[firsts[(ties > 0) | (arrays.unlisted == FIRST)]] = True
    decided[firsts[ties + 1 < arrays.full_sizes()]] = True
    return tied, decided
