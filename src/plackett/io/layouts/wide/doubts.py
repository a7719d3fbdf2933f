"""Rows of a wide table that may not be what they were read as."""

import numpy as np
import polars as pl

from plackett.io.table import names
from plackett.io.table.coding import as_text
from plackett.io.table.container import Table
from plackett.io.table.places import bare_numbers
from plackett.support.notes import Note
from plackett.support.text import counted

_SUMMARY = (
    r"(?i)^\W*(grand )?(totals?|sum|mean|median|average|avg|std|wins|overall)"
    r"(\W+(rank|score)s?)?\W*$"
)
_MOST_SUMMARIES = 5


def doubts(table: Table, columns: list[str]) -> list[Note]:
    return [*_numeric_header(table, columns), *_summaries(table, columns)]


def _numeric_header(table: Table, columns: list[str]) -> list[Note]:
    """Numbers that name columns come in order; those of a row of data seldom do."""
    numbers = bare_numbers(pl.Series([table.header(name) for name in columns]))
    if table.headless is None or numbers is None:
        return []
    if (np.diff(numbers) > 0).all() or (np.diff(numbers) < 0).all():
        return []
    message = (
        f"The numbers {names.columns_listing(columns, most=4)} were read as the names of columns. "
        "If they are data, put a header above them."
    )
    return [Note("doubtful-header", message, warning=True)]


def _summaries(table: Table, columns: list[str]) -> list[Note]:
    """Tables of results often end in rows such as `Average rank` and `Wins`."""
    first = table.column(table.names[0])
    if first.name in columns or first.dtype != pl.String:
        return []
    last = as_text(first.tail(_MOST_SUMMARIES)).drop_nulls()
    found = last.filter(last.str.contains(_SUMMARY)).to_list()
    if not found:
        return []
    message = (
        f"Read {counted(len(found), 'row')} named {names.columns_listing(found)} as data. If such "
        "a row only sums up the others, remove it."
    )
    return [Note("doubtful-rows", message, warning=True)]
