"""The maximum subject to |centred score| ≤ B: Newton's method with an active set.

The unknowns are split into centred scores, the other parameters and each component's level. Each
step climbs the quadratic model within the constraints: first along the projected gradient, which
releases scores from the bound, then by Newton's step among the free scores, which keeps their sum
and holds at the bound any that reach it.
"""

from dataclasses import dataclass, replace

import numpy as np

from plackett.estimation.objective import Objective
from plackett.estimation.solvers.newton import (
    LONGEST_OWN_STEP,
    TOLERANCE,
    RunawayWatch,
    Solution,
    has_settled,
    line_search,
)
from plackett.linalg.conjugate_gradients import (
    LEAST_CURVATURE,
    conjugate_gradients,
    negligible_residual,
    without_totals,
)
from plackett.linalg.expansion import Expansion, inner
from plackett.rankings.graphs import Partition
from plackett.support.progress import progress
from plackett.support.types import Bools, Floats

MAX_ITERATIONS = 500
_MOST_FACES = 12
_AT_BOUND = 1 - 1e-12


def _projected(
    wanted: Floats, give: Floats, partition: Partition, bound: float
) -> tuple[Floats, Floats]:
    """Scores within the bound that sum to 0, each moved by its `give` times a common price."""
    reach = 2 * partition.sums(
        np.divide(np.abs(wanted) + bound, give, where=give > 0, out=0 * give)
    )
    low, high, price = -reach, reach, np.zeros(len(partition))
    for _ in range(300):
        moved = wanted - partition.spread(price) * give
        scores = np.clip(moved, -bound, bound)
        excess = partition.sums(scores)
        unsettled = np.abs(excess) > 1e-14 * partition.sums(np.abs(scores))
        low, high = np.where(excess > 0, price, low), np.where(excess > 0, high, price)
        slope = partition.sums((scores == moved) * give)
        guess = price + excess / np.where(slope > 0, slope, np.nan)
        guess = np.where((low < guess) & (guess < high), guess, (low + high) / 2)
        if not (unsettled & (guess != price)).any():
            break
        price = np.where(unsettled, guess, price)
    return scores, price


@dataclass(frozen=True, eq=False)
class _Model:
    """The damped quadratic model, over steps in [centred scores, other parameters, levels]."""

    here: Expansion
    scores: Floats
    partition: Partition
    bound: float
    has_level: bool
    curvature: Floats  # the diagonal, with its damping
    least_weight: float

    def joined(self, step: Floats) -> Floats:
        """A step in the unknowns."""
        size = len(self.curvature)
        unknowns = step[:size].copy()
        unknowns[: len(self.scores)] += self.partition.spread(step[size:])
        return unknowns

    def _split(self, slopes: Floats) -> Floats:
        return np.concatenate([slopes, self.partition.sums(slopes[: len(self.scores)])])

    def product(self, step: Floats) -> Floats:
        moved = self.joined(step)
        return self._split(self.here.product(moved) + (self.curvature - self.here.diagonal) * moved)

    def gain(self, step: Floats) -> float:
        return inner(step, self._split(self.here.gradient) - self.product(step) / 2)

    def along_gradient(self) -> Floats:
        n_items, step = len(self.scores), np.zeros(len(self.curvature) + len(self.partition))
        give = 1 / self.curvature[:n_items]
        wanted = self.scores + self.here.gradient[:n_items] * give
        step[:n_items] = _projected(wanted, give, self.partition, self.bound)[0] - self.scores
        slope, bend = inner(step, self._split(self.here.gradient)), inner(step, self.product(step))
        return step * np.clip(slope / bend, 0, 1) if bend > 0 else step

    def on_face(self, start: Floats, free: Bools) -> tuple[Floats, bool]:
        """The model's maximum when only the free scores may leave where `start` puts them."""
        partition, n_items, size = self.partition, len(self.scores), len(self.curvature)
        inverse = np.concatenate([1 / self.curvature, np.zeros(len(partition))])
        inverse[:n_items] *= free
        if self.has_level:
            levels = self.product(1.0 * (np.arange(len(start)) >= size))[size:]
            inverse[size:] = 1 / np.maximum(levels, LEAST_CURVATURE)
        totals = np.maximum(partition.sums(inverse[:n_items]), LEAST_CURVATURE)
        movable = free & (partition.spread(partition.sums(1.0 * free)) > 1)

        def project(residual: Floats) -> Floats:
            own = residual[:n_items]
            for _ in range(2):  # The second round removes what the first one's rounding left.
                own = own - partition.spread(partition.sums(own * inverse[:n_items]) / totals)
            return np.concatenate([own * movable, residual[n_items:]])

        right = self._split(self.here.gradient) - self.product(start)
        change, solved = conjugate_gradients(
            self.product,
            right,
            lambda r: r * inverse,
            project,
            tolerance=1e-5,
            most=100 + 4 * size,
            negligible=negligible_residual(self.least_weight, self.curvature),
        )
        return start + change, solved

    def best_step(self) -> tuple[Floats, bool]:
        """A step within the constraints, and whether it is the maximum on its face."""
        n_items, step = len(self.scores), self.along_gradient()
        for _ in range(_MOST_FACES):
            now = self.scores + step[:n_items]
            free = np.abs(now) < self.bound * _AT_BOUND
            target, solved = self.on_face(step, free)
            wanted = self.scores + target[:n_items]
            over = free & (np.abs(wanted) > self.bound)
            if not over.any():
                return target, solved
            fractions = (np.sign(wanted) * self.bound - now)[over] / (wanted - now)[over]
            stopped, clipped = step + fractions.min() * (target - step), target.copy()
            give = free / self.curvature[:n_items]
            clipped[:n_items] = (
                _projected(wanted, give, self.partition, self.bound)[0] - self.scores
            )
            step = max(stopped, clipped, key=self.gain)
        return step, False

    def kept_within(self, step: Floats, solved: bool) -> tuple[Floats, bool]:
        """Where curvatures differ past rounding, a step can lose its zero sum, and so the bound."""
        n_items = len(self.scores)
        reached = self.partition.centred(self.scores + step[:n_items])
        if np.abs(reached).max() * _AT_BOUND <= self.bound:
            return step, solved
        within = _projected(reached, np.ones(n_items), self.partition, self.bound)[0]
        return np.concatenate([within - self.scores, step[n_items:]]), False


