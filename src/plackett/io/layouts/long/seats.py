"""A row is a game, with a column of items and one of places or scores for each seat."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from plackett.io.assembly.reading import Reading
from plackett.io.layouts.stacking import read_stacked, stacked
from plackett.io.layouts.wide import blocks
from plackett.io.options import Options
from plackett.io.table import names, places
from plackett.io.table.coding import as_text
from plackett.io.table.container import Table
from plackett.support.errors import PlackettError


def are_named(table: Table, options: Options) -> bool:
    return options.item is not None and len(names.several(table, options.item, "--item")) > 1


def read(
    table: Table, options: Options, read_entries: Callable[[Table, Options], Reading]
) -> Reading:
    role = "score" if options.rank is None else "rank"
    items, given = names.several(table, options.item, "--item"), getattr(options, role)
    outcomes = [] if given is None else names.several(table, given, f"--{role}")
    if len(outcomes) != len(items) or set(items) & set(outcomes) or options.ranking is not None:
        raise PlackettError(
            f"--item names {len(items)} seats, so a row is a ranking; give --rank or --score as "
            "many other columns, in the same order, and leave out --ranking"
        )
    item, outcome = (table.free_name(",".join(columns)) for columns in (items, outcomes))
    entries = stacked(table, len(items), {item: items, outcome: outcomes})
    labels, results = entries.coded(item), entries.coded(outcome)
    no_result = places.is_missing(results.values) | (places.place_numbers(results.values) == 0)
    is_empty = labels.spread(places.is_missing(labels.values)) & results.spread(no_result)
    is_empty |= labels.spread(table.codebook.says(labels.values, "skip"))
    is_empty &= ~labels.spread(table.codebook.says(labels.values, "item"))
    rank, score = (outcome, options.score) if role == "rank" else (None, outcome)
    roles = replace(options, ranking=[entries.names[-1]], item=item, rank=rank, score=score)
    reading = read_stacked(
        read_entries, entries.take(np.flatnonzero(~is_empty)), roles, items + outcomes
    )
    how = reading.how.replace(f'each "{entries.names[-1]}"', "each row")
    return replace(reading, how=how)


def found_in(table: Table) -> tuple[list[str], list[str], str] | None:
    """Columns that look like seats: the items, the outcomes, and whether rank or score."""
    runs = {
        names.key(stem): run
        for stem, run in names.numbered_runs(table).items()
        if table.plain_names(run) == run
    }
    for role, tiers in (("rank", names.RANK), ("score", (*names.SCORE, ("time", "pts", "vp")))):
        words = tuple(word for tier in tiers for word in tier)
        for stem, outcomes in runs.items():
            if not stem.endswith(words) or not blocks.numeric_share(table, outcomes[0]) >= 0.5:
                continue
            for other, items in runs.items():
                if other == stem or len(items) != len(outcomes):
                    continue
                if len(blocks.block_of(table, items).cells.values) < 2:
                    continue
                if (
                    names.is_in(other, names.ITEM)
                    or other.endswith("name")
                    or _change_seats(table, items)
                ):
                    return items, outcomes, role
    return None


def _change_seats(table: Table, columns: list[str]) -> bool:
    """Whether the columns share labels, as players' names do and comments do not."""
    one, other = (as_text(table.coded(name).values).drop_nulls() for name in columns[:2])
    return blocks.numeric_share(table, columns[0]) < 0.5 and one.is_in(other.implode()).sum() > 1


def offer(table: Table) -> str | None:
    if (found := found_in(table)) is None:
        return None
    items, outcomes, role = found
    return "a row looks like a game with a result for each seat; read it with " + names.offer(
        table, item=items, **{role: outcomes}
    )
