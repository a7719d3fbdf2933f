"""A history's tables: the leaderboard at a time, the paths, and the changes between two times."""

from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np
import polars as pl

from plackett.dynamics.paths import Paths
from plackett.dynamics.standings import Standings
from plackett.inference.covariance.rank_intervals import NORMAL_QUANTILE
from plackett.inference.covariance.standard_errors import Errors
from plackett.inference.covariance.uncertainty import FromCovariance
from plackett.rankings.graphs import Partition
from plackett.rankings.roster import Roster
from plackett.results.contrast import Contrast
from plackett.results.effect_boards import EffectBoard
from plackett.results.view import View
from plackett.support.errors import PlackettError
from plackett.support.scales import SCALES
from plackett.support.text import quoted
from plackett.support.threads import thread_pool
from plackett.support.types import Floats, Ints, Label

if TYPE_CHECKING:
    from plackett.results.dated.history import History


@dataclass(frozen=True, eq=False)
class Boards:
    """Of one kind of effect."""

    history: "History"
    standings: Standings

    @cached_property
    def roster(self) -> Roster:
        standings = self.standings
        labels = standings.fitted.timeline.kinds[standings.kind].labels
        return Roster(labels, np.arange(len(labels)), Partition(standings.components))

    @cached_property
    def _paths(self) -> Paths:
        return Paths(self.standings)

    def _require_seen(self, effect: int, time: float) -> None:
        visits, clock = self.standings.visits, self.history._clock
        if time < (first := visits.times[np.searchsorted(visits.owners, effect)]):
            raise PlackettError(
                f"{quoted(self.roster.labels[effect])} first takes part at {clock.text(first)}, so "
                f"has no score at {clock.text(time)}; name a later time"
            )

    def at(self, time: float) -> EffectBoard:
        history, standings = self.history, self.standings
        if time < (first := standings.visits.times.min()):
            raise PlackettError(
                f"no one takes part before {history._clock.text(first)}, so there is no "
                f"leaderboard at {history._clock.text(time)}; name a later time"
            )
        effects, counts = standings.active(time)
        labels = tuple(self.roster.labels[effect] for effect in effects.tolist())
        partition, timeline = standings.partition(effects), standings.fitted.timeline
        board = EffectBoard(
            name=f"{timeline.kinds[standings.kind].name} at {history._clock.text(time)}",
            converged=history.converged,
            scale=history.scale,
            n_rankings=float(timeline.arrays.weights[timeline.times <= time].sum()),
            _roster=Roster(labels, np.arange(len(labels)), partition),
            _uncertainty=FromCovariance(
                standings.scores(effects, time),
                partition,
                lambda: Errors(standings.covariance(effects, time)),
                history._threads,
            ),
            _counts=counts,
            _held=standings.one_sided[effects],
            _notes=tuple(note for note in history.notes if note.warning and note.code != "anchor"),
        )
        anchor = None if standings.kind else history._options.get("anchor")
        return board._viewed_if_anchored(View.of(history.scale, anchor))

    def contrast(self, first: Label, second: Label, time: float) -> Contrast:
        one, other = self.roster.places_of([first, second]).tolist()
        for effect in (one, other):
            self._require_seen(effect, time)
        with thread_pool(self.history._threads):
            gap, variance = self.standings.gap(one, other, time)
        found = self._intervals("gap", np.array([gap]), np.array([variance]))
        return Contrast(*(float(column[0]) for column in found.values()))

    def _intervals(self, name: str, values: Floats, variances: Floats) -> dict[str, Floats]:
        origin, unit = SCALES[self.history.scale]
        values, errors = origin * (name == "score") + unit * values, unit * np.sqrt(variances)
        margins = NORMAL_QUANTILE * errors
        return {name: values, "se": errors, "lower": values - margins, "upper": values + margins}

    def _labels(self, effects: Ints) -> pl.Series:
        return pl.Series("item", self.roster.labels).gather(effects)

    def visits_of(self, effects: Ints) -> Ints:
        owners = self.standings.visits.owners
        ends = zip(
            *(np.searchsorted(owners, effects, side) for side in ("left", "right")), strict=True
        )
        return np.concatenate([np.arange(*span) for span in ends])

    def paths(self, chosen: Ints | None = None) -> pl.DataFrame:
        """At these visits, or at all."""
        visits = self.standings.visits
        chosen = np.arange(len(visits.owners)) if chosen is None else chosen
        with thread_pool(self.history._threads):
            columns = self._intervals("score", *self._paths.at(chosen))
        times = self.history._clock.series("time", visits.times[chosen])
        return pl.DataFrame({"item": self._labels(visits.owners[chosen]), "time": times, **columns})

    def lately(self, time: float) -> float:
        """A year before this time, or less in a short history."""
        standings = self.standings
        span = time - standings.fitted.timeline.times[0]
        return self.history._clock.rounded_down(time - min(standings.year, span / 4))

    def changes(self, since: float, until: float) -> pl.DataFrame:
        with thread_pool(self.history._threads):
            effects, *moves = self.standings.changes(since, until)
        frame = pl.DataFrame({"item": self._labels(effects), **self._intervals("change", *moves)})
        return frame.sort("change", descending=True, maintain_order=True)
