"""The two ends of a best-worst set."""

import re

import numpy as np
import polars as pl

from plackett.io.options import Options
from plackett.io.table import names
from plackett.io.table.codes import counted_values, with_counts
from plackett.io.table.coding import Coded, folded, how_many, mask
from plackett.io.table.container import Fault, Table
from plackett.io.table.places import IN_TAIL
from plackett.support.errors import PlackettError
from plackett.support.notes import Count, Note, counting_note
from plackett.support.types import Bools, Ints

BEST, BETWEEN, WORST = range(3)
ENDS = ("best", "worst")  # what --code may say of an answer
_WORDS = {
    BEST: r"^\+?1(\.0)?$|^(best|most)\b",
    WORST: r"^[-−]1(\.0)?$|^(worst|least)\b",
    BETWEEN: r"^(0(\.0)?|na|n/a)?$",
}
_HEADERS = (("best", "most", "pos"), ("worst", "least", "neg"))


def end_columns(table: Table, options: Options) -> tuple[list[str], list[str]]:
    """The columns `best` and `worst`, or pairs such as `yield_best` and `yield_worst`."""
    found = []
    for end, wanted, words in zip(ENDS, (options.best, options.worst), _HEADERS, strict=True):
        opening = rf"^({words[0]}|{words[1]})([ _].*|item|option)?$"
        pattern = re.compile(rf"(?i){opening}|[ _]({'|'.join(words)})$")
        keys = tuple(names.key(header) for header in table.headers if pattern.search(header))
        usual = names.matching(table, (words[:1], keys))
        found.append(usual if wanted is None else names.several(table, wanted, f"--{end}"))
    return (found[0], found[1]) if all(found) else ([], [])


def trait_of(header: str) -> str:
    words = "|".join(word for words in _HEADERS for word in words)
    return re.sub(rf"(?i)^({words})[ _]|[ _]({words})$", "", header)


def ends_of(table: Table, values: pl.Series) -> Ints:
    """What each answer says of its item, or -1."""
    words = folded(values).fill_null("")
    said = [table.codebook.says(values, meaning) for meaning in ENDS]
    spelt = [mask(words.str.contains(pattern)) for pattern in _WORDS.values()]
    return np.select([*said, *spelt], [BEST, WORST, *_WORDS], -1)


def unknown_ends(column: Coded, unknown: Bools, fault: Fault) -> PlackettError:
    values = counted_values(column, unknown)
    advice = (
        "expected 1 for the best item, -1 for the worst and 0 for the others. Not understood: "
        f"{with_counts(values)}. Say which is which with --code VALUE=best --code VALUE=worst"
    )
    return fault(column.spread(unknown), advice)


def levels_of(
    owners: Ints, ends: Ints, count: int, *, both: bool
) -> tuple[Ints, Bools, list[Note], int]:
    """Levels, which entries are in a middle, notes, and how many sets were left out.

    `both` says whether a worst item was asked for.
    """
    has_best, has_worst = (np.bincount(owners, ends == end, count) > 0 for end in (BEST, WORST))
    sizes = np.bincount(owners, minlength=count)
    # Of two items, the one that is not the worst is the best.
    implied = ~has_best & has_worst & (sizes == 2)
    answered = has_best | implied
    levels = np.where(implied[owners] & (ends == BETWEEN), BEST, ends).astype(np.int32)
    levels[~answered[owners] | (~has_worst[owners] & (levels == BETWEEN))] = IN_TAIL
    notes = []
    if both and (partial := how_many(has_best & ~has_worst)):
        template = "Took only the best item from {} with no worst."
        notes.append(counting_note("no-worst", template, Count(partial, "set")))
    if unanswered := how_many(~answered):
        template = "Left out {} with no {}."
        notes.append(
            counting_note(
                "no-best", template, Count(unanswered, "set"), "best item" if both else "pick"
            )
        )
    return levels, levels == BETWEEN, notes, unanswered
