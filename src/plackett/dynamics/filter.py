"""`Filter`: how well given settings would have forecast a history, a period ahead."""

import heapq
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from scipy.sparse import csr_array, hstack

from plackett.dynamics.events import Events
from plackett.dynamics.filter_kernels import FLEETING, run_filter
from plackett.dynamics.settings import Settings
from plackett.dynamics.timeline import Timeline
from plackett.priors.chains import Motion
from plackett.rankings.arrays import offsets_of
from plackett.support.types import Floats, Ints
from plackett.terms.effects import ITEM

_SKILL, _FORM, _DAY = range(3)
# Products in a pass with one covariance over everything. Sums need it more: apart, two steady
# partners would each seem as well measured as their team.
_MOST_WORK, _MOST_WORK_FOR_SUMS = 2e7, 4e8
_WIDEST_ITEM = 16  # variables that an item keeps in its own block


@dataclass(frozen=True, eq=False)
class Filter:
    events: Events
    parts: tuple[tuple[int, int], ...]  # for each group of variables, its kind and what it is
    terms: csr_array  # (rows, variables)
    groups: Ints
    slots: Ints
    blocks: Ints
    most: Ints

    @classmethod
    def of(cls, timeline: Timeline, events: Events, motions: Sequence[Motion]) -> "Filter":
        """For settings that have form and noise of the day only where these have."""
        parts = [(kind, _SKILL) for kind in range(len(events.matrices))]
        parts += [(kind, _FORM) for kind, motion in enumerate(motions) if motion.form_sd]
        parts += [(kind, _DAY) for kind, motion in enumerate(motions) if motion.day_sd]
        terms = hstack([events.matrices[kind] for kind, _ in parts], format="csr")
        terms.indices, terms.indptr = terms.indices.astype(np.int32), terms.indptr.astype(np.int64)
        sizes = [events.matrices[kind].shape[1] for kind, _ in parts]
        lasting = sum(size for size, (_, part) in zip(sizes, parts, strict=True) if part != _DAY)
        is_sum = len(motions) > 1 or timeline.has_teams
        most_slots = np.sqrt((_MOST_WORK_FOR_SUMS if is_sum else _MOST_WORK) / terms.shape[0])
        slots = _shared_slots(terms, events, lasting, most_slots)
        if slots is None:
            homes = _homes(timeline, events)
            keys = np.concatenate([homes[kind] for kind, part in parts if part != _DAY])
            slots = np.argsort(np.argsort(keys, kind="stable"))
            widths = np.unique(keys, return_counts=True)[1]
        else:
            widths = np.array([slots.max() + 1])
        each = np.repeat(widths, widths)
        heads = np.repeat(offsets_of(widths)[:-1], widths)
        most_terms = int(np.diff(terms.indptr[events.offsets]).max())
        most = np.diff(events.offsets).max(), most_terms, min(len(each), most_terms * widths.max())
        return cls(
            events,
            tuple(parts),
            terms,
            np.repeat(np.arange(len(parts), dtype=np.int32), sizes),
            np.append(slots, np.full(terms.shape[1] - lasting, FLEETING)).astype(np.int32),
            np.column_stack([heads, each, offsets_of(each)[:-1]]),
            np.array(most, np.int64),
        )

    def losses(self, settings: Settings, log_tie: float) -> Floats:
        """Of each event. `log_tie` is a pair's log weight of a tie, or a field's level."""
        events, motions = self.events, (*settings.motions, Motion(1.0))
        known = np.einsum("m,mr->r", settings.career, events.measures)
        losses = np.zeros(len(events.times))
        run_filter(
            events.periods,
            events.first_scored,
            events.times,
            events.weights,
            events.offsets,
            events.marks,
            known if events.are_margins else known + log_tie,
            self.terms.indptr,
            self.terms.indices,
            self.terms.data,
            self.groups,
            self.slots,
            self.blocks,
            np.array([_law(motions[kind], part) for kind, part in self.parts], np.float64),
            float(np.exp(log_tie)) if events.are_margins else -1.0,
            self.most,
            losses,
        )
        return losses


def _law(motion: Motion, part: int) -> list[float]:
    if part == _SKILL:
        return [motion.initial_sd**2, motion.drift**2, motion.jump**2, motion.break_time, 0]
    return [
        (motion.form_sd if part == _FORM else motion.day_sd) ** 2,
        0,
        0,
        0,
        1 / motion.form_time,
    ]


def _shared_slots(terms: csr_array, events: Events, count: int, most: float) -> Ints | None:
    """Slots of one block, each passed on when its variable is done; None if that takes too many."""
    uses = np.repeat(np.arange(len(events.times)), np.diff(terms.indptr[events.offsets]))
    firsts, lasts = np.full(terms.shape[1], len(uses)), np.full(terms.shape[1], -1)
    np.minimum.at(firsts, terms.indices, uses)
    np.maximum.at(lasts, terms.indices, uses)
    slots, busy = np.zeros(count, np.int64), list[tuple[int, int]]()
    for variable in np.argsort(firsts[:count], kind="stable").tolist():
        is_free = busy and busy[0][0] < firsts[variable]
        slots[variable] = slot = heapq.heappop(busy)[1] if is_free else len(busy)
        heapq.heappush(busy, (int(lasts[variable]), slot))
        if len(busy) > most:
            return None
    return slots


def _homes(timeline: Timeline, events: Events) -> list[Ints]:
    """The block of each effect: its own, or that of the item of which it is one side."""
    starts = offsets_of(np.array([matrix.shape[1] for matrix in events.matrices]))
    homes = [np.arange(start, stop) for start, stop in pairwise(starts)]
    places = {label: place for place, label in enumerate(timeline.kinds[0].values[0])}
    for number, kind in enumerate(timeline.kinds[1:], 1):
        if ITEM in kind.columns:
            items = np.array([places[label] for label in kind.values[kind.columns.index(ITEM)]])
            if len(items) and np.bincount(items).max() <= _WIDEST_ITEM:
                homes[number] = items
    return homes
