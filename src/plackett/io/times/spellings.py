"""Cells that tell a time, to seconds since 1970 or to plain numbers."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from datetime import UTC, date, datetime
from typing import NoReturn

import numpy as np
import polars as pl

from plackett.support.types import Bools, Floats

DAY_FIRST, MONTH_FIRST, NUMBER = "day-first", "month-first", "number"
DAY = 86_400.0
LARGEST_NUMBER = 1e19
# It raises an error about the first of these cells, with this advice.
Refuse = Callable[[Bools, str], NoReturn]

_EPOCH = date(1970, 1, 1).toordinal()
_MONTHS = "january february march april may june july august september october november december"
_MONTH_NUMBERS = {
    name[:length]: number
    for number, name in enumerate(_MONTHS.split(), 1)
    for length in (3, 4, len(name))
}
_CLOCK_TIME = (
    r"^(?<day>.+?)(?:(?:t|,?\s+(?:at\s+)?|_)(?<hour>\d{1,2}):(?<minute>\d\d)"
    r"(?::(?<second>\d\d(?:\.\d+)?))?\s*(?<half>am|pm)?\s*(?:z|utc|gmt)?"
    r"\s*(?:(?<sign>[+-])(?<zone_hours>\d{1,2}):?(?<zone_minutes>\d\d)?)?)?$"
)
_FILLERS = re.compile(r"^(mon|tue|wed|thu|fri|sat|sun)[a-z]*\.?,?\s+|(?<=\d)(st|nd|rd|th)\b|\bof\b")
_SEASON = r"^(?<first>\d{4})\s*[-/–]\s*(?:\d\d)?(?<second>\d\d)$"
_ROUND = r"^(?<word>[^\d]+?)[\s_#-]*(?<number>\d+)$"
_YEAR, _MONTH, _DAY = r"(19\d\d|20\d\d)", "(0[1-9]|1[0-2])", r"(0[1-9]|[12]\d|3[01])"
_RUN_TOGETHER = {
    rf"^([1-3]?\d){_MONTH}{_YEAR}$": "$1/$2/$3",  # A number has lost any leading zero.
    rf"^(1?\d){_DAY}{_YEAR}$": "$1/$2/$3",
    rf"^{_YEAR}{_MONTH}{_DAY}([01]\d|2[0-3])([0-5]\d)([0-5]\d)?$": "$1-$2-$3 $4:$5:$6",
}
_EXPECTED = (
    "expected a date such as 2024-01-31 or 31 Jan 2024, a time such as 2024-01-31T18:00+01:00, or "
    "a number; or spell it out with --time-format, as in %d.%m.%Y"
)
_UNIX_UNITS = {"seconds": 1.0, "milliseconds": 1e3, "microseconds": 1e6, "nanoseconds": 1e9}


@dataclass(frozen=True, eq=False)
class Told:
    values: Floats
    is_calendar: bool  # whether the values are seconds since 1970
    words: str  # what the cells were taken for
    form: str | None = None  # what later cells must be read with


def told(cells: pl.Series, form: str | None, refuse: Refuse) -> Told:
    """The cells have no nulls. `form` is the value of `--time-format`."""
    if cells.dtype in (pl.Date, pl.Datetime):
        if form == NUMBER:
            refuse(np.ones(len(cells), bool), "expected a plain number")
        stamps = cells.cast(pl.Datetime("ms")) if cells.dtype == pl.Date else cells
        return Told(stamps.dt.epoch("ms").to_numpy() / 1e3, True, "dates", form)
    if not (cells.dtype.is_numeric() or cells.dtype == pl.String):
        refuse(np.ones(len(cells), bool), _EXPECTED)
    if form is not None and "%" in form:
        return _by_pattern(cells.cast(pl.String), form, refuse)
    numbers = cells.cast(pl.Float64, strict=False).to_numpy()
    is_number = np.isfinite(numbers)
    if is_number.all() and form != NUMBER and (spelt := _spelt_out(numbers)) is not None:
        return _of_dates(spelt, form, refuse)
    if is_number.all():
        return _of_numbers(numbers, form, refuse)
    if cells.dtype != pl.String or is_number.mean() > 0.5:
        refuse(~is_number, "expected a number, as on the other rows")
    text = cells.str.to_lowercase()
    if (counted := _of_counts(text)) is not None:
        return counted
    if form == NUMBER:
        refuse(~is_number, "expected a plain number")
    return _of_dates(text, form, refuse)


def _by_pattern(text: pl.Series, pattern: str, refuse: Refuse) -> Told:
    def seconds(cell: str) -> float:
        try:
            moment = datetime.strptime(cell, pattern)
        except (ValueError, re.error):
            return np.nan
        return moment.replace(tzinfo=moment.tzinfo or UTC).timestamp()

    values = _for_each_distinct(text, lambda cells: np.array(list(map(seconds, cells))))
    if np.isnan(values).any():
        refuse(np.isnan(values), "expected a date as --time-format spells it")
    return Told(values, True, "dates", pattern)


def _for_each_distinct(text: pl.Series, work: Callable[[list[str]], Floats]) -> Floats:
    return work(text.unique().sort().to_list())[text.rank("dense").to_numpy() - 1]


def _spelt_out(numbers: Floats) -> pl.Series | None:
    """Digits such as 31012024 and 202401311800, with separators; None unless all are like that."""
    if (numbers % 1 != 0).any() or numbers.min() < 1e6 or numbers.max() >= 1e14:
        return None
    digits = pl.Series(numbers.astype(np.int64)).cast(pl.String)
    for pattern, spelling in _RUN_TOGETHER.items():
        if digits.str.contains(pattern).all():
            return digits.str.replace(pattern, spelling).str.strip_chars_end(":")
    return None


def _of_numbers(numbers: Floats, form: str | None, refuse: Refuse) -> Told:
    least, most = numbers.min(), numbers.max()
    if max(-least, most) >= LARGEST_NUMBER:
        refuse(np.abs(numbers) >= LARGEST_NUMBER, "expected a smaller number")
    if form == NUMBER:
        return Told(numbers, False, "plain numbers", NUMBER)
    middle = float(np.median(numbers))
    for factor, words in ((1, "20240131"), (100, "202401")):
        if (numbers % 1 == 0).all() and 18e6 <= middle * factor < 22e6:
            distinct, places = np.unique(numbers * factor + (factor > 1), return_inverse=True)
            parts = ((n // 10_000, n // 100 % 100, n % 100) for n in map(int, distinct))
            days = np.array([_day(*part) for part in parts])[places]
            if np.isnan(days).any():
                advice = f"expected a date such as {words}; if these are not dates, add "
                refuse(np.isnan(days), advice + "--time-format number")
            return Told(days * DAY, True, f"dates such as {words}", form)
    for words, unit in _UNIX_UNITS.items():
        if 1e8 <= middle / unit < 1e10:
            # A placeholder such as 0, or a row in another unit, would stretch the history.
            strays = (numbers / unit >= 1e10) | (np.abs(numbers) / unit < 1e4 * (middle > 5e8))
            if strays.any():
                refuse(strays, f"expected Unix {words}, as on the other rows")
            return Told(numbers / unit, True, f"Unix {words}", form)
    return Told(numbers, False, "plain numbers", NUMBER)


def _of_counts(text: pl.Series) -> Told | None:
    """Seasons such as 2023-24, and rounds such as `Week 3`."""
    if text.head(1).str.contains(_SEASON).all():
        first, second = text.str.extract_groups(_SEASON).struct.unnest().cast(pl.Int64)
        if not first.has_nulls() and ((first + 1) % 100 == second).all():
            return Told(1.0 * first.to_numpy(), False, "seasons, by their first years", NUMBER)
    if text.head(1).str.contains(_ROUND).all():
        word, number = text.str.extract_groups(_ROUND).struct.unnest()
        if word.n_unique() == 1 and word[0].strip(" .,") not in _MONTH_NUMBERS:
            return Told(number.cast(pl.Float64).to_numpy(), False, "plain numbers", NUMBER)
    return None


def _of_dates(text: pl.Series, form: str | None, refuse: Refuse) -> Told:
    parts = text.str.extract_groups(_CLOCK_TIME).struct.unnest()

    def each_way(cells: list[str]) -> Floats:
        return np.array([_days_of(cell) for cell in cells])

    day_first, month_first, year_first = _for_each_distinct(parts["day"].fill_null(""), each_way).T
    if (unknown := np.isnan(day_first) & np.isnan(month_first)).any():
        refuse(unknown, _EXPECTED)
    # Read from the wrong end, the days of a month are scattered over decades.
    shortest = np.nanmin([np.ptp(day_first), np.ptp(month_first), np.inf])
    if form is None and np.ptp(year_first) < shortest:
        advice = "its year could come first or last; add --time-format day-first, month-first, or "
        refuse(np.ones(len(text), bool), advice + "a pattern such as %y-%m-%d")
    if form is None and not np.array_equal(day_first, month_first):
        misses = np.isnan(day_first).sum(), np.isnan(month_first).sum()
        if not any(misses):
            advice = "its day and month could be either way round; add --time-format day-first "
            refuse(day_first != month_first, advice + "or --time-format month-first")
        form = DAY_FIRST if misses[0] <= misses[1] else MONTH_FIRST
    days = month_first if form == MONTH_FIRST else day_first
    if np.isnan(days).any():
        refuse(np.isnan(days), f"expected a date that can be read {form}")
    words = "dates" + f", {form}".replace("-", " ") * (not np.array_equal(day_first, month_first))
    return Told(days * DAY + _time_of_day(parts, refuse), True, words, form)


def _time_of_day(parts: pl.DataFrame, refuse: Refuse) -> Floats:
    """In seconds, less the zone's offset. A time with no zone is taken as UTC."""
    hour, minute, second, zone_hours, zone_minutes = (
        parts[name].cast(pl.Float64, strict=False).fill_null(0).to_numpy()
        for name in ("hour", "minute", "second", "zone_hours", "zone_minutes")
    )
    am, pm, west = (
        parts[name].eq_missing(value).to_numpy()
        for name, value in (("half", "am"), ("half", "pm"), ("sign", "-"))
    )
    wrong = (hour > np.where(am | pm, 12, 24)) | (minute > 59) | (second >= 61) | (zone_hours > 14)
    if wrong.any():
        refuse(wrong, "expected a time of day such as 18:30")
    hour = np.where(am | pm, hour % 12 + 12 * pm, hour)
    zone = np.where(west, -1, 1) * (60 * zone_hours + zone_minutes)
    return 60 * (60 * hour + minute - zone) + second


