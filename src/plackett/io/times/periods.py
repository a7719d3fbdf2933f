"""`Periods`: time cut into equal lengths, such as calendar quarters."""

import math
import re
from dataclasses import dataclass, replace
from datetime import timedelta

import numpy as np

from plackett.io.times.clock import YEAR, Clock, milliseconds, years
from plackett.io.times.spellings import DAY
from plackett.support.errors import PlackettError
from plackett.support.text import counted, quoted
from plackett.support.types import Floats

MONTH, PLAIN = "month", ""
_SECONDS = {"second": 1, "minute": 60, "hour": 3600, "day": DAY, "week": 7 * DAY}
UNITS = (*_SECONDS, MONTH, PLAIN)
_SPELLINGS = {
    spelling: (count, unit)
    for spellings, count, unit in (
        ("s sec second", 1, "second"),
        ("min minute", 1, "minute"),
        ("h hour", 1, "hour"),
        ("d day", 1, "day"),
        ("w week", 1, "week"),
        ("mo month", 1, MONTH),
        ("q quarter", 3, MONTH),
        ("y year", 12, MONTH),
    )
    for spelling in spellings.split()
}
_USUAL = ("1s", "1min", "10min", "1h", "6h", "1d", "1w", "1mo", "3mo", "1y")
_USUAL_COUNT = 32  # of periods in a history: enough to learn from, and each a real step ahead
_MONDAY = -3 * DAY / YEAR


@dataclass(frozen=True)
class Periods:
    count: float
    unit: str
    origin: float = 0.0  # a time at which a period starts

    @classmethod
    def parse(cls, given: object, clock: Clock, option: str) -> "Periods":
        text = f"{given.total_seconds():.0f}s" if isinstance(given, timedelta) else str(given)
        found = re.fullmatch(r"(\d{0,12}\.?\d{0,12}) ?([a-z]*)", text.strip().lower(), re.ASCII)
        number, word = found.groups() if found else ("0", "")
        count = 0.0 if number == "." else float(number or bool(word))
        factor, unit = _SPELLINGS.get(word) or _SPELLINGS.get(word.removesuffix("s"), (0, ""))
        if not clock.is_calendar and count > 0 and (not word or factor == 12):  # They may be years.
            return cls(count, PLAIN)
        if clock.is_calendar and 1 <= count * factor <= 1e9 and count * factor % 1 == 0:
            return cls(count * factor, unit, _MONDAY * (unit == "week"))
        expected = (
            "a length of time such as 1d, 2w, 3mo or 1y"
            if clock.is_calendar
            else f"a number above 0, since {quoted(clock.column)} holds plain numbers"
        )
        raise PlackettError(f"{option} is {quoted(given)}; expected {expected}")

    @classmethod
    def suited_to(cls, times: Floats, clock: Clock) -> "Periods":
        """A round length that cuts these sorted times into a few dozen, and is at most a year."""
        steps = np.diff(np.unique(times))
        wanted = max(steps.sum() / _USUAL_COUNT, float(np.median(steps))) if len(steps) else 1.0
        if clock.is_calendar:
            usual = [cls.parse(text, clock, "") for text in _USUAL]
        else:
            power = 10.0 ** math.floor(math.log10(wanted))
            usual = [cls(step * power, PLAIN, float(times[0])) for step in (1, 2, 5, 10)]
        usual = [each for each in usual if np.ptp(each.numbers(times[[0, -1]]))] or usual
        return min(usual, key=lambda periods: abs(math.log(periods.length / wanted)))

    def starting(self, origin: float) -> "Periods":
        return replace(self, origin=origin)

    @property
    def length(self) -> float:
        if self.unit == PLAIN:
            return self.count
        return self.count * (1 / 12 if self.unit == MONTH else _SECONDS[self.unit] / YEAR)

    def __str__(self) -> str:
        if self.unit == MONTH and self.count % 12 == 0:
            return counted(self.count // 12, "year")
        return counted(self.count, self.unit) if self.unit else f"{self.count:g}"

    def numbers(self, times: Floats) -> Floats:
        """The period of each time, where 0 starts at the origin."""
        if self.unit == PLAIN:  # The small addition keeps 0.3 / 0.1 from falling short of 3.
            return np.floor((times - self.origin) / self.count + 1e-9)
        ticks, origin = milliseconds(times), milliseconds(np.array([self.origin]))
        if self.unit != MONTH:
            return (ticks - origin) // (1e3 * self.count * _SECONDS[self.unit])
        (months, within), (first, offset) = _in_months(ticks), _in_months(origin)
        return (months - first - (within < offset)) // self.count

    def start_of(self, numbers: Floats) -> Floats:
        if self.unit == PLAIN:
            return self.origin + numbers * self.count
        origin = milliseconds(np.array([self.origin]))
        if self.unit != MONTH:
            return years(origin + numbers * 1e3 * self.count * _SECONDS[self.unit])
        first, offset = _in_months(origin)
        months = first + numbers * self.count
        return years(np.minimum(_month_starts(months) + offset, _month_starts(months + 1)))


def _month_starts(months: Floats) -> Floats:
    return months.astype(np.int64).astype("M8[M]").astype("M8[ms]").astype(np.float64)


def _in_months(ticks: Floats) -> tuple[Floats, Floats]:
    """Months since 1970, and the milliseconds since the month began."""
    months = ticks.astype(np.int64).astype("M8[ms]").astype("M8[M]").astype(np.float64)
    return months, ticks - _month_starts(months)
