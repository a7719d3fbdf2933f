"""Davidson's likelihood for rankings of any length, over the kernels' tables of chances."""

from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_array, hstack
from scipy.special import gammaln, softmax

from plackett.linalg.expansion import Expansion
from plackett.models.chunks import chunks_of
from plackett.models.davidson import kernels
from plackett.models.protocol import RankingTerms
from plackett.rankings.arrays import OPENS, TAIL, TIED, RankingArrays
from plackett.support.threads import in_threads
from plackett.support.types import Bools, Floats, Ints

# Larger tables are built again for each product, one chunk at a time.
_MOST_KEPT_CHANCES = 30_000_000
_SCALING_ROUNDS = 20
_Walk = tuple[Ints, Bools, Floats, Floats, Ints, Floats, Floats]  # the kernels' first arguments


def sums_by(groups: Ints, values: Floats, count: int) -> Floats:
    return np.asarray(np.bincount(groups, values, count), np.float64)


def stages_of(arrays: RankingArrays) -> tuple[Ints, Ints, Ints, Ints]:
    """For each stage: its first entry, its ranking, its bucket's size and the number remaining."""
    edges = np.flatnonzero(arrays.marks != TIED)
    opens = arrays.marks[edges] == OPENS
    firsts, sizes = edges[opens], np.diff(edges, append=len(arrays.marks))[opens]
    rankings = arrays.owners()[firsts]
    remaining = arrays.offsets[rankings + 1] - firsts
    real = remaining > 1
    return firsts[real], rankings[real], sizes[real], remaining[real]


def log_binomial(k: Ints | Floats, d: Ints) -> Floats:
    """log C(k, d), which is minus infinity where d is more than k."""
    return gammaln(k + 1.0) - gammaln(d + 1.0) - gammaln(np.maximum(k - d + 1.0, 0.0))


def states_of(sizes: Ints) -> tuple[Ints, Floats, Floats]:
    """Where each size's walk starts; each state's 1/d; whether the next state leads to it."""
    tops = np.cumsum(sizes) - 1
    links = np.ones(tops[-1] + 1)
    links[tops] = 0.0
    return tops, np.repeat(1.0 / sizes, sizes), links


def first_stage(scores: Floats, sizes: Ints, log_weights: Floats) -> tuple[float, Floats]:
    """The chance that a field's first bucket is one item, and each item's chance of being in it."""
    k, (tops, _, links) = len(scores), states_of(sizes)
    offsets, begins = np.array([0, k]), np.arange(k) == 0
    chances, shares = np.empty((k, len(links))), np.zeros((k, len(sizes)))
    kernels.tabulate(
        offsets, begins, scores.copy(), sizes, log_weights, chances, shares, np.empty(k)
    )
    included, whole_credit = np.empty(k), np.ones(len(links))
    unused = np.empty(k), np.ones(1), np.empty(0, np.int64), np.empty((0, 0))
    kernels.moments(offsets, begins, chances, shares, tops, whole_credit, links, included, *unused)
    return float(shares[0, 0]), included


@dataclass(frozen=True, eq=False)
class _Tables:
    chances: Floats  # (entries, states)
    shares: Floats  # (entries, sizes); zero where no stage begins
    log_norms: Floats  # (entries,)


