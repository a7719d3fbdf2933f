"""The covariance of the reported values, in the forms that different sizes of fit allow.

Given several covariances, each score and each gap takes the largest of its variances.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Protocol, TypeAlias

import numpy as np

from plackett.linalg.dense import gap_variances
from plackett.linalg.expansion import Operator
from plackett.support.errors import PlackettError
from plackett.support.types import Floats, Ints

MAX_DENSE = 4000


@dataclass(frozen=True, eq=False)
class Dense:
    """The matrices need only be right for gaps.

    Centring spreads one barely measured item's variance over all, where it would drown their gaps.
    """

    variances: Floats
    matrices: tuple[Floats, ...] = ()

    def gap_variance(self, one: int, other: int) -> float:
        pair = np.ix_([one, other], [one, other])
        return float(max(gap_variances(m[pair])[0, 1] for m in self.matrices)) * (one != other)

    def images(self, vector: Floats) -> list[tuple[Floats, Floats]]:
        """Each covariance's diagonal, and its product with the vector."""
        return [(np.diag(matrix), matrix @ vector) for matrix in self.matrices]

    def among(self, places: Ints) -> "Dense":
        square = np.ix_(places, places)
        return Dense(self.variances[places], tuple(matrix[square] for matrix in self.matrices))

    def with_root(self, root: Floats) -> "Dense":
        """With R Rᵀ as one more covariance."""
        matrix = root @ root.T
        return Dense(np.maximum(self.variances, np.diag(matrix)), (*self.matrices, matrix))


class Products(Protocol):
    def operators(self) -> Sequence[Operator]:
        """Multiplication by each covariance."""


@dataclass(frozen=True, eq=False)
class MatrixFree:
    """Variances, which may be estimates, and an exact answer for each gap that is asked for."""

    variances: Floats
    products: Products | None = None
    roots: tuple[Floats, ...] = ()  # each R stands for R Rᵀ + diag(extra)
    extra: Floats | None = None

    def images(self, vector: Floats) -> list[tuple[Floats, Floats]]:
        """The variances, and each covariance's product with the vector."""
        if self.products is None and not self.roots:
            raise PlackettError(
                "a gap's error in a fit of this many items needs its rankings, which lay in shards "
                "and were not kept; use the table's errors, or fit the rankings in one process"
            )
        extra = 0.0 if self.extra is None else self.extra * vector
        found: list[Floats] = [np.add(root @ (vector @ root), extra) for root in self.roots]
        found += [apply(vector) for apply in (self.products.operators() if self.products else ())]
        return [(self.variances, image) for image in found]

    def gap_variance(self, one: int, other: int) -> float:
        gap = np.zeros(len(self.variances))
        gap[one] += 1
        gap[other] -= 1
        return max(0.0, *(float(gap @ image) for _, image in self.images(gap)))

    def among(self, places: Ints) -> "MatrixFree":
        """Only their variances."""
        return MatrixFree(self.variances[places])

    def with_root(self, root: Floats) -> "MatrixFree":
        variances = np.maximum(self.variances, np.einsum("ij,ij->i", root, root))
        return replace(self, variances=variances, roots=(*self.roots, root))


Covariance: TypeAlias = Dense | MatrixFree


def no_covariance(size: int) -> Covariance:
    """One to which roots can be added."""
    return Dense(np.zeros(size)) if size <= MAX_DENSE else MatrixFree(np.zeros(size))
