"""The maximum subject to |centred score| ≤ B: an active-set Newton method.

The unknowns are split into centred scores, the other parameters and each component's level. A
scaled gradient step, projected onto the constraints, tells which scores press on the bound; Newton's
step moves the rest while keeping their sum. Where that is no ascent, the projected step is.
"""

from dataclasses import dataclass

import numpy as np

from plackett.estimation.linear import LEAST_CURVATURE, conjugate_gradients
from plackett.estimation.newton import (
    TOLERANCE,
    RunawayWatch,
    Solution,
    has_settled,
    line_search,
)
from plackett.estimation.objective import Objective
from plackett.models.protocol import Expansion
from plackett.models.sums import inner
from plackett.rankings.graphs import Partition
from plackett.support.progress import progress
from plackett.support.types import Bools, Floats

MAX_ITERATIONS = 500
_LONGEST_OWN_STEP = 4.0


def _projected(
    wanted: Floats, curvature: Floats, partition: Partition, bound: float
) -> tuple[Floats, Floats]:
    """The nearest scores, in this metric, within the bound and summing to 0; and the multiplier."""
    reach = 2 * partition.sums((np.abs(wanted) + bound) * curvature)
    low, high, price = -reach, reach, np.zeros(len(partition))
    for _ in range(200):
        moved = wanted - partition.spread(price) / curvature
        scores = np.clip(moved, -bound, bound)
        excess = partition.sums(scores)
        unsettled = np.abs(excess) > 1e-14 * partition.sums(np.abs(scores))
        if not unsettled.any():
            break
        low, high = np.where(excess > 0, price, low), np.where(excess > 0, high, price)
        slope = partition.sums((scores == moved) / curvature)
        guess = price + excess / np.where(slope > 0, slope, np.nan)
        guess = np.where((low < guess) & (guess < high), guess, (low + high) / 2)
        price = np.where(unsettled, guess, price)
    return scores, price


@dataclass(frozen=True, eq=False)
class _Split:
    """Between the unknowns and [centred scores, other parameters, levels]."""

    partition: Partition
    size: int

    @property
    def n_items(self) -> int:
        return len(self.partition.labels)

    def joined(self, split: Floats) -> Floats:
        unknowns = split[: self.size].copy()
        unknowns[: self.n_items] += self.partition.spread(split[self.size :])
        return unknowns

    def slopes(self, gradient: Floats) -> Floats:
        return np.concatenate([gradient, self.partition.sums(gradient[: self.n_items])])


def _newton_step(
    here: Expansion, split: _Split, free: Bools, curvature: Floats, first: Floats, has_level: bool
) -> tuple[Floats, bool]:
    """Newton's step from the end of `first`, with the scores that are not free held there."""
    partition, n_items = split.partition, split.n_items
    damping = curvature - here.diagonal

    def product(vector: Floats) -> Floats:
        moved = split.joined(vector)
        return split.slopes(here.product(moved) + damping * moved)

    inverse = np.concatenate([1 / curvature, np.zeros(len(partition))])
    inverse[:n_items] *= free
    if has_level:
        levels = np.concatenate([np.zeros(split.size), np.ones(len(partition))])
        inverse[split.size :] = 1 / np.maximum(product(levels)[split.size :], LEAST_CURVATURE)
    totals = np.maximum(partition.sums(inverse[:n_items]), LEAST_CURVATURE)

    def project(residual: Floats) -> Floats:
        price = partition.sums(residual[:n_items] * inverse[:n_items]) / totals
        return np.concatenate(
            [(residual[:n_items] - partition.spread(price)) * free, residual[n_items:]]
        )

    right = project(split.slopes(here.gradient) - product(first))
    step, solved = conjugate_gradients(
        product, right, lambda r: r * inverse, project, tolerance=1e-4, most=100 + 4 * split.size
    )
    return first + step, solved


def bounded_newton(
    objective: Objective,
    start: Floats,
    bound: float,
    *,
    max_iterations: int = MAX_ITERATIONS,
    negligible_gain: float | None = None,
) -> Solution:
    """Maximise from a start that is within the bound."""
    partition = objective.penalty.partition
    split, n_items = _Split(partition, len(start)), len(partition.labels)
    point, here, previous = start, objective.expand(start), np.inf
    watch = RunawayWatch(negligible_gain)
    with progress("Fitting") as advance:
        for iteration in range(1, max_iterations + 1):
            scores, gradient = partition.centred(point[:n_items]), here.gradient
            curvature = np.maximum(here.diagonal, LEAST_CURVATURE)
            curvature[n_items:] += np.abs(gradient[n_items:]) / _LONGEST_OWN_STEP
            own = curvature[:n_items]
            np.maximum(own, np.abs(gradient[:n_items]) / _LONGEST_OWN_STEP, out=own)
            near, price = _projected(scores + gradient[:n_items] / own, own, partition, bound)
            first = np.zeros(len(point) + len(partition))
            first[:n_items] = near - scores
            free = np.abs(near) < bound
            step, solved = _newton_step(
                here, split, free, curvature, first, objective.gauge is None
            )
            step[:n_items] = _projected(scores + step[:n_items], own, partition, bound)[0] - scores
            step = split.joined(step)
            length = max(float(np.abs(step).max()), float(np.abs(first).max()))
            gain = inner(gradient, step)
            if solved and has_settled(length, previous, TOLERANCE):
                return Solution(point + step, here.value + gain, True, iteration)
            if watch.sees(float(np.abs(step[n_items:]).max(initial=0)), gain):
                return Solution(point, here.value, False, iteration, step / length)
            pressure = gradient[:n_items] - partition.spread(price)
            assured = inner(pressure, first[:n_items])
            if gain < 0.01 * assured and assured > 1e-12 * abs(here.value):
                step = split.joined(first)
            found = line_search(objective.expand, point, here, step)
            if found is None:
                break
            (point, here), previous = found, length
            advance()
    return Solution(point, here.value, False, iteration)
