"""The experiment of Hajek, Oh and Xu (their Figure 1), on their graph and on two worse ones.

Each of d rounds cuts the items into sets of k, and each set is ranked by Plackett-Luce. That is
the same as cutting d full rankings, since the items' noise is independent.
"""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from plackett.planning.accuracy import information_at_equal_scores
from plackett.planning.bounds import described
from plackett.planning.graph.spectrum import weakest_cut
from plackett.rankings.arrays import RankingArrays, offsets_of
from plackett.rankings.graphs import components
from plackett.support.types import Floats, Ints

GRAPHS = ("random", "chain", "barbell")
METHODS = ("ml", "full-breaking", "independent-breaking")

BRIDGES = 4  # A single ranking across the bridge would seldom leave a finite maximum.

# Rankings, a method and a seed to centred scores, or to None where there is no finite maximum.
Estimator = Callable[[RankingArrays, str, int], Floats | None]


@dataclass(frozen=True)
class Setting:
    graph: str
    n_items: int
    degree: int
    size: int
    spread: float


def _rounds(setting: Setting, rng: np.random.Generator) -> tuple[Ints, Ints]:
    """The items in order, and whether each starts a set."""
    n, degree, size = setting.n_items, setting.degree, setting.size
    line = np.tile(np.arange(n), (degree, 1))
    if setting.graph == "random":
        return rng.permuted(line, axis=1).ravel(), (line % size == 0).ravel()
    if setting.graph == "chain":
        shifts = rng.permutation(size)[np.arange(degree) % size, None]
        return line.ravel(), ((line % size == shifts) | (line == 0)).ravel()
    halves = np.split(line, [n // 2], axis=1)
    items = [rng.permuted(half, axis=1).ravel() for half in halves]
    starts = [((half - half[0, 0]) % size == 0).ravel() for half in halves]
    for _ in range(BRIDGES):
        shares = zip(halves, (size // 2, size - size // 2), strict=True)
        items += [rng.choice(half[0], share, replace=False) for half, share in shares]
        starts.append(np.arange(size) == 0)
    return np.concatenate(items), np.concatenate(starts)


def simulated(setting: Setting, rng: np.random.Generator) -> tuple[Floats, RankingArrays]:
    """Centred scores, and rankings drawn from them."""
    scores = rng.uniform(-setting.spread, setting.spread, setting.n_items)
    items, starts = _rounds(setting, rng)
    owners = np.cumsum(starts) - 1
    waits = rng.standard_exponential(len(items)) * np.exp(-scores)[items]
    # One sort serves all sets, as a wait's arctangent stays within the step from set to set.
    items = items[np.argsort(2.0 * owners + np.arctan(waits))]
    sizes = np.bincount(owners)
    arrays = RankingArrays.strict(setting.n_items, offsets_of(sizes), items)
    if sizes.min() < 2:
        arrays = arrays.take(np.flatnonzero(sizes > 1))
    return scores - scores.mean(), arrays


def measured(
    setting: Setting,
    methods: Sequence[str],
    runs: int,
    seed: int,
    estimate: Estimator,
    advance: Callable[[], None],
) -> dict[str, str | float | None]:
    """One row of the table. It depends on the seed and the setting, and not on the other rows."""
    errors: dict[str, list[float]] = {method: [] for method in methods}
    row: dict[str, str | float | None] = {"d": setting.degree, "k": setting.size}
    for run in range(runs):
        rng = np.random.default_rng([seed, setting.degree, setting.size, run])
        scores, arrays = simulated(setting, rng)
        connected, scale = not components(arrays).any(), len(arrays.entries) / setting.n_items**2
        if run == 0:
            gap, row["cramer_rao"] = _limits(setting, arrays, scale, connected)
        for method in methods if connected else ():
            found = estimate(arrays, method, seed + run)
            if found is not None:
                errors[method].append(scale * float(np.square(found - scores).sum()))
        advance()
    names = [method.replace("-", "_") for method in methods]
    for name, found_errors in zip(names, errors.values(), strict=True):
        row[name] = math.log2(np.mean(found_errors)) if found_errors else None
    row |= {"graph": setting.graph, "spectral_gap": gap, "runs": runs}
    for name, found_errors in zip(names, errors.values(), strict=True):
        row[f"{name}_left_out"] = runs - len(found_errors)
    return row


def _limits(
    setting: Setting, arrays: RankingArrays, scale: float, connected: bool
) -> tuple[float | None, float | None]:
    """The spectral gap, and the Cramér-Rao limit on the scale of the table."""
    information = float(information_at_equal_scores(setting.size))
    if setting.graph == "random":
        return weakest_cut(arrays).spectral_gap if connected else 0.0, -math.log2(information)
    graph = described(arrays)
    if graph.trace is None:
        return graph.gap, None
    return graph.gap, math.log2(scale * graph.trace.value / information)
