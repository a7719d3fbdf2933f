"""Polars and pandas frames. A column is converted only when it is used."""

import sys
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import polars as pl

from plackett.io.formats import surveys
from plackett.io.table.coding import Coded, coded
from plackett.io.table.container import FrameCells, Table
from plackett.support.errors import PlackettError
from plackett.support.text import printable

_MANY_ROWS = 100_000
_NULLS = ("None", "nan", "<NA>", "NaT")


def is_frame(source: Any) -> bool:
    pandas = sys.modules.get("pandas")
    return isinstance(source, pl.DataFrame | pl.LazyFrame) or (
        pandas is not None and isinstance(source, pandas.DataFrame)
    )


def read(frame: Any) -> Table:
    if isinstance(frame, pl.DataFrame | pl.LazyFrame):
        try:
            frame = frame.lazy().collect()
        except (pl.exceptions.PolarsError, OSError) as error:
            reason = printable(str(error).partition("\n")[0])
            raise PlackettError(f"the lazy frame's query fails: {reason}; mend it") from error
        table = Table("the frame", "Polars", _headers(frame), len(frame), FrameCells(frame), _row)
        top = frame.head(surveys.HEADER_ROWS - 1)
        return _below_header(table, top.rows() if pl.String in top.dtypes else [])
    # An index that has a name or holds text is data, such as the items of a table of scores.
    index = frozenset(range(frame.index.nlevels))
    if any(frame.index.names) or frame.index.inferred_type == "string":
        frame = frame.reset_index(allow_duplicates=True)
    else:
        index = frozenset()
    # The shallow copy keeps its rows when the user sorts or filters the original in place.
    columns = _PandasCells(frame.copy(deep=False))
    table = Table("the frame", "pandas", _headers(frame), len(frame), columns, _row, aside=index)
    return _below_header(table, frame.head(surveys.HEADER_ROWS - 1).to_numpy(object))


def _below_header(table: Table, top: Iterable[Iterable[Any]]) -> Table:
    """`read_csv` takes the further rows of a survey's header for data."""
    rows = [["" if (text := str(cell).strip()) in _NULLS else text for cell in row] for row in top]
    header = surveys.header_of([list(table.headers), *rows * bool(table.headers)])
    if header.n_rows == 1:
        return surveys.described(replace(table, is_file=False), header)
    table = replace(table.take(np.arange(header.n_rows - 1, table.height)), is_file=False)
    return surveys.described(replace(table, headers=tuple(header.names)), header)


def _headers(frame: Any) -> tuple[str, ...]:
    parts = (name if isinstance(name, tuple) else (name,) for name in frame.columns)
    return tuple(" ".join(map(str, words)).strip() for words in parts)


def _row(row: int) -> str:
    return f"row {row} (counting from 0)"


@dataclass(frozen=True, eq=False)
class _PandasCells:
    frame: Any

    def column(self, position: int) -> pl.Series:
        column = self.frame.iloc[:, position]
        if column.dtype == object:
            return _of_objects(column.to_numpy())
        if isinstance(column.dtype, np.dtype) and column.dtype.kind in "iufb":
            return pl.Series(column.to_numpy(copy=True), nan_to_null=True)
        # Arrow would give the number of a period, and the two ends of an interval.
        is_printed = str(column.dtype).startswith(("category", "period", "interval"))
        if is_printed or getattr(column.dtype, "storage", "") == "python":
            return _of_objects(column.to_numpy(object))
        try:
            return pl.Series(column.rename("cells"))
        except (TypeError, ValueError, NotImplementedError, pl.exceptions.PolarsError):
            return _of_objects(column.to_numpy(object))

    def coded(self, position: int) -> Coded:
        column = self.frame.iloc[:, position]
        if column.dtype == "category":
            column = column.cat.remove_unused_categories()
            values, codes = _of_objects(column.cat.categories.to_numpy(object)), column.cat.codes
            if column.hasnans:
                values = values.extend_constant(None, 1)
                codes = codes.astype(np.int32) % len(values)
            return Coded(codes.to_numpy(), values)
        if len(column) >= _MANY_ROWS and (found := _coded_strings(column)):
            return found
        return coded(self.column(position))


def _coded_strings(column: Any) -> Coded | None:
    """A pandas column of text, with no copy of each cell into Polars; None for any other."""
    import pyarrow as pa

    if column.dtype == object or getattr(column.dtype, "storage", "") == "python":
        from plackett.io.table.numbering import by_address
        from plackett.io.table.objects import by_text

        cells, kind = np.asarray(column.array), pa.string()
        if found := by_address(cells) or by_text(cells):
            values = _of_objects(cells[found[1]])
            return Coded(found[0], values) if values.dtype == pl.String else None
    elif str(column.dtype).startswith(("str", "large_string")):
        cells, kind = column.array, None
    else:
        return None
    try:
        encoded = pa.array(cells, kind, from_pandas=True).dictionary_encode("encode")
    except (pa.ArrowException, UnicodeError):
        return None
    if isinstance(encoded, pa.ChunkedArray):
        encoded = encoded.combine_chunks()
    return Coded(encoded.indices.to_numpy(), pl.Series(encoded.dictionary))


def _of_objects(objects: Any) -> pl.Series:
    import pandas as pd

    with suppress(TypeError, UnicodeError):
        if pd.api.types.infer_dtype(objects, skipna=False) == "string":
            return pl.Series(objects, dtype=pl.String)
    present = objects.copy()
    present[pd.isna(objects)] = None
    cells = present.tolist()
    with suppress(TypeError, OverflowError, UnicodeError):
        if pd.api.types.infer_dtype(cells) in ("string", "integer", "floating", "boolean"):
            return pl.Series(cells)
    if any(isinstance(cell, list | tuple | np.ndarray) for cell in cells):
        return _of_lists(cells)
    return pl.Series([None if cell is None else _text(cell) for cell in cells], dtype=pl.String)


def _text(cell: Any) -> str:
    whole = isinstance(cell, float) and cell.is_integer()
    return str(int(cell) if whole else cell).encode(errors="replace").decode()


def _of_lists(cells: list[Any]) -> pl.Series:
    def members(value: Any) -> list[Any]:
        if isinstance(value, set | frozenset):
            return sorted(value, key=str)
        listed = value if isinstance(value, list | tuple | np.ndarray) else [value]
        return [member for member in listed if member is not None]

    rows = [[members(bucket) for bucket in members(cell)] for cell in cells]
    whole = all(isinstance(m, int | np.integer) for row in rows for bucket in row for m in bucket)
    convert, dtype = (int, pl.Int64) if whole else (_text, pl.String)
    rows = [[list(map(convert, bucket)) for bucket in row] for row in rows]
    return pl.Series(rows, dtype=pl.List(pl.List(dtype)), strict=False)
