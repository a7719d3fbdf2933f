"""Whether the data can tell each coefficient from the scores and from the others."""

import numpy as np

from plackett.estimation.linear import Cholesky, conjugate_gradients, without_totals
from plackett.estimation.objective import Objective
from plackett.models.protocol import Expansion
from plackett.support.errors import PlackettError
from plackett.support.text import listing, quoted
from plackett.support.types import Bools, Floats

_MOST_DENSE = 1500
_NEGLIGIBLE = 1e-10  # the share of a coefficient's information that is its own


def _information_of(objective: Objective, here: Expansion, chosen: Bools) -> tuple[Floats, Floats]:
    """The chosen unknowns' information with the others held, and with the others refitted."""
    gauge, others = objective.gauge, ~chosen
    if len(chosen) <= _MOST_DENSE:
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
    """The coefficients are the last unknowns, before the level if features bring one."""
    start = objective.start()
    here, chosen = objective.expand(start), np.zeros(len(start), bool)
    end = len(start) - (objective.features is not None and objective.features.has_level)
    chosen[end - len(names) : end] = True
    held, refitted = _information_of(objective, here, chosen)
    floors = _NEGLIGIBLE * here.diagonal[chosen]
    for index, name in enumerate(names):
        earlier, shared = refitted[:index, :index], refitted[:index, index]
        blend = np.linalg.solve(earlier, shared)
        if held[index, index] <= floors[index]:
            reason = "it is constant within every ranking, and only differences within one count"
        elif refitted[index, index] <= floors[index]:
            reason = "it is collinear with the items, so their scores already hold its effect"
        elif refitted[index, index] - shared @ blend <= floors[index]:
            partners = [quoted(names[other]) for other in np.flatnonzero(np.abs(blend) > 1e-6)]
            reason = f"it is collinear with {listing(partners)}"
        else:
            continue
        raise PlackettError(
            f"the coefficient of {quoted(name)} cannot be identified: {reason}; leave it out"
        )
