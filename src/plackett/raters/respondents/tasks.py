"""What each task says about its rater's scores, averaged over what is known of them.

A task of s items involves only their differences, so its cost does not depend on how many items
there are. The mean curvature comes from gradients alone, by Stein's identity
E[∇ℓ zᵀ] = E[∇²ℓ] L for scores m + L z; so any family's likelihood will do.
"""

from dataclasses import dataclass, replace
from functools import cache

import numpy as np
from scipy.linalg import helmert
from scipy.special import logsumexp, ndtri

from plackett.models.family import Family
from plackett.models.protocol import Likelihood
from plackett.rankings.arrays import RankingArrays
from plackett.support.threads import in_threads
from plackett.support.types import Floats, Ints

_ENTRIES_AT_ONCE = 50_000
_JITTER = 1e-9


@cache
def normal_points(dimension: int, count: int) -> Floats:
    """Evenly spread points and their negatives, whose covariance is exactly the identity."""
    from scipy.stats import qmc

    half = ndtri(qmc.Sobol(dimension, seed=0).random(count // 2))
    if dimension == 1:
        half = ndtri((np.arange(count // 2)[:, None] + 0.5) / count)
    values, vectors = np.linalg.eigh(half.T @ half / len(half))
    half = half @ (vectors / np.sqrt(values)) @ vectors.T
    return np.vstack([half, -half])


def by_entry(
    family: Family, rankings: RankingArrays, copies: int, tie_sizes: tuple[int, ...]
) -> Likelihood:
    """The likelihood of so many copies of fully listed rankings, with a score for each entry."""
    arrays = rankings.take(np.tile(np.arange(len(rankings)), copies))
    size = len(arrays.entries)
    own = replace(arrays, n_items=size, entries=np.arange(size), weights=np.ones(len(arrays)))
    return family.likelihood(own, tie_sizes)


@dataclass(frozen=True, eq=False)
class Evidence:
    """Each task's mean derivatives."""

    gradients: Floats  # (tasks, s)
    curvatures: Floats  # (tasks, s, s)
    tie_gradients: Floats  # (tasks, tie weights)
    tie_curvatures: Floats
    log_chances: Floats  # of the answer, averaged over the scores


@dataclass(frozen=True, eq=False)
class Tasks:
    """Some tasks of one size."""

    numbers: Ints  # among all tasks
    slots: Ints  # (tasks, s): where each entry's score lies in the raters' flat vectors
    cells: Ints  # (tasks, s, s): the same for their flat matrices
    basis: Floats  # (dimensions, s): the directions that the likelihood sees
    points: Floats  # (batches, points in one, dimensions)
    likelihood: Likelihood  # of one batch

    @classmethod
    def of(
        cls,
        family: Family,
        rankings: RankingArrays,
        tie_sizes: tuple[int, ...],
        *places: Ints,
    ) -> "Tasks":
        size = rankings.longest
        basis = np.eye(size) if family.has_level else helmert(size)
        count = max(16, 2 ** int(np.ceil(np.log2(5 * len(basis)))))
        fitting = 2 ** int(np.log2(max(_ENTRIES_AT_ONCE // len(rankings.entries), 1)))
        copies = min(count, fitting)
        points = normal_points(len(basis), count).reshape(-1, copies, len(basis))
        numbers, slots, cells = places
        likelihood = by_entry(family, rankings, copies, tie_sizes)
        return cls(numbers, slots, cells, basis, points, likelihood)

    def evidence(self, means: Floats, covariances: Floats, log_ties: Floats) -> Evidence:
        basis, (count, size) = self.basis, self.slots.shape
        inner = basis @ covariances[self.cells] @ basis.T
        root = np.linalg.cholesky(inner + _JITTER * np.eye(len(basis)))
        centre, spread = means[self.slots].ravel(), (basis.T @ root).reshape(count * size, -1)

        def work(points: Floats) -> tuple[Floats, Floats, Floats]:
            scores = centre + points @ spread.T
            terms = self.likelihood.by_ranking(np.append(scores, log_ties))
            slopes = (np.ones(len(points) * count) @ terms.sparse)[: scores.size]
            ties = terms.sparse[:, scores.size :].toarray() if len(log_ties) else np.empty(0)
            return terms.log_probabilities, slopes, ties

        points = self.points.reshape(-1, len(basis))
        logs, slopes, ties = map(np.array, zip(*in_threads(work, self.points), strict=True))
        logs, slopes = logs.reshape(len(points), count), slopes.reshape(len(points), -1)
        ties = ties.reshape(len(points), count, len(log_ties))
        moments = (slopes.T @ points).reshape(count, size, -1) / len(points)
        curvatures = -moments @ np.linalg.inv(root) @ basis
        return Evidence(
            slopes.mean(axis=0).reshape(count, size),
            (curvatures + curvatures.mT) / 2,
            ties.mean(axis=0),
            (ties**2).mean(axis=0),
            logsumexp(logs, axis=0) - np.log(len(points)),
        )
