"""Dense information matrices and covariances."""

from dataclasses import dataclass

import numpy as np
from scipy.linalg import lapack

from plackett.linalg.conjugate_gradients import LEAST_CURVATURE
from plackett.rankings.graphs import Partition
from plackett.support.errors import PlackettError
from plackett.support.types import Floats

# A gap's variance is a difference. What rounding may have lost of it is added back, so that a gap
# lost beside far larger variances comes out unsure and not exact.
_ROUNDING = 4 * np.finfo(float).eps
_LEAST_PIVOT = 1e-13


class UnresolvedError(ArithmeticError):
    """The information is too near singular for floating point."""


def gap_variances(matrix: Floats) -> Floats:
    own = np.diag(matrix) * (1 + _ROUNDING)
    gaps = (own[:, None] + own - 2 * matrix).clip(min=0)
    np.fill_diagonal(gaps, 0)
    return gaps


@dataclass(frozen=True, eq=False)
class Cholesky:
    """A generalised inverse of a dense information matrix, exact on centred scores."""

    factor: tuple[Floats, bool]
    scale: Floats
    is_resolved: bool  # whether no direction is flat to rounding

    @classmethod
    def of(cls, matrix: Floats, gauge: Partition | None) -> "Cholesky":
        diagonal = np.maximum(np.diag(matrix), LEAST_CURVATURE)
        scale = diagonal**-0.5
        matrix = matrix * scale
        matrix *= scale[:, None]
        if gauge is not None:
            n_items = len(gauge.labels)
            own = diagonal[:n_items]
            flat = np.sqrt(own / gauge.spread(gauge.sums(own)))
            lifted = np.outer(flat, flat)
            matrix[:n_items, :n_items] += lifted if len(gauge) == 1 else gauge.together() * lifted
        # Rounding can leave a nearly flat direction slightly negative; it stays nearly flat.
        for ridge in (0.0, 1e-14, 1e-11, 1e-8, 1e-4):
            if ridge:
                matrix[np.diag_indices(len(matrix))] += ridge
            upper, failed = lapack.dpotrf(matrix.T)  # The transpose is in LAPACK's order.
            if not failed:
                is_resolved = not ridge and upper.diagonal().min() ** 2 >= _LEAST_PIVOT
                return cls((upper, False), scale, is_resolved)
        raise PlackettError(
            "the likelihood is too flat here for its curvature to be computed; "
            "use a prior such as --prior normal:2, or a smaller --bound"
        )

    def solve(self, right: Floats) -> Floats:
        scale = self.scale if right.ndim == 1 else self.scale[:, None]
        return scale * lapack.dpotrs(self.factor[0], scale * right)[0]

    def inverse(self) -> Floats:
        half = lapack.dpotri(self.factor[0])[0].T  # with zeros above its diagonal
        half *= self.scale
        half *= self.scale[:, None]
        inverse = half + half.T
        np.fill_diagonal(inverse, half.diagonal())
        return inverse

    def root(self) -> Floats:
        """R with R Rᵀ the inverse, at half its cost."""
        return self.scale[:, None] * lapack.dtrtri(self.factor[0])[0]
