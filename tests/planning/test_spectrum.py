import numpy as np
import pytest

from plackett.planning.graph import spectrum
from plackett.planning.graph.elimination import approximate_inverse
from plackett.planning.graph.laplacian import Laplacian
from plackett.planning.graph.spectrum import largest_eigenvalue, weakest_cut
from plackett.rankings.arrays import BELOW, FIRST, RankingArrays
from tests.planning.graphs import arrays_of, chain, plain_laplacian, regular


def test_every_view_of_the_laplacian_matches_the_pairs_written_out():
    sets = [[0, 1, 2], [4, 2], [3], [5, 0, 3, 1], [2, 5], [1], [0, 4]]
    weights = [1, 2.5, 4, 0.5, 3, 2, 0]
    listed = arrays_of(6, sets)
    unlisted = [0, 0, 0, 0, BELOW, FIRST, 0]
    laplacian = Laplacian.of(
        RankingArrays(6, listed.offsets, listed.entries, listed.marks, unlisted, weights)
    )
    expected = plain_laplacian(6, [*sets[:4], range(6), range(6), sets[6]], weights)
    x, order = np.random.default_rng(0).normal(size=6), np.array([3, 0, 5, 1, 4, 2])
    sides = [np.isin(np.arange(6), order[:count]) for count in range(1, 6)]
    crossings = [-expected[side][:, ~side].sum() for side in sides]

    np.testing.assert_allclose(laplacian.dense(), expected)
    np.testing.assert_allclose(laplacian.product(x), expected @ x)
    assert laplacian.product_and_energy(x)[1] == pytest.approx(x @ expected @ x)
    np.testing.assert_allclose(laplacian.sweep(order), crossings)
    np.testing.assert_allclose([laplacian.crossing(side) for side in sides], crossings)


def test_the_dense_form_of_a_sparse_graph():
    sets = regular(60, 2, 3)
    np.testing.assert_allclose(Laplacian.of(arrays_of(60, sets)).dense(), plain_laplacian(60, sets))


@pytest.mark.parametrize("n_items", [2, 30, 50_000])
def test_a_chain_is_cut_in_the_middle(n_items):
    cut = weakest_cut(arrays_of(n_items, chain(n_items)))
    assert cut.spectral_gap == pytest.approx(4 * np.sin(np.pi / 2 / n_items) ** 2, rel=1e-7)
    assert (cut.side.tolist(), cut.weight) == (list(range(n_items // 2)), 1)


def test_a_bridge_is_found_and_idle_items_are_passed_over():
    sets = [*(regular(400, 4, 8) + 1), *(regular(600, 4, 8) + 402), [1, 500]]
    cut = weakest_cut(arrays_of(1003, sets))
    assert (cut.side.tolist(), cut.weight) == (list(range(1, 401)), 1)


@pytest.mark.parametrize("sets", [regular(800, 4, 6), regular(800, 200, 4), chain(800, 5)])
def test_sparse_eigenvalues_match_dense_ones(sets):
    arrays = arrays_of(800, sets)
    eigenvalues = np.linalg.eigvalsh(Laplacian.of(arrays).dense())
    assert weakest_cut(arrays).spectral_gap == pytest.approx(eigenvalues[1], rel=1e-5)
    assert largest_eigenvalue(Laplacian.of(arrays)) == pytest.approx(eigenvalues[-1], rel=1e-3)


def test_unlisted_items_are_never_listed():
    n = 200_000
    ballots = RankingArrays(n, np.arange(n + 1), np.arange(n), np.zeros(n), [BELOW] * n, np.ones(n))
    assert weakest_cut(ballots).spectral_gap == pytest.approx(n * n / (n - 1))


def test_weights_far_apart():
    cut = weakest_cut(arrays_of(4, chain(4)).reweighted(np.array([1e12, 1e-3, 1e12])))
    assert (cut.spectral_gap, cut.weight) == pytest.approx((1e-3, 1e-3))


def test_a_gap_that_has_not_converged_is_not_reported(monkeypatch):
    monkeypatch.setattr(spectrum, "_TRIAL_STEPS", 1)
    monkeypatch.setattr(spectrum, "_MOST_STEPS", 2)
    assert weakest_cut(arrays_of(800, regular(800, 4, 6))).spectral_gap is None


def test_elimination_is_exact_on_a_tree_and_close_on_a_band():
    rng = np.random.default_rng(0)
    tree = [[item, rng.integers(item)] for item in range(1, 80)]
    for sets, most_condition in [(tree, 1 + 1e-8), (chain(80, 4), 20)]:
        inverse = approximate_inverse(Laplacian.of(arrays_of(80, sets)))
        product = np.array([inverse(row) for row in plain_laplacian(80, sets)])
        eigenvalues = np.sort(np.linalg.eigvals(product).real)[1:]
        assert 1 <= eigenvalues[-1] / eigenvalues[0] < most_condition
