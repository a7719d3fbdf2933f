"""The first rows of a table, as text and as a notebook's HTML."""

from collections.abc import Sequence
from html import escape

import polars as pl
from rich.cells import cell_len

from plackett.reporting.wording import MISSING, clipped

_ROWS = 10
_WIDTH = 80
_LONGEST_CELL = 28


def _cell(value: object, most: int) -> str:
    if isinstance(value, float):
        return f"{value:z.3f}" if value == 0 or 1e-3 <= abs(value) < 1e9 else f"{value:.2e}"
    if isinstance(value, list):
        value = ", ".join(map(str, value[:most]))
    return MISSING if value is None else clipped(value, most)


def _columns(table: pl.DataFrame, most: int) -> list[tuple[bool, list[str]]]:
    """Whether each column holds numbers, and its name and first cells."""
    columns = []
    for column in table:  # With no expression, so that a forked process can print a result.
        if column.name == "component" and len(set(column.to_list()) - {None}) == 1:
            continue
        cells = column.head(_ROWS).to_list()
        if (column.name, column.dtype) == ("score", pl.Float64):
            # Equal scores differ from 0 by their rounding.
            cells = [score and round(score, 12) for score in cells]
        columns.append((column.dtype.is_numeric(), [_cell(x, most) for x in (column.name, *cells)]))
    return columns


def _rest(rows: int, columns: int = 0) -> str:
    parts = [
        f"{n:,} more {noun}{'s' * (n > 1)}"
        for n, noun in ((rows, "row"), (columns, "column"))
        if n > 0
    ]
    return f"… {' and '.join(parts)} in .table()" if parts else ""


def as_text(table: pl.DataFrame) -> str:
    """Within 80 columns, leaving out those that do not fit."""
    columns, kept, room = _columns(table, _LONGEST_CELL), [], _WIDTH
    for is_number, cells in columns:
        width = max(map(cell_len, cells))
        if width > room:
            break
        room -= width + 2
        paddings = (" " * (width - cell_len(cell)) for cell in cells)
        kept.append([p + c if is_number else c + p for p, c in zip(paddings, cells, strict=True)])
    lines = ["  ".join(row).rstrip() for row in zip(*kept, strict=True)]
    return "\n".join(filter(None, [*lines, _rest(len(table) - _ROWS, len(columns) - len(kept))]))


def as_html(headline: str, warnings: Sequence[str], table: pl.DataFrame | None) -> str:
    parts = [f"<p><strong>{escape(headline)}</strong></p>"]
    look = "border-left:3px solid #d55e00;padding-left:.6em"
    parts += [f'<p style="{look}">{escape(warning)}</p>' for warning in warnings]
    rest = "Too large to preview; see .table()"
    if table is not None:
        columns, rest = _columns(table, 3 * _LONGEST_CELL), _rest(len(table) - _ROWS)
        rows = [
            "".join(
                f'<{tag} style="text-align:{"right" if is_number else "left"}">'
                f"{escape(cells[row])}</{tag}>"
                for is_number, cells in columns
            )
            for row, tag in enumerate(["th", *["td"] * min(len(table), _ROWS)])
        ]
        body = "".join(f"<tr>{row}</tr>" for row in rows[1:])
        parts.append(f"<table><thead><tr>{rows[0]}</tr></thead><tbody>{body}</tbody></table>")
    parts += [f"<p><small>{rest}</small></p>"] * bool(rest)
    # The classes keep a notebook from typesetting a label such as $x$.
    return f'<div class="tex2jax_ignore mathjax_ignore">{"".join(parts)}</div>'
