"""Shards: memory against their number, and the passes and bytes of a fit on Dask workers."""

import tempfile
import time
from collections import Counter
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

import plackett as pk
from benchmarks.measure import Figure, in_new_process, show
from plackett.distributed import likelihood
from plackett.distributed.dataset import gather
from plackett.distributed.shards import ShardFile
from plackett.distributed.stores.store import MOST_BLOCKS
from plackett.distributed.stores.streaming import Stream
from plackett.estimation.estimate import estimate
from plackett.estimation.options import FitOptions
from plackett.inference.covariance.plan import ErrorPlan
from plackett.inference.covariance.standard_errors import errors_of

N_ITEMS, SIZE, RANKINGS_IN_A_SHARD = 17_770, 10, 50_000
FEW, MANY = 4, 32
ENTRIES = MANY * RANKINGS_IN_A_SHARD * SIZE


def write_shards(folder: Path) -> None:
    rng = np.random.default_rng(0)
    scores, shape = rng.uniform(-1, 1, N_ITEMS), (RANKINGS_IN_A_SHARD, SIZE)
    for shard in range(MANY):
        steps = rng.integers(1, N_ITEMS // SIZE, shape).cumsum(axis=1)
        items = (rng.integers(N_ITEMS, size=(shape[0], 1)) + steps) % N_ITEMS
        order = np.argsort(-scores[items] - rng.gumbel(size=shape), axis=1)
        columns = {
            "ranking": np.repeat(shard * shape[0] + np.arange(shape[0]), SIZE),
            "item": np.take_along_axis(items, order, axis=1).ravel(),
            "rank": np.tile(np.arange(1, SIZE + 1), shape[0]),
        }
        pl.DataFrame(columns).write_parquet(folder / f"{shard:02}.parquet")


def timed_fit(source: str) -> tuple[np.ndarray, float]:
    start = time.perf_counter()
    return pk.fit(pk.read(source), errors="none").scores, time.perf_counter() - start


class Counting:
    """A store that counts its passes by their work."""

    def __init__(self, store: Any) -> None:
        self.store, self.passes = store, Counter[Any]()
        self.transform, self.each = store.transform, store.each

    def total(self, work: Any, *others: Any) -> Any:
        self.passes[work] += 1
        return self.store.total(work, *others)


def streaming(folder: Path) -> Iterator[Figure]:
    pattern, few = str(folder / "??.parquet"), str(folder / f"0[0-{FEW - 1}].parquet")
    timed_fit(few)  # Compiles what the other processes then find in the cache.
    _, low = in_new_process(timed_fit, few)
    (scores, took), high = in_new_process(timed_fit, pattern)
    yield Figure(
        f"Peak memory in streaming {MANY} shards, against {FEW}; {ENTRIES // MANY:,} entries each",
        f"{high / low:.2f} times ({high:.2f} GB against {low:.2f} GB)",
        "at most 1.2 times",
        high <= 1.2 * low,
    )
    pl.scan_parquet(pattern).sink_parquet(folder / "whole.parquet")
    (exact, least), whole = in_new_process(timed_fit, str(folder / "whole.parquet"))
    gap = np.abs(scores - exact).max()
    yield Figure(
        f"Streaming those {MANY} shards from files to scores, against one file in memory",
        f"{took / least:.1f} times as long ({took:.1f} s against {least:.1f} s) in "
        f"{high / whole:.2f} of the memory; scores within {gap:.0e}",
        "scores within 1e-7",
        bool(gap < 1e-7),
    )


def prepared_shards(folder: Path) -> Iterator[Figure]:
    shards, entries = pk.read(folder / "0[01].parquet"), 2 * ENTRIES // MANY
    with closing(Stream(shards._files)) as stream:
        store = Counting(stream)
        found = gather(store, shards, FitOptions())
        size = stream.values.file.seek(0, 2)
        result = estimate(found, FitOptions())
        store.passes.clear()
        errors_of(result, ErrorPlan("model"))
    yield Figure("A prepared shard, on disk or on a worker", f"{size / entries:.1f} bytes an entry")
    yield Figure(
        f"Passes for the standard errors of {N_ITEMS:,} items, from {entries:,} entries",
        f"{store.passes.total():,}",
    )


def on_workers(folder: Path) -> Iterator[Figure]:
    import psutil

    from plackett.distributed.stores.cluster import local_client
    from plackett.distributed.stores.workers import Workers

    def sent() -> int:
        return psutil.net_io_counters(pernic=True)["lo"].bytes_sent

    shards, settings = pk.read(folder / "??.parquet"), FitOptions()
    with local_client(2, threads=1) as client:

        def spent() -> float:
            return sum(client.run(time.process_time).values())

        pk.fit(pk.read(folder / "0[01].parquet"), errors="none", scheduler=client)  # Imports.
        with closing(Workers(client, shards._files)) as workers:
            store, start = Counting(workers), spent()
            dataset = gather(store, shards, settings)
            prepared = spent() - start
            dataset.reach()
            store.passes.clear()
            start, before = spent(), sent()
            estimate(dataset, settings)
            moved, took = sent() - before, spent() - start
        passes = store.passes.total()
        yield Figure(
            f"Passes in a fit of those {ENTRIES:,} entries and {N_ITEMS:,} items on 2 workers",
            f"{passes}: {store.passes[likelihood._expansion]} gradients, "
            f"{store.passes[likelihood._product]} products, the start and the test of existence",
        )
        yield Figure(
            "Bytes that cross the network in one of those passes",
            f"{moved / passes / 1e6:.1f} MB, or {moved / passes / (8 * N_ITEMS):.0f} vectors of "
            "the items' length",
        )
        yield Figure(
            "The workers' processor time for an entry",
            f"{prepared / ENTRIES * 1e9:.0f} ns to read and prepare, "
            f"{took / passes / ENTRIES * 1e9:.0f} ns in a pass",
        )
        with closing(Workers(client, [ShardFile("", "")] * MOST_BLOCKS)) as idle:
            idle.transform(bool)
            start = time.process_time()
            idle.total(int, max)
            took = time.process_time() - start
        yield Figure(
            f"The client's and the scheduler's processor time for a pass over {MOST_BLOCKS} blocks",
            f"{took:.2f} s",
        )


def run() -> Iterator[Figure]:
    with tempfile.TemporaryDirectory() as folder:
        write_shards(Path(folder))
        yield from streaming(Path(folder))
        yield from prepared_shards(Path(folder))
        yield from on_workers(Path(folder))


if __name__ == "__main__":
    show(run())
