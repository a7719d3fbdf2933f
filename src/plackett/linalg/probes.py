"""The diagonal of a matrix that is known only by its products.

The directions of largest variance, which would dominate the noise, are found first and taken
exactly; random signs estimate the rest (the Diag++ of Baston and Nakatsukasa). The spread over the
probes measures the error, and probing goes on until that is small. Small components are probed one
member at a time, all side by side, which is exact where they are independent.
"""

from dataclasses import dataclass

import numpy as np

from plackett.linalg.expansion import Operator
from plackett.rankings.graphs import Partition
from plackett.support.progress import progress
from plackett.support.threads import in_threads
from plackett.support.types import Floats, Ints

AIM = 0.01  # the root mean square relative error of a standard error
_FIRST_RANK, _MOST_RANK, _MOST_BASIS_VALUES = 16, 256, 25_000_000
_BATCH, _LEAST_PROBES, _MOST_PROBES = 8, 24, 512
_GROW_ABOVE = 128  # probes still needed, past which more exact directions are tried
_WORTHWHILE = 0.75  # the share of the noise's variance that they may leave
_SMALL_COMPONENT = 32
_MOST_REPAIRED = 32
_REPAIR_ABOVE = 0.05


@dataclass(frozen=True, eq=False)
class Diagonal:
    values: Floats
    errors: Floats  # of each value's square root, relative


class _Tally:
    """Independent estimates of a diagonal, less its known part."""

    def __init__(self, known: Floats) -> None:
        self.known, self.count = known, 0
        self.total, self.squares = np.zeros((2, len(known)))

    def add(self, samples: Floats) -> None:
        self.total += samples.sum(axis=0)
        self.squares += (samples**2).sum(axis=0)
        self.count += len(samples)

    def diagonal(self) -> Diagonal:
        mean = self.total / self.count
        noise = np.sqrt(np.maximum(self.squares / self.count - mean**2, 0) / (self.count - 1))
        values = np.maximum(self.known + mean, noise)
        return Diagonal(values, noise / np.maximum(2 * values, 1e-300))

    def needed(self) -> float:
        """How many estimates would reach the aim."""
        return self.count * float((self.diagonal().errors ** 2).mean()) / AIM**2


def _signs(rng: np.random.Generator, count: int, size: int) -> Floats:
    return rng.integers(2, size=(count, size), dtype=np.int8) * 2.0 - 1


def _deflated(apply: Operator, known: Floats, rng: np.random.Generator) -> Diagonal:
    """`known` plus the diagonal of a symmetric matrix."""
    size, before = len(known), np.inf
    most_rank = min(_MOST_RANK, size, _MOST_BASIS_VALUES // size)
    basis, images = np.empty((0, size)), np.array(in_threads(apply, _signs(rng, _FIRST_RANK, size)))
    while True:
        new = np.linalg.qr(np.concatenate([basis, images]).T)[0].T[len(basis) :]
        known = known + np.einsum("ki,ki->i", new, in_threads(apply, new))
        basis, tally, seen = np.concatenate([basis, new]), _Tally(known), []
        may_grow = len(basis) + _LEAST_PROBES <= most_rank
        while tally.count < _LEAST_PROBES or tally.count < min(tally.needed(), _MOST_PROBES):
            # Along a chain, a few more exact directions do what thousands of probes would.
            first_look = may_grow and tally.count == _LEAST_PROBES
            if first_look and _GROW_ABOVE < tally.needed() < _WORTHWHILE * before:
                break
            probes = _signs(rng, _BATCH, size)
            images = np.array(in_threads(apply, probes))
            images -= (images @ basis.T) @ basis
            tally.add(probes * images)
            seen += [images] * (may_grow and tally.count <= _LEAST_PROBES)
        else:
            return tally.diagonal()
        before, images = tally.needed(), np.concatenate(seen)


def _side_by_side(apply: Operator, components: Ints, rng: np.random.Generator) -> Diagonal:
    """Each probe holds one member of every component, so only other components add noise."""
    order, size = np.argsort(components, kind="stable"), len(components)
    seats = np.empty(size, np.int64)
    seats[order] = np.arange(size) - np.searchsorted(components[order], components[order])
    n_seats, tally = int(seats.max()) + 1, _Tally(np.zeros(size))
    while tally.count < 2 or tally.count < min(tally.needed(), _MOST_PROBES // n_seats):
        probes = _signs(rng, 1, size) * (seats == np.arange(n_seats)[:, None])
        tally.add((probes * in_threads(apply, probes)).sum(axis=0, keepdims=True))
    return tally.diagonal()


def estimated_diagonal(
    apply: Operator, scale: Floats, partition: Partition, exact: Ints, near: Operator
) -> Diagonal:
    """The diagonal of a positive semi-definite matrix A, taken exactly at the given indices.

    `exact` holds at least every index past the partition's items. With S = diag(scale), S A S
    should have a diagonal of about one size. `near` multiplies by a cheap matrix of unit diagonal
    that resembles S A S; only their difference is probed.
    """
    size, rng = len(scale), np.random.default_rng(0)
    is_small = partition.sizes[partition.labels] <= _SMALL_COMPONENT
    small, large = np.flatnonzero(is_small), np.flatnonzero(~is_small)
    values, errors = np.zeros((2, size))
    with progress("Standard errors") as advance:

        def among(items: Ints, less: Operator | None) -> Operator:
            def product(vector: Floats) -> Floats:
                whole = np.zeros(size)
                whole[items] = vector
                image = scale * apply(scale * whole)
                advance()
                return (image if less is None else image - less(whole))[items]

            return product

        def entry(index: int) -> float:
            return float(apply(1.0 * (np.arange(size) == index))[index])

        if len(large):
            found = _deflated(among(large, near), np.ones(len(large)), rng)
            values[large], errors[large] = found.values, found.errors
        if len(small):
            found = _side_by_side(among(small, None), partition.labels[small], rng)
            values[small], errors[small] = found.values, found.errors
        values /= scale**2
        worst = np.argsort(-errors)[:_MOST_REPAIRED]
        chosen = np.union1d(exact, worst[errors[worst] > _REPAIR_ABOVE])
        values[chosen], errors[chosen] = in_threads(entry, chosen), 0
    return Diagonal(values.clip(min=0), errors)
