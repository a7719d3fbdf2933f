"""Normal priors: on centred scores, on components' levels, and on a block of unknowns."""

from dataclasses import dataclass

import numpy as np
from scipy.sparse import diags_array, sparray

from plackett.linalg.expansion import Expansion, inner, separable
from plackett.priors.protocol import Prior
from plackett.rankings.graphs import Partition
from plackett.support.types import Bools, Floats

WEAK_SD = 10.0  # for a level or a tie weight that the data leaves unbounded
FIRST_SD = 1.0  # from which a spread is learnt


@dataclass(frozen=True, eq=False)
class CentredNormal(Prior):
    partition: Partition
    sd: float = FIRST_SD
    components: Bools | None = None  # those that it holds, if not all
    sees_level = False

    @property
    def _each(self) -> Floats:
        held = np.ones(len(self.partition)) if self.components is None else self.components
        return held[self.partition.labels] / self.sd**2

    def expand(self, values: Floats) -> Expansion:
        partition, each = self.partition, self._each
        shared = each / partition.spread(1.0 * partition.sizes)

        def product(vector: Floats) -> Floats:
            # Centred twice, or a tight prior would magnify the rounding of the level.
            return each * partition.centred(partition.centred(vector))

        gradient = -product(values)
        return Expansion(
            inner(gradient, values) / 2,
            gradient,
            each - shared,
            product,
            lambda _: np.diag(each) - partition.together() * shared,
        )

    def precision(self, values: Floats) -> sparray:
        return diags_array(self._each)


@dataclass(frozen=True, eq=False)
class WeakLevels(Prior):
    """On the mean of each of these components."""

    partition: Partition
    components: Bools

    def expand(self, values: Floats) -> Expansion:
        partition = self.partition
        each = (self.components / WEAK_SD**2 / partition.sizes**2.0)[partition.labels]

        def product(vector: Floats) -> Floats:
            return each * partition.spread(partition.sums(vector))

        gradient = -product(values)
        value = inner(gradient, values) / 2
        return Expansion(value, gradient, each, product, lambda _: partition.together() * each)

    def curvature_bound(self, size: int) -> Floats:
        return self.expand(np.zeros(size)).product(np.ones(size))


@dataclass(frozen=True, eq=False)
class Ridge(Prior):
    """Independent normals on a block, such as residuals or log tie weights."""

    block: str | None = None
    sd: float = WEAK_SD
    centres: Floats | float = 0.0
    members: Bools | bool = True  # those that it holds
    sees_level = False

    def expand(self, values: Floats) -> Expansion:
        each, away = np.full(len(values), self.sd**-2) * self.members, values - self.centres
        return separable(-inner(each, away**2) / 2, -each * away, each)


@dataclass(frozen=True, eq=False)
class Spread(Ridge):
    """On one kind of effect. Teams differ in size, so its effects are held about 0, not centred."""

    sd: float = FIRST_SD
    sees_level = True
