"""The `davidson` family. Its kernels are imported when they are needed, to spare start-up."""

from collections.abc import Sequence

import numpy as np
from scipy.special import softmax

from plackett.models.family import Family, LogTie
from plackett.models.luce.family import LUCE
from plackett.models.protocol import Likelihood
from plackett.rankings.arrays import RankingArrays
from plackett.support.limits import refuse_above
from plackett.support.types import Floats, Ints

_PILOTS = 4
_STEPS_PER_ENTRY = 4


def size_weights(log_tie: LogTie, largest: int) -> tuple[Ints, Floats]:
    """The sizes of bucket that Davidson's model allows, from 1, and their log weights."""
    sizes = sorted(size for size in log_tie if size <= largest and log_tie[size] > -np.inf)
    return np.array([1, *sizes], np.int64), np.array([0.0, *(log_tie[size] for size in sizes)])


def _draw(
    values: Floats,
    offsets: Ints,
    rng: np.random.Generator,
    log_tie: LogTie,
    top: int | Ints | None,
    *,
    replay: bool = False,
) -> tuple[Floats, float]:
    """How many are above each entry, or infinity in the tail; and the steps of failed tries."""
    from plackett.models.davidson.draws import draw_stages

    lengths, places = np.diff(offsets), np.full(len(values), np.inf)
    sizes, log_weights = size_weights(log_tie, int(lengths.max(initial=0)))
    tops = lengths if top is None else np.minimum(lengths, top)
    return places, draw_stages(
        np.array(offsets, np.int64), values, sizes, log_weights, tops, replay, rng, places
    )


class DavidsonFamily(Family):
    takes_ties = has_tie_weights = has_logistic_pairs = True

    def likelihood(self, arrays: RankingArrays, tie_sizes: Sequence[int] | None) -> Likelihood:
        from plackett.models.davidson.likelihood import Davidson

        return Davidson(arrays, tie_sizes)

    def keys(
        self,
        values: Floats,
        offsets: Ints,
        rng: np.random.Generator,
        log_tie: LogTie,
        top: int | Ints | None = None,
        noise: str = "gumbel",
    ) -> Floats:
        return _draw(values, offsets, rng, log_tie, top)[0]

    def log_probability(self, values: Floats, log_tie: LogTie, ranking: RankingArrays) -> float:
        from plackett.models.davidson.likelihood import observed_tie_sizes

        possible = {
            size: log_tie[size] for size in size_weights(log_tie, ranking.longest)[0][1:].tolist()
        }
        if not set(observed_tie_sizes(ranking)) <= set(possible):
            return -np.inf
        return super().log_probability(values, possible, ranking)

    def pair_tie(self, first: Floats, second: Floats, log_tie: LogTie) -> Floats:
        # Longer rankings may hold no tie of two, and their pairs must still be ordered by the gap.
        return (first + second) / 2 + log_tie.get(2, max(log_tie.values(), default=-np.inf))

    def in_field(self, size: int, log_tie: LogTie) -> Family:
        return self if len(size_weights(log_tie, size)[0]) > 1 else LUCE

    def first_bucket(self, draws: Floats, log_tie: LogTie) -> tuple[Floats, Floats] | None:
        from plackett.models.davidson.likelihood import MAX_RANKING_STEPS
        from plackett.models.davidson.stages import first_stage

        sizes, log_weights = size_weights(log_tie, draws.shape[1])
        refuse_above(
            MAX_RANKING_STEPS // sizes.sum(),
            draws.shape[1],
            "items in a field",
            where=f"the {self.name} model, with these sizes of tie",
            advice="name fewer, or fit --model geometric",
        )
        no_tie, shared = first_stage(draws[0], sizes, log_weights)
        return no_tie * softmax(draws[0]), shared

    def subset_weights(self, counts: Floats, log_tie: LogTie) -> tuple[Floats, Floats]:
        by_size = [
            0.0,
            0.0,
            *(log_tie.get(size, -np.inf) for size in range(2, int(counts.max()) + 1)),
        ]
        return counts, np.array(by_size)[counts.astype(int)]

    def replay_keys(
        self, scores: Floats, offsets: Ints, rng: np.random.Generator, log_tie: LogTie
    ) -> Floats:
        return _draw(scores, offsets, rng, log_tie, 1, replay=True)[0]

    def ties_only_two(self, size: int, log_tie: LogTie) -> bool:
        return bool(size_weights(log_tie, size)[0][-1] == 2)

    def drawing_cost(self, values: Floats, log_tie: LogTie) -> float:
        """Failed tries add much if ties are large."""
        offsets, rng = np.arange(_PILOTS + 1) * len(values), np.random.default_rng(0)
        return (
            _draw(np.tile(values, _PILOTS), offsets, rng, log_tie, None)[1]
            / _PILOTS
            / _STEPS_PER_ENTRY
        )


DAVIDSON = DavidsonFamily("davidson", "Davidson-Luce")
