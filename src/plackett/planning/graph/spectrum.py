"""The ends of the Laplacian's spectrum, and the cut that the lower end points to."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy.linalg import eigh
from scipy.sparse.linalg import ArpackNoConvergence, LinearOperator, eigsh

from plackett.planning.graph.elimination import approximate_inverse
from plackett.planning.graph.laplacian import Laplacian
from plackett.rankings.arrays import RankingArrays
from plackett.support.types import Floats, Ints

_MOST_DENSE_ITEMS = 600
_MOST_STEPS = 3000
_TRIAL_STEPS = 30
# Below this ratio of xᵀLx to xᵀDx, scaling by the degrees is too weak a preconditioner.
_BADLY_CONNECTED = 0.01
# A residual r puts an eigenvalue within r of the estimate, and as a rule within about r².
_RESIDUAL = 1e-4
_ROUNDING = 4 * np.finfo(float).eps


@dataclass(frozen=True, eq=False)
class Cut:
    spectral_gap: float | None  # None if it did not converge; the cut is then the best one seen
    side: Ints  # the items of the smaller side
    weight: float  # of the edges that cross


def weakest_cut(arrays: RankingArrays) -> Cut:
    """The cut with the least weight for each pair that it parts, along the Fiedler vector.

    The items that meet any other must be connected; the rest are passed over.
    """
    laplacian, items = Laplacian.of(arrays).without_idle_items()
    n = len(items)
    if n < 2:
        return Cut(0.0, items, 0.0)
    gap, vector = fiedler(laplacian)
    order = np.argsort(vector, kind="stable")
    counts = np.arange(1.0, n)
    count = 1 + int(np.argmin(laplacian.sweep(order) / (counts * (n - counts))))
    side = np.zeros(n, bool)
    side[order[:count]] = True
    if 2 * count > n or (2 * count == n and not side[0]):
        side = ~side
    return Cut(gap, items[side], laplacian.crossing(side))


def fiedler(laplacian: Laplacian) -> tuple[float | None, Floats]:
    """A connected graph's spectral gap, or None where it cannot be trusted, and its vector."""
    n, degrees = laplacian.n_items, laplacian.degrees
    if n <= _MOST_DENSE_ITEMS:
        # The shift lifts the constant vector above the rest of the spectrum.
        matrix = laplacian.dense() + 3 * degrees.max() / n
        vector = eigh(matrix, subset_by_index=(0, 0))[1][:, 0]
    else:
        # The gap often belongs to an item of low degree, so the start leans towards those.
        vector = np.random.default_rng(0).standard_normal(n) / degrees

    def by_degrees(residual: Floats) -> Floats:
        return residual / degrees

    gap, vector, converged = _descend(laplacian, vector, by_degrees, _TRIAL_STEPS)
    steps = _TRIAL_STEPS
    while not converged and steps < _MOST_STEPS:
        if gap < _BADLY_CONNECTED * (degrees @ vector**2):
            inverse = approximate_inverse(laplacian)
            gap, vector, converged = _descend(laplacian, inverse(vector), inverse, _MOST_STEPS // 6)
            break
        steps *= 3
        gap, vector, converged = _descend(laplacian, vector, by_degrees, steps)
    return (gap if converged else None), vector


def _descend(
    laplacian: Laplacian, x: Floats, precondition: Callable[[Floats], Floats], steps: int
) -> tuple[float, Floats, bool]:
    """Lower the Rayleigh quotient of a centred vector by locally optimal conjugate gradients."""
    basis, images = np.zeros((3, len(x))), np.zeros((3, len(x)))  # x, the last step, a new one
    x = x - x.mean()
    basis[0] = x / np.linalg.norm(x)
    images[0], value = laplacian.product_and_energy(basis[0])
    for _ in range(steps):
        residual = images[0] - value * basis[0]
        # Rounding x to floats leaves a residual of its own, which costs the quotient its square.
        rounding = _ROUNDING * np.linalg.norm(laplacian.degrees * basis[0])
        if np.linalg.norm(residual) <= _RESIDUAL * value + min(rounding, 0.1 * value):
            images[0], value = laplacian.product_and_energy(basis[0])
            if np.linalg.norm(images[0] - value * basis[0]) <= 2 * (_RESIDUAL * value + rounding):
                return value, basis[0], True
        step = precondition(residual)
        step -= step.mean()
        for _ in range(2):
            step -= (basis[:2] @ step) @ basis[:2]
        length = np.linalg.norm(step)
        if not length > 0:
            break
        basis[2] = step / length
        images[2] = laplacian.product(basis[2])
        used = [0, 1, 2] if basis[1].any() else [0, 2]
        mix = np.zeros((2, 3))
        mix[0, used] = np.linalg.eigh((basis @ images.T)[np.ix_(used, used)])[1][:, 0]
        moved = np.linalg.norm(mix[0, 1:])
        if moved > 0:  # The unit vector at right angles to the new x, in the plane of the move.
            mix[1] = -moved, *(mix[0, 0] * mix[0, 1:] / moved)
        basis[:2], images[:2] = mix @ basis, mix @ images
        value = float(basis[0] @ images[0])
    return value, basis[0], False


def largest_eigenvalue(laplacian: Laplacian) -> float | None:
    """To about four digits, or None where it does not converge."""
    n = laplacian.n_items
    operator = LinearOperator((n, n), lambda x: laplacian.product(x.ravel()), dtype=float)
    start = np.random.default_rng(0).standard_normal(n)
    try:
        return float(eigsh(operator, 1, which="LA", v0=start, tol=1e-4, maxiter=200)[0][0])
    except ArpackNoConvergence:
        return None
