"""The quick form of the coverage study."""

import pytest

from benchmarks.coverage_study import AWKWARD, CASES, USUAL, coverage_of

# With 12 scores a run, the error of simulation is about 0.5 points.
RUNS = 200
LEAST, MOST = USUAL


@pytest.mark.parametrize(
    "name",
    ["luce", "geometric", "geometric-reverse", "davidson", "near ties", "breaking", "raters"],
)
def test_intervals_cover(name):
    found = coverage_of(CASES[name], RUNS)
    assert LEAST <= found.scores <= MOST
    assert found.ranks >= LEAST


@pytest.mark.parametrize("name", ["5 raters", "unequal raters", "survey of mean 1", "halved ties"])
def test_intervals_cover_on_awkward_data(name):
    assert AWKWARD[0] <= coverage_of(CASES[name], RUNS).scores <= AWKWARD[1]


def test_bootstrap_intervals_cover():
    assert LEAST <= coverage_of(CASES["bootstrap"], 100).scores <= MOST


def test_plain_errors_fail_for_dependent_raters():
    assert coverage_of(CASES["raters ignored"], 50).scores < 0.85
