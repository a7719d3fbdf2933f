import json
import math
import pickle
import tracemalloc

import numpy as np
import polars as pl
import pytest
from scipy.special import expit
from sklearn.linear_model import LogisticRegression

import plackett as pk
from plackett.inference.covariance import curvature
from tests.api.with_covariates import (
    ALL_EFFECTS,
    MODELS,
    SLOPES,
    as_pairs,
    assert_same_fit,
    estimates,
    long_frame,
    names,
    pairs_frame,
)


def fit(frame, **options):
    return pk.fit(pk.read(frame), **(ALL_EFFECTS | options))


def test_the_first_slot_case(shared, cli):
    result = cli("fit", shared / "cases/first-slot.csv", "--order-effect", "--format", "json")
    found = json.loads(result.stdout)
    assert found["coefficients"]["order_effect"]["estimate"] == pytest.approx(math.log(7 / 3))
    assert [row["score"] for row in found["items"]] == pytest.approx([0, 0], abs=1e-12)


def test_pairs_agree_with_logistic_regression():
    frame = pairs_frame(0, count=2000).with_columns(count=pl.col("panel") % 3 + 1)
    sides = [np.eye(6)[np.searchsorted(names(6), frame[side])] for side in ("model_a", "model_b")]
    gaps = [frame[f"{name}_a"] - frame[f"{name}_b"] for name in ("length", "bold")]
    design = np.column_stack([(sides[0] - sides[1])[:, 1:], *gaps, np.ones(len(frame))])
    won, weights = (frame["winner"] == "model_a").to_numpy(), frame["count"].to_numpy()
    peer = LogisticRegression(C=np.inf, fit_intercept=False, solver="newton-cholesky", tol=1e-12)
    slopes = peer.fit(design, won, sample_weight=weights).coef_[0]
    chances = expit(design @ slopes)
    bread = np.linalg.inv(design.T * (weights * chances * (1 - chances)) @ design)
    rows = design * (won - chances)[:, None]
    by_panel = np.eye(60)[frame["panel"]].T @ (rows * weights[:, None])
    for options, covariance in [
        ({}, bread),
        ({"errors": "robust"}, bread @ (rows.T * weights @ rows) @ bread),
        ({"errors": "robust", "cluster": "panel"}, bread @ by_panel.T @ by_panel @ bread),
    ]:
        ours, errors = fit(frame, **options), np.sqrt(np.diag(covariance))
        np.testing.assert_allclose(estimates(ours), slopes[5:], rtol=1e-6)
        np.testing.assert_allclose(estimates(ours, "se"), errors[5:], rtol=1e-6)
        gap = ours.contrast(names(6)[3], names(6)[0])
        assert (gap.estimate, gap.se) == pytest.approx((slopes[2], errors[2]), rel=1e-6)


@pytest.mark.parametrize(
    ("model", "size", "top"),
    [
        *((model, 2, None) for model in MODELS),
        *((model, 4, 2) for model in MODELS[:3]),
        ("geometric-reverse", 4, None),
    ],
)
def test_simulated_coefficients_are_recovered_and_covered(model, size, top):
    truth, runs = np.array(list(SLOPES.values())), 50
    fits = [
        fit(long_frame(s, model, count=500, size=size, top=top), model=model) for s in range(runs)
    ]
    z = np.array([(estimates(one) - truth) / estimates(one, "se") for one in fits])
    assert np.abs(z.mean(axis=0)).max() < 3.5 / math.sqrt(runs)
    assert 0.85 < z.std() < 1.15
    assert (np.abs(z) < 1.96).mean() >= 0.9


@pytest.mark.parametrize("size", [2, 4])
@pytest.mark.parametrize("model", MODELS)
def test_units_and_origin_change_only_the_coefficient(model, size):
    frame = long_frame(1, model, size=size)
    usual = fit(frame, model=model)
    for factor, origin in [(1e6, 0), (1e-6, 0), (1e90, 0), (1, 1e7)]:
        other = fit(frame.with_columns(pl.col("length") * factor + origin), model=model)
        np.testing.assert_allclose(other.table()["score", "se"], usual.table()["score", "se"], 1e-7)
        assert other.log_likelihood == pytest.approx(usual.log_likelihood, rel=1e-9)
        for key in ("estimate", "se"):
            scaled = estimates(other, key) * [factor, 1, 1]
            np.testing.assert_allclose(scaled, estimates(usual, key), rtol=1e-7)


@pytest.mark.parametrize("wild", [1e4, 1e6, 1e8])
@pytest.mark.parametrize("size", [2, 3])
def test_one_wild_value_that_agrees_with_its_result_moves_nothing(size, wild):
    frame = long_frame(2, size=size, count=1500).with_columns(slot=pl.int_range(pl.len()) % size)
    is_wild = (pl.col("ranking") == 0) & (pl.col("rank") == "1")
    found = fit(frame.with_columns(length=pl.when(is_wild).then(wild).otherwise("length")))
    assert found.converged
    assert_same_fit(found, fit(frame.filter(~is_wild)), 1e-6)


