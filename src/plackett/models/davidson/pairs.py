"""Davidson's likelihood for pairs, over the wins, losses and ties of each two items that met."""

import numpy as np
from scipy.sparse import csr_array

from plackett.linalg.expansion import Expansion
from plackett.models.davidson.stages import sums_by
from plackett.models.protocol import RankingTerms
from plackett.rankings.arrays import TIED, RankingArrays
from plackett.support.compiled import kernel
from plackett.support.threads import in_threads
from plackett.support.types import Floats, Ints

_LEAST_CHUNK = 50_000
_MOST_CHUNKS = 32
_PAIRS_PER_ITEM = 8  # each chunk sums into arrays of its own, as long as the items


@kernel
def _expand(
    ends: Ints, counts: Floats, scores: Floats, log_tie: float, sums: Floats, curvatures: Floats
) -> tuple[float, float, float]:
    """A win, a loss and a tie have chances in the ratio exp(g/2) : exp(−g/2) : δ, for a gap g.

    `sums` gets each item's gradient, diagonal and information with log δ. Returns the value, and
    the gradient and the diagonal of log δ.
    """
    value = tie_gradient = tie_diagonal = 0.0
    delta = np.exp(min(log_tie, 700.0))
    for pair in range(len(ends)):
        high, low = ends[pair, 0], ends[pair, 1]
        wins, losses, ties = counts[pair, 0], counts[pair, 1], counts[pair, 2]
        total = wins + losses + ties
        if scores[high] < scores[low]:
            high, low, wins, losses = low, high, losses, wins
        gap = scores[high] - scores[low]
        root = np.exp(-gap / 2)
        rest = root * (root + delta)
        win = 1.0 / (1.0 + rest)
        loss, tie = root * root * win, root * delta * win
        value -= total * np.log1p(rest) + losses * gap
        if ties > 0:
            value += ties * (min(log_tie, 700.0) - gap / 2)
        slope = total * (loss + tie / 2) - losses - ties / 2
        curvatures[pair] = curvature = total * (win * loss + tie * (win + loss) / 4)
        mixed = total * tie * (loss - win) / 2
        sums[high, 0] += slope
        sums[high, 1] += curvature
        sums[high, 2] += mixed
        sums[low, 0] -= slope
        sums[low, 1] += curvature
        sums[low, 2] -= mixed
        tie_gradient += ties * (win + loss) - (wins + losses) * tie
        tie_diagonal += total * tie * (win + loss)
    return value, tie_gradient, tie_diagonal


@kernel
def _laplacian_product(ends: Ints, curvatures: Floats, vector: Floats, out: Floats) -> None:
    """out_i = Σ_j curvature_ij (v_i − v_j)."""
    for pair in range(len(ends)):
        first, second = ends[pair, 0], ends[pair, 1]
        flow = curvatures[pair] * (vector[first] - vector[second])
        out[first] += flow
        out[second] -= flow


def _distinct(keys: Ints, span: int) -> tuple[Ints, Ints]:
    if span > 4 * len(keys):
        return np.unique(keys, return_inverse=True)
    present = np.zeros(span, bool)
    present[keys] = True
    return np.flatnonzero(present), (np.cumsum(present) - 1)[keys]


