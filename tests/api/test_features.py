import json

import numpy as np
import polars as pl
import pytest
from scipy.special import expit

import plackett as pk
from plackett.inference.covariance import curvature
from tests.api.with_covariates import MODELS, assert_same_fit, estimates, long_frame, names

N_ITEMS = 12
FEATURES = pl.DataFrame(
    {
        "item": names(N_ITEMS),
        "price": np.random.default_rng(0).normal(500, 100, N_ITEMS).round(1),
        "colour": ["red", "green", "blue"] * 4,
    }
)
TRUTH = {"price": -0.004, "colour=green": 0.5, "colour=red": -0.3}
TERMS = np.column_stack(
    [FEATURES["price"] - 500, FEATURES["colour"] == "green", FEATURES["colour"] == "red"]
)
SCORES = TERMS @ list(TRUTH.values())


def rankings(seed=0, model="luce", scores=SCORES, **options):
    return long_frame(seed, model, scores=scores, **({"slopes": {}} | options))


DATA = pk.read(rankings())


def test_the_salad_dressings_match_r(shared, cli):
    expected = json.loads((shared / "reference/salad-features.json").read_text())
    data = shared / "data"
    result = cli(
        "fit", data / "salad.csv", "--features", data / "salad-features.csv", "--format", "json"
    )
    found = json.loads(result.stdout)
    assert found["log_likelihood"] == pytest.approx(expected["log_likelihood"], abs=1e-6)
    assert list(found["coefficients"]) == list(expected["coefficients"])
    for name, values in expected["coefficients"].items():
        assert found["coefficients"][name] == pytest.approx(values, abs=1e-6)


@pytest.mark.parametrize("model", MODELS)
def test_simulated_coefficients_are_recovered_and_covered(model):
    truth, runs, z = [0.03, *TRUTH.values()], 40, []
    top = None if model.endswith("reverse") else 2
    for seed in range(runs):
        data = pk.read(rankings(seed, model, size=4, top=top, slopes={"length": 0.03}))
        found = pk.fit(data, model=model, features=FEATURES, covariates="length")
        z.append((estimates(found) - truth) / estimates(found, "se"))
    assert list(found.coefficients) == ["length", *TRUTH]
    assert np.abs(np.mean(z, axis=0)).max() < 3.5 / np.sqrt(runs)
    assert 0.85 < np.std(z) < 1.15
    assert (np.abs(z) < 1.96).mean() >= 0.9


@pytest.mark.parametrize(
    "options", [{}, {"cluster": "panel"}, {"prior": "normal:0.3"}, {"errors": "robust"}]
)
@pytest.mark.parametrize("unlisted", ["absent", "below"])
@pytest.mark.parametrize("model", MODELS[:3])
def test_a_feature_for_each_item_gives_the_plain_fit(model, unlisted, options):
    frame = long_frame(1, model).with_columns(weight=pl.col("panel") % 3 + 0.5)
    data = pk.read(frame, unlisted=unlisted)
    features = pl.DataFrame(np.eye(6)[:, 1:]).with_columns(item=pl.Series(names(6)))
    found, plain = (pk.fit(data, model=model, features=f, **options) for f in (features, None))
    np.testing.assert_allclose(found.table()["score", "se"], plain.table()["score", "se"], 1e-6)
    assert found.log_likelihood == pytest.approx(plain.log_likelihood)
    np.testing.assert_allclose(estimates(found), plain.scores[1:] - plain.scores[0], atol=1e-7)


def test_the_join_is_by_name_in_files_as_people_save_them(tmp_path):
    expected, path = pk.fit(DATA, features=FEATURES), tmp_path / "features.csv"
    extra = pl.DataFrame({"item": ["other"], "price": [None], "colour": ["pink"]}, FEATURES.schema)
    shuffled = pl.concat([FEATURES, extra]).sample(fraction=1, shuffle=True, seed=1)
    shuffled = shuffled.select("price", "colour", Product=pl.col("item") + " ")
    shuffled.write_csv(path, separator=";", decimal_comma=True)
    assert_same_fit(pk.fit(DATA, features=path), expected)
    shuffled.to_pandas().to_csv(path)
    assert_same_fit(pk.fit(DATA, features=path), expected)
    shuffled.rename({"Product": "what"}).to_pandas().set_index("what").rename_axis(None).to_csv(
        path
    )
    assert_same_fit(pk.fit(DATA, features=path), expected)
    assert_same_fit(pk.fit(DATA, features=shuffled.to_pandas()), expected)
    assert_same_fit(pk.fit(DATA, features=shuffled.to_pandas().set_index("Product")), expected)


