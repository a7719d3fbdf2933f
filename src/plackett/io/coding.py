"""A column as its distinct values and a code for each row, so that each value is parsed once."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from plackett.support.types import Bools, Ints


@dataclass(frozen=True, eq=False)
class Coded:
    codes: Ints  # for each row, an index into `values`
    values: pl.Series  # each occurs in some row; null stands for a missing cell

    def first_row(self, chosen: Bools) -> int:
        """The first row whose value is among those chosen."""
        return int(chosen[self.codes].argmax())

    def count(self, chosen: Bools) -> int:
        return int(np.count_nonzero(chosen[self.codes])) if chosen.any() else 0

    def at(self, row: int) -> object:
        return self.values[int(self.codes[row])]


def mask(truths: pl.Series) -> Bools:
    return truths.fill_null(False).to_numpy()


def coded(column: pl.Series) -> Coded:
    """Values are sorted, with null last."""
    if column.dtype.is_float():
        column = column.fill_nan(None)
    elif not column.dtype.is_integer():
        column = column.cast(pl.String)
    values = column.unique().drop_nulls().sort()
    if column.dtype == pl.String:
        codes = column.cast(pl.Enum(values)).to_physical().cast(pl.Int32)
    elif len(values):
        numbers = pl.int_range(len(values), dtype=pl.Int32, eager=True)
        codes = column.replace_strict(values, numbers, default=None, return_dtype=pl.Int32)
    else:
        codes = column.cast(pl.Int32)
    if codes.has_nulls():
        codes, values = codes.fill_null(len(values)), values.extend_constant(None, 1)
    return Coded(codes.to_numpy(), values)


def as_text(values: pl.Series) -> pl.Series:
    """Trimmed text, with null for a blank. Whole numbers lose their `.0`."""
    if values.dtype.is_float():
        return values.fill_nan(None).cast(pl.String).str.strip_suffix(".0")
    text = values.cast(pl.String).str.strip_chars()
    return text.zip_with(text != "", pl.Series([None], dtype=pl.String))


def folded(values: pl.Series) -> pl.Series:
    """Text in the form in which it is compared with known words."""
    return as_text(values).str.normalize("NFKC").str.to_lowercase()


def group_numbers(keys: list[pl.Series]) -> Ints:
    """Number the distinct rows of these columns from 0, in order of first appearance."""
    frame = pl.DataFrame({str(index): key for index, key in enumerate(keys)})
    # Rows of one group usually lie together, so only the head of each run is hashed.
    differs = pl.any_horizontal(pl.all().ne_missing(pl.all().shift()))
    opens = frame.select(differs).to_series().scatter(0, True)
    runs = np.cumsum(opens.to_numpy(), dtype=np.int32) - 1
    heads = pl.DataFrame(
        [as_text(key) if key.dtype == pl.String else key for key in frame.filter(opens)]
    )
    if heads.n_unique() == heads.height:
        return runs
    earliest = pl.col("run").first().over(heads.columns)
    firsts = heads.with_row_index("run").select(earliest).to_series().to_numpy()
    numbers = np.cumsum(firsts == np.arange(len(firsts)), dtype=np.int32) - 1
    return numbers[firsts][runs]
