"""A gene's level in a cell: how many distinct lower values the cell has. Zeros are at level 0."""

import numpy as np
from scipy.sparse import csr_array

from plackett.support.types import Ints


def owners_of(chunk: csr_array) -> Ints:
    """The row of each stored entry."""
    return np.repeat(np.arange(chunk.shape[0]), np.diff(chunk.indptr))


def levels_of(chunk: csr_array) -> Ints:
    """The level of each stored entry, all of which are above zero."""
    cells, values = owners_of(chunk), chunk.data
    highest = values.max(initial=0)
    if highest <= 2 * chunk.shape[1] and (values == np.floor(values)).all():
        counts = values.astype(np.intp)
        seen = np.zeros((chunk.shape[0], int(highest) + 1), np.int32)
        seen[cells, counts] = 1
        levels = seen.cumsum(1, out=seen)[cells, counts]
    else:
        order = np.lexsort((values, cells))
        rises = np.cumsum(np.diff(values[order], prepend=0) != 0)
        levels = np.empty(len(values), np.int32)
        levels[order] = rises - rises[chunk.indptr[cells]] + 1
    return levels - (np.diff(chunk.indptr) == chunk.shape[1])[cells]
