"""Simulated results for rankings that have columns or teams, which a fit's terms then act on."""

from contextlib import suppress
from dataclasses import dataclass, replace

import numpy as np
import polars as pl

from plackett.io.side_tables.covariate_sides import side_columns
from plackett.io.table.coding import as_text
from plackett.models.simulation_inputs import copies_of
from plackett.rankings.arrays import RankingArrays
from plackett.rankings.columns import Columns
from plackett.rankings.container import Rankings
from plackett.results import entries
from plackett.results.fit import Fit
from plackett.support.errors import PlackettError
from plackett.support.forks import require_polars
from plackett.support.notes import Note
from plackett.support.types import Floats, Ints
from plackett.terms.effects import ITEM, listed


@dataclass(frozen=True, eq=False)
class Stage:
    """A set for each ranking to be drawn, and each entry's parameter on the fit's own scale."""

    fit: Fit
    sets: Rankings
    values: Floats
    notes: tuple[Note, ...]

    @classmethod
    def of(cls, fit: Fit, data: Rankings) -> "Stage":
        require_polars()
        sets = listed(data._take(copies_of(data._arrays)), _effect_columns(fit))
        parts, notes = [entries.item_part(fit, sets, "never")], []
        for name, part in entries.other_parts(fit).items():
            try:
                parts.append(part(sets))
            except PlackettError as error:
                notes.append(Note("held-equal", f"Held {name} equal: {error}.", warning=True))
        whole = entries.total(parts)
        return cls(fit, sets, whole.means, (*notes, *whole.notes))

    def rankings(self, drawn: RankingArrays, places: Ints, notes: tuple[Note, ...]) -> Rankings:
        """`drawn` ranks the sets' entries by their numbers, and each had this place in its set."""
        sets, roster, order = self.sets, self.fit._roster, drawn.entries
        numbers = roster.active[roster.places_or_new(sets.items)].astype(np.int32)
        slots = places if sets._slots is None else sets._slots[order]
        teams = sets._teams and sets._teams.take(order)
        columns = sets._columns and self._columns(sets._columns, order, slots)
        if teams is None:
            drawn = replace(drawn, n_items=len(roster.labels))
            drawn = replace(drawn, entries=numbers[sets._arrays.entries[order]])
        else:
            teams = replace(teams, members=numbers[teams.members])
            teams = replace(teams, rows=np.arange(len(teams.members)) if columns else None)
            drawn = drawn.with_entries_apart()
        return Rankings(roster.labels, drawn, notes, slots, columns, _teams=teams)

    def _columns(self, columns: Columns, order: Ints, slots: Ints) -> Columns:
        """With a row for each player, in which a pair's two columns for one term become one."""
        sets, teams = self.sets, self.sets._teams and self.sets._teams.take(order)
        rows = columns.rows if columns.per_entry else np.repeat(columns.rows, sets._arrays.sizes)
        sides = slice(None) if teams is None else teams.sides()
        rows = rows[order][sides] if teams is None or teams.rows is None else teams.rows
        keys = [name for name in columns.roles.get("ranking", ()) if name != "ranking"]
        found = {name: columns.fetch(name).gather(rows) for name in (*keys, *columns.unused)}
        for name in (*self.fit._predictor.covariates, *_effect_columns(self.fit)):
            with suppress(PlackettError):  # Then it was held equal.
                if pair := side_columns(columns, name, by_slot=sets._slots is not None):
                    first, second = (as_text(found.pop(column)) for column in pair)
                    found[name] = first.zip_with(pl.Series(slots[sides] == 0), second)
        firsts = np.arange(len(rows)) if teams is None else teams.offsets[:-1]
        names, roles = tuple(found), {"item": columns.roles.get("item", ()), "ranking": keys}
        roles = {role: named for role, named in roles.items() if named}
        return Columns(
            names,
            found.__getitem__,
            _row,
            firsts,
            True,
            names,
            None,
            columns.semicolons,
            roles=roles,
        )


def _row(row: int) -> str:
    return f"the simulation, row {row + 1}"


def _effect_columns(fit: Fit) -> list[str]:
    others = fit._predictor.sums.others if fit._predictor.sums else ()
    return list({name: 0 for other in others for name in other.kind.columns if name != ITEM})
