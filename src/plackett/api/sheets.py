"""The files that planning reads besides rankings: a blank sheet, and a list of names."""

import csv
import io
from typing import Any

import polars as pl

from plackett.api.read import read
from plackett.io.sources import as_utf8, load
from plackett.io.tables import read_table
from plackett.rankings.container import Rankings
from plackett.support.errors import PlackettError
from plackett.support.notes import Note
from plackett.support.text import counted

_HEADERS = ("item", "items", "name", "names")


def read_sets(path: str, options: dict[str, Any]) -> Rankings:
    """Rankings; or the sets of a design sheet on which no rank has been filled in."""
    piped = load(path).data if path == "-" else None

    def source() -> Any:
        return path if piped is None else io.BytesIO(piped)

    try:
        return read(source(), **options)
    except PlackettError:
        sheet = _blank_sheet(source(), options)
        if sheet is None:
            raise
    data = read(sheet.with_columns(rank=pl.int_range(1, pl.len() + 1).over("ranking")))
    note = Note("blank-sheet", f"Read a blank design sheet of {counted(len(data), 'set')}.")
    return Rankings(data.items, data._arrays, (note, *data.notes[1:]))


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
    return pl.DataFrame({name: columns[name] for name in ("ranking", "item")})


def read_names(path: str) -> tuple[list[str], tuple[Note, ...]]:
    """The names in a text file, one on each line."""
    source = load(path)
    if source.suffix in ("xlsx", "parquet", "json"):
        raise PlackettError(f"--items: save {source.name} as text, with one name on each line")
    lines = [line.strip() for line in as_utf8(source, None)[0].decode().splitlines()]
    names = [_unquoted(line) for line in lines if line]
    headed = bool(names) and names[0].casefold() in _HEADERS
    text = f"Read {counted(len(names) - headed, 'name')} from {source.name}, one on each line"
    return names[headed:], (Note("item-names", text + ", below a header" * headed + "."),)


def _unquoted(line: str) -> str:
    """A spreadsheet puts a name that holds a comma in quotes."""
    cells = next(csv.reader([line])) if line[0] == line[-1] == '"' and len(line) < 2**16 else []
    return cells[0] if len(cells) == 1 else line
