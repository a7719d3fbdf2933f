"""Planning: the cost of Figure 1 beside choix, and the memory of large designs."""

import time
import warnings
from collections.abc import Iterator

import numpy as np

import plackett as pk
from benchmarks.measure import Figure, in_new_process, seconds, show
from plackett.planning.experiment import Setting, simulated

ITEMS = 30_000


def choix_seconds(allowed: float) -> tuple[float, int, int]:
    """choix's time for Figure 1's ML points at k ≤ 32, stopping once it is past `allowed`."""
    import choix

    points = [(d, k) for k in (2, 4, 8, 16, 32) for d in (16, 64) if (d, k) != (16, 2)]
    spent, done = 0.0, 0
    for degree, size in points:
        rng = np.random.default_rng([0, degree, size, 0])
        arrays = simulated(Setting("random", 1024, degree, size, 2.0), rng)[1]
        rows = arrays.entries.reshape(-1, size).tolist()
        fit = choix.ilsr_pairwise if size == 2 else choix.ilsr_rankings
        start = time.perf_counter()
        fit(1024, rows)
        spent, done = spent + time.perf_counter() - start, done + 1
        if spent > allowed:
            break
    return spent, done, len(points)


def large_design() -> float:
    pk.design(1200, size=4, n_rankings=3000)
    start = time.perf_counter()
    pk.design(ITEMS, size=4, n_rankings=10 * ITEMS).table()
    return time.perf_counter() - start


def large_batch() -> float:
    warnings.simplefilter("ignore", pk.PlackettWarning)
    rng = np.random.default_rng(0)
    rows = (ITEMS * rng.random((10 * ITEMS, 4)) ** 2).astype(int)
    rows = rows[(np.diff(np.sort(rows)) > 0).all(axis=1)]
    utilities = rng.uniform(-1, 1, ITEMS)[rows] + rng.gumbel(size=rows.shape)
    given = pk.Rankings.from_orderings(np.take_along_axis(rows, np.argsort(-utilities), axis=1))
    start = time.perf_counter()
    pk.design(ITEMS, size=4, n_rankings=ITEMS, given=given).table()
    return time.perf_counter() - start


def run() -> Iterator[Figure]:
    pk.experiment(items=64, runs=1)
    ours = seconds(lambda: pk.experiment(runs=1), repeats=2, warm=False)
    theirs, done, points = choix_seconds(allowed=40)
    yield Figure(
        "One run of all of Figure 1 (18 settings, 3 estimators, simulation included), against "
        "choix's I-LSR for the ML points at k ≤ 32",
        f"{'' if done == points else 'over '}{theirs / ours:.1f}x faster ({ours:.1f} s; choix "
        f"{theirs:.1f} s for {done} of its {points} points)",
        "faster",
        ours < theirs,
    )
    for work, function in (
        (f"A design of {10 * ITEMS:,} sets of 4 for {ITEMS:,} items", large_design),
        (
            f"The next {ITEMS:,} sets for {ITEMS:,} items, after {10 * ITEMS:,} rankings",
            large_batch,
        ),
    ):
        spent, peak = in_new_process(function)
        yield Figure(work, f"{peak:.2f} GB at the peak ({spent:.1f} s)", "under 1 GB", peak < 1)


if __name__ == "__main__":
    show(run())
