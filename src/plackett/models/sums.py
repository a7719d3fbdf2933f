"""Sums of expansions and of likelihoods."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_array, vstack

from plackett.models.protocol import Expansion, Likelihood, RankingTerms
from plackett.support.types import Floats, Ints


def added(parts: Sequence[Floats]) -> Floats:
    """The sum, in order, built in the first part."""
    total = parts[0]
    for part in parts[1:]:
        total += part
    return total


def inner(left: Floats, right: Floats) -> float:
    # Not BLAS, whose own threads would change the bits and compete with the kernels for cores.
    return float(np.einsum("i,i", left, right))


def indicator(groups: Ints, size: int | None = None) -> csr_array:
    """The matrix with one 1 in each row, in the column of that row's group."""
    count = len(groups)
    shape = (count, int(groups.max(initial=-1)) + 1 if size is None else size)
    return csr_array((np.ones(count), groups, np.arange(count + 1)), shape)


def folded(matrix: Floats, groups: Ints) -> Floats:
    """Sum the leading rows and columns by group, and keep the others."""
    if np.array_equal(groups, np.arange(len(groups))):
        return matrix
    others = groups.max() + 1 + np.arange(len(matrix) - len(groups))
    fold = indicator(np.concatenate([groups, others]))
    return fold.T @ matrix @ fold


def summed(parts: Sequence[Expansion]) -> Expansion:
    if len(parts) == 1:
        return parts[0]
    return Expansion(
        sum(part.value for part in parts),
        np.sum([part.gradient for part in parts], axis=0),
        np.sum([part.diagonal for part in parts], axis=0),
        lambda vector: added([part.product(vector) for part in parts]),
        lambda groups: added([part.information(groups) for part in parts]),
    )


@dataclass(frozen=True, eq=False)
class Mixture:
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

    def reweighted(self, weights: Floats) -> "Mixture":
        pairs = zip(self.parts, self.rankings, strict=True)
        return Mixture(tuple(part.reweighted(weights[rows]) for part, rows in pairs), self.rankings)


def with_low_rank(terms: RankingTerms, loadings: Floats, factors: Floats) -> RankingTerms:
    """The terms with `loadings @ factors` added to their gradients."""
    if terms.loadings is not None and terms.factors is not None:
        loadings, factors = (
            np.hstack([terms.loadings, loadings]),
            np.vstack([terms.factors, factors]),
        )
    return RankingTerms(terms.log_probabilities, terms.sparse, loadings, factors)
