"""`orderings`: a row is a ranking, and its cells are items, best first; or one cell is `A;B;C`."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from plackett.io.assembly.entries import Entries, assemble
from plackett.io.assembly.reading import Reading
from plackett.io.assembly.weights import row_weights, weight_column
from plackett.io.layouts.orderings import columns as ordering_columns
from plackett.io.layouts.orderings.lists import buckets_of, joined_labels
from plackett.io.layouts.wide import blocks
from plackett.io.options import Options
from plackett.io.table import names
from plackett.io.table.coding import Coded, as_text, coded, folded, how_many, mask
from plackett.io.table.container import Table, holds_scalars
from plackett.io.table.labels import NO_ITEM, labels_of
from plackett.io.table.values import MISSING_WORDS
from plackett.support.errors import PlackettError
from plackett.support.notes import Note
from plackett.support.text import counted, quoted
from plackett.support.types import Bools, Ints

_SKIPS = ("skipped", "undervote")
_PADDING = (*MISSING_WORDS, "0", "blank", "(blank)", "no choice", "no preference", "no answer")


@dataclass(frozen=True, eq=False)
class _Cells:
    """Every item named, row by row and best first."""

    rows: Ints
    levels: Ints
    items: Coded


is_plain = ordering_columns.is_plain
without_false_header = ordering_columns.without_false_header


def read(table: Table, options: Options) -> Reading:
    columns = ordering_columns.chosen(table, options)
    weight = weight_column(table, options, columns)
    if len(columns) == 1:
        cells = _of_one_column(table, columns[0])
    else:
        block = blocks.block_of(table, columns)
        cells = _Cells(block.rows(), block.positions(), block.cells)
    notes: list[Note] = []
    is_item, kept = _without_marks(cells, table.height, notes)
    values = cells.items.values
    labels = labels_of([values.filter(is_item)], table.source, as_integers=not table.is_file)
    codes = np.full(len(values), NO_ITEM, np.int32)
    codes[is_item] = labels.codes[0]
    rows = cells.rows[kept]
    found = Entries(
        table.source,
        labels.items,
        table.height,
        rows,
        codes[cells.items.codes[kept]],
        cells.levels[kept],
        lambda entry: table.locate(rows[entry]),
        weights=None if weight is None else row_weights(table, weight),
        may_be_ballots=True,
        duplicates="best",
        empty_noun="ballot",
    )
    done = assemble(found, options)
    how = f"orderings, best first, from {names.columns_listing(columns, most=4)}"
    if options.columns is None:
        notes = blocks.passed_over(table, columns, [weight]) + notes
    notes = [*labels.notes, *joined_labels(labels.items), *notes, *done.notes]
    marks = frozenset(folded(values.filter(~is_item)).drop_nulls())
    return Reading(
        how,
        labels.items,
        done.arrays,
        notes,
        done.rankings,
        used=columns,
        weight=weight,
        marks=marks,
    )


def _of_one_column(table: Table, name: str) -> _Cells:
    column = table.column(name)
    if holds_scalars(column):
        column = buckets_of(as_text(column), lambda row, advice: table.fault(row, name, advice))
    frame = pl.DataFrame({"item": column}).with_row_index("row")
    if isinstance(frame["item"].dtype, pl.List | pl.Array):
        frame = frame.explode("item")
    frame = frame.with_row_index("level")
    if isinstance(frame["item"].dtype, pl.List | pl.Array):
        frame = frame.explode("item")
    if not holds_scalars(frame["item"]):
        raise PlackettError(
            f"{table.source}: the column {quoted(name)} holds objects; expected lists of items"
        )
    frame = frame.with_columns(pl.col("level") - pl.col("level").min().over("row"))
    rows, levels = (frame[part].to_numpy().astype(np.int32) for part in ("row", "level"))
    return _Cells(rows, levels, coded(frame["item"]))


def _without_marks(cells: _Cells, height: int, notes: list[Note]) -> tuple[Bools, Bools]:
    """Which distinct values are items, and which cells count."""
    items, words = cells.items, folded(cells.items.values)
    marks = words.str.strip_chars("().[]").str.replace("[ _-]", "")
    skip, over = mask(marks.is_in(_SKIPS)), mask(marks == "overvote")
    is_item = ~(skip | over | mask(words.is_null()))
    is_item &= ~_padding(cells, words, is_item, height, notes)
    kept = is_item[items.codes]
    if skip.any():
        message = f"Passed over {counted(items.count(skip), 'cell')} marked skipped or undervote."
        notes.append(Note("undervotes", message))
    if over.any():
        ends = np.full(height, np.iinfo(np.int32).max)
        np.minimum.at(ends, cells.rows[over[items.codes]], cells.levels[over[items.codes]])
        cut = kept & (cells.levels > ends[cells.rows])
        kept &= ~cut
        ballots = counted(how_many(ends < np.iinfo(np.int32).max), "ballot")
        later = counted(how_many(cut), "later choice")
        notes.append(Note("overvotes", f"Ended {ballots} at an overvote, leaving out {later}."))
    return is_item, kept


def _padding(
    cells: _Cells, words: pl.Series, is_item: Bools, height: int, notes: list[Note]
) -> Bools:
    """`NA` or `0` may be an item. It is padding if it repeats within a row and never leads one."""
    padding = np.zeros(len(words), bool)
    for word in words.filter(words.is_in(_PADDING)).unique(maintain_order=True):
        chosen = mask(words == word)
        here, real = chosen[cells.items.codes], (is_item & ~chosen)[cells.items.codes]
        last = np.full(height, -1)
        np.maximum.at(last, cells.rows[real], cells.levels[real])
        repeats = np.bincount(cells.rows[here]).max() > 1
        shown = quoted(as_text(cells.items.values.filter(chosen))[0])
        leads = (here & (cells.levels == 0) & (last[cells.rows] > 0)).any()
        if repeats and not leads:
            padding |= chosen
            count = counted(how_many(here), "cell")
            notes.append(Note("padding", f"Passed over {count} of {shown} as empty."))
        elif (cells.levels[here] > last[cells.rows[here]]).all():
            message = (
                f"{shown} was read as an item, but is always last. If it means none, blank it."
            )
            notes.append(Note("doubtful-item", message, warning=True))
    return padding
