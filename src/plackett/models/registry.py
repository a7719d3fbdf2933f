"""The models. A new one is a module with a likelihood, and a line in `MODELS`."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from plackett.models.geometric.likelihood import Geometric
from plackett.models.luce.likelihood import Luce
from plackett.models.protocol import Likelihood
from plackett.models.sums import Mixture
from plackett.rankings.arrays import MIDDLE, RankingArrays


@dataclass(frozen=True)
class Model:
    name: str
    # Rankings and tie sizes (None for those observed) to their likelihood.
    likelihood: Callable[[RankingArrays, Sequence[int] | None], Likelihood]
    takes_ties: bool = True
    has_level: bool = False  # whether moving every item together changes the likelihood
    reverse: bool = False  # whether it reads the rankings worst first

    @property
    def sign(self) -> float:
        """What turns an item's parameter into a score."""
        return -1.0 if self.reverse else 1.0


def _luce(arrays: RankingArrays, _: Sequence[int] | None) -> Likelihood:
    if not arrays.has_middles:
        return Luce(arrays)
    from plackett.models.luce.best_worst import BestWorst

    has_middle = arrays.marked(MIDDLE)
    if has_middle.all():
        return BestWorst(arrays)
    plain, others = np.flatnonzero(~has_middle), np.flatnonzero(has_middle)
    return Mixture((Luce(arrays.take(plain)), BestWorst(arrays.take(others))), (plain, others))


def _geometric(arrays: RankingArrays, _: Sequence[int] | None) -> Likelihood:
    return Geometric(arrays)


def _davidson(arrays: RankingArrays, tie_sizes: Sequence[int] | None) -> Likelihood:
    from plackett.models.davidson.likelihood import Davidson

    return Davidson(arrays, tie_sizes)


MODELS = {
    model.name: model
    for model in (
        Model("luce", _luce, takes_ties=False),
        Model("geometric", _geometric, has_level=True),
        Model("geometric-reverse", _geometric, has_level=True, reverse=True),
        Model("davidson", _davidson),
    )
}
