import numpy as np
import pandas as pd
import polars as pl
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.special import logit

import plackett as pk
from tests.models.tie_twins import MODELS

SCORES = np.linspace(-1.5, 1.5, 8)
NAMED = {"a": 1.0, "b": 0.0, "c": -1.0}
OPTIONS = {
    "luce": {},
    "geometric": {"level": -1.0},
    "geometric-reverse": {"level": -1.0},
    "davidson": {"log_tie": {2: -1.0, 4: 0.5}},
}


def random_sets(count):
    return np.random.default_rng(0).permuted(np.tile(np.arange(8), (count, 1)), axis=1)[:, :5]


def in_slots(data):
    frame = data.to_frame().filter(pl.col("ranking") > 0).sort("ranking", "slot")
    return frame.group_by("ranking", maintain_order=True).agg("item")["item"].to_list()


@pytest.mark.parametrize(
    ("model", "top"), [(m, t) for m in MODELS for t in (None, 2) if not (t and "reverse" in m)]
)
def test_a_fit_recovers_the_parameters(model, top):
    data = pk.simulate(SCORES, random_sets(20_000), model=model, top=top, **OPTIONS[model])
    fit = pk.fit(data, model=model)
    table = fit.table().sort("item")
    assert (np.abs(fit.scores - SCORES) < 4 * table["se"].to_numpy()).all()
    assert table["se"].max() < 0.05
    if "geometric" in model:
        assert logit(table["theta"].to_numpy()).mean() == pytest.approx(-1, abs=0.05)
    if model == "davidson":
        assert fit.parameters["log_tie"] == pytest.approx({"2": -1, "4": 0.5}, abs=0.05)


@pytest.mark.parametrize("model", MODELS)
def test_a_fit_brings_its_model_and_parameters_on_any_scale(model):
    data = pk.simulate(SCORES, random_sets(200), model=model, **OPTIONS[model])
    fit = pk.fit(data, model=model)
    options = {"log_tie": fit.parameters["log_tie"]} if model == "davidson" else {}
    if "geometric" in model:
        options["level"] = logit(fit.table()["theta"].to_numpy()).mean()
    spelled_out = pk.simulate(fit.scores, data, model=model, **options)
    elo = pk.fit(data, model=model, scale="elo")
    assert pk.simulate(elo, data).to_frame().equals(spelled_out.to_frame())


def test_every_form_of_scores_and_sets_gives_the_same_rankings():
    design = pk.design(list(NAMED), size=2, n_rankings=30, method="random")
    first = pk.simulate(NAMED, design)
    assert in_slots(first) == design.sets
    for scores, sets in [
        (pd.Series(NAMED), iter(design.sets)),
        (list(NAMED.values()), design),
        (NAMED, np.array(design.sets)),
        (NAMED, pk.Rankings.from_orderings(design.sets)),
    ]:
        assert pk.simulate(scores, sets).to_frame().equals(first.to_frame())
    assert not pk.simulate(NAMED, design, seed=1).to_frame().equals(first.to_frame())
    assert in_slots(pk.simulate(NAMED, first)) == design.sets


def test_weights_are_copies_and_unlisted_items_take_part():
    ballots = pk.Rankings.from_orderings([["a"], ["b", "c"]], weights=[3, 1], unlisted="below")
    data = pk.simulate(NAMED, ballots)
    assert_array_equal(data.weights, np.ones(4))
    assert [sorted(row) for row in in_slots(data)] == [["a", "b", "c"]] * 4


def test_an_item_in_no_set_is_kept_so_that_scores_line_up():
    fit = pk.fit(pk.simulate([0.0, 9.0, 1.0], [[0, 2]] * 4000))
    assert_allclose(fit.scores, [-0.5, np.nan, 0.5], atol=0.06)


def test_sets_may_not_span_a_fits_components():
    fit = pk.fit(pk.Rankings.from_orderings([["a", "b"], ["b", "a"], ["c", "d"], ["d", "c"]]))
    with pytest.raises(pk.PlackettError, match=r"set 2.*different components"):
        pk.simulate(fit, [["a", "b"], ["a", "d"]])


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"sets": [["a", "b"], ["a", "z"]]}, 'set 2: "z" has no score'),
        ({"sets": [[0, 1]]}, "labels are text"),
        ({"sets": [["a", "a"]]}, "twice"),
        ({"sets": "ab"}, "lists of labels"),
        ({"sets": []}, "no rankings"),
        ({"sets": pk.Rankings.from_orderings([["a", "b"]], weights=[0.5])}, "whole weights"),
        ({"sets": pk.Rankings.from_orderings([["a", "b"]], weights=[1e15])}, "limit"),
        ({"scores": {"a": np.nan, "b": 0}}, "has no score"),
        ({"scores": {"a": np.inf, "b": 0}}, 'score of "a"'),
        ({"scores": {"a": 1, 2: 0}}, "all text"),
        ({"scores": [[1, 2]]}, "array of numbers"),
        ({"scores": None}, "array of numbers"),
        ({"model": "auto"}, "--model"),
        ({"top": 0}, "--top"),
        ({"seed": -1}, "--seed"),
        ({"level": 1}, "--level is for"),
        ({"model": "geometric", "level": np.nan}, "--level"),
        ({"model": "geometric", "noise": "normal"}, "--noise normal is for"),
        ({"log_tie": {2: 0}}, "--log-tie is for"),
        ({"model": "davidson", "log_tie": {1: 0}}, "a size in --log-tie"),
        ({"model": "davidson", "log_tie": 0.5}, "for each size"),
    ],
)
def test_refusals(changes, message):
    with pytest.raises(pk.PlackettError, match=message):
        pk.simulate(**{"scores": NAMED, "sets": [["a", "b"]]} | changes)


@pytest.mark.parametrize(
    ("scores", "options", "words"),
    [
        ([1000, 1100, np.nan], {}, "Elo"),
        ([0, 1], {"model": "davidson", "log_tie": {2: 0, 3: 1}}, "a tie of 3 "),
    ],
)
def test_what_cannot_have_been_meant_is_a_warning(scores, options, words):
    with pytest.warns(pk.PlackettWarning, match=words):
        pk.simulate(scores, [[0, 1]], **options)
