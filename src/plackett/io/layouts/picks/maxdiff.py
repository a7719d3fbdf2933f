"""MaxDiff as Qualtrics exports it: each set is a question, with a column for each item.

A row marks the most and the least liked, and the question's display order tells which were shown.
"""

import re
from dataclasses import replace

import numpy as np
import polars as pl

from plackett.io.assembly.reading import Reading
from plackett.io.layouts.picks import sets
from plackett.io.layouts.picks.ends import BEST, BETWEEN, ENDS, WORST, ends_of, unknown_ends
from plackett.io.layouts.stacking import read_stacked, stacked
from plackett.io.layouts.wide import blocks
from plackett.io.options import Options
from plackett.io.table import names
from plackett.io.table.codes import Codebook
from plackett.io.table.coding import as_text, mask, without
from plackett.io.table.container import Table
from plackett.io.table.places import is_missing
from plackett.support.notes import Note
from plackett.support.types import Bools

# Qualtrics's own MaxDiff has a column for each slot, whose item is in the field that it names.
_FIELD = re.compile(r"\[Field-(.+)\]$")
_MOSTLY = 0.5


def _short_name(table: Table, name: str) -> str:
    return table.short_names.get(table.position(name), name)


def holds_two_picks(table: Table, grid: list[str]) -> bool:
    """Whether a question's rows have at most one each of just two answers, and mostly both."""
    if len(grid) < 3 or table.plain_names(grid) != grid:
        return False
    cells = blocks.block_of(table, grid).cells
    filled = ~is_missing(cells.values) & mask(as_text(cells.values) != "-99")
    answers = [cells.codes.reshape(table.height, -1) == code for code in np.flatnonzero(filled)[:3]]
    if len(answers) != 2:
        return False
    one, other = (answer.sum(axis=1) for answer in answers)
    return np.mean((one == 1) & (other == 1)) > _MOSTLY * np.mean(one + other > 0)


def questions_in(table: Table, options: Options) -> dict[str, list[str]]:
    grids: dict[str, list[str]] = {}
    for position, (question, _) in table.questions.items():
        grids.setdefault(question, []).append(table.names[position])
    if grids and options.columns is not None:
        given = set(names.several(table, options.columns, "--columns"))
        grids = {question: grid for question, grid in grids.items() if given.issuperset(grid)}
    return {question: grid for question, grid in grids.items() if holds_two_picks(table, grid)}


def _display_columns(table: Table, question: str) -> list[str]:
    """One of lists such as `3|1|4`, or one for each item."""
    pattern = re.compile(rf"(?i)DO-Q-{re.escape(question)}|{re.escape(question)}_DO(_\d+)?")
    aside = (table.names[position] for position in sorted(table.aside))
    return [name for name in aside if pattern.fullmatch(_short_name(table, name))]


def _shown(table: Table, question: str, grid: list[str]) -> Bools:
    """Whether each row was shown each item."""
    columns = _display_columns(table, question)
    numbers = [_short_name(table, name).rpartition("_")[2] for name in grid]
    shown = np.full((table.height, len(grid)), not columns)
    for name in columns:
        text, number = as_text(table.plain(name)), _short_name(table, name).rpartition("_")[2]
        if number in numbers and len(columns) > 1:
            shown[:, numbers.index(number)] = mask(text.is_not_null())
            continue
        members = (
            text.str.split("|").to_frame("item").with_row_index("row").explode("item").drop_nulls()
        )
        known = {label: at for at, label in enumerate(blocks.column_labels(table, grid))}
        if not members["item"].str.strip_chars().is_in(list(known)).all():
            known = {number: at for at, number in enumerate(numbers)}
        places = members["item"].str.strip_chars().replace_strict(known, default=-1).to_numpy()
        rows = members["row"].to_numpy()
        if (places < 0).any():
            advice = "expected the numbers or the names of its question's items, parted by |"
            raise table.fault(np.bincount(rows, places < 0, table.height) > 0, name, advice)
        shown[rows, places] = True
    return shown


def shows_subsets(table: Table, grid: list[str]) -> bool:
    """Whether the question can only be MaxDiff, and not a choice of the top two of all items."""
    question = table.questions.get(table.position(grid[0]), ("",))[0]
    if not (question and _display_columns(table, question) and holds_two_picks(table, grid)):
        return False
    return bool(_shown(table, question, grid).sum(axis=1).max() < len(grid))


