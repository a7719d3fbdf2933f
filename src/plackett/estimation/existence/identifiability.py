"""Whether the data can tell each coefficient from the scores and from the others."""

import numpy as np
from scipy.linalg import solve_triangular

from plackett.estimation.objective import Objective
from plackett.linalg.conjugate_gradients import conjugate_gradients, without_totals
from plackett.linalg.dense import Cholesky
from plackett.linalg.expansion import Expansion
from plackett.linalg.factor import MOST_DENSE_SOLVE
from plackett.support.errors import PlackettError
from plackett.support.text import listing, quoted
from plackett.support.types import Bools, Floats
from plackett.terms.covariate_pairs import CovariatePairs
from plackett.terms.requested import ORDER_EFFECT
from plackett.terms.score_map import COVARIATES, FEATURES

_NEGLIGIBLE = 1e-10  # the share of a coefficient's information that is its own


def _information_of(objective: Objective, here: Expansion, chosen: Bools) -> tuple[Floats, Floats]:
    """The chosen unknowns' information with the others held, and with the others refitted."""
    gauge, others = objective.gauge, ~chosen
    if len(chosen) <= MOST_DENSE_SOLVE:
        matrix = objective.dense(here)
        own, shared = matrix[chosen][:, chosen], matrix[others][:, chosen]
        if not others.any():
            return own, own
        return own, own - shared.T @ Cholesky.of(matrix[others][:, others], gauge).solve(shared)
    diagonal = np.maximum(here.diagonal, 1e-300)
    held, directions = [], []
    for index in np.flatnonzero(chosen):
        unit = 1.0 * (np.arange(len(chosen)) == index)
        image = here.product(unit)
        answer, _ = conjugate_gradients(
            here.product,
            image,
            lambda residual: residual / diagonal,
            lambda residual: without_totals(residual * others, diagonal, gauge),
            tolerance=1e-8,
            most=len(chosen),
        )
        held.append(image[chosen])
        directions.append(unit - answer)
    return np.array(held), np.array(directions) @ np.array([here.product(d) for d in directions]).T


def check_identified(objective: Objective, names: tuple[str, ...]) -> None:
    start = objective.start()
    here, chosen = objective.expand(start), np.zeros(len(start), bool)
    chosen[objective.score_map.at(COVARIATES, FEATURES)] = True
    held, refitted = _information_of(objective, here, chosen)
    # Differences that are only rounding are measured against the information of all the rest.
    floors = _NEGLIGIBLE * np.maximum(here.diagonal[chosen], 1e-8 * here.diagonal[~chosen].sum())
    factor = np.zeros_like(refitted)  # Cholesky's, of the coefficients passed so far
    for index, name in enumerate(names):
        earlier = factor[:index, :index]
        shared = solve_triangular(earlier, refitted[:index, index], lower=True)
        own = refitted[index, index] - shared @ shared
        if own > floors[index]:
            factor[index, : index + 1] = *shared, np.sqrt(own)
            continue
        if held[index, index] <= floors[index]:
            reason = "it is constant within every ranking, and only differences within one count"
            if isinstance(objective.likelihood, CovariatePairs) and objective.score_map.is_identity:
                reason += " (each side needs a column, such as length_a and length_b for length)"
        elif refitted[index, index] <= floors[index]:
            reason = _with_items(objective, name)
        else:
            blend = np.abs(solve_triangular(earlier.T, shared))
            partners = np.flatnonzero(blend > 1e-6 * blend.max())
            reason = f"it is collinear with {listing([quoted(names[at]) for at in partners])}"
        cure = "leave out --order-effect" if name == ORDER_EFFECT else "leave it out"
        raise PlackettError(
            f"the coefficient of {quoted(name)} cannot be identified: {reason}; {cure}"
        )


def _with_items(objective: Objective, name: str) -> str:
    if objective.score_map.has(FEATURES):
        return "it is the same everywhere, and so collinear with the level of θ"
    if name == ORDER_EFFECT:
        return (
            "it is collinear with the items, as when one item always holds the first slot, so its "
            "strength and the slot's cannot be told apart"
        )
    return (
        "it is collinear with the items, so their scores already hold its effect (a value that "
        "each item always has belongs in --features, and a category in --effects)"
    )
