"""`Leaderboard`: labels, scores and their uncertainty. Every result that ranks items is one."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from plackett.estimation.preparing.dataset import Dataset
from plackett.inference.covariance.rank_intervals import ranks_of
from plackett.inference.covariance.uncertainty import Uncertainty
from plackett.rankings.roster import Roster
from plackett.results.contrast import Contrast
from plackett.results.tabular import Tabular
from plackett.support.notes import Note, as_documents
from plackett.support.scales import SCALES
from plackett.support.text import counted, shortened
from plackett.support.types import Bools, Floats, Label

if TYPE_CHECKING:
    import polars as pl

_WHOLE_COLUMNS = ("component", "rank", "rank_lower", "rank_upper")
_LEADERS, _FEW_RANKINGS = 10, 10


def number(value: float | None) -> float | None:
    """A plain float, or None for a value that does not exist."""
    return float(value) if value is not None and math.isfinite(value) else None


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Leaderboard(Tabular):
    scale: str
    n_rankings: float
    _roster: Roster
    _uncertainty: Uncertainty
    _counts: Floats  # for each label, the weight of the rankings that hold it
    _held: Bools | None  # for each place; None if a saved file does not say
    _notes: tuple[Note, ...]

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
        return self._shown(self._uncertainty.scores)

    @property
    def notes(self) -> tuple[Note, ...]:
        """What was assumed or changed. Those about the errors join once the errors are known."""
        return (*self._notes, *self._uncertainty.notes)

    @property
    def quasi_se_error(self) -> float | None:
        """The worst relative error of a gap's standard error taken from two `quasi_se`."""
        return number(self._uncertainty.margins.quasi_se_error)

    def _shown(self, log_scores: Floats) -> Floats:
        """On the scale, and with the last axis over all the labels."""
        origin, unit = SCALES[self.scale]
        scores = log_scores.view() if (origin, unit) == (0, 1) else origin + unit * log_scores
        scores = scores if scores.shape[-1] == self.n_items else self._roster.filled(scores)
        scores.flags.writeable = False
        return scores

    def _own_columns(self) -> Mapping[str, Floats]:
        """Those that a kind of result adds to the table, with a value for each place."""
        return {}

    def table(self) -> "pl.DataFrame":
        """The leaderboard: by component, then best first, and then any items with no score.

        The columns are item, component, rank, score, se, lower, upper, rank_lower, rank_upper, n
        and quasi_se; theta in the geometric models; a posterior's theta_se, ess and r_hat; and
        held, which is true where only a prior or a bound keeps the score finite. Intervals are
        95%, and the rank intervals hold for all items at once.
        """
        import polars as pl

        roster, filled, unit = self._roster, self._roster.filled, SCALES[self.scale].unit
        (scores, se, lower, upper), margins = self._uncertainty.intervals, self._uncertainty.margins
        columns = {
            "component": filled(roster.partition.labels + 1.0),
            "rank": filled(1.0 * ranks_of(scores, roster.partition)),
            "score": self.scores,
            "se": unit * filled(se),
            "lower": self._shown(lower),
            "upper": self._shown(upper),
            "rank_lower": filled(margins.rank_lower),
            "rank_upper": filled(margins.rank_upper),
            "n": self._counts,
            "quasi_se": unit * filled(margins.quasi_se),
            **{name: filled(values) for name, values in self._own_columns().items()},
            "held": filled(np.nan if self._held is None else 1.0 * self._held),
        }
        kinds: dict[str, Any] = {**dict.fromkeys(_WHOLE_COLUMNS, pl.Int64), "held": pl.Boolean}
        if ((self._counts % 1 == 0) & (abs(self._counts) < 2**53)).all():
            kinds["n"] = pl.Int64
        order = np.lexsort((columns["rank"], columns["component"]))
        series = [
            pl.Series(name, values[order], nan_to_null=True).cast(kinds.get(name, pl.Float64))
            for name, values in columns.items()
        ]
        return pl.DataFrame([pl.Series("item", roster.labels).gather(order), *series])

    def contrast(self, first: Label, second: Label) -> Contrast:
        """The first item's score less the second's. They must share a component."""
        one, other = self._roster.places_of([first, second])
        estimate, *rest = SCALES[self.scale].unit * self._uncertainty.gap(one, other)
        return Contrast(float(estimate), *map(number, rest))

    def to_dict(self) -> dict[str, Any]:
        """What `--format json` prints."""
        rows = self.table().to_dicts()  # First, so that the notes about errors are there.
        return {
            **self._facts(),
            "scale": self.scale,
            "n_items": self.n_items,
            "n_rankings": int(self.n_rankings) if self.n_rankings % 1 == 0 else self.n_rankings,
            "quasi_se_error": self.quasi_se_error,
            "notes": as_documents(self.notes),
            "items": rows,
        }

    def _facts(self) -> dict[str, Any]:
        """The keys that a kind of result adds to its JSON."""
        return {}

    def _headline(self) -> str:
        return f"{counted(self.n_items, 'item')} from {counted(self.n_rankings, 'ranking')}"


def thin_leader_notes(dataset: Dataset, scores: Floats, *, may_learn: bool = False) -> list[Note]:
    roster = dataset.roster
    partition, counts = roster.partition, dataset.counts[roster.active]
    thin = partition.are_scant(counts, _FEW_RANKINGS)
    if not thin.any():
        return []
    ranks = ranks_of(scores, partition)
    lucky = np.flatnonzero(
        thin & (ranks <= np.minimum(_LEADERS, partition.spread(partition.sizes + 1.0) // 2))
    )
    named = [
        f"{shortened(roster.scored[place])} (rank {ranks[place]}, "
        f"{counted(round(counts[place], 2), 'ranking')})"
        for place in lucky[np.lexsort((ranks[lucky], partition.labels[lucky]))][: 2 * _LEADERS]
    ]
    message = (
        f"Near the top on so few results that it may be luck: {', '.join(named)}. Go by the "
        f"intervals{', or use --prior learn, which draws such scores in' * may_learn}."
    )
    return [Note("thin-leaders", message)] if named else []
