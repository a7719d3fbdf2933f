"""A start for Newton's method from Henderson's EM, for small data under the geometric models.

There a pass costs less than the Python around it, so a compiled loop of EM, for as long as it
converges quickly, is cheaper than Newton's first steps. Newton still judges what is the maximum.
"""

import numpy as np
from numpy import uint64
from scipy.special import expit

from plackett.estimation.objective import Objective
from plackett.models.geometric.likelihood import Geometric
from plackett.support.compiled import fused_kernel
from plackett.support.types import Floats, Ints

_OPENS, _TAIL = 0, 2  # as in rankings.arrays; a cached kernel would not see a change there
_SETTLED = 4e-9  # in η; what is then left is under Newton's tolerance
_SLOW = 0.7  # of the previous move
_MOST_SWEEPS = 60


def head_start(objective: Objective) -> Floats:
    start, likelihood, penalty = objective.start(), objective.likelihood, objective.penalty
    if not isinstance(likelihood, Geometric) or objective.features is not None:
        return start
    arrays = likelihood.arrays
    if len(likelihood.chunks) > 1 or arrays.unlisted.any():
        return start
    if not (penalty.is_flat or penalty.is_conjugate):
        return start
    a, b = penalty.prior.values or (1.0, 1.0)
    theta = expit(start)
    _sweep(arrays.offsets, arrays.entries, arrays.marks, arrays.weights, a - 1, a + b - 2, theta)
    # Extreme weights can round a θ to an end.
    return np.log(theta / (1 - theta)) if 0 < theta.min() <= theta.max() < 1 else start


@fused_kernel
def _sweep(
    offsets: Ints,
    entries: Ints,
    marks: Ints,
    weights: Floats,
    prior_wins: float,
    prior_steps: float,
    theta: Floats,
) -> None:
    """θ ← the stages that chose an item / the steps that it is expected to have waited."""
    wins, steps = np.full(len(theta), prior_wins), np.empty(len(theta))
    stages, waits = np.zeros(len(entries)), np.empty(len(entries))
    for ranking in range(len(weights)):
        first, stop = uint64(offsets[ranking]), uint64(offsets[ranking + 1])
        last = stop - uint64(1)
        for entry in range(first, last if marks[last] == _OPENS else stop):  # alone, no rival
            stages[entry] = weights[ranking] * (marks[entry] == _OPENS)
            wins[uint64(entries[entry])] += weights[ranking] * (marks[entry] != _TAIL)
    previous = np.inf
    for sweep in range(_MOST_SWEEPS):
        steps[:] = prior_steps
        for ranking in range(len(weights)):
            first, stop = uint64(offsets[ranking]), uint64(offsets[ranking + 1])
            someone, waited = 0.0, 0.0
            for back in range(stop - first):
                place = stop - back - uint64(1)
                own = theta[uint64(entries[place])]
                someone = own + (1 - own) * someone
                waits[place] = stages[place] / someone
            for entry in range(first, stop):
                waited += waits[entry]
                steps[uint64(entries[entry])] += waited
        move = 0.0
        for item in range(len(theta)):
            new = wins[item] / steps[item]
            move = max(move, abs(new - theta[item]) / (max(new, theta[item]) * (1 - new)))
            theta[item] = new
        if move < _SETTLED or (sweep > 2 and move > _SLOW * previous):
            break
        previous = move
