"""Where the layout is not plain: each possible reading, with its option."""

import re
from itertools import pairwise

import numpy as np
import polars as pl

from plackett.io.layouts import directions
from plackett.io.layouts.long import seats
from plackett.io.layouts.pairs import matrix
from plackett.io.layouts.picks import choice, maxdiff
from plackett.io.layouts.wide import blocks
from plackett.io.options import Options
from plackett.io.recognition.contradictions import items_in_rows, rows_are_places
from plackett.io.table import names, places
from plackett.io.table.codes import code_options
from plackett.io.table.coding import as_text, how_many, mask
from plackett.io.table.container import Table
from plackett.support.errors import PlackettError
from plackett.support.text import listing, shortened

_ORDINAL = re.compile(r"(?i)\d(st|nd|rd|th)(?![a-z])")
_MOST_SHOWN = 6
_MOST_TRIED = 50
_SAMPLE_ROWS = 1000


def scores_unless_ranks(table: Table, options: Options) -> str:
    """`--transpose` alone means scores, unless every column could as well be places."""
    table, options = blocks.with_joined_labels(table, options)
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
        free = [n for n in table.names if not (names.is_beside_items(table, n) or n in weights)]
    else:
        free = names.several(table, options.columns, "--columns")
    return [name for name in table.plain_names(free) if blocks.numeric_share(table, name) >= 0.5]


def transposed(table: Table, options: Options) -> str | None:
    """The options for a table with an item in each row, and what they take for rankings."""
    item = items_in_rows(table) or blocks.label_column(table)
    columns = [name for name in numeric_columns(table, options) if name != item]
    is_other = names.is_beside_items(table, item) and not names.is_in(item, names.ITEM)
    if len(columns) < 2 or (is_other and table.header(item)) or not table.plain_names([item]):
        return None
    if not blocks.numeric_share(table, item) < 0.5:
        return None
    if not (labels := _naming_columns(table, item, columns)):
        return None
    numbers = places.place_numbers(blocks.block_of(table, columns).cells.values)
    are_places = np.nanmin(numbers, initial=2) == 1 and not (numbers > table.height).any()
    layout = "ranks" if are_places and not (2 * numbers > np.floor(2 * numbers)).any() else "scores"
    offer = f"--layout {layout} --transpose {names.offer(table, item=labels)}"
    if layout == "scores" and (costs := list(filter(directions.is_cost, columns))):
        offer += " " + names.offer(table, lower_is_better_in=costs)
    shown = names.columns_listing(columns, most=4)
    return (
        f"{offer} if each of {shown} gives {layout} to the items in {names.columns_listing(labels)}"
    )


def _naming_columns(table: Table, item: str, numeric: list[str]) -> list[str]:
    """The column, with one more if it takes two to tell the rows apart; or none."""
    may_join = names.is_in(item, names.ITEM) and not names.matching(table, names.RANKING)
    others = [name for name in table.names[:_MOST_TRIED] if name not in (item, *numeric)]
    for labels in ([item], *([item, name] for name in table.plain_names(others * may_join))):
        if pl.DataFrame([as_text(table.column(name)) for name in labels]).is_unique().all():
            return labels
    return []


def undecided(table: Table, options: Options) -> PlackettError:
    for shape in (maxdiff, matrix, seats, choice) if options.columns is None else ():
        if offer := shape.offer(table):
            return PlackettError(f"{table.source}: {offer}")
    columns, by_rows = numeric_columns(table, options), transposed(table, options)
    has_entries = names.matching(table, names.ITEM) or names.matching(table, names.RANK)
    readings = _readings(table, columns) if len(columns) > 1 else None
    if by_rows and items_in_rows(table) and not rows_are_places(table, columns):
        return PlackettError(f"{table.source}: a row looks like an item; add {by_rows}")
    if not (readings and rows_are_places(table, columns)) and (offer := _shared_labels(table)):
        return PlackettError(f"{table.source}: cannot tell the layout from the names; {offer}")
    others = [
        "  --ranking COL --item COL --rank COL   a row is one item in one ranking (or --score COL)",
        "  --left COL --right COL --winner COL   a row is one comparison",
    ]
    if readings and not (has_entries and len(table.names) <= 3):
        labels = [n for n in {*table.names} - {*columns} if not names.is_beside_items(table, n)]
        others = [f"  {by_rows}"] * bool(by_rows) + others * bool(labels)
        others += [f"  {matrix.OFFER}"] * matrix.may_lack_row_names(table)
        return PlackettError("\n".join(readings + others))
    lines = [
        f"{table.source}: cannot tell the layout from the columns "
        f"{names.columns_listing(table.names)}; add the options that fit:",
        *others,
        "  --layout orderings --columns COLS     a row is a ranking, and cells are items",
        "  --layout ranks --columns COLS         a column is an item, and cells are places",
    ]
    return PlackettError("\n".join(lines))


