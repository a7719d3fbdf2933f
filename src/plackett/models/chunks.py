"""Fixed chunks of rankings, one for each call of a kernel."""

from itertools import pairwise

import numpy as np

from plackett.rankings.arrays import RankingArrays

_LEAST_COST = 100_000  # about 0.3 ms of work, which pays for waking a thread
_MOST_CHUNKS = 32
_COST_PER_ITEM = 8  # each chunk sums into arrays of its own, as long as the items


def chunks_of(arrays: RankingArrays, *, cost_per_entry: float = 1) -> list[tuple[int, int]]:
    """Spans of rankings with about equal entries. They depend on the data, never on the threads."""
    total = len(arrays.entries)
    affordable = total * cost_per_entry / max(_LEAST_COST, _COST_PER_ITEM * arrays.n_items)
    if affordable < 2:
        return [(0, len(arrays))]
    count = min(_MOST_CHUNKS, 2 ** int(np.log2(affordable)))
    inner = np.searchsorted(arrays.offsets, np.arange(1, count) * total // count)
    return list(pairwise(sorted({0, *inner.tolist(), len(arrays)})))
