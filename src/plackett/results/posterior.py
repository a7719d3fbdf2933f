"""`Posterior`: draws of the scores, their leaderboard and their predictions."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property, partial
from typing import TYPE_CHECKING, Any

import numpy as np
from scipy.special import expit

from plackett.models.family import Family
from plackett.rankings.roster import checked_field
from plackett.results.contrast import HeadToHead
from plackett.results.forecasting import caution, cautions_of, head_to_head_of, prediction_table
from plackett.results.leaderboard import Leaderboard, number
from plackett.sampling.diagnostics import Mixing, column_blocks
from plackett.sampling.draws import FromDraws, rank_shares, ranks_in
from plackett.support.extras import needs_extra
from plackett.support.files import FilePath
from plackett.support.notes import Note
from plackett.support.text import counted
from plackett.support.types import Floats, Ints, Label

if TYPE_CHECKING:
    import polars as pl

    from plackett.inference.prediction.field import Prediction


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Posterior(Leaderboard):
    """Draws of the scores, from `plackett.sample` or `plackett.load`; the constructor is private.

    A score and its `se` are the posterior mean and standard deviation. Intervals are central and
    hold 95% of the draws; the rank intervals do so for all items at once.

    Attributes
    ----------
    model, prior, scale : str
        What was used, with `auto` resolved.
    converged : bool
        Whether every R-hat is at most 1.01 and every effective sample size at least 400.
    n_rankings : float
        The total weight of the rankings used.
    log_likelihood : float
        Of the data at the posterior mean, without the prior.
    notes : tuple of Note
    """

    prior: str
    converged: bool
    log_likelihood: float
    _family: Family
    _uncertainty: FromDraws
    _levels: Floats  # (chains, draws, components): the mean of η, or 0 without a level
    _mixing: Mixing

    @property
    def model(self) -> str:
        return self._family.name

    @property
    def _log_draws(self) -> Floats:
        return self._uncertainty.draws.reshape(*self._levels.shape[:2], -1)

    @cached_property
    def draws(self) -> Floats:
        """Scores of shape (chains, draws, items), each draw centred within each component."""
        return self._shown(self._log_draws)

    def _parameters(self, places: Ints | slice) -> Floats:
        """The family's own parameters, with a row for each draw."""
        pooled = self._uncertainty.draws
        levels = self._levels.reshape(len(pooled), -1)[:, self._roster.partition.labels[places]]
        return self._family.sign * pooled[:, places] + levels

    @cached_property
    def _theta(self) -> Floats:
        """The mean and the standard deviation of each θ."""
        blocks = (
            expit(self._parameters(block))
            for block in column_blocks(*self._uncertainty.draws.shape)
        )
        return np.hstack([[theta.mean(axis=0), theta.std(axis=0, ddof=1)] for theta in blocks])

    def _own_columns(self) -> Mapping[str, Floats]:
        theta = (
            {"theta": self._theta[0], "theta_se": self._theta[1]} if self._family.has_level else {}
        )
        return theta | {"ess": self._mixing.ess, "r_hat": self._mixing.r_hat}

    def rank_probabilities(self) -> "pl.DataFrame":
        """The chance that each item's true score has each rank within its component.

        Returns
        -------
        polars.DataFrame
            item, component, rank and probability, with the items in the table's order. A rank that
            an item took in no draw has no row.
        """
        import polars as pl

        components = self._roster.partition.labels
        ranks = ranks_in(self._uncertainty.draws, self._roster.partition)
        places, rank, shares = rank_shares(
            ranks, np.lexsort((-self._uncertainty.scores, components))
        )
        items = pl.Series(self.items).gather(self._roster.active[places])
        component = components[places].astype(np.int64) + 1
        return pl.DataFrame(
            {"item": items, "component": component, "rank": rank, "probability": shares}
        )

    def _prediction(self, items: object) -> "tuple[list[Label], Prediction]":
        from plackett.inference.prediction.field import predict_field

        places = self._roster.places_of(checked_field(items))
        labels = list(map(self._roster.label_at, places))
        return labels, predict_field(self._family, self._parameters(places), {})

    def _cautions(self) -> list[Note]:
        return cautions_of(self.notes)

    def predict(self, items: Iterable[Label]) -> "pl.DataFrame":
        """How a ranking of two or more items would turn out, averaged over the draws.

        Returns
        -------
        polars.DataFrame
            With the columns of `Fit.predict`, and the same warnings.
        """
        found = self._prediction(items)
        caution(self._cautions())
        return prediction_table(*found)

    def head_to_head(self, first: Label, second: Label) -> HeadToHead:
        """The chances that the first item wins, ties and loses, averaged over the draws."""
        _, pair = self._prediction([first, second])
        caution(self._cautions())
        return head_to_head_of(pair)

    def forecast(
        self,
        fixtures: Any,
        *,
        top: int | Iterable[int] = (3, 10),
        new_items: str = "error",
        **input_options: Any,
    ) -> "pl.DataFrame":
        """The chances in rankings to come, averaged over the draws; as `Fit.forecast`."""
        from plackett.results.fixtures import forecast, of_posterior

        return forecast(partial(of_posterior, self), {}, fixtures, top, new_items, input_options)

    def to_arviz(self) -> Any:
        """A `DataTree` for ArviZ 1, or `InferenceData` for ArviZ 0; it needs the `bayes` extra.

        The posterior group has `score`, and `theta` in the geometric models, along the dimension
        `item`. Items in no ranking are left out.
        """
        with needs_extra("bayes"):
            import arviz

        active = self._roster.active
        values = {"score": self.draws[:, :, active]}
        if self._family.has_level:
            values["theta"] = expit(self._parameters(slice(None))).reshape(self._log_draws.shape)
        coords = {"item": [self.items[item] for item in active]}
        groups = values if arviz.__version__.startswith("0.") else {"posterior": values}
        return arviz.from_dict(groups, coords=coords, dims={name: ["item"] for name in values})

    def save(self, path: FilePath) -> None:
        """Write a file that `plackett.load` opens, in this release and every later one."""
        from plackett.results.saved.posterior import save_posterior

        save_posterior(self, path)

    def _facts(self) -> dict[str, Any]:
        return {
            "model": self.model,
            "method": "gibbs",
            "prior": self.prior,
            "errors": "posterior",
            "converged": self.converged,
            "iterations": self._levels.shape[1],
            "chains": self._levels.shape[0],
            "log_likelihood": number(self.log_likelihood),
            "parameters": {},
            "coefficients": {},
        }

    def _headline(self) -> str:
        draws = counted(len(self._uncertainty.draws), "draw") + ", poorly mixed" * (
            not self.converged
        )
        return f"{self.model} posterior of {super()._headline()}, {draws}"

    @classmethod
    def _restored(cls, document: Mapping[str, Any], arrays: Mapping[str, Any]) -> "Posterior":
        from plackett.results.saved.posterior import fields_of

        return cls(**fields_of(document, arrays))

    def __reduce__(self) -> tuple[Any, ...]:
        from plackett.results.saved.posterior import to_saved

        return Posterior._restored, to_saved(self)
