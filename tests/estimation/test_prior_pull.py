"""A prior on every score flattens the gap between two divisions; that is avoided, or said."""

import numpy as np
import polars as pl
import pytest

import plackett as pk
from benchmarks import pools
from plackett.estimation import pulled_gaps
from tests.examples import codes, drawn_orderings, message, simulated

SIZE = 60


@pytest.fixture(scope="module")
def games():
    return pools.two_divisions(0, SIZE)[1]


@pytest.fixture(scope="module")
def divisions(games):
    return pk.read(pl.concat([games, pl.DataFrame({"winner": [3], "loser": [999]})]))


def test_a_newcomer_leaves_the_leaders_alone(games, divisions):
    without, with_one = pk.fit(pk.read(games)), pk.fit(divisions)
    assert with_one.table()["item"][:SIZE].equals(without.table()["item"][:SIZE])
    assert "prior-pull" not in codes(with_one)


@pytest.mark.parametrize("all_gaps", [1000, 10])
@pytest.mark.parametrize("options", [{"prior": "normal:1"}, {"prior": "gamma:2,1", "method": "mm"}])
def test_an_explicit_prior_warns_with_a_true_example(divisions, options, all_gaps, monkeypatch):
    monkeypatch.setattr(pulled_gaps, "_ALL_GAPS", all_gaps)
    with pytest.warns(pk.PlackettWarning, match="moves the gap between"):
        result = pk.fit(divisions, **options)
    words = message(result, "prior-pull").split("between ")[1].split()
    pair, measured, shown = (words[0], words[2]), float(words[4]), float(words[6])
    assert measured == pytest.approx(pk.fit(divisions).contrast(*pair).estimate, rel=0.01)
    assert shown == pytest.approx(result.contrast(*pair).estimate, rel=0.01)
    assert measured - shown > result.contrast(*pair).se


def test_a_division_that_never_lost_to_the_other_is_pulled_too(games):
    upset = (pl.col("winner") >= SIZE) & (pl.col("loser") < SIZE)
    data = pk.read(games.filter(~upset))
    assert "prior-pull" in codes(pk.fit(data, prior="normal:2"))
    assert pk.sample(data, draws=4, warmup=0).prior == "links"


def test_a_prior_that_only_draws_in_rare_items_is_quiet(shared):
    for data in (simulated(30, 3, 400), pk.read(shared / "data/nascar-87.csv")):
        assert "prior-pull" not in codes(pk.fit(data, prior="normal:2"))


def test_tight_residuals_pull_too():
    features = pl.DataFrame({"item": range(8), "noise": [1, 0] * 4})
    data = simulated(8, 3, 600)
    assert "--residual" in message(pk.fit(data, features=features, residual=0.02), "prior-pull")
    assert "prior-pull" not in codes(pk.fit(data, features=features, residual=2))


def test_links_are_lightened_where_very_many_of_them_add_up():
    rows = [["strong", "weak"]] * 30 + [["weak", "strong"]] * 2
    rows += [[host, f"new{number}"] for number in range(200) for host in ("strong", "weak")]
    result = pk.fit(pk.Rankings.from_orderings(rows))
    gap = result.contrast("strong", "weak")
    assert abs(gap.estimate - np.log(15)) < gap.se / 4 and "lighter" in message(result, "prior")


@pytest.mark.parametrize("newcomers", [3, 10])
def test_non_finishers_seen_once_do_not_flatten_the_regulars(newcomers):
    orders = drawn_orderings(np.array([1.0, 0, 0, 0, 0]), 5, 60, np.random.default_rng(0))
    items = np.c_[orders, 5 + np.arange(60 * newcomers).reshape(60, -1)]
    places = [*"12345", *["DNF"] * newcomers] * 60
    races = np.repeat(np.arange(60), 5 + newcomers)
    data = pk.read(pl.DataFrame({"race": races, "item": items.ravel(), "rank": places}))
    alone = pk.fit(pk.Rankings.from_orderings(orders)).contrast(0, 1)
    assert abs(pk.fit(data).contrast(0, 1).estimate - alone.estimate) < alone.se / 4
    assert abs(pk.sample(data, draws=200).contrast(0, 1).estimate - alone.estimate) < alone.se


def test_a_knock_out_is_sent_to_a_prior_that_suits_it():
    games = [["a", "d"], ["b", "c"], ["a", "b"]]
    assert "--prior normal:2" in message(pk.fit(pk.Rankings.from_orderings(games)), "no-maximum")


def test_the_samplers_default_agrees_with_the_fit_in_place_and_in_width(divisions):
    posterior, gap = pk.sample(divisions, draws=400), pk.fit(divisions).contrast(0, SIZE)
    found = posterior.contrast(0, SIZE)
    assert posterior.prior == "links" and "prior-pull" not in codes(posterior)
    assert abs(found.estimate - gap.estimate) < gap.se / 2
    assert found.se == pytest.approx(gap.se, rel=0.2)
    assert "prior-pull" in codes(pk.sample(divisions, prior="gamma:1,1", draws=10))


@pytest.mark.parametrize(("model", "prior"), [("luce", "gamma:1,1"), ("geometric", "beta:1,1")])
def test_steps_along_slow_directions_leave_the_posterior_as_it_is(model, prior, monkeypatch):
    data = pk.Rankings.from_orderings([[0, 1, 2], [1, 0], [2, 1], [0, 2], [0, 1]])
    plain = pk.sample(data, model=model, prior=prior, draws=5000).table()
    monkeypatch.setattr("plackett.sampling.slow_directions._SLOW", 0.1)
    moved = pk.sample(data, model=model, prior=prior, draws=2000, chains=2).table()
    np.testing.assert_allclose(moved["score", "se"], plain["score", "se"], atol=0.04)


def test_a_plan_measures_the_gap_that_its_prior_would_hide(divisions):
    plan = pk.design(given=divisions, size=2, n_rankings=20)
    assert "prior-pull" in codes(plan)
    assert np.mean([(one < SIZE) != (other < SIZE) for one, other in plan.sets]) > 0.7