@pytest.mark.parametrize("errors", ["model", "robust"])
@pytest.mark.parametrize("model", MODELS)
def test_a_weight_is_that_many_copies(model, errors):
    frame = long_frame(3, model, count=120, top=None if model.endswith("reverse") else 1)
    heavy = frame.filter(pl.col("ranking") < 40)
    copies = [heavy.with_columns(pl.col("ranking") + shift) for shift in (1000, 2000)]
    weighted = frame.with_columns(weight=1 + 2 * (pl.col("ranking") < 40))
    options = {"model": model, "errors": errors}
    assert_same_fit(fit(weighted, **options), fit(pl.concat([frame, *copies]), **options))


@pytest.mark.parametrize("model", MODELS)
def test_long_and_pairs_give_one_fit(model):
    frame = long_frame(4, model, size=2)
    options = {"model": model, "cluster": "panel"}
    assert_same_fit(fit(frame, **options), fit(as_pairs(frame), **options))


@pytest.mark.parametrize("size", [2, 3])
@pytest.mark.parametrize("model", MODELS)
def test_the_bootstrap_and_the_sandwich_agree_with_the_model(model, size):
    frame = long_frame(5, model, count=900, size=size)
    expected = estimates(fit(frame, model=model), "se")
    for options in [
        {"errors": "robust"},
        {"errors": "bootstrap", "replicates": 150},
        {"errors": "bootstrap", "replicates": 150, "cluster": "panel"},
    ]:
        np.testing.assert_allclose(
            estimates(fit(frame, model=model, **options), "se"), expected, 0.3
        )


@pytest.mark.parametrize("model", MODELS)
def test_copies_within_a_cluster_add_nothing(model):
    frame = long_frame(6, model).with_columns(panel="ranking")
    copied = pl.concat(frame.with_columns(pl.col("ranking") + 1000 * copy) for copy in range(4))
    options = {"model": model, "errors": "robust"}
    assert_same_fit(fit(copied, cluster="panel", **options), fit(frame, **options))


@pytest.mark.parametrize(
    ("model", "prior"),
    [
        *((model, "normal:0.05") for model in MODELS),
        ("luce", "gamma:400,1"),
        ("davidson", "gamma:400,1"),
        ("geometric", "beta:300,800"),
    ],
)
def test_a_prior_pulls_the_scores_and_leaves_the_coefficients_free(model, prior):
    frame = long_frame(7, model, scores=np.linspace(-0.3, 0.3, 6), count=600)
    free, held = fit(frame, model=model), fit(frame, model=model, prior=prior)
    assert held.converged
    assert held.scores.std() < 0.6 * free.scores.std()
    assert (np.abs(estimates(held) - estimates(free)) < 2 * estimates(free, "se")).all()


@pytest.mark.parametrize("options", [{}, {"bound": 1.5}, {"by_component": True}])
def test_an_unbeaten_item_is_handled_as_without_covariates(options):
    frame = pairs_frame(8)
    wins = frame.head(3).with_columns(model_a=pl.lit("Ash"), winner=pl.lit("model_a"))
    found, without = fit(pl.concat([frame, wins]), **options), fit(frame)
    assert found.converged
    np.testing.assert_allclose(estimates(found), estimates(without), atol=0.03)
    if "by_component" in options:
        np.testing.assert_allclose(found.scores[1:], without.scores, atol=1e-8)
    else:
        assert found.table()["item"][0] == "Ash"


@pytest.mark.parametrize("method", ["full-breaking", "independent-breaking"])
def test_breaking_recovers_the_coefficients(method):
    found = fit(long_frame(9, count=1500, size=4), method=method)
    assert (np.abs(estimates(found) - list(SLOPES.values())) < 3 * estimates(found, "se")).all()


def test_halved_and_dropped_ties():
    frame = pairs_frame(10, "davidson").with_columns(count=1.0)
    ties, decided = frame.filter(winner="tie"), frame.filter(pl.col("winner") != "tie")
    halves = [ties.with_columns(winner=pl.lit(side), count=0.5) for side in ("model_a", "model_b")]
    assert_same_fit(fit(frame, ties="half", errors="model"), fit(pl.concat([decided, *halves])))
    assert_same_fit(fit(frame, ties="drop"), fit(decided))


def test_best_worst_answers_take_covariates():
    value = pl.col("rank").replace_strict({"1": 1, "4": -1}, default=0)
    frame = long_frame(11, count=1000, size=4).with_columns(value=value).drop("rank", "panel")
    data = pk.read(frame, layout="best-worst")
    assert data._arrays.has_middles
    found = pk.fit(data, **ALL_EFFECTS)
    assert (np.abs(estimates(found) - list(SLOPES.values())) < 3 * estimates(found, "se")).all()