def _is_worded(table: Table, grid: list[str]) -> bool:
    ends = ends_of(table, blocks.block_of(table, grid).cells.values)
    return {BEST, WORST}.issubset(ends.tolist())


def is_plain(table: Table) -> bool:
    return any(_is_worded(table, grid) for grid in questions_in(table, Options()).values())


def offer(table: Table) -> str | None:
    grids = list(questions_in(table, Options()).values())
    if not grids:
        return None
    found = (
        "the rows mark two items of a question; add --layout best-worst if they are its best and "
        "its worst (MaxDiff)"
    )
    if shows_subsets(table, grids[0]):
        return found
    span = names.span(table, grids[0])
    return f"{found}, or --layout ranks --columns {span} if they are its first two"


def read(table: Table, options: Options, questions: dict[str, list[str]]) -> Reading:
    table.codebook.allow("best-worst answers", *ENDS)
    notes: list[Note] = []
    parts = [_sets(table, question, grid, notes) for question, grid in questions.items()]
    order = np.arange(len(parts) * table.height).reshape(len(parts), -1).T.ravel()
    added = [cells.alias(table.free_name(cells.name)) for cells in pl.concat(parts)[order]]
    rows = replace(stacked(table, len(parts), {}, added), codebook=Codebook({"": "item"}))

    def read_sets(rows: Table, options: Options) -> Reading:
        return sets.read(rows, options, [added[1].name, added[2].name], [added[0].name])

    sources = [name for grid in questions.values() for name in grid]
    sources += [name for question in questions for name in _display_columns(table, question)]
    reading = read_stacked(read_sets, rows, options, sources)
    asked = names.columns_listing(list(questions), most=4)
    how = f"best-worst, with a set in each of the questions {asked}"
    # The sets were put together here, so their slots and their one code are not the file's.
    notes = [*dict.fromkeys(notes), *(note for note in reading.notes if note.code != "codes")]
    return replace(reading, how=how, notes=notes, slots=None)


def _sets(table: Table, question: str, grid: list[str], notes: list[Note]) -> pl.DataFrame:
    """For each row the items shown, the best and the worst."""
    block = blocks.block_of(table, grid)
    values = block.cells.values
    text = as_text(values)
    if not table.codebook.codes and {"1", "2"}.issubset(text):
        table = replace(table, codebook=Codebook({"2": "best", "1": "worst"}))
        message = (
            "Took 2 for the best item and 1 for the worst, which the export does not say. If the "
            "survey has them the other way, add --code 1=best --code 2=worst."
        )
        notes.append(Note("doubtful-direction", message, warning=True))
    ends = np.where(mask(text == "-99"), BETWEEN, ends_of(table, values))
    if not {BEST, WORST}.issubset(ends.tolist()):
        raise unknown_ends(block.cells, ends != BETWEEN, block.fault)
    ends = block.cells.spread(ends).reshape(table.height, -1)
    shown = _shown(table, question, grid)
    if not _display_columns(table, question) and not _FIELD.search(grid[0]):
        message = (
            "The export has no display order, so every item of a question was taken to be shown. "
            "If only some were, export it again with the viewing order."
        )
        notes.append(Note("doubtful-item", message, warning=True))
    for end in (BEST, WORST):
        if (again := (ends == end) & (np.cumsum(ends == end, axis=1) > 1)).any():
            raise block.fault(again.ravel(), "another item of the question has that answer")
    if (unseen := (ends != BETWEEN) & ~shown).any():
        raise block.fault(unseen.ravel(), "that item is not in the question's display order")
    labels, starts = _labels(table, grid), np.arange(table.height) * len(grid)
    picks = (
        without(labels.gather(starts + marked.argmax(axis=1)), ~marked.any(axis=1))
        for marked in (ends == BEST, ends == WORST)
    )
    items = without(labels, ~shown.ravel()).reshape((table.height, len(grid))).arr.to_list()
    columns = [items.list.drop_nulls(), *picks, pl.repeat(question, table.height, eager=True)]
    return pl.DataFrame(dict(zip(("shown", "best", "worst", "set"), columns, strict=True)))


def _labels(table: Table, grid: list[str]) -> pl.Series:
    """The item of each cell, row by row."""
    fields = [found[1] for name in grid if (found := _FIELD.search(table.header(name)))]
    if len(fields) < len(grid):
        return pl.Series(blocks.column_labels(table, grid) * table.height)
    cells = blocks.block_of(table, names.several(table, fields, "MaxDiff")).cells
    return as_text(cells.values).gather(cells.codes)
