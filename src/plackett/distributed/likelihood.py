"""The likelihood, and the middle of the sandwich, as sums over shards."""

import operator
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, NoReturn

import numpy as np

from plackett.distributed.stores.store import Store
from plackett.estimation.preparing.part import Part
from plackett.estimation.preparing.scatter import Middle, PartScatter
from plackett.estimation.preparing.units import Units
from plackett.linalg.expansion import Expansion
from plackett.support.types import Floats, Ints


@dataclass(eq=False)
class Shard:
    """One shard's rankings as they are fitted, over the parameters of all the shards."""

    part: Part
    # A worker keeps what it built at the latest point, for the products that follow there.
    _latest: dict[type, tuple[Floats, Expansion]] = field(default_factory=dict)

    def __reduce__(self) -> tuple[Any, ...]:
        return Shard, (self.part,)

    def __sizeof__(self) -> int:
        """What Dask goes by when it places tasks and frees memory."""
        arrays = vars(self.part.arrays).values()
        return sum(array.nbytes for array in arrays if isinstance(array, np.ndarray))

    def expansion(self, point: Floats, middle: Middle | None = None) -> Expansion:
        """Of the likelihood, or of a sandwich's middle."""
        latest = self._latest.get(type(middle))
        if latest is None or not np.array_equal(latest[0], point):
            built = (
                PartScatter(self.part, point).middle(middle)
                if middle
                else self.part.likelihood.expand(point)
            )
            latest = self._latest[type(middle)] = (point, built)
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
            lambda vector: self._sum(_product, point, None, vector),
            lambda groups: self._sum(_information, point, None, groups),
        )

    def by_ranking(self, parameters: Floats) -> NoReturn:
        raise TypeError("the rankings stay in their shards; ShardedScatter sums over them")

    def reweighted(self, weights: Floats) -> NoReturn:
        raise TypeError("the rankings stay in their shards, and cannot be given other weights")


@dataclass(frozen=True, eq=False)
class ShardedScatter:
    """A `Scatter` whose units are the rankings of every shard."""

    store: Store
    point: Floats

    def middle(self, which: Middle) -> Expansion:
        total, nothing = self.store.total, np.zeros(len(self.point))
        return Expansion(
            0.0,
            nothing,
            nothing,
            lambda vector: np.array(total(_product, operator.add, self.point, which, vector)),
            lambda groups: np.array(total(_information, operator.add, self.point, which, groups)),
        )

    def item_totals(self) -> Floats:
        return self.store.total(_item_totals, operator.add, self.point)

    def largest_information(self, direction: Floats, units: Units | None) -> float:
        return self.store.total(_largest_information, max, self.point, direction)


def _weighted_start(shard: Shard) -> Floats:
    return shard.part.arrays.weights.sum() * np.append(1.0, shard.part.likelihood.start())


def _expansion(shard: Shard, point: Floats) -> Floats:
    with np.errstate(all="ignore"):  # A trial point may be absurd; the solver then rejects it.
        here = shard.expansion(point)
    return np.concatenate([[here.value], here.gradient, here.diagonal])


def _product(shard: Shard, point: Floats, middle: Middle | None, vector: Floats) -> Floats:
    return shard.expansion(point, middle).product(np.array(vector))


def _information(shard: Shard, point: Floats, middle: Middle | None, groups: Ints) -> Floats:
    return shard.expansion(point, middle).information(np.array(groups))


def _item_totals(shard: Shard, point: Floats) -> Floats:
    return PartScatter(shard.part, np.array(point)).item_totals()


def _largest_information(shard: Shard, point: Floats, direction: Floats) -> float:
    return PartScatter(shard.part, np.array(point)).largest_information(direction, None)
