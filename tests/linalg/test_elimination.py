"""Sparse elimination and solves in blocks, against dense algebra."""

import numpy as np
import pytest
from scipy.sparse import csr_array, eye_array, triu
from scipy.sparse.csgraph import connected_components

from plackett.linalg import elimination
from plackett.linalg.blocks import in_blocks, solved_together
from plackett.linalg.dense import UnresolvedError
from plackett.linalg.elimination import Elimination
from plackett.rankings.graphs import Partition

SIZE = 330


def information(kind):
    """Two components: a clump too dense to eliminate, with a fringe; and a chain."""
    rng = np.random.default_rng(0)
    clump = [rng.permutation(120)[:4] for _ in range(4000)]
    fringe = [[item, *rng.permutation(item)[:3]] for item in range(120, 300)]
    signs, rows = [1, 1, -1, -1] if kind == "teams" else [1, -1, 0, 0], np.zeros((4209, SIZE))
    for row, members in zip(rows, clump + fringe, strict=False):
        row[members] = signs
    rows[4180:, 300:] = np.diff(np.eye(30), axis=0)
    matrix = rows.T * rng.lognormal(size=len(rows)) @ rows
    return matrix, np.zeros(SIZE) if kind == "flat" else rng.uniform(0.1, 1, SIZE)


def eliminated(matrix, totals):
    weights = csr_array(np.diag(np.diag(matrix)) - matrix)
    return Elimination.of(weights, totals, Partition(connected_components(weights)[1]))


@pytest.mark.parametrize("has_large_core", [False, True])
@pytest.mark.parametrize("kind", ["flat", "prior", "teams"])
def test_solves_and_variances_equal_dense_ones(kind, has_large_core, monkeypatch):
    if has_large_core:
        for name in ("MOST_DENSE_CORE", "_MOST_SIGNED_CORE", "_WORK_PER_WEIGHT", "_LEAST_WORK"):
            monkeypatch.setattr(elimination, name, 0)
    matrix, totals = information(kind)
    # The default cut-off can take a flat direction's rounding for curvature.
    found, inverse = eliminated(matrix, totals), np.linalg.pinv(matrix + np.diag(totals), 1e-12)
    assert 50 < len(found.core) < 200 and (found.schur is not None) == has_large_core
    one, other = (each[::7] for each in triu(csr_array(matrix), 1).nonzero())
    gaps = eye_array(SIZE, format="csr")[one] - eye_array(SIZE, format="csr")[other]
    right = gaps[::20].toarray().T
    solved = in_blocks(lambda block: found.solve(block, 1e-10), right)
    np.testing.assert_allclose(gaps @ solved, gaps @ inverse @ right, atol=1e-8)
    root = in_blocks(found.lift, np.eye(SIZE))
    np.testing.assert_allclose(in_blocks(found.lower, np.eye(SIZE)), root.T, atol=1e-12)
    covariance = root @ root.T if has_large_core else inverse
    np.testing.assert_allclose(found.variances(gaps), (gaps * (gaps @ covariance)).sum(axis=1))


def test_a_matrix_that_is_not_definite_is_refused():
    with pytest.raises(UnresolvedError):
        eliminated(np.array([[-1.0, 1.0], [1.0, -1.0]]), np.full(2, 0.5))


def test_columns_solved_together_may_repeat_or_be_zero():
    rng = np.random.default_rng(0)
    half, right = rng.normal(size=(60, 80)), rng.normal(size=(60, 3))
    matrix, right = half @ half.T, right[:, [0, 1, 1, 2, 0]] * [1, 1, 1, 1e-9, 0]
    solution = solved_together(lambda block: matrix @ block, right, 1e-9, 200)
    np.testing.assert_allclose(solution, np.linalg.solve(matrix, right), rtol=1e-5)
    assert solved_together(lambda block: matrix @ block, right, 1e-9, 2) is None
