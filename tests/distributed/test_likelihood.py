"""A fit of shards is the fit of their rankings in one file."""

import pickle
import tempfile
import tracemalloc

import numpy as np
import polars as pl
import pytest

import plackett as pk
from plackett.distributed import dataset, likelihood
from plackett.distributed.stores import store
from plackett.inference.covariance import curvature
from tests.distributed.pieces import checked_fit, codes, long_shards, write_frames, write_texts

PAIRS, TIES = {"size": 2, "ties": True}, {"ties": True}


@pytest.mark.parametrize(
    ("shape", "options"),
    [
        ({}, {}),
        ({}, {"errors": "robust"}),
        ({}, {"errors": "none"}),
        ({}, {"method": "mm"}),
        ({}, {"method": "full-breaking"}),
        ({}, {"prior": "gamma:2,1"}),
        ({}, {"prior": "normal:1", "errors": "robust"}),
        ({}, {"bound": 0.3}),
        (TIES, {}),
        (TIES, {"method": "em", "prior": "beta:2,2"}),
        (TIES, {"model": "geometric-reverse"}),
        (TIES, {"model": "davidson", "errors": "robust"}),
        (PAIRS, {}),
        (PAIRS, {"ties": "half", "errors": "robust"}),
        (PAIRS, {"ties": "drop"}),
    ],
    ids=str,
)
def test_models_and_methods(tmp_path, shape, options):
    assert checked_fit(write_frames(tmp_path, long_shards(**shape)), **options).converged


@pytest.mark.parametrize("errors", ["model", "robust"])
def test_unlisted_items_are_those_of_every_shard(tmp_path, errors):
    sources = write_frames(tmp_path, long_shards(size=6))
    fit = checked_fit(sources, {"unlisted": "below"}, errors=errors)
    assert fit.table()["n"].n_unique() == 1


@pytest.mark.parametrize(
    ("last", "model"), [("8,a,1 8,b,1", "davidson"), ("8,a,1 8,b,1 9,a,1 9,b,2 9,c,3", "geometric")]
)
def test_one_shard_chooses_the_model_for_all(tmp_path, last, model):
    bodies = "1,a,1 1,b,2 2,b,1 2,c,2", "3,c,1 3,a,2 4,b,1 4,a,2", last
    sources = write_texts(tmp_path, "ranking,item,rank", *bodies)
    assert checked_fit(sources).model == model
    with pytest.raises(pk.PlackettError, match="luce model cannot take"):
        pk.fit(pk.read(sources[0]), model="luce")


def test_tie_sizes_and_their_prior_come_from_all_shards(tmp_path):
    bodies = "1,a,1 1,b,1 2,a,1 2,b,2", "3,b,1 3,c,2 4,c,1 4,a,2", "5,a,1 5,b,1 5,c,1"
    fit = checked_fit(write_texts(tmp_path, "ranking,item,rank", *bodies), model="davidson")
    assert list(fit.parameters["log_tie"]) == ["2", "3"]
    assert "tie-prior" in codes(fit)


@pytest.mark.parametrize(
    ("bodies", "is_unbounded"),
    [
        (("1,a,1 1,b,1", "2,b,1 2,c,1"), True),
        (("1,a,1 1,b,1 1,c,3 1,d,3", "2,c,1 2,d,1 2,a,3 2,b,3"), True),
        (("1,a,1 1,b,1", "2,a,1 2,b,2 3,b,1 3,a,2"), False),
    ],
)
def test_unbounded_tie_weights_are_known_before_solving(tmp_path, bodies, is_unbounded):
    sources = write_texts(tmp_path, "ranking,item,rank", *bodies)
    # One step is too few for the solver to see a runaway.
    fit = pk.fit(pk.read(sources[0]), model="davidson", max_iterations=1)
    assert ("tie-prior" in codes(fit)) == is_unbounded
    checked_fit(sources, model="davidson")


def test_thin_items_are_warned_of_as_in_one_file(tmp_path):
    sources = write_texts(tmp_path, "winner,loser", "a,b a,b b,c", "a,c c,b")
    assert "thin-items" in codes(checked_fit(sources, errors="robust"))
    assert "model-errors-kept" in codes(checked_fit(sources, errors="robust", bound=2))


def test_a_cycle_through_three_shards_has_a_maximum(tmp_path):
    assert checked_fit(write_texts(tmp_path, "winner,loser", "a,b", "b,c", "c,a")).prior == "none"


def test_components_join_and_part_across_shards(tmp_path):
    bodies = "a,b b,a x,y", "c,d d,c y,x", "b,c c,b top,a"
    fit = checked_fit(write_texts(tmp_path, "winner,loser", *bodies))
    assert {"components", "no-maximum"} <= set(codes(fit))
    assert any("top never lost" in note.message for note in fit.notes)


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize(
    ("ties", "unlisted"), [(False, "absent"), (True, "absent"), (False, "below"), (True, "below")]
)
def test_existence_in_thin_data(tmp_path, seed, ties, unlisted):
    frames = long_shards(4, size=3, ties=ties, n_rankings=2, window=5, seed=seed)
    checked_fit(write_frames(tmp_path, frames), {"unlisted": unlisted})


