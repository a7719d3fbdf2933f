"""A whole ordering in one cell of text."""

import ast
import warnings

import polars as pl

from plackett.io.table import names
from plackett.io.table.coding import mask
from plackett.io.table.values import Fault
from plackett.support.notes import Note

_QUOTED = r"""'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*\""""
_MEMBER = rf"{_QUOTED}|[^,\s][^,]*"
_BUCKET = rf"[\[({{](?:{_QUOTED}|[^\])}}])*[\])}}]|{_MEMBER}"
_BRACKETED = r"(?s)^[\[({](.*)[\])}]$"
_ARROW = r"\s*(?:-+>|=>|→|≻|>+)\s*"


def buckets_of(text: pl.Series, fault: Fault) -> pl.Series:
    """`A;B;C`, `A > B = C` or `["A", ["B", "C"]]`. Commas and bars are the last resort."""
    if text.str.contains(r"(?s)^(\[.*\]|\(['\"\d].*\))$").all() and _is_list(text):
        return _of_lists(text.str.extract(_BRACKETED))
    counts = {mark: text.str.contains(mark).sum() for mark in (";", _ARROW, r"\|", ",", "<")}
    if counts[_ARROW] > counts[";"]:
        weak = mask(text.str.contains(">=|≥"))
        if weak.any():
            raise fault(int(weak.argmax()), "write > between places, and = within a tie")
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


def _unquoted(literal: str) -> str:
    if "\\" not in literal:
        return literal[1:-1]
    try:
        with warnings.catch_warnings(action="ignore"):
            text = ast.literal_eval(literal.replace("\\/", "/"))
    except (SyntaxError, ValueError):
        return literal[1:-1]
    # JSON spells an emoji as two halves.
    return text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")


def joined_labels(items: pl.Series) -> list[Note]:
    """A cell such as `B=C` is one item, though its writer may have meant a tie."""
    if items.dtype != pl.String:
        return []
    joined = items.filter(items.str.contains("[=~|;]"))
    parts = joined.str.replace_all(r"\s*[=~|;]\s*", "=").str.split("=")
    found = joined.filter(parts.list.eval(pl.element().is_in(items.implode())).list.all())
    if found.is_empty():
        return []
    message = (
        f"Read each of {names.columns_listing(found.head(100).to_list(), most=4)} as one item, "
        "though its parts are items too. Write a ranking with a tie in one cell, as A > B = C."
    )
    return [Note("doubtful-item", message, warning=True)]
