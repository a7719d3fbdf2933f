"""What a set of rankings holds, before any model is fitted."""

from dataclasses import dataclass

import numpy as np

from plackett.rankings.arrays import BELOW, FIRST, MIDDLE, OPENS, TAIL, TIED, RankingArrays
from plackett.rankings.graphs import appearances, components
from plackett.support.types import Bools, Floats, Ints


@dataclass(frozen=True, eq=False)
class Census:
    """Counts are weighted. Those from `compared` on are of the rankings that compare items."""

    sizes: dict[int, float]  # the items that take part in a ranking, to the rankings of that size
    tie_sizes: dict[int, float]
    with_ties: float
    with_tails: float
    compared: RankingArrays
    membership: Ints  # as `components` gives it
    counts: Floats  # for every item
    beat_someone: Bools
    lost_to_someone: Bools


def _tally(values: Ints, weights: Floats) -> dict[int, float]:
    totals = np.bincount(values, weights)
    return {int(value): float(totals[value]) for value in np.flatnonzero(totals)}


def _tie_sizes(arrays: RankingArrays) -> dict[int, float]:
    tied = np.flatnonzero(arrays.marks == TIED)
    runs = np.flatnonzero(np.diff(tied, prepend=-1) > 1)
    owners = np.searchsorted(arrays.offsets, tied[runs], "right") - 1
    first = np.flatnonzero(arrays.unlisted == FIRST)
    sizes = np.append(np.diff(runs, append=len(tied)) + 1, arrays.n_items - arrays.sizes[first])
    return _tally(sizes, arrays.weights[np.append(owners, first)])


def _records(arrays: RankingArrays) -> tuple[Bools, Bools]:
    """Who was ever strictly above another item, and who strictly below."""
    owners, marks = arrays.owners(), arrays.marks
    steps = (marks == OPENS) | (
        ((marks == TAIL) | (marks == MIDDLE)) & (marks != np.roll(marks, 1))
    )
    levels = np.cumsum(steps, dtype=np.int32)
    has_below, has_first = arrays.unlisted == BELOW, arrays.unlisted == FIRST
    above = (levels < levels[arrays.offsets[1:] - 1][owners]) | has_below[owners]
    below = (levels > levels[arrays.offsets[:-1]][owners]) | has_first[owners]

    def seen(entries: Bools, unlisted: Bools) -> Bools:
        listed = np.bincount(arrays.entries[unlisted[owners]], minlength=arrays.n_items)
        result = listed < np.count_nonzero(unlisted)
        result[arrays.entries[entries]] = True
        return result

    return seen(above, has_first), seen(below, has_below)


def census_of(arrays: RankingArrays) -> Census:
    weights, says_something = arrays.weights, arrays.comparing()
    compared = arrays if says_something.all() else arrays.take(np.flatnonzero(says_something))
    return Census(
        _tally(arrays.full_sizes(), weights),
        _tie_sizes(arrays),
        float(weights[arrays.marked(TIED) | (arrays.unlisted == FIRST)].sum()),
        float(weights[arrays.marked(TAIL) | (arrays.unlisted == BELOW)].sum()),
        compared,
        components(compared),
        appearances(compared),
        *_records(compared),
    )
