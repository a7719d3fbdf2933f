"""Chess games in PGN: a row for each game, and a column for each tag. The moves are not read."""

from functools import partial

import polars as pl

from plackett.io.formats.sources import lines_of
from plackett.io.table.container import FrameCells, Table
from plackett.support.errors import PlackettError

# Tags may share a line, with each other or with the moves. A comment takes a line of its own.
_PART = r'\[\w+\s+"(?:[^"\\]|\\.|"[^\]])*"\s*\]|\S[^\[]*'
_TAG = r'^\[(?<tag>\w+)\s+"(?<value>.*)"\s*\]$'
_NEEDED = ("White", "Black", "Result")
_MOST_TAGS = 50


def read(text: bytes, name: str) -> Table:
    tag, value = pl.col("tag"), pl.col("value")
    has_tag = pl.col("text").str.contains(r'\[\w+\s+"')
    # Where games have no moves between them, a game ends as one of its tags comes again.
    repeats = pl.int_range(pl.len()).over("run", "tag") * tag.is_in(["Event", *_NEEDED])
    tags = (
        lines_of(text)
        .filter(~pl.col("text").str.contains("^[;%]"))
        .with_columns(text=pl.when(has_tag).then("text").otherwise(pl.lit("moves")))
        .with_columns(pl.col("text").str.extract_all(_PART))
        .explode("text")
        .select("line", pl.col("text").str.extract_groups(_TAG).struct.unnest())
        .with_columns(run=tag.is_null().cum_sum())
        .drop_nulls("tag")
        .with_columns(value.str.replace_all(r'\\(["\\])', "${1}").replace("?", None), again=repeats)
        .with_columns(game=pl.struct("run", pl.col("again").cum_max().over("run")).rle_id())
    )
    found = tags["tag"].unique(maintain_order=True).to_list()
    if not set(_NEEDED).issubset(found):
        raise PlackettError(
            f"{name} is PGN with no game; expected the tags White, Black and Result"
        )
    headers = tuple(dict.fromkeys([*found[:_MOST_TAGS], *_NEEDED]))
    cells = (value.filter(tag == header).first().alias(f"[{header}]") for header in headers)
    games = tags.group_by("game", maintain_order=True).agg(pl.col("line").first(), *cells)
    lines, frame = games["line"], games.drop("game", "line")
    return Table(name, "PGN", headers, len(frame), FrameCells(frame), partial(_line, lines))


def _line(lines: pl.Series, row: int) -> str:
    return f"line {lines[row]}"
