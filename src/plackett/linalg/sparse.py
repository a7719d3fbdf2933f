"""A sparse direct solve, as the preconditioner for graphs as badly connected as a chain."""

import numpy as np
from scipy.sparse import csr_array, diags_array

from plackett.linalg.conjugate_gradients import LEAST_CURVATURE
from plackett.linalg.expansion import Operator
from plackett.support.types import Floats

_MOST_ENVELOPE = 2e7


def chain_preconditioner(links: csr_array, diagonal: Floats, grounding: Floats) -> Operator:
    """A sparse direct solve with the Laplacian of the links, which is exact for pairs.

    Where its factor would fill in, only a heaviest spanning tree is kept, beside the whole
    diagonal: that is still exact along chains, and is the diagonal method inside dense clumps.
    """
    from scipy.sparse.csgraph import minimum_spanning_tree, reverse_cuthill_mckee
    from scipy.sparse.linalg import splu

    n_items = links.shape[0]
    places = np.argsort(reverse_cuthill_mckee(links, symmetric_mode=True))
    rows, columns = links.nonzero()
    widths = np.zeros(n_items, np.int64)
    np.maximum.at(widths, rows, places[rows] - places[columns])
    degrees = links.sum(axis=1)
    if widths.sum() > _MOST_ENVELOPE:
        tree = -minimum_spanning_tree(-links)
        links = tree + tree.T
    own = degrees * (1 + 1e-13) + np.maximum(grounding[:n_items], 0) + LEAST_CURVATURE
    matrix = (diags_array(own) - links).tocsc()
    factor = splu(matrix, "MMD_AT_PLUS_A", diag_pivot_thresh=0, options={"SymmetricMode": True})
    return lambda r: np.concatenate([factor.solve(r[:n_items]), r[n_items:] / diagonal[n_items:]])
