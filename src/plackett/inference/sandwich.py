"""The middle of the sandwich: M = Σ w g gᵀ over independent units, for a unit's gradient g."""

from dataclasses import dataclass
from typing import Protocol

import numpy as np
from scipy.sparse import csr_array, diags_array

from plackett.estimation.units import Units
from plackett.models.protocol import RankingTerms
from plackett.support.types import Floats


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
        combine = diags_array(np.sqrt(units.weights), format="csr")
        if units.contents is not None:
            combine = combine @ units.contents
        return cls(combine @ terms.sparse, combine @ loadings, factors)

    def product(self, vector: Floats) -> Floats:
        rows = self.sparse @ vector + self.loadings @ (self.factors @ vector)
        return rows @ self.sparse + (rows @ self.loadings) @ self.factors

    def dense(self) -> Floats:
        cross = (self.sparse.T @ self.loadings) @ self.factors
        low_rank = self.factors.T @ (self.loadings.T @ self.loadings) @ self.factors
        return (self.sparse.T @ self.sparse).toarray() + cross + cross.T + low_rank
