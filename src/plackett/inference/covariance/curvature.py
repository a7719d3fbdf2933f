"""Covariance from the curvature at the estimate: H⁻¹, or the sandwich H⁻¹ (M + prior) H⁻¹.

The prior's curvature joins the middle so that an item held up by the prior alone keeps a wide
interval; without a prior this is the plain sandwich. A middle of None stands for H⁻¹.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from plackett.estimation.objective import Objective
from plackett.estimation.preparing.part import Part
from plackett.estimation.preparing.scatter import Middle, PartScatter, Scatter
from plackett.inference.covariance.forms import (
    MAX_DENSE,
    Covariance,
    Dense,
    MatrixFree,
    no_covariance,
)
from plackett.inference.covariance.reported import Reported
from plackett.linalg.conjugate_gradients import LEAST_CURVATURE
from plackett.linalg.expansion import Expansion, Operator
from plackett.linalg.factor import Factor
from plackett.linalg.probes import estimated_diagonal
from plackett.support.errors import PlackettError
from plackett.support.notes import Note
from plackett.support.types import Floats

_EXACT_LEADERS = 10
_PROBE_TOLERANCE, _GAP_TOLERANCE = 1e-4, 1e-8
_WORST_OF_MANY = 3  # standard deviations of the least sure estimate
_WORST_ERROR_TO_WARN = 0.2


@dataclass(frozen=True, eq=False)
class Curvature:
    objective: Objective
    unknowns: Floats
    reported: Reported

    @cached_property
    def here(self) -> Expansion:
        return self.objective.expand(self.unknowns)

    @property
    def is_small(self) -> bool:
        return len(self.unknowns) <= MAX_DENSE

    @cached_property
    def inverse(self) -> Floats:
        """A generalised inverse of the information, for a small fit."""
        return self.objective.factor(self.unknowns, self.here).cholesky.inverse()

    @cached_property
    def _factor(self) -> Factor:
        factor = self.objective.factor(self.unknowns, self.here)
        # The first solve settles which method suits the graph, before threads share it.
        factor.solve(np.random.default_rng(0).normal(size=len(self.unknowns)), _GAP_TOLERANCE)
        return factor

    def solve(self, right: Floats, tolerance: float) -> Floats:
        if self.is_small:
            return self.inverse @ right
        return self._solved(right, tolerance)

    def _solved(self, right: Floats, tolerance: float) -> Floats:
        solution, succeeded = self._factor.solve(right, tolerance)
        if not succeeded:
            raise PlackettError(
                "the comparisons are too weakly connected for standard errors at this size; "
                "use --prior normal:SD, or --errors none for the scores alone"
            )
        return solution

    def _with_priors(self, scatter: Scatter, middle: Middle) -> Expansion:
        return self.objective.with_priors(scatter.middle(middle), self.unknowns)

    def matrix(self, scatter: Scatter, middle: Middle | None) -> Floats:
        """The covariance of a small fit's unknowns."""
        if middle is None:
            return self.inverse
        return (
            self.inverse @ self.objective.dense(self._with_priors(scatter, middle)) @ self.inverse
        )

    def operator(
        self, scatter: Scatter, middle: Middle | None, tolerance: float = _GAP_TOLERANCE
    ) -> Operator:
        """Multiplication by the covariance of the reported values."""
        _, inside = self._factor, self._with_priors(scatter, middle) if middle else None

        def apply(vector: Floats) -> Floats:
            image = self._solved(self.reported.backward(vector), tolerance)
            if inside is not None:
                image = self._solved(inside.product(image), tolerance)
            return self.reported.forward(image)

        return apply

    def from_matrices(self, matrices: Sequence[Floats]) -> Covariance:
        """The largest of these covariances of the unknowns."""
        forward, covariance = self.reported.forward, no_covariance(self.reported.size)
        if isinstance(covariance, Dense):
            variances = np.max([np.diag(forward(forward(m).T)) for m in matrices], axis=0)
            for_gaps = (forward(forward(m, centre=False).T, centre=False) for m in matrices)
            return Dense(variances.clip(min=0), tuple(for_gaps))
        for values, vectors in map(np.linalg.eigh, matrices):  # Few features, and many items.
            covariance = covariance.with_root(forward(vectors * np.sqrt(values.clip(min=0))))
        return covariance

    def from_probes(
        self, scatter: Scatter, middles: Sequence[Middle | None], part: Part | None
    ) -> tuple[Covariance, list[Note]]:
        """The same for a large fit. Without its `part`, contrasts cannot be had later."""
        n_items, size = self.reported.n_items, self.reported.size
        scores = self.reported.forward(self.unknowns)[:n_items]
        exact = np.append(np.argsort(-scores)[:_EXACT_LEADERS], np.arange(n_items, size))
        # Only the items are probed; the few other values are all solved for exactly.
        root = np.sqrt(np.maximum(self.here.diagonal[:n_items], LEAST_CURVATURE))
        scale = np.append(root, np.full(size - n_items, 1e-8))

        def first_order(vector: Floats) -> Floats:
            """2I − D^−½ H D^−½, the start of the series for the scaled inverse."""
            moved = np.zeros(len(self.unknowns))
            moved[:n_items] = vector[:n_items] / root
            items = 2 * vector[:n_items] - self.here.product(moved)[:n_items] / root
            return np.append(items, vector[n_items:])

        partition = self.reported.partition
        diagonals = [
            estimated_diagonal(
                self.operator(scatter, middle, _PROBE_TOLERANCE),
                scale,
                partition,
                exact,
                first_order,
            )
            for middle in middles
        ]
        errors = np.max([diagonal.errors for diagonal in diagonals], axis=0)
        worst = _WORST_OF_MANY * float(errors.max())
        message = (
            "With this many items the standard errors are estimated by random probes, to within "
            f"{np.sqrt((errors**2).mean()):.1%} typically and about {worst:.1%} at worst. Those of "
            f"the top {_EXACT_LEADERS}{', and all contrasts,' * bool(part)} are exact."
        )
        variances = np.max([diagonal.values for diagonal in diagonals], axis=0)
        return (
            MatrixFree(variances, Sandwiches(self, part, tuple(middles)) if part else None),
            [Note("estimated-errors", message, warning=worst > _WORST_ERROR_TO_WARN)],
        )


@dataclass(frozen=True, eq=False)
class Sandwiches:
    """What a large fit keeps, and saves, in place of a covariance."""

    curvature: Curvature
    part: Part
    middles: tuple[Middle | None, ...]

    def operators(self) -> list[Operator]:
        curvature = self.curvature
        scatter = PartScatter(self.part, curvature.objective.score_map.forward(curvature.unknowns))
        return [curvature.operator(scatter, middle) for middle in self.middles]
