"""The items that each row lists: in several columns, or all in one cell."""

import ast
import re
from dataclasses import dataclass

import numpy as np
import polars as pl

from plackett.io.layouts.wide import blocks
from plackett.io.table.coding import Coded, as_text, coded, mask
from plackett.io.table.container import Fault, Table, holds_scalars
from plackett.support.errors import PlackettError
from plackett.support.text import quoted
from plackett.support.types import Ints

_QUOTED = r"""'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*\""""
_MEMBER = rf"{_QUOTED}|[^,\s][^,]*"
_BUCKET = rf"[\[({{](?:{_QUOTED}|[^\])}}])*[\])}}]|{_MEMBER}"
_BRACKETED = r"(?s)^[\[({](.*)[\])}]$"
_ARROW = r"\s*(?:-+>|=>|→|≻|>+)\s*"


@dataclass(frozen=True, eq=False)
class Listed:
    """Cells that name items, each at a level in a ranking."""

    owners: Ints
    levels: Ints
    cells: Coded


def listed_in(table: Table, columns: list[str]) -> Listed:
    if len(columns) > 1:
        block = blocks.block_of(table, columns)
        return Listed(block.rows(), block.positions(), block.cells)
    column = table.column(columns[0])
    if holds_scalars(column):
        column = _buckets(as_text(column), table.fault_in(columns[0]))
    frame = pl.DataFrame({"item": column}).with_row_index("row")
    if isinstance(frame["item"].dtype, pl.List | pl.Array):
        frame = frame.explode("item")
    frame = frame.with_row_index("level")
    if isinstance(frame["item"].dtype, pl.List | pl.Array):
        frame = frame.explode("item")
    if not holds_scalars(frame["item"]):
        raise PlackettError(
            f"{table.source}: the column {quoted(columns[0])} holds objects; expected lists"
        )
    frame = frame.with_columns(pl.col("level") - pl.col("level").min().over("row"))
    rows, levels = (frame[part].to_numpy().astype(np.int32) for part in ("row", "level"))
    return Listed(rows, levels, coded(frame["item"]))


def _buckets(text: pl.Series, fault: Fault) -> pl.Series:
    """`A;B;C`, `A > B = C` or `["A", ["B", "C"]]`. Commas and bars are the last resort."""
    if text.str.contains(r"(?s)^(\[.*\]|\(['\"\d].*\))$").all() and _is_list(text):
        return _of_lists(text.str.extract(_BRACKETED))
    counts = {mark: text.str.contains(mark).sum() for mark in (";", _ARROW, r"\|", ",", "<")}
    if counts[_ARROW] > counts[";"]:
        weak = mask(text.str.contains(">=|≥"))
        if weak.any():
            raise fault(weak, "write > between places, and = within a tie")
        buckets = text.str.replace_all(_ARROW, ">").str.split(">")
        return buckets.list.eval(pl.element().str.replace_all(" ~ ", "=").str.split("="))
    mark = ";" if counts[";"] else "|" if counts[r"\|"] >= counts[","] else ","
    if counts["<"] > text.str.contains(mark, literal=True).sum():
        advice = "either end could be the best; write the items best first, as A > B > C"
        raise fault(int(mask(text.str.contains("<")).argmax()), advice)
    if mark == "," and text.str.contains(r"(^|,)\s*\{.*\}").any():
        return _of_lists(text)
    if text.str.contains(r"^1[.)]\s").all():
        text = text.str.replace_all(rf"(^|[{mark}])\s*\d+[.)]\s+", "${1}")
    return text.str.split(mark)


def _is_list(text: pl.Series) -> bool:
    """`[x] A;B [y]` starts and ends as a list does."""
    return not text.str.replace_all(_QUOTED, "").str.contains("[;>|]").any()


def _of_lists(inner: pl.Series) -> pl.Series:
    """Lists as JSON, Python and NumPy print them, without their outer brackets."""
    members = pl.element().str.replace(_BRACKETED, "${1}").str.extract_all(_MEMBER)
    lists = inner.str.extract_all(_BUCKET).list.eval(members)
    cells = lists.explode().explode().unique().drop_nulls()
    quoted = cells.filter(cells.str.contains(f"^(?:{_QUOTED})$")).to_list()
    if not quoted:
        return lists
    unquoted = pl.element().replace(quoted, list(map(_unquoted, quoted)))
    return lists.list.eval(pl.element().list.eval(unquoted))


def _as_python_escape(found: re.Match[str]) -> str:
    """JSON escapes a slash, and Python would warn of a backslash that escapes nothing."""
    if found[1] == "/":
        return "/"
    return found[0] if found[1] in "\\'\"abfnrtvxuUN0123" else "\\" + found[0]


def _unquoted(literal: str) -> str:
    if "\\" not in literal:
        return literal[1:-1]
    try:
        text = ast.literal_eval(re.sub(r"\\(.)", _as_python_escape, literal, flags=re.DOTALL))
    except (SyntaxError, ValueError):
        return literal[1:-1]
    # JSON spells an emoji as two halves.
    return text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
