"""`ranks`: a row is a ranking, a column is an item, and a cell is the item's place."""

from collections import Counter

import numpy as np

from plackett.io.assembly.reading import Reading
from plackett.io.assembly.weights import named_weight
from plackett.io.layouts.picks import maxdiff
from plackett.io.layouts.wide import blocks
from plackett.io.options import Options
from plackett.io.table import names, places
from plackett.io.table.coding import Coded, as_text, how_many
from plackett.io.table.container import Table
from plackett.io.table.values import looks_numeric
from plackett.support.errors import PlackettError
from plackett.support.text import quoted
from plackett.support.types import Floats

_SAMPLE_ROWS = 2000
_MOSTLY = 0.9
_MOST_EXTRAS = 20
_MOST_CODES = 3
_LEAST_CODE = 76  # Surveys mark a missing answer with 77, 88, 98, 99 and the like.


def is_plain(table: Table) -> bool:
    """Cells such as `1st`, or a form's grid whose rows give each place once, as no rating does."""
    columns = _rank_columns(table, [n for n in table.names if not names.is_beside_items(table, n)])
    if len(columns) < 2:
        return False
    values = blocks.block_of(table, columns).cells.values
    if np.count_nonzero(places.is_ordinal(values)) > 1:
        return True
    described = ~looks_numeric(values) & np.isfinite(places.place_numbers(values))
    grids = [grid for grid in _grids(table, columns).values() if not _is_other_kind(table, grid)]
    groups = [*grids, *([columns] if described.any() else [])]
    return any(_strict_share(_sample(table, group)) >= _MOSTLY for group in groups)


def read(table: Table, options: Options) -> Reading:
    table.codebook.allow("places", *places.NO_PLACE)
    table, options = blocks.with_joined_labels(table, options)
    if options.columns is None:
        columns = _default_columns(table, options)
    else:
        columns = names.several(table, options.columns, "--columns")
    block = blocks.block_of(table, columns)
    parsed = places.of_ranks(block.cells, block.fault, table.codebook)
    most = table.height if options.transpose else len(columns)
    if options.columns is None and (parsed.numbers > most).any():
        expected = f"expected a place from 1 to {most}, unless --columns names the columns of ranks"
        raise places.unknown_places(block.cells, parsed.numbers > most, block.fault, expected)
    return blocks.read_block(block, parsed, options, "ranks (1 is best)", [], ranks=True)


def _sample(table: Table, columns: list[str]) -> Floats:
    """The first rows' places, with NaN also for a number that is surely a code."""

    def places_in(column: Coded) -> Floats:
        numbers, has_status, _ = places.parsed(column.values, table.codebook)
        is_code = has_status | (numbers < 0) | (numbers > max(len(table.names), _LEAST_CODE))
        return np.where(is_code, np.nan, numbers)[column.codes[:_SAMPLE_ROWS]]

    return np.column_stack([places_in(table.coded(name)) for name in columns])


def _is_other_kind(table: Table, grid: list[str]) -> bool:
    """A survey exports MaxDiff as a 1 and a 2 in each row, and a ticked box as its own number."""
    if table.position(grid[0]) not in table.questions:
        return False
    ticked = all(table.coded(name).values.drop_nulls().len() < 2 for name in grid)
    return ticked or maxdiff.holds_two_picks(table, grid)


def _strict_share(ranks: Floats) -> float:
    """The share of the rows with two or more places in which these are 1, 2, 3, … in some order."""
    ranks = np.sort(ranks[np.count_nonzero(~np.isnan(ranks), axis=1) > 1], axis=1)
    strict = np.isnan(ranks) | (ranks == np.arange(1, ranks.shape[1] + 1))
    return float(strict.all(axis=1).mean()) if len(ranks) else 0.0


def _rank_columns(table: Table, candidates: list[str], most: int | None = None) -> list[str]:
    """The columns whose cells are mostly small places. A typing slip must not hide an item."""
    numeric = [
        name for name in table.plain_names(candidates) if blocks.numeric_share(table, name) >= 0.5
    ]
    chosen = []
    for name in numeric:
        column = table.coded(name)
        numbers, has_status, is_missing = places.parsed(column.values, table.codebook)
        small = (numbers <= (most or len(candidates))) | has_status
        if 2 * column.count(small) >= column.count(~is_missing):
            chosen.append(name)
    return chosen


