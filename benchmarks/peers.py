"""Whole fits beside choix, evalica and arena-rank, with equal answers."""

import io
import tempfile
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import choix
import evalica
import numpy as np
import pandas as pd
import polars as pl

import plackett as pk
from benchmarks.arena_peer import arena_rank
from benchmarks.measure import Figure, paired, seconds, show
from benchmarks.synthetic import evenly_shown, true_scores


def beside_choix(size: int) -> Figure:
    rows = evenly_shown(1024, 64, size)
    lists = rows.tolist()  # choix is quicker on lists than on an array

    def ours() -> np.ndarray:
        return pk.fit(pk.Rankings.from_orderings(rows)).scores

    apart = np.abs(ours() - choix.ilsr_rankings(1024, lists)).max()
    own, theirs = paired(ours, lambda: choix.ilsr_rankings(1024, lists), repeats=(20, 1))
    return Figure(
        f"1,024 items shown 64 times in rankings of {size}; array to scores",
        f"{theirs / own:.0f} times choix's `ilsr_rankings` ({own * 1e3:.1f} ms, {theirs:.2f} s); "
        f"scores {apart:.0e} apart",
        "200 times, within 1e-6",
        theirs / own >= 200 and apart < 1e-6,
    )


def votes(count: int, n_models: int) -> pd.DataFrame:
    """A fifth are ties."""
    rng = np.random.default_rng(0)
    scores = true_scores(n_models, rng)
    names = np.array([f"model-{index:03}-instruct" for index in range(n_models)], object)
    first = rng.integers(n_models, size=count)
    second = (first + rng.integers(1, n_models, count)) % n_models
    outcome = (rng.logistic(size=count) > scores[first] - scores[second]).astype(int)
    outcome[rng.random(count) < 0.2] = 2
    winners = np.array(["model_a", "model_b", "tie"], object)[outcome]
    return pd.DataFrame({"model_a": names[first], "model_b": names[second], "winner": winners})


def _our_scores(frame: pd.DataFrame, errors: str = "auto") -> pd.Series:
    table = pk.fit(pk.read(frame), ties="half", errors=errors).table()
    return pd.Series(table["score"].to_numpy(), table["item"].to_list())


def _votes_figure(
    kind: str, peer: str, own: float, theirs: float, apart: float, aim: int
) -> Figure:
    return Figure(
        f"2 million votes on 200 models; a pandas frame, {kind}, to the table with intervals",
        f"{theirs / own:.1f} times {peer} ({own * 1e3:.0f} ms, {theirs:.2f} s); "
        f"scores {apart:.0e} apart",
        f"{aim} times",
        theirs / own >= aim and apart < 1e-5,
    )


def beside_evalica(frame: pd.DataFrame, kind: str, aim: int) -> Figure:
    """evalica starts from its own list of winners, and gives no intervals."""
    sides = {"model_a": evalica.Winner.X, "model_b": evalica.Winner.Y, "tie": evalica.Winner.Draw}
    winners = frame["winner"].map(sides).tolist()

    def theirs() -> pd.Series:
        logs = np.log(evalica.bradley_terry(frame["model_a"], frame["model_b"], winners).scores)
        return logs - logs.mean()

    apart = (_our_scores(frame) - theirs()).abs().max()
    times = paired(partial(_our_scores, frame), theirs, repeats=(10, 2))
    return _votes_figure(kind, "evalica's `bradley_terry`", *times, apart, aim)


def beside_arena_rank(frame: pd.DataFrame) -> Figure:
    with tempfile.TemporaryDirectory() as folder:
        frame.to_parquet(path := Path(folder) / "votes.parquet")
        frame, arena = pd.read_parquet(path), arena_rank(path)
    expected = (pd.Series(arena["settled_ratings"]) - 1000) * np.log(10) / 400
    ours, peer = partial(_our_scores, frame, "robust"), "arena-rank, both with robust errors"
    own, apart = seconds(ours, repeats=10), (ours() - expected).abs().max()
    return _votes_figure("from `read_parquet`", peer, own, arena["seconds"], apart, 8)


def run() -> Iterator[Figure]:
    yield from map(beside_choix, (2, 8, 32))
    frame = votes(2_000_000, 200)
    table = pl.from_pandas(frame)
    yield beside_evalica(pd.read_csv(io.StringIO(table.write_csv())), "from `read_csv`", 10)
    objects = pd.DataFrame(table.to_dict(as_series=False))
    yield beside_evalica(objects, "each string an object of its own", 5)
    yield beside_arena_rank(frame)


if __name__ == "__main__":
    show(run())
