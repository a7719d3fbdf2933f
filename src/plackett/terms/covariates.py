"""Covariates as a wrapper around any likelihood.

The inner likelihood sees a *guise* for each distinct pair of an item and its covariates, and a
guise's parameter is its item's plus its covariates times the coefficients.
"""

from dataclasses import dataclass, replace

import numpy as np
from scipy.sparse import csr_array, vstack

from plackett.models.protocol import Expansion, Likelihood, RankingTerms
from plackett.models.sums import indicator
from plackett.support.types import Floats, Ints


@dataclass(frozen=True, eq=False)
class Guises:
    items: Ints  # the item of each guise
    values: Floats  # (covariates, guises), standardised


@dataclass(frozen=True, eq=False)
class WithCovariates:
    """Parameters: the items, the inner model's own, then a coefficient for each covariate."""

    inner: Likelihood
    guises: Guises
    n_items: int

    @property
    def _n_own(self) -> int:
        return self.inner.n_parameters - self.inner.n_items

    @property
    def n_parameters(self) -> int:
        return self.n_items + self._n_own + len(self.guises.values)

    def start(self) -> Floats:
        inner, n_guises = self.inner.start(), self.inner.n_items
        items = np.full(self.n_items, inner[:n_guises].mean())
        return np.concatenate([items, inner[n_guises:], np.zeros(len(self.guises.values))])

    def _forward(self, parameters: Floats) -> Floats:
        own, coefficients = np.split(parameters[self.n_items :], [self._n_own])
        values = np.einsum("c,cg->g", coefficients, self.guises.values)
        values += parameters[self.guises.items]
        return np.concatenate([values, own]) if len(own) else values

    def _backward(self, slopes: Floats, values: Floats) -> Floats:
        guises, own = slopes[: self.inner.n_items], slopes[self.inner.n_items :]
        items = np.bincount(self.guises.items, guises, self.n_items)
        return np.concatenate([items, own, np.einsum("cg,g->c", values, guises)])

    def expand(self, parameters: Floats) -> Expansion:
        inner, values = self.inner.expand(self._forward(parameters)), self.guises.values
        n_covariates, n_guises = values.shape

        def product(vector: Floats) -> Floats:
            return self._backward(inner.product(self._forward(vector)), values)

        def information(groups: Ints) -> Floats:
            block = inner.information(groups[self.guises.items])
            matrix = np.pad(block, (0, n_covariates))
            for index, covariate in enumerate(values, len(block)):
                moved = np.concatenate([covariate, np.zeros(self._n_own)])
                column = self._backward(inner.product(moved), values)
                items, others = column[: self.n_items], column[self.n_items :]
                matrix[index] = matrix[:, index] = np.append(np.bincount(groups, items), others)
            return matrix

        # A coefficient's entry ignores the couplings between guises: it only scales steps.
        diagonal = self._backward(inner.diagonal, values[:0])
        rough = np.einsum("cg,cg,g->c", values, values, inner.diagonal[:n_guises])
        gradient = self._backward(inner.gradient, values)
        return Expansion(inner.value, gradient, np.append(diagonal, rough), product, information)

    def by_ranking(self, parameters: Floats) -> RankingTerms:
        terms = self.inner.by_ranking(self._forward(parameters))
        assert terms.loadings is None, "rankings with covariates list every item"
        return RankingTerms(terms.log_probabilities, terms.sparse @ self._matrix())

    def _matrix(self) -> csr_array:
        """`_forward` as a sparse matrix."""
        n_covariates, n_guises = self.guises.values.shape
        values = np.ones((n_guises, 1 + n_covariates))
        columns = np.empty(values.shape, np.int32)
        values[:, 1:], columns[:, 0] = self.guises.values.T, self.guises.items
        columns[:, 1:] = np.arange(self.n_parameters - n_covariates, self.n_parameters)
        offsets = np.arange(0, values.size + 1, 1 + n_covariates)
        guises = csr_array(
            (values.ravel(), columns.ravel(), offsets), (n_guises, self.n_parameters)
        )
        own = indicator(self.n_items + np.arange(self._n_own), self.n_parameters)
        return vstack([guises, own], format="csr") if self._n_own else guises

    def reweighted(self, weights: Floats) -> "WithCovariates":
        return replace(self, inner=self.inner.reweighted(weights))
