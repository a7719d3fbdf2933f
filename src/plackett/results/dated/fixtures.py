"""What a history expects of a table of fixtures."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

import numpy as np

from plackett.dynamics.forecasts import Outlook
from plackett.dynamics.preparing import timeline_of
from plackett.dynamics.timeline import Timeline
from plackett.estimation.options import FitOptions
from plackett.inference.prediction.forecasts import normal_draws
from plackett.io.side_tables.covariates import slot_notes
from plackett.rankings.container import Rankings
from plackett.results.entries import places_in
from plackett.results.fixtures import Beliefs, Columns, Request, columns_of
from plackett.results.forecasting import cautions_of
from plackett.support.errors import PlackettError
from plackett.support.notes import Note
from plackett.support.text import counted, listing, quoted
from plackett.support.types import Floats
from plackett.terms.effects import ITEM, effects_in

if TYPE_CHECKING:
    from plackett.results.dated.history import History


def of_history(history: "History", data: Rankings, request: Request) -> Columns:
    fitted = history._fitted
    if data._teams is not None and not fitted.timeline.has_teams:
        raise PlackettError("these sides are teams, and the history's were not; name single items")
    if fitted.timeline.has_teams and data._teams is None and not request.are_pairs:
        raise PlackettError(
            "this history is of teams, and the fixtures name none; give their column with --team, "
            "in which a blank is a player alone"
        )
    notes = cautions_of(history.notes)
    taken = "to start as newcomers do" if any(fitted.settings.career) else "as average"
    notes += places_in(history._boards[0].roster, data, request.new_items, taken)[1]
    fixtures = _timeline(history, data, notes)
    outlook = Outlook.of(fitted, fixtures).sharpened(history._sharpness)

    def draws(field: slice) -> Floats:
        return normal_draws(*outlook.field(field))

    beliefs = Beliefs(fitted.family, fitted.log_tie, outlook.pair_chances, draws, notes)
    return columns_of(beliefs, data, request)


def _timeline(history: "History", data: Rankings, notes: list[Note]) -> Timeline:
    known, clock, columns = history._fitted.timeline, history._clock, data._columns_for("--time")
    if columns.find(clock.column) is None:
        times = np.full(len(data), known.times[-1])
        message = (
            f"There is no column {quoted(clock.column)}, so every fixture was put at "
            f"{clock.text(known.times[-1])}."
        )
        notes.append(Note("fixture-times", message))
    elif past := int(np.count_nonzero((times := clock.times_of(data)) < known.times[-1])):
        message = (
            f"The history goes on after {counted(past, 'fixture')}, whose chances so rest on later "
            "results. To judge forecasts, use backtest."
        )
        notes.append(Note("fixture-times", message))
    names = ("covariates", "order_effect", "neutral", "team_score")
    given = {name: value for name, value in history._options.items() if name in names}
    if "neutral" in given and columns.find(given["neutral"]) is None:
        message = (
            f"There is no column {quoted(given.pop('neutral'))}, so no ground was taken as neutral."
        )
        notes.append(Note("held-equal", message))
    options = FitOptions(**given)
    effects = effects_in(data, known.kinds, options.team_score)
    notes += [note for each in effects for note in each.notes]
    notes += slot_notes(data, options.neutral) if options.order_effect else []
    fixtures = timeline_of(data, times, effects, options)
    notes += _unseen_notes(fixtures, known)
    if options.team_score == "sum" and _sizes_differ(fixtures) and not _sizes_differ(known):
        message = (
            "Some sides differ in size, and the history has not learnt what an extra player is "
            "worth, so do not rely on those chances."
        )
        notes.append(Note("team-sizes", message))
    return fixtures


def _unseen_notes(fixtures: Timeline, known: Timeline) -> Iterator[Note]:
    for own, kind, places in zip(
        fixtures.kinds, known.kinds, fixtures.places_in(known), strict=True
    ):
        new = [own.labels[at] for at in np.flatnonzero(places < 0).tolist()]
        if ITEM in kind.columns:  # An item that is new to a category still has its main score.
            columns = zip(kind.columns, own.values, kind.values, strict=True)
            unseen = ({*map(str, a)} - {*map(str, b)} for name, a, b in columns if name != ITEM)
            new = sorted(set().union(*unseen))
        if new:
            message = (
                f"The history never saw {listing(list(map(quoted, new)))} in {quoted(kind.name)}, "
                "so took each as average, and unsure."
            )
            yield Note("newcomers", message)


def _sizes_differ(timeline: Timeline) -> bool:
    arrays, sizes = timeline.arrays, np.diff(timeline.matrices[0].indptr)
    return bool((sizes != sizes[arrays.offsets[:-1]].repeat(arrays.sizes)).any())
