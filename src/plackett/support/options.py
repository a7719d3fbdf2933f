"""Checks of the values that users give to options."""

import math
from collections.abc import Collection
from numbers import Integral, Real

from plackett.support.errors import PlackettError
from plackett.support.text import listing, quoted


def choice(name: str, value: object, allowed: Collection[str]) -> str:
    if not isinstance(value, str) or value not in allowed:
        expected = listing(list(allowed), most=20, joiner="or")
        raise PlackettError(f"{name} is {quoted(value)}; expected {expected}")
    return value


def whole_number(name: str, value: object, *, least: int = 0, most: int | None = None) -> int:
    if isinstance(value, Integral) and not isinstance(value, bool):
        number = int(value)
        if number >= least and (most is None or number <= most):
            return number
    span = f"of {least:,} or more" if most is None else f"from {least:,} to {most:,}"
    raise PlackettError(f"{name} is {quoted(value)}; expected a whole number {span}")


def positive_number(name: str, value: object, *, or_zero: bool = False) -> float:
    if isinstance(value, Real) and not isinstance(value, bool):
        number = float(value)
        if math.isfinite(number) and (number > 0 or (or_zero and number == 0)):
            return number
    span = "of 0 or more" if or_zero else "above 0"
    raise PlackettError(f"{name} is {quoted(value)}; expected a finite number {span}")
