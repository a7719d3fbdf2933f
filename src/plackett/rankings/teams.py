"""The players of each side, where rankings are of teams."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from plackett.rankings.arrays import offsets_of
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
