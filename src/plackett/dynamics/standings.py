"""Who is active at a time, and how they stand.

Results say nothing of a shift that everyone shares at one time. So a score is always shown less the
mean of the effects that are active then, and with the variance of that contrast.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.sparse import csr_array
from scipy.sparse.csgraph import connected_components

from plackett.dynamics.smoothed import Readings, Smoothed
from plackett.dynamics.spread import Spread
from plackett.dynamics.timeline import Visits
from plackett.inference.covariance.forms import Covariance, Dense, MatrixFree
from plackett.linalg.expansion import Operator
from plackett.rankings.arrays import TAIL, TIED
from plackett.rankings.graphs import Partition, largest_first
from plackett.support.types import Bools, Floats, Ints

_MOST_SOLVED = 48  # a board of so few takes a solve for each score, and is exact in any history
_USUAL_GAPS = 0.95  # an effect stays active for at least twice this quantile of the gaps


@dataclass(frozen=True, eq=False)
class _Solved:
    spread: Spread
    readings: Readings

    def operators(self) -> Sequence[Operator]:
        rows, own = self.readings.rows, self.readings.own
        return [lambda vector: rows @ self.spread.times(rows.T @ vector) + own * vector]


@dataclass(frozen=True, eq=False)
class Standings:
    """Of one kind of effect."""

    fitted: Smoothed
    kind: int
    year: float  # in the units of time, or what stands in for one

    @property
    def visits(self) -> Visits:
        return self.fitted.timeline.visits[self.kind]

    @cached_property
    def components(self) -> Ints:
        """Of each effect, by who met whom at any time."""
        timeline = self.fitted.timeline
        matrix, rankings = timeline.matrices[self.kind], timeline.rankings_of_members(self.kind)
        together = np.flatnonzero(rankings[1:] == rankings[:-1])
        ends = matrix.indices[together], matrix.indices[together + 1]
        graph = csr_array((np.ones(len(together), bool), ends), (matrix.shape[1],) * 2)
        return largest_first(connected_components(graph, directed=False)[1])

    @cached_property
    def window(self) -> float:
        """For how long an effect counts as active after it last took part."""
        visits, dates = self.visits, self.fitted.timeline.dates
        gaps = np.diff(visits.times)[np.diff(visits.owners) == 0]
        usual = 2 * np.quantile(gaps, _USUAL_GAPS) if len(gaps) else dates[-1] - dates[0]
        return float(max(usual, min(self.year, (dates[-1] - dates[0]) / 4)))

    @cached_property
    def _expiries(self) -> Floats:
        dates = self.fitted.timeline.dates
        skipped = np.maximum(np.diff(dates, prepend=dates[0]) - self.window / 2, 0).cumsum()
        passed = dates - skipped
        ends = passed + self.window * (1 + 1e-6)  # Rounding must not decide at exactly a window.
        return dates[np.searchsorted(passed, ends, "right") - 1]

    def expiry(self, times: Floats) -> Floats:
        """The last date on which an effect is active for having taken part at each of these.

        No one retires while nothing is played, so a break counts for at most half the window.
        """
        return self._expiries[np.searchsorted(self.fitted.timeline.dates, times)]

    @cached_property
    def one_sided(self) -> Bools:
        """Which effects were never behind or level with another entry, or never ahead or level."""
        timeline = self.fitted.timeline
        arrays, members = timeline.arrays, timeline.matrices[self.kind].T
        is_level = (arrays.marks == TIED) | (np.roll(arrays.marks, -1) == TIED)
        is_behind, is_ahead = np.ones(arrays.n_items, bool), arrays.marks != TAIL
        is_behind[arrays.offsets[:-1]] = is_ahead[arrays.offsets[1:] - 1] = False
        return (members @ (is_behind | is_level) == 0) | (members @ (is_ahead | is_level) == 0)

    def active(self, time: float) -> tuple[Ints, Floats]:
        """The effects, and the weight of the rankings that each had been in by then."""
        visits, size = self.visits, self.fitted.timeline.kinds[self.kind].size
        past, lasts = visits.times <= time, np.full(size, -np.inf)
        np.maximum.at(lasts, visits.owners[past], visits.times[past])
        effects = np.flatnonzero(np.isfinite(lasts) & (lasts.max() <= self.expiry(lasts)))
        return effects, 1.0 * np.bincount(visits.owners, visits.weights * past)[effects]

    def partition(self, effects: Ints) -> Partition:
        return Partition(largest_first(self.components[effects]))

    def _read(self, effects: Ints, time: float) -> Readings:
        return self.fitted.read(self.kind, effects, np.full(len(effects), time))

    def scores(self, effects: Ints, time: float) -> Floats:
        return self.partition(effects).centred(self._read(effects, time).scores)

    def covariance(self, effects: Ints, time: float) -> Covariance:
        """Of `scores`. The effects ascend."""
        spread, found = self.fitted.spread, self._read(effects, time)
        partition = self.partition(effects)
        if spread.is_exact or len(effects) <= _MOST_SOLVED:
            matrix = spread.covariance(found.rows) + np.diag(found.own)
            matrix = partition.centred(partition.centred(matrix).T)
            return Dense(np.maximum(np.diag(matrix), 0), (matrix,))
        root = spread.root(found.rows)
        chains, curvatures = self.fitted.objective.layers[self.kind][0].chains, spread.curvatures
        alone = chains.variances_at(curvatures[self.kind], effects, np.full(len(effects), time))
        between = spread.root_between_chains(found.rows) - partition.spread(partition.means(root))
        sizes = partition.sizes[partition.labels]
        shared = partition.means(found.own)[partition.labels] / sizes
        variances = (1 - 2 / sizes) * alone + shared + (between**2).sum(axis=1)
        return MatrixFree(variances * (sizes > 1), _Solved(spread, found))

    def gap(self, one: int, other: int, time: float) -> tuple[float, float]:
        """One score less another, and its exact variance."""
        signs = np.array([1.0, -1.0]) * (one != other)
        found = self._read(np.array([one, other]), time)
        variance = self.fitted.spread.covariance(csr_array(signs[None]) @ found.rows)[0, 0]
        return float(signs @ found.scores), float(variance + signs**2 @ found.own)

    def changes(self, since: float, until: float) -> tuple[Ints, Floats, Floats]:
        """The effects that were active at both times and took part between them; how far each has
        moved, against the mean of those; and the variances."""
        (before, counts), (after, later) = self.active(since), self.active(until)
        effects, one, other = np.intersect1d(before, after, return_indices=True)
        effects = effects[later[other] > counts[one]]
        if not len(effects):
            return effects, np.empty(0), np.empty(0)
        first, last = self._read(effects, since), self._read(effects, until)
        partition, own = self.partition(effects), first.own + last.own
        root = partition.centred(self.fitted.spread.root(last.rows - first.rows))
        sizes = partition.sizes[partition.labels]
        own = (1 - 2 / sizes) * own + partition.means(own)[partition.labels] / sizes
        return effects, partition.centred(last.scores - first.scores), (root**2).sum(axis=1) + own
