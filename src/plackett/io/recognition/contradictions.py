"""What a table's other columns, or its shape, say against the way that it was read.

A reading that the table plainly contradicts stops, unless `--columns` insists on it. One that it
only puts in doubt gets a warning.
"""

import re

import numpy as np
import polars as pl

from plackett.io.assembly.reading import Reading
from plackett.io.layouts.wide import blocks
from plackett.io.options import Options
from plackett.io.table import names, places
from plackett.io.table.coding import as_text, folded, how_many, mask
from plackett.io.table.container import Table
from plackett.io.table.labels import items_named
from plackett.support.errors import PlackettError
from plackett.support.notes import Note
from plackett.support.text import quoted
from plackett.support.types import Ints

_SAYS_ORDER = re.compile(r"(?i)rank|order|prefer|ballot|place|\dst|first")
_SAYS_OUTCOME = re.compile(
    r"(?i)win|chosen|choice|select|pick|prefer|best|answer|vote|outcome|label"
)
_SAYS_PLACES = re.compile(r"(?i)rank|score|place|position|rating|reward|point|label")
_NUMBERS = r"^[\[(]?\s*[-+\d.e]+(\s*[;,| ]\s*[-+\d.e]+)+;?\s*[\])]?$"
_AS_ROWS = "write a row for each item, with the columns ranking, item, and rank or score"
_SAMPLE_ROWS = 1000
_MOST_TRIED = 50

Doubt = tuple[str, bool]  # the cause with the option that fits, and whether it is beyond doubt


def found_in(reading: Reading, options: Options) -> list[Note]:
    table, doubt = reading.table, None
    if table is not None and options.layout == "orderings":
        doubt = _outcome_left_over(table, reading)
    elif table is not None and options.layout in ("ranks", "scores"):
        doubt = _other_shape(table, reading, options)
    if table is None or doubt is None:
        return []
    cause, is_sure = doubt
    if is_sure and options.columns is None:
        raise PlackettError(f"{table.source} does not fit the layout {options.layout}: {cause}")
    message = f"This may not be the layout {options.layout}: {cause}."
    return [Note("doubtful-layout", message, warning=True)]


def _outcome_left_over(table: Table, reading: Reading) -> Doubt | None:
    """Items may be listed in the order in which they were shown."""
    from plackett.io.layouts.picks.choice import OPTIONS

    columns = [name for name in reading.used if name]
    is_ordered = bool(_SAYS_ORDER.search(columns[0]))
    arrays = reading.arrays.take(np.arange(min(len(reading.arrays), _SAMPLE_ROWS)))
    rows = np.asarray(reading.rows)[:_SAMPLE_ROWS]
    taken = {*columns, reading.weight}
    free = [name for name in table.names if name not in taken]
    for name in free[:_MOST_TRIED]:
        header = table.header(name)
        may_place = len(columns) == 1 and not is_ordered and _SAYS_PLACES.search(header)
        if may_place and _lists(table.column(name).gather(rows))[1]:
            return (
                f"the lists in {quoted(name)} may place the items of {quoted(columns[0])}; "
                f"{_AS_ROWS}"
            ), True
        if len(columns) == 1 and _numbers_its_items(table, columns[0], name, rows):
            return (
                f"the numbers in {quoted(columns[0])} may place the items of {quoted(name)}; "
                f"{_AS_ROWS}"
            ), table.column(name).gather(rows).n_unique() > 1
        is_named = bool(_SAYS_OUTCOME.search(header))
        if (is_ordered and not is_named) or not table.plain_names([name]):
            continue
        cells = table.column(name).gather(rows)
        named, filled = items_named(cells, reading.items), how_many(~places.is_missing(cells))
        is_listed = np.bincount(arrays.owners(), arrays.entries == named[arrays.owners()]) > 0
        is_first = named == arrays.entries[arrays.offsets[:-1]]
        if is_named and not is_ordered and not is_listed.any():  # It may name a slot.
            is_listed = mask(folded(cells).str.contains(r"^(\d{1,2}|[a-z])$"))
            is_first = mask(folded(cells).is_in(["1", "a"]))
        elif not is_named and blocks.numeric_share(table, name) > 0:  # as any small number would
            continue
        if 2 * how_many(is_listed) > filled and 4 * how_many(is_listed & ~is_first) > filled:
            is_sure = names.is_in(header, names.PICK) or names.is_in(columns[0], OPTIONS)
            return (
                f"{quoted(name)} names one of a row's items, and often not the first; if it is the "
                f"outcome, use --layout choice {names.offer(table, options=columns, winner=[name])}"
            ), is_sure and not is_ordered
    return None


