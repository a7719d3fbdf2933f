"""Learning a history's settings, by how well they would have forecast it a period ahead.

Three models are tuned: scores that never change, scores that drift, and scores with everything.
A larger one is taken only if it does better than chance would let it, and then loses each part
that does not earn its place.
"""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy.special import chdtri

from plackett.dynamics.careers import MEASURES
from plackett.dynamics.events import Events, events_of
from plackett.dynamics.filter import Filter
from plackett.dynamics.settings import Settings
from plackett.dynamics.timeline import Timeline
from plackett.dynamics.tuning import Knob, Tuned, tuned
from plackett.io.times.periods import Periods
from plackett.models.family import Family
from plackett.priors.chains import Motion
from plackett.rankings.arrays import TIED
from plackett.support.progress import progress

Key = tuple[int, str]  # a kind of effect, and a field of its `Motion` or a measure of a career
Knobs = dict[Key, Knob]

_TIE = (0, "tie")
_NO_TIES = -40.0
_FALSE_ALARMS = 0.05
_MOST_STEPS = 500  # in a history, for the usual rates: a short horizon makes scores move no faster
_WORTH_KEEPING = 2.0  # in log-likelihood
_LEAST_BREAK, _LEAST_SEASONS = 4 / 52, 2.5  # in years


def given_settings(timeline: Timeline, periods: Periods, drift: float, sd: float) -> Settings:
    drifting = _drifting(timeline)
    kinds = range(len(timeline.kinds))
    return Settings(tuple(Motion(sd, drift * (kind in drifting)) for kind in kinds), periods)


def _drifting(timeline: Timeline) -> list[int]:
    """An interaction, such as a player on clay, is a fixed offset."""
    return [number for number, kind in enumerate(timeline.kinds) if len(kind.columns) == 1]


