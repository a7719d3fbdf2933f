import numpy as np
import pytest

import plackett as pk
from tests.examples import drawn_orderings

CLUMP = 400


def bridged(weight, *, unit=1.0, bridge=(3, 1), others=()):
    """Two heavy clumps, whose first items met four times, and any other pairs at weight 1."""
    rng = np.random.default_rng(0)
    rows = drawn_orderings(rng.uniform(-1, 1, CLUMP), 2, 10_000, rng)
    rows = np.concatenate([rows, rows + CLUMP, [[0, CLUMP], [CLUMP, 0], *others]])
    weights = np.r_[np.full(len(rows) - 2 - len(others), weight), bridge, np.ones(len(others))]
    return pk.Rankings.from_orderings(rows, weights=weights * unit)


@pytest.mark.parametrize("weight", [1e3, 1e6, 1e7])
@pytest.mark.parametrize("unit", [1, 1e-9])
@pytest.mark.parametrize("options", [{}, {"bound": 12}, {"method": "full-breaking"}])
def test_a_light_bridge_is_solved_as_exactly_as_the_clumps(weight, unit, options):
    fit = pk.fit(bridged(weight, unit=unit), **options)
    assert fit.converged
    assert fit.scores[0] - fit.scores[CLUMP] == pytest.approx(np.log(3), abs=1e-6)


def test_a_bridge_that_barely_pulls_is_not_called_settled():
    data = bridged(1e7, bridge=(1.01, 1))
    fit = pk.fit(data)
    assert fit.converged
    assert fit.scores[0] - fit.scores[CLUMP] == pytest.approx(np.log(1.01), abs=1e-6)
    assert not pk.fit(data, method="mm", max_iterations=100).converged


@pytest.mark.parametrize("weight", [1e8, 1e15])
@pytest.mark.parametrize("options", [{}, {"bound": 12}, {"method": "spectral"}])
def test_a_bridge_lost_in_rounding_is_refused(weight, options):
    with pytest.raises(pk.PlackettError, match=r"only in rankings of total weight 4, against"):
        pk.fit(bridged(weight), **options)


def test_a_bridge_through_a_light_item_is_refused_too():
    middle = 2 * CLUMP
    others = [[0, middle], [middle, 0], [CLUMP, middle], [middle, CLUMP]]
    with pytest.raises(pk.PlackettError, match="rounding would decide"):
        pk.fit(bridged(1e12, bridge=(0, 0), others=others))


def test_a_prior_holds_what_a_faint_bridge_cannot():
    fit = pk.fit(bridged(1, bridge=(3e-20, 1e-20)), prior="normal:2")
    assert fit.converged
    np.testing.assert_allclose(fit.scores[:CLUMP], fit.scores[CLUMP:], atol=1e-7)


def test_a_light_item_may_hang_on_each_of_two_clumps_that_never_meet():
    first, second = 2 * CLUMP, 2 * CLUMP + 1
    others = [[first, 0], [first, 0], [0, first], [second, CLUMP], [CLUMP, second]]
    fit = pk.fit(bridged(1e14, bridge=(0, 0), others=others))
    assert fit.converged
    assert fit.scores[first] - fit.scores[0] == pytest.approx(np.log(2), abs=1e-7)


def test_weights_that_fade_with_age_fit_as_if_the_faintest_were_absent():
    rng = np.random.default_rng(0)
    rows = drawn_orderings(rng.uniform(-1, 1, CLUMP), 4, 100_000, rng)
    weights = np.exp(-np.linspace(0, 100, len(rows)))
    whole, recent = (
        pk.fit(pk.Rankings.from_orderings(rows[:count], weights=weights[:count]))
        for count in (100_000, 40_000)
    )
    assert whole.converged
    np.testing.assert_allclose(whole.scores, recent.scores, atol=1e-7)
