from collections import Counter

import numpy as np
import pytest

from plackett.rankings import merging
from plackett.rankings.arrays import RankingArrays
from plackett.rankings.graphs import appearances
from plackett.rankings.transforms import reversed_order
from tests.models import plain


def totals(arrays):
    found = Counter()
    for ranking, weight in enumerate(arrays.weights):
        found[str(plain.buckets_and_tail(arrays, ranking)), int(arrays.unlisted[ranking])] += weight
    return found


def test_merging_adds_the_weights_of_equal_rankings_only():
    arrays = plain.random_arrays(0, n_items=3, count=300, ties=0.3)
    distinct, kinds = merging.merged(arrays)
    assert totals(distinct) == totals(arrays)
    assert len(distinct) == len(totals(arrays))
    assert distinct.take(kinds).entries.tolist() == arrays.entries.tolist()


def test_a_table_that_fills_up_is_replaced():
    arrays = plain.random_arrays(1, n_items=4, count=300)
    assert len(merging._distinct(arrays, 2)[1]) == len(totals(arrays))


@pytest.mark.parametrize(("n_items", "merges"), [(20, True), (5000, False)])
def test_large_data_is_merged_only_where_it_pays(n_items, merges):
    rng = np.random.default_rng(0)
    first = rng.integers(n_items, size=50_000)
    rows = np.column_stack([first, (first + rng.integers(1, n_items, len(first))) % n_items])
    arrays = RankingArrays.strict(n_items, np.arange(0, rows.size + 1, 2), rows.ravel())
    distinct, _ = merging.merged(arrays)
    assert len(distinct) == (n_items * (n_items - 1) if merges else len(arrays))


def test_reversal_turns_the_buckets_round():
    arrays = plain.random_arrays(2, ties=0.4, tails=0, below=0)
    for ranking in range(len(arrays)):
        forwards, _ = plain.buckets_and_tail(arrays, ranking)
        backwards, _ = plain.buckets_and_tail(reversed_order(arrays), ranking)
        assert list(map(set, backwards)) == list(map(set, forwards[::-1]))


def test_appearances_count_unlisted_items_too():
    arrays, expected = plain.random_arrays(3, first=0.5), np.zeros(7)
    for ranking, weight in enumerate(arrays.weights):
        expected[next(plain.stages(arrays, ranking))[1]] += weight
    np.testing.assert_allclose(appearances(arrays), expected)


def test_many_votes_merge_as_any_rankings_do():
    few = plain.random_arrays(4, n_items=5, count=600, ties=0.3, tails=0, below=0)
    pairs = few.take(np.flatnonzero(few.sizes == 2))
    votes = pairs.take(np.arange(30_000) % len(pairs))
    distinct, kinds = merging.merged(votes)
    assert merging._are_many_votes(votes) and totals(distinct) == totals(votes)
    assert np.array_equal(distinct.take(kinds).entries, votes.entries)
    assert np.array_equal(distinct.take(kinds).marks, votes.marks)
