"""What `ranks` and `scores` share: a column is an item, or with `--transpose` a ranking."""

import re
import unicodedata
from collections import Counter
from collections.abc import Collection
from dataclasses import dataclass, replace

import numpy as np
import polars as pl

from plackett.io.assembly.entries import Entries, assemble
from plackett.io.assembly.keys import item_codes
from plackett.io.assembly.reading import Reading
from plackett.io.assembly.unlisted import Ballots
from plackett.io.assembly.weights import row_weights, weight_column
from plackett.io.layouts.wide.doubts import doubts
from plackett.io.options import Options
from plackett.io.table import names, places
from plackett.io.table.coding import Coded, as_text, coded
from plackett.io.table.container import Table, first_of
from plackett.io.table.labels import Labels, labels_of
from plackett.io.table.values import looks_like_scores
from plackett.support.errors import PlackettError
from plackett.support.limits import MAX_ENTRIES, refuse_above
from plackett.support.notes import Count, Note, counting_note
from plackett.support.text import counted, quoted
from plackett.support.types import Bools, Ints

_GRID_HEADER = re.compile(r"(?s)(.*?)\s*[\[［](.+)[\]］]")


@dataclass(frozen=True, eq=False)
class Block:
    """Several columns as one, row by row."""

    table: Table
    columns: list[str]
    cells: Coded

    def fault(self, cells: int | Bools, advice: str) -> PlackettError:
        row, column = divmod(first_of(cells), len(self.columns))
        if not isinstance(cells, np.ndarray):
            return self.table.fault(row, self.columns[column], advice)
        rows = np.asarray(cells.reshape(self.table.height, -1).any(axis=1))
        return self.table.fault(rows, self.columns[column], advice)

    def rows(self) -> Ints:
        return np.repeat(np.arange(self.table.height, dtype=np.int32), len(self.columns))

    def positions(self) -> Ints:
        return np.tile(np.arange(len(self.columns), dtype=np.int32), self.table.height)


def block_of(table: Table, columns: list[str]) -> Block:
    refuse_above(MAX_ENTRIES, table.height * len(columns), "cells", where=table.source)
    parts = [table.plain(name).alias("") for name in columns]
    kinds = {part.dtype for part in parts if part.null_count() < len(part)}
    if len(kinds) == 1 or all(kind.is_numeric() for kind in kinds):
        common = kinds.pop() if len(kinds) == 1 else pl.Float64
        parts = [part.cast(common) for part in parts]
    else:
        parts = [as_text(part) for part in parts]
    stacked = coded(pl.concat(parts))
    codes = stacked.codes.reshape(len(columns), -1).T.ravel()
    return Block(table, columns, Coded(codes, stacked.values))


def question_and_item(table: Table, name: str) -> tuple[str | None, str]:
    """A form writes the header `Question [X]` for the row `X` of a grid."""
    if asked := table.questions.get(table.position(name)):
        return asked
    found = _GRID_HEADER.fullmatch(header := table.header(name))
    return (None, header) if found is None else (found[1], found[2].strip())


def column_labels(table: Table, columns: list[str]) -> list[str]:
    headers = [table.header(name) for name in columns]
    questions, inner = zip(*(question_and_item(table, name) for name in columns), strict=True)
    if None not in questions and len(set(questions)) == 1 and list(inner) != headers:
        return list(inner)
    # In `Question - X` a question is long, unlike the start that names may share.
    question, dash, _ = min(headers, key=lambda header: header.count(" - ")).rpartition(" - ")
    is_question = len(question.split()) > 3 or question.endswith(("?", ":", "."))
    if is_question and all(header.startswith(question + dash) for header in headers):
        return [header.removeprefix(question + dash) for header in headers]
    return headers


def numeric_share(table: Table, name: str) -> float:
    """The share of a column's filled cells that look like numbers; NaN if it is empty."""
    if (numbers := places.bare_numbers(table.column(name))) is not None:
        return np.nan if np.isnan(numbers).all() else 1.0
    column = table.coded(name)
    numeric = looks_like_scores(column.values) | np.isfinite(places.place_numbers(column.values))
    filled = column.count(~places.is_missing(column.values))
    numeric |= places.has_status(column.values, table.codebook)
    return column.count(numeric) / filled if filled else np.nan


def counts_rows(table: Table, name: str) -> bool:
    """Whether the column numbers the rows."""
    column = table.coded(name)
    numbers = places.place_numbers(column.values)[column.codes]
    return len(numbers) > 2 and numbers[0] in (0, 1) and bool((np.diff(numbers) == 1).all())


