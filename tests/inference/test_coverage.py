"""The quick form of the coverage study."""

import pytest

from benchmarks.coverage_study import CASES, LEAST, MOST, coverage_of

# With 12 scores a run, the error of simulation is about 0.5 points.
RUNS = 200


@pytest.mark.parametrize(
    "name",
    ["luce", "geometric", "geometric-reverse", "davidson", "near ties", "breaking", "raters"],
)
def test_intervals_cover(name):
    found = coverage_of(CASES[name], RUNS)
    assert LEAST <= found.scores <= MOST
    assert found.ranks >= LEAST


def test_bootstrap_intervals_cover():
    assert LEAST <= coverage_of(CASES["bootstrap"], 100).scores <= MOST


def test_plain_errors_fail_for_dependent_raters():
    assert coverage_of(CASES["raters ignored"], 50).scores < 0.85
