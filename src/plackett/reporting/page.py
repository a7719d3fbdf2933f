"""The report: one HTML file that asks nothing of the network."""

import base64
import hashlib
from collections.abc import Sequence
from dataclasses import dataclass
from importlib.resources import files
from typing import Any

import jinja2
import numpy as np
import polars as pl
from markupsafe import Markup

from plackett.reporting.answer import Verdict
from plackett.reporting.wording import FEW_RANKINGS, clipped, decimals_for, number, with_error

MOST_ROWS = 2000
MOST_TERMS = 200
_LONGEST_LABEL = 200
_LONGEST_NOTE = 2000


@dataclass(frozen=True)
class Picture:
    title: str
    caption: str
    svg: Markup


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
    }
    shown, added, opening = _listed(page.table), "", ""
    if page.addition is not None:
        more, more_css, more_script = (
            path.read_text(encoding="utf-8") if path.is_file() else ""
            for path in (folder / f"{page.addition.name}.{kind}" for kind in ("html", "css", "js"))
        )
        module = environment.from_string(more).make_module(page.addition.values)
        added, opening = str(module), getattr(module, "opening", "")
        css, script = css + more_css, script + more_script
    return environment.from_string(template).render(
        page=page,
        added=Markup(added),
        opening=opening,
        css=Markup(css),
        script=Markup(script),
        script_hash=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
        rows=_with_bars(shown),
        decimals=decimals_for(shown["se"], shown["score"]),
        several=page.table["component"].drop_nulls().n_unique() > 1,
        has_errors=shown["se"].count() > 0,
        has_thin=shown["n"].lt(FEW_RANKINGS).any(),
        has_held=shown["held"].any(),
        few=FEW_RANKINGS,
        terms=[
            (term, *with_error(estimate, se))
            for term, estimate, se in page.coefficients.head(MOST_TERMS).iter_rows()
        ],
    )


def _listed(table: pl.DataFrame) -> pl.DataFrame:
    """The first rows, but with the top of each of the largest components, in the table's order."""
    place = pl.int_range(pl.len()).over("component")
    leading = ((pl.col("component") <= 10) & (place < 20)).fill_null(False)
    ordered = table.with_row_index().sort(~leading, "index")
    return ordered.head(MOST_ROWS).sort("index")


def _with_bars(rows: pl.DataFrame) -> list[dict[str, Any]]:
    """Each row, with where its interval and score lie on a bar, in hundredths of its width."""
    values = rows.select(pl.col("lower", "score", "upper").fill_null(pl.col("score"))).to_numpy()
    known = values[np.isfinite(values)]
    least, most = (known.min(), known.max()) if len(known) else (0, 0)
    places = np.nan_to_num(100 * (values - least) / (most - least or 1)).round(3).tolist()
    return [row | {"bar": bar} for row, bar in zip(rows.to_dicts(), places, strict=True)]
