"""`Respondents`: the population's scores, how tastes spread about them, and each rater's own."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from plackett.raters.prediction import Scenario, normal_draws
from plackett.raters.respondents.tastes import Tastes
from plackett.results.raters.base import NEW_RATER
from plackett.results.raters.single import OneBoard
from plackett.support.limits import refuse_above
from plackett.support.types import Floats, Ints, Label

if TYPE_CHECKING:
    import polars as pl

MAX_ROWS = 100_000_000


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Respondents(OneBoard):
    """Each rater's scores. `plackett.respondents` makes one; the constructor is private.

    Attributes
    ----------
    rater : str or None
        The raters' column.
    n_raters : float
    notes : tuple of Note
    """

    _tastes: Tastes
    _units: Ints  # each rater's; −1 for one with no ranking used
    _verb = "respondents"

    def _to_scores(self) -> Floats:
        """The map from the family's parameters to centred scores."""
        partition = self._first._roster.partition
        return self._first._family.sign * partition.centred(np.eye(len(partition.labels)))

    def taste_covariance(self) -> Floats:
        """How the raters' true scores vary together, in the order of `items`."""
        rows, filled = self._to_scores(), self._first._roster.filled
        return filled(filled(rows @ self._tastes.covariance @ rows.T).T)

    def table(self) -> "pl.DataFrame":
        """The population's mean scores, as in `Fit.table`, and each item's `spread`.

        That is the standard deviation of the raters' true scores.
        """
        import polars as pl

        table = self._first.table()
        spreads = dict(zip(self.items, np.sqrt(np.diag(self.taste_covariance())), strict=True))
        spread = pl.Series(
            "spread", np.array([spreads[x] for x in table["item"]]), nan_to_null=True
        )
        return table.insert_column(table.columns.index("held"), spread)

    def _everyone(self) -> tuple[Floats, Floats]:
        """Scores and errors, with a row for each rater and a column for each scored item."""
        rows = self._to_scores()
        advice = "ask for single raters with predict"
        refuse_above(MAX_ROWS, len(self._units) * len(rows), "raters' scores", advice=advice)
        means, errors = self._tastes.of_everyone(rows)
        return means[self._units], errors[self._units]

    def raters(self) -> "pl.DataFrame":
        """rater, item, score and se: the posterior of every rater's score of every item.

        Scores are shrunk towards the mean, so they vary less than `spread` says.
        """
        import polars as pl

        means, errors = self._everyone()
        raters, places = np.indices(means.shape).reshape(2, -1)
        return pl.DataFrame(
            {
                "rater": self._rater_column().gather(raters),
                "item": pl.Series(self._first._roster.scored).gather(places),
                "score": means.ravel(),
                "se": errors.ravel(),
            }
        )

    def _scenarios(
        self, labels: Sequence[Label], rater: int | None, **conditions: Any
    ) -> tuple[list[Label], list[Scenario]]:
        board, places = self._first, self._first._roster.places_of(labels)
        unit = -1 if rater is None or rater == NEW_RATER else int(self._units[rater])
        draws = normal_draws(*self._tastes.posterior(unit, places))
        names = list(map(board._roster.label_at, places))
        return names, [Scenario(1.0, draws, board._predictor.log_tie)]

    def to_dict(self) -> dict[str, Any]:
        """What `plackett respondents --format json` prints."""
        own = {"iterations": self._first.iterations, "parameters": self._first.parameters}
        return self._document(**own, items=self.table().to_dicts())

    def _headline(self) -> str:
        return f"{self.model} mean scores, and the spread of tastes: {self._sizes()}"
