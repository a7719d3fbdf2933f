"""A result of raters as the page that reports it."""

from dataclasses import replace
from typing import Any

import numpy as np
from matplotlib.axes import Axes

from plackett import __version__
from plackett.reporting import commands
from plackett.reporting.answer import answer
from plackett.reporting.page import Page, Picture, render
from plackett.reporting.plots.svg import inline_svg
from plackett.reporting.raters_page import rater_sections
from plackett.results.pages.plot_tables import UNITS
from plackett.results.pages.raters import parts, reliability, respondents, segments, tree
from plackett.results.pages.report import _MEANINGS, _PROVISOS
from plackett.results.raters.base import RaterResult
from plackett.support.errors import PlackettError
from plackett.support.file_names import check_report_name
from plackett.support.files import FilePath, check_writable, written_whole
from plackett.support.forks import require_polars
from plackett.support.text import printable, quoted

_PAGES: dict[str, Any] = {
    "segments": segments,
    "reliability": reliability,
    "tree": tree,
    "respondents": respondents,
}


def draw_main_picture(result: RaterResult, ax: Axes | None) -> Axes:
    require_polars()
    if ax is not None and not isinstance(ax, Axes):
        raise PlackettError(f"ax is a {type(ax).__name__}; expected one Matplotlib Axes")
    drawing = _PAGES[result._verb].drawings(result)[0]
    if ax is None:
        from matplotlib import pyplot

        ax = pyplot.figure(figsize=(7, drawing.height), layout="constrained").add_subplot()
    return drawing.draw(ax)


def write_raters_report(result: RaterResult, path: FilePath, *, rater_ids: bool) -> None:
    require_polars()
    if not isinstance(rater_ids, bool | np.bool_):
        raise PlackettError(f"rater_ids is {quoted(rater_ids)}; expected True or False")
    check_report_name(path)
    check_writable(path)
    html = render(_page(result, rater_ids))
    with written_whole(path) as draft:
        draft.write_text(html, encoding="utf-8", errors="replace", newline="\n")


def _page(result: RaterResult, rater_ids: bool) -> Page:
    own, verb, board = _PAGES[result._verb], result._verb, result._first
    file, reading = result._origin or (None, {})
    findings, ending = own.findings(result), " in a meeting that is not tied."
    if any(note.code == "ties-halved" for note in result.notes):
        ending = ", with a tie as half a win."
    meaning = _MEANINGS[board.scale] + ending
    if rater_ids:
        findings = replace(findings, listings=[*findings.listings, own.raters(result)])
    if not result.converged:
        stopped = answer(board.table(), converged=False, sound_errors=False)
        findings = replace(findings, answer=stopped, cards=[])
    pictures = [
        Picture(one.title, one.caption, inline_svg(one.draw, one.height, one.title))
        for one in own.drawings(result)
    ]
    table, terms = findings.boards[0].table, board._coefficient_table()
    if len(findings.boards) > 1:
        table, terms = table.clear(), terms.clear()
    repeat = "In the folder that holds the data, run either of these."
    if file is None:
        repeat = "FILE stands for the data. Add any options that it needs to be read with."
    provisos = [
        note.message for note in result.notes if note.code in _PROVISOS and not note.warning
    ]
    return Page(
        title=f"{printable(file) if file else verb.capitalize()} · {result._sizes()}",
        version=__version__,
        answer=replace(findings.answer, provisos=(*findings.answer.provisos, *provisos)),
        warnings=[note.message for note in result.notes if note.warning],
        table=table,
        unit=UNITS[board.scale],
        meaning=meaning,
        coefficients=parts.shown(result, terms),
        pictures=[],
        left_out="",
        notes=[note.message for note in result.notes if not note.warning],
        facts=[("Model", board._family.title), *findings.facts],
        repeat=repeat,
        command=commands.shell_command(file or "FILE", {**reading, **result._options}, verb),
        python=commands.python_code(file or "FILE", reading, result._options, verb),
        addition=rater_sections(findings, pictures, meaning),
    )
