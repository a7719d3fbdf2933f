"""Random rankings of given sets. Set r is `entries[offsets[r]:offsets[r + 1]]`."""

import numpy as np

from plackett.models.family import Family, LogTie
from plackett.rankings.arrays import OPENS, TAIL, TIED, RankingArrays
from plackett.support.types import Floats, Ints


def _sorted_within_sets(keys: Floats, offsets: Ints) -> Ints:
    """The positions of the keys, in rising order within each set; equal keys keep their order."""
    sizes = np.diff(offsets)
    if (sizes == sizes[0]).all():
        order = np.argsort(keys.reshape(len(sizes), -1), axis=1, kind="stable")
        return (order + offsets[:-1, None]).ravel()
    order, by_size = np.empty(len(keys), np.int64), np.argsort(sizes, kind="stable")
    for sets in np.split(by_size, np.flatnonzero(np.diff(sizes[by_size])) + 1):
        firsts = offsets[sets, None]
        positions = firsts + np.arange(sizes[sets[0]])
        order[positions] = firsts + np.argsort(keys[positions], axis=1, kind="stable")
    return order


def simulate(
    family: Family,
    parameters: Floats,
    offsets: Ints,
    entries: Ints,
    rng: np.random.Generator,
    *,
    log_tie: LogTie | None = None,
    top: int | Ints | None = None,
    noise: str = "gumbel",
) -> tuple[RankingArrays, Ints]:
    """A ranking of each set, and for each of its entries the slot that it had in the set.

    With `top`, buckets are kept until they hold that many items, and the rest is the tail. A tie
    is never cut, which would bias a fit.
    """
    values = np.asarray(parameters, np.float64)[entries]
    keys = family.keys(values, offsets, rng, log_tie or {}, top, noise)
    order = _sorted_within_sets(keys, offsets)
    firsts = np.repeat(offsets[:-1], np.diff(offsets))
    marks = np.full(len(keys), OPENS, np.uint8)
    if family.takes_ties:
        keys = keys[order]
        marks[1:][keys[1:] == keys[:-1]] = TIED
        marks[offsets[:-1]] = OPENS
    if top is not None:
        opened = np.maximum.accumulate(np.where(marks == OPENS, np.arange(len(keys)), 0))
        marks[opened >= np.repeat(offsets[:-1] + top, np.diff(offsets))] = TAIL
    count = len(offsets) - 1
    arrays = RankingArrays(
        len(parameters), offsets, entries[order], marks, np.zeros(count, np.uint8), np.ones(count)
    )
    return arrays, (order - firsts).astype(np.int32)
