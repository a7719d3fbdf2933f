"""The posterior's spread about a fitted history, which is the inverse of its information H.

A small fit has an exact root of it. A large one has draws z, and a variance is then that of a chain
with all the others known, which its smoother gives exactly, plus the variance over the draws of
the chain's mean given the others, r = z − M⁻¹Hz. The first part alone is too sure wherever groups
seldom meet or partners seldom part.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import TypeVar

import numpy as np
from numpy.polynomial import chebyshev
from scipy.linalg import solve_triangular
from scipy.sparse import csr_array

from plackett.dynamics.objective import Layer, Local, WholeHistory
from plackett.linalg.expansion import Expansion, Operator, inner
from plackett.linalg.factor import Factor
from plackett.priors.chains import Smoother
from plackett.rankings.arrays import RankingArrays
from plackett.support.progress import progress
from plackett.support.threads import in_threads
from plackett.support.types import Floats

Result = TypeVar("Result")

MOST_EXACT = 2500  # unknowns
_MOST_EXACT_IF_ROUGH = 600
_MOST_DRAWS, _LEAST_DRAWS, _ROUGH_DRAWS = 64, 16, 16
_MOST_KEPT = 30_000_000  # numbers in all the draws, unless that leaves too few
_MOST_IN_THREADS = 1_000_000  # unknowns; each thread holds a dozen such vectors
_DEGREE = 12


def states_of(objective: WholeHistory, unknowns: Floats) -> Floats:
    """With each chain's states in place of its steps."""
    states = unknowns.copy()
    for layer, at in objective.layers:
        states[at] = layer.chains.states(unknowns[at])
    return states


