"""`Smoothed`: a fitted history, from which any score at any time can be read."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy.sparse import csr_array

from plackett.dynamics.careers import Careers
from plackett.dynamics.objective import WholeHistory, standardised, tie_sizes, whole_history
from plackett.dynamics.settings import Settings
from plackett.dynamics.spread import MOST_EXACT, Spread, states_of
from plackett.dynamics.timeline import Timeline
from plackett.estimation.solvers.newton import newton
from plackett.models.family import Family, LogTie
from plackett.support.types import Floats, Ints
from plackett.terms.score_map import COVARIATES, TIES
from plackett.terms.standardising import Standardised

_TOLERANCE = 1e-5  # on the last step, which is taken as well


@dataclass(frozen=True, eq=False)
class Readings:
    """Scores, each of which is `rows` times the states, plus a known part and noise of its own."""

    scores: Floats
    rows: csr_array
    own: Floats  # variances


@dataclass(frozen=True, eq=False)
class Smoothed:
    timeline: Timeline
    family: Family
    settings: Settings
    objective: WholeHistory
    unknowns: Floats
    converged: bool
    is_rough: bool = False  # whether its spread need only be good enough for forecasts

    @cached_property
    def states(self) -> Floats:
        return states_of(self.objective, self.unknowns)

    @cached_property
    def spread(self) -> Spread:
        return Spread(self.objective, self.unknowns, self.timeline.arrays, self.is_rough)

    @cached_property
    def covariates(self) -> Standardised:
        return replace(standardised(self.timeline), values=np.empty((0, 0)))

    @property
    def log_tie(self) -> LogTie:
        objective, sizes = self.objective, tie_sizes(self.timeline, self.family)
        known = objective.shift[objective.score_map.n_scores :]
        values = known + self.unknowns[objective.score_map.at(TIES)]
        return dict(zip(sizes, values.tolist(), strict=True))

    def coefficients(self) -> tuple[Floats, Floats]:
        """The estimates and errors of the covariates' coefficients, and then of `log_tie`."""
        score_map, size = self.objective.score_map, len(self.unknowns)
        slopes, ties = (range(size)[score_map.at(name)] for name in (COVARIATES, TIES))
        variances = [self.spread.times(np.eye(1, size, at)[0])[at] for at in (*slopes, *ties)]
        scales = np.append(self.covariates.scales, np.ones(len(ties)))
        values = np.append(self.unknowns[score_map.at(COVARIATES)], list(self.log_tie.values()))
        return values / scales, np.sqrt(variances) / scales

    @cached_property
    def _careers(self) -> Careers:
        return Careers.of(self.timeline, self.settings.periods)

    def read(self, kind: int, effects: Ints, times: Floats) -> Readings:
        """An effect of −1 has never been seen, and has its prior."""
        (layer, at), motion = self.objective.layers[kind], self.settings.motions[kind]
        rows, own = layer.chains.reader(np.maximum(effects, 0), times)
        values = rows.data * np.repeat(effects >= 0, np.diff(rows.indptr))
        shape = len(effects), len(self.unknowns)
        rows = csr_array((values, rows.indices + at.start, rows.indptr), shape)
        scores = rows @ self.states
        if kind == 0 and any(self.settings.career):
            scores += np.dot(self.settings.career, self._careers.measures(effects, times))
        unseen = motion.initial_sd**2 + motion.form_sd**2
        return Readings(scores, rows, np.where(effects >= 0, own, unseen))


def smoothed(
    timeline: Timeline, family: Family, settings: Settings, *, is_rough: bool = False
) -> Smoothed:
    objective = whole_history(timeline, family, settings)
    start = objective.start()
    tolerance = 1e-8 if len(start) <= MOST_EXACT else 1e-2 if is_rough else _TOLERANCE
    # A gain that is never negligible leaves out the opening steps, which go by the diagonal.
    found = newton(objective, start, negligible_gain=-np.inf, tolerance=tolerance)
    return Smoothed(
        timeline, family, settings, objective, found.unknowns, bool(found.converged), is_rough
    )
