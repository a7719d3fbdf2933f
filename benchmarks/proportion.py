"""Jobs of modest size whose cost could be out of proportion, each beside ten times its size."""

import tempfile
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

import numpy as np
import polars as pl

import plackett as pk
from benchmarks.measure import Figure, seconds, show
from benchmarks.synthetic import evenly_shown

Job = Callable[[], object]
MOST_SECONDS = 3


def _shown(n_items: int) -> pk.Rankings:
    return pk.Rankings.from_orderings(evenly_shown(n_items, 20, 4))


def next_batch(n_items: int) -> Job:
    given = _shown(n_items)
    return lambda: pk.design(n_items, size=4, n_rankings=n_items // 4, given=given).table()


def bounds(n_items: int) -> Job:
    return partial(pk.bounds, _shown(n_items))


def groups(count: int) -> Job:
    rows = evenly_shown(8, 12 * count, 2)
    columns = {"winner": rows[:, 0], "loser": rows[:, 1], "league": np.arange(len(rows)) // 48}
    data = pk.read(pl.DataFrame(columns))
    return lambda: pk.fit_by(data, "league").table()


def wide(folder: str, n_items: int) -> Job:
    path, ranks = Path(folder) / "ranks.csv", np.argsort(evenly_shown(n_items, 5, n_items)) + 1
    pl.DataFrame(ranks, [f"film {at}" for at in range(n_items)], orient="row").write_csv(path)
    return lambda: pk.fit(pk.read(path, layout="ranks")).table()


def _figure(work: str, job: Callable[[int], Job], size: int, *, may_grow: bool = True) -> Figure:
    sizes = [size // 10, size, *[10 * size] * may_grow]
    times = [
        seconds(job(each), repeats=1 if each > size else 3, warm=each < size) for each in sizes
    ]
    others = "; ".join(
        f"{t:.2f} s at {n:,}" for n, t in zip(sizes, times, strict=True) if n != size
    )
    return Figure(
        work.format(size),
        f"{times[1]:.2f} s ({others})",
        f"under {MOST_SECONDS} s, and no slower than a larger size",
        times[1] < MOST_SECONDS and times == sorted(times),
    )


def run() -> Iterator[Figure]:
    yield _figure("`design --given` for {:,} items, each in one more set of 4", next_batch, 2000)
    yield _figure("`bounds` for {:,} items, each in 20 sets of 4", bounds, 2000)
    yield _figure("`--by` for {:,} groups of 48 games, to the table", groups, 1000, may_grow=False)
    with tempfile.TemporaryDirectory() as folder:
        work = "Five rankings in {:,} columns; a file to the table"
        yield _figure(work, partial(wide, folder), 10_000, may_grow=False)


if __name__ == "__main__":
    show(run())
