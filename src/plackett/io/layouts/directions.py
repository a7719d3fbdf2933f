"""Signs that a column's numbers were read the wrong way up."""

import re
from collections.abc import Sequence

import polars as pl

from plackett.io.table import names
from plackett.io.table.coding import Coded, as_text, folded
from plackett.io.table.container import Table
from plackett.io.table.values import CLOCK
from plackett.support.notes import Note

_COSTS = re.compile(
    r"(?i)(?<![a-z])(time|seconds|duration|runtime|latency|err|errors?|loss|r?mse|mae|mape|wer|cer|"
    r"fid|perplexity|ppl|cost|penalty|strokes|to.?par|rank|position|place)(?![a-z])|↓"
)
_GAINS = re.compile(r"(?i)(?<![a-z])(acc|accuracy|f1|auc|precision|recall|bleu|reward)(?![a-z])|↑")
_TALLIES = re.compile(r"(?i)(?<![a-z])(pts|points|score|rating|stars|votes|wins|goals)(?![a-z])")
_MEASURES = re.compile("(?i)metric|measure|criteri|statistic|task|benchmark|^$")
_SAMPLE_VALUES = 1000


def is_cost(name: str) -> bool:
    return bool(_COSTS.search(name)) and "↑" not in name


def is_gain(name: str) -> bool:
    return bool(_GAINS.search(name)) and not is_cost(name)


def spelling(values: pl.Series) -> str:
    """What the scores look like, if that is something in which the lowest wins."""
    if values.dtype != pl.String:
        return ""
    text = folded(values.head(_SAMPLE_VALUES))
    if text.str.contains(CLOCK).any():
        return "times"
    over, under = (text.str.contains(sign).any() for sign in (r"^\+\d+$", r"^[-−–]\d+$"))
    return "golf's scores to par" * (over + under + (text == "e").any() > 1)


def doubts(table: Table, columns: Sequence[str], cells: Coded, *, by_name: bool) -> list[Note]:
    """For scores that were all read as higher being better. Columns may be named after items."""
    if looks := spelling(cells.values):
        message = f"A higher score was read as better, but these look like {looks}"
    elif by_name and any(
        is_cost(table.header(name)) or table.column(name).dtype == pl.Duration for name in columns
    ):
        message = f"A higher {names.columns_listing(columns, 'or')} was read as better"
    else:
        return []
    message += ". If the lowest wins, add --lower-is-better."
    return [Note("doubtful-direction", message, warning=True)]


def rank_doubts(table: Table, name: str) -> list[Note]:
    """For places that were read from a column named as points are."""
    header = table.header(name)
    if is_cost(header) or not (is_gain(header) or _TALLIES.search(header)):
        return []
    message = (
        f"A lower {names.columns_listing([name])} was read as better, as a place is. If the "
        f"highest wins, use {names.offer(table, score=[name])}."
    )
    return [Note("doubtful-direction", message, warning=True)]


def measure_doubts(table: Table, name: str, lower: bool) -> list[Note]:
    """For a column that names each ranking after what it measures, as `accuracy` and `error`."""
    if not _MEASURES.search(table.header(name)) or table.column(name).dtype != pl.String:
        return []
    rankings = as_text(table.coded(name).values.head(_SAMPLE_VALUES)).drop_nulls().sort()
    opposed = list(filter(is_gain if lower else is_cost, rankings))
    if not opposed:
        return []
    advice = "negate those scores"
    if len(opposed) == len(rankings):
        advice = f"{'leave out' if lower else 'add'} --lower-is-better"
    message = (
        f"A {'lower' if lower else 'higher'} score was read as better in "
        f"{names.columns_listing(opposed)}. If it is worse there, {advice}."
    )
    return [Note("doubtful-direction", message, warning=True)]
