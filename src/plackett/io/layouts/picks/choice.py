"""`choice`: one pick among several. The others are a tail."""

import re
from collections import Counter

import numpy as np

from plackett.io.assembly.reading import Reading
from plackett.io.layouts.picks import entries, sets
from plackett.io.layouts.picks.ends import BEST, BETWEEN
from plackett.io.options import Options
from plackett.io.table import names
from plackett.io.table.coding import as_text
from plackett.io.table.container import Table, holds_scalars
from plackett.io.table.values import flags_or_none, to_flags
from plackett.support.errors import PlackettError
from plackett.support.text import quoted

OPTIONS = (
    ("options", "candidates", "choices", "alternatives", "items", "models", "shown", "offered"),
)
_WINNER = names.PICK + names.WINNER
_SAMPLE_ROWS = 1000
_MOST_TRIED = 50


def read(table: Table, options: Options) -> Reading:
    winner = names.chosen(table, options.winner, _WINNER, "--winner")
    if winner is None:
        raise names.missing(table, "picks", "name it with --winner")
    per_item = options.item is not None or options.ranking is not None
    if options.options is not None:
        if per_item:
            raise PlackettError(
                "--options is for a row for each set, and --ranking and --item for a row for each "
                "item; give one kind"
            )
        columns = names.several(table, options.options, "--options")
    else:
        columns = [] if per_item or _is_long(table, winner) else _offered(table, winner)
    if columns:
        return sets.read(table, options, [winner], columns)
    item = names.chosen(table, options.item, names.ITEM, "--item")
    if item is None:
        advice = "name a row's list of them with --options, or its one item with --item"
        raise names.missing(table, "items", advice)
    table.codebook.allow("a column of 0 and 1")
    picked = to_flags(as_text(table.plain(winner)).fill_null("0"), winner, table.locate)
    return entries.read(table, options, item, [winner], np.where(picked, BEST, BETWEEN), [])


def _is_long(table: Table, winner: str) -> bool:
    is_flag = flags_or_none(table.coded(winner).values) is not None
    return is_flag and bool(names.matching(table, names.ITEM, [winner]))


def _offered(table: Table, winner: str) -> list[str]:
    """The one list of options, or the one run of columns such as `option1`, `option2`, …."""

    def holds_lists(name: str) -> bool:
        cells = table.column(name).head(_SAMPLE_ROWS)
        return not holds_scalars(cells) or 2 * as_text(cells).str.contains("[;,|]").sum() > len(
            cells
        )

    lists = [[name] for name in names.matching(table, OPTIONS, [winner]) if holds_lists(name)]
    runs = names.numbered_runs(table, [winner])
    named = [run for stem, run in runs.items() if names.is_in(stem, (*names.ITEM, ("choice",)))]
    found = lists or named or sets.slot_groups(table, [winner])
    return found[0] if len(found) == 1 else []


def offer(table: Table) -> str | None:
    for winner in table.plain_names(names.matching(table, names.PICK))[:1]:
        picks = names.offer(table, winner=[winner])
        if _is_long(table, winner):
            item = names.matching(table, names.ITEM, [winner])[:1]
            return (
                f"a row looks like one option, with 1 on the pick; read it with --layout choice "
                f"{names.offer(table, item=item)} {picks}"
            )
        if columns := _offered(table, winner):
            return (
                "a row looks like one pick among several; read it with --layout choice "
                f"{names.offer(table, options=columns)} {picks}"
            )
    return _named_in_headers(table)


def _named_in_headers(table: Table) -> str | None:
    """Studies of choice have a column for each fact of each option, as `price.bus`, `price.car`."""
    parts = Counter(part for name in table.names for part in re.split("[._]", name)[1:])
    for name in table.plain_names(table.names[:_MOST_TRIED]):
        labels = as_text(table.column(name).head(_SAMPLE_ROWS)).drop_nulls().unique()
        if len(labels) > 1 and all(parts[label] > 1 and not label.isdecimal() for label in labels):
            return (
                f"the values of {quoted(name)} come again in the headers; if it is a pick among "
                f"them all, read it with --layout orderings {names.offer(table, columns=[name])} "
                "--unlisted below"
            )
    return None
