"""Elo, tuned on the same past and at the same horizon, as a rival in back-tests.

Every effect has a rating, and each kind a K of its own. The start of a newcomer, a multiplier on
gaps and the weight of a tie are tuned too. A field counts as all of its pairs.
"""

from dataclasses import dataclass

import numpy as np
from scipy.sparse import hstack
from scipy.special import log_softmax

from plackett.dynamics.careers import MEASURES, Careers
from plackett.dynamics.events import Events, events_of
from plackett.dynamics.objective import standardised
from plackett.dynamics.timeline import Timeline
from plackett.dynamics.tuning import Knob, tuned
from plackett.io.times.periods import Periods
from plackett.rankings.arrays import OPENS, TAIL, TIED
from plackett.support.compiled import kernel
from plackett.support.types import Floats, Ints

_NEWCOMER = MEASURES.index("newcomer")


@kernel
def _rate(
    periods: Ints,
    weights: Floats,
    offsets: Ints,
    marks: Ints,
    known: Floats,
    starts: Ints,
    variables: Ints,
    loadings: Floats,
    steps: Floats,  # each variable's K; 0 for a coefficient, whose steps shrink as it is seen
    ratings: Floats,
    forecasts: Floats,  # of each row, from the ratings when its period began
) -> None:
    values, seen = np.empty(np.diff(offsets).max()), np.full(len(steps), 4.0)
    for period in range(len(periods) - 1):
        for row in range(offsets[periods[period]], offsets[periods[period + 1]]):
            forecasts[row] = known[row]
            for term in range(starts[row], starts[row + 1]):
                forecasts[row] += loadings[term] * ratings[variables[term]]
        for event in range(periods[period], periods[period + 1]):
            top, size = offsets[event], offsets[event + 1] - offsets[event]
            for one in range(size):
                values[one] = known[top + one]
                for term in range(starts[top + one], starts[top + one + 1]):
                    values[one] += loadings[term] * ratings[variables[term]]
            for one in range(size):
                surprise = (0.5 if marks[top] == TIED else 1.0) - 1 / (1 + np.exp(-values[0]))
                if size > 1:
                    surprise = 0.0
                    for direction in (-1, 1):
                        is_level = True
                        for other in range(
                            one + direction, size if direction > 0 else -1, direction
                        ):
                            mark = marks[top + max(other, other - direction)]
                            opens_tail = marks[top + min(other, other - direction)] != TAIL
                            is_level &= mark != OPENS and not (mark == TAIL and opens_tail)
                            if not (is_level and mark == TAIL):
                                result = 0.5 if is_level else (1 + direction) / 2
                                surprise += result - 1 / (1 + np.exp(values[other] - values[one]))
                    surprise /= size - 1
                for term in range(starts[top + one], starts[top + one + 1]):
                    variable = variables[term]
                    seen[variable] += 0.1 * weights[event] * loadings[term] ** 2
                    step = steps[variable] or 1 / seen[variable]
                    ratings[variable] += step * weights[event] * loadings[term] * surprise


def _log_pair_chances(margins: Floats, log_tie: float) -> Floats:
    return log_softmax([margins / 2, np.full(len(margins), log_tie), -margins / 2], axis=0)


def _log_wins(values: Floats, offsets: Ints) -> Floats:
    return values - np.repeat(np.logaddexp.reduceat(values, offsets[:-1]), np.diff(offsets))


@dataclass(frozen=True, eq=False)
class Elo:
    periods: Periods
    values: dict[str, float]

    @classmethod
    def tuned(cls, timeline: Timeline, periods: Periods, *, has_ties: bool) -> "Elo":
        events = events_of(timeline, periods)
        knobs = {f"k {kind}": Knob(0.2) for kind in range(len(timeline.kinds))}
        knobs |= {"multiplier": Knob(1.0), "newcomer": Knob(0.0, is_scale=False)}
        knobs |= {"tie": Knob(-0.5, is_scale=False)} if has_ties else {}
        scored = np.arange(len(events.times)) >= events.periods[events.first_scored]

        def losses(values: dict[str, float]) -> Floats:
            rows = values["multiplier"] * cls(periods, values)._run(events)[1]
            if events.are_margins:
                win, tie, _ = _log_pair_chances(rows, values.get("tie", -np.inf))
                logs = np.where(events.marks == TIED, tie, win)
            else:
                logs = _log_wins(rows, events.offsets)[events.offsets[:-1]]
            return -logs * events.weights * scored

        return cls(periods, tuned(losses, knobs, {}).values)

    def _run(self, events: Events) -> tuple[Floats, Floats]:
        terms = hstack(events.matrices, format="csr")
        steps = [self.values.get(f"k {kind}", 0.0) for kind in range(len(events.matrices))]
        ratings, forecasts = np.zeros(terms.shape[1]), np.empty(terms.shape[0])
        _rate(
            events.periods,
            events.weights,
            events.offsets,
            events.marks,
            self.values["newcomer"] * events.measures[_NEWCOMER],
            terms.indptr.astype(np.int64),
            terms.indices.astype(np.int32),
            terms.data,
            np.repeat(steps, [matrix.shape[1] for matrix in events.matrices]),
            ratings,
            forecasts,
        )
        return ratings, forecasts

    def _ratings(self, past: Timeline, fixtures: Timeline) -> Floats:
        """Of each entry."""
        ratings = self._run(events_of(past, self.periods))[0]
        *of_kinds, coefficients = np.split(ratings, np.cumsum([kind.size for kind in past.kinds]))
        total = coefficients / standardised(past).scales @ fixtures.covariates
        for kind, places in enumerate(fixtures.places_in(past)):
            own = np.append(of_kinds[kind], 0.0)[places]
            if kind == 0:
                now = np.full(len(places), fixtures.times.min())
                measures = Careers.of(past, self.periods).measures(places, now)
                own += self.values["newcomer"] * measures[_NEWCOMER]
            total += fixtures.matrices[kind] @ own
        return self.values["multiplier"] * total

    def pair_chances(self, past: Timeline, fixtures: Timeline) -> Floats:
        ratings, log_tie = self._ratings(past, fixtures), self.values.get("tie", -np.inf)
        return np.exp(_log_pair_chances(ratings[::2] - ratings[1::2], log_tie))

    def wins(self, past: Timeline, fixtures: Timeline) -> Floats:
        return np.exp(_log_wins(self._ratings(past, fixtures), fixtures.arrays.offsets))
