"""Scores as a linear function of item features, with or without a shrunk residual."""

from dataclasses import dataclass

import numpy as np

from plackett.models.protocol import Expansion
from plackett.support.types import Floats, Ints


@dataclass(frozen=True, eq=False)
class FeatureMap:
    """From the unknowns [residuals, if any; the other parameters; β] to a likelihood's parameters.

    Vectors may also be matrices with a column for each case.
    """

    matrix: Floats  # (items, features), standardised; a last column of ones if there is a level
    has_level: bool
    residual_sd: float | None = None

    @property
    def n_residuals(self) -> int:
        return 0 if self.residual_sd is None else len(self.matrix)

    def start(self, parameters: Floats) -> Floats:
        n_items, n_features = self.matrix.shape
        parts = [np.zeros(self.n_residuals), parameters[n_items:], np.zeros(n_features)]
        if self.has_level:
            parts[-1][-1] = parameters[:n_items].mean()
        return np.concatenate(parts)

    def forward(self, unknowns: Floats) -> Floats:
        first_feature = len(unknowns) - self.matrix.shape[1]
        items = self.matrix @ unknowns[first_feature:]
        if self.n_residuals:
            items += unknowns[: self.n_residuals]
        return np.concatenate([items, unknowns[self.n_residuals : first_feature]])

    def backward(self, slopes: Floats) -> Floats:
        """The transpose of `forward`."""
        items, others = slopes[: len(self.matrix)], slopes[len(self.matrix) :]
        return np.concatenate([items[: self.n_residuals], others, self.matrix.T @ items])

    def pulled_back(self, inner: Expansion, unknowns: Floats) -> Expansion:
        """An expansion in the unknowns, with the residuals' normal prior added."""
        size, n_items = len(unknowns), len(self.matrix)
        ridge = np.zeros(size)
        if self.residual_sd is not None:
            ridge[:n_items] = self.residual_sd**-2

        def product(vector: Floats) -> Floats:
            return self.backward(inner.product(self.forward(vector))) + ridge * vector

        def information(groups: Ints) -> Floats:
            if not self.n_residuals:
                return np.array([product(unit) for unit in np.eye(size)])
            return self.backward(self.backward(inner.information(groups)).T) + np.diag(ridge)

        # A feature's entry ignores the couplings between items: it only scales the solver's steps.
        own = inner.diagonal[:n_items]
        diagonal = [own[: self.n_residuals], inner.diagonal[n_items:], own @ self.matrix**2]
        return Expansion(
            inner.value - float((ridge * unknowns**2).sum()) / 2,
            self.backward(inner.gradient) - ridge * unknowns,
            np.concatenate(diagonal) + ridge,
            product,
            information,
        )
