"""Covariates as a wrapper around any likelihood.

The inner likelihood sees a *variant* for each distinct pair of an item and its covariates, and a
variant's score is its item's plus its covariates times the coefficients.
"""

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Self

import numpy as np

from plackett.linalg.expansion import Expansion
from plackett.models.protocol import Likelihood, RankingTerms
from plackett.rankings.arrays import RankingArrays
from plackett.support.types import Bools, Floats, Ints
from plackett.terms.score_map import COVARIATES, ITEMS, TIES, Block, Members, ScoreMap, Slopes

if TYPE_CHECKING:
    from plackett.terms.summed import Sums


@dataclass(frozen=True, eq=False)
class Variants:
    items: Ints  # the item of each variant
    values: Floats  # (covariates, variants), standardised

    def __len__(self) -> int:
        return len(self.items)

    def score_map(self, n_items: int, n_ties: int, has_level: bool = False) -> ScoreMap:
        members = Members(ITEMS, n_items, self.items)
        slopes = Slopes(COVARIATES, len(self.values), self.values)
        return ScoreMap(len(self.items), (members, Block(TIES, n_ties), slopes))

    def among(self, is_active: Bools) -> "Variants":
        """With the items numbered among those that are active."""
        numbers = np.maximum(np.cumsum(is_active, dtype=np.int32) - 1, 0)
        return replace(self, items=numbers[self.items])

    def of_items(self, arrays: RankingArrays, n_items: int) -> RankingArrays:
        return replace(arrays, n_items=n_items, entries=self.items[arrays.entries])


def as_items(
    arrays: RankingArrays, variants: "Variants | Sums | None", n_items: int
) -> RankingArrays:
    """Rankings of variants as rankings of their items."""
    return arrays if variants is None else variants.of_items(arrays, n_items)


@dataclass(frozen=True, eq=False)
class Mapped:
    """A likelihood of the image of a map, as a likelihood of the map's unknowns."""

    inner: Likelihood
    score_map: ScoreMap

    @property
    def n_items(self) -> int:
        return self.score_map.at(ITEMS).stop

    @property
    def n_parameters(self) -> int:
        return self.score_map.size

    def start(self) -> Floats:
        return self.score_map.start(self.inner.start())

    def expand(self, parameters: Floats) -> Expansion:
        return self.score_map.pulled_back(self.inner.expand(self.score_map.forward(parameters)))

    def by_ranking(self, parameters: Floats) -> RankingTerms:
        terms = self.inner.by_ranking(self.score_map.forward(parameters))
        assert terms.loadings is None, "rankings with covariates list every item"
        return RankingTerms(terms.log_probabilities, terms.sparse @ self.score_map.matrix())

    def reweighted(self, weights: Floats) -> Self:
        return replace(self, inner=self.inner.reweighted(weights))
