"""The information of items and effects as a sparse matrix, from any likelihood's products.

Were each entry an item of its own, the information would have a block for each ranking. Its product
with a 1 at one place of every ranking is then a column of every block. Nothing is taken on trust:
the matrix is used only if it multiplies as the objective does.
"""

from dataclasses import replace
from itertools import pairwise

import numpy as np
from scipy.sparse import csr_array, diags_array, hstack, triu

from plackett.estimation.objective import Objective
from plackett.estimation.preparing.part import Part
from plackett.linalg.expansion import Expansion, generator
from plackett.rankings.arrays import RankingArrays
from plackett.support.threads import in_threads
from plackett.support.types import Floats, Ints
from plackett.terms.score_map import COVARIATES, LEVEL, TIES
from plackett.terms.summed import Summed

_MOST_PAIRS = 20_000_000
_CHUNK = 500_000  # pairs
_ROUNDING, _AGREEMENT = 1e-12, 1e-9  # as shares of the diagonal


def sparse_unknowns(objective: Objective) -> Ints:
    """The items and any effects. Tie weights, coefficients and the level meet every one."""
    score_map = objective.score_map
    return np.delete(np.arange(score_map.size), score_map.at(TIES, COVARIATES, LEVEL))


def sparse_information(
    objective: Objective, unknowns: Floats, here: Expansion, part: Part
) -> tuple[csr_array, Floats] | None:
    """The weights between the sparse unknowns, and each row's total; None if too many, or not all.

    The other unknowns are held still. With a gauge, the matrix is right only for gaps.
    """
    if not objective.score_map.is_identity or part.arrays.unlisted.any():
        return None
    own, gauge = sparse_unknowns(objective), objective.gauge
    half = (_of_sums if isinstance(part.likelihood, Summed) else _of_items)(part, unknowns)
    if half is None or half.shape[0] != len(own):
        return None
    shift = np.zeros(len(own))
    for prior in objective.priors_on_scores:
        precision = csr_array(prior.precision(unknowns[own]))
        half, shift = half - triu(precision, 1, format="csr"), shift + precision.sum(axis=1)
    weights, diagonal = half + half.T, here.diagonal[own]

    def product(values: Floats) -> Floats:
        whole = np.zeros(len(unknowns))
        whole[own] = values
        return here.product(whole)[own]

    # A prior on centred scores differs from its sparse precision only in the level.
    totals = product(np.ones(len(own))) if gauge is None else shift
    totals[np.abs(totals) <= _ROUNDING * diagonal] = 0
    trial: Floats = generator().normal(size=len(own))
    trial = trial if gauge is None else gauge.centred(trial)
    misses = product(trial) - (weights.sum(axis=1) + totals) * trial + weights @ trial
    return (weights, totals) if (np.abs(misses) <= _AGREEMENT * diagonal).all() else None


def _pairs(sizes: Ints) -> Ints:
    return sizes.astype(np.int64) * (sizes - 1) // 2


def _of_items(part: Part, unknowns: Floats) -> csr_array | None:
    """Half of the weights: its sum with its transpose is the whole."""
    arrays, items = part.arrays, part.item_arrays
    if _pairs(arrays.sizes).sum() > _MOST_PAIRS or len(items.entries) != len(arrays.entries):
        return None
    return _between(part, items, unknowns)


def _of_sums(part: Part, unknowns: Floats) -> csr_array | None:
    summed = part.likelihood
    assert isinstance(summed, Summed)
    effects = hstack(summed.matrices, format="csr")
    if _pairs(np.diff(effects.indptr[part.arrays.offsets])).sum() > _MOST_PAIRS:
        return None
    own = summed.inner.expand(summed.score_map.forward(unknowns)).diagonal[: effects.shape[0]]
    half = _between(part, part.arrays.with_entries_apart(), unknowns) - diags_array(own / 2)
    half = csr_array(effects.T @ (half @ effects))
    return half - diags_array(half.diagonal(), format="csr")


def _between(part: Part, named: RankingArrays, unknowns: Floats) -> csr_array:
    """Minus the information between each two entries of a ranking, under the numbers of `named`."""
    sizes = part.arrays.sizes
    scores, ties = part.entry_scores(unknowns), unknowns[part.n_items :][: len(part.tie_sizes)]
    # A chunk takes a pass for each place of its longest ranking, so like sizes go together.
    order = np.argsort(sizes, kind="stable")
    kinds = np.cumsum(_pairs(sizes)[order]) // _CHUNK + np.log2(sizes[order]).astype(int)
    edges = [0, *np.flatnonzero(np.diff(kinds)) + 1, len(order)]

    def work(rankings: Ints) -> tuple[Ints, Ints, Floats]:
        return _couplings(part, rankings, named.take(rankings).entries, scores, ties)

    found = in_threads(work, [order[start:stop] for start, stop in pairwise(edges)])
    above, below, values = map(np.concatenate, zip(*found, strict=True))
    del found
    return csr_array((values, (above, below)), (named.n_items, named.n_items))


def _couplings(
    part: Part, rankings: Ints, items: Ints, scores: Floats, ties: Floats
) -> tuple[Ints, Ints, Floats]:
    arrays = part.arrays.take(rankings)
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
