from itertools import combinations

import numpy as np
import pytest
from scipy.optimize import linprog
from scipy.sparse.csgraph import connected_components

from plackett.models import existence
from plackett.models.existence import reach_of
from plackett.rankings.graphs import components
from tests.models import plain


def has_geometric_maximum(arrays):
    """No direction but zero makes each chosen bucket at least as likely as every other subset."""
    rows = []
    for ranking in range(len(arrays)):
        for bucket, remaining in plain.stages(arrays, ranking):
            for size in range(1, len(remaining) + 1):
                for subset in combinations(remaining, size):
                    row = np.zeros(arrays.n_items)
                    row[list(subset)] += 1
                    row[bucket] -= 1
                    rows.append(row)
    rows = np.array(rows)
    best = linprog(rows.sum(axis=0), rows, np.zeros(len(rows)), bounds=(-1, 1))
    return best.fun > -1e-9 and np.linalg.matrix_rank(rows) == arrays.n_items


def test_the_geometric_test_agrees_with_a_linear_programme():
    verdicts = []
    for seed in range(400):
        arrays = plain.random_arrays(seed, n_items=4, count=2 + seed % 4, ties=0.3, first=0.4)
        verdicts.append(reach_of(arrays, grounded=True).is_whole)
        assert verdicts[-1] == has_geometric_maximum(arrays), seed
    assert 50 < sum(verdicts) < 350


def same_groups(one, other):
    return ((one[:, None] == one) == (other[:, None] == other)).all()


@pytest.mark.parametrize("block", [8000, 1])
def test_groups_are_those_of_the_graph_of_all_pairs(block, monkeypatch):
    monkeypatch.setattr(existence, "_MOST_BLOCK", block)
    for seed in range(300):
        arrays = plain.random_arrays(
            seed, n_items=6, count=1 + seed % 4, ties=0.15 * (seed % 2), below=0.6, first=0.3
        )
        beats = np.zeros((6, 6))
        for ranking in range(len(arrays)):
            for bucket, remaining in plain.stages(arrays, ranking):
                beats[np.ix_(bucket, remaining)] = 1
        expected = connected_components(beats, connection="strong")[1]
        reach = reach_of(arrays)
        assert same_groups(reach.groups, expected), seed
        across = beats * (expected[:, None] != expected)
        unbeaten = [not across[:, expected == group].any() for group in expected]
        winless = [not across[expected == group].any() for group in expected]
        assert [end.tolist() for end in reach.ends()] == [unbeaten, winless], seed
        seen = components(arrays) >= 0
        assert same_groups(components(arrays)[seen], connected_components(beats)[1][seen]), seed
