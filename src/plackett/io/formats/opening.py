"""Any source to a `Table`. The kind of a file is told by its contents, then by its suffix."""

import re
from dataclasses import replace
from typing import Any

import numpy as np

from plackett.io.formats import delimited, frames
from plackett.io.formats.delimited import Spaces
from plackett.io.formats.sources import Source, as_utf8, load
from plackett.io.formats.unread import refuse_unread
from plackett.io.table.coding import as_text, mask
from plackett.io.table.container import Table, bad_rows
from plackett.support.errors import NoRankingsError, PlackettError
from plackett.support.forks import require_polars

_JSON_START = re.compile(rb'\s*(\{\s*"|\[\s*[{\[\]])')
_PGN_START = re.compile(rb'(?:\s*+[;%][^\r\n]*+){0,100}\s*\[\w+ +"[^\r\n]*"\s*\]')


def read_table(
    source: Any, *, sheet: str | int | None = None, encoding: str | None = None
) -> Table:
    """The table in a path, in `-` for standard input, or in a Polars or pandas frame."""
    return well_formed(open_table(source, sheet=sheet, encoding=encoding))


def open_table(
    source: Any, *, sheet: str | int | None, encoding: str | None, spaces: Spaces = "never"
) -> Table:
    """As `read_table`, for a caller that may yet find that the first row is not a header."""
    require_polars()
    if frames.is_frame(source):
        _refuse_sheet(sheet, "the frame")
        return frames.read(source)
    return _of_file(source if isinstance(source, Source) else load(source), sheet, encoding, spaces)


def with_rows(table: Table) -> Table:
    if not table.headers or table.height == 0:
        raise NoRankingsError(
            f"{table.source} has no rows of data; expected a header and rows below it"
        )
    return table


def well_formed(table: Table) -> Table:
    """Only a file with no header may have rows of any length."""
    if ragged := with_rows(table).ragged:
        named, separator = ragged
        is_long = np.zeros(table.height, bool)
        for name in table.names[named:]:
            is_long |= mask(as_text(table.column(name)).is_not_null())
        if is_long.any():
            advice = f"put quotes around a cell that holds {separator!r}, or name every column"
            if is_long.all() and len(table.names) == named + 1:
                advice += f"; if rows start with their names, start the header with {separator!r}"
            raise bad_rows(
                f"{table.locate(int(is_long.argmax()))}: there are more cells than the {named} of "
                "the header",
                advice,
                np.flatnonzero(is_long),
            )
    return table


def _of_file(
    source: Source, sheet: str | int | None, encoding: str | None, spaces: Spaces
) -> Table:
    refuse_unread(source)
    if source.data.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0")):
        from plackett.io.formats import sheets

        table = sheets.read(source, sheet)
    else:
        _refuse_sheet(sheet, source.name)
        if source.data.startswith(b"PAR1") and source.suffix not in ("csv", "tsv"):
            from plackett.io.formats import parquet

            table = parquet.read(source)
        else:
            text, used = as_utf8(source, encoding)
            is_json = source.suffix in ("json", "jsonl", "ndjson") or _JSON_START.match(text)
            if is_json:
                from plackett.io.formats import records

                table = records.read(text, source.name)
            elif source.suffix == "pgn" or _PGN_START.match(text):
                from plackett.io.formats import pgn

                table = pgn.read(text, source.name)
            else:
                table = delimited.read(text, source.name, spaces)
            table = replace(table, form=f"{table.form} in {used}") if used else table
    return replace(table, form=f"gzipped {table.form}") if source.gzipped else table


def _refuse_sheet(sheet: str | int | None, name: str) -> None:
    if sheet is not None:
        raise PlackettError(f"--sheet is for xlsx files, and {name} is not one; leave it out")
