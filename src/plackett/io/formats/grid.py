"""A grid of text cells to a table: find the header, and set aside what is not data."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property, partial

import numpy as np
import polars as pl

from plackett.io.formats import surveys
from plackett.io.table.coding import blank_rows, how_many, mask
from plackett.io.table.container import FrameCells, Table
from plackett.io.table.names import is_known
from plackett.support.notes import Count, Note, counting_note
from plackett.support.text import counted, quoted
from plackett.support.types import Ints

SAMPLE_ROWS = 100
_MOST_TITLE_ROWS = 30
_MOST_SURVEY_TITLES = 5
_NUMBER = re.compile(r"[-+]?[\d.,]+")
_SUMMARY = re.compile(r"(grand )?(totals?|sum|mean|average|avg)\W*", re.IGNORECASE)


@dataclass(frozen=True, eq=False)
class Grid:
    source: str
    form: str
    frame: pl.DataFrame
    place: Callable[[int], str]
    semicolons: bool = False
    notes: tuple[Note, ...] = ()

    @cached_property
    def blank_rows(self) -> Ints:
        if not self.frame.width:
            return np.arange(0)
        rows = blank_rows(self.frame.to_series()).astype(np.int64)
        for position in range(1, self.frame.width):
            if not len(rows):
                break
            rows = rows[blank_rows(self.frame.to_series(position).gather(rows))]
        return rows

    @cached_property
    def sample(self) -> dict[int, list[str]]:
        """The first rows that are not blank, by their place in the grid."""
        reach = min(self.frame.height, SAMPLE_ROWS + len(self.blank_rows))
        rows = np.delete(np.arange(reach), self.blank_rows[self.blank_rows < reach])[:SAMPLE_ROWS]
        cells = ([(cell or "").strip() for cell in row] for row in self.frame[rows].rows())
        return dict(zip(rows.tolist(), cells, strict=True))


def header_of(grid: Grid) -> int:
    """The header's row. A title, export details or group names may stand above it."""
    rows = grid.sample
    if not rows:
        return 0
    filled = {at: 0 if row[0][:2] == "# " else sum(map(bool, row)) for at, row in rows.items()}
    early = list(rows)[:_MOST_TITLE_ROWS]
    for at in early[:_MOST_SURVEY_TITLES]:
        if filled[at] > 1 and _survey_header(grid, at).n_rows > 1:
            return at

    def reads_as_names(at: int) -> bool:
        """No numbers, and few cells that come again further down their own column."""
        below = [row for later, row in rows.items() if later > at]
        cells = [(column, cell) for column, cell in enumerate(rows[at]) if cell]
        if not below or any(_NUMBER.fullmatch(cell) for _, cell in cells):
            return False
        again = sum(any(row[column] == cell for row in below) for column, cell in cells)
        return 3 * again <= len(cells)

    for at in early:
        set_apart = at - 1 not in rows or all(filled[up] < filled[at] for up in early if up < at)
        if set_apart and sum(map(is_known, set(rows[at]))) >= 2 and reads_as_names(at):
            # Files joined end to end repeat their header, perhaps after a blank line.
            return next(up for up in early if rows[up] == rows[at])
    header = early[0]
    for at in early[1:]:
        # A frame's index leaves the corner of a header blank.
        corner = int(not rows[header][0] and bool(rows[at][0]))
        if filled[at] > filled[header] + corner and (filled[header] < 2 or reads_as_names(at)):
            header = at
        elif filled[header] >= max(filled.values()) - corner:
            break
    return header


def _survey_header(grid: Grid, at: int) -> surveys.Header:
    first = [cells for row, cells in grid.sample.items() if row >= at][: surveys.HEADER_ROWS]
    return surveys.header_of(first) if first else surveys.Header(1, [])


def table_of(grid: Grid) -> Table:
    rows, at, notes = grid.sample, header_of(grid), list(grid.notes)
    header, above = _survey_header(grid, at), rows.get(at - 1, [])
    headers = header.names
    if sum(map(bool, above)) > 1:
        headers = surveys.joined(above, headers)
    if skipped := sum(row < at for row in rows):
        message = f"Took {grid.place(at)} as the header; {counted(skipped, 'other line')} "
        notes.append(Note("title-rows", message + "at the top held no data."))
    last = [at, *(row for row in rows if row > at)][header.n_rows - 1]
    return surveys.described(_table(grid, headers, last + 1, notes), header)


