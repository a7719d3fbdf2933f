"""A fit as the page that reports it."""

from collections.abc import Iterator
from functools import partial
from typing import TYPE_CHECKING

import polars as pl

from plackett import __version__
from plackett.reporting import commands
from plackett.reporting.answer import answer
from plackett.reporting.page import Page, Picture
from plackett.reporting.plots import board_plots, check_plots, graph_plot
from plackett.reporting.plots.svg import inline_svg
from plackett.reporting.wording import GENES, number
from plackett.results.leaderboard import ANCHOR_COLUMNS
from plackett.results.pages import phrases, plot_tables, standings
from plackett.results.pages.effect_tables import effect_sections
from plackett.results.pages.graph_tables import graph_of
from plackett.results.pages.writing import write_page
from plackett.support.files import FilePath
from plackett.support.scales import SCALES
from plackett.support.text import counted, printable

if TYPE_CHECKING:
    from plackett.results.fit import Fit

_TOP = 20
# After any of these warnings the intervals may be too narrow, so no one is said to lead.
_DOUBTS = frozenset(
    {"at-bound", "doubtful-weights", "few-clusters", "lost-replicates", "prior-pull", "thin-items"}
)
_INTERVALS = ("se", "lower", "upper", "rank_lower", "rank_upper")
# These change what the answer means, so they stand beside it.
_PROVISOS = frozenset({"features-exact", "held-equal", "thin-leaders", "unused-cluster"})
_METHODS = {"ml": "Newton's", "mm": "MM", "em": "EM"}
_ERRORS = {"model": "from the model", "larger": "the larger of clustered and plain"}


def write_fit_report(fit: "Fit", path: FilePath, title: str | None = None) -> None:
    write_page(lambda: _page(fit), path, title)


def _page(fit: "Fit") -> Page:
    table = fit.table()  # First, so that the notes about errors are there.
    notes, coefficients = fit.notes, fit._coefficient_table()
    words, by_features = (
        phrases.words_for(notes),
        any(note.code == "features-exact" for note in notes),
    )
    told = [note.message for note in notes if not note.warning and note.code not in _PROVISOS]
    enough = fit._view.min_rankings
    if (
        not enough
        and fit.converged
        and not by_features
        and (enough := standings.enough_results(table))
    ):
        table = standings.ranked_among(fit, table, enough)
        notes = tuple(note for note in notes if note.code != "thin-leaders")
        told.append(f"This page ranks as --min-rankings {enough} does; --min-rankings 1 ranks all.")
    if not fit.converged:  # Errors mean nothing away from the maximum.
        table = table.with_columns(
            pl.lit(None, pl.Float64).alias(name) for name in (*_INTERVALS, *ANCHOR_COLUMNS[1:])
        )
        coefficients = coefficients.with_columns(se=pl.lit(None, pl.Float64))
    equal = ", all else being equal" * bool(
        fit._predictor.sums or fit._predictor.covariates or fit._predictor.order_slope
    )
    caption = f"How two would fare if compared alone{equal}{phrases.about_ties(notes)}."
    table, meetings = standings.with_meetings(fit, table, caption)
    meaning = phrases.meaning(fit.scale, notes, has_ties=meetings.has_ties)
    if anchor := plot_tables.anchor_of(fit):
        several = len(fit._roster.partition) > 1
        meaning += phrases.about_anchor(*anchor, several=several, has_ties=meetings.has_ties)
    file, reading = fit._origin or (None, {})
    sizes = f"{counted(fit.n_items, words.item)} from {counted(fit.n_rankings, words.ranking)}"
    provisos = [note.message for note in notes if note.code in _PROVISOS]
    if words is GENES:
        provisos.insert(0, phrases.most_expressed(table))
    warned = [note for note in notes if note.warning and note.code not in _PROVISOS]
    return Page(
        title=f"{printable(file)} · {sizes}" if file else f"{words.board} of {sizes}",
        version=__version__,
        words=words,
        answer=answer(
            table,
            converged=fit.converged,
            sound_errors=not _DOUBTS & {note.code for note in notes if note.warning},
            basis="going by the features" * by_features,
            provisos=provisos,
            words=words,
        ),
        warnings=[phrases.plainly(note, table, words) for note in warned],
        table=table,
        apart=phrases.why_apart(table, enough, words) if enough else "",
        unit=plot_tables.UNITS[fit.scale],
        meaning=meaning,
        anchor=anchor and anchor[0],
        meetings=meetings if fit.converged else None,
        coefficients=coefficients,
        pictures=list(_pictures(fit, table)),
        left_out=_left_out(fit),
        notes=told + [note.message for note in warned if note.code == "no-maximum"],
        facts=_facts(fit),
        repeat=_how_to_repeat(fit, file),
        command=commands.shell_command(file or "FILE", {**reading, **fit._options}),
        python=commands.python_code(file or "FILE", reading, fit._options),
        addition=effect_sections(fit),
    )


