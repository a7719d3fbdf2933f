"""Gaussian elimination of a sparse information matrix S, for as long as it stays cheap.

Unknowns with few neighbours go first. Those that are left, the core, have a Schur complement: a
small one is factorised densely, and a large one is only scaled by its diagonal. The result is a map
T for which TᵀST is the identity outside a large core. So S⁻¹ = T (TᵀST)⁻¹ Tᵀ, and the diagonal of
TTᵀ, which Takahashi's recursion gives, is that of S⁻¹ exactly if no large core is left.

S is held as the weights between unknowns and each row's total. A pivot is then a sum of weights,
which loses no digits, and is exactly 0 at the end of a component that S does not see moving.
"""

from contextlib import suppress
from dataclasses import dataclass

import numpy as np
from numpy import uint64
from scipy.sparse import csr_array, diags_array, hstack, vstack
from scipy.sparse.csgraph import reverse_cuthill_mckee

from plackett.linalg.blocks import fields, multiplier, solved_together, substituted
from plackett.linalg.dense import Cholesky, UnresolvedError
from plackett.linalg.expansion import Operator
from plackett.rankings.graphs import Partition
from plackett.support.compiled import kernel
from plackett.support.errors import PlackettError
from plackett.support.types import Floats, Ints

MOST_DENSE_CORE = 2000
_MOST_SIGNED_CORE = 5000  # Teammates have negative weights, under which probes converge slowly.
_CHEAP_DEGREE = 48  # up to which elimination pays even if a large core is left
_WORK_PER_WEIGHT, _LEAST_WORK = 100, 1e8  # in the squares of the degrees eliminated
_FILL_PER_WEIGHT, _LEAST_FILL = 2, 10_000_000
_MOST_PRODUCTS = 3000


@kernel
def _eliminate(
    matrix: tuple[Ints, Ints, Floats],
    factor: tuple[Ints, Ints, Ints, Floats, Floats],
    lists: tuple[Ints, Ints, Ints],
    totals: Floats,
    steps: Ints,
    waiting: Ints,
    done: int,
    most: int,
) -> int:
    """Eliminate each waiting unknown that has at most `most` neighbours; count all so far.

    An unknown's weights are its own and those that earlier steps left it, which `lists` chains
    together. `steps` is −1 until it is eliminated.
    """
    offsets, neighbours, weights = matrix
    order, starts, rows, shares, pivots = factor
    heads, following, owners = lists
    slots = np.full(len(steps), -1, np.int32)
    for node in waiting:
        first, count = starts[done], 0
        if first + most >= len(rows):
            break
        others, values, scale = neighbours, weights, 1.0
        start, stop, link = offsets[node], offsets[node + 1], heads[node]
        while True:
            for at in range(uint64(start), uint64(stop)):
                other = uint64(others[at])
                if slots[other] >= 0:
                    shares[uint64(first + slots[other])] += scale * values[at]
                elif steps[other] < 0 and others[at] != node:
                    rows[first + count], shares[first + count] = others[at], scale * values[at]
                    slots[other] = count
                    count += 1
                    if count > most:
                        break
            if link < 0 or count > most:
                break
            step = owners[link]
            others, values, scale = rows, shares, shares[link] * pivots[step]
            start, stop, link = starts[step], starts[step + 1], following[link]
        pivot = totals[node]
        for at in range(first, first + count):
            slots[rows[at]] = -1
            pivot += shares[at]
        if count > most:
            continue
        for at in range(first, first + count):
            shares[at] /= pivot
            totals[rows[at]] += shares[at] * totals[node]
            following[at], heads[rows[at]], owners[at] = heads[rows[at]], at, done
        order[done], pivots[done], steps[node], starts[done + 1] = node, pivot, done, first + count
        done += 1
    return done


