"""`matrix`: a square table of how often, or with what chance, the row beat the column."""

from dataclasses import dataclass, replace

import numpy as np
import polars as pl

from plackett.io.assembly.keys import item_codes
from plackett.io.assembly.reading import Reading
from plackett.io.layouts.pairs.counts import counts_in, one_game_each
from plackett.io.layouts.wide import blocks
from plackett.io.options import Options
from plackett.io.table import names
from plackett.io.table.coding import as_text, coded, how_many, without
from plackett.io.table.container import Table
from plackett.io.table.labels import labels_of
from plackett.io.table.places import is_missing
from plackett.io.table.values import looks_numeric
from plackett.rankings.arrays import RankingArrays
from plackett.support.errors import NoRankingsError, PlackettError
from plackett.support.notes import Count, Note, counting_note
from plackett.support.text import counted
from plackett.support.types import Floats

OFFER = "--layout matrix if a cell is how often, or with what chance, its row beat its column"
_ROUNDING = 0.011


@dataclass(frozen=True)
class Square:
    labels: str  # the column that names the rows
    columns: list[str]  # the column of each row's item
    is_named: bool = False  # and not numbered, or in the rows' order


def square_in(table: Table) -> Square | None:
    """Where the headers name the items of the rows again, in any order, or number them."""
    if not 1 < table.height < len(table.names):
        return None
    by_text, by_key = ({form(table.header(n)): n for n in table.names} for form in (str, names.key))
    numbered = [by_text.get(str(row + 1)) for row in range(table.height)]
    for labels in table.plain_names(
        [blocks.label_column(table), *table.names[1:2], table.names[-1]]
    ):
        cells = as_text(table.column(labels)).fill_null("").to_list()
        named = [by_text.get(cell) or by_key.get(names.key(cell)) for cell in cells]
        is_text = not blocks.numeric_share(table, labels) > 0
        for found in (named, numbered * is_text):
            columns = [name for name in found if name not in (None, labels) and table.header(name)]
            if len(set(columns)) == table.height:
                return Square(labels, columns, found is named)
    return None


def offer(table: Table) -> str | None:
    square = square_in(table)
    if square and square.is_named:
        cause = "the rows and the columns name the same items"
    elif has_no_header(table) and table.headers[0] == "0":
        cause = "the file is a square of numbers with no header"
    else:
        return None
    return f"{cause}; add {OFFER}"


def may_lack_row_names(table: Table) -> bool:
    """A square of numbers under a header, with nothing on its diagonal."""
    if not 2 < table.height == len(table.names) or table.plain_names(table.names) != [*table.names]:
        return False
    diagonal = (as_text(table.column(name)[at : at + 1]) for at, name in enumerate(table.names))
    return all(is_missing(cell)[0] or cell[0] in ("0", "0.0", "-") for cell in diagonal)


def has_no_header(table: Table) -> bool:
    is_square = table.headless is not None and table.height + 1 == len(table.headers)
    return (
        is_square and bool(looks_numeric(pl.Series(table.headers)).all()) and not square_in(table)
    )


def wins_in(table: Table, square: Square) -> Floats:
    """NaN for a blank and on the diagonal, which may hold any mark."""
    block = blocks.block_of(table, square.columns)
    values, diagonal = block.cells.values, np.eye(table.height, dtype=bool).ravel()
    cells = coded(without(values.gather(block.cells.codes), diagonal))
    return counts_in(table, cells, block.fault).reshape(table.height, -1)


def read(table: Table, options: Options) -> Reading:
    table.codebook.allow("a matrix", "absent")
    square = square_in(table)
    if square is not None:
        labels, codes = item_codes(table, square.labels)
    elif table.height == len(table.names) and not blocks.numeric_share(table, table.names[0]) < 0.5:
        square = Square("", list(table.names))  # The rows follow the order of the header.
        items = [header or str(at) for at, header in enumerate(table.headers, 1)]
        labels = labels_of([pl.Series(items)], table.source, as_integers=False)
        codes = labels.codes[0]
    else:
        raise PlackettError(
            f"{table.source} is not a square table: --layout matrix needs a first column that "
            "names each row's item, and a column for each of those; the columns are "
            f"{names.columns_listing(table.names)}. Remove rows of totals, or leave out --layout"
        )
    if len(labels.items) < table.height:
        raise PlackettError(f"{table.source}: two rows name one item; join them")
    wins = wins_in(table, square)
    if not (wins > 1).any() and (wins % 1 > 0).any():  # One chance of a pair implies the other.
        wins = np.where(np.isnan(wins), 1 - wins.T, wins)
    notes = [*labels.notes, *_notes(table, square, wins)]
    rows, columns = np.nonzero(wins > 0)
    if not len(rows):
        raise NoRankingsError(f"{table.source} holds no win; expected counts off the diagonal")
    entries = np.column_stack([codes[rows], codes[columns]]).ravel()
    arrays = RankingArrays.strict(table.height, np.arange(0, len(entries) + 1, 2), entries)
    arrays = replace(arrays, weights=wins[rows, columns])
    how = "matrix, with the wins of each row over each column"
    return Reading(how, labels.items, arrays, notes, rows, used=[square.labels, *square.columns])


def _notes(table: Table, square: Square, wins: Floats) -> list[Note]:
    cells = blocks.block_of(table, square.columns).cells
    notes = table.codebook.notes(cells, "absent")
    if others := [n for n in table.names if n not in (square.labels, *square.columns)]:
        message = f"Passed over {counted(len(others), 'column')}: {names.columns_listing(others)}."
        notes.append(Note("unused-columns", message))
    totals = (wins + wins.T)[wins + wins.T > 0]
    if lone := how_many((wins > 0) & np.isnan(wins.T)):
        template = "Counted {} across from a filled one as no wins."
        notes.append(counting_note("blank-places", template, Count(lone, "blank cell")))
    if len(totals) and (np.abs(totals - 1) <= _ROUNDING).all() and (wins % 1 > 0).any():
        notes.append(one_game_each("pair"))
    elif len(totals) and (np.abs(totals - 100) <= 100 * _ROUNDING).all():
        message = (
            "Every pair of cells adds up to 100, and was read as 100 games. If they are "
            "percentages, the intervals mean nothing; give the counts, or write them with %."
        )
        notes.append(Note("doubtful-outcome", message, warning=True))
    elif len(totals) > 2 and np.allclose(wins, wins.T, equal_nan=True):
        message = (
            "The table is the same on both sides of its diagonal, so all items score alike. If it "
            "holds distances or games played, give the wins of each row instead."
        )
        notes.append(Note("doubtful-outcome", message, warning=True))
    return notes
