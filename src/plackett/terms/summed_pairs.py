"""Sums on pairs under `luce` and `davidson`, where only a pair's margin matters.

This is the likelihood that `Summed` gives, in one pass over D, the sparse map to the margins.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy import uint64
from scipy.sparse import csr_array

from plackett.linalg.expansion import Expansion, added, inner
from plackett.rankings.arrays import TIED
from plackett.support.compiled import kernel
from plackett.support.threads import in_threads
from plackett.support.types import Floats, Ints
from plackett.terms.covariate_pairs import pair_terms
from plackett.terms.score_map import TIES
from plackett.terms.summed import Summed

_LEAST_CHUNK, _MOST_DOUBLINGS = 2**15, 3


@kernel
def _multiply(
    starts: Ints, columns: Ints, values: Floats, curvatures: Floats, vector: Floats
) -> Floats:
    """Dᵀ diag(c) D v."""
    out = np.zeros(len(vector))
    for pair in range(len(curvatures)):
        first, last, flow = uint64(starts[pair]), uint64(starts[pair + 1]), 0.0
        for at in range(first, last):
            flow += values[at] * vector[uint64(columns[at])]
        flow *= curvatures[pair]
        for at in range(first, last):
            out[uint64(columns[at])] += flow * values[at]
    return out


@kernel
def _gather(starts: Ints, columns: Ints, values: Floats, rows: Floats, out: Floats) -> None:
    """From the rows of `pair_terms`: the gradient, the diagonal, and the couplings with log δ."""
    for pair in range(len(starts) - 1):
        slope, curvature, mixed = rows[0, pair], rows[2, pair], rows[3, pair]
        for at in range(uint64(starts[pair]), uint64(starts[pair + 1])):
            column, value = uint64(columns[at]), values[at]
            out[column, 0] += slope * value
            out[column, 1] += curvature * value * value
            out[column, 2] += mixed * value


@dataclass(frozen=True, eq=False)
class SummedPairs(Summed):
    @cached_property
    def _chunks(self) -> list[tuple[slice, csr_array]]:
        count, matrix = len(self.arrays), self.score_map.matrix()
        step = -(-count // 2 ** int(np.clip(np.log2(count / _LEAST_CHUNK), 0, _MOST_DOUBLINGS)))
        chunks = [slice(start, min(start + step, count)) for start in range(0, count, step)]
        return [
            (c, matrix[2 * c.start : 2 * c.stop : 2] - matrix[2 * c.start + 1 : 2 * c.stop : 2])
            for c in chunks
        ]

    def expand(self, parameters: Floats) -> Expansion:
        point, ties, chunks = (
            np.array(parameters, np.float64),
            self.score_map.at(TIES),
            self._chunks,
        )
        log_tie = float(point[ties][0]) if self.score_map.has(TIES) else -np.inf
        weights, tied = self.arrays.weights, self.arrays.marks[1::2] == TIED
        curvatures = np.empty(len(weights))

        def measure(chunk: slice, margins: csr_array) -> Floats:
            logs, rows = pair_terms(margins @ point, tied[chunk], weights[chunk], log_tie)
            out, curvatures[chunk] = np.zeros((len(point) + 1, 3)), rows[2]
            _gather(margins.indptr, margins.indices, margins.data, rows, out)
            out[ties, :2], out[-1, 0] = (rows[1].sum(), rows[4].sum()), inner(logs, weights[chunk])
            return out

        def total(work: Callable[[slice, csr_array], Floats]) -> Floats:
            return added(in_threads(lambda each: work(*each), chunks))

        measured = total(measure)
        gradient, diagonal, mixed = measured[:-1].T.copy()

        def product(vector: Floats) -> Floats:
            vector = np.array(vector, np.float64)
            image = total(
                lambda c, d: _multiply(d.indptr, d.indices, d.data, curvatures[c], vector)
            )
            if self.score_map.has(TIES):
                image += mixed * vector[ties]
                image[ties] = inner(mixed, vector) + diagonal[ties] * vector[ties]
            return image

        def information(groups: Ints) -> Floats:
            return Summed.expand(self, point).information(groups)

        return Expansion(float(measured[-1, 0]), gradient, diagonal, product, information)
