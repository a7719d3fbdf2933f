"""The variances of a fit that is too large for a dense covariance.

Where everyone is well connected, a few probes by products are enough. Otherwise the sparse
information is eliminated, if there is one. Either way, the share of a sandwich that comes from
units of many items is drawn from those units' gradients, as probes would need thousands of solves.
"""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass

import numpy as np
from scipy.sparse import diags_array

from plackett.estimation.preparing.part import Part
from plackett.estimation.preparing.scatter import (
    Middle,
    Observed,
    PartScatter,
    Scatter,
    UnitGradients,
)
from plackett.estimation.preparing.units import Units
from plackett.inference.covariance.curvature import Curvature
from plackett.inference.covariance.eliminated import Eliminated
from plackett.linalg.blocks import WIDTH, by_column, column_products
from plackett.linalg.conjugate_gradients import LEAST_CURVATURE
from plackett.linalg.dense import UnresolvedError
from plackett.linalg.expansion import Operator
from plackett.linalg.probes import Diagonal, drawn, estimated_diagonal
from plackett.support.notes import Note
from plackett.support.progress import progress
from plackett.support.types import Bools, Floats, Ints

_EXACT_LEADERS = 10
_WORST_OF_MANY = 3  # standard deviations of the least sure estimate
_WORST_ERROR_TO_WARN = 0.2
_FEW_UNITS = 4 * WIDTH


def large_variances(
    curvature: Curvature, scatter: Scatter, middles: Sequence[Middle | None], part: Part | None
) -> tuple[Floats, Note]:
    """The largest under these middles, and what to say of their accuracy."""
    found = None
    if part is not None and not curvature.is_well_connected:
        with suppress(UnresolvedError):  # Products alone may still succeed, or will say why not.
            if (eliminated := Eliminated.of(curvature, part)) is not None:
                found = _largest(curvature, scatter, eliminated, middles)
    found = found or _largest(curvature, scatter, None, middles)
    return found.values, _note(found.errors, bool(part))


def _largest(
    curvature: Curvature,
    scatter: Scatter,
    eliminated: Eliminated | None,
    middles: Sequence[Middle | None],
) -> Diagonal:
    """The model's own come first: they are the cheapest, and spare probing where they prevail."""
    largest = Diagonal(*np.zeros((2, curvature.reported.size)))
    for middle in sorted(middles, key=lambda middle: isinstance(middle, Observed)):
        found = _Method(curvature, scatter, eliminated, largest.values).diagonal(middle)
        errors = np.maximum(largest.at_least(found.values).errors, found.errors)
        largest = Diagonal(found.values, errors)
    return largest


def _note(errors: Floats, has_contrasts: bool) -> Note:
    worst = _WORST_OF_MANY * float(errors.max())
    message = (
        "With this many items the standard errors are estimated by random probes, to within "
        f"{max(np.sqrt((errors**2).mean()), 1e-3):.1%} typically and about {max(worst, 1e-3):.1%} "
        f"at worst. Those of the top {_EXACT_LEADERS}{', and all contrasts,' * has_contrasts} are "
        "exact."
    )
    if has_contrasts and not worst:
        message = (
            "With this many items no covariance is kept, so the rank intervals are wider than they "
            "need be. The standard errors and all contrasts are exact."
        )
    return Note("estimated-errors", message, warning=worst > _WORST_ERROR_TO_WARN)


