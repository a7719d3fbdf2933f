"""`Reliability`: a leaderboard in which each rater counts by how they answer."""

from collections.abc import Iterable, Mapping, Sequence, Set
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from plackett.raters.prediction import Scenario, discrete_draws
from plackett.results.contrast import HeadToHead
from plackett.results.forecasting import head_to_head_of, prediction_table
from plackett.results.raters.base import NEW_RATER
from plackett.results.raters.single import OneBoard
from plackett.support.errors import PlackettError
from plackett.support.types import Floats, Label

if TYPE_CHECKING:
    import polars as pl

KINDS = ("careful", "careless", "contrary")


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Reliability(OneBoard):
    """Scores and raters' reliability. `plackett.reliability` makes one; the constructor is private.

    The scores are those of a careful rater of reliability 1, which is the mean size of the
    reliabilities of the raters who are not careless.

    Attributes
    ----------
    rater : str or None
        The raters' column.
    n_raters : float
    notes : tuple of Note
    """

    _stretches: Floats  # each kind's reliability
    _sides: Floats  # and what it adds to the order effect
    _chances: Floats  # (raters and last a new one, kinds)
    _log_ties: Floats | None  # each rater's own, where raters tie at different rates
    _answers: Floats
    _first_slots: Floats
    _verb = "reliability"

    @property
    def coefficients(self) -> dict[str, dict[str, float | None]]:
        """As `Fit.coefficients`. They are the same for every rater, whatever the reliability."""
        return self._first.coefficients

    @property
    def shares(self) -> dict[str, float]:
        """The expected shares of the raters who are careful, careless and contrary."""
        shares = np.average(self._kinds(), axis=0, weights=self._weights)
        return dict(zip(KINDS, shares.tolist(), strict=True))

    def _kinds(self) -> Floats:
        return self._chances[:-1] @ np.equal.outer(np.sign(self._stretches), [1, 0, -1])

    def _summary(self) -> "pl.DataFrame":
        import polars as pl

        flagged = (self._weights @ (self._kinds() > 0.5)).round().astype(np.int64)
        return pl.DataFrame({"kind": KINDS, "share": list(self.shares.values()), "raters": flagged})

    def table(self) -> "pl.DataFrame":
        """The columns of `Fit.table`. The errors allow for the reliabilities being unknown."""
        return self._first.table()

    def raters(self) -> "pl.DataFrame":
        """A row for each rater.

        The columns are rater; n, the rankings given; reliability, the posterior mean of what
        multiplies the scores; the chances of being careful, careless and contrary; and first_slot,
        how often the item shown first won, where the data says which that was.
        """
        import polars as pl

        answers = self._answers if (self._answers % 1).any() else self._answers.astype(np.int64)
        columns = {"n": answers, "reliability": self._chances[:-1] @ self._stretches}
        columns |= dict(zip(KINDS, self._kinds().clip(max=1).T, strict=True))
        first_slots = pl.Series(self._first_slots, nan_to_null=True)
        return pl.DataFrame({"rater": self._rater_column(), **columns, "first_slot": first_slots})

    def _scenarios(
        self, labels: Sequence[Label], rater: int | None, **conditions: Any
    ) -> tuple[list[Label], list[Scenario]]:
        board, predictor = self._first, self._first._predictor
        names, values = predictor.field_of(board._roster, labels, **conditions)
        if rater is None:
            return names, [Scenario(1.0, values[None], predictor.log_tie)]
        scores = board._family.sign * board._uncertainty.scores[board._roster.places_of(labels)]
        kinds, log_tie = discrete_draws(self._chances[rater]), predictor.log_tie
        draws = values + np.outer(self._stretches[kinds] - 1, scores)
        if conditions.get("order_effect"):
            draws[:, 0] += board._family.sign * self._sides[kinds]
        if self._log_ties is not None and rater != NEW_RATER:
            log_tie = {2: float(self._log_ties[rater])}
        return names, [Scenario(1.0, draws, log_tie)]

    def predict(
        self,
        items: Iterable[Label],
        *,
        rater: Label | None = None,
        covariates: Mapping[str, Sequence[float]] | None = None,
        order_effect: bool = False,
    ) -> "pl.DataFrame":
        """How a ranking of these items would turn out, as in `Fit.predict`.

        With `rater`, it averages over that rater's reliability; one who is not in the data is
        drawn from the crowd, with a warning. Without, it goes by the leaderboard.
        """
        if isinstance(items, Set) and (covariates or order_effect):
            raise PlackettError("a set has no order for covariates or a first slot; give a list")
        found = self._predicted(items, rater, covariates=covariates, order_effect=order_effect)
        return prediction_table(*found)

    def head_to_head(
        self,
        first: Label,
        second: Label,
        *,
        rater: Label | None = None,
        covariates: Mapping[str, Sequence[float]] | None = None,
        order_effect: bool = False,
    ) -> HeadToHead:
        """The chances that the first item wins, ties and loses. The options are `predict`'s."""
        _, pair = self._predicted(
            [first, second], rater, covariates=covariates, order_effect=order_effect
        )
        return head_to_head_of(pair)

    def to_dict(self) -> dict[str, Any]:
        """What `plackett reliability --format json` prints."""
        return self._first.to_dict() | self._document(shares=self.shares)

    def _headline(self) -> str:
        return f"{self.model} scores, with raters counted by reliability: {self._sizes()}"
