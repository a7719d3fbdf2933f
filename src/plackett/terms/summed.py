"""Scores that are sums of effects, as a wrapper around any likelihood.

The unknowns are the items, tie weights, covariates' coefficients, a level if the family has one,
and then each other kind of effect. The inner likelihood sees each entry as an item of its own.
"""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np
from scipy.sparse import csr_array, hstack

from plackett.linalg.expansion import Expansion, folded
from plackett.rankings.arrays import RankingArrays
from plackett.rankings.teams import as_members
from plackett.support.compiled import kernel
from plackett.support.types import Bools, Floats, Ints
from plackett.terms.covariates import Mapped
from plackett.terms.score_map import (
    COVARIATES,
    LEVEL,
    TIES,
    Block,
    ScoreMap,
    Slopes,
    Sparse,
    effects_block,
)


@dataclass(frozen=True, eq=False)
class Sums:
    """Variants, as for covariates, that each hold several effects."""

    matrices: tuple[csr_array, ...]  # (variants, effects) for each kind, the items first
    values: Floats  # (covariates, variants), standardised

    def __len__(self) -> int:
        return self.values.shape[1]

    def score_map(self, n_items: int, n_ties: int, has_level: bool) -> ScoreMap:
        items, *others = (
            Sparse(effects_block(number), matrix.shape[1], matrix)
            for number, matrix in enumerate(self.matrices)
        )
        slopes = [Slopes(COVARIATES, len(self.values), self.values)] if len(self.values) else []
        slopes += [Slopes(LEVEL, 1, np.ones((1, len(self))))] if has_level else []
        return ScoreMap(len(self), (items, Block(TIES, n_ties), *slopes, *others))

    def take(self, variants: Ints) -> "Sums":
        if len(variants) == len(self) and (np.diff(variants) == 1).all():
            return self
        return Sums(tuple(matrix[variants] for matrix in self.matrices), self.values[:, variants])

    def among(self, is_active: Bools) -> "Sums":
        return replace(self, matrices=(self.matrices[0][:, is_active], *self.matrices[1:]))

    def of_items(self, arrays: RankingArrays, n_items: int) -> RankingArrays:
        return members_of(arrays, self.take(arrays.entries).matrices[0])


def members_of(arrays: RankingArrays, matrix: csr_array) -> RankingArrays:
    """Rankings of effects, from a matrix with a row for each entry."""
    return as_members(arrays, matrix.indptr, matrix.indices, matrix.shape[1])


@kernel
def _add_couplings(
    partners: Ints, couplings: Floats, starts: Ints, columns: Ints, values: Floats, out: Floats
) -> None:
    """`out` gains c aᵀ b for each entry's coupling c, its row b and its partner's row a."""
    for entry in range(len(partners)):
        if partners[entry] >= 0:
            for one in range(starts[partners[entry]], starts[partners[entry] + 1]):
                row, factor = out[columns[one]], couplings[entry] * values[one]
                for other in range(starts[entry], starts[entry + 1]):
                    row[columns[other]] += factor * values[other]


@dataclass(frozen=True, eq=False)
class Summed(Mapped):
    arrays: RankingArrays

    def reweighted(self, weights: Floats) -> Self:
        arrays = replace(self.arrays, weights=np.ascontiguousarray(weights, np.float64))
        return replace(self, inner=self.inner.reweighted(weights), arrays=arrays)

    @property
    def matrices(self) -> list[csr_array]:
        """For each kind of effect, with a row for each entry."""
        return [block.loadings for block in self.score_map.blocks if isinstance(block, Sparse)]

    @cached_property
    def _sparse(self) -> csr_array:
        """The map to the entries' scores, without the coefficients and the level."""
        count = self.score_map.n_scores
        blocks = self.score_map.blocks
        parts = [
            b.matrix() if isinstance(b, Sparse) else csr_array((count, b.size)) for b in blocks
        ]
        return hstack(parts, format="csr")

    def expand(self, parameters: Floats) -> Expansion:
        inner = self.inner.expand(self.score_map.forward(parameters))
        outer = self.score_map.pulled_back(inner)
        return replace(outer, information=lambda groups: folded(self._dense(inner, outer), groups))

    def _dense(self, inner: Expansion, outer: Expansion) -> Floats:
        """Rankings share no entry, so one product gives a column of every ranking's own matrix."""
        arrays, sparse, size = self.arrays, self._sparse, self.score_map.size
        firsts = np.repeat(arrays.offsets[:-1], arrays.sizes)
        sizes, matrix = np.repeat(arrays.sizes, arrays.sizes), np.zeros((size, size))
        for place in range(arrays.longest):
            chosen = np.zeros(len(inner.gradient))
            chosen[arrays.offsets[:-1][arrays.sizes > place] + place] = 1
            partners, couplings = np.where(sizes > place, firsts + place, -1), inner.product(chosen)
            _add_couplings(partners, couplings, sparse.indptr, sparse.indices, sparse.data, matrix)
        for index in range(size)[self.score_map.at(TIES, COVARIATES, LEVEL)]:
            matrix[index] = matrix[:, index] = outer.product(1.0 * (np.arange(size) == index))
        return matrix
