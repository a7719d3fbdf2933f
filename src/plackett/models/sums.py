"""Sums of likelihoods."""

from dataclasses import dataclass

import numpy as np
from scipy.sparse import vstack

from plackett.linalg.expansion import Expansion, summed
from plackett.models.protocol import Likelihood, RankingTerms
from plackett.support.types import Floats, Ints


@dataclass(frozen=True, eq=False)
class Partitioned:
    """Rankings that different likelihoods take, with the same parameters."""

    parts: tuple[Likelihood, ...]
    rankings: tuple[Ints, ...]  # which of the whole's rankings each part holds

    @property
    def n_items(self) -> int:
        return self.parts[0].n_items

    @property
    def n_parameters(self) -> int:
        return self.parts[0].n_parameters

    def start(self) -> Floats:
        return self.parts[0].start()

    def expand(self, parameters: Floats) -> Expansion:
        return summed([part.expand(parameters) for part in self.parts])

    def by_ranking(self, parameters: Floats) -> RankingTerms:
        terms = [part.by_ranking(parameters) for part in self.parts]
        order = np.argsort(np.concatenate(self.rankings))
        values = np.concatenate([term.log_probabilities for term in terms])[order]
        whole = RankingTerms(values, vstack([term.sparse for term in terms], format="csr")[order])
        for term, rankings in zip(terms, self.rankings, strict=True):
            if term.loadings is not None and term.factors is not None:
                loadings = np.zeros((len(order), term.loadings.shape[1]))
                loadings[rankings] = term.loadings
                whole = with_low_rank(whole, loadings, term.factors)
        return whole

    def reweighted(self, weights: Floats) -> "Partitioned":
        pairs = zip(self.parts, self.rankings, strict=True)
        return Partitioned(
            tuple(part.reweighted(weights[rows]) for part, rows in pairs), self.rankings
        )


def with_low_rank(terms: RankingTerms, loadings: Floats, factors: Floats) -> RankingTerms:
    """The terms with `loadings @ factors` added to their gradients."""
    if terms.loadings is not None and terms.factors is not None:
        loadings = np.hstack([terms.loadings, loadings])
        factors = np.vstack([terms.factors, factors])
    return RankingTerms(terms.log_probabilities, terms.sparse, loadings, factors)
