"""The diagonal of a matrix that is known only by its products.

Random signs estimate it. Their spread measures the error, and probing goes on until that is small.
Where a few directions make most of the noise, they are found and taken exactly (the Diag++ of
Baston and Nakatsukasa). Small components are probed one member at a time, all side by side, which
is exact where they are independent.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import TypeAlias

import numpy as np

from plackett.linalg.blocks import WIDTH, by_column, in_blocks
from plackett.linalg.expansion import Operator, generator
from plackett.rankings.graphs import Partition
from plackett.support.progress import progress
from plackett.support.threads import in_threads
from plackett.support.types import Floats, Ints

AIM = 0.01  # the root mean square relative error of a standard error
_AIM_FOR_EACH = 0.04  # but for the few that can be repaired
_MOST_REPAIRED = 32
_MOST_RANK, _MOST_BASIS_VALUES = 256, 25_000_000
_ENOUGH_TO_JUDGE, _CAUTION = 24, 4  # fewer probes must be this many times what seems needed
_MOST_PROBES, _MOST_CHEAP_PROBES, _CHEAP_VALUES = 512, 4096, 20_000_000
_GROW_ABOVE = 64  # probes still needed, past which more exact directions are tried
_WORTHWHILE = 0.8  # the share of the noise's variance that they may leave
_SMALL_COMPONENT = 32

Floor: TypeAlias = Floats | float


@dataclass(frozen=True, eq=False)
class Diagonal:
    values: Floats
    errors: Floats  # of each value's square root, relative

    @classmethod
    def of(cls, values: Floats, noise: Floats) -> "Diagonal":
        """From the values' own standard errors."""
        values = np.maximum(values, noise)
        return cls(values, noise / np.maximum(2 * values, 1e-300))

    @property
    def noise(self) -> Floats:
        return 2 * self.values * self.errors

    def at_least(self, floor: Floor) -> "Diagonal":
        """The error of a value far below its floor does not matter."""
        noise = self.noise
        return Diagonal.of(
            np.maximum(self.values, floor), noise * (self.values + 3 * noise >= floor)
        )

    def repaired(self, exact: Ints, entries: Callable[[Ints], Floats]) -> "Diagonal":
        """With exact entries at these indices, and at the least sure."""
        values, errors = self.values.copy(), self.errors.copy()
        worst = np.argsort(-errors)[:_MOST_REPAIRED]
        chosen = np.union1d(exact, worst[errors[worst] > _AIM_FOR_EACH])
        if len(chosen):
            values[chosen], errors[chosen] = entries(chosen), 0
        return Diagonal(values.clip(min=0), errors)


class _Tally:
    """Independent estimates of a diagonal, less its known part.

    A value that is below its `floor` will be replaced by that, and is judged beside it.
    """

    def __init__(self, known: Floats, floor: Floor, most: int) -> None:
        self.known, self.floor, self.most, self.count, self.needed = known, floor, most, 0, np.inf
        self.total, self.squares = np.zeros((2, len(known)))

    def add(self, samples: Floats) -> None:
        """Take a column for each estimate, and judge how many would reach the aims."""
        self.total += np.einsum("ik->i", samples)
        self.squares += np.einsum("ik,ik->i", samples, samples)
        self.count += samples.shape[1]
        if self.count > 1:
            errors = self.diagonal().at_least(self.floor).errors ** 2
            spared = min(_MOST_REPAIRED, len(samples) - 1)
            worst = -np.partition(-errors, spared)[spared]
            self.needed = self.count * max(errors.mean() / AIM**2, worst / _AIM_FOR_EACH**2)

    def diagonal(self) -> Diagonal:
        mean = self.total / self.count
        noise = np.sqrt(np.maximum(self.squares / self.count - mean**2, 0) / (self.count - 1))
        return Diagonal.of(self.known + mean, noise)

    @property
    def is_done(self) -> bool:
        caution = 1 if self.count >= _ENOUGH_TO_JUDGE else _CAUTION
        return self.count >= min(caution * self.needed, self.most)


def _signs(rng: np.random.Generator, size: int, count: int) -> Floats:
    return rng.integers(2, size=(size, count), dtype=np.int8) * 2.0 - 1


