import numpy as np
import pytest
from scipy.stats import rankdata

from plackett.rankings.graphs import Partition
from plackett.sampling.draws import FromDraws, ranks_in


def test_ranks_are_within_components():
    rng = np.random.default_rng(0)
    partition, draws = Partition(rng.integers(3, size=900)), rng.normal(size=(700, 900))
    ranks = ranks_in(draws, partition)
    for members in partition.members():
        np.testing.assert_array_equal(ranks[members].T, rankdata(-draws[:, members], axis=1))


@pytest.mark.parametrize(("size", "spacing"), [(8, 2.0), (50, 0.5), (400, 0.2)])
def test_rank_intervals_hold_fresh_draws_all_at_once(size, spacing):
    rng, partition = np.random.default_rng(0), Partition(np.zeros(size, np.int64))
    noise = np.log(rng.gamma(rng.uniform(1, 10, size), size=(6000, size)))  # skewed, and uneven
    draws = spacing * np.arange(size) + 2 * noise
    margins, fresh = FromDraws(draws[:2000], partition).margins, ranks_in(draws[2000:], partition).T
    held = ((margins.rank_lower <= fresh) & (fresh <= margins.rank_upper)).all(axis=1)
    assert 0.93 < held.mean() < 0.98


def test_a_sure_order_has_exact_ranks():
    draws = np.random.default_rng(0).normal(size=(1000, 255)) - 100 * np.arange(255)
    margins = FromDraws(draws, Partition(np.zeros(255, np.int64))).margins
    np.testing.assert_array_equal([margins.rank_lower, margins.rank_upper], [np.arange(1, 256)] * 2)
