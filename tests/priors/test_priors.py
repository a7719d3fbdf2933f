"""What every prior of the registry must do, and what methods and shards accept."""

from dataclasses import fields

import numpy as np
import pytest

import plackett as pk
from plackett.distributed.opening import ACCEPTED
from plackett.estimation.options import METHODS, FitOptions
from plackett.priors.links import Links
from plackett.priors.normal import Ridge, WeakLevels
from plackett.priors.registry import PRIORS, PriorChoice
from plackett.rankings.graphs import Partition
from tests.models import plain

PARTITION = Partition(np.array([0, 1, 0, 0, 1]))
NAMED = [PriorChoice(name, (2.5, 1.5)[: len(k.numbers)]) for name, k in PRIORS.items() if k.make]
TERMS = [
    *(choice.prior(PARTITION) for choice in NAMED),
    Links(np.array([[0, 0, 1], [2, 3, 4]]), np.array([0.5, 0.25, 0.1])),
    WeakLevels(PARTITION, np.array([True, False])),
]


@pytest.mark.parametrize("prior", [*TERMS, Ridge("ties", 2, 0.3)], ids=lambda p: type(p).__name__)
def test_a_prior_has_its_derivatives(prior):
    point = np.random.default_rng(0).normal(size=5)
    here = prior.expand(point)
    information = -plain.differences(lambda moved: prior.expand(moved).gradient, point)
    slopes = plain.differences(lambda moved: prior.expand(moved).value, point)
    np.testing.assert_allclose(here.gradient, slopes, atol=1e-6)
    for found in (here.information(np.arange(5)), [here.product(unit) for unit in np.eye(5)]):
        np.testing.assert_allclose(found, information, atol=1e-6)
    np.testing.assert_allclose(here.diagonal, np.diag(information), atol=1e-6)
    if prior.block is None:
        assert prior.sees_level == (prior.expand(point + 1).value != pytest.approx(here.value))


@pytest.mark.parametrize("choice", [c for c in NAMED if c.name != "learn"], ids=str)
def test_newton_and_minorising_find_the_same_mode(choice):
    has_level = not choice.suits(has_level=False)
    data = pk.Rankings.from_orderings(
        [["a", "b", "c"], ["a", "c", "b"], *[[{"b", "c"}]] * has_level]
    )
    newton, other = (
        pk.fit(data, prior=str(choice), method=method)
        for method in ("ml", "em" if has_level else "mm")
    )
    assert newton.converged and other.converged and newton.prior == str(choice)
    np.testing.assert_allclose(other.scores, newton.scores, atol=1e-6)


def test_an_option_that_a_table_does_not_list_is_refused():
    options = {field.name for field in fields(FitOptions)}
    assert set(METHODS["ml"]) == options - {"threads"}
    assert all(set(table) <= options for table in (ACCEPTED, *METHODS.values()))
    assert FitOptions(bound=2, ties="half").first_refused({"ties": None}) == "--bound"
    assert FitOptions(ties="half").first_refused({"ties": ("drop",)}) == "--ties half"
    assert FitOptions(ties="half", threads=1).first_refused({"ties": None}) is None
