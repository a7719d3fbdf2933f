"""The report of a model of raters: one HTML file, with the look of a fit's and no script."""

from collections.abc import Sequence
from dataclasses import dataclass
from importlib.resources import files
from typing import Any

import jinja2
import polars as pl
from markupsafe import Markup

from plackett.reporting.answer import Verdict
from plackett.reporting.page import MOST_ROWS, Picture, _with_bars
from plackett.reporting.wording import FEW_RANKINGS, clipped, decimals_for, number

_LONGEST_LABEL, _LONGEST_NOTE = 200, 2000
_LEAST_ROWS = 20  # of each leaderboard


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


@dataclass(frozen=True, eq=False)
class Findings:
    """What one model has to show."""

    answer: Verdict
    cards: Sequence[Card]
    boards: Sequence[Board]
    listings: Sequence[Listing]
    facts: Sequence[tuple[str, str]]


@dataclass(frozen=True, eq=False)
class RatersPage:
    title: str
    version: str
    findings: Findings
    pictures: Sequence[Picture]
    raters: Listing | None
    meaning: str  # of a gap between two scores
    warnings: Sequence[str]
    notes: Sequence[str]
    repeat: str
    command: str
    python: str


def render_raters(page: RatersPage) -> str:
    folder = files("plackett.reporting") / "templates"
    template, css = (
        (folder / name).read_text(encoding="utf-8") for name in ("raters.html", "report.css")
    )
    environment = jinja2.Environment(
        autoescape=True, trim_blocks=True, lstrip_blocks=True, undefined=jinja2.StrictUndefined
    )
    environment.filters |= {
        "label": lambda text: clipped(text, _LONGEST_LABEL),
        "note": lambda text: clipped(text, _LONGEST_NOTE),
        "number": number,
    }
    return environment.from_string(template).render(
        page=page,
        findings=page.findings,
        boards=_shown(page.findings.boards),
        css=Markup(css),
        few=FEW_RANKINGS,
    )


def _shown(boards: Sequence[Board]) -> list[dict[str, Any]]:
    """The first rows of each leaderboard, with all their bars on one scale."""
    most = max(MOST_ROWS // len(boards), _LEAST_ROWS)
    tops = [board.table.drop_nulls("score").head(most) for board in boards]
    every = pl.concat(tops, how="vertical_relaxed")
    rows = iter(_with_bars(every))
    return [
        {
            "title": board.title,
            "rows": [next(rows) for _ in range(len(top))],
            "more": len(board.table) - len(top),
            "several": top["component"].n_unique() > 1,
            "has_spread": "spread" in top.columns,
            "decimals": decimals_for(every["se"], every["score"]),
        }
        for board, top in zip(boards, tops, strict=True)
    ]
