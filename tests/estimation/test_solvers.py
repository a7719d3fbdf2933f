import numpy as np
import pytest
from scipy.optimize import minimize

import plackett as pk
from plackett.estimation.solvers.minorisation import wins_of
from plackett.models.luce.likelihood import Luce
from tests.examples import chain, codes, column, drawn_orderings, labelled, simulated
from tests.models import plain


@pytest.mark.parametrize("prior", ["auto", "normal:0.7", "gamma:2,3"])
@pytest.mark.parametrize("seed", range(6))
def test_newton_and_mm_agree(prior, seed):
    data = labelled(plain.random_arrays(seed, count=2 + 4 * seed))
    newton, mm = (pk.fit(data, prior=prior, method=method) for method in ("ml", "mm"))
    assert newton.converged and mm.converged
    np.testing.assert_allclose(mm.scores, newton.scores, atol=1e-7)


@pytest.mark.parametrize("model", ["geometric", "geometric-reverse"])
@pytest.mark.parametrize("prior", ["auto", "normal:0.7", "beta:2,3"])
@pytest.mark.parametrize("seed", range(4))
def test_newton_and_em_agree(model, prior, seed):
    tails = 0.3 * (model == "geometric")
    arrays = plain.random_arrays(
        seed, count=3 + 6 * seed, ties=0.3, tails=tails, below=tails, first=0.3
    )
    newton, em = (
        pk.fit(labelled(arrays), model=model, prior=prior, method=m) for m in ("ml", "em")
    )
    assert newton.converged and em.converged
    np.testing.assert_allclose(column(em, "theta"), column(newton, "theta"), atol=1e-7)


def test_wins_count_the_stages_that_choose_an_item():
    arrays, expected = plain.random_arrays(0, ties=0.3, first=0.5), np.zeros(7)
    for ranking, weight in enumerate(arrays.weights):
        for bucket, _ in plain.stages(arrays, ranking):
            expected[bucket] += weight
    np.testing.assert_allclose(wins_of(arrays), expected)


@pytest.mark.parametrize(
    ("prior", "log_density"),
    [
        ("normal:0.5", lambda s: -((s - s.mean()) ** 2).sum() / 0.5),
        ("gamma:3,2", lambda s: (2 * s - 2 * np.exp(s)).sum()),
    ],
)
def test_a_prior_gives_the_mode_that_a_general_optimiser_finds(prior, log_density):
    arrays = plain.random_arrays(1, count=6)
    value = lambda s: arrays.weights @ plain.luce_terms(arrays, s)  # noqa: E731
    best = minimize(lambda s: -value(s) - log_density(s), np.zeros(7), jac="3-point", tol=1e-9).x
    fit = pk.fit(labelled(arrays), prior=prior)
    np.testing.assert_allclose(fit.scores, best - best.mean(), atol=1e-6)
    assert fit.log_likelihood == pytest.approx(value(fit.scores), abs=1e-9)


@pytest.mark.parametrize("length", [30, 700, 20_000])
def test_a_chain_converges_however_far_its_scores_span(length):
    fit = pk.fit(chain(length))
    assert fit.converged
    assert fit.scores[0] - fit.scores[-1] == pytest.approx((length - 1) * np.log(2), abs=1e-6)


def test_a_long_chain_of_triples_and_a_chain_on_a_clump_converge():
    rng = np.random.default_rng(0)
    windows = np.repeat(np.arange(3000)[:, None] + np.arange(3), 12, axis=0)
    triples = [*rng.permuted(windows, axis=1).tolist(), [0, 1], [1, 0], [3000, 3001], [3001, 3000]]
    clump = drawn_orderings(np.zeros(8000), 2, 160_000, rng)
    links = np.column_stack([np.arange(7999, 10_000), np.arange(8000, 10_001)])
    for rows in (triples, np.concatenate([clump, links, links, links[:, ::-1]])):
        data = pk.Rankings.from_orderings(rows)
        fit = pk.fit(data, prior="none")
        assert fit.converged
        assert np.abs(Luce(data._arrays).expand(fit.scores).gradient).max() < 1e-8
    assert fit.scores[8000] - fit.scores[10_000] == pytest.approx(2000 * np.log(2), abs=1e-6)


@pytest.mark.parametrize("factor", [1e-9, 1e12])
@pytest.mark.parametrize("ties", [0, 0.3])
@pytest.mark.parametrize("model", ["auto", "davidson"])
def test_the_unit_of_the_weights_changes_no_score(factor, ties, model):
    arrays = plain.random_arrays(0, count=60, ties=ties)
    scaled = pk.fit(labelled(arrays.reweighted(arrays.weights * factor)), model=model, prior="none")
    assert scaled.converged
    np.testing.assert_allclose(
        scaled.scores, pk.fit(labelled(arrays), model=model).scores, atol=1e-8
    )


def test_a_lopsided_record_is_found_exactly():
    fit = pk.fit(pk.Rankings.from_orderings([["a", "b"], ["b", "a"]], weights=[1e15, 1e-5]))
    assert fit.contrast("a", "b").estimate == pytest.approx(20 * np.log(10), abs=1e-7)


@pytest.mark.parametrize("method", ["ml", "mm", "spectral"])
def test_a_fit_that_is_cut_short_says_so(method):
    with pytest.warns(pk.PlackettWarning, match="did not converge"):
        fit = pk.fit(chain(30), method=method, max_iterations=1)
    assert not fit.converged and "not-converged" in codes(fit)


def test_any_number_of_threads_gives_the_same_table():
    data = simulated(300, 6, 80_000)
    assert pk.fit(data, threads=1).table().equals(pk.fit(data, threads=3).table())
