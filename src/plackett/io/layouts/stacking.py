"""Tables whose rows hold several entries or rankings, laid out with a row for each."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import partial

import numpy as np
import polars as pl

from plackett.io.assembly.reading import SOURCE_ROW, Reading
from plackett.io.assembly.skipping import read_rows
from plackett.io.layouts.wide import blocks
from plackett.io.options import Options
from plackett.io.table.container import Table


def stacked(
    table: Table, count: int, parts: Mapping[str, Sequence[str]], added: Sequence[pl.Series] = ()
) -> Table:
    """Each row `count` times, with a column for each of `parts` that has their cells in turn.

    After these come the `added` columns, and last the number of the row that each came from.
    """
    rows, columns = np.repeat(np.arange(table.height), count), []
    for name, sources in parts.items():
        cells = blocks.block_of(table, list(sources)).cells
        columns.append(cells.values.gather(cells.codes).alias(name))
    numbers = pl.Series(table.free_name(SOURCE_ROW), rows + 1)
    origins = {name: partial(_in_turn, sources) for name, sources in parts.items()}
    return replace(table.take(rows, [*columns, *added, numbers]), stacked=origins)


def _in_turn(sources: Sequence[str], row: int) -> str:
    return sources[row % len(sources)]


def read_stacked(
    read: Callable[[Table, Options], Reading], table: Table, options: Options, sources: list[str]
) -> Reading:
    """Its rankings lie within rows of the source, so they need no names to be kept whole."""
    reading = read_rows(read, table, options)
    return replace(reading, used=[*reading.used, *sources], keys=None)
