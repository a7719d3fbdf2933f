"""The `links` prior, which doubts the results that point one way only and nothing else.

Let d(c) be the weight of the results between a strongly connected group c and the others. A result
of weight w between c and c′ adds a win for each side of weight w / (2 min(d(c), d(c′))), as a
logistic term on the gap. A prior on every score would be summed over hundreds of items, and would
flatten whatever is weakly measured, such as the gap between two divisions.
"""

from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_array, diags_array, sparray, vstack
from scipy.special import expit, log_expit

from plackett.linalg.expansion import Expansion, inner
from plackett.priors.protocol import Prior
from plackett.rankings.arrays import ABSENT, BELOW, FIRST, MIDDLE, OPENS, TAIL, RankingArrays
from plackett.support.types import Bools, Floats, Ints

_MOST_UNLISTED_RESULTS = 2_000_000


@dataclass(frozen=True, eq=False)
class Links(Prior):
    ends: Ints  # (2, links), with no pair twice
    wins: Floats  # added for each side of each link
    sees_level = False

    @classmethod
    def of(cls, results: csr_array, groups: Ints) -> "Links":
        """`results` are as `results_across` gives them."""
        size = results.shape[0]
        low, high = np.sort(
            [np.repeat(np.arange(size), np.diff(results.indptr)), results.indices], 0
        )
        pairs, kinds = np.unique(low * size + high, return_inverse=True)
        ends, weights = np.array(np.divmod(pairs, size)), np.bincount(kinds, results.data)
        degrees = np.bincount(groups[ends].ravel(), np.tile(weights, 2))
        return cls(ends, weights / (2 * degrees[groups[ends]].min(axis=0)))

    def _curvatures(self, gaps: Floats) -> Floats:
        return 2 * self.wins * expit(gaps) * expit(-gaps)

    def expand(self, values: Floats) -> Expansion:
        (first, second), size = self.ends, len(values)
        gaps = values[first] - values[second]
        curvatures = self._curvatures(gaps)

        def spread(flows: Floats, sign: float = -1) -> Floats:
            return np.bincount(first, flows, size) + sign * np.bincount(second, flows, size)

        def information(_: Ints) -> Floats:
            matrix = np.diag(spread(curvatures, 1))
            matrix[first, second] = matrix[second, first] = -curvatures
            return matrix

        return Expansion(
            inner(self.wins, log_expit(gaps) + log_expit(-gaps)),
            spread(-self.wins * np.tanh(gaps / 2)),
            spread(curvatures, 1),
            lambda vector: spread(curvatures * (vector[first] - vector[second])),
            information,
        )

    def precision(self, values: Floats) -> sparray:
        curvatures = self._curvatures(values[self.ends[0]] - values[self.ends[1]])
        half = csr_array((curvatures, tuple(self.ends)), (len(values), len(values)))
        return diags_array(half.sum(axis=0) + half.sum(axis=1)) - half - half.T

    def as_rankings(self, n_items: int) -> RankingArrays:
        """The added wins, as pairs."""
        entries = np.hstack([self.ends, self.ends[::-1]]).T.ravel()
        pairs = RankingArrays.strict(n_items, np.arange(0, len(entries) + 1, 2), entries)
        return pairs.reweighted(np.tile(self.wins, 2))


