"""The `luce` likelihood of ties that stand for an unknown order: the sum over those orders.

The tied all arrive before any below them, who together arrive as one item of their total rate. So
a tie is the middle of a best-worst answer whose worst is that pool, and whose best is certain.
"""

from copy import copy

import numpy as np
from scipy.sparse import csr_array, diags_array

from plackett.linalg.expansion import Expansion, indicator, summed
from plackett.models.chunks import chunks_of
from plackett.models.luce.best_worst import answer_terms
from plackett.models.luce.likelihood import Luce
from plackett.models.protocol import RankingTerms
from plackett.rankings.arrays import TAIL, RankingArrays, offsets_of
from plackett.rankings.buckets import cut_at_ties
from plackett.support.limits import refuse_above
from plackett.support.types import Floats, Ints

MAX_UNORDERED = 12
_CERTAIN = 100.0  # a lead in log-odds


class _Ties:
    """Rankings of one tie and a tail each. A tie has slots: a best, its items and the pool."""

    def __init__(self, arrays: RankingArrays) -> None:
        self.arrays, self.owners, self.is_pooled = arrays, arrays.owners(), arrays.marks == TAIL
        sizes = np.bincount(self.owners[~self.is_pooled])
        where, advice = "--ties unordered", "use --model geometric, which suits large ties"
        refuse_above(MAX_UNORDERED, sizes.max(), "items in one tie", where=where, advice=advice)
        self.offsets, self.starts = offsets_of(sizes + 2), offsets_of((sizes + 2) ** 2)
        self.chunks = chunks_of(arrays, cost_per_entry=2.0 ** sizes.max())
        places = np.arange(len(self.owners)) - arrays.offsets[self.owners]
        self.slots = self.offsets[self.owners] + 1 + np.minimum(places, sizes[self.owners])
        self.slot_owners = np.repeat(np.arange(len(sizes)), sizes + 2)
        self.square_rows = offsets_of(sizes[self.slot_owners] + 2)
        shifts = self.offsets[self.slot_owners] - self.square_rows[:-1]
        self.square_columns = np.repeat(shifts, np.diff(self.square_rows))
        self.square_columns += np.arange(len(self.square_columns))

    def _terms(self, scores: Floats) -> tuple[Floats, Floats, csr_array, csr_array]:
        """The ties' values; and the slots' gradients, information and slopes in the items."""
        own, count = scores[self.arrays.entries], int(self.offsets[-1])
        tops = np.full(count, -np.inf)
        np.maximum.at(tops, self.slots, own)
        rates = np.exp(own - tops[self.slots])
        totals = np.bincount(self.slots, rates, count)
        pooled = tops + np.log(totals.clip(min=1))
        pooled[self.offsets[:-1]] = np.maximum.reduceat(pooled, self.offsets[:-1]) + _CERTAIN
        values, gradients, blocks = answer_terms(self.offsets, pooled, self.starts, self.chunks)
        shares = rates / totals[self.slots], (self.slots, self.arrays.entries)
        squares = csr_array((blocks, self.square_columns, self.square_rows), (count, count))
        return values, gradients, squares, csr_array(shares, (count, len(scores)))

    def expand(self, scores: Floats, weights: Floats) -> Expansion:
        values, gradients, squares, slopes = self._terms(scores)
        gradients = gradients * weights[self.slot_owners]
        bends = np.zeros(len(gradients))  # A pool's own score is curved in its items'.
        bends[self.offsets[1:] - 1] = -gradients[self.offsets[1:] - 1]
        middle = diags_array(weights[self.slot_owners]) @ squares - diags_array(bends)
        own = bends @ slopes

        def information(groups: Ints) -> Floats:
            grouped = slopes @ indicator(groups)
            return (grouped.T @ middle @ grouped).toarray() + np.diag(np.bincount(groups, own))

        return Expansion(
            float(weights @ values),
            gradients @ slopes,
            (middle.diagonal() @ slopes.power(2) + own).clip(min=0),
            lambda vector: (middle @ (slopes @ vector)) @ slopes + own * vector,
            information,
        )

    def by_ranking(self, scores: Floats) -> RankingTerms:
        values, gradients, _, slopes = self._terms(scores)
        by_tie = csr_array((gradients, np.arange(len(gradients)), self.offsets))
        return RankingTerms(values, by_tie @ slopes)


class Unordered:
    def __init__(self, arrays: RankingArrays) -> None:
        self.n_items = self.n_parameters = arrays.n_items
        self._weights, (self._runs, self._tied) = arrays.weights, cut_at_ties(arrays)
        self._strict = Luce(self._runs.arrays) if len(self._runs.owners) else None
        self._ties = _Ties(self._tied.arrays) if len(self._tied.owners) else None

    def start(self) -> Floats:
        return np.zeros(self.n_items)

    def expand(self, parameters: Floats) -> Expansion:
        parts = [self._strict.expand(parameters)] if self._strict else []
        if self._ties:
            parts.append(self._ties.expand(parameters, self._weights[self._tied.owners]))
        return summed(parts)

    def by_ranking(self, parameters: Floats) -> RankingTerms:
        count = len(self._weights)
        values, gradients = np.zeros(count), csr_array((count, self.n_items))
        for part, pieces in ((self._strict, self._runs), (self._ties, self._tied)):
            if part:
                terms, owning = part.by_ranking(parameters), indicator(pieces.owners, count).T
                values += owning @ terms.log_probabilities
                gradients += owning @ terms.sparse
        return RankingTerms(values, gradients)

    def reweighted(self, weights: Floats) -> "Unordered":
        twin = copy(self)
        twin._weights = weights
        twin._strict = self._strict and self._strict.reweighted(weights[self._runs.owners])
        return twin
