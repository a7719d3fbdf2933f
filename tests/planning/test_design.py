from collections import Counter
from itertools import combinations

import numpy as np
import pandas as pd
import pytest

import plackett as pk
from plackett.planning.accuracy import ranked_by_chance
from tests.planning.graphs import plain_trace


def simulated_rmse(design, spread):
    rng, rows, n = np.random.default_rng(1), np.array(design.sets), len(design.items)
    errors = []
    for scores in rng.uniform(-spread, spread, (3000 // n, n)):
        fit = pk.fit(pk.Rankings.from_orderings(ranked_by_chance(rows, scores, rng)))
        errors.append(fit.scores - scores + scores.mean())
    return np.sqrt(np.mean(np.square(errors)))


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize(("n_items", "size"), [(7, 3), (13, 4)])
def test_optimal_finds_block_designs(n_items, size, seed):
    sets = pk.design(n_items, size=size, n_rankings=n_items, seed=seed).sets
    pairs = Counter(pair for members in sets for pair in combinations(sorted(members), 2))
    assert pairs == Counter(combinations(range(n_items), 2))
    assert all(sorted(slot) == list(range(n_items)) for slot in zip(*sets, strict=True))


def test_optimal_beats_the_best_of_twenty_balanced_designs():
    def trace(**options):
        return plain_trace(150, pk.design(150, size=3, n_rankings=200, **options).sets)

    assert trace() < min(trace(method="balanced", seed=seed) for seed in range(20))


@pytest.mark.parametrize("method", ["optimal", "balanced"])
def test_names_sizes_and_seeds(method):
    names, sizes = list("abcdefghi"), [2, 4, 3, 3]
    design = pk.design(names, size=sizes, method=method, seed=3)
    assert list(map(len, design.sets)) == sizes
    assert pk.bounds(design).spectral_gap > 0
    assert design.sets == pk.design(names, size=sizes, method=method, seed=3).sets
    assert design.table()["item"].to_list() == [name for members in design.sets for name in members]
    assert "rough-prediction" in {note.code for note in design.notes}


def test_random_sets_that_fall_apart_have_no_predicted_error():
    with pytest.warns(pk.PlackettWarning, match="balanced"):
        assert pk.design(100, size=2, n_rankings=100, method="random").predicted_rmse is None


@pytest.mark.parametrize("size", [2, 5])
@pytest.mark.parametrize("spread", [0, 1, 2])
def test_the_predicted_error_matches_simulation(size, spread):
    design = pk.design(100, size=size, n_rankings=4000 // size, spread=spread, method="balanced")
    assert simulated_rmse(design, spread) == pytest.approx(design.predicted_rmse, rel=0.1)
    assert "rough-prediction" not in {note.code for note in design.notes}


@pytest.mark.parametrize(
    ("method", "target"), [("optimal", 0.25), ("balanced", 0.5), ("random", 0.3)]
)
def test_a_study_of_the_size_asked_for_meets_the_target(method, target):
    design = pk.design(60, size=4, target_error=target, method=method)
    assert 0.95 * target < design.predicted_rmse <= target
    assert simulated_rmse(design, 1) == pytest.approx(target, rel=0.1)


def test_a_budget_agrees_with_the_designs_and_lies_above_the_limits():
    budget = pk.budget(40, target_error=0.3, sizes=[2, 4, 40], costs=[1, 2, 500])
    for row in budget.table().rows(named=True):
        design = pk.design(40, size=row["size"], n_rankings=row["n_rankings"], method="balanced")
        assert design.predicted_rmse == pytest.approx(row["predicted_rmse"], rel=0.01)
        assert row["oracle_limit"] <= row["cramer_rao_limit"] <= row["n_rankings"]
    assert budget.table()["cramer_rao_limit"][0] == np.ceil(4 * 39**2 / (2 * 40 * 0.09))
    assert (budget.size, budget.cost) == (4, 2 * budget.n_rankings)


def test_costs_by_ranking_and_by_item():
    budget = pk.budget(5, target_error=0.3, cost_per_ranking=7, cost_per_item=2)
    for size, count, cost in budget.table().select("size", "n_rankings", "cost").rows():
        assert cost == count * (7 + 2 * size)


def test_many_items_need_no_dense_matrix():
    design = pk.design(30_000, size=4, n_rankings=75_000)
    expected = pk.budget(30_000, target_error=design.predicted_rmse, sizes=4).n_rankings
    assert expected == pytest.approx(75_000, rel=0.01)
    assert "no-swaps" in {note.code for note in design.notes}


@pytest.mark.parametrize(
    ("items", "options", "words"),
    [
        (3, {"size": 5, "n_rankings": 9}, "size of 3 or less, or at least 5 items"),
        (100, {"size": 4, "n_rankings": 10}, "at least 33 rankings, or a --size of 11"),
        (10, {"size": [2, 3]}, "6 more items in all, or add 3 rankings of 3"),
        (10, {"size": [5, 6], "n_rankings": 3}, "one for each ranking"),
        (10, {"size": 3, "n_rankings": 9, "target_error": 1}, "not both"),
        (10, {"size": 3, "n_rankings": 10**400}, "limit of 10,000,000"),
        (1000, {"size": 3, "target_error": 0.001}, r"needs [\d,]+ rankings of 3"),
        (10, {"size": 3, "target_error": 1e-30}, "0.0001 to 100"),
        (10, {"size": 3, "n_rankings": 9, "spread": 400}, "at most 5"),
        (10, {"size": 3, "n_rankings": 9, "top": 2}, "needs --given"),
        (10, {"size": 1, "n_rankings": 9}, "2 or more"),
        (["a", "b", "a"], {"size": 2, "n_rankings": 9}, '"a" appears twice'),
        (["a", "b", " a"], {"size": 2, "n_rankings": 9}, '"a" appears twice'),
        (["\u00e9", "e\u0301"], {"size": 2, "n_rankings": 9}, "appears twice"),
        (["a", " ", "b"], {"size": 2, "n_rankings": 9}, "name 2 is blank"),
        (pd.DataFrame({"a": [1], "b": [2]}), {"size": 2, "n_rankings": 9}, "the one column"),
        (np.array(5), {"size": 2, "n_rankings": 9}, "a count or a list"),
        ("abc", {"size": 2, "n_rankings": 9}, "a count or a list"),
        (None, {"size": 2, "n_rankings": 9}, "no items"),
    ],
)
def test_an_impossible_request_says_what_would_do(items, options, words):
    with pytest.raises(pk.PlackettError, match=words):
        pk.design(items, **options)


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"sizes": [2, 3], "costs": [1]}, "one for each"),
        ({"sizes": 2, "costs": [1], "cost_per_item": 1}, "not both"),
        ({"cost_per_item": 0}, "above 0"),
        ({"sizes": [2, 2], "costs": [1, 3]}, "twice"),
        ({"sizes": []}, "empty"),
    ],
)
def test_bad_budgets(options, words):
    with pytest.raises(pk.PlackettError, match=words):
        pk.budget(10, target_error=0.3, **options)
