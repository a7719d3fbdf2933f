"""Simulated ties for first, each replayed among those tied until one is left."""

from dataclasses import dataclass

import numpy as np
from scipy.special import expit

from plackett.models.family import Family, LogTie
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


def simulate_finishes(
    family: Family, draws: Floats, log_tie: LogTie, trials: int, rng: np.random.Generator
) -> Finishes:
    """Run at least this many trials, the same number for each row of `draws`."""
    k, trials = draws.shape[1], -(-trials // len(draws)) * len(draws)
    step = max(1, _BLOCK_ENTRIES // k)
    alone, tied, won_tie = np.zeros((3, k))
    for start in range(0, trials, step):
        rows = np.arange(start, min(start + step, trials)) % len(draws)
        keys = family.keys(draws[rows].ravel(), np.arange(len(rows) + 1) * k, rng, log_tie, 1)
        trial, items = np.divmod(np.flatnonzero(_lowest(keys, np.full(len(rows), k))), k)
        scores, sizes = family.sign * draws[rows[trial], items], np.bincount(trial)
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
                kept = _lowest(family.replay_keys(scores, offsets_of(sizes), rng, log_tie), sizes)
                sizes = np.add.reduceat(kept, offsets_of(sizes)[:-1], dtype=np.int64)
                items, scores = items[kept], scores[kept]
    return Finishes(alone / trials, tied / trials, won_tie / trials)
