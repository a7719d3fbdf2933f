"""The conjugate priors, which MM, EM and the samplers take as results that were never played."""

from dataclasses import dataclass

import numpy as np

from plackett.linalg.expansion import Expansion, separable
from plackett.models.geometric.likelihood import rates_at
from plackett.priors.protocol import Prior
from plackett.rankings.graphs import Partition
from plackett.support.errors import PlackettError
from plackett.support.types import Floats


@dataclass(frozen=True, eq=False)
class Conjugate(Prior):
    partition: Partition
    a: float
    b: float

    @property
    def pseudo_wins(self) -> float:
        return self.a - 1

    def curvature_bound(self, size: int) -> Floats:
        """Nothing, since MM and EM take these priors exactly."""
        return np.zeros(size)


class Gamma(Conjugate):
    """On each exp(score)."""

    needs_level = False

    @property
    def start(self) -> float:  # type: ignore[override]
        return float(np.log(self.pseudo_wins / self.b))

    def expand(self, values: Floats) -> Expansion:
        rates = self.b * np.exp(np.minimum(values, 600))
        return separable((self.pseudo_wins * values - rates).sum(), self.pseudo_wins - rates, rates)

    def require_mode(self) -> None:
        if self.a <= 1:
            raise PlackettError("has no mode; a fit needs A above 1, as in gamma:2,1")


class Beta(Conjugate):
    """On each θ."""

    needs_level = True

    @property
    def holds_below(self) -> bool:  # type: ignore[override]
        return self.a > 1

    @property
    def holds_above(self) -> bool:  # type: ignore[override]
        return self.b > 1

    def expand(self, values: Floats) -> Expansion:
        trials, each = self.a + self.b - 2, rates_at(values)
        assert each.hazards is not None and each.stays is not None
        value = (self.pseudo_wins * values - trials * each.hazards).sum()
        expected = trials * each.fires
        return separable(value, self.pseudo_wins - expected, expected * each.stays)

    def require_mode(self) -> None:
        if min(self.a, self.b) < 1:
            raise PlackettError("has no mode; a fit needs A and B of 1 or more")
