"""The `luce` likelihood of best-worst answers: a best, a worst, and a middle in unknown order.

The chance that every item of a set S arrives before the worst item w obeys

    f(S) = Σ_{i∈S} λ_i f(S∖i) / (λ_w + Λ_S),   f(∅) = 1

and an answer has probability f(middle) λ_best / Λ. Every term is positive, so nothing cancels as
it does in the closed form's alternating sum. Given the answer, the middle's order is a Markov chain
over subsets; the derivatives are the moments, along that chain, of those of a full ranking.
"""

from copy import copy

import numpy as np
from scipy.sparse import csr_array

from plackett.linalg.expansion import Expansion
from plackett.models.chunks import chunks_of
from plackett.models.protocol import RankingTerms
from plackett.rankings.arrays import ABSENT, MIDDLE, RankingArrays, offsets_of
from plackett.support.compiled import inlined, kernel
from plackett.support.errors import PlackettError
from plackett.support.limits import refuse_above
from plackett.support.threads import in_threads
from plackett.support.types import Floats, Ints

MAX_MIDDLE = 10


@inlined
def _fill_subsets(
    scores: Floats, log_norms: Floats, log_chances: Floats, moves: Floats, shares: Floats
) -> None:
    """For each subset S of the middle: log(λ_w + Λ_S), log f(S), who leaves next, and λ_i / that.

    `scores` are the middle's and then the worst's.
    """
    middle = len(scores) - 1
    log_norms[0], log_chances[0] = scores[middle], 0.0
    newest = 0
    for subset in range(1, 1 << middle):
        if subset == 2 << newest:
            newest += 1
        rest = subset - (1 << newest)
        gap = scores[newest] - log_norms[rest]
        odds = np.exp(-abs(gap))
        log_norms[subset] = max(scores[newest], log_norms[rest]) + np.log1p(odds)
        kept = (odds if gap > 0 else 1.0) / (1.0 + odds)
        for i in range(middle + 1):
            shares[subset, i] = shares[rest, i] * kept if rest else kept * (i == middle)
        shares[subset, newest] = (1.0 if gap > 0 else odds) / (1.0 + odds)
        largest, total = -np.inf, 0.0
        for i in range(middle):
            if subset >> i & 1:
                largest = max(largest, scores[i] + log_chances[subset ^ 1 << i])
        for i in range(middle):
            moves[subset, i] = 0.0
            if subset >> i & 1:
                moves[subset, i] = np.exp(scores[i] + log_chances[subset ^ 1 << i] - largest)
                total += moves[subset, i]
        for i in range(middle):
            moves[subset, i] /= total
        log_chances[subset] = largest + np.log(total) - log_norms[subset]


@kernel
def _terms(
    offsets: Ints, scores: Floats, values: Floats, gradients: Floats, starts: Ints, blocks: Floats
) -> None:
    """With T = Σ_stages p, for a stage's chances p: gradient = chosen − E T, and
    information = E Σ_stages (diag p − p pᵀ) − cov T.

    `scores` and `gradients` have a value for each entry; `blocks` a square for each ranking.
    """
    widest = 0
    for ranking in range(len(values)):
        widest = max(widest, offsets[ranking + 1] - offsets[ranking] - 2)
    most = 1 << widest
    log_norms, log_chances, visits = np.empty(most), np.empty(most), np.empty(most)
    moves = np.empty((most, widest))
    shares, later = np.empty((most, widest + 1)), np.zeros((most, widest + 1))
    opening = np.empty(widest + 2)
    for ranking in range(len(values)):
        first, size = offsets[ranking], offsets[ranking + 1] - offsets[ranking]
        middle, block = size - 2, starts[ranking]
        whole = (1 << middle) - 1
        _fill_subsets(scores[first + 1 : first + size], log_norms, log_chances, moves, shares)
        # What the stages after a subset's own are expected to add to T.
        for subset in range(1, whole + 1):
            visits[subset] = 0.0
            later[subset, :] = 0.0
            for i in range(middle):
                rest = subset ^ 1 << i
                if 0 < rest < subset:
                    for j in range(middle + 1):
                        later[subset, j] += moves[subset, i] * (shares[rest, j] + later[rest, j])
        gap = scores[first] - log_norms[whole]
        log_best = min(gap, 0.0) - np.log1p(np.exp(-abs(gap)))
        values[ranking] = log_best + log_chances[whole]
        opening[0], gradients[first] = np.exp(log_best), -np.expm1(log_best)
        for i in range(1, size):
            opening[i] = gradients[first] * shares[whole, i - 1]
            expected = shares[whole, i - 1] + later[whole, i - 1]
            gradients[first + i] = (i <= middle) - opening[i] - expected
        # Only entries below the diagonal are summed: each row of the information sums to 0.
        for i in range(size):
            for j in range(i):
                term = -opening[i] * opening[j]
                if j > 0:
                    term += (shares[whole, i - 1] + later[whole, i - 1]) * (
                        shares[whole, j - 1] + later[whole, j - 1]
                    )
                blocks[block + i * size + j] = term
        visits[whole] = 1.0
        for subset in range(whole, 0, -1):
            for i in range(middle):
                if subset >> i & 1:
                    visits[subset ^ 1 << i] += visits[subset] * moves[subset, i]
            for i in range(1, middle + 1):
                own = visits[subset] * shares[subset, i]
                both = 2 * own + visits[subset] * later[subset, i]
                for j in range(i):
                    blocks[block + (i + 1) * size + j + 1] -= (
                        both * shares[subset, j] + own * later[subset, j]
                    )
        for i in range(size):
            blocks[block + i * size + i] = 0.0
            for j in range(i):
                blocks[block + j * size + i] = term = blocks[block + i * size + j]
                blocks[block + i * size + i] -= term
                blocks[block + j * size + j] -= term


