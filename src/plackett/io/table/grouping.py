"""Rows with equal keys to groups, numbered from 0 in order of first appearance."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from plackett.io.assembly.sorting import stable_order
from plackett.io.table.coding import KERNEL_ROWS, as_text, coded, lookup, on_all_cores
from plackett.support.types import Ints

_SAMPLE_ROWS = 10_000


@dataclass(frozen=True, eq=False)
class Groups:
    owners: Ints  # the group of each row
    slots: Ints  # each row's place among the rows of its group
    firsts: Ints  # the first row of each group


def groups_of(keys: list[pl.Series]) -> Groups:
    frame = pl.DataFrame({str(index): key for index, key in enumerate(keys)})
    # Rows of one group usually lie together, and then only the head of each run is looked up.
    if 2 * len(_run_starts(frame.head(_SAMPLE_ROWS))) < min(frame.height, _SAMPLE_ROWS):
        starts = _run_starts(frame)
        values = np.repeat(_joined(frame[starts]), np.diff(starts, append=frame.height))
    else:
        values = _joined(frame)
    if len(values) >= KERNEL_ROWS:
        from plackett.io.table.numbering import by_integer

        return Groups(*by_integer(values))
    order, rows = stable_order(values.astype(np.int64)), np.arange(len(values), dtype=np.int32)
    sizes = np.bincount(values)
    slots = np.empty_like(rows)
    slots[order] = rows - np.repeat(np.cumsum(sizes) - sizes, sizes)
    firsts = np.flatnonzero(slots == 0)
    numbers = np.empty(len(sizes), np.int32)
    numbers[values[firsts]] = rows[: len(firsts)]
    return Groups(numbers[values], slots, firsts)


def groups_of_codes(keys: list[Ints]) -> Groups:
    return groups_of([pl.Series(key) for key in keys])


def _run_starts(frame: pl.DataFrame) -> Ints:
    differs = pl.any_horizontal(pl.all().ne_missing(pl.all().shift()))
    later = frame.select(differs).to_series()[1:].arg_true().to_numpy()
    return np.concatenate([[0], later + 1])


def _joined(frame: pl.DataFrame) -> Ints:
    first, *others = map(_small_integers, frame)
    for other in others:
        first = _small_integers(pl.Series(first.astype(np.int64) * (int(other.max()) + 1) + other))
    return first


def _small_integers(key: pl.Series) -> Ints:
    """Integers from 0 to a few times the length that are equal where the trimmed values are."""
    if key.dtype == pl.String and key.head(1).str.contains("^[0-9]+$").all():
        # Digits are quicker to parse than to hash, but `007` and `7` must stay apart.
        canonical = (pl.first() >= "1") | (pl.first() == "0")
        numbers = on_all_cores(
            key, pl.when(canonical).then(pl.first().cast(pl.Int32, strict=False))
        )
        if not numbers.has_nulls():
            key = numbers
    if key.dtype.is_integer() and key.dtype != pl.Int128 and not key.has_nulls():
        values = key.to_numpy()
        least, most = int(values.min()), int(values.max())
        if least >= 0 and most - least < min(4 * len(values), 2**31):
            return (values - least).astype(np.int32, copy=False)
    column = coded(key)
    if column.values.dtype == pl.String:
        trimmed = as_text(column.values)
        if trimmed.ne_missing(column.values).any():
            return lookup(coded(trimmed).codes.astype(np.int32), column.codes)
    return column.codes.astype(np.int32)
