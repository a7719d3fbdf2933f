import numpy as np
import pytest

from plackett.priors.chains import Chains, Motion

MOTIONS = [
    Motion(0.8, 0.5),
    Motion(0.8, 1e-12),
    Motion(1.2, 0.3, jump=0.6, break_time=0.4, form_sd=0.5, form_time=0.7),
    Motion(1.2, form_sd=0.5),
]
OWNERS = np.array([0, 0, 0, 0, 1, 2, 2, 2])
TIMES = np.array([0.0, 0.1, 1.0, 2.5, 0.7, 0.2, 0.2 + 1e-9, 3.0])
CURVATURES = np.array([0.3, 0.0, 2.0, 0.7, 1.1, 40.0, 0.2, 0.5])


def prior(motion, owners, times):
    """The covariance of the scores, from its definition."""
    births = np.array([TIMES[OWNERS == owner][0] for owner in owners])  # noqa: SIM300
    earlier = np.minimum.outer(times, times)
    breaks = np.floor(earlier - motion.break_time) - np.floor(births - motion.break_time)
    skill = motion.initial_sd**2 + motion.drift**2 * (earlier - births) + motion.jump**2 * breaks
    form = motion.form_sd**2 * np.exp(-abs(times[:, None] - times) / motion.form_time)
    return (skill + form) * (owners[:, None] == owners)


def roots(chains):
    """From the steps to the states, and to the scores."""
    states = np.transpose([chains.states(unit) for unit in np.eye(chains.size)])
    return states, states.reshape(-1, len(chains), chains.size).sum(axis=0)


@pytest.mark.parametrize("motion", MOTIONS)
def test_steps_make_the_prior_and_slopes_are_their_transpose(motion):
    chains = Chains(motion, OWNERS, TIMES)
    states, scores = roots(chains)
    np.testing.assert_allclose(scores @ scores.T, prior(motion, OWNERS, TIMES), atol=1e-12)
    np.testing.assert_allclose([chains.slopes(u) for u in np.eye(chains.size)], states, atol=1e-14)


@pytest.mark.parametrize("motion", MOTIONS)
def test_the_smoother_is_a_dense_inverse(motion):
    chains = Chains(motion, OWNERS, TIMES)
    _, scores = roots(chains)
    inverse = np.linalg.inv(np.eye(chains.size) + scores.T * CURVATURES @ scores)
    smoother = chains.given(CURVATURES)
    np.testing.assert_allclose(
        [smoother.solve(u) for u in np.eye(chains.size)], inverse, atol=1e-12
    )
    np.testing.assert_allclose(smoother.variances(), np.diag(scores @ inverse @ scores.T))


@pytest.mark.parametrize("motion", MOTIONS)
@pytest.mark.parametrize("time", [0.7, 1.0, 1.9, 7.0])
def test_a_score_between_or_after_nodes_is_that_of_the_process(motion, time):
    chains, owners, times = Chains(motion, OWNERS, TIMES), np.arange(3), np.full(3, time)
    whole = prior(motion, np.append(OWNERS, owners), np.append(TIMES, times))
    (states, scores), (rows, own) = roots(chains), chains.reader(owners, times)
    read = rows @ states
    np.testing.assert_allclose(read @ scores.T, whole[8:, :8], atol=1e-12)
    np.testing.assert_allclose(read @ read.T + np.diag(own), whole[8:, 8:], atol=1e-12)
    posterior = np.linalg.solve(np.eye(11) + whole * np.append(CURVATURES, np.zeros(3)), whole)
    found = chains.variances_at(CURVATURES, owners, times)
    np.testing.assert_allclose(found, np.diag(posterior)[8:])
