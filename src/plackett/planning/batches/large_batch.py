"""The next sets where a dense covariance is too large, or too slow to keep up to date.

A score's uncertainty is split into its own part, 1 / its information, and a part that it shares
with its neighbourhood, which a few random solves sketch. The solves are repeated after each round
of sets, and rounds double in length, so a weak link draws sets only until it is mended.
"""

from typing import Any, TypeAlias

import numpy as np

from plackett.planning.batches.study import Study
from plackett.support.compiled import kernel
from plackett.support.progress import progress
from plackett.support.types import Floats, Ints

Gaps: TypeAlias = Any  # one number, or an array of them

_ROUNDS = 8
_PROBES = 8
_CANDIDATES = 12  # for each place in a set
_CANDIDATES_AFTER_A_REPEAT = 96  # the search goes on while its best is a set already asked
_ANYONE_EVERY = 4  # so many candidates apart, one comes from all items, however well known
_LONGEST_QUEUE = 1 << 22
_FREE_GAP = 2.0


@kernel
def closeness(gap: Gaps) -> Gaps:
    """The worth of a comparison across a gap in scores: 4p(1 − p), of the gap beyond the first 2.

    The plain 4p(1 − p) would match items by their estimated scores. On thin data that groups them
    by their errors, which then persist: in simulation it did worse than random sets. So only
    outcomes that are nearly certain are avoided.
    """
    return np.cosh(np.minimum(np.maximum(np.abs(gap) - _FREE_GAP, 0.0), 30.0) / 2) ** -2.0


@kernel
def _choose(
    sets: Ints,
    queue: Ints,
    everyone: Ints,
    table: Floats,
    edge: float,
    keys: Ints,
    asked: Ints,
) -> None:
    """Fill each place with the candidate of highest ω dᵀGd / (1 + ω dᵀΣd).

    An item's row of `table` is its score, importance w, own variance v and sketch y. Then
    G ≈ diag(w v²) + Y Yᵀ and Σ ≈ diag(v). `asked` counts the sets so far by a hash of their keys.
    """
    size, holder, sums, turn = sets.shape[1], np.full(len(table), -1), np.empty(table.shape[1]), 0
    for row in range(len(sets)):
        sums[:], key = 0.0, 0  # of the members' scores, w v², v and y
        for held in range(size):
            best, most, seen, repeats, share = 0, -1.0, 0, 0, 1 / max(held, 1)
            while seen < (_CANDIDATES_AFTER_A_REPEAT if repeats else _CANDIDATES):
                turn += 1
                if turn % _ANYONE_EVERY:
                    item = queue[turn % len(queue)]
                else:
                    item = everyone[turn // _ANYONE_EVERY % len(everyone)]
                if holder[item] == row:
                    continue
                seen += 1
                gain = table[item, 1] * table[item, 2] ** 2 + sums[1] * share**2
                for probe in range(3, len(sums)):
                    gain += (table[item, probe] - sums[probe] * share) ** 2
                weight = edge * (size - 1)
                if held:
                    weight = edge * held * closeness(table[item, 0] - sums[0] * share)
                gain *= weight / (1 + weight * (table[item, 2] + sums[2] * share**2))
                times = asked[(key ^ keys[item]) % len(asked)] if held == size - 1 else 0
                gain /= (1.0 + times) ** 2
                if gain > most:
                    best, most, repeats = item, gain, times
            sets[row, held], holder[best], key = best, row, key ^ keys[best]
            for column in range(len(sums)):
                sums[column] += table[best, column] * (table[best, 2] ** 2 if column == 1 else 1.0)
        asked[key % len(asked)] += 1
        for item in sets[row]:
            gap = table[item, 0] - (sums[0] - table[item, 0]) / (size - 1)
            weight = edge * (size - 1) * closeness(gap)
            weight /= 1 + weight * (sums[2] - table[item, 2]) / (size - 1) ** 2
            left = 1 / (1 + weight * table[item, 2])
            for column in range(2, len(sums)):
                table[item, column] *= left


def _queue(needs: Floats, precisions: Floats, supply: float, length: int, start: float) -> Ints:
    """Items in proportion to their share of the supply of information, poured in as water.

    Σ need / precision is least where each precision that grows ends in proportion to √need.
    """
    roots = np.sqrt(needs)
    order = np.argsort(precisions / roots)
    levels = (supply + np.cumsum(precisions[order])) / np.cumsum(roots[order])
    shares = (levels.min() * roots - precisions).clip(min=0)
    shares[order[0]] += supply * 1e-9  # Rounding can lose a small supply beside huge weights.
    ends = np.cumsum(shares)
    return np.searchsorted(ends, (start + np.arange(length)) / length * ends[-1])


def sketched_sets(
    study: Study, joining: Ints, count: int, edge: float, rng: np.random.Generator
) -> Ints:
    n, (done, size) = len(study.scores), joining.shape
    sets = np.vstack([joining, np.empty((count - done, size), np.int64)])
    keys, asked = rng.integers(2**62, size=n), np.zeros(16 * count + 1, np.int32)
    stops = done + np.unique(np.ceil((count - done) * 0.5 ** np.arange(_ROUNDS))).astype(int)
    with progress("Choosing sets", len(stops)) as advance:
        for stop in stops:
            information = study.information_after(sets[:done], prior=True)
            variances = 1 / information.diagonal
            probes = (2.0 * rng.integers(2, size=(_PROBES, n)) - 1) * np.sqrt(study.importance)
            sketch = np.array([information.solve(probe) - variances * probe for probe in probes])
            sketch /= np.sqrt(_PROBES)
            needs = study.importance + (sketch**2).sum(axis=0) / variances**2
            entries = (stop - done) * size
            length = min(_CANDIDATES * entries, _LONGEST_QUEUE)
            supply = entries * edge * (size - 1)
            at = study.available
            queue = at[_queue(needs[at], information.diagonal[at], supply, length, rng.random())]
            table = np.column_stack([study.scores, study.importance, variances, *sketch])
            everyone = rng.permutation(at)
            _choose(sets[done:stop], rng.permutation(queue), everyone, table, edge, keys, asked)
            done = stop
            advance()
    return sets
