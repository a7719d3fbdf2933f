"""In `long`, the rows of a ranking that share a team are one entry."""

import re
from dataclasses import replace

import numpy as np
import polars as pl

from plackett.io.assembly.keys import Keys
from plackett.io.assembly.reading import Reading
from plackett.io.assembly.sorting import stable_order
from plackett.io.layouts.wide.blocks import numeric_share
from plackett.io.options import Options
from plackett.io.table import names, places
from plackett.io.table.coding import as_text, folded, how_many
from plackett.io.table.container import Table
from plackett.io.table.grouping import groups_of_codes
from plackett.rankings.arrays import OPENS, TAIL, RankingArrays, offsets_of
from plackett.rankings.frames import TEAM
from plackett.rankings.teams import Teams
from plackett.support.errors import PlackettError
from plackett.support.notes import Note
from plackett.support.text import counted, quoted
from plackett.support.types import Bools, Ints

_SAYS_TEAM = re.compile(
    r"(?i)team|(?<![a-z])(side|squad|crew|pair|boat|alliance|partners?)(?![a-z])"
)
_ROWS_TRIED = 100_000
_USUALLY = 0.6  # of the rows have a team-mate, if a column with another name marks teams


def column_of(table: Table, options: Options, taken: list[str | None]) -> str | None:
    if options.team is None:
        return TEAM if TEAM in table.names and TEAM not in taken else None
    name = names.named(table, options.team, "--team")
    if name in taken:
        raise PlackettError(
            f"--team: the column {quoted(name)} is in use; name the players' column with --item, "
            "and the ranking's with --ranking"
        )
    return name


def grouped(reading: Reading, table: Table, name: str) -> Reading:
    """A reading of players as one of their teams. A player with no team plays alone."""
    arrays, rows = reading.arrays, np.asarray(reading.rows)
    if arrays.unlisted.any() or arrays.has_middles:
        raise PlackettError("--team needs every team listed with its place; use --unlisted absent")
    column = table.coded(name)
    spellings = folded(column.values).str.replace(r"^(\d+)\.0$", "$1")
    codes = spellings.rank("dense").fill_null(0).to_numpy().astype(np.int32)
    codes = column.spread(np.where(places.is_missing(column.values), 0, codes))[rows]
    is_alone = codes == 0
    codes = np.where(codes > 0, codes, -np.arange(len(codes), dtype=np.int32))
    sides = groups_of_codes([arrays.owners(), codes])
    buckets = np.where(arrays.marks == TAIL, 0, np.cumsum(arrays.marks == OPENS, dtype=np.int32))
    if (apart := buckets != buckets[sides.firsts][sides.owners]).any():
        faulty = np.zeros(table.height, bool)
        faulty[rows[apart]] = True
        advice = "a team-mate in this ranking has another result; give a team's rows the team's"
        raise table.fault(faulty, name, advice)
    order = stable_order(sides.owners.astype(np.int64))
    teams = Teams(offsets_of(np.bincount(sides.owners)), arrays.entries[order], rows[order])
    offsets, count = np.searchsorted(sides.firsts, arrays.offsets), len(sides.firsts)
    if count == len(arrays):
        raise PlackettError(
            f"--team: {quoted(name)} is the same throughout each ranking, so no two teams meet; "
            "name the column that tells a ranking's sides apart"
        )
    marks, slots = arrays.marks[sides.firsts], np.asarray(reading.slots)[order]
    return replace(
        reading,
        how=f"{reading.how}, teams from {quoted(name)}",
        arrays=RankingArrays(
            count, offsets, np.arange(count), marks, arrays.unlisted, arrays.weights
        ),
        rows=rows[sides.firsts],
        slots=np.minimum.reduceat(slots, teams.offsets[:-1]),
        notes=[*reading.notes, *_lone_notes(table, name, rows, is_alone, buckets)],
        teams=teams,
        roles={**reading.roles, "team": [name]},
    )


def _lone_notes(table: Table, name: str, rows: Ints, is_alone: Bools, buckets: Ints) -> list[Note]:
    """Merged cells name a team on its first row only, and a team may be called NA."""
    tied = rows[is_alone & (buckets > 0) & (np.bincount(buckets)[buckets] > 1)]
    if not len(tied):
        return []
    message = (
        f"{quoted(name)} is blank, or a word for that, in {counted(len(tied), 'row')} whose place "
        f"is shared; the first is {table.locate(int(tied.min()))}. Each was read as a player "
        "alone, who tied. If they are team-mates, name the team on every row."
    )
    return [Note("unused-team", message, warning=True)]


def doubts(keys: Keys, levels: Ints, used: list[str | None]) -> list[Note]:
    """Team-mates look like opponents who tied, which shrinks every score."""
    table, head = keys.table, slice(_ROWS_TRIED)
    rows = pl.DataFrame({"ranking": keys.owners[head], "level": levels[head]})
    for name in keys.others(used):
        if not _could_be_teams(table, name, rows):
            continue
        message = (
            f"In each ranking, the rows that share a {quoted(name)} always share a place. They "
            f"were read as opponents who tied; if they are team-mates, add "
            f"{names.offer(table, team=[name])}."
        )
        return [Note("unused-team", message, warning=True)]
    return []


def _could_be_teams(table: Table, name: str, rows: pl.DataFrame) -> bool:
    rows = rows.with_columns(team=as_text(table.column(name).head(rows.height))).drop_nulls()
    sides = rows.group_by("ranking", "team").agg(pl.len(), pl.col("level").n_unique())
    together = sides["len"].filter(sides["len"] > 1)
    if not len(together) or how_many(sides["level"].to_numpy() > 1):
        return False
    if _SAYS_TEAM.search(table.header(name)):
        return sides["ranking"].is_duplicated().any()
    # A time, or a word such as "won", is shared because it tells the place.
    tells_place = rows.select("team", "level").n_unique() == rows["team"].n_unique()
    is_usual = together.sum() >= _USUALLY * rows.height
    return bool(is_usual and not tells_place and numeric_share(table, name) < 0.5)