def _pictures(fit: "Fit", table: pl.DataFrame) -> Iterator[Picture]:
    def picture(
        title: str, caption: str, height: float, draw: partial, *, is_check: bool = False
    ) -> Picture:
        return Picture(title, caption, inline_svg(draw, height, title), is_check)

    rows, which = plot_tables.chosen_rows(fit, table, top=_TOP)
    height, unit = board_plots.height_for(len(rows)), plot_tables.UNITS[fit.scale]
    anchor, level = plot_tables.anchor_of(fit, rows), "Each is a part of 100%."
    if fit.scale in SCALES:
        level = (
            f"The anchor is at {anchor[1]:g}."
            if anchor
            else f"The average is {SCALES[fit.scale].origin:g}."
        )
    yield picture(
        "Scores" if fit.scale in SCALES else "Shares",
        level,
        height,
        partial(board_plots.leaderboard, rows, unit=unit, caption=which, anchor=anchor),
    )
    if rows["rank_lower"].count():
        yield picture(
            "Possible ranks",
            "These intervals are 95% for all at once.",
            height,
            partial(board_plots.rank_intervals, rows, caption=which),
        )
    if fit._estimate is not None:
        yield picture(
            "Observed against predicted",
            "Pairs within the data, or a sample of them, grouped by their chances. Points far "
            "from the line show a poor model. It was fitted to these pairs, which flatters it.",
            3.5,
            partial(check_plots.calibration, plot_tables.calibration_table(fit)),
            is_check=True,
        )
    if fit._data is not None:
        yield picture(
            "What was compared",
            "A line joins two that were compared. Dashed lines cross where the comparisons are "
            "thinnest; a pair has weight 1, and a set of k gives each of its pairs 1/(k − 1).",
            4.4,
            partial(graph_plot.comparison_graph, graph_of(fit._data)),
            is_check=True,
        )


def _left_out(fit: "Fit") -> str:
    if fit._data is not None:
        return ""
    return (
        "This fit does not hold its rankings, as when loaded from a file or fitted in shards. "
        "Two pictures are left out: observed against predicted, and what was compared."
    )


def _facts(fit: "Fit") -> list[tuple[str, str]]:
    steps = counted(fit.iterations, "iteration")
    return [
        ("Model", fit._family.title),
        ("Method", _METHODS.get(fit.method, fit.method.replace("-", " "))),
        ("Prior", fit.prior),
        ("Errors", _ERRORS.get(fit.errors, fit.errors)),
        ("Converged", f"yes, in {steps}" if fit.converged else f"no, after {steps}"),
        ("Log-likelihood", number(fit.log_likelihood, 2)),
    ]


def _how_to_repeat(fit: "Fit", file: str | None) -> str:
    if any(note.code == "raters" for note in fit.notes):
        text = "These fit all raters alike. The report of the whole result has its own command."
    elif fit._data is None and file is None:
        text = (
            "FILE stands for the data. Add the options that it was read with, which were not kept."
        )
    elif file is None:
        text = "The rankings did not come straight from a named file; FILE stands for them."
    else:
        text = "In the folder that holds the data, run either of these."
    features = fit._options.get("features") == "FEATURES"
    return text + " FEATURES stands for the table of features." * features