def _lists(cells: pl.Series) -> tuple[pl.Series, bool]:
    """The length of the list in each cell, and whether these are lists of numbers."""
    if isinstance(cells.dtype, pl.List):
        return cells.list.len(), cells.dtype.inner.is_numeric()
    if cells.dtype != pl.String:
        return pl.repeat(1, len(cells), eager=True), False
    is_list = cells.str.contains(_NUMBERS) & ~cells.str.contains(r"^\d+,\d+$")  # a decimal comma
    return cells.str.count_matches("[^;,|]+"), 2 * is_list.sum() > len(cells)


def _numbers_its_items(table: Table, used: str, other: str, rows: Ints) -> bool:
    """Whether a list of numbers has one for each label in the other column's list."""
    (lengths, are_numbers), (theirs, also) = (
        _lists(table.column(n).gather(rows)) for n in (used, other)
    )
    return are_numbers and not also and bool(((lengths == theirs) & (lengths > 1)).all())


def _other_shape(table: Table, reading: Reading, options: Options) -> Doubt | None:
    from plackett.io.layouts.long import seats
    from plackett.io.layouts.pairs import matrix
    from plackett.io.layouts.picks import maxdiff

    columns = [name for name in reading.used if name]
    square = matrix.square_in(table)
    if square and square.is_named and (options.transpose or square.labels not in columns):
        # Members of a group may also rate each other, but none gives itself nothing.
        cells = blocks.block_of(table, square.columns).cells
        numbers = cells.spread(places.place_numbers(cells.values)).reshape(table.height, -1)
        totals = (numbers + numbers.T)[np.triu_indices(table.height, 1)]
        is_sure = (numbers.diagonal() == 0).all() or np.allclose(totals, 1, atol=0.011)
        return str(matrix.offer(table)), bool(is_sure)
    if options.transpose:
        return None
    if matrix.may_lack_row_names(table) and not rows_are_places(table, columns):
        return f"the table is square and its diagonal is empty, so use {matrix.OFFER}", False
    if (found := seats.found_in(table)) and set(found[1]).issubset(columns):
        return str(seats.offer(table)), True
    if maxdiff.shows_subsets(table, columns):
        return str(maxdiff.offer(table)), True
    item = items_in_rows(table, may_be_names=_are_measured(table, columns))
    if item and item not in columns and not rows_are_places(table, columns):
        option = names.offer(table, item=[item])
        return f"if the items are those in {quoted(item)}, add --transpose {option}", False
    return None


def _are_measured(table: Table, columns: list[str]) -> bool:
    """Whether some numbers are finer than the whole or half points that people give."""
    samples = (as_text(table.column(name).head(_SAMPLE_ROWS)) for name in columns[:_MOST_TRIED])
    return any(cells.str.contains(r"\d[.,](\d*[1-46-9]|\d+5)").any() for cells in samples)


def items_in_rows(table: Table, *, may_be_names: bool = False) -> str | None:
    """A column such as `model`, if it has a label of its own for each row."""
    vague = () if may_be_names else ("name", "label", "entry")
    people = [found for found in table.names if names.key(found) in vague]
    for found in table.plain_names(names.matching(table, names.ITEM, people)):
        labels = as_text(table.column(found).head(_SAMPLE_ROWS))
        if len(labels) == labels.n_unique() > 1 and blocks.numeric_share(table, found) < 0.5:
            return found
    return None


def rows_are_places(table: Table, columns: list[str]) -> bool:
    cells = blocks.block_of(table, columns).cells
    numbers = places.place_numbers(cells.values)
    is_place = (numbers >= 1) & (numbers <= len(columns)) & (numbers == numbers.round())
    rows = np.sort(cells.spread(numbers).reshape(table.height, -1), axis=1)
    return bool((is_place | np.isnan(numbers)).all() and np.mean(rows[:, 0] == 1) > 0.9)
