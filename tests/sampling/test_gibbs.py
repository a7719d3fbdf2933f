"""The samplers against quadrature of the likelihood, plain twins, and calibration by simulation."""

import numpy as np
import pytest
from scipy.special import expit, log_expit, polygamma, psi, softmax
from scipy.stats import chisquare, kstest, loggamma

import plackett as pk
from plackett.models.registry import FAMILIES
from plackett.models.simulation import simulate
from plackett.rankings.arrays import (
    ABSENT,
    BELOW,
    FIRST,
    OPENS,
    TAIL,
    TIED,
    RankingArrays,
    offsets_of,
)
from plackett.sampling import kernels
from plackett.sampling.diagnostics import mixing_of
from plackett.sampling.gibbs import Stages


def arrays_of(n_items, rankings):
    """Each ranking is (weight, buckets, tail); the tail is a list, or BELOW or FIRST."""
    entries, marks, sizes = [], [], []
    for _, buckets, tail in rankings:
        listed = tail if isinstance(tail, list) else []
        entries += [item for bucket in buckets for item in bucket] + listed
        marks += [TIED if at else OPENS for bucket in buckets for at in range(len(bucket))]
        marks += [TAIL] * len(listed)
        sizes.append(len(entries) - sum(sizes))
    unlisted = [ABSENT if isinstance(tail, list) else tail for *_, tail in rankings]
    weights = [weight for weight, *_ in rankings]
    return RankingArrays(n_items, offsets_of(sizes), entries, marks, unlisted, weights)


def data_of(n_items, rankings):
    return pk.Rankings(tuple(range(n_items)), arrays_of(n_items, rankings))


def plain_stages(n_items, rankings):
    """(weight, chosen, remaining) of each stage, with the unlisted first buckets last."""
    stages, firsts = [], []
    for weight, buckets, tail in rankings:
        others = sorted(set(range(n_items)).difference(*buckets))
        if tail == FIRST:
            firsts.append((weight, others, list(range(n_items))))
        rest = others if tail == BELOW else [] if tail == FIRST else tail
        for at, bucket in enumerate(buckets):
            remaining = [item for later in buckets[at:] for item in later] + rest
            stages += [(weight, bucket, remaining)] * (len(remaining) > 1)
    return stages + firsts


STRICT = [
    (1.0, [[0], [1], [2]], []),
    (0.3, [[2]], BELOW),
    (2.5, [[1]], [0, 2]),
    (4.0, [[0], [2]], []),
    (1.0, [[1], [0]], BELOW),
]
WITH_TIES = [*STRICT, (1.5, [[0, 1], [2]], []), (1.0, [[2], [1, 0]], []), (0.7, [[1]], FIRST)]


def parameters_of(posterior):
    return posterior._parameters(slice(None)).reshape(posterior.draws.shape)


def assert_means(draws, expected):
    """Within 4.5 errors of simulation."""
    errors = draws.std(axis=(0, 1)) / np.sqrt(mixing_of(draws).ess)
    assert (np.abs(draws.mean(axis=(0, 1)) - expected) < 4.5 * errors).all()


def assert_moments(draws, points, shares):
    means = shares @ points
    assert_means(draws, means)
    assert_means((draws - means) ** 2, shares @ (points - means) ** 2)


def grid(*axes):
    return np.stack(np.meshgrid(*axes), axis=-1).reshape(-1, len(axes))


def test_stages_count_what_each_item_won_and_sat_through():
    stages, chosen, passed = Stages.of(arrays_of(3, WITH_TIES)), np.zeros(3), np.zeros(3)
    for weight, bucket, remaining in plain_stages(3, WITH_TIES):
        chosen[bucket] += weight
        passed[[item for item in remaining if item not in bucket]] += weight
    np.testing.assert_allclose([stages.chosen, stages.passed], [chosen, passed])


