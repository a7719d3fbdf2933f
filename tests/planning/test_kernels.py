"""The kernels that order the slots and that choose from a sketch, each against a plain twin."""

from collections import Counter
from itertools import count

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy.optimize import minimize
from scipy.special import expit

from plackett.planning.batches import large_batch
from plackett.planning.designs.slots import _halve, _matching, _piles


def plain_piles(counts, size):
    names, piles, shared = count(), [], []
    for times in counts:
        for _ in range(times // size):
            piles += [next(names)] * size
        if rest := times % size:
            fits = shared and len(shared) + rest <= size
            shared = shared + shared[:1] * rest if fits else [next(names)] * rest
            piles += shared[:1] * rest
    return piles


def plain_halves(piles):
    """Colour the graph that joins each edge to its neighbour in its row and in its pile."""
    waiting, mates, sides = {}, {}, {}
    for edge, pile in enumerate(piles):
        if pile in waiting:
            mates[edge] = waiting.pop(pile)
            mates[mates[edge]] = edge
        else:
            waiting[pile] = edge
    for start in range(len(piles)):
        stack = [(start, 0)]
        while stack:
            edge, side = stack.pop()
            if edge not in sides:
                sides[edge] = side
                stack += [(edge ^ 1, 1 - side), (mates[edge], 1 - side)]
    return sorted(sides, key=lambda edge: (edge // 2, sides[edge]))


@given(st.lists(st.integers(1, 20), min_size=1, max_size=12), st.integers(2, 7))
def test_piles(counts, size):
    piles = _piles(np.array(counts), size)
    assert piles.tolist() == plain_piles(counts, size)
    assert np.bincount(piles).max() <= size


@given(st.permutations([0, 0, 1, 1, 1, 1, 2, 2, 2, 2, 2, 2, 3, 3]))
def test_halves(piles):
    piles = np.array(piles)
    order = _halve(piles)
    assert order.tolist() == plain_halves(piles.tolist())
    assert sorted(piles[order[::2]]) == sorted(piles[order[1::2]])


def plain_matching(ends, starts, rng):
    """The same walks, each kept as a path whose loops are cut out as they close."""
    columns = {}
    for row in starts:
        holders, path = {ends[held, column]: held for held, column in columns.items()}, []
        while row is not None:
            rows = [visited for visited, _ in path]
            path = path[: rows.index(row)] if row in rows else path
            path.append((row, int(rng.random() * ends.shape[1])))
            row = holders.get(ends[path[-1]])
        columns |= dict(path)
    return [columns[row] for row in range(len(ends))]


@given(st.integers(1, 30), st.sampled_from([3, 5]), st.integers(0, 100))
def test_matching(n_rows, degree, seed):
    rng = np.random.default_rng(seed)
    ends = rng.permutation(np.arange(n_rows * degree) // degree).reshape(n_rows, degree)
    starts = rng.permutation(n_rows)
    columns = _matching(ends, starts, np.random.default_rng(seed))
    assert columns.tolist() == plain_matching(ends, starts, np.random.default_rng(seed))
    assert sorted(ends[np.arange(n_rows), columns]) == list(range(n_rows))


def plain_closeness(gap):
    chance = expit(max(abs(gap) - 2, 0))
    return 4 * chance * (1 - chance)


def plain_choice(n_sets, size, queue, everyone, table, edge):
    """The same candidates, judged with the matrices written out."""
    scores, importance, variances = table[:, :3].T.copy()
    sketch, asked, sets = table[:, 3:].copy(), Counter(), []
    every = large_batch._ANYONE_EVERY
    offers = (
        queue[turn % len(queue)] if turn % every else everyone[turn // every % len(everyone)]
        for turn in count(1)
    )

    def judged(item, members):
        contrast = np.eye(len(table))[item]
        contrast[members] = -1 / max(len(members), 1)
        gains = np.diag(importance * variances**2) + sketch @ sketch.T
        weight = edge * (size - 1)
        if members:
            weight = edge * len(members) * plain_closeness(contrast @ scores)
        times = asked[frozenset([item, *members])]
        worth = weight * (contrast @ gains @ contrast) / (1 + weight * contrast**2 @ variances)
        return worth / (1 + times) ** 2, times, item

    for _ in range(n_sets):
        members = []
        while len(members) < size:
            seen, wanted = [], large_batch._CANDIDATES
            while len(seen) < wanted:
                if (item := next(offers)) not in members:
                    seen.append(judged(item, members))
                    _, repeats, best = max(seen)
                    wanted = large_batch._CANDIDATES
                    wanted = large_batch._CANDIDATES_AFTER_A_REPEAT if repeats else wanted
            members.append(best)
        asked[frozenset(members)] += 1
        sets.append(members)
        before = variances.copy()
        for item in members:
            rest = [other for other in members if other != item]
            noise = 1 / (edge * len(rest) * plain_closeness(scores[item] - scores[rest].mean()))
            variances[item] = 1 / (1 / before[item] + 1 / (noise + before[rest].mean() / len(rest)))
            sketch[item] *= variances[item] / before[item]
    return sets, np.column_stack([variances, sketch])


@pytest.mark.parametrize(("n_items", "size"), [(5, 2), (6, 3), (30, 4)])
def test_choosing_from_a_sketch(n_items, size):
    rng = np.random.default_rng(0)
    table = np.column_stack(
        [rng.normal(0, 2, n_items), *rng.uniform(0.2, 1, (2, n_items)), *rng.random((3, n_items))]
    )
    queue, everyone = rng.integers(n_items, size=50), rng.permutation(n_items)
    expected, left = plain_choice(25, size, queue, everyone, table, 0.2)
    sets, keys = np.empty((25, size), np.int64), rng.integers(2**62, size=n_items)
    large_batch._choose(sets, queue, everyone, table, 0.2, keys, np.zeros(1_000_003, np.int32))
    assert [sorted(members) for members in sets.tolist()] == list(map(sorted, expected))
    assert_allclose(table[:, 2:], left, rtol=1e-9)


def test_the_queue_shares_out_information_as_an_optimiser_does():
    needs, precisions = np.array([1, 4, 1, 0.1]), np.array([1, 2, 30, 0.5])
    best = minimize(
        lambda added: (needs / (precisions + added)).sum(),
        np.full(4, 2.5),
        bounds=[(0, None)] * 4,
        constraints={"type": "eq", "fun": lambda added: added.sum() - 10},
        tol=1e-12,
    ).x
    queue = large_batch._queue(needs, precisions, 10, 10_000, 0.5)
    assert_allclose(np.bincount(queue, minlength=4) / 1000, best, atol=0.002)
