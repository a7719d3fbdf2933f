from functools import cache

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.special import expit

from plackett import WeakOrder
from plackett.inference.prediction import field as prediction
from plackett.inference.prediction.field import predict_field
from plackett.models.registry import FAMILIES
from tests.models.tie_twins import LOG_TIE, MODELS, plain_probability

VALUES = np.array([0.4, -1.3, -0.2, -2.0, -0.7])


def ties_of(model):
    return LOG_TIE if FAMILIES[model].has_tie_weights else {}


def probability(model, values, order):
    labels, arrays = order._flattened()
    return np.exp(FAMILIES[model].log_probability(values[list(labels)], ties_of(model), arrays))


def columns(found):
    return np.array([found.win, found.share_first, found.expected_rank])


@pytest.mark.parametrize("model", MODELS)
@pytest.mark.parametrize("k", [1, 2, 3, 4, 5])
def test_probabilities_sum_to_one_over_all_weak_orders(model, k):
    orders = list(WeakOrder.all(range(k)))
    chances = [probability(model, VALUES, order) for order in orders]
    assert sum(chances) == pytest.approx(1, abs=1e-12)
    plain = [plain_probability(model, VALUES, LOG_TIE, order.buckets) for order in orders[::7]]
    assert_allclose(chances[::7], plain, rtol=1e-11)


@pytest.mark.parametrize("model", MODELS)
@pytest.mark.parametrize("level", [3, 0, -5, -8, -40])
@pytest.mark.parametrize("top", [[3], [{0, 3}], [2, {1, 4}], [1, 0, 2, 4]], ids=str)
def test_a_top_ranking_is_the_sum_of_its_completions(model, level, top):
    tail = set(range(5)) - set(WeakOrder(top).ordering)
    completions = [WeakOrder([*top, *rest.buckets]) for rest in WeakOrder.all(tail)]
    total = sum(probability(model, VALUES + level, order) for order in completions)
    assert_allclose(probability(model, VALUES + level, WeakOrder(top, tail=tail)), total, rtol=1e-9)


def test_a_long_tail_under_the_reverse_model():
    order = WeakOrder([0], tail=range(1, 400))
    assert_allclose(probability("geometric-reverse", np.full(400, -30.0), order), 1 / 400)


@pytest.mark.parametrize("level", [-25, -900])
def test_the_geometric_models_tend_to_luce(level):
    order, backwards = WeakOrder([2, 0, 4, 1, 3]), WeakOrder([3, 1, 4, 0, 2])
    luce = probability("luce", VALUES, order)
    assert_allclose(probability("geometric", VALUES + level, order), luce, rtol=1e-9)
    assert_allclose(probability("geometric-reverse", VALUES + level, backwards), luce, rtol=1e-9)


@pytest.mark.parametrize(("model", "sign"), [("geometric", 1), ("geometric-reverse", -1)])
def test_geometric_probabilities_match_waiting_times(model, sign):
    waits = sign * np.random.default_rng(0).geometric(expit(VALUES[:3]), (200_000, 3))
    above = (waits[:, :, None] > waits[:, None, :]).sum(axis=2) @ [1, 3, 9]
    for order in WeakOrder.all(range(3)):
        before = np.cumsum([0, *map(len, order.buckets)])
        code = sum(3**item * before[j] for j, b in enumerate(order.buckets) for item in b)
        chance = probability(model, VALUES, order)
        assert abs((above == code).mean() - chance) < 4 * np.sqrt(chance / len(waits))


@pytest.mark.parametrize("model", MODELS)
@pytest.mark.parametrize("k", [1, 2, 5])
def test_predictions_match_the_sum_over_weak_orders(model, k):
    @cache
    def chances(field):
        return {o.buckets: probability(model, VALUES, o) for o in WeakOrder.all(field)}

    @cache
    def wins(field):
        if len(field) == 1:
            return np.eye(k)[min(field)]
        total = sum(p * wins(b[0]) for b, p in chances(field).items() if b[0] != field)
        return total / total.sum()

    field, (first, ranks), tie = frozenset(range(k)), np.zeros((2, k)), 0.0
    for buckets, chance in chances(field).items():
        first[list(buckets[0])] += chance
        tie, above = tie + chance * (len(buckets[0]) > 1), 0
        for bucket in buckets:
            ranks[list(bucket)] += chance * (above + (len(bucket) + 1) / 2)
            above += len(bucket)
    found = predict_field(FAMILIES[model], VALUES[:k], LOG_TIE)
    assert_allclose(columns(found), [wins(field), first, ranks], rtol=1e-11)
    assert found.tie_for_first == pytest.approx(tie)


