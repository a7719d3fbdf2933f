import json
from datetime import date

import numpy as np
import polars as pl
import pytest
from scipy.special import logit
from scipy.stats import chi2

import plackett as pk
from benchmarks.rater_panels import answers
from plackett.raters.trees.drift import log_chi_square_tail, log_tail_of_largest
from tests.examples import codes, message
from tests.raters.examples import TASTES, two_camps


@pytest.mark.parametrize(
    ("name", "file", "reading", "options", "rules"),
    [
        (
            "beans",
            "beans-tricot.csv",
            {"versus": "Local"},
            {"on": "season,year,maxTN", "rater": "source_row", "max_depth": 2},
            ["maxTN <= 18.7175", "season is Ap - 15, Ap - 16, Po - 15 or Po - 16"],
        ),
        (
            "topmodel",
            "raters/topmodel.csv",
            {},
            {"on": "gender,age,q1,q2,q3", "rater": "rater", "min_raters": 5},
            ["age <= 52", "q2 is no", "gender is female"],
        ),
    ],
)
def test_the_trees_of_r_are_found(shared, name, file, reading, options, rules):
    known = json.loads((shared / f"reference/raters/tree-{name}.json").read_text())
    result = pk.tree(pk.read(shared / "data" / file, **reading), **options)
    assert result.splits()["rule"].to_list() == rules
    assert result.log_likelihood == pytest.approx(known["log_likelihood"], abs=1e-5)
    leaves = {node["raters"]: node for node in known["nodes"] if not node["split"]}
    for leaf, count in result.leaves()["leaf", "n_raters"].rows():
        fit = result.fits[leaf]
        scores = dict(zip(fit.items, fit.scores, strict=True))
        assert scores == pytest.approx(leaves.pop(count)["scores"], abs=1e-4)
    assert not leaves
    inner = [node for node in known["nodes"] if node["split"]]
    for node, (column, p_value) in zip(
        inner, result.splits()["column", "p_value"].rows(), strict=True
    ):
        accuracy = 0.3 if node["split"]["at_most"] else 1e-4  # R approximates a cut's otherwise.
        assert p_value == pytest.approx(node["tests"][column]["p_bonferroni"], rel=accuracy)


def test_the_tail_of_the_largest_statistic_matches_simulated_bridges():
    walks = np.random.default_rng(0).normal(size=(6000, 50, 3)).cumsum(axis=1) / np.sqrt(50)
    t = np.arange(5, 46) / 50
    bridges = walks[:, 4:45] - t[:, None] * walks[:, -1:]
    largest = ((bridges**2).sum(axis=2) / (t * (1 - t))).max(axis=1)
    found = log_tail_of_largest(np.quantile(largest, 0.95), 3, np.diff(logit(t)))
    assert np.exp(found) == pytest.approx(0.05, rel=0.15)


def test_p_values_too_small_for_a_number_still_compare():
    assert log_chi_square_tail(1420, 4) == pytest.approx(chi2.logsf(1420, 4), rel=1e-6)
    assert -np.inf < log_chi_square_tail(2e5, 4) < log_chi_square_tail(1e5, 4)


def test_raters_with_tastes_of_their_own_in_a_sorted_file_are_seldom_split():
    splits = 0
    for seed in range(50):
        rng = np.random.default_rng(seed)
        scores = rng.normal(size=(150, 4))
        traits = {"rater": np.arange(150), "x": rng.integers(3, size=150), "y": rng.random(150)}
        frame = answers(scores[np.argsort(scores[:, 0])], 6, 3, rng).join(
            pl.DataFrame(traits), "rater"
        )
        splits += len(pk.tree(pk.read(frame.sort("ranking")), on="x,y", rater="rater").fits) > 1
    assert splits <= 4


def test_the_true_cut_is_found_and_each_leaf_is_a_fit_of_its_raters():
    frame = two_camps(150)
    result = pk.tree(pk.read(frame), on=["town", "AGE"], rater="rater")
    assert result.splits().drop("p_value").rows() == [(1, "age", "age <= 50", 2, 3)]
    assert result.leaves()["rule", "n_raters"].rows() == [("age <= 50", 100), ("age > 50", 50)]
    assert result.raters()["leaf"].to_list() == [3, 2, 2] * 50
    old = pk.fit(pk.read(frame.filter(pl.col("age") > 50)), cluster="rater")
    assert result.fits[3].table().equals(old.table())
    assert result.head_to_head(0, 2, rater=3) == old.head_to_head(0, 2)


