"""Style control: a million votes on 200 models with 4 covariates, beside arena-rank."""

import tempfile
import tracemalloc
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd

import plackett as pk
from benchmarks.arena_peer import arena_rank
from benchmarks.measure import Figure, in_new_process, seconds, show

N_VOTES, N_MODELS = 1_000_000, 200
SLOPES = {"length": 0.25, "headers": 0.03, "lists": 0.1, "bold": -0.05}
_EQUAL_ELO, _EQUAL_ERRORS = 0.1, 0.01


def votes() -> pd.DataFrame:
    """Each model has a style of its own, so that holding style equal moves the leaderboard."""
    rng = np.random.default_rng(0)
    first = rng.integers(N_MODELS, size=N_VOTES)
    sides = np.array([first, (first + rng.integers(1, N_MODELS, N_VOTES)) % N_MODELS])
    names = np.array([f"model-{number:03}" for number in range(N_MODELS)], object)
    columns = {"model_a": names[sides[0]], "model_b": names[sides[1]]}
    strengths = rng.normal(0, 0.7, N_MODELS)[sides]
    for name, slope in SLOPES.items():
        values = rng.normal(0, 0.5, N_MODELS)[sides] + rng.normal(size=sides.shape)
        columns[f"{name}_a"], columns[f"{name}_b"] = values
        strengths += slope * values
    won = strengths[0] - strengths[1] + rng.logistic(size=N_VOTES) > 0
    return pd.DataFrame(columns | {"winner": np.where(won, "model_a", "model_b")})


def _ours(path: Path) -> tuple[float, float, dict[str, tuple[float, float]]]:
    frame = pd.read_parquet(path)

    def rate() -> dict[str, tuple[float, float]]:
        fit = pk.fit(pk.read(frame), covariates=list(SLOPES), errors="robust", scale="elo")
        return {row["item"]: (row["score"], row["se"]) for row in fit.table().to_dicts()}

    taken = seconds(rate, repeats=3)
    tracemalloc.start()
    ratings = rate()
    return taken, tracemalloc.get_traced_memory()[1] / 1e6, ratings


def run() -> Iterator[Figure]:
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "votes.parquet"
        votes().to_parquet(path)
        (taken, megabytes, ours), _ = in_new_process(_ours, path)
        peer = arena_rank(path, list(SLOPES))
    timed, apart = (
        max(abs(score - peer[key][name]) for name, (score, _) in ours.items())
        for key in ("ratings", "settled_ratings")
    )
    errors = max(abs(se / peer["errors"][name] - 1) for name, (_, se) in ours.items())
    work = f"{N_VOTES:,} pairs of {N_MODELS} items, {len(SLOPES)} covariates, robust errors"
    ratio, matrix = peer["seconds"] / taken, 8 * N_VOTES * N_MODELS / 1e6
    yield Figure(
        f"{work}: from a pandas frame to intervals",
        f"{ratio:.1f} times faster than arena-rank {peer['version']} ({taken:.2f} s against "
        f"{peer['seconds']:.2f} s); errors within {errors:.1%}, and ratings within {timed:.1g} "
        f"Elo, or {apart:.1g} once its solver runs to the end",
        "5 times, with equal answers",
        ratio >= 5 and apart < _EQUAL_ELO and errors < _EQUAL_ERRORS,
    )
    yield Figure(
        f"{work}: memory",
        f"{megabytes:.0f} MB of arrays at the peak; a matrix of rows by items is {matrix:,.0f} MB",
        "no such matrix",
        megabytes < matrix / 2,
    )


if __name__ == "__main__":
    show(run())
