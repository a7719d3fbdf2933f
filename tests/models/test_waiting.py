import numpy as np
import pytest

from plackett.models.geometric.likelihood import Geometric
from plackett.models.luce.likelihood import Luce
from plackett.models.waiting import even
from plackett.rankings.arrays import RankingArrays
from plackett.support.threads import thread_pool
from tests.models import plain

SHAPES = {
    "listed": {"below": 0},
    "unlisted tails": {"below": 0.6},
}


def spread_out(seed, spread, level=0.0):
    return np.random.default_rng(seed).permutation(np.linspace(-spread, spread, 7)) + level


@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize("spread", [1, 12, 100, 900])
def test_luce_agrees_with_its_twin_and_with_differences(shape, spread):
    arrays = plain.random_arrays(1, **SHAPES[shape])
    terms = lambda scores: plain.luce_terms(arrays, scores)  # noqa: E731
    # A difference of values near 900 over a step of 1e-5 carries that much more rounding.
    tolerance = 2e-7 * max(1, spread / 100)
    plain.assert_consistent(Luce(arrays), spread_out(2, spread), arrays.weights, terms, tolerance)


@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize("first", [0, 0.7])
@pytest.mark.parametrize(("spread", "level"), [(1, 0), (2, -20), (12, -8), (3, 6), (400, -300)])
def test_geometric_agrees_with_its_twin_and_with_differences(shape, first, spread, level):
    arrays = plain.random_arrays(3, ties=0.4, first=first, **SHAPES[shape])
    terms = lambda eta: plain.geometric_terms(arrays, eta)  # noqa: E731
    point, tolerance = spread_out(4, spread, level), 2e-7 * max(1, spread / 100)
    plain.assert_consistent(Geometric(arrays), point, arrays.weights, terms, tolerance)


def test_geometric_tends_to_luce_as_theta_vanishes():
    arrays, scores = plain.random_arrays(5), spread_out(6, 2)
    limit = Luce(arrays).expand(scores).value
    assert Geometric(arrays).expand(scores - 30).value == pytest.approx(limit, abs=1e-9)


@pytest.mark.parametrize("model", [Luce, Geometric])
def test_any_number_of_threads_gives_the_same_bits(model):
    rng = np.random.default_rng(0)
    rows = rng.random((100_000, 20)).argsort(axis=1)[:, :5]
    likelihood = model(RankingArrays.strict(20, np.arange(0, rows.size + 1, 5), rows.ravel()))
    assert len(likelihood.chunks) > 2
    point, results = rng.normal(size=20), []
    for threads in (1, 2, 5):
        with thread_pool(threads):
            at = likelihood.expand(point)
            parts = (at.value, at.gradient, at.product(point), at.information(np.arange(20)))
            results.append(b"".join(np.asarray(part).tobytes() for part in parts))
    assert len(set(results)) == 1


@pytest.mark.parametrize("size", [2, 3, 8, 64])
@pytest.mark.parametrize("spread", [1, 140])
def test_rankings_of_one_size_get_what_the_general_kernels_give(size, spread, monkeypatch):
    rng, count = np.random.default_rng(size), 30_001 // size
    rows = rng.random((count, 70)).argsort(axis=1)[:, :size]
    weights = np.repeat(rng.uniform(0.1, 3, count), rng.geometric(0.002, count))[:count]
    weights[::97] = 0
    arrays = RankingArrays.strict(70, np.arange(0, rows.size + 1, size), rows.ravel())
    arrays, (point, vector) = arrays.reweighted(weights), rng.uniform(-spread, spread, (2, 70))

    def answers():
        at = Luce(arrays).expand(point)
        return at.value, at.gradient, at.diagonal, at.product(vector)

    assert even.suits(arrays)
    found = answers()
    monkeypatch.setattr(even, "suits", lambda _: False)
    for ours, general in zip(found, answers(), strict=True):
        np.testing.assert_allclose(ours, general, rtol=1e-10, atol=1e-11 * np.abs(general).max())
