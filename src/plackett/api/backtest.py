"""`plackett.backtest`."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from plackett.dynamics import preparing
from plackett.dynamics.backtest import Fixtures, Systems
from plackett.dynamics.learning import Learner
from plackett.dynamics.preparing import TrackOptions
from plackett.dynamics.smoothed import smoothed
from plackett.dynamics.timeline import Timeline
from plackett.estimation.preparing.omissions import omitted
from plackett.inference.prediction.forecasts import MAX_FIELD
from plackett.io.times.clock import Clock
from plackett.io.times.periods import Periods
from plackett.rankings.arrays import TIED
from plackett.rankings.container import Rankings, require_rankings
from plackett.results.dated.backtest import Backtest
from plackett.results.dated.settings import explained, loose_notes, settings_notes
from plackett.support.errors import PlackettError
from plackett.support.limits import refuse_above
from plackett.support.notes import Note, warn
from plackett.support.text import counted, quoted
from plackett.support.threads import thread_pool

MAX_PERIODS = 2000
_FEW_PERIODS = 5
_USUAL_PAST = 2 / 3  # of the rankings


def backtest(
    data: Rankings,
    *,
    time: str,
    start: Any = None,
    every: Any = None,
    time_format: str | None = None,
    drift: float | None = None,
    initial_sd: float | None = None,
    horizon: Any = None,
    model: str = "auto",
    ties: str = "model",
    effects: str | Sequence[str] | None = None,
    team_score: str = "sum",
    covariates: str | Sequence[str] | None = None,
    order_effect: bool = False,
    neutral: str | None = None,
    threads: int | None = None,
) -> Backtest:
    """Forecast each period from earlier rankings alone, by `track`, a static fit and Elo.

    All three are tuned on the rankings before the start, and are fitted again for each period.
    Keywords that are not listed here are as for `track`.

    Parameters
    ----------
    data : Rankings
    time : str
        The column of times.
    start : date, text or number, optional
        The first time that is forecast. By default about the last third of the rankings are.
    every : str, number or timedelta, optional
        The length of a period, as "1w", "3mo" or "1y", or a plain number. By default it is the
        horizon that `track` would take before the start.
    horizon : str, number or timedelta, optional
        As for `track`; by default `every`.
    """
    given = {k: v for k, v in locals().items() if k not in ("data", "start", "every")}
    options = TrackOptions.of(given)
    data = require_rankings(data, teams=True)
    if data._arrays.unlisted.any():
        raise PlackettError(
            "a back-test must know who takes part in each ranking, and with --unlisted below that "
            "is every item, even one that only later rankings name; list each ranking's items"
        )
    with thread_pool(threads):
        every_ranking, clock, notes = preparing.read_timeline(data, options)
        results, omissions = preparing.informative(every_ranking, options.shared)
        length = (horizon, "--horizon") if every is None else (every, "--every")
        periods = _periods(results, clock, start, *length)
        fixtures = _fixtures(data, every_ranking, options, periods, notes)
        past = results.before(periods.origin)
        family, choice = preparing.family_of(past, options.shared)
        if results.arrays.has_ties and not family.takes_ties and ties != "unordered":
            first = clock.text(results.times[results.arrays.marked(TIED)].min())
            raise PlackettError(
                f"the first tie is at {first}, and nothing before --start tells a forecast to "
                "allow for one; name a --model that takes ties, or a way with --ties"
            )
        past, results = preparing.suited(past, family), preparing.suited(results, family)
        ahead = periods if horizon is None else preparing.periods_of(past, clock, options)
        learner = Learner(
            past, family, ahead.starting(periods.origin), clock.is_calendar, initial_sd
        )
        if len(past.dates) < 2:
            raise PlackettError(
                f"the rankings before the start are all at {clock.text(past.dates[0])}, so nothing "
                "can be tuned; a back-test needs two times before its --start, and one from it on"
            )
        if len(np.unique(learner.periods.numbers(past.dates))) < 2:
            raise PlackettError(
                f"the rankings before --start all fall in one period of {learner.periods}, so "
                "nothing can be tuned; use a later --start, or shorter periods"
            )
        settings = preparing.settings_of(learner, options)
        fitted = smoothed(past, family, settings, is_rough=True)
        if past.covariate_names:
            notes += loose_notes(fitted, fitted.coefficients()[1])
        systems = Systems.of(fitted, replace(learner, initial_sd=None).static())
        chances = systems.forecast(results, fixtures.timeline, periods)
    notes += [*omissions, *choice, *settings_notes(settings)]
    if (count := len(np.unique(periods.numbers(fixtures.timeline.times)))) < _FEW_PERIODS:
        message = (
            f"With {counted(count, 'period')} forecast, the errors of the differences may be too "
            "small. Use an earlier --start, or a shorter --every."
        )
        notes.append(Note("few-clusters", message, warning=True))
    shown = explained(settings, past, clock)
    shown |= {"sharpness": systems.sharpness} if systems.sharpness != 1 else {}
    warn(notes)
    return Backtest(
        model=family.name,
        settings=shown,
        notes=tuple(notes),
        _fixtures=fixtures,
        _chances=tuple(chances),
        _has_ties=family.takes_ties,
        _clock=clock,
        _periods=periods,
    )


def _periods(results: Timeline, clock: Clock, start: Any, every: Any, option: str) -> Periods:
    """With the start as their origin."""
    times = np.sort(results.times)
    cut = times[int(_USUAL_PAST * len(times))] if start is None else clock.time_of(start, "--start")
    if not times[0] < cut <= times[-1]:
        what = (
            "most rankings share the first time" if start is None else f"--start is {quoted(start)}"
        )
        raise PlackettError(
            f"{what}; a back-test needs rankings before its --start and from it on, and these run "
            f"from {clock.text(times[0])} to {clock.text(times[-1])}"
        )
    if every is None:
        periods = Periods.suited_to(times[times < cut], clock)
    else:
        periods = Periods.parse(every, clock, option)
    if start is None and clock.is_calendar:
        round_cut = periods.start_of(periods.numbers(np.array([cut])))[0]
        cut = round_cut if round_cut > times[0] else cut
    return periods.starting(float(cut))


def _fixtures(
    data: Rankings, timeline: Timeline, options: TrackOptions, periods: Periods, notes: list[Note]
) -> Fixtures:
    if data._with_non_finishers is not None:
        data, finishers = data._with_non_finishers(), timeline.arrays.n_items
        timeline = preparing.read_timeline(data, options)[0]
        if timeline.arrays.n_items > finishers:
            message = (
                "Each forecast is among all who started, since who finishes is not known "
                "beforehand; only the fits leave the non-finishers out."
            )
            notes.append(Note("starters", message))
    dropped = omitted(timeline.arrays, options.shared)[0]
    chosen = np.flatnonzero(~dropped & (timeline.times >= periods.origin))
    chosen = chosen[np.argsort(timeline.times[chosen], kind="stable")]
    count = len(np.unique(periods.numbers(timeline.times[chosen])))
    refuse_above(MAX_PERIODS, count, "periods", advice="use a longer --every or a later --start")
    refuse_above(MAX_FIELD, timeline.arrays.sizes[chosen].max(), "entries in one fixture")
    return Fixtures.of(timeline, chosen, data._slots if timeline.is_pairs else None)
