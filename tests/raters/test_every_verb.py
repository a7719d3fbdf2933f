"""What holds for all four verbs."""

import json
import pickle
from itertools import permutations

import numpy as np
import polars as pl
import pytest

import plackett as pk
from tests.examples import codes, message
from tests.raters.examples import TASTES, VERBS, numbers, two_camps


@pytest.fixture(params=VERBS)
def verb(request):
    return VERBS[request.param]


def best_worst():
    ends = pl.col("rank").replace_strict({1: 1, 4: -1}, default=0)
    return pk.read(two_camps().with_columns(value=ends).drop("rank", "slot"), layout="best-worst")


def two_leagues():
    frame = two_camps()
    other = frame.with_columns(pl.col("item") + 5, pl.col("ranking") + 10**6)
    return pk.read(pl.concat([frame, other]))


FORMS = {
    "pairs with ties": (lambda: pk.read(two_camps(tasks=20, size=2, model="davidson")), {}),
    "halved ties": (
        lambda: pk.read(two_camps(tasks=20, size=2, model="davidson")),
        {"ties": "half"},
    ),
    "longer ties": (lambda: pk.read(two_camps(model="geometric")), {}),
    "unordered": (lambda: pk.read(two_camps(model="geometric")), {"ties": "unordered"}),
    "davidson": (lambda: pk.read(two_camps(model="davidson")), {"model": "davidson"}),
    "reverse": (lambda: pk.read(two_camps(model="geometric")), {"model": "geometric-reverse"}),
    "tails": (
        lambda: pk.read(
            two_camps().with_columns(pl.col("rank").replace([3, 4], None)), non_finishers="below"
        ),
        {},
    ),
    "ballots": (
        lambda: pk.read(two_camps(size=5).filter(pl.col("rank") < 3), unlisted="below"),
        {},
    ),
    "best-worst": (best_worst, {}),
    "two components": (two_leagues, {}),
}


@pytest.mark.parametrize("form", FORMS)
def test_what_fit_takes_is_taken_and_the_larger_camp_comes_out(verb, form, tmp_path):
    make, options = FORMS[form]
    result = verb(make(), rater="rater", **options)
    scores, errors = numbers(result.table())[:5].T
    assert result.converged and (errors > 0.02).all() and (errors < 0.5).all()
    assert np.corrcoef(scores, TASTES[0])[0, 1] > 0.8
    wins = np.array([result.head_to_head(0, 2, rater=rater).win for rater in range(12)])
    assert wins[::3].mean() < np.delete(wins, slice(0, None, 3)).mean()
    is_blurred = form == "halved ties" and not isinstance(result, pk.Tree)
    assert ("blurred-raters" in codes(result)) == is_blurred
    json.dumps(result.to_dict(), allow_nan=False)
    result.save(tmp_path / "saved")
    for again in (pk.load(tmp_path / "saved"), pickle.loads(pickle.dumps(result))):
        assert again.to_dict() == result.to_dict() and again.raters().equals(result.raters())
        assert again.predict([0, 1, 2], rater=3).equals(result.predict([0, 1, 2], rater=3))


@pytest.mark.parametrize("rater", [None, 3])
def test_the_chances_of_all_weak_orders_sum_to_one_and_agree_with_predictions(verb, rater):
    result = verb(pk.read(two_camps(model="geometric")), rater="rater")
    orders = [list(order) for order in permutations(range(3))] + [[{0, 1, 2}]]
    orders += [
        order[::step] for i in range(3) for order in [[i, {0, 1, 2} - {i}]] for step in (1, -1)
    ]
    chances = np.array([result.probability(order, rater=rater) for order in orders])
    assert chances.sum() == pytest.approx(1)
    outright = result.predict([0, 1, 2], rater=rater)["win_outright"][0]
    assert chances[[order[0] == 0 for order in orders]].sum() == pytest.approx(outright)


def test_threads_and_a_second_run_give_the_same_bits(verb, monkeypatch):
    monkeypatch.setattr("plackett.raters.mixture._ENTRIES_FOR_THREADS", 0)
    monkeypatch.setattr("plackett.raters.respondents.tasks._ENTRIES_AT_ONCE", 8000)
    one, other = (verb(pk.read(two_camps()), rater="rater", threads=threads) for threads in (1, 3))
    assert one.table().equals(other.table()) and one.raters().equals(other.raters())


def test_the_order_of_the_rows_and_the_raters_names_change_nothing(verb):
    frame = two_camps()
    messy = frame.sample(fraction=1, shuffle=True, seed=0)
    messy = messy.with_columns(rater=pl.format(" judge {}", 500 - pl.col("rater")))
    plain, other = (verb(pk.read(given), rater="rater") for given in (frame, messy))
    assert numbers(other.table()) == pytest.approx(numbers(plain.table()), abs=1e-3)
    chance = other.head_to_head(0, 2, rater="judge 497").win
    assert chance == pytest.approx(plain.head_to_head(0, 2, rater=3).win, abs=1e-3)


@pytest.mark.parametrize("rater", ["rater", None])
def test_a_count_is_so_many_copies(verb, rater):
    frame = two_camps().with_columns(count=1 + (pl.col("ranking") % 4 == 0))
    copies = frame.filter(count=2).with_columns(pl.col("ranking") + 10**6)
    counted, copied = (
        pk.read(frame, weight="count"),
        pk.read(pl.concat([frame, copies]).drop("count")),
    )
    one, other = (verb(data, rater=rater) for data in (counted, copied))
    assert one.n_raters == other.n_raters == (80 if rater else 500)
    assert numbers(one.table()) == pytest.approx(numbers(other.table()), abs=1e-3)


