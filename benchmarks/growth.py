"""How the cost of a fit grows with its entries and its items."""

import time
import tracemalloc
from collections.abc import Iterator

import numpy as np

import plackett as pk
from benchmarks.measure import Figure, in_new_process, paired, seconds, show
from benchmarks.synthetic import evenly_shown, ratings
from plackett.models.luce.likelihood import Luce
from plackett.support.threads import thread_pool

FILMS, VIEWERS, SEEN = 17_770, 480_189, 208  # the sizes of the Netflix prize's data
LINEAR = 12  # ten times the work, with a fifth to spare for caches


def ten_times_the_entries() -> Figure:
    costs = []
    for times in (64, 640):
        rows = evenly_shown(1024, times, 8)

        def work(rows: np.ndarray = rows) -> None:
            pk.fit(pk.Rankings.from_orderings(rows), threads=1)

        elapsed = seconds(work)
        tracemalloc.start()
        work()
        costs.append((elapsed, tracemalloc.get_traced_memory()[1]))
        tracemalloc.stop()
    time_ratio, memory_ratio = np.divide(costs[1], costs[0])
    return Figure(
        "1,024 items shown 640 times against 64, in rankings of 8, on one thread",
        f"{time_ratio:.1f} times the time and {memory_ratio:.1f} times the memory",
        "linear",
        max(time_ratio, memory_ratio) <= LINEAR,
    )


def beside_bincount() -> Figure:
    data = ratings(1_777_000, FILMS, 10)
    indices = data._arrays.entries.astype(np.intp)
    weights = np.random.default_rng(0).random(len(indices))
    own, unit = paired(lambda: pk.fit(data), lambda: np.bincount(indices, weights), repeats=(3, 5))
    return Figure(
        "17,770 items, 17.8 million entries in rankings of 10; `Rankings` to scores",
        f"{own / unit:.1f} weighted `np.bincount`s ({own:.2f} s, {unit * 1e3:.0f} ms)",
        "at most 18",
        own / unit <= 18,
    )


def _fit_seconds(n_rankings: int, theta: float | None) -> float:
    pk.fit(ratings(2000, 500, 20, theta=theta))
    data = ratings(n_rankings, FILMS, SEEN, theta=theta)
    start = time.perf_counter()
    assert pk.fit(data).converged
    return time.perf_counter() - start


def at_netflix_size(model: str) -> Figure:
    theta = 0.3 if model == "geometric" else None
    tenth, _ = in_new_process(_fit_seconds, VIEWERS // 10, theta)
    whole, peak = in_new_process(_fit_seconds, VIEWERS, theta)
    return Figure(
        f"480,189 rankings, 17,770 items, 100 million entries, `{model}`",
        f"{whole:.1f} s, {whole / tenth:.1f} times a tenth of it; {peak:.2f} GB at the peak",
        "linear; under 2.5 GB",
        whole / tenth <= LINEAR and peak < 2.5,
    )


def _pass_seconds(data: pk.Rankings) -> float:
    """The mean of a gradient and a product, for each entry."""
    likelihood = Luce(data._arrays)
    point = np.random.default_rng(0).normal(size=data.n_items)
    with thread_pool(None):
        return (
            seconds(lambda: likelihood.expand(point).product(point)) / 2 / len(data._arrays.entries)
        )


def a_million_items() -> Figure:
    data = ratings(3_000_000, 1_000_000, 10)
    many, few = _pass_seconds(data), _pass_seconds(ratings(3_000_000, FILMS, 10))
    start = time.perf_counter()
    converged = pk.fit(data).converged
    return Figure(
        "A million items, 30 million entries",
        f"fits in {time.perf_counter() - start:.1f} s; a pass costs {many / few:.1f} times as much "
        f"an entry as with 17,770 ({many * 1e9:.1f} ns, {few * 1e9:.1f} ns)",
        "at most 4 times",
        converged and many / few <= 4,
    )


def run() -> Iterator[Figure]:
    yield ten_times_the_entries()
    yield beside_bincount()
    yield from map(at_netflix_size, ("luce", "geometric"))
    yield a_million_items()


if __name__ == "__main__":
    show(run())
