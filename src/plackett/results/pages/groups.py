"""The fits of groups as the page that shows them side by side."""

from typing import TYPE_CHECKING

import numpy as np
import polars as pl
from matplotlib.axes import Axes

from plackett import __version__
from plackett.reporting import commands
from plackett.reporting.answer import Verdict, answer
from plackett.reporting.page import Page, Picture
from plackett.reporting.plots import rater_plots
from plackett.reporting.plots.svg import inline_svg
from plackett.reporting.raters_page import Board, Findings, Listing, rater_sections
from plackett.reporting.wording import MISSING, clipped, decimals_for, number
from plackett.results.pages import phrases, plot_tables
from plackett.results.pages.report import _INTERVALS, _PROVISOS, _how_to_repeat
from plackett.results.pages.writing import write_page
from plackett.support.files import FilePath
from plackett.support.text import counted, printable
from plackett.support.types import Label

if TYPE_CHECKING:
    from plackett.results.fit import Fit
    from plackett.results.groups import GroupFits

_MOST_GROUPS, _MOST_LISTED, _MOST_DRAWN = 24, 200, 25
_SIGNIFICANT = 0.05


def write_groups_report(groups: "GroupFits", path: FilePath, title: str | None) -> None:
    write_page(lambda: _page(groups), path, title)


def _page(groups: "GroupFits") -> Page:
    fits = _largest({str(value): fit for value, fit in groups.fits.items()}, _MOST_GROUPS)
    tables = {name: _table(fit) for name, fit in fits.items()}
    first, notes = next(iter(fits.values())), groups.notes
    has_ties = first._family.takes_ties
    meaning = phrases.meaning(first.scale, notes, has_ties=has_ties)
    anchored = next((fit for fit in fits.values() if fit._anchor is not None), first)
    if anchor := plot_tables.anchor_of(anchored):
        several = any(len(fit._roster.partition) > 1 for fit in fits.values())
        meaning += phrases.about_anchor(*anchor, several=several, has_ties=has_ties)
    if enough := first._view.min_rankings:
        meaning += f" Those in fewer than {enough:,} of a leaderboard's rankings have no rank."
    items = _best_first(fits)
    unit = plot_tables.UNITS[first.scale]
    boards = [
        Board(f"{groups.by}: {name}", table, unit.capitalize()) for name, table in tables.items()
    ]
    findings = Findings(_answer(groups), [], boards, [_listing(tables, items)], [])
    file, reading = groups._origin or (None, {})
    options = {"by": groups.by, **anchored._options}
    sizes = f"{counted(len(groups.fits), 'leaderboard')}, by {printable(groups.by)}"
    terms = groups._coefficient_table()
    return Page(
        title=f"{printable(file)} · {sizes}" if file else sizes,
        version=__version__,
        answer=findings.answer,
        warnings=[note.message for note in notes if note.warning and note.code not in _PROVISOS],
        table=boards[0].table.clear() if len(boards) > 1 else boards[0].table,
        unit=unit,
        meaning=meaning,
        words=phrases.words_for(notes),
        coefficients=terms.select(
            pl.format("{}: {}", "group", "term").alias("term"), "estimate", "se"
        ),
        pictures=[],
        left_out="",
        notes=[note.message for note in notes if not note.warning and note.code not in _PROVISOS],
        facts=[("Model", first._family.title)],
        repeat=_how_to_repeat(first, file),
        command=commands.shell_command(file or "FILE", {**reading, **options}),
        python=commands.python_code(file or "FILE", reading, options, "fit_by"),
        addition=rater_sections(findings, [_picture(fits)], meaning),
    )


def _largest(fits: "dict[str, Fit]", most: int) -> "dict[str, Fit]":
    kept = set(sorted(fits, key=lambda name: -fits[name].n_rankings)[:most])
    return {name: fit for name, fit in fits.items() if name in kept}


