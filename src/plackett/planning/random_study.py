"""The scores and the sets of a simulation that was given neither."""

from collections.abc import Sequence

import numpy as np

from plackett.models.simulation_inputs import checked_value
from plackett.planning.designs.assignment import random_sets
from plackett.rankings.arrays import MAX_LISTED_ENTRIES
from plackett.rankings.container import Rankings
from plackett.support.errors import PlackettError
from plackett.support.limits import MAX_RANKING_SIZE, refuse_above
from plackett.support.options import positive_number, whole_number
from plackett.support.types import Label


class RandomStudy:
    def __init__(self, seed: int) -> None:
        self.rng = np.random.default_rng(whole_number("--seed", seed))

    def scores(self, labels: Sequence[Label], spread: float) -> dict[Label, float]:
        """Uniform within ± the spread, then centred."""
        spread = checked_value("--spread", positive_number("--spread", spread, or_zero=True))
        values = self.rng.uniform(-1, 1, len(labels)) * spread
        return dict(zip(labels, (values - values.mean()).tolist(), strict=True))

    def sets(self, labels: Sequence[Label], size: int, count: int) -> Rankings:
        if len(labels) < 2:
            raise PlackettError("fewer than two items have a score, so there is nothing to rank")
        size = whole_number("--size", size, least=2, most=min(len(labels), MAX_RANKING_SIZE))
        count = whole_number("--n-rankings", count, least=1, most=MAX_LISTED_ENTRIES)
        refuse_above(
            MAX_LISTED_ENTRIES, size * count, "entries", advice="lower --n-rankings or --size"
        )
        return Rankings(tuple(labels), random_sets(len(labels), np.full(count, size), self.rng))
