"""Covariates on pairs under `luce` and `davidson`, where only a pair's margin matters.

This is the likelihood that `Mapped` gives, in a form for arenas: millions of pairs, each
with covariates of its own. A pair's margin is its first item's score less its second's, plus the
differences of their covariates times the coefficients. Write D for that linear map.
"""

from collections.abc import Callable
from copy import copy
from typing import Self

import numpy as np
from numpy import uint64
from scipy.sparse import csr_array

from plackett.linalg.expansion import Expansion, added
from plackett.models.protocol import RankingTerms
from plackett.rankings.arrays import TIED, RankingArrays
from plackett.support.compiled import kernel, vector_kernel
from plackett.support.threads import in_threads
from plackett.support.types import Bools, Floats, Ints
from plackett.terms.covariates import Variants

_LEAST_CHUNK = 2**14  # its arrays then stay in the cache from one kernel to the next
_PAIRS_PER_ITEM = 8  # each chunk sums into arrays of its own, as long as the items
_MOST_TASKS = 8
_MOST_DENSE_COPIES_BYTES = 64e6


@kernel
def _differences(values: Floats, entries: Ints, gaps: Floats) -> None:
    """gaps[c, r] = the first variant's value of covariate c less the second's."""
    for covariate in range(len(values)):
        row, out = values[covariate], gaps[covariate]
        for pair in range(len(out)):
            out[pair] = row[uint64(entries[2 * pair])] - row[uint64(entries[2 * pair + 1])]


@vector_kernel
def _forward(ends: Ints, gaps: Floats, vector: Floats) -> Floats:
    """D v."""
    margins, first = np.empty(len(ends)), len(vector) - len(gaps)
    for pair in range(len(ends)):
        margins[pair] = vector[ends[pair, 0]] - vector[ends[pair, 1]]
    for covariate in range(len(gaps)):
        coefficient = vector[first + covariate]
        for pair in range(len(ends)):
            margins[pair] += coefficient * gaps[covariate, pair]
    return margins


@vector_kernel
def _backward(ends: Ints, gaps: Floats, slopes: Floats, squared: bool, out: Floats) -> None:
    """out += Dᵀ y, or the same with each entry of D squared."""
    first, sign = len(out) - len(gaps), 1.0 if squared else -1.0
    for pair in range(len(ends)):
        out[ends[pair, 0]] += slopes[pair]
        out[ends[pair, 1]] += sign * slopes[pair]
    for covariate in range(len(gaps)):
        total = 0.0
        for pair in range(len(ends)):
            gap = gaps[covariate, pair]
            total += slopes[pair] * (gap * gap if squared else gap)
        out[first + covariate] += total


@vector_kernel
def _couple(ends: Ints, gaps: Floats, curvatures: Floats, out: Floats) -> None:
    """out + outᵀ gains Dᵀ diag(c) D, all but the items' diagonal."""
    first = len(out) - len(gaps)
    for pair in range(len(ends)):
        out[ends[pair, 0], ends[pair, 1]] -= curvatures[pair]
    for covariate in range(len(gaps)):
        row, own = out[first + covariate], gaps[covariate]
        for pair in range(len(ends)):
            one, two, weighted = ends[pair, 0], ends[pair, 1], curvatures[pair] * own[pair]
            row[one] += weighted
            row[two] -= weighted
        for other in range(covariate + 1):
            total, others = 0.0, gaps[other]
            for pair in range(len(ends)):
                total += curvatures[pair] * own[pair] * others[pair]
            row[first + other] += total / 2 if other == covariate else total


@vector_kernel
def _outcomes(
    margins: Floats, roots: Floats, tied: Bools, weights: Floats, log_tie: float, out: Floats
) -> None:
    """A win, a loss and a tie have chances in the ratio exp(m/2) : exp(−m/2) : δ, for a margin m.

    `roots` are exp(−|m|/2), and become r, where 1 + r is the total over the likelier win.
    `margins` become the log-probability plus log(1 + r). The rows of `out` take, weighted, the
    slopes in m and log δ, and the information of m, of m with log δ, and of log δ.
    """
    delta = np.exp(log_tie)
    for pair in range(len(margins)):
        margin, root, weight = margins[pair], roots[pair], weights[pair]
        rest = root * (root + delta)
        likelier = 1.0 / (1.0 + rest)
        other, tie = root * root * likelier, root * delta * likelier
        win, loss = (likelier, other) if margin > 0 else (other, likelier)
        margins[pair] = log_tie - abs(margin) / 2 if tied[pair] else min(margin, 0.0)
        roots[pair] = rest
        out[0, pair] = weight * ((loss - win) / 2 if tied[pair] else loss + tie / 2)
        out[1, pair] = weight * (win + loss if tied[pair] else -tie)
        out[2, pair] = weight * (win * loss + tie * (win + loss) / 4)
        out[3, pair] = weight * tie * (loss - win) / 2
        out[4, pair] = weight * tie * (win + loss)


def pair_terms(
    margins: Floats, tied: Bools, weights: Floats, log_tie: float
) -> tuple[Floats, Floats]:
    """Log-probabilities, in place of the margins, and the rows of `_outcomes`."""
    # NumPy's exp and log work on several numbers at once, as a kernel's do not.
    roots, rows = np.exp(-0.5 * np.abs(margins)), np.empty((5, len(margins)))
    _outcomes(margins, roots, tied, weights, min(log_tie, 700.0), rows)
    margins -= np.log1p(roots, out=roots)
    return margins, rows