def results_across(arrays: RankingArrays, groups: Ints, strays: Bools) -> csr_array:
    """The weight of the results between each two items of different groups, in either order.

    A result joins neighbouring places, or the members of a ranking that is one whole tie. Those who
    tie share their place, so that their order in the arrays does not matter. All the ranked items
    share the results against a tail, or whoever came last would be charged for each newcomer in it.
    Every such result holds one of the `strays`.
    """
    has_stray = np.logical_or.reduceat(strays[arrays.entries], arrays.offsets[:-1])
    arrays = arrays.take(np.flatnonzero(has_stray | (arrays.unlisted != ABSENT)))
    marks, size = arrays.marks, arrays.n_items
    if not len(arrays):
        return csr_array((size, size))
    if not (marks.any() or arrays.unlisted.any()):  # Sparse products would outlast a small fit.
        after = np.delete(np.arange(len(marks)), arrays.offsets[:-1])
        weights = np.repeat(arrays.weights, arrays.sizes - 1)
        return _across(weights, arrays.entries[after - 1], arrays.entries[after], groups)
    unordered = (marks == TAIL) | (marks == MIDDLE)
    starts = np.flatnonzero((marks == OPENS) | (unordered & (marks != np.roll(marks, 1))))
    members = np.diff(starts, append=len(marks))
    shares = np.where(unordered, 1.0, np.repeat(1 / members, members))
    places = csr_array((shares, arrays.entries, np.append(starts, len(marks))), (len(starts), size))
    firsts = np.searchsorted(starts, arrays.offsets)
    weighted = diags_array(np.repeat(arrays.weights, np.diff(firsts))) @ places
    is_ranked = marks != TAIL
    each = arrays.weights / np.add.reduceat(is_ranked, arrays.offsets[:-1], dtype=np.int64)
    ranked = csr_array(
        (np.repeat(each, arrays.sizes) * is_ranked, arrays.entries, arrays.offsets),
        (len(arrays), size),
    )
    below = np.setdiff1d(np.flatnonzero(is_ranked[starts]), firsts)
    whole = firsts[:-1][(np.diff(firsts) == 1) & (arrays.unlisted == ABSENT)]
    tailed = np.flatnonzero(~is_ranked[arrays.offsets[1:] - 1])
    upper = vstack([weighted[np.append(below - 1, whole)], ranked[tailed]], format="csr")
    lower = places[np.concatenate([below, whole, firsts[tailed + 1] - 1])]
    # Two large ties of the main group are never multiplied out.
    only, others = diags_array(1.0 * strays), diags_array(1.0 * ~strays)
    results = (upper @ only).T @ lower + (upper @ others).T @ (lower @ only)
    if len(rows := np.flatnonzero(arrays.unlisted == BELOW)):
        results += _with_unlisted(arrays.take(rows), ranked[rows], strays)
    if len(rows := np.flatnonzero(arrays.unlisted == FIRST)):
        beside = diags_array(1 / (size - arrays.sizes[rows])) @ weighted[firsts[rows]]
        results += _with_unlisted(arrays.take(rows), beside, strays)
    results = results.tocoo()
    return _across(results.data, results.row, results.col, groups)


def _across(weights: Floats, first: Ints, second: Ints, groups: Ints) -> csr_array:
    kept = (groups[first] != groups[second]) & (weights > 0)
    return csr_array((weights[kept], (first[kept], second[kept])), (len(groups), len(groups)))


def _with_unlisted(arrays: RankingArrays, beside: csr_array, strays: Bools) -> csr_array:
    """The results of the items `beside` each ranking's unlisted ones, against those."""
    size, totals = arrays.n_items, beside.sum(axis=0)
    listed = csr_array(
        (np.ones(len(arrays.entries)), arrays.entries, arrays.offsets), (len(arrays), size)
    )
    # Among thousands of genes that no cell shows, the commonest neighbours stand for the rest.
    partners, most = totals * ~strays, max(_MOST_UNLISTED_RESULTS // int(strays.sum()), 1)
    least = np.sort(partners)[-min(most, size)]
    results = csr_array((size, size))
    for rows, columns in (
        (np.flatnonzero((partners > 0) & (partners >= least)), np.flatnonzero(strays)),
        (np.flatnonzero(totals * strays), np.arange(size)),
    ):
        weights = totals[rows, None] - (beside[:, rows].T @ listed[:, columns]).toarray()
        row, column = np.nonzero(weights > 1e-10 * totals[rows, None])  # The rest is rounding.
        results += csr_array((weights[row, column], (rows[row], columns[column])), (size, size))
    return results
