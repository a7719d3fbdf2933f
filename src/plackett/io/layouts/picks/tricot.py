"""Best-worst with a row for each set: its items in slots, and which was best and which worst."""

import re

import numpy as np
import polars as pl

from plackett.io.assembly.entries import Entries, assemble
from plackett.io.assembly.reading import Reading
from plackett.io.assembly.weights import row_weights, weight_column
from plackett.io.layouts.picks.ends import BEST, BETWEEN, WORST, levels_of
from plackett.io.layouts.wide import blocks
from plackett.io.options import Options
from plackett.io.table import names
from plackett.io.table.coding import as_text, folded, how_many, mask
from plackett.io.table.container import Table
from plackett.io.table.labels import NO_ITEM, labels_of
from plackett.io.table.places import is_missing
from plackett.support.errors import PlackettError
from plackett.support.notes import Note
from plackett.support.text import counted, quoted
from plackett.support.types import Ints

_SLOT = re.compile(
    r"(?i)(?:(.*?)[ _.-]([a-z])|(.*?)[ _.-]?([0-9]{1,3})|(item|option|variety|)([a-z]))"
)
_LETTERS = "abcdefghijklmnopqrstuvwxyz"
_NO_ANSWER, _UNKNOWN = -1, -2


def slot_groups(table: Table, taken: list[str]) -> list[list[str]]:
    """Each run of columns such as `variety_a`, `variety_b`, … or `item1`, `item2`, …."""
    groups: dict[str, list[tuple[int, str]]] = {}
    for name in table.plain_names([name for name in table.names if name not in taken]):
        if found := _SLOT.fullmatch(table.header(name)):
            stem, mark = (part.lower() for part in found.groups() if part is not None)
            slot = int(mark) if mark.isdecimal() else _LETTERS.find(mark) + 1
            groups.setdefault(stem, []).append((slot, name))
    runs = [sorted(group) for group in groups.values() if len(group) > 1]
    whole = (run for run in runs if [slot for slot, _ in run] == list(range(1, len(run) + 1)))
    return [[name for _, name in run] for run in whole]


def read(table: Table, options: Options, best: str, worst: str) -> Reading:
    columns, verdicts = _columns(table, options, [best, worst])
    block = blocks.block_of(table, columns)
    versus = [] if options.versus is None else [pl.Series([options.versus])]
    labels = labels_of([block.cells.values, *versus], table.source, as_integers=not table.is_file)
    shown = labels.codes[0][block.cells.codes].reshape(table.height, len(columns))
    firsts, lasts = _chosen_slots(table, [best, worst], columns, labels.items, shown)
    if (same := (firsts == lasts) & (firsts >= 0)).any():
        raise table.fault(int(same.argmax()), worst, "that is also the best item; mend the row")
    slots: Ints
    owners: Ints
    rows, slots = np.nonzero(shown != NO_ITEM)
    ends = np.select([slots == firsts[rows], slots == lasts[rows]], [BEST, WORST], BETWEEN)
    levels, middle, notes, unanswered = levels_of(rows, ends, table.height)
    owners, codes, sources = rows, shown[rows, slots], np.arange(table.height)
    how = (
        f"best-worst, with the items in {names.columns_listing(columns)}, the best in "
        f"{quoted(best)}, the worst in {quoted(worst)}"
    )
    used = [*columns, best, worst]
    if options.versus is not None:
        if labels.codes[1][0] == NO_ITEM:
            raise PlackettError("--versus is blank; expected the name of the item compared with")
        pair_rows, pair_slots, better = _verdicts(table, verdicts, shown, notes)
        reference = np.full(len(better), labels.codes[1][0])

        def both(known: Ints, slot_side: Ints, reference_side: Ints) -> Ints:
            return np.concatenate([known, np.column_stack([slot_side, reference_side]).ravel()])

        numbers = table.height + np.arange(len(better))
        owners, codes = (
            both(owners, numbers, numbers),
            both(codes, shown[pair_rows, pair_slots], reference),
        )
        levels = both(levels, 1 - better, better)
        slots = both(slots, pair_slots, np.full(len(better), len(columns)))
        middle = np.concatenate([middle, np.zeros(2 * len(better), bool)])
        sources = np.concatenate([sources, pair_rows])
        how += f", pairs with {quoted(options.versus)} from {names.columns_listing(verdicts)}"
        used += verdicts
    elif verdicts:
        message = (
            f"The columns {names.columns_listing(verdicts)} compare each item with another and "
            "were not used; name that item with --versus."
        )
        notes.append(Note("versus-unused", message))
    weight = weight_column(table, options, used)
    found = Entries(
        table.source,
        labels.items,
        len(sources),
        owners,
        codes,
        levels,
        lambda entry: table.locate(sources[owners[entry]]),
        weights=None if weight is None else row_weights(table, weight)[sources],
        middle=middle,
        expected_empty=unanswered,
    )
    done = assemble(found, options)
    notes = [*labels.notes, *notes, *done.notes]
    kept, slots = sources[done.rankings], slots[done.entries].astype(np.int32)
    return Reading(
        how,
        labels.items,
        done.arrays,
        notes,
        kept,
        False,
        used,
        slots,
        weight,
        shares_rows=options.versus is not None,
    )