class CovariatePairs:
    """Parameters: the items, log δ if there are ties, then a coefficient for each covariate."""

    def __init__(self, arrays: RankingArrays, variants: Variants, n_items: int) -> None:
        self.tie_sizes = (2,) if arrays.has_ties else ()
        self.tie_centres = np.zeros(len(self.tie_sizes))
        self.n_items = n_items
        self.n_parameters = n_items + len(self.tie_sizes) + len(variants.values)
        self.weights, self.tied = arrays.weights, arrays.marks[1::2] == TIED
        self.ends = variants.items.take(arrays.entries).astype(np.uint32).reshape(-1, 2)
        step = max(_LEAST_CHUNK, _PAIRS_PER_ITEM * n_items)
        self.chunks = [slice(start, start + step) for start in range(0, len(arrays), step)]

        def gaps_of(chunk: slice) -> Floats:
            gaps = np.empty((len(variants.values), len(self.ends[chunk])))
            _differences(variants.values, arrays.entries[2 * chunk.start : 2 * chunk.stop], gaps)
            return gaps

        self.gaps = in_threads(gaps_of, self.chunks)

    def unbounded_ties(self) -> Bools:
        """As `Davidson.unbounded_ties`."""
        return np.full(len(self.tie_sizes), self.tied.all())

    def start(self) -> Floats:
        start = np.zeros(self.n_parameters)
        if self.tie_sizes:
            decided, ties = np.bincount(self.tied, self.weights) + 0.01 * self.weights.mean()
            start[self.n_items] = np.log(2 * ties / decided)
        return start

    def _summed(self, shape: tuple[int, ...], add: Callable[[int, slice, Floats], None]) -> Floats:
        """What `add` puts into an array, over every chunk."""
        copies = np.clip(_MOST_DENSE_COPIES_BYTES // (8 * np.prod(shape)), 1, _MOST_TASKS)

        def work(indices: Ints) -> Floats:
            out = np.zeros(shape)
            for index in indices:
                add(index, self.chunks[index], out)
            return out

        count = len(self.chunks)
        return added(in_threads(work, np.array_split(np.arange(count), min(int(copies), count))))

    def _terms(self, index: int, parameters: Floats, weights: Floats) -> tuple[Floats, Floats]:
        chunk = self.chunks[index]
        margins = _forward(self.ends[chunk], self.gaps[index], parameters)
        log_tie = float(parameters[self.n_items]) if self.tie_sizes else -np.inf
        return pair_terms(margins, self.tied[chunk], weights[chunk], log_tie)

    def expand(self, parameters: Floats) -> Expansion:
        n, size, ends, gaps = self.n_items, self.n_parameters, self.ends, self.gaps
        point, curvatures = np.array(parameters, np.float64), np.empty(len(ends))

        def measure(index: int, chunk: slice, out: Floats) -> None:
            logs, rows = self._terms(index, point, self.weights)
            curvatures[chunk] = rows[2]
            _backward(ends[chunk], gaps[index], rows[0], False, out[0])
            _backward(ends[chunk], gaps[index], rows[2], True, out[1])
            out[3, 0] += np.einsum("i,i", logs, self.weights[chunk])
            if self.tie_sizes:
                _backward(ends[chunk], gaps[index], rows[3], False, out[2])
                out[:2, n] += rows[1].sum(), rows[4].sum()

        # `mixed` is the information of log δ with each other parameter.
        gradient, diagonal, mixed, value = self._summed((4, size), measure)

        def product(vector: Floats) -> Floats:
            vector = np.array(vector, np.float64)

            def multiply(index: int, chunk: slice, out: Floats) -> None:
                flows = _forward(ends[chunk], gaps[index], vector) * curvatures[chunk]
                _backward(ends[chunk], gaps[index], flows, False, out)

            image = self._summed((size,), multiply)
            if self.tie_sizes:
                image += mixed * vector[n]
                image[n] = np.einsum("i,i", mixed, vector) + diagonal[n] * vector[n]
            return image

        def information(groups: Ints) -> Floats:
            count = int(groups.max()) + 1
            plain = np.array_equal(groups, np.arange(n))
            places, side = ends if plain else groups.astype(np.uint32)[ends], size - n + count
            half = self._summed(
                (side, side),
                lambda index, chunk, out: _couple(
                    places[chunk], gaps[index], curvatures[chunk], out
                ),
            )
            if self.tie_sizes:
                half[count] = np.append(np.bincount(groups, mixed[:n]), mixed[n:])
                half[count, count] = diagonal[n] / 2
            matrix = half + half.T
            matrix[np.diag_indices(count)] += np.bincount(groups, diagonal[:n])
            return matrix

        return Expansion(float(value[0]), gradient, diagonal, product, information)

    def by_ranking(self, parameters: Floats) -> RankingTerms:
        count, n, size = len(self.ends), self.n_items, self.n_parameters
        point, ones, logs = np.array(parameters, np.float64), np.ones(count), np.empty(count)
        width, first = 2 + size - n, 2 + len(self.tie_sizes)
        kind = np.int32 if count * width < 2**31 else np.int64
        values, columns = np.empty((count, width)), np.empty((count, width), kind)

        def fill(index: int) -> None:
            chunk = self.chunks[index]
            logs[chunk], rows = self._terms(index, point, ones)
            by_column = [rows[0], -rows[0], rows[1]][:first] + list(self.gaps[index] * rows[0])
            np.stack(by_column, axis=1, out=values[chunk])
            columns[chunk] = np.arange(n - 2, size, dtype=kind)
            columns[chunk, 0], columns[chunk, 1] = self.ends[chunk].T

        in_threads(fill, range(len(self.chunks)))
        offsets = np.arange(0, count * width + 1, width, dtype=kind)
        sparse = csr_array((values.ravel(), columns.ravel(), offsets), (count, size))
        return RankingTerms(logs, sparse)

    def reweighted(self, weights: Floats) -> Self:
        twin = copy(self)
        twin.weights = np.ascontiguousarray(weights, np.float64)
        return twin
