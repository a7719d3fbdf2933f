"""Small histories against a dense Newton's method and a dense inverse."""

import json
from dataclasses import replace

import numpy as np
import polars as pl
import pytest
from scipy.sparse import csr_array

import plackett as pk
from plackett.dynamics import smoothed as smoothing
from plackett.inference.prediction.forecasts import normal_pair_chances
from plackett.priors.chains import Motion
from plackett.terms.score_map import LEVEL, TIES
from tests.dynamics.examples import given, matches, races


def case_of(shared, name):
    case = json.loads((shared / f"reference/dated/{name}.json").read_text())
    rows = [
        (number, event["date"], place, "+".join(side), member, side[-1])
        for number, event in enumerate(case["events"])
        for place, bucket in enumerate(event["buckets"], 1)
        for side in bucket
        for member in (side[:1] if name == "driver-car" else side)
    ]
    frame = pl.DataFrame(rows, ["ranking", "date", "rank", "side", "item", "car"], orient="row")
    data = pk.read(frame, team="side" if name == "teams" else None)
    effects = "car" if name == "driver-car" else None
    return case, pk.track(
        data, time="date", model=case["model"], effects=effects, **case["priors"]["*"]
    )


@pytest.mark.parametrize("name", ["pairs", "races", "teams"])
def test_gaps_and_chances_through_the_public_verbs(shared, name):
    case, history = case_of(shared, name)
    for wanted in case["gaps"]:
        first, second, at = wanted["first"], wanted["second"], wanted["date"]
        if len(first) == 1:
            found = history.contrast(*first, *second, at=at)
            assert found.estimate == pytest.approx(wanted["gap"], abs=1e-6)
            assert found.se == pytest.approx(wanted["sd"], abs=1e-4)
        rows = [(1, at, side[0], member) for side in (first, second) for member in side]
        field = pl.DataFrame(rows, ["ranking", "date", "side", "item"], orient="row")
        columns = {"left": first, "right": second}
        if len(first) > 1:
            columns = {f"{k}{n}": [v] for k in columns for n, v in enumerate(columns[k], 1)}
        pair = history.forecast(pl.DataFrame({"date": [at], **columns})).row(0, named=True)
        assert [pair[key] for key in ("win", "tie", "loss")] == pytest.approx(
            [wanted[key] for key in ("win", "tie", "loss")], abs=1e-4
        )
        # A field is averaged over draws, and not by quadrature.
        as_field = history.forecast(field if name == "teams" else field.drop("side"))
        assert as_field["win"][0] == pytest.approx(wanted["win"], abs=3e-3)


