"""`Family`: all that is particular to one model of rankings.

Parameters are the family's own: the score, or for a family with a level such as η. `log_tie` maps a
size of tie to its log weight, and is empty without tie weights. `draws` are parameters with a row
for each draw and a column for each item of a field.
"""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import ClassVar, TypeAlias

import numpy as np
from scipy.special import softmax

from plackett.models.protocol import Likelihood
from plackett.rankings.arrays import RankingArrays
from plackett.rankings.transforms import reversed_order
from plackett.support.errors import PlackettError
from plackett.support.types import Floats, Ints

LogTie: TypeAlias = Mapping[int, float]


@dataclass(frozen=True)
class Family(ABC):
    """`likelihood` and `keys` must be written. Prediction simulates whatever else is not."""

    name: str
    title: str  # for reports
    reverse: bool = False  # whether its likelihood is given the rankings worst first

    takes_ties: ClassVar[bool] = False
    takes_middles: ClassVar[bool] = False  # those of best-worst answers
    has_level: ClassVar[bool] = False  # whether moving every item together changes the likelihood
    has_tie_weights: ClassVar[bool] = False
    # Whether a pair's win, tie and loss are as exp(gap / 2) : δ : exp(−gap / 2), which covariates
    # have a fast path for.
    has_logistic_pairs: ClassVar[bool] = False
    pairs_ignore_others: ClassVar[bool] = False  # whether two items fare as they would alone
    methods: ClassVar[tuple[str, ...]] = ("ml",)  # and "gibbs" if it can be sampled
    noises: ClassVar[tuple[str, ...]] = ("gumbel",)  # what `simulate` may ask `keys` for

    @property
    def sign(self) -> float:
        """What turns an item's parameter into a score."""
        return -1.0 if self.reverse else 1.0

    @abstractmethod
    def likelihood(self, arrays: RankingArrays, tie_sizes: Sequence[int] | None) -> Likelihood:
        """`tie_sizes` are those that get a weight; None for those observed."""

    @abstractmethod
    def keys(
        self,
        values: Floats,
        offsets: Ints,
        rng: np.random.Generator,
        log_tie: LogTie,
        top: int | Ints | None = None,
        noise: str = "gumbel",
    ) -> Floats:
        """A random key for each value: lower finishes higher, even in reverse; equal keys tie.

        Set r is `values[offsets[r]:offsets[r + 1]]`. Past the first `top`, keys need only be high.
        """

    def log_probability(self, values: Floats, log_tie: LogTie, ranking: RankingArrays) -> float:
        """Of one ranking, which is best first and lists every item."""
        if ranking.has_ties and not self.takes_ties:
            return -np.inf
        if self.reverse and ranking.has_tails:
            raise PlackettError(f"the {self.name} model reads from last place; rank the tail too")
        likelihood = self.likelihood(
            reversed_order(ranking) if self.reverse else ranking, tuple(log_tie)
        )
        return float(
            likelihood.by_ranking(np.append(values, list(log_tie.values()))).log_probabilities[0]
        )

    def pair_chances(self, first: Floats, second: Floats, log_tie: LogTie) -> Floats:
        """Rows for when two meet alone: the likelihood puts the first ahead, they tie, or not."""
        return softmax([first, self.pair_tie(first, second, log_tie), second], axis=0)

    def pair_tie(self, first: Floats, second: Floats, log_tie: LogTie) -> Floats:
        """The log weight of a pair's tie, where each one's win has its parameter as its own."""
        return np.full_like(first, -np.inf)

    def pair_margin(self, own: Floats, rival: Floats) -> Floats:
        """P(the rival finishes higher) − P(lower), for a family whose `pairs_ignore_others`."""
        rival, own = np.broadcast_arrays(rival, own)
        chances = self.pair_chances(rival, own, {})
        return self.sign * (chances[0] - chances[2])

    def in_field(self, size: int, log_tie: LogTie) -> "Family":
        """A simpler family, if one does the same in a field of this size."""
        return self

    def first_bucket(self, draws: Floats, log_tie: LogTie) -> tuple[Floats, Floats] | None:
        """Each item's chance of being first alone, and of being first alone or with others."""
        if draws.shape[1] > 2:
            return None
        chances = self.pair_chances(draws[:, 0], draws[:, 1], log_tie).mean(axis=1)
        alone = chances[::-2] if self.reverse else chances[::2]
        return alone, alone + chances[1]

    def subset_weights(self, counts: Floats, log_tie: LogTie) -> tuple[Floats, Floats] | None:
        """Divisors and bonuses, if a stage chooses a set with weight exp(Σ values / d + b)."""
        return None

    def replay_keys(
        self, scores: Floats, offsets: Ints, rng: np.random.Generator, log_tie: LogTie
    ) -> Floats:
        """Keys whose lowest go on to the next replay of a tie. `scores` are `sign` times values."""
        return self.keys(self.sign * scores, offsets, rng, log_tie, 1)

    def ties_only_two(self, size: int, log_tie: LogTie) -> bool:
        """Whether a tie for first has one rival, drawn in proportion to exp(score / 2)."""
        return False

    def drawing_cost(self, values: Floats, log_tie: LogTie) -> float:
        """Of ranking this field once, in entries, where that is more than one for each item."""
        return 0.0
