"""Graphs with known spectra, and the Laplacian written out pair by pair."""

from itertools import combinations

import numpy as np

from plackett.rankings.arrays import RankingArrays, offsets_of


def arrays_of(n_items, sets):
    return RankingArrays.strict(n_items, offsets_of([len(s) for s in sets]), np.concatenate(sets))


def chain(n_items, size=2):
    return np.arange(n_items - size + 1)[:, None] + np.arange(size)


def regular(n_items, size, degree, seed=0):
    rng = np.random.default_rng(seed)
    return np.concatenate([rng.permutation(n_items) for _ in range(degree)]).reshape(-1, size)


def plain_laplacian(n_items, sets, weights=None):
    matrix = np.zeros((n_items, n_items))
    for members, weight in zip(
        sets, np.ones(len(sets)) if weights is None else weights, strict=True
    ):
        for pair in combinations(members, 2):
            matrix[np.ix_(pair, pair)] += weight / (len(members) - 1) * np.array([[1, -1], [-1, 1]])
    return matrix


def plain_trace(n_items, sets):
    eigenvalues = np.linalg.eigvalsh(plain_laplacian(n_items, sets))
    return (1 / eigenvalues[1:]).sum() if eigenvalues[1] > 1e-9 else np.inf
