"""Whole fits beside choix, evalica and arena-rank, with equal answers."""

import tempfile
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import choix
import evalica
import numpy as np
import pandas as pd

import plackett as pk
from benchmarks.arena_peer import arena_rank
from benchmarks.measure import Figure, seconds, show
from benchmarks.synthetic import evenly_shown, true_scores


def beside_choix(size: int) -> Figure:
    rows = evenly_shown(1024, 64, size)
    lists = rows.tolist()  # choix is quicker on lists than on an array

    def ours() -> np.ndarray:
        return pk.fit(pk.Rankings.from_orderings(rows)).scores

    apart = np.abs(ours() - choix.ilsr_rankings(1024, lists)).max()
    own = seconds(ours, repeats=20)
    theirs = seconds(lambda: choix.ilsr_rankings(1024, lists), repeats=2, warm=False)
    return Figure(
        f"1,024 items shown 64 times in rankings of {size}; array to scores",
        f"{theirs / own:.0f} times choix's `ilsr_rankings` ({own * 1e3:.1f} ms, {theirs:.2f} s); "
        f"scores {apart:.0e} apart",
        "120 times, within 1e-6",
        theirs / own >= 120 and apart < 1e-6,
    )


def votes(count: int, n_models: int) -> pd.DataFrame:
    """A fifth are ties. Read back from a file, as users' frames are, with NumPy object columns."""
    rng = np.random.default_rng(0)
    scores = true_scores(n_models, rng)
    names = np.array([f"model-{index:03}-instruct" for index in range(n_models)], object)
    first = rng.integers(n_models, size=count)
    second = (first + rng.integers(1, n_models, count)) % n_models
    outcome = (rng.logistic(size=count) > scores[first] - scores[second]).astype(int)
    outcome[rng.random(count) < 0.2] = 2
    winners = np.array(["model_a", "model_b", "tie"], object)[outcome]
    return pd.DataFrame({"model_a": names[first], "model_b": names[second], "winner": winners})


def beside_arena_tools() -> Iterator[Figure]:
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "votes.parquet"
        votes(2_000_000, 200).to_parquet(path)
        frame, arena = pd.read_parquet(path), arena_rank(path)
    sides = {"model_a": evalica.Winner.X, "model_b": evalica.Winner.Y, "tie": evalica.Winner.Draw}

    def ours(errors: str) -> pd.Series:
        table = pk.fit(pk.read(frame), ties="half", errors=errors).table()
        return pd.Series(table["score"].to_numpy(), table["item"].to_list())

    def by_evalica() -> pd.Series:
        winners = frame["winner"].map(sides)
        logs = np.log(evalica.bradley_terry(frame["model_a"], frame["model_b"], winners).scores)
        return logs - logs.mean()

    by_arena = (pd.Series(arena["settled_ratings"]) - 1000) * np.log(10) / 400
    # evalica gives no intervals, so ours are the default ones; arena-rank's are a sandwich.
    peers = [
        ("evalica's `bradley_terry`", "auto", seconds(by_evalica), by_evalica()),
        ("arena-rank, both with robust errors", "robust", arena["seconds"], by_arena),
    ]
    for name, errors, time, expected in peers:
        own = seconds(partial(ours, errors), repeats=10)
        apart = (ours(errors) - expected).abs().max()
        yield Figure(
            "2 million votes on 200 models; pandas frame of strings to the table with intervals",
            f"{time / own:.1f} times {name} ({own * 1e3:.0f} ms, {time:.2f} s); "
            f"scores {apart:.0e} apart",
            "8 times",
            time / own >= 8 and apart < 1e-5,
        )


def run() -> Iterator[Figure]:
    yield from map(beside_choix, (2, 8, 32))
    yield from beside_arena_tools()


if __name__ == "__main__":
    show(run())
