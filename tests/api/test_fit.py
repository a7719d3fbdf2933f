import multiprocessing
import pickle
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import polars as pl
import pytest

import plackett as pk
from tests.examples import codes, column, labelled, message, simulated
from tests.models import plain

MODELS = ["luce", "geometric", "geometric-reverse", "davidson"]


def arrays_for(model, seed=0):
    tails = 0.3 * (model != "geometric-reverse")
    return plain.random_arrays(
        seed, count=40, ties=0.3 * (model != "luce"), tails=tails, below=tails
    )


@pytest.mark.parametrize("model", MODELS)
@pytest.mark.parametrize("errors", ["model", "robust"])
def test_a_weight_of_three_is_three_copies(model, errors):
    arrays = arrays_for(model)
    counts = np.ceil(arrays.weights).astype(int)
    copies = arrays.take(np.repeat(np.arange(len(arrays)), counts)).reweighted(
        np.ones(counts.sum())
    )
    one, other = (
        pk.fit(labelled(a), model=model, errors=errors) for a in (arrays.reweighted(counts), copies)
    )
    np.testing.assert_allclose(one.table().to_numpy(), other.table().to_numpy(), atol=1e-8)
    assert one.n_rankings == other.n_rankings == counts.sum()


@pytest.mark.parametrize("model", ["luce", "geometric"])
@pytest.mark.parametrize("errors", ["model", "robust"])
def test_unlisted_items_give_what_listing_them_gives(model, errors):
    arrays = plain.random_arrays(1, ties=0.3 * (model != "luce"), first=0.5 * (model != "luce"))
    one, other = (
        pk.fit(labelled(a), errors=errors)
        for a in (arrays, arrays.with_everything_listed(purpose=""))
    )
    np.testing.assert_allclose(one.table().to_numpy(), other.table().to_numpy(), atol=1e-8)


def test_top_rankings_of_many_items_never_list_their_tails():
    rng = np.random.default_rng(0)
    rows = np.column_stack([np.zeros(200_000, int), rng.integers(1, 100_000, 200_000)])
    fit = pk.fit(pk.Rankings.from_orderings(rows, unlisted="below"))
    assert fit.converged and fit.scores.argmax() == 0


@pytest.mark.parametrize("model", MODELS)
def test_relabelling_changes_nothing(model):
    arrays = arrays_for(model)
    order = np.random.default_rng(0).permutation(7)
    moved = type(arrays)(
        7, arrays.offsets, order[arrays.entries], arrays.marks, arrays.unlisted, arrays.weights
    )
    one, other = (pk.fit(labelled(a), model=model).table() for a in (arrays, moved))
    assert order[one["item"]].tolist() == other["item"].to_list()
    np.testing.assert_allclose(
        one.drop("item").to_numpy(), other.drop("item").to_numpy(), atol=1e-8
    )


@pytest.mark.parametrize("model", MODELS)
def test_a_gap_is_the_log_odds_of_winning_without_a_tie(model):
    fit = pk.fit(labelled(arrays_for(model)), model=model)
    pair = fit.head_to_head(0, 1)
    assert np.log(pair.win / pair.loss) == pytest.approx(fit.contrast(0, 1).estimate)
    assert fit.probability([0, 1]) == pytest.approx(pair.win)
    assert fit.probability([{0, 1}]) == pytest.approx(pair.tie)
    assert sum(map(fit.probability, pk.WeakOrder.all([0, 1, 2, 3]))) == pytest.approx(1)


def test_an_item_in_nothing_is_listed_last_with_nulls():
    rows = [["b", "c"], ["c", "b"], ["a"], ["a", "b"]]
    fit = pk.fit(pk.Rankings.from_orderings(rows, weights=[1, 1, 1, 0], items=["a", "b", "c"]))
    last = fit.to_dict()["items"][-1]
    assert {key: value for key, value in last.items() if value is not None} == {"item": "a", "n": 0}
    assert np.isnan(fit.scores[0]) and fit.n_rankings == 2
    assert {"zero-weight", "single-item", "unused-items"} <= codes(fit)
    with pytest.raises(pk.PlackettError, match="no score"):
        fit.predict(["a", "b"])


def test_ties_may_be_halved_or_dropped():
    data = pk.Rankings.from_orderings([["a", "b"], ["b", "a"], [{"a", "b"}]], weights=[6, 2, 4])
    half, drop = (pk.fit(data, ties=ties) for ties in ("half", "drop"))
    assert (half.model, half.n_rankings, drop.n_rankings) == ("luce", 12, 8)
    assert half.contrast("a", "b").estimate == pytest.approx(np.log(2))
    assert drop.contrast("a", "b").estimate == pytest.approx(np.log(3))
    assert "4 ties" in message(half, "ties-halved") and "4 ties" in message(drop, "ties-dropped")
    # A halved tie is one observation, with a residual of 1/2 − p.
    meat, bread = 6 / 9 + 2 * 4 / 9 + 4 / 36, 12 * 2 / 9
    robust = pk.fit(data, ties="half", errors="robust").contrast("a", "b").se
    assert robust == pytest.approx(np.sqrt(meat) / bread)
    with pytest.raises(pk.PlackettError, match="for pairs"):
        pk.fit(pk.Rankings.from_orderings([["a", {"b", "c"}]]), ties="half")


def test_the_elo_scale_moves_scores_and_errors_but_no_prediction():
    data = labelled(arrays_for("davidson"))
    log, elo = pk.fit(data), pk.fit(data, scale="elo")
    unit = 400 / np.log(10)
    np.testing.assert_allclose(elo.scores, 1000 + unit * log.scores)
    np.testing.assert_allclose(column(elo, "upper"), 1000 + unit * column(log, "upper"))
    assert elo.contrast(0, 1).se == pytest.approx(unit * log.contrast(0, 1).se)
    assert elo.predict([0, 1, 2]).equals(log.predict([0, 1, 2]))
    assert "elo-with-ties" in codes(elo) - codes(log)


def test_scores_alone_compute_no_covariance_and_cannot_be_changed():
    fit = pk.fit(simulated(10, 3, 100))
    assert fit.scores.sum() == pytest.approx(0, abs=1e-12) and fit.notes
    assert "errors" not in vars(fit._uncertainty)
    with pytest.raises(ValueError, match="read-only"):
        fit.scores[0] = 1


def test_errors_may_be_left_out():
    fit = pk.fit(simulated(10, 3, 100), errors="none")
    assert fit.table()["se"].null_count() == fit.table()["rank_upper"].null_count() == 10
    assert fit.contrast(0, 1).se is None


def test_a_frame_or_a_list_is_pointed_to_its_reader():
    with pytest.raises(pk.PlackettError, match=r"plackett\.read"):
        pk.fit(pl.DataFrame({"winner": ["a"], "loser": ["b"]}))
    with pytest.raises(pk.PlackettError, match="from_orderings"):
        pk.fit([["a", "b"]])


def test_a_fit_can_be_pickled():
    fit = pk.fit(labelled(arrays_for("davidson")), model="davidson")
    assert pickle.loads(pickle.dumps(fit)).to_dict() == fit.to_dict()


@pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")
def test_fits_run_in_several_threads_and_in_a_forked_child():
    data = simulated(50, 5, 50_000)
    expected = pk.fit(data).scores
    with ThreadPoolExecutor(3) as pool:
        assert all(np.array_equal(fit.scores, expected) for fit in pool.map(pk.fit, [data] * 3))
    child = multiprocessing.get_context("fork").Process(
        target=lambda: np.testing.assert_array_equal(pk.fit(data).scores, expected)
    )
    child.start()
    child.join(60)
    assert child.exitcode == 0
