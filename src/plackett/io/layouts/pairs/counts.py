"""Rows of `pairs` that count the games of two items, or give each side's share of one."""

import numpy as np
import polars as pl

from plackett.io.layouts.pairs.columns import Roles, tie_counts
from plackett.io.options import Options
from plackett.io.table import names
from plackett.io.table.coding import Coded, as_text, mask, without
from plackett.io.table.container import Fault, Table
from plackett.io.table.places import by_value
from plackett.io.table.values import numbers_or_blanks
from plackett.support.errors import PlackettError
from plackett.support.limits import MAX_WEIGHT
from plackett.support.notes import Note
from plackett.support.text import quoted
from plackett.support.types import Floats, Ints

_ROUNDING = 0.011  # of shares written with two decimals


def counts_in(table: Table, cells: Coded, fault: Fault) -> Floats:
    """The number in each cell, with a percentage as a share, and NaN where there is none."""
    values, fault = (
        without(cells.values, table.codebook.says(cells.values, "absent")),
        by_value(cells, fault),
    )
    numbers = numbers_or_blanks(values, fault, semicolons=table.semicolons)
    if values.dtype == pl.String:
        numbers = np.where(mask(as_text(values).str.ends_with("%")), numbers / 100, numbers)
    if (wrong := (numbers < 0) | (numbers > MAX_WEIGHT)).any():
        raise fault(wrong, f"expected a count or a share of games, from 0 to {MAX_WEIGHT:g}")
    return cells.spread(numbers)


def games(table: Table, roles: Roles, options: Options, notes: list[Note]) -> Floats:
    """For each row, how often the left won, the right won and they tied; NaN with no result."""
    if options.survey_weight is not None:
        raise PlackettError("--survey-weight needs a row for each answer, so not --left-wins")
    table.codebook.allow("counts of games", "absent")
    counts = np.zeros((table.height, 3))
    for outcome, name in enumerate(roles.counts):
        if name is not None:
            column = table.coded(name)
            counts[:, outcome] = counts_in(table, column, table.fault_in(name))
            notes += table.codebook.notes(column, "absent")
            blank = np.isnan(counts[:, outcome]) & ~column.spread(
                table.codebook.says(column.values, "absent")
            )
            if blank.any() and options.non_finishers is None:
                advice = "write 0 for none, or leave such rows out with --non-finishers absent"
                raise table.fault(blank, name, advice)
    wins, losses, ties = roles.counts
    if losses is None:
        if (over := counts.sum(axis=1) > 1 + _ROUNDING * bool(ties)).any():
            advice = "alone, --left-wins is a share from 0 to 1; for counts, add --right-wins COL"
            raise table.fault(int(over.argmax()), str(wins), advice)
        counts[:, 1] = (1 - counts.sum(axis=1)).round(12).clip(0)
        notes.append(one_game_each("row"))
    for name in tie_counts(table) if ties is None else ():
        message = (
            f"The column {quoted(name)} was not used. If it counts ties, add "
            f"{names.offer(table, tied=[name])}."
        )
        notes.append(Note("doubtful-outcome", message, warning=True))
    return counts


def one_game_each(what: str) -> Note:
    message = (
        f"Each {what} counts as one game, shared between its sides. If a share rests on more "
        "games, the intervals are too wide."
    )
    return Note("shares", message)


def mirrored(pair: list[Ints], counts: Floats) -> list[Note]:
    """A square table that was laid out in rows has each game in two of them."""
    sides = (np.concatenate([pair[0], pair[1]]), np.concatenate([pair[1], pair[0]]))
    views = np.concatenate([counts, counts[:, [1, 0, 2]]]).round(6)
    if not len(counts) or not pl.DataFrame([*sides, *views.T]).is_duplicated().all():
        return []
    if (counts.sum(axis=1) == counts.max(axis=1)).all() and counts.max() == 1:  # Single games.
        return []
    message = (
        "Every row comes again with its sides exchanged. If both tell of the same games, these "
        "count twice and the intervals are too narrow; keep one row for each pair."
    )
    return [Note("doubtful-rows", message, warning=True)]
