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
from plackett.linalg.expansion import Expansion, Operator, generator
from plackett.linalg.factor import Factor
from plackett.support.errors import PlackettError
from plackett.support.notes import Note
from plackett.support.types import Floats

_ROUGH_TOLERANCE, _PROBE_TOLERANCE, _GAP_TOLERANCE = 3e-3, 1e-4, 1e-8
_FEW_PRODUCTS, _FLAT = 16, 0.3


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

    def _trial(self, factor: Factor) -> Floats:
        return generator().normal(size=len(self.unknowns)) * np.sqrt(factor.diagonal)

    @cached_property
    def _least_curvature(self) -> float:
        factor = self.objective.factor(self.unknowns, self.here)
        return factor.least_curvature(self._trial(factor), _GAP_TOLERANCE, _FEW_PRODUCTS)

    @property
    def is_well_connected(self) -> bool:
        """Whether a few products make a solve."""
        return self._least_curvature > 0

    @property
    def probe_tolerance(self) -> float:
        """A rough solve is enough, unless a flat direction could hide in its residual."""
        return _ROUGH_TOLERANCE if self._least_curvature > _FLAT else _PROBE_TOLERANCE

    @cached_property
    def _factor(self) -> Factor:
        factor = self.objective.factor(self.unknowns, self.here)
        if not self.is_well_connected:  # A first solve settles the method, before threads share it.
            factor.solve(self._trial(factor), _GAP_TOLERANCE)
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

    def inside(self, scatter: Scatter, middle: Middle) -> Expansion:
        """The middle with the priors' curvature."""
        return self.objective.with_priors(scatter.middle(middle), self.unknowns)

    def matrix(self, scatter: Scatter, middle: Middle | None) -> Floats:
        """The covariance of a small fit's unknowns."""
        if middle is None:
            return self.inverse
        return self.inverse @ self.objective.dense(self.inside(scatter, middle)) @ self.inverse

    def operator(
        self, scatter: Scatter, middle: Middle | None, tolerance: float = _GAP_TOLERANCE
    ) -> Operator:
        """Multiplication by the covariance of the reported values."""
        _, inside = self._factor, self.inside(scatter, middle) if middle else None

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
        from plackett.inference.covariance.large_variances import large_variances

        variances, note = large_variances(self, scatter, middles, part)
        products = Sandwiches(self, part, tuple(middles)) if part else None
        return MatrixFree(variances, products), [note]


@dataclass(frozen=True, eq=False)
class Sandwiches:
    """What a large fit keeps, and saves, in place of a covariance."""

    curvature: Curvature
    part: Part
    middles: tuple[Middle | None, ...]

    def scatter(self) -> PartScatter:
        curvature = self.curvature
        return PartScatter(self.part, curvature.objective.score_map.forward(curvature.unknowns))

    def operators(self) -> list[Operator]:
        scatter = self.scatter()
        return [self.curvature.operator(scatter, middle) for middle in self.middles]
