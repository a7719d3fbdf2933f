"""From a solver's unknowns to what is reported: centred scores, log tie weights, coefficients.

Where scores are sums, a small fit also reports its level and its other effects, uncentred.
"""

from dataclasses import dataclass, replace

import numpy as np
from scipy.sparse import csr_array, diags_array

from plackett.estimation.estimate import Estimate
from plackett.inference.covariance.forms import MAX_DENSE
from plackett.rankings.graphs import Partition
from plackett.support.types import Floats
from plackett.terms.score_map import COVARIATES, FEATURES, TIES, ScoreMap


@dataclass(frozen=True, eq=False)
class Reported:
    """A linear map. Vectors may also be matrices with a column for each case."""

    score_map: ScoreMap
    partition: Partition
    sign: float
    factors: Floats  # what turns each tie weight and coefficient into its reported value
    rows: csr_array | None = None  # sums of the unknowns that stand in the scores' place

    @classmethod
    def of(cls, estimate: Estimate) -> "Reported":
        dataset, sign = estimate.dataset, estimate.dataset.family.sign
        factors = np.append(np.ones(len(dataset.tie_sizes)), sign / dataset.terms.scales)
        score_map = estimate.objective.score_map
        reported = cls(score_map, dataset.roster.partition, sign, factors)
        return reported.whole() if dataset.terms.kinds and score_map.size <= MAX_DENSE else reported

    def whole(self) -> "Reported":
        """With any level and effects of a sum."""
        rest = (self.score_map.size - self.size) * self.score_map.is_identity
        return replace(self, factors=np.append(self.factors, np.full(rest, self.sign)))

    def of_sums(self, rows: csr_array, partition: Partition) -> "Reported":
        """Of these sums of the whole fit's values. The map must be the identity."""
        factors = np.append(np.full(self.n_items, self.sign), self.whole().factors)
        rows = rows @ diags_array(factors, format="csr")
        return Reported(self.score_map, partition, 1.0, np.empty(0), rows)

    @property
    def _others(self) -> slice:
        start = self.score_map.at(TIES, COVARIATES, FEATURES).start
        return slice(start, start + len(self.factors))

    @property
    def n_items(self) -> int:
        return self.score_map.n_scores if self.rows is None else self.rows.shape[0]

    @property
    def size(self) -> int:
        return self.n_items + len(self.factors)

    def forward(self, unknowns: Floats, *, centre: bool = True) -> Floats:
        items = self.score_map.scores(unknowns) if self.rows is None else self.rows @ unknowns
        items = self.partition.centred(items) if centre else items
        others = unknowns[self._others]
        return np.concatenate([self.sign * items, (others.T * self.factors).T])

    def backward(self, reported: Floats) -> Floats:
        """The transpose of `forward`, for one vector."""
        items, others = np.split(reported, [self.n_items])
        items = self.sign * self.partition.centred(items)
        unknowns = self.score_map.backward(items) if self.rows is None else items @ self.rows
        unknowns[self._others] += others * self.factors
        return unknowns
