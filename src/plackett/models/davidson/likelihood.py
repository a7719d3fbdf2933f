"""Davidson's model: a stage chooses the set B with weight δ_|B| exp(mean score over B), δ₁ = 1.

The parameters are the scores, then log δ for each of `tie_sizes`; other sizes have weight 0.
"""

from collections.abc import Iterable
from copy import copy

import numpy as np

from plackett.linalg.expansion import Expansion
from plackett.models.davidson.pairs import Pairs
from plackett.models.davidson.stages import Stages, log_binomial
from plackett.models.protocol import RankingTerms
from plackett.rankings.arrays import FIRST, OPENS, TIED, RankingArrays
from plackett.support.errors import PlackettError
from plackett.support.limits import refuse_above
from plackett.support.text import listing
from plackett.support.types import Bools, Floats

MAX_TIE = 100
# A step is one entry under one state of the kernels; there are 1 + Σ tie sizes states.
MAX_STEPS = 1_000_000_000
MAX_RANKING_STEPS = 30_000_000
_MAX_STAGE_STEPS = 20_000_000_000
_ADVICE = "use --model geometric, whose cost does not depend on the size of a tie"


def observed_tie_sizes(arrays: RankingArrays) -> tuple[int, ...]:
    """The sizes of the ties in the rankings that have any weight, ascending."""
    if not arrays.has_ties:
        return ()
    used = arrays.weights > 0
    first = (arrays.n_items - arrays.sizes)[used & (arrays.unlisted == FIRST)]
    tied = np.flatnonzero(arrays.marks == TIED)
    runs = np.flatnonzero(np.diff(tied, prepend=-1) > 1)
    sizes = np.diff(runs, append=len(tied)) + 1
    if not used.all():
        sizes = sizes[used[np.searchsorted(arrays.offsets, tied[runs], "right") - 1]]
    return tuple(np.flatnonzero(np.bincount(np.append(sizes, first))).tolist())


def refuse_too_costly(arrays: RankingArrays, tie_sizes: tuple[int, ...]) -> None:
    where = "the davidson model"
    largest = max(tie_sizes, default=1)
    refuse_above(MAX_TIE, largest, "items in one tie", where=where, advice=_ADVICE)
    if arrays.has_middles:
        raise PlackettError(f"{where} cannot take best-worst answers; use --model luce")
    sizes, states = arrays.full_sizes().astype(np.float64), 1 + sum(tie_sizes)
    if sizes.max(initial=0) <= 2:
        return
    what = "steps (entries times the sum of the sizes of bucket)"
    refuse_above(MAX_STEPS, sizes.sum() * states, what, where=where, advice=_ADVICE)
    what = f"{what} in one ranking"
    refuse_above(MAX_RANKING_STEPS, sizes.max() * states, what, where=where, advice=_ADVICE)
    stages = np.bincount(arrays.owners()[arrays.marks == OPENS], minlength=len(arrays))
    work = (sizes * np.minimum(stages, 2 * states)).sum() * states
    refuse_above(_MAX_STAGE_STEPS, work, "operations in one pass", where=where, advice=_ADVICE)


def tie_centres(weights: Floats, tie_sizes: tuple[int, ...]) -> Floats:
    """−log C(k, d), where k is the mean size of the rankings that could hold a tie of d.

    `weights` are those of the rankings of each size.
    """
    lengths = np.arange(len(weights))
    typical = [
        np.average(lengths[d:], weights=weights[d:]) if weights[d:].any() else d for d in tie_sizes
    ]
    return -log_binomial(np.array(typical, np.float64), np.array(tie_sizes, np.int64))


def unbounded_ties(chosen: Floats) -> Bools:
    """The tie weights that have no maximum whatever the scores: their size is never chosen, or
    a single item never is. Others may still run away together with the scores."""
    return (chosen[1:] == 0) | (chosen[0] == 0)


class Davidson:
    """The likelihood of rankings with ties and tails.

    `tie_sizes` are by default those observed, and must include them. A ranking of weight 0 may
    hold another size, and then has log-probability minus infinity.
    """

    def __init__(self, arrays: RankingArrays, tie_sizes: Iterable[int] | None = None) -> None:
        observed = observed_tie_sizes(arrays)
        self.tie_sizes = observed if tie_sizes is None else tuple(sorted(map(int, set(tie_sizes))))
        lacking = sorted(set(observed) - set(self.tie_sizes))
        if lacking:
            raise PlackettError(f"the davidson model has no weight for ties of {listing(lacking)}")
        refuse_too_costly(arrays, self.tie_sizes)
        self.n_items = arrays.n_items
        self.n_parameters = self.n_items + len(self.tie_sizes)
        by_size = np.bincount(arrays.full_sizes(), arrays.weights).astype(np.float64)
        self.tie_centres = tie_centres(by_size, self.tie_sizes)
        listed = arrays.with_everything_listed(purpose="the davidson model")
        self._data: Pairs | Stages = (
            Pairs(listed, self.tie_sizes)
            if (listed.sizes == 2).all()
            else Stages(listed, self.tie_sizes)
        )
        self._tally = self._data.tally(arrays.weights)

    def chosen(self) -> Floats:
        """The weight of the stages that chose a single item, then each of `tie_sizes`."""
        return self._data.chosen(self._tally)

    def unbounded_ties(self) -> Bools:
        return unbounded_ties(self.chosen())

    def start(self) -> Floats:
        return np.append(np.zeros(self.n_items), self._data.start_log_tie(self._tally))

    def expand(self, parameters: Floats) -> Expansion:
        return self._data.expand(np.array(parameters, np.float64), self._tally)

    def by_ranking(self, parameters: Floats) -> RankingTerms:
        return self._data.by_ranking(np.array(parameters, np.float64))

    def reweighted(self, weights: Floats) -> "Davidson":
        other = copy(self)
        other._tally = self._data.tally(weights)
        return other
