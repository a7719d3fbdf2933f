"""Which columns hold an ordering."""

import re
from dataclasses import replace

import numpy as np
import polars as pl

from plackett.io.assembly.weights import named_weight
from plackett.io.layouts.wide import blocks
from plackett.io.options import Options
from plackett.io.table import names, places
from plackett.io.table.coding import as_text
from plackett.io.table.container import Table
from plackett.support.errors import PlackettError
from plackett.support.notes import Note
from plackett.support.text import quoted

_WORD = "(?:rank|ranking|choice|preference|pref|place|position|pick)"
_NUMBERED = re.compile(
    rf"(?:(?P<stem>.*?){_WORD}[ _#.-]*(?P<after>\d{{1,7}})(?: \(\d+\))?"
    rf"|(?P<ordinal>\d{{1,7}})(?:st|nd|rd|th)(?:[ _-]*{_WORD})?"
    rf"|(?P<word>{'|'.join(places.ORDINAL_WORDS)})(?:[ _-]*{_WORD})?)"
)
_SAYS_ORDER = re.compile("rank|order|prefer|ballot")
_SAYS_SCORES = re.compile("^(score|point|reward|rating)s?$")
_SAYS_RESULT = re.compile("(?i)result|outcome|status|score|goals|points")
_SAMPLE_ROWS = 1000


def _answers(table: Table) -> list[str]:
    return [name for at, name in enumerate(table.names) if at not in table.aside]


def numbered(table: Table) -> list[list[str]]:
    """Each run of columns such as `rank1`, `rank2`, … or `1st choice`, …, in order of place."""
    runs: dict[tuple[str | None, str | None], list[tuple[int, str]]] = {}
    for name in _answers(table):
        question, inner = blocks.question_and_item(table, name)
        if found := _NUMBERED.fullmatch(inner.casefold()):
            place = found["after"] or found["ordinal"] or places.ORDINAL_WORDS[found["word"]]
            runs.setdefault((question, found["stem"] or None), []).append((int(place), name))
    return [[name for _, name in sorted(run)] for run in runs.values() if len(run) > 1]


def list_columns(table: Table) -> list[str]:
    """Columns of ordered lists. A form writes ticked boxes alike, so a mark is not enough."""
    found = []
    for name in _answers(table):
        column, says_order = table.column(name), _SAYS_ORDER.search(name.casefold())
        if isinstance(column.dtype, pl.List | pl.Array):
            found += [name] if says_order or len(table.names) == 1 else []
        elif column.dtype == pl.String:
            text = (column.drop_nulls() if column.has_nulls() else column)[:_SAMPLE_ROWS]
            if not re.search(r"[;>→≻\[(,|=]", "".join(text.to_list())):  # It spares a wide table.
                continue
            text = as_text(text).drop_nulls()
            lists = text.str.contains(r"[^;>][;>→≻]+\s*[^;>]|^\[.+[, ].+\]$|^\('.+'\)$")
            is_list = len(text) and (lists.any() if says_order else 2 * lists.sum() >= len(text))
            text = text.str.replace_all("[,|]", ";") if says_order else text
            if (is_list and says_order) or ((is_list or says_order) and _are_permutations(text)):
                found.append(name)
    return [name for name in found if not _SAYS_SCORES.search(name.casefold())] or found


def _are_permutations(text: pl.Series) -> bool:
    lists = text.str.strip_chars(";").str.replace_all(r"\s*[;>=]\s*", ";").str.split(";")
    return lists.list.sort().n_unique() == 1 < lists.n_unique()


def _items_at_the_top(whole: Table, top: int) -> list[bool]:
    """For each of the first rows, whether it names an item that a later row names."""

    def words(rows: slice) -> pl.Series:
        cells = pl.concat([whole.column(name)[rows].alias("") for name in whole.names]).unique()
        return as_text(cells.str.extract_all("[^;>=|]+").explode()).drop_nulls()

    later = words(slice(top, None)).implode()
    return [words(slice(row, row + 1)).is_in(later).any() for row in range(top)]


