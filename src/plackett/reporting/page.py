"""The report: one HTML file that asks nothing of the network."""

import base64
import hashlib
from collections.abc import Sequence
from dataclasses import dataclass
from importlib.resources import files
from typing import Any

import jinja2
import polars as pl
from markupsafe import Markup

from plackett.reporting.answer import Verdict
from plackett.reporting.board import listed, parts_of
from plackett.reporting.wording import (
    FEW_RANKINGS,
    PLAIN_WORDS,
    Words,
    clipped,
    decimals_for,
    number,
    percent,
    with_error,
)
from plackett.support.types import Floats

MOST_ROWS = 2000
MOST_TERMS = 200
_LONGEST_LABEL = 200
_LONGEST_NOTE = 2000


@dataclass(frozen=True)
class Picture:
    title: str
    caption: str
    svg: Markup
    is_check: bool = False  # of the fit, so folded away


@dataclass(frozen=True, eq=False)
class Meetings:
    """How two items would fare alone.

    The page's table then has `strength`, `tie` and `reach`. A win, a tie and a loss are as
    exp(gap / 2) : exp(the sum of `tie`) : exp(−gap / 2), where the gap is in `strength`. Its 95%
    interval reaches no further than the hypotenuse of the two values of `reach`.
    """

    caption: str
    title: str  # of the grid
    labels: Sequence[object]
    shares: Floats  # the chance that a row beats a column, if they do not tie
    has_ties: bool


@dataclass(frozen=True, eq=False)
class Addition:
    """More sections: the name of their template, style and script, and what fills the template.

    They follow the leaderboard, except for what the template sets as `opening`.
    """

    name: str
    values: dict[str, Any]


@dataclass(frozen=True, eq=False)
class Page:
    title: str
    version: str
    answer: Verdict
    warnings: Sequence[str]
    table: pl.DataFrame  # with no rows if the addition shows several leaderboards instead
    unit: str  # what a score is called
    meaning: str  # of a gap between two scores
    coefficients: pl.DataFrame  # term, estimate and se
    pictures: Sequence[Picture]
    left_out: str  # what the page lacks for want of the data
    notes: Sequence[str]
    facts: Sequence[tuple[str, str]]
    repeat: str  # what to know before running these two
    command: str
    python: str
    addition: Addition | None = None
    heading: str = ""  # the user's own title
    words: Words = PLAIN_WORDS
    apart: str = ""  # why some rows have no rank
    anchor: object = None
    meetings: Meetings | None = None


def render(page: Page) -> str:
    folder = files("plackett.reporting") / "templates"
    template, css, script = (
        (folder / f"report.{kind}").read_text(encoding="utf-8") for kind in ("html", "css", "js")
    )
    environment = jinja2.Environment(
        autoescape=True, trim_blocks=True, lstrip_blocks=True, undefined=jinja2.StrictUndefined
    )
    environment.filters |= {
        "label": lambda text: clipped(text, _LONGEST_LABEL),
        "note": lambda text: clipped(text, _LONGEST_NOTE),
        "number": number,
        "percent": percent,
    }
    shown, added, opening = listed(page.table, MOST_ROWS), "", ""
    if page.addition is not None:
        more, more_css, more_script = (
            path.read_text(encoding="utf-8") if path.is_file() else ""
            for path in (folder / f"{page.addition.name}.{kind}" for kind in ("html", "css", "js"))
        )
        module = environment.from_string(more).make_module(page.addition.values)
        added, opening = str(module), getattr(module, "opening", "")
        css, script = css + more_css, script + more_script
    ranked = shown.drop_nulls("rank")
    return environment.from_string(template).render(
        page=page,
        added=Markup(added),
        opening=opening,
        words=page.words,
        css=Markup(css),
        script=Markup(script),
        script_hash=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
        parts=parts_of(shown, page.words),
        n_rows=len(shown),
        decimals=decimals_for(ranked["se"], ranked["score"]),
        has_errors=shown["se"].count() > 0,
        has_thin=shown["n"].lt(FEW_RANKINGS).any(),
        has_held=shown["held"].any(),
        few=FEW_RANKINGS,
        has_findings=not all(
            term.startswith("log weight of a tie") for term in page.coefficients["term"]
        ),
        terms=[
            (term, *with_error(estimate, se))
            for term, estimate, se in page.coefficients.head(MOST_TERMS).iter_rows()
        ],
    )
