"""CSV and its kin: commas, semicolons, tabs or bars.

Polars reads a well-formed file. One that it would refuse or misread (a stray quote, a space before
a quote, old Mac line ends, a long row late in the file) goes to the standard library's reader.
"""

import csv
import io
import re
from collections import Counter
from dataclasses import replace
from functools import partial
from itertools import islice, zip_longest

import polars as pl

from plackett.io.formats.grid import SAMPLE_ROWS, Grid, header_of, table_of
from plackett.io.table.coding import mask
from plackett.io.table.container import Table
from plackett.io.writers.frames import unguarded
from plackett.support.errors import PlackettError
from plackett.support.limits import MAX_ENTRIES, refuse_above
from plackett.support.notes import Note
from plackett.support.text import counted

_FORMS = {"\t": "TSV", ";": "CSV with semicolons", ",": "CSV", "|": "CSV with bars"}
_SAMPLE_BYTES = 2**20
_MAX_COLUMNS = 1_000_000
_MOST_PADDING = 10_000_000
_NARROW = 8  # So few columns cannot be mostly padding.
_LONE_RETURN = re.compile(rb"\r(?!\n)")


def read(text: bytes, name: str) -> Table:
    if text[-8:].rstrip().endswith(b"\n```"):  # Copied with its Markdown fence.
        text = text.rstrip().removesuffix(b"```")
    separator, sample = _separator(text)
    width = max(map(len, sample), default=1)
    refuse_above(_MAX_COLUMNS, width, "columns", where=name)
    frame, widths = _by_polars(text, separator, width), list(map(len, sample))
    if frame is None:
        rows = _by_csv_module(text, separator, name)
        widths = list(map(len, rows))
        _refuse_padding(widths, name)
        columns = zip_longest(*rows)
        frame = pl.DataFrame(
            {str(at): pl.Series(c, dtype=pl.String) for at, c in enumerate(columns)}
        )
    refuse_above(MAX_ENTRIES, frame.height, "rows", where=name)
    frame, notes = _without_guards(frame) if b"'" in text else (frame, ())
    grid = Grid(name, _FORMS[separator], frame, partial(_line, frame), separator == ";", notes)
    table = table_of(grid)
    return replace(table, ragged=_ragged(grid, widths, separator))


def _separator(text: bytes) -> tuple[str, list[list[str]]]:
    """The separator that cuts the most rows to one width, and the first rows so cut."""
    start = text[:_SAMPLE_BYTES].decode(errors="ignore")
    best: tuple[tuple[int, ...], str, list[list[str]]] = ((-1,), ",", [])
    for separator in (",", "\t", ";", "|"):
        rows: list[list[str]] = []
        unread = 0
        try:
            lines = io.StringIO(start, newline="")
            reader = csv.reader(lines, delimiter=separator, skipinitialspace=True)
            for row in islice(reader, SAMPLE_ROWS):
                rows.append(row)
        except csv.Error:  # A very long cell, such as a list of items, is no sign against it.
            unread = 2
        widths = [len(row) for row in rows if "".join(row).strip()]
        counts = Counter(width for width in widths if width > 1)
        width, agreeing = max(counts.items(), key=lambda pair: pair[::-1], default=(0, 0))
        # Cells hold commas far more often than tabs, and semicolons mostly in lists.
        merit = (
            agreeing + counts.total() + unread * bool(width),
            bool(width) and separator == "\t",
            width,
        )
        if merit > best[0]:
            best = (merit, separator, rows)
    return best[1], best[2]


def _by_polars(text: bytes, separator: str, width: int) -> pl.DataFrame | None:
    if b"\r" in text and _LONE_RETURN.search(text):
        return None
    if b'"' in text and re.search(b'[\n%s] +"' % separator.encode(), text):
        return None
    if width > _NARROW and text.count(b"\n") * width > _MOST_PADDING + 4 * len(text):
        return None
    try:
        return pl.read_csv(
            text,
            has_header=False,
            separator=separator,
            schema=dict.fromkeys(map(str, range(width)), pl.String),
            missing_columns="insert",
        )
    except pl.exceptions.PolarsError:
        return None


def _by_csv_module(text: bytes, separator: str, name: str) -> list[list[str]]:
    padded_quote = f'" +(?=[{separator}\r\n]|$)'
    lines = io.StringIO(re.sub(padded_quote, '"', text.decode()), newline="")
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=True)
    rows, line = [], 0
    try:
        for row in reader:
            rows.append(row)
            line = reader.line_num
    except csv.Error as error:
        raise PlackettError(
            f"{name}, line {line + 1}: a cell is too long, or its quotes do not pair up ({error}); "
            'put the whole cell in quotes, and write a quote within it as ""'
        ) from error
    return rows


def _refuse_padding(widths: list[int], name: str) -> None:
    widest = max(widths, default=0)
    if widest * len(widths) > _MOST_PADDING + 4 * sum(widths) or widest > _MAX_COLUMNS:
        raise PlackettError(
            f"{name}, row {widths.index(widest) + 1}: there are {widest:,} cells, far more than in "
            "the other rows; mend that row, remove blank lines, or use the long layout"
        )


def _without_guards(frame: pl.DataFrame) -> tuple[pl.DataFrame, tuple[Note, ...]]:
    changed = 0
    for column in frame.get_columns():
        if column.str.starts_with("'").any():
            plain = unguarded(column)
            changed += int((plain != column).sum())
            frame = frame.with_columns(plain)
    message = f"Took the apostrophe that guards against a formula off {counted(changed, 'cell')}."
    return frame, (Note("formula-guards", message),) if changed else ()


def _line(frame: pl.DataFrame, row: int) -> str:
    breaks = frame.head(row).select(pl.all().str.count_matches("\r\n|\r|\n").sum()).row(0)
    return f"line {row + 1 + sum(breaks)}"


def _ragged(grid: Grid, widths: list[int], separator: str) -> str:
    """A complaint about the first row with a cell beyond the end of the header."""
    header = header_of(grid)
    named = max(widths[max(header - 1, 0) : header + 1], default=grid.frame.width)
    if named >= grid.frame.width:
        return ""
    beyond = grid.frame[header:, named:]
    filled = mask(beyond.select(pl.any_horizontal(pl.all().str.strip_chars() != "")).to_series())
    if not filled.any():
        return ""
    return (
        f"{grid.source}, {grid.place(header + int(filled.argmax()))}: there are more cells than "
        f"the {named} of the header; put quotes around a cell that holds {separator!r}, or name "
        "every column"
    )
