from collections import Counter

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from plackett.planning.designs.assignment import balanced_sets, random_sets
from plackett.planning.designs.slots import with_balanced_slots
from plackett.planning.designs.swaps import _anneal
from plackett.planning.graph.information import Information
from plackett.planning.graph.laplacian import Laplacian
from plackett.rankings.graphs import components
from tests.planning.graphs import plain_laplacian


def listed(sets):
    return [members.tolist() for members in np.split(sets.entries, sets.offsets[1:-1])]


@st.composite
def requests(draw):
    n_items = draw(st.integers(2, 14))
    return n_items, np.array(draw(st.lists(st.integers(2, n_items), min_size=1, max_size=40)))


@given(requests(), st.integers(0, 100))
def test_balanced_sets_have_equal_degrees_and_connect_when_they_can(request, seed):
    n_items, sizes = request
    sets = balanced_sets(n_items, sizes, np.random.default_rng(seed))
    assert [len(set(members)) for members in listed(sets)] == sizes.tolist()
    assert np.ptp(np.bincount(sets.entries, minlength=n_items)) <= 1
    assert components(sets).any() == ((sizes - 1).sum() < n_items - 1)


def test_random_sets_are_uniform_and_independent():
    sets = [
        frozenset(s) for s in listed(random_sets(4, np.full(36_000, 2), np.random.default_rng(0)))
    ]
    successions = Counter(zip(sets[::2], sets[1::2], strict=True))
    assert len(successions) == 36
    assert all(abs(count - 500) < 90 for count in successions.values())  # 4 standard deviations


@pytest.mark.parametrize("make", [random_sets, balanced_sets])
@pytest.mark.parametrize(("n_items", "sizes"), [(7, [3]), (30, [2, 5, 6]), (40, [39]), (200, [7])])
def test_slots_are_balanced_and_the_sets_kept(make, n_items, sizes):
    rng = np.random.default_rng(0)
    before = make(n_items, np.tile(sizes, 83), rng)
    after = listed(with_balanced_slots(before, rng))
    assert list(map(sorted, after)) == list(map(sorted, listed(before)))
    for size in sizes:
        rows = np.array([members for members in after if len(members) == size])
        counts = [np.bincount(slot, minlength=n_items) for slot in rows.T]
        assert np.ptp(counts, axis=0).max() <= 1


def test_slots_of_many_sets_of_few_items():
    """Their piles form a long thin graph, on which a search for matchings can stall."""
    rng = np.random.default_rng(0)
    sets = with_balanced_slots(balanced_sets(5, np.full(30_000, 3), rng), rng)
    assert [np.bincount(slot).tolist() for slot in sets.entries.reshape(-1, 3).T] == [
        [6000] * 5
    ] * 3


def test_swaps_keep_the_covariance_and_its_square_up_to_date():
    rng = np.random.default_rng(0)
    sizes = rng.integers(2, 6, 15)
    sets = balanced_sets(12, sizes, rng).reweighted(1 - 1 / sizes)
    entries = sets.entries.copy()
    inverse = np.ascontiguousarray(Information.of_graph(Laplacian.of(sets)).covariance())
    square, trials = inverse @ inverse, rng.integers(len(entries), size=(60, 2))
    arrays = (sets.offsets, sets.owners(), sets.weights, entries)
    _anneal(*arrays, inverse, square, trials, np.full(60, np.inf), np.inf, np.inf)
    expected = np.linalg.pinv(
        plain_laplacian(12, np.split(entries, sets.offsets[1:-1]), sets.weights), rtol=1e-10
    )
    assert (entries != sets.entries).sum() > 20
    np.testing.assert_allclose(inverse, expected, atol=1e-9)
    np.testing.assert_allclose(square, expected @ expected, atol=1e-9)
