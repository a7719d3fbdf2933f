"""Rankings as flat arrays, without labels: what kernels read.

Ranking r lists the items `entries[offsets[r]:offsets[r + 1]]`, best first. An entry's mark says
how it stands to the entries before it, and a ranking's `unlisted` says where every other item is.
"""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from plackett.support.limits import refuse_above
from plackett.support.types import Bools, Floats, Ints

# Marks. A ranking's first entry is always OPENS.
OPENS = 0  # opens a new bucket
TIED = 1  # shares the bucket of the entry before it
TAIL = 2  # lies somewhere below all the buckets; tail entries come last
MIDDLE = 3  # lies between the first entry and the last, in unknown order; two or more

# Where the items that a ranking does not list are.
ABSENT = 0
BELOW = 1  # in the tail; the ranking then lists no TAIL or MIDDLE entry
FIRST = 2  # tied in a first bucket of two or more, as a cell's zeros are

MAX_LISTED_ENTRIES = 100_000_000


@dataclass(frozen=True, eq=False)
class RankingArrays:
    n_items: int
    offsets: Ints  # int64, (rankings + 1,)
    entries: Ints  # int32, (entries,)
    marks: Ints  # uint8, (entries,)
    unlisted: Ints  # uint8, (rankings,)
    weights: Floats  # (rankings,)

    def __post_init__(self) -> None:
        # One dtype and one flag for each field also means one compiled signature for each kernel.
        dtypes = {
            "offsets": np.int64,
            "entries": np.int32,
            "marks": np.uint8,
            "unlisted": np.uint8,
            "weights": np.float64,
        }
        for name, dtype in dtypes.items():
            array = np.ascontiguousarray(getattr(self, name), dtype=dtype).view()
            array.flags.writeable = False
            object.__setattr__(self, name, array)

    @classmethod
    def strict(cls, n_items: int, offsets: Ints, entries: Ints) -> "RankingArrays":
        """Rankings of weight 1 with no tie or tail."""
        count = len(offsets) - 1
        marks, unlisted = np.zeros(len(entries), np.uint8), np.zeros(count, np.uint8)
        return cls(n_items, offsets, entries, marks, unlisted, np.ones(count))

    def __len__(self) -> int:
        return len(self.weights)

    @cached_property
    def sizes(self) -> Ints:
        """How many items each ranking lists."""
        return np.diff(self.offsets)

    @cached_property
    def longest(self) -> int:
        return int(self.sizes.max(initial=0))

    @cached_property
    def _marks_present(self) -> set[int]:
        highest = int(self.marks.max(initial=OPENS))
        return {highest} | {mark for mark in range(1, highest) if (self.marks == mark).any()}

    @property
    def has_ties(self) -> bool:
        return TIED in self._marks_present or self.has_unlisted_first

    @property
    def has_tails(self) -> bool:
        return TAIL in self._marks_present or self.has_unlisted_below

    @property
    def has_middles(self) -> bool:
        return MIDDLE in self._marks_present

    @cached_property
    def has_unlisted_below(self) -> bool:
        return bool((self.unlisted == BELOW).any())

    @cached_property
    def has_unlisted_first(self) -> bool:
        return bool((self.unlisted == FIRST).any())

    def full_sizes(self) -> Ints:
        """How many items take part in each ranking, listed or not."""
        return np.where(self.unlisted == ABSENT, self.sizes, self.n_items)

    def comparing(self) -> Bools:
        """Which rankings have weight and at least two items."""
        return (self.weights > 0) & (self.full_sizes() > 1)

    def owners(self) -> Ints:
        """The ranking of each entry."""
        return np.repeat(np.arange(len(self), dtype=np.int32), self.sizes)

    def marked(self, mark: int) -> Bools:
        """Which rankings hold an entry with this mark."""
        found = np.zeros(len(self), bool)
        found[np.searchsorted(self.offsets, np.flatnonzero(self.marks == mark), "right") - 1] = True
        return found

    def positions(self, rankings: Ints) -> Ints:
        """Where the entries of these rankings lie, in the order given."""
        sizes = self.sizes[rankings]
        shifts = self.offsets[rankings] - offsets_of(sizes)[:-1]
        return np.repeat(shifts, sizes) + np.arange(sizes.sum())

    def take(self, rankings: Ints) -> "RankingArrays":
        positions = self.positions(rankings)
        return RankingArrays(
            self.n_items,
            offsets_of(self.sizes[rankings]),
            self.entries[positions],
            self.marks[positions],
            self.unlisted[rankings],
            self.weights[rankings],
        )

    def span(self, start: int, stop: int) -> "RankingArrays":
        """Consecutive rankings, without copying their entries."""
        first, last = self.offsets[start], self.offsets[stop]
        return RankingArrays(
            self.n_items,
            self.offsets[start : stop + 1] - first,
            self.entries[first:last],
            self.marks[first:last],
            self.unlisted[start:stop],
            self.weights[start:stop],
        )

    def reweighted(self, weights: Floats) -> "RankingArrays":
        twin = replace(self, weights=weights)
        # What is cached does not depend on the weights.
        vars(twin).update({key: value for key, value in vars(self).items() if key != "weights"})
        return twin

    def with_entries_apart(self) -> "RankingArrays":
        """With each entry as an item of its own."""
        count = len(self.entries)
        return replace(self, n_items=count, entries=np.arange(count, dtype=np.int32))

    def with_everything_listed(self, *, purpose: str) -> "RankingArrays":
        """The same rankings with the unlisted items written out, for work that has no shortcut."""
        implicit = np.flatnonzero(self.unlisted != ABSENT)
        if len(implicit) == 0:
            return self
        offsets = offsets_of(self.full_sizes())
        refuse_above(
            MAX_LISTED_ENTRIES,
            int(offsets[-1]),
            "entries",
            where=f"{purpose} lists every unlisted item of every ranking",
            advice="a plain fit of the luce or the geometric model needs no such list",
        )
        leading = np.where(self.unlisted == FIRST, self.n_items - self.sizes, 0)
        shifts = offsets[:-1] + leading - self.offsets[:-1]
        listed = np.repeat(shifts, self.sizes) + np.arange(len(self.entries))
        entries = np.full(offsets[-1], -1, np.int32)
        marks = np.repeat(np.where(leading > 0, TIED, TAIL).astype(np.uint8), np.diff(offsets))
        entries[listed], marks[listed] = self.entries, self.marks
        marks[offsets[:-1][leading > 0]] = OPENS
        part = self.take(implicit)
        missing = np.ones((len(part), self.n_items), bool)
        missing[part.owners(), part.entries] = False
        entries[entries < 0] = np.broadcast_to(np.arange(self.n_items), missing.shape)[missing]
        unlisted = np.zeros(len(self), np.uint8)
        return RankingArrays(self.n_items, offsets, entries, marks, unlisted, self.weights)


def offsets_of(sizes: Ints) -> Ints:
    offsets = np.zeros(len(sizes) + 1, np.int64)
    np.cumsum(sizes, out=offsets[1:])
    return offsets


def joined(one: RankingArrays, other: RankingArrays) -> RankingArrays:
    """The rankings of both, over the same items."""
    fields = ("entries", "marks", "unlisted", "weights")
    rest = (np.append(getattr(one, name), getattr(other, name)) for name in fields)
    return RankingArrays(one.n_items, offsets_of(np.append(one.sizes, other.sizes)), *rest)
