"""One set of scores as unknowns: centred scores, levels, then tie weights and coefficients.

A level is kept apart from its scores so that a rater's reliability can stretch the scores alone.
"""

from dataclasses import dataclass

import numpy as np
from scipy.sparse import block_diag, csr_array, eye_array, hstack

from plackett.estimation.preparing.dataset import Dataset
from plackett.linalg.expansion import indicator
from plackett.priors.normal import WEAK_SD
from plackett.rankings.graphs import Partition
from plackett.support.types import Floats


@dataclass(frozen=True, eq=False)
class Layout:
    dataset: Dataset

    @property
    def partition(self) -> Partition:
        return self.dataset.roster.partition

    @property
    def n_items(self) -> int:
        return len(self.partition.labels)

    @property
    def n_levels(self) -> int:
        return len(self.partition) * self.dataset.family.has_level

    @property
    def size(self) -> int:
        return self.dataset.likelihood.n_parameters + self.n_levels

    @property
    def n_free(self) -> int:
        return self.size - len(self.partition)

    def to_parameters(self, stretch: float = 1.0) -> csr_array:
        """The map to the likelihood's parameters, with every score times `stretch`."""
        levels = indicator(self.partition.labels)[:, : self.n_levels]
        items = hstack([stretch * eye_array(self.n_items), levels])
        others = eye_array(self.size - items.shape[1], format="csr")
        return csr_array(block_diag([items, others]))

    def unknowns(self, parameters: Floats) -> Floats:
        items, others = np.split(parameters, [self.n_items])
        levels = self.partition.means(items)[: self.n_levels]
        return np.concatenate([self.partition.centred(items), levels, others])

    def reported(self, unknowns: Floats) -> Floats:
        """Scores, log tie weights and coefficients in their own units; also of rows of them."""
        dataset, sign = self.dataset, self.dataset.family.sign
        factors = np.repeat([sign, 1], [self.n_items, len(dataset.tie_sizes)])
        levels = np.arange(self.n_levels) + self.n_items
        return np.delete(unknowns, levels, axis=-1) * np.append(
            factors, sign / dataset.terms.scales
        )

    def reported_covariance(self, covariance: Floats) -> Floats:
        return self.reported(self.reported(covariance).T)

    def prior(self, sd: float | None) -> tuple[Floats, Floats]:
        """The precision and the centre of each unknown. All but the scores are held weakly."""
        precision, centres = np.zeros((2, self.size))
        if sd is not None:
            precision[:] = WEAK_SD**-2
            precision[: self.n_items] = sd**-2
        first = self.n_items + self.n_levels
        centres[first : first + len(self.dataset.tie_sizes)] = self.dataset.tie_centres
        return precision, centres
