"""Full rank breaking: each pair in a ranking of k is a comparison of weight 1/(k − 1).

The pairs are visited and never stored.
"""

import math
from copy import copy
from typing import Self

import numpy as np
from scipy.sparse import csr_array

from plackett.linalg.expansion import Expansion, added
from plackett.models.chunks import chunks_of
from plackett.models.protocol import RankingTerms
from plackett.rankings.arrays import RankingArrays
from plackett.support.compiled import inlined, vector_kernel
from plackett.support.limits import refuse_above
from plackett.support.threads import in_threads
from plackett.support.types import Floats, Ints

MAX_PAIRS = 1e11
_WIDE_SPAN = 600.0
_SCORES, _RATES, _WINS, _LOSSES, _FIRST, _SECOND = range(6)  # rows of the scratch space


@inlined
def _gather(entries: Ints, first: int, size: int, scores: Floats, scratch: Floats) -> float:
    """Put a ranking's scores and rates in the scratch space, clear its sums, and give its span."""
    highest, lowest = -math.inf, math.inf
    for place in range(size):
        score = scores[entries[first + place]]
        scratch[_SCORES, place], scratch[_FIRST, place], scratch[_SECOND, place] = score, 0.0, 0.0
        highest, lowest = max(highest, score), min(lowest, score)
    for place in range(size):
        scratch[_RATES, place] = math.exp(scratch[_SCORES, place] - highest)
    return highest - lowest


@inlined
def _chances(above: int, size: int, span: float, scratch: Floats) -> None:
    """The chances that the item at this place beats, and loses to, each one below it."""
    if span < _WIDE_SPAN:
        own = scratch[_RATES, above]
        for below in range(np.uint64(above + 1), np.uint64(size)):
            inverse = 1.0 / (own + scratch[_RATES, below])
            scratch[_WINS, below] = own * inverse
            scratch[_LOSSES, below] = scratch[_RATES, below] * inverse
    else:
        for below in range(np.uint64(above + 1), np.uint64(size)):
            gap = min(max(scratch[_SCORES, above] - scratch[_SCORES, below], -700.0), 700.0)
            scratch[_WINS, below] = 1.0 / (1.0 + math.exp(-gap))
            scratch[_LOSSES, below] = 1.0 / (1.0 + math.exp(gap))


@vector_kernel
def _expand(
    offsets: Ints, entries: Ints, scores: Floats, scratch: Floats, values: Floats, out: Floats
) -> None:
    """For one copy of each ranking: Σ log p, and for each entry Σ ±(1 − p) and Σ p (1 − p)."""
    for ranking in range(len(values)):
        first, size = offsets[ranking], offsets[ranking + 1] - offsets[ranking]
        span = _gather(entries, first, size, scores, scratch)
        run = max(1, int(_WIDE_SPAN / (span + 0.7)))  # chances whose product cannot underflow
        value = 0.0
        for above in range(size):
            _chances(above, size, span, scratch)
            gain, curvature = 0.0, 0.0
            for start in range(above + 1, size, run):
                product = 1.0
                for below in range(np.uint64(start), np.uint64(min(start + run, size))):
                    win, loss = scratch[_WINS, below], scratch[_LOSSES, below]
                    product *= win
                    gain += loss
                    curvature += win * loss
                    scratch[_FIRST, below] -= loss
                    scratch[_SECOND, below] += win * loss
                value += math.log(product)
            out[0, first + above] = (scratch[_FIRST, above] + gain) / (size - 1)
            out[1, first + above] = (scratch[_SECOND, above] + curvature) / (size - 1)
        values[ranking] = value / (size - 1)


