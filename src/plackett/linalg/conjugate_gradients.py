"""Solving with a matrix that is known only by its products."""

import numpy as np

from plackett.linalg.expansion import Operator, inner
from plackett.rankings.graphs import Partition
from plackett.support.types import Floats

LEAST_CURVATURE = 1e-290
_SHORT_STEP = 1e-5  # no solver takes a longer one as a sign of the maximum


def negligible_residual(least_weight: float, diagonal: Floats) -> float:
    """A total of residuals that could not move even a group held by one ranking or a prior."""
    return max(1e-3 * min(least_weight, 1), 1e-20 * float(diagonal.sum()))


def conjugate_gradients(
    product: Operator,
    right: Floats,
    precondition: Operator,
    project: Operator,
    *,
    tolerance: float,
    most: int,
    negligible: float = np.inf,
) -> tuple[Floats, bool]:
    """Solve until the residual has shrunk by `tolerance`, and say whether it did.

    `project` removes from a residual what no step can change, such as its total in a model that
    only sees gaps. The pull of a light link between heavy groups can hide in a small residual, so
    a solution short enough to end a fit must also leave residuals whose total is `negligible`.
    """
    solution, residual = np.zeros(len(right)), project(right)
    direction = precondition(residual)
    size = inner(residual, direction)
    goal = tolerance**2 * size

    def is_solved() -> bool:
        return size <= goal and bool(
            np.abs(solution).max() > _SHORT_STEP or np.abs(residual).sum() <= negligible
        )

    for count in range(most):
        if is_solved():
            break
        image = product(direction)
        curvature = inner(direction, image)
        if not curvature > 0:
            return (solution if count else direction), False
        solution += size / curvature * direction
        residual = project(residual - size / curvature * image)
        scaled = precondition(residual)
        size, previous = inner(residual, scaled), size
        direction = scaled + size / previous * direction
    return solution, is_solved()


def without_totals(vector: Floats, diagonal: Floats, gauge: Partition | None) -> Floats:
    """Make each component's total zero, taking least from the items that have least curvature."""
    if gauge is None:
        return vector
    n_items, result = len(gauge.labels), vector.copy()
    shares = gauge.sums(vector[:n_items]) / gauge.sums(diagonal[:n_items])
    result[:n_items] -= diagonal[:n_items] * gauge.spread(shares)
    return result
