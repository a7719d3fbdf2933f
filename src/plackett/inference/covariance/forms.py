"""The covariance of the reported values, in the forms that different sizes of fit allow."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import TypeAlias

import numpy as np

from plackett.support.types import Floats

MAX_DENSE = 4000
# A gap's variance is a difference. What rounding may have lost of it is added back, so that a gap
# lost beside far larger variances comes out unsure and not exact.
_ROUNDING = 4 * np.finfo(float).eps


def gap_variances(matrix: Floats) -> Floats:
    own = np.diag(matrix) * (1 + _ROUNDING)
    gaps = (own[:, None] + own - 2 * matrix).clip(min=0)
    np.fill_diagonal(gaps, 0)
    return gaps


@dataclass(frozen=True, eq=False)
class Dense:
    """Given several matrices, each score and each gap takes the largest of its variances.

    With `centred`, the variances of the reported values, the matrices need only be right for gaps.
    Centring spreads one barely measured item's variance over all, where it would drown their gaps.
    """

    matrices: tuple[Floats, ...]
    centred: Floats | None = None

    @cached_property
    def variances(self) -> Floats:
        if self.centred is not None:
            return self.centred
        return np.max([np.diag(matrix) for matrix in self.matrices], axis=0).clip(min=0)

    def gap_variance(self, one: int, other: int) -> float:
        pair = np.ix_([one, other], [one, other])
        return float(max(gap_variances(m[pair])[0, 1] for m in self.matrices)) * (one != other)


@dataclass(frozen=True, eq=False)
class Factored:
    """F Fᵀ + diag(extra) for each factor F, and the largest of them as above."""

    factors: tuple[Floats, ...]
    extra: Floats

    @cached_property
    def variances(self) -> Floats:
        return np.max([np.einsum("ij,ij->i", f, f) for f in self.factors], axis=0) + self.extra

    def gap_variance(self, one: int, other: int) -> float:
        spread = max(float(((f[one] - f[other]) ** 2).sum()) for f in self.factors)
        return spread + float(self.extra[one] + self.extra[other]) * (one != other)


@dataclass(frozen=True, eq=False)
class MatrixFree:
    """Estimated variances, and an exact solve for each gap that is asked for."""

    variances: Floats
    operators: Callable[[], list[Callable[[Floats], Floats]]]

    def gap_variance(self, one: int, other: int) -> float:
        gap = np.zeros(len(self.variances))
        gap[one] += 1
        gap[other] -= 1
        images = [apply(gap) for apply in self.operators()]
        return float(max(0.0, *(image[one] - image[other] for image in images)))


Covariance: TypeAlias = Dense | Factored | MatrixFree


def from_factors(factors: tuple[Floats, ...], extra: Floats) -> Covariance:
    if len(extra) > MAX_DENSE:
        return Factored(factors, extra)
    return Dense(tuple(factor @ factor.T + np.diag(extra) for factor in factors))
