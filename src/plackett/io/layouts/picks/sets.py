"""Picks with a row for each set: its items in slots, which was best, and perhaps which worst."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from plackett.io.assembly.entries import Entries, assemble
from plackett.io.assembly.reading import Reading
from plackett.io.assembly.weights import row_weights, weight_column
from plackett.io.layouts.orderings.lists import listed_in
from plackett.io.layouts.picks import versus
from plackett.io.layouts.picks.ends import BEST, BETWEEN, WORST, levels_of
from plackett.io.layouts.wide import blocks
from plackett.io.options import Options
from plackett.io.table import names
from plackett.io.table.codes import code_option, code_options, counted_values, with_counts
from plackett.io.table.coding import as_text, folded, how_many, mask, without
from plackett.io.table.container import Table
from plackett.io.table.labels import NO_ITEM, items_named, labels_of
from plackett.io.table.places import is_missing
from plackett.support.errors import PlackettError
from plackett.support.notes import Note
from plackett.support.text import quoted
from plackett.support.types import Bools, Ints

_LETTERS = "abcdefghijklmnopqrstuvwxyz"
_NO_ANSWER, _UNKNOWN = -1, -2
_OF_PICKS = ("absent", "slot", "item")  # what --code may say of a pick


@dataclass(frozen=True, eq=False)
class _Shown:
    """An entry for each item of each set."""

    rows: Ints
    slots: Ints
    codes: Ints

    def slot_where(self, chosen: Bools, height: int) -> Ints:
        slots = np.full(height, _UNKNOWN)
        slots[self.rows[chosen]] = self.slots[chosen]
        return slots


def slot_groups(table: Table, taken: list[str]) -> list[list[str]]:
    runs = names.numbered_runs(table, taken)
    # `item1_price`, `item2_price`, … say something of the slots' items.
    bare = [run for stem, run in runs.items() if " ".join(stem.split()[:-1]) not in runs]
    return [run for run in bare if table.plain_names(run) == run]


def read(
    table: Table, options: Options, ends: list[str], columns: list[str] | None = None
) -> Reading:
    """`ends` are the column of the best, and that of the worst if there is one."""
    table.codebook.allow("a set's items or its picks", "skip", *_OF_PICKS)
    columns, verdicts = columns_of(table, options, ends) if columns is None else (columns, [])
    if set(ends) & set(columns) or len(set(ends)) < len(ends):
        raise PlackettError("the items and each of the picks must be in different columns")
    listed = listed_in(table, columns)
    values = without(listed.cells.values, table.codebook.says(listed.cells.values, "skip"))
    reference = [] if options.versus is None else [pl.Series([options.versus])]
    labels = labels_of([values, *reference], table.source, as_integers=not table.is_file)
    codes = listed.cells.spread(labels.codes[0])
    shown = _Shown(*(part[codes != NO_ITEM] for part in (listed.owners, listed.levels, codes)))
    notes = [*labels.notes, *table.codebook.notes(listed.cells, "skip")]
    notes += _doubtful_items(labels.items)
    picks = _chosen_slots(table, ends, columns, labels.items, shown, notes)
    if len(ends) > 1 and (same := (picks[0] == picks[1]) & (picks[0] >= 0)).any():
        raise table.fault(same, ends[1], "that is also the best item; mend the row")
    answers = np.select(
        list(picks[:, shown.rows] == shown.slots), [BEST, WORST][: len(ends)], BETWEEN
    )
    levels, middle, more, unanswered = levels_of(
        shown.rows, answers, table.height, both=len(ends) > 1
    )
    notes += more
    found = Entries(
        table.source,
        labels.items,
        table.height,
        shown.rows,
        shown.codes,
        levels,
        table.locate,
        shown.rows,
        middle=middle,
        expected_empty=unanswered,
    )
    slots, sources = shown.slots, np.arange(table.height)
    how = f"{options.layout}, with the items in {names.columns_listing(columns)}, the "
    how += f"best in {quoted(ends[0])}, the worst" if len(ends) > 1 else "pick"
    how += f" in {quoted(ends[-1])}"
    used = [*columns, *ends]
    if options.versus is not None:
        if labels.codes[1][0] == NO_ITEM:
            raise PlackettError("--versus is blank; expected the name of the item compared with")
        grid = codes.reshape(table.height, -1)
        rows, paired = versus.add_pairs(found, table, verdicts, grid, labels.codes[1][0], notes)
        slots, sources = np.concatenate([slots, paired]), np.concatenate([sources, rows])
        how += f", pairs with {quoted(options.versus)} from {names.columns_listing(verdicts)}"
        used += verdicts
    elif verdicts:
        message = (
            f"The columns {names.columns_listing(verdicts)} compare each item with another and "
            "were not used; name that item with --versus."
        )
        notes.append(Note("versus-unused", message))
    weight = weight_column(table, options, used)
    found.weights = None if weight is None else row_weights(table, weight)[sources]
    done = assemble(found, options)
    return Reading(
        how,
        labels.items,
        done.arrays,
        [*notes, *done.notes],
        sources[done.rankings],
        False,
        used,
        slots[done.entries].astype(np.int32),
        weight,
        shares_rows=options.versus is not None,
    )


def _doubtful_items(items: pl.Series) -> list[Note]:
    for word in items.filter(is_missing(items))[:1]:
        message = (
            f"{quoted(word)} was read as an item. If it marks an empty slot, add "
            f"{code_option(word, 'skip')}."
        )
        return [Note("doubtful-item", message, warning=True)]
    return []


def columns_of(table: Table, options: Options, taken: list[str]) -> tuple[list[str], list[str]]:
    """The columns of items, and those of `Better` and `Worse`."""

    groups = slot_groups(table, taken)
    verdicts = [group for group in groups if versus.holds_verdicts(table, group)]
    items = [group for group in groups if group not in verdicts]
    if options.columns is not None:
        given = [n for n in names.several(table, options.columns, "--columns") if n not in taken]
        judged = [name for name in given if versus.holds_verdicts(table, [name])]
        items, verdicts = [[n for n in given if n not in judged]], [judged] if judged else verdicts
    if len(items) != 1 or len(items[0]) < 2:
        raise PlackettError(
            f"{table.source}: cannot tell which of {names.columns_listing(table.names)} hold a "
            "set's items; name them, in the order of their slots, with --columns"
        )
    verdicts = [group for group in verdicts if len(group) == len(items[0])]
    if options.versus is not None and len(verdicts) != 1:
        raise PlackettError(
            f"--versus needs one column of Better and Worse for each of the {len(items[0])} slots "
            f"of {table.source}; name them after the items' columns in --columns"
        )
    return items[0], verdicts[0] if verdicts else []


def _chosen_slots(
    table: Table,
    ends: list[str],
    columns: list[str],
    items: pl.Series,
    shown: _Shown,
    notes: list[Note],
) -> Ints:
    """For each end, the slot picked in each row. It may be given by item, letter or number."""
    block, codebook = blocks.block_of(table, ends), table.codebook
    values, cells = block.cells.values, block.cells.codes.reshape(table.height, -1).T
    notes += codebook.notes(block.cells, *_OF_PICKS)
    width = int(shown.slots.max(initial=0)) + 1
    marks = {str(slot + 1): slot for slot in range(width)}
    marks |= dict(zip(_LETTERS, range(width), strict=False))
    marks |= {table.header(name).lower(): slot for slot, name in enumerate(columns) if width > 1}
    marked = (
        folded(values).replace_strict(marks, default=_UNKNOWN, return_dtype=pl.Int64).to_numpy()
    )
    by_name, by_mark = (
        np.array([shown.slot_where(ours == theirs[end[shown.rows]], table.height) for end in cells])
        for ours, theirs in ((shown.codes, items_named(values, items)), (shown.slots, marked))
    )
    blank = (is_missing(values) | mask(folded(values) == "not observed"))[cells]
    absent = codebook.says(values, "absent")[cells]
    for reading in (by_name, by_mark):
        reading[absent | (blank & (reading == _UNKNOWN))] = _NO_ANSWER
    faults = [how_many(reading == _UNKNOWN) for reading in (by_name, by_mark)]
    said = [codebook.has(meaning) for meaning in ("item", "slot")]
    if all(said):
        raise PlackettError("--code: the picks are all items or all slots; keep one meaning")
    rivals = (by_name != by_mark) & (by_name >= 0) & (by_mark >= 0)
    # Where both readings have slips, the number of these decides only if it differs plainly.
    is_close = faults[0] == faults[1] or 0 < max(faults) < 2 * min(faults)
    if rivals.any() and is_close and not any(said):
        cell = int(rivals.T.argmax())
        value = as_text(values)[int(block.cells.codes[cell])]
        raise block.fault(
            cell,
            f"that is both an item's name and a slot; add {code_option(value, 'slot')} if the "
            f"picks are slots, or {code_option(value, 'item')} if they are items",
        )
    is_named = said[0] if any(said) else faults[0] <= faults[1]
    chosen = by_name if is_named else by_mark
    if (unknown := (chosen == _UNKNOWN).T.ravel()).any():
        is_unknown = np.bincount(block.cells.codes, unknown, len(values)) > 0
        found = counted_values(
            block.cells, is_unknown & (items_named(values, items) < 0) & (marked < 0)
        )
        last = _LETTERS[min(width, len(_LETTERS)) - 1].upper()
        advice = f"expected one of the row's items, or in every row a slot from A to {last}"
        if "0" in found and not is_named:
            advice += (
                f" or 1 to {width}. If 0 is the first slot, add 1 to every pick; if it is no pick, "
                "add --code 0=absent"
            )
            raise block.fault(int(unknown.argmax()), advice)
        if found:
            advice += f". Not understood: {with_counts(found)}. If that is no pick, add "
            advice += code_options(found, "absent")
        raise block.fault(unknown, advice)
    return chosen
