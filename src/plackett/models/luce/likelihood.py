"""Plackett-Luce: each stage chooses one item, in proportion to exp(score)."""

from copy import copy
from typing import Self

import numpy as np

from plackett.linalg.expansion import Expansion
from plackett.models.chunks import chunks_of
from plackett.models.protocol import RankingTerms
from plackett.models.waiting.likelihood import Rates, Waiting
from plackett.rankings.arrays import RankingArrays
from plackett.support.types import Floats


class Luce:
    """The likelihood of rankings without ties or middles; the parameters are the scores."""

    def __init__(self, arrays: RankingArrays) -> None:
        self.arrays, self.chunks = arrays, chunks_of(arrays)
        self.n_items = self.n_parameters = arrays.n_items

    def start(self) -> Floats:
        return np.zeros(self.n_items)

    def _at(self, scores: Floats) -> Waiting:
        shifted = scores - scores.max()
        return Waiting(self.arrays, self.chunks, Rates(np.exp(shifted), shifted))

    def expand(self, parameters: Floats) -> Expansion:
        return self._at(parameters).expansion()

    def by_ranking(self, parameters: Floats) -> RankingTerms:
        return self._at(parameters).terms()

    def reweighted(self, weights: Floats) -> Self:
        twin = copy(self)
        twin.arrays = self.arrays.reweighted(weights)
        return twin
