"""What to compare next: join the components, then take the sets that most lower the error.

With covariance Σ, importance W and G = Σ W Σ, measuring a contrast d with information ω lowers the
weighted sum of variances by ω dᵀGd / (1 + ω dᵀΣd). A set grows one item at a time, each being the
best by that measure as a contrast with the mean of those before it.
"""

from collections import Counter, deque

import numpy as np
from scipy.linalg.blas import dgemm

from plackett.planning.accuracy import information_at_equal_scores
from plackett.planning.batches.large_batch import closeness, sketched_sets
from plackett.planning.batches.study import Study
from plackett.planning.budget import least_that
from plackett.planning.designs.assignment import fewest_connecting
from plackett.planning.graph.information import MOST_DENSE_ITEMS
from plackett.support.progress import progress
from plackett.support.types import Floats, Ints

_MOST_DENSE_WORK = 3e9
_WORK_PER_ENTRY = 100_000  # what the interpreter spends on an entry, in the same units
_MOST_PENDING = 96


def next_sets(study: Study, size: int, count: int, rng: np.random.Generator) -> Ints:
    """A row for each set, the most useful first."""
    n = len(study.scores)
    joining = joining_sets(study, size, rng)[:count]
    if len(joining) == count:
        return joining
    edge = study.worth * float(information_at_equal_scores(size)) / (size - 1)
    work = (count - len(joining)) * size * (n * n + _WORK_PER_ENTRY)
    dense = n <= MOST_DENSE_ITEMS and work <= _MOST_DENSE_WORK
    return (_exact_sets if dense else sketched_sets)(study, joining, count, edge, rng)


def fewest_joining(study: Study, size: int) -> int:
    return fewest_connecting(int(study.groups.max()) + 1, size)


def fewest_conceivable(study: Study, size: int, target: float) -> int:
    """A floor on the sets that a target needs, were all information free to move between items."""
    importance, n = study.importance, len(study.scores)
    needed = ((1 - 1 / n) * np.sqrt(importance).sum() / target) ** 2 / importance.sum()
    each = size * study.worth * float(information_at_equal_scores(size))
    return max(fewest_joining(study, size), int((needed - study.precisions.sum()) / each))


