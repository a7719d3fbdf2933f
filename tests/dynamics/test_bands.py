from dataclasses import replace

import numpy as np
import polars as pl
import pytest

import plackett as pk
from benchmarks.dated_pools import DESIGNS, pool
from plackett.dynamics import paths, spread, standings
from plackett.dynamics.smoothed import smoothed
from plackett.priors.chains import Motion
from tests.dynamics.examples import given, matches, races


@pytest.fixture
def as_if_large(monkeypatch):
    return lambda: monkeypatch.setattr(spread, "MOST_EXACT", 0)


@pytest.mark.parametrize("design", DESIGNS)
def test_the_bands_of_a_large_fit_cover(design, as_if_large):
    as_if_large()
    errors = []
    for seed in range(10):
        simulated = pool(design, seed=seed)
        found = given(simulated.matches, time="year", drift=0.3).paths()
        errors += list((found["score"] - simulated.true_scores(found)) / found["se"])
    assert 0.92 <= np.mean(np.abs(errors) < 1.96) <= 0.98


def with_everything(frame, **options):
    history = given(frame, **options)
    fitted, motion = history._fitted, Motion(1, 0.4, 0.3, 0.5, 0.4, 0.3, 0.5)
    settings = replace(fitted.settings, motions=(motion,) * len(fitted.timeline.kinds))
    return replace(history, _fitted=smoothed(fitted.timeline, fitted.family, settings))


@pytest.mark.parametrize(
    "make",
    [
        lambda: given(pool("four leagues", n_dates=8).matches, time="year"),
        lambda: given(pool("doubles", n_dates=8).matches, time="year"),
        lambda: given(matches(tie=0.6), order_effect=True),
        lambda: with_everything(races(coarse=0.5), effects="car"),
    ],
    ids=["leagues", "doubles", "draws", "form, seasons and luck"],
)
def test_draws_and_solves_agree_with_the_dense_inverse(make, as_if_large, monkeypatch):
    def results(history):
        first, last = history._fitted.timeline.times[[0, -1]]
        at = history._clock.text(0.4 * first + 0.6 * last)
        return history.table(at).sort("item"), history.paths(), history.changes().sort("item")

    exact = results(make())
    as_if_large()
    solved = results(make())[0]
    np.testing.assert_allclose(solved["se"], exact[0]["se"], rtol=1e-4)
    monkeypatch.setattr(standings, "_MOST_SOLVED", 0)
    # 64 draws alone leave an error of 9% in a standard deviation, and a change has only those.
    for found, wanted, allowed in zip(results(make()), exact, (0.07, 0.07, 0.13), strict=True):
        assert np.sqrt(np.mean((found["se"] / wanted["se"] - 1).to_numpy() ** 2)) < allowed


def test_a_path_passes_through_each_dates_leaderboard():
    history = with_everything(matches(per_date=4))
    for (at,), rows in list(history.paths().group_by("time", maintain_order=True))[::5]:
        both = rows.join(history.table(at), on="item")
        assert len(both) == len(rows)
        np.testing.assert_allclose(both["score", "se"], both["score_right", "se_right"], atol=1e-9)


def test_a_mean_taken_at_fewer_times_moves_the_paths_little(monkeypatch):
    whole = given(matches(60)).paths()
    monkeypatch.setattr(paths, "_MOST_TIMES", 20)
    history = given(matches(60))
    apart = (history.paths()["score"] - whole["score"]).abs()
    assert len(history._boards[0]._paths._means.keys) < 30
    assert apart.max() < 0.1 * whole["se"].min()


def test_a_gap_grows_less_sure_after_the_last_ranking():
    history = given(matches())
    near, far = (history.contrast("Ash", "Oak", at) for at in ("2020-01-01", "2024-01-01"))
    assert far.estimate == pytest.approx(near.estimate)
    assert far.se**2 - near.se**2 == pytest.approx(2 * 0.5**2 * 4)


def test_partners_who_never_part_are_told_apart_by_the_prior_alone():
    rows = [(year, *"abcd") for year in range(3)] * 40 + [(1, *"cdab")] * 30
    frame = pl.DataFrame(rows, ["year", "winner1", "winner2", "loser1", "loser2"], orient="row")
    found = pk.track(pk.read(frame), time="year", drift=0.5, initial_sd=1).contrast("a", "b")
    assert (found.estimate, found.se**2) == pytest.approx((0, 2 * (1 + 2 * 0.5**2)), abs=1e-7)
