"""What the solvers climb: a log-likelihood plus a log prior."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np
from scipy.sparse import csr_array

from plackett.estimation.priors import Penalty
from plackett.models.protocol import Expansion, Likelihood
from plackett.models.sums import summed
from plackett.rankings.graphs import Partition
from plackett.support.types import Floats
from plackett.terms.features import FeatureMap


@dataclass(frozen=True, eq=False)
class SolveHints:
    """What the data's shape says about solving with its information."""

    dense_is_cheaper: bool = False
    dense_is_allowed: bool = True
    # From the items' parameters to a sparse matrix of the curvature between neighbours.
    links: Callable[[Floats], csr_array] | None = None
    least_weight: float = np.inf  # of a ranking


@dataclass(frozen=True, eq=False)
class Objective:
    """A concave function of the unknowns.

    The unknowns are the likelihood's parameters, unless `features` maps the one to the other.
    """

    likelihood: Likelihood
    penalty: Penalty
    has_level: bool
    hints: SolveHints = SolveHints()
    features: FeatureMap | None = None

    @property
    def gauge(self) -> Partition | None:
        """The components that can each be moved as a whole without changing the value."""
        if self.has_level or self.features is not None or self.penalty.prior.family == "gamma":
            return None
        return self.penalty.partition

    def start(self) -> Floats:
        start = self.likelihood.start()
        if self.penalty.prior.family == "gamma":
            shape, rate = self.penalty.prior.values
            start[: self.likelihood.n_items] = np.log((shape - 1) / rate)
        return start if self.features is None else self.features.start(start)

    def parameters(self, unknowns: Floats) -> Floats:
        return unknowns if self.features is None else self.features.forward(unknowns)

    def expand(self, unknowns: Floats) -> Expansion:
        parameters = self.parameters(unknowns)
        parts = [self.likelihood.expand(parameters)]
        if not self.penalty.is_flat:
            parts.append(self.penalty.expand(parameters))
        whole = summed(parts)
        return whole if self.features is None else self.features.pulled_back(whole, unknowns)

    def dense(self, expansion: Expansion) -> Floats:
        return expansion.information(np.arange(self.likelihood.n_items))

    def reweighted(self, weights: Floats) -> "Objective":
        return replace(self, likelihood=self.likelihood.reweighted(weights))