def test_integer_labels_join_to_a_file(tmp_path):
    number = pl.col("item").str.slice(5).cast(int)
    FEATURES.with_columns(number).write_csv(tmp_path / "features.csv")
    found = pk.fit(pk.read(rankings().with_columns(number)), features=tmp_path / "features.csv")
    np.testing.assert_allclose(found.scores, pk.fit(DATA, features=FEATURES).scores)


def test_units_change_only_the_coefficient():
    usual = pk.fit(DATA, features=FEATURES)
    other = pk.fit(DATA, features=FEATURES.with_columns(pl.col("price") * 1e6 + 1e12))
    np.testing.assert_allclose(other.scores, usual.scores, atol=1e-9)
    np.testing.assert_allclose(estimates(other) * [1e6, 1, 1], estimates(usual), rtol=1e-9)


def changed(column, row, cell):
    return FEATURES.with_columns(FEATURES[column].cast(str).scatter(row, cell))


@pytest.mark.parametrize(
    ("features", "expected"),
    [
        (changed("price", 3, "4o0"), 'line 5: price is "4o0"; expected a number'),
        (changed("price", 3, "unknown"), 'line 5: price is "unknown"; expected a number'),
        (changed("price", 3, None), "line 5: price is blank"),
        (changed("colour", 3, "NA"), 'line 5: colour is "NA"'),
        (changed("colour", 3, "Red"), 'both "Red" and "red"'),
        (changed("item", 3, "Item 0003"), 'no row for "item 0003".*spelling of "Item 0003"'),
        (changed("item", 3, "item 0002"), "line 5.*has a row already"),
        (FEATURES.select("item"), "no column beside"),
        (FEATURES.with_columns(size=3), '"size" cannot be identified: it is the same'),
        (FEATURES.with_columns(size=pl.lit("big")), '"size" cannot be identified: it is the same'),
        (FEATURES.with_columns(about="a " + pl.col("item")), '"about" cannot be identified'),
        (FEATURES.with_columns(cents=pl.col("price") * 100), '"cents".*collinear with "price"'),
        (FEATURES.with_columns(is_red=pl.col("colour") == "red"), 'collinear with "colour=red"'),
    ],
)
def test_a_faulty_file_is_refused_by_name(features, expected, tmp_path):
    features.write_csv(tmp_path / "features.csv")
    with pytest.raises(pk.PlackettError, match=expected):
        pk.fit(DATA, features=tmp_path / "features.csv")


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ({"method": "mm"}, "--method ml"),
        ({"method": "spectral"}, "--method ml"),
        ({"bound": 2}, "--bound"),
        ({"by_component": True}, "--by-component"),
        ({"prior": "gamma:2,1"}, "gamma"),
        ({"features": None, "residual": 1}, "add --features"),
        ({"features": FEATURES.rename({"price": "length"}), "covariates": "length"}, "both a"),
        ({"features": [1, 2]}, "expected"),
    ],
)
def test_combinations_that_are_not_offered_are_refused(options, expected):
    with pytest.raises(pk.PlackettError, match=expected):
        pk.fit(DATA, **({"features": FEATURES} | options))


def test_a_rare_category_that_never_lost_is_named_and_a_prior_holds_it():
    features = pl.concat(
        [FEATURES, FEATURES.head(1).with_columns(item=pl.lit("Ash"), colour=pl.lit("gold"))]
    )
    first = (pl.col("ranking") == 0) & (pl.col("rank") == "1")
    data = pk.read(
        rankings().with_columns(item=pl.when(first).then(pl.lit("Ash")).otherwise("item"))
    )
    with pytest.raises(pk.PlackettError, match=r'"colour=gold".*separates.*--prior normal:2'):
        pk.fit(data, features=features)
    assert pk.fit(data, features=features, prior="normal:2").converged


