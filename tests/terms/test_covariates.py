from dataclasses import replace
from itertools import combinations

import numpy as np
import pytest
from scipy.special import logsumexp

from plackett.estimation.objective import Objective
from plackett.models.registry import FAMILIES
from plackett.priors.normal import Ridge
from plackett.rankings.arrays import TIED, RankingArrays
from plackett.rankings.graphs import Partition
from plackett.terms import covariate_pairs
from plackett.terms.covariate_pairs import CovariatePairs
from plackett.terms.covariates import Mapped, Variants
from plackett.terms.score_map import ITEMS, feature_map, plain_map
from tests.models import plain

N_ITEMS, N_COVARIATES = 7, 2


def in_variants(arrays, rng):
    """A variant for each entry, in a shuffled numbering."""
    guise_of = rng.permutation(len(arrays.entries))
    items = np.empty(len(guise_of), np.int32)
    items[guise_of] = arrays.entries
    variants = Variants(items, rng.normal(size=(N_COVARIATES, len(items))))
    return replace(arrays, n_items=len(items), entries=guise_of), variants


def random_pairs(rng, ties, count=40):
    entries = rng.random((count, N_ITEMS)).argsort(axis=1)[:, :2].ravel()
    marks = np.zeros(2 * count, np.uint8)
    marks[1::2] = TIED * (rng.random(count) < ties)
    offsets, weights = np.arange(0, 2 * count + 1, 2), rng.choice([0.5, 1, 3], count)
    return RankingArrays(N_ITEMS, offsets, entries, marks, np.zeros(count), weights)


def assert_consistent(likelihood, point, weights, terms, *, exact_diagonal):
    """The wrapper's diagonal is only a scale for the coefficients, and must be positive there."""

    class WithTrueDiagonal:
        n_items, by_ranking = likelihood.n_items, likelihood.by_ranking
        reweighted = likelihood.reweighted

        def expand(self, parameters):
            found = likelihood.expand(parameters)
            assert (found.diagonal > 0).all()
            true = np.diag(found.information(np.arange(N_ITEMS)))[-N_COVARIATES:]
            return replace(found, diagonal=np.append(found.diagonal[:-N_COVARIATES], true))

    checked = likelihood if exact_diagonal else WithTrueDiagonal()
    plain.assert_consistent(checked, point, weights, terms)


def variant_values(variants, point):
    return point[variants.items] + point[-N_COVARIATES:] @ variants.values


def davidson_terms(arrays, scores, log_tie):
    def weight(subset):
        return log_tie[len(subset)] + scores[list(subset)].mean()

    return np.array(
        [
            sum(
                weight(bucket)
                - logsumexp([weight(s) for size in log_tie for s in combinations(rest, size)])
                for bucket, rest in plain.stages(arrays, ranking)
            )
            for ranking in range(len(arrays))
        ]
    )


@pytest.mark.parametrize("model", ["luce", "geometric", "davidson"])
def test_the_wrapper_has_the_derivatives_of_the_plain_likelihood(model):
    rng = np.random.default_rng(1)
    ties = 0.0 if model == "luce" else 0.25
    arrays, variants = in_variants(plain.random_arrays(2, count=10, ties=ties, below=0), rng)
    inner = FAMILIES[model].likelihood(arrays, None)
    likelihood = Mapped(inner, variants.score_map(N_ITEMS, inner.n_parameters - inner.n_items))

    def terms(point):
        values = variant_values(variants, point)
        if model == "davidson":
            log_tie = {1: 0.0} | dict(zip(inner.tie_sizes, point[N_ITEMS:], strict=False))
            return davidson_terms(arrays, values, log_tie)
        return getattr(plain, f"{model}_terms")(arrays, values)

    point = rng.normal(size=likelihood.n_parameters)
    assert_consistent(likelihood, point, arrays.weights, terms, exact_diagonal=False)


@pytest.mark.parametrize("ties", [0.0, 0.3])
def test_pairs_have_the_derivatives_of_the_plain_likelihood(ties, monkeypatch):
    monkeypatch.setattr(covariate_pairs, "_LEAST_CHUNK", 7)
    monkeypatch.setattr(covariate_pairs, "_PAIRS_PER_ITEM", 1)
    rng = np.random.default_rng(3)
    arrays, variants = in_variants(random_pairs(rng, ties), rng)
    likelihood = CovariatePairs(arrays, variants, N_ITEMS)

    def terms(point):
        log_tie = {1: 0.0, 2: point[N_ITEMS]} if ties else {1: 0.0}
        return davidson_terms(arrays, variant_values(variants, point), log_tie)

    point = rng.normal(size=likelihood.n_parameters)
    assert_consistent(likelihood, point, arrays.weights, terms, exact_diagonal=True)


@pytest.mark.parametrize("spread", [1, 500])
@pytest.mark.parametrize(("model", "ties"), [("luce", 0.0), ("davidson", 0.3)])
def test_pairs_equal_the_wrapper_even_at_wild_margins(model, ties, spread):
    rng = np.random.default_rng(4)
    arrays, variants = in_variants(random_pairs(rng, ties), rng)
    wrapped = Mapped(
        FAMILIES[model].likelihood(arrays, None), variants.score_map(N_ITEMS, int(ties > 0))
    )
    point = rng.normal(size=wrapped.n_parameters)
    point[-N_COVARIATES:] *= spread
    direct, slow = CovariatePairs(arrays, variants, N_ITEMS).expand(point), wrapped.expand(point)
    assert direct.value == pytest.approx(slow.value, rel=1e-12)
    np.testing.assert_allclose(direct.gradient, slow.gradient, atol=1e-10)
    groups = np.arange(N_ITEMS)
    np.testing.assert_allclose(direct.information(groups), slow.information(groups), atol=1e-10)


@pytest.mark.parametrize("residual_sd", [None, 0.7])
def test_features_have_the_derivatives_of_the_plain_likelihood(residual_sd):
    rng = np.random.default_rng(5)
    arrays = plain.random_arrays(6, ties=0.3)
    likelihood = FAMILIES["geometric"].likelihood(arrays, None)
    matrix = np.column_stack([rng.normal(size=(N_ITEMS, 2)), np.ones(N_ITEMS)])
    features = feature_map(
        plain_map(N_ITEMS), matrix.T[:2], residuals=bool(residual_sd), level=True
    )
    priors, partition = (
        (Ridge(ITEMS, residual_sd),) * bool(residual_sd),
        Partition(np.zeros(N_ITEMS, int)),
    )
    expand = Objective(likelihood, features, partition, True, priors=priors).expand

    def value(unknowns):
        residuals = unknowns[:-3] if residual_sd else np.zeros(N_ITEMS)
        terms = plain.geometric_terms(arrays, matrix @ unknowns[-3:] + residuals)
        return arrays.weights @ terms - residuals @ residuals / (2 * (residual_sd or 1) ** 2)

    point = rng.normal(size=features.size)
    found = expand(point)
    information = -plain.differences(lambda moved: expand(moved).gradient, point)
    assert found.value == pytest.approx(value(point), rel=1e-12)
    np.testing.assert_allclose(found.gradient, plain.differences(value, point), atol=1e-6)
    np.testing.assert_allclose(found.information(np.arange(N_ITEMS)), information, atol=1e-6)
    products = [found.product(unit) for unit in np.eye(len(point))]
    np.testing.assert_allclose(products, information, atol=1e-6)
