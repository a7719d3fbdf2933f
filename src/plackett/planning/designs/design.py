"""A design from scratch: its sets by one of three methods, and the error to expect of them."""

import math

import numpy as np

from plackett.planning.accuracy import information_of, predicted_rmse
from plackett.planning.designs.assignment import balanced_sets, random_sets
from plackett.planning.designs.slots import with_balanced_slots
from plackett.planning.designs.swaps import MOST_SWAPPED_ITEMS, improved
from plackett.rankings.arrays import RankingArrays
from plackett.rankings.graphs import components
from plackett.support.types import Ints

METHODS = ("optimal", "balanced", "random")

_MOST_GROWTH = 1.25


def designed(
    n_items: int, sizes: Ints, method: str, spread: float, rng: np.random.Generator
) -> tuple[RankingArrays, float | None]:
    """The sets in slot order, and their predicted error, which is None if they do not connect."""
    sets = (random_sets if method == "random" else balanced_sets)(n_items, sizes, rng)
    if method == "optimal" and n_items <= MOST_SWAPPED_ITEMS and sizes.min() < n_items:
        informed = sets.reweighted(information_of(sizes, n_items, spread))
        sets = improved(informed, rng).reweighted(sets.weights)
    rmse = None if components(sets).any() else predicted_rmse(sets, spread)
    return with_balanced_slots(sets, rng), rmse


def designed_for_target(
    n_items: int,
    size: int,
    count: int,
    method: str,
    spread: float,
    target: float,
    rng: np.random.Generator,
) -> tuple[RankingArrays, float]:
    """A design of `count` sets, or of as many more as it takes to meet the target."""
    while True:
        sets, rmse = designed(n_items, np.full(count, size), method, spread, rng)
        if rmse is not None and rmse <= target:
            return sets, rmse
        shortfall = math.inf if rmse is None else (rmse / target) ** 2
        count = math.ceil(count * min(shortfall * 1.002, _MOST_GROWTH))
