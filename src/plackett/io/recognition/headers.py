"""Whether the first row of a file is its header or its first row of data."""

from dataclasses import replace

import polars as pl

from plackett.io.options import Options
from plackett.io.recognition.layout import layout_module
from plackett.io.table import names
from plackett.io.table.coding import as_text
from plackett.io.table.container import Table
from plackett.io.table.values import looks_numeric
from plackett.support.notes import Note

_SAMPLE_ROWS = 100_000
_SCORES = ("left_score", "right_score", "left_wins", "right_wins", "tied")


def with_true_header(table: Table, options: Options) -> Table:
    whole = _with_true_header(table, str(options.layout), options)
    return table if whole is table else replace(whole, codebook=table.codebook)


def _with_true_header(table: Table, layout: str, options: Options) -> Table:
    if not table.headers or table.headless is None:
        return table
    if layout == "orderings":
        return layout_module(layout).without_false_header(table)
    if layout == "matrix":
        is_data = layout_module(layout).has_no_header(table)
    else:
        is_data = layout in ("long", "pairs") and _header_is_data(table, options)
    if not is_data:
        return table
    titles = table.headless(0).height - table.height - 1
    whole = table.headless(max(titles, 0))
    message = f"The file has no header: its data start at {whole.place(0)}."
    return replace(whole, form=table.form, notes=(*whole.notes, Note("no-header", message)))


def _header_is_data(table: Table, options: Options) -> bool:
    """Only where the options name columns by position, and the row holds no usual names."""
    positions = {}
    for option in ("item", "rank", "score", "left", "right", "winner", "loser", *_SCORES):
        if (given := getattr(options, option)) is not None:
            if str(given) not in map(str, range(1, len(table.headers) + 1)):
                return False
            positions[option] = int(given) - 1
    counting = [tuple(str(at + base) for at in range(len(table.headers))) for base in (0, 1)]
    if table.headers in counting or sum(map(names.is_known, table.headers)) > 1:
        return False

    def recurs(*options: str) -> bool:
        chosen = [positions[option] for option in options if option in positions]
        headers = [table.headers[at] for at in chosen]
        columns = (table.column(table.names[at]).head(_SAMPLE_ROWS) for at in chosen)
        return any(as_text(column).is_in(headers).any() for column in columns)

    outcomes = [table.headers[positions[o]] for o in ("rank", "score", *_SCORES) if o in positions]
    sides = ("winner", "loser") if "loser" in positions else ("left", "right")
    is_numeric = looks_numeric(pl.Series(outcomes, dtype=pl.String)).any()
    return bool(is_numeric) or recurs("item") or recurs(*sides)
