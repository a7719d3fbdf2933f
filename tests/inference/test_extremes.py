"""Errors where variances differ by more than a double can hold, and where probes struggle."""

import numpy as np
import pytest

import plackett as pk
from plackett.inference.covariance import curvature
from plackett.inference.covariance.forms import Dense
from tests.examples import chain, codes, column, message

CLOSE = [["a", "b"]] * 30 + [["b", "a"]] * 28 + [["b", "c"]] * 20 + [["c", "b"]] * 19
CLOSE_SE = np.sqrt(1 / 30 + 1 / 28)
UNBEATEN = pk.Rankings.from_orderings(CLOSE + [["z", "a"]] * 12)


def faint(weight):
    weights = [1] * len(CLOSE) + [weight] * 2
    return pk.Rankings.from_orderings([*CLOSE, ["z", "a"], ["a", "z"]], weights=weights)


@pytest.mark.parametrize(
    ("data", "options"),
    [
        (faint(1e-16), {}),
        (faint(1e-100), {}),
        (faint(1e-20), {"errors": "robust"}),
        (UNBEATEN, {"bound": 25}),
        (UNBEATEN, {"prior": "normal:1e9"}),
    ],
)
def test_one_barely_measured_item_spoils_no_other_gap(data, options, tmp_path):
    fit = pk.fit(data, **options)
    fit.save(tmp_path / "fit")
    loaded = pk.load(tmp_path / "fit")
    assert loaded.to_dict() == fit.to_dict()
    for result in (fit, loaded):
        assert result.contrast("a", "b").se == pytest.approx(CLOSE_SE, rel=1e-6)
        assert result.contrast("a", "a").se == 0
    assert set(column(fit, "rank_lower")) == {1} and set(column(fit, "rank_upper")) == {4}


def test_a_gap_lost_to_rounding_is_unsure_and_not_exact():
    assert Dense(np.ones(2), (np.eye(2) + 1e20,)).gap_variance(0, 1) > 2


def test_a_bound_too_wide_to_reach_is_never_passed_off_as_a_maximum():
    for bound in (50, 400, 1e6):
        fit = pk.fit(UNBEATEN, bound=bound)
        assert fit.converged == (fit.scores[3] == pytest.approx(bound))
        assert fit.converged or "a smaller --bound" in message(fit, "not-converged")
    assert pk.fit(faint(1), bound=400).converged


@pytest.mark.parametrize("errors", ["robust", "bootstrap"])
def test_an_item_that_only_the_bound_holds_keeps_the_models_error(errors):
    fit, own = pk.fit(UNBEATEN, bound=5, errors=errors), pk.fit(UNBEATEN, bound=5)
    assert column(fit, "se")[3] == pytest.approx(column(own, "se")[3])
    assert "model-errors-kept" in codes(fit)
    assert "model-errors-kept" not in codes(pk.fit(faint(1), bound=0.01, errors="robust"))


def test_the_bootstrap_keeps_the_error_of_a_tie_weight_that_a_prior_holds():
    data = pk.Rankings.from_orderings([[{"a", "b"}]] * 40)
    errors = [
        pk.fit(data, errors=kind).parameters["se_log_tie"]["2"] for kind in ("bootstrap", "model")
    ]
    assert errors[0] == pytest.approx(errors[1])


def test_the_errors_of_a_long_chain_are_exact_and_the_note_says_so():
    size = 4100
    fit, below = pk.fit(chain(size)), np.arange(1, size) / size
    # The gaps are independent, each of variance 1/2 + 1/1.
    before, after = np.cumsum(below**2), np.cumsum((1 - below[::-1]) ** 2)[::-1]
    misses = column(fit, "se") / np.sqrt(1.5 * (np.r_[0, before] + np.r_[after, 0])) - 1
    assert np.abs(misses).max() < 1e-6 and "errors and all" in message(fit, "estimated-errors")


@pytest.mark.parametrize(("ties", "tolerance"), [(False, 1e-3), (True, 0.03)])
def test_many_small_components_get_their_errors_without_a_matrix(ties, tolerance, monkeypatch):
    rng, rows = np.random.default_rng(0), []
    for first in range(0, 600, 4):
        for item in range(first, first + rng.integers(1, 4)):
            rows += [[item, item + 1], [item + 1, item]] + [[{item, item + 1}]] * ties
    data = pk.Rankings.from_orderings(rows, weights=rng.integers(1, 9, len(rows)))
    exact = column(pk.fit(data), "se")
    monkeypatch.setattr(curvature, "MAX_DENSE", 10)
    np.testing.assert_allclose(column(pk.fit(data), "se"), exact, rtol=tolerance)


def test_an_unconverged_fit_is_not_bootstrapped():
    fit = pk.fit(faint(1), errors="bootstrap", max_iterations=1)
    assert np.isnan(column(fit, "se")).all() and {"not-converged", "no-bootstrap"} <= codes(fit)


@pytest.mark.parametrize("deviation", [1e-4, 1e-6, 1e-7])
def test_a_tight_prior_leaves_the_level_to_the_data(deviation):
    data = pk.Rankings.from_orderings([*CLOSE, *[[{"a", "c"}]] * 11])
    fit = pk.fit(data, model="geometric", prior=f"normal:{deviation}")
    # Two equal items tie with chance θ / (2 − θ).
    tie = 11 / 108
    assert fit.converged and column(fit, "theta") == pytest.approx(2 * tie / (1 + tie))
    assert fit.log_likelihood == pytest.approx(11 * np.log(tie) + 97 * np.log((1 - tie) / 2))


@pytest.mark.parametrize("options", [{}, {"prior": "normal:3"}, {"bound": 3}])
def test_the_bootstrap_keeps_the_models_error_for_an_unbeaten_group(options):
    rows = [["a", "b"], ["b", "a"], ["y", "z"], ["z", "y"], ["z", "a"]]
    data = pk.Rankings.from_orderings(rows, weights=[500, 400, 400, 500, 20])
    resampled = pk.fit(data, errors="bootstrap", replicates=50, **options)
    ratios = column(resampled, "se") / column(pk.fit(data, **options), "se")
    np.testing.assert_allclose(ratios, 1)


@pytest.mark.filterwarnings("error::RuntimeWarning")
def test_absurd_variances_and_bounds_pass_quietly():
    assert pk.fit(faint(1e-200)).quasi_se_error is None
    assert pk.fit(UNBEATEN, bound=1e-300).converged
