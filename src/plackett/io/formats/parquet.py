"""A Parquet file, of which a column is read only when it is used.

PyArrow reads it, since on a damaged file Polars may panic and print to standard error.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq

from plackett.io.coding import Coded, coded
from plackett.io.sources import Source
from plackett.io.table import Table
from plackett.support.errors import PlackettError
from plackett.support.limits import MAX_ENTRIES, refuse_above

_FAILURES = (
    *(pa.ArrowException, pl.exceptions.PolarsError, pl.exceptions.PanicException),
    *(OSError, ValueError, IndexError),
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


@dataclass(frozen=True, eq=False)
class _Cells:
    source: Source
    _read: dict[int, pl.Series] = field(default_factory=dict)

    def column(self, position: int) -> pl.Series:
        if position not in self._read:
            with _opened(self.source) as file:
                self._read[position] = pl.Series(_cells(file, position))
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
    refuse_above(MAX_ENTRIES, height, "rows", where=source.name)
    return Table(source.name, "Parquet", tuple(map(str.strip, names)), height, _Cells(source), _row)


def _row(row: int) -> str:
    return f"row {row + 1}"
