"""Hunter's MM for `luce` and Henderson's EM for the geometric models.

Both replace the log-likelihood by Σ c_i x_i − ρ_i f(x_i), a lower bound that separates by item,
with f = exp or softplus. The gradient is c − ρ f′, so one pass gives ρ. Other priors are bounded
by a quadratic in the same way. Pairs of updates are extrapolated (Varadhan and Roland's SQUAREM)
where that is no worse. Small updates do not show that the maximum is near, so Newton's step is the
judge of that.
"""

from functools import partial

import numpy as np
from scipy.special import expit

from plackett.estimation.objective import Objective
from plackett.estimation.solvers.newton import TOLERANCE, Solution
from plackett.linalg.expansion import Expansion, inner
from plackett.priors.conjugate import Conjugate
from plackett.rankings.arrays import BELOW, FIRST, OPENS, TAIL, RankingArrays
from plackett.support.progress import progress
from plackett.support.types import Floats

MAX_ITERATIONS = 10_000


def wins_of(arrays: RankingArrays) -> Floats:
    """The weighted number of stages that choose each item."""
    weights = np.repeat(arrays.weights, arrays.sizes) * (arrays.marks != TAIL)
    last = arrays.offsets[1:][arrays.unlisted != BELOW] - 1
    weights[last[arrays.marks[last] == OPENS]] = 0
    has_first = arrays.unlisted == FIRST
    weights -= np.repeat(arrays.weights * has_first, arrays.sizes)
    return np.bincount(arrays.entries, weights, arrays.n_items) + arrays.weights[has_first].sum()


def _update(
    objective: Objective, wins: Floats, ridge: Floats, point: Floats
) -> tuple[Floats, float]:
    """The maximum of the lower bound at this point, and the objective's value at this point."""
    data = objective.likelihood.expand(point)
    whole, expected = objective.with_priors(data, point), wins - data.gradient
    gradient, chosen, move = whole.gradient, wins, np.zeros(len(point))
    for prior in objective.priors:
        if isinstance(prior, Conjugate):
            chosen = chosen + prior.pseudo_wins
            expected += prior.pseudo_wins - prior.expand(point).gradient
    expected = np.maximum(expected, 1e-300)
    theta, stays = (expit(point), expit(-point)) if objective.has_level else (0.0, 1.0)
    if not ridge.any():
        move = np.log(chosen / expected)
        if objective.has_level:
            move -= np.log(np.maximum(1 - theta / stays * gradient / expected, 1e-16))
    else:
        for _ in range(30):
            odds = np.exp(move)
            growth = odds / (stays + theta * odds)
            curvature = expected * growth * stays / (stays + theta * odds) + ridge
            change = (gradient - expected * (growth - 1) - ridge * move) / curvature
            move += np.clip(change, -1, 1)
            if np.abs(change).max() <= 1e-6 * np.abs(move).max():
                break
    return point + move, whole.value


def _distance_left(objective: Objective, point: Floats) -> tuple[float, Expansion]:
    here = objective.expand(point)
    step, solved = objective.factor(point, here).solve(here.gradient, 1e-3)
    return (float(np.abs(step).max()) if solved else np.inf), here


def minorise_maximise(
    objective: Objective, start: Floats, wins: Floats, *, max_iterations: int = MAX_ITERATIONS
) -> Solution:
    point, longest, worth_checking = start, 4.0, TOLERANCE
    update = partial(_update, objective, wins, objective.curvature_bound())
    with progress("Fitting") as advance:
        for iteration in range(1, max_iterations + 1):
            once, _ = update(point)
            twice, value = update(once)
            if objective.gauge is not None:
                once, twice = objective.gauge.centred(once), objective.gauge.centred(twice)
            move, bend = once - point, twice - 2 * once + point
            length = float(np.abs(twice - once).max())
            if length <= worth_checking:
                distance, here = _distance_left(objective, twice)
                if distance < TOLERANCE or length == 0:
                    return Solution(twice, here.value, distance < 10 * TOLERANCE, iteration)
                worth_checking = length * min(0.5, max(TOLERANCE / distance, 1e-3))
            ratio = np.sqrt(inner(move, move) / max(inner(bend, bend), 1e-300))
            stretch = float(np.clip(ratio, 1, longest))
            with np.errstate(all="ignore"):  # An extrapolation may be absurd; it is then rejected.
                leap = point + 2 * stretch * move + stretch**2 * bend
                landed, leap_value = update(leap)
            if leap_value >= value - 1e-13 * abs(value) and np.isfinite(landed).all():
                point, longest = landed, longest * (4 if stretch == longest else 1)
            else:
                point, longest = twice, max(stretch / 4, 4.0)
            point = point if objective.gauge is None else objective.gauge.centred(point)
            advance()
    return Solution(point, objective.expand(point).value, False, max_iterations)
