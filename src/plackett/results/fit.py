"""`Fit`: a leaderboard, its uncertainty and its predictions."""

import math
from collections.abc import Callable, Iterable, Mapping, Sequence, Set
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any

from scipy.special import expit

from plackett.estimation.estimate import Estimate
from plackett.inference.covariance.rank_intervals import NORMAL_QUANTILE
from plackett.inference.covariance.uncertainty import Uncertainty
from plackett.models.registry import MODELS
from plackett.rankings.container import Rankings
from plackett.results.contrast import Contrast, HeadToHead
from plackett.results.predictor import Predictor
from plackett.results.roster import Roster, checked_field
from plackett.results.scales import SCALES
from plackett.results.tabular import Tabular
from plackett.support.errors import PlackettError
from plackett.support.files import FilePath
from plackett.support.notes import Note, as_documents
from plackett.support.text import counted
from plackett.support.types import Floats, Label

if TYPE_CHECKING:
    import polars as pl

    from plackett.rankings.weak_orders import WeakOrder
    from plackett.results.saved.large_fit import Recipe


def number(value: float | None) -> float | None:
    """A plain float, or None for a value that does not exist."""
    return float(value) if value is not None and math.isfinite(value) else None


@dataclass(frozen=True, eq=False, repr=False)
class Fit(Tabular):
    """Fitted scores. `plackett.fit` and `plackett.load` make one; the constructor is private.

    Standard errors are worked out when something first needs them.

    Attributes
    ----------
    model, method, prior, scale : str
        What was used, with `auto` resolved.
    errors : {"model", "robust", "bootstrap", "larger", "none"}
        "larger" is the larger of the clustered and the unclustered error for each score and gap.
    converged : bool
    iterations : int
    n_rankings : float
        The total weight of the rankings used.
    log_likelihood : float or None
        Of the data at the estimate, without the prior. None only if independent breaking left
        an item without a score.
    """

    model: str
    method: str
    prior: str
    errors: str
    scale: str
    converged: bool
    iterations: int
    n_rankings: float
    log_likelihood: float | None
    _roster: Roster
    _predictor: Predictor
    _uncertainty: Uncertainty
    _counts: Callable[[], Floats]  # the weight of the rankings that hold each item
    _coefficient_names: tuple[str, ...]
    _notes: tuple[Note, ...]
    _options: Mapping[str, Any]  # those of `fit` that were not left at their defaults
    _recipe: "Recipe | None" = None  # what a large fit saves in place of a covariance
    # These two are not saved.
    _estimate: Estimate | None = None
    _data: Rankings | None = None

    @property
    def items(self) -> tuple[Label, ...]:
        """The labels, in the data's order."""
        return self._roster.labels

    @property
    def n_items(self) -> int:
        return len(self.items)

    @cached_property
    def scores(self) -> Floats:
        """In the order of `items`, centred within each component; NaN for an item in no ranking."""
        origin, unit = SCALES[self.scale]
        scores = origin + unit * self._roster.filled(self._log_scores)
        scores.flags.writeable = False
        return scores

    @property
    def notes(self) -> tuple[Note, ...]:
        """What was assumed or changed. Those about the errors join once the errors are known."""
        return (*self._notes, *self._uncertainty.notes)

    @property
    def parameters(self) -> dict[str, dict[str, float | None]]:
        """For `davidson`, `log_tie` and `se_log_tie` by the size of a tie; else empty."""
        sizes = list(map(str, self._predictor.log_tie))
        if self.model != "davidson":
            return {}
        errors = self._uncertainty.errors[len(self._log_scores) :]
        return {
            "log_tie": dict(zip(sizes, self._predictor.log_tie.values(), strict=True)),
            "se_log_tie": dict(zip(sizes, map(number, errors), strict=False)),
        }

    @property
    def coefficients(self) -> dict[str, dict[str, float | None]]:
        """`estimate` and `se` of each feature and covariate, in log-odds for one of its units."""
        first, uncertainty = len(self._log_scores) + len(self._predictor.log_tie), self._uncertainty
        return {
            name: {"estimate": number(uncertainty.values[at]), "se": number(uncertainty.errors[at])}
            for at, name in enumerate(self._coefficient_names, first)
        }

    @property
    def quasi_se_error(self) -> float | None:
        """The worst relative error of a gap's standard error taken from two `quasi_se`."""
        return number(self._uncertainty.margins.quasi_se_error)

    @property
    def _log_scores(self) -> Floats:
        return self._uncertainty.values[: len(self._roster.active)]

    def table(self) -> "pl.DataFrame":
        """The leaderboard: by component, then best first.

        The columns are item, component, rank, score, se, lower, upper, rank_lower, rank_upper, n
        and quasi_se, and theta in the geometric models. Intervals are 95%, and the rank intervals
        hold for all items at once.
        """
        filled, unit, margins = (
            self._roster.filled,
            SCALES[self.scale].unit,
            self._uncertainty.margins,
        )
        se = unit * filled(self._uncertainty.errors[: len(self._log_scores)])
        columns = {
            "score": self.scores,
            "se": se,
            "lower": self.scores - NORMAL_QUANTILE * se,
            "upper": self.scores + NORMAL_QUANTILE * se,
            "rank_lower": filled(margins.rank_lower),
            "rank_upper": filled(margins.rank_upper),
            "n": self._counts(),
            "quasi_se": unit * filled(margins.quasi_se),
        }
        if MODELS[self.model].has_level:
            columns["theta"] = filled(expit(self._predictor.parameters))
        return self._roster.leaderboard(self._log_scores, columns)

    def contrast(self, first: Label, second: Label) -> Contrast:
        """The first item's score less the second's. They must share a component."""
        (one, other), unit = self._roster.places_of([first, second]), SCALES[self.scale].unit
        gap = unit * float(self._log_scores[one] - self._log_scores[other])
        se = unit * self._uncertainty.gap_error(one, other)
        margin = NORMAL_QUANTILE * se
        return Contrast(gap, number(se), number(gap - margin), number(gap + margin))

    def predict(
        self,
        items: Iterable[Label],
        *,
        features: Any = None,
        covariates: Mapping[str, Sequence[float]] | None = None,
        order_effect: bool = False,
    ) -> "pl.DataFrame":
        """How a ranking of these items would turn out, at the estimate.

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
            being in the first bucket; and expected_rank.
        """
        from plackett.inference.prediction.field import predict_field
        from plackett.results.prediction import prediction_table

        if isinstance(items, Set) and (covariates or order_effect):
            raise PlackettError("a set has no order for covariates or a first slot; give a list")
        labels, values = self._predictor.field_of(
            self._roster, checked_field(items), features, covariates, order_effect
        )
        return prediction_table(labels, predict_field(self.model, values, self._predictor.log_tie))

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
        from plackett.inference.prediction.field import predict_field
        from plackett.results.prediction import head_to_head_of

        _, values = self._predictor.field_of(
            self._roster, checked_field([first, second]), features, covariates, order_effect
        )
        return head_to_head_of(predict_field(self.model, values, self._predictor.log_tie))

    def probability(self, order: "WeakOrder | Sequence[Any]", *, log: bool = False) -> float:
        """The chance of a weak order of its own items, such as `["a", {"b", "c"}]`, or its log.

        For a top-m ranking, give a `WeakOrder` with a tail.
        """
        from plackett.inference.prediction.field import order_log_probability
        from plackett.rankings.weak_orders import WeakOrder

        labels, arrays = (order if isinstance(order, WeakOrder) else WeakOrder(order))._flattened()
        _, values = self._predictor.field_of(self._roster, labels)
        value = order_log_probability(self.model, values, self._predictor.log_tie, arrays)
        return value if log else math.exp(value)

    def save(self, path: FilePath) -> None:
        """Write a file that `plackett.load` opens, in this release and every later one."""
        from plackett.results.saved.fit import save_fit

        save_fit(self, path)

    def report(self, path: FilePath) -> None:
        """Write one HTML file, which works offline, with the answer, the table and the pictures."""
        from plackett.results.pages.report import write_fit_report

        write_fit_report(self, path)

    def to_dict(self) -> dict[str, Any]:
        """What `plackett fit --format json` prints."""
        rows = self.table().to_dicts()  # First, so that the notes about errors are there.
        return {
            "model": self.model,
            "method": self.method,
            "prior": self.prior,
            "errors": self.errors,
            "scale": self.scale,
            "converged": self.converged,
            "iterations": self.iterations,
            "n_items": self.n_items,
            "n_rankings": int(self.n_rankings) if self.n_rankings % 1 == 0 else self.n_rankings,
            "log_likelihood": self.log_likelihood,
            "quasi_se_error": self.quasi_se_error,
            "notes": as_documents(self.notes),
            "parameters": self.parameters,
            "coefficients": self.coefficients,
            "items": rows,
        }

    def _headline(self) -> str:
        sizes = f"{counted(self.n_items, 'item')} from {counted(self.n_rankings, 'ranking')}"
        return f"{self.model} scores of {sizes}" + ("" if self.converged else ", not converged")

    def __reduce__(self) -> tuple[Any, ...]:
        from plackett.results.saved.fit import from_saved, to_saved

        return from_saved, to_saved(self)
