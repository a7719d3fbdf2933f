"""Limited-memory BFGS, scaled by the information's diagonal, for as long as it converges quickly.

A step costs one pass, where Newton's costs several, and on well-connected data gains nearly as
much. Short steps prove nothing on other data, so Newton still judges what is the maximum.
"""

from collections import deque
from collections.abc import Iterator, Sequence

import numpy as np

from plackett.estimation.objective import Objective
from plackett.linalg.conjugate_gradients import LEAST_CURVATURE, without_totals
from plackett.linalg.expansion import Expansion, inner
from plackett.support.types import Floats

Secant = tuple[Floats, Floats, float]  # a step, the gradient's fall along it, and their product

_MEMORY = 3
_SLACK = 8  # a step may be longer than the last, if those after it make up for that


def quick_steps(
    objective: Objective, point: Floats, here: Expansion, *, longest: float, shortest: float
) -> Iterator[tuple[Floats, Expansion]]:
    """Better and better points, until the steps are short or fail to halve."""
    secants: deque[Secant] = deque(maxlen=_MEMORY)
    allowed = 4 * longest
    while True:
        scale = np.maximum(here.diagonal, np.abs(here.gradient) / longest + LEAST_CURVATURE)
        with np.errstate(all="ignore"):  # A trial point may be absurd; it is then rejected.
            step = _step(without_totals(here.gradient, scale, objective.gauge), scale, secants)
            length = float(np.abs(step).max())
            if not shortest < length < allowed:
                return
            point = point + step
            there = objective.expand(point)
            fall = here.gradient - there.gradient
            curvature = inner(step, fall)
        if not (there.value >= here.value - 1e-12 * abs(here.value) and 0 < curvature < np.inf):
            return
        secants.append((step, fall, curvature))
        here, allowed = there, min(allowed, _SLACK * length) / 2
        yield point, here


def _step(gradient: Floats, scale: Floats, secants: Sequence[Secant]) -> Floats:
    """Nocedal's two-loop recursion."""
    shares = []
    for move, fall, curvature in reversed(secants):
        shares.append(inner(move, gradient) / curvature)
        gradient = gradient - shares[-1] * fall
    step = gradient / scale
    for (move, fall, curvature), share in zip(secants, reversed(shares), strict=True):
        step += (share - inner(fall, step) / curvature) * move
    return step