@pytest.mark.parametrize(
    "name", ["pairs", "races", "teams", "pairs-ties", "races-ties", "driver-car"]
)
def test_every_node_and_sum_at_settings_that_have_no_option(shared, name, monkeypatch):
    case, history = case_of(shared, name)
    timeline, family, settings = (
        getattr(history._fitted, part) for part in ("timeline", "family", "settings")
    )
    if name == "driver-car":
        settings = replace(settings, motions=(settings.motions[0], Motion(**case["priors"]["X"])))
    objective = history._fitted.objective
    if name != "driver-car":
        shift, precisions = objective.shift.copy(), objective.precisions.copy()
        shift[: timeline.arrays.n_items] = level = case.get("level", 0)
        shift[timeline.arrays.n_items :] = case.get("log_tie", 0)
        precisions[objective.score_map.at(TIES)] = precisions[objective.score_map.at(LEVEL)] = 1e14
        held = replace(objective, shift=shift, level=level, precisions=precisions)
        monkeypatch.setattr(smoothing, "whole_history", lambda *_: held)
    fitted = smoothing.smoothed(timeline, family, settings)

    def moments(labels, dates):
        found = []
        for label, at in zip(labels, dates, strict=True):
            kind = int(label in "XY")
            place, time = timeline.kinds[kind].labels.index(label), history._time(at)
            found.append(fitted.read(kind, np.array([place]), np.array([time])))
        rows = csr_array(np.vstack([each.rows.toarray() for each in found]))
        own = np.diag([each.own[0] for each in found])
        return np.array([each.scores[0] for each in found]), fitted.spread.covariance(rows) + own

    nodes = pl.DataFrame(case["nodes"])
    modes, covariance = moments(nodes["effect"], nodes["date"])
    np.testing.assert_allclose(modes, nodes["mode"], atol=1e-6)
    np.testing.assert_allclose(covariance, case["covariance"], atol=1e-6)
    for wanted in case["gaps"]:
        labels = wanted["first"] + wanted["second"]
        signs = np.repeat([1, -1], len(labels) // 2)
        means, covariance = moments(labels, [wanted["date"]] * len(labels))
        gap, variance = signs @ means, np.array([signs @ covariance @ signs])
        assert gap == pytest.approx(wanted["gap"], abs=1e-6)
        assert np.sqrt(variance[0]) == pytest.approx(wanted["sd"], abs=1e-4)
        if "win" in wanted:
            sides, halves = np.array([[gap], [0]]), np.array([variance, variance]) / 2
            chances = normal_pair_chances(family, fitted.log_tie, sides, halves, variance)
            assert chances[:, 0] == pytest.approx(
                [wanted[key] for key in ("win", "tie", "loss")], abs=1e-4
            )


STILL = {
    "pairs": (matches(6), {}, {}),
    "draws and home": (
        matches(6, tie=0.7, home=1),
        {},
        {"order_effect": True, "neutral": "neutral"},
    ),
    "halved ties": (matches(6, tie=0.7), {}, {"ties": "half"}),
    "weights": (matches(6).with_columns(weight=pl.int_range(72) % 4 / 2), {}, {}),
    "covariates": (races(8), {}, {"covariates": "grid"}),
    "effects": (races(8), {}, {"effects": "car,item:car"}),
    "teams": (races(8).with_columns(pl.min("rank").over("ranking", "car")), {"team": "car"}, {}),
    "tails": (
        races(8).with_columns(rank=pl.when(pl.col("rank") < 4).then("rank")),
        {"non_finishers": "below"},
        {},
    ),
    "unlisted": (races(8), {"unlisted": "below"}, {}),
    "davidson": (races(8, coarse=0.5), {}, {"model": "davidson"}),
    "unordered ties": (races(8, coarse=0.5), {}, {"ties": "unordered"}),
    "geometric": (races(8, coarse=0.5), {}, {}),
    "reversed": (races(8, coarse=0.5), {}, {"model": "geometric-reverse"}),
}


@pytest.mark.parametrize("name", STILL)
@pytest.mark.parametrize("drift", [0, 1e-9])
def test_as_drift_vanishes_it_is_the_static_fit(name, drift):
    frame, reading, options = STILL[name]
    data = pk.read(frame, **reading)
    history = pk.track(data, time="date", drift=drift, initial_sd=1, **options)
    fit = pk.fit(data, prior="normal:1", errors="model", **options)
    found, wanted = history.contrast("Ash", "Oak"), fit.contrast("Ash", "Oak")
    # With ties of several sizes, a history always puts a weak prior on their weights.
    allowed = 1e-4 if name == "davidson" else 1e-5
    assert (found.estimate, found.se) == pytest.approx((wanted.estimate, wanted.se), abs=allowed)
    for term, values in fit.coefficients.items():
        assert history.coefficients[term] == pytest.approx(values, abs=1e-4)


def test_the_order_of_rows_and_the_unit_of_time_change_nothing():
    frame = matches(tie=0.5)
    table = given(frame).table()
    assert given(frame.sample(fraction=1, shuffle=True, seed=0)).table()["score"].to_list() == (
        pytest.approx(table["score"].to_list(), abs=1e-9)
    )
    days = given(frame.with_columns(pl.col("date").cast(int)), drift=0.5 / np.sqrt(365.25))
    assert vars(days.contrast("Ash", "Oak")) == pytest.approx(
        vars(given(frame).contrast("Ash", "Oak"))
    )