@pytest.mark.parametrize("levels", [4, 20])
def test_categories_are_parted_whatever_their_codes(levels):
    rng, region = np.random.default_rng(0), np.arange(400) % levels
    frame = answers(TASTES[region % 2], 3, 4, rng).with_columns(region=pl.col("rater") % levels)
    result = pk.tree(pk.read(frame), on="region", categories="region", rater="rater", max_depth=1)
    assert result.raters()["leaf"].to_list() == [2, 3] * 200
    assert "region as categories" in message(result, "rater-covariates")


@pytest.mark.parametrize("kind", [pl.Date, pl.String])
def test_dates_are_cut_in_order(kind):
    day = (pl.lit(date(2024, 1, 1)) + pl.duration(days="age")).cast(kind)
    result = pk.tree(pk.read(two_camps(150).with_columns(day=day)), on="day", rater="rater")
    assert result.splits()["rule"].to_list() == ["day <= 2024-02-20"]


def test_a_number_with_many_values_is_cut_close_to_the_truth():
    x = np.random.default_rng(1).random(5000)
    frame = answers(TASTES[1 * (x > 0.3)], 1, 4, np.random.default_rng(0))
    result = pk.tree(
        pk.read(frame.with_columns(x=pl.Series(x).gather(frame["rater"]))), on="x", max_depth=1
    )
    assert float(result.splits()["rule"][0].split()[-1]) == pytest.approx(0.3, abs=0.003)


def test_groups_that_only_tie_more_often_are_not_split():
    rng, is_tied = np.random.default_rng(0), np.arange(400) % 2
    frame = answers(TASTES[0] - 3 + 2.5 * is_tied[:, None], 3, 4, rng, model="geometric")
    data = pk.read(frame.with_columns(group=pl.col("rater") % 2))
    assert len(pk.tree(data, on="group", rater="rater").fits) == 1


def test_an_item_that_one_side_never_met_has_no_score_there():
    frame = two_camps(150).filter((pl.col("age") <= 50) | (pl.col("item") != 4))
    result = pk.tree(pk.read(frame), on="age", rater="rater")
    assert result.table().filter(pl.col("score").is_null())["leaf", "item"].rows() == [(3, 4)]
    with pytest.raises(pk.PlackettError, match="in leaf 3"):
        result.predict([0, 4])


def test_limits_that_stop_a_split_are_told():
    data = pk.read(two_camps(150))
    assert "depth-limit" in codes(pk.tree(data, on="age", rater="rater", max_depth=0))
    with pytest.warns(pk.PlackettWarning, match="Nothing was tested"):
        pk.tree(data, on="age", rater="rater", min_raters=76)
    assert pk.tree(data, on="age", rater="rater", min_raters=60).leaves()["n_raters"].min() >= 60


def with_age(value, rows):
    age = pl.when(rows).then(pl.lit(value, pl.String)).otherwise(pl.col("age").cast(pl.String))
    return two_camps(30).with_columns(age=age)


@pytest.mark.parametrize(
    ("frame", "words"),
    [
        (
            with_age("99", pl.col("ranking") == 7),
            '"age" is "99", but was "21" earlier for rater "1"',
        ),
        (with_age(None, pl.col("rater") == 1), '"age" has no value'),
        (with_age("NA", pl.col("rater") == 1), '"age" is "NA"'),
        (with_age("old", pl.col("rater") == 1), '"old".*--categories'),
        (with_age("inf", pl.col("rater") == 1), '"inf"'),
    ],
)
def test_a_covariate_that_varies_or_is_missing_is_named(frame, words):
    with pytest.raises(pk.PlackettError, match=words):
        pk.tree(pk.read(frame), on="town,age", rater="rater")


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"on": "height"}, 'no column "height"'),
        ({"on": "age,Age"}, "each named once"),
        ({"on": []}, "expected columns"),
        ({"categories": "town"}, "--on does not"),
        ({"on": "ranking", "categories": "ranking", "rater": None}, "past the limit of 200"),
        ({"alpha": 1}, "--alpha"),
        ({"min_raters": 1}, "--min-raters"),
        ({"max_depth": -1}, "--max-depth"),
    ],
)
def test_bad_options_are_refused(options, words):
    with pytest.raises(pk.PlackettError, match=words):
        pk.tree(pk.read(two_camps(50)), **{"on": "age", "rater": "rater"} | options)
