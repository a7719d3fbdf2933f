"""Priors, as written by users and as penalties on a likelihood."""

import math
from dataclasses import dataclass

import numpy as np

from plackett.models.geometric.likelihood import rates_at
from plackett.models.protocol import Expansion
from plackett.rankings.graphs import Partition
from plackett.support.errors import PlackettError
from plackett.support.text import quoted
from plackett.support.types import Bools, Floats, Ints

WEAK_SD = 10.0  # for a level or a tie weight that the data leaves unbounded
_N_VALUES = {"auto": 0, "none": 0, "normal": 1, "gamma": 2, "beta": 2}
_LEAST_VALUE, _MOST_VALUE = 1e-9, 1e9


@dataclass(frozen=True)
class Prior:
    family: str
    values: tuple[float, ...] = ()

    @classmethod
    def parse(cls, text: object) -> "Prior":
        family, _, numbers = str(text).strip().lower().partition(":")
        try:
            values = tuple(float(number) for number in numbers.split(",")) if numbers else ()
        except ValueError:
            values = (math.nan,)
        sensible = all(_LEAST_VALUE <= value <= _MOST_VALUE for value in values)
        if _N_VALUES.get(family) != len(values) or not sensible:
            raise PlackettError(
                f"--prior is {quoted(text)}; expected auto, none, normal:SD, gamma:A,B or "
                f"beta:A,B, with numbers from {_LEAST_VALUE:g} to {_MOST_VALUE:g}, such as normal:2"
            )
        return cls(family, values)

    def __str__(self) -> str:
        numbers = ",".join(f"{value:.12g}" for value in self.values)
        return f"{self.family}:{numbers}" if numbers else self.family


NONE, AUTOMATIC = Prior("none"), Prior("normal", (2.0,))


@dataclass(frozen=True, eq=False)
class Penalty:
    """The log of the prior that a fit ends up with, over items, tie weights and coefficients."""

    prior: Prior
    partition: Partition
    shrunk: Bools  # the components whose centred scores get a normal prior
    weak_levels: Bools  # the components whose mean gets the weak prior
    weak_ties: Bools
    tie_centres: Floats

    @property
    def is_flat(self) -> bool:
        return self.prior.family == "none" and not (self.weak_levels.any() or self.weak_ties.any())

    @property
    def is_conjugate(self) -> bool:
        """Whether it is a gamma or beta prior with no normal part."""
        is_weak = self.weak_levels.any() or self.weak_ties.any()
        return self.prior.family in ("gamma", "beta") and not is_weak

    @property
    def pseudo_wins(self) -> float:
        """What a conjugate prior adds to each item's wins."""
        return self.prior.values[0] - 1 if self.prior.family in ("gamma", "beta") else 0.0

    def _precisions(self) -> tuple[Floats, Floats]:
        """By component: of a centred score, and of the mean for each item."""
        precision = self.prior.values[0] ** -2 if self.prior.family == "normal" else 0.0
        return precision * self.shrunk, self.weak_levels / WEAK_SD**2 / self.partition.sizes

    def quadratic_bound(self) -> Floats:
        """A diagonal matrix at least as large as the normal parts' information."""
        return np.maximum(*self._precisions())[self.partition.labels]

    def conjugate(self, items: Floats) -> tuple[float, Floats, Floats]:
        """The value, gradient and information of a gamma prior on λ or a beta prior on θ."""
        if self.prior.family == "gamma":
            rates = self.prior.values[1] * np.exp(np.minimum(items, 600))
            return (self.pseudo_wins * items - rates).sum(), self.pseudo_wins - rates, rates
        if self.prior.family == "beta":
            trials, each = sum(self.prior.values) - 2, rates_at(items)
            assert each.hazards is not None and each.stays is not None
            value = (self.pseudo_wins * items - trials * each.hazards).sum()
            expected = trials * each.fires
            return value, self.pseudo_wins - expected, expected * each.stays
        return 0.0, np.zeros(len(items)), np.zeros(len(items))

    def expand(self, parameters: Floats) -> Expansion:
        partition, n_items = self.partition, len(self.partition.labels)
        if self.is_conjugate and len(parameters) == n_items:
            value, gradient, each = self.conjugate(parameters)
            return Expansion(value, gradient, each, lambda v: each * v, lambda _: np.diag(each))
        ties = slice(n_items, n_items + len(self.weak_ties))
        own, level = self._precisions()
        # The normal parts' information is `direct` on the diagonal plus `shared` within components.
        direct, shared = np.zeros(len(parameters)), (level - own) / partition.sizes
        direct[:n_items], direct[ties] = partition.spread(own), self.weak_ties / WEAK_SD**2
        couples = bool(shared.any())

        def normal_product(vector: Floats) -> Floats:
            result = direct * vector
            if couples:
                # Centred twice, or a tight prior would magnify the rounding of the level.
                means = partition.means(vector[:n_items])
                result[:n_items] = partition.centred(vector[:n_items] - partition.spread(means))
                result[:n_items] *= direct[:n_items]
                result[:n_items] += partition.spread(level * means)
            return result

        away = parameters.copy()
        away[ties] -= self.tie_centres
        gradient = -normal_product(away)
        value = float((gradient * away).sum()) / 2
        conjugate_value, conjugate_gradient, curvature = self.conjugate(parameters[:n_items])
        gradient[:n_items] += conjugate_gradient
        separate = direct.copy()
        separate[:n_items] += curvature
        diagonal = separate.copy()
        diagonal[:n_items] += partition.spread(shared)

        def product(vector: Floats) -> Floats:
            if not couples:
                return separate * vector
            result = normal_product(vector)
            result[:n_items] += curvature * vector[:n_items]
            return result

        def information(_: Ints) -> Floats:
            matrix = np.diag(separate)
            if couples:
                matrix[:n_items, :n_items] += partition.together() * shared[partition.labels]
            return matrix

        return Expansion(value + conjugate_value, gradient, diagonal, product, information)
