"""`Timeline`: dated rankings as arrays, in which each entry is a sum of effects."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy.sparse import csr_array

from plackett.rankings.arrays import OPENS, RankingArrays
from plackett.support.types import Floats, Ints
from plackett.terms.effects import Kind


@dataclass(frozen=True, eq=False)
class Visits:
    """Each time at which each effect of one kind takes part, by effect and then by time."""

    owners: Ints
    times: Floats
    weights: Floats  # of the rankings then
    of_members: Ints  # the visit of each stored value of the kind's matrix


@dataclass(frozen=True, eq=False)
class Timeline:
    arrays: RankingArrays  # entry k is item k of these
    times: Floats  # of each ranking
    kinds: tuple[Kind, ...]  # the items first
    matrices: tuple[csr_array, ...]  # (entries, effects) for each kind
    covariate_names: tuple[str, ...]
    covariates: Floats  # (covariates, entries), in their own units

    def __len__(self) -> int:
        return len(self.arrays)

    @cached_property
    def is_pairs(self) -> bool:
        return bool((self.arrays.sizes == 2).all())

    @property
    def has_teams(self) -> bool:
        return bool(self.matrices[0].nnz > self.arrays.n_items)

    @cached_property
    def _dated(self) -> tuple[Floats, Ints]:
        return np.unique(self.times, return_inverse=True)

    @property
    def dates(self) -> Floats:
        return self._dated[0]

    def rankings_of_members(self, kind: int) -> Ints:
        """For each stored value of a kind's matrix."""
        return np.repeat(self.arrays.owners(), np.diff(self.matrices[kind].indptr))

    @cached_property
    def visits(self) -> tuple[Visits, ...]:
        (dates, numbers), found = self._dated, []
        for kind, matrix in enumerate(self.matrices):
            rankings = self.rankings_of_members(kind)
            keys = matrix.indices.astype(np.int64) * len(dates) + numbers[rankings]
            keys, places = np.unique(keys, return_inverse=True)
            weights = np.bincount(places, self.arrays.weights[rankings]).astype(float, copy=False)
            owners, times = (keys // len(dates)).astype(np.int32), dates[keys % len(dates)]
            found.append(Visits(owners, times, weights, places.astype(np.int32)))
        return tuple(found)

    def rearranged(self, arrays: RankingArrays, sources: Ints) -> "Timeline":
        """Other rankings of these entries, each at the time of its source."""
        entries = arrays.entries
        return replace(
            self,
            arrays=arrays.with_entries_apart(),
            times=self.times[sources],
            matrices=tuple(matrix[entries] for matrix in self.matrices),
            covariates=self.covariates[:, entries],
        )

    def take(self, rankings: Ints) -> "Timeline":
        return self.rearranged(self.arrays.take(rankings), rankings)

    def settled(self) -> "Timeline":
        """Without unused effects, and in order of time.

        Rankings of one time are ordered by what they hold. So nothing that is worked out from the
        result depends on the order of the rows, or on rows that were left out.
        """
        kinds, matrices, rng = [], [], np.random.default_rng(0)
        for kind, matrix in zip(self.kinds, self.matrices, strict=True):
            used = np.flatnonzero(np.bincount(matrix.indices, minlength=kind.size))
            if len(used) < kind.size:
                values = tuple([column[at] for at in used.tolist()] for column in kind.values)
                kind, matrix = replace(kind, values=values), matrix[:, used]
            kinds.append(kind)
            matrices.append(matrix)
        arrays, starts = self.arrays, self.arrays.offsets[:-1]
        prints = sum(matrix @ rng.random(matrix.shape[1]) for matrix in matrices)
        prints += np.einsum("c,ce->e", rng.random(len(self.covariates)), self.covariates)
        buckets = np.cumsum(arrays.marks == OPENS)
        places = buckets - np.repeat(buckets[starts], arrays.sizes)
        prints = np.add.reduceat(prints * np.sqrt(2 + places + (arrays.marks > 1) / 2), starts)
        order = np.lexsort((arrays.weights, prints, self.times))
        return replace(self, kinds=tuple(kinds), matrices=tuple(matrices)).take(order)

    def before(self, time: float) -> "Timeline":
        return self.take(np.flatnonzero(self.times < time)).settled()

    def places_in(self, other: "Timeline") -> list[Ints]:
        """For each kind, where the other has each of these effects; −1 if it has not."""
        return [
            np.array([known.get(key, -1) for key in _keys(kind)], np.int64)
            for kind, known in zip(self.kinds, other._places, strict=True)
        ]

    @cached_property
    def _places(self) -> list[dict[tuple[str, ...], int]]:
        return [{key: place for place, key in enumerate(_keys(kind))} for kind in self.kinds]


def _keys(kind: Kind) -> list[tuple[str, ...]]:
    """By text, since one file may hold as numbers what another holds as text."""
    return list(zip(*(map(str, column) for column in kind.values), strict=True))
