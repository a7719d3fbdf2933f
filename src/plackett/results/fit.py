"""`Fit`: a leaderboard, its uncertainty and its predictions."""

import math
from collections.abc import Iterable, Mapping, Sequence, Set
from dataclasses import dataclass, replace
from functools import partial
from typing import TYPE_CHECKING, Any, Self

import numpy as np
from scipy.special import expit

from plackett.estimation.estimate import Estimate
from plackett.inference.covariance.uncertainty import FromCovariance
from plackett.models.family import Family
from plackett.rankings.container import Rankings
from plackett.rankings.roster import checked_field
from plackett.results.contrast import HeadToHead
from plackett.results.forecasting import caution, cautions_of, head_to_head_of, prediction_table
from plackett.results.leaderboard import Leaderboard, number
from plackett.results.predictor import Predictor
from plackett.results.view import View
from plackett.support.errors import PlackettError
from plackett.support.files import FilePath
from plackett.support.notes import Note
from plackett.support.text import quoted
from plackett.support.threads import thread_pool
from plackett.support.types import Floats, Label

if TYPE_CHECKING:
    import polars as pl

    from plackett.inference.prediction.field import Prediction
    from plackett.rankings.weak_orders import WeakOrder


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Fit(Leaderboard):
    """Fitted scores. `plackett.fit` and `plackett.load` make one; the constructor is private.

    Standard errors are worked out when something first needs them.

    Attributes
    ----------
    model, method, prior, scale : str
        What was used, with `auto` resolved.
    errors : "model", "robust", "bootstrap", "larger" or "none"
        "larger" is the larger of the clustered and the unclustered error for each score and gap.
    converged : bool
    iterations : int
    n_rankings : float
        The total weight of the rankings used.
    log_likelihood : float or None
        Of the data at the estimate, without the prior. None only if independent breaking left
        an item without a score.
    """

    method: str
    prior: str
    errors: str
    converged: bool
    iterations: int
    log_likelihood: float | None
    _family: Family
    _uncertainty: FromCovariance
    _predictor: Predictor
    _coefficient_names: tuple[str, ...]
    _options: Mapping[str, Any]  # those of `fit` that were not left at their defaults
    # A fit that was loaded, or made from shards, has neither of these.
    _estimate: Estimate | None = None
    _data: Rankings | None = None
    _origin: tuple[str | None, dict[str, Any]] | None = None  # as `Rankings` has it

    @property
    def model(self) -> str:
        return self._family.name

    def _other_values(self) -> list[tuple[float | None, float | None]]:
        """The estimate and the error of each log tie weight, and then of each coefficient."""
        uncertainty, first = self._uncertainty, len(self._roster.active)
        others = slice(first, first + len(self._predictor.log_tie) + len(self._coefficient_names))
        if first == others.stop:
            return []
        both = uncertainty.values[others], uncertainty.standard_errors[others]
        return [(number(value), number(se)) for value, se in zip(*both, strict=True)]

    @property
    def parameters(self) -> dict[str, dict[str, float | None]]:
        """For `davidson`, `log_tie` and `se_log_tie` by the size of a tie; else empty."""
        if not self._family.has_tie_weights:
            return {}
        found = dict(zip(map(str, self._predictor.log_tie), self._other_values(), strict=False))
        return {
            "log_tie": {size: value for size, (value, _) in found.items()},
            "se_log_tie": {size: se for size, (_, se) in found.items()},
        }

    @property
    def coefficients(self) -> dict[str, dict[str, float | None]]:
        """`estimate` and `se` of each feature and covariate, in log-odds for one of its units."""
        names = self._coefficient_names
        found = zip(names, self._other_values()[-len(names) :] if names else (), strict=True)
        return {name: {"estimate": value, "se": se} for name, (value, se) in found}

    @property
    def spreads(self) -> dict[str, float]:
        """The standard deviation of each normal prior, in log-odds: `item`, and each effect's name.

        It is empty unless there are teams or effects, or the prior was learnt.
        """
        return dict(self._predictor.spreads)

    @property
    def _effect_starts(self) -> list[int]:
        """Where each kind of effect lies among the values, and then where those end."""
        predictor = self._predictor
        first = len(self._roster.active) + len(predictor.log_tie) + len(self._coefficient_names)
        return predictor.sums.starts(first + self._family.has_level) if predictor.sums else [first]

    def effects(self, name: str) -> Leaderboard:
        """The leaderboard of one name in `effects`, with `table`, `contrast` and `to_dict`.

        The values of an interaction are joined, as `Ferrari:2004`. Those that never meet, such as
        different years', are in different components.
        """
        from plackett.results.effect_boards import effect_board

        return self if str(name).strip().casefold() == "item" else effect_board(self, name)

    def table(self, *, within: Mapping[str, object] | None = None) -> "pl.DataFrame":
        """The leaderboard: by component, then best first, and then any items with no score.

        The columns are item, component, rank, score, se, lower, upper, rank_lower, rank_upper, n
        and quasi_se; theta in the geometric models; and held, which is true where only a prior or
        a bound keeps the score finite. Intervals are 95%, and the rank intervals hold for all
        items at once. An anchor adds beats_anchor, with its lower and upper.

        Parameters
        ----------
        within : mapping, optional
            With an effect such as `item:surface`, `{"surface": "clay"}` gives the board on clay.
        """
        return super().table() if within is None else self._within(within).table()

    def covariance(self, items: Iterable[Label] | None = None) -> Floats:
        """The covariance of the scores, in the order of `items`; NaN for an item with no score.

        It is on the table's scale, or for shares in log-odds. Where errors are the larger of two
        kinds, it is the kind in which these scores vary most. Past 4,000 items, name up to 200.
        """
        from plackett.inference.covariance.references import covariance_of

        roster, covariance = self._roster, self._uncertainty.errors.covariance
        if covariance is None:
            raise PlackettError("this fit has no errors; fit again without --errors none")
        if isinstance(items, str | Set | Mapping) or not isinstance(items, Iterable | None):
            raise PlackettError(f"items is {quoted(items)}; expected a list of labels")
        places = np.arange(len(roster.active)) if items is None else [*map(roster.place_of, items)]
        anchor = None if self._anchor is None else self._anchor[0]
        with thread_pool(self._uncertainty.threads):
            matrix = covariance_of(covariance, roster.partition, np.array(places, int), anchor)
        matrix *= self._unit**2
        return roster.filled(roster.filled(matrix).T) if items is None else matrix

    def _viewed(self, view: View) -> Self:
        return replace(super()._viewed(view), _options={**self._options, **view.departures()})

    def _within(self, within: Mapping[str, object]) -> Leaderboard:
        from plackett.results.effect_boards import board_within

        return board_within(self, within)

    def _coefficient_table(self) -> "pl.DataFrame":
        """term, estimate and se, of the coefficients and then of the tie weights."""
        import polars as pl

        ties = [f"log weight of a tie of {size}" for size in self._predictor.log_tie]
        rows = [
            (name, *found)
            for name, found in zip(
                [*ties, *self._coefficient_names], self._other_values(), strict=True
            )
        ]
        schema = {"term": pl.String, "estimate": pl.Float64, "se": pl.Float64}
        return pl.DataFrame(rows[len(ties) :] + rows[: len(ties)], schema=schema, orient="row")

    def _own_columns(self) -> Mapping[str, Floats]:
        return {"theta": expit(self._predictor.parameters)} if self._family.has_level else {}

    def _prediction(self, items: object, **conditions: Any) -> "tuple[list[Label], Prediction]":
        from plackett.inference.prediction.field import predict_field

        labels, values = self._predictor.field_of(self._roster, checked_field(items), **conditions)
        return labels, predict_field(self._family, values, self._predictor.log_tie)

    def _cautions(
        self, covariates: Iterable[str] | None = None, order_effect: bool = False
    ) -> list[Note]:
        return cautions_of(self.notes) + self._predictor.held_equal(covariates or (), order_effect)

    def predict(
        self,
        items: Iterable[Label],
        *,
        features: Any = None,
        covariates: Mapping[str, Sequence[float]] | None = None,
        order_effect: bool = False,
    ) -> "pl.DataFrame":
        """How a ranking of these items would turn out, at the estimate.

        What the chances take for granted, and the fit's own warnings, are raised as warnings.

        Parameters
        ----------
        items : labels
            Two or more, of one component.
        features : path or frame, optional
            The features of items that the fit has not seen, or other features for those it has.
        covariates : mapping, optional
            A covariate's name to its value for each item. The others are held equal.
        order_effect : bool
            Whether the first item has the first slot's advantage.

        Returns
        -------
        polars.DataFrame
            item; win, with a tie for first replayed among those tied; share_first, the chance of
            being in the first bucket; expected_rank; and win_outright, the chance of being first
            alone.
        """
        if isinstance(items, Set) and (covariates or order_effect):
            raise PlackettError("a set has no order for covariates or a first slot; give a list")
        found = self._prediction(
            items, features=features, covariates=covariates, order_effect=order_effect
        )
        caution(self._cautions(covariates, order_effect))
        return prediction_table(*found)

    def head_to_head(
        self,
        first: Label,
        second: Label,
        *,
        features: Any = None,
        covariates: Mapping[str, Sequence[float]] | None = None,
        order_effect: bool = False,
    ) -> HeadToHead:
        """The chances that the first item wins, ties and loses. The options are `predict`'s."""
        _, pair = self._prediction(
            [first, second], features=features, covariates=covariates, order_effect=order_effect
        )
        caution(self._cautions(covariates, order_effect))
        return head_to_head_of(pair)

    def forecast(
        self,
        fixtures: Any,
        *,
        top: int | Iterable[int] = (3, 10),
        new_items: str = "error",
        **input_options: Any,
    ) -> "pl.DataFrame":
        """The chances in rankings to come, averaged over the scores' uncertainty.

        What the chances take for granted, and the fit's own warnings, are raised as warnings.

        Parameters
        ----------
        fixtures : path or frame
            In the `pairs` or `long` layout, with no outcome. Effects, covariates and neutral ground
            are in columns of the names that the fit knew.
        top : int or ints
            For fields: `top_3` is the chance that fewer than three finish ahead.
        new_items : "error" or "average"
            An average newcomer is as unsure as the items are spread.
        **input_options
            Those of `plackett.read`.

        Returns
        -------
        polars.DataFrame
            For pairs, a row for each in order: left, right, win, tie and loss. For fields, a row
            for each entry: ranking, item, win, share_first, expected_rank, and top_3 and so on.
        """
        from plackett.results.fixtures import forecast, of_fit

        roles = self._predictor.roles
        return forecast(partial(of_fit, self), roles, fixtures, top, new_items, input_options)

    def probability(self, order: "WeakOrder | Sequence[Any]", *, log: bool = False) -> float:
        """The chance of a weak order of its own items, such as `["a", {"b", "c"}]`, or its log.

        For a top-m ranking, give a `WeakOrder` with a tail.
        """
        from plackett.rankings.weak_orders import WeakOrder

        labels, arrays = (order if isinstance(order, WeakOrder) else WeakOrder(order))._flattened()
        _, values = self._predictor.field_of(self._roster, labels)
        ranking = arrays.with_everything_listed(purpose="a probability").reweighted(np.ones(1))
        value = self._family.log_probability(values, self._predictor.log_tie, ranking)
        caution(self._cautions())
        return value if log else math.exp(value)

    def save(self, path: FilePath) -> None:
        """Write a file that `plackett.load` opens, in this release and every later one."""
        from plackett.results.saved.fit import save_fit

        save_fit(self, path)

    def report(self, path: FilePath, *, title: str | None = None) -> None:
        """Write one HTML file, which works offline, with the answer, the table and the pictures.

        A `title` heads the page, above the answer.
        """
        from plackett.results.pages.report import write_fit_report

        write_fit_report(self, path, title)

    def _facts(self) -> dict[str, Any]:
        names = (
            "model method prior errors converged iterations log_likelihood parameters coefficients"
        )
        facts = {name: getattr(self, name) for name in names.split()}
        if self.spreads:
            effects = {
                name: self.effects(name).table().to_dicts() for name in list(self.spreads)[1:]
            }
            facts |= {"spreads": self.spreads, "effects": effects}
        return facts

    def _headline(self) -> str:
        return f"{self.model} scores of {super()._headline()}" + ", not converged" * (
            not self.converged
        )

    @classmethod
    def _restored(cls, document: Mapping[str, Any], arrays: Mapping[str, Any]) -> "Fit":
        from plackett.results.saved.fit import fields_of

        return cls(**fields_of(document, arrays))

    def __reduce__(self) -> tuple[Any, ...]:
        from plackett.results.saved.fit import to_saved

        return Fit._restored, to_saved(self)
