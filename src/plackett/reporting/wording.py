"""Labels and numbers as pages and plots show them."""

import math
from collections.abc import Iterable
from dataclasses import dataclass

import polars as pl

from plackett.support.text import printable

FEW_RANKINGS = 5  # An item seen less often is marked, and is never called the leader.
MISSING = "–"

_MOST_DECIMALS = 6
_NOT_IN_XML = {code: ascii(chr(code))[1:-1] for code in (0xFFFE, 0xFFFF)}


@dataclass(frozen=True)
class Words:
    """What a page calls things, which depends on the kind of data."""

    item: str = "item"
    ranking: str = "ranking"
    board: str = "Leaderboard"
    higher: str = "Higher is better"
    outcome: str = "coming out ahead"  # what the odds are on
    highest: str = "the highest score"
    leads: str = "leads"
    wins: str = "wins"
    beats: str = "beats"


PLAIN_WORDS = Words()
PAIRS = Words(ranking="comparison")
BEST_WORST = Words(
    ranking="answer",
    higher="A higher score means more often picked as best",
    outcome="being picked over the other",
    wins="is picked",
    beats="is picked over",
)
GENES = Words(
    item="gene",
    ranking="cell",
    board="Scores",
    higher="A higher score means lower expression",
    outcome="having the lower count in a cell",
    highest="the lowest expression",
    leads="is the least expressed",
    wins="has the lower count",
    beats="has a lower count than",
)


def percent(share: float | None) -> str:
    """In whole hundredths, but never certain."""
    if share is None:
        return MISSING
    whole = round(100 * share)
    return {0: "<1", 100: ">99"}.get(whole, str(whole))


def clipped(label: object, most: int) -> str:
    """At most this many characters. The end is kept, since versions and dates differ there."""
    text = printable(label).translate(_NOT_IN_XML)
    if len(text) <= most:
        return text
    end = most // 3
    return f"{text[: most - end - 1].rstrip()}…{text[-end:].lstrip()}"


def number(value: float | None, decimals: int) -> str:
    if value is None or not math.isfinite(value):
        return MISSING
    text = f"{value:.3g}" if abs(value) >= 1e12 else f"{value:z,.{decimals}f}"
    return text.replace("-", "−")


def with_error(estimate: float | None, se: float | None) -> tuple[str, str]:
    """A coefficient and its error, however small the units of its column make them."""
    decimals = decimals_for([se], [0, estimate])

    def text(value: float | None) -> str:
        if value and decimals == _MOST_DECIMALS:
            return f"{value:.2e}".replace("-", "−")
        return number(value, decimals)

    return text(estimate), text(se)


def decimals_for(errors: Iterable[float | None], scores: Iterable[float | None]) -> int:
    """Enough for two digits of a typical error, or without errors three of the scores' range."""
    typical = pl.Series(list(errors), dtype=pl.Float64).median()
    if not isinstance(typical, float) or not typical > 0:
        known = [score for score in scores if score is not None and math.isfinite(score)]
        typical = (max(known, default=0) - min(known, default=0)) / 10 or 0.1
    return min(max(1 - math.floor(math.log10(typical)), 0), _MOST_DECIMALS)
