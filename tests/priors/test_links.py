"""The default prior doubts the results that point one way, and moves nothing else."""

from dataclasses import replace
from itertools import combinations

import numpy as np
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.optimize import minimize
from scipy.special import log_expit

import plackett as pk
from benchmarks import pools
from plackett.rankings.arrays import joined
from tests.distributed.pieces import assert_same_fit, write_texts
from tests.examples import codes, column, labelled, message
from tests.models import plain
from tests.models.tie_twins import MODELS


def fit(rows, weights=None, **options):
    return pk.fit(pk.Rankings.from_orderings(rows, weights=weights), **options)


def held(result):
    return set(result.table().filter("held")["item"])


def well_measured(model, seed, size):
    rng = np.random.default_rng(seed)
    sets = rng.random((4800 // size, 6)).argsort(axis=1)[:, :size]
    level = {"level": -1.5} if "geometric" in model else {}
    return pk.simulate(rng.normal(0, 0.7, 6), sets, model=model, seed=seed, **level)


def with_newcomer(data, ranking):
    extra = pk.Rankings.from_orderings([ranking], items=range(7))._arrays
    return labelled(joined(replace(data._arrays, n_items=7), extra))


def changes(before, after):
    """The largest move of a gap in its errors, and the largest relative change of an error."""
    pairs = [(before.contrast(*p), after.contrast(*p)) for p in combinations(range(6), 2)]
    return np.abs([((b.estimate - a.estimate) / a.se, b.se / a.se - 1) for a, b in pairs]).max(0)


@pytest.mark.parametrize("model", MODELS)
@settings(max_examples=8)
@given(seed=st.integers(0, 10**6), size=st.integers(2, 4), host=st.integers(0, 5))
def test_a_newcomer_moves_no_gap_between_the_others(model, seed, size, host):
    data = well_measured(model, seed, size)
    before = pk.fit(data, model=model)
    after = pk.fit(with_newcomer(data, [host, 6]), model=model)
    moved, widened = changes(before, after)
    assert moved < 1 / 20 and widened < 0.03
    assert (held(before), held(after), after.prior) == (set(), {6}, "links")
    for ranking in [[host, (host + 1) % 6, 6], *[[{host, 6}]] * (model != "luce")]:
        assert changes(before, pk.fit(with_newcomer(data, ranking), model=model))[0] < 1 / 5


@pytest.mark.parametrize("model", MODELS)
@settings(max_examples=25)
@given(seed=st.integers(0, 10**6))
def test_labels_and_the_order_of_rows_change_nothing(model, seed):
    ties, tails = 0.3 * (model != "luce"), 0.3 * (model != "geometric-reverse")
    arrays = plain.random_arrays(seed, n_items=9, count=5, ties=ties, tails=tails, below=tails)
    rng = np.random.default_rng(seed)
    numbers = rng.permutation(9)
    shuffled = arrays.take(rng.permutation(len(arrays)))
    one = pk.fit(labelled(arrays), model=model)
    other = pk.fit(labelled(replace(shuffled, entries=numbers[shuffled.entries])), model=model)
    for name in ("score", "se", "held"):
        np.testing.assert_allclose(column(other, name)[numbers], column(one, name), atol=1e-6)


@pytest.mark.parametrize("seed", range(20))
def test_an_unlisted_tail_is_held_as_a_listed_one(seed):
    arrays = plain.random_arrays(seed, n_items=12, count=3, ties=0.3, below=0.7)
    listed = arrays.with_everything_listed(purpose="a test")
    np.testing.assert_allclose(*(pk.fit(labelled(a)).scores for a in (arrays, listed)), atol=1e-7)


@pytest.mark.parametrize("method", ["ml", "mm", "full-breaking", "independent-breaking"])
def test_one_win_is_worth_ln_3(method):
    result = fit([["a", "b"], ["b", "a"], ["new", "a"]], [2, 1, 1], method=method)
    assert result.contrast("new", "a").estimate == pytest.approx(np.log(3), abs=1e-7)
    assert result.contrast("a", "b").estimate == pytest.approx(np.log(2), abs=1e-7)
    assert result.table().columns[-1] == "held" and held(result) == {"new"}


def test_the_added_wins_follow_the_lighter_group():
    rows = np.array([[0, 1], [1, 0], [2, 0], [2, 1], [2, 3], [1, 3], [3, 4]])
    weights = np.array([5, 3, 1, 2, 4, 1, 0.5])
    # The results that leave the groups {0, 1}, {2}, {3} and {4} weigh 4, 7, 5.5 and 0.5.
    added = np.array([0, 0, 1 / 8, 2 / 8, 4 / 11, 1 / 8, 1 / 2])

    def loss(scores):
        gaps = scores[rows[:, 0]] - scores[rows[:, 1]]
        return scores.sum() ** 2 - (weights + added) @ log_expit(gaps) - added @ log_expit(-gaps)

    expected = minimize(loss, np.zeros(5), tol=1e-10).x
    np.testing.assert_allclose(fit(rows, weights).scores, expected, atol=1e-5)
    np.testing.assert_allclose(fit(rows, weights, prior="links").scores, expected, atol=1e-5)


@pytest.mark.parametrize("options", [{"prior": "normal:2"}, {"prior": "gamma:2,1"}, {"bound": 2}])
def test_rows_are_held_under_any_prior_or_bound(options):
    rows = [["a", "b"], ["b", "a"], ["a", "last"]]
    assert held(fit(rows, **options)) == {"last"} and not held(fit(rows[:2], **options))


def test_the_words_suit_a_race():
    result = fit([["a", "b", "c", "d"], ["c", "b", "a", "d"]])
    assert "d never finished ahead of anyone" in message(result, "no-maximum")


def test_covariates_keep_their_coefficient():
    rows = [("a", "b", "left")] * 7 + [("a", "b", "right")] * 3
    rows += [("b", "a", winner) for _, _, winner in rows] + [("a", "new", "left")]
    data = pk.read(pl.DataFrame(rows, ["left", "right", "winner"], orient="row"))
    result = pk.fit(data, order_effect=True)
    found = result.coefficients["order_effect"]
    assert found["estimate"] == pytest.approx(np.log(7 / 3), abs=found["se"] / 10)
    assert held(result) == {"new"}


def test_shards_get_the_same_links(tmp_path):
    write_texts(tmp_path, "winner,loser", "a,b b,a top,a", "b,c c,b top,c c,last", "top,last")
    sharded = pk.fit(pk.read(tmp_path / "part*.csv"))
    assert_same_fit(sharded, pk.fit(pk.read(tmp_path / "whole.csv")))
    assert held(sharded) == {"top", "last"}


def test_a_matched_pool_keeps_its_order_and_covers():
    truth, frame = pools.matched_pool(0, n_items=1500)
    table = pk.fit(pk.read(frame)).table().filter(component=1)
    truth = truth[table["item"]] - truth[table["item"]].mean()
    assert np.corrcoef(truth, table["score"])[0, 1] > 0.93
    assert np.mean((table["lower"].to_numpy() < truth) & (truth < table["upper"].to_numpy())) > 0.9


def test_a_tail_of_newcomers_is_not_charged_to_whoever_came_last(shared):
    """Over 200 golfers missed every cut. A faint prior shows what the other results say alone."""
    golf = pk.read(shared / "data/golf-2021.csv")
    table = pk.fit(golf).table().join(pk.fit(golf, prior="beta:1.001,1.03").table(), "item")
    moves = table.filter(pl.col("se") < 0.6).select(pl.col("score") - pl.col("score_right"), "se")
    assert ((moves["score"] - moves["score"].median()).abs() / moves["se"]).max() < 0.25


def test_a_lucky_leader_is_named():
    data = well_measured("luce", 0, 2)
    assert "6 (rank 1, 1 ranking)" in message(
        pk.fit(with_newcomer(data, [6, int(pk.fit(data).scores.argmax())])), "thin-leaders"
    )
    assert "thin-leaders" not in codes(
        pk.fit(with_newcomer(data, [int(pk.fit(data).scores.argmin()), 6]))
    )


def test_england_and_jersey(shared):
    result = pk.fit(pk.read(shared / "data/football.csv"))
    assert result.contrast("England", "Jersey").estimate == pytest.approx(4.56, abs=0.02)
