"""What a layout returns, and its last step to `Rankings`."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace

import numpy as np
import polars as pl

from plackett.io.assembly.keys import Keys
from plackett.io.assembly.unlisted import Ballots
from plackett.io.assembly.weights import as_sampling_weights, doubts_about_counts
from plackett.io.formats.sources import without_folders
from plackett.io.options import Options
from plackett.io.table.container import Table
from plackett.rankings.arrays import RankingArrays
from plackett.rankings.columns import Columns
from plackett.rankings.container import Rankings
from plackett.rankings.teams import Teams
from plackett.support.errors import PlackettError
from plackett.support.notes import Note
from plackett.support.text import counted, quoted
from plackett.support.types import Ints

SOURCE_ROW = "source_row"


@dataclass(frozen=True, eq=False)
class Reading:
    how: str  # `long, with items from "item" …`
    items: pl.Series
    arrays: RankingArrays
    notes: list[Note]
    rows: Ints | None = None  # the table's row of each ranking, or of each entry
    per_entry: bool = False
    used: Collection[str | None] = ()
    slots: Ints | None = None
    weight: str | None = None
    keys: Keys | None = None  # the rankings' names, where a row is an entry
    marks: frozenset[str] = frozenset()  # the cells, folded, that were taken to mean no item
    sides: tuple[str, str] | None = None  # in pairs, the columns that name the two items
    shares_rows: bool = False  # whether one row gives several rankings
    ballots: Ballots = Ballots.NO  # for shards, which are judged together
    n_skipped: int = 0  # the rankings that --skip-bad-rows left out
    table: Table | None = None  # that `rows` count in: the source's, or one made from it
    teams: Teams | None = None
    roles: Mapping[str, Sequence[str]] = field(default_factory=dict)  # as `Columns` has them


def finish(reading: Reading, source: str, form: str, options: Options) -> Rankings:
    arrays, items, table = reading.arrays, reading.items, reading.table
    if len(items) < 2:
        raise PlackettError(
            f"{source} has only one item, {quoted(items[0])}; a leaderboard needs two or more"
        )
    if len(arrays.entries) == len(arrays) and not arrays.unlisted.any():
        raise PlackettError(
            f"{source}: every ranking holds one item, so nothing is compared; it was read as "
            f"{reading.how}. Check those columns, or add --unlisted below for first choices"
        )
    total: float = float(arrays.weights.sum())
    if total == 0:
        raise PlackettError(f"{source}: every weight is 0; expected some ranking to count")
    is_survey = options.survey_weight is not None and reading.weight is not None
    if is_survey:
        total = int(np.count_nonzero(arrays.weights))
        arrays = arrays.reweighted(as_sampling_weights(arrays.weights))
    weights = f", {'sampling ' * is_survey}weights from {quoted(reading.weight)}"
    how = reading.how + weights * bool(reading.weight)
    size = f"{counted(total, 'ranking')} of {counted(len(items), 'item')}"
    notes = [Note("read", f"Read {without_folders(source)} ({form}) as {how}: {size}.")]
    if table is not None and reading.weight and options.weight is None:
        notes += doubts_about_counts(table, reading.weight)
    columns = None
    if table is not None and reading.rows is not None:
        notes += table.notes
        used = {*reading.used, reading.weight}
        unused = tuple(name for name in table.names if name not in used and table.header(name))
        columns = Columns(
            table.names,
            table.column,
            table.locate,
            reading.rows,
            reading.per_entry,
            unused,
            reading.sides,
            table.semicolons,
            {short: table.names[at] for at, short in table.short_names.items()},
            reading.roles,
        )
        if reading.shares_rows and columns.find(SOURCE_ROW) is None:
            columns = _with_row_numbers(columns, table.height)
    return Rankings(
        tuple(items.to_list()),
        arrays,
        (*notes, *reading.notes),
        reading.slots,
        columns,
        _is_survey=is_survey,
        _teams=reading.teams,
    )


def _with_row_numbers(columns: Columns, height: int) -> Columns:
    """One person's answers are dependent, and the file may have no column to cluster them by."""

    def fetch(name: str) -> pl.Series:
        return pl.Series(name, range(1, height + 1)) if name == SOURCE_ROW else columns.fetch(name)

    names, unused = (*columns.names, SOURCE_ROW), (*columns.unused, SOURCE_ROW)
    return replace(columns, names=names, fetch=fetch, unused=unused)
