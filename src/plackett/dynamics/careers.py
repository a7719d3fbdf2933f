"""What an item's record says of it: newcomers are often weak, and the absent come back weaker.

Each measure is as it was known when the period began, so a forecast may use it. Only periods that
hold a ranking are counted, since no one is absent while nothing is played.
"""

from dataclasses import dataclass

import numpy as np

from plackett.dynamics.timeline import Timeline
from plackett.io.times.periods import Periods
from plackett.support.types import Floats, Ints

MEASURES = ("experience", "absence", "newcomer")
_FIRST_RANKINGS = 4.0  # in which experience grows about evenly
_FIRST_PERIODS = 2.0  # in which an item first seen was probably there from the start


@dataclass(frozen=True, eq=False)
class Careers:
    periods: Periods
    held: Floats  # the numbers of the periods that hold a ranking
    keys: Ints  # of each item's visits, from the item and the place of the period in `held`
    played: Floats  # the weight of all the visits before each, and then the total

    @classmethod
    def of(cls, timeline: Timeline, periods: Periods) -> "Careers":
        visits, held = timeline.visits[0], np.unique(periods.numbers(timeline.dates))
        places = np.searchsorted(held, periods.numbers(visits.times))
        keys = visits.owners.astype(np.int64) * (len(held) + 1) + places
        return cls(periods, held, keys, np.append(0.0, np.cumsum(visits.weights)))

    def measures(self, items: Ints, times: Floats) -> Floats:
        """A row for each of `MEASURES`. An item of −1 has never been seen."""
        now = np.searchsorted(self.held, self.periods.numbers(times))
        base = items.astype(np.int64) * (len(self.held) + 1)
        first, passed = np.searchsorted(self.keys, base), np.searchsorted(self.keys, base + now)
        has_played = passed > first
        missed = np.where(has_played, base + now - self.keys[passed - 1] - 1, 0)
        arrival = np.where(has_played, self.keys.take(first, mode="clip") - base, now)
        played = np.maximum(self.played[passed] - self.played[first], 0)
        return np.array(
            [
                np.log1p(played / _FIRST_RANKINGS),
                np.log1p(missed),
                -np.expm1(-arrival / _FIRST_PERIODS),
            ]
        )

    def of_entries(self, timeline: Timeline) -> Floats:
        """The same, summed over the members of each entry of the timeline that these are of."""
        visits, matrix = timeline.visits[0], timeline.matrices[0]
        return np.array(
            [
                np.add.reduceat(matrix.data * row[visits.of_members], matrix.indptr[:-1])
                for row in self.measures(visits.owners, visits.times)
            ]
        )
