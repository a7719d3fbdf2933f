"""The files that planning reads besides rankings: a design, and a list of names."""

import csv
import io
import json
import re
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

import polars as pl

from plackett.api.read import read
from plackett.io.formats.opening import read_table
from plackett.io.formats.sources import as_utf8, load
from plackett.io.side_tables.fields import read_field
from plackett.rankings.container import Rankings, require_rankings
from plackett.support.errors import PlackettError
from plackett.support.notes import Note
from plackett.support.text import counted, listing

_HEADERS = ("item", "items", "name", "names")
_TABLE_SUFFIXES = ("csv", "tsv", "xlsx", "parquet", "json")


def read_sets(path: str, options: dict[str, Any]) -> Rankings:
    """Rankings; or the sets of a design, as JSON or as a sheet with no rank filled in."""
    held = load(path).data if path == "-" or Path(path).suffix.lower() == ".json" else None
    if held is not None and not any(options.values()) and (sets := _json_sets(held)):
        note = Note("blank-sheet", f"Read a design of {counted(len(sets), 'set')}.")
        return replace(Rankings.from_orderings(sets), notes=(note,))

    def source() -> Any:
        return io.BytesIO(held or b"") if path == "-" else path

    try:
        data = read(source(), **options)
    except PlackettError:
        sheet = _blank_sheet(source(), options)
        if sheet is None:
            raise
    else:
        return require_rankings(data, teams=True)
    data = read(sheet.with_columns(rank=pl.int_range(1, pl.len() + 1).over("ranking")))
    note = Note("blank-sheet", f"Read a blank design sheet of {counted(len(data), 'set')}.")
    return replace(data, notes=(note, *data.notes[1:]))


def _json_sets(text: bytes) -> list[Any] | None:
    if b'"predicted_rmse"' in text:
        with suppress(ValueError, RecursionError, KeyError, TypeError):
            return list(json.loads(text)["sets"])
    return None


def _blank_sheet(source: Any, options: dict[str, Any]) -> pl.DataFrame | None:
    form = {name: options.get(name) for name in ("sheet", "encoding")}
    if any(value for name, value in options.items() if name not in form):
        return None
    try:
        frame = read_table(source, **form).frame
    except PlackettError:
        return None
    columns = {name.strip().casefold(): frame[name] for name in frame.columns}
    if not {"ranking", "slot", "item"} <= set(columns):
        return None
    if "rank" in columns and columns["rank"].count():
        return None
    return pl.DataFrame(columns)


def read_names(path: str) -> tuple[list[str], Note]:
    """The names in a table's column of items, or in a text file with one on each line."""
    source: Any = load(path)
    lines = []
    if source.suffix not in _TABLE_SUFFIXES:
        lines = as_utf8(source, None)[0].decode().splitlines()
    names = [_unquoted(line.strip()) for line in lines if line.strip()]
    if source.suffix in _TABLE_SUFFIXES or (names and _heads_a_table(names[0])):
        names = read_field(source, _is_name, ()).items
    elif names and not _is_name(names[0]):
        del names[0]
    text = f"Read {counted(len(names), 'name')} from {source.name}"
    return names, Note("item-names", f"{text}: {listing(names)}." if names else f"{text}.")


def _is_name(cell: str) -> bool:
    return cell.strip('" ').casefold() not in _HEADERS


def _heads_a_table(line: str) -> bool:
    cells = re.split("[,;\t]", line)
    return len(cells) > 1 and not all(map(_is_name, cells))


def _unquoted(line: str) -> str:
    """A spreadsheet puts a name that holds a comma in quotes."""
    cells = next(csv.reader([line])) if line[0] == line[-1] == '"' and len(line) < 2**16 else []
    return cells[0] if len(cells) == 1 else line
