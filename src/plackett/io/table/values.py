"""Cells to numbers and to truth values, as people write them."""

from collections.abc import Callable

import numpy as np
import polars as pl

from plackett.io.table.coding import as_text, folded, mask
from plackett.io.table.container import Fault, bad_rows, first_of
from plackett.support.errors import PlackettError
from plackett.support.text import quoted, shortened
from plackett.support.types import Bools, Floats

MISSING_WORDS = ("na", "n/a", "#n/a", "nan", "null", "none", "\\n", "-", "--", "–", "—", ".")
_TRUE = ("true", "t", "yes", "y", "1", "1.0")
_FALSE = ("false", "f", "no", "n", "0", "0.0")

_GROUPED = r"^[-+]?[1-9]\d{{0,2}}({group}\d{{3}})+({point}\d*)?$"
_COMMA_GROUPS = _GROUPED.format(group=",", point=r"\.")
_POINT_GROUPS = _GROUPED.format(group=r"\.", point=",")
_SPACE_GROUPS = _GROUPED.format(group="[ '’]", point="[.,]")
_EITHER = r"^[-+]?[1-9]\d{0,2}[.,]\d{3}$"
CLOCK = r"^(?:(\d+):)?(\d+):([0-5]\d(?:[.,]\d+)?)$"
# `0.91*`, `0.91 ± 0.02`, `5 (Excellent)` and `3 - Agree`.
_REMARK = r"(\d%?)(?: ?[*†‡]+| ?(?:±|\+/?-) ?[\d.,]+%?| ?\(\pL[^()\d]*\)| [-–=] \pL\D*)$"


def to_numbers(
    values: pl.Series, name: str, locate: Callable[[int], str], *, semicolons: bool = False
) -> Floats:
    """Finite numbers. `locate` says where the value at an index stood, as `votes.csv, line 5`."""
    fault = _fault(values, name, locate)
    numbers = numbers_or_blanks(values, fault, semicolons=semicolons)
    if np.isnan(numbers).any():
        raise fault(np.isnan(numbers), "expected a number")
    return numbers


def to_covariate(
    values: pl.Series, name: str, locate: Callable[[int], str], *, semicolons: bool
) -> Floats:
    """Numbers, or true and false as 1 and 0."""
    words = [word for word in _TRUE + _FALSE if word.isalpha()]
    if values.dtype == pl.String and mask(folded(values.head(1)).is_in(words)).all():
        return to_flags(values, name, locate).astype(np.float64)
    return to_numbers(values, name, locate, semicolons=semicolons)


def to_flags(values: pl.Series, name: str, locate: Callable[[int], str]) -> Bools:
    """True and false, yes and no, or 1 and 0, in any letter case."""
    words = values.cast(pl.String).str.strip_chars().str.to_lowercase()
    unknown = ~mask(words.is_in(_TRUE + _FALSE))
    if unknown.any():
        fault = _fault(values, name, locate)
        raise fault(unknown, "expected true or false, yes or no, or 1 or 0")
    return mask(words.is_in(_TRUE))


def flags_or_none(values: pl.Series) -> Bools | None:
    """As `to_flags`, with a blank as false; None if the values are something else."""
    words = folded(values).fill_null("0")
    return mask(words.is_in(_TRUE)) if words.is_in(_TRUE + _FALSE).all() else None


def _fault(values: pl.Series, name: str, locate: Callable[[int], str]) -> Fault:
    def fault(where: int | Bools, advice: str) -> PlackettError:
        value = as_text(values.slice(index := first_of(where), 1))[0]
        shown = "blank" if value is None else quoted(value)
        cell = f"{locate(index)}: {shortened(name)} is {shown}"
        return bad_rows(cell, advice, np.flatnonzero(where))

    return fault


