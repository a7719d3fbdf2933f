"""A sheet of an xlsx workbook."""

import io
import re
import zipfile
import zlib
from typing import TYPE_CHECKING
from xml.etree import ElementTree

import polars as pl

from plackett.io.formats.grid import Grid, table_of
from plackett.io.formats.sources import Source, refuse_expansion
from plackett.io.table.container import Table
from plackett.support.archive import MANIFEST
from plackett.support.errors import NoRankingsError, PlackettError
from plackett.support.limits import refuse_above
from plackett.support.text import listing, quoted

if TYPE_CHECKING:
    from fastexcel import ExcelReader

MAX_SHEET_CELLS = 100_000_000
_EXTENT = re.compile(rb'<dimension ref="[A-Z]+\d+:([A-Z]{1,3})(\d{1,9})"')


def read(source: Source, sheet: str | int | None) -> Table:
    import fastexcel

    try:
        charts, from_1904 = set[str](), False
        if source.data.startswith(b"PK"):
            with zipfile.ZipFile(io.BytesIO(source.data)) as archive:
                _check_size(archive, source)
                charts, from_1904 = _settings(archive)
        book = fastexcel.read_excel(source.data)
        if sheet is None:
            name = _only_sheet(book, source, charts)
        elif (name := _named_sheet(book, source, sheet)) in charts:
            raise PlackettError(f"--sheet: {quoted(name)} is a chart; name a sheet of cells")
        frame = _cells(book, name, from_1904)
    except PlackettError:
        raise
    except (
        fastexcel.FastExcelError,
        zipfile.BadZipFile,
        zlib.error,
        pl.exceptions.PolarsError,
        ElementTree.ParseError,
        EOFError,
        RuntimeError,
        OSError,
        ValueError,
    ) as error:
        raise PlackettError(
            f"{source.name} is not a workbook that can be read; "
            "save it again as xlsx with no password, or unpack it if it is a zip archive"
        ) from error
    return table_of(Grid(source.name, f"sheet {quoted(name)}", frame, _row))


def _row(row: int) -> str:
    return f"row {row + 1}"


def _refuse_saved_result(name: str, parts: list[str]) -> None:
    if MANIFEST in parts and not any(part.startswith("xl/") for part in parts):
        raise PlackettError(
            f"{name} is a saved result, which holds no table; name the file of rankings "
            "that it came from (plackett predict and plackett.load open saved results)"
        )


def _check_size(archive: zipfile.ZipFile, source: Source) -> None:
    """The reader holds the whole rectangle of a sheet, so one stray cell can cost gigabytes."""
    _refuse_saved_result(source.name, archive.namelist())
    parts = archive.infolist()
    unpacked = sum(part.file_size for part in parts)
    refuse_expansion(len(source.data), unpacked, source.name, "save the sheet as CSV")
    for part in parts:
        if part.filename.startswith("xl/worksheets/") and part.filename.endswith(".xml"):
            with archive.open(part) as stream:
                extent = _EXTENT.search(stream.read(4096))
            if extent:
                letters = enumerate(reversed(extent[1]))
                width = sum((letter - ord("A") + 1) * 26**power for power, letter in letters)
                corner = (extent[1] + extent[2]).decode()
                refuse_above(
                    MAX_SHEET_CELLS,
                    width * int(extent[2]),
                    "cells in a sheet",
                    where=source.name,
                    advice=f"clear stray cells out to {corner}, or save the sheet as CSV",
                )


def _settings(archive: zipfile.ZipFile) -> tuple[set[str], bool]:
    """The sheets that are charts, and whether days count from 1904: the reader tells neither."""
    parts = ("xl/workbook.xml", "xl/_rels/workbook.xml.rels")
    if not set(parts).issubset(archive.namelist()):
        return set(), False
    book, links = (ElementTree.fromstring(archive.read(part)) for part in parts)
    charts = {link.get("Id") for link in links if not link.get("Type", "").endswith("/worksheet")}
    sheets = book.iterfind(".//{*}sheet")
    return (
        {
            sheet.get("name", "")
            for sheet in sheets
            if any(key.endswith("}id") and link in charts for key, link in sheet.items())
        },
        any(part.get("date1904") in ("1", "true") for part in book),
    )


def _only_sheet(book: "ExcelReader", source: Source, charts: set[str]) -> str:
    names = [name for name in book.sheet_names if name not in charts]
    sheets = (book.load_sheet(name, header_row=None, dtypes="string") for name in names)
    shapes = {s.name: (s.height, s.width) for s in sheets if s.visible == "visible" and s.width}
    # A sheet of one row or one column is a title page or a read-me, if any other is a table.
    filled = [name for name, shape in shapes.items() if min(shape) > 1] or list(shapes)
    if not filled:
        raise NoRankingsError(f"{source.name} is empty: no visible sheet holds data")
    if len(filled) > 1:
        raise PlackettError(
            f"{source.name} has data in the sheets {listing(list(map(quoted, filled)))}; "
            "choose one with --sheet"
        )
    return filled[0]


def _named_sheet(book: "ExcelReader", source: Source, sheet: str | int) -> str:
    wanted, names = str(sheet).strip(), book.sheet_names
    for name in names:
        if name.strip().casefold() == wanted.casefold():
            return name
    if wanted.isdecimal() and 1 <= int(wanted) <= len(names):
        return names[int(wanted) - 1]
    raise PlackettError(
        f"--sheet: {source.name} has no sheet {quoted(sheet)}; its sheets are "
        f"{listing(list(map(quoted, names)), most=20)}"
    )


def _cells(book: "ExcelReader", name: str, from_1904: bool) -> pl.DataFrame:
    """The sheet as text, from cell A1, so that positions are those that its user sees."""
    sheet = book.load_sheet(name, header_row=None, skip_rows=0, dtypes="string")
    if not sheet.width:
        return pl.DataFrame()
    exact = book.load_sheet(name, header_row=None, skip_rows=0, dtypes="float").to_polars()
    margin = pl.repeat(None, exact.height, dtype=pl.String, eager=True)
    columns = [margin] * sheet.selected_columns[0].absolute_index
    for text, numbers in zip(sheet.to_polars(), exact, strict=True):
        # The text of a number has only nine decimals, which would make ties of close scores.
        rounded = (text.cast(pl.Float64, strict=False) != numbers).fill_null(False)
        text = numbers.cast(pl.String).zip_with(rounded & numbers.is_not_nan(), text)
        columns.append(_with_clocks(text, from_1904))
    return pl.DataFrame({str(position): column for position, column in enumerate(columns)})


def _with_clocks(text: pl.Series, from_1904: bool) -> pl.Series:
    """A sheet keeps a time as a date just after its day 0, which ends 1899 or starts 1904."""
    month = "1904-01-" if from_1904 else "1900-01-"
    if not (text.str.starts_with("1899-12-31 ") | text.str.starts_with(month)).any():
        return text
    found = text.str.extract_groups(rf"^(?:1899-12-31|{month}(\d\d)) (\d\d)(:\d\d:[\d.]+)$")
    days, hours, rest = found.struct.unnest()
    total = 24 * (days.cast(pl.Int32) - int(from_1904)).fill_null(0) + hours.cast(pl.Int32)
    return (total.cast(pl.String) + rest).fill_null(text)
