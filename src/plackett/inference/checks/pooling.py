"""Several groups' fits, held to equal scores.

Each group keeps its own tie weights, covariates' slopes and, in the geometric models, the level of
each of its components. With features, equal scores means equal coefficients of the features.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NoReturn

import numpy as np
from scipy.sparse import block_diag, coo_array, csr_array, hstack, vstack
from scipy.sparse.csgraph import connected_components
from scipy.sparse.linalg import lsqr

from plackett.estimation.estimate import Estimate
from plackett.estimation.objective import Objective, SolveHints
from plackett.estimation.solvers.newton import Solution, newton
from plackett.linalg.expansion import Expansion, indicator
from plackett.rankings.graphs import Partition
from plackett.support.types import Floats, Ints
from plackett.terms.score_map import plain_map

_MOST_DENSE = 300


@dataclass(frozen=True, eq=False)
class Shared:
    """The unknowns of one group that the hypothesis ties to other groups'."""

    estimate: Estimate
    places: Ints  # where they stand among its unknowns
    keys: Ints  # which item or feature each is, in a numbering that all groups share
    scales: Floats  # an unknown is its scale, which is near 1, times the common value
    components: Ints | None  # those that may move as a whole; None for features


@dataclass(frozen=True, eq=False)
class Hypothesis:
    groups: Sequence[Shared]

    @cached_property
    def keys(self) -> Ints:
        """For each shared unknown of each group in turn, the number of its common value."""
        return np.unique(np.concatenate([g.keys for g in self.groups]), return_inverse=True)[1]

    @cached_property
    def _shifts(self) -> tuple[csr_array, Partition]:
        """A column for each component that may lie apart from the rest, and the pool's components.

        The first of the groups' components in each of the pool's is its anchor, and has no column.
        """
        n_keys = int(self.keys.max()) + 1
        parts = [g.components for g in self.groups if g.components is not None]
        if not parts:
            return csr_array((len(self.keys), 0)), Partition(np.zeros(n_keys, np.int64))
        membership = block_diag([indicator(part) for part in parts], format="csr")
        size = n_keys + membership.shape[1]
        edges = (np.ones(len(self.keys)), (self.keys, n_keys + membership.indices))
        labels = connected_components(csr_array(edges, (size, size)), directed=False)[1]
        anchors = np.unique(labels[n_keys:], return_index=True)[1]
        free = np.delete(np.arange(membership.shape[1]), anchors)
        return membership[:, free], Partition(labels[:n_keys])

    @property
    def design(self) -> csr_array:
        """Independent columns that span what the hypothesis allows of the shared values."""
        return hstack([indicator(self.keys), self._shifts[0]], format="csr")

    @property
    def degrees_of_freedom(self) -> int:
        rows, columns = self.design.shape
        return int(rows - columns)

    def maximum(self) -> Solution:
        """The largest log-likelihood that the hypothesis allows."""
        objectives = [group.estimate.objective for group in self.groups]
        sizes = [len(group.estimate.solution.unknowns) for group in self.groups]
        ends = np.cumsum(sizes)
        places = np.concatenate(
            [g.places + start for g, start in zip(self.groups, ends - sizes, strict=True)]
        )
        scales = np.concatenate([group.scales for group in self.groups])
        has_level, partition = objectives[0].has_level, self._shifts[1]
        common = self.design if has_level else indicator(self.keys)
        common = common.multiply(scales[:, None])
        own = np.delete(np.arange(ends[-1]), places)
        matrix = vstack([common.T @ indicator(places, ends[-1]), indicator(own, ends[-1])]).T
        pooled = _Pooled(objectives, csr_array(matrix), ends[:-1], len(partition.labels))
        least_weight = min(objective.hints.least_weight for objective in objectives)
        hints = SolveHints(pooled.n_parameters <= _MOST_DENSE, least_weight=least_weight)
        identity = plain_map(pooled.n_items, pooled.n_parameters - pooled.n_items)
        objective = Objective(pooled, identity, partition, objectives[0].gauge is None, hints)
        return newton(objective, pooled.start())


@dataclass(frozen=True, eq=False)
class _Pooled:
    """The sum of the groups' objectives, at `matrix` times the parameters."""

    objectives: Sequence[Objective]
    matrix: csr_array
    cuts: Ints
    n_items: int

    @property
    def n_parameters(self) -> int:
        return self.matrix.shape[1]

    def start(self) -> Floats:
        return lsqr(self.matrix, np.concatenate([part.start() for part in self.objectives]))[0]

    def expand(self, parameters: Floats) -> Expansion:
        matrix, objectives = self.matrix, self.objectives
        points = np.split(matrix @ parameters, self.cuts)
        parts = [one.expand(point) for one, point in zip(objectives, points, strict=True)]

        def product(vector: Floats) -> Floats:
            pieces = zip(parts, np.split(matrix @ vector, self.cuts), strict=True)
            return np.concatenate([part.product(piece) for part, piece in pieces]) @ matrix

        def information(_: Ints) -> Floats:
            blocks = [
                coo_array(one.dense(part)) for one, part in zip(objectives, parts, strict=True)
            ]
            return (matrix.T @ block_diag(blocks, format="csr") @ matrix).toarray()

        return Expansion(
            sum(part.value for part in parts),
            np.concatenate([part.gradient for part in parts]) @ matrix,
            np.concatenate([part.diagonal for part in parts]) @ matrix.power(2),
            product,
            information,
        )

    def by_ranking(self, parameters: Floats) -> NoReturn:
        raise TypeError("a pooled likelihood is only maximised")

    def reweighted(self, weights: Floats) -> NoReturn:
        raise TypeError("a pooled likelihood is only maximised")
