"""`Clock`: how a column tells the time. Inside, a time is years since 1970, or the plain number."""

from dataclasses import dataclass
from datetime import date
from typing import NoReturn

import numpy as np
import polars as pl

from plackett.io.times.spellings import DAY, DAY_FIRST, MONTH_FIRST, NUMBER, Told, told
from plackett.rankings.container import Rankings
from plackett.support.errors import PlackettError
from plackett.support.notes import Note
from plackett.support.text import counted, quoted
from plackett.support.types import Bools, Floats

YEAR = 365.25 * DAY
_OPTION = "--time"
_UNITS = {"year": YEAR, "month": YEAR / 12, "day": DAY, "hour": 3600, "minute": 60, "second": 1}
CALENDAR = -62_135_596_800 / YEAR, 253_402_300_799 / YEAR  # the years 1 to 9999


def milliseconds(times: Floats) -> Floats:
    return np.rint(times * (1e3 * YEAR))


def years(milliseconds: Floats) -> Floats:
    """One moment gives the same bits however it was spelt."""
    return np.rint(milliseconds) / (1e3 * YEAR)


@dataclass(frozen=True)
class Clock:
    column: str
    is_calendar: bool
    is_whole: bool  # whether every time is a whole day, or a whole number
    form: str | None = None

    @property
    def unit(self) -> str:
        return "a year" if self.is_calendar else f"one unit of {quoted(self.column)}"

    def times_of(self, data: Rankings) -> Floats:
        """Of other rankings, such as fixtures."""
        found = _column(data, self.column, self.form, self.is_calendar)
        return _times(found)

    def time_of(self, value: object, option: str) -> float:
        """Of an option's value."""

        def refuse(_: Bools, advice: str) -> NoReturn:
            advice = "write it as 2024-01-31" if self.is_calendar else "expected a plain number"
            raise PlackettError(f"{option} is {quoted(value)}; {advice}")

        text = value.isoformat() if isinstance(value, date) else str(value).strip()
        if self.is_calendar and len(text) == 4 and text.isdigit():
            text += "-01-01"
        for form in (self.form, None) if "%" in (self.form or "") else (self.form,):
            try:
                found = told(pl.Series([text]), form, refuse)
            except PlackettError:
                continue
            if found.is_calendar == self.is_calendar:
                return float(_times(found)[0])
        return refuse(np.ones(1, bool), "")

    def series(self, name: str, times: Floats) -> pl.Series:
        """Dates, times in UTC, whole numbers or numbers."""
        if not self.is_calendar:
            is_whole = self.is_whole and (times % 1 == 0).all() and (abs(times) < 2**53).all()
            return pl.Series(name, times.astype(np.int64) if is_whole else times)
        ticks = milliseconds(times)
        moments = pl.Series(name, ticks.astype(np.int64)).cast(pl.Datetime("ms"))
        is_whole = self.is_whole and (ticks % (1e3 * DAY) == 0).all()
        return moments.cast(pl.Date) if is_whole else moments

    def rounded_down(self, time: float) -> float:
        """To a whole day or number, if the data keeps to those."""
        if not (self.is_whole and self.is_calendar):
            return float(np.floor(time) if self.is_whole else time)
        return float(years(milliseconds(np.array([time])) // (1e3 * DAY) * (1e3 * DAY))[0])

    def duration(self, length: float) -> str:
        """Roughly, in words."""
        if not self.is_calendar:
            return f"{length:,.3g} of {quoted(self.column)}"
        unit = next((unit for unit in _UNITS if length * YEAR >= 0.99 * _UNITS[unit]), "second")
        return counted(round(length * YEAR / _UNITS[unit], 1), unit)

    def text(self, time: float) -> str:
        return str(self.series("", np.array([time]))[0])


def read_times(data: Rankings, column: object, form: object) -> tuple[Clock, Floats, Note]:
    """The time of each ranking."""
    if not isinstance(column, str):
        raise PlackettError(f"{_OPTION} is {quoted(column)}; expected the name of a column")
    forms = (None, DAY_FIRST, MONTH_FIRST, NUMBER)
    if not isinstance(form, str | None) or not (form in forms or "%" in str(form)):
        raise PlackettError(
            f"--time-format is {quoted(form)}; expected day-first, month-first, number, or a "
            "pattern such as %d.%m.%Y"
        )
    found = _column(data, column, form, None)
    is_whole = bool((found.values % (DAY if found.is_calendar else 1) == 0).all())
    clock, times = Clock(column, found.is_calendar, is_whole, found.form), _times(found)
    span = f"from {clock.text(times.min())} to {clock.text(times.max())}"
    return clock, times, Note("time", f"Read {quoted(column)} as {found.words}, {span}.")


def _times(found: Told) -> Floats:
    return years(1e3 * found.values) if found.is_calendar else found.values


def _column(data: Rankings, name: str, form: str | None, is_calendar: bool | None) -> Told:
    columns = data._columns_for(_OPTION)
    cells = columns.ranking_values(name, _OPTION, data._arrays)
    rows = columns.rows[data._arrays.offsets[:-1]] if columns.per_entry else columns.rows

    def refuse(faulty: Bools, advice: str) -> NoReturn:
        first = int(np.flatnonzero(faulty)[rows[faulty].argmin()])
        cell = cells.slice(first, 1)
        shown = cell.cast(pl.String)[0] if cell.dtype.is_temporal() else cell[0]
        raise PlackettError(
            f"{columns.locate(int(rows[first]))}: {quoted(name)} is {quoted(shown)}; {advice}"
        )

    found = told(cells, form, refuse)
    if is_calendar not in (None, found.is_calendar):
        expected = "a date" if is_calendar else "a plain number"
        refuse(np.ones(len(cells), bool), f"expected {expected}, as in the fitted rankings")
    beyond = (found.values / YEAR < CALENDAR[0]) | (found.values / YEAR > CALENDAR[1])
    if found.is_calendar and beyond.any():
        refuse(beyond, "expected a date in the years 1 to 9999")
    return found
