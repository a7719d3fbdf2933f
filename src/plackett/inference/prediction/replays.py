"""Simulated ties for first, each replayed among those tied until one is left."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
from scipy.special import expit

from plackett.models.simulation import davidson_places, log_rates, log_waits
from plackett.rankings.arrays import offsets_of
from plackett.support.types import Bools, Floats, Ints

_BLOCK_ENTRIES = 1 << 19


@dataclass(frozen=True, eq=False)
class Finishes:
    """For each item, the share of trials in which it was first alone, tied, and won a tie."""

    alone: Floats
    tied: Floats
    won_tie: Floats


def _lowest(keys: Floats, sizes: Ints) -> Bools:
    return keys == np.repeat(np.minimum.reduceat(keys, offsets_of(sizes)[:-1]), sizes)


def _survivors(
    model: str, scores: Floats, sizes: Ints, log_tie: Mapping[int, float], rng: np.random.Generator
) -> Bools:
    offsets = offsets_of(sizes)
    if model == "davidson":
        return davidson_places(scores, offsets, log_tie, rng, top=1, replay=True) == 0
    # The winner of replays has the lexicographically largest run of trials. So keeping the first
    # to succeed, or the last to fail, leads to the same winner; the rarer event rarely ties all.
    sign = np.repeat(np.where(np.add.reduceat(scores, offsets[:-1]) < 0, 1.0, -1.0), sizes)
    return _lowest(sign * log_waits(log_rates(sign * scores), rng), sizes)


def simulate_finishes(
    model: str, draws: Floats, log_tie: Mapping[int, float], trials: int, rng: np.random.Generator
) -> Finishes:
    """Run at least this many trials, the same number for each row of `draws`."""
    k, trials = draws.shape[1], -(-trials // len(draws)) * len(draws)
    sign = -1.0 if model == "geometric-reverse" else 1.0
    log_rate, step = log_rates(draws), max(1, _BLOCK_ENTRIES // k)
    alone, tied, won_tie = np.zeros((3, k))
    for start in range(0, trials, step):
        rows = np.arange(start, min(start + step, trials)) % len(draws)
        if model == "davidson":
            offsets = np.arange(len(rows) + 1) * k
            keys = davidson_places(draws[rows].ravel(), offsets, log_tie, rng, top=1)
        else:
            keys = sign * log_waits(log_rate[rows].ravel(), rng)
        trial, items = np.divmod(np.flatnonzero(_lowest(keys, np.full(len(rows), k))), k)
        scores, sizes = sign * draws[rows[trial], items], np.bincount(trial)
        company = np.repeat(sizes, sizes)
        alone += np.bincount(items[company == 1], minlength=k)
        items, scores, sizes = items[company > 1], scores[company > 1], sizes[sizes > 1]
        tied += np.bincount(items, minlength=k)
        while len(sizes):
            company = np.repeat(sizes, sizes)
            won_tie += np.bincount(items[company == 1], minlength=k)
            # Between two, the chance is known, and counting it in place of a draw cuts the noise.
            pairs = scores[company == 2].reshape(-1, 2)
            won_tie += np.bincount(items[company == 2], expit(pairs - pairs[:, ::-1]).ravel(), k)
            items, scores, sizes = items[company > 2], scores[company > 2], sizes[sizes > 2]
            if len(sizes):
                kept = _survivors(model, scores, sizes, log_tie, rng)
                sizes = np.add.reduceat(kept, offsets_of(sizes)[:-1], dtype=np.int64)
                items, scores = items[kept], scores[kept]
    return Finishes(alone / trials, tied / trials, won_tie / trials)
