"""Scores over time: do the bands cover, and is change claimed falsely? For docs/time.md."""

import warnings
from collections.abc import Iterator
from unittest.mock import patch

import numpy as np

import plackett as pk
from benchmarks.dated_pools import DESIGNS, Pool, pool
from benchmarks.measure import Figure, show
from plackett.dynamics import spread

DRIFT, RUNS, STILL_RUNS = 0.3, 60, 100


def _covered(simulated: Pool, history: pk.History) -> float:
    paths = history.paths()
    truth = simulated.true_scores(paths)
    return ((paths["lower"].to_numpy() <= truth) & (truth <= paths["upper"].to_numpy())).mean()


def _coverage(design: str) -> Iterator[Figure]:
    shares, drifts = [], []
    for seed in range(RUNS):
        simulated = pool(design, drift=DRIFT, seed=seed)
        data = pk.read(simulated.matches)
        learnt = pk.track(data, time="year")
        given, again = (pk.track(data, time="year", drift=DRIFT, initial_sd=1) for _ in range(2))
        with patch.object(spread, "MOST_EXACT", 0):
            drawn = _covered(simulated, again)
        shares.append([_covered(simulated, given), drawn, _covered(simulated, learnt)])
        drifts.append(learnt.settings["drift"] if learnt.settings["changes"] else np.nan)
    ways = ("true settings", "true settings, by a large fit's draws", "learnt settings")
    for way, found in zip(ways, np.transpose(shares), strict=True):
        yield Figure(
            f"Coverage of 95% bands, {design}, {way}",
            f"{found.mean():.1%} ± {found.std(ddof=1) / np.sqrt(RUNS):.1%}",
            "92 to 98%",
            0.92 <= found.mean() <= 0.98,
        )
    yield Figure(
        f"A drift of {DRIFT}, {design}",
        f"found in {np.isfinite(drifts).sum()} of {RUNS} runs, as {np.nanmedian(drifts):.2f}",
    )


def _false_alarms(design: str) -> Figure:
    pools = (pool(design, drift=0, seed=seed) for seed in range(STILL_RUNS))
    count = sum(pk.track(pk.read(p.matches), time="year").settings["changes"] for p in pools)
    return Figure(
        f"Change claimed where there is none, {design}",
        f"{count} of {STILL_RUNS} runs",
        "at most 10%",
        count <= STILL_RUNS / 10,
    )


def run() -> Iterator[Figure]:
    for design in DESIGNS:
        yield from _coverage(design)
        yield _false_alarms(design)


if __name__ == "__main__":
    warnings.simplefilter("ignore", pk.PlackettWarning)
    show(run())