def _mostly_coded(table: Table, candidates: list[str]) -> list[str]:
    """The columns of small places and a few other values, which may stand for no place."""
    chosen = []
    for name in table.plain_names(candidates):
        if len(values := table.coded(name).values) <= len(table.names) + _MOST_CODES + 1:
            small = places.place_numbers(values) <= len(table.names)
            codes = how_many(~small & ~places.is_missing(values))
            chosen += [name] if small.any() and 0 < codes <= _MOST_CODES else []
    return chosen


def _with_coded(table: Table, columns: list[str], coded: list[str]) -> list[str]:
    """They are items if their places fit in, or if the other columns have their codes too."""
    wider = sorted([*columns, *coded], key=table.position)
    if not columns:
        return wider
    if _strict_share(_sample(table, wider)) >= max(_strict_share(_sample(table, columns)), 0.5):
        return wider
    known = as_text(blocks.block_of(table, columns).cells.values).implode()
    values = (table.coded(name).values for name in coded)
    words = (as_text(v).filter(~(places.place_numbers(v) <= len(table.names))) for v in values)
    alike = [name for name, odd in zip(coded, words, strict=True) if odd.is_in(known).all()]
    return sorted([*columns, *alike], key=table.position)


def _grids(table: Table, columns: list[str]) -> dict[str, list[str]]:
    """For each form question with two or more of these columns, all of its columns."""
    questions = {name: blocks.question_and_item(table, name)[0] for name in table.names}
    asked = Counter(questions[name] for name in columns)
    return {
        question: [name for name in table.names if questions[name] == question]
        for question in asked
        if question is not None and asked[question] > 1
    }


def _default_columns(table: Table, options: Options) -> list[str]:
    taken = [blocks.item_column(table, options), *named_weight(table, options)]
    most = table.height if options.transpose else None
    free = [name for name in table.names if name not in taken]
    every = _rank_columns(table, free, most)
    doubtful = names.matching(table, names.WEIGHT) if options.weight is None else []
    columns = [n for n in every if n not in doubtful and not names.is_beside_items(table, n)]
    ranked = set(every)
    rest = [n for n in free if n not in ranked and not names.is_beside_items(table, n)]
    coded = [] if options.transpose else _mostly_coded(table, rest)
    grids = _grids(table, columns + coded)
    strict = {q: g for q, g in grids.items() if _strict_share(_sample(table, g)) >= _MOSTLY}
    grids = {q: g for q, g in strict.items() if not _is_other_kind(table, g)} or strict or grids
    if grids and all(maxdiff.shows_subsets(table, grid) for grid in grids.values()):
        raise PlackettError(f"{table.source}: {maxdiff.offer(table)}")
    if len(grids) > 1:
        spans = (
            f"--columns {names.span(table, grid)} for {quoted(q)}" for q, grid in grids.items()
        )
        raise PlackettError(
            f"{table.source} has several questions; add --layout ranks, and choose "
            f"{', or '.join(spans)}"
        )
    if grids:
        return next(iter(grids.values()))
    if coded:
        columns = _with_coded(table, columns, coded)
    if columns and not options.transpose:
        columns = _best_fitting(table, columns, sorted({*every, *columns}, key=table.position))
    if len(columns) < (1 if options.transpose else 2):
        raise names.missing(table, "ranks", "name them with --columns")
    return columns


def _best_fitting(table: Table, columns: list[str], every: list[str]) -> list[str]:
    """Let the places decide: an item may be called `Weight`, and a small number need be no item."""
    share = _strict_share(_sample(table, columns))
    extras = sorted(set(every).difference(columns))[:_MOST_EXTRAS]
    for wider in (every, *(sorted([*columns, extra], key=table.position) for extra in extras)):
        if (
            share < 1
            and wider != columns
            and _strict_share(_sample(table, wider)) > max(share, 0.5)
        ):
            return wider
    if share >= _MOSTLY or not 2 < len(columns) <= 100:
        return columns
    sample = _sample(table, columns)
    for position, name in enumerate(columns):
        if _strict_share(np.delete(sample, position, axis=1)) >= _MOSTLY:
            rest = [other for other in columns if other != name]
            if position == 0 and blocks.counts_rows(table, name):
                return rest
            if table.height > 2:
                raise PlackettError(
                    f"{table.source}: the rows are whole rankings without the column "
                    f"{quoted(name)}, and have ties with it; add --columns "
                    f"{names.span(table, rest)} to leave it out, or --columns "
                    f"{names.span(table, columns)} if it is an item"
                )
    return columns
