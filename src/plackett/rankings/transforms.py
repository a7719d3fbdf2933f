"""Rankings made from other rankings."""

from dataclasses import replace

import numpy as np

from plackett.rankings.arrays import (
    ABSENT,
    BELOW,
    MIDDLE,
    OPENS,
    TAIL,
    TIED,
    RankingArrays,
    offsets_of,
)
from plackett.support.errors import PlackettError
from plackett.support.types import Floats, Ints


def reversed_order(arrays: RankingArrays) -> RankingArrays:
    """Worst first. The rankings list every item and have no tail."""
    ends = arrays.offsets[:-1] + arrays.offsets[1:] - 1
    sources = np.repeat(ends, arrays.sizes) - np.arange(len(arrays.entries))
    marks = np.append(arrays.marks[1:], np.uint8(OPENS))[sources]
    return replace(arrays, entries=arrays.entries[sources], marks=marks)


def completed(arrays: RankingArrays) -> RankingArrays | None:
    """The rankings without tails, if each tail is one item and so is simply last."""
    if not arrays.has_tails:
        return arrays
    in_tail = arrays.marks == TAIL
    short = arrays.sizes[arrays.unlisted == BELOW] < arrays.n_items - 1
    if short.any() or (in_tail[1:] & in_tail[:-1]).any():
        return None
    arrays = arrays.with_everything_listed(purpose="completing the rankings")
    return replace(arrays, marks=np.where(arrays.marks == TAIL, OPENS, arrays.marks))


def with_ties_halved(pairs: RankingArrays) -> tuple[RankingArrays, Ints, Ints]:
    """Half a win each way for each tie. Also each new pair's source, and the ties' indices."""
    ties = np.flatnonzero(pairs.marks[1::2] == TIED)
    rows = pairs.entries.reshape(-1, 2)
    sources = np.concatenate([np.arange(len(pairs)), ties])
    entries = np.concatenate([rows, rows[ties, ::-1]]).ravel()
    weights = pairs.weights.copy()
    weights[ties] /= 2
    halved = RankingArrays.strict(pairs.n_items, np.arange(0, len(entries) + 1, 2), entries)
    return halved.reweighted(weights[sources]), sources, ties


def split_by_group(arrays: RankingArrays, groups: Ints) -> tuple[RankingArrays, Ints]:
    """Each ranking's order within each group of entries, and each new ranking's source.

    No tie spans two groups. A piece of one item, or of tail items alone, says nothing and is left
    out. The rankings list every item.
    """
    owners = arrays.owners()
    order = np.lexsort((groups, owners))
    owners, groups = owners[order], groups[order]
    starts = np.flatnonzero(np.r_[True, (np.diff(owners) != 0) | (np.diff(groups) != 0)])
    pieces = RankingArrays(
        arrays.n_items,
        np.append(starts, len(order)),
        arrays.entries[order],
        arrays.marks[order],
        np.full(len(starts), ABSENT),
        arrays.weights[owners[starts]],
    )
    kept = np.flatnonzero((pieces.sizes > 1) & (pieces.marks[starts] != TAIL))
    pieces = pieces.take(kept)
    if _cuts_a_middle(pieces):
        raise PlackettError(
            "--by-component cannot split best-worst answers; use --prior normal:2 or --bound "
            "instead"
        )
    return pieces, owners[starts[kept]]


def _cuts_a_middle(pieces: RankingArrays) -> bool:
    ends = np.concatenate([pieces.offsets[:-1], pieces.offsets[1:] - 1])
    return bool((pieces.marks[ends] == MIDDLE).any())


def independent_pairs(
    arrays: RankingArrays, rng: np.random.Generator
) -> tuple[RankingArrays, Ints]:
    """Disjoint random pairs from each copy of each ranking, and each pair's source.

    The pairing is drawn without regard to the outcome. A weight of 2.5 is two whole copies and one
    of half the weight; a pair has only one pairing, so its copies stay together.
    """
    copies = copies_to_break(arrays).astype(np.int64)
    sources = np.repeat(np.arange(len(arrays)), copies)
    number = np.arange(len(sources)) - np.repeat(offsets_of(copies)[:-1], copies)
    left = arrays.weights[sources] - number
    weights = np.where(arrays.sizes[sources] == 2, left, np.minimum(left, 1))
    positions, origins = [], []
    sizes = arrays.sizes[sources]
    for size in np.unique(sizes):
        chosen = np.flatnonzero(sizes == size)
        places = rng.permuted(np.broadcast_to(np.arange(size), (len(chosen), size)), axis=1)
        places = places[:, : size - size % 2] + arrays.offsets[sources[chosen], None]
        positions.append(np.sort(places.reshape(-1, 2), axis=1).ravel())
        origins.append(np.repeat(chosen, size // 2))
    position, origin = np.concatenate(positions), np.concatenate(origins)
    offsets = np.arange(0, len(position) + 1, 2)
    pairs = RankingArrays.strict(arrays.n_items, offsets, arrays.entries[position])
    return pairs.reweighted(weights[origin]), sources[origin]


def copies_to_break(arrays: RankingArrays) -> Floats:
    return np.where(arrays.sizes == 2, 1.0, np.ceil(arrays.weights))
