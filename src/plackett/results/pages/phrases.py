"""A result's notes and scale, in words for a reader who did not make the fit."""

from collections.abc import Iterable, Sequence

import polars as pl

from plackett.reporting import wording
from plackett.reporting.wording import Words, clipped
from plackett.support.notes import Note
from plackett.support.text import counted, listing

_ODDS = {
    "log": "a gap of 1 means odds of 2.7 to 1",
    "elo": "a gap of 400 means odds of 10 to 1",
    "share": "twice the share means odds of 2 to 1",
}
_TIES = {"ties-halved": ", with a tie as half a win", "ties-dropped": ", with ties left out"}
_LAYOUTS = {" as pairs,": wording.PAIRS, " as best-worst,": wording.BEST_WORST}
_LONGEST_NAME = 60


def words_for(notes: Iterable[Note]) -> Words:
    """From the notes, since a saved result keeps nothing else about the kind of its data."""
    for note in notes:
        if note.code == "lowest-count-first":
            return wording.GENES
        for layout, words in _LAYOUTS.items():
            if note.code == "read" and layout in note.message:
                return words
    return wording.PLAIN_WORDS


def about_ties(notes: Iterable[Note]) -> str:
    """The end of a sentence about chances, if the ties were not modelled."""
    return next((_TIES[note.code] for note in notes if note.code in _TIES), "")


def meaning(scale: str, notes: Sequence[Note], *, has_ties: bool) -> str:
    words, ties = words_for(notes), about_ties(notes) or ", ties aside" * has_ties
    share = f"The shares split 100% by each {words.item}'s strength. "
    return share * (scale == "share") + f"{words.higher}: {_ODDS[scale]} on {words.outcome}{ties}."


def about_anchor(label: object, value: float, *, several: bool, has_ties: bool) -> str:
    return (
        f" Scores{' of its group' * several} are measured from the anchor, "
        f"{clipped(label, _LONGEST_NAME)}, which is fixed at {value:g}; so an interval is for the "
        f"gap from it{', and the chance of beating it leaves ties aside' * has_ties}."
    )


def plainly(note: Note, table: pl.DataFrame, words: Words) -> str:
    """A warning without the terms of the fit, where it is a common one."""
    if note.code in ("components", "by-component"):  # Its first use comes before any label.
        return note.message.replace("component", "group", 1)
    held = table.filter("held")["item"]
    if note.code != "no-maximum" or held.is_empty():
        return note.message
    return (
        f"The results alone cannot settle the score of {counted(len(held), words.item)}, so an "
        f"assumption does. The table marks {'it' if len(held) == 1 else 'them'} with †: "
        f"{listing(held.to_list(), most=4)}."
    )


def why_apart(table: pl.DataFrame, enough: float, words: Words) -> str:
    scored = table.drop_nulls("component")
    best = pl.col("strength").filter(pl.col("rank") == 1).first().over("component")
    apart, lucky = (
        scored["rank"].null_count(),
        scored.filter(pl.col("rank").is_null(), pl.col("strength") > best),
    )
    if not apart:
        return ""
    text = (
        f"The ranks are among the {counted(len(scored) - apart, words.item)} in at least "
        f"{counted(enough, words.ranking)}. With fewer, a score can be mostly luck, so the other "
        f"{'one is' if apart == 1 else f'{apart:,} are'} listed apart."
    )
    if len(lucky):
        name, count = (
            clipped(lucky["item"][0], _LONGEST_NAME),
            counted(round(lucky["n"][0], 2), words.ranking),
        )
        more = f", as {'does' if len(lucky) == 2 else 'do'} {counted(len(lucky) - 1, 'other')}" * (
            len(lucky) > 1
        )
        text += f" Of those, {name} scores above the first in rank, from {count}{more}."
    return text


def most_expressed(table: pl.DataFrame) -> str:
    lowest = table.drop_nulls("rank").sort("score")["item"].head(3).to_list()
    return f"A high score means low expression. The most expressed are {listing(lowest)}."
