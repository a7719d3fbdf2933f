"""A result of raters that has one leaderboard."""

from dataclasses import dataclass

from plackett.results.contrast import Contrast
from plackett.results.fit import Fit
from plackett.results.raters.base import RaterResult
from plackett.support.types import Floats, Label


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class OneBoard(RaterResult):
    @property
    def fit(self) -> Fit:
        """The leaderboard alone, for `plackett.plot` and whatever else takes a `Fit`."""
        return self._first

    @property
    def scores(self) -> Floats:
        """In the order of `items`."""
        return self._first.scores

    def contrast(self, first: Label, second: Label) -> Contrast:
        """The first item's score less the second's."""
        return self._first.contrast(first, second)
