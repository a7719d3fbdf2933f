import numpy as np
import pytest

import plackett as pk
from plackett.estimation.solvers import newton
from plackett.models.waiting.likelihood import Waiting
from tests.examples import chain, drawn_orderings


@pytest.fixture
def with_and_without(monkeypatch):
    """A fit and its number of passes, with the quasi-Newton steps and then without them."""
    passes = []
    for name in ("expansion", "_product"):
        real = getattr(Waiting, name)
        monkeypatch.setattr(Waiting, name, lambda *a, real=real: passes.append(1) or real(*a))

    def run(data, **options):
        for _ in range(2):
            passes.clear()
            yield pk.fit(data, **options), len(passes)
            monkeypatch.setattr(newton, "quick_steps", lambda *_, **__: iter(()))

    return run


def well_connected(size):
    rng = np.random.default_rng(0)
    rows = drawn_orderings(rng.uniform(-2, 2, 1000), size, 64_000 // size, rng)
    return pk.Rankings.from_orderings(rows)


@pytest.mark.parametrize("size", [2, 8])
@pytest.mark.parametrize("prior", ["auto", "normal:1"])
def test_the_same_maximum_takes_fewer_passes(with_and_without, size, prior):
    (quick, few), (plain, many) = with_and_without(well_connected(size), prior=prior)
    assert quick.converged and few <= 0.8 * many
    np.testing.assert_allclose(quick.scores, plain.scores, atol=1e-8)


def test_a_chain_is_soon_left_to_newton(with_and_without):
    (quick, passes), (plain, usual) = with_and_without(chain(2000))
    assert quick.converged and passes <= usual + 10
    np.testing.assert_allclose(quick.scores, plain.scores, atol=1e-6)


@pytest.mark.parametrize("most", [1, 3])
def test_the_steps_count_as_iterations(most):
    fit = pk.fit(well_connected(8), max_iterations=most)
    assert (fit.converged, fit.iterations) == (False, most)