@dataclass(frozen=True, eq=False)
class Spread:
    objective: WholeHistory
    unknowns: Floats
    arrays: RankingArrays
    is_rough: bool

    @property
    def is_exact(self) -> bool:
        return len(self.unknowns) <= (_MOST_EXACT_IF_ROUGH if self.is_rough else MOST_EXACT)

    @cached_property
    def _here(self) -> Local:
        return self.objective.expand(self.unknowns)

    @cached_property
    def curvatures(self) -> list[Floats]:
        """Of each node of each layer."""
        data, layers = self._here.data, self.objective.layers
        return [_own_curvatures(layer, data, self.arrays) for layer, _ in layers]

    @cached_property
    def smoothers(self) -> list[Smoother]:
        pairs = zip(self.objective.layers, self.curvatures, strict=True)
        return [layer.chains.given(curvatures) for (layer, _), curvatures in pairs]

    @cached_property
    def _factor(self) -> Factor:
        return self.objective.factor_by(self._here, self.smoothers)

    def times(self, of_states: Floats) -> Floats:
        """The states' covariance times a vector, by a solve."""
        right = of_states.copy()
        for layer, at in self.objective.layers:
            right[at] = layer.chains.slopes(of_states[at])
        return states_of(self.objective, self._factor.solve(right, 1e-6)[0])

    def covariance(self, rows: csr_array) -> Floats:
        """Of these rows times the states, exactly. In a large fit each row takes a solve."""
        if self.is_exact:
            root = self.root(rows)
            return root @ root.T

        def column(row: int) -> Floats:
            found = rows @ self.times(rows[[row]].toarray()[0])
            advance()
            return found

        with progress("Working out the errors", rows.shape[0]) as advance:
            matrix = np.array(self._each(column, rows.shape[0]))
        return (matrix + matrix.T) / 2

    def _each(self, solve: Callable[[int], Result], count: int) -> list[Result]:
        self._factor  # noqa: B018 (made once, before the threads want it)
        if len(self.unknowns) <= _MOST_IN_THREADS:
            return in_threads(solve, range(count))
        return list(map(solve, range(count)))

    def root(self, rows: csr_array) -> Floats:
        """R, where R Rᵀ is the covariance of these rows times the states, or an estimate of it."""
        return _product(rows, self._roots[0])

    def root_between_chains(self, rows: csr_array) -> Floats:
        """The same for the part that a chain's smoother does not see; all of it, if exact."""
        return _product(rows, self._roots[1])

    @cached_property
    def _roots(self) -> tuple[Floats, Floats]:
        if not self.is_exact:
            return self._draws()
        cholesky = self._factor.cholesky
        root = solve_triangular(cholesky.factor[0], np.diag(1.0 + 0 * self.unknowns))
        states = [states_of(self.objective, cholesky.scale * column) for column in root.T]
        root = np.ascontiguousarray(np.transpose(states))
        return root, root

    def _draws(self) -> tuple[Floats, Floats]:
        """z = H⁻¹b is exactly of covariance H⁻¹, if b is of covariance H."""
        objective, here, factor, size = self.objective, self._here, self._factor, len(self.unknowns)
        count = int(np.clip(_MOST_KEPT // size, _LEAST_DRAWS, _MOST_DRAWS))
        count = _ROUGH_DRAWS if self.is_rough else count
        # Every direction holds an equal share of the residual, and the slowest must be found too.
        tolerance = 0.01 if self.is_rough else 0.1 / np.sqrt(size)
        draws, between = (np.zeros((size, count), np.float32) for _ in range(2))
        data_root = _square_root(here.data)

        def draw(number: int) -> None:
            rng = np.random.default_rng(number)
            right = np.sqrt(objective.precisions) * rng.standard_normal(size)
            noise = rng.standard_normal(len(here.data.gradient))
            right += objective.score_map.backward(data_root(noise))
            steps = factor.solve(right, tolerance)[0] / np.sqrt(count)
            draws[:, number] = states_of(objective, steps)
            steps -= objective.by_chain(here, self.smoothers, here.product(steps))
            between[:, number] = states_of(objective, steps)
            advance()

        with progress("Working out the bands", count) as advance:
            self._each(draw, count)
        return draws, between


def _product(rows: csr_array, root: Floats) -> Floats:
    return np.asarray(rows.astype(root.dtype) @ root, np.float64)


def _own_curvatures(layer: Layer, data: Expansion, arrays: RankingArrays) -> Floats:
    """The diagonal of AᵀWA, even where entries of one ranking share a node, as two drivers a car.

    Rankings share no entry, so one product serves for one shared node of every ranking.
    """
    loadings, curvatures = layer.loadings, layer.curvatures(data)
    entries = np.repeat(np.arange(loadings.shape[0]), np.diff(loadings.indptr))
    rankings = arrays.owners()[entries]
    keys = rankings * np.int64(loadings.shape[1]) + loadings.indices
    _, groups, sizes = np.unique(keys, return_inverse=True, return_counts=True)
    shared = np.flatnonzero(sizes[groups] > 1)
    numbers = np.cumsum(sizes > 1)[groups[shared]]
    firsts = np.full(len(arrays), len(keys))
    np.minimum.at(firsts, rankings[shared], numbers)
    turns = numbers - firsts[rankings[shared]]
    for turn in range(turns.max(initial=-1) + 1):
        members = shared[turns == turn]
        vector = np.zeros(len(data.gradient))
        vector[entries[members]] = loadings.data[members]
        couplings = vector * (data.product(vector) - data.diagonal * vector)
        np.add.at(curvatures, loadings.indices[members], couplings[entries[members]])
    return np.maximum(curvatures, 0)


def _square_root(data: Expansion) -> Operator:
    """S, with S Sᵀ within about 1% of the information W, for any family and from products alone.

    Scaled by its diagonal, W has eigenvalues that are 0 or near 1. A polynomial that vanishes at 0
    follows their square roots, and so puts no noise where the data sees nothing.
    """
    scale = np.sqrt(np.maximum(data.diagonal, 1e-100))

    def scaled(vector: Floats) -> Floats:
        return data.product(vector / scale) / scale

    probe: Floats = np.random.default_rng(0).standard_normal(len(scale))
    top = 1.0
    for _ in range(2 * _DEGREE):
        probe = scaled(probe / top)
        top = np.sqrt(inner(probe, probe)) or 1.0
    half = 0.6 * max(top, 2.0)
    points = chebyshev.chebpts1(200)
    values = half * (points + 1)
    terms = chebyshev.chebfit(points, values**-0.5, _DEGREE - 1, w=values**1.5)

    def root(vector: Floats) -> Floats:
        later, last = terms[-1] * vector, np.zeros(len(vector))
        for order in range(_DEGREE - 2, -1, -1):  # Clenshaw's recurrence
            moved = (scaled(later) / half - later) * (2 if order else 1)
            later, last = terms[order] * vector + moved - last, later
        return scale * scaled(later)

    return root
