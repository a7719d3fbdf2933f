"""Raters of hidden kinds: Σ_r log Σ_q π_q exp ℓ_r(q), which segments and reliability share.

The family's likelihood is evaluated at a few *nodes*, each an affine image of the unknowns. A
kind's log-likelihood is a fixed blend of the nodes': a segment is one node, and a fine grid of
reliabilities is interpolated between a few. The unknowns end with those of the shares π.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Protocol

import numpy as np
from scipy.optimize import minimize
from scipy.sparse import csr_array, vstack

from plackett.linalg.expansion import inner
from plackett.models.protocol import RankingTerms
from plackett.rankings.graphs import Partition
from plackett.raters.panel import Panel
from plackett.support.compiled import vector_kernel
from plackett.support.threads import in_threads
from plackett.support.types import Floats, Ints

MAX_ITERATIONS = 1000
# On the gradient, in units of an unknown's standard error if all the others were known.
_AIM, _SETTLED = 3e-4, 1e-2
_LEAST_CURVATURE = 0.1
_ENTRIES_FOR_THREADS = 20_000


@vector_kernel
def _add_rows(offsets: Ints, columns: Ints, values: Floats, weights: Floats, out: Floats) -> None:
    """out += weights @ a sparse matrix, whose transpose SciPy would first build and check."""
    for row in range(len(weights)):
        for at in range(offsets[row], offsets[row + 1]):
            out[columns[at]] += weights[row] * values[at]


class Shares(Protocol):
    """The kinds' shares, as a function of a few unknowns."""

    @property
    def size(self) -> int: ...

    def logs(self, values: Floats) -> tuple[Floats, Floats]:
        """Each kind's log share, and its slopes, with a row for each unknown."""

    def prior(self, values: Floats) -> tuple[float, Floats]:
        """The log density, and its gradient."""


@dataclass(frozen=True, eq=False)
class Point:
    """The mixture at some unknowns."""

    unknowns: Floats
    log_likelihood: float
    value: float  # with the priors
    chances: Floats  # (kinds, units): the posterior of each rater's kind
    parameters: Floats  # (nodes, the likelihood's parameters)
    terms: Sequence[RankingTerms]  # at each node
    share_slopes: Floats  # (the shares' unknowns, kinds)


@dataclass(frozen=True, eq=False)
class Climb:
    unknowns: Floats
    value: float
    converged: bool
    iterations: int


