from itertools import permutations

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.special import logsumexp

from plackett import PlackettError
from plackett.models.luce.best_worst import BestWorst
from plackett.rankings.arrays import MIDDLE, OPENS, RankingArrays, offsets_of


def answers(n_items, rows):
    marks = [mark for row in rows for mark in [OPENS, *[MIDDLE] * (len(row) - 2), OPENS]]
    offsets = offsets_of(np.array([len(row) for row in rows]))
    count = len(rows)
    return RankingArrays(
        n_items, offsets, np.concatenate(rows), marks, np.zeros(count), np.ones(count)
    )


def over_all_orders(scores, row):
    orders = scores[[[row[0], *middle, row[-1]] for middle in permutations(row[1:-1])]]
    return logsumexp((orders[:, ::-1] - np.logaddexp.accumulate(orders[:, ::-1], 1)).sum(axis=1))


def slopes(function, point, step=1e-5):
    moves = step * np.eye(len(point))
    return np.array([(function(point + m) - function(point - m)) / (2 * step) for m in moves])


@pytest.mark.parametrize("spread", [1, 15, 400])
def test_everything_matches_the_sum_over_orders_of_the_middle(spread):
    rng = np.random.default_rng(0)
    rows = [rng.permutation(9)[:size] for size in (4, 7, 5, 4, 6)]
    weights, scores, vector = rng.uniform(1, 3, 5), spread * rng.normal(size=9), rng.normal(size=9)
    model = BestWorst(answers(9, rows)).reweighted(weights)

    def values(point):
        return np.array([over_all_orders(point, row) for row in rows])

    terms, found = model.by_ranking(scores), model.expand(scores)
    assert_allclose(terms.log_probabilities, values(scores), rtol=1e-12, atol=1e-12)
    assert_allclose(terms.sparse.toarray(), slopes(values, scores).T, atol=1e-6)
    assert_allclose(found.value, weights @ values(scores))
    assert_allclose(found.gradient, weights @ terms.sparse, atol=1e-12)
    information = -slopes(lambda point: model.expand(point).gradient, scores)
    assert_allclose(found.information(np.arange(9)), information, atol=1e-6)
    assert_allclose(found.diagonal, np.diag(information), atol=1e-6)
    assert_allclose(found.product(vector), information @ vector, atol=1e-6)
    merge = np.eye(2)[np.arange(9) % 2]
    assert_allclose(found.information(np.arange(9) % 2), merge.T @ information @ merge, atol=1e-6)


def test_the_largest_set_with_a_strong_worst_loses_no_digits():
    # The alternating sum has terms near 1 and a total near 1e-80 here.
    scores = np.append(np.zeros(11), 20.0)
    expected = sum(np.log(m / (m + np.exp(20))) for m in range(1, 11)) - np.log(11 + np.exp(20))
    assert_allclose(BestWorst(answers(12, [range(12)])).expand(scores).value, expected, rtol=1e-13)


def test_a_larger_middle_is_refused():
    with pytest.raises(PlackettError, match="11 items between a best and a worst"):
        BestWorst(answers(13, [range(13)]))