def _seeing_only_gaps(here: Expansion, gauge: Partition) -> Expansion:
    """Without the rounding that gives a slope to moving a component as a whole.

    A score far out can move only if all the others give way, and that slope would outweigh its own.
    """
    n_items, weights = len(gauge.labels), np.maximum(here.diagonal, LEAST_CURVATURE)
    shares = weights[:n_items] / gauge.spread(gauge.sums(weights[:n_items]))

    def product(vector: Floats) -> Floats:
        moved = vector.copy()
        moved[:n_items] -= gauge.spread(gauge.sums(shares * vector[:n_items]))
        return without_totals(here.product(moved), weights, gauge)

    return replace(here, gradient=without_totals(here.gradient, weights, gauge), product=product)


def _model_at(objective: Objective, point: Floats, here: Expansion, bound: float) -> _Model:
    partition = objective.partition
    n_items, pull = len(partition.labels), here.gradient.copy()
    scores, curvature = partition.centred(point[:n_items]), np.maximum(here.diagonal, 1e-150)
    give = 1 / curvature[:n_items]
    price = _projected(scores + pull[:n_items] * give, give, partition, bound)[1]
    pull[:n_items] -= partition.spread(price)
    pull[:n_items] *= (np.abs(scores) < bound * _AT_BOUND) | (pull[:n_items] * scores < 0)
    curvature = np.maximum(curvature, np.abs(pull) / LONGEST_OWN_STEP)
    has_level, least_weight = objective.gauge is None, objective.hints.least_weight
    return _Model(here, scores, partition, bound, has_level, curvature, least_weight)


def bounded_newton(
    objective: Objective,
    start: Floats,
    bound: float,
    *,
    max_iterations: int = MAX_ITERATIONS,
    negligible_gain: float | None = None,
) -> Solution:
    """Maximise from a start that is within the bound."""
    point, here, previous = start, objective.expand(start), np.inf
    watch, n_items = RunawayWatch(negligible_gain), objective.likelihood.n_items
    with progress("Fitting") as advance:
        for iteration in range(1, max_iterations + 1):
            if objective.gauge is not None:
                here = _seeing_only_gaps(here, objective.gauge)
            model = _model_at(objective, point, here, bound)
            split, solved = model.kept_within(*model.best_step())
            step = model.joined(split)
            length, gain = float(np.abs(step).max()), inner(here.gradient, step)
            if solved and has_settled(length, previous, TOLERANCE):
                return Solution(point + step, here.value + gain, True, iteration)
            # Only the other parameters can run away, and only once the scores have stopped.
            scores_rest = np.abs(split[:n_items]).max() < 0.01
            if watch.sees(float(np.abs(step[n_items:]).max(initial=0)) * scores_rest, gain):
                return Solution(point, here.value, False, iteration, step / length)
            found = line_search(objective.expand, point, here, step)
            if found is None:
                break
            (point, here), previous = found, length
            advance()
    return Solution(point, here.value, False, iteration)
