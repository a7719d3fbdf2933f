from itertools import combinations

import numpy as np
import polars as pl
import pytest

import plackett as pk
from plackett.models.luce.likelihood import Luce
from plackett.rankings.transforms import independent_pairs
from tests.examples import chain, column, drawn_orderings, labelled, simulated
from tests.models import plain

BREAKING = ["full-breaking", "independent-breaking"]


def test_full_breaking_is_a_weighted_fit_of_all_pairs_clustered_by_ranking():
    rng = np.random.default_rng(0)
    scores = rng.normal(size=6)
    rows = [row for size in (2, 3, 5) for row in drawn_orderings(scores, size, 30, rng).tolist()]
    pairs = [
        (winner, loser, 1 / (len(row) - 1), number)
        for number, row in enumerate(rows)
        for winner, loser in combinations(row, 2)
    ]
    frame = pl.DataFrame(pairs, ["winner", "loser", "weight", "source"], orient="row")
    expected = pk.fit(pk.read(frame), cluster="source", errors="robust")
    data = pk.Rankings.from_orderings(rows)
    fit = pk.fit(data, method="full-breaking")
    np.testing.assert_allclose(fit.scores, expected.scores, atol=1e-9)
    np.testing.assert_allclose(column(fit, "se"), column(expected, "se"), atol=1e-9)
    assert fit.log_likelihood == pytest.approx(Luce(data._arrays).expand(fit.scores).value)


@pytest.mark.parametrize("method", [*BREAKING, "spectral"])
def test_each_estimator_is_consistent(method):
    rng = np.random.default_rng(1)
    scores = np.linspace(-1, 1, 60)
    fit = pk.fit(pk.Rankings.from_orderings(drawn_orderings(scores, 7, 40_000, rng)), method=method)
    assert np.sqrt(np.mean((fit.scores - scores) ** 2)) < 0.045


def test_independent_breaking_pairs_each_copy_anew_and_without_regard_to_the_outcome():
    arrays = pk.Rankings.from_orderings([[0, 1, 2, 3, 4]], weights=[20_000.5])._arrays
    pairs, _ = independent_pairs(arrays, np.random.default_rng(0))
    rows = pairs.entries.reshape(-1, 2)
    assert pairs.weights.sum() == 2 * 20_000.5 and (rows[:, 0] < rows[:, 1]).all()
    assert (np.diff(np.sort(rows.reshape(-1, 4)), axis=1) > 0).all()
    counts = np.unique(rows, axis=0, return_counts=True)[1]
    np.testing.assert_allclose(counts, np.full(10, 4000), rtol=0.05)


def test_only_independent_breaking_depends_on_the_seed():
    data = simulated(10, 4, 100)
    for method in ("ml", "mm", "full-breaking", "spectral", "independent-breaking"):
        one, again, other = (pk.fit(data, method=method, seed=seed).scores for seed in (1, 1, 2))
        assert np.array_equal(one, again)
        assert np.array_equal(one, other) == (method != "independent-breaking")


@pytest.mark.parametrize("n_items", [7, 60])
def test_spectral_is_the_stationary_distribution_of_its_chain(n_items):
    arrays, rates = plain.random_arrays(0, n_items=n_items, count=60), np.zeros((n_items, n_items))
    for ranking, weight in enumerate(arrays.weights):
        for bucket, remaining in plain.stages(arrays, ranking):
            rates[remaining, bucket[0]] += weight / len(remaining)
    balance = np.vstack([(rates - np.diag(rates.sum(axis=1))).T, np.ones(n_items)])
    expected = np.log(np.linalg.lstsq(balance, np.eye(n_items + 1)[-1])[0])
    fit = pk.fit(labelled(arrays), method="spectral")
    np.testing.assert_allclose(fit.scores, expected - expected.mean(), atol=1e-8)


@pytest.mark.parametrize("length", [30, 150])
def test_spectral_finds_shares_far_below_rounding(length):
    fit = pk.fit(chain(length), method="spectral")
    assert fit.converged
    assert fit.scores[0] - fit.scores[-1] == pytest.approx((length - 1) * np.log(2), abs=1e-6)


@pytest.mark.parametrize("method", BREAKING)
def test_breaking_takes_priors_and_bounds_and_refuses_tails_and_ties(method):
    data = simulated(12, 4, 60, spread=2)
    assert np.abs(pk.fit(data, method=method, bound=0.5).scores).max() == pytest.approx(0.5)
    assert pk.fit(data, method=method, prior="normal:0.1").scores.std() < 0.1
    tails = pk.Rankings.from_orderings([["a"], ["b", "c"], ["c"]], unlisted="below")
    with pytest.raises(pk.PlackettError, match="tail, which would bias"):
        pk.fit(tails, method=method)
    with pytest.raises(pk.PlackettError, match="ties"):
        pk.fit(pk.Rankings.from_orderings([["a", {"b", "c"}]]), method=method)


@pytest.mark.parametrize("options", [{"method": "full-breaking"}, {"model": "geometric-reverse"}])
def test_a_tail_of_one_item_is_simply_last(options):
    whole = [["a", "b", "c"], ["c", "a", "b"], ["b", "c", "a"], ["b", "a", "c"]]
    short = pk.Rankings.from_orderings([row[:2] for row in whole], unlisted="below")
    expected = pk.fit(pk.Rankings.from_orderings(whole), **options).scores
    np.testing.assert_allclose(pk.fit(short, **options).scores, expected, atol=1e-9)
