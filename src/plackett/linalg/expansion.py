"""A concave function to second order, and sums of such."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_array

from plackett.support.types import Floats, Ints

Operator = Callable[[Floats], Floats]


@dataclass(frozen=True, eq=False)
class Expansion:
    """A log density about one point. Its information is minus its Hessian."""

    value: float
    gradient: Floats
    diagonal: Floats  # of the information
    product: Callable[[Floats], Floats]  # the information times a vector, as a new array
    # The dense information. Its argument gives each item a group, numbered from 0 with none
    # skipped, and the rows and columns of a group's items are summed: `arange(n_items)` gives the
    # plain matrix. The model's own parameters follow the groups.
    information: Callable[[Ints], Floats]


def added(parts: Sequence[Floats]) -> Floats:
    """The sum, in order, built in the first part."""
    total = parts[0]
    for part in parts[1:]:
        total += part
    return total


def inner(left: Floats, right: Floats) -> float:
    # Not BLAS, whose own threads would change the bits and compete with the kernels for cores.
    return float(np.einsum("i,i", left, right))


def generator(stream: int = 0) -> np.random.Generator:
    """The same in every run. Data simulated from a seed such as 0 must not share its numbers."""
    return np.random.default_rng([0x9E3779B9, stream])


def indicator(groups: Ints, size: int | None = None) -> csr_array:
    """The matrix with one 1 in each row, in the column of that row's group."""
    count = len(groups)
    shape = (count, int(groups.max(initial=-1)) + 1 if size is None else size)
    return csr_array((np.ones(count), groups, np.arange(count + 1)), shape)


def folded(matrix: Floats, groups: Ints) -> Floats:
    """Sum the leading rows and columns by group, and keep the others."""
    if np.array_equal(groups, np.arange(len(groups))):
        return matrix
    others = groups.max() + 1 + np.arange(len(matrix) - len(groups))
    fold = indicator(np.concatenate([groups, others]))
    return fold.T @ matrix @ fold


def summed(parts: Sequence[Expansion]) -> Expansion:
    if len(parts) == 1:
        return parts[0]
    return Expansion(
        sum(part.value for part in parts),
        np.sum([part.gradient for part in parts], axis=0),
        np.sum([part.diagonal for part in parts], axis=0),
        lambda vector: added([part.product(vector) for part in parts]),
        lambda groups: added([part.information(groups) for part in parts]),
    )


def separable(value: float, gradient: Floats, curvature: Floats) -> Expansion:
    """That of a sum with a term for each unknown."""
    return Expansion(
        value, gradient, curvature, lambda v: curvature * v, lambda _: np.diag(curvature)
    )


def padded(inner: Expansion, places: slice, size: int) -> Expansion:
    """A function of some of `size` unknowns, as a function of them all."""
    if len(inner.gradient) == size:
        return inner

    def pad(part: Floats) -> Floats:
        whole = np.zeros((size,) * part.ndim)
        whole[(places,) * part.ndim] = part
        return whole

    return Expansion(
        inner.value,
        pad(inner.gradient),
        pad(inner.diagonal),
        lambda vector: pad(inner.product(vector[places])),
        lambda groups: pad(inner.information(groups)),
    )
