"""Fits of real data against answers computed elsewhere."""

import json

import numpy as np
import pytest

import plackett as pk
from tests.examples import codes, column, message


def reference(shared, name):
    return json.loads((shared / "reference" / f"{name}.json").read_text())


def assert_matches(fit, name, expected, tolerance):
    assert set(expected) == set(fit.items)
    wanted = [expected[item] for item in fit.items]
    np.testing.assert_allclose(column(fit, name), wanted, atol=tolerance, rtol=0)


@pytest.mark.parametrize("name", ["nascar-83", "beans"])
@pytest.mark.parametrize("method", ["ml", "mm"])
def test_luce_agrees_with_r(shared, name, method):
    expected = reference(shared, name)
    fit = pk.fit(pk.read(shared / expected["data"]), method=method)
    assert (fit.model, fit.prior, fit.converged) == ("luce", "none", True)
    assert fit.log_likelihood == pytest.approx(expected["log_likelihood"], abs=1e-6)
    assert_matches(fit, "score", expected["score"], 1e-6)
    assert_matches(fit, "se", expected["se"], 1e-6)


@pytest.mark.parametrize("name", ["nascar-83", "beans", "fruit-davidson", "puddings-davidson"])
def test_quasi_errors_agree_with_r(shared, name):
    expected = reference(shared, name)
    fit = pk.fit(pk.read(shared / expected["data"]), model=expected["model"])
    assert_matches(fit, "quasi_se", expected["quasi_se"], 1e-4)
    quasi = dict(zip(fit.items, column(fit, "quasi_se"), strict=True))
    errors = [
        abs(np.hypot(quasi[a], quasi[b]) / fit.contrast(a, b).se - 1)
        for a in fit.items
        for b in fit.items
        if a < b
    ]
    assert fit.quasi_se_error == pytest.approx(max(errors))


@pytest.mark.parametrize(
    ("key", "options", "tolerance"),
    [
        ("se_of_gap_to_first_item", {}, 1e-6),
        (
            "se_of_gap_to_first_item_clustered_by_farmer_hc0",
            {"cluster": "farmer", "errors": "robust"},
            1e-4,
        ),
    ],
)
def test_errors_of_gaps_agree_with_r(shared, key, options, tolerance):
    expected = reference(shared, "beans")
    fit = pk.fit(pk.read(shared / expected["data"]), **options)
    for item, se in expected[key].items():
        assert fit.contrast(item, expected["first_item"]).se == pytest.approx(se, abs=tolerance)
    assert ("unused-cluster" in codes(fit)) == (not options)


@pytest.mark.parametrize("method", ["ml", "em"])
@pytest.mark.parametrize(
    "name",
    [
        "golf-geometric",
        "nasa-geometric",
        "nasa-geometric-reverse",
        "puddings-geometric",
        "puddings-geometric-reverse",
    ],
)
def test_geometric_modes(shared, name, method):
    expected = reference(shared, name)
    mode, data = expected["mode"], pk.read(shared / expected["data"])
    prior = "beta:{},{}".format(*mode["beta_prior"])
    fit = pk.fit(data, model=expected["model"], prior=prior, method=method)
    assert fit.converged
    assert fit.log_likelihood == pytest.approx(mode["log_likelihood"], abs=1e-5)
    assert_matches(fit, "theta", mode["theta"], 1e-6)
    assert_matches(fit, "se", mode["se_of_score"], 1e-5)


def test_drivers_who_always_finish_last_get_finite_scores_and_are_named(shared):
    with pytest.warns(pk.PlackettWarning, match="no finite maximum") as caught:
        fit = pk.fit(pk.read(shared / "data/nascar-87.csv"))
    assert caught[0].filename == __file__
    expected = reference(shared, "nascar-83")
    last = set(fit.items) - set(expected["score"])
    assert len(last) == 4 and np.isfinite(fit.scores).all()
    assert all(driver in message(fit, "no-maximum") for driver in last)
    alone = pk.fit(pk.read(shared / "data/nascar-87.csv"), by_component=True)
    scores = dict(zip(alone.items, alone.scores, strict=True))
    assert all(scores[d] == pytest.approx(s, abs=1e-6) for d, s in expected["score"].items())


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("preflib/apa.soi", "preflib-old/apa.soi"),
        ("preflib/burlington.toi", "preflib/burlington.toc"),
    ],
)
def test_the_same_ballots_in_two_files_give_the_same_scores(shared, one, other):
    first, second = (pk.fit(pk.read(shared / "data" / name)) for name in (one, other))
    assert first.items == second.items
    np.testing.assert_allclose(first.scores, second.scores, atol=1e-9)
    assert (column(first, "n") == first.n_rankings).all()


@pytest.mark.parametrize(
    ("name", "model"),
    [
        ("preflib/dublin-north.soi", "luce"),
        ("golf-2021.csv", "geometric"),
        ("preflib/nasa.toc", "geometric"),
        ("llmfao.csv", "davidson"),
        ("arena-counts.csv", "davidson"),
        ("football.csv", "davidson"),
    ],
)
def test_auto_takes_the_model_and_says_so(shared, name, model):
    fit = pk.fit(pk.read(shared / "data" / name))
    assert fit.converged and fit.model == model and model in message(fit, "model")


@pytest.mark.parametrize("unlisted", ["absent", "below"])
def test_web_search_asks_what_unlisted_means_and_then_fits(shared, cli, unlisted):
    path = shared / "data/preflib/web-search.soi"
    asked = cli("fit", path)
    assert asked.exit_code == 2 and "--unlisted" in asked.stderr
    assert pk.fit(pk.read(path, unlisted=unlisted)).converged
