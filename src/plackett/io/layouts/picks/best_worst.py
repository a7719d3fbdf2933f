"""`best-worst`: sets of which only the best and the worst item are known.

MaxDiff files have a row for each item shown. Tricot files have a row for each set.
"""

import numpy as np
import polars as pl

from plackett.io.assembly.entries import assemble
from plackett.io.assembly.keys import Keys, item_codes, keyed
from plackett.io.assembly.reading import Reading
from plackett.io.assembly.weights import weight_column
from plackett.io.layouts.picks import tricot
from plackett.io.layouts.picks.ends import BEST, BETWEEN, WORST, end_columns, levels_of
from plackett.io.options import Options
from plackett.io.table import names
from plackett.io.table.coding import folded
from plackett.io.table.container import Table
from plackett.io.table.values import to_flags
from plackett.support.errors import PlackettError
from plackett.support.text import quoted
from plackett.support.types import Ints

_ANSWERS = (("value", "choice", "answer", "response", "bw", "bestworst", "selection", "score"),)
_WORDS = {
    **dict.fromkeys(("1", "+1", "1.0", "best", "most"), BEST),
    **dict.fromkeys(("0", "0.0", ""), BETWEEN),
    **dict.fromkeys(("-1", "−1", "-1.0", "worst", "least"), WORST),
}


def is_plain(table: Table) -> bool:
    if all(end_columns(table, Options())):
        return True
    if not names.matching(table, names.ITEM) or names.matching(table, names.RANK):
        return False
    # A column called `score` is left to `long`, which warns if it looks like these answers.
    columns = table.plain_names(names.matching(table, (_ANSWERS[0][:-1],)))
    return any(set(_meanings(table, name).tolist()) == {BEST, BETWEEN, WORST} for name in columns)


def read(table: Table, options: Options) -> Reading:
    best, worst = end_columns(table, options)
    per_item = any(value is not None for value in (options.item, options.ranking, options.score))
    per_set = options.columns is not None or options.versus is not None
    if per_item and per_set:
        raise PlackettError(
            "--columns and --versus are for a row for each set, and --ranking, --item and --score "
            "for a row for each item; give one kind"
        )
    if per_set or (best and worst and not per_item and tricot.slot_groups(table, [best, worst])):
        if best is None or worst is None:
            raise names.missing(table, "best and worst items", "name them with --best and --worst")
        return tricot.read(table, options, best, worst)
    return _read_entries(table, options, [best, worst] if best and worst else [])


def _meanings(table: Table, name: str) -> Ints:
    words = folded(table.coded(name).values).fill_null("")
    return words.replace_strict(_WORDS, default=-1, return_dtype=pl.Int32).to_numpy()


def _read_entries(table: Table, options: Options, flags: list[str]) -> Reading:
    item = names.chosen(table, options.item, names.ITEM, "--item")
    if item is None:
        raise names.missing(table, "items", "name it with --item, or a set's items with --columns")
    answers, ends = _ends(table, options, flags)
    labels, codes = item_codes(table, item)
    keys = _keys(table, options, [item, *answers], ends)
    weight = weight_column(table, options, [item, *answers, *keys.columns])
    used: list[str | None] = [item, *answers, *keys.columns]
    for end, word in ((BEST, "best"), (WORST, "worst")):
        rows = np.flatnonzero(ends == end)
        again = ~pl.Series(keys.owners[rows]).is_first_distinct().to_numpy()
        if again.any():
            row = int(rows[again.argmax()])
            raise PlackettError(
                f"{table.locate(row)}: {keys.name(row)} has a second {word} item; mend it, or name "
                "all the columns that tell one set from another with --ranking"
            )
    levels, middle, notes, unanswered = levels_of(keys.owners, ends, len(keys.firsts))
    found = keys.entries(labels, codes, levels, weight, used)
    found.middle, found.expected_empty = middle, unanswered
    done = assemble(found, options)
    slots = keys.slots[done.entries]
    how = (
        f"best-worst, with a set for each {names.columns_listing(keys.columns)}, items from "
        f"{quoted(item)}, answers from {names.columns_listing(answers)}"
    )
    notes = [*labels.notes, *keys.notes(), *notes, *done.notes]
    return Reading(
        how, labels.items, done.arrays, notes, done.entries, True, used, slots, weight, keys
    )


def _ends(table: Table, options: Options, flags: list[str]) -> tuple[list[str], Ints]:
    if flags and options.score is None:
        best, worst = (to_flags(table.plain(name), name, table.locate) for name in flags)
        if (best & worst).any():
            raise table.fault(int((best & worst).argmax()), flags[1], "that item is also the best")
        return flags, np.select([best, worst], [BEST, WORST], BETWEEN)
    name = names.chosen(table, options.score, _ANSWERS, "--score")
    if name is None:
        raise names.missing(table, "answers", "name it with --score, or give --best and --worst")
    meanings, column = _meanings(table, name), table.coded(name)
    if (meanings < 0).any():
        advice = "expected 1 for the best item, -1 for the worst and 0 for the others"
        raise table.fault(column.first_row(meanings < 0), name, advice)
    return [name], meanings[column.codes]


def _keys(table: Table, options: Options, taken: list[str], ends: Ints) -> Keys:
    if options.ranking is not None:
        return keyed(table, names.several(table, options.ranking, "--ranking"))
    # A set is usually one person's answer to one block, so usual names are added until they part.
    columns: list[str] = []
    while more := names.matching(table, names.RANKING, [*taken, *columns]):
        columns += more
        keys = keyed(table, sorted(columns, key=table.names.index))
        if np.bincount(keys.owners, ends == BEST).max() <= 1:
            break
    if not columns:
        raise names.missing(table, "sets", "name what groups the rows with --ranking")
    return keys
