"""A column as its distinct values and a code for each row, so that each value is parsed once."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from plackett.support.threads import in_threads
from plackett.support.types import Bools, Ints

_BLOCK = 2**15
_TASK = 2**18
_FEW_ROWS = 256  # A query's start costs more than these, and a wide table has thousands.
# Below this many rows, loading a kernel takes longer than it saves.
KERNEL_ROWS = 2**20


@dataclass(frozen=True, eq=False)
class Coded:
    codes: Ints  # for each row, an index into `values`
    values: pl.Series  # in any order, each in some row; null stands for a missing cell

    def first_row(self, chosen: Bools) -> int:
        """The first row whose value is among those chosen."""
        return int(chosen[self.codes].argmax())

    def spread(self, by_value: NDArray[Any]) -> NDArray[Any]:
        """Something known of each distinct value, for each row."""
        return lookup(by_value, self.codes)

    def counts(self) -> Ints:
        return np.bincount(self.codes, minlength=len(self.values))

    def count(self, chosen: Bools) -> int:
        return how_many(self.spread(chosen)) if chosen.any() else 0


def mask(truths: pl.Series) -> Bools:
    return truths.fill_null(False).to_numpy()


def without(values: pl.Series, chosen: Bools) -> pl.Series:
    """The values with null for those chosen."""
    return values.clone().scatter(np.flatnonzero(chosen), None) if chosen.any() else values


def how_many(truths: Bools) -> int:
    return int(np.count_nonzero(truths))


def coded(column: pl.Series) -> Coded:
    column = _in_seconds(column)
    if len(column) >= KERNEL_ROWS and column.dtype == pl.String and not column.has_nulls():
        from plackett.io.table.numbering import by_short_text

        if found := by_short_text(column):
            return Coded(found[0], column.gather(found[1]))
    is_number = column.dtype.is_float() or column.dtype.is_integer()
    if column.dtype.is_float() and np.isnan(column.to_numpy()).any():
        column = column.fill_nan(None)
    if len(column) <= _FEW_ROWS and (is_number or column.dtype == pl.String):
        return _coded_by_hand(column)
    if is_number:
        values = column.unique().drop_nulls()
        known = pl.int_range(len(values), dtype=pl.UInt32, eager=True)
        codes = column.replace_strict(values, known, default=len(values), return_dtype=pl.UInt32)
    else:
        # Categories of its own hash each cell once, on every core.
        categories = pl.Categories.random()
        cells = on_all_cores(column.cast(pl.String), pl.first().cast(pl.Categorical(categories)))
        values = categories.to_series()
        codes = cells.to_physical()
        codes = codes.fill_null(len(values)) if codes.has_nulls() else codes
    values = values.extend_constant(None, 1) if column.has_nulls() else values
    return Coded(codes.to_numpy().view(np.int32), values)


def _coded_by_hand(column: pl.Series) -> Coded:
    cells = column.to_list()
    distinct = sorted(dict.fromkeys(cells), key=lambda cell: cell is None)
    numbers = {cell: number for number, cell in enumerate(distinct)}
    codes = np.array([numbers[cell] for cell in cells], np.int32)
    return Coded(codes, pl.Series(column.name, distinct, column.dtype))


def _in_seconds(column: pl.Series) -> pl.Series:
    return column.dt.total_seconds(fractional=True) if column.dtype == pl.Duration else column


def on_all_cores(column: pl.Series, expression: pl.Expr) -> pl.Series:
    engine: Any = "streaming" if len(column) > _TASK else "in-memory"
    return column.to_frame().lazy().select(expression).collect(engine=engine).to_series()


def as_text(values: pl.Series) -> pl.Series:
    """Trimmed text, with null for a blank. Whole numbers lose their `.0`."""
    values = _in_seconds(values)
    if values.dtype.is_float():
        return values.fill_nan(None).cast(pl.String).str.strip_suffix(".0")
    text = values.cast(pl.String).str.strip_chars()
    return text.zip_with(text != "", pl.Series([None], dtype=pl.String))


def blank_rows(column: pl.Series) -> Ints:
    if column.dtype.is_float():
        column = column.fill_nan(None)
    if column.dtype != pl.String:
        return column.is_null().arg_true().to_numpy()
    # Text below "!" is empty or starts with a space: a test that reads only its first byte.
    rows = on_all_cores(column, (pl.first() < "!").fill_null(True)).arg_true().to_numpy()
    return rows[as_text(column.gather(rows)).is_null().to_numpy()] if len(rows) else rows


def folded(values: pl.Series) -> pl.Series:
    """Text in the form in which it is compared with known words."""
    return as_text(values).str.normalize("NFKC").str.to_lowercase()


def lookup(table: NDArray[Any], codes: Ints) -> NDArray[Any]:
    """`table[codes]`, in blocks: NumPy first widens all the indices, which then leave the cache."""
    found = np.empty(len(codes), table.dtype)

    def fill(first: int) -> None:
        for start in range(first, min(first + _TASK, len(codes)), _BLOCK):
            block = slice(start, start + _BLOCK)
            table.take(codes[block], out=found[block], mode="clip")

    in_threads(fill, range(0, len(codes), _TASK))
    return found
