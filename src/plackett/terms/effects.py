"""Effects: an item, a car or a player on clay, each of which adds a score to its entries."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np
from scipy.sparse import csr_array

from plackett.rankings.container import Rankings
from plackett.support.errors import PlackettError
from plackett.support.limits import refuse_above
from plackett.support.notes import Note
from plackett.support.text import counted, quoted
from plackett.support.types import Ints, Label

if TYPE_CHECKING:
    from plackett.io.side_tables.categories import Categories

ITEM = "item"
MAX_EFFECTS = 20
_RARELY = 0.1


@dataclass(frozen=True, eq=False)
class Kind:
    """One name in `--effects`, or the items. Each combination of values seen is an effect."""

    name: str
    columns: tuple[str, ...]  # with ITEM for the item itself
    values: tuple[Sequence[Label], ...]  # for each column, that of each effect
    per_member: bool = True  # or else a team has it once

    @property
    def size(self) -> int:
        return len(self.values[0])

    @cached_property
    def labels(self) -> tuple[Label, ...]:
        if len(self.values) == 1:
            return tuple(self.values[0])
        return tuple(":".join(map(str, parts)) for parts in zip(*self.values, strict=True))


ITEMS_KIND = Kind(ITEM, (ITEM,), ())


@dataclass(frozen=True, eq=False)
class Effects:
    kind: Kind
    matrix: csr_array  # (entries, effects)
    codes: Ints  # the effect of each member; −1 for none
    notes: tuple[Note, ...] = ()


def effects_of(data: Rankings, names: Sequence[str], team_score: str = "sum") -> list[Effects]:
    """The items, and then each kind named, over the entries of `listed(data)`."""
    refuse_above(MAX_EFFECTS, len(names), "effects", advice="name fewer")
    wanted: dict[frozenset[str], tuple[str, tuple[str, ...]]] = {}
    for name in (ITEM, *names):
        columns = _columns_of(data, name)
        if frozenset(columns) in wanted and columns != (ITEM,):
            raise PlackettError(f"--effects names {quoted(name)} twice; name it once")
        wanted.setdefault(frozenset(columns), (name, columns))
    found = effects_in(
        data, [Kind(name, columns, ()) for name, columns in wanted.values()], team_score
    )
    for effects in found[1:]:
        _refuse_constant(effects, data)
    return found


def effects_in(data: Rankings, kinds: Sequence[Kind], team_score: str) -> list[Effects]:
    """These kinds, with the values that the data has. One with values keeps its `per_member`."""
    named = dict.fromkeys(column for kind in kinds for column in kind.columns if column != ITEM)
    whole, categories = listed(data, list(named)), {}
    if named:
        from plackett.io.side_tables.categories import categories_of

        categories = {column: categories_of(whole, column) for column in named}
    return [_effects(whole, kind, categories, team_score) for kind in kinds]


def listed(data: Rankings, names: Sequence[str] = ()) -> Rankings:
    """With the unlisted items written out. These columns then have one value for a ranking."""
    arrays, columns = data._arrays, data._columns
    if not arrays.unlisted.any():
        return data
    if columns is not None and columns.per_entry:
        for name in filter(columns.find, names):
            columns.ranking_values(name, "--effects with unlisted items", arrays)
        columns = replace(columns, rows=columns.rows[arrays.offsets[:-1]], per_entry=False)
    whole = arrays.with_everything_listed(purpose="--effects")
    return replace(data, _arrays=whole, _slots=None, _columns=columns)


def _columns_of(data: Rankings, name: str) -> tuple[str, ...]:
    if name.casefold() == ITEM:
        return (ITEM,)
    columns = data._columns_for("--effects")
    parts = [name] if columns.find(name) else [part.strip() for part in name.split(":")]
    found = tuple(
        ITEM
        if part.casefold() == ITEM or (columns.find(part) or part) in columns.roles.get("item", ())
        else columns.find(part) or part
        for part in parts
    )
    if not all(found) or len(set(found)) < len(found):
        raise PlackettError(
            f"--effects has {quoted(name)}; expected a column, or different ones joined by colons"
        )
    return found


def _effects(
    data: Rankings, kind: Kind, categories: "dict[str, Categories]", team_score: str
) -> Effects:
    teams, notes = data._teams, list[Note]()
    codes = members = data._arrays.entries if teams is None else teams.members
    values: tuple[Sequence[Label], ...] = (data.items,)
    if kind.columns != (ITEM,):
        parts = [members if name == ITEM else categories[name].codes for name in kind.columns]
        codes, examples = _combinations(parts)
        values = tuple(
            [data.items[at] for at in part[examples].tolist()]
            if name == ITEM
            else categories[name].labels.gather(part[examples]).to_list()
            for name, part in zip(kind.columns, parts, strict=True)
        )
        notes = [note for name in kind.columns if name != ITEM for note in categories[name].notes]
        if blanks := int(np.count_nonzero(codes < 0)):
            entries = counted(blanks, "entry", "entries")
            message = f"{quoted(kind.name)} adds nothing to {entries} where it is blank."
            notes.append(Note("blank-effects", message, warning=2 * blanks > len(codes)))
    per_member = ITEM in kind.columns or teams is None
    if teams is not None and not per_member:
        differs = np.flatnonzero(codes != np.repeat(codes[teams.offsets[:-1]], teams.sizes))
        per_member = kind.per_member if kind.values else bool(len(differs))
        if per_member and not kind.values:
            notes.append(_mixed_note(data, kind.name, differs))
    kind = Kind(kind.name, kind.columns, values, per_member)
    return Effects(kind, _matrix(data, kind, codes, team_score), codes, tuple(notes))


def _mixed_note(data: Rankings, name: str, members: Ints) -> Note:
    """One slip in a team's rows changes what the effect means for every team."""
    assert data._teams is not None
    mixed = np.unique(data._teams.sides()[members])
    message = (
        f"{quoted(name)} differs within {counted(len(mixed), 'team')}, first in ranking "
        f"{data._arrays.owners()[mixed[0]] + 1:,}, so in every team it counts for each player "
        "and not once."
    )
    return Note(
        "teams", message, warning=bool(len(mixed) < _RARELY * (data._teams.sizes > 1).sum())
    )


