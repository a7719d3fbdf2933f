"""Signs that the rows of a long table were grouped wrongly, or that its outcome is another."""

import re

import numpy as np

from plackett.io.assembly.keys import Keys
from plackett.io.table import names, places
from plackett.io.table.coding import Coded, how_many
from plackett.io.table.values import flags_or_none
from plackett.rankings.arrays import TIED, RankingArrays
from plackett.support.errors import PlackettError
from plackett.support.notes import Note
from plackett.support.text import quoted
from plackett.support.types import Ints

# Up to this many rows, one tie for first is reason enough to try each column as part of the key.
_MOST_ROWS_TRIED = 200_000
_OCCASION = re.compile(r"(?i)date|(?<![a-z])(day|week|year|season|session|played|when|timestamp)")
_OF_AN_ITEM = re.compile("(?i)birth|born|release|candidate|update")


def like_best_worst(keys: Keys, column: Coded, parsed: places.Places) -> list[Note]:
    if set(parsed.numbers[:5].tolist()) != {-1, 0, 1}:
        return []
    numbers = parsed.numbers[column.codes]
    ends = [np.bincount(keys.owners, numbers == end) for end in (-1, 1)]
    if not (np.array(ends) == 1).all() or len(numbers) <= 3 * len(keys.firsts):
        return []
    message = (
        "Every ranking has one 1 and one -1, as best-worst answers do, but its zeros were read as "
        "a tie. If their order is only unknown, use --layout best-worst."
    )
    return [Note("like-best-worst", message, warning=True)]


def refuse_merged(keys: Keys, arrays: RankingArrays, levels: Ints, used: list[str | None]) -> None:
    """Two classes in one race look like ties for every place, and no item repeats to show it."""
    seconds = arrays.offsets[:-1][arrays.sizes > 1] + 1
    shared = how_many(arrays.marks[seconds] == TIED)
    if not shared or (len(levels) > _MOST_ROWS_TRIED and 2 * shared <= len(arrays)):
        return
    for name in keys.others(used):
        owners = keys.split_by(name)
        winners = np.bincount(owners, levels == 0)
        if len(keys.firsts) < len(winners) <= len(owners) / 2 and (winners > 0).all():
            row = int((owners != owners[keys.firsts][keys.owners]).argmax())
            raise PlackettError(
                f"{keys.table.source}: each {quoted(name)} has its own first place within "
                f"{keys.name(row)}; use {keys.option(name)} if it is a ranking of its own, or "
                f"{keys.option()} if those are ties"
            )


def of_occasions(keys: Keys, used: list[str | None]) -> list[Note]:
    """A title names no one game: its plays on different dates have no item twice to show it."""
    table = keys.table
    for name in table.names:
        if name in used or not _OCCASION.search(name) or _OF_AN_ITEM.search(name):
            continue
        if not table.plain_names([name]):
            continue
        cells = table.column(name)
        if cells.eq_missing(cells.gather(keys.firsts[keys.owners])).all():
            continue
        owners = keys.split_by(name)
        sizes = np.bincount(owners)
        if len(sizes) > len(keys.firsts) and 10 * how_many(sizes == 1) < len(sizes):
            row = int((owners != owners[keys.firsts][keys.owners]).argmax())
            message = (
                f"Rows with different values of {quoted(name)} were ranked against each other, as "
                f"in {keys.name(row)}. If each is a ranking of its own, add {keys.option(name)}."
            )
            return [Note("doubtful-ranking", message, warning=True)]
    return []


def of_picks(keys: Keys, item: str, levels: Ints, used: list[str | None]) -> list[Note]:
    """A `position` may be where an option was shown, beside a mark on the one that was chosen."""
    table = keys.table
    for name in table.plain_names(names.matching(table, names.PICK, list(filter(None, used)))):
        column = table.coded(name)
        if (flags := flags_or_none(column.values)) is None:
            continue
        picked = column.spread(flags)
        bests = np.full(len(keys.firsts), places.BLANK)
        np.minimum.at(bests, keys.owners, levels)
        others = how_many(levels[picked] > bests[keys.owners[picked]])
        if 4 * others > how_many(picked) and np.bincount(keys.owners, picked).max() == 1:
            message = (
                f"The column {quoted(name)} marks one item of a ranking, and often not the first. "
                f"If it is the outcome, use --layout choice {keys.option()} "
                f"{names.offer(table, item=[item], winner=[name])}."
            )
            return [Note("doubtful-outcome", message, warning=True)]
    return []
