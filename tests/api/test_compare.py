import json

import numpy as np
import polars as pl
import pytest
from numpy.testing import assert_allclose

import plackett as pk
from tests.models.tie_twins import MODELS

SCORES = np.linspace(-2, 2, 8)


def rows_of(comparison):
    return {row["model"]: row for row in comparison.table().to_dicts()}


def codes(result):
    return {note.code for note in result.notes}


def simulated(model, count=400, **options):
    sets = np.random.default_rng(0).permuted(np.tile(np.arange(8), (count, 1)), axis=1)[:, :5]
    return pk.simulate(SCORES, sets, model=model, **options)


@pytest.mark.parametrize("model", MODELS[1:])
def test_the_true_model_wins_and_each_row_is_that_of_a_fit(model):
    data = simulated(model)
    found = pk.compare(data)
    rows = rows_of(found)
    assert list(rows)[::3] == [model, "luce"]
    assert found.best == model
    assert "ties" in rows.pop("luce")["reason"]
    for name, row in rows.items():
        assert row["log_likelihood"] == pytest.approx(pk.fit(data, model=name).log_likelihood)
        assert row["aic"] == pytest.approx(2 * (row["n_parameters"] - row["log_likelihood"]))
        assert row["cv_log_likelihood"] < row["log_likelihood"]
        assert name == model or row["cv_difference"] < -2 * row["cv_difference_se"] < 0
    best = rows[model]
    assert best["n_parameters"] == 8
    assert best["simulated_buckets_lower"] < best["observed_buckets"]
    assert best["observed_buckets"] < best["simulated_buckets_upper"]
    json.dumps(found.to_dict(), allow_nan=False)


@pytest.mark.parametrize("model", MODELS[1:])
def test_leaving_one_out_matches_separate_fits(model):
    orders = [["a", "b"], ["b", "a"], [{"a", "b"}]]
    weights, values = np.array([4, 2, 3]), []
    for left_out, order in enumerate(orders):
        rest = pk.Rankings.from_orderings(orders, weights=weights - np.eye(3)[left_out])
        values += [np.log(pk.fit(rest, model=model).probability(order))] * weights[left_out]
    found = pk.compare(pk.Rankings.from_orderings(orders, weights=weights), models=model, folds=9)
    row = rows_of(found)[model]
    assert_allclose(
        [row["cv_log_likelihood"], row["cv_se"]], [sum(values), 3 * np.std(values, ddof=1)]
    )


def test_a_weight_is_the_same_as_copies():
    orders, weights = [["a", "b", "c"], ["c", {"a", "b"}], ["b", "a"]], [7, 4, 5]
    copies = [order for order, weight in zip(orders, weights, strict=True) for _ in range(weight)]
    counted = pk.compare(pk.Rankings.from_orderings(orders, weights=weights))
    assert counted.table().equals(pk.compare(pk.Rankings.from_orderings(copies)).table())


@pytest.mark.parametrize("prior", ["auto", "normal:1"])
def test_a_fold_may_lack_an_item_or_a_size_of_tie(prior):
    orders = [["a", "b", "c"], ["c", {"a", "b"}], ["b", "a"]] * 4 + [[{"a", "c", "rare"}, "b"]]
    table = pk.compare(pk.Rankings.from_orderings(orders), prior=prior).table()[:3]
    assert np.isfinite(table["cv_log_likelihood", "cv_difference_se"].to_numpy()).all()
    assert table["converged"].all()


def test_tails_rule_out_the_reverse_model():
    found = pk.compare(simulated("geometric", 100, top=2))
    assert "tail" in rows_of(found)["geometric-reverse"]["reason"]
    assert "model-refused" in codes(found)


def test_without_ties_luce_is_as_good_as_any():
    found = pk.compare(simulated("luce"))
    assert found.best == "luce"
    assert rows_of(found)["davidson"]["cv_difference"] == pytest.approx(0, abs=1e-6)
    assert "too-close" in codes(found)


def test_a_model_without_ties_gains_no_lead_from_a_prior(shared):
    assert pk.compare(pk.read(shared / "data" / "salad.csv")).best == "luce"


def test_a_prior_that_only_some_models_need_is_pointed_out():
    rows = [["a", "b"], ["b", "a"], [{"a", "b"}]] * 4 + [[{"a", "c"}]]
    data = pk.Rankings.from_orderings(rows)
    found, alike = pk.compare(data), pk.compare(data, prior="normal:2")
    assert "unequal-priors" in codes(found) - codes(alike)


def test_few_rankings_get_few_folds_or_none():
    orders = [["a", {"b", "c"}, "d"], ["d", "b", "a"], ["c", {"a", "d"}]]
    assert pk.compare(pk.Rankings.from_orderings(orders)).folds == 3
    found = pk.compare(pk.Rankings.from_orderings(orders[:1]))
    assert (found.folds, found.table()["cv_log_likelihood"].null_count()) == (0, 4)
    assert found.table()["aic"].drop_nulls().round(6).is_sorted()


def test_clusters_of_copies_widen_the_errors():
    frame = simulated("davidson", 60).to_frame()
    copies = pl.concat(
        frame.with_columns(pl.col("ranking") + 100 * copy, judge="ranking") for copy in range(9)
    )
    plain, clustered = (
        rows_of(pk.compare(pk.read(copies), models="davidson", cluster=column))["davidson"]
        for column in (None, "judge")
    )
    assert clustered["cv_se"] / plain["cv_se"] == pytest.approx(3, rel=0.2)
    assert clustered["cv_log_likelihood"] < plain["cv_log_likelihood"]


def test_only_the_folds_depend_on_the_seed_and_nothing_on_the_threads():
    data = simulated("geometric", 50)
    first, again, other = (
        pk.compare(data, models="davidson", **options).table()
        for options in ({"threads": 1}, {"threads": 2}, {"seed": 1})
    )
    assert first.equals(again)
    assert first["aic"][0] == other["aic"][0]
    assert first["cv_log_likelihood"][0] != other["cv_log_likelihood"][0]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"models": "luce"}, "ties"),
        ({"models": ["thurstone"]}, "--models"),
        ({"models": []}, "--models"),
        ({"folds": 1}, "--folds"),
        ({"prior": "flat"}, "--prior"),
        ({"cluster": "judge"}, "--cluster"),
    ],
)
def test_refusals(options, message):
    with pytest.raises(pk.PlackettError, match=message):
        pk.compare(pk.Rankings.from_orderings([["a", {"b", "c"}]]), **options)


@pytest.mark.parametrize("model", ["davidson", "geometric"])
def test_every_model_gets_the_order_effect(model, cli, tmp_path):
    outcomes = ["left"] * 28 + ["right"] * 8 + ["tie"] * 4
    rows = [(*pair, outcome) for pair in ("ab", "ba", "bc", "cb") for outcome in outcomes]
    frame = pl.DataFrame(rows, ["left", "right", "winner"], orient="row")
    without, found = (
        pk.compare(pk.read(frame), models=model, order_effect=on).table().row(0, named=True)
        for on in (False, True)
    )
    fit = pk.fit(pk.read(frame), model=model, order_effect=True)
    assert found["log_likelihood"] == pytest.approx(fit.log_likelihood)
    assert found["n_parameters"] == without["n_parameters"] + 1
    assert fit.log_likelihood > found["cv_log_likelihood"] > without["cv_log_likelihood"] + 15
    frame.write_csv(path := tmp_path / "games.csv")
    printed = cli("compare", path, "--models", model, "--order-effect", "--format", "csv").stdout
    assert pl.read_csv(printed.encode())["aic"][0] == pytest.approx(found["aic"])