def _day(year: int, month: int, day: int) -> float:
    try:
        return date(year, month, day).toordinal() - _EPOCH
    except (ValueError, OverflowError):
        return np.nan


def _in_full(year: int) -> int:
    """As POSIX reads a year of two digits."""
    return year + (2000 if year < 69 else 1900)


def _days_of(cell: str) -> tuple[float, float, float]:
    """Days since 1970 if the day comes first, if the month does, and if a year of two digits does.

    NaN where that is no date.
    """
    words = re.findall(r"\d{1,9}|[^\W\d]+|[?*]", _FILLERS.sub("", cell[:60]), re.ASCII)
    shape = "".join(
        ("Y" if len(word) == 4 else "n" if len(word) < 3 else "N")
        if word.isdigit()
        else ("M" if word in _MONTH_NUMBERS else word if word in ("q", "w") else "?")
        for word in words
    )
    values = [int(word) if word.isdigit() else _MONTH_NUMBERS.get(word, 0) for word in words]
    year_first = _day(_in_full(values[0]), *values[1:]) if shape in ("nnn", "nMn") else np.nan
    if shape in ("nnn", "nMn", "Mnn"):
        shape, values[2] = shape[:2] + "Y", _in_full(values[2])
    if shape == "nnY":
        return (
            _day(values[2], values[1], values[0]),
            _day(values[2], values[0], values[1]),
            year_first,
        )
    day = np.nan
    if shape in ("Ynn", "YMn", "Yn", "YM"):
        day = _day(*[*values, 1][:3])
    elif shape in ("nMY", "MY", "nY"):
        day = _day(*[*values[::-1], 1][:3])
    elif shape == "MnY":
        day = _day(values[2], values[0], values[1])
    elif shape == "N" and len(words[0]) == 8:
        day = _day(values[0] // 10_000, values[0] // 100 % 100, values[0] % 100)
    elif shape in ("Yqn", "qnY"):
        day = _day(values[shape.index("Y")], 3 * values[shape.index("n")] - 2, 1)
    elif shape == "Ywn" and 1 <= values[2] <= 53:
        fourth = _day(values[0], 1, 4)  # It always lies in week 1, and day 0 was a Thursday.
        day = fourth - (fourth + 3) % 7 + 7 * (values[2] - 1)
    return day, day, year_first