def without_false_header(table: Table) -> Table:
    """The table with its first row as data, if that row names items as the others do."""
    if table.headless is None or not table.height or numbered(table):
        return table
    whole = table.headless(0)
    top = whole.height - table.height
    familiar = _items_at_the_top(whole, top)
    if not any(familiar) or sum(map(names.is_known, table.headers)) > 1:
        return table
    counting = [[str(at + base) for at in range(len(table.headers))] for base in (0, 1)]
    if list(table.headers) in counting:
        raise PlackettError(
            f"{whole.locate(top - 1)}: these numbers could be a header or a ranking; start the "
            "file with a header such as rank1,rank2,…, in their place or above them"
        )
    titles = familiar.index(True)
    whole = table.headless(titles)
    message = f"The file has no header: its rankings start at {whole.place(0)}."
    return replace(whole, form=table.form, notes=(*whole.notes, Note("no-header", message)))


def _is_one_column(table: Table) -> bool:
    """A lone column of `A;B;C` looks like a title above a file with semicolons and no header."""
    if not table.semicolons or table.headless is None or any(map(str.isdecimal, table.headers)):
        return False
    whole = table.headless(0)
    title = whole.column(whole.names[0])[0] or ""
    if whole.height < table.height + 2 or not _SAYS_ORDER.search(title.casefold()):
        return False
    return any(_items_at_the_top(whole, 2)) and blocks.numeric_share(table, table.names[-1]) != 1


def is_plain(table: Table) -> bool:
    runs = numbered(table)
    if not runs:
        return bool(list_columns(table)) or _is_one_column(table)
    # Under `rank1`, `rank2`, … small numbers could as well be the ranks of items 1, 2, ….
    values = blocks.block_of(table, runs[0]).cells.values
    numbers = places.place_numbers(values)[~places.is_missing(values)]
    return not (numbers <= len(runs[0])).all()


def chosen(table: Table, options: Options) -> list[str]:
    if options.columns is not None:
        return names.several(table, options.columns, "--columns")
    runs = numbered(table) or [[name] for name in list_columns(table)]
    if len(runs) > 1:
        spans = [f"--columns {names.span(table, run)} from {quoted(run[0])}" for run in runs]
        raise PlackettError(
            f"{table.source} has several rankings in a row; choose {', or '.join(spans)}"
        )
    if runs:
        headers = [table.header(name).casefold() for name in runs[0]]
        if len(set(headers)) < len(headers):
            raise PlackettError(
                f"{table.source}: the columns {names.columns_listing(runs[0])} repeat a place; "
                "choose them by position with --columns"
            )
        return runs[0]
    taken = named_weight(table, options) or names.matching(table, names.WEIGHT)
    named = any(table.headers)
    free = [n for n in _answers(table) if n not in taken]
    free = [n for n in free if not (named and names.is_beside_items(table, n))] or [
        n for n in free if _SAYS_ORDER.search(n.casefold()) or len(free) == 1
    ]
    if not free:
        raise names.missing(table, "items", "name them with --columns")
    if len(free) > 1:
        _check_shared_items(table, free)
    return free


def _check_shared_items(table: Table, columns: list[str]) -> None:
    """The same items fill every place, so a column with values all its own is something else."""
    cells = blocks.block_of(table, columns).cells
    words = as_text(cells.values)
    codes = words.rank("dense").fill_null(0).to_numpy()[cells.codes].reshape(table.height, -1)
    distinct = [np.setdiff1d(column, [0]) for column in codes.T]
    spread = np.bincount(np.concatenate(distinct).astype(np.int64), minlength=1)
    # Columns of results share values too, but only with each other.
    lasts = np.zeros(len(spread), np.int64)
    for position, values in enumerate(distinct):
        lasts[values] = position
    reach = np.maximum.accumulate([lasts[values].max(initial=0) for values in distinct])
    for position, (name, values) in enumerate(zip(columns, distinct, strict=True)):
        is_cut = position > 0 and reach[position - 1] < position and _SAYS_RESULT.search(name)
        is_apart = len(values) and (is_cut or (spread[values] == 1).all())
        if table.height > 2 and (is_apart or blocks.counts_rows(table, name)):
            raise PlackettError(
                f"{table.source}: the column {quoted(name)} does not hold the same items as the "
                "others; name the columns of the ordering, best first, with --columns"
            )