def test_a_loss_late_in_a_large_shard_is_seen(tmp_path):
    rng = np.random.default_rng(0)
    pairs = [f"{a},{b}" for a, b in rng.integers(200, size=(5000, 2)) if a != b]
    bodies = " ".join(["top,1", *pairs, "2,top"]), "1,2"
    assert checked_fit(write_texts(tmp_path, "winner,loser", *bodies)).prior == "none"


def test_many_shards_share_blocks(tmp_path, monkeypatch):
    monkeypatch.setattr(store, "MOST_BLOCKS", 10)
    checked_fit(write_frames(tmp_path, long_shards(13, n_rankings=30)))


@pytest.mark.parametrize("errors", ["model", "robust"])
def test_a_large_fit_probes_its_errors_and_refuses_contrasts(tmp_path, monkeypatch, errors):
    pattern, whole = write_frames(tmp_path, long_shards(2))
    exact = pk.fit(pk.read(whole), errors=errors).table()
    monkeypatch.setattr(curvature, "MAX_DENSE", 3)
    fit = pk.fit(pk.read(pattern), errors=errors)
    np.testing.assert_allclose(fit.table()["se"], exact["se"], rtol=1e-3)
    assert not any("contrasts" in note.message for note in fit.notes)
    for version in (fit, pickle.loads(pickle.dumps(fit))):
        with pytest.raises(pk.PlackettError, match="lay in shards"):
            version.contrast("item 0", "item 1")


def test_the_solver_asks_for_no_dense_information(tmp_path, monkeypatch):
    # A chain, on which a fit in memory turns to a direct solver.
    rng = np.random.default_rng(0)
    links = [f"{a},{a + 1},{rng.integers(1, 9)} {a + 1},{a},1" for a in range(100)]
    sources = write_texts(
        tmp_path, "winner,loser,count", " ".join(links[:50]), " ".join(links[50:])
    )
    asked, information = [], likelihood._information
    monkeypatch.setattr(likelihood, "_information", lambda *a: asked.append(1) or information(*a))
    checked_fit(sources)
    assert len(asked) == 2


def test_each_file_is_parsed_once_and_the_fit_outlives_it(tmp_path, monkeypatch):
    pattern, whole = write_frames(tmp_path, long_shards(3))
    parsed, parse = [], dataset.parse
    monkeypatch.setattr(dataset, "parse", lambda *given: parsed.append(1) or parse(*given))
    fit, expected = pk.fit(pk.read(pattern)), pk.fit(pk.read(whole))
    assert len(parsed) == 3
    for path in tmp_path.iterdir():
        path.unlink()
    fit.save(tmp_path / "saved.plackett")
    gap = pk.load(tmp_path / "saved.plackett").contrast("item 0", "item 7")
    assert gap.se == pytest.approx(expected.contrast("item 0", "item 7").se, abs=1e-7)


def test_the_cache_goes_with_success_and_with_failure(tmp_path, monkeypatch):
    pattern, _ = write_frames(tmp_path, long_shards(3, ties=True))
    (scratch := tmp_path / "scratch").mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(scratch))
    opened, make = [], tempfile.TemporaryFile
    monkeypatch.setattr(tempfile, "TemporaryFile", lambda: opened.append(make()) or opened[-1])
    pk.fit(pk.read(pattern))
    with pytest.raises(pk.PlackettError):
        pk.fit(pk.read(pattern), model="luce")
    assert opened
    assert all(file.closed for file in opened)
    assert not list(scratch.iterdir())
    scratch.rmdir()
    with pytest.raises(pk.PlackettError, match="TMPDIR"):
        pk.fit(pk.read(pattern))


def test_memory_does_not_grow_with_the_shards(tmp_path):
    rng, count = np.random.default_rng(0), 20_000
    for index in range(12):
        left = rng.integers(500, size=count)
        frame = pl.DataFrame({"winner": left, "loser": (left + rng.integers(1, 500, count)) % 500})
        frame.write_parquet(tmp_path / f"part{index:x}.parquet")

    def peak(pattern):
        tracemalloc.start()
        try:
            pk.fit(pk.read(tmp_path / pattern), errors="none", threads=1)
            return tracemalloc.get_traced_memory()[1]
        finally:
            tracemalloc.stop()

    peak("part[01].parquet")  # Whatever must be imported or compiled.
    assert peak("part?.parquet") < 1.2 * peak("part[0-2].parquet")


def test_weights_too_far_apart_to_check_get_a_warning(tmp_path):
    frames = long_shards()
    frames[2] = frames[2].with_columns(pl.col("weight") * 1e-12)
    pattern, _ = write_frames(tmp_path, frames)
    assert "light-rankings" in codes(pk.fit(pk.read(pattern)))
