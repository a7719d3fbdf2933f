"""Fixtures: rankings that have yet to happen, in `pairs` or `long`.

They are given a made-up outcome that keeps their order, and are then read as any rankings are.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import polars as pl

from plackett.io.assembly.keys import recognised_keys
from plackett.io.assembly.reading import finish
from plackett.io.formats.frames import is_frame
from plackett.io.formats.opening import well_formed, with_rows
from plackett.io.formats.sources import load
from plackett.io.layouts.pairs import columns as pair_columns
from plackett.io.layouts.pairs.comparisons import line_ups
from plackett.io.options import Options
from plackett.io.read_rankings import reading_of, table_of
from plackett.io.recognition.headers import with_true_header
from plackett.io.table import names
from plackett.io.table.coding import as_text
from plackett.io.table.container import Table
from plackett.rankings.container import Rankings
from plackett.support.errors import PlackettError
from plackett.support.notes import Note
from plackett.support.text import counted, quoted

Roles = Mapping[str, Sequence[str]]

_OF_PAIRS, _OF_LONG = ("left", "right", "loser"), ("ranking", "item", "team")
_OF_BOTH = ("duplicates", "skip_bad_rows")


@dataclass(frozen=True, eq=False)
class Fixtures:
    data: Rankings  # whose entries are in the input's order
    are_pairs: bool
    notes: tuple[Note, ...]

    def entry_labels(self) -> pl.Series:
        """A team has its name, or else its players'."""
        data, items = self.data, pl.Series(self.data.items)
        if (teams := data._teams) is None:
            return items.gather(data._arrays.entries)
        members = pl.DataFrame({"side": teams.sides(), "name": items.gather(teams.members)})
        joined = members.group_by("side", maintain_order=True).agg(
            pl.col("name").cast(pl.String).str.join(" + ")
        )["name"]
        columns = data._columns_for("--team")
        for name in columns.roles.get("team", ()):
            return as_text(columns.fetch(name).gather(columns.rows)).fill_null(joined)
        return joined

    def ranking_labels(self) -> pl.Series:
        """For each entry of a field."""
        columns = self.data._columns_for("--ranking")
        firsts = columns.rows[self.data._arrays.offsets[:-1]][self.data._arrays.owners()]
        keys = [columns.fetch(name).gather(firsts) for name in columns.roles["ranking"]]
        if len(keys) == 1 and keys[0].dtype != pl.String:
            return keys[0]
        return pl.select(pl.concat_str(map(as_text, keys), separator=", ")).to_series()


def read_fixtures(source: Any, options: Options, known: Roles) -> Fixtures:
    """`known` names the columns that a fit was read from, which are used where the table has them.

    Options that describe an outcome or a weight are passed over, so that a fit's can be reused.
    """
    if isinstance(source, Rankings):
        raise PlackettError(
            "the fixtures are Rankings; expected a file or a frame, with no outcome"
        )
    if options.layout not in (None, "pairs", "long"):
        raise PlackettError(f"fixtures are in the layout pairs or long, and not {options.layout}")
    table = table_of(source if is_frame(source) else load(source), replace(options, codes=None))
    table = with_rows(table if options.skip_bad_rows else well_formed(table))
    are_pairs, options = _with_roles(table, options, known)
    table = with_true_header(table, options)
    outcome = table.free_name("made up")
    own_table, table = table, table.take(np.arange(table.height), [_ones(table, outcome)])
    given = {name: getattr(options, name) for name in _OF_BOTH}
    notes, by_result = list[Note](), False
    if are_pairs:
        left, right, by_result = _sides(own_table, options)
        own = Options("pairs", left=left, right=right, left_wins=outcome, weight="none", **given)
    else:
        item = _item_column(own_table, options)
        table, ranking = _field_keys(table, options, item, outcome, notes)
        roles = {"ranking": ranking, "item": item, "team": options.team, "rank": outcome}
        own = Options("long", weight="none", unlisted="absent", **roles, **given)
    data = finish(reading_of(table, own), table.source, table.form, own)
    data = replace(data, _columns=replace(data._columns_for("--fixtures"), names=own_table.names))
    notes += [note for note in data.notes if note.code in ("bad-rows", "duplicates")]
    if alone := int(np.count_nonzero(data._arrays.sizes == 1)):
        message = f"There is only one entry, which must win, in {counted(alone, 'fixture')}."
        notes.append(Note("single-item", message))
    return Fixtures(replace(data, _slots=None) if by_result else data, are_pairs, tuple(notes))


