"""What a result says about two items."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Contrast:
    """One score less another, with its standard error and 95% interval.

    Those three are None if the fit was made with `errors="none"`.
    """

    estimate: float
    se: float | None
    lower: float | None
    upper: float | None


@dataclass(frozen=True)
class HeadToHead:
    """The chances that the first of two items wins, ties and loses when they meet alone."""

    win: float
    tie: float
    loss: float
