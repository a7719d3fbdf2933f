"""Places and scores to levels: small integers, lowest best, that are equal within a tie."""

from dataclasses import dataclass, replace

import numpy as np
import polars as pl

from plackett.io.table.codes import MOST_LISTED, Codebook, code_options, counted_values, with_counts
from plackett.io.table.coding import Coded, as_text, folded, mask, without
from plackett.io.table.container import Fault, Table
from plackett.io.table.values import MISSING_WORDS, numbers_or_blanks
from plackett.support.errors import PlackettError
from plackett.support.notes import Count, Note, Words, counting_note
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
_MISSING_CODES = (99, 999, 9999, -9, -99, -999, -9999)
_MOST_NEGATIVE_CODES = 4
NO_PLACE = ("below", "absent")  # what --code may say of a place or a score
_ORDINALS = "first second third fourth fifth sixth seventh eighth ninth tenth".split()  # noqa: SIM905
ORDINAL_WORDS = {word: str(place) for place, word in enumerate(_ORDINALS, 1)}


@dataclass(frozen=True, eq=False)
class Places:
    """What each distinct value of a column means."""

    numbers: Floats  # lowest best; NaN where there is no place
    tail: Bools
    absent: Bools
    words: Bools  # those with no place only because --non-finishers takes any word
    notes: list[Note]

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


def has_status(values: pl.Series, codebook: Codebook) -> Bools:
    """A blank that was given a meaning is still no sign of a column of places."""
    said = codebook.says(values, *NO_PLACE)
    return np.logical_or(*_statuses(values)) | (said & ~is_missing(values) if said.any() else said)


def parsed(values: pl.Series, codebook: Codebook) -> tuple[Floats, Bools, Bools]:
    """`place_numbers`, `has_status` and `is_missing`, from one look at bare numbers."""
    if not codebook.codes and (numbers := bare_numbers(values)) is not None:
        return numbers, np.zeros(len(numbers), bool), np.isnan(numbers)
    return place_numbers(values), has_status(values, codebook), is_missing(values)


def _are_words(values: pl.Series) -> Bools:
    if values.dtype != pl.String:
        return np.zeros(len(values), bool)
    wordy = np.flatnonzero(mask(~values.str.contains(r"\d")))
    words = np.zeros(len(values), bool)
    words[wordy] = np.isnan(place_numbers(values[wordy])) & ~is_missing(values[wordy])
    return words


def _unplaced(column: Coded, codebook: Codebook, exempt: Bools | None = None) -> Places:
    """The values that say they have no place: by a code, by a usual mark, or as any word."""
    tail, absent = _statuses(column.values)
    below, away = (codebook.says(column.values, meaning) for meaning in NO_PLACE)
    words, notes = np.zeros(len(tail), bool), codebook.notes(column, *NO_PLACE)
    if codebook.non_finishers:
        words = _are_words(column.values) & ~(tail | absent | below | away)
        words = words if exempt is None else words & ~exempt
    if words.any():
        found = with_counts(counted_values(column, words))
        notes.append(Note("codes", f"Read the cells {found} as no place, as --non-finishers says."))
    tail |= words
    if codebook.non_finishers == "absent":
        tail, absent = np.zeros(len(tail), bool), tail | absent
    return Places(np.zeros(0), (tail & ~away) | below, (absent & ~below) | away, words, notes)


def unknown_places(column: Coded, unknown: Bools, fault: Fault, expected: str) -> PlackettError:
    values = counted_values(column, unknown)
    if _are_words(column.values.filter(unknown)).all():
        below, absent = "--non-finishers below", "--non-finishers absent"
        single = f"; {code_options(list(values)[:1], 'below')} settles one value"
    elif len(values) <= MOST_LISTED:
        below, absent, single = code_options(values, "below"), code_options(values, "absent"), ""
    else:
        advice = f"{expected}, and so of {with_counts(values)}; check the column (see --help)"
        return fault(column.spread(unknown), advice)
    return fault(
        column.spread(unknown),
        f"{expected}. Not understood: {with_counts(values)}. Add {below} if such entries lost to "
        f"all the others, or {absent} if they took no part{single}",
    )


