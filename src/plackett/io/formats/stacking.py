"""Several files' tables as one, each row of which still knows its file and its line."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import polars as pl

from plackett.io.table.coding import Coded, as_text, coded
from plackett.io.table.container import Table, holds_scalars
from plackett.io.table.names import key
from plackett.rankings.arrays import offsets_of
from plackett.support.errors import PlackettError
from plackett.support.text import counted, quoted
from plackett.support.types import Ints


@dataclass(frozen=True, eq=False)
class _Stacked:
    tables: Sequence[Table]
    names: list[dict[int, str]]  # for each column, its name in the tables that have it

    def column(self, position: int) -> pl.Series:
        own = self.names[position]
        parts = [
            table.column(own[at]) if at in own else pl.Series([None] * table.height)
            for at, table in enumerate(self.tables)
        ]
        kinds = {part.dtype for part in parts} - {pl.Null}
        if len(kinds) > 1 and not all(map(holds_scalars, parts)):
            raise PlackettError(
                f"the column {quoted(min(own.values()))} holds other kinds of value from file to "
                "file; save the files alike"
            )
        kind = next(iter(kinds), pl.String)
        return pl.concat(
            [(p.cast(kind) if len(kinds) < 2 else as_text(p)).alias("") for p in parts]
        )

    def coded(self, position: int) -> Coded:
        return coded(self.column(position))


def stacked(tables: Sequence[Table], name: str) -> tuple[Table, Ints]:
    """Also where each table's rows start. Columns are matched by name, in any order or case."""
    columns: dict[str, dict[int, str]] = {}
    for at, table in enumerate(tables):
        keys = list(map(key, table.names))
        are_apart = len(set(keys)) == len(keys)
        for found, own in zip(keys if are_apart else table.names, table.names, strict=True):
            columns.setdefault(found, {})[at] = own
    starts = offsets_of(np.array([table.height for table in tables]))

    def place(row: int) -> str:
        at = int(np.searchsorted(starts, row, "right")) - 1
        return tables[at].locate(row - starts[at])

    whole = replace(
        tables[0],  # Its columns come first, so what it says of them by position still holds.
        source=name,
        form=counted(len(tables), "file"),
        headers=tuple(tables[min(own)].header(own[min(own)]) for own in columns.values()),
        height=int(starts[-1]),
        cells=_Stacked(tables, list(columns.values())),
        place=place,
        notes=tuple(dict.fromkeys(note for table in tables for note in table.notes)),
        headless=None,
        ragged=None,
    )
    return whole, starts
