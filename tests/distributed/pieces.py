"""Rankings written both as shards and as one file, and the comparison of their fits."""

import numpy as np
import polars as pl
import pytest

import plackett as pk


def long_shards(n_shards=5, *, size=4, ties=False, n_rankings=60, window=6, seed=0):
    """Each shard ranks a window of the items, so that it lacks most of them."""
    rng, frames = np.random.default_rng(seed), []
    scores = rng.normal(scale=0.5, size=2 * n_shards + window)
    for shard in range(n_shards):
        items = 2 * shard + rng.random((n_rankings, window)).argsort(axis=1)[:, :size]
        draws = scores[items] + rng.gumbel(size=items.shape)
        rankings = shard * n_rankings + np.arange(n_rankings)
        frame = {
            "ranking": np.repeat(rankings, size),
            "item": [f"item {item}" for item in items.ravel()],
            "score": (np.round(draws) if ties else draws).ravel(),
            "weight": np.repeat(rng.integers(1, 4, n_rankings), size),
        }
        frames.append(pl.DataFrame(frame))
    return frames


def write_frames(folder, frames):
    """The shards' pattern, and the file that holds them all."""
    for index, frame in enumerate(frames):
        frame.write_parquet(folder / f"part{index:03}.parquet")
    pl.concat(frames, how="diagonal_relaxed").write_parquet(folder / "whole.parquet")
    return str(folder / "part*.parquet"), folder / "whole.parquet"


def write_texts(folder, header, *bodies):
    """The same, as CSV. In a body, a space parts the rows."""
    for name, body in [*enumerate(bodies), (None, " ".join(bodies))]:
        path = folder / ("whole.csv" if name is None else f"part{name}.csv")
        path.write_text("\n".join([header, *body.split()]) + "\n", encoding="utf-8")
    return str(folder / "part*.csv"), folder / "whole.csv"


def said(fit):
    """The notes, but for those that name the files."""
    notes = (note for note in fit.notes if note.code not in ("read", "empty-shards"))
    return {(note.code, note.message.split(" For that, join")[0]) for note in notes}


def assert_same_fit(sharded, whole):
    tables = [fit.table().sort("item") for fit in (sharded, whole)]
    for name in ("items", "model", "prior", "errors", "converged", "n_rankings"):
        assert getattr(sharded, name) == getattr(whole, name), name
    assert said(sharded) == said(whole), said(sharded) ^ said(whole)
    assert sharded.log_likelihood == pytest.approx(whole.log_likelihood, abs=1e-7)
    for column in {"component", "score", "se", "n", "theta"} & set(tables[1].columns):
        values = (table[column].cast(pl.Float64).to_numpy() for table in tables)
        np.testing.assert_allclose(*values, rtol=0, atol=1e-7, err_msg=column)
    for name, values in whole.parameters.items():
        assert sharded.parameters[name] == pytest.approx(values, abs=1e-7)


def checked_fit(sources, reading=None, **options):
    sharded, whole = (pk.fit(pk.read(source, **reading or {}), **options) for source in sources)
    assert_same_fit(sharded, whole)
    return sharded


def codes(fit):
    return [note.code for note in fit.notes]
