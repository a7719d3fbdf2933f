"""The forms in which `plackett.simulate` takes scores, sets and tie weights."""

import math
from collections.abc import Iterable, Mapping, Set
from numbers import Real
from typing import Any

import numpy as np

from plackett.models.davidson.likelihood import MAX_TIE
from plackett.rankings.arrays import MAX_LISTED_ENTRIES, RankingArrays
from plackett.rankings.container import Rankings, require_rankings
from plackett.rankings.orderings import checked_label
from plackett.support.errors import PlackettError
from plackett.support.limits import MAX_ITEMS, refuse_above
from plackett.support.options import whole_number
from plackett.support.text import quoted
from plackett.support.types import Floats, Ints, Label

MAX_VALUE = 1e6


def checked_value(name: str, value: object) -> float:
    if isinstance(value, Real) and not isinstance(value, bool) and abs(float(value)) <= MAX_VALUE:
        return float(value)
    raise PlackettError(f"{name} is {quoted(value)}; expected a number within ±{MAX_VALUE:,.0f}")


def checked_log_tie(log_tie: Any) -> dict[int, float]:
    if not isinstance(log_tie, Mapping):
        raise PlackettError(
            f"--log-tie is {quoted(log_tie)}; expected a log weight for each size, as {{2: -0.5}}"
        )
    checked = {}
    for key, value in log_tie.items():
        # Sizes are text in JSON.
        number = int(key) if isinstance(key, str) and key.isdecimal() and len(key) < 10 else key
        size = whole_number("a size in --log-tie", number, least=2, most=MAX_TIE)
        if not (isinstance(value, Real) and float(value) == -math.inf):
            checked[size] = checked_value(f"--log-tie for ties of {size}", value)
    return checked


def labelled_scores(scores: Any, sets: Any) -> tuple[tuple[Label, ...], Floats]:
    """Labels and scores. A score may be NaN, as a fit's is for an item that took no part."""
    labels: tuple[Label, ...] | None = None
    if callable(getattr(scores, "items", None)) and not hasattr(scores, "columns"):
        pairs = list(scores.items())
        labels, scores = tuple(checked_label(k, "scores") for k, _ in pairs), [v for _, v in pairs]
        if len(set(map(type, labels))) > 1 or len(set(labels)) < len(labels):
            raise PlackettError("scores must have distinct labels: all text, or all integers")
    try:
        values = np.array(scores, np.float64)
    except (TypeError, ValueError):
        values = np.empty(0)
    if values.ndim != 1 or len(values) == 0:
        raise PlackettError(
            f"scores is {quoted(scores)}; expected a fit, an array of numbers, or a mapping from "
            "labels to numbers"
        )
    refuse_above(MAX_ITEMS, len(values), "items")
    if labels is None:
        named = getattr(sets, "items", None)
        follows = isinstance(named, tuple) and len(named) == len(values)
        labels = sets.items if follows else tuple(range(len(values)))
    for item in np.flatnonzero(np.abs(values) > MAX_VALUE)[:1]:
        checked_value(f"the score of {quoted(labels[item])}", float(values[item]))
    return labels, values


def _as_rankings(sets: Any) -> Rankings:
    if isinstance(sets, Rankings):
        return sets
    sets = getattr(sets, "sets", sets)
    if (
        isinstance(sets, str | Mapping)
        or hasattr(sets, "columns")
        or not isinstance(sets, Iterable)
    ):
        raise PlackettError(
            f"sets is a {type(sets).__name__}; expected lists of labels, a design or Rankings"
        )
    if not isinstance(sets, np.ndarray):
        sets = [sorted(set_, key=str) if isinstance(set_, Set) else set_ for set_ in sets]
    return Rankings.from_orderings(sets)


def sets_over(
    labels: tuple[Label, ...], values: Floats, sets: Any
) -> tuple[RankingArrays, Ints | None]:
    """A set for each ranking to be drawn, over these labels; and any slots of their own."""
    data = require_rankings(_as_rankings(sets))
    arrays = data._arrays.with_everything_listed(purpose="a simulation")
    slots = data._slots if arrays is data._arrays else None
    if (arrays.weights != 1).any():
        copies = copies_of(arrays)
        slots = None if slots is None else slots[arrays.positions(copies)]
        arrays = arrays.take(copies)
    index = {label: code for code, label in enumerate(labels)}
    codes = np.array([index.get(label, -1) for label in data.items], np.int32)
    scored = np.append(~np.isnan(values), False)[codes]
    for entry in np.flatnonzero(~scored[arrays.entries])[:1]:
        label = data.items[arrays.entries[entry]]
        kind = "text" if isinstance(labels[0], str) else "integers"
        hint = "" if type(label) is type(labels[0]) else f" (the scores' labels are {kind})"
        raise PlackettError(
            f"set {arrays.owners()[entry] + 1}: {quoted(label)} has no score{hint}; give it one, "
            "or leave it out of the sets"
        )
    return RankingArrays.strict(len(labels), arrays.offsets, codes[arrays.entries]), slots


def copies_of(arrays: RankingArrays) -> Ints:
    """Each ranking's number, as often as its weight says."""
    for ranking in np.flatnonzero(arrays.weights % 1)[:1]:
        raise PlackettError(
            f"ranking {ranking + 1}: weight is {arrays.weights[ranking]:g}; a simulation draws "
            "one ranking for each copy of a set, so give whole weights"
        )
    entries = float((arrays.weights * arrays.full_sizes()).sum())
    refuse_above(MAX_LISTED_ENTRIES, entries, "entries", where="a simulation of every copy")
    if entries == 0:
        raise PlackettError("every set has weight 0, so there is nothing to simulate")
    return np.repeat(np.arange(len(arrays)), arrays.weights.astype(np.int64))
