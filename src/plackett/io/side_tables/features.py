"""A table of item features: joined to the items by name, with its categories expanded."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from difflib import get_close_matches
from functools import cached_property
from typing import Any

import numpy as np
import polars as pl

from plackett.io.formats.opening import read_table
from plackett.io.formats.sources import without_folders
from plackett.io.table import names
from plackett.io.table.coding import as_text, folded, mask
from plackett.io.table.container import Table
from plackett.io.table.values import MISSING_WORDS, looks_numeric, to_numbers
from plackett.support.errors import PlackettError
from plackett.support.limits import refuse_above
from plackett.support.notes import Note
from plackett.support.text import counted, listing, quoted
from plackett.support.types import Floats, Ints, Label

Term = tuple[str, str | None]  # a column, and the category that the term marks

MAX_TERMS = 1000
_MAX_VALUES = 200_000_000
_MOST_TO_SUGGEST_FROM = 5000
# "none" is as often a category, as in a topping, as it is a gap.
_MISSING = tuple(word for word in MISSING_WORDS if word != "none")


@dataclass(frozen=True, eq=False)
class EncodedFeatures:
    terms: list[Term]
    categories: dict[str, list[str]]  # of each column of categories; the first is the baseline
    ranked: dict[str, Floats]  # each term's name, and its value for each item of the fit
    unranked: dict[str, Floats]  # the terms of the table's other items, in their own units
    notes: tuple[Note, ...]


def _normal(values: pl.Series) -> pl.Series:
    return as_text(values).str.normalize("NFC")


@dataclass(frozen=True, eq=False)
class FeatureTable:
    """A row for each item. One column names it, and every other column is a feature."""

    table: Table

    @classmethod
    def read(cls, source: Any) -> "FeatureTable":
        return source if isinstance(source, FeatureTable) else cls(read_table(source))

    def for_fit(self, labels: Sequence[Label]) -> EncodedFeatures:
        table = self.table
        item_column, rows_by_name = self._index(labels)
        rows = self._rows(labels, item_column, rows_by_name)
        columns = [name for name in table.names if name != item_column and self._is_feature(name)]
        if not columns:
            raise PlackettError(
                f"{table.source} has no column beside {quoted(item_column)}; --features needs a "
                "column for each feature"
            )
        categories = {n: self._categories(n, rows) for n in columns if not self._is_numeric(n)}
        terms: list[Term] = []
        for name in columns:
            marked: Sequence[str | None] = categories[name][1:] if name in categories else [None]
            terms += [(name, category) for category in marked]
        where, advice = table.source, "leave out the columns with the most categories"
        refuse_above(MAX_TERMS, len(terms), "feature terms", where=where, advice=advice)
        size = len(terms) * table.height
        refuse_above(_MAX_VALUES, size, "feature values", where=where, advice=advice)
        matrix = self._matrix(rows, terms, categories)
        term_names = [name if value is None else f"{name}={value}" for name, value in terms]
        for name, values in zip(term_names, matrix.T, strict=True):
            if term_names.count(name) > 1:
                raise PlackettError(f"{where}: two features are called {quoted(name)}; rename one")
            if values.min() == values.max():
                raise self._constant(name)
        others = np.setdiff1d(list(rows_by_name.values()), rows)
        others = others[self._can_encode(others, columns, categories)]
        other_names = _normal(table.column(item_column).gather(others))
        return EncodedFeatures(
            terms,
            categories,
            dict(zip(term_names, matrix.T, strict=True)),
            dict(zip(other_names, self._matrix(others, terms, categories), strict=True)),
            self._notes(item_column, columns, categories, len(rows_by_name) - len(rows)),
        )

    def encoded(
        self,
        labels: Sequence[Label],
        terms: Sequence[Term],
        categories: Mapping[str, list[str]],
        *,
        optional: Collection[str],
    ) -> tuple[list[Label], Floats]:
        """The labels that have a row, as all but `optional` ones must; a fit's terms for each."""
        columns = dict.fromkeys(name for name, _ in terms)
        own = {name: names.named(self.table, name, "--features") for name in columns}
        column, by_name = self._index(labels, tuple(own.values()))
        listed = _normal(pl.Series(list(map(str, labels)))).is_in(list(by_name))
        found = [x for x, has in zip(labels, listed, strict=True) if has or str(x) not in optional]
        if not found:
            raise PlackettError(
                f"{self.table.source} has a row for none of these items in its column "
                f"{quoted(column)}; check the names, or leave out --features"
            )
        rows = self._rows(found, column, by_name)
        own_terms = [(own[name], category) for name, category in terms]
        own_categories = {own[name]: known for name, known in categories.items()}
        return found, self._matrix(rows, own_terms, own_categories)

    def _index(
        self, labels: Sequence[Label], features: tuple[str, ...] = ()
    ) -> tuple[str, dict[str, int]]:
        """The column that names the items, which is the one that holds most of them; their rows."""
        table, wanted = self.table, _normal(pl.Series(list(map(str, labels))))
        usual = names.matching(table, names.ITEM, features)
        candidates = [*usual, *table.plain_names([n for n in table.names if n not in features])]
        if not candidates:
            raise names.missing(table, "items", 'add one called "item"')
        # A column called "item" is believed, though a feature's numbers may match more labels.
        if usual and names.key(usual[0]) == "item":
            candidates = usual[:1]
        column = max(
            dict.fromkeys(candidates),
            key=lambda name: wanted.is_in(_normal(table.plain(name)).implode()).sum(),
        )
        cells = _normal(table.plain(column))
        repeats = mask(~cells.is_first_distinct() & cells.is_not_null())
        if repeats.any():
            raise table.fault(int(repeats.argmax()), column, "it has a row already; keep one")
        return column, {name: row for row, name in enumerate(cells) if name is not None}

    def _rows(self, labels: Sequence[Label], column: str, rows: dict[str, int]) -> Ints:
        wanted = _normal(pl.Series(list(map(str, labels)))).to_list()
        lacking = [name for name in wanted if name not in rows]
        if lacking:
            spare = sorted(rows.keys() - set(wanted))[:_MOST_TO_SUGGEST_FROM]
            by_case = {name.casefold(): name for name in spare}
            close = get_close_matches(str(lacking[0]).casefold()[:200], by_case, n=1)
            hint = f", or mend the spelling of {quoted(by_case[close[0]])}" if close else ""
            raise PlackettError(
                f"{self.table.source} has no row for {listing(list(map(quoted, lacking)))} in its "
                f"column {quoted(column)}; give each item a row{hint}"
            )
        return np.array([rows[name] for name in wanted], np.int64)

    def _is_feature(self, name: str) -> bool:
        """Not the unnamed row numbers that R and pandas write."""
        return names.key(self.table.header(name)) not in ("", "unnamed0")

    @cached_property
    def _gaps(self) -> dict[str, Any]:
        cells = {name: folded(self.table.plain(name)) for name in self.table.names}
        return {name: mask(text.is_null() | text.is_in(_MISSING)) for name, text in cells.items()}

    def _is_numeric(self, name: str) -> bool:
        """Half is enough, so that a slip among numbers is an error and not a set of categories."""
        column = self.table.plain(name)
        if column.dtype.is_numeric():
            return True
        if column.dtype in (pl.Categorical, pl.Enum):
            return False
        return bool(2 * looks_numeric(column).sum() >= (~self._gaps[name]).sum())

    def _cells(self, name: str, rows: Ints) -> pl.Series:
        gaps = self._gaps[name][rows]
        if gaps.any():
            advice = "every item needs a value; fill it in, or remove the column"
            raise self.table.fault(int(rows[gaps.argmax()]), name, advice)
        return self.table.plain(name).gather(rows)

    def _categories(self, name: str, rows: Ints) -> list[str]:
        found = _normal(self._cells(name, rows)).unique().sort().to_list()
        spellings: dict[str, str] = {}
        for category in found:
            twin = spellings.setdefault("".join(category.casefold().split()), category)
            if twin != category:
                raise PlackettError(
                    f"{self.table.source}: {quoted(name)} holds both {quoted(twin)} and "
                    f"{quoted(category)}; spell one category one way"
                )
        if len(found) == 1:
            raise self._constant(name)
        if len(found) == len(rows) > 2:
            raise PlackettError(
                f"the coefficients of {quoted(name)} cannot be identified: it has a different text "
                f"for each item, so it is collinear with the items; remove it from "
                f"{self.table.source}"
            )
        return found

    def _constant(self, name: str) -> PlackettError:
        return PlackettError(
            f"the coefficient of {quoted(name)} cannot be identified: it is the same for every "
            f"item; remove it from {self.table.source}"
        )

    def _can_encode(self, rows: Ints, columns: list[str], categories: dict[str, list[str]]) -> Any:
        """An item outside the fit may have gaps or new categories; it then cannot be predicted."""
        usable = ~np.any([self._gaps[name][rows] for name in columns], axis=0)
        for name, known in categories.items():
            usable &= mask(_normal(self.table.plain(name).gather(rows)).is_in(known))
        return usable

    def _matrix(
        self, rows: Ints, terms: Sequence[Term], categories: Mapping[str, list[str]]
    ) -> Floats:
        table, texts = self.table, {}
        for name, known in categories.items():
            texts[name] = _normal(self._cells(name, rows))
            unknown = ~mask(texts[name].is_in(known))
            if unknown.any():
                expected = listing(list(map(quoted, known)), joiner="or")
                advice = f"no fitted item has that category; expected {expected}"
                raise table.fault(int(rows[unknown.argmax()]), name, advice)
        matrix = np.empty((len(rows), len(terms)))
        for index, (name, category) in enumerate(terms):
            matrix[:, index] = (
                self._numbers(name, rows) if category is None else mask(texts[name] == category)
            )
        return matrix

    def _numbers(self, name: str, rows: Ints) -> Floats:
        """The whole column is read, since its other cells settle what `1,234` means."""
        self._cells(name, rows)
        table, filled = self.table, np.flatnonzero(~self._gaps[name])
        cells = table.plain(name).gather(filled)
        numbers = to_numbers(
            cells, name, lambda index: table.locate(filled[index]), semicolons=table.semicolons
        )
        return numbers[np.searchsorted(filled, rows)]

    def _notes(
        self, item_column: str, columns: list[str], categories: dict[str, list[str]], spare: int
    ) -> tuple[Note, ...]:
        message = (
            f"The scores follow {listing(columns)} from {without_folders(self.table.source)}, "
            f"joined by its column {quoted(item_column)}."
        )
        if categories:
            baselines = [f"{name}={known[0]}" for name, known in categories.items()]
            message += f" Categories are measured against {listing(baselines)}."
        if spare:
            message += f" It also has {counted(spare, 'item')} in no ranking used."
        if unnamed := [n for n in self.table.names if n != item_column and n not in columns]:
            message += f" Passed over {counted(len(unnamed), 'column')} with no name."
        return (*self.table.notes, Note("features", message))
