import numpy as np
import polars as pl
import pytest

import plackett as pk
from benchmarks import raters as real
from benchmarks.rater_panels import answers, centred, panel
from plackett.raters.respondents.population import Population, Study
from plackett.results.raters.pooled import Pooled
from tests.examples import codes, message
from tests.raters.examples import two_camps


def test_held_out_tasks_of_the_issues_study_are_predicted_as_by_hierarchical_bayes(shared):
    data, held_out = real.issues_study()
    loss, hit, correlation = real.held_out_tasks(pk.respondents(data, rater="id"), held_out)
    assert loss <= 1.63 and hit >= 0.65 and correlation >= 0.99


@pytest.mark.parametrize(
    ("tasks", "size", "model"),
    [(10, 4, "luce"), (4, 8, "luce"), (40, 2, "davidson"), (10, 4, "geometric-reverse")],
)
def test_the_spread_is_recovered_and_raters_intervals_cover(tasks, size, model):
    rng = np.random.default_rng(0)
    truth = centred(rng.normal(size=8) + rng.normal(0, 1.3, (250, 8)))
    data = panel(truth + 1.5, tasks, size, rng, model=model)
    result = pk.respondents(data, rater="rater", model=model)
    assert (result.table()["spread"] ** 2).mean() == pytest.approx(
        truth.var(axis=0).mean(), rel=0.15
    )
    own = result.raters()
    misses = own["score"].to_numpy() - truth[own["rater"], own["item"]]
    assert 0.92 <= np.mean(abs(misses) <= 1.96 * own["se"].to_numpy()) <= 0.97
    if model == "davidson":
        assert result.fit.parameters["log_tie"]["2"] == pytest.approx(0, abs=0.1)


def test_a_raters_posterior_is_the_plain_product_of_normals():
    pooled = Pooled.of(pk.read(two_camps(40, 2, 2)), "rater", 3.0)
    study = Study.of(pooled.panel)
    population = Population(study, pooled.parameters, study.repeats)
    population.settle(None)
    result = pk.respondents(pk.read(two_camps(40, 2, 2)), rater="rater")
    stack, prior = study.sheets.stack(np.array([7])), population.covariance
    assert stack.items.size < 5  # so that items the rater never met are tested too
    curvature, slopes = study.sheets.summed(stack, population.curvatures[stack.cells]), np.zeros(5)
    slopes[stack.items] = population.slopes[stack.slots]
    covariance = np.linalg.pinv(np.linalg.pinv(prior, 1e-9) + curvature, 1e-9)
    carried = covariance @ np.linalg.pinv(prior, 1e-9)
    mean = covariance @ slopes + carried @ population.mean
    covariance += carried @ np.linalg.inv(population.information) @ carried.T
    own = result.raters().filter(rater=7)
    assert own["score"].to_numpy() == pytest.approx(mean, abs=1e-6)
    assert own["se"].to_numpy() == pytest.approx(np.sqrt(np.diag(covariance)), abs=1e-6)
    draws = np.random.default_rng(0).multivariate_normal(mean, covariance, 100_000)
    wins = (np.exp(draws) / np.exp(draws).sum(axis=1, keepdims=True)).mean(axis=0)
    assert result.predict(range(5), rater=7)["win"].to_numpy() == pytest.approx(wins, abs=0.005)


def test_shared_factors_are_found_among_many_items():
    rng = np.random.default_rng(0)
    loadings = centred(rng.normal(size=(2, 20)))
    tastes = rng.normal(size=(200, 2)) @ loadings + rng.normal(0, 0.3, (200, 20))
    result = pk.respondents(panel(tastes, 10, 4, rng), rater="rater")
    assert "2 shared factors" in message(result, "factors")
    both = result.taste_covariance().ravel(), (loadings.T @ loadings).ravel()
    assert np.corrcoef(both)[0, 1] > 0.9


def test_raters_who_are_alike_have_little_spread_and_a_warning():
    rng = np.random.default_rng(0)
    data = panel(np.tile(rng.normal(size=6), (200, 1)), 6, 4, rng)
    result = pk.respondents(data, rater="rater")
    assert result.table()["spread"].max() < 0.4 and "barely show" in message(result, "weak-spread")
    assert result.scores == pytest.approx(pk.fit(data).scores, abs=0.1)


def test_one_ranking_each_cannot_tell_taste_from_chance():
    rng = np.random.default_rng(0)
    result = pk.respondents(panel(rng.normal(size=(150, 4)), 1, 4, rng))
    assert "seldom meet an item twice" in message(result, "weak-spread")
    assert "weak-spread" not in codes(pk.respondents(pk.read(two_camps()), rater="rater"))


def test_rankings_too_long_are_refused_at_once():
    frame = answers(np.zeros((3, 120)), 1, 120, np.random.default_rng(0))
    with pytest.raises(pk.PlackettError, match="past the limit of 100"):
        pk.respondents(pk.read(frame.filter(pl.col("rank") <= 110)))
