import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.linalg import block_diag

from plackett import PlackettError
from plackett.models.davidson import stages as davidson_stages
from plackett.models.davidson.likelihood import MAX_TIE, Davidson
from plackett.models.davidson.stages import log_binomial
from plackett.rankings.arrays import BELOW, FIRST
from plackett.support.threads import thread_pool
from tests.models.tie_twins import arrays_of, davidson_terms, random_rankings

SHAPES = {
    "mixed": (8, [1, 2, 3, 5, 8], 4, None),
    "more stages than states": (24, [24], 2, None),
    "no ties": (9, [9], 1, None),
    "sizes that the data lacks": (6, [3, 6], 2, (2, 4, 9)),
    "pairs": (5, [2], 2, None),
    "pairs among many items": (40, [2], 2, None),
    "pairs without ties": (5, [2], 1, None),
    "pairs with a needless size": (5, [2], 2, (2, 3)),
    "pairs with only a needless size": (5, [2], 1, (3,)),
}


@pytest.mark.parametrize("spread", [1, 400])
@pytest.mark.parametrize("shape", SHAPES)
def test_everything_matches_the_sum_over_subsets(shape, spread):
    n, sizes, largest, tie_sizes = SHAPES[shape]
    rng = np.random.default_rng(0)
    rankings = random_rankings(rng, n, 12, sizes, largest)
    weights = rng.uniform(0.1, 3, len(rankings))
    model = Davidson(arrays_of(n, rankings), tie_sizes).reweighted(weights)
    point = np.append(spread * rng.normal(size=n), rng.normal(size=len(model.tie_sizes)))
    values, gradients, informations = map(
        np.array, zip(*(davidson_terms(point, model.tie_sizes, *r) for r in rankings), strict=True)
    )
    information = np.tensordot(weights, informations, 1)
    found, vector = model.expand(point), rng.normal(size=len(point))
    close = {"atol": 1e-10, "rtol": 1e-11}
    assert_allclose(found.value, weights @ values, **close)
    assert_allclose(found.gradient, weights @ gradients, **close)
    assert_allclose(found.diagonal, np.diag(information), **close)
    assert_allclose(found.product(vector), information @ vector, **close)
    for groups in (np.arange(n), np.arange(n) % 3):
        merge = block_diag(np.eye(groups.max() + 1)[groups], np.eye(len(model.tie_sizes)))
        assert_allclose(found.information(groups), merge.T @ information @ merge, **close)
    terms = model.by_ranking(point)
    assert_allclose(terms.log_probabilities, values, **close)
    assert_allclose(terms.sparse.toarray(), gradients, **close)
    assert np.isfinite(model.start()).all()
    assert len(model.start()) == model.n_parameters == n + len(model.tie_centres)


@pytest.mark.parametrize(
    ("unlisted", "listed"),
    [(BELOW, ([[3], [0, 1]], [2, 4, 5])), (FIRST, ([[2, 4, 5], [3], [0, 1]], []))],
)
def test_unlisted_items_count_as_if_listed(unlisted, listed):
    model = Davidson(arrays_of(6, [([[3], [0, 1]], [])], unlisted=unlisted))
    point = np.random.default_rng(1).normal(size=model.n_parameters)
    value, gradient, _ = davidson_terms(point, model.tie_sizes, *listed)
    assert_allclose(model.expand(point).value, value)
    assert_allclose(model.expand(point).gradient, gradient)


def test_a_count_of_subsets_past_the_range_of_floats():
    k, d = 100_000, MAX_TIE
    model = Davidson(arrays_of(k, [([list(range(d))], [])], unlisted=BELOW))
    log_subsets = log_binomial(np.array(k), np.array(d))
    assert log_subsets > 710
    assert_allclose(model.tie_centres, [-log_subsets])
    found = model.expand(np.append(np.zeros(k), np.log(k) - log_subsets))
    assert_allclose(found.value, -log_subsets - np.log(2))
    assert_allclose(found.gradient[[0, -2, -1]], [1 / d - 1 / k, -1 / k, 0.5], rtol=1e-7)


@pytest.mark.parametrize("sizes", [[2], [12]])
def test_threads_and_rebuilt_tables_give_the_same_bits(sizes, monkeypatch):
    monkeypatch.setattr("plackett.models.davidson.pairs._LEAST_CHUNK", 100)
    rng = np.random.default_rng(2)
    model = Davidson(arrays_of(60, random_rankings(rng, 60, 3000, sizes, 5)))
    assert len(model._data.chunks) > 1
    point = rng.normal(size=model.n_parameters)

    def results(threads):
        with thread_pool(threads):
            found = model.expand(point)
            rows = model.by_ranking(point).sparse
            assert_allclose(rows.sum(axis=0), found.gradient, atol=1e-8)
            assert_allclose(found.information(np.arange(60)) @ point, found.product(point))
            return np.r_[found.value, found.gradient, found.diagonal, found.product(point)]

    alone = results(1)
    monkeypatch.setattr(davidson_stages, "_MOST_KEPT_CHANCES", 0)
    assert_array_equal(results(3), alone)


@pytest.mark.parametrize("other", [[[0], [1]], [[0], [1], [2]]])
def test_a_tie_of_no_weight_gets_no_parameter(other):
    model = Davidson(arrays_of(3, [([[0, 1]], []), (other, [])], weights=[0, 1]))
    assert model.tie_sizes == ()
    assert np.isfinite(model.expand(np.zeros(3)).value)
    assert model.by_ranking(np.zeros(3)).log_probabilities[0] == -np.inf


def test_refusals_name_the_geometric_model():
    with pytest.raises(PlackettError, match=r"101 items in one tie.*geometric"):
        Davidson(arrays_of(200, [([list(range(MAX_TIE + 1))], [])]))
    with pytest.raises(PlackettError, match=r"steps.*geometric"):
        Davidson(arrays_of(1_000_000, [([[0, 1]], [])] * 1000, unlisted=BELOW))
    with pytest.raises(PlackettError, match="no weight for ties of 2"):
        Davidson(arrays_of(3, [([[0, 1]], [2])]), (3,))


@pytest.mark.parametrize(
    ("orders", "expected"),
    [
        ([[[0], [1]], [[0, 1]]], [False, True]),
        ([[[0, 1]]], [True, True]),
        ([[[0], [1, 2]]], [False, True]),
        ([[[0, 1], [2]], [[0, 1, 2]]], [True, True]),
    ],
)
def test_weights_that_plainly_have_no_maximum(orders, expected):
    model = Davidson(arrays_of(3, [(order, []) for order in orders]), (2, 3))
    assert model.unbounded_ties().tolist() == expected
