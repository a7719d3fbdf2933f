"""Newton's method with a line search, for a concave objective."""

from collections.abc import Callable
from dataclasses import dataclass
from itertools import islice

import numpy as np

from plackett.estimation.objective import Objective
from plackett.estimation.solvers.quasi_newton import quick_steps
from plackett.linalg.expansion import Expansion, inner
from plackett.support.progress import progress
from plackett.support.types import Floats

TOLERANCE = 1e-8  # on the largest entry of a Newton step, which is then taken as well
MAX_ITERATIONS = 200
LONGEST_OWN_STEP = 4.0
_ROUNDING_FLOOR = 1e-6
_RUNAWAY_STEP, _RUNAWAY_ITERATIONS = 0.25, 3


@dataclass(frozen=True, eq=False)
class Solution:
    unknowns: Floats
    value: float
    converged: bool
    iterations: int
    runaway: Floats | None = None  # a direction in which the objective rises for ever


class RunawayWatch:
    """Notices that steps stay long while gaining nothing: the maximum is at infinity."""

    def __init__(self, negligible_gain: float | None) -> None:
        self.negligible_gain, self.streak = negligible_gain, 0

    def sees(self, length: float, gain: float) -> bool:
        idle = self.negligible_gain is not None and gain < self.negligible_gain
        self.streak = self.streak + 1 if idle and length > _RUNAWAY_STEP else 0
        return self.streak >= _RUNAWAY_ITERATIONS


def line_search(
    expand: Callable[[Floats], Expansion], start: Floats, here: Expansion, step: Floats
) -> tuple[Floats, Expansion] | None:
    """The first point along the step that is an improvement, if there is one."""
    slope, length = inner(here.gradient, step), 1.0
    rounding = 1e-12 * abs(here.value)
    for _ in range(60):
        point = start + length * step
        with np.errstate(all="ignore"):  # A trial point may be absurd; it is then rejected.
            there = expand(point)
        gain = there.value - here.value
        if not (np.isfinite(gain) and np.isfinite(there.gradient).all()):
            length /= 10
        # By concavity, a slope that is still positive proves a gain too small to be seen.
        elif gain >= 1e-4 * length * slope - rounding or inner(there.gradient, step) >= 0:
            return point, there
        else:
            length *= float(np.clip(slope * length / (2 * (slope * length - gain)), 0.1, 0.5))
    return None


def has_settled(length: float, previous: float, tolerance: float) -> bool:
    """A step is small enough, or is tiny and has stopped shrinking, as rounding alone does."""
    return length < tolerance or previous / 2 < length < _ROUNDING_FLOOR


def newton(
    objective: Objective,
    start: Floats,
    *,
    max_iterations: int = MAX_ITERATIONS,
    negligible_gain: float | None = None,
    tolerance: float = TOLERANCE,
) -> Solution:
    """Maximise the objective.

    Give `negligible_gain` where a finite maximum has not been proved.
    """
    point, here = start, objective.expand(start)
    watch, previous, taken, method = RunawayWatch(negligible_gain), np.inf, 0, None
    with progress("Fitting") as advance:
        if not objective.hints.dense_is_cheaper and negligible_gain is None:
            opening = quick_steps(
                objective, point, here, longest=LONGEST_OWN_STEP, shortest=tolerance / 4
            )
            for reached in islice(opening, max_iterations - 1):
                (point, here), taken = reached, taken + 1
                advance()
        for iteration in range(taken + 1, max_iterations + 1):
            # An item stranded where the likelihood is flat must not be flung far past its place.
            damping = np.maximum(np.abs(here.gradient) / LONGEST_OWN_STEP - here.diagonal, 0)
            factor = objective.factor(point, here, damping if damping.any() else None)
            factor.method = method or factor.method  # What failed at one point would at the next.
            step, solved = factor.solve(here.gradient, _accuracy(previous, tolerance))
            method = factor.method
            length, gain = float(np.abs(step).max()), inner(here.gradient, step)
            if solved and has_settled(length, previous, tolerance):
                return Solution(point + step, here.value + gain / 2, True, iteration)
            if watch.sees(length, gain):
                return Solution(point, here.value, False, iteration, step / length)
            found = line_search(objective.expand, point, here, step)
            if found is None:
                break
            (point, here), previous = found, length
            advance()
    return Solution(point, here.value, False, iteration)


def _accuracy(previous: float, tolerance: float) -> float:
    """Solve roughly while far away, then as well as the next step deserves."""
    expected = min(previous, 1.0) ** 2 / 8
    return min(max(expected / 4, tolerance / (8 * expected + tolerance), 1e-4), 0.1)