def _affordable(size: int) -> int:
    return int(np.clip(_CHEAP_VALUES // size, _MOST_PROBES, _MOST_CHEAP_PROBES))


def probed(
    apply: Operator,
    size: int,
    lift: Operator,
    known: Floats,
    floor: Floor = 0.0,
    *,
    batch: int = WIDTH,
) -> Diagonal:
    """`known` plus the diagonal of T A Tᵀ, for a symmetric A of this size.

    `apply` multiplies a block by A, and `lift` by T.
    """
    rng, basis, before = generator(1), np.empty((size, 0)), np.inf
    most_rank = min(_MOST_RANK, size, _MOST_BASIS_VALUES // size)
    while True:
        tally, seen, rank = _Tally(known, floor, _affordable(len(known))), [], basis.shape[1]
        look = WIDTH * (1 + rank // 64)
        while not tally.is_done:
            # Along a chain, a few more exact directions do what thousands of probes would.
            may_grow = tally.count == look and rank + look <= most_rank
            if may_grow and _GROW_ABOVE < tally.needed < _WORTHWHILE * before:
                break
            probes = _signs(rng, size, batch)
            images = apply(probes)
            if rank:
                images = images - basis @ (basis.T @ images)
            tally.add(lift(probes) * lift(images))
            seen += [images] * (tally.count <= look)
        else:
            return tally.diagonal()
        before, new = tally.needed, np.linalg.qr(np.hstack(seen))[0]
        if rank:  # The images may be little more than rounding.
            new = np.linalg.qr(new - basis @ (basis.T @ new))[0]
        known = known + in_blocks(lambda q: lift(q) * lift(apply(q)), new).sum(axis=1)
        basis = np.hstack([basis, new])


def drawn(squares: Operator, size: int, known: Floats, floor: Floor) -> Diagonal:
    """`known` plus the trace of each of many quadratic forms in `size` variables.

    `squares` gives their values at each column of a block. Where random signs would take nearly as
    many columns as there are variables, each variable has its own, which is exact.
    """
    rng, tally = generator(1), _Tally(known, floor, _affordable(len(known)))
    while size > (4 * WIDTH if not tally.count else 1.5 * min(tally.needed, tally.most)):
        tally.add(squares(_signs(rng, size, WIDTH)))
        if tally.is_done:
            return tally.diagonal()
    for start in range(0, size, WIDTH):
        known = known + squares(np.eye(size, min(WIDTH, size - start), -start)).sum(axis=1)
    return Diagonal.of(known, np.zeros(len(known)))


def seats(groups: Ints) -> Ints:
    """Each member's number within its group."""
    order, found = np.argsort(groups, kind="stable"), np.empty(len(groups), np.int64)
    found[order] = np.arange(len(groups)) - np.searchsorted(groups[order], groups[order])
    return found


def _side_by_side(apply: Operator, components: Ints, known: Floats) -> Diagonal:
    """Each probe holds one member of every component, so only other components add noise."""
    seated, size, rng = seats(components), len(known), generator(1)
    n_seats = int(seated.max()) + 1
    tally = _Tally(known, 0.0, _MOST_PROBES // n_seats)
    while not tally.is_done:
        probes = _signs(rng, size, 1) * (seated[:, None] == np.arange(n_seats))
        tally.add((probes * apply(probes)).sum(axis=1, keepdims=True))
    return tally.diagonal()


def estimated_diagonal(
    apply: Operator,
    scale: Floats,
    partition: Partition,
    exact: Ints,
    near: Operator,
    known: Floats | None = None,
    floor: Floor = 0.0,
) -> Diagonal:
    """Any `known` plus the diagonal of a positive semi-definite A, exact at the given indices.

    `exact` holds at least every index past the partition's items. With S = diag(scale), S A S
    should have a diagonal of about one size. `near` multiplies by a cheap matrix of unit diagonal
    that resembles S A S; only their difference is probed.
    """
    size = len(scale)
    is_small = partition.sizes[partition.labels] <= _SMALL_COMPONENT
    small, large = np.flatnonzero(is_small), np.flatnonzero(~is_small)
    known = np.zeros(size) if known is None else known
    values, errors = known * scale**2, np.zeros(size)
    with progress("Standard errors") as advance:

        def among(items: Ints, less: Operator | None) -> Operator:
            def product(vector: Floats) -> Floats:
                whole = np.zeros(size)
                whole[items] = vector
                image = scale * apply(scale * whole)
                advance()
                return (image if less is None else image - less(whole))[items]

            return by_column(product)

        def entries(indices: Ints) -> Floats:
            found = in_threads(lambda at: apply(1.0 * (np.arange(size) == at))[at], indices)
            return known[indices] + np.array(found)

        if len(large):
            start, least = values[large] + 1, (floor * scale**2)[large]
            found = probed(among(large, near), len(large), lambda x: x, start, least, batch=4)
            values[large], errors[large] = found.values, found.errors
        if len(small):
            found = _side_by_side(among(small, None), partition.labels[small], values[small])
            values[small], errors[small] = found.values, found.errors
        return Diagonal(values / scale**2, errors).repaired(exact, entries)
