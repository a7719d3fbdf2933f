"""The tie models from file to result: against R, and on the cases that trouble other tools."""

import json

import numpy as np
import pytest
from numpy.testing import assert_allclose

import plackett as pk
from tests.models.tie_twins import MODELS


def scores_of(fit):
    return dict(zip(map(str, fit.items), fit.scores, strict=True))


def log_tie_of(fit):
    return fit.to_dict()["parameters"].get("log_tie", {})


# The last two references are themselves good to about 1e-5.
@pytest.mark.parametrize(
    ("name", "prior", "tolerance"),
    [
        ("puddings", "none", 1e-6),
        ("fruit", "none", 1e-6),
        ("nasa", "none", 1e-4),
        ("golf", "normal:2", 1e-4),
    ],
)
def test_davidson_agrees_with_the_reference(shared, name, prior, tolerance):
    reference = json.loads((shared / "reference" / f"{name}-davidson.json").read_text())
    fit = pk.fit(pk.read(shared / reference["data"]), model="davidson", prior=prior)
    assert fit.converged
    assert scores_of(fit) == pytest.approx(reference["score"], abs=tolerance)
    assert log_tie_of(fit) == pytest.approx(reference["log_tie"], abs=tolerance)
    assert fit.log_likelihood == pytest.approx(reference["log_likelihood"], abs=10 * tolerance)
    if "se" in reference:
        errors = {str(item): se for item, se in fit.table()["item", "se"].rows()}
        assert errors == pytest.approx(reference["se"], abs=1e-5)
        found = fit.to_dict()["parameters"]["se_log_tie"]
        assert found == pytest.approx(reference["se_log_tie"], abs=1e-5)


def test_only_observed_sizes_of_tie_get_a_weight(shared):
    fit = pk.fit(pk.read(shared / "cases" / "one-three-way-tie.csv"), model="davidson")
    assert list(log_tie_of(fit)) == ["3"]
    assert np.isfinite(fit.table()["se"].to_numpy()).all()


@pytest.mark.parametrize("model", MODELS[1:])
def test_joint_winners(shared, model):
    data = pk.read(shared / "cases" / "joint-winners.csv")
    scores = scores_of(pk.fit(data, model=model))
    assert_allclose([scores["Birch"], scores["Cedar"]], scores["Ash"], atol=1e-7)
    assert scores["Ash"] > scores["Dogwood"]
    # A tie splits one win among its members, which shows once every score is shrunk.
    shrunk = scores_of(pk.fit(data, model=model, prior="normal:2"))
    assert (shrunk["Ash"] > shrunk["Dogwood"]) == (model != "davidson")


def test_non_finishers_are_a_tail_and_not_a_tie(shared):
    assert pk.fit(pk.read(shared / "cases" / "non-finishers.csv")).model == "luce"


@pytest.mark.parametrize("model", MODELS[1:])
@pytest.mark.parametrize(
    "orderings",
    [
        [["a", "b"], ["b", "a"], ["a", "b"]],
        [[{"a", "b"}], [{"b", "c"}]],
        [[{"a", "b", "c"}]],
        [["a", "b"], [{"a", "b"}]],
    ],
    ids=["no ties", "only tied pairs", "one tie of all", "a win and a tie"],
)
def test_data_without_a_maximum_gets_a_finite_answer(model, orderings):
    fit = pk.fit(pk.Rankings.from_orderings(orderings), model=model)
    assert fit.converged
    assert np.abs(fit.scores).max() < 10
    assert np.isfinite(fit.table()["se"].to_numpy()).all()
    assert any(note.warning for note in fit.notes) or (model, len(orderings)) == ("davidson", 3)


def test_a_huge_tie_is_refused_by_davidson_and_taken_by_default():
    data = pk.Rankings.from_orderings([[set(range(3000)), 3000], [3000, set(range(3000))]])
    with pytest.raises(pk.PlackettError, match="geometric"):
        pk.fit(data, model="davidson")
    assert pk.fit(data).model == "geometric"
