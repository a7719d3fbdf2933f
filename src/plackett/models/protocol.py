"""What a likelihood offers, and all that solvers and covariances may assume of it.

Parameters are one vector: a value for each item (the score, or η), then the model's own, such as
log tie weights. "Information" is minus the Hessian of the log-likelihood, so it is positive
semi-definite. A likelihood may be used from several threads at once.
"""

from dataclasses import dataclass
from typing import Protocol

from scipy.sparse import csr_array

from plackett.linalg.expansion import Expansion
from plackett.support.types import Floats


@dataclass(frozen=True, eq=False)
class RankingTerms:
    """The log-probability and the gradient of one copy of each ranking.

    The gradients are the rows of `sparse + loadings @ factors`. The low-rank part is there only
    for rankings that involve every item without listing them.
    """

    log_probabilities: Floats  # (rankings,)
    sparse: csr_array  # (rankings, parameters)
    loadings: Floats | None = None  # (rankings, rank)
    factors: Floats | None = None  # (rank, parameters)

    def slopes_along(self, direction: Floats) -> Floats:
        if self.loadings is None or self.factors is None:
            return self.sparse @ direction
        return self.sparse @ direction + self.loadings @ (self.factors @ direction)


class Likelihood(Protocol):
    @property
    def n_items(self) -> int: ...

    @property
    def n_parameters(self) -> int: ...

    def start(self) -> Floats:
        """A finite point from which to climb."""

    def expand(self, parameters: Floats) -> Expansion: ...

    def by_ranking(self, parameters: Floats) -> RankingTerms: ...

    def reweighted(self, weights: Floats) -> "Likelihood":
        """The same rankings and parameters under other weights, cheaply."""
