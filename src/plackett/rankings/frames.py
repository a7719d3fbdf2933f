"""Rankings as a long frame, with a row for each item in each ranking."""

from typing import TYPE_CHECKING

import numpy as np

from plackett.rankings.arrays import MIDDLE, OPENS, TAIL, RankingArrays
from plackett.support.forks import require_polars
from plackett.support.types import Ints

if TYPE_CHECKING:
    import polars as pl

    from plackett.rankings.container import Rankings

STANDINGS = ("ranked", "tail", "middle", "absent")
UNLISTED = ("absent", "below", "first")  # by the arrays' own codes
TEAM = "team_in_ranking"
# A column of the input with one of these names would be read back as one of ours.
_RESERVED = (
    *("ranking", "item", "rank", "slot", "standing", "unlisted", "teaminranking"),
    *("weight", "weights", "count", "counts", "frequency", "freq"),
)


def places(arrays: RankingArrays) -> Ints:
    """Each entry's place from 1. A tie or a middle shares its best place: 1, 2, 2, 4."""
    marks, positions = arrays.marks, np.arange(len(arrays.entries))
    opens = marks == OPENS
    opens[1:] |= (marks[1:] == MIDDLE) & (marks[:-1] != MIDDLE)
    starts = np.maximum.accumulate(np.where(opens, positions, 0))
    return starts - np.repeat(arrays.offsets[:-1], arrays.sizes) + 1


def long_frame(data: "Rankings") -> "pl.DataFrame":
    import polars as pl

    arrays, labels, teams = data._arrays, pl.Series(data.items), data._teams
    entry = slice(None) if teams is None else teams.sides()  # of each row
    items = arrays.entries if teams is None else teams.members
    owners, marks = arrays.owners()[entry], arrays.marks[entry]
    is_tail = marks == TAIL
    columns = {
        "ranking": pl.Series(owners + 1, dtype=pl.Int64),
        "item": labels.gather(items),
        "rank": pl.Series(places(arrays)[entry]).scatter(np.flatnonzero(is_tail), None),
        "weight": pl.Series(arrays.weights[owners]),
    }
    if data._slots is not None:
        columns["slot"] = pl.Series(data._slots[entry].astype(np.int64) + 1)
    unranked = np.flatnonzero(np.bincount(items, minlength=len(labels)) == 0)
    if len(unranked) or data._columns is not None:
        require_polars()
    if is_tail.any() or arrays.has_middles or len(unranked):
        standings = is_tail + 2 * (marks == MIDDLE)
        columns["standing"] = pl.Series(STANDINGS).gather(standings)
    if arrays.unlisted.any():
        columns["unlisted"] = pl.Series(UNLISTED).gather(arrays.unlisted[owners])
    if teams is not None:
        columns[TEAM] = pl.Series(teams.sides() - arrays.offsets[owners] + 1)
    own = list(columns)
    if data._columns is not None:
        rows = data._columns.rows if data._columns.per_entry else data._columns.rows[owners]
        rows = rows if teams is None or teams.rows is None else teams.rows
        for name in data._columns.unused:
            free = name
            while free in columns or "".join(filter(str.isalnum, free.casefold())) in _RESERVED:
                free += "_input"
            columns[free] = data._columns.fetch(name).gather(rows)
    frame = pl.DataFrame(columns)
    if not len(unranked):
        return frame
    filler = {"ranking": 0, "weight": 0.0, "slot": 1, "standing": "absent", "unlisted": "absent"}
    extra = pl.DataFrame({"item": labels.gather(unranked)}).with_columns(
        pl.lit(value, frame[name].dtype).alias(name)
        for name, value in filler.items()
        if name in own
    )
    return pl.concat([frame, extra], how="diagonal")
