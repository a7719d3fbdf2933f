"""Solving with an information matrix: conjugate gradients, and direct methods where they win."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy.linalg import LinAlgError, cho_factor, cho_solve, lapack
from scipy.sparse import csr_array, diags_array

from plackett.estimation.objective import Objective
from plackett.models.protocol import Expansion
from plackett.models.sums import inner
from plackett.rankings.graphs import Partition
from plackett.support.errors import PlackettError
from plackett.support.types import Floats

Operator = Callable[[Floats], Floats]

LEAST_CURVATURE = 1e-290
_PATIENCE = 60  # products, after which the graph is taken to be a long chain
_MOST_DENSE = 1500
_MOST_PRODUCTS = 3000
_MOST_ENVELOPE = 2e7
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


@dataclass(frozen=True, eq=False)
class Cholesky:
    """A generalised inverse of a dense information matrix, exact on centred scores."""

    factor: tuple[Floats, bool]
    scale: Floats

    @classmethod
    def of(cls, matrix: Floats, gauge: Partition | None) -> "Cholesky":
        diagonal = np.maximum(np.diag(matrix), LEAST_CURVATURE)
        scale = diagonal**-0.5
        matrix = matrix * scale * scale[:, None]
        if gauge is not None:
            n_items = len(gauge.labels)
            own = diagonal[:n_items]
            flat = np.sqrt(own / gauge.spread(gauge.sums(own)))
            matrix[:n_items, :n_items] += gauge.together() * flat * flat[:, None]
        # Rounding can leave a nearly flat direction slightly negative; it stays nearly flat.
        for ridge in (0.0, 1e-14, 1e-11, 1e-8, 1e-4):
            matrix[np.diag_indices(len(matrix))] += ridge
            try:
                return cls(cho_factor(matrix, check_finite=False), scale)
            except LinAlgError:
                continue
        raise PlackettError(
            "the likelihood is too flat here for its curvature to be computed; "
            "use a prior such as --prior normal:2, or a smaller --bound"
        )

    def solve(self, right: Floats) -> Floats:
        scale = self.scale if right.ndim == 1 else self.scale[:, None]
        return scale * cho_solve(self.factor, scale * right, check_finite=False)

    def inverse(self) -> Floats:
        upper = np.triu(lapack.dpotri(self.factor[0])[0])
        return (upper + np.triu(upper, 1).T) * self.scale * self.scale[:, None]


def chain_preconditioner(links: csr_array, diagonal: Floats, grounding: Floats) -> Operator:
    """A sparse direct solve with the Laplacian of the links, which is exact for pairs.

    Where its factor would fill in, only a heaviest spanning tree is kept, beside the whole
    diagonal: that is still exact along chains, and is the diagonal method inside dense clumps.
    """
    from scipy.sparse.csgraph import minimum_spanning_tree, reverse_cuthill_mckee
    from scipy.sparse.linalg import splu

    n_items = links.shape[0]
    places = np.argsort(reverse_cuthill_mckee(links, symmetric_mode=True))
    rows, columns = links.nonzero()
    widths = np.zeros(n_items, np.int64)
    np.maximum.at(widths, rows, places[rows] - places[columns])
    degrees = links.sum(axis=1)
    if widths.sum() > _MOST_ENVELOPE:
        tree = -minimum_spanning_tree(-links)
        links = tree + tree.T
    own = degrees * (1 + 1e-13) + np.maximum(grounding[:n_items], 0) + LEAST_CURVATURE
    matrix = (diags_array(own) - links).tocsc()
    factor = splu(matrix, "MMD_AT_PLUS_A", diag_pivot_thresh=0, options={"SymmetricMode": True})
    return lambda r: np.concatenate([factor.solve(r[:n_items]), r[n_items:] / diagonal[n_items:]])


class InformationSolver:
    """Solves with an objective's information at one point after another.

    It starts with the diagonal as its preconditioner, and remembers if that proved too weak.
    """

    def __init__(self, objective: Objective) -> None:
        self.objective = objective
        self.method = "dense" if objective.hints.dense_is_cheaper else "diagonal"

    def at(
        self, unknowns: Floats, expansion: Expansion, damping: Floats | None = None
    ) -> Callable[[Floats, float], tuple[Floats, bool]]:
        """A function from a right-hand side and a tolerance to the solution and its success."""
        objective, gauge = self.objective, self.objective.gauge
        extra = np.zeros(len(unknowns)) if damping is None else damping
        diagonal = np.maximum(expansion.diagonal + extra, LEAST_CURVATURE)
        prepared: dict[str, Operator] = {"diagonal": lambda r: r / diagonal}

        def product(vector: Floats) -> Floats:
            image = expansion.product(vector)
            return image if damping is None else image + damping * vector

        def project(vector: Floats) -> Floats:
            return without_totals(vector, diagonal, gauge)

        def prepare() -> Operator:
            if self.method == "dense":
                return Cholesky.of(objective.dense(expansion) + np.diag(extra), gauge).solve
            if objective.hints.links is None or objective.features is not None:
                return prepared["diagonal"]
            n_items, moved = objective.likelihood.n_items, np.zeros(len(unknowns))
            moved[:n_items] = 1
            grounding = product(moved)[:n_items] + objective.penalty.quadratic_bound()
            links = objective.hints.links(unknowns[:n_items])
            return chain_preconditioner(links, diagonal, grounding)

        def solve(right: Floats, tolerance: float) -> tuple[Floats, bool]:
            if self.method not in prepared:
                prepared[self.method] = prepare()
            if self.method == "dense":
                return prepared["dense"](project(right)), True
            most = _PATIENCE if self.method == "diagonal" else _MOST_PRODUCTS
            solution, solved = conjugate_gradients(
                product,
                right,
                prepared[self.method],
                project,
                tolerance=tolerance,
                most=most,
                negligible=negligible_residual(objective.hints.least_weight, diagonal),
            )
            if solved or self.method != "diagonal":
                return solution, solved
            small = len(unknowns) <= _MOST_DENSE and objective.hints.dense_is_allowed
            self.method = "dense" if small else "chain"
            return solve(right, tolerance)

        return solve
