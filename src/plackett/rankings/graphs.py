"""Who meets whom: components, and how often each item takes part."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from plackett.rankings.arrays import ABSENT, RankingArrays
from plackett.support.compiled import inlined, kernel
from plackett.support.types import Bools, Floats, Ints


@inlined
def _root(parents: Ints, item: int) -> int:
    while parents[item] != item:
        parents[item] = parents[parents[item]]
        item = parents[item]
    return item


@kernel
def _join(offsets: Ints, entries: Ints, parents: Ints, labels: Ints) -> None:
    """Union-find over each ranking's items; it stops as soon as all items are joined."""
    apart = len(parents) - 1
    for ranking in range(len(offsets) - 1):
        first = offsets[ranking]
        labels[entries[first]] = 0
        root = _root(parents, int(entries[first]))
        for entry in range(first + 1, offsets[ranking + 1]):
            labels[entries[entry]] = 0
            other = _root(parents, int(entries[entry]))
            if other != root:
                parents[max(root, other)] = min(root, other)
                root = min(root, other)
                apart -= 1
        if apart == 0:
            break
    count = 0
    for item in range(len(parents)):
        if labels[item] == 0 and parents[item] == item:
            labels[item] = count
            count += 1
        elif labels[item] == 0:
            labels[item] = labels[parents[item]]


def components(arrays: RankingArrays) -> Ints:
    """Each item's component, numbered from 0 by their first items; -1 if it is in no ranking."""
    if arrays.has_unlisted_below or arrays.has_unlisted_first:
        return np.zeros(arrays.n_items, np.int64)
    labels = np.full(arrays.n_items, -1)
    _join(arrays.offsets, arrays.entries, np.arange(arrays.n_items), labels)
    return labels


@kernel
def _count(offsets: Ints, entries: Ints, unlisted: Ints, weights: Floats, counts: Floats) -> None:
    for ranking in range(len(weights)):
        if unlisted[ranking] == ABSENT:
            weight = weights[ranking]
            for entry in range(np.uint64(offsets[ranking]), np.uint64(offsets[ranking + 1])):
                counts[np.uint64(entries[entry])] += weight


def appearances(arrays: RankingArrays) -> Floats:
    """The total weight of the rankings in which each item takes part, listed or not."""
    counts = np.full(arrays.n_items, arrays.weights[arrays.unlisted != ABSENT].sum())
    _count(arrays.offsets, arrays.entries, arrays.unlisted, arrays.weights, counts)
    return counts


@dataclass(frozen=True, eq=False)
class Partition:
    """Items in components, numbered from 0. Vectors and matrices have a row for each item."""

    labels: Ints

    @cached_property
    def sizes(self) -> Ints:
        return np.bincount(self.labels)

    def __len__(self) -> int:
        return len(self.sizes)

    def sums(self, values: Floats) -> Floats:
        if len(self) == 1:
            return values.sum(axis=0, keepdims=True)
        sums = np.zeros((len(self), *values.shape[1:]))
        np.add.at(sums, self.labels, values)
        return sums

    def means(self, values: Floats) -> Floats:
        return (self.sums(values).T / self.sizes).T

    def spread(self, values: Floats) -> Floats:
        """A value for each component, in a form that broadcasts over the items."""
        return values if len(self) == 1 else values[self.labels]

    def centred(self, values: Floats) -> Floats:
        return values - self.spread(self.means(values))

    def are_scant(self, amounts: Floats, enough: float) -> Bools:
        """The amounts under `enough`, and under half of what is usual in their component."""
        usual = self.sums(amounts**2) / np.maximum(self.sums(amounts), np.finfo(float).tiny)
        return amounts < np.minimum(enough, self.spread(usual) / 2)

    def members(self) -> list[Ints]:
        return np.split(np.argsort(self.labels, kind="stable"), np.cumsum(self.sizes)[:-1])

    def together(self) -> Floats:
        """1 where two items share a component."""
        return (self.labels[:, None] == self.labels).astype(np.float64)


def largest_first(labels: Ints) -> Ints:
    """The same groups, numbered from 0 by falling size, then by their first items."""
    _, firsts, inverse, sizes = np.unique(
        labels, return_index=True, return_inverse=True, return_counts=True
    )
    return np.argsort(np.lexsort((firsts, -sizes)))[inverse]