@pytest.mark.parametrize("wide", [False, True])
@pytest.mark.parametrize("rates", [[0.2, 1.5, 0.7], [1e-30, 1e-40, 1.0], [1.0, 1.0, 1e-25]])
def test_totals_and_waits_match_plain_sums(rates, wide):
    stages, plain, rates = (
        Stages.of(arrays_of(3, WITH_TIES)),
        plain_stages(3, WITH_TIES),
        np.r_[rates],
    )
    layout = stages.offsets, stages.entries, stages.opens, stages.below
    to, back = (np.log, np.exp) if wide else (np.array, np.array)
    totals, sat = np.empty(len(plain)), np.empty(3)
    thin, least = kernels.stage_totals(*layout, to(rates), wide, totals)
    expected = np.array([rates[remaining].sum() for *_, remaining in plain])
    np.testing.assert_allclose([*back(totals), np.exp(least)], [*expected, expected.min()], 1e-12)
    kernels.item_waits(*layout, thin, to(1 / expected), wide, sat)
    remains = np.array([[item in remaining for *_, remaining in plain] for item in range(3)])
    np.testing.assert_allclose(back(sat), remains @ (1 / expected), 1e-12)


@pytest.mark.parametrize("wide", [False, True])
def test_the_level_move_sees_the_posterior_along_its_path(wide):
    arrays, (a, b), rates = arrays_of(3, WITH_TIES), (0.6, 2.0), np.array([0.2, 1.5, 0.7])
    stages, likelihood = Stages.of(arrays), FAMILIES["geometric"].likelihood(arrays, None)
    totals = np.array([rates[remaining].sum() for *_, remaining in plain_stages(3, WITH_TIES)])
    items = np.zeros(3, np.int64), a + stages.chosen, b + stages.passed, rates, np.log(rates)
    groups = np.zeros(len(totals), np.int64)
    state = (*items, groups, stages.weights, np.log(totals) if wide else totals, wide)

    def plain(shift):
        moved = rates * np.exp(shift)
        eta = np.log(np.expm1(moved))
        prior = ((a - 1) * log_expit(eta) - b * moved + shift).sum()
        return likelihood.expand(eta).value + prior

    for shift in (-60.0, -1.0, 0.0, 0.8):
        low, here, high = (plain(shift + step) for step in (-1e-3, 0, 1e-3))
        slope, bend = (high - low) / 2e-3, (high - 2 * here + low) / 1e-6
        found = kernels.level_terms(state, np.array([shift]))[0]
        found[2] *= np.exp(shift)
        np.testing.assert_allclose(found, [here, slope - bend, -bend], 1e-5, 1e-6)


@pytest.mark.parametrize("shape", [0.01, 0.7, 1.0, 30.0])
def test_log_gamma_variates(shape):
    rng = np.random.default_rng(0)
    drawn = [kernels.log_gamma(rng, shape) for _ in range(3000)]
    assert kstest(drawn, loggamma(shape).cdf).pvalue > 0.001


@pytest.mark.parametrize("shape", [0.5, 3.0])
def test_luce_draws_match_quadrature(shape):
    scores = np.c_[grid(*[np.linspace(-30, 30, 201)] * 2), np.zeros(201**2)]
    shares = softmax(scores, axis=1)
    logs = shape * np.log(shares).sum(axis=1)
    for weight, (item,), remaining in plain_stages(3, STRICT):
        logs += weight * np.log(shares[:, item] / shares[:, remaining].sum(axis=1))
    posterior = pk.sample(data_of(3, STRICT), prior=f"gamma:{shape},7", draws=20_000)
    assert_moments(posterior.draws, scores - scores.mean(axis=1, keepdims=True), softmax(logs))


@pytest.mark.parametrize(
    ("rankings", "a", "b"), [(WITH_TIES, 1, 1), (WITH_TIES, 0.3, 0.2), (STRICT, 1, 20)]
)
def test_geometric_draws_match_quadrature(rankings, a, b):
    eta = grid(*[np.linspace(-13, 6, 58)] * 3)
    logs = (a * log_expit(eta) + b * log_expit(-eta)).sum(axis=1)
    for weight, bucket, remaining in plain_stages(3, rankings):
        total = np.logaddexp(0, eta[:, remaining]).sum(axis=1)
        logs += weight * (eta[:, bucket].sum(axis=1) - np.log(np.expm1(total)))
    data = data_of(3, rankings)
    posterior = pk.sample(data, model="geometric", prior=f"beta:{a},{b}", draws=20_000)
    assert_moments(parameters_of(posterior), eta, softmax(logs))


