"""What a model of raters adds to the report."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import polars as pl

from plackett.reporting.answer import Verdict
from plackett.reporting.page import Addition, Picture
from plackett.reporting.wording import decimals_for

_MOST_ROWS = 30  # of each of several leaderboards


@dataclass(frozen=True)
class Card:
    eyebrow: str
    headline: str
    details: Sequence[str]


@dataclass(frozen=True)
class Listing:
    """A table of text. Its first `labels` columns are set as words, and the rest as numbers."""

    title: str
    caption: str
    header: Sequence[str]
    rows: Sequence[Sequence[object]]
    labels: int = 1


@dataclass(frozen=True, eq=False)
class Board:
    title: str
    table: pl.DataFrame
    unit: str = "Score"


@dataclass(frozen=True, eq=False)
class Findings:
    """What one model has to show."""

    answer: Verdict
    cards: Sequence[Card]
    boards: Sequence[Board]
    listings: Sequence[Listing]
    facts: Sequence[tuple[str, str]]


def rater_sections(findings: Findings, pictures: Sequence[Picture], meaning: str) -> Addition:
    """A lone leaderboard is left to the page, which can sort and search it."""
    boards = findings.boards if len(findings.boards) > 1 else ()
    shown = {"cards": findings.cards, "pictures": pictures, "listings": findings.listings}
    return Addition("raters", shown | {"boards": list(map(_top, boards)), "meaning": meaning})


def _top(board: Board) -> dict[str, Any]:
    rows = board.table.drop_nulls("score").head(_MOST_ROWS)
    return {
        "title": board.title,
        "unit": board.unit,
        "rows": rows.to_dicts(),
        "more": len(board.table) - len(rows),
        "several": rows["component"].n_unique() > 1,
        "has_anchor": "beats_anchor" in rows.columns,
        "has_held": rows["held"].any(),
        "decimals": min(decimals_for(rows["se"], rows["score"]), 2),
    }
