"""The graph of who beat whom across shards. Each sends its own, with its cycles contracted."""

from copy import copy

import numpy as np

from plackett.distributed.likelihood import Part
from plackett.distributed.store import Store
from plackett.models.existence import Reach, reach_of

_SAMPLE_PER_ITEM, _LEAST_SAMPLE = 32, 2000


def reach_across(store: Store, n_items: int, n_shards: int) -> Reach:
    """The first rankings of each shard usually connect everything, which spares the rest."""
    sample = max(_SAMPLE_PER_ITEM * n_items // n_shards, _LEAST_SAMPLE)
    reach = store.total(_reach_of, _joined, sample)
    return copy(reach if reach.is_whole else store.total(_reach_of, _joined, None))


def _reach_of(part: Part, entries: int | None) -> Reach:
    arrays = part.problem.arrays
    if entries is not None:
        arrays = arrays.span(0, int(np.searchsorted(arrays.offsets[:-1], entries)))
    return reach_of(arrays, grounded=part.problem.model.has_level)


def _joined(one: Reach, other: Reach) -> Reach:
    if one.is_whole or other.is_whole:
        return one if one.is_whole else other
    # Each of the other's groups is a junction, tied both ways to its members.
    nodes = np.arange(len(other.groups))
    junctions = len(nodes) + other.groups
    sources, targets = (len(nodes) + ends for ends in other.between)
    both = copy(one)
    both.add([(nodes, junctions), (junctions, nodes), (sources, targets)])
    return both
