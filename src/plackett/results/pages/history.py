"""A history as its plot, and as the page that reports it."""

from collections.abc import Iterable, Iterator
from functools import partial
from typing import TYPE_CHECKING

import numpy as np
import polars as pl
from matplotlib.axes import Axes

from plackett import __version__
from plackett.reporting import commands
from plackett.reporting.answer import answer
from plackett.reporting.dated_page import Chart, dated_addition
from plackett.reporting.page import Page, Picture
from plackett.reporting.plots import board_plots, dated_plots
from plackett.reporting.plots.svg import inline_svg
from plackett.results.dated.boards import Boards
from plackett.results.pages import phrases, plot_tables
from plackett.results.pages.writing import write_page
from plackett.support.errors import PlackettError
from plackett.support.files import FilePath
from plackett.support.text import counted, printable
from plackett.support.types import Label

if TYPE_CHECKING:
    from plackett.results.dated.history import History

_SHOWN, _TOP = 5, 20
_BEST_NOW, _BEST_EVER, _MOVERS = 150, 150, 6
_PROVISOS = ("eras", "no-change", "held-equal")


def _each_path(boards: Boards, labels: Iterable[Label]) -> list[pl.DataFrame]:
    """With `resumes`, which is true after a spell of not being active."""
    places = np.array(list(dict.fromkeys(map(boards.roster.place_of, labels))))
    chosen, standings = boards.visits_of(places), boards.standings
    times = standings.visits.times[chosen]
    resumes = times > np.append(np.inf, standings.expiry(times[:-1]))
    rows = boards.paths(chosen).with_columns(resumes=pl.Series(resumes))
    return rows.partition_by("item", maintain_order=True)


def plot_paths(
    history: "History", items: Iterable[Label] | None, ax: Axes | None, effect: str
) -> Axes:
    boards = history._boards_of(effect)
    if items is None:
        items = history.effects(effect).table().filter(component=1)["item"].head(_SHOWN)
    labels = list(items) if isinstance(items, Iterable) and not isinstance(items, str) else [items]
    if not 1 <= len(labels) <= dated_plots.MOST_PATHS:
        raise PlackettError(
            f"this plot draws 1 to {dated_plots.MOST_PATHS} items, not {len(labels):,}"
        )
    boards.roster.places_of(labels)  # They must share a component.
    return dated_plots.paths(_each_path(boards, labels), ax, unit=plot_tables.UNITS[history.scale])


def write_history_report(history: "History", path: FilePath, title: str | None) -> None:
    write_page(lambda: _page(history), path, title)


def _chart(title: str, boards: Boards, table: pl.DataFrame, movers: list[Label]) -> Chart:
    shown = table.filter(component=1)["item"].head(_SHOWN).to_list()
    now = table.sort("rank", maintain_order=True)["item"].head(_BEST_NOW)
    peaks = boards.paths().group_by("item", maintain_order=True).agg(pl.col("lower").max())
    ever = peaks.sort("lower", descending=True, maintain_order=True)["item"].head(_BEST_EVER)
    return Chart(title, _each_path(boards, [*shown, *now, *ever, *movers]), len(shown), len(peaks))


def _page(history: "History") -> Page:
    table, notes, clock, time = history.table(), history.notes, history._clock, history._time(None)
    timeline, settings = history._fitted.timeline, history._fitted.settings
    file, reading = history._origin or (None, {})
    changes = history.changes() if settings.changes else history.changes().clear()
    movers = [*changes["item"].head(_MOVERS), *changes["item"].tail(_MOVERS)]
    charts = [_chart("Scores over time", history._boards[0], table, movers)]
    for kind, boards in zip(timeline.kinds[1:], history._boards[1:], strict=True):
        if len(kind.columns) == 1 and boards.standings.visits.times.min() <= time:
            charts.append(_chart(f"Over time: {kind.name}", boards, boards.at(time).table(), []))
    span = f"From {clock.text(history._boards[0].lately(time))} to {clock.text(time)}"
    when = f"{counted(len(table), 'active item')} at {clock.text(time)}"
    provisos = [note.message for note in notes if note.code in _PROVISOS]
    words = phrases.words_for(notes)
    has_ties = history._fitted.family.takes_ties
    meaning = phrases.meaning(history.scale, notes, has_ties=has_ties)
    if anchor := plot_tables.anchor_of(history._default_board):
        several = table["component"].n_unique() > 1
        meaning += phrases.about_anchor(*anchor, several=several, has_ties=has_ties)
        meaning += " The paths and changes are measured from the average."
    at = {} if history._default_time is None else {"at": clock.text(time)}
    return Page(
        title=f"{printable(file)} · {when}" if file else f"Leaderboard of {when}",
        version=__version__,
        answer=answer(
            table, converged=history.converged, sound_errors=True, provisos=provisos, words=words
        ),
        warnings=[phrases.plainly(note, table, words) for note in notes if note.warning],
        table=table,
        unit=plot_tables.UNITS[history.scale],
        meaning=meaning,
        anchor=anchor and anchor[0],
        words=words,
        coefficients=history._coefficient_table,
        pictures=list(_pictures(history, table, charts[0])),
        left_out="",
        notes=[note.message for note in notes if not note.warning and note.code not in _PROVISOS],
        facts=[
            ("Model", history._fitted.family.title),
            ("Items", f"{history.n_items:,}"),
            ("Rankings", f"{history.n_rankings:,.0f}"),
            ("Times", f"{len(timeline.dates):,}"),
        ],
        repeat="In the folder that holds the data, run either of these."
        if file
        else "FILE stands for the data. Add the options that it was read with.",
        command=commands.shell_command(file or "FILE", reading | history._options | at, "track"),  # type: ignore[operator]
        python=commands.python_code(file or "FILE", reading, history._options, "track"),
        addition=dated_addition(charts, changes, span, list(history._settings.rows())),
    )


def _pictures(history: "History", table: pl.DataFrame, chart: Chart) -> Iterator[Picture]:
    def picture(title: str, caption: str, height: float, draw: partial) -> Picture:
        return Picture(title, caption, inline_svg(draw, height, title))

    rows, which = plot_tables.chosen_rows(history, table, top=_TOP)
    height, unit = board_plots.height_for(len(rows)), plot_tables.UNITS[history.scale]
    draw = partial(board_plots.rank_intervals, rows, caption=which)
    yield picture("Possible ranks", "These intervals are 95% for all items at once.", height, draw)
    draw = partial(dated_plots.paths, chart.paths[: chart.n_shown], unit=unit)
    yield picture("How the best got there", "Their scores over time.", max(height, 3.5), draw)
