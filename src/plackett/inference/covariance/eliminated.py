"""A large fit's inverse information as T J Tᵀ, by elimination.

J is the identity except on any large core, so little or nothing is left to probe. Tie weights and
coefficients meet every item; each adds one dense column to T. All methods take blocks.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np
from scipy.sparse.csgraph import connected_components

from plackett.estimation.preparing.part import Part
from plackett.inference.covariance.assembly import sparse_information
from plackett.inference.covariance.reported import Reported
from plackett.linalg.blocks import WIDTH, by_column, in_blocks
from plackett.linalg.dense import UnresolvedError
from plackett.linalg.elimination import Elimination, inverse_root
from plackett.linalg.expansion import Operator, generator
from plackett.linalg.probes import Diagonal, probed
from plackett.support.progress import progress
from plackett.support.types import Floats

if TYPE_CHECKING:
    from plackett.inference.covariance.curvature import Curvature

_MOST_OTHERS = 64
_TOLERANCE, _BORDER_TOLERANCE = 1e-4, 1e-8


@dataclass(frozen=True, eq=False)
class Eliminated:
    items: Elimination
    border: Floats  # T's last columns
    reported: Reported

    @classmethod
    def of(cls, curvature: "Curvature", part: Part) -> "Eliminated | None":
        """None where the information is not sparse, or its components are not the reported ones."""
        here, reported, size = curvature.here, curvature.reported, len(curvature.unknowns)
        n_items, partition = reported.n_items, reported.partition
        if n_items != part.n_items or size - n_items > _MOST_OTHERS:
            return None
        sparse = sparse_information(curvature.objective, curvature.unknowns, here, part)
        if sparse is None or connected_components(sparse[0], directed=False)[0] != len(partition):
            return None
        items = Elimination.of(*sparse, partition)
        border = np.eye(size, size - n_items, -n_items)
        if size > n_items:
            columns = by_column(here.product)(border)
            border[:n_items] = in_blocks(
                lambda block: -items.solve(block, _BORDER_TOLERANCE), columns[:n_items]
            )
            border = border @ inverse_root(border.T @ columns)
        return cls(items, border, reported)

    @property
    def is_exact(self) -> bool:
        return self.items.schur is None

    def _lift(self, block: Floats) -> Floats:
        items, others = np.split(block, [self.reported.n_items])
        if not len(others):
            return self.items.lift(items)
        lifted = self.border @ others
        lifted[: len(items)] += self.items.lift(items)
        return lifted

    def _lower(self, block: Floats) -> Floats:
        return np.vstack([self.items.lower(block[: self.reported.n_items]), self.border.T @ block])

    def _inner(self, block: Floats) -> Floats:
        """J times the block, in its place."""
        if not self.is_exact:
            block[self.items.core] = self.items.solve_core(block[self.items.core], _TOLERANCE)
        return block

    def solve(self, block: Floats) -> Floats:
        return self._lift(self._inner(self._lower(block)))

    @cached_property
    def _known(self) -> Floats:
        """The reported values' variances if J were the identity."""
        items, partition = self.items, self.reported.partition
        means = 1.0 / partition.sizes[partition.labels, None]
        with_mean = items.lift(items.lower(means))[:, 0]
        centred = items.variances - with_mean - partition.centred(with_mean)
        if not (centred > 1e-9 * items.variances).all():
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