def test_neutral_rows_have_no_order_effect():
    home, away = pairs_frame(12), pairs_frame(13, slopes={})
    frame = pl.concat(
        [home.with_columns(neutral=pl.lit("FALSE")), away.with_columns(neutral=pl.lit("True"))]
    )
    by_hand = frame.with_columns(at_a=pl.col("neutral") == "FALSE", at_b=False)
    found = fit(frame, covariates=None, neutral="neutral")
    assert_same_fit(found, fit(by_hand, covariates="at", order_effect=False))


@pytest.mark.parametrize("model", ["geometric", "geometric-reverse"])
def test_a_value_of_the_whole_ranking_changes_how_often_it_ties(model):
    parts = [
        long_frame(wet, model, count=1500, slopes={}, ties=-2.0 + wet).with_columns(
            pl.col("ranking") + 2000 * wet, wet=wet
        )
        for wet in (0, 1)
    ]
    found = pk.fit(pk.read(pl.concat(parts)), model=model, covariates="wet")
    sign, (estimate,), (se,) = (
        1 if model == "geometric" else -1,
        estimates(found),
        estimates(found, "se"),
    )
    assert abs(estimate - sign) < 3 * se
    dry, wet = (found.head_to_head(*names(2), covariates={"wet": [x, x]}).tie for x in (0, 1))
    assert wet > 2 * dry


@pytest.mark.parametrize("model", MODELS)
def test_predictions_give_the_likelihood_of_the_fit(model):
    frame = pairs_frame(14, model, count=60, scores=[0, 0.3, -0.3])
    found, total = fit(frame, model=model), 0.0
    for row in frame.iter_rows(named=True):
        given = {name: [row[f"{name}_a"], row[f"{name}_b"]] for name in ("length", "bold")}
        chances = found.head_to_head(
            row["model_a"], row["model_b"], covariates=given, order_effect=True
        )
        by_winner = {"model_a": chances.win, "model_b": chances.loss, "tie": chances.tie}
        total += math.log(by_winner[row["winner"]])
    assert total == pytest.approx(found.log_likelihood, rel=1e-9)


def test_predictions_hold_what_is_not_given_equal():
    found, (a, b, *_) = fit(pairs_frame(15)), names(6)
    gap, (length, _, order) = found.contrast(a, b).estimate, estimates(found)
    assert found.head_to_head(a, b).win == pytest.approx(expit(gap))
    table = found.predict([a, b], covariates={"length": [230, 210]}, order_effect=True)
    assert table.filter(item=a)["win"].item() == pytest.approx(expit(gap + 20 * length + order))


@pytest.mark.parametrize("dense", [True, False])
@pytest.mark.parametrize("size", [2, 3])
@pytest.mark.parametrize("model", MODELS)
def test_a_saved_fit_answers_alike(model, size, dense, tmp_path, monkeypatch):
    frame, field = long_frame(16, model, size=size), names(3)
    exact = fit(frame, model=model, cluster="panel")
    exact.table()
    if not dense:
        monkeypatch.setattr(curvature, "MAX_DENSE", 3)
    found = fit(frame, model=model, cluster="panel")
    found.save(tmp_path / "fit.plackett")
    given = {"covariates": {"length": [180, 200, 230]}, "order_effect": True}
    for loaded in (pk.load(tmp_path / "fit.plackett"), pickle.loads(pickle.dumps(found))):
        assert loaded.to_dict() == found.to_dict()
        assert loaded.predict(field, **given).equals(found.predict(field, **given))
        assert loaded.contrast(*field[:2]).se == pytest.approx(exact.contrast(*field[:2]).se, 1e-5)
    assert dense != any(note.code == "estimated-errors" for note in found.notes)
    np.testing.assert_allclose(estimates(found, "se"), estimates(exact, "se"), rtol=1e-3)


def test_thousands_of_items_are_fitted_and_checked_without_a_dense_matrix(tmp_path):
    scores = np.random.default_rng(0).normal(0, 0.3, 4200)
    frame = long_frame(17, scores=scores, count=30_000, size=4)
    found = fit(frame, prior="normal:0.3", errors="none")
    np.testing.assert_allclose(estimates(found), list(SLOPES.values()), rtol=0.1)
    own = frame.with_columns(length=pl.col("item").str.slice(5).cast(float).sin())
    with pytest.raises(pk.PlackettError, match=r'"length".*collinear with the items'):
        fit(own, prior="normal:0.3")
    with pytest.raises(pk.PlackettError, match=r'"bold".*collinear with "length"'):
        fit(frame.with_columns(bold=2 * pl.col("length")), prior="normal:0.3")


def test_no_matrix_of_rows_by_items_is_built():
    count, n_items = 40_000, 400
    data = pk.read(pairs_frame(18, scores=np.zeros(n_items), count=count))
    pk.fit(data, errors="robust", **ALL_EFFECTS).coefficients  # noqa: B018
    tracemalloc.start()
    pk.fit(data, errors="robust", **ALL_EFFECTS).coefficients  # noqa: B018
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 8 * count * n_items / 4


def test_threads_change_no_bit():
    frame = pairs_frame(19, "davidson", count=50_000)
    one, three = (fit(frame, errors="robust", threads=count).to_dict() for count in (1, 3))
    assert one == three
