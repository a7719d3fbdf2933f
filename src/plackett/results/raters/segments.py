"""`Segments`: groups of raters, each with a leaderboard of its own."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from plackett.raters.prediction import Scenario
from plackett.results.fit import Fit
from plackett.results.raters.base import NEW_RATER, RaterResult
from plackett.support.text import counted
from plackett.support.types import Floats, Label

if TYPE_CHECKING:
    import polars as pl


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Segments(RaterResult):
    """Segments of raters. `plackett.segments` makes one; the constructor is private.

    Attributes
    ----------
    shares, share_errors : tuple of float
        Each segment's share of the raters, largest first, and its standard error.
    log_likelihood : float
        Of the data at the estimate, without the prior.
    rater : str or None
        The raters' column.
    n_raters : float
    notes : tuple of Note
    """

    shares: tuple[float, ...]
    share_errors: tuple[float, ...]
    log_likelihood: float
    _chances: Floats  # (raters, segments)
    _candidates: Sequence[tuple[int, float, float]]  # a number of segments, log-likelihood and BIC
    _verb = "segments"

    @property
    def n_segments(self) -> int:
        return len(self.shares)

    @property
    def fits(self) -> Mapping[int, Fit]:
        """Each segment's leaderboard, by its number from 1."""
        return dict(self._boards)

    def table(self) -> "pl.DataFrame":
        """`segment`, then the columns of `Fit.table`. The errors allow for unknown membership."""
        return self._stacked("segment")

    def raters(self) -> "pl.DataFrame":
        """rater; segment, the likeliest; its probability; and each one's, as `segment_1` and on."""
        import polars as pl

        chances = self._chances
        likeliest = {"segment": chances.argmax(axis=1) + 1, "probability": chances.max(axis=1)}
        each = {f"segment_{number}": column for number, column in enumerate(chances.T, 1)}
        return pl.DataFrame({"rater": self._rater_column(), **likeliest, **each})

    def candidates(self) -> "pl.DataFrame":
        """Each number of segments that was fitted: n_segments, log_likelihood, bic and chosen."""
        import polars as pl

        rows = [(*row, row[0] == self.n_segments) for row in self._candidates]
        return pl.DataFrame(rows, ["n_segments", "log_likelihood", "bic", "chosen"], orient="row")

    def _summary(self) -> "pl.DataFrame":
        import polars as pl

        return pl.DataFrame(
            {"segment": list(self._boards), "share": self.shares, "se": self.share_errors}
        )

    def _scenarios(
        self, labels: Sequence[Label], rater: int | None, **conditions: Any
    ) -> tuple[list[Label], list[Scenario]]:
        is_known = rater is not None and rater != NEW_RATER
        chances = self._chances[rater] if is_known else np.array(self.shares)
        return self._of_boards(labels, dict(enumerate(chances.tolist(), 1)))

    def to_dict(self) -> dict[str, Any]:
        """What `plackett segments --format json` prints."""
        segments = [
            {"segment": number, "share": share, "share_se": se, "parameters": board.parameters}
            | {"items": board.table().to_dicts()}
            for (number, board), share, se in zip(
                self._boards.items(), self.shares, self.share_errors, strict=True
            )
        ]
        return self._document(
            prior=self._first.prior,
            n_segments=self.n_segments,
            shares=list(self.shares),
            log_likelihood=self.log_likelihood,
            candidates=self.candidates().to_dicts(),
            segments=segments,
        )

    def _headline(self) -> str:
        return f"{self.model} scores in {counted(self.n_segments, 'segment')}: {self._sizes()}"
