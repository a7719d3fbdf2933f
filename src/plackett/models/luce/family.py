"""The `luce` family: items wait exponential times, and never tie."""

from collections.abc import Sequence

import numpy as np
from scipy.special import softmax

from plackett.models.family import Family, LogTie
from plackett.models.luce.likelihood import Luce
from plackett.models.protocol import Likelihood
from plackett.models.sums import Partitioned
from plackett.rankings.arrays import MIDDLE, OPENS, RankingArrays
from plackett.support.types import Floats, Ints


class LuceFamily(Family):
    takes_middles = has_logistic_pairs = pairs_ignore_others = True
    methods = ("ml", "mm", "full-breaking", "independent-breaking", "spectral", "gibbs")
    noises = ("gumbel", "normal", "logistic")  # The last two give other Thurstone models.

    def likelihood(self, arrays: RankingArrays, tie_sizes: Sequence[int] | None) -> Likelihood:
        if arrays.has_ties and not arrays.has_middles:  # Only --ties unordered lets them come here.
            from plackett.models.luce.unordered import Unordered

            return Unordered(arrays)
        if not arrays.has_middles:
            return Luce(arrays)
        from plackett.models.luce.best_worst import BestWorst

        has_middle = arrays.marked(MIDDLE)
        if has_middle.all():
            return BestWorst(arrays)
        plain, others = np.flatnonzero(~has_middle), np.flatnonzero(has_middle)
        parts = self.likelihood(arrays.take(plain), tie_sizes), BestWorst(arrays.take(others))
        return Partitioned(parts, (plain, others))

    def keys(
        self,
        values: Floats,
        offsets: Ints,
        rng: np.random.Generator,
        log_tie: LogTie,
        top: int | Ints | None = None,
        noise: str = "gumbel",
    ) -> Floats:
        return -(values + getattr(rng, noise)(size=len(values)))

    def log_probability(self, values: Floats, log_tie: LogTie, ranking: RankingArrays) -> float:
        values, opens = values[ranking.entries], ranking.marks == OPENS
        log_norms = np.logaddexp.accumulate(values[::-1])[::-1]
        return -np.inf if ranking.has_ties else float((values - log_norms)[opens].sum())

    def pair_margin(self, own: Floats, rival: Floats) -> Floats:
        return np.tanh((rival - own) / 2)

    def first_bucket(self, draws: Floats, log_tie: LogTie) -> tuple[Floats, Floats] | None:
        win = softmax(draws, axis=1).mean(axis=0)
        return win, win


LUCE = LuceFamily("luce", "Plackett-Luce")
