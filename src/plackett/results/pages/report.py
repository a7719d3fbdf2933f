"""A fit as the page that reports it."""

from collections.abc import Iterator
from functools import partial
from typing import TYPE_CHECKING

import polars as pl

from plackett import __version__
from plackett.reporting import commands
from plackett.reporting.answer import answer
from plackett.reporting.page import Page, Picture, render
from plackett.reporting.plots import board_plots, check_plots, graph_plot
from plackett.reporting.plots.svg import inline_svg
from plackett.reporting.wording import number
from plackett.results.pages import plot_tables
from plackett.results.pages.effect_tables import effect_sections
from plackett.results.pages.graph_tables import graph_of
from plackett.support.file_names import check_report_name
from plackett.support.files import FilePath, check_writable, written_whole
from plackett.support.forks import require_polars
from plackett.support.scales import SCALES
from plackett.support.text import counted, printable

if TYPE_CHECKING:
    from plackett.results.fit import Fit

_TOP, _TOP_HEAD_TO_HEAD = 20, 8
# After any of these warnings the intervals may be too narrow, so no one is said to lead.
_DOUBTS = frozenset(
    {"at-bound", "doubtful-weights", "few-clusters", "lost-replicates", "prior-pull", "thin-items"}
)
_INTERVALS = ("se", "lower", "upper", "rank_lower", "rank_upper")
# These change what the answer means, so they stand beside it.
_PROVISOS = frozenset({"features-exact", "held-equal", "thin-leaders", "unused-cluster"})
_MEANINGS = {
    "log": "Higher is better: a gap of 1 means odds of 2.7 to 1",
    "elo": "Higher is better: a gap of 400 means odds of 10 to 1",
}
_METHODS = {"ml": "Newton's", "mm": "MM", "em": "EM"}
_ERRORS = {"model": "from the model", "larger": "the larger of clustered and plain"}


def write_fit_report(fit: "Fit", path: FilePath) -> None:
    require_polars()
    check_report_name(path)
    check_writable(path)
    html = render(_page(fit))
    with written_whole(path) as draft:
        draft.write_text(html, encoding="utf-8", errors="replace", newline="\n")


def _page(fit: "Fit") -> Page:
    table = fit.table()  # First, so that the notes about errors are there.
    coefficients = fit._coefficient_table()
    if not fit.converged:  # Errors mean nothing away from the maximum.
        table = table.with_columns(pl.lit(None, pl.Float64).alias(name) for name in _INTERVALS)
        coefficients = coefficients.with_columns(se=pl.lit(None, pl.Float64))
    notes = fit.notes
    origin = None if fit._data is None else fit._data._origin
    file, reading = origin or (None, {})
    sizes = f"{counted(fit.n_items, 'item')} from {counted(fit.n_rankings, 'ranking')}"
    sound_errors = not _DOUBTS & {note.code for note in notes if note.warning}
    provisos = [note.message for note in notes if note.code in _PROVISOS]
    by_features = any(note.code == "features-exact" for note in notes)
    ties = ", with a tie as half a win." if plot_tables.halves_ties(fit) else ""
    return Page(
        title=f"{printable(file)} · {sizes}" if file else f"Leaderboard of {sizes}",
        version=__version__,
        answer=answer(
            table,
            converged=fit.converged,
            sound_errors=sound_errors,
            basis="going by the features" * by_features,
            provisos=provisos,
        ),
        warnings=[note.message for note in notes if note.warning and note.code not in _PROVISOS],
        table=table,
        unit=plot_tables.UNITS[fit.scale],
        meaning=_MEANINGS[fit.scale] + (ties or " in a meeting that is not tied."),
        coefficients=coefficients,
        pictures=list(_pictures(fit, table)),
        left_out=_left_out(fit),
        notes=[note.message for note in notes if not note.warning],
        facts=_facts(fit),
        repeat=_how_to_repeat(fit, file),
        command=commands.shell_command(file or "FILE", {**reading, **fit._options}),
        python=commands.python_code(file or "FILE", reading, fit._options),
        addition=effect_sections(fit),
    )


def _pictures(fit: "Fit", table: pl.DataFrame) -> Iterator[Picture]:
    def picture(title: str, caption: str, height: float, draw: partial) -> Picture:
        return Picture(title, caption, inline_svg(draw, height, title))

    rows, which = plot_tables.chosen_rows(fit, table, top=_TOP)
    height, unit = board_plots.height_for(len(rows)), plot_tables.UNITS[fit.scale]
    yield picture(
        "Scores",
        f"The average is {SCALES[fit.scale].origin:g}.",
        height,
        partial(board_plots.leaderboard, rows, unit=unit, caption=which),
    )
    if rows["rank_lower"].count():
        yield picture(
            "Possible ranks",
            "These intervals are 95% for all items at once.",
            height,
            partial(board_plots.rank_intervals, rows, caption=which),
        )
    rows, which = plot_tables.chosen_rows(fit, table, top=_TOP_HEAD_TO_HEAD)
    labels = rows["item"].to_list()
    yield picture(
        "Head to head",
        "How two would fare alone, if the scores were exactly right"
        + (" and all else were equal." if fit._predictor.sums else "."),
        1.2 + 0.34 * len(labels),
        partial(
            board_plots.head_to_head,
            labels,
            plot_tables.win_chances(fit, labels),
            caption=which,
            halves=plot_tables.halves_ties(fit),
        ),
    )
    if fit._estimate is not None:
        yield picture(
            "Observed against predicted",
            "Pairs within the rankings, or a sample of them, grouped by their chances. Points far "
            "from the line show a poor model. These rankings were fitted, which flatters it.",
            3.5,
            partial(check_plots.calibration, plot_tables.calibration_table(fit)),
        )
    if fit._data is not None:
        yield picture(
            "Who met whom",
            "A line joins items that met. The weakest cut is where the comparisons are thinnest; a "
            "pair has weight 1, and a ranking of k gives each of its pairs 1/(k − 1).",
            4.4,
            partial(graph_plot.comparison_graph, graph_of(fit._data)),
        )


def _left_out(fit: "Fit") -> str:
    if fit._data is not None:
        return ""
    return (
        "This fit does not hold its rankings, as when loaded from a file or fitted in shards. "
        "Two pictures are left out: observed against predicted, and who met whom."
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
    elif fit._data is None:
        text = (
            "FILE stands for the data. Add the options that it was read with, which were not kept."
        )
    elif file is None:
        text = "The rankings did not come straight from a named file; FILE stands for them."
    else:
        text = "In the folder that holds the data, run either of these."
    features = fit._options.get("features") == "FEATURES"
    return text + " FEATURES stands for the table of features." * features