def of_ranks(column: Coded, fault: Fault, codebook: Codebook) -> Places:
    """`fault` takes rows of the column."""
    found = _unplaced(column, codebook)
    values = without(column.values, found.tail | found.absent)
    numbers = place_numbers(values)
    if np.count_nonzero(numbers < 0) > _MOST_NEGATIVE_CODES:
        raise fault(
            column.first_row(numbers < 0),
            "expected a place from 1; read the numbers as scores (--score, or --layout scores), "
            "with --lower-is-better if the lowest is best",
        )
    unknown = ~((np.isfinite(numbers) & (numbers >= 0)) | is_missing(values))
    if unknown.any():
        raise unknown_places(column, unknown, fault, "expected a place such as 3, T3 or 3rd")
    if column.values.dtype == pl.String:
        _check_spellings(column, numbers, fault)
    return replace(found, numbers=numbers)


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


def of_scores(column: Coded, fault: Fault, table: Table, *, lower_is_better: bool) -> Places:
    def of_value(where: int | Bools, advice: str) -> PlackettError:
        if isinstance(where, np.ndarray):
            return unknown_places(column, where, fault, advice)
        return by_value(column, fault)(where, advice)

    is_text = column.values.dtype == pl.String and table.codebook.non_finishers
    even_par = mask(column.values.str.contains(r"^\s*[Ee]\s*$")) if is_text else None
    found = _unplaced(column, table.codebook, even_par)
    values = without(column.values, found.tail | found.absent)
    numbers = numbers_or_blanks(values, of_value, semicolons=table.semicolons, only_order=True)
    notes = found.notes + _code_doubts(numbers, "a score")
    return replace(found, numbers=numbers if lower_is_better else -numbers, notes=notes)


def by_value(column: Coded, fault: Fault) -> Fault:
    """Turn a fault that takes rows into one that takes distinct values."""

    def of_values(where: int | Bools, advice: str) -> PlackettError:
        if isinstance(where, np.ndarray):
            return fault(column.spread(where), advice)
        return fault(int((column.codes == where).argmax()), advice)

    return of_values


def noted_levels(column: Coded, places: Places) -> tuple[Ints, list[Note]]:
    """The level of each distinct value, and where `DNF` and its kin went."""
    levels, notes = places.levels(), list(places.notes)
    for chosen, code, meaning in (
        (levels == IN_TAIL, "non-finishers", "below all who have a place, in unknown order"),
        (levels == LEFT_OUT, "non-starters", "taking no part"),
    ):
        if chosen.any():
            words = as_text(column.values.filter(chosen)).fill_null("blank")
            count = Count(column.count(chosen), "entry", "entries")
            template = "Counted {} marked {} as {}."
            notes.append(counting_note(code, template, count, Words(words.unique()), meaning))
    return levels, notes


def are_missing_codes(numbers: Floats) -> Bools:
    """Nines that lie far from all the other numbers."""
    nines = np.isin(numbers, _MISSING_CODES)
    if not nines.any():
        return nines
    rest = numbers[~nines & ~np.isnan(numbers)]
    is_far = np.abs(numbers) > 2 * np.abs(rest).max(initial=0)
    return nines & (is_far | ((numbers < -9) & (rest >= 0).all())) & bool(len(rest))


def _code_doubts(numbers: Floats, reading: str) -> list[Note]:
    for number in numbers[are_missing_codes(numbers)]:
        below, absent = (code_options([f"{number:.0f}"], meaning) for meaning in NO_PLACE)
        message = (
            f"{number:.0f} was read as {reading}. If it means no place, add {below} or {absent}."
        )
        return [Note("doubtful-place", message, warning=True)]
    return []


def check_codes(column: Coded, places: Places, owners: Ints, fault: Fault) -> list[Note]:
    """Look for numbers that may stand for no place."""
    notes = _check_zeros(column, places, owners, fault)
    notes += _code_doubts(places.numbers, "last, and as a tie where several items have it")
    placed = places.numbers[~np.isnan(places.numbers)]
    if places.words.any() and len(placed):
        # A word such as `Winner` stands where the first place is missing.
        firsts = np.bincount(owners, column.spread(places.numbers == placed.min()))
        has_word = column.spread(places.words)
        if placed.min() > 1 or 2 * np.count_nonzero(firsts[owners[has_word]]) < has_word.sum():
            words = with_counts(counted_values(column, places.words))
            message = (
                f"The words {words} were read as no place, but their rankings have no first place. "
                "If a word is a place, write it as a number."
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
            "that could be first place or no place; add --code 0=below if such entries lost to "
            "all the others, or --code 0=absent if they took no part. If it is first, read the "
            "numbers as scores (--score, or --layout scores) with --lower-is-better",
        )
    message = (
        "Every ranking has a place 0, which was read as first. If it means no place, add "
        "--code 0=below or --code 0=absent."
    )
    return [Note("places-from-zero", message, warning=True)]
