"""The two ends of a best-worst set."""

import re

import numpy as np

from plackett.io.options import Options
from plackett.io.table import names
from plackett.io.table.coding import how_many
from plackett.io.table.container import Table
from plackett.io.table.places import IN_TAIL
from plackett.support.notes import Note
from plackett.support.text import counted
from plackett.support.types import Bools, Ints

BEST, BETWEEN, WORST = range(3)


def end_columns(table: Table, options: Options) -> tuple[str | None, str | None]:
    """The columns `best` and `worst`, or a pair such as `overall_best` and `overall_worst`."""
    found = []
    for option, wanted, words in (
        ("--best", options.best, ("best", "most", "pos")),
        ("--worst", options.worst, ("worst", "least", "neg")),
    ):
        pattern = re.compile(rf"(?i)^({words[0]}|{words[1]})([ _].*)?$|[ _]({'|'.join(words)})$")
        keys = tuple(names.key(header) for header in table.headers if pattern.search(header))
        found.append((option, wanted, (words[:1], keys)))
    if not all(wanted is not None or tiers[1] for _, wanted, tiers in found):
        return None, None
    best, worst = (names.chosen(table, wanted, tiers, option) for option, wanted, tiers in found)
    return best, worst


def levels_of(owners: Ints, ends: Ints, count: int) -> tuple[Ints, Bools, list[Note], int]:
    """Levels, which entries are in a middle, notes, and how many sets were left out."""
    has_best, has_worst = (np.bincount(owners, ends == end, count) > 0 for end in (BEST, WORST))
    sizes = np.bincount(owners, minlength=count)
    # Of two items, the one that is not the worst is the best.
    implied = ~has_best & has_worst & (sizes == 2)
    answered = has_best | implied
    levels = np.where(implied[owners] & (ends == BETWEEN), BEST, ends).astype(np.int32)
    levels[~answered[owners] | (~has_worst[owners] & (levels == BETWEEN))] = IN_TAIL
    notes = []
    if partial := how_many(has_best & ~has_worst):
        message = f"Took only the best item from {counted(partial, 'set')} with no worst."
        notes.append(Note("no-worst", message))
    if unanswered := how_many(~answered):
        notes.append(Note("no-best", f"Left out {counted(unanswered, 'set')} with no best item."))
    return levels, levels == BETWEEN, notes, unanswered