class Stages:
    """What is fixed about fully listed rankings, whatever their weights."""

    def __init__(self, arrays: RankingArrays, tie_sizes: tuple[int, ...]) -> None:
        self.arrays, self.n_items = arrays, arrays.n_items
        self.sizes = np.array([1, *tie_sizes], np.int64)
        self.states = states_of(self.sizes)
        self.width = int(self.sizes.sum())
        self.owners = arrays.owners()
        firsts, self.stage_rankings, buckets, self.remaining = stages_of(arrays)
        self.begins = np.zeros(len(arrays.entries), bool)
        self.begins[firsts] = True
        # A size without a weight goes to a last slot, whose log weight is minus infinity.
        known = np.isin(buckets, self.sizes)
        self.slots = np.where(known, np.searchsorted(self.sizes, buckets), len(self.sizes))
        bucket_of = np.cumsum(arrays.marks != TIED) - 1
        self.credit = 1.0 / np.bincount(bucket_of)[bucket_of]
        self.credit[(arrays.marks == TAIL) | ((arrays.marks == OPENS) & ~self.begins)] = 0.0
        self.chunks = [
            (slice(start, stop), slice(arrays.offsets[start], arrays.offsets[stop]))
            for start, stop in chunks_of(arrays, cost_per_entry=self.width / 2)
        ]
        self.offsets = [
            arrays.offsets[rankings.start : rankings.stop + 1] - entries.start
            for rankings, entries in self.chunks
        ]

    def tally(self, weights: Floats) -> Floats:
        return np.array(weights, np.float64)

    def chosen(self, weights: Floats) -> Floats:
        """The weight of the stages that chose each size."""
        count = len(self.sizes)
        return sums_by(self.slots, weights[self.stage_rankings], count + 1)[:count]

    def start_log_tie(self, weights: Floats) -> Floats:
        """Nearly the best tie weights for equal scores, by iterative scaling."""
        stages = np.bincount(self.remaining, weights[self.stage_rankings])
        remaining = np.flatnonzero(stages)
        log_subsets = log_binomial(remaining[:, None], self.sizes)
        log_weights = -log_subsets.max(axis=0, initial=0.0)
        chosen = self.chosen(weights)
        slack = 0.5 * min(1.0, chosen.sum()) or 1.0
        for _ in range(_SCALING_ROUNDS):
            expected = stages[remaining] @ softmax(log_subsets + log_weights, axis=1)
            log_weights += np.log((chosen + slack) / (expected + slack))
        return log_weights[1:] - log_weights[0]

    def _tables(self, chunk: int, parameters: Floats) -> _Tables:
        entries = self.chunks[chunk][1]
        count = entries.stop - entries.start
        tables = _Tables(
            np.empty((count, self.width)), np.zeros((count, len(self.sizes))), np.zeros(count)
        )
        kernels.tabulate(
            self.offsets[chunk],
            self.begins[entries],
            parameters[self.arrays.entries[entries]],
            self.sizes,
            np.append(0.0, parameters[self.n_items :]),
            tables.chances,
            tables.shares,
            tables.log_norms,
        )
        return tables

    def _walk_over(self, chunk: int, tables: _Tables) -> _Walk:
        begins = self.begins[self.chunks[chunk][1]]
        return self.offsets[chunk], begins, tables.chances, tables.shares, *self.states

    def _moments(
        self,
        chunk: int,
        tables: _Tables,
        weights: Floats,
        groups: Ints | None = None,
        dense: Floats | None = None,
    ) -> Floats:
        rankings, entries = self.chunks[chunk]
        found = np.empty((2, len(tables.log_norms)))
        kernels.moments(
            *self._walk_over(chunk, tables),
            found[0],
            found[1],
            weights[rankings],
            np.empty(0, np.int64) if groups is None else groups[self.arrays.entries[entries]],
            np.empty((0, 0)) if dense is None else dense,
        )
        return found

    def _log_probabilities(self, parameters: Floats, log_norms: Floats) -> Floats:
        log_weights = np.concatenate([[0.0], parameters[self.n_items :], [-np.inf]])
        terms = self.credit * parameters[self.arrays.entries] - log_norms
        terms[self.begins] += log_weights[self.slots]
        return sums_by(self.owners, terms, len(self.arrays))

    def _by_item(self, values: Floats) -> Floats:
        return sums_by(self.arrays.entries, values, self.n_items)

    def expand(self, parameters: Floats, weights: Floats) -> Expansion:
        every = range(len(self.chunks))
        keep = len(self.owners) * (self.width + len(self.sizes)) <= _MOST_KEPT_CHANCES
        kept: dict[int, _Tables] = {}
        entry_weights = weights[self.owners]
        means, variances, log_norms = np.empty((3, len(self.owners)))

        def tables_of(chunk: int) -> _Tables:
            return kept.get(chunk) or self._tables(chunk, parameters)

        def measure(chunk: int) -> Floats:
            tables, entries = tables_of(chunk), self.chunks[chunk][1]
            if keep:
                kept[chunk] = tables
            means[entries], variances[entries] = self._moments(chunk, tables, weights)
            log_norms[entries] = tables.log_norms
            stages = np.flatnonzero(self.begins[entries])
            shares = tables.shares.take(stages, axis=0).T[1:].copy()
            weighted = shares * entry_weights[entries][stages]
            return np.array([weighted.sum(axis=1), (weighted * (1 - shares)).sum(axis=1)])

        def product(vector: Floats) -> Floats:
            out = np.empty(len(self.owners))
            tie_direction = np.append(0.0, vector[self.n_items :])

            def multiply(chunk: int) -> Floats:
                rankings, entries = self.chunks[chunk]
                tie_out = np.zeros(len(self.sizes))
                kernels.covariances(
                    *self._walk_over(chunk, tables_of(chunk)),
                    weights[rankings],
                    vector[self.arrays.entries[entries]],
                    tie_direction,
                    out[entries],
                    tie_out,
                )
                return tie_out[1:]

            ties = np.sum(in_threads(multiply, every), axis=0)
            return np.append(self._by_item(out), ties)

        def information(groups: Ints) -> Floats:
            groups = np.asarray(groups, np.int64)
            count = int(groups.max()) + 1
            dense = np.zeros((count + len(self.sizes) - 1,) * 2)
            for chunk in every:
                self._moments(chunk, tables_of(chunk), weights, groups, dense)
            for tie in range(len(self.sizes) - 1):
                column = product(np.eye(1, len(parameters), self.n_items + tie)[0])
                dense[count + tie, :count] = np.bincount(groups, column[: self.n_items], count)
                dense[count + tie, count:] = column[self.n_items :] / 2
            dense += dense.T
            dense[np.diag_indices(count)] += np.bincount(groups, diagonal[: self.n_items], count)
            return dense

        tie_means, tie_variances = np.sum(in_threads(measure, every), axis=0)
        used = weights > 0
        value = (weights[used] * self._log_probabilities(parameters, log_norms)[used]).sum()
        gradient = np.append(
            self._by_item(entry_weights * (self.credit - means)),
            self.chosen(weights)[1:] - tie_means,
        )
        diagonal = np.append(self._by_item(entry_weights * variances), tie_variances)
        return Expansion(float(value), gradient, diagonal, product, information)

    def by_ranking(self, parameters: Floats) -> RankingTerms:
        arrays, count = self.arrays, len(self.sizes)
        means, log_norms = np.empty((2, len(self.owners)))
        ties = np.zeros((len(arrays), count + 1))
        np.add.at(ties, (self.stage_rankings, self.slots), 1.0)
        ones = np.ones(len(arrays))

        def measure(chunk: int) -> None:
            tables, (rankings, entries) = self._tables(chunk, parameters), self.chunks[chunk]
            means[entries] = self._moments(chunk, tables, ones)[0]
            log_norms[entries] = tables.log_norms
            ties[rankings, :count] -= np.add.reduceat(tables.shares, self.offsets[chunk][:-1])

        in_threads(measure, range(len(self.chunks)))
        items = csr_array(
            (self.credit - means, arrays.entries.copy(), arrays.offsets.copy()),
            shape=(len(arrays), self.n_items),
        )
        sparse = hstack([items, csr_array(ties[:, 1:count])], format="csr")
        return RankingTerms(self._log_probabilities(parameters, log_norms), sparse)