@kernel
def _invert(
    order: Ints,
    starts: Ints,
    rows: Ints,
    shares: Floats,
    places: Ints,
    core: Floats,
    variances: Floats,
) -> None:
    """Add to each eliminated unknown's own variance what it takes from its neighbours.

    An unknown's place is its step, or −1 − its row in the core, whose covariance may be left empty.
    Covariances are needed, and found, only between neighbours.
    """
    covariances, slots = np.zeros(len(rows)), np.full(len(places), -1, np.int32)
    for step in range(len(order) - 1, -1, -1):
        first, last = starts[step], starts[step + 1]
        for at in range(first, last):
            slots[rows[at]] = at
        for at in range(first, last):
            place, share = places[rows[at]], shares[at]
            total = share * variances[rows[at]]
            if place >= 0:
                for between in range(uint64(starts[place]), uint64(starts[place + 1])):
                    slot = slots[uint64(rows[between])]
                    if slot >= 0:
                        total += shares[uint64(slot)] * covariances[between]
                        covariances[uint64(slot)] += share * covariances[between]
            elif len(core):
                for slot in range(first, last):
                    if slot != at and places[rows[slot]] < 0:
                        total += shares[slot] * core[-1 - place, -1 - places[rows[slot]]]
            covariances[at] += total
        for at in range(first, last):
            slots[rows[at]] = -1
            variances[order[step]] += shares[at] * covariances[at]


def _eliminated(weights: csr_array, totals: Floats, dense: int) -> tuple[Ints, csr_array, Floats]:
    """The unknowns in the order of their elimination, their neighbours' shares, and the pivots."""
    size, room = len(totals), _FILL_PER_WEIGHT * weights.nnz + _LEAST_FILL
    matrix = fields(weights)
    order, starts, pivots = np.empty(size, np.int64), np.zeros(size + 1, np.int64), np.empty(size)
    rows, shares = np.empty(room, np.int32), np.empty(room)
    lists = np.full(size, -1, np.int32), np.empty(room, np.int32), np.empty(room, np.int32)
    factor, steps, totals = (
        (order, starts, rows, shares, pivots),
        np.full(size, -1, np.int32),
        +totals,
    )
    waiting = np.argsort(np.diff(weights.indptr), kind="stable")
    allowed, done, cheap, most = _WORK_PER_WEIGHT * weights.nnz + _LEAST_WORK, 0, 0, 2
    while len(waiting):
        before, done = done, _eliminate(matrix, factor, lists, totals, steps, waiting, done, most)
        allowed -= float(np.square(np.diff(starts[before : done + 1])).sum())
        cheap, waiting = done if most <= _CHEAP_DEGREE else cheap, waiting[steps[waiting] < 0]
        if 10 * (done - before) < len(waiting):  # Else there may be as many more of this degree.
            most += 1 + most // 3
        if most > _CHEAP_DEGREE and len(waiting) <= MOST_DENSE_CORE:
            break
        if most > _CHEAP_DEGREE and (len(waiting) - MOST_DENSE_CORE / 2) * most**2 / 3 > allowed:
            done = done if len(waiting) <= dense else cheap
            break
    kept = shares[: starts[done]].copy(), rows[: starts[done]].copy(), starts[: done + 1]
    return order[:done], csr_array(kept, (done, size)), pivots[:done]


