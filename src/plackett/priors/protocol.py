"""`Prior`: a concave log density that an objective adds to its log-likelihood."""

from abc import ABC, abstractmethod

import numpy as np
from scipy.sparse import diags_array, sparray

from plackett.linalg.expansion import Expansion
from plackett.support.types import Floats


class Prior(ABC):
    """Only `expand` must be written. The rest suits a prior that holds each score by itself."""

    block: str | None = None  # the block of unknowns that it is on; None for the items' scores
    sees_level = True  # whether moving a whole component changes its value
    # Whether it stops a score from falling for ever, and from rising for ever.
    holds_below = holds_above = True
    needs_level: bool | None = None  # what a family's `has_level` must be; None for any family
    start: float | None = None  # a score from which to climb, if not the likelihood's

    @abstractmethod
    def expand(self, values: Floats) -> Expansion:
        """The log density, up to a constant. `information` may ignore its argument."""

    def precision(self, values: Floats) -> sparray:
        """A sparse matrix near the information, for preconditioners."""
        return diags_array(self.expand(values).diagonal)

    def curvature_bound(self, size: int) -> Floats:
        """A diagonal that the information never passes, for MM and EM; by default, that at 0."""
        return abs(self.precision(np.zeros(size))).sum(axis=1)

    def require_mode(self) -> None:  # noqa: B027
        """Refuse numbers for which the density has no maximum."""