@pytest.mark.parametrize("level", [-7, -1, 12])
@pytest.mark.parametrize("model", [*MODELS[1:], "davidson with ties of two"])
def test_the_way_for_large_fields_agrees_with_the_exact_way(model, level, monkeypatch):
    values = np.random.default_rng(1).normal(level, 1, 8)
    log_tie = {size: weight + level for size, weight in LOG_TIE.items()}
    if pairs_only := model.endswith("two"):
        model, log_tie = "davidson", {2: level}
    exact = predict_field(FAMILIES[model], values, log_tie)
    monkeypatch.setattr(prediction, "_MOST_SUBSET_STEPS", 0)
    monkeypatch.delattr(prediction, "exact_prediction")
    found = predict_field(FAMILIES[model], values, log_tie)
    assert_allclose(found.share_first, exact.share_first, atol=1e-9)
    assert_allclose(found.tie_for_first, exact.tie_for_first, atol=1e-9)
    assert_allclose(found.win, exact.win, atol=1e-12 if pairs_only else 0.004)
    assert_allclose(
        found.expected_rank, exact.expected_rank, atol=0.03 if model == "davidson" else 0
    )


@pytest.mark.parametrize("model", MODELS)
@pytest.mark.parametrize("spread", [1, 300])
def test_a_large_field_is_coherent_in_any_order(model, spread, monkeypatch):
    monkeypatch.setattr(prediction, "_SIMULATED_ENTRIES", 200_000)
    rng = np.random.default_rng(2)
    values, shuffle = spread * rng.normal(size=600).round(2) - 4, rng.permutation(600)
    log_tie = {2: -6.0, 3: -11.0}
    found = predict_field(FAMILIES[model], values, log_tie)
    assert_array_equal(
        columns(predict_field(FAMILIES[model], values[shuffle], log_tie)),
        columns(found)[:, shuffle],
    )
    assert_allclose([found.win.sum(), found.expected_rank.sum()], [1, 600 * 601 / 2])
    assert (found.win <= found.share_first + 1e-12).all()
    rising = np.argsort(-values if model == "geometric-reverse" else values)
    assert (np.diff(found.win[rising]) >= -1e-12).all()
    assert (np.diff(found.expected_rank[rising]) <= 1e-9).all()


def test_ties_of_most_of_a_field_get_fewer_trials():
    """Each such trial fills a table of 120 by 100, and the usual number would take minutes."""
    draws = np.random.default_rng(0).normal(size=(1, 120))
    assert prediction._trials(120, FAMILIES["davidson"], draws, {2: -4.0, 3: -8.0}) == 100_000
    assert 1000 < prediction._trials(120, FAMILIES["davidson"], draws, {2: 0.0, 100: 50.0}) < 5000


def test_expected_ranks_of_a_crowded_field_are_exact():
    values = np.random.default_rng(3).normal(size=1500)
    expected = 0.5 + expit(values - values[:, None]).sum(axis=1)
    assert_allclose(predict_field(FAMILIES["luce"], values, {}).expected_rank, expected, rtol=1e-12)


@pytest.mark.parametrize("model", MODELS[:3])
@pytest.mark.parametrize("exactly", [True, False])
def test_draws_are_averaged(model, exactly, monkeypatch):
    draws = np.random.default_rng(4).normal(VALUES, 1, (30, 5))
    each = [predict_field(FAMILIES[model], draw, {}) for draw in draws]
    if not exactly:
        monkeypatch.setattr(prediction, "_MOST_SUBSET_STEPS", 0)
        monkeypatch.setattr(prediction, "_MOST_PAIRS", 0)
        monkeypatch.delattr(prediction, "exact_prediction")
        monkeypatch.delattr(prediction, "ranks_from_pairs")
    found, close = predict_field(FAMILIES[model], draws, {}), 1e-12 if exactly else 0.005
    expected = np.mean([columns(one) for one in each], axis=0)
    assert_allclose(columns(found)[:2], expected[:2], atol=close)
    assert_allclose(found.expected_rank, expected[2], atol=3 * close)
    assert_allclose(found.tie_for_first, np.mean([one.tie_for_first for one in each]), atol=close)
