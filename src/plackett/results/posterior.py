"""`Posterior`: draws of the scores, their leaderboard and their predictions."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
from scipy.special import expit

from plackett.inference.covariance.uncertainty import Margins
from plackett.models.registry import MODELS
from plackett.results.contrast import Contrast, HeadToHead
from plackett.results.fit import number
from plackett.results.roster import Roster, checked_field
from plackett.results.scales import SCALES
from plackett.results.tabular import Tabular
from plackett.sampling.diagnostics import Mixing, column_blocks
from plackett.sampling.draws import Spread, margins_of, rank_shares, ranks_in, spread_of
from plackett.support.extras import needs_extra
from plackett.support.files import FilePath
from plackett.support.notes import Note, as_documents
from plackett.support.text import counted
from plackett.support.types import Floats, Ints, Label

if TYPE_CHECKING:
    import polars as pl

    from plackett.inference.prediction.field import Prediction


@dataclass(frozen=True, eq=False, repr=False)
class Posterior(Tabular):
    """Draws of the scores, from `plackett.sample` or `plackett.load`; the constructor is private.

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

    model: str
    prior: str
    scale: str
    converged: bool
    n_rankings: float
    log_likelihood: float
    notes: tuple[Note, ...]
    _roster: Roster
    _log_draws: Floats  # (chains, draws, places): centred scores
    _levels: Floats  # (chains, draws, components): the mean of η, or 0 for `luce`
    _mixing: Mixing
    _counts: Floats  # the weight of the rankings that hold each item

    @property
    def items(self) -> tuple[Label, ...]:
        """The labels, in the data's order."""
        return self._roster.labels

    @property
    def n_items(self) -> int:
        return len(self.items)

    @cached_property
    def scores(self) -> Floats:
        """Posterior means, in the order of `items`; NaN for an item in no ranking."""
        return self._shown(self._means)

    @cached_property
    def draws(self) -> Floats:
        """Scores of shape (chains, draws, items), each draw centred within each component."""
        return self._shown(self._log_draws)

    @property
    def quasi_se_error(self) -> float | None:
        """The worst relative error of a gap's standard deviation taken from two `quasi_se`."""
        return number(self._margins.quasi_se_error)

    def _for_labels(self, values: Floats) -> Floats:
        if values.shape[-1] == self.n_items:
            return values.view()
        whole = np.full((*values.shape[:-1], self.n_items), np.nan)
        whole[..., self._roster.active] = values
        return whole

    def _shown(self, log_scores: Floats) -> Floats:
        origin, unit = SCALES[self.scale]
        scores = self._for_labels(log_scores if self.scale == "log" else origin + unit * log_scores)
        scores.flags.writeable = False
        return scores

    @property
    def _pooled(self) -> Floats:
        return self._log_draws.reshape(-1, len(self._roster.active))

    def _parameters(self, places: Ints | slice) -> Floats:
        """The model's own parameters, with a row for each draw."""
        levels = self._levels.reshape(len(self._pooled), -1)
        own = MODELS[self.model].sign * self._pooled[:, places]
        return own + levels[:, self._roster.partition.labels[places]]

    @cached_property
    def _means(self) -> Floats:
        return self._pooled.mean(axis=0)

    @cached_property
    def _spread(self) -> Spread:
        return spread_of(self._pooled)

    @cached_property
    def _margins(self) -> Margins:
        return margins_of(self._pooled, self._roster.partition)

    @cached_property
    def _theta(self) -> Floats:
        """The mean and the standard deviation of each θ."""
        blocks = (expit(self._parameters(block)) for block in column_blocks(*self._pooled.shape))
        return np.hstack([[theta.mean(axis=0), theta.std(axis=0, ddof=1)] for theta in blocks])

    def table(self) -> "pl.DataFrame":
        """The leaderboard, with the columns of `Fit.table` and then ess and r_hat.

        score and se are the posterior mean and standard deviation, as are theta and theta_se in
        the geometric models. Intervals are central and hold 95% of the draws; the rank intervals
        do so for all items at once.
        """
        filled, unit = self._roster.filled, SCALES[self.scale].unit
        columns = {
            "score": self.scores,
            "se": unit * filled(self._spread.sd),
            "lower": self._shown(self._spread.lower),
            "upper": self._shown(self._spread.upper),
            "rank_lower": filled(self._margins.rank_lower),
            "rank_upper": filled(self._margins.rank_upper),
            "n": self._counts,
            "quasi_se": unit * filled(self._margins.quasi_se),
        }
        if MODELS[self.model].has_level:
            columns["theta"], columns["theta_se"] = map(filled, self._theta)
        columns |= {"ess": filled(self._mixing.ess), "r_hat": filled(self._mixing.r_hat)}
        return self._roster.leaderboard(self._means, columns)

    def contrast(self, first: Label, second: Label) -> Contrast:
        """The first item's score less the second's: its mean, deviation and central interval."""
        one, other = self._roster.places_of([first, second])
        gaps = SCALES[self.scale].unit * (self._pooled[:, [one]] - self._pooled[:, [other]])
        spread = spread_of(gaps)
        return Contrast(gaps.mean().item(), *(x.item() for x in vars(spread).values()))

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
        ranks = ranks_in(self._pooled, self._roster.partition)
        places, rank, shares = rank_shares(ranks, np.lexsort((-self._means, components)))
        items = pl.Series(self.items).gather(self._roster.active[places])
        component = components[places].astype(np.int64) + 1
        return pl.DataFrame(
            {"item": items, "component": component, "rank": rank, "probability": shares}
        )

    def _prediction(self, items: object) -> "tuple[list[Label], Prediction]":
        from plackett.inference.prediction.field import predict_draws

        places = self._roster.places_of(checked_field(items))
        labels = list(map(self._roster.label_at, places))
        return labels, predict_draws(self.model, self._parameters(places))

    def predict(self, items: Iterable[Label]) -> "pl.DataFrame":
        """How a ranking of two or more items would turn out, averaged over the draws.

        Returns
        -------
        polars.DataFrame
            item; win, with a tie for first replayed among those tied; share_first, the chance of
            being in the first bucket; and expected_rank.
        """
        from plackett.results.prediction import prediction_table

        return prediction_table(*self._prediction(items))

    def head_to_head(self, first: Label, second: Label) -> HeadToHead:
        """The chances that the first item wins, ties and loses, averaged over the draws."""
        from plackett.results.prediction import head_to_head_of

        return head_to_head_of(self._prediction([first, second])[1])

    def to_arviz(self) -> Any:
        """A `DataTree` for ArviZ 1, or `InferenceData` for ArviZ 0; it needs the `bayes` extra.

        The posterior group has `score`, and `theta` in the geometric models, along the dimension
        `item`. Items in no ranking are left out.
        """
        with needs_extra("bayes"):
            import arviz

        active = self._roster.active
        values = {"score": self.draws[:, :, active]}
        if MODELS[self.model].has_level:
            values["theta"] = expit(self._parameters(slice(None))).reshape(self._log_draws.shape)
        coords = {"item": [self.items[item] for item in active]}
        groups = values if arviz.__version__.startswith("0.") else {"posterior": values}
        return arviz.from_dict(groups, coords=coords, dims={name: ["item"] for name in values})

    def save(self, path: FilePath) -> None:
        """Write a file that `plackett.load` opens, in this release and every later one."""
        from plackett.results.saved.posterior import save_posterior

        save_posterior(self, path)

    def to_dict(self) -> dict[str, Any]:
        """What `plackett sample --format json` prints; iterations are the draws of each chain."""
        return {
            "model": self.model,
            "method": "gibbs",
            "prior": self.prior,
            "errors": "posterior",
            "scale": self.scale,
            "converged": self.converged,
            "iterations": self._log_draws.shape[1],
            "chains": self._log_draws.shape[0],
            "n_items": self.n_items,
            "n_rankings": int(self.n_rankings) if self.n_rankings % 1 == 0 else self.n_rankings,
            "log_likelihood": number(self.log_likelihood),
            "quasi_se_error": self.quasi_se_error,
            "notes": as_documents(self.notes),
            "parameters": {},
            "coefficients": {},
            "items": self.table().to_dicts(),
        }

    def _headline(self) -> str:
        sizes = f"{counted(self.n_items, 'item')} from {counted(self.n_rankings, 'ranking')}"
        draws = counted(len(self._pooled), "draw") + ("" if self.converged else ", poorly mixed")
        return f"{self.model} posterior of {sizes}, {draws}"

    def __reduce__(self) -> tuple[Any, ...]:
        from plackett.results.saved.posterior import from_saved, to_saved

        return from_saved, to_saved(self)
