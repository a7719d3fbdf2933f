"""How the rankings' gradients vary, which is the middle of a sandwich.

The observed middle is M = Σ w g gᵀ over independent units, for a unit's gradient g. The expected
one is what M would average if the model were right.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import Protocol, TypeAlias

import numpy as np
from numpy import uint64
from scipy.sparse import csr_array

from plackett.estimation.preparing.part import Part
from plackett.estimation.preparing.units import Units
from plackett.linalg.expansion import Expansion
from plackett.models.protocol import RankingTerms
from plackett.support.compiled import kernel
from plackett.support.types import Floats, Ints

_NUDGE = 1e-3  # in log-odds, over which a ranking's curvature is measured


@dataclass(frozen=True, eq=False)
class Observed:
    units: Units | None = None  # by default the user's rankings


@dataclass(frozen=True, eq=False)
class Expected:
    scale: float = 1.0
    variances: Floats | None = None  # of each fitted ranking's weight, if that is no count


Middle: TypeAlias = Observed | Expected


class Scatter(Protocol):
    def middle(self, which: Middle) -> Expansion:
        """The matrix, as the information of an expansion in the likelihood's parameters."""

    def item_totals(self) -> Floats:
        """The items' total of the observed middle's diagonal, and that of the information's."""

    def largest_information(self, direction: Floats, units: Units | None) -> float:
        """The most that one unit tells along a direction of the parameters."""


@kernel
def _half_gram(offsets: Ints, columns: Ints, values: Floats, weights: Floats, out: Floats) -> None:
    """out + outᵀ gains Σ w g gᵀ over the rows g of a sparse matrix."""
    for row in range(len(weights)):
        first = uint64(offsets[row])
        for one in range(first, uint64(offsets[row + 1])):
            column, value = uint64(columns[one]), values[one] * weights[row]
            out[column, column] += value * values[one] / 2
            for other in range(first, one):
                out[column, uint64(columns[other])] += value * values[other]


@dataclass(frozen=True, eq=False)
class UnitGradients:
    """A row for each unit, as `sparse + loadings @ factors`."""

    sparse: csr_array
    loadings: Floats
    factors: Floats
    weights: Floats

    @classmethod
    def of(cls, terms: RankingTerms, units: Units) -> "UnitGradients":
        count, size = terms.sparse.shape
        sparse = terms.sparse
        loadings = np.zeros((count, 0)) if terms.loadings is None else terms.loadings
        factors = np.zeros((0, size)) if terms.factors is None else terms.factors
        return cls(units.totals(sparse), units.totals(loadings), factors, np.array(units.weights))

    def product(self, vector: Floats) -> Floats:
        rows = self.weights * (self.sparse @ vector + self.loadings @ (self.factors @ vector))
        return rows @ self.sparse + (rows @ self.loadings) @ self.factors

    def dense(self, _: Ints) -> Floats:
        sparse, weighted = self.sparse, self.loadings * self.weights[:, None]
        half = np.zeros((sparse.shape[1],) * 2)
        _half_gram(sparse.indptr, sparse.indices, sparse.data, self.weights, half)
        half += (sparse.T @ weighted) @ self.factors
        return half + half.T + self.factors.T @ (self.loadings.T @ weighted) @ self.factors


@dataclass(frozen=True, eq=False)
class PartScatter:
    part: Part
    point: Floats

    @cached_property
    def _terms(self) -> RankingTerms:
        return self.part.likelihood.by_ranking(self.point)

    @cached_property
    def _by_ranking(self) -> UnitGradients:
        return UnitGradients.of(self._terms, self.part.units)

    def gradients(self, units: Units | None) -> UnitGradients:
        return self._by_ranking if units is None else UnitGradients.of(self._terms, units)

    def middle(self, which: Middle) -> Expansion:
        if isinstance(which, Observed):
            gradients, nothing = self.gradients(which.units), np.zeros(len(self.point))
            return Expansion(0.0, nothing, nothing, gradients.product, gradients.dense)
        arrays = self.part.arrays
        weights = which.scale * (arrays.weights if which.variances is None else which.variances)
        if self.part.breaks_fully:  # Two pairs that share an item have a correlation of a third.
            weights = weights * (arrays.sizes + 1) / (3 * (arrays.sizes - 1))
        return self.part.likelihood.reweighted(weights).expand(self.point)

    def item_totals(self) -> Floats:
        gradients = self.gradients(None)
        diagonals = gradients.weights @ gradients.sparse.power(2), self.middle(Expected()).diagonal
        return np.array(diagonals)[:, : self.part.n_items].sum(axis=1)

    def largest_information(self, direction: Floats, units: Units | None) -> float:
        length, units = _NUDGE / np.abs(direction).max(), units or self.part.units
        here, there = self._terms, self.part.likelihood.by_ranking(self.point + length * direction)
        each = (here.slopes_along(direction) - there.slopes_along(direction)) / length
        return float((units.totals(each) * np.minimum(units.weights, 1)).max())
