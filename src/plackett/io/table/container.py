"""`Table`: named columns that know where each row stood, whatever they were read from."""

from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from typing import Protocol

import numpy as np
import polars as pl

from plackett.io.table.codes import Codebook
from plackett.io.table.coding import Coded, as_text, coded
from plackett.support.errors import PlackettError
from plackett.support.notes import Note
from plackett.support.text import quoted, shortened
from plackett.support.types import Bools, Ints

# One faulty row or value, or a mask of all that have the fault; and what to do about it.
Fault = Callable[[int | Bools, str], PlackettError]


class BadRows(PlackettError):
    """A fault of some rows, without which the rest of the table might be read."""

    rows: Ints
    has_remedy: bool  # whether the message names an option that keeps them


def bad_rows(where: str, advice: str, rows: Ints) -> BadRows:
    error = BadRows(f"{where}; {advice}")
    error.rows, error.has_remedy = rows, "--" in advice
    return error


def first_of(where: int | Bools) -> int:
    return int(where.argmax() if isinstance(where, np.ndarray) else where)


class Cells(Protocol):
    """Columns by position. Large sources convert only those that are asked for."""

    def column(self, position: int) -> pl.Series: ...

    def coded(self, position: int) -> Coded: ...


@dataclass(frozen=True, eq=False)
class FrameCells:
    frame: pl.DataFrame

    def column(self, position: int) -> pl.Series:
        return self.frame.to_series(position)

    def coded(self, position: int) -> Coded:
        return coded(self.column(position))


@dataclass(frozen=True, eq=False)
class _TakenCells:
    table: "Table"
    rows: Ints
    added: Sequence[pl.Series]

    def column(self, position: int) -> pl.Series:
        if position >= len(self.table.headers):
            return self.added[position - len(self.table.headers)]
        return self.table.cells.column(position).gather(self.rows)

    def coded(self, position: int) -> Coded:
        return coded(self.column(position))


@dataclass(frozen=True, eq=False)
class Table:
    source: str  # `votes.csv`, `the frame`
    form: str  # `CSV with semicolons`
    headers: tuple[str, ...]  # as written: they may be blank or repeat
    height: int
    cells: Cells
    place: Callable[[int], str]  # a row to `line 5`
    notes: tuple[Note, ...] = ()
    is_file: bool = True
    is_shard: bool = False  # so rows that it lacks might settle what a cell means
    semicolons: bool = False  # where these separate cells, a comma in a number is its point
    # For a text file or a sheet: the same cells with no header, less so many rows at the top.
    headless: Callable[[int], "Table"] | None = None
    # Where rows may be longer than the header: its width, and the separator.
    ragged: tuple[int, str] | None = None
    codebook: Codebook = field(default_factory=Codebook)
    # What the source itself says of its columns, by their positions.
    aside: frozenset[int] = frozenset()  # they describe a row, as an index does
    short_names: Mapping[int, str] = field(default_factory=dict)  # a survey's `Q1_2`
    questions: Mapping[int, tuple[str, str]] = field(default_factory=dict)  # and the item in it
    # For a column stacked from several: a row to the column in which its cell stood.
    stacked: Mapping[str, Callable[[int], str]] = field(default_factory=dict)
    _coded: dict[str, Coded] = field(default_factory=dict, init=False, repr=False)

    @cached_property
    def names(self) -> tuple[str, ...]:
        """A distinct name for each column: a blank or repeated header gains its position."""
        counts = Counter(self.headers)
        names = []
        for position, header in enumerate(self.headers, 1):
            name = header
            while not name or counts[name] > (name == header):
                name = f"{name} (column {position})" if name else f"column {position}"
            names.append(name)
        return tuple(names)

    @cached_property
    def _positions(self) -> dict[str, int]:
        return {name: position for position, name in enumerate(self.names)}

    @cached_property
    def frame(self) -> pl.DataFrame:
        """Every column, with text trimmed and null for a blank cell."""
        columns = map(self.column, self.names)
        return pl.DataFrame([as_text(c) if c.dtype == pl.String else c for c in columns])

    def position(self, name: str) -> int:
        return self._positions[name]

    def header(self, name: str) -> str:
        return self.headers[self._positions[name]]

    def column(self, name: str) -> pl.Series:
        return self.cells.column(self._positions[name]).alias(name)

    def plain(self, name: str) -> pl.Series:
        """A column that must hold one number or text in each cell."""
        column = self.column(name)
        if not holds_scalars(column):
            raise self._not_plain(name)
        return column

    def coded(self, name: str) -> Coded:
        if name not in self._coded:
            try:
                self._coded[name] = self.cells.coded(self._positions[name])
            except pl.exceptions.PolarsError as error:
                raise self._not_plain(name) from error
        return self._coded[name]

    def plain_names(self, names: Sequence[str]) -> list[str]:
        return [name for name in names if holds_scalars(self.column(name))]

    def locate(self, row: int) -> str:
        return f"{self.source}, {self.place(int(row))}"

    def fault(self, where: int | Bools, name: str, advice: str) -> PlackettError:
        """`votes.csv, line 5: winner is "maybe"; advice`. The rows of a mask can be skipped."""
        row = first_of(where)
        value = as_text(self.column(name).slice(row, 1))[0]
        shown = "blank" if value is None else quoted(value)
        origin = self.stacked[name](row) if name in self.stacked else name
        cell = f"{self.locate(row)}: {shortened(origin)} is {shown}"
        if isinstance(where, np.ndarray):
            return bad_rows(cell, advice, np.flatnonzero(where))
        return PlackettError(f"{cell}; {advice}")

    def fault_in(self, name: str) -> Fault:
        return lambda where, advice: self.fault(where, name, advice)

    def take(self, rows: Ints, added: Sequence[pl.Series] = ()) -> "Table":
        """These rows, with more columns after the table's own."""
        return replace(
            self,
            headers=(*self.headers, *(column.name for column in added)),
            height=len(rows),
            cells=_TakenCells(self, rows, added),
            place=partial(_of_row, self.place, rows),
            headless=None,
            ragged=None if added else self.ragged,
            stacked={name: partial(_of_row, origin, rows) for name, origin in self.stacked.items()},
        )

    def free_name(self, name: str) -> str:
        """For a column to be added."""
        taken = {header.casefold() for header in self.headers}
        while name.casefold() in taken:
            name += "_"
        return name

    def _not_plain(self, name: str) -> PlackettError:
        return PlackettError(
            f"{self.source}: the column {quoted(name)} holds lists or other objects; "
            "expected one number or text in each cell"
        )


def _of_row(describe: Callable[[int], str], rows: Ints, row: int) -> str:
    return describe(int(rows[row]))


def holds_scalars(column: pl.Series) -> bool:
    return not (column.dtype.is_nested() or column.dtype in (pl.Object, pl.Binary, pl.Duration))
