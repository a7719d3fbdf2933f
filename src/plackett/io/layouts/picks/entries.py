"""Picks with a row for each item shown."""

import numpy as np
import polars as pl

from plackett.io.assembly.entries import assemble
from plackett.io.assembly.keys import Keys, item_codes, keyed
from plackett.io.assembly.reading import Reading
from plackett.io.assembly.weights import weight_column
from plackett.io.layouts.picks.ends import BEST, WORST, levels_of
from plackett.io.options import Options
from plackett.io.table import names
from plackett.io.table.container import Table, bad_rows
from plackett.support.notes import Note
from plackett.support.text import quoted
from plackett.support.types import Ints

_NAMES_A_SET = ("id", "case", "obs", "observation", "situation", "scenario", "screen")


def read(
    table: Table, options: Options, item: str, answers: list[str], ends: Ints, notes: list[Note]
) -> Reading:
    """`ends` say of each row whether its item is the best, the worst or between."""
    both = options.layout == "best-worst"
    labels, codes = item_codes(table, item)
    keys = keys_of(table, options, [item, *answers], ends)
    weight = weight_column(table, options, [item, *answers, *keys.columns])
    used: list[str | None] = [item, *answers, *keys.columns]
    for end, word in ((BEST, "best item" if both else "pick"), (WORST, "worst item")):
        rows = np.flatnonzero(ends == end)
        if len(again := rows[~pl.Series(keys.owners[rows]).is_first_distinct().to_numpy()]):
            advice = "mend it"
            if 4 * len(again) > len(keys.firsts):
                advice += ", or name all the columns that tell one set from another with --ranking"
            row = int(again[0])
            raise bad_rows(
                f"{table.locate(row)}: {keys.name(row)} has a second {word}", advice, again
            )
    levels, middle, more, unanswered = levels_of(keys.owners, ends, len(keys.firsts), both=both)
    found = keys.entries(labels.items, codes, levels, weight, used)
    found.middle, found.expected_empty = middle, unanswered
    done = assemble(found, options)
    slots = keys.slots[done.entries]
    how = (
        f"{options.layout}, with a set for each {names.columns_listing(keys.columns)}, items from "
        f"{quoted(item)}, answers from {names.columns_listing(answers)}"
    )
    notes = [*labels.notes, *keys.notes(), *notes, *more, *done.notes]
    return Reading(
        how, labels.items, done.arrays, notes, done.entries, True, used, slots, weight, keys
    )


def keys_of(table: Table, options: Options, taken: list[str], ends: Ints) -> Keys:
    if options.ranking is not None:
        return keyed(table, names.several(table, options.ranking, "--ranking"))
    # A set is usually one person's answer to one block, so usual names are added until they part.
    others = ((key,) for key in map(names.key, table.headers) if key.endswith(_NAMES_A_SET))
    tiers, columns = (*names.RANKING, *others), list[str]()
    while more := names.matching(table, tiers, [*taken, *columns]):
        wider = keyed(table, sorted(columns + more, key=table.position))
        if columns and len(wider.firsts) == table.height:  # They number the rows.
            break
        keys, columns = wider, columns + more
        if np.bincount(keys.owners, ends == BEST).max() <= 1:
            break
    if not columns:
        raise names.missing(table, "sets", "name what groups the rows with --ranking")
    return keys