@pytest.mark.parametrize(
    ("a", "wins", "losses"), [(1e-3, 1, 0), (1e-9, 3, 1), (1e-3, 2e-3, 1e-3), (1, 3e14, 1e14)]
)
def test_a_luce_pair_has_the_beta_posterior_at_extreme_shapes_and_weights(a, wins, losses):
    data = data_of(2, [(wins, [[0], [1]], []), (losses, [[1], [0]], [])])
    gaps = 2 * pk.sample(data, prior=f"gamma:{a},1", draws=10_000).draws[:, :, :1]
    mean = psi(a + wins) - psi(a + losses)
    assert_means(gaps, mean)
    assert_means((gaps - mean) ** 2, polygamma(1, a + wins) + polygamma(1, a + losses))


def test_a_level_far_below_underflow_keeps_the_gaps_right():
    """With no ties and a tiny A, θ is near exp(−5000) and the geometric model is luce."""
    data = data_of(3, STRICT)
    posterior = pk.sample(data, model="geometric", prior="beta:1e-4,1", draws=10_000)
    assert_means(posterior._levels, -1 / 3e-4)
    luce = pk.sample(data, prior="gamma:1e-4,1", draws=100_000, seed=1)
    assert_means(posterior.draws, luce.scores)
    np.testing.assert_allclose(posterior.draws.std(axis=(0, 1)), luce.draws.std(axis=(0, 1)), 0.03)


@pytest.mark.parametrize("factor", [1e6, 1e14])
def test_huge_weights_give_the_fit_and_its_errors(factor):
    data = data_of(3, [(weight * factor, *rest) for weight, *rest in WITH_TIES])
    fit, found = pk.fit(data).table(), pk.sample(data, draws=5000).table()
    assert ((found["score"] - fit["score"]).abs() < 0.1 * fit["se"]).all()
    np.testing.assert_allclose(found["se"], fit["se"], 0.04)


def test_each_component_has_its_own_level():
    moved = [
        (w, [[item + 3 for item in bucket] for bucket in buckets], []) for w, buckets, _ in STRICT
    ]
    tied = [(6.0, [[0, 1]], []), (2.0, [[0], [1, 2]], [])]
    options = {"model": "geometric", "prior": "beta:1,2", "draws": 10_000}
    together = parameters_of(pk.sample(data_of(6, tied + moved), **options))
    for rankings, part in ((tied, slice(3)), (moved, slice(3, 6))):
        alone = pk.sample(data_of(6, rankings), **options | {"draws": 50_000, "seed": 1})
        assert_means(together[:, :, part], alone._parameters(slice(None)).mean(axis=0))


def test_the_level_mixes_when_ties_are_rare():
    rankings = [(5000.0, [[0], [1], [2]], []), (4000.0, [[2], [1], [0]], []), (2.0, [[0, 1]], [])]
    assert mixing_of(pk.sample(data_of(3, rankings), prior="beta:1,1")._levels).ess > 2000


@pytest.mark.parametrize("model", ["luce", "geometric", "geometric-reverse"])
def test_simulation_based_calibration(model):
    """Truth drawn from the prior has a uniform rank among the posterior's draws."""
    rng, places = np.random.default_rng(1), []
    for seed in range(200):
        if model == "luce":
            truth, prior = np.log(rng.gamma(1.5, size=4)), "gamma:1.5,1"
        else:
            theta, prior = rng.beta(1.5, 4, size=4), "beta:1.5,4"
            truth = np.log(theta / (1 - theta))
        sets = np.r_[
            np.arange(4), rng.permuted(np.tile(np.arange(4), (6, 1)), axis=1)[:, :3].ravel()
        ]
        top = None if model == "geometric-reverse" else np.r_[2, [3] * 6]
        arrays, _ = simulate(FAMILIES[model], truth, np.r_[0, 4:23:3], sets, rng, top=top)
        data = pk.Rankings(tuple(range(4)), arrays)
        posterior = pk.sample(
            data, model=model, prior=prior, draws=190, chains=1, seed=seed, threads=1
        )
        likelihood = FAMILIES[model].likelihood(arrays, None) if top is not None else None

        def features(values, likelihood=likelihood):
            third = expit(values).mean() if likelihood is None else likelihood.expand(values).value
            level = values.std() if model == "luce" else values.mean()
            return [values[0] - values.mean(), level, third]

        drawn = [features(values) for values in parameters_of(posterior)[0, ::10]]
        places.append((np.array(drawn) < features(truth)).sum(axis=0))
    for column in np.transpose(places):
        assert chisquare(np.bincount(column // 4, minlength=5)).pvalue > 0.001