def test_features_join_items_that_never_meet_and_hold_an_unbeaten_one():
    halves = [rankings(seed, scores=SCORES[at : at + 6]) for seed, at in enumerate((0, 6))]
    renamed = pl.col("item").replace(dict(zip(names(6), names(12)[6:], strict=True)))
    frame = pl.concat([halves[0], halves[1].with_columns(renamed, pl.col("ranking") + 1000)])
    frame = frame.filter((pl.col("item") != names(1)[0]) | (pl.col("rank") == "1"))
    found = pk.fit(pk.read(frame), features=FEATURES)
    assert found.prior == "none"
    assert found.table()["component"].n_unique() == 1
    warned = {note.code for note in found.notes if note.warning}
    assert warned == {"joined-by-features", "features-exact"}


def test_items_with_the_same_features_share_a_rank():
    table = pk.fit(DATA, features=FEATURES.drop("price")).table()
    assert table["rank"].to_list() == [1] * 4 + [5] * 4 + [9] * 4
    assert (table["rank_lower"] <= table["rank"]).all()
    assert (table["rank"] <= table["rank_upper"]).all()


@pytest.mark.parametrize("model", MODELS)
def test_the_residual_runs_from_the_features_to_the_plain_fit(model):
    data = pk.read(rankings(2, model, scores=SCORES + np.cos(np.arange(N_ITEMS)) / 2))

    def scores(**options):
        return pk.fit(data, model=model, **options).scores

    exact, free = scores(features=FEATURES), scores()
    assert np.abs(exact - free).max() > 0.3
    np.testing.assert_allclose(scores(features=FEATURES, residual=1e-4), exact, atol=1e-4)
    np.testing.assert_allclose(scores(features=FEATURES, residual=1e3), free, atol=1e-4)


@pytest.mark.parametrize("errors", ["model", "robust", "bootstrap"])
def test_with_a_residual_coefficients_are_as_unsure_as_a_regression_on_the_items(errors):
    data = pk.read(rankings(3, count=5000))
    replicates = 40 if errors == "bootstrap" else None
    found = pk.fit(data, features=FEATURES, residual=0.5, errors=errors, replicates=replicates)
    centred = TERMS - TERMS.mean(axis=0)
    expected = 0.5 * np.sqrt(np.diag(np.linalg.inv(centred.T @ centred)))
    np.testing.assert_allclose(estimates(found, "se"), expected, rtol=0.02)


@pytest.mark.parametrize("model", MODELS)
def test_the_bootstrap_agrees_with_the_model(model):
    data, options = pk.read(rankings(4, model, count=600)), {"model": model, "features": FEATURES}
    resampled = pk.fit(data, errors="bootstrap", replicates=150, **options)
    expected = estimates(pk.fit(data, **options), "se")
    np.testing.assert_allclose(estimates(resampled, "se"), expected, rtol=0.25)


@pytest.mark.parametrize("model", MODELS)
def test_a_new_item_is_predicted_as_its_twin_would_be(model, tmp_path):
    a, b, c = names(3)
    twin = FEATURES.filter(item=c).with_columns(item=pl.lit("twin"))
    data = pk.read(rankings(5, model))
    pk.fit(data, model=model, features=FEATURES).save(tmp_path / "without")
    pk.fit(data, model=model, features=pl.concat([FEATURES, twin])).save(tmp_path / "with")
    without, listed = pk.load(tmp_path / "without"), pk.load(tmp_path / "with")
    expected = without.predict([a, b, c]).drop("item")
    given = twin.select(reversed(twin.columns)).rename({"price": "Price"})
    for found in (without.predict([a, b, "twin"], features=given), listed.predict([a, b, "twin"])):
        np.testing.assert_allclose(found.drop("item"), expected, atol=1e-9)