def with_joined_labels(table: Table, options: Options) -> tuple[Table, Options]:
    """With `--transpose`, several columns may name an item together, as a model and its size."""
    parts = [] if options.item is None else names.several(table, options.item, "--item")
    if len(parts) < 2 or not options.transpose:
        return table, replace(options, item=parts[0]) if parts else options
    name, words = table.free_name(",".join(parts)), [as_text(table.plain(part)) for part in parts]
    labels = pl.select(pl.concat_str(words, separator=" ", ignore_nulls=True).alias(name))
    joined = table.take(np.arange(table.height), labels.get_columns())
    aside = table.aside.union(map(table.position, parts))
    return replace(joined, aside=aside), replace(options, item=name)


def item_column(table: Table, options: Options) -> str | None:
    """With `--transpose`, the column that names the items."""
    if not options.transpose:
        if options.item is not None:
            raise PlackettError("--item needs --transpose here, since the columns are the items")
        return None
    return names.chosen(table, options.item, names.ITEM, "--item") or label_column(table)


def label_column(table: Table) -> str:
    """The first column, unless pandas stored an index of text after the others."""
    index = (table.names[at] for at in sorted(table.aside) if not table.questions)
    return next((name for name in index if table.column(name).dtype == pl.String), table.names[0])


def passed_over(table: Table, chosen: list[str], used: list[str | None]) -> list[Note]:
    taken = {*chosen, *used}
    others = [n for n in table.names if n not in taken and table.header(n)]
    message = (
        f"Passed over {counted(len(others), 'column')}: {names.columns_listing(others, most=8)}. "
        "--columns chooses others."
    )
    return [Note("unused-columns", message)] if others else []


def read_block(
    block: Block,
    parsed: places.Places,
    options: Options,
    how: str,
    notes: list[Note],
    *,
    ranks: bool,
    turned: Collection[str] = (),  # the columns whose order is the other way
) -> Reading:
    table, item = block.table, item_column(block.table, options)
    if item is None:
        labels = _header_labels(table, block.columns)
        owners, codes = block.rows(), labels.codes[0][block.positions()]
        weight = weight_column(table, options, block.columns)
    else:
        if options.weight is not None or item in block.columns:
            raise PlackettError(
                "with --transpose, leave out --weight, and keep --item out of --columns"
            )
        labels, row_items = item_codes(table, item)
        owners, codes, weight = block.positions(), row_items[block.rows()], None
    if ranks:
        notes += places.check_codes(block.cells, parsed, owners, block.fault)
    by_value, more = places.noted_levels(block.cells, parsed)
    blank = by_value == places.BLANK
    if blank.any() and (not ranks or options.non_finishers):
        below = "below" in (options.non_finishers, options.unlisted)
        effect = "below the others" if below else "taking no part"
        cells = Count(block.cells.count(blank), "empty cell")
        more.append(counting_note("blank-places", "Counted {} as {}.", cells, effect))
        if options.non_finishers == "below":
            by_value[blank] = places.IN_TAIL
    levels = by_value[block.cells.codes]
    if turned:
        chosen = np.isin(block.columns, list(turned))[block.positions()] & (levels < places.IN_TAIL)
        levels[chosen] = len(by_value) - levels[chosen]
    # Where --code or a mark accounts for every cell with no place, no item is unlisted.
    may_be_ballots = ranks and options.non_finishers is None and blank.any()
    cells_kept = np.flatnonzero(levels != places.BLANK)
    rows = cells_kept // len(block.columns)
    found = Entries(
        table.source,
        labels.items,
        table.height if item is None else len(block.columns),
        owners[cells_kept],
        codes[cells_kept],
        levels[cells_kept],
        table.locate,
        rows,
        weights=None if weight is None else row_weights(table, weight),
        ballots=Ballots.POSSIBLE if may_be_ballots else Ballots.NO,
        empty_noun="row" if item is None else "column",
    )
    done = assemble(found, options)
    what = f"{names.columns_listing(block.columns, most=4)}"
    if item is None:
        what = names.columns_listing(column_labels(table, block.columns), most=4)
        how, kept = f"{how}, with a ranking in each row and the items {what}", done.rankings
    else:
        how, kept = (
            f"{how}, with items from {quoted(item)} and the rankings {what}",
            rows[done.entries],
        )
    if options.columns is None:
        notes = passed_over(table, block.columns, [item, weight]) + notes
    notes = [*labels.notes, *notes, *doubts(table, block.columns), *more, *done.notes]
    used = [*block.columns, item]
    per_entry = item is not None
    return Reading(
        how, labels.items, done.arrays, notes, kept, per_entry, used, None, weight, table=table
    )


def _header_labels(table: Table, columns: list[str]) -> Labels:
    headers = column_labels(table, columns)
    counts = Counter(unicodedata.normalize("NFC", header.strip()) for header in headers)
    for name, header in zip(columns, headers, strict=True):
        if not header.strip() or counts[unicodedata.normalize("NFC", header.strip())] > 1:
            raise PlackettError(
                f"{table.source}: the column {quoted(name)} has no name of its own; give each item "
                "a different header, or choose the columns by position with --columns"
            )
    return labels_of([pl.Series(headers)], table.source, as_integers=False)
