"""From a solver's unknowns to what is reported: centred scores, log tie weights, coefficients."""

from dataclasses import dataclass

import numpy as np

from plackett.rankings.graphs import Partition
from plackett.support.types import Floats
from plackett.terms.features import FeatureMap


@dataclass(frozen=True, eq=False)
class Readout:
    """A linear map. Vectors may also be matrices with a column for each case."""

    partition: Partition
    sign: float
    # What turns each of the other unknowns into its reported value; features' level has none.
    factors: Floats
    features: FeatureMap | None = None

    @property
    def n_items(self) -> int:
        return len(self.partition.labels)

    @property
    def size(self) -> int:
        return self.n_items + len(self.factors)

    def forward(self, unknowns: Floats, *, centre: bool = True) -> Floats:
        features = self.features
        items = (unknowns if features is None else features.forward(unknowns))[: self.n_items]
        first = self.n_items if features is None else features.n_residuals
        others = unknowns[first : first + len(self.factors)]
        items = self.partition.centred(items) if centre else items
        return np.concatenate([self.sign * items, (others.T * self.factors).T])

    def backward(self, reported: Floats) -> Floats:
        """The transpose of `forward`, for one vector."""
        items = self.sign * self.partition.centred(reported[: self.n_items])
        others, features = reported[self.n_items :] * self.factors, self.features
        if features is None:
            return np.concatenate([items, others])
        others = np.append(others, np.zeros(int(features.has_level)))
        others[len(others) - features.matrix.shape[1] :] += features.matrix.T @ items
        return np.concatenate([items[: features.n_residuals], others])