class Pairs:
    """What is fixed about fully listed rankings of two items, whatever their weights."""

    def __init__(self, arrays: RankingArrays, tie_sizes: tuple[int, ...]) -> None:
        n = self.n_items = arrays.n_items
        self.n_ties, self.can_tie = len(tie_sizes), 2 in tie_sizes
        self.listed, self.tied = arrays.entries.reshape(-1, 2), arrays.marks[1::2] == TIED
        first, second = self.listed.T
        codes = np.minimum(first, second).astype(np.int64) * n + np.maximum(first, second)
        keys, pairs = _distinct(codes, n * n)
        self.ends = np.column_stack(np.divmod(keys, n)).astype(np.uint32)
        self.cells = 3 * pairs + np.where(self.tied, 2, first > second)
        step = max(_LEAST_CHUNK, _PAIRS_PER_ITEM * n, -(-len(keys) // _MOST_CHUNKS))
        self.chunks = [slice(start, start + step) for start in range(0, max(len(keys), 1), step)]

    def tally(self, weights: Floats) -> Floats:
        """The wins, losses and ties of each pair's first item."""
        return sums_by(self.cells, weights, 3 * len(self.ends)).reshape(-1, 3)

    def chosen(self, counts: Floats) -> Floats:
        """The weight of the decided pairs, then that of each size of tie."""
        chosen = np.append(counts[:, :2].sum(), np.zeros(self.n_ties))
        chosen[1 : 1 + self.can_tie] = counts[:, 2].sum()
        return chosen

    def start_log_tie(self, counts: Floats) -> Floats:
        wins, losses, ties = counts.sum(axis=0) + 0.5 * (min(1.0, counts.sum()) or 1.0)
        start = np.zeros(self.n_ties)
        start[: self.can_tie] = np.log(2 * ties / (wins + losses))
        return start

    def _log_tie(self, parameters: Floats) -> float:
        return float(parameters[self.n_items]) if self.can_tie else -np.inf

    def expand(self, parameters: Floats, counts: Floats) -> Expansion:
        n, size, log_tie = self.n_items, len(parameters), self._log_tie(parameters)
        curvatures = np.empty(len(self.ends))

        def measure(chunk: slice) -> Floats:
            # The row after the items is that of log δ, with the value in its last place.
            sums = np.zeros((size + 1, 3))
            sums[n, 2], sums[n, 0], sums[n, 1] = _expand(
                self.ends[chunk], counts[chunk], parameters, log_tie, sums, curvatures[chunk]
            )
            return sums

        first, *others = in_threads(measure, self.chunks)
        gradient, diagonal, mixed = sum(others, first).T.copy()
        value, mixed = float(mixed[n]), mixed[:n]

        def product(vector: Floats) -> Floats:
            vector = np.array(vector, np.float64)

            def multiply(chunk: slice) -> Floats:
                out = np.zeros(size)
                _laplacian_product(self.ends[chunk], curvatures[chunk], vector, out)
                return out

            first, *others = in_threads(multiply, self.chunks)
            out = sum(others, first)
            if self.can_tie:
                out[:n] += mixed * vector[n]
                out[n] = (mixed * vector[:n]).sum() + diagonal[n] * vector[n]
            return out

        def information(groups: Ints) -> Floats:
            count = int(groups.max()) + 1
            side = count + self.n_ties
            rows, columns = groups.astype(np.int64)[self.ends.T]
            between = np.where(rows == columns, 0.0, -curvatures)
            dense = sums_by(rows * side + columns, between, side * side).reshape(side, side)
            dense += dense.T
            np.fill_diagonal(dense, -dense.sum(axis=1))
            if self.can_tie:
                dense[count, :count] = dense[:count, count] = sums_by(groups, mixed, count)
                dense[count, count] = diagonal[n]
            return dense

        return Expansion(value, gradient[:size], diagonal[:size], product, information)

    def by_ranking(self, parameters: Floats) -> RankingTerms:
        half = (parameters[self.listed[:, 0]] - parameters[self.listed[:, 1]]) / 2
        log_tie, count = self._log_tie(parameters), len(half)
        log_norm = np.logaddexp(np.logaddexp(half, -half), log_tie)
        loss, tie = np.exp(-half - log_norm), np.exp(log_tie - log_norm)
        slope = loss + (tie - self.tied) / 2
        width = 2 + self.can_tie
        values = np.column_stack([slope, -slope, self.tied - tie][:width])
        columns = np.column_stack([*self.listed.T, np.full(count, self.n_items)][:width])
        sparse = csr_array(
            (values.ravel(), columns.ravel(), np.arange(count + 1) * width),
            shape=(count, len(parameters)),
        )
        return RankingTerms(np.where(self.tied, log_tie, half) - log_norm, sparse)
