"""The middle of the sandwich: M = Σ w g gᵀ over independent units, for a unit's gradient g."""

from dataclasses import dataclass
from typing import Protocol

import numpy as np
from numpy import uint64
from scipy.sparse import csr_array, diags_array

from plackett.estimation.preparing.units import Units
from plackett.models.protocol import RankingTerms
from plackett.support.compiled import kernel
from plackett.support.types import Floats, Ints


@kernel
def _half_gram(offsets: Ints, columns: Ints, values: Floats, out: Floats) -> None:
    """out + outᵀ gains Σ g gᵀ over the rows g of a sparse matrix."""
    for row in range(len(offsets) - 1):
        first = uint64(offsets[row])
        for one in range(first, uint64(offsets[row + 1])):
            column, value = uint64(columns[one]), values[one]
            out[column, column] += value * value / 2
            for other in range(first, one):
                out[column, uint64(columns[other])] += value * values[other]


class Meat(Protocol):
    """M over a likelihood's parameters."""

    def product(self, vector: Floats) -> Floats: ...

    def dense(self) -> Floats: ...


@dataclass(frozen=True, eq=False)
class UnitGradients:
    """Rows √w g, as `sparse + loadings @ factors`."""

    sparse: csr_array
    loadings: Floats
    factors: Floats

    @classmethod
    def of(cls, terms: RankingTerms, units: Units) -> "UnitGradients":
        count, size = terms.sparse.shape
        loadings = np.zeros((count, 0)) if terms.loadings is None else terms.loadings
        factors = np.zeros((0, size)) if terms.factors is None else terms.factors
        if units.contents is None and (units.weights == 1).all():
            return cls(terms.sparse, loadings, factors)
        combine = diags_array(np.sqrt(units.weights), format="csr")
        if units.contents is not None:
            combine = combine @ units.contents
        return cls(combine @ terms.sparse, combine @ loadings, factors)

    def product(self, vector: Floats) -> Floats:
        rows = self.sparse @ vector + self.loadings @ (self.factors @ vector)
        return rows @ self.sparse + (rows @ self.loadings) @ self.factors

    def dense(self) -> Floats:
        sparse, size = self.sparse, self.sparse.shape[1]
        half = np.zeros((size, size))
        _half_gram(sparse.indptr, sparse.indices, sparse.data, half)
        half += (sparse.T @ self.loadings) @ self.factors
        low_rank = self.factors.T @ (self.loadings.T @ self.loadings) @ self.factors
        return half + half.T + low_rank
