"""Information on centred scores: solves with it, and the trace of its pseudo-inverse."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from plackett.linalg.conjugate_gradients import LEAST_CURVATURE
from plackett.linalg.dense import Cholesky, UnresolvedError
from plackett.linalg.factor import Factor
from plackett.models.luce.likelihood import Luce
from plackett.planning.graph.elimination import approximate_inverse
from plackett.planning.graph.laplacian import Laplacian
from plackett.rankings.arrays import RankingArrays
from plackett.rankings.graphs import Partition
from plackett.support.types import Floats

MOST_DENSE_ITEMS = 2000

_SOLVE_TOLERANCE = 1e-5
_FIRST_PROBES = 8
_MORE_PROBES = 32
_TRACE_ERROR = 0.002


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
        self.diagonal, n = diagonal + precision, len(diagonal)

        def whole() -> Floats:
            matrix = dense() - precision / n
            matrix[np.diag_indices(n)] += precision
            return matrix

        self._factor = Factor(
            lambda x: product(x) + precision * (x - x.mean()),
            np.maximum(self.diagonal, LEAST_CURVATURE),
            whole,
            Partition(np.zeros(n, np.int64)),
            sparse=(lambda: approximate_inverse(graph)) if precision * n <= 1 else None,
            may_turn_dense=False,
        )

    @classmethod
    def of_graph(cls, graph: Laplacian) -> "Information":
        return cls(graph, graph.product, graph.degrees, graph.dense)

    @classmethod
    def at(cls, arrays: RankingArrays, scores: Floats, precision: float = 0.0) -> "Information":
        """That of Plackett-Luce rankings without ties, at these scores."""
        near, items = Luce(arrays).expand(scores), np.arange(len(scores))
        graph = Laplacian.of(arrays)
        return cls(graph, near.product, near.diagonal, lambda: near.information(items), precision)

    def _cholesky(self) -> Cholesky:
        if not (self.diagonal.min() > 0 and self._factor.cholesky.is_resolved):
            raise UnresolvedError
        return self._factor.cholesky

    def covariance(self) -> Floats:
        """The dense pseudo-inverse, which is the covariance of the centred scores."""
        inverse = self._cholesky().inverse()
        inverse -= inverse.mean(axis=0)
        inverse -= inverse.mean(axis=1, keepdims=True)
        return inverse

    def solve(self, vector: Floats) -> Floats:
        """The pseudo-inverse times a vector."""
        solution, solved = self._factor.solve(vector - vector.mean(), _SOLVE_TOLERANCE)
        if not solved:
            raise UnresolvedError
        return np.asarray(solution - solution.mean())

    def trace(self, importance: Floats | None = None) -> Trace:
        """Σ importance_i · variance of centred score i. The graph must be connected."""
        n = len(self.diagonal)
        importance = np.ones(n) if importance is None else importance
        if n <= MOST_DENSE_ITEMS:
            root = self._cholesky().root()
            root -= root.mean(axis=0)
            return Trace(float(importance @ np.einsum("ij,ij->i", root, root)))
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
