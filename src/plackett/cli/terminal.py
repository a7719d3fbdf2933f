"""A frame as aligned plain text.

Rich measures wide characters, but its tables are not used: they take about a millisecond a row,
and plain text has no markup for a label to trigger.
"""

import math
import shutil
import textwrap
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from plackett.support.text import printable

if TYPE_CHECKING:
    import polars as pl

_GAP = "  "
_MISSING = "-"
_NARROWEST_TEXT = 12
_MOST_LINES = 4


def terminal_width() -> int:
    return max(shutil.get_terminal_size().columns, 40)


def _width(text: str) -> int:
    if text.isascii():
        return len(text)
    from rich.cells import cell_len

    return cell_len(text)


def _numbers(values: Sequence[float | None]) -> list[str]:
    """One count of decimals for a whole column, so that the points line up."""
    finite = [value for value in values if value is not None and math.isfinite(value)]
    largest = max(map(abs, finite), default=0)
    if largest >= 1e12 or 0 < largest < 1e-3:
        style = ".2e"
    elif largest >= 1 and all(value == round(value) for value in finite):
        style = "z.0f"
    else:
        style = "z.1f" if largest >= 100 else "z.3f" if largest >= 0.1 else "z.4f"
    return [
        _MISSING if value is None or math.isnan(value) else format(value, style) for value in values
    ]


def _in_own_units(values: Sequence[float | None]) -> list[str]:
    return [_MISSING if value is None else f"{value:z.4g}" for value in values]


def _text(value: Any) -> str:
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, list):
        return ", ".join(map(_text, value))
    return _MISSING if value is None else printable(value)


def _folded(text: str, width: int) -> list[str]:
    """The text in lines of this width. A very long one keeps its start and its end."""
    if _width(text) <= width:
        return [text]
    from rich.cells import chop_cells

    lines = [""]
    for word in filter(None, text.split(" ")):
        longer = f"{lines[-1]} {word}" if lines[-1] else word
        if _width(longer) <= width:
            lines[-1] = longer
        else:
            lines[len(lines) - (not lines[-1]) :] = chop_cells(word, width)
    return lines if len(lines) <= _MOST_LINES else [*lines[: _MOST_LINES - 2], "…", lines[-1]]


def _fitted(widths: list[int], foldable: list[int], room: int) -> list[int]:
    """Narrow the widest columns of text until the table fits. Numbers are never cut."""
    widths = [min(width, room) for width in widths]
    while sum(widths) > room and foldable:
        widest = max(foldable, key=widths.__getitem__)
        if widths[widest] <= _NARROWEST_TEXT:
            break
        widths[widest] -= 1
    return widths


def render(
    frame: "pl.DataFrame", *, headline: str = "", width: int | None = None, own_units: bool = False
) -> str:
    """The table, under its headline, within the terminal's width where the numbers allow.

    With `own_units` each row has units of its own, so no count of decimals suits a whole column.
    """
    numbers = _in_own_units if own_units else _numbers
    width = width or terminal_width()
    columns, foldable = [], []
    for index, column in enumerate(frame):
        # Equal scores differ from 0 by their rounding.
        is_score = column.name == "score" and column.dtype.is_float()
        values = (column.round(12) if is_score else column).to_list()
        cells = numbers(values) if column.dtype.is_float() else list(map(_text, values))
        columns.append([printable(column.name), *cells])
        if not column.dtype.is_numeric():
            foldable.append(index)
    natural = [max(1, *map(_width, cells)) for cells in columns]
    least = sum(min(w, 2 * _NARROWEST_TEXT) if i in foldable else w for i, w in enumerate(natural))
    gap = _GAP if least + len(_GAP) * (len(columns) - 1) <= width else " "
    widths = _fitted(natural, foldable, width - len(gap) * (len(columns) - 1))

    def lines_of(row: Sequence[str]) -> list[str]:
        for index in foldable:
            if max(map(_width, row[index].split(" "))) > widths[index]:
                # Rather than break a word, the text runs on and the later cells take the next line.
                start = sum(widths[:index]) + len(gap) * index
                blanks = [""] * len(row)
                before = lines_of([*row[:index], *blanks[index:]])
                after = lines_of([*blanks[: index + 1], *row[index + 1 :]])
                if start + max(map(_width, row[index].split(" "))) > width:
                    start = 0
                first, *more = _folded(row[index], width - start)
                if start:
                    last = before.pop()
                    first = last + " " * (start - _width(last)) + first
                return list(
                    filter(None, [*before, first, *(" " * start + part for part in more), *after])
                )
        folded = [_folded(cell, room) for cell, room in zip(row, widths, strict=True)]
        lines = []
        for line in range(max(map(len, folded))):
            cells = []
            for index, parts in enumerate(folded):
                part = parts[line] if line < len(parts) else ""
                padding = " " * (widths[index] - _width(part))
                cells.append(part + padding if index in foldable else padding + part)
            lines.append(gap.join(cells).rstrip())
        return lines

    lines = (
        [*textwrap.wrap(printable(headline), width, break_on_hyphens=False), ""] if headline else []
    )
    for number, row in enumerate(zip(*columns, strict=True)):
        lines += lines_of(row)
        if number == 0:
            lines.append(gap.join("-" * room for room in widths))
    return "\n".join(lines) + "\n"
