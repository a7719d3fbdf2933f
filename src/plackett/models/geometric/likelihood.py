"""Henderson's geometric model: items wait whole numbers of steps, and equal waits tie."""

from dataclasses import replace
from functools import cached_property

import numpy as np
from scipy.sparse import csr_array

from plackett.linalg.expansion import Expansion, folded, inner, summed
from plackett.models.chunks import chunks_of
from plackett.models.protocol import RankingTerms
from plackett.models.sums import with_low_rank
from plackett.models.waiting.likelihood import Rates, Waiting
from plackett.rankings.arrays import FIRST, OPENS, TIED, RankingArrays
from plackett.support.types import Floats

_ENTRIES_FOR_START = 100_000


def rates_at(eta: Floats) -> Rates:
    shared = np.log1p(np.exp(-np.abs(eta)))
    hazards, log_fires = np.maximum(eta, 0) + shared, np.minimum(eta, 0) - shared
    return Rates(np.exp(log_fires), log_fires, np.exp(-hazards), hazards)


class Geometric:
    """The likelihood of rankings with ties of any size; the parameters are η = logit θ."""

    def __init__(self, arrays: RankingArrays) -> None:
        self.arrays, self.chunks = arrays, chunks_of(arrays)
        self.n_items = self.n_parameters = arrays.n_items

    def start(self) -> Floats:
        """Equal items, at the θ for which an item joins a bucket as often as in the data."""
        arrays = self.arrays
        sample = arrays.span(0, int(np.searchsorted(arrays.offsets[:-1], _ENTRIES_FOR_START)))
        joins = np.count_nonzero(sample.marks == TIED)
        # Each stage gives every remaining item but one a chance to join; about half remain.
        stages = np.add.reduceat(sample.marks == OPENS, sample.offsets[:-1])
        chances = float((stages * (sample.full_sizes() - 1.0)).sum()) / 2
        theta = min((joins + 0.5) / (chances + 1), 0.7)
        return np.full(self.n_items, np.log(theta / (1 - theta)))

    @cached_property
    def _listed_after_first(self) -> csr_array:
        """1 for each item that a ranking with an unlisted first bucket lists."""
        arrays = self.arrays
        ones = np.repeat((arrays.unlisted == FIRST).astype(np.float64), arrays.sizes)
        return csr_array((ones, arrays.entries, arrays.offsets), (len(arrays), self.n_items))

    def expand(self, parameters: Floats) -> Expansion:
        rates = rates_at(parameters)
        listed = Waiting(self.arrays, self.chunks, rates).expansion()
        if not self.arrays.has_unlisted_first:
            return listed
        weights = self.arrays.weights
        weight = float(weights[self.arrays.unlisted == FIRST].sum())
        chosen = weight - weights @ self._listed_after_first
        return summed([listed, _stage_over_all(parameters, rates, chosen, weight)])

    def by_ranking(self, parameters: Floats) -> RankingTerms:
        rates = rates_at(parameters)
        terms = Waiting(self.arrays, self.chunks, rates).terms()
        if not self.arrays.has_unlisted_first:
            return terms
        everyone = _stage_over_all(parameters, rates, np.ones(self.n_items), 1.0)
        has_first, listed = (self.arrays.unlisted == FIRST) * 1.0, self._listed_after_first
        values = terms.log_probabilities + has_first * everyone.value - listed @ parameters
        terms = replace(terms, log_probabilities=values, sparse=terms.sparse - listed)
        return with_low_rank(terms, has_first[:, None], everyone.gradient[None, :])

    def reweighted(self, weights: Floats) -> "Geometric":
        return Geometric(self.arrays.reweighted(weights))


def _stage_over_all(eta: Floats, rates: Rates, chosen: Floats, weight: float) -> Expansion:
    """chosen · η − weight · log(exp Λ − 1), where Λ is the sum of all the items' hazards."""
    assert rates.hazards is not None and rates.stays is not None
    total = float(rates.hazards.sum())
    someone = max(-np.expm1(-total), np.finfo(float).tiny)
    shares, shrink = rates.fires / someone, weight * np.exp(-total)
    own = weight * shares * rates.stays
    return Expansion(
        inner(chosen, eta) - weight * (total + np.log(someone)),
        chosen - weight * shares,
        own - shrink * shares**2,
        lambda vector: own * vector - shrink * inner(shares, vector) * shares,
        lambda groups: folded(np.diag(own) - shrink * np.outer(shares, shares), groups),
    )