def _ones(table: Table, name: str) -> pl.Series:
    return pl.repeat(1, table.height, eager=True).alias(name)


def _with_roles(table: Table, options: Options, known: Roles) -> tuple[bool, Options]:
    """Whether these are pairs, and the options with the layout and the fit's own columns."""
    keys = {names.key(name) for name in table.names}
    usable = {r: list(c) for r, c in known.items() if keys.issuperset(map(names.key, c))}
    given = set(options.given())
    has_sides = {"left", "right"} <= usable.keys()
    if options.layout is not None or not given.isdisjoint(_OF_PAIRS + _OF_LONG):
        are_pairs = options.layout == "pairs" or not given.isdisjoint(_OF_PAIRS)
    else:
        is_plain = pair_columns.is_plain(table) or line_ups(table, options) is not None
        are_pairs = has_sides or (is_plain and "item" not in usable)
    layout = "pairs" if are_pairs else "long"
    options.check_for(options.layout or layout)
    wanted = ("left", "right") * (has_sides and given.isdisjoint(_OF_PAIRS))
    _refuse_more_players(table, [usable[role] for role in wanted if are_pairs])
    filled: dict[str, Any] = {
        role: usable[role][0] if len(usable[role]) == 1 else usable[role]
        for role in (wanted if are_pairs else _OF_LONG)
        if role in usable and role not in given
    }
    return are_pairs, replace(options, layout=layout, **filled)


def _refuse_more_players(table: Table, sides: list[list[str]]) -> None:
    """A `home3` beside the fit's `home1` and `home2` may be a player, or a reserve."""
    known = {names.key(name) for side in sides if len(side) > 1 for name in side}
    for run in names.numbered_runs(table).values():
        more = [name for name in run if names.key(name) not in known]
        if 0 < len(more) < len(run):
            raise PlackettError(
                f"{table.source}: the fit's sides had no {names.columns_listing(more)}; name each "
                "side's columns of players with --left and --right"
            )


def _sides(table: Table, options: Options) -> tuple[Any, Any, bool]:
    """The columns of each side, and whether they are called the winner and the loser."""
    if found := line_ups(table, options):
        return *found.columns, "winner" in found.roles
    if options.left is not None or options.right is not None:
        return options.left, options.right, False
    if options.loser is None and (sides := pair_columns.usual_sides(table)):
        return *pair_columns.only_sides(table, sides), False
    winner = names.chosen(table, options.winner, names.WINNER[:5], "--winner")
    loser = names.chosen(table, options.loser, names.LOSER, "--loser")
    if winner is None or loser is None:
        raise names.missing(table, "the two sides", "name them with --left and --right")
    return winner, loser, True


def _item_column(table: Table, options: Options) -> str:
    taken = [] if options.team is None else [names.named(table, options.team, "--team")]
    taken += [] if options.ranking is None else names.several(table, options.ranking, "--ranking")
    item = options.item or names.recognised(table, names.ITEM, "--item", taken)
    if item is None:
        advice = "name it with --item, or for pairs name the sides with --left and --right"
        raise names.missing(table, "items", advice)
    return names.named(table, item, "--item")


def _field_keys(
    table: Table, options: Options, item: str, outcome: str, notes: list[Note]
) -> tuple[Table, Any]:
    if options.ranking is not None:
        return table, options.ranking
    if names.matching(table, names.RANKING, [item]):
        return table, recognised_keys(table, item, outcome).columns
    if len(table.names) > 2 + (options.team is not None):
        message = (
            f"All the rows of {quoted(item)} were taken as one field; --ranking can part them."
        )
        notes.append(Note("one-field", message))
    key = table.free_name("ranking")
    return table.take(np.arange(table.height), [_ones(table, key)]), key
