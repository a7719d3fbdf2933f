"""Where the layout is not plain: each possible reading, with its option."""

from itertools import pairwise

import numpy as np

from plackett.io.layouts.wide import blocks
from plackett.io.options import Options
from plackett.io.table import names, places
from plackett.io.table.coding import as_text
from plackett.io.table.container import Table
from plackett.support.errors import PlackettError
from plackett.support.text import shortened

_MOST_SHOWN = 6


def scores_unless_ranks(table: Table, options: Options) -> str:
    """`--transpose` alone means scores, unless every column could as well be places."""
    columns = [
        name
        for name in numeric_columns(table, options)
        if name != blocks.item_column(table, options)
    ]
    if columns:
        numbers = places.place_numbers(blocks.block_of(table, columns).cells.values)
        numbers = numbers[~np.isnan(numbers)]
        if len(numbers) and numbers.min() == 1 and numbers.max() <= table.height:
            raise PlackettError(
                f"{table.source}: the numbers could be places or scores; add --layout ranks if 1 "
                "is best, or --layout scores if higher is better"
            )
    return "scores"


def numeric_columns(table: Table, options: Options) -> list[str]:
    if options.columns is None:
        weights = names.matching(table, names.WEIGHT)
        free = [
            n for n in table.names if not (names.is_beside_items(table.header(n)) or n in weights)
        ]
    else:
        free = names.several(table, options.columns, "--columns")
    return [name for name in table.plain_names(free) if blocks.numeric_share(table, name) >= 0.5]


def undecided(table: Table, options: Options) -> PlackettError:
    columns = numeric_columns(table, options)
    has_entries = names.matching(table, names.ITEM) or names.matching(table, names.RANK)
    readings = _readings(table, columns) if len(columns) > 1 else None
    others = [
        "  --ranking COL --item COL --rank COL   a row is one item in one ranking (or --score COL)",
        "  --left COL --right COL --winner COL   a row is one comparison",
    ]
    if readings and _is_square(table, columns):
        readings.append(
            "If a cell counts the wins of its row over its column, none of these fits; write a "
            "row for each cell, under the header winner,loser,count."
        )
        others = []
    if readings and not (has_entries and len(table.names) <= 3):
        return PlackettError(
            "\n".join(readings + (others if len(columns) < len(table.names) else []))
        )
    lines = [
        f"{table.source}: cannot tell the layout from the columns "
        f"{names.columns_listing(table.names)}; add the options that fit:",
        *others,
        "  --layout orderings --columns COLS     a row is a ranking, and cells are items",
        "  --layout ranks --columns COLS         a column is an item, and cells are places",
    ]
    return PlackettError("\n".join(lines))


def _is_square(table: Table, columns: list[str]) -> bool:
    first = table.plain_names(table.names[:1])
    if table.height != len(columns) or not first:
        return False
    return set(as_text(table.column(first[0]))) == set(map(table.header, columns))


def _readings(table: Table, columns: list[str]) -> list[str] | None:
    block = blocks.block_of(table, columns)
    cells = block.cells.codes.reshape(table.height, -1)
    text = as_text(block.cells.values)
    numbers = places.place_numbers(block.cells.values)[cells]
    full = np.flatnonzero(np.count_nonzero(~np.isnan(numbers), axis=1) > 1)
    if not len(full):
        return None
    row = int(full[0])
    present = np.flatnonzero(~np.isnan(numbers[row]))
    labels, values = blocks.column_labels(table, columns), numbers[row]

    def chain(positions: list[int], words: list[str], *, ties: bool = True) -> str:
        shown = shortened(words[positions[0]])
        for before, at in pairwise(positions[:_MOST_SHOWN]):
            shown += (" = " if ties and values[before] == values[at] else " > ") + shortened(
                words[at]
            )
        return shown + (" …" if len(positions) > _MOST_SHOWN else "")

    rising = sorted(present.tolist(), key=lambda at: values[at])
    falling = sorted(present.tolist(), key=lambda at: -values[at])
    ids = text.gather(cells[row]).to_list()
    return [
        f"{table.locate(row)}: the numbers could be ranks, scores or item ids; add the option that "
        "reads this row rightly (and --columns, if not all of these are meant):",
        f"  --layout ranks      {chain(rising, labels)}",
        f"  --layout scores     {chain(falling, labels)}",
        f"  --layout orderings  {chain(present.tolist(), ids, ties=False)}",
    ]
