"""The likelihood, and the middle of the sandwich, as sums over shards."""

import operator
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import Any, NoReturn

import numpy as np

from plackett.distributed.store import Store
from plackett.estimation.preparing.part import Problem
from plackett.estimation.preparing.units import Units
from plackett.inference.covariance.sandwich import UnitGradients
from plackett.models.protocol import Expansion
from plackett.support.types import Floats, Ints


@dataclass(eq=False)
class Part:
    """One shard's rankings as they are fitted, over the parameters of all the shards."""

    problem: Problem
    units: Units
    # A worker keeps what it built at the latest point, for the products that follow there.
    _latest: dict[str, tuple[Floats, Any]] = field(default_factory=dict)

    def __reduce__(self) -> tuple[Any, ...]:
        return Part, (self.problem, self.units)

    def __sizeof__(self) -> int:
        """What Dask goes by when it places tasks and frees memory."""
        arrays = vars(self.problem.arrays).values()
        return sum(array.nbytes for array in arrays if isinstance(array, np.ndarray))

    def expansion(self, point: Floats) -> Expansion:
        return self._kept("expansion", point, lambda: self.problem.likelihood.expand(point))

    def gradients(self, point: Floats) -> UnitGradients:
        def build() -> UnitGradients:
            return UnitGradients.of(self.problem.likelihood.by_ranking(point), self.units)

        return self._kept("gradients", point, build)

    def _kept(self, kind: str, point: Floats, build: Callable[[], Any]) -> Any:
        latest = self._latest.get(kind)
        if latest is None or not np.array_equal(latest[0], point):
            latest = self._latest[kind] = (point, build())
        return latest[1]


@dataclass(frozen=True, eq=False)
class ShardedLikelihood:
    """A pass sends each shard the point and a vector, and adds up the vectors that come back."""

    store: Store
    n_items: int
    n_parameters: int

    def _sum(self, work: Callable[..., Floats], *arguments: Any) -> Floats:
        return np.array(self.store.total(work, operator.add, *arguments))

    def start(self) -> Floats:
        total = self._sum(_weighted_start)
        return total[1:] / total[0]

    def expand(self, parameters: Floats) -> Expansion:
        point = np.array(parameters, np.float64)
        total = self._sum(_expansion, point)
        gradient, diagonal = total[1:].reshape(2, -1)
        return Expansion(
            float(total[0]),
            gradient,
            diagonal,
            lambda vector: self._sum(_product, point, vector),
            lambda groups: self._sum(_information, point, groups),
        )

    def unbroken_value(self, parameters: Floats) -> float:
        """The log-likelihood of the whole rankings, where their pairs were fitted."""
        return float(self._sum(_unbroken_value, parameters))

    def by_ranking(self, parameters: Floats) -> NoReturn:
        raise TypeError("the rankings stay in their shards; ShardedMeat sums over them")

    def reweighted(self, weights: Floats) -> NoReturn:
        raise TypeError("the rankings stay in their shards, and cannot be given other weights")


@dataclass(frozen=True, eq=False)
class ShardedMeat:
    """Σ w g gᵀ over the rankings of every shard."""

    store: Store
    point: Floats

    def product(self, vector: Floats) -> Floats:
        return self.store.total(_meat_product, operator.add, self.point, vector)

    def dense(self) -> Floats:
        return self.store.total(_dense_meat, operator.add, self.point)


def _weighted_start(part: Part) -> Floats:
    return part.problem.arrays.weights.sum() * np.append(1.0, part.problem.likelihood.start())


def _expansion(part: Part, point: Floats) -> Floats:
    with np.errstate(all="ignore"):  # A trial point may be absurd; the solver then rejects it.
        here = part.expansion(point)
    return np.concatenate([[here.value], here.gradient, here.diagonal])


def _product(part: Part, point: Floats, vector: Floats) -> Floats:
    return part.expansion(point).product(np.array(vector))


def _information(part: Part, point: Floats, groups: Ints) -> Floats:
    return part.expansion(point).information(np.array(groups))


def _unbroken_value(part: Part, point: Floats) -> Any:
    return replace(part.problem, breaks_fully=False).likelihood.expand(np.array(point)).value


def _meat_product(part: Part, point: Floats, vector: Floats) -> Floats:
    return part.gradients(point).product(vector)


def _dense_meat(part: Part, point: Floats) -> Floats:
    return part.gradients(point).dense()
