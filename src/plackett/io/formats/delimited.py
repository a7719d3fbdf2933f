"""CSV and its kin: commas, semicolons, tabs, bars or spaces.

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
from typing import Literal

import polars as pl

from plackett.io.formats.grid import SAMPLE_ROWS, Grid, header_of, table_of
from plackett.io.table.container import Table
from plackett.io.table.names import is_known
from plackett.io.writers.frames import unguarded
from plackett.support.errors import PlackettError
from plackett.support.limits import MAX_ENTRIES, refuse_above
from plackett.support.notes import Count, Note, counting_note

_FORMS = {"\t": "TSV", ";": "CSV with semicolons", ",": "CSV", "|": "CSV with bars"}
_FORMS[" "] = "text with spaces"
_SAMPLE_BYTES = 2**20
_MAX_COLUMNS = 1_000_000
_MOST_PADDING = 10_000_000
_NARROW = 8  # So few columns cannot be mostly padding.
_NUMBER = re.compile(r"[-+]?[\d.]+|NA")
_LONE_RETURN = re.compile(rb"\r(?!\n)")

# When to cut a file of one column at its spaces: never, where it plainly is a table, or where it
# only has as many words in each line.
Spaces = Literal["never", "if plain", "if even"]


def read(text: bytes, name: str, spaces: Spaces) -> Table:
    if text[-8:].rstrip().endswith(b"\n```"):  # Copied with its Markdown fence.
        text = text.rstrip().removesuffix(b"```")
    separator, sample = _separator(text)
    if spaces != "never" and (spaced := _spaced(text, sample, spaces)):
        (text, sample), separator = spaced, " "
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


def _first_rows(text: bytes, separator: str) -> tuple[list[list[str]], bool]:
    """Also whether a cell that is too long cut them short."""
    lines = io.StringIO(text[:_SAMPLE_BYTES].decode(errors="ignore"), newline="")
    rows: list[list[str]] = []
    try:
        for row in islice(
            csv.reader(lines, delimiter=separator, skipinitialspace=True), SAMPLE_ROWS
        ):
            rows.append(row)
    except csv.Error:
        return rows, True
    return rows, False


def _separator(text: bytes) -> tuple[str, list[list[str]]]:
    """The separator that cuts the most rows to one width, and the first rows so cut."""
    best: tuple[tuple[int, ...], str, list[list[str]]] = ((-1,), ",", [])
    for separator in (",", "\t", ";", "|"):
        rows, is_cut_short = _first_rows(text, separator)
        unread = (
            2 * is_cut_short
        )  # A very long cell, such as a list of items, is no sign against it.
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


def _spaced(
    text: bytes, lines: list[list[str]], when: Spaces
) -> tuple[bytes, list[list[str]]] | None:
    """The text with one space between cells, and its first rows. Labels hold spaces too."""
    if any(len(line) > 1 for line in lines):
        return None
    start = text[:_SAMPLE_BYTES].decode(errors="ignore").splitlines()[:SAMPLE_ROWS]
    rows = [re.findall(r'"[^"]*"|[^ ]+', line) for line in start]
    filled = [[cell.strip('"') for cell in row] for row in rows if row and row[0] != "#"]
    if len(filled) < 2 or re.search(r"[>→≻<\[({;|]", "".join(map("".join, filled[1:]))):
        return None
    header, *body = filled
    columns = [set(filter(None, cells)) for cells in zip_longest(*body)]
    has_numbers = any(all(map(_NUMBER.fullmatch, cells)) for cells in columns)
    is_even = len(set(map(len, body))) == 1 and len(body[0]) - len(header) in (0, 1)
    # In orderings the same items come at every place.
    places = Counter(cell for cells in columns for cell in cells)
    is_mobile = 2 * sum(count > 1 for count in places.values()) > len(places)
    is_named = len(columns) > 1 and sum(map(is_known, header)) > 1
    is_table = len(columns) > 1 if when == "if even" else has_numbers and len(columns) > 2
    if not (is_named or is_mobile or (is_even and is_table)):
        return None
    if is_even and len(header) < len(body[0]) and not is_mobile:  # R's names of rows have none.
        text = b'"" ' + text.lstrip()
    cells = pl.Series([text.decode()]).str.replace_all(r'("[^"\r\n]*")|( ) +', "${1}${2}")
    text = cells.str.replace_all(r"(?mR)^ | $", "")[0].encode()
    return text, _first_rows(text, " ")[0]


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
    padded_quote = f'" +(?=[{separator.strip()}\r\n]|$)'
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
    template = "Took the apostrophe that guards against a formula off {}."
    note = counting_note("formula-guards", template, Count(changed, "cell"))
    return frame, (note,) if changed else ()


def _line(frame: pl.DataFrame, row: int) -> str:
    breaks = frame.head(row).select(pl.all().str.count_matches("\r\n|\r|\n").sum()).row(0)
    return f"line {row + 1 + sum(breaks)}"


def _ragged(grid: Grid, widths: list[int], separator: str) -> tuple[int, str] | None:
    header = header_of(grid)
    named = max(widths[max(header - 1, 0) : header + 1], default=grid.frame.width)
    return (named, separator) if named < grid.frame.width else None
