"""A gene's level in a cell: how many distinct lower values the cell has. Zeros are at level 0."""

import numpy as np
from scipy.sparse import csr_array

from plackett.nn.kernels import row_levels
from plackett.support.types import Ints


def owners_of(chunk: csr_array) -> Ints:
    """The row of each stored entry."""
    return np.repeat(np.arange(chunk.shape[0]), np.diff(chunk.indptr))


def levels_of(chunk: csr_array) -> Ints:
    """The level of each stored entry, all of which are above zero."""
    levels, _ = row_levels(chunk.indptr, chunk.data)
    sizes = np.diff(chunk.indptr)
    return levels - np.repeat(sizes == chunk.shape[1], sizes)
