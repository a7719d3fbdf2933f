import numpy as np
import pytest
from numpy.testing import assert_allclose

from plackett.inference.checks.validation import (
    cross_validate,
    held_weights,
    observed_buckets,
    simulated_buckets,
)
from plackett.models.registry import FAMILIES
from plackett.models.simulation import simulate
from tests.models.tie_twins import LOG_TIE, MODELS


@pytest.mark.parametrize("weights", [[1] * 23, [40, 0, 2.5, 0.25, 7], [1e15, 3e12, 1]])
def test_folds_share_out_every_copy_evenly(weights):
    weights = np.array(weights, float)
    held = np.array(list(held_weights(weights, None, 5, 0)))
    assert_allclose(held.sum(axis=0), weights, rtol=1e-15)
    assert_allclose(held.sum(axis=1), weights.sum() / 5, atol=1.5, rtol=1e-6)
    assert (held[:, weights % 1 == 0] % 1 == 0).all()


def test_a_cluster_stays_in_one_fold():
    clusters = np.arange(30) % 6
    for held in held_weights(np.full(30, 2.0), clusters, 3, 0):
        assert sorted(np.bincount(clusters, held)) == [0, 0, 0, 0, 10, 10]


def test_a_weight_gives_the_total_and_error_of_its_copies():
    values, weights = np.array([-1.0, -4.0, -2.0]), np.array([3, 10, 1])

    def refit(training, rankings):
        assert training.sum() in (10, 11)
        return values[rankings]

    held = cross_validate(refit, weights.astype(float), folds=4, seed=0)
    copies = np.repeat(values, weights)
    assert held.total() == pytest.approx((copies.sum(), copies.std(ddof=1) * np.sqrt(14)))
    assert held.total(less=held) == (0, 0)


def test_with_clusters_the_error_is_that_of_their_sums():
    values, clusters = np.array([-1.0, -1.0, -5.0, -6.0, -2.0, -3.0]), np.arange(6) // 2
    held = cross_validate(lambda _, r: values[r], np.ones(6), clusters=clusters, folds=3, seed=0)
    assert held.total() == pytest.approx((-18, np.std([2, 11, 5], ddof=1) * np.sqrt(3)))


@pytest.mark.parametrize("model", MODELS[1:])
@pytest.mark.parametrize("top", [None, 2])
def test_the_true_model_expects_the_buckets_seen_and_a_wrong_one_does_not(model, top):
    rng = np.random.default_rng(0)
    values, offsets = rng.normal(-1, 1, 6), np.arange(3001) * 6
    entries = np.tile(np.arange(6), 3000)
    data, _ = simulate(FAMILIES[model], values, offsets, entries, rng, log_tie=LOG_TIE, top=top)
    _, lower, upper = simulated_buckets(FAMILIES[model], values, LOG_TIE, data, 0)
    assert lower < observed_buckets(data) < upper < lower + 0.1
    assert simulated_buckets(FAMILIES[model], values - 1, {2: -2.0}, data, 0)[1] > observed_buckets(
        data
    )
