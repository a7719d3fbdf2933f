"""JSON and JSON Lines.

Polars reads the usual shape, an object for each row. Other shapes, and files with a fault whose
line must be named, go to the standard library's reader.
"""

import io
import json
import re
from contextlib import suppress
from functools import partial
from itertools import islice
from typing import Any

import polars as pl

from plackett.io.formats.json_outline import outline_of
from plackett.io.table.container import FrameCells, Table
from plackett.support.errors import PlackettError

_TWO_DOCUMENTS = re.compile(rb"\s*[{\[][^\n\r]*[}\]][ \t]*[\r\n]\s*[{\[]")
_FILLED_LINE = re.compile(rb"(?m)^[ \t\r]*\S")
_MOST_PADDING = 10_000_000
# Beyond these the standard library is the quicker.
_MOST_FIELDS = 1000
_MOST_LEVELS = 12


def read(text: bytes, name: str) -> Table:
    by_line = bool(_TWO_DOCUMENTS.match(text))
    frame, outline = None, outline_of(text, name)
    padding = outline.n_fields * outline.n_objects - _MOST_PADDING - 20 * outline.n_values
    is_regular = outline.n_fields <= _MOST_FIELDS and outline.depth <= _MOST_LEVELS and padding < 0
    if is_regular and re.match(rb"\s*\{" if by_line else rb"\s*\[\s*\{", text):
        with suppress(pl.exceptions.PolarsError, pl.exceptions.PanicException):
            reader = pl.read_ndjson if by_line else pl.read_json
            frame = reader(io.BytesIO(text), infer_schema_length=None)
    if frame is None or any(map(_holds_printed_lists, frame)):
        frame = _frame_of(_parsed(text, name, by_line), name)
    headers = tuple(header.strip() for header in frame.columns)
    form, place = ("JSON Lines", partial(_line, text)) if by_line else ("JSON", _record)
    return Table(name, form, headers, frame.height, FrameCells(frame), place)


def _holds_printed_lists(column: pl.Series) -> bool:
    """Where a list mixes items and lists of tied items, Polars turns the inner lists into text."""
    return column.dtype == pl.List(pl.String) and column.explode().str.starts_with("[").any()


def _record(row: int) -> str:
    return f"record {row + 1}"


def _line(text: bytes, row: int) -> str:
    found = next(islice(_FILLED_LINE.finditer(text), row, None), None)
    return _record(row) if found is None else "line " + str(text.count(b"\n", 0, found.end()) + 1)


def _parsed(text: bytes, name: str, by_line: bool) -> Any:
    decoder = json.JSONDecoder(parse_int=str, parse_float=str, parse_constant=_constant)
    documents = []
    for before, part in enumerate(text.splitlines() if by_line else [text]):
        try:
            documents += [decoder.decode(part.decode())] if part.strip() else []
        except json.JSONDecodeError as error:
            raise PlackettError(
                f"{name}, line {before + error.lineno}: this is not valid JSON ({error.msg}, at "
                f"character {error.colno}); mend it or export it again"
            ) from error
    return documents if by_line else documents[0]


def _constant(word: str) -> str | None:
    return None if word == "NaN" else word


def _frame_of(document: Any, name: str) -> pl.DataFrame:
    if isinstance(document, dict):
        members = list(document.values())
        tables = [m for m in members if m and isinstance(m, list) and isinstance(m[0], dict | list)]
        if isinstance(document.get("columns"), list) and tables == [document.get("data")]:
            names = list(map(str, document["columns"]))
            if not all(isinstance(row, list) and len(row) == len(names) for row in tables[0]):
                raise _no_table(name)
            document = [dict(zip(names, row, strict=True)) for row in tables[0]]
        elif members and all(isinstance(m, list) and len(m) == len(members[0]) for m in members):
            document = tables[0] if len(members) == 1 and tables else _rows_of(document)
        elif members and all(isinstance(member, dict) for member in members):
            index = dict.fromkeys(key for member in members for key in member)
            _refuse_padding(len(index) * len(members), sum(map(len, members)), name)
            document = [{key: cells.get(row) for key, cells in document.items()} for row in index]
        else:
            document = tables[0] if len(tables) == 1 else [document]
    if isinstance(document, list) and all(isinstance(row, list) for row in document):
        document = [{"ordering": row} for row in document]
    if not isinstance(document, list) or not all(isinstance(row, dict) for row in document):
        raise _no_table(name)
    keys = dict.fromkeys(key for row in document for key in row)
    _refuse_padding(len(keys) * len(document), sum(map(len, document)), name)
    return pl.DataFrame({_text(key): _column([row.get(key) for row in document]) for key in keys})


def _rows_of(columns: dict[str, list[Any]]) -> list[dict[str, Any]]:
    return [dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)]


def _column(cells: list[Any]) -> pl.Series:
    if not any(isinstance(cell, list) for cell in cells):
        return pl.Series([None if cell is None else _text(cell) for cell in cells], dtype=pl.String)
    buckets = [[list(map(_text, _listed(bucket))) for bucket in _listed(cell)] for cell in cells]
    return pl.Series(buckets, dtype=pl.List(pl.List(pl.String)))


def _listed(value: Any) -> list[Any]:
    members = value if isinstance(value, list) else [value]
    return [member for member in members if member is not None]


def _text(value: Any) -> str:
    # JSON can spell half of a surrogate pair, which UTF-8 cannot.
    return value.encode(errors="replace").decode() if isinstance(value, str) else json.dumps(value)


def _refuse_padding(cells: int, filled: int, name: str) -> None:
    if cells > _MOST_PADDING + 4 * filled:
        raise PlackettError(
            f"{name}: the records share so few keys that their table would have {cells:,} cells, "
            f"of which {filled:,} are filled; remove the stray keys, or use the long layout"
        )


def _no_table(name: str) -> PlackettError:
    return PlackettError(
        f'{name} holds no table; expected an object for each row, such as {{"ranking": 1, '
        '"item": "Ash", "rank": 2}, or a list for each ranking'
    )
