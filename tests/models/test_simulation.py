from collections import Counter

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from scipy.stats import chisquare, norm

from plackett import WeakOrder
from plackett.models.registry import FAMILIES
from plackett.models.simulation import simulate
from plackett.rankings.arrays import OPENS, TAIL, offsets_of
from tests.models.tie_twins import LOG_TIE, MODELS, buckets_of, plain_probability


def repeated(values, count, model="luce", **options):
    k = len(values)
    offsets, entries = np.arange(count + 1) * k, np.tile(np.arange(k), count)
    return simulate(
        FAMILIES[model], np.array(values), offsets, entries, np.random.default_rng(0), **options
    )[0]


def assert_frequencies(seen, chances):
    chances = {key: chance for key, chance in chances.items() if chance > 0}
    assert set(seen) <= set(chances)
    expected = np.array(list(chances.values())) * seen.total()
    assert chisquare([seen[key] for key in chances], expected).pvalue > 1e-3


@pytest.mark.parametrize(
    ("model", "log_tie"),
    # A heavy weight on the whole field defeats rejection, so the direct way is tested too.
    [*((model, LOG_TIE) for model in MODELS), ("davidson", {2: 0.0, 3: 1.0, 4: 3.0})],
)
def test_frequencies_match_the_probabilities(model, log_tie):
    values = np.array([0.3, -0.9, -0.2, -0.5])
    arrays = repeated(values, 20_000, model=model, log_tie=log_tie)
    seen = Counter(buckets_of(arrays, r)[0] for r in range(len(arrays)))
    orders = [order.buckets for order in WeakOrder.all(range(4))]
    assert_frequencies(seen, {o: plain_probability(model, values, log_tie, o) for o in orders})


@pytest.mark.parametrize("model", MODELS)
def test_top_rankings_keep_whole_buckets_and_match_the_probabilities(model):
    values = np.array([0.3, -0.9, -0.2, -0.5])
    arrays = repeated(values, 10_000, model=model, log_tie=LOG_TIE, top=2)
    keys = [buckets_of(arrays, r) for r in range(len(arrays))]
    chances = {
        key: np.exp(FAMILIES[model].log_probability(values, LOG_TIE, arrays.span(r, r + 1)))
        for key, r in {key: r for r, key in enumerate(keys)}.items()
    }
    for buckets, _ in chances:
        assert sum(map(len, buckets[:-1])) < 2 <= sum(map(len, buckets))
    assert_frequencies(Counter(keys), chances)


@pytest.mark.parametrize(
    ("noise", "chance"),
    [
        ("gumbel", 1 / (1 + np.exp(-1))),
        ("normal", norm.cdf(0.5**0.5)),
        ("logistic", np.e * (np.e - 2) / (np.e - 1) ** 2),
    ],
)
def test_thurstone_noises(noise, chance):
    wins = repeated([1.0, 0.0], 100_000, noise=noise).entries[::2] == 0
    assert wins.mean() == pytest.approx(chance, abs=0.005)


@pytest.mark.parametrize("model", MODELS)
def test_huge_gaps_give_the_certain_order(model):
    values = -500.0 * np.arange(1, 8)
    arrays = repeated(values, 20, model=model, log_tie=LOG_TIE)
    order = np.arange(7)[:: -1 if model == "geometric-reverse" else 1]
    assert_array_equal(arrays.entries, np.tile(order, 20))
    assert (arrays.marks == OPENS).all()


@pytest.mark.parametrize("model", MODELS)
def test_slots_lead_back_to_sets_of_any_size(model):
    rng = np.random.default_rng(1)
    sets = [rng.permutation(9)[:size] for size in (3, 1, 9, 2, 3, 7)]
    offsets, entries = offsets_of(np.array(list(map(len, sets)))), np.concatenate(sets)
    arrays, slots = simulate(FAMILIES[model], np.zeros(9), offsets, entries, rng, log_tie=LOG_TIE)
    assert_array_equal(entries[offsets[arrays.owners()] + slots], arrays.entries)
    assert [set(s) for s in np.split(arrays.entries, offsets[1:-1])] == list(map(set, sets))
    assert TAIL not in arrays.marks
