"""Each shard's rankings that say something, and the facts about them that choose the model."""

from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_array

from plackett.distributed.reading.census import Numbering, among_all_items, padded_sum
from plackett.distributed.reading.parsing import Parsed
from plackett.estimation.options import FitOptions
from plackett.estimation.preparing.omissions import Omissions, omitted
from plackett.estimation.preparing.units import Units
from plackett.models.davidson.likelihood import observed_tie_sizes
from plackett.rankings import transforms
from plackett.rankings.arrays import RankingArrays
from plackett.rankings.graphs import appearances, components
from plackett.rankings.merging import merged
from plackett.support.types import Floats, Ints


@dataclass(frozen=True, eq=False)
class Sifted:
    omissions: Omissions
    arrays: RankingArrays  # with repeats merged, and ties halved if that was asked
    units: Units
    halved: float = 0.0  # the weight of the ties that were


@dataclass(frozen=True, eq=False)
class Survey:
    omissions: Omissions
    halved: float
    has_ties: bool
    tie_sizes: frozenset[int]
    by_size: Floats  # the weight of the rankings in which so many items take part
    least_weight: float
    appearances: Floats
    membership: Ints  # as `components` gives it

    def __add__(self, other: "Survey") -> "Survey":
        return Survey(
            self.omissions + other.omissions,
            self.halved + other.halved,
            self.has_ties or other.has_ties,
            self.tie_sizes | other.tie_sizes,
            padded_sum(self.by_size, other.by_size),
            min(self.least_weight, other.least_weight),
            self.appearances + other.appearances,
            _joined(self.membership, other.membership),
        )


def sift(shard: Parsed, numbering: Numbering, settings: FitOptions) -> Sifted | None:
    arrays = among_all_items(shard, numbering)
    if arrays is None:
        return None
    dropped, omissions = omitted(arrays, settings)
    if dropped.any():
        arrays = arrays.take(np.flatnonzero(~dropped))
    if len(arrays):
        arrays = merged(arrays)[0]
    if settings.ties != "half" or not arrays.has_ties:
        return Sifted(omissions, arrays, Units(arrays.weights))
    pairs = arrays.with_everything_listed(purpose="--ties half")
    halves, sources, ties = transforms.with_ties_halved(pairs)
    pieces = csr_array((halves.weights / pairs.weights[sources], (sources, np.arange(len(halves)))))
    return Sifted(omissions, halves, Units(pairs.weights, pieces), float(pairs.weights[ties].sum()))


def survey_of(shard: Sifted) -> Survey:
    arrays = shard.arrays
    return Survey(
        shard.omissions,
        shard.halved,
        arrays.has_ties,
        frozenset(observed_tie_sizes(arrays)),
        np.bincount(arrays.full_sizes(), arrays.weights).astype(np.float64),
        float(arrays.weights.min(initial=np.inf)),
        appearances(arrays),
        components(arrays),
    )


def _joined(one: Ints, other: Ints) -> Ints:
    """The components of two sets of rankings together: each item meets one of its own in each."""
    pairs = []
    for membership in (one, other):
        items = np.flatnonzero(membership >= 0)
        delegates = np.zeros(len(membership), np.int64)
        delegates[membership[items]] = items
        pairs.append(np.column_stack([delegates[membership[items]], items]).ravel())
    entries = np.concatenate(pairs)
    return components(RankingArrays.strict(len(one), np.arange(0, len(entries) + 1, 2), entries))
