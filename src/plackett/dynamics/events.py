"""A timeline as the events that the filter and Elo pass through, one at a time."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy.sparse import csr_array

from plackett.dynamics.careers import Careers
from plackett.dynamics.objective import standardised
from plackett.dynamics.timeline import Timeline
from plackett.io.times.periods import Periods
from plackett.models.family import Family
from plackett.rankings.arrays import MIDDLE, OPENS, TAIL, TIED, RankingArrays, offsets_of
from plackett.rankings.transforms import reversed_order, split_by_group
from plackett.support.types import Floats, Ints

LONGEST_EVENT = 32
_SPARE_COPIES = 200_000
_MOST_UNSCORED = 4  # periods at the start, in which every forecast is a guess
_PRIOR_EVENTS = 20.0  # that say about as much of an item as its prior does


@dataclass(frozen=True, eq=False)
class Events:
    """A row is the margin of a pair if `are_margins`, and else one entry of a field."""

    are_margins: bool
    periods: Ints  # the first event of each, and then the count
    times: Floats
    weights: Floats
    offsets: Ints  # of each event's rows
    marks: Ints  # of each row; a margin has that of its second entry
    matrices: tuple[csr_array, ...]  # (rows, effects) for each kind, and then for the covariates
    measures: Floats  # (career measures, rows)

    @property
    def first_scored(self) -> int:
        return int(np.clip((len(self.periods) - 1) // 8, 1, _MOST_UNSCORED))

    @cached_property
    def shares(self) -> Floats:
        """How much each event's forecast counts as evidence, up to 1.

        All of a period's forecasts for a newcomer are one guess at its score, however many there
        are. So an item's events in a period count for no more than all that was known of it before.
        """
        items, count = self.matrices[0], len(self.periods)
        rows = np.repeat(np.arange(len(self.times)), np.diff(self.offsets))
        events = np.repeat(rows, np.diff(items.indptr))
        periods = np.searchsorted(self.periods, events, "right")
        keys, places = np.unique(items.indices * np.int64(count) + periods, return_inverse=True)
        played = np.bincount(places, self.weights[events])
        before = np.cumsum(played) - played
        before -= before[np.searchsorted(keys, keys - keys % count)]
        shares = np.ones(len(self.times))
        np.minimum.at(shares, events, ((_PRIOR_EVENTS + before) / played)[places])
        return shares


def events_of(timeline: Timeline, periods: Periods, family: Family | None = None) -> Events:
    """In the form that the family reads; without one, best first and with every pair a margin."""
    arrays, sources = _pieces(timeline)
    if family is not None and not family.takes_ties and arrays.has_ties:
        arrays = _untied(arrays)
    sign = 1.0 if family is None else family.sign
    arrays = reversed_order(arrays) if sign < 0 else arrays
    count, times = len(arrays.entries), timeline.times[sources]
    are_margins = timeline.is_pairs and (family is None or family.has_logistic_pairs)
    offsets: Ints
    if are_margins:
        signs, starts = np.tile([1.0, -1.0], len(arrays)), arrays.offsets
        offsets, marks = np.arange(len(arrays) + 1), arrays.marks[1::2]
    else:
        signs, starts = np.full(count, sign), np.arange(count + 1)
        offsets, marks = arrays.offsets, arrays.marks
    rows = csr_array((signs, arrays.entries, starts), (len(marks), timeline.arrays.n_items))
    matrices = [rows @ matrix for matrix in timeline.matrices]
    matrices.append(csr_array(rows @ standardised(timeline).values.T))
    firsts = np.flatnonzero(np.diff(periods.numbers(times), prepend=-np.inf))
    return Events(
        are_margins,
        np.append(firsts, len(times)),
        times,
        np.array(arrays.weights),
        np.array(offsets),
        np.array(marks),
        tuple(matrices),
        np.array([rows @ row for row in Careers.of(timeline, periods).of_entries(timeline)]),
    )


def _untied(arrays: RankingArrays) -> RankingArrays:
    """Where a tie stands for an unknown order, the filter is given one at random."""
    is_tied = arrays.marks == TIED
    order = np.lexsort((np.random.default_rng(0).random(len(is_tied)), np.cumsum(~is_tied)))
    marks = np.where(is_tied, OPENS, arrays.marks)
    return replace(arrays, entries=arrays.entries[order], marks=marks)


def _pieces(timeline: Timeline) -> tuple[RankingArrays, Ints]:
    """Short rankings of weight at most 1, shuffled within each time; and the source of each.

    A filter that met all of an item's wins before its losses would be misled. Where there are too
    many copies a random share is kept, and a long ranking is dealt into short ones: both leave
    data from the same model.
    """
    arrays, rng = timeline.arrays, np.random.default_rng(0)
    if arrays.has_middles:  # Only the choice of the best is kept.
        is_below = np.repeat(arrays.marked(MIDDLE), arrays.sizes)
        is_below[arrays.offsets[:-1]] = False
        arrays = replace(arrays, marks=np.where(is_below, TAIL, arrays.marks))
    copies = np.ceil(arrays.weights)
    weights, share = arrays.weights / copies, (len(arrays) + _SPARE_COPIES) / copies.sum()
    if share < 1:
        copies = rng.binomial(copies.astype(np.int64), share)
    sources = np.repeat(np.arange(len(arrays)), copies.astype(np.int64))
    sources = sources[np.lexsort((rng.random(len(sources)), timeline.times[sources]))]
    arrays = arrays.reweighted(weights).take(sources)
    if arrays.longest <= LONGEST_EVENT:
        return arrays, sources
    owners = arrays.owners()
    places = np.argsort(np.lexsort((rng.random(len(owners)), owners)))
    hands = (places - offsets_of(arrays.sizes)[owners]) % -(-arrays.sizes // LONGEST_EVENT)[owners]
    arrays, wholes = split_by_group(arrays, hands)
    return arrays, sources[wholes]
