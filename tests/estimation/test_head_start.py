import numpy as np
import pytest

import plackett as pk
from plackett.estimation.head_start import head_start
from plackett.estimation.solvers.newton import newton
from tests.examples import labelled
from tests.models import plain


@pytest.mark.parametrize("model", ["geometric", "geometric-reverse"])
@pytest.mark.parametrize("prior", ["none", "beta:2,3", "beta:1,1"])
@pytest.mark.parametrize("seed", range(3))
def test_it_saves_steps_and_leaves_the_maximum_unchanged(model, prior, seed):
    tails = 0.3 * (model == "geometric")
    arrays = plain.random_arrays(seed, count=60, ties=0.4, tails=tails, below=0)
    estimate = pk.fit(labelled(arrays), model=model, prior=prior)._estimate
    cold = newton(estimate.objective, estimate.objective.start())
    assert cold.converged and estimate.solution.iterations < cold.iterations
    np.testing.assert_allclose(estimate.solution.unknowns, cold.unknowns, atol=1e-9)


def test_it_reaches_the_mode_of_the_golf_season_by_itself(shared):
    objective = pk.fit(pk.read(shared / "data/golf-2021.csv"), prior="beta:2,2")._estimate.objective
    cold = newton(objective, objective.start())
    np.testing.assert_allclose(head_start(objective), cold.unknowns, atol=1e-8)


def test_a_theta_that_rounds_to_one_does_not_spoil_the_start():
    orderings = [list("abcdef"), list("fedcba"), [set("abcdef")]]
    data = pk.Rankings.from_orderings(orderings, weights=[1e-9, 1e-9, 1e9])
    objective = pk.fit(data, model="geometric")._estimate.objective
    np.testing.assert_array_equal(head_start(objective), objective.start())