@dataclass(frozen=True, eq=False)
class Elimination:
    """Its methods take blocks."""

    order: Ints
    shares: csr_array
    scales: Floats  # of each unknown: the pivot, or the core's diagonal, to the power of −½
    core: Ints
    root: Floats | None  # of the inverse of a small core, once scaled
    schur: Operator | None  # multiplication by a large core, once scaled

    @classmethod
    def of(cls, weights: csr_array, totals: Floats, components: Partition) -> "Elimination":
        """S has `-weights` off its diagonal, and rows that sum to `totals`.

        Where they sum to 0 throughout a connected component, S⁻¹ is right only for gaps.
        """
        most = _MOST_SIGNED_CORE if weights.data.min(initial=0) < 0 else MOST_DENSE_CORE
        order, shares, pivots = _eliminated(weights, totals, most)
        labels, is_flat = components.labels, components.sums(np.abs(totals)) == 0
        # Neighbours lie together in the core, and so in the cache.
        core = reverse_cuthill_mckee(weights, symmetric_mode=True).astype(np.int64)
        core = core[~np.isin(core, order)]
        is_last = (np.diff(shares.indptr) == 0) & is_flat[labels[order]]
        if not (pivots[~is_last] > 0).all():
            raise UnresolvedError
        passed = diags_array(np.sqrt(pivots), format="csr") @ shares[:, core]
        own, scales = (weights.sum(axis=1) + totals)[core], np.zeros(len(totals))
        diagonal = own - passed.power(2).sum(axis=0)
        if not (diagonal > 1e-10 * own).all():
            raise UnresolvedError
        scales[order[~is_last]], scales[core] = pivots[~is_last] ** -0.5, diagonal**-0.5
        direct = diags_array(own, format="csr") - weights[core][:, core]
        direct.data *= np.repeat(scales[core], np.diff(direct.indptr))
        for matrix in (direct, passed):
            matrix.data *= scales[core][matrix.indices]
        # A flat direction is given a curvature of 1, which changes no gap.
        heights = diagonal / np.bincount(labels[core], diagonal)[labels[core]]
        groups = np.unique(labels[core], return_inverse=True)[1]
        flat = csr_array(
            (np.sqrt(heights) * is_flat[labels[core]], (groups, np.arange(len(core)))),
            (groups.max(initial=0) + 1, len(core)),
        )
        if len(core) <= most:
            dense = (direct - passed.T @ passed + flat.T @ flat).toarray()
            return cls(order, shares, scales, core, inverse_root(dense), None)
        passed = passed[np.argsort(np.append(passed.indices, 0)[passed.indptr[:-1]], kind="stable")]
        down = vstack([passed, flat], format="csr")
        up = hstack([-passed.T, flat.T], format="csr")
        within, there, back = multiplier(direct), multiplier(down), multiplier(up)
        return cls(order, shares, scales, core, None, lambda x: within(x) + back(there(x)))

    def lift(self, block: Floats) -> Floats:
        """T times the block."""
        if self.root is not None:
            block = block.copy()
            block[self.core] = self.root @ block[self.core]
        return substituted(self.order, self.shares, self.scales[:, None] * block, backwards=True)

    def lower(self, block: Floats) -> Floats:
        """Tᵀ times the block."""
        block = self.scales[:, None] * substituted(self.order, self.shares, block, backwards=False)
        if self.root is not None:
            block[self.core] = self.root.T @ block[self.core]
        return block

    def solve_core(self, block: Floats, tolerance: float) -> Floats:
        """(TᵀST)⁻¹ times a block that has a row for each unknown of the core."""
        if self.schur is None:
            return block
        solution = solved_together(self.schur, block, tolerance, _MOST_PRODUCTS)
        if solution is None:
            raise UnresolvedError
        return solution

    def solve(self, block: Floats, tolerance: float) -> Floats:
        lowered = self.lower(block)
        lowered[self.core] = self.solve_core(lowered[self.core], tolerance)
        return self.lift(lowered)

    def variances(self, sums: csr_array) -> Floats:
        """The diagonal of A TTᵀ Aᵀ. Any two unknowns in a row of A must have a weight between them.

        Each sum is taken for one more unknown, which was eliminated before all the others.
        """
        size, count = len(self.scales), sums.shape[0]
        variances, covariance = np.append(self.scales**2, np.zeros(count)), np.empty((0, 0))
        if self.root is not None:
            root = self.scales[self.core, None] * self.root
            covariance = root @ root.T
            variances[self.core] = np.diag(covariance)
        order, places = np.append(size + np.arange(count), self.order), np.empty(size + count, int)
        places[order], places[self.core] = np.arange(len(order)), -1 - np.arange(len(self.core))
        _invert(order, *fields(vstack([sums, self.shares], "csr")), places, covariance, variances)
        return variances[size:]


def inverse_root(matrix: Floats) -> Floats:
    """R with R Rᵀ the inverse of a dense matrix, which may be empty."""
    if not len(matrix):
        return matrix
    with suppress(PlackettError):
        if (cholesky := Cholesky.of(matrix, None)).is_resolved:
            return cholesky.root()
    raise UnresolvedError