def _headless(grid: Grid, titles: int) -> Table:
    return _table(grid, [""] * grid.frame.width, [*grid.sample, 0][titles], list(grid.notes))


def _table(grid: Grid, headers: list[str], start: int, notes: list[Note]) -> Table:
    body = grid.frame.slice(start)
    blanks = grid.blank_rows[grid.blank_rows >= start] - start
    repeats = _repeated_headers(body, headers)
    if len(repeats):
        template = "Passed over {} of the header."
        notes.append(counting_note("repeated-headers", template, Count(len(repeats), "repeat")))
        blanks = np.sort(np.concatenate([blanks, repeats]))
    # Blank rows at the end are cut off without a copy, and are not worth a note.
    inner = blanks[blanks != np.arange(body.height - len(blanks), body.height)]
    body = body.head(body.height - len(blanks) + len(inner))
    if len(inner):
        kept = np.ones(body.height, bool)
        kept[inner] = False
        body = body.filter(kept)
    if empty := how_many(~np.isin(inner, repeats)):
        notes.append(counting_note("empty-rows", "Passed over {}.", Count(empty, "empty row")))
    place = partial(_place, grid.place, start, inner)
    if summary := _summary_label(body):
        message = (
            f"Left out {place(body.height - 1)}, {quoted(summary)}: it sums up the rows above."
        )
        notes.append(Note("summary-row", message))
        body = body.head(-1)
    width = len(headers)
    while width and not headers[width - 1] and _is_empty(body.to_series(width - 1)):
        width -= 1
    return Table(
        grid.source,
        grid.form,
        tuple(headers[:width]),
        body.height,
        FrameCells(body),
        place,
        tuple(notes),
        semicolons=grid.semicolons,
        headless=partial(_headless, grid),
    )


def _repeated_headers(body: pl.DataFrame, headers: list[str]) -> Ints:
    """Joining files end to end leaves their headers among the rows."""
    known = [at for at, header in enumerate(headers) if is_known(header)]
    if len(known) < 2:
        return np.arange(0)
    # The last known name, since a joined file's first cell may carry a byte-order mark.
    rows = (body.to_series(known[-1]) == headers[known[-1]]).arg_true().to_numpy()
    for at in known[:-1] if len(rows) else ():
        cells = body.to_series(at).gather(rows).str.strip_chars(" \ufeff")
        rows = rows[mask(cells == headers[at])]
    return rows.astype(np.int64)


def _place(place: Callable[[int], str], start: int, removed: Ints, row: int) -> str:
    passed = np.searchsorted(removed - np.arange(len(removed)), row, "right")
    return place(start + row + int(passed))


def _is_empty(column: pl.Series) -> bool:
    return not (column.drop_nulls().str.strip_chars() != "").any()


def _summary_label(body: pl.DataFrame) -> str | None:
    """The label of a last row such as `Total`, if one of its numbers bears it out."""
    if body.height < 3:
        return None
    cells = [(cell or "").strip() for cell in body.row(-1)]
    words = [cell for cell in cells if cell and not _NUMBER.fullmatch(cell)]
    if len(words) != 1 or not _SUMMARY.fullmatch(words[0]):
        return None
    if (body.to_series(cells.index(words[0])).str.strip_chars() == words[0]).sum() > 1:
        return None
    for column, cell in zip(body, cells, strict=True):
        numbers = column.str.strip_chars().str.replace(",", ".").cast(pl.Float64, strict=False)
        last, rest = numbers[-1], numbers.head(-1).drop_nulls().to_numpy()
        if last is not None and len(rest) and np.isfinite(rest).all():
            rounding = 0.51 * 10.0 ** -len(cell.replace(",", ".").partition(".")[2])
            is_mean = words[0][0].lower() in "ma"
            if abs(last - (rest.mean() if is_mean else rest.sum())) <= rounding + 1e-9 * abs(last):
                return words[0]
    return None
