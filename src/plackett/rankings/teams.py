"""The players of each side, where rankings are of teams."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from plackett.rankings.arrays import TAIL, TIED, RankingArrays, offsets_of
from plackett.support.types import Ints


@dataclass(frozen=True, eq=False)
class Teams:
    """Entry k of the rankings is side k, whose players are `members[offsets[k]:offsets[k + 1]]`."""

    offsets: Ints
    members: Ints
    rows: Ints | None = None  # the table's row of each member, where each has its own

    @cached_property
    def sizes(self) -> Ints:
        return np.diff(self.offsets)

    def sides(self) -> Ints:
        """The side of each member."""
        return np.repeat(np.arange(len(self.sizes), dtype=np.int32), self.sizes)

    def take(self, sides: Ints) -> "Teams":
        offsets = offsets_of(self.sizes[sides])
        shifts = np.repeat(self.offsets[sides] - offsets[:-1], self.sizes[sides])
        at = shifts + np.arange(offsets[-1])
        return Teams(offsets, self.members[at], None if self.rows is None else self.rows[at])


def as_members(arrays: RankingArrays, offsets: Ints, members: Ints, n_items: int) -> RankingArrays:
    """Who takes part in each ranking, from the members of each entry. Those share a place."""
    sizes = np.diff(offsets)
    marks = np.repeat(np.where(arrays.marks == TAIL, TAIL, TIED).astype(np.uint8), sizes)
    marks[offsets[:-1][sizes > 0]] = arrays.marks[sizes > 0]
    starts = offsets[arrays.offsets]
    return RankingArrays(n_items, starts, members, marks, arrays.unlisted, arrays.weights)
