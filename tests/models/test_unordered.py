from itertools import permutations, product

import numpy as np
import pytest
from scipy.special import logsumexp

import plackett as pk
from plackett.models.luce.family import LUCE

ORDERS = [[0, {1, 2}, 3, 4], [{3, 4, 0}, 1, {2, 5}], [5, 2, 1], [{1, 5}, {0, 3}, 2], [4, {0, 1, 2}]]


def summed_over_orders(scores, order, below):
    buckets = [sorted(b) if isinstance(b, set) else [b] for b in order]
    rest = [item for item in range(6) if below and not any(item in b for b in buckets)]
    chances = []
    for parts in product(*map(permutations, buckets)):
        line = [item for part in parts for item in part]
        chances.append(
            sum(scores[item] - logsumexp(scores[line[at:] + rest]) for at, item in enumerate(line))
        )
    return logsumexp(chances)


@pytest.mark.parametrize("unlisted", ["absent", "below"])
def test_the_likelihood_is_the_sum_over_orders_with_its_derivatives(unlisted):
    weights, scores = np.arange(1.0, 6), np.random.default_rng(0).normal(0, 2, 6)
    arrays = pk.Rankings.from_orderings(ORDERS, unlisted=unlisted)._arrays
    likelihood = LUCE.likelihood(arrays, None).reweighted(weights)
    here, terms, steps = likelihood.expand(scores), likelihood.by_ranking(scores), 1e-5 * np.eye(6)
    expected = [summed_over_orders(scores, order, unlisted == "below") for order in ORDERS]
    np.testing.assert_allclose(terms.log_probabilities, expected, atol=1e-12)
    assert here.value == pytest.approx(weights @ expected)
    sides = [(likelihood.expand(scores + s), likelihood.expand(scores - s)) for s in steps]
    matrix = np.array([(down.gradient - up.gradient) / 2e-5 for up, down in sides])
    np.testing.assert_allclose(
        here.gradient, [(up.value - down.value) / 2e-5 for up, down in sides], atol=1e-7
    )
    np.testing.assert_allclose(weights @ terms.sparse, here.gradient, atol=1e-12)
    for found in (here.information(np.arange(6)), [here.product(unit) for unit in np.eye(6)]):
        np.testing.assert_allclose(found, matrix, atol=1e-7)
    np.testing.assert_allclose(here.diagonal, np.diag(matrix), atol=1e-7)


def test_a_tie_is_no_defeat_so_an_item_that_only_shared_first_place_is_held():
    data = pk.Rankings.from_orderings(
        [["A", "B", "C"], ["C", "B", "A"], [{"A", "Z"}, "B"], [{"A", "B"}]]
    )
    with pytest.warns(pk.PlackettWarning, match="Z never lost"):
        fit = pk.fit(data, ties="unordered")
    assert (fit.model, fit.converged, fit.n_rankings) == ("luce", True, 3)
    assert fit.table().filter("held")["item"].to_list() == ["Z"]


def test_only_a_last_place_may_hold_more_than_twelve():
    orders = [list(range(15)), list(range(15))[::-1]]
    assert pk.fit(
        pk.Rankings.from_orderings([*orders, [0, set(range(1, 15))]]), ties="unordered"
    ).converged
    assert pk.fit(
        pk.Rankings.from_orderings([*orders, [set(range(12)), 14]]), ties="unordered"
    ).converged
    with pytest.raises(pk.PlackettError, match="13 items in one tie"):
        pk.fit(pk.Rankings.from_orderings([*orders, [set(range(13)), 14]]), ties="unordered")


def test_the_sampler_and_the_other_methods_refuse_it():
    data = pk.Rankings.from_orderings([[1, {2, 3}, 4], [4, 3, 2, 1]])
    with pytest.raises(pk.PlackettError, match="has no sampler"):
        pk.sample(data, ties="unordered")
    for method in ("mm", "em", "spectral", "full-breaking", "independent-breaking"):
        with pytest.raises(pk.PlackettError, match="--ties"):
            pk.fit(data, ties="unordered", method=method)
