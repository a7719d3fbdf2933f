"""Anchors, shares, --min-rankings and the covariance."""

import pickle

import numpy as np
import polars as pl
import pytest
from scipy.special import expit, softmax

import plackett as pk
from benchmarks import pools
from plackett.inference.covariance import curvature, forms, reported


@pytest.fixture(scope="module")
def votes():
    return pools.categories(0, n_items=8, n_categories=2, votes=600)[1]


@pytest.fixture(params=["small", "large"])
def any_size(request, monkeypatch):
    for module in (curvature, forms, reported) * (request.param == "large"):
        monkeypatch.setattr(module, "MAX_DENSE", 3)


def test_an_anchor_sits_still_and_every_row_is_its_contrast(votes, any_size):
    fit = pk.fit(pk.read(votes), anchor="3=1200", scale="elo")
    rows = {row["item"]: row for row in pickle.loads(pickle.dumps(fit)).table().to_dicts()}
    assert (rows[3]["score"], rows[3]["se"], rows[3]["beats_anchor"]) == (1200, 0, 0.5)
    for item, row in rows.items():
        gap = fit.contrast(item, 3)
        found = row["score"] - 1200, row["se"], row["lower"] - 1200
        assert found == pytest.approx((gap.estimate, gap.se, gap.lower), abs=1e-3)
        assert row["beats_anchor_upper"] == pytest.approx(expit(gap.upper * np.log(10) / 400), 1e-5)
        assert fit.scores[item] == row["score"]
    errors = fit.table().sort("item")["se"]
    np.testing.assert_allclose(np.sqrt(np.diag(fit.covariance())), errors, atol=1e-3)


def test_newcomers_do_not_move_an_anchored_board(votes):
    newcomer = pl.DataFrame({"winner": [8] * 9 + [0], "loser": [0] * 9 + [8]})
    votes = votes.drop("category")
    old, new = (pk.fit(pk.read(v), anchor=3) for v in (votes, pl.concat([votes, newcomer])))
    np.testing.assert_allclose(new.scores[:8], old.scores, atol=1e-8)


def test_other_components_stay_centred_and_a_label_may_hold_an_equals_sign():
    orders = [["a=1", "b"]] * 3 + [["b", "a=1"], ["x", "y"], ["x", "y"], ["y", "x"]]
    data = pk.Rankings.from_orderings(orders)
    for anchor, value in (("a=1", 0), ("a=1=-2.5", -2.5)):
        table = pk.fit(data, anchor=anchor).table().sort("item")
        half = np.log(2) / 2
        np.testing.assert_allclose(table["score"], [value, value - np.log(3), half, -half])
        assert table["beats_anchor"].to_list() == [0.5, pytest.approx(0.25), None, None]
        assert table["se"][2] == pytest.approx(1.5**0.5 / 2)


def test_shares_have_the_delta_methods_errors(votes, any_size):
    plain, fit = (pk.fit(pk.read(votes), scale=scale) for scale in ("log", "share"))
    shares, table = softmax(plain.scores), pickle.loads(pickle.dumps(fit)).table().sort("item")
    slopes = np.diag(shares) - np.outer(shares, shares)
    errors = np.sqrt(np.diag(slopes @ plain.covariance() @ slopes))
    np.testing.assert_allclose(table.select("score", "se"), 100 * np.c_[shares, errors], rtol=1e-5)
    np.testing.assert_allclose(fit.covariance([2, 5]), plain.covariance()[2::3, 2::3], atol=1e-7)
    assert vars(fit.contrast(0, 1)) == pytest.approx(vars(plain.contrast(0, 1)))


def test_a_share_of_two_is_the_chance_of_winning_with_its_interval():
    data = pk.Rankings.from_orderings([["a", "b"], ["b", "a"]], weights=[9, 1])
    row, gap = (
        pk.fit(data, scale="share").table().row(0, named=True),
        pk.fit(data).contrast("a", "b"),
    )
    ends = [90, 100 * expit(gap.lower), 100 * expit(gap.upper)]
    assert [row["score"], row["lower"], row["upper"]] == pytest.approx(ends)


@pytest.mark.parametrize("scale", ["log", "share"])
def test_items_with_few_results_come_last_and_leave_the_ranks_to_the_rest(votes, scale, any_size):
    lucky = pl.DataFrame({"winner": [8, 8, 8, 0], "loser": [0, 0, 0, 8]})
    votes = votes.drop("category")
    fit = pk.fit(pk.read(pl.concat([votes, lucky])), min_rankings=5, scale=scale)
    table, without = pickle.loads(pickle.dumps(fit)).table(), pk.fit(pk.read(votes), scale=scale)
    assert table.row(-1)[:3] == (8, 1, None) and table["rank_upper"].max() == 8
    assert table.head(8).select("item", "rank").equals(without.table().select("item", "rank"))
    if scale == "share":
        np.testing.assert_allclose(table["score"][:8], without.table()["score"])
    else:
        assert table["score"][-1] == pytest.approx(fit.scores[0] + np.log(3))
    assert "thin-leaders" not in [note.code for note in fit.notes]


def test_groups_and_categories_take_the_view(votes):
    votes = votes.filter((pl.col("category") == 1) | (pl.min_horizontal("winner", "loser") > 0))
    with pytest.warns(pk.PlackettWarning, match="anchor is not on this board"):
        table = pk.fit_by(pk.read(votes), "category", anchor=0).table()
    assert table.filter(item=0).select("group", "score").rows() == [(1, 0)]
    assert table["beats_anchor"].null_count() == 7 and table.columns[-1] == "held"
    fit = pk.fit(pk.read(votes), effects="item:category", scale="share")
    assert fit.table(within={"category": 1})["score"].sum() == pytest.approx(100)
    assert fit.effects("item:category").scale == "log"


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"anchor": "33"}, '--anchor: there is no item "33"'),
        ({"anchor": "3=high"}, "expected a number"),
        ({"anchor": "3=nan"}, "expected a number"),
        ({"anchor": [3]}, "expected ITEM"),
        ({"anchor": 3, "scale": "share"}, "cannot have an --anchor"),
        ({"min_rankings": 10_000}, "leaves no item"),
        ({"min_rankings": 0}, "--min-rankings"),
    ],
)
def test_what_cannot_be_shown_is_named(votes, options, cause):
    with pytest.raises(pk.PlackettError, match=cause):
        pk.fit(pk.read(votes), **options)
    with pytest.raises(pk.PlackettError, match=cause):
        pk.fit_by(pk.read(votes), "category", **options)


def test_the_sampler_has_no_shares(votes):
    with pytest.raises(pk.PlackettError, match="--scale"):
        pk.sample(pk.read(votes), scale="share")
