"""Maystre and Grossglauser's spectral estimate: the stationary distribution of a Markov chain.

Each stage adds w/|R| to the rate from every other remaining item to the chosen one. The balance
equations are solved for a correction to the current estimate, again and again, so that a share of
1e-100 is found as exactly as a share of 1.
"""

import numpy as np
from scipy.sparse.linalg import LinearOperator, gcrotmk

from plackett.rankings.arrays import RankingArrays
from plackett.rankings.graphs import Partition
from plackett.support.compiled import kernel
from plackett.support.types import Floats, Ints

MAX_ITERATIONS = 100
_OPENS = 0
_MOST_DIRECT = 40
_WIDEST_SPAN = 650.0


@kernel
def _flows(
    offsets: Ints, entries: Ints, marks: Ints, weights: Floats, mass: Floats, out: Floats
) -> None:
    """out[i] += the flow into i, Σ w/|R| Σ_{j∈R∖i} π_j, and the rate out of i, Σ w/|R|."""
    for ranking in range(len(weights)):
        first, stop = offsets[ranking], offsets[ranking + 1]
        below, leaving = 0.0, 0.0
        for entry in range(stop - 1, first - 1, -1):
            if marks[entry] == _OPENS:
                out[entries[entry], 0] += weights[ranking] / (stop - entry) * below
            below += mass[entries[entry]]
        for entry in range(first, stop):
            out[entries[entry], 1] += leaving
            if marks[entry] == _OPENS:
                leaving += weights[ranking] / (stop - entry)


def _correction(arrays: RankingArrays, partition: Partition, mass: Floats) -> Floats:
    """The factors, of mean 1 in each component, that bring this mass into balance."""
    size = len(mass)

    def imbalance(factors: Floats) -> Floats:
        out, fields = np.zeros((size, 2)), (arrays.offsets, arrays.entries, arrays.marks)
        _flows(*fields, arrays.weights, mass * factors, out)
        return factors - out[:, 0] / (out[:, 1] * mass)

    def system(change: Floats) -> Floats:
        return imbalance(change) + partition.spread(partition.means(change))

    right = -imbalance(np.ones(size))
    if size <= _MOST_DIRECT:
        return 1 + np.linalg.lstsq(np.array([system(unit) for unit in np.eye(size)]).T, right)[0]
    operator = LinearOperator((size, size), system, dtype=np.float64)
    return 1 + gcrotmk(operator, right, rtol=1e-8, atol=1e-14, maxiter=50)[0]


def spectral_scores(
    arrays: RankingArrays, partition: Partition, start: Floats, max_iterations: int
) -> tuple[Floats, bool, int]:
    """Scores, whether they converged, and the iterations. The rankings list every item."""
    scores = start
    for iteration in range(1, max_iterations + 1):
        factors = _correction(arrays, partition, np.exp(scores - (scores.max() + scores.min()) / 2))
        # A factor lost in rounding is only known to be small; the next round refines it.
        change = partition.centred(np.log(np.maximum(factors, 1e-6)))
        if not np.ptp(scores + change) < _WIDEST_SPAN:
            break
        scores = scores + change
        if np.abs(change).max() < 1e-8:
            return scores, True, iteration
    return scores, False, iteration
