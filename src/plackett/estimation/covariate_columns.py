"""From the input's columns to a number for each entry: covariates, and who had the first slot."""

import re
from collections.abc import Iterator, Sequence

import numpy as np
import polars as pl

from plackett.io.coding import as_text, folded
from plackett.io.names import key
from plackett.io.table import holds_scalars
from plackett.io.values import to_flags, to_numbers
from plackett.rankings.columns import Columns
from plackett.rankings.container import Rankings
from plackett.support.compiled import kernel
from plackett.support.errors import PlackettError
from plackett.support.text import listing, quoted
from plackett.support.threads import in_threads
from plackett.support.types import Floats, Ints

_OPTION = "--covariates"
_BY_SLOT = (("a", "b"), ("left", "right"), ("home", "away"), ("1", "2"), ("white", "black"))
_BY_RESULT = (("winner", "loser"), ("w", "l"))
_TRUTHS = ("true", "false", "yes", "no")
_ROWS_TO_RECOGNISE = 200


def covariate_values(data: Rankings, names: Sequence[str]) -> dict[str, Floats]:
    """Each covariate's value for each entry."""
    if not names:
        return {}
    columns, arrays = data._columns_for(_OPTION), data._arrays
    sides = None if columns.per_entry else _sides(data, columns)
    # With a winner and a loser for sides there are no slots, and the first entry is the first side.
    slots = np.zeros(len(arrays.entries), np.int8) if data._slots is None else data._slots

    def values_of(name: str) -> Floats:
        pair = sides and _side_columns(columns, name, sides, by_slot=data._slots is not None)
        if not pair:
            values = _numbers(columns, name)
            return values if columns.per_entry else np.repeat(values, arrays.sizes)
        return _by_entry(_numbers(columns, pair[0]), _numbers(columns, pair[1]), slots)

    return dict(zip(names, in_threads(values_of, names), strict=True))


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


def slots_are_rows(data: Rankings) -> bool:
    """Whether the order of a ranking's rows stands in for a column of slots."""
    columns = data._columns
    if columns is None or not columns.per_entry:
        return False
    return not any(key(name) == "slot" and name not in columns.unused for name in columns.names)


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
    if values.dtype == pl.String and folded(values.head(1)).is_in(_TRUTHS).all():
        return to_flags(values, name, locate).astype(np.float64)
    return to_numbers(values, name, locate)


def _side_columns(
    columns: Columns, name: str, sides: tuple[str, str], *, by_slot: bool
) -> tuple[str, str] | None:
    """In pairs, the columns that hold this covariate for the first side and for the second."""
    by_key = {key(column): column for column in columns.names}
    halves: dict[tuple[str | None, str | None], None] = {}
    for one, other in _marks(sides, by_slot=by_slot):
        for form in ("{name}{mark}", "{mark}{name}"):
            first, second = (form.format(name=key(name), mark=mark) for mark in (one, other))
            halves[by_key.get(first), by_key.get(second)] = None
    whole = [(first, second) for first, second in halves if first and second]
    if len(whole) > 1:
        rivals = listing(
            [f"{quoted(one)} with {quoted(other)}" for one, other in whole], joiner="or"
        )
        raise PlackettError(f"{_OPTION}: {quoted(name)} could be {rivals}; rename all but one pair")
    if whole or columns.find(name) is not None:
        return whole[0] if whole else None
    one, other = next(_marks(sides, by_slot=by_slot))
    lone = [quoted(column) for pair in halves for column in pair if column]
    found = f"only {listing(lone)}" if lone else f"only {listing(columns.names, most=20)}"
    raise PlackettError(
        f"{_OPTION}: in pairs, {quoted(name)} needs a column for each side, such as "
        f"{quoted(f'{name}_{one}')} and {quoted(f'{name}_{other}')}; found {found}"
    )


def _words(name: str) -> list[str]:
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name)
    return [key(word) for word in re.findall(r"[^\W\d_]+|\d+", spaced)]


def _marks(sides: tuple[str, str], *, by_slot: bool) -> Iterator[tuple[str, str]]:
    """What may mark a column as the first side's and as the second's, the likeliest first."""
    first, second = map(_words, sides)
    own = [
        "".join(w for w in one if w not in two) for one, two in ((first, second), (second, first))
    ]
    if all(own):
        yield own[0], own[1]
    for one, other in _BY_SLOT if by_slot else _BY_RESULT:
        # `--left model_b --right model_a` must not part `length_a` from `model_a`.
        yield (other, one) if own == [other, one] else (one, other)
    yield key(sides[0]), key(sides[1])


def _sides(data: Rankings, columns: Columns) -> tuple[str, str] | None:
    """The two columns that name the items, if each row is a pair."""
    arrays = data._arrays
    if arrays.longest != 2 or len(arrays.entries) != 2 * len(arrays):
        return None
    sample = np.unique(np.linspace(0, len(arrays) - 1, _ROWS_TO_RECOGNISE).astype(np.int64))
    pairs = arrays.entries.reshape(-1, 2)[sample]
    if data._slots is not None:
        pairs = np.take_along_axis(pairs, data._slots.reshape(-1, 2)[sample].argsort(axis=1), 1)
    labels = [_normal(pl.Series([data.items[item] for item in side])) for side in pairs.T]
    found: dict[int, str] = {}
    for name in columns.names:
        if name in columns.unused or not holds_scalars(column := columns.fetch(name)):
            continue
        if (cells := _normal(column.gather(columns.rows[sample]))) in labels:
            found.setdefault(labels.index(cells), name)
        if len(found) == 2:
            return found[0], found[1]
    return None


def _normal(values: pl.Series) -> list[str]:
    return as_text(values).str.normalize("NFC").to_list()
