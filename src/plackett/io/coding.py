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

    def count(self, chosen: Bools) -> int:
        return how_many(self.spread(chosen)) if chosen.any() else 0


def mask(truths: pl.Series) -> Bools:
    return truths.fill_null(False).to_numpy()


def how_many(truths: Bools) -> int:
    return int(np.count_nonzero(truths))


def coded(column: pl.Series) -> Coded:
    column = _in_seconds(column)
    if column.dtype.is_float() or column.dtype.is_integer():
        column = column.fill_nan(None) if column.dtype.is_float() else column
        values = column.unique().drop_nulls()
        known = pl.int_range(len(values), dtype=pl.UInt32, eager=True)
        codes = column.replace_strict(values, known, default=len(values), return_dtype=pl.UInt32)
    else:
        # Categories of its own hash each cell once, on every core.
        categories = pl.Categories.random()
        cells = _on_all_cores(column.cast(pl.String), pl.first().cast(pl.Categorical(categories)))
        values = categories.to_series()
        codes = cells.to_physical()
        codes = codes.fill_null(len(values)) if codes.has_nulls() else codes
    values = values.extend_constant(None, 1) if column.has_nulls() else values
    return Coded(codes.to_numpy().view(np.int32), values)


def _in_seconds(column: pl.Series) -> pl.Series:
    return column.dt.total_seconds(fractional=True) if column.dtype == pl.Duration else column


def _on_all_cores(column: pl.Series, expression: pl.Expr) -> pl.Series:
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
    rows = _on_all_cores(column, (pl.first() < "!").fill_null(True)).arg_true().to_numpy()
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


def group_numbers(keys: list[pl.Series]) -> Ints:
    """Number the distinct rows of these columns from 0, in order of first appearance."""
    frame = pl.DataFrame({str(index): key for index, key in enumerate(keys)})
    # Rows of one group usually lie together, and then only the head of each run is looked up.
    differs = pl.any_horizontal(pl.all().ne_missing(pl.all().shift()))
    opens = pl.concat([pl.Series([True]), frame.select(differs).to_series()[1:].alias("")])
    in_runs = 2 * opens.sum() < len(opens)
    first, *others = map(_small_integers, frame.filter(opens) if in_runs else frame)
    for other in others:
        first = _small_integers(pl.Series(first.astype(np.int64) * (int(other.max()) + 1) + other))
    groups = _in_order_of_appearance(first)
    if not in_runs:
        return groups
    return np.repeat(groups, np.diff(opens.arg_true().to_numpy(), append=len(opens)))


def _in_order_of_appearance(values: Ints) -> Ints:
    positions = np.arange(len(values), dtype=np.int32)
    if (values[1:] > values[:-1]).all():
        return positions
    earliest = np.full(int(values.max()) + 1, len(values), np.int32)
    np.minimum.at(earliest, values, positions)
    debuts = np.sort(earliest[earliest < len(values)])
    numbers = np.empty(len(earliest), np.int32)
    numbers[values[debuts]] = np.arange(len(debuts))
    return lookup(numbers, values)


def _small_integers(key: pl.Series) -> Ints:
    """Integers from 0 to a few times the length that are equal where the trimmed values are."""
    if key.dtype == pl.String and key.head(1).str.contains("^[0-9]+$").all():
        # Digits are quicker to parse than to hash, but `007` and `7` must stay apart.
        canonical = (pl.first() >= "1") | (pl.first() == "0")
        numbers = _on_all_cores(
            key, pl.when(canonical).then(pl.first().cast(pl.Int64, strict=False))
        )
        if not numbers.has_nulls():
            key = numbers
    if key.dtype.is_integer() and key.dtype != pl.Int128 and not key.has_nulls():
        values = key.to_numpy()
        if values.min() >= 0 and int(values.max()) - int(values.min()) < 4 * len(values):
            return values - values.min()
    column = coded(key)
    if column.values.dtype == pl.String:
        trimmed = as_text(column.values)
        if trimmed.ne_missing(column.values).any():
            return lookup(coded(trimmed).codes, column.codes)
    return column.codes
