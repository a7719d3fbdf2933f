"""Predictions as users see them, and the cautions that go with them."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

from plackett.results.contrast import HeadToHead
from plackett.support.notes import Note, warn
from plackett.support.types import Label

if TYPE_CHECKING:
    import polars as pl

    from plackett.inference.prediction.field import Prediction

# A result that did not model its ties predicts none, which changes what a win means.
_TIES = {
    "ties-halved": "Ties were counted as half a win, so a win includes half the chance of a tie.",
    "ties-dropped": "Ties were left out, so these chances are for when there is no tie.",
}


def cautions_of(notes: Sequence[Note]) -> list[Note]:
    """What a result's notes mean for its predictions."""
    ties = [Note(note.code, _TIES[note.code]) for note in notes if note.code in _TIES]
    return [note for note in notes if note.warning] + ties


def caution(notes: Iterable[Note]) -> None:
    """A frame has no room for notes, so in Python each is a warning."""
    warn(replace(note, warning=True) for note in notes)


def prediction_table(labels: Sequence[Label], prediction: "Prediction") -> "pl.DataFrame":
    import polars as pl

    items = labels if len(set(map(type, labels))) == 1 else list(map(str, labels))
    names = ("win", "share_first", "expected_rank", "win_outright")
    return pl.DataFrame({"item": items, **{name: getattr(prediction, name) for name in names}})


def head_to_head_of(pair: "Prediction") -> HeadToHead:
    win, loss = pair.win_outright.tolist()
    return HeadToHead(win, float(pair.tie_for_first), loss)
