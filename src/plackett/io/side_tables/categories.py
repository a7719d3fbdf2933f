"""From a column that `--effects` names to a category for each member of each entry."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from plackett.io.side_tables.covariate_sides import side_columns
from plackett.io.table import places
from plackett.io.table.coding import Coded, as_text, coded, without
from plackett.io.table.container import holds_scalars
from plackett.io.table.labels import labels_of
from plackett.io.table.names import key
from plackett.rankings.columns import Columns
from plackett.rankings.container import Rankings
from plackett.support.errors import PlackettError
from plackett.support.notes import Note
from plackett.support.text import listing, quoted
from plackett.support.types import Ints

_OPTION = "--effects"
_DATES = ("date", "datetime", "timestamp", "tstamp", "day", "time")
_YEAR = r"(?:^|\D)(1[5-9]\d\d|2[01]\d\d)(?:\D|$|[01]\d[0-3]\d(?:\D|$))"
_UNIX_SECONDS = r"^\d{9,10}(\.\d+)?$"


@dataclass(frozen=True, eq=False)
class Categories:
    labels: pl.Series  # sorted text
    codes: Ints  # for each member; −1 where the cell is blank
    notes: list[Note]


def categories_of(data: Rankings, name: str) -> Categories:
    """The rankings list every item, and an entry that is no team has one member."""
    columns, arrays, teams = data._columns_for(_OPTION), data._arrays, data._teams
    if key(name) == "year" and columns.find(name) is None:
        cells = [_years(columns)]
    else:
        sides = side_columns(columns, name, by_slot=data._slots is not None, option=_OPTION)
        if sides and arrays.longest > 2:
            raise PlackettError(
                f"{_OPTION}: an item on neither side has no {quoted(name)}; leave out --unlisted"
            )
        cells = [_cells(columns, column) for column in sides or [name]]
    labels = labels_of([column.values for column in cells], _OPTION, as_integers=False)
    by_row = [column.spread(codes) for column, codes in zip(cells, labels.codes, strict=True)]
    if teams is not None and teams.rows is not None:
        return Categories(labels.items, by_row[0][teams.rows], labels.notes)
    rows = columns.rows if columns.per_entry else np.repeat(columns.rows, arrays.sizes)
    codes = by_row[0][rows]
    if len(by_row) > 1:
        slots = np.arange(len(rows)) % 2 if data._slots is None else data._slots
        codes = np.where(slots == 0, codes, by_row[1][rows])
    codes = codes if teams is None else np.repeat(codes, teams.sizes)
    return Categories(labels.items, codes, labels.notes)


def _cells(columns: Columns, name: str) -> Coded:
    if (found := columns.find(name)) is None:
        raise PlackettError(
            f"{_OPTION}: there is no column {quoted(name)}; the columns are "
            f"{listing(columns.names, most=20)}"
        )
    if not holds_scalars(column := columns.fetch(found)):
        raise PlackettError(
            f"{_OPTION}: the column {quoted(name)} holds lists or other objects; expected one "
            "value in each cell"
        )
    return coded(column)


def _years(columns: Columns) -> Coded:
    by_key = {key(name): name for name in columns.names}
    usual = [by_key[word] for word in _DATES if word in by_key]
    others = [name for word, name in by_key.items() if word.endswith("date")]
    if not usual and len(others) != 1:
        raise PlackettError(
            f'{_OPTION}: there is no column "year", nor one "date" to take it from; the columns '
            f"are {listing(columns.names, most=20)}"
        )
    name = (usual or others)[0]
    dates = _cells(columns, name)
    text = as_text(without(dates.values, places.is_missing(dates.values)))
    years = text.str.extract(_YEAR)
    if text.str.contains(_UNIX_SECONDS).all():
        years = pl.from_epoch(text.cast(pl.Float64).cast(pl.Int64)).dt.year().cast(pl.String)
    for row in columns.rows[dates.spread(years.is_null().to_numpy())[columns.rows]][:1]:
        date = text[int(dates.codes[row])]
        raise PlackettError(
            f"{columns.locate(int(row))}: {quoted(name)} is {quoted(date) if date else 'blank'}, "
            'which shows no year of four digits; mend it, or add a column "year"'
        )
    return Coded(dates.codes, years)
