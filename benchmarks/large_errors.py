"""The standard errors of large fits: their cost in fits, and their accuracy."""

import time
import warnings
from collections.abc import Iterator
from unittest.mock import patch

import numpy as np

import plackett as pk
from benchmarks.measure import Figure, in_new_process, show
from benchmarks.pools import matched_pool, ring_of_clubs
from benchmarks.synthetic import ratings
from plackett.inference.covariance import curvature, forms

SOLVED = 20


def _well_connected(n_items: int) -> pk.Rankings:
    return ratings(4 * n_items, n_items, 10)


def _pool(n_items: int) -> pk.Rankings:
    return pk.read(matched_pool(0, n_items)[1])


def _timed(make, n_items: int) -> tuple[float, float, float]:
    """The seconds to the scores and to the table, and how far some errors are from their solves."""
    warnings.simplefilter("ignore", pk.PlackettWarning)
    pk.fit(make(n_items // 10)).table()
    data, rounds = make(n_items), []
    for _ in range(3):
        start = time.perf_counter()
        fit = pk.fit(data)
        fitted = time.perf_counter() - start
        assert fit.table()["rank_upper"].drop_nulls().len() == len(fit._roster.active)
        rounds.append((fitted, time.perf_counter() - start))
    covariance = fit._uncertainty.errors.covariance
    (apply,), places = covariance.products.operators(), np.arange(len(covariance.variances))
    chosen = np.random.default_rng(0).choice(places, SOLVED)
    exact = np.array([apply(1.0 * (places == at))[at] for at in chosen])
    miss = np.sqrt(np.mean((np.sqrt(covariance.variances[chosen] / exact) - 1) ** 2))
    return (*sorted(rounds, key=lambda times: times[1] / times[0])[1], miss)


def a_full_table(work: str, make, n_items: int) -> Figure:
    (fitted, whole, miss), peak = in_new_process(_timed, make, n_items)
    return Figure(
        f"{work}; `Rankings` to the full table",
        f"{whole / fitted:.1f} fits ({whole:.1f} s, {fitted:.2f} s); {peak:.2f} GB at the peak; "
        f"{SOLVED} errors are {miss:.1%} from their solves, in root mean square",
        "at most 8 fits, in 2 GB",
        whole / fitted <= 8 and peak < 2 and miss < 0.02,
    )


def on_a_ring(clusters: int | None) -> Figure:
    frame = ring_of_clubs(0)[1]
    dealt = np.random.default_rng(0).integers(clusters or 1, size=len(frame))
    data = pk.read(frame.with_columns(batch=dealt))

    def errors() -> np.ndarray:
        return pk.fit(data, cluster=clusters and "batch").table().sort("item")["se"].to_numpy()

    found = errors()
    with patch.object(curvature, "MAX_DENSE", 6000), patch.object(forms, "MAX_DENSE", 6000):
        misses = np.abs(found / errors() - 1)
    typical = np.sqrt(np.mean(misses**2))
    return Figure(
        "Errors of 5,000 players in a ring of clubs, against the dense inverse"
        + f", with games dealt into {clusters} clusters" * bool(clusters),
        f"{typical:.2%} off in root mean square, and {misses.max():.2%} at worst",
        "at most 2% in root mean square",
        typical <= 0.02,
    )


def run() -> Iterator[Figure]:
    yield a_full_table("100,000 items, 4 million entries", _well_connected, 100_000)
    yield a_full_table("300,000 players matched by strength, 3.6 million games", _pool, 300_000)
    yield from map(on_a_ring, (None, 40))


if __name__ == "__main__":
    show(run())