def sets_for_target(
    study: Study, size: int, target: float, most: int, rng: np.random.Generator
) -> Ints | None:
    """The shortest batch whose predicted error meets the target; None if `most` sets do not."""
    least = fewest_conceivable(study, size, target)
    count = min(most, least + least // 2)
    while least <= most:
        sets = next_sets(study, size, count, rng)
        if study.rmse_after(sets) <= target:
            break
        least, count = count + 1, min(most, 2 * count + 16)
    else:
        return None
    fewest = fewest_joining(study, size)
    spare = least_that(
        lambda spare: study.rmse_after(sets[: count - spare]) > target, 0, count - fewest
    )
    return sets[: fewest if spare is None else count - spare + 1]


def joining_sets(study: Study, size: int, rng: np.random.Generator) -> Ints:
    """The fewest sets that join all components, through the best-known item of each."""
    shuffled = rng.permutation(len(study.scores))
    items = shuffled[np.lexsort((-study.precisions[shuffled], study.groups[shuffled]))]
    groups = study.groups[items]
    envoys = items[1:][np.diff(groups) > 0].tolist()
    joined, sets = deque(items[groups == 0].tolist()), []
    for start in range(0, len(envoys), size - 1):
        members = envoys[start : start + size - 1]
        hosts = [joined.popleft() for _ in range(min(size - len(members), len(joined)))]
        joined.extend(members + hosts)
        members += hosts
        if len(members) < size:
            members += items[~np.isin(items, members)][: size - len(members)].tolist()
        sets.append(members)
    return np.array(sets, np.int64).reshape(-1, size)


def _exact_sets(
    study: Study, joining: Ints, count: int, edge: float, rng: np.random.Generator
) -> Ints:
    n, size, scores = len(study.scores), joining.shape[1], study.scores
    start = study.information_after(joining, prior=True).covariance()
    weighted = start * np.sqrt(study.importance)
    covariance, gains = _Downdated(start), _Downdated(weighted @ weighted.T)
    asked = _Asked(n, rng)
    sets = joining.tolist()
    with progress("Choosing sets", count - len(sets)) as advance:
        while len(sets) < count:
            # The jitter settles ties, which would otherwise all go to the first items.
            jitter = 1 + 1e-6 * rng.random(n)
            alone = gains.diagonal / (1 + edge * (size - 1) * covariance.diagonal)
            members = [int(np.argmax(alone * jitter))]
            rows, sums = np.empty((3, size, n)), np.zeros((3, n))
            for held in range(1, size + 1):
                last = members[-1]
                edges = edge * closeness(scores - scores[last])
                rows[:, held - 1] = gains.row(last), covariance.row(last), edges
                if held == size:
                    break
                sums += rows[:, held - 1]
                gain, variance = (
                    matrix.diagonal - 2 * total / held + total[members].sum() / held**2
                    for matrix, total in ((gains, sums[0]), (covariance, sums[1]))
                )
                worth = jitter * sums[2] * gain.clip(min=0) / (1 + sums[2] * variance.clip(min=0))
                if held == size - 1:
                    asked.discount(members, worth)
                worth[members] = -1
                members.append(int(np.argmax(worth)))
            asked.add(members)
            _absorb(covariance, gains, members, *rows)
            sets.append(members)
            advance()
    return np.array(sets)


class _Downdated:
    """A symmetric matrix that loses terms of low rank. Many at once cost little more than one."""

    def __init__(self, matrix: Floats) -> None:
        self.matrix, self.diagonal = matrix, matrix.diagonal().copy()
        self.pending, self.count = np.empty((2, _MOST_PENDING, len(matrix))), 0

    def row(self, item: int) -> Floats:
        left, right = self.pending[:, : self.count]
        return self.matrix[item] - left[:, item] @ right

    def subtract(self, left: Floats, right: Floats) -> None:
        """Take away leftᵀ right."""
        self.diagonal -= np.einsum("ki,ki->i", left, right)
        if self.count + len(left) <= _MOST_PENDING:
            self.pending[:, self.count : self.count + len(left)] = left, right
            self.count += len(left)
            return
        left, right = np.concatenate([self.pending[:, : self.count], [left, right]], axis=1)
        self.matrix = dgemm(-1, left.T, right.T, 1, self.matrix.T, trans_b=1, overwrite_c=1).T
        self.count = 0


class _Asked:
    """The batch's sets so far. One that was asked t times is worth 1/(1 + t)² as much."""

    def __init__(self, n_items: int, rng: np.random.Generator) -> None:
        self.keys = rng.integers(2**48, size=n_items)  # A set is known by the sum of its keys.
        self.completions: dict[int, Counter[int]] = {}

    def add(self, members: list[int]) -> None:
        keys = self.keys[members]
        for member, others in zip(members, (keys.sum() - keys).tolist(), strict=True):
            self.completions.setdefault(others, Counter())[member] += 1

    def discount(self, members: list[int], worth: Floats) -> None:
        """Lower the worth of each item that would complete a set already asked."""
        times = self.completions.get(int(self.keys[members].sum()))
        if times:
            worth[list(times)] /= (1.0 + np.array(list(times.values()))) ** 2


def _absorb(
    covariance: _Downdated,
    gains: _Downdated,
    members: list[int],
    gain_rows: Floats,
    rows: Floats,
    edge_rows: Floats,
) -> None:
    """Add a clique's Laplacian A to the information, given its members' rows.

    With C = Σ[:, S] and K = (I + A Σ[S, S])⁻¹ A, Σ loses C K Cᵀ, and G follows.
    """
    edges = edge_rows[:, members]
    added = np.diag(edges.sum(axis=1)) - edges
    moved = np.linalg.solve(np.eye(len(members)) + added @ rows[:, members], added) @ rows
    half = gain_rows - gain_rows[:, members] @ moved / 2
    covariance.subtract(rows, moved)
    gains.subtract(np.vstack([moved, half]), np.vstack([half, moved]))
