"""Columns of scores that are unlike the others: their mean, or one that points the other way."""

import re

import numpy as np
import polars as pl

from plackett.io.layouts import directions
from plackett.io.layouts.wide.blocks import Block, label_column
from plackett.io.options import Options
from plackett.io.table import names
from plackett.io.table.places import Places
from plackett.support.notes import Note
from plackett.support.text import quoted
from plackett.support.types import Floats

_SUMMARY = re.compile(r"(?i)(?<![a-z])(overall|average|avg|mean|total|sum)(?![a-z])")
_NO_TEST = re.compile(rf"{_SUMMARY.pattern}|\b(params|parameters|flops|downloads)\b")
_MAY_SUM_UP = ("score", "index", "all", "final", "result", "points", "rating")
_SAMPLE_ROWS = 200
_SURE, _SUSPECT = 1e-4, 1e-2  # the chance that some column agrees with the others' mean by luck
_LEAST_ITEMS = 8  # to judge a column's direction by its agreement with the others
_AGAINST = -0.5


def _sample(block: Block, parsed: Places) -> Floats:
    width = len(block.columns)
    return parsed.numbers[block.cells.codes[: _SAMPLE_ROWS * width]].reshape(-1, width)


def summary(block: Block, parsed: Places, *, may_drop: bool) -> tuple[str | None, list[Note]]:
    """A column to leave out, as the mean or the sum of the others; or a warning of one."""
    columns, header = block.columns, block.table.header
    chances = _chances(_sample(block, parsed)) * len(columns) if len(columns) > 2 else np.ones(1)
    name, chance = columns[int(chances.argmin())], chances.min()
    is_named = _SUMMARY.search(header(name)) or names.key(header(name)) in _MAY_SUM_UP
    is_outer = len(columns) > 3 and name in (columns[0], columns[-1])
    if may_drop and (chance < 1 if is_named else is_outer and chance < _SURE):
        message = f"Left out {quoted(name)}: it is the mean or the sum of the other columns."
        return name, [Note("summary-column", message)]
    suspects = [name] * bool(chance < _SUSPECT)
    named = [column for column in columns if may_drop and _NO_TEST.search(header(column))]
    if not (suspects := suspects or named * (2 * len(named) < len(columns))):
        return None, []
    others = names.offer(block.table, columns=[n for n in columns if n not in suspects])
    message = (
        f"Read {names.columns_listing(suspects)} like the other columns. If it only sums them up "
        f"or describes the items, add {others}."
    )
    return None, [Note("summary-column", message, warning=True)]


def _chances(numbers: Floats) -> Floats:
    """For each column that is the others' mean or sum, roughly the chance of that by luck; or 1."""
    numbers = numbers[np.count_nonzero(~np.isnan(numbers), axis=1) > 2]
    if not len(numbers) or np.nanmax(np.abs(numbers)) > 1e100:
        return np.ones(numbers.shape[1])
    blank, rounding = np.isnan(numbers), np.full(numbers.shape[1], 1e-6)
    for decimals in range(5, -1, -1):
        rounding[(blank | (numbers.round(decimals) == numbers)).all(axis=0)] = 0.51 / 10**decimals
    slack = rounding + rounding.min() * (rounding.min() < 0.5)  # Whole numbers are exact.
    sums = np.nansum(numbers, axis=1, keepdims=True) - numbers
    means = sums / (np.count_nonzero(~blank, axis=1, keepdims=True) - 1)
    agrees = [(blank | (np.abs(numbers - made) <= slack)).all(axis=0) for made in (means, sums)]
    spreads = np.nanmax(numbers, axis=1, keepdims=True) - np.nanmin(numbers, axis=1, keepdims=True)
    chances = np.where(blank, 1, 2 * slack / np.maximum(spreads, 2 * slack)).prod(axis=0)
    varies = np.fmax.reduce(numbers) > np.fmin.reduce(numbers)
    return np.where(np.logical_or(*agrees) & varies, chances, 1)


def direction_doubts(
    block: Block, parsed: Places, options: Options, turned: list[str]
) -> list[Note]:
    table, lower = block.table, options.lower_is_better
    if not options.transpose:
        notes = [] if lower else directions.doubts(table, block.columns, block.cells, by_name=False)
        return notes or directions.measure_doubts(table, label_column(table), lower)
    low = set(block.columns if lower else turned)
    against = _against_the_rest(block, parsed, turned)

    def is_doubtful(name: str) -> bool:
        if name in turned or name in against:
            return name not in turned
        if lower:
            return directions.is_gain(table.header(name))
        return directions.is_cost(name) or bool(directions.spelling(table.column(name)))

    doubtful = list(filter(is_doubtful, block.columns))
    if not doubtful:
        return []
    wanted = [name for name in block.columns if (name in low) != (name in doubtful)]
    if len(wanted) == len(block.columns):
        advice = "add --lower-is-better"
    elif wanted:
        advice = "use " + names.offer(table, lower_is_better_in=wanted) + " alone" * lower
    else:
        advice = "leave out --lower-is-better"
    message = (
        f"A {'lower' if lower else 'higher'} {names.columns_listing(doubtful, 'or')} was read as "
        f"better. If it is worse, {advice}."
    )
    return [Note("doubtful-direction", message, warning=True)]


def _against_the_rest(block: Block, parsed: Places, turned: list[str]) -> set[str]:
    """The columns that order the items much as the others do, but backwards."""
    numbers = _sample(block, parsed) * np.where(np.isin(block.columns, turned), -1, 1)
    numbers = numbers[~np.isnan(numbers).any(axis=1)]
    if len(numbers) < _LEAST_ITEMS or not 2 < len(block.columns) <= _SAMPLE_ROWS:
        return set()
    ranks = pl.DataFrame(numbers, orient="row").select(pl.all().rank()).to_numpy()
    ranks = ranks - ranks.mean(axis=0)
    rest = ranks.sum(axis=1, keepdims=True) - ranks
    scale = np.linalg.norm(ranks, axis=0) * np.linalg.norm(rest, axis=0)
    # With few items, luck alone gives a strong correlation.
    bound = min(_AGAINST, -2.4 / np.sqrt(len(numbers) - 1))
    return set(np.compress((ranks * rest).sum(axis=0) < bound * scale, block.columns).tolist())