@vector_kernel
def _multiply(
    offsets: Ints,
    entries: Ints,
    weights: Floats,
    scores: Floats,
    vector: Floats,
    scratch: Floats,
    out: Floats,
) -> None:
    """out_i += Σ_j w p (1 − p) (v_i − v_j) / (k − 1)."""
    for ranking in range(len(weights)):
        first, size = offsets[ranking], offsets[ranking + 1] - offsets[ranking]
        span = _gather(entries, first, size, scores, scratch)
        for place in range(size):
            scratch[_SECOND, place] = vector[entries[first + place]]
        for above in range(size):
            _chances(above, size, span, scratch)
            own, total = scratch[_SECOND, above], scratch[_FIRST, above]
            for below in range(np.uint64(above + 1), np.uint64(size)):
                pull = scratch[_WINS, below] * scratch[_LOSSES, below]
                pull *= own - scratch[_SECOND, below]
                total += pull
                scratch[_FIRST, below] -= pull
            out[entries[first + above]] += total * weights[ranking] / (size - 1)


@vector_kernel
def _couple(
    offsets: Ints,
    entries: Ints,
    weights: Floats,
    scores: Floats,
    groups: Ints,
    scratch: Floats,
    out: Floats,
) -> None:
    """out[i, j] += w p (1 − p) / (k − 1), for i above j."""
    for ranking in range(len(weights)):
        first, size = offsets[ranking], offsets[ranking + 1] - offsets[ranking]
        span = _gather(entries, first, size, scores, scratch)
        weight = weights[ranking] / (size - 1)
        for above in range(size - 1):
            _chances(above, size, span, scratch)
            row = groups[entries[first + above]]
            for below in range(above + 1, size):
                column = groups[entries[first + below]]
                out[row, column] += weight * scratch[_WINS, below] * scratch[_LOSSES, below]


class FullBreaking:
    """The pseudo-likelihood of complete rankings of two or more items, without ties."""

    def __init__(self, arrays: RankingArrays) -> None:
        pairs = float((arrays.sizes * (arrays.sizes - 1.0)).sum()) / 2
        refuse_above(MAX_PAIRS, pairs, "pairs", where="full breaking", advice="use --method ml")
        self.arrays = arrays
        self.chunks = chunks_of(arrays, cost_per_entry=2 + pairs / len(arrays.entries) / 4)
        self.n_items = self.n_parameters = arrays.n_items

    def start(self) -> Floats:
        return np.zeros(self.n_items)

    def _scratch(self) -> Floats:
        return np.empty((6, self.arrays.longest))

    def _by_entry(self, scores: Floats) -> tuple[Floats, list[csr_array]]:
        arrays = self.arrays
        values, out = np.empty(len(arrays)), np.empty((2, len(arrays.entries)))

        def work(span: tuple[int, int]) -> None:
            offsets, own = arrays.offsets[span[0] : span[1] + 1], values[span[0] : span[1]]
            _expand(offsets, arrays.entries, scores, self._scratch(), own, out)

        in_threads(work, self.chunks)
        shape = (len(arrays), self.n_items)
        return values, [csr_array((row, arrays.entries, arrays.offsets), shape) for row in out]

    def expand(self, parameters: Floats) -> Expansion:
        arrays, scores = self.arrays, parameters.copy()
        values, matrices = self._by_entry(scores)
        gradient, diagonal = (arrays.weights @ matrix for matrix in matrices)

        def product(vector: Floats) -> Floats:
            def work(span: tuple[int, int]) -> Floats:
                offsets, out = arrays.offsets[span[0] : span[1] + 1], np.zeros(self.n_items)
                weights = arrays.weights[span[0] : span[1]]
                _multiply(offsets, arrays.entries, weights, scores, own, self._scratch(), out)
                return out

            own = vector.copy()
            return added(in_threads(work, self.chunks))

        def information(groups: Ints) -> Floats:
            upper = np.zeros((int(groups.max()) + 1,) * 2)
            fields = (arrays.offsets, arrays.entries, arrays.weights)
            _couple(*fields, scores, groups.astype(np.int64), self._scratch(), upper)
            return np.diag(np.bincount(groups, diagonal)) - upper - upper.T

        return Expansion(
            float((arrays.weights * values).sum()), gradient, diagonal, product, information
        )

    def by_ranking(self, parameters: Floats) -> RankingTerms:
        values, (gradients, _) = self._by_entry(parameters.copy())
        return RankingTerms(values, gradients.copy())

    def reweighted(self, weights: Floats) -> Self:
        twin = copy(self)
        twin.arrays = self.arrays.reweighted(weights)
        return twin
