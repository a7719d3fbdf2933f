"""In `pairs`, sides with a column for each player.

The sides are read as two items, each in a column made for it, so that outcomes and covariates are
found as they are for any pair. Their players then take their place.
"""

import re
from collections.abc import Callable
from dataclasses import replace
from os.path import commonprefix
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from plackett.io.assembly.reading import Reading
from plackett.io.layouts.wide.blocks import numeric_share
from plackett.io.options import Options, flag
from plackett.io.table import names, places
from plackett.io.table.coding import coded, without
from plackett.io.table.container import Table, bad_rows
from plackett.io.table.labels import NO_ITEM, Labels, labels_of
from plackett.rankings.arrays import offsets_of
from plackett.rankings.teams import Teams
from plackett.support.errors import PlackettError
from plackett.support.limits import MAX_ENTRIES, refuse_above
from plackett.support.notes import Note
from plackett.support.text import quoted
from plackett.support.types import Ints

_BY_SLOT, _BY_RESULT = ("left", "right"), ("winner", "loser")
_USUAL = {
    **dict.fromkeys((_BY_RESULT, ("winners", "losers"), ("w", "l")), _BY_RESULT),
    **dict.fromkeys((*names.SIDES, ("red", "blue")), _BY_SLOT),
}
_PARTNER = ("2", "partner", "teammate")
_PLAYER = re.compile(r"(?i)[ _.-]*(player|member|(?<![a-z])p)?[ _.-]*$")


class LineUps(NamedTuple):
    roles: tuple[str, str]  # the options that name the sides
    columns: tuple[list[str], list[str]]


def usual_in(table: Table) -> LineUps | None:
    """Such as `winner1, winner2, loser1, loser2`."""
    runs = {names.key(_PLAYER.sub("", s)): run for s, run in names.numbered_runs(table).items()}
    for (one, other), roles in _USUAL.items():
        if one in runs and other in runs:
            return LineUps(roles, (runs[one], runs[other]))
    return None


def named_in(table: Table, options: Options) -> LineUps | None:
    roles = _BY_SLOT if options.loser is None else _BY_RESULT
    given = [getattr(options, role) for role in roles]
    if any(columns is None for columns in given):
        return None
    one, other = (names.several(table, c, flag(r)) for c, r in zip(given, roles, strict=True))
    return LineUps(roles, (one, other)) if len(one) + len(other) > 2 else None


def doubts(table: Table, reading: Reading) -> list[Note]:
    """Such as `winner2` and `loser2` beside `winner` and `loser`."""
    assert reading.sides is not None
    by_key = {names.key(name): name for name in table.names if name not in reading.used}
    sides, roles = reading.sides, _BY_RESULT if reading.slots is None else _BY_SLOT
    for mark in _PARTNER:
        mates = [by_key.get(names.key(side) + mark, "") for side in sides]
        if all(mates) and numeric_share(table, mates[0]) <= numeric_share(table, sides[0]):
            line_ups = {role: pair for role, *pair in zip(roles, sides, mates, strict=True)}
            message = (
                f"{names.columns_listing(mates)} were not used. If they hold team-mates, add "
                f"{names.offer(table, **line_ups)}."
            )
            return [Note("unused-team", message, warning=True)]
    return []


def read(
    table: Table, options: Options, found: LineUps, read_sides: Callable[[Table, Options], Reading]
) -> Reading:
    columns = [*found.columns[0], *found.columns[1]]
    if len(set(columns)) < len(columns):
        raise PlackettError("a column of players belongs to one side; name each once")
    if options.unlisted == "below":
        raise PlackettError("a player who is in neither team took no part; leave out --unlisted")
    refuse_above(MAX_ENTRIES, len(columns) * table.height, "entries", where=table.source)
    labels, seats = _players(table, found)
    sides = _side_names(table, found)
    added = [pl.repeat(side, table.height, eager=True).alias(side) for side in sides]
    widened = table.take(np.arange(table.height), added)
    roles: dict[str, Any] = dict(zip(found.roles, sides, strict=True))
    reading = read_sides(widened, replace(options, **roles))
    if clash := set(columns) & {*reading.used, reading.weight}:
        raise PlackettError(f"the column {quoted(min(clash))} holds players; name it only once")
    is_second = reading.arrays.entries == reading.items.index_of(sides[1])
    players = seats[np.repeat(np.asarray(reading.rows), 2), is_second.astype(np.int8)]
    present = players != NO_ITEM
    one, other = map(names.columns_listing, found.columns)
    message = (
        f"Each side is a team: {quoted(sides[0])} of {one}, and {quoted(sides[1])} of {other}."
    )
    return replace(
        reading,
        items=labels.items,
        arrays=reading.arrays.with_entries_apart(),
        notes=[Note("teams", message), *labels.notes, *reading.notes],
        used=[*reading.used, *columns],
        table=widened,
        teams=Teams(offsets_of(present.sum(axis=1)), players[present]),
        roles=dict(zip(reading.roles, found.columns, strict=False)),
    )


def _side_names(table: Table, found: LineUps) -> list[str]:
    """What a side's columns share, as `home` in `home_player1` and `home_player2`."""
    stems = [_PLAYER.sub("", commonprefix(side)) for side in found.columns]  # noqa: RUF071
    are_telling = all(stems) and names.key(stems[0]) != names.key(stems[1])
    return [table.free_name(stem) for stem in (stems if are_telling else found.roles)]


def _labels(parts: list[pl.Series], table: Table) -> Labels:
    """A short side leaves its last seats blank, or as R writes that."""
    present = [without(values, places.is_missing(values)) for values in parts]
    return labels_of(present, table.source, as_integers=not table.is_file)


def _players(table: Table, found: LineUps) -> tuple[Labels, Ints]:
    """The labels, and the player in each row, side and seat."""
    columns = [table.coded(name) for side in found.columns for name in side]
    cells = [column.values.alias("") for column in columns]
    if len({values.dtype for values in cells}) > 1:
        labels = _labels(cells, table)
    else:  # Most players have sat in several seats, and are best read once.
        everyone = coded(pl.concat(cells))
        labels = _labels([everyone.values], table)
        ends = np.cumsum([len(values) for values in cells])
        labels = replace(labels, codes=np.split(everyone.spread(labels.codes[0]), ends[:-1]))
    seats = np.full((table.height, 2, max(map(len, found.columns))), NO_ITEM, np.int32)
    spots = [(side, seat) for side in (0, 1) for seat in range(len(found.columns[side]))]
    for (side, seat), column, codes in zip(spots, columns, labels.codes, strict=True):
        seats[:, side, seat] = column.spread(codes)
    for side, named in enumerate(found.columns):
        if (empty := seats[:, side].max(axis=1) == NO_ITEM).any():
            raise table.fault(empty, named[0], "name the side's players, or remove the row")
    ordered = np.sort(seats.reshape(table.height, -1), axis=1)
    rows, at = np.nonzero((ordered[:, 1:] == ordered[:, :-1]) & (ordered[:, 1:] != NO_ITEM))
    if len(rows):
        player = quoted(labels.items[int(ordered[rows[0], at[0]])])
        where = f"{table.locate(rows[0])}: {player} appears twice in one game"
        raise bad_rows(where, "mend the row, or give namesakes names of their own", rows)
    return labels, seats
