"""From the input's columns to a number for each entry: covariates, and who had the first slot."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import polars as pl

from plackett.io.side_tables.covariate_sides import side_columns
from plackett.io.table.coding import as_text
from plackett.io.table.container import holds_scalars
from plackett.io.table.names import key
from plackett.io.table.values import looks_numeric, to_covariate, to_flags
from plackett.rankings.columns import Columns
from plackett.rankings.container import Rankings
from plackett.support.compiled import kernel
from plackett.support.errors import PlackettError
from plackett.support.notes import Note
from plackett.support.text import listing, quoted
from plackett.support.threads import in_threads
from plackett.support.types import Floats, Ints

_OPTION = "--covariates"
_SAMPLE = 1000


def covariate_values(data: Rankings, names: Sequence[str]) -> tuple[dict[str, Floats], list[Note]]:
    """Each covariate's value for each entry, and a note of which column went with which side."""
    if not names:
        return {}, []
    columns, arrays = data._columns_for(_OPTION), data._arrays
    # With a winner and a loser for sides there are no slots, and the first entry is the first side.
    slots = np.zeros(len(arrays.entries), np.int8) if data._slots is None else data._slots
    pairs = {name: side_columns(columns, name, by_slot=data._slots is not None) for name in names}

    def values_of(name: str) -> Floats:
        if pair := pairs[name]:
            return _by_entry(_numbers(columns, pair[0]), _numbers(columns, pair[1]), slots)
        if (teams := data._teams) is not None and teams.rows is not None:
            members = _numbers(replace(columns, rows=teams.rows), name)
            return np.add.reduceat(members, teams.offsets[:-1]) / teams.sizes
        values = _numbers(columns, name)
        return values if columns.per_entry else np.repeat(values, arrays.sizes)

    notes = []
    if columns.sides and (found := [pair for pair in pairs.values() if pair]):
        first, second = (
            f"{listing([quoted(pair[at]) for pair in found])} for {quoted(side)}"
            for at, side in enumerate(columns.sides)
        )
        notes.append(Note("covariate-sides", f"Took {first}, and {second}."))
    if shared := [quoted(name) for name in names if not pairs[name] and not columns.per_entry]:
        message = (
            f"A ranking has one value of {listing(shared)} for all its items, which can change "
            "how often they tie but not who is ahead."
        )
        notes.append(Note("covariate-of-ranking", message))
    return dict(zip(names, in_threads(values_of, names), strict=True)), notes


@kernel
def _by_entry(first: Floats, second: Floats, slots: Ints) -> Floats:
    """The two sides' values, in the order in which each pair finished."""
    values = np.empty(len(slots))
    for pair in range(len(first)):
        swapped = slots[2 * pair] > slots[2 * pair + 1]
        values[2 * pair + swapped] = first[pair]
        values[2 * pair + 1 - swapped] = second[pair]
    return values


def first_slots(data: Rankings, neutral: str | None) -> Floats:
    """1 for an entry that had the first slot, unless its ranking is neutral; else 0."""
    if data._slots is None:
        raise PlackettError(
            "--order-effect needs to know which item came first or was at home, and these rankings "
            "give only the result; use pairs with a left and a right side, or the long layout with "
            "a slot column"
        )
    first = data._slots == 0
    if neutral is not None:
        columns, arrays = data._columns_for("--neutral"), data._arrays
        values = _plain(columns, neutral, "--neutral")
        flags = to_flags(values, neutral, lambda index: columns.locate(int(columns.rows[index])))
        if columns.per_entry:
            columns.ranking_values(neutral, "--neutral", arrays)
        first &= ~(flags if columns.per_entry else np.repeat(flags, arrays.sizes))
    return first.astype(np.float64)


def slot_notes(data: Rankings, neutral: str | None) -> list[Note]:
    """What the order effect assumed, and a column that it may have been meant to use."""
    columns, notes = data._columns, []
    if columns is None:
        return []
    unused = {key(name): name for name in columns.unused}
    if columns.per_entry and not any(
        key(name) == "slot" and name not in columns.unused for name in columns.names
    ):
        if "slot" in unused:
            raise PlackettError(
                f"--order-effect cannot take slots from the column {quoted(unused['slot'])}, which "
                "needs the long layout and a whole number or a letter on every row; mend it, or "
                "rename it to give each ranking's first row the first slot"
            )
        message = "There is no slot column, so the first row of each ranking has the first slot."
        notes.append(Note("slots-from-rows", message))
    if neutral is None and "neutral" in unused:
        message = (
            f"The order effect applies to every ranking. If the column {quoted(unused['neutral'])} "
            "marks those without one, name it with --neutral."
        )
        notes.append(Note("unused-neutral", message, warning=True))
    return notes


def _plain(columns: Columns, name: str, option: str) -> pl.Series:
    values = columns.values(name, option)
    if not holds_scalars(values):
        raise PlackettError(
            f"{option}: the column {quoted(name)} holds lists or other objects; expected one value "
            "in each cell"
        )
    return values


def _numbers(columns: Columns, name: str) -> Floats:
    def locate(index: int) -> str:
        return columns.locate(int(columns.rows[index]))

    found = columns.find(name)
    if found is not None and (whole := columns.fetch(found)).dtype.is_numeric():
        numbers = whole.cast(pl.Float64).to_numpy().take(columns.rows)
        if np.isfinite(numbers).all():  # Else the longer way below names the row.
            return numbers
    values = _plain(columns, name, _OPTION)
    try:
        return to_covariate(values, name, locate, semicolons=columns.semicolons)
    except PlackettError as error:
        if 2 * looks_numeric(as_text(values.head(_SAMPLE))).sum() > min(len(values), _SAMPLE):
            raise
        advice = f"If {quoted(name)} holds categories, name it in --effects instead"
        raise PlackettError(f"{error}. {advice}") from None