def test_sampling_weights_have_no_scale_and_shift_the_crowd(verb):
    frame = two_camps(150)

    def weighted(old, young):
        weights = pl.when(pl.col("age") > 50).then(old).otherwise(young)
        return verb(pk.read(frame.with_columns(w=weights), survey_weight="w"), rater="rater")

    plain, small, large = weighted(1, 1), weighted(5, 1), weighted(5000, 1000)
    assert numbers(large.table()) == pytest.approx(numbers(small.table()), abs=1e-4)
    assert small.head_to_head(0, 2).win < 0.45 < 0.5 < plain.head_to_head(0, 2).win  # 0.29, 0.58
    assert "count as about 91" in message(small, "raters")
    with pytest.raises(pk.PlackettError, match='differs between the rankings of rater "0"'):
        verb(pk.read(frame.with_columns(w=1 + pl.col("ranking")), survey_weight="w"), rater="rater")


def test_a_rater_with_nothing_to_say_is_listed_and_predicted_as_the_crowd(verb):
    frame = two_camps().filter((pl.col("rater") != 2) | (pl.col("rank") == 1))
    result = verb(pk.read(frame), rater="rater")
    assert result.n_raters == 79 and result.raters()["rater"].n_unique() == 80
    with pytest.warns(pk.PlackettWarning, match='no rater "nobody"'):
        assert result.head_to_head(0, 2, rater="nobody") == result.head_to_head(0, 2, rater=2)


def test_a_likely_column_of_raters_is_pointed_out(verb):
    assert '"rater"' in message(verb(pk.read(two_camps())), "unused-rater")
    result = verb(pk.read(two_camps().with_columns(prompt=pl.col("ranking") % 7)), rater="rater")
    assert "unused-rater" not in codes(result) and '"prompt"' in message(result, "unused-cluster")


@pytest.mark.parametrize("name", ["segments", "reliability", "respondents"])
def test_one_pair_or_pick_for_each_rater_is_refused(name):
    picks = two_camps(tasks=1, size=5).filter(rank=1)
    for data in (pk.read(two_camps(tasks=1, size=2)), pk.read(picks, unlisted="below")):
        with pytest.raises(pk.PlackettError, match="one pair or one pick"):
            VERBS[name](data, rater="rater")
    with pytest.raises(pk.PlackettError, match='--rater, such as "rater"'):
        VERBS[name](pk.read(two_camps(size=2)))
    nearly = two_camps(size=2).filter((pl.col("ranking") % 5 == 0) | (pl.col("rater") < 8))
    assert "90% gave one pair" in message(
        VERBS[name](pk.read(nearly), rater="rater"), "few-answers"
    )
    with pytest.raises(pk.PlackettError, match="one rater"):
        VERBS[name](pk.read(two_camps(1)), rater="rater")


def test_a_tree_needs_only_one_pair_from_each():
    assert len(pk.tree(pk.read(two_camps(600, 1, 2)), on="age").fits) == 2


def test_bad_raters_are_named(verb):
    frame = two_camps(10)
    with pytest.raises(pk.PlackettError, match='no column "who"'):
        verb(pk.read(frame), rater="who")
    with pytest.raises(pk.PlackettError, match='"rater" has no value'):
        verb(pk.read(frame.with_columns(pl.col("rater").replace(3, None))), rater="rater")
    with pytest.raises(pk.PlackettError, match="one value for each ranking"):
        verb(pk.read(frame), rater="slot")
    with pytest.raises(pk.PlackettError, match="expected a column's name"):
        verb(pk.read(frame), rater=["rater"])
    with pytest.raises(pk.PlackettError, match="expected Rankings"):
        verb(frame, rater="rater")


def test_teams_are_refused(verb):
    frame = two_camps(30).with_columns(side=(pl.col("slot") > 2).cast(pl.Int64))
    teams = pk.read(frame.with_columns(rank=1 + pl.col("side")).drop("slot"), team="side")
    with pytest.raises(pk.PlackettError, match="of teams"):
        verb(teams, rater="rater")


def test_a_learnt_prior_is_for_a_trees_leaves_alone():
    frame = two_camps(150)
    leaf = pk.tree(pk.read(frame), on="age", rater="rater", prior="learn").fits[3]
    alone = pk.fit(pk.read(frame.filter(pl.col("age") > 50)), prior="learn")
    assert leaf.spreads == pytest.approx(alone.spreads) and leaf.prior == "learn"
    for verb in (pk.segments, pk.reliability):
        with pytest.raises(pk.PlackettError, match="expected auto, none or normal:SD"):
            verb(pk.read(frame), rater="rater", prior="learn")


def test_an_unordered_tie_is_the_sum_over_its_orders():
    data = pk.read(two_camps().with_columns(pl.col("rank").replace(3, 2)))
    result = pk.segments(data, rater="rater", n_segments=1, prior="none", ties="unordered")
    plain = pk.fit(data, ties="unordered")
    assert result.model == "luce" and result.log_likelihood == pytest.approx(plain.log_likelihood)


def test_a_leaderboard_within_forecasts_as_a_fit_does():
    data = pk.read(two_camps(tasks=20, size=2, model="davidson"))
    fixtures = pl.DataFrame({"left": [0, 1], "right": [4, 2]})
    own = pk.segments(data, rater="rater", n_segments=1, prior="none").fits[1].forecast(fixtures)
    plain = pk.fit(data).forecast(fixtures)
    assert own["win", "tie"].to_numpy() == pytest.approx(plain["win", "tie"].to_numpy(), abs=0.01)
