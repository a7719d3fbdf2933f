"""A tricot's columns of `Better` and `Worse`, which compare each slot with one further item."""

import numpy as np

from plackett.io.assembly.entries import Entries
from plackett.io.layouts.wide import blocks
from plackett.io.table.coding import folded, how_many, mask
from plackett.io.table.container import Table
from plackett.io.table.labels import NO_ITEM
from plackett.io.table.places import is_missing
from plackett.support.notes import Count, Note, counting_note
from plackett.support.types import Ints


def holds_verdicts(table: Table, columns: list[str]) -> bool:
    cells = blocks.block_of(table, columns).cells
    verdicts = cells.count(mask(folded(cells.values).is_in(["better", "worse"])))
    return 2 * verdicts > cells.count(~is_missing(cells.values))


def add_pairs(
    found: Entries, table: Table, columns: list[str], shown: Ints, reference: int, notes: list[Note]
) -> tuple[Ints, Ints]:
    """Add a ranking for each verdict. Returns the row of each, and the slot of each new entry."""
    rows, slots, better = _verdicts(table, columns, shown, notes)

    def paired(slot_side: Ints, reference_side: Ints | int) -> Ints:
        return np.column_stack(np.broadcast_arrays(slot_side, reference_side)).ravel()

    numbers = found.n_rankings + np.arange(len(rows))
    found.n_rankings += len(rows)
    found.rows = np.concatenate([found.owners, rows.repeat(2)])
    found.owners = np.concatenate([found.owners, numbers.repeat(2)])
    found.codes = np.concatenate([found.codes, paired(shown[rows, slots], reference)])
    found.levels = np.concatenate([found.levels, paired(1 - better, better)])
    found.middle = np.append(np.asarray(found.middle), np.zeros(2 * len(rows), bool))
    return rows, paired(slots, len(columns))


def _verdicts(
    table: Table, columns: list[str], shown: Ints, notes: list[Note]
) -> tuple[Ints, Ints, Ints]:
    """The row and the slot of each comparison, slot by slot, and 1 where the slot was better."""
    block = blocks.block_of(table, columns)
    words = folded(block.cells.values)
    better, worse = mask(words == "better"), mask(words == "worse")
    unknown = ~(better | worse | is_missing(words) | mask(words == "not observed"))
    if unknown.any():
        raise block.fault(block.cells.spread(unknown), "expected Better, Worse or a blank")
    cells = block.cells.codes.reshape(shown.shape)
    judged = (better | worse)[cells]
    if (judged & (shown == NO_ITEM)).any():
        raise block.fault((judged & (shown == NO_ITEM)).ravel(), "its slot holds no item")
    if blanks := how_many(~judged & (shown != NO_ITEM)):
        template = "Left out {} with no answer."
        notes.append(counting_note("no-result", template, Count(blanks, "comparison")))
    slots, rows = np.nonzero(judged.T)
    return rows, slots, better[cells[rows, slots]].astype(np.int32)