def answer_terms(
    offsets: Ints, scores: Floats, starts: Ints, chunks: list[tuple[int, int]]
) -> tuple[Floats, Floats, Floats]:
    """Each answer's log chance, each entry's gradient, and each answer's square of information."""
    values, gradients = np.empty(len(offsets) - 1), np.empty(len(scores))
    blocks = np.empty(starts[-1])

    def fill(chunk: tuple[int, int]) -> None:
        start, stop = chunk
        spans = offsets[start : stop + 1]
        _terms(spans, scores, values[start:stop], gradients, starts[start:stop], blocks)

    in_threads(fill, chunks)
    return values, gradients, blocks


class BestWorst:
    """The likelihood of rankings that are each a best, 2 to 10 middle entries and a worst."""

    def __init__(self, arrays: RankingArrays) -> None:
        refuse_above(
            MAX_MIDDLE,
            arrays.longest - 2,
            "items between a best and a worst",
            where="a best-worst answer",
            advice=f"show at most {MAX_MIDDLE + 2} items in a set, or keep only the best of each",
        )
        inner = np.ones(len(arrays.entries), bool)
        inner[arrays.offsets[:-1]] = inner[arrays.offsets[1:] - 1] = False
        if (inner != (arrays.marks == MIDDLE)).any() or (arrays.unlisted != ABSENT).any():
            raise PlackettError("a best-worst answer is a best, a middle and a worst, and no more")
        self.n_items = self.n_parameters = arrays.n_items
        self._arrays, self._weights, self._owners = arrays, arrays.weights, arrays.owners()
        self._chunks = chunks_of(arrays, cost_per_entry=2.0**arrays.longest)
        self._starts = offsets_of(arrays.sizes**2)
        # The squares are the rows of a sparse matrix, a row for each entry and a column an item.
        self._row_sizes = arrays.sizes[self._owners]
        self._rows = offsets_of(self._row_sizes)
        self._columns = arrays.entries[arrays.positions(self._owners)]
        self._own = self._rows[:-1] + np.arange(len(inner)) - arrays.offsets[self._owners]

    def start(self) -> Floats:
        return np.zeros(self.n_items)

    def _terms(self, parameters: Floats) -> tuple[Floats, Floats, Floats]:
        scores = parameters[self._arrays.entries]
        return answer_terms(self._arrays.offsets, scores, self._starts, self._chunks)

    def expand(self, parameters: Floats) -> Expansion:
        values, gradients, blocks = self._terms(parameters)
        entries, weights = self._arrays.entries, self._weights[self._owners]
        rows = csr_array((blocks, self._columns, self._rows), shape=(len(entries), self.n_items))

        def by_item(terms: Floats) -> Floats:
            return np.asarray(np.bincount(entries, weights * terms, self.n_items), np.float64)

        def information(groups: Ints) -> Floats:
            groups = np.asarray(groups, np.int64)
            count = int(groups.max()) + 1
            cells = np.repeat(groups[entries] * count, self._row_sizes) + groups[self._columns]
            terms = blocks * np.repeat(weights, self._row_sizes)
            return np.asarray(np.bincount(cells, terms, count**2), np.float64).reshape(count, -1)

        return Expansion(
            float((self._weights * values).sum()),
            by_item(gradients),
            by_item(np.maximum(blocks[self._own], 0.0)),
            lambda vector: by_item(rows @ vector),
            information,
        )

    def by_ranking(self, parameters: Floats) -> RankingTerms:
        values, gradients, _ = self._terms(parameters)
        sparse = csr_array(
            (gradients, self._arrays.entries.copy(), self._arrays.offsets.copy()),
            shape=(len(values), self.n_items),
        )
        return RankingTerms(values, sparse)

    def reweighted(self, weights: Floats) -> "BestWorst":
        other = copy(self)
        other._weights = weights
        return other