def _shared_labels(table: Table) -> str | None:
    """Columns that draw on one set of labels, and seldom agree in a row, hold a row's items."""
    plain = table.plain_names(table.names[:_MOST_TRIED])
    texts = [name for name in plain if blocks.numeric_share(table, name) < 0.5]
    cells = {name: as_text(table.column(name).head(_SAMPLE_ROWS)) for name in texts}

    def agreement(one: str, other: str) -> float:
        return how_many(mask(cells[one] == cells[other])) / len(cells[one])

    for first in texts:
        labels = cells[first].drop_nulls().implode()
        kin = [n for n in texts if 4 * cells[n].is_in(labels).sum() > cells[n].count() > 0]
        items = [first]
        for name in kin:
            items += [name] * all(agreement(name, known) < 0.05 for known in items)
        placed = [name for name in items if _ORDINAL.search(name)]
        if len(placed) > 1 and "1st" in placed[0].lower():  # Voters may name their own team too.
            items = placed
        if len(items) < 2 or pl.concat(cells[n].alias("") for n in items).n_unique() < 3:
            continue
        if table.headless and any(table.header(one) in cells[n] for one in items for n in items):
            offer = _shared_labels(table.headless(0))
            return offer and f"the file has no header, and {offer}"
        picks = [n for n in kin if n not in items and sum(agreement(n, i) for i in items) > 0.5]
        winner = " " + names.offer(table, winner=picks[:1]) if picks else ""
        found = f"{names.columns_listing(items, most=4)} hold the same items, so add "
        if len(items) > 2 and picks:
            return found + f"--layout choice {names.offer(table, options=items)}{winner}"
        is_short = (
            len(table.names) == 2 and cells[items[1]].null_count() > cells[first].null_count()
        )
        if len(items) > 2 or is_short:
            return found + f"--layout orderings {names.offer(table, columns=items)} if best first"
        if len(table.names) == 2:
            return f"{found}{names.offer(table, winner=[first], loser=items[1:])} if the first won"
        return found + names.offer(table, left=items[:1], right=items[1:]) + winner
    return None


def _readings(table: Table, columns: list[str]) -> list[str] | None:
    block = blocks.block_of(table, columns)
    cells = block.cells.codes.reshape(table.height, -1)
    text = as_text(block.cells.values)
    distinct = places.place_numbers(block.cells.values)
    is_code = places.are_missing_codes(distinct)
    numbers = np.where(is_code | np.isinf(distinct), np.nan, distinct)[cells]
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
    # Only the readings that the numbers allow.
    filled, ordered = numbers[~np.isnan(numbers)], np.sort(numbers, axis=1)
    are_places = np.mean((filled >= 0) & (filled <= len(columns)) & (filled % 0.5 == 0)) >= 0.5
    repeats = (ordered[:, 1:] == ordered[:, :-1]) & (ordered[:, 1:] > 0)
    are_ids = (filled % 1 == 0).all() and (filled >= 0).all() and repeats.any(axis=1).mean() < 0.1
    offers = {"ranks": chain(rising, labels)} if are_places else {}
    offers["scores"] = chain(falling, labels)
    offers |= {} if are_places else {"scores --lower-is-better": chain(rising, labels)}
    offers |= {"orderings": chain(present.tolist(), ids, ties=False)} if are_ids else {}
    lines = [f"  --layout {layout:<9}  {reading}" for layout, reading in offers.items()]
    if codes := text.filter(is_code).to_list():
        # Points would run down from the top in a row with no place for some, and not up from 1.
        if are_places and (ordered[is_code[cells].any(axis=1), 0] == 1).all():
            lines = [f"  --layout ranks {code_options(codes, 'below')}  {offers['ranks']}"]
        lines.append(f"{listing(codes)} looks like a code for no place, and is left out here")
    return [
        f"{table.locate(row)}: the numbers could be ranks, scores or item ids; add the option that "
        "reads this row rightly (and --columns, if not all of these are meant):",
        *lines,
    ]
