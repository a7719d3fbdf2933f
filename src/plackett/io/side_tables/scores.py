"""A table of known scores, such as a fit's own."""

from typing import Any

import numpy as np

from plackett.io.assembly.keys import item_codes
from plackett.io.formats.opening import read_table
from plackett.io.table import names
from plackett.io.table.container import Table
from plackett.io.table.values import numbers_or_blanks
from plackett.support.errors import PlackettError

# Log-odds are never all this large, and Elo ratings nearly always are.
_LEAST_RATING = 100


def _column(table: Table, tiers: names.Tiers, name: str) -> str:
    found = names.matching(table, tiers)
    if len(found) != 1:
        raise names.missing(table, f"{name}s", f"give exactly one column the name {name}")
    return found[0]


def read_scores(source: Any) -> dict[str, float]:
    """From the columns `item` and `score`. A blank score is NaN."""
    table = read_table(source)
    item, score = _column(table, names.ITEM, "item"), _column(table, names.SCORE, "score")
    labels, codes = item_codes(table, item)
    repeats = np.ones(len(codes), bool)
    repeats[np.unique(codes, return_index=True)[1]] = False
    if repeats.any():
        raise table.fault(int(repeats.argmax()), item, "it already has a score; keep one row")
    values = numbers_or_blanks(
        table.plain(score),
        lambda row, advice: table.fault(row, score, advice),
        semicolons=table.semicolons,
    )
    if (values > _LEAST_RATING).any() and not (values <= _LEAST_RATING).any():
        raise PlackettError(
            f"{table.source}: every score is above {_LEAST_RATING}, as Elo ratings are; give "
            "log-odds, which are (rating − 1000) / 173.7, or a saved fit"
        )
    return dict(zip(labels.items.gather(codes).to_list(), values.tolist(), strict=True))
