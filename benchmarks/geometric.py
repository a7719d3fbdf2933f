"""What ties cost in the geometric model."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from benchmarks.measure import Figure, seconds, show
from benchmarks.synthetic import ratings
from plackett.models.geometric.likelihood import Geometric
from plackett.models.luce.likelihood import Luce
from plackett.models.protocol import Likelihood


def _pass_seconds(likelihood: Likelihood) -> float:
    point = np.random.default_rng(0).normal(size=likelihood.n_items) - 4
    return seconds(lambda: likelihood.expand(point).product(point), repeats=5)


def run() -> Iterator[Figure]:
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


if __name__ == "__main__":
    show(run())
