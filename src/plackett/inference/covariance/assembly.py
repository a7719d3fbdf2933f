"""The items' information as a sparse matrix, from any likelihood's products.

Were each entry an item of its own, the information would have a block for each ranking. Its product
with a 1 at one place of every ranking is then a column of every block. Nothing is taken on trust:
the matrix is used only if it multiplies as the objective does.
"""

from dataclasses import replace
from itertools import pairwise

import numpy as np
from scipy.sparse import csr_array, triu

from plackett.estimation.objective import Objective
from plackett.estimation.preparing.part import Part
from plackett.linalg.expansion import Expansion, generator
from plackett.support.threads import in_threads
from plackett.support.types import Floats, Ints

_MOST_PAIRS = 20_000_000
_CHUNK = 500_000  # pairs
_ROUNDING, _AGREEMENT = 1e-12, 1e-9  # as shares of the diagonal


def sparse_information(
    objective: Objective, unknowns: Floats, here: Expansion, part: Part
) -> tuple[csr_array, Floats] | None:
    """The weights between items, and each row's total; None if they are too many, or not all.

    The other unknowns are held still. With a gauge, the matrix is right only for gaps.
    """
    arrays, n_items, gauge = part.arrays, part.n_items, objective.gauge
    pairs = arrays.sizes * (arrays.sizes - 1) // 2
    if not objective.score_map.is_identity or arrays.unlisted.any() or pairs.sum() > _MOST_PAIRS:
        return None
    if len(part.item_arrays.entries) != len(arrays.entries):  # An entry is not simply an item.
        return None
    scores, ties = part.entry_scores(unknowns), unknowns[n_items:][: len(part.tie_sizes)]
    # A chunk takes a pass for each place of its longest ranking, so like sizes go together.
    order = np.argsort(arrays.sizes, kind="stable")
    kinds = np.cumsum(pairs[order]) // _CHUNK + np.log2(arrays.sizes[order]).astype(int)
    edges = [0, *np.flatnonzero(np.diff(kinds)) + 1, len(order)]
    chunks = [order[start:stop] for start, stop in pairwise(edges)]
    found = in_threads(lambda rankings: _couplings(part, rankings, scores, ties), chunks)
    above, below, values = map(np.concatenate, zip(*found, strict=True))
    half, shift = csr_array((values, (above, below)), (n_items, n_items)), np.zeros(n_items)
    del found, above, below, values
    for prior in objective.priors_on_scores:
        precision = csr_array(prior.precision(unknowns[:n_items]))
        half, shift = half - triu(precision, 1, format="csr"), shift + precision.sum(axis=1)
    weights, diagonal = half + half.T, here.diagonal[:n_items]

    def product(items: Floats) -> Floats:
        return here.product(np.append(items, np.zeros(len(unknowns) - n_items)))[:n_items]

    # A prior on centred scores differs from its sparse precision only in the level.
    totals = product(np.ones(n_items)) if gauge is None else shift
    totals[np.abs(totals) <= _ROUNDING * diagonal] = 0
    trial: Floats = generator().normal(size=n_items)
    trial = trial if gauge is None else gauge.centred(trial)
    misses = product(trial) - (weights.sum(axis=1) + totals) * trial + weights @ trial
    return (weights, totals) if (np.abs(misses) <= _AGREEMENT * diagonal).all() else None


def _couplings(
    part: Part, rankings: Ints, scores: Floats, ties: Floats
) -> tuple[Ints, Ints, Floats]:
    """Each two items of each of these rankings, and minus the information between them."""
    arrays, items = part.arrays.take(rankings), part.item_arrays.take(rankings).entries
    size = len(items)
    apart = replace(arrays, n_items=size, entries=np.arange(size))
    own = Part(part.family, apart, size, part.units, None, part.breaks_fully, part.tie_sizes)
    product = own.likelihood.expand(np.append(scores[arrays.entries], ties)).product
    places = np.arange(size) - np.repeat(arrays.offsets[:-1], arrays.sizes)
    found = []
    for place in range(arrays.longest - 1):
        image, below = product(np.append(1.0 * (places == place), 0 * ties)), places > place
        at = np.flatnonzero(below)
        found.append((items[at - places[at] + place], items[at], -image[at]))
    above, lower, values = map(np.concatenate, zip(*found, strict=True))
    return above, lower, values
