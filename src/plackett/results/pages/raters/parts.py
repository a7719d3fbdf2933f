"""What the reports of raters have in common."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import partial

import numpy as np
import polars as pl
from matplotlib.axes import Axes

from plackett.reporting.answer import Verdict, answer
from plackett.reporting.page import MOST_ROWS
from plackett.reporting.plots import rater_plots
from plackett.reporting.raters_page import Listing
from plackett.reporting.wording import clipped
from plackett.results.pages.report import _INTERVALS
from plackett.results.raters.base import RaterResult
from plackett.support.text import listing

TOP = 25
_LONGEST_NAME = 40
_CLEAR_GAP = 3.0  # in standard errors, since the largest of many gaps is the one that is named
# After any of these warnings the intervals may be too narrow, so no one is said to lead.
_DOUBTS = frozenset(
    "doubtful-weights few-answers few-clusters opposed-camps reliability-limit small-segments "  # noqa: SIM905
    "thin-items unused-cluster unused-rater weak-segments".split()
)


@dataclass(frozen=True)
class Drawing:
    title: str
    caption: str
    height: float  # in inches
    draw: Callable[[Axes], Axes]


def name_of(label: object) -> str:
    name = clipped(label, _LONGEST_NAME)
    return f"item {name}" if name.isdigit() else name


def shown(result: RaterResult, table: pl.DataFrame) -> pl.DataFrame:
    """Errors mean nothing away from the maximum."""
    blanks = [pl.lit(None, pl.Float64).alias(name) for name in _INTERVALS if name in table]
    return table if result.converged else table.with_columns(blanks)


def has_sound_errors(result: RaterResult) -> bool:
    return not _DOUBTS & {note.code for note in result.notes if note.warning}


def verdict(result: RaterResult, table: pl.DataFrame, basis: str = "") -> Verdict:
    return answer(
        table, converged=result.converged, sound_errors=has_sound_errors(result), basis=basis
    )


def _by_group(result: RaterResult, column: str) -> np.ndarray:
    """A row for each item and a column for each leaderboard; NaN outside its main component."""
    columns = []
    for board in result._boards.values():
        values = dict(board.table().filter(component=1).select("item", column).iter_rows())
        columns.append([values.get(item) for item in result.items])
    return np.array(columns, np.float64).T


def side_by_side(result: RaterResult, noun: str, shares: Mapping[int, float]) -> Drawing:
    """The items that do best in some group, in the order of their mean."""
    scores = _by_group(result, "score")
    scored = np.flatnonzero(~np.isnan(scores).all(axis=1))
    chosen = scored[np.argsort(-np.nanmax(scores[scored], axis=1), kind="stable")[:TOP]]
    chosen = chosen[np.argsort(-np.nan_to_num(scores[chosen]) @ list(shares.values()))]
    prefix = f"{noun} " * (len(shares) <= 3 or (len(noun) <= 4 and len(shares) <= 5))
    draw = partial(
        rater_plots.side_by_side,
        [result.items[item] for item in chosen],
        [f"{prefix}{number}\n{share:.0%}" for number, share in shares.items()],
        scores[chosen],
        caption=f"{len(chosen)} of {len(result.items):,} items" * (len(chosen) < len(result.items)),
    )
    caption = f"A column for each {noun}, under its share of the raters. Its highest score is bold."
    return Drawing("Side by side", caption, 1.1 + 0.25 * len(chosen), draw)


def characters(result: RaterResult, shares: Mapping[int, float]) -> list[list[str]]:
    """For each leaderboard, its leader and what clearly sets it apart from the others."""
    scores, errors = _by_group(result, "score"), _by_group(result, "se")
    sentences = []
    for column, board in enumerate(result._boards.values()):
        words = [verdict(result, board.table()).headline + "."]
        others = np.array(list(shares.values())) * (np.arange(len(shares)) != column)
        if others.any() and has_sound_errors(result) and result.converged:
            others /= others.sum()
            gaps = scores[:, column] - scores @ others
            clear = abs(gaps) > _CLEAR_GAP * np.sqrt(errors[:, column] ** 2 + errors**2 @ others**2)
            for sign, how in ((1, "higher"), (-1, "lower")):
                order = [at for at in np.argsort(-sign * gaps) if clear[at] and sign * gaps[at] > 0]
                if names := [name_of(result.items[at]) for at in order[:3]]:
                    words.append(f"Puts {listing(names)} {how} than the other raters do.")
        sentences.append(words)
    return sentences


def rater_listing(caption: str, header: list[str], rows: pl.DataFrame, cells: Callable) -> Listing:
    if len(rows) > MOST_ROWS:
        caption += f" These are the first {MOST_ROWS:,} of {len(rows):,}; --rater-table has all."
    shown_rows = [cells(*row) for row in rows.head(MOST_ROWS).iter_rows()]
    return Listing("The raters", caption, ["Rater", *header], shown_rows)