@dataclass(frozen=True, eq=False)
class Learner:
    timeline: Timeline
    family: Family
    periods: Periods
    is_calendar: bool
    initial_sd: float | None = None  # if the user gave it

    @cached_property
    def _events(self) -> Events:
        return events_of(self.timeline, self.periods, self.family)

    @cached_property
    def _break_time(self) -> float | None:
        """The middle of the stretch of the year in which nothing is ever played."""
        dates = self.timeline.dates
        phases = np.unique(dates % 1)
        quiet = np.diff(phases, append=phases[0] + 1)
        usual = float(np.median(np.diff(dates))) if len(dates) > 1 else np.inf
        has_seasons = self.is_calendar and dates[-1] - dates[0] >= _LEAST_SEASONS
        if not has_seasons or quiet.max() < max(_LEAST_BREAK, 2 * usual):
            return None
        return float((phases[quiet.argmax()] + quiet.max() / 2) % 1)

    def _settings(self, values: Mapping[Key, float]) -> Settings:
        motions = []
        for number in range(len(self.timeline.kinds)):
            own = {name: value for (kind, name), value in values.items() if kind == number}
            own = {name: value for name, value in own.items() if name not in (*MEASURES, "tie")}
            if self.initial_sd is not None:
                own["initial_sd"] = self.initial_sd
            if "form_time" in own:  # Form that faded within the horizon would be only noise.
                own["form_time"] += self.periods.length
            if "jump" in own:
                own["break_time"] = self._break_time or 0.0
            motions.append(Motion(**own))
        career = tuple(values.get((0, name), 0.0) for name in MEASURES)
        return Settings(tuple(motions), self.periods, career)

    def _losses(self, like: Mapping[Key, float]) -> Callable[[Mapping[Key, float]], np.ndarray]:
        """For values with these keys, or fewer."""
        run = Filter.of(self.timeline, self._events, self._settings(like).motions)
        shares = self._events.shares
        return lambda v: shares * run.losses(self._settings(v), v.get(_TIE, _NO_TIES))

    def _tuned(
        self, knobs: Knobs, start: Mapping[Key, float], fixed: Mapping[Key, float] | None = None
    ) -> Tuned[Key]:
        fixed = dict(fixed or {})
        losses = self._losses({key: knob.usual for key, knob in knobs.items()} | fixed)
        with progress("Learning the settings") as advance:
            found = tuned(
                lambda values: losses(values | fixed), knobs, start, advance, self._events.shares
            )
        return Tuned(found.values | fixed, found.loss)

    @cached_property
    def _plain_knobs(self) -> Knobs:
        arrays, kinds = self.timeline.arrays, range(len(self.timeline.kinds))
        knobs = {(kind, "initial_sd"): Knob(0.5 if kind else 1.0) for kind in kinds}
        knobs = knobs if self.initial_sd is None else {}
        if self.family.takes_ties and arrays.has_ties:
            tied = np.repeat(arrays.weights, arrays.sizes) @ (arrays.marks == TIED)
            if self._events.are_margins:
                odds = 2 * tied / (arrays.weights.sum() - tied + 0.5)
            else:  # An item has about as many chances to join a bucket as it has rivals above it.
                odds = 2 * tied / (arrays.weights @ (arrays.sizes * (arrays.sizes - 1.0)))
            knobs[_TIE] = Knob(float(np.log(odds)), is_scale=False)
        return knobs

    def _worth_tuning(self, names: Iterable[str]) -> Knobs:
        """The measures of a career that ever differ within a ranking."""
        events, knobs = self._events, {}
        for name in names:
            row = events.measures[MEASURES.index(name)]
            usual = (
                0
                if events.are_margins
                else row[events.offsets[:-1]].repeat(np.diff(events.offsets))
            )
            if (np.abs(row - usual) > 1e-9).any():
                knobs[0, name] = Knob(0.0, is_scale=False)
        return knobs

    def plain(self, drift: float) -> Settings:
        """At this drift, with nothing added."""
        fixed = {(kind, "drift"): drift for kind in _drifting(self.timeline)}
        return self._settings(self._tuned(self._plain_knobs, {}, fixed).values)

    def static(self) -> Settings:
        return self._settings(self._tuned(self._plain_knobs, {}).values)

    def learnt(self) -> Settings:
        arrays, drifting = self.timeline.arrays, _drifting(self.timeline)
        length = max(self.periods.length, float(np.ptp(self.timeline.dates)) / _MOST_STEPS)
        still = self._plain_knobs | self._worth_tuning(["newcomer"])
        # In pairs such noise only rescales the scores, and copies of a ranking would share it.
        if arrays.longest > 2 and (arrays.weights == 1).all():
            still |= {(kind, "day_sd"): Knob(0.3) for kind in drifting}
        drifts = still | {(kind, "drift"): Knob(0.15 / np.sqrt(length)) for kind in drifting}
        everything = drifts | self._worth_tuning(["experience", "absence"])
        everything |= {(0, "form_sd"): Knob(0.2), (0, "form_time"): Knob(2 * length)}
        if self._break_time is not None:
            everything |= {(kind, "jump"): Knob(0.2) for kind in drifting}
        knobs, start = still, self._tuned(still, {})
        null = best = start
        # A variance cannot be negative, so chance favours a drift only half as often as χ² says.
        for larger, level in ((drifts, 2 * _FALSE_ALARMS), (everything, _FALSE_ALARMS)):
            start = self._tuned(larger, start.values)
            if 2 * (best.loss - start.loss) > chdtri(len(larger) - len(knobs), level):
                knobs, best = larger, start
        kept = self._pruned(knobs, best)
        if len(kept) < len(knobs):
            best = self._tuned(kept, best.values)
        evidence = null.loss - min(best.loss, start.loss)
        return replace(self._settings(best.values), evidence=evidence)

    def _pruned(self, knobs: Knobs, best: Tuned[Key]) -> Knobs:
        losses, values, loss = self._losses(best.values), best.values, best.loss
        for key in [key for key in knobs if key[1] in (*MEASURES, "form_sd", "jump", "day_sd")]:
            gone = (key, (0, "form_time")) if key[1] == "form_sd" else (key,)
            without = {other: value for other, value in values.items() if other not in gone}
            if (trial := float(losses(without).sum())) < loss + _WORTH_KEEPING:
                values, loss = without, trial
        return {key: knob for key, knob in knobs.items() if key in values}
