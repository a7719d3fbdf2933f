"""Which rows of a table of entries belong to one ranking."""

from collections.abc import Collection
from dataclasses import dataclass
from functools import partial

import numpy as np
import polars as pl

from plackett.io.assembly.entries import Entries
from plackett.io.assembly.weights import row_weights
from plackett.io.table import names
from plackett.io.table.coding import as_text, blank_rows, folded
from plackett.io.table.container import Table
from plackett.io.table.grouping import groups_of
from plackett.io.table.labels import NO_ITEM, Labels, labels_of, lookalikes
from plackett.io.table.values import MISSING_WORDS
from plackett.support.errors import PlackettError
from plackett.support.notes import Note
from plackett.support.text import quoted, shortened
from plackett.support.types import Floats, Ints

_MOST_COLUMNS_TRIED = 30
# More names than this were written by a program.
_MOST_NAMES_COMPARED = 100_000


@dataclass(frozen=True, eq=False)
class Keys:
    table: Table
    columns: list[str]
    owners: Ints  # the ranking of each row, numbered in order of first appearance
    slots: Ints  # each row's place among the rows of its ranking
    firsts: Ints  # the first row of each ranking

    def name(self, row: int) -> str:
        """`ranking 3`, or `id 7, trait Vigor`."""
        values = (as_text(self.table.column(name).slice(row, 1))[0] for name in self.columns)
        pairs = zip(self.columns, values, strict=True)
        return ", ".join(f"{shortened(name)} {shortened(value)}" for name, value in pairs)

    def option(self, *more: str) -> str:
        return names.offer(self.table, ranking=[*self.columns, *more])

    def others(self, used: Collection[str | None]) -> list[str]:
        """Columns that might be a missing part of the key."""
        free = [name for name in self.table.names if name not in used and name not in self.columns]
        return self.table.plain_names(free[:_MOST_COLUMNS_TRIED])

    def split_by(self, name: str) -> Ints:
        return groups_of([pl.Series(self.owners), self.table.column(name)]).owners

    def explain_repeat(
        self, row: int, rows: Ints | None, items: Ints, used: Collection[str | None]
    ) -> tuple[str, str]:
        for name in self.others(used):
            owners = self.split_by(name)[slice(None) if rows is None else rows]
            compares = 2 * (int(owners.max()) + 1) <= len(owners)
            if compares and pl.DataFrame([owners, items]).n_unique() == len(owners):
                advice = f"if each {quoted(name)} has its own ranking, use {self.option(name)}"
                return self.name(row), advice
        return self.name(row), "mend the file, give --ranking more columns"

    def notes(self) -> list[Note]:
        """A ranking spelled in two ways falls into two, and all that are `NA` fall into one."""
        notes = []
        for name in self.columns if len(self.firsts) <= _MOST_NAMES_COMPARED else ():
            values = as_text(self.table.column(name).gather(self.firsts))
            values = values.unique(maintain_order=True)
            for word in values.filter(folded(values).is_in(MISSING_WORDS)):
                message = (
                    f"Rows whose {quoted(name)} is {quoted(word)} were ranked against each other. "
                    "If it means unknown, mend or remove them."
                )
                notes.append(Note("doubtful-ranking", message, warning=True))
            if alike := lookalikes(values):
                message = (
                    f"These values of {quoted(name)} look alike, but name separate rankings: "
                    f"{alike}. If they are the same, spell them alike."
                )
                notes.append(Note("similar-rankings", message, warning=True))
        return notes

    def entries(
        self,
        items: pl.Series,
        codes: Ints,
        levels: Ints,
        weight: str | None,
        used: list[str | None],
        rows: Ints | None = None,
    ) -> Entries:
        """An entry for each row, or for each of `rows`. `levels` are those of all the rows."""
        owners = self.owners if rows is None else self.owners[rows]
        return Entries(
            self.table.source,
            items,
            len(self.firsts),
            owners,
            codes,
            levels if rows is None else levels[rows],
            self.table.locate,
            rows,
            weights=self.weights(weight),
            explain_repeat=partial(self.explain_repeat, rows=rows, items=codes, used=used),
        )

    def constant(self, values: Floats | Ints, name: str, advice: str) -> Floats:
        """A column's value for each ranking, within which it must not change."""
        chosen = values[self.firsts]
        differs = values != chosen[self.owners]
        if differs.any():
            ranking = self.name(int(differs.argmax()))
            raise self.table.fault(differs, name, f"that is unlike the rest of {ranking}; {advice}")
        return chosen.astype(np.float64)

    def weights(self, name: str | None) -> Floats | None:
        if name is None:
            return None
        advice = (
            "a weight is the frequency of a whole ranking; if this is not one, add --weight none"
        )
        return self.constant(row_weights(self.table, name), name, advice)


def keyed(table: Table, columns: list[str]) -> Keys:
    groups = groups_of([table.plain(name) for name in columns])
    for name in columns:
        blanks = groups.firsts[blank_rows(table.column(name).gather(groups.firsts))]
        if len(blanks):
            rows = np.isin(groups.owners, groups.owners[blanks])
            raise table.fault(rows, name, "every row needs the name of its ranking; fill it in")
    return Keys(table, columns, groups.owners, groups.slots, groups.firsts)


def _key_advice(table: Table, item: str, outcome: str) -> str:
    """The column that makes the fewest groups in which no item comes twice."""
    others = [name for name in table.names if name not in (item, outcome)][:_MOST_COLUMNS_TRIED]
    fitting = {}
    for name in table.plain_names(others):
        groups = groups_of([table.column(name)])
        pairs = pl.DataFrame([groups.owners, table.coded(item).codes])
        if 2 * len(groups.firsts) <= table.height == pairs.n_unique():
            fitting[name] = len(groups.firsts)
    if not fitting or len(table.coded(item).values) == table.height:
        return "name what groups the rows with --ranking"
    best = min(fitting, key=fitting.__getitem__)
    return f"if each {quoted(best)} has its own ranking, add {names.offer(table, ranking=[best])}"


def recognised_keys(table: Table, item: str, outcome: str) -> Keys:
    found = names.matching(table, names.RANKING, [item, outcome])
    if not found:
        raise names.missing(table, "rankings", _key_advice(table, item, outcome))
    if len(found) == 1:
        return keyed(table, found)
    # Where one candidate lies within all the others, as a race within a season, it is the key.
    together = groups_of([table.plain(name) for name in found]).owners
    if int(together.max()) + 1 < table.height:
        for name in found:
            if (groups_of([table.column(name)]).owners == together).all():
                return keyed(table, [name])
    raise PlackettError(
        f"{table.source}: a ranking could be told by {names.columns_listing(found, 'or')}; name "
        f"one with --ranking, or several, as --ranking {quoted(','.join(found))}"
    )


def item_codes(table: Table, name: str) -> tuple[Labels, Ints]:
    """The labels in a column that must name an item in every row, and each row's item."""
    column = table.coded(name)
    labels = labels_of([column.values], table.source, as_integers=not table.is_file)
    blank = labels.codes[0] == NO_ITEM
    if blank.any():
        raise table.fault(column.spread(blank), name, "name the item, or remove the row")
    return labels, column.spread(labels.codes[0])
