"""A frame to CSV, Parquet or xlsx, with users' text kept as text."""

import io
import json
from pathlib import Path
from typing import Any

import polars as pl

from plackett.support.errors import PlackettError
from plackett.support.files import FilePath, written_whole
from plackett.support.limits import refuse_above

_SHEET_ROWS = 1_048_575
_SHEET_COLUMNS = 16_384
_CELL_CHARACTERS = 32_767
_EXACT_DIGITS = 10**15  # A spreadsheet keeps 15 digits of a number.

# A spreadsheet runs a CSV cell that starts like this, unless an apostrophe comes first. Text that
# already has such an apostrophe gets one more, so that reading can always take exactly one off.
_FORMULA = r"'*\s*[=+\-@]"
_NEGATIVE_NUMBER = r"^-[0-9]+(\.[0-9]+)?$"


def guarded(text: pl.Series) -> pl.Series:
    """The text with an apostrophe before each value that a spreadsheet would run."""
    risky = text.str.contains(f"^{_FORMULA}") & ~text.str.contains(_NEGATIVE_NUMBER)
    return ("'" + text).zip_with(risky.fill_null(False), text).alias(text.name)


def unguarded(text: pl.Series) -> pl.Series:
    """The inverse of `guarded`."""
    return text.str.replace(f"^'({_FORMULA})", "${1}")


def flat(frame: pl.DataFrame) -> pl.DataFrame:
    """The frame with only numbers, truth values and text in its cells, and null for NaN."""
    return pl.DataFrame([_flat_column(column) for column in frame])


def _flat_column(column: pl.Series) -> pl.Series:
    if column.dtype == pl.Duration:
        return column.dt.total_seconds(fractional=True)
    if column.dtype == pl.Binary:
        return column.bin.encode("hex")
    if column.dtype.is_float():
        return column.fill_nan(None)
    if column.dtype.is_integer() or column.dtype == pl.Boolean:
        return column
    if column.dtype.is_nested() or column.dtype == pl.Object:
        cells = [
            None if cell is None else json.dumps(cell, ensure_ascii=False, default=str)
            for cell in column.to_list()
        ]
        return pl.Series(column.name, cells, pl.String)
    return column.cast(pl.String)


def csv_bytes(frame: pl.DataFrame, separator: str = ",") -> bytes:
    columns = [guarded(cells) if cells.dtype == pl.String else cells for cells in flat(frame)]
    safe = pl.DataFrame(columns)
    safe.columns = guarded(pl.Series(frame.columns, dtype=pl.String)).to_list()
    buffer = io.BytesIO()
    safe.write_csv(buffer, separator=separator)
    return buffer.getvalue()


def _parquet_bytes(frame: pl.DataFrame) -> bytes:
    buffer = io.BytesIO()
    objects = [_flat_column(cells) for cells in frame if cells.dtype == pl.Object]
    frame.with_columns(objects).write_parquet(buffer)
    return buffer.getvalue()


def _write_text_cell(sheet: Any, row: int, column: int, text: str) -> None:
    refuse_above(_CELL_CHARACTERS, len(text), "characters in an xlsx cell", advice="write .csv")
    if text.startswith("<r>") and text.endswith("</r>"):
        # XlsxWriter would paste such text into the file as XML.
        sheet.write_rich_string(row, column, text[:1], text[1:2], text[2:])
    else:
        sheet.write_string(row, column, text)


def _xlsx_bytes(frame: pl.DataFrame) -> bytes:
    import xlsxwriter

    advice = "write .csv or .parquet instead"
    refuse_above(_SHEET_ROWS, frame.height, "rows in an xlsx sheet", advice=advice)
    refuse_above(_SHEET_COLUMNS, frame.width, "columns in an xlsx sheet", advice=advice)
    buffer = io.BytesIO()
    with xlsxwriter.Workbook(buffer, {"in_memory": True}) as book:
        sheet = book.add_worksheet()
        sheet.freeze_panes(1, 0)
        sheet.set_row(0, None, book.add_format({"bold": True}))
        for column, cells in enumerate(flat(frame)):
            _write_text_cell(sheet, 0, column, cells.name)
            for row, cell in enumerate(cells.to_list(), 1):
                if isinstance(cell, bool):
                    sheet.write_boolean(row, column, cell)
                elif isinstance(cell, int | float) and _fits_a_cell(cell):
                    sheet.write_number(row, column, cell)
                elif cell is not None:
                    _write_text_cell(sheet, row, column, str(cell))
        sheet.autofit()
    return buffer.getvalue()


def _fits_a_cell(number: float) -> bool:
    return abs(number) < (_EXACT_DIGITS if isinstance(number, int) else float("inf"))


def write_bytes(data: bytes, path: FilePath) -> None:
    with written_whole(path) as draft:
        draft.write_bytes(data)


def frame_bytes(frame: pl.DataFrame, kind: str) -> bytes:
    """The contents of a file of this kind: `csv`, `tsv`, `parquet` or `xlsx`."""
    if kind in ("csv", "tsv"):
        return csv_bytes(frame, "," if kind == "csv" else "\t")
    return _parquet_bytes(frame) if kind == "parquet" else _xlsx_bytes(frame)


def write_frame(frame: pl.DataFrame, path: FilePath) -> None:
    """Write the kind of file that the path's suffix names."""
    kind = Path(path).suffix.lower()[1:]
    if kind not in ("csv", "tsv", "parquet", "xlsx"):
        raise PlackettError(
            f"cannot write {path}: expected a name that ends in .csv, .tsv, .parquet or .xlsx"
        )
    write_bytes(frame_bytes(frame, kind), path)
