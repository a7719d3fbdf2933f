import numpy as np
import pytest
from scipy.optimize import minimize

import plackett as pk
from plackett.models.luce.likelihood import Luce
from tests.examples import chain, codes, labelled, simulated
from tests.models import plain


def assert_is_the_constrained_maximum(fit, bound):
    """The Karush-Kuhn-Tucker conditions, which suffice for a concave function."""
    estimate, n_items = fit._estimate, len(fit._roster.active)
    gradient = estimate.objective.expand(estimate.solution.unknowns).gradient
    assert fit.converged
    assert np.abs(gradient[n_items:]).max(initial=0) < 1e-7
    for members in estimate.objective.partition.members():
        scores = estimate.parameters[members] - estimate.parameters[members].mean()
        slopes = gradient[members]
        assert np.abs(scores).max() <= bound + 1e-11
        assert abs(slopes.sum()) < 1e-7
        may_rise, may_fall = scores < bound - 1e-9, scores > -bound + 1e-9
        assert slopes[may_rise].max() <= slopes[may_fall].min() + 1e-7


@pytest.mark.parametrize("model", ["luce", "geometric", "davidson"])
@pytest.mark.parametrize("bound", [0.05, 0.5, 2, 6])
def test_random_small_data(model, bound):
    for seed in range(40):
        ties = 0.3 * (model != "luce")
        arrays = plain.random_arrays(seed, n_items=3 + seed % 6, count=1 + seed % 7, ties=ties)
        assert_is_the_constrained_maximum(pk.fit(labelled(arrays), model=model, bound=bound), bound)


@pytest.mark.parametrize("bound", [0.3, 2, 8])
def test_large_sparse_data_and_chains(bound):
    for data in (simulated(1000, 2, 3000, spread=2), simulated(500, 8, 400, spread=3), chain(200)):
        assert_is_the_constrained_maximum(pk.fit(data, bound=bound), bound)


def test_it_beats_clipping_and_agrees_with_a_general_optimiser():
    data = simulated(8, 3, 60, spread=3)
    likelihood, fit = Luce(data._arrays), pk.fit(data, bound=1)
    best = minimize(
        lambda s: -likelihood.expand(s).value,
        np.zeros(8),
        jac=lambda s: -likelihood.expand(s).gradient,
        bounds=[(-1, 1)] * 8,
        constraints={"type": "eq", "fun": np.sum},
        tol=1e-14,
    )
    np.testing.assert_allclose(fit.scores, best.x, atol=1e-6)
    assert np.abs(fit.scores - pk.fit(data).scores.clip(-1, 1)).max() > 0.05
    assert fit.prior == "none" and "at-bound" in codes(fit)


@pytest.mark.parametrize("bound", [3, 15, 40])
def test_an_unbeaten_item_goes_to_a_distant_bound(bound):
    data = pk.Rankings.from_orderings([["a", "b"], ["a", "c"], ["b", "c"], ["c", "b"]])
    fit = pk.fit(data, bound=bound)
    assert fit.converged
    np.testing.assert_allclose(fit.scores, [bound, -bound / 2, -bound / 2], atol=1e-7)


def test_a_bound_that_does_not_bind_changes_nothing():
    data = simulated(20, 4, 200)
    np.testing.assert_allclose(pk.fit(data, bound=1e6).scores, pk.fit(data).scores, atol=1e-8)


def test_a_bound_beyond_the_reach_of_rounding_is_reached_or_reported():
    data = pk.Rankings.from_orderings([["a", "b"], ["a", "c"], ["b", "c"], ["c", "b"]])
    for bound in (60, 100, 150, 220, 1000):
        fit = pk.fit(data, bound=bound)
        assert np.abs(fit.scores).max() <= bound * (1 + 1e-11)
        assert fit.converged == (fit.scores[0] == pytest.approx(bound))
