"""A Parquet file, of which a column is read only when it is used.

PyArrow reads it, since on a damaged file Polars may panic and print to standard error.
"""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq

from plackett.io.formats import surveys
from plackett.io.formats.sources import Source
from plackett.io.table.coding import Coded, coded
from plackett.io.table.container import Table
from plackett.support.errors import PlackettError
from plackett.support.limits import MAX_ENTRIES, refuse_above

_PERIOD = re.compile(r"period\[([AYQMDh]|W(?=-SUN))\b")
_FAILURES = (
    *(pa.ArrowException, pl.exceptions.PolarsError, pl.exceptions.PanicException),
    *(OSError, ValueError, LookupError, TypeError, AttributeError),
)


@contextmanager
def _opened(source: Source, dictionaries: list[str] | None = None) -> Iterator[Any]:
    try:
        yield pq.ParquetFile(
            pa.BufferReader(source.data),
            read_dictionary=dictionaries,
            page_checksum_verification=True,
        )
    except _FAILURES as error:
        raise PlackettError(
            f"{source.name} is a damaged Parquet file; get it or write it again"
        ) from error


def _cells(file: Any, position: int) -> Any:
    names = file.schema_arrow.names
    found = file.read([names[position]], use_threads=False)
    # A name may repeat, and `a.b` also selects the field `b` of a column `a`.
    namesakes = found.schema.get_all_field_indices(names[position])
    cells = found[namesakes[names[:position].count(names[position])]]
    cells.validate(full=True)
    if len(cells) != file.metadata.num_rows:
        raise ValueError("the column is cut short")
    return cells


def _period_step(file: Any, position: int) -> str | None:
    """pandas stores a period as its number from 1970, and its length in the file's metadata."""
    name = file.schema_arrow.names[position]
    for column in (file.schema_arrow.pandas_metadata or {}).get("columns", ()):
        if column.get("field_name") == name and (found := _PERIOD.match(column["numpy_type"])):
            return found[1]
    return None


def _periods(cells: Any, step: str) -> pl.Series:
    numbers = pl.Series(getattr(cells := cells.combine_chunks(), "storage", cells))
    if step == "Q":
        return (1970 + numbers // 4).cast(pl.String) + "Q" + (numbers % 4 + 1).cast(pl.String)
    if step == "W":  # A week is named by its last day.
        numbers, step = 7 * numbers - 4, "D"
    dates = numbers.fill_null(0).to_numpy().astype(f"datetime64[{step.replace('A', 'Y')}]")
    return pl.Series(dates.astype(str)).scatter(numbers.is_null().arg_true(), None)


@dataclass(frozen=True, eq=False)
class _Cells:
    source: Source
    _read: dict[int, pl.Series] = field(default_factory=dict)

    def column(self, position: int) -> pl.Series:
        if position not in self._read:
            with _opened(self.source) as file:
                cells, step = _cells(file, position), _period_step(file, position)
                self._read[position] = _periods(cells, step) if step else pl.Series(cells)
        return self._read[position]

    def coded(self, position: int) -> Coded:
        with _opened(self.source) as file:
            column = file.schema_arrow.field(position)
        if position not in self._read and column.type in (pa.string(), pa.large_string()):
            # The file's own dictionary spares spelling out and hashing every cell.
            with _opened(self.source, [column.name]) as file:
                cells = _cells(file, position).combine_chunks()
                if pa.types.is_dictionary(cells.type) and not cells.null_count:
                    codes = cells.indices.to_numpy()
                    used = np.zeros(len(cells.dictionary), bool)
                    used[codes] = True
                    if used.all():
                        return Coded(codes, pl.Series(cells.dictionary))
        return coded(self.column(position))


def read(source: Source) -> Table:
    with _opened(source) as file:
        height, names = max(file.metadata.num_rows, 0), file.schema_arrow.names
        index = (file.schema_arrow.pandas_metadata or {}).get("index_columns", ())
        aside = frozenset(at for at, name in enumerate(names) if name in index)
    refuse_above(MAX_ENTRIES, height, "rows", where=source.name)
    headers = tuple(map(str.strip, names))
    table = Table(source.name, "Parquet", headers, height, _Cells(source), _row, aside=aside)
    return surveys.described(table, surveys.Header(1, list(headers)))


def _row(row: int) -> str:
    return f"row {row + 1}"
