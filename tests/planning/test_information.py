from itertools import permutations

import numpy as np
import pytest

from plackett.models.luce.likelihood import Luce
from plackett.planning.accuracy import information_at_equal_scores, information_of
from plackett.planning.budget import least_that
from plackett.planning.graph import information
from plackett.planning.graph.information import Information
from plackett.planning.graph.laplacian import Laplacian
from tests.planning.graphs import arrays_of, chain, plain_laplacian, plain_trace, regular


@pytest.mark.parametrize("sets", [regular(300, 3, 8), chain(300), chain(300, 4)])
def test_the_trace_and_its_estimate(sets, monkeypatch):
    graph, expected = Laplacian.of(arrays_of(300, sets)), plain_trace(300, sets)
    assert Information.of_graph(graph).trace().value == pytest.approx(expected)
    monkeypatch.setattr(information, "MOST_DENSE_ITEMS", 0)
    estimate = Information.of_graph(graph).trace()
    assert 0 < estimate.standard_error < 0.01 * expected
    assert abs(estimate.value - expected) < 4 * estimate.standard_error


def test_a_prior_is_the_same_in_dense_and_sparse_form():
    rng = np.random.default_rng(0)
    arrays, scores = arrays_of(8, regular(6, 3, 4)), rng.normal(size=8)
    known = Information.at(arrays, scores, precision=0.25)
    centre, vector = np.eye(8) - 1 / 8, rng.normal(size=8)
    expected = (
        centre
        @ np.linalg.inv(Luce(arrays).expand(scores).information(np.arange(8)) + np.eye(8) / 4)
        @ centre
    )
    np.testing.assert_allclose(known.covariance(), expected, atol=1e-12)
    np.testing.assert_allclose(known.solve(vector), expected @ vector, atol=1e-4)


def test_information_at_equal_scores_is_the_mean_over_all_orders():
    every_order = arrays_of(4, list(permutations(range(4))))
    np.testing.assert_allclose(
        Luce(every_order).expand(np.zeros(4)).information(np.arange(4)) / 24,
        information_at_equal_scores(4) * plain_laplacian(4, [range(4)]),
    )


def test_the_information_of_one_pair_under_a_spread():
    # 1/(p(1 − p)) = 2 + 2 cosh(gap), whose mean is 2 + 2 (sinh(b)/b)².
    expected = 1 / (2 + 2 * (np.sinh(2) / 2) ** 2)
    assert information_of(np.array([2]), 2, 2.0)[0] == pytest.approx(expected, rel=0.06)


@pytest.mark.parametrize("answer", [3, 4, 50, 1000, 1001])
def test_least_that(answer):
    assert least_that(lambda count: count >= answer, 3, 1000) == (
        answer if answer <= 1000 else None
    )
