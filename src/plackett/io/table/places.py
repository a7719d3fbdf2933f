"""Places and scores to levels: small integers, lowest best, that are equal within a tie."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import polars as pl

from plackett.io.table.coding import Coded, as_text, folded, mask
from plackett.io.table.values import MISSING_WORDS, Fault, numbers_or_blanks
from plackett.support.errors import PlackettError
from plackett.support.notes import Note
from plackett.support.text import counted, listing
from plackett.support.types import Bools, Floats, Ints

# Levels that are not places. Any place sorts before them.
IN_TAIL = 2**31 - 3
LEFT_OUT = 2**31 - 2
BLANK = 2**31 - 1

_TAIL_WORDS = ("mc", "cut", "wd", "w/d", "dq", "dsq", "dnf", "ret", "ret.", "retired")
_ABSENT_WORDS = ("dns",)
_PLACE = (
    r"^(?:t-?|=|#|p|(?:rank|choice|place) ?)? ?([0-9]+(?:[.,][0-9]{1,2})?)"
    r"(?:st|nd|rd|th|\.|o)? ?(?:=|t|choice|place|preference|\([^()0-9]*\)|[-–] [^0-9]+)?$"
)
_ORDINAL = r"^[\pL=#]|^\d+(st|nd|rd|th|o\b| ?(=$|t$|choice|place|preference))"
_LOW_END = r"\b(worst|least|last|poor|bad|terrible|never|not at all|disagree|dislike|dissatisfied)"
# Surveys code a missing answer with nines.
_MISSING_CODES = (99, 999, 9999)
_ORDINALS = "first second third fourth fifth sixth seventh eighth ninth tenth".split()  # noqa: SIM905
ORDINAL_WORDS = {word: str(place) for place, word in enumerate(_ORDINALS, 1)}


@dataclass(frozen=True, eq=False)
class Places:
    """What each distinct value of a column means."""

    numbers: Floats  # lowest best; NaN where there is no place
    tail: Bools
    absent: Bools

    def levels(self) -> Ints:
        placed = ~np.isnan(self.numbers)
        levels = np.select([self.tail, self.absent], [IN_TAIL, LEFT_OUT], BLANK).astype(np.int32)
        levels[placed] = np.unique(self.numbers[placed], return_inverse=True)[1]
        return levels


def bare_numbers(values: pl.Series) -> Floats | None:
    """The numbers, if every filled cell is one. It spares a wide table the slower tests."""
    if not (values.dtype.is_numeric() or values.dtype == pl.String):
        return None
    numbers = values.cast(pl.Float64, strict=False)
    return numbers.to_numpy() if numbers.null_count() == values.null_count() else None


def place_numbers(values: pl.Series) -> Floats:
    """`3`, `T3`, `3=` and `3rd` are 3; anything else is NaN."""
    if (numbers := bare_numbers(values)) is not None:
        return numbers
    words = folded(values).str.replace(" (choice|place|preference)$", "").replace(ORDINAL_WORDS)
    spelled = words.str.extract(_PLACE).str.replace(",", ".")
    return spelled.fill_null(words).cast(pl.Float64, strict=False).to_numpy()


def is_missing(values: pl.Series) -> Bools:
    if (numbers := bare_numbers(values)) is not None:
        return np.isnan(numbers)
    words = folded(values)
    return mask(words.is_null() | words.is_in(MISSING_WORDS))


def _statuses(values: pl.Series) -> tuple[Bools, Bools]:
    # Only the few values that start with a letter are worth folding.
    tail, absent = np.zeros(len(values), bool), np.zeros(len(values), bool)
    if values.dtype == pl.String and bare_numbers(values) is None:
        wordy = np.flatnonzero(mask(values.str.contains(r"^\s*\pL")))
        words = folded(values[wordy])
        tail[wordy], absent[wordy] = (
            mask(words.is_in(_TAIL_WORDS)),
            mask(words.is_in(_ABSENT_WORDS)),
        )
    return tail, absent


def has_status(values: pl.Series) -> Bools:
    return np.logical_or(*_statuses(values))


def of_ranks(column: Coded, fault: Fault) -> Places:
    """`fault` takes a row of the column."""
    numbers, (tail, absent) = place_numbers(column.values), _statuses(column.values)
    unknown = ~(np.isfinite(numbers) | tail | absent | is_missing(column.values))
    if unknown.any():
        raise fault(
            column.first_row(unknown),
            "expected a place such as 3, T3 or 3rd, or one of MC, CUT, WD, DQ, DNF, Ret and DNS",
        )
    if (numbers < 0).any():
        raise fault(
            column.first_row(numbers < 0),
            "expected a place from 1; blank the cell if it means no place, or read the numbers as "
            "scores (--score, or --layout scores)",
        )
    if column.values.dtype == pl.String:
        _check_spellings(column, numbers, fault)
    return Places(numbers, tail, absent)


def _check_spellings(column: Coded, numbers: Floats, fault: Fault) -> None:
    """Refuse cells that parse as good places but say that they are bad ones."""
    ones = np.flatnonzero(numbers == 1)
    reversed_scale = np.zeros(len(numbers), bool)
    reversed_scale[ones] = mask(folded(column.values[ones]).str.contains(_LOW_END))
    if reversed_scale.any():
        raise fault(
            column.first_row(reversed_scale),
            "a place of 1 is the best, and this looks like the worst; read the numbers as scores "
            "(--score, or --layout scores)",
        )
    if (numbers >= 100).any():
        grouped = mask(column.values.str.contains(r"^\s*[1-9]\d{0,2}\.\d{3}\s*$"))
        if grouped.any() and not column.values.filter(numbers >= 100).str.contains(r"\.").any():
            raise fault(
                column.first_row(grouped),
                "that point could start decimals or group thousands; write places without grouping",
            )


def is_ordinal(values: pl.Series) -> Bools:
    """Cells such as `2nd` and `Choice 2`, which no rating resembles, unlike `2 - Fair`."""
    return np.isfinite(place_numbers(values)) & mask(folded(values).str.contains(_ORDINAL))


def of_scores(column: Coded, fault: Fault, *, lower_is_better: bool, semicolons: bool) -> Places:
    numbers = numbers_or_blanks(
        column.values,
        by_value(column, fault),
        semicolons=semicolons,
        blanks=_TAIL_WORDS + _ABSENT_WORDS,
        only_order=True,
    )
    return Places(numbers if lower_is_better else -numbers, *_statuses(column.values))


def by_value(column: Coded, fault: Fault) -> Callable[[int, str], PlackettError]:
    """Turn a fault that takes a row into one that takes a distinct value."""
    return lambda index, advice: fault(int((column.codes == index).argmax()), advice)


def settle_non_finishers(
    column: Coded, places: Places, choice: str | None
) -> tuple[Ints, list[Note]]:
    """The level of each distinct value, with `DNF` and its kin where the option puts them."""
    levels, notes = places.levels(), []
    if choice == "absent":
        levels[places.tail] = LEFT_OUT
    for chosen, code, meaning in (
        (levels == IN_TAIL, "non-finishers", "below all who have a place, in unknown order"),
        (levels == LEFT_OUT, "non-starters", "taking no part"),
    ):
        if chosen.any():
            words = as_text(column.values.filter(chosen)).unique().sort().to_list()
            count = counted(column.count(chosen), "entry", "entries")
            notes.append(
                Note(code, f"Counted {count} marked {listing(words, joiner='or')} as {meaning}.")
            )
    return levels, notes


def check_codes(column: Coded, places: Places, owners: Ints, fault: Fault) -> list[Note]:
    """Look for numbers that may stand for no place."""
    notes = _check_zeros(column, places, owners, fault)
    placed = places.numbers[~np.isnan(places.numbers)]
    last = placed.max(initial=0)
    if last in _MISSING_CODES and 2 * placed[placed < last].max(initial=0) < last:
        message = (
            f"The place {last:.0f} was read as last, and as a tie where several items have it. If "
            "it means no place, blank it."
        )
        notes.append(Note("doubtful-place", message, warning=True))
    return notes


def _check_zeros(column: Coded, places: Places, owners: Ints, fault: Fault) -> list[Note]:
    """A place of 0 is first only if the rankings count from it; it often means no place."""
    if not (places.numbers == 0).any():
        return []
    zero, placed = (places.numbers == 0)[column.codes], (places.numbers >= 0)[column.codes]
    size = int(owners.max()) + 1
    zeros = np.bincount(owners[zero], minlength=size)[
        np.bincount(owners[placed], minlength=size) > 0
    ]
    if (zeros == 0).any() or 2 * np.count_nonzero(zeros > 1) > len(zeros):
        raise fault(
            int(zero.argmax()),
            "that could be first place or no place; blank such cells if they mean no place, or "
            "else read the numbers as scores (--score, or --layout scores) with --lower-is-better",
        )
    message = (
        "Every ranking has a place 0, which was read as first. If it means no place, blank it."
    )
    return [Note("places-from-zero", message, warning=True)]
