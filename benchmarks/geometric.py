"""What ties cost in the geometric model."""

from collections.abc import Callable, Iterator
from dataclasses import replace

import numpy as np

import plackett as pk
from benchmarks.measure import DATA, Figure, seconds, show
from benchmarks.synthetic import ratings
from plackett.models.geometric.likelihood import Geometric
from plackett.models.luce.likelihood import Luce
from plackett.models.protocol import Likelihood
from plackett.rankings.arrays import OPENS, TAIL, RankingArrays

ACCURACY = 1e-8  # in η, which is where Newton's method stops


def _pass_seconds(likelihood: Likelihood) -> float:
    point = np.random.default_rng(0).normal(size=likelihood.n_items) - 4
    return seconds(lambda: likelihood.expand(point).product(point), repeats=5)


def passes() -> Iterator[Figure]:
    strict = ratings(1000, 4000, 2000)._arrays
    places = np.arange(len(strict.entries))
    tied = [Geometric(replace(strict, marks=places % size > 0)) for size in (2, 1000)]
    # In turns, so that a slow spell of the machine falls on all three.
    rounds = [list(map(_pass_seconds, [Luce(strict), *tied])) for _ in range(8)]
    luce, small, large = np.min(rounds, axis=0)
    work = "A geometric pass over 2 million entries"
    yield Figure(work, f"{small / luce:.2f} `luce` passes", "at most 4", small / luce <= 4)
    measured, target = f"{large / small:.2f} times the cost", "no more, within 5% for noise"
    yield Figure(
        f"{work}, with ties of 1,000 against ties of 2", measured, target, large / small <= 1.05
    )


def numpy_em(arrays: RankingArrays) -> Callable[[int], np.ndarray]:
    """Henderson's EM under Beta(2, 2), vectorised; what does not change is prepared beforehand."""
    items, owners = arrays.entries.astype(np.intp), arrays.owners().astype(np.intp)
    starts, ends = arrays.offsets[owners], arrays.offsets[owners + 1]
    stages = np.flatnonzero((arrays.marks == OPENS) & (ends - np.arange(len(items)) > 1))
    chosen = arrays.marks != TAIL
    chosen[(arrays.marks == OPENS) & (ends - np.arange(len(items)) == 1)] = False
    wins, stage_ends = np.bincount(items, chosen, arrays.n_items), ends[stages]

    def iterate(count: int) -> np.ndarray:
        theta, waits = np.full(arrays.n_items, 0.05), np.zeros(len(items) + 1)
        for _ in range(count):
            sums = np.concatenate([[0], np.cumsum(-np.log1p(-theta)[items])])
            waits[stages + 1] = -1 / np.expm1(sums[stages] - sums[stage_ends])
            waited = np.cumsum(waits)
            theta = (1 + wins) / (2 + np.bincount(items, waited[1:] - waited[starts]))
        return np.log(theta / (1 - theta))

    return iterate


def golf() -> Figure:
    data = pk.read(DATA / "golf-2021.csv")
    eta, em = pk.fit(data, prior="beta:2,2")._predictor.parameters, numpy_em(data._arrays)
    count = next(count for count in range(1, 2000) if np.abs(em(count) - eta).max() < ACCURACY)
    own = seconds(lambda: pk.fit(data, prior="beta:2,2").scores, repeats=30)
    theirs = seconds(lambda: em(count), repeats=30)
    return Figure(
        "The golf season under `beta:2,2`; `Rankings` to scores",
        f"{theirs / own:.1f} times a NumPy EM of {count} iterations "
        f"({own * 1e3:.1f} ms, {theirs * 1e3:.1f} ms)",
        "no slower",
        own <= theirs,
    )


def run() -> Iterator[Figure]:
    yield from passes()
    yield golf()


if __name__ == "__main__":
    show(run())