def _table(fit: "Fit") -> pl.DataFrame:
    """Errors mean nothing away from the maximum."""
    blanks = [pl.lit(None, pl.Float64).alias(name) for name in _INTERVALS]
    return fit.table() if fit.converged else fit.table().with_columns(blanks)


def _answer(groups: "GroupFits") -> Verdict:
    if not groups.converged:
        return answer(next(iter(groups.fits.values())).table(), converged=False, sound_errors=False)
    by, test, codes = clipped(groups.by, 60), groups.test, {note.code for note in groups.notes}
    headline = f"A leaderboard for each value of {by}"
    if test is not None and "rough-test" not in codes:
        differ = test.p_value < _SIGNIFICANT
        headline = f"The scores differ by {by}" if differ else f"No clear difference by {by}"
    details = [note.message for note in groups.notes if note.code == "group-test"]
    details.append("Each leaderboard is fitted apart, so compare gaps between them, not levels.")
    if len(groups.fits) > _MOST_GROUPS:
        details.append(f"This page has the {_MOST_GROUPS} with the most results.")
    provisos = tuple(note.message for note in groups.notes if note.code in _PROVISOS)
    return Verdict(headline, tuple(details), provisos=provisos)


def _scores(fit: "Fit") -> dict[Label, float]:
    """In log-odds, of the ranked items of the main component."""
    roster, scores = fit._roster, fit._uncertainty.scores
    shown = np.flatnonzero(fit._is_ranked & (roster.partition.labels == 0))
    return {roster.label_at(place): float(scores[place]) for place in shown.tolist()}


def _best_first(fits: "dict[str, Fit]") -> list[Label]:
    """By their total, so that one score in one group seldom leads."""
    totals: dict[Label, float] = {}
    for fit in fits.values():
        for item, score in _scores(fit).items():
            totals[item] = totals.get(item, 0) + score
    return sorted(totals, key=lambda item: -totals[item])


def _listing(tables: dict[str, pl.DataFrame], items: list[Label]) -> Listing:
    whole = pl.concat([table.select("score", "se") for table in tables.values()])
    decimals, columns = min(decimals_for(whole["se"], whole["score"]), 2), []
    for table in tables.values():
        rows = table.filter(component=1).drop_nulls("rank").select("item", "score", "rank", "held")
        columns.append(
            {
                item: f"{number(s, decimals)}{'†' * bool(held)} ({r})"
                for item, s, r, held in rows.rows()
            }
        )
    cells = [
        (item, *(each.get(item, MISSING) for each in columns)) for item in items[:_MOST_LISTED]
    ]
    caption = "Each score, with its rank in brackets. A rank alone says little; see the intervals."
    caption += f" These are the best {_MOST_LISTED}." * (len(items) > _MOST_LISTED)
    return Listing("Scores and ranks", caption, ["Item", *(clipped(n, 40) for n in tables)], cells)


def _picture(listed: "dict[str, Fit]") -> Picture:
    fits = _largest(listed, rater_plots.MOST_WITH_NUMBERS)  # More would lose their names.
    items = _best_first(fits)
    shown, columns = items[:_MOST_DRAWN], list(map(_scores, fits.values()))
    names = [clipped(name, 22) for name in fits]
    scores = np.array([[column.get(item, np.nan) for column in columns] for item in shown])
    which = f"{len(shown)} of {len(items):,} items" * (len(shown) < len(items))
    is_crowded = len(names) * max(map(len, names)) > 30

    def draw(ax: Axes) -> Axes:
        rater_plots.side_by_side(shown, names, scores, ax, caption=which)
        ax.tick_params("x", labelrotation=90 * is_crowded)
        return ax

    height = 1.1 + 0.25 * len(shown) + 0.065 * max(map(len, names)) * is_crowded
    caption = "In log-odds from each leaderboard's own average. Its highest score here is bold."
    caption += f" These are the {len(fits)} with the most results." * (len(fits) < len(listed))
    return Picture("Side by side", caption, inline_svg(draw, height, "Side by side"))
