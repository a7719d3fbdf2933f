"""The geometric families: the first to arrive wins, or in reverse the last."""

from collections.abc import Sequence

import numpy as np
from scipy.special import log_expit, logsumexp

from plackett.models.family import Family, LogTie
from plackett.models.geometric.last_arrivals import chances_of_last, log_chance_all_before
from plackett.models.geometric.likelihood import Geometric
from plackett.models.geometric.waits import log_any_arrival, log_rates, log_waits
from plackett.models.protocol import Likelihood
from plackett.rankings.arrays import OPENS, TAIL, RankingArrays
from plackett.support.types import Floats, Ints


class GeometricFamily(Family):
    takes_ties = has_level = pairs_ignore_others = True
    methods = ("ml", "em", "gibbs")

    def likelihood(self, arrays: RankingArrays, tie_sizes: Sequence[int] | None) -> Likelihood:
        return Geometric(arrays)

    def keys(
        self,
        values: Floats,
        offsets: Ints,
        rng: np.random.Generator,
        log_tie: LogTie,
        top: int | Ints | None = None,
        noise: str = "gumbel",
    ) -> Floats:
        return self.sign * log_waits(log_rates(values), rng)

    def log_probability(self, values: Floats, log_tie: LogTie, ranking: RankingArrays) -> float:
        values, ranked = values[ranking.entries], ranking.marks != TAIL
        opens, log_before = np.flatnonzero(ranking.marks == OPENS), 0.0
        if self.reverse:
            # Waits have no memory: once the tail has arrived, the ranked items start afresh.
            closes = np.append(opens[1:], ranked.sum()) - 1
            log_totals = np.logaddexp.accumulate(log_rates(values))[closes]
            if not ranked.all():
                log_before = log_chance_all_before(values[~ranked], values[ranked])
        else:
            log_totals = np.logaddexp.accumulate(log_rates(values)[::-1])[::-1][opens]
        log_norms = np.exp(log_totals) + log_any_arrival(log_totals)
        return min(float(log_before + values[ranked].sum() - log_norms.sum()), 0.0)

    def pair_tie(self, first: Floats, second: Floats, log_tie: LogTie) -> Floats:
        return first + second

    def pair_margin(self, own: Floats, rival: Floats) -> Floats:
        tie_odds = 1 / (np.exp(-own.clip(-600, 600)) + np.exp(-rival.clip(-600, 600)))
        return self.sign * np.tanh((rival - own) / 2) / (1 + tie_odds)

    def first_bucket(self, draws: Floats, log_tie: LogTie) -> tuple[Floats, Floats] | None:
        if self.reverse:
            return chances_of_last(draws[0]) if len(draws) == 1 else None
        log_total = logsumexp(log_rates(draws), axis=1, keepdims=True)
        log_any = log_any_arrival(log_total)
        alone = np.exp(draws - np.exp(log_total) - log_any)
        return alone.mean(axis=0), np.exp(log_expit(draws) - log_any).mean(axis=0)

    def subset_weights(self, counts: Floats, log_tie: LogTie) -> tuple[Floats, Floats]:
        return np.ones(len(counts)), np.zeros(len(counts))

    def replay_keys(
        self, scores: Floats, offsets: Ints, rng: np.random.Generator, log_tie: LogTie
    ) -> Floats:
        # The winner of replays has the lexicographically largest run of trials. So keeping the
        # first to succeed, or the last to fail, leads to the same winner; the rarer event rarely
        # ties all.
        signs = np.where(np.add.reduceat(scores, offsets[:-1]) < 0, 1.0, -1.0)
        sign = np.repeat(signs, np.diff(offsets))
        return sign * log_waits(log_rates(sign * scores), rng)


GEOMETRIC = GeometricFamily("geometric", "geometric Plackett-Luce")
GEOMETRIC_REVERSE = GeometricFamily(
    "geometric-reverse", "reverse geometric Plackett-Luce", reverse=True
)
