"""`Leaderboard`: labels, scores and their uncertainty. Every result that ranks items is one."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import chain
from typing import TYPE_CHECKING, Any, Self, cast

import numpy as np
from scipy.special import expit

from plackett.estimation.preparing.dataset import Dataset
from plackett.inference.covariance.rank_intervals import ranks_of
from plackett.inference.covariance.references import gaps_from, share_intervals, shares_of
from plackett.inference.covariance.uncertainty import FromCovariance, Uncertainty
from plackett.rankings.graphs import Partition
from plackett.rankings.roster import Roster
from plackett.results.contrast import Contrast
from plackett.results.tabular import Tabular
from plackett.results.view import SHARE, View
from plackett.support.errors import PlackettError
from plackett.support.notes import Note, as_documents
from plackett.support.scales import SCALES
from plackett.support.text import counted, shortened
from plackett.support.types import Bools, Floats, Label

if TYPE_CHECKING:
    import polars as pl

_WHOLE_COLUMNS = ("component", "rank", "rank_lower", "rank_upper")
ANCHOR_COLUMNS = ("beats_anchor", "beats_anchor_lower", "beats_anchor_upper")
_LEADERS, _FEW_RANKINGS = 10, 10
_PLAIN = View()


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
    _view: View = _PLAIN  # Only an uncertainty that is a `FromCovariance` may have another.

    @property
    def items(self) -> tuple[Label, ...]:
        """The labels, in the data's order."""
        return self._roster.labels

    @property
    def n_items(self) -> int:
        return len(self.items)

    @cached_property
    def scores(self) -> Floats:
        """The table's, in the order of `items`; NaN for an item in no ranking.

        Without an anchor or shares, they are centred within each component.
        """
        scores, partition = self._uncertainty.scores, self._roster.partition
        if self.scale == SHARE:
            scores = 100 * shares_of(scores, partition, self._is_ranked)
        elif self._anchor is not None:
            scores = scores - self._is_anchored * scores[self._anchor[0]]
        return self._shown(scores)

    @property
    def _unit(self) -> float:
        """One log-odds, on the scale of gaps."""
        return SCALES[View(self.scale).gap_scale].unit

    @cached_property
    def _anchor(self) -> tuple[int, float] | None:
        return self._view.anchor_in(self._roster)

    @property
    def _is_anchored(self) -> Bools:
        labels = self._roster.partition.labels
        return labels == (-1 if self._anchor is None else labels[self._anchor[0]])

    @property
    def _is_ranked(self) -> Bools:
        return self._view.ranked(self._counts[self._roster.active])

    def _viewed(self, view: View) -> Self:
        """A threshold of the user's own takes the place of the note on thin leaders."""
        notes = [n for n in self._notes if not (view.min_rankings and n.code == "thin-leaders")]
        notes += view.notes_for(self._roster, self._counts[self._roster.active], self._held)
        return replace(self, scale=view.scale, _view=view, _notes=tuple(notes))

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
        origin, unit = SCALES[View(self.scale).gap_scale]
        scores = log_scores.view() if (origin, unit) == (0, 1) else origin + unit * log_scores
        if self._anchor is not None:
            scores = np.where(self._is_anchored, self._anchor[1] + unit * log_scores, scores)
        scores = scores if scores.shape[-1] == self.n_items else self._roster.filled(scores)
        scores.flags.writeable = False
        return scores

    def _viewed_if_anchored(self, view: View) -> Self:
        """For one of several boards, which may lack the anchor and is then still shown."""
        try:
            view.anchor_in(self._roster)
        except PlackettError:
            message = "The anchor is not on this board, so its scores are gaps from their average."
            noted = replace(self, _notes=(*self._notes, Note("anchor", message, warning=True)))
            return noted._viewed(replace(view, anchor=None))
        return self._viewed(view)

    def _intervals(self) -> dict[str, Floats]:
        """For each place, on the scale: se, lower and upper, and the chances against an anchor."""
        uncertainty, chances = cast(FromCovariance, self._uncertainty), {}
        if self.scale == SHARE:
            found = 100 * share_intervals(uncertainty, self._is_ranked)
        elif self._anchor is None:
            found = uncertainty.intervals
        else:
            found = gaps_from(uncertainty, self._anchor[0])
            beats = np.where(self._is_anchored, expit(found[[0, 2, 3]]), np.nan)
            chances = dict(zip(ANCHOR_COLUMNS, beats, strict=True))
        lower, upper = (self._shown(end)[self._roster.active] for end in found[2:])
        return {"se": self._unit * found[1], "lower": lower, "upper": upper, **chances}

    def _ranks(self) -> Floats:
        """Rows for each place's rank and its interval, among those that have enough results."""
        uncertainty, places = self._uncertainty, np.flatnonzero(self._is_ranked)
        if len(places) == len(uncertainty.scores):
            ends = uncertainty.margins.rank_lower, uncertainty.margins.rank_upper
            return np.array([ranks_of(uncertainty.scores, self._roster.partition), *ends])
        rest = Partition(np.unique(self._roster.partition.labels[places], return_inverse=True)[1])
        ranks = np.full((3, len(uncertainty.scores)), np.nan)
        ranks[0, places] = ranks_of(uncertainty.scores[places], rest)
        ranks[1:, places] = cast(FromCovariance, uncertainty).rank_intervals_among(places, rest)
        return ranks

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
        return joined_tables([self])

    def _sorted_columns(self) -> tuple[list[Label], dict[str, Floats]]:
        roster, filled, margins = self._roster, self._roster.filled, self._uncertainty.margins
        (rank, rank_lower, rank_upper), found = self._ranks(), self._intervals()
        columns = {
            "component": filled(roster.partition.labels + 1.0),
            "rank": filled(rank),
            "score": self.scores,
            **{name: filled(found.pop(name)) for name in ("se", "lower", "upper")},
            "rank_lower": filled(rank_lower),
            "rank_upper": filled(rank_upper),
            "n": self._counts,
            "quasi_se": filled(margins.quasi_se) * (np.nan if self.scale == SHARE else self._unit),
            **{name: filled(values) for name, values in {**self._own_columns(), **found}.items()},
            "held": filled(np.nan if self._held is None else 1.0 * self._held),
        }
        keys = filled(np.where(np.isnan(rank), -self._uncertainty.scores, rank))
        order = np.lexsort((keys, columns["component"], np.isnan(columns["rank"])))
        labels = [roster.labels[item] for item in order.tolist()]
        return labels, {name: values[order] for name, values in columns.items()}

    def contrast(self, first: Label, second: Label) -> Contrast:
        """The first item's score less the second's. They must share a component."""
        one, other = self._roster.places_of([first, second])
        estimate, *rest = self._unit * self._uncertainty.gap(one, other)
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


def joined_tables(boards: Sequence[Leaderboard]) -> "pl.DataFrame":
    """One after another, in one frame, which costs more to make than a small board's errors."""
    import polars as pl

    labels, parts = zip(*(board._sorted_columns() for board in boards), strict=True)
    columns = {  # A group that lacks the anchor lacks its columns.
        name: np.concatenate([part.get(name, np.nan * part["n"]) for part in parts])
        for name in max(parts, key=len)
    }
    kinds: dict[str, Any] = {**dict.fromkeys(_WHOLE_COLUMNS, pl.Int64), "held": pl.Boolean}
    if ((columns["n"] % 1 == 0) & (abs(columns["n"]) < 2**53)).all():
        kinds["n"] = pl.Int64
    series = [
        pl.Series(name, values, nan_to_null=True).cast(kinds.get(name, pl.Float64))
        for name, values in columns.items()
    ]
    return pl.DataFrame([pl.Series("item", list(chain.from_iterable(labels))), *series])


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
