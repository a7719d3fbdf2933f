"""Reading: a long CSV of ten million rows beside Polars, and two million votes from pandas."""

import io
import tempfile
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl

import plackett as pk
from benchmarks.measure import Figure, in_new_process, seconds, show

ROWS = 10_000_000
RANKING_SIZE = 10
ITEMS = 10_000
VOTES = 2_000_000
MODELS = 200


def write_long(path: Path, *, shuffled: bool) -> None:
    """Rankings whose rows lie together but not in order of place; or all rows in random order."""
    random = np.random.default_rng(0)
    count = ROWS // RANKING_SIZE
    steps = random.integers(1, ITEMS // RANKING_SIZE, (count, RANKING_SIZE))
    items = (random.integers(ITEMS, size=(count, 1)) + steps.cumsum(axis=1)) % ITEMS
    ranks = random.permuted(np.tile(np.arange(1, RANKING_SIZE + 1), (count, 1)), axis=1)
    frame = pl.DataFrame(
        {
            "ranking": np.repeat(np.arange(count), RANKING_SIZE),
            "item": pl.Series([f"item {number}" for number in range(ITEMS)]).gather(items.ravel()),
            "rank": ranks.ravel(),
        }
    )
    (frame[random.permutation(ROWS)] if shuffled else frame).write_csv(path)


def count_rankings(path: Path) -> int:
    return len(pk.read(path))


def long_csv(path: Path, *, shuffled: bool) -> Iterator[Figure]:
    write_long(path, shuffled=shuffled)
    work = f"Read {ROWS:,} rows of long CSV" + (", rows in random order" if shuffled else "")
    count, peak = in_new_process(count_rankings, path)
    assert count == ROWS // RANKING_SIZE
    theirs = seconds(lambda: pl.read_csv(path), repeats=3)
    ours = seconds(lambda: pk.read(path), repeats=3, warm=False)
    ratio = ours / theirs
    measured = f"{ratio:.1f} times polars.read_csv ({ours:.2f} s against {theirs:.2f} s)"
    yield Figure(work, measured, "at most 6 times", ratio <= 6)
    yield Figure(f"{work}: peak memory", f"{peak:.2f} GB", "under 2 GB", peak < 2)


def pandas_votes() -> Iterator[Figure]:
    random = np.random.default_rng(0)
    models = np.array([f"model-{number}" for number in range(MODELS)], object)
    left = random.integers(MODELS, size=VOTES)
    right = (left + random.integers(1, MODELS, VOTES)) % MODELS
    winners = np.array(["model_a", "model_b", "tie"], object)[random.integers(3, size=VOTES)]
    frame = pd.DataFrame({"model_a": models[left], "model_b": models[right], "winner": winners})
    saved = pl.from_pandas(frame).write_csv()
    kinds = {
        "as pandas.read_csv makes them": pd.read_csv(io.StringIO(saved)),
        "held in Arrow": frame.astype("string[pyarrow]"),
        "each an object of its own": pd.DataFrame(pl.from_pandas(frame).to_dict(as_series=False)),
    }
    for kind, votes in kinds.items():
        ours = seconds(partial(pk.read, votes))
        theirs = seconds(votes.nunique)
        yield Figure(
            f"Read {VOTES:,} votes on {MODELS} models from pandas, with strings {kind}",
            f"{ours / theirs:.2f} times DataFrame.nunique ({ours:.3f} s against {theirs:.3f} s)",
        )


def run() -> Iterator[Figure]:
    with tempfile.TemporaryDirectory() as folder:
        for shuffled in (False, True):
            yield from long_csv(Path(folder) / "long.csv", shuffled=shuffled)
    yield from pandas_votes()


if __name__ == "__main__":
    show(run())
