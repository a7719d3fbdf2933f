"""`Factor`: solves with one information matrix, by whichever method suits it."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from plackett.linalg.conjugate_gradients import (
    conjugate_gradients,
    negligible_residual,
    without_totals,
)
from plackett.linalg.dense import Cholesky
from plackett.linalg.expansion import Operator, inner
from plackett.rankings.graphs import Partition
from plackett.support.types import Floats

MOST_DENSE_SOLVE = 1500
_PATIENCE = 60  # products, after which the graph is taken to be a long chain
_MOST_PRODUCTS = 3000


@dataclass(eq=False)
class Factor:
    """It starts with `method`, and leaves the diagonal for a stronger one if that fails."""

    product: Operator
    diagonal: Floats  # positive
    dense: Callable[[], Floats]
    gauge: Partition | None  # the components that the matrix does not see moving as a whole
    method: str = "diagonal"  # or dense, or sparse
    sparse: Callable[[], Operator] | None = None  # makes a preconditioner that sees chains
    may_turn_dense: bool = True
    least_weight: float | None = None  # of a ranking, if a short solution must not hide its pull

    @cached_property
    def cholesky(self) -> Cholesky:
        return Cholesky.of(self.dense(), self.gauge)

    @cached_property
    def _sparse(self) -> Operator | None:
        return None if self.sparse is None else self.sparse()

    def _scaled(self, vector: Floats) -> Floats:
        return vector / self.diagonal

    def _projected(self, vector: Floats) -> Floats:
        return without_totals(vector, self.diagonal, self.gauge)

    def solve(self, right: Floats, tolerance: float) -> tuple[Floats, bool]:
        """A solution, and whether it reached the tolerance."""
        if self.method == "dense":
            return self.cholesky.solve(self._projected(right)), True
        is_first_try, weight = self.method == "diagonal", self.least_weight
        solution, solved = conjugate_gradients(
            self.product,
            right,
            (None if is_first_try else self._sparse) or self._scaled,
            self._projected,
            tolerance=tolerance,
            most=_PATIENCE if is_first_try else _MOST_PRODUCTS,
            negligible=np.inf if weight is None else negligible_residual(weight, self.diagonal),
        )
        if solved or not is_first_try:
            return solution, solved
        is_small = len(right) <= MOST_DENSE_SOLVE and self.may_turn_dense
        self.method = "dense" if is_small else "sparse"
        return self.solve(right, tolerance)

    def least_curvature(self, right: Floats, tolerance: float, most: int) -> float:
        """The least, as a share of the diagonal's, along the steps of a solve by the diagonal.

        It is 0 if `most` products are not enough. A tight solve must step along any flat direction.
        """
        shares = [1.0]

        def product(vector: Floats) -> Floats:
            image = self.product(vector)
            shares.append(inner(vector, image) / (inner(vector, self.diagonal * vector) or 1.0))
            return image

        _, solved = conjugate_gradients(
            product, right, self._scaled, self._projected, tolerance=tolerance, most=most
        )
        return min(shares) * solved

    def covariance(self, rows: Floats, tolerance: float) -> Floats:
        """Of these linear functions of the unknowns, as far as the gauge lets them be compared."""
        if len(rows) > _PATIENCE:
            return rows @ self.cholesky.solve(rows.T)
        images = rows @ np.transpose([self.solve(row, tolerance)[0] for row in rows])
        return (images + images.T) / 2