def _columns(table: Table, options: Options, taken: list[str]) -> tuple[list[str], list[str]]:
    """The columns of items, and those of `Better` and `Worse`."""

    def holds_verdicts(group: list[str]) -> bool:
        cells = blocks.block_of(table, group).cells
        verdicts = cells.count(mask(folded(cells.values).is_in(["better", "worse"])))
        return 2 * verdicts > cells.count(~is_missing(cells.values))

    groups = slot_groups(table, taken)
    verdicts = [group for group in groups if holds_verdicts(group)]
    items = [group for group in groups if group not in verdicts]
    if options.columns is not None:
        given = [n for n in names.several(table, options.columns, "--columns") if n not in taken]
        judged = [name for name in given if holds_verdicts([name])]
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
    table: Table, ends: list[str], columns: list[str], items: pl.Series, shown: Ints
) -> Ints:
    """The slots of the best and the worst, which may be given by item, by letter or by number."""
    block = blocks.block_of(table, ends)
    values, cells = block.cells.values, block.cells.codes.reshape(-1, 2)
    numbers = pl.int_range(len(items), eager=True)
    named = as_text(values).replace_strict(as_text(items), numbers, default=_UNKNOWN).to_numpy()
    matches = shown[:, None, :] == named[cells][:, :, None]
    by_name = np.where(matches.any(axis=2), matches.argmax(axis=2), _UNKNOWN)
    marks = {str(slot + 1): slot for slot in range(len(columns))}
    marks |= dict(zip(_LETTERS, range(len(columns)), strict=False))
    marks |= {table.header(name).lower(): slot for slot, name in enumerate(columns)}
    by_mark = folded(values).replace_strict(marks, default=_UNKNOWN).to_numpy()[cells]
    by_mark[np.take_along_axis(shown, by_mark.clip(0), axis=1) == NO_ITEM] = _UNKNOWN
    blank = (is_missing(values) | mask(folded(values) == "not observed"))[cells]
    for reading in (by_name, by_mark):
        reading[blank & (reading == _UNKNOWN)] = _NO_ANSWER
    faults = [how_many(reading == _UNKNOWN) for reading in (by_name, by_mark)]
    if faults == [0, 0] and (by_name != by_mark).any():
        raise block.fault(
            int((by_name != by_mark).argmax()),
            "that is both an item's name and a slot; write slots as the headers of their columns",
        )
    chosen = by_name if faults[0] <= faults[1] else by_mark
    if min(faults):
        last = _LETTERS[min(len(columns), len(_LETTERS)) - 1].upper()
        advice = f"expected one of the row's items, or in every row a slot from A to {last}"
        raise block.fault(int((chosen == _UNKNOWN).argmax()), advice)
    return chosen.T


def _verdicts(
    table: Table, columns: list[str], shown: Ints, notes: list[Note]
) -> tuple[Ints, Ints, Ints]:
    """The row and the slot of each comparison, slot by slot, and 1 where the slot was better."""
    block = blocks.block_of(table, columns)
    words = folded(block.cells.values)
    better, worse = mask(words == "better"), mask(words == "worse")
    unknown = ~(better | worse | is_missing(words) | mask(words == "not observed"))
    if unknown.any():
        raise block.fault(block.cells.first_row(unknown), "expected Better, Worse or a blank")
    cells = block.cells.codes.reshape(shown.shape)
    judged = (better | worse)[cells]
    if (judged & (shown == NO_ITEM)).any():
        raise block.fault(int((judged & (shown == NO_ITEM)).argmax()), "its slot holds no item")
    if blanks := how_many(~judged & (shown != NO_ITEM)):
        notes.append(Note("no-result", f"Left out {counted(blanks, 'comparison')} with no answer."))
    slots, rows = np.nonzero(judged.T)
    return rows, slots, better[cells[rows, slots]].astype(np.int32)
