"""Each rater's vectors and matrices, over just the items that the rater met, end to end."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from plackett.rankings.arrays import offsets_of
from plackett.support.types import Floats, Ints

_CELLS_AT_ONCE = 1_000_000


@dataclass(frozen=True, eq=False)
class Stack:
    """Raters who met equally many items, so that their matrices stack."""

    units: Ints
    slots: Ints  # (raters, items met)
    cells: Ints  # (raters, items met, items met)
    items: Ints  # as `slots`

    def of(self, matrix: Floats) -> Floats:
        """Each rater's part of a matrix over all the items."""
        return matrix[self.items[:, :, None], self.items[:, None]]


@dataclass(frozen=True, eq=False)
class Sheets:
    n_items: int
    sizes: Ints  # how many items each unit met
    items: Ints  # those items, ascending within each unit

    @cached_property
    def starts(self) -> Ints:
        return offsets_of(self.sizes)

    @cached_property
    def corners(self) -> Ints:
        return offsets_of(self.sizes**2)

    def stack(self, units: Ints) -> Stack:
        size = self.sizes[units[0]]
        slots = self.starts[units, None] + np.arange(size)
        cells = self.corners[units, None, None] + np.arange(size**2).reshape(size, size)
        return Stack(units, slots, cells, self.items[slots])

    def stacks(self, width: int = 0) -> Iterator[Stack]:
        """`width` is that of any larger arrays that will be made for each item met."""
        for size in np.unique(self.sizes[self.sizes > 0]):
            units = np.flatnonzero(self.sizes == size)
            step = max(_CELLS_AT_ONCE // (size * max(size, width)), 1)
            for start in range(0, len(units), step):
                yield self.stack(units[start : start + step])

    def summed(self, stack: Stack, matrices: Floats) -> Floats:
        """The raters' matrices, added up in one over all the items."""
        n = self.n_items
        places = stack.items[:, :, None] * n + stack.items[:, None]
        sums = np.bincount(places.ravel(), matrices.ravel(), n * n)
        return np.asarray(sums, np.float64).reshape(n, n)