def numbers_or_blanks(
    values: pl.Series,
    fault: Fault,
    *,
    semicolons: bool = False,
    only_order: bool = False,
) -> Floats:
    """Finite numbers, with NaN for a blank or a word such as `NA`.

    With `only_order` they are scores, whose scale does not matter and which may carry a remark.
    """
    if values.dtype.is_numeric() or values.dtype == pl.Boolean:
        numbers = values.cast(pl.Float64)
    else:
        values = values.cast(pl.String)
        numbers = values.cast(pl.Float64, strict=False)
        if semicolons or numbers.null_count() > values.null_count():
            text = folded(values)
            text = text.zip_with(~text.is_in(MISSING_WORDS), text.clear(1))
            text = _without_remarks(text, fault) if only_order else text
            numbers = _of_text(text, fault, semicolons, only_order)
    result = numbers.to_numpy()
    if np.isinf(result).any():
        raise fault(np.isinf(result), "expected a finite number")
    return result


def looks_numeric(values: pl.Series) -> Bools:
    """A quick test of each value, for recognising columns of numbers."""
    return mask(folded(values).str.contains(r"^[-+−]?[.,]?\d[\d.,: ]*(e[-+]?\d+)? ?%?$"))


def looks_like_scores(values: pl.Series) -> Bools:
    """As `looks_numeric`, with a remark after the number, even one that cannot be read."""
    text = folded(values).str.replace(_REMARK, "${1}")
    return looks_numeric(text.str.replace(r" ?\([\d.,]+\)$", ""))


def _without_remarks(text: pl.Series, fault: Fault) -> pl.Series:
    signed = mask(text.str.starts_with("+"))
    if signed.any() and text.str.contains(CLOCK).any():
        raise fault(
            int(signed.argmax()),
            "that looks like a gap behind the winner, among whole times; give every time in full, "
            "or use a column of places with --rank",
        )
    if signed.any() or text.str.contains(r"^[-−–]\d").any():
        text = text.replace("e", "0")  # Golf's even par.
    return text.str.replace(_REMARK, "${1}")


def _of_text(text: pl.Series, fault: Fault, semicolons: bool, only_order: bool) -> pl.Series:
    text = text.str.replace("^[−–]", "-")
    if text.str.ends_with("%").all():
        text = text.str.strip_suffix("%").str.strip_chars()
    spaced = text.str.contains(_SPACE_GROUPS)
    text = text.str.replace_all("[ '’]", "").zip_with(spaced, text)
    numbers = _with_points(text, fault, semicolons, only_order).cast(pl.Float64, strict=False)
    if text.str.contains(":", literal=True).any():
        hours, minutes, seconds = (
            part.str.replace(",", ".").cast(pl.Float64, strict=False)
            for part in text.str.extract_groups(CLOCK).struct.unnest()
        )
        numbers = numbers.fill_null(hours.fill_null(0) * 3600 + minutes * 60 + seconds)
    unread = mask(numbers.is_null() & text.is_not_null())
    if unread.any():
        raise fault(unread, "expected a number")
    return numbers


def _with_points(text: pl.Series, fault: Fault, semicolons: bool, only_order: bool) -> pl.Series:
    """The numbers with a decimal point and no grouping. The column settles what `1,234` is."""
    either = text.str.contains(_EITHER)
    comma_groups = text.str.contains(_COMMA_GROUPS) & ~either
    point_groups = text.str.contains(_POINT_GROUPS) & ~either
    clear = ~(either | comma_groups | point_groups)
    comma_decimal = (point_groups | (clear & text.str.contains(r"\d,\d"))).any()
    point_decimal = (comma_groups | (clear & text.str.contains(r"\.\d"))).any()
    commas, points = (either & text.str.contains(mark, literal=True) for mark in ",.")
    if comma_decimal == point_decimal:
        # With no evidence, the file's own custom decides, and the other mark is in doubt.
        doubtful = either if comma_decimal else points if semicolons else commas
        # Numbers that all have three digits after one mark are in the same order either way.
        if doubtful.any() and not (only_order and (commas.all() or points.all())):
            raise fault(
                int(mask(doubtful).argmax()),
                "that mark could start decimals or group thousands; write numbers without grouping",
            )
    elif comma_decimal:
        point_groups |= points
    else:
        comma_groups |= commas
    text = text.str.replace_all(",", "", literal=True).zip_with(comma_groups, text)
    text = text.str.replace_all(".", "", literal=True).zip_with(point_groups, text)
    return text.str.replace(",", ".", literal=True)
