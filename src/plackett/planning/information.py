"""Information on centred scores: solves with it, and the trace of its pseudo-inverse."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.linalg import lapack
from scipy.sparse.linalg import LinearOperator, cg

from plackett.models.luce.likelihood import Luce
from plackett.planning.elimination import approximate_inverse
from plackett.planning.laplacian import Laplacian
from plackett.rankings.arrays import RankingArrays
from plackett.support.types import Floats

MOST_DENSE_ITEMS = 2000

_TRIAL_STEPS = 100
_MOST_STEPS = 1000
_SOLVE_TOLERANCE = 1e-5
_FIRST_PROBES = 8
_MORE_PROBES = 32
_TRACE_ERROR = 0.002
_LEAST_CONDITION = 1e-13


class UnresolvedError(ArithmeticError):
    """The information is too near singular for floating point."""


@dataclass(frozen=True)
class Trace:
    value: float
    standard_error: float = 0.0  # of the estimate from random probes; 0 where it is exact


class Information:
    """A weighted Laplacian on the edges of `graph`, plus a prior's precision on the diagonal."""

    def __init__(
        self,
        graph: Laplacian,
        product: Callable[[Floats], Floats],
        diagonal: Floats,
        dense: Callable[[], Floats],
        precision: float = 0.0,
    ) -> None:
        self.graph, self.product, self.dense = graph, product, dense
        self.diagonal, self.precision = diagonal + precision, precision
        self.badly_connected = False

    @classmethod
    def of_graph(cls, graph: Laplacian) -> "Information":
        return cls(graph, graph.product, graph.degrees, graph.dense)

    @classmethod
    def at(cls, arrays: RankingArrays, scores: Floats, precision: float = 0.0) -> "Information":
        """That of Plackett-Luce rankings without ties, at these scores."""
        near, items = Luce(arrays).expand(scores), np.arange(len(scores))
        graph = Laplacian.of(arrays)
        return cls(graph, near.product, near.diagonal, lambda: near.information(items), precision)

    def covariance(self) -> Floats:
        """The dense pseudo-inverse, which is the covariance of the centred scores."""
        n, scale = len(self.diagonal), np.sqrt(self.diagonal)
        if not scale.min() > 0:
            raise UnresolvedError
        # Any term of rank one that the constant vector sees makes the matrix invertible, and
        # centring then removes it. This one keeps items of very different degree well scaled.
        matrix = (self.dense() + self.precision * (np.eye(n) - 1 / n)) / np.outer(scale, scale)
        factor, failed = lapack.dpotrf(matrix + np.outer(scale, scale) / (scale @ scale))
        if failed or factor.diagonal().min() ** 2 < _LEAST_CONDITION:
            raise UnresolvedError
        inverse = lapack.dpotri(factor)[0]
        inverse = (inverse + np.triu(inverse, 1).T) / np.outer(scale, scale)
        inverse -= inverse.mean(axis=0)
        return np.asarray(inverse - inverse.mean(axis=1, keepdims=True))

    @cached_property
    def _eliminated(self) -> Callable[[Floats], Floats]:
        return approximate_inverse(self.graph)

    def solve(self, vector: Floats) -> Floats:
        """The pseudo-inverse times a vector, by conjugate gradients."""
        shape = (len(vector), len(vector))
        matrix = LinearOperator(shape, lambda x: self.product(x) + self.precision * x, dtype=float)
        precondition = self._eliminated if self.badly_connected else lambda r: r / self.diagonal
        last_try = self.badly_connected or self.precision > 0
        solution, unfinished = cg(
            matrix,
            vector - vector.mean(),
            rtol=_SOLVE_TOLERANCE,
            maxiter=_MOST_STEPS if last_try else _TRIAL_STEPS,
            M=LinearOperator(shape, precondition, dtype=float),
        )
        if not unfinished:
            return np.asarray(solution - solution.mean())
        if last_try:
            raise UnresolvedError
        self.badly_connected = True
        return self.solve(vector)

    def trace(self, importance: Floats | None = None) -> Trace:
        """Σ importance_i · variance of centred score i. The graph must be connected."""
        n = len(self.diagonal)
        importance = np.ones(n) if importance is None else importance
        if n <= MOST_DENSE_ITEMS:
            return Trace(float(importance @ self.covariance().diagonal()))
        roots = np.sqrt(importance)
        return _estimated_trace(lambda vector: roots * self.solve(roots * vector), n)


def _estimated_trace(apply: Callable[[Floats], Floats], n: int) -> Trace:
    """Hutchinson's estimate; where a few directions dominate, those are summed exactly."""
    rng = np.random.default_rng(0)

    def probes(count: int) -> Floats:
        return 2.0 * rng.integers(2, size=(count, n)) - 1

    def mean_of(samples: Floats, exact: float = 0.0) -> Trace:
        return Trace(exact + samples.mean(), samples.std(ddof=1) / np.sqrt(len(samples)))

    first = probes(_FIRST_PROBES)
    images = [apply(probe) for probe in first]
    trace = mean_of((first * images).sum(axis=1))
    if trace.standard_error <= _TRACE_ERROR * trace.value:
        return trace
    images += [apply(probe) for probe in probes(_FIRST_PROBES)]
    basis = np.linalg.qr(np.transpose(images))[0].T
    samples = []
    for _ in range(_MORE_PROBES):
        probe = probes(1)[0]
        probe -= (basis @ probe) @ basis
        samples.append(probe @ apply(probe))
    return mean_of(np.array(samples), sum(direction @ apply(direction) for direction in basis))