def _combinations(parts: list[Ints]) -> tuple[Ints, Ints]:
    """Each member's combination, in sorted order or −1 if a part is; and a member with each."""
    from plackett.io.table.grouping import groups_of_codes

    groups = groups_of_codes(parts)
    seen = np.array([part[groups.firsts] for part in parts])
    order = np.lexsort(seen[::-1])
    order = order[(seen[:, order] >= 0).all(axis=0)]
    numbers = np.full(len(groups.firsts), -1, np.int32)
    numbers[order] = np.arange(len(order))
    return numbers[groups.owners], groups.firsts[order]


def _matrix(data: Rankings, kind: Kind, codes: Ints, team_score: str) -> csr_array:
    teams, shares = data._teams, np.ones(len(codes))
    offsets = np.arange(len(codes) + 1) if teams is None else teams.offsets
    if teams is not None and (team_score == "mean" or not kind.per_member):
        shares /= np.repeat(teams.sizes, teams.sizes)
    shares[codes < 0] = 0
    shape = len(offsets) - 1, kind.size
    matrix = csr_array((shares, np.maximum(codes, 0), offsets.astype(np.int32)), shape)
    matrix.eliminate_zeros()
    matrix.sum_duplicates()
    return matrix


def _refuse_constant(effects: Effects, data: Rankings) -> None:
    kind, arrays = effects.kind, listed(data)._arrays
    marks = effects.matrix @ np.random.default_rng(0).random(kind.size)
    if np.allclose(marks, np.repeat(marks[arrays.offsets[:-1]], arrays.sizes), rtol=0, atol=1e-12):
        cure = f"to let the items differ by it, use {quoted(f'{ITEM}:{kind.name}')}"
        raise PlackettError(
            f"--effects: {quoted(kind.name)} is {'the same' if kind.size else 'blank'} throughout "
            f"every ranking, so it puts no one ahead; {cure if kind.size else 'leave it out'}"
        )