@dataclass(frozen=True, eq=False)
class Mixture:
    panel: Panel
    maps: tuple[csr_array, ...]  # to each node's parameters, from all unknowns but the shares'
    shifts: Floats  # (nodes, parameters): what each node adds to that
    blend: Floats  # (nodes, kinds)
    shares: Shares
    precision: Floats  # of a normal prior on each unknown but the shares'
    centres: Floats
    centred: Ints  # the unknowns that sum to 0, in the groups of `groups`
    groups: Partition

    @property
    def n_own(self) -> int:
        return len(self.precision)

    @cached_property
    def _forward(self) -> csr_array:
        return vstack(self.maps, format="csr")

    @cached_property
    def _backward(self) -> csr_array:
        return self._forward.T.tocsr()

    @cached_property
    def _holders(self) -> csr_array:
        return self.panel.contents.T.tocsr()

    def projected(self, values: Floats) -> Floats:
        """Unknowns, or columns of them, with each group centred."""
        values = values.copy()
        values[self.centred] = self.groups.centred(values[self.centred])
        return values

    def _for_nodes(self, work: Callable[[int], Any]) -> list[Any]:
        nodes = range(len(self.maps))
        is_small = len(self.panel.part.arrays.entries) < _ENTRIES_FOR_THREADS
        return list(map(work, nodes)) if is_small else in_threads(work, nodes)

    def at(self, unknowns: Floats) -> Point:
        panel, unknowns = self.panel, self.projected(unknowns)
        own, of_shares = unknowns[: self.n_own], unknowns[self.n_own :]
        parameters = (self._forward @ own).reshape(self.shifts.shape) + self.shifts

        def evaluate(node: int) -> tuple[RankingTerms, Floats]:
            terms = panel.likelihood.by_ranking(parameters[node])
            return terms, panel.contents @ terms.log_probabilities

        terms, by_node = zip(*self._for_nodes(evaluate), strict=True)
        log_shares, share_slopes = self.shares.logs(of_shares)
        chances = self.blend.T @ np.array(by_node) + log_shares[:, None]
        chances -= (largest := chances.max(axis=0))
        np.exp(chances, out=chances)
        chances /= (totals := chances.sum(axis=0))
        log_likelihood = inner(panel.weights, largest + np.log(totals))
        log_prior = self.shares.prior(of_shares)[0]
        log_prior -= inner(self.precision, (own - self.centres) ** 2) / 2
        value = log_likelihood + log_prior
        return Point(unknowns, log_likelihood, value, chances, parameters, terms, share_slopes)

    def ranking_weights(self, weights: Floats) -> list[Floats]:
        """Weights on each kind of each unit, as weights on each node's rankings."""
        return [self._holders @ row for row in self.blend @ weights]

    def slopes(self, point: Point, weights: Floats) -> Floats:
        """Σ weights[q, r] × the gradient of log π_q + ℓ_r(q)."""
        by_unit = self.blend @ weights

        def of_node(node: int) -> Floats:
            terms, row = point.terms[node], self._holders @ by_unit[node]
            rows, total = terms.sparse, np.zeros(terms.sparse.shape[1])
            _add_rows(rows.indptr, rows.indices, rows.data, row, total)
            if terms.loadings is None or terms.factors is None:
                return total
            return total + (row @ terms.loadings) @ terms.factors

        own = self._backward @ np.concatenate(self._for_nodes(of_node))
        return self.projected(np.append(own, point.share_slopes @ weights.sum(axis=1)))

    def gradient(self, point: Point) -> Floats:
        own, of_shares = np.split(point.unknowns, [self.n_own])
        of_prior = np.append(self.precision * (self.centres - own), self.shares.prior(of_shares)[1])
        return self.slopes(point, point.chances * self.panel.weights) + self.projected(of_prior)

    def curvatures(self, point: Point) -> Floats:
        """About the diagonal of the likelihood's information, were the raters' kinds known."""
        weights, likelihood = point.chances * self.panel.weights, self.panel.likelihood
        diagonals = [
            likelihood.reweighted(row.clip(min=0)).expand(parameters).diagonal
            for row, parameters in zip(self.ranking_weights(weights), point.parameters, strict=True)
        ]
        own = self._backward.power(2) @ np.concatenate(diagonals)
        return np.append(own, point.share_slopes**2 @ weights.sum(axis=1))

    def _scales(self, unknowns: Floats) -> Floats:
        held = np.append(self.precision, np.ones(self.shares.size))
        return np.sqrt(np.maximum(self.curvatures(self.at(unknowns)) + held, _LEAST_CURVATURE))

    def climb(self, start: Floats, most: int = MAX_ITERATIONS) -> Climb:
        """L-BFGS, in units that are renewed now and then as the kinds take shape."""
        unknowns, taken, stretch = start, 0, 40
        while True:
            scales = self._scales(unknowns)

            def loss(scaled: Floats, scales: Floats = scales) -> tuple[float, Floats]:
                with np.errstate(all="ignore"):  # A trial point may be absurd; it is then rejected.
                    point = self.at(scaled / scales)
                    slope = self.gradient(point) / scales
                if np.isfinite(point.value) and np.isfinite(slope).all():
                    return -point.value, -slope
                return np.inf, np.zeros(len(scales))

            options = {"maxiter": min(stretch, most - taken), "gtol": _AIM, "ftol": 0, "maxcor": 30}
            found = minimize(loss, unknowns * scales, jac=True, method="L-BFGS-B", options=options)
            unknowns, taken = self.projected(found.x / scales), taken + found.nit
            if found.nit < stretch or taken >= most:
                converged = bool(np.isfinite(found.fun) and np.abs(found.jac).max() < _SETTLED)
                return Climb(unknowns, -float(found.fun), converged, taken)
            stretch *= 3
