"""`Table`: named columns that know where each row stood, whatever they were read from."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Protocol

import polars as pl

from plackett.io.table.coding import Coded, as_text, coded
from plackett.support.errors import PlackettError
from plackett.support.notes import Note
from plackett.support.text import quoted, shortened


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
    # Set if a row is longer than the header. Only a file with no header may be ragged.
    ragged: str = ""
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

    def fault(self, row: int, name: str, advice: str) -> PlackettError:
        """`votes.csv, line 5: winner is "maybe"; advice`."""
        value = as_text(self.column(name).slice(int(row), 1))[0]
        shown = "blank" if value is None else quoted(value)
        return PlackettError(f"{self.locate(row)}: {shortened(name)} is {shown}; {advice}")

    def _not_plain(self, name: str) -> PlackettError:
        return PlackettError(
            f"{self.source}: the column {quoted(name)} holds lists or other objects; "
            "expected one number or text in each cell"
        )


def holds_scalars(column: pl.Series) -> bool:
    return not (column.dtype.is_nested() or column.dtype in (pl.Object, pl.Binary, pl.Duration))
