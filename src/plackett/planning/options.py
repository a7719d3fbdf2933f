"""Checks of the options that the planning verbs share."""

import unicodedata
from collections import Counter
from collections.abc import Iterable, Mapping, Set
from numbers import Integral
from typing import Any

from plackett.rankings.orderings import checked_label
from plackett.support.errors import PlackettError
from plackett.support.limits import MAX_ITEMS, refuse_above
from plackett.support.options import positive_number, whole_number
from plackett.support.text import quoted
from plackett.support.types import Label

MAX_SET_SIZE = 10_000
MAX_PLANNED_ENTRIES = 10_000_000
MAX_SPREAD = 5
TARGET_RANGE = (1e-4, 100)


def one_or_more(name: str, values: Any) -> list[Any]:
    """A list, from one value or from several."""
    single = isinstance(values, str | bytes | Mapping) or not isinstance(values, Iterable)
    listed = [values] if single or getattr(values, "ndim", 1) == 0 else list(values)
    if not listed:
        raise PlackettError(f"{name} is empty; give at least one value")
    return listed


def labels_of(items: Any, *, least: int = 2, flag: str = "--items") -> tuple[Label, ...]:
    """Names as they are, or for a count the integers from 0."""
    if isinstance(items, Integral):
        return tuple(range(whole_number(flag, items, least=least, most=MAX_ITEMS)))
    if hasattr(items, "columns"):
        raise PlackettError(f"{flag} is a frame; give the one column that holds the names")
    is_listed = isinstance(items, Iterable) and getattr(items, "ndim", 1) == 1
    if isinstance(items, str | bytes) or not is_listed:
        raise PlackettError(f"{flag} is {quoted(items)}; expected a count or a list of names")
    labels = [checked_label(item, flag) for item in items]
    refuse_above(MAX_ITEMS, len(labels), "items")
    if len(labels) < least:
        named = f"only {quoted(labels[0])}" if labels else "no item"
        raise PlackettError(f"{flag} names {named}; give {least} or more, with commas between")
    if len(set(map(type, labels))) > 1:
        raise PlackettError(f"{flag} mixes text with integers; use one kind of label")
    spellings = list(map(as_read_back, labels))
    if "" in spellings:
        raise PlackettError(f"{flag}: name {spellings.index('') + 1} is blank; leave it out")
    refuse_repeats(flag, spellings)
    return tuple(sorted(labels) if isinstance(items, Set) else labels)


def as_read_back(label: Label) -> Label:
    """Labels with one value here are one item once a sheet that holds them is read."""
    return unicodedata.normalize("NFC", label.strip()) if isinstance(label, str) else label


def refuse_repeats(name: str, values: list[Any]) -> None:
    if len(set(values)) < len(values):
        twice = Counter(values).most_common(1)[0][0]
        raise PlackettError(f"{name}: {quoted(twice)} appears twice; list it once")


def checked_size(name: str, value: object, n_items: int) -> int:
    size = whole_number(name, value, least=2)
    if size > n_items:
        raise PlackettError(
            f"{name} is {size:,}, but there are only {n_items:,} items; "
            f"use a size of {n_items:,} or less, or at least {size:,} items"
        )
    refuse_above(MAX_SET_SIZE, size, "items in one set", where=name)
    return size


def checked_spread(value: object) -> float:
    spread = positive_number("--spread", value, or_zero=True)
    if spread > MAX_SPREAD:
        raise PlackettError(
            f"--spread is {spread:g}; expected at most {MAX_SPREAD}, as scores are log-odds: "
            "a spread of 2 already lets the best item beat the worst 98 times in 100"
        )
    return spread


def checked_target(value: object) -> float:
    target, (least, most) = positive_number("--target-error", value), TARGET_RANGE
    if not least <= target <= most:
        raise PlackettError(
            f"--target-error is {target:g}; expected {least:g} to {most:g}, in log-odds"
        )
    return target
