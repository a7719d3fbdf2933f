"""From the user's rankings and options to a `Timeline`."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from plackett.dynamics.learning import Learner, given_settings
from plackett.dynamics.settings import Settings
from plackett.dynamics.timeline import Timeline
from plackett.estimation.options import FitOptions
from plackett.estimation.preparing.in_memory import in_form_for
from plackett.estimation.preparing.omissions import halved_note, omitted
from plackett.io.side_tables.covariates import covariate_values, first_slots
from plackett.io.times.clock import Clock, read_times
from plackett.io.times.periods import Periods
from plackett.models.family import Family
from plackett.rankings.container import Rankings
from plackett.rankings.transforms import with_ties_halved
from plackett.support.errors import PlackettError
from plackett.support.limits import refuse_above
from plackett.support.notes import Note
from plackett.support.options import positive_number
from plackett.support.text import quoted
from plackett.support.types import Floats
from plackett.terms.effects import Effects, effects_of, listed
from plackett.terms.requested import ORDER_EFFECT, covariate_terms

_WIDEST = 100.0  # in log-odds: an initial spread, or the drift over the whole history
_DATES_FOR_A_STRAY, _MOST_STRAYS = 10, 3  # at each end of a history


@dataclass(frozen=True, eq=False)
class TrackOptions:
    """The keywords of `plackett.track`, which says what they mean."""

    time: str
    shared: FitOptions  # those that a plain fit takes too
    time_format: str | None = None
    drift: float | None = None
    initial_sd: float | None = None
    horizon: Any = None

    def __post_init__(self) -> None:
        if self.drift is not None:
            positive_number("--drift", self.drift, or_zero=True)
        if self.initial_sd is not None:
            sd = positive_number("--initial-sd", self.initial_sd)
            refuse_above(_WIDEST, np.ceil(sd), "for --initial-sd", advice="give it in log-odds")

    @classmethod
    def of(cls, given: dict[str, Any]) -> "TrackOptions":
        own = {name: given.pop(name) for name in ("time", *_OWN) if name in given}
        return cls(shared=FitOptions(**given), **own)

    def departures(self) -> dict[str, Any]:
        own = {name: value for name in _OWN if (value := getattr(self, name)) is not None}
        own = {k: float(v) if k in ("drift", "initial_sd") else str(v) for k, v in own.items()}
        return {"time": self.time, **own, **self.shared.departures()}

    @cached_property
    def learns(self) -> bool:
        return self.drift is None or self.initial_sd is None


_OWN = ("time_format", "drift", "initial_sd", "horizon")


def timeline_of(
    data: Rankings, times: Floats, effects: Sequence[Effects], options: FitOptions
) -> Timeline:
    """In the order of the data, which may be fixtures."""
    arrays = listed(data)._arrays.with_entries_apart()
    columns, _ = covariate_values(data, options.covariate_names)
    if options.order_effect:
        columns[ORDER_EFFECT] = first_slots(data, options.neutral)
    return Timeline(
        arrays,
        times,
        tuple(each.kind for each in effects),
        tuple(each.matrix for each in effects),
        tuple(columns),
        np.reshape(list(columns.values()), (len(columns), arrays.n_items)),
    )


def read_timeline(data: Rankings, options: TrackOptions) -> tuple[Timeline, Clock, list[Note]]:
    """Every ranking, in the order of the data."""
    shared = options.shared
    for flag, is_given in (("--cluster", data._cluster), ("--survey-weight", data._is_survey)):
        if is_given:
            raise PlackettError(
                f"scores that change over time cannot take {flag}, since their bands come from "
                "the model alone; leave it out"
            )
    shared.check_for(has_teams=data._teams is not None)
    clock, times, note = read_times(data, options.time, options.time_format)
    terms = covariate_terms(data, shared.covariate_names, shared.order_effect, shared.neutral)
    effects = effects_of(data, shared.effect_names, shared.team_score)
    notes = [*data.notes, note, *_stray_notes(times, clock), *terms.notes]
    notes += [note for each in effects for note in each.notes]
    return timeline_of(data, times, effects, shared), clock, list(dict.fromkeys(notes))


def _stray_notes(times: Floats, clock: Clock) -> Iterator[Note]:
    """A mistyped year or a placeholder sets the horizon, and the time of the last leaderboard."""
    dates = np.unique(times)
    few = min(len(dates) // _DATES_FOR_A_STRAY, _MOST_STRAYS)
    for ends, side in ((dates, "before"), (dates[::-1], "after")) if few else ():
        gaps = np.abs(np.diff(ends[: few + 1]))
        last = int(gaps.argmax())
        if gaps[last] > dates[-1 - few] - dates[few]:
            message = (
                f"{quoted(clock.column)} has {clock.text(ends[last])}, which is "
                f"{clock.duration(gaps[last])} {side} the bulk of its times. If that is a slip, "
                "mend it: it distorts the settings and the scores."
            )
            yield Note("stray-time", message, warning=True)


def informative(timeline: Timeline, options: FitOptions) -> tuple[Timeline, list[Note]]:
    """The rankings that say something, with ties as the options have them."""
    dropped, omissions = omitted(timeline.arrays, options)
    notes = omissions.notes(options)
    timeline = timeline.take(np.flatnonzero(~dropped)) if dropped.any() else timeline
    if options.ties == "half" and timeline.arrays.has_ties:
        halves, sources, ties = with_ties_halved(timeline.arrays)
        notes.append(halved_note(timeline.arrays.weights[ties].sum()))
        timeline = timeline.rearranged(halves, sources)
    return timeline, notes


def family_of(timeline: Timeline, options: FitOptions) -> tuple[Family, list[Note]]:
    family, notes = options.family_for(
        has_ties=timeline.arrays.has_ties, all_pairs=timeline.is_pairs
    )
    _refuse_idle_covariates(timeline, family)
    return family, notes


def suited(timeline: Timeline, family: Family) -> Timeline:
    """In the form that the family takes, or an error."""
    arrays = in_form_for(family, "ml", timeline.arrays)
    is_same = arrays is timeline.arrays
    return timeline if is_same else timeline.rearranged(arrays, np.arange(len(arrays)))


def _refuse_idle_covariates(timeline: Timeline, family: Family) -> None:
    arrays = timeline.arrays
    for name, values in zip(timeline.covariate_names, timeline.covariates, strict=True):
        firsts = values[0] if family.has_level else values[arrays.offsets[:-1]].repeat(arrays.sizes)
        if (values == firsts).all():
            raise PlackettError(
                f"{quoted(name)} is the same throughout every fitted ranking, so it puts no one "
                "ahead; leave it out"
            )


def periods_of(timeline: Timeline, clock: Clock, options: TrackOptions) -> Periods:
    if options.horizon is None:
        return Periods.suited_to(timeline.times, clock)
    if not options.learns:
        raise PlackettError(
            "--horizon is for learning the settings, and --drift with --initial-sd leaves none to "
            "learn; leave it out"
        )
    periods = Periods.parse(options.horizon, clock, "--horizon")
    return periods if clock.is_calendar else periods.starting(float(timeline.times[0]))


def settings_of(learner: Learner, options: TrackOptions) -> Settings:
    timeline, periods, drift = learner.timeline, learner.periods, options.drift
    span = timeline.times[-1] - timeline.times[0]
    if drift is not None and drift * np.sqrt(span) > _WIDEST:
        raise PlackettError(
            f"--drift {drift:g} would move a score by about {drift * np.sqrt(span):,.0f} over this "
            "history; give it in log-odds, for a year or for one unit of a plain number"
        )
    if drift is not None and options.initial_sd is not None:
        return given_settings(timeline, periods, float(drift), float(options.initial_sd))
    first, last = periods.numbers(timeline.times[[0, -1]])
    if first == last:
        where = f"one period of {periods}" if span else "one time"
        advice = "use a shorter --horizon" if span else "use fit for fixed scores"
        raise PlackettError(
            f"the rankings to learn from all fall in {where}, so no forecast can be tried; "
            f"{advice}, or give --drift and --initial-sd"
        )
    return learner.learnt() if drift is None else learner.plain(float(drift))
