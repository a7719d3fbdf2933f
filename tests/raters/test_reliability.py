import numpy as np
import polars as pl
import pytest

import plackett as pk
from benchmarks import raters as real
from benchmarks.rater_panels import answers, centred, covered, panel, reliabilities
from tests.examples import codes, message

TRUTH = centred(np.linspace(1.8, -1.8, 12))


def test_reversed_workers_are_found_and_the_passages_put_in_order(shared):
    votes, turned = real.reversed_workers()
    result = pk.reliability(pk.read(votes), rater="rater")
    assert real.share_in_order(dict(zip(result.items, result.scores, strict=True))) >= 0.68
    caught, wronged = real.flagged_shares(result, turned)
    assert caught >= 0.75 and wronged <= 0.04


def test_held_out_votes_are_predicted_better_than_by_a_plain_fit(shared):
    loss, plain = real.held_out_votes()
    assert loss <= 0.535 and plain == pytest.approx(0.584, abs=1e-3)


def test_each_kind_of_rater_is_found():
    rng = np.random.default_rng(0)
    sharpness = reliabilities(100, rng)
    result = pk.reliability(panel(np.outer(sharpness, TRUTH), 80, 2, rng), rater="rater")
    raters = result.raters()
    kinds = raters["careful", "careless", "contrary"].to_numpy()
    assert kinds.sum(axis=1) == pytest.approx(1)
    assert (np.array([1, 0, -1])[kinds.argmax(axis=1)] == np.sign(sharpness)).mean() > 0.93
    assert np.corrcoef(raters["reliability"], sharpness)[0, 1] > 0.95
    assert raters["n"].unique().to_list() == [80]
    assert result.scores == pytest.approx(TRUTH, abs=0.25)
    assert result.head_to_head(0, 11, rater=0).win < 0.2 < 0.8 < result.head_to_head(0, 11).win
    assert result.head_to_head(0, 11, rater=20).win == pytest.approx(0.5, abs=0.1)


def test_intervals_cover_with_ten_judges():
    hits = []
    for seed in range(25):
        rng = np.random.default_rng(seed)
        data = panel(np.outer(reliabilities(10, rng), TRUTH), 400, 2, rng)
        hits.append(covered(pk.reliability(data, rater="rater").table(), TRUTH))
    assert 0.91 <= np.mean(hits) <= 0.98


def test_the_larger_camp_is_called_careful_even_if_the_smaller_is_louder():
    rng = np.random.default_rng(0)
    sharpness = np.repeat([0.5, -2.0], [33, 27])
    data = panel(np.outer(sharpness, TRUTH), 40, 2, rng)
    result = pk.reliability(data, rater="rater")
    assert pk.fit(data).contrast(0, 11).estimate < 0 < result.contrast(0, 11).lower
    assert "upside down" in message(result, "opposed-camps")


def test_judges_who_go_by_the_slot_are_careless_and_leave_the_order_effect_alone():
    rng, is_biased = np.random.default_rng(0), np.arange(40) < 8
    data = panel(np.outer(~is_biased, TRUTH), 100, 2, rng, lean=0.3 + 4 * is_biased)
    result = pk.reliability(data, rater="rater", order_effect=True)
    raters = result.raters()
    assert ((raters["careless"] > 0.5).to_numpy() == is_biased).all()
    assert ((raters["first_slot"] > 0.9).to_numpy() == is_biased).all()
    assert message(result, "one-sided-raters").startswith("8 raters")
    assert result.coefficients["order_effect"]["estimate"] == pytest.approx(0.3, abs=0.1)
    assert pk.fit(data, order_effect=True).coefficients["order_effect"]["estimate"] > 0.6
    assert result.head_to_head(11, 0, rater=0, order_effect=True).win > 0.9


def test_a_covariate_is_fitted_in_its_own_units():
    rng = np.random.default_rng(0)
    frame = answers(np.zeros((60, 12)), 60, 2, rng)
    length, sharpness = rng.normal(0, 100, len(frame)), reliabilities(60, rng)
    keys = sharpness[frame["rater"]] * TRUTH[frame["item"]] + 0.01 * length
    frame = frame.with_columns(length=length, key=keys + rng.gumbel(size=len(frame)))
    frame = frame.with_columns(rank=pl.col("key").rank(descending=True).over("ranking")).drop("key")
    result = pk.reliability(pk.read(frame), rater="rater", covariates="length")
    found = result.coefficients["length"]
    assert abs(found["estimate"] - 0.01) < 2.5 * found["se"] < 0.002
    assert result.head_to_head(5, 6, covariates={"length": [300, 0]}).win > 0.9


def test_a_habit_of_calling_ties_is_not_carelessness():
    rng, everyone = np.random.default_rng(0), np.tile(TRUTH, (30, 1))
    halves = [answers(everyone, 120, 2, rng, model="davidson", log_tie=tie) for tie in (-2, 1.5)]
    halves[1] = halves[1].with_columns(pl.col("rater") + 30, pl.col("ranking") + 10**6)
    result = pk.reliability(pk.read(pl.concat(halves)), rater="rater")
    seldom, often = result.raters()["reliability"].to_numpy().reshape(2, -1).mean(axis=1)
    assert "tie-habits" in codes(result) and result.model == "davidson"
    assert seldom == pytest.approx(often, abs=0.1)
    assert result.scores == pytest.approx(TRUTH, abs=0.25)
    ties = np.array([result.head_to_head(5, 6, rater=rater).tie for rater in range(60)])
    assert ties.reshape(2, -1).mean(axis=1) == pytest.approx([0.063, 0.69], abs=0.03)
    assert "tie-habits" not in codes(pk.reliability(pk.read(halves[1]), rater="rater"))


def test_without_sides_there_is_no_rate_of_first_slots():
    frame = answers(np.tile(TRUTH, (10, 1)), 20, 2, np.random.default_rng(0))
    data = pk.read(frame.drop("slot").sort("ranking", "rank"))
    assert pk.reliability(data, rater="rater").raters()["first_slot"].null_count() == 10


def test_too_many_items_for_errors_still_get_scores(monkeypatch):
    monkeypatch.setattr("plackett.raters.reliability.fitting.MAX_DENSE", 5)
    data = panel(np.tile(TRUTH, (20, 1)), 20, 2, np.random.default_rng(0))
    result = pk.reliability(data, rater="rater", scale="elo")
    assert "no-errors" in codes(result) and result.table()["se"].null_count() == 12
    assert result.scores.mean() == pytest.approx(1000)
