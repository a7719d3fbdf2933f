"""A large fit's inverse information as T J Tᵀ, by elimination.

J is the identity except on any large core, so little or nothing is left to probe. Tie weights and
coefficients meet every item; each adds one dense column to T. All methods take blocks.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np
from scipy.sparse import csr_array, triu
from scipy.sparse.csgraph import connected_components

from plackett.estimation.preparing.part import Part
from plackett.inference.covariance.assembly import sparse_information, sparse_unknowns
from plackett.inference.covariance.reported import Reported
from plackett.linalg.blocks import WIDTH, by_column, in_blocks
from plackett.linalg.dense import UnresolvedError
from plackett.linalg.elimination import Elimination, inverse_root
from plackett.linalg.expansion import Operator, generator, indicator
from plackett.linalg.probes import Diagonal, probed, seats
from plackett.rankings.graphs import Partition
from plackett.support.progress import progress
from plackett.support.types import Floats, Ints

if TYPE_CHECKING:
    from plackett.inference.covariance.curvature import Curvature

_MOST_OTHERS = 64
_NO_WEIGHT = 1e-100  # It only makes neighbours of two unknowns, whose covariance is then found.
_TOLERANCE, _BORDER_TOLERANCE = 1e-4, 1e-8


@dataclass(frozen=True, eq=False)
class Eliminated:
    items: Elimination
    own: Ints | slice  # its unknowns
    border: Floats  # T's last columns
    reported: Reported
    sums: csr_array  # the reported scores, from those unknowns
    turns: Ints  # of each reported component, among those that the information connects

    @classmethod
    def of(cls, curvature: "Curvature", part: Part) -> "Eliminated | None":
        """None where the information is not sparse, or parts a reported component."""
        here, reported, size = curvature.here, curvature.reported, len(curvature.unknowns)
        own, partition = sparse_unknowns(curvature.objective), reported.partition
        if size - len(own) > _MOST_OTHERS:
            return None
        sparse = sparse_information(curvature.objective, curvature.unknowns, here, part)
        if sparse is None:
            return None
        (weights, totals), sums = sparse, indicator(np.arange(reported.n_items), len(own))
        if reported.rows is not None:
            sums = reported.rows[:, own]
            together = triu(abs(sums).T @ abs(sums), 1, format="csr")
            weights = weights + _NO_WEIGHT * (together + together.T)
        connected = Partition(connected_components(weights, directed=False)[1])
        hosts, labels = (
            np.empty(len(partition), int),
            connected.labels[sums.indices[sums.indptr[:-1]]],
        )
        hosts[partition.labels] = labels
        if (hosts[partition.labels] != labels).any():
            return None
        items = Elimination.of(weights, totals, connected)
        border = 1.0 * (np.arange(size)[:, None] == np.delete(np.arange(size), own))
        if border.size:
            columns = by_column(here.product)(border)
            border[own] = in_blocks(lambda x: -items.solve(x, _BORDER_TOLERANCE), columns[own])
            border = border @ inverse_root(border.T @ columns)
        at = slice(len(own)) if own[-1] < len(own) else own  # A slice copies nothing.
        return cls(items, at, border, reported, sums, seats(hosts))

    @property
    def is_exact(self) -> bool:
        return self.items.schur is None

    def _lift(self, block: Floats) -> Floats:
        items, others = np.split(block, [len(self.items.scales)])
        if not len(others):
            return self.items.lift(items)
        lifted = self.border @ others
        lifted[self.own] += self.items.lift(items)
        return lifted

    def _lower(self, block: Floats) -> Floats:
        return np.vstack([self.items.lower(block[self.own]), self.border.T @ block])

    def _inner(self, block: Floats) -> Floats:
        """J times the block, in its place."""
        if not self.is_exact:
            block[self.items.core] = self.items.solve_core(block[self.items.core], _TOLERANCE)
        return block

    def solve(self, block: Floats) -> Floats:
        return self._lift(self._inner(self._lower(block)))

    def draws(self, rng: np.random.Generator) -> Floats:
        """A block of errors of the unknowns under the model, if `is_exact`."""
        return self._lift(rng.standard_normal((len(self.border), WIDTH)))

    @cached_property
    def _known(self) -> Floats:
        """The reported values' variances if J were the identity."""
        items, sums, partition = self.items, self.sums, self.reported.partition
        turns, sizes = self.turns[partition.labels, None], partition.sizes[partition.labels]
        with_mean, count = np.zeros(len(sizes)), self.turns.max() + 1
        for start in range(0, count, WIDTH):  # Components that are independent share a column.
            members = turns == np.arange(start, min(start + WIDTH, count))
            images = sums @ items.lift(items.lower(sums.T @ (members / sizes[:, None])))
            with_mean += np.einsum("ik,ik->i", images, members)
        uncentred = items.variances(sums)
        centred = (uncentred - with_mean - partition.centred(with_mean)) * (sizes > 1)
        if not (centred > 1e-9 * uncentred)[sizes > 1].all():
            raise UnresolvedError
        variances = np.square(self.reported.forward(self.border)).sum(axis=1)
        variances[: len(centred)] += centred
        return variances

    def variances(self) -> Diagonal:
        """Of the reported values, under the model."""
        if self.is_exact:
            return Diagonal(self._known, np.zeros(len(self._known)))
        core = self.items.core

        def lift(block: Floats) -> Floats:
            whole = np.zeros((len(self.border), block.shape[1]))
            whole[core] = block
            return self.reported.forward(self._lift(whole))

        with progress("Standard errors") as advance:

            def apply(block: Floats) -> Floats:
                advance()
                return self.items.solve_core(block, _TOLERANCE) - block

            return probed(apply, len(core), lift, self._known)

    def sandwich_variances(self, middle: Operator, known: Floats, floor: Floats) -> Diagonal:
        """`known` plus those of H⁻¹ M H⁻¹, where `middle` multiplies a vector by M."""
        size, inside = len(self.border), by_column(middle)

        def whole(block: Floats) -> Floats:
            return self._inner(self._lower(inside(self._lift(self._inner(block.copy())))))

        # Only its difference from a multiple of the model's covariance is probed.
        signs = generator().choice([-1.0, 1.0], (size, WIDTH))
        usual = float(np.median((signs * self._lower(inside(self._lift(signs)))).mean(axis=1)))
        with progress("Standard errors") as advance:

            def apply(block: Floats) -> Floats:
                advance()
                return whole(block) - usual * block

            def lift(block: Floats) -> Floats:
                return self.reported.forward(self._lift(block))

            return probed(apply, size, lift, known + usual * self._known, floor)