def test_new_items_need_features_that_the_fit_knows():
    found = pk.fit(DATA, features=FEATURES)
    new = pl.DataFrame({"item": ["x", "y"], "price": [400, 600], "colour": ["green", "blue"]})
    gap = estimates(found) @ [-200, 1, 0]
    assert found.head_to_head("x", "y", features=new).win == pytest.approx(expit(gap))
    for features, expected in [
        (None, 'no item "x"'),
        (new.head(1), 'no row for "y"'),
        (new.drop("price"), 'no column "price"'),
        (new.with_columns(colour=pl.lit("pink")), "no fitted item has that category"),
    ]:
        with pytest.raises(pk.PlackettError, match=expected):
            found.predict(["x", "y"], features=features)


@pytest.mark.parametrize("residual", [None, 0.5])
@pytest.mark.parametrize("model", MODELS)
def test_a_large_saved_fit_answers_alike(model, residual, tmp_path, monkeypatch):
    data, pair = pk.read(rankings(6, model)), names(2)
    options = {"model": model, "features": FEATURES, "residual": residual, "covariates": "length"}
    exact = pk.fit(data, cluster="panel", **options)
    exact.table()
    monkeypatch.setattr(curvature, "MAX_DENSE", 8)
    pk.fit(data, cluster="panel", **options).save(tmp_path / "fit")
    loaded = pk.load(tmp_path / "fit")
    assert loaded.contrast(*pair).se == pytest.approx(exact.contrast(*pair).se, rel=1e-5)
    np.testing.assert_allclose(estimates(loaded, "se"), estimates(exact, "se"), rtol=1e-3)
    np.testing.assert_allclose(loaded.table()["se"], exact.table()["se"], rtol=0.1)


def test_the_command_line_predicts_from_features_covariates_and_the_slot(cli, tmp_path):
    paths = {name: tmp_path / f"{name}.csv" for name in ("rankings", "features", "new", "field")}
    rankings(slopes={"length": 0.03}).write_csv(paths["rankings"])
    FEATURES.write_csv(paths["features"])
    paths["new"].write_text("item,price,colour\nx,450,red\n")
    paths["field"].write_text("item,length\nx,220\nitem 0002,200\n")
    options = ["--features", paths["features"], "--covariates", "length", "--order-effect"]
    saved, as_json = tmp_path / "fit.plackett", ["--format", "json"]
    fitted = json.loads(cli("fit", paths["rankings"], *options, "--save", saved, *as_json).stdout)
    options = ["--field", paths["field"], "--features", paths["new"], "--order-effect"]
    rows = json.loads(cli("predict", saved, *options, *as_json).stdout)["items"]
    slopes = [found["estimate"] for found in fitted["coefficients"].values()]
    expected = expit(np.dot(slopes, [20, 1, 450 - FEATURES["price"][2], 0, 1]))
    assert {row["item"]: row["win"] for row in rows}["x"] == pytest.approx(expected)


@pytest.mark.parametrize("residual", [None, 0.5])
@pytest.mark.parametrize("model", MODELS)
def test_other_features_for_a_fitted_item_move_it(model, residual, tmp_path):
    pair = names(2)
    found = pk.fit(pk.read(rankings(5, model)), model=model, features=FEATURES, residual=residual)
    found.save(tmp_path / "fit")
    dearer = FEATURES.filter(item=pair[0]).with_columns(pl.col("price") + 100)
    gap = found.contrast(*pair).estimate
    for features, change in [
        (FEATURES, 0),
        (dearer, 100 * found.coefficients["price"]["estimate"]),
    ]:
        for fit in (found, pk.load(tmp_path / "fit")):
            chances = fit.head_to_head(*pair, features=features)
            assert np.log(chances.win / chances.loss) == pytest.approx(gap + change)


def test_features_that_a_prediction_cannot_use_are_refused():
    found, pair = pk.fit(DATA, features=FEATURES), names(2)
    with pytest.raises(pk.PlackettError, match=r"absent\.csv"):
        found.predict(pair, features="absent.csv")
    with pytest.raises(pk.PlackettError, match="none of these items"):
        found.predict(pair, features=FEATURES.filter(~pl.col("item").is_in(pair)))