@dataclass(frozen=True, eq=False)
class _Method:
    curvature: Curvature
    scatter: Scatter
    eliminated: Eliminated | None  # None to work by products alone
    floor: Floats

    def diagonal(self, middle: Middle | None) -> Diagonal:
        """The variances under this middle, or the floor where that is larger."""
        reported = self.curvature.reported
        scores = reported.forward(self.curvature.unknowns)[: reported.n_items]
        exact = np.append(np.argsort(-scores)[:_EXACT_LEADERS], range(len(scores), reported.size))
        found = self._estimate(middle, exact := exact.astype(np.int64))
        unsure = exact[found.errors[exact] > 0]
        found = found.at_least(self.floor).repaired(unsure, lambda at: self._entries(middle, at))
        return found.at_least(self.floor)

    def _solve(self, block: Floats) -> Floats:
        if self.eliminated is not None:
            return self.eliminated.solve(block)
        tolerance = self.curvature.probe_tolerance
        return by_column(lambda right: self.curvature.solve(right, tolerance))(block)

    def _entries(self, middle: Middle | None, indices: Ints) -> Floats:
        reported, found = self.curvature.reported, []
        inside = middle and by_column(self.curvature.inside(self.scatter, middle).product)
        for start in range(0, len(indices), WIDTH):
            units = 1.0 * (np.arange(reported.size)[:, None] == indices[start : start + WIDTH])
            solution = self._solve(right := by_column(reported.backward)(units))
            found.append(column_products(solution, inside(solution) if inside else right))
        return np.concatenate(found)

    def _estimate(self, middle: Middle | None, exact: Ints) -> Diagonal:
        nothing = np.zeros(self.curvature.reported.size)
        if not (isinstance(middle, Observed) and isinstance(self.scatter, PartScatter)):
            return self._probed(middle, exact, nothing)
        gradients = self.scatter.gradients(middle.units)
        if not (is_broad := _are_broad(gradients)).any():
            return self._probed(middle, exact, nothing)
        broad, units = self._drawn(gradients, is_broad), middle.units or self.scatter.part.units
        others = np.flatnonzero(~is_broad)
        if not (len(others) or self.curvature.objective.priors):
            return broad
        rest = Units(units.weights * ~is_broad, units.contents)
        found = self._probed(Observed(rest), exact, broad.values, resembles_model=len(others) > 0)
        return Diagonal.of(found.values, np.hypot(found.noise, broad.noise))

    def _probed(
        self, middle: Middle | None, exact: Ints, known: Floats, *, resembles_model: bool = True
    ) -> Diagonal:
        curvature, reported = self.curvature, self.curvature.reported
        if self.eliminated is not None and middle is None:
            return self.eliminated.variances()
        if self.eliminated is not None and middle is not None:
            inside = curvature.inside(self.scatter, middle)
            return self.eliminated.sandwich_variances(inside.product, known, self.floor)
        # Only the items are probed; the few other values are all solved for exactly.
        n_items = reported.n_items
        diagonal = np.maximum(curvature.here.diagonal, LEAST_CURVATURE)
        root = np.sqrt(diagonal[:n_items])
        if reported.rows is not None:
            root, resembles_model = (reported.rows.power(2) @ (1 / diagonal)) ** -0.5, False
        scale = np.append(root, np.full(reported.size - n_items, 1e-8))

        def first_order(vector: Floats) -> Floats:
            """2I − D^−½ H D^−½, the start of the series for the scaled inverse."""
            moved = np.zeros(len(curvature.unknowns))
            moved[:n_items] = vector[:n_items] / root
            items = 2 * vector[:n_items] - curvature.here.product(moved)[:n_items] / root
            return np.append(items, vector[n_items:])

        apply = curvature.operator(self.scatter, middle, curvature.probe_tolerance)
        near: Operator = first_order if resembles_model else lambda vector: vector
        return estimated_diagonal(apply, scale, reported.partition, exact, near, known, self.floor)

    def _drawn(self, gradients: UnitGradients, chosen: Bools) -> Diagonal:
        """Σ w (H⁻¹ g)² over these units. What each item's own results add is known exactly."""
        reported, score_map = self.curvature.reported, self.curvature.objective.score_map
        roots = np.sqrt(gradients.weights[chosen])
        sparse = diags_array(roots) @ gradients.sparse[np.flatnonzero(chosen)]
        loadings, own = roots[:, None] * gradients.loadings[chosen], np.zeros(reported.size)
        n_own = reported.n_items * (
            score_map.is_identity and reported.rows is None and not loadings.size
        )
        scale = 1 / np.maximum(self.curvature.here.diagonal[:n_own], LEAST_CURVATURE)
        own[:n_own] = sparse.power(2).sum(axis=0)[:n_own] * scale * scale
        with progress("Standard errors") as advance:

            def squares(signs: Floats) -> Floats:
                advance()
                right = sparse.T @ signs + gradients.factors.T @ (loadings.T @ signs)
                found = reported.forward(self._solve(by_column(score_map.backward)(right))) ** 2
                found[:n_own] -= (scale[:, None] * right[:n_own]) ** 2
                return found

            return drawn(squares, len(roots), own, self.floor)


def _are_broad(gradients: UnitGradients) -> Bools:
    """The units that hold more items than an item has units, or all if there are few."""
    sparse, is_added = gradients.sparse, gradients.weights > 0
    if is_added.sum() <= _FEW_UNITS:
        return is_added
    return is_added & (np.diff(sparse.indptr) > max(sparse.nnz / sparse.shape[1], WIDTH))
