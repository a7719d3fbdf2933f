"""Any source to a `Table`. The kind of a file is told by its contents, then by its suffix."""

import re
from dataclasses import replace
from typing import Any

from plackett.io.formats import delimited, frames
from plackett.io.formats.sources import Source, as_utf8, load
from plackett.io.table.container import Table
from plackett.support.errors import NoRankingsError, PlackettError
from plackett.support.forks import require_polars

_JSON_START = re.compile(rb'\s*(\{\s*"|\[\s*[{\[\]])')
_OTHER_KINDS = {
    b"%PDF": "a PDF file",
    b"BZh91AY": "packed with bzip2",
    b"\xfd7zXZ": "packed with xz",
    b"\x28\xb5\x2f\xfd": "packed with Zstandard",
    b"ARROW1": "an Arrow file",
}


def read_table(
    source: Any, *, sheet: str | int | None = None, encoding: str | None = None
) -> Table:
    """The table in a path, in `-` for standard input, or in a Polars or pandas frame."""
    return well_formed(open_table(source, sheet=sheet, encoding=encoding))


def open_table(source: Any, *, sheet: str | int | None, encoding: str | None) -> Table:
    """As `read_table`, for a caller that may yet find that the first row is not a header."""
    require_polars()
    if frames.is_frame(source):
        _refuse_sheet(sheet, "the frame")
        return frames.read(source)
    return _of_file(source if isinstance(source, Source) else load(source), sheet, encoding)


def well_formed(table: Table) -> Table:
    if not table.headers or table.height == 0:
        raise NoRankingsError(
            f"{table.source} has no rows of data; expected a header and rows below it"
        )
    if table.ragged:
        raise PlackettError(table.ragged)
    return table


def _of_file(source: Source, sheet: str | int | None, encoding: str | None) -> Table:
    if source.data.startswith(b"\x89HDF"):
        raise PlackettError(
            f"{source.name} is an HDF5 file, not a table of rankings; for AnnData's .h5ad, see "
            "plackett cells --help, or plackett.cells.to_rankings in Python"
        )
    for start, kind in _OTHER_KINDS.items():
        if source.data.startswith(start):
            raise PlackettError(
                f"{source.name} is {kind}; expected CSV, JSON, Parquet, xlsx or PrefLib, "
                "plain or gzipped"
            )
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
            else:
                table = delimited.read(text, source.name)
            table = replace(table, form=f"{table.form} in {used}") if used else table
    return replace(table, form=f"gzipped {table.form}") if source.gzipped else table


def _refuse_sheet(sheet: str | int | None, name: str) -> None:
    if sheet is not None:
        raise PlackettError(f"--sheet is for xlsx files, and {name} is not one; leave it out")
