from itertools import combinations

import numpy as np
import pytest
from scipy.optimize import linprog

import plackett as pk
from tests.examples import codes, column, labelled, message
from tests.models import plain

UNBEATEN = [["a", "b"], ["a", "c"], ["b", "c"], ["c", "b"]]
TIE_MODELS = ["geometric", "geometric-reverse", "davidson"]


def fit(orderings, **options):
    return pk.fit(pk.Rankings.from_orderings(orderings), **options)


def test_only_the_component_that_needs_a_prior_gets_one():
    result = fit([*UNBEATEN, ["x", "y"], ["x", "y"], ["y", "x"]])
    assert result.prior == "links"
    assert result.contrast("x", "y").estimate == pytest.approx(np.log(2), abs=1e-9)
    assert result.contrast("a", "b").estimate == pytest.approx(
        fit(UNBEATEN).contrast("a", "b").estimate
    )


def test_a_group_that_never_lost_is_named():
    rows = [["a", "b"], ["b", "a"], ["a", "c"], ["c", "d", "e"], ["e", "d", "c"]]
    assert "a and b lost only among themselves" in message(fit(rows), "no-maximum")


@pytest.mark.parametrize("model", TIE_MODELS)
def test_the_unbeaten_item_is_named_under_every_model(model):
    result = fit([*UNBEATEN, [{"b", "c"}]], model=model)
    assert "a never lost" in message(result, "no-maximum")
    assert result.table()["item"][0] == "a"


@pytest.mark.parametrize("model", TIE_MODELS)
@pytest.mark.parametrize(
    "rows", [[["a", "b", "c"], ["c", "b", "a"], ["b", "a"]], [[{"a", "b"}], [{"a", "b", "c"}]]]
)
@pytest.mark.parametrize("options", [{}, {"prior": "normal:1"}, {"bound": 2}])
def test_no_ties_or_only_ties_gets_a_finite_answer_and_a_note(model, rows, options):
    result = fit(rows, model=model, **options)
    assert result.converged and np.isfinite(column(result, "se")).all()
    assert codes(result) & {"level-prior", "tie-prior", "no-ties"}


@pytest.mark.parametrize("prior", ["none", "beta:1,1", "beta:1,5"])
def test_a_flat_prior_does_not_hide_that_there_are_no_ties(prior):
    with pytest.raises(pk.PlackettError, match="no ties"):
        fit([["a", "b"], ["b", "a"]], model="geometric", prior=prior)


def test_a_one_sided_beta_prior_holds_only_its_own_side():
    rows = [*UNBEATEN, [{"b", "c"}]]
    assert fit(rows, model="geometric", prior="beta:1,2").converged
    with pytest.raises(pk.PlackettError, match="a never lost"):
        fit(rows, model="geometric", prior="beta:2,1")


def has_davidson_maximum(arrays, sizes):
    def statistic(subset):
        row = np.zeros(arrays.n_items + len(sizes))
        row[list(subset)] = 1 / len(subset)
        row[arrays.n_items :] = np.array(sizes) == len(subset)
        return row

    rows = np.array(
        [
            statistic(subset) - statistic(bucket)
            for ranking in range(len(arrays))
            for bucket, remaining in plain.stages(arrays, ranking)
            for size in (1, *sizes)
            for subset in combinations(remaining, size)
        ]
    )
    return linprog(rows.sum(axis=0), rows, np.zeros(len(rows)), bounds=(-1, 1)).fun > -1e-9


def test_davidson_notices_divergence_exactly_when_a_linear_programme_does():
    verdicts = []
    for seed in range(300):
        arrays = plain.random_arrays(seed, n_items=2 + seed % 3, count=2 + seed % 5, ties=0.45)
        result = pk.fit(labelled(arrays), model="davidson")
        verdicts.append(not codes(result) & {"no-maximum", "tie-prior"})
        assert verdicts[-1] == has_davidson_maximum(arrays, list(result._predictor.log_tie)), seed
        assert result.converged and np.nanmax(np.abs(result.scores)) < 15, seed
    assert 50 < sum(verdicts) < 250


def test_one_win_and_one_tie_has_no_davidson_maximum():
    with pytest.raises(pk.PlackettError, match="no finite maximum"):
        fit([["a", "b"], [{"a", "b"}]], prior="none")


def test_by_component_fits_each_strong_component_without_the_results_between_them():
    rows = [["a", "b", "x", "y", "z"], ["a", "b", "y", "x"], ["b", "a"], ["y", "x"], ["y", "x"]]
    result = fit(rows, by_component=True)
    assert result.prior == "none"
    assert result.contrast("a", "b").estimate == pytest.approx(np.log(2))
    assert result.contrast("y", "x").estimate == pytest.approx(np.log(3))
    assert result.table().row(-1, named=True)["score"] is None
    with pytest.raises(pk.PlackettError, match="different components"):
        result.contrast("a", "x")


def test_by_component_keeps_unlisted_tails_within_the_component():
    rows = [["top", "a"], ["top", "a"], ["top", "b"]]
    result = pk.fit(pk.Rankings.from_orderings(rows, unlisted="below"), by_component=True)
    assert result.contrast("a", "b").estimate == pytest.approx(np.log(2))


@pytest.mark.parametrize("model", ["luce", "geometric", "geometric-reverse"])
def test_unrelated_items_move_no_gap(model):
    rows = UNBEATEN + ([] if model == "luce" else [[{"b", "c"}]])
    alone, beside = fit(rows, model=model), fit([*rows, ["x", "y", "z"], ["z", "x"]], model=model)
    assert beside.contrast("a", "b").estimate == pytest.approx(alone.contrast("a", "b").estimate)
    assert beside.contrast("a", "b").se == pytest.approx(alone.contrast("a", "b").se)


@pytest.mark.parametrize("model", TIE_MODELS)
def test_tiny_data_that_is_nearly_all_ties_always_gets_a_finite_table(model):
    tails = 0.2 * (model != "geometric-reverse")
    for seed in range(150):
        arrays = plain.random_arrays(
            seed, n_items=3 + seed % 7, count=1 + seed % 3, ties=0.75, tails=tails, below=tails
        )
        result = pk.fit(labelled(arrays), model=model)
        assert result.converged and result.table()["se"].drop_nulls().max() < 20, seed
