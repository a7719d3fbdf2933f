"""Covariance from the curvature at the estimate: H⁻¹, or the sandwich H⁻¹ (M + prior) H⁻¹.

The prior's curvature joins the middle so that an item held up by the prior alone keeps a wide
interval; without a prior this is the plain sandwich.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from plackett.estimation.linear import LEAST_CURVATURE, Cholesky, InformationSolver
from plackett.estimation.objective import Objective
from plackett.inference.covariance.forms import (
    MAX_DENSE,
    Covariance,
    Dense,
    MatrixFree,
    from_factors,
)
from plackett.inference.covariance.readout import Readout
from plackett.inference.covariance.sandwich import Meat
from plackett.linalg.probes import estimated_diagonal
from plackett.models.protocol import Expansion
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
    readout: Readout

    @cached_property
    def here(self) -> Expansion:
        return self.objective.expand(self.unknowns)

    @property
    def is_small(self) -> bool:
        return len(self.unknowns) <= MAX_DENSE and self.objective.hints.dense_is_allowed

    @cached_property
    def inverse(self) -> Floats:
        """A generalised inverse of the information, for a small fit."""
        return Cholesky.of(self.objective.dense(self.here), self.objective.gauge).inverse()

    @cached_property
    def _solve(self) -> Callable[[Floats, float], tuple[Floats, bool]]:
        solve = InformationSolver(self.objective).at(self.unknowns, self.here)
        # The first solve settles which method suits the graph, before threads share it.
        solve(np.random.default_rng(0).normal(size=len(self.unknowns)), _GAP_TOLERANCE)
        return solve

    def _middle(self, meat: Meat) -> Expansion:
        """M and the priors' curvature, over the unknowns."""
        objective = self.objective
        prior = objective.penalty.expand(objective.parameters(self.unknowns))
        middle = Expansion(
            0.0,
            prior.gradient,
            prior.diagonal,
            lambda vector: meat.product(vector) + prior.product(vector),
            lambda groups: meat.dense() + prior.information(groups),
        )
        features = objective.features
        return middle if features is None else features.pulled_back(middle, self.unknowns)

    def operator(
        self, meat: Meat | None, tolerance: float = _GAP_TOLERANCE
    ) -> Callable[[Floats], Floats]:
        """Multiplication by the covariance of the reported values."""
        solve, middle = self._solve, None if meat is None else self._middle(meat)

        def solved(right: Floats) -> Floats:
            solution, succeeded = solve(right, tolerance)
            if not succeeded:
                raise PlackettError(
                    "the comparisons are too weakly connected for standard errors at this size; "
                    "use --prior normal:SD, or --errors none for the scores alone"
                )
            return solution

        def apply(vector: Floats) -> Floats:
            image = solved(self.readout.backward(vector))
            return self.readout.forward(image if middle is None else solved(middle.product(image)))

        return apply

    def covariance(self, meats: list[Meat | None]) -> tuple[Covariance, list[Note]]:
        """The largest of these covariances; None stands for the model's own."""
        if not self.is_small:
            return self._matrix_free(meats)
        inverse, forward = self.inverse, self.readout.forward
        matrices = [
            inverse
            if meat is None
            else inverse @ self.objective.dense(self._middle(meat)) @ inverse
            for meat in meats
        ]
        if self.readout.size <= MAX_DENSE or self.objective.features is None:
            variances = np.max([np.diag(forward(forward(m).T)) for m in matrices], axis=0)
            for_gaps = (forward(forward(m, centre=False).T, centre=False) for m in matrices)
            return Dense(tuple(for_gaps), variances.clip(min=0)), []
        roots = [
            vectors * np.sqrt(values.clip(min=0))
            for values, vectors in map(np.linalg.eigh, matrices)
        ]
        return from_factors(tuple(map(forward, roots)), np.zeros(self.readout.size)), []

    def _matrix_free(self, meats: list[Meat | None]) -> tuple[Covariance, list[Note]]:
        n_items, size = self.readout.n_items, self.readout.size
        scores = self.readout.forward(self.unknowns)[:n_items]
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

        partition = self.readout.partition
        diagonals = [
            estimated_diagonal(
                self.operator(meat, _PROBE_TOLERANCE), scale, partition, exact, first_order
            )
            for meat in meats
        ]
        errors = np.max([diagonal.errors for diagonal in diagonals], axis=0)
        worst = _WORST_OF_MANY * float(errors.max())
        message = (
            f"With this many items the standard errors are estimated by random probes, to within "
            f"{np.sqrt((errors**2).mean()):.1%} typically and about {worst:.1%} at "
            f"worst. Those of the top {_EXACT_LEADERS}, and all contrasts, are exact."
        )
        variances = np.max([diagonal.values for diagonal in diagonals], axis=0)
        return (
            MatrixFree(variances, lambda: [self.operator(meat) for meat in meats]),
            [Note("estimated-errors", message, warning=worst > _WORST_ERROR_TO_WARN)],
        )
