"""How often each rater picks whatever was shown first."""

import numpy as np

from plackett.io.side_tables.covariates import first_slots
from plackett.io.side_tables.raters import Raters
from plackett.rankings.arrays import TIED
from plackett.rankings.container import Rankings
from plackett.support.notes import Note
from plackett.support.text import counted
from plackett.support.types import Floats

_ENOUGH_PAIRS, _ONE_SIDED = 12, 0.9


def answer_counts(data: Rankings, raters: Raters) -> Floats:
    """How many rankings that compare something each rater gave."""
    return np.asarray(np.bincount(raters.codes, _repeats(data, raters)), np.float64)


def _repeats(data: Rankings, raters: Raters) -> Floats:
    are_answers = raters.column is not None and not data._is_survey
    return data._arrays.comparing() * (data.weights if are_answers else 1.0)


def first_slot_rates(
    data: Rankings, raters: Raters, neutral: str | None
) -> tuple[Floats, list[Note]]:
    """Of a rater's rankings with one winner and a first slot, the share that this slot won."""
    arrays, rates = data._arrays, np.full(len(raters.labels), np.nan)
    if data._slots is None:
        return rates, []
    first, tops = first_slots(data, neutral), arrays.offsets[:-1]
    has_winner = np.append(arrays.marks, 0)[tops + 1] != TIED
    repeats = _repeats(data, raters) * has_winner * np.add.reduceat(first, tops).clip(max=1)
    wins, totals = (np.bincount(raters.codes, x) for x in (repeats * first[tops], repeats))
    if (wins == totals).all():  # The rows were sorted by the result, and are no slots.
        return rates, []
    np.divide(wins, totals, out=rates, where=totals > 0)
    one_sided = (totals >= _ENOUGH_PAIRS) & (abs(rates - 0.5) >= _ONE_SIDED - 0.5)
    if arrays.longest > 2:
        one_sided &= rates > 0.5
    if not one_sided.any():
        return rates, []
    message = (
        f"{counted(int(one_sided.sum()), 'rater')} picked the same side at least {_ONE_SIDED:.0%} "
        "of the time, whatever stood there; the column first_slot shows who."
    )
    return rates, [Note("one-sided-raters", message)]
