"""Which items go into which set: at random, or with equal degrees and connected."""

import numpy as np

from plackett.rankings.arrays import RankingArrays, offsets_of
from plackett.support.compiled import kernel
from plackett.support.types import Floats, Ints


def fewest_connecting(n_items: int, size: int) -> int:
    """Each set after the first must repeat one item, and so brings `size - 1` new ones."""
    return -(-(n_items - 1) // (size - 1))


def equal_sets(n_items: int, rows: Ints) -> RankingArrays:
    """Arrays from a row for each set."""
    return RankingArrays.strict(n_items, np.arange(len(rows) + 1) * rows.shape[1], rows.ravel())


@kernel
def _draw_subsets(n_items: int, offsets: Ints, uniforms: Floats) -> Ints:
    """Each set is the start of a Fisher-Yates shuffle."""
    deck, entries = np.arange(n_items), np.empty(offsets[-1], np.int32)
    for ranking in range(len(offsets) - 1):
        for entry in range(offsets[ranking], offsets[ranking + 1]):
            place = entry - offsets[ranking]
            drawn = place + int(uniforms[entry] * (n_items - place))
            deck[place], deck[drawn] = deck[drawn], deck[place]
            entries[entry] = deck[place]
    return entries


def random_sets(n_items: int, sizes: Ints, rng: np.random.Generator) -> RankingArrays:
    """The scheme of Hajek, Oh and Xu: each set is uniform among those of its size."""
    offsets = offsets_of(sizes)
    entries = _draw_subsets(n_items, offsets, rng.random(offsets[-1]))
    return RankingArrays.strict(n_items, offsets, entries)


@kernel
def _deal(fresh: Ints, offsets: Ints, uniforms: Floats) -> Ints:
    """Deal every item once before any twice, and so on. The largest set must come first.

    While fresh items last, each set takes one item that was already dealt, which connects it.
    An item joins the next round's deck only once its set is complete, so no set repeats one.
    """
    n = len(fresh)
    entries, holder = np.empty(offsets[-1], np.int32), np.full(n, -1)
    deck, held = np.empty(n, np.int64), np.empty(n, np.int64)
    in_deck = dealt = 0
    for ranking in range(len(offsets) - 1):
        in_hand = 0
        for entry in range(offsets[ranking], offsets[ranking + 1]):
            if dealt < n and (ranking == 0 or entry > offsets[ranking]):
                item = held[in_hand] = fresh[dealt]
                dealt, in_hand = dealt + 1, in_hand + 1
            else:
                if in_deck == 0:
                    for item in range(n):
                        if holder[item] == ranking:
                            held[in_hand] = item
                            in_hand += 1
                        else:
                            deck[in_deck] = item
                            in_deck += 1
                drawn = int(uniforms[entry] * in_deck)
                in_deck -= 1
                item, deck[drawn] = deck[drawn], deck[in_deck]
            entries[entry], holder[item] = item, ranking
        for index in range(in_hand):
            deck[in_deck + index] = held[index]
        in_deck += in_hand
    return entries


def balanced_sets(n_items: int, sizes: Ints, rng: np.random.Generator) -> RankingArrays:
    """Degrees that differ by at most 1; connected whenever Σ (size − 1) ≥ n − 1."""
    order = np.argsort(-sizes, kind="stable")
    offsets = offsets_of(sizes[order])
    entries = _deal(rng.permutation(n_items), offsets, rng.random(offsets[-1]))
    return RankingArrays.strict(n_items, offsets, entries).take(np.argsort(order))
