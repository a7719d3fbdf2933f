"""`plackett.track`."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from plackett.dynamics import preparing
from plackett.dynamics.learning import Learner
from plackett.dynamics.smoothed import smoothed
from plackett.rankings.container import Rankings, require_rankings
from plackett.results.dated.history import History
from plackett.results.dated.settings import loose_notes, settings_notes
from plackett.results.view import View
from plackett.support.notes import Note, warn
from plackett.support.text import counted, listing
from plackett.support.threads import thread_pool

_NOT_FITTED = ("data", "anchor")


def track(
    data: Rankings,
    *,
    time: str,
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
    scale: str = "log",
    anchor: str | int | None = None,
    threads: int | None = None,
) -> History:
    """Fit scores that change over time, to the whole history at once.

    How they change is learnt from the data, and tested against no change at all. Keywords that
    are not listed here are as for `fit`.

    Parameters
    ----------
    data : Rankings
    time : str
        The column of times: dates, times with or without zones, Unix seconds, or plain numbers
        such as years and rounds.
    time_format : str, optional
        "day-first" or "month-first", where a date could be either; "number", for numbers that
        only look like dates; or a pattern of `strptime`.
    drift : float, optional
        The standard deviation of a score's change over a year, or over one unit of a plain number,
        in log-odds. With it the model is a plain random walk, and nothing is added.
    initial_sd : float, optional
        The standard deviation of scores when first seen. With `drift` too, nothing is learnt.
    horizon : str, number or timedelta, optional
        How far ahead the settings should forecast best, as "1w", "3mo" or "1y", or a plain number.
        By default a round length near a thirtieth of the history, and at most a year.
    effects : names, optional
        As for `fit`. An effect of one column changes over time; an interaction is a fixed offset.
    anchor : label or "LABEL=VALUE", optional
        Each leaderboard is of gaps from this item. Paths and changes stay about the mean.
    """
    options = preparing.TrackOptions.of({k: v for k, v in locals().items() if k not in _NOT_FITTED})
    data, view = require_rankings(data, teams=True), View.of(scale, anchor)
    view.check_anchor_among(data.items)
    with thread_pool(threads):
        timeline, clock, notes = preparing.read_timeline(data, options)
        timeline, omissions = preparing.informative(timeline, options.shared)
        family, choice = preparing.family_of(timeline, options.shared)
        timeline = preparing.suited(timeline, family).settled()
        periods = preparing.periods_of(timeline, clock, options)
        learner = Learner(timeline, family, periods, clock.is_calendar, initial_sd)
        settings = preparing.settings_of(learner, options)
        fitted = smoothed(timeline, family, settings)
    history = History(
        scale=scale,
        notes=(*notes, *omissions, *choice, *settings_notes(settings)),
        _fitted=fitted,
        _clock=clock,
        _options=options.departures() | view.departures(),
        _roles=data._columns_for("--time").roles,
        _origin=data._origin,
        _threads=threads,
    )
    history = replace(history, notes=(*history.notes, *_reading_notes(history, data)))
    if anchor is not None:
        last = [note for note in history._default_board.notes if note.code == "anchor"]
        history = replace(history, notes=(*history.notes, *last))
    warn(history.notes)
    return history


def _reading_notes(history: History, data: Rankings) -> list[Note]:
    """What one must know to read the scores."""
    fitted, standings, notes = history._fitted, history._boards[0].standings, []
    if history.n_items < data.n_items:
        idle = sorted(set(data.items) - set(history.items))
        which = f"{counted(len(idle), 'item')} in no ranking used: {listing(idle)}"
        notes.append(Note("unused-items", f"No score for {which}."))
    aside = ", long breaks aside" * bool((np.diff(fitted.timeline.dates) > standings.window).any())
    message = (
        "A score is measured from the mean of the items that are active at its time: those that "
        f"took part within {history._clock.duration(standings.window)} before{aside}. Results "
        "cannot show a change that everyone shares, so comparisons between eras rest on the prior."
    )
    notes.append(Note("eras", message))
    if (count := standings.components.max() + 1) > 1:
        message = (
            f"Over the whole history, the items fall into {count:,} components that never meet. "
            "Scores compare only within each."
        )
        notes.append(Note("components", message, warning=True))
    if fitted.timeline.covariate_names:
        notes += loose_notes(fitted, history._coefficient_table["se"].to_numpy())
    if not fitted.converged:
        message = "The fit did not converge, so do not rely on these scores."
        notes.append(Note("not-converged", message, warning=True))
    return notes
