"""Scores at every time of a history, each less the mean of those that are active then."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.sparse import csr_array

from plackett.dynamics.standings import Standings
from plackett.linalg.expansion import indicator
from plackett.rankings.arrays import offsets_of
from plackett.support.types import Floats, Ints

# The mean is worked out at every time of each component, or past these at evenly spaced ones.
_MOST_TIMES, _MOST_SCORES = 5000, 1_500_000
_SUDDEN = 0.05  # a share that comes or goes at once, so that the mean jumps
_CHUNK = 4_000_000  # numbers


@dataclass(frozen=True, eq=False)
class _Means:
    keys: Ints  # ascending; see `Paths._keys`
    scores: Floats
    root: Floats
    own: Floats  # variances
    sizes: Floats


@dataclass(frozen=True, eq=False)
class Paths:
    standings: Standings

    def _keys(self, effects: Ints, times: Floats) -> Ints:
        """Numbers that are in order of component, and then of the latest date by each time."""
        dates = self.standings.fitted.timeline.dates
        passed = np.searchsorted(dates, times, "right") - 1
        return self.standings.components[effects] * len(dates) + passed

    @cached_property
    def _means(self) -> _Means:
        standings, visits, fitted = self.standings, self.standings.visits, self.standings.fitted
        dates, starts = fitted.timeline.dates, self._keys(visits.owners, visits.times)
        stops = self._keys(visits.owners, standings.expiry(visits.times)) + 1
        goes_on = np.flatnonzero(np.diff(visits.owners) == 0)
        stops[goes_on] = np.minimum(stops[goes_on], starts[goes_on + 1])
        keys = np.unique(starts)
        come, go = (
            np.bincount(np.searchsorted(keys, ends), minlength=len(keys) + 1)
            for ends in (starts, stops)
        )
        active = np.cumsum(come - go)  # at each key, and then 0
        stride = int(np.ceil(max(active.sum() / _MOST_SCORES, len(keys) / _MOST_TIMES)))
        edges = np.diff(keys // len(dates), prepend=-1, append=-1) != 0
        edges |= np.abs(come - go) > _SUDDEN * active
        keys = keys[(np.arange(len(keys)) % stride == 0) | edges[:-1] | edges[1:]]
        firsts = np.searchsorted(keys, starts)
        counts = np.searchsorted(keys, stops) - firsts
        places = np.repeat(firsts - offsets_of(counts)[:-1], counts) + np.arange(counts.sum())
        effects, times = np.repeat(visits.owners, counts), dates[keys[places] % len(dates)]
        found, sizes = fitted.read(standings.kind, effects, times), np.bincount(places)
        mean = csr_array(indicator(places).T / sizes[:, None])
        root = fitted.spread.root(mean @ found.rows)
        return _Means(keys, mean @ found.scores, root, mean @ found.own / sizes, 1.0 * sizes)

    def at(self, chosen: Ints) -> tuple[Floats, Floats]:
        """The scores and variances at these visits."""
        fitted, kind, means = self.standings.fitted, self.standings.kind, self._means
        visits, spread = self.standings.visits, fitted.spread
        alone: Floats = np.zeros(len(visits.owners))
        if not spread.is_exact:
            alone = spread.smoothers[kind].variances()
            alone = alone if fitted.settings.motions[kind].moves else alone[visits.owners]
        scores, variances = np.empty((2, len(chosen)))
        step = max(_CHUNK // max(means.root.shape[1], 16), 1)
        for part in (slice(start, start + step) for start in range(0, len(chosen), step)):
            effects, times = visits.owners[chosen[part]], visits.times[chosen[part]]
            found, near = fitted.read(kind, effects, times), self._between(effects, times)
            root, sizes = (
                spread.root_between_chains(found.rows) - near @ means.root,
                near @ means.sizes,
            )
            scores[part] = found.scores - near @ means.scores
            own = (1 - 2 / sizes) * alone[chosen[part]] + near @ means.own
            variances[part] = np.maximum(own + np.einsum("ij,ij->i", root, root), 0)
        return scores, variances

    def _between(self, effects: Ints, times: Floats) -> csr_array:
        """Weights on the two nearest times at which the mean is known."""
        known = self._means.keys
        places = np.interp(self._keys(effects, times), known, np.arange(len(known)))
        columns = np.column_stack([np.floor(places), np.ceil(places)]).astype(np.int64).ravel()
        weights = np.column_stack([1 - places % 1, places % 1]).ravel()
        return csr_array(
            (weights, columns, 2 * np.arange(len(times) + 1)), (len(times), len(known))
        )
