"""Random rankings under Davidson's model.

A stage first tries rejection: pick d with weight δ_d (Σx)^d / d!, draw d items in proportion to
x = exp(s/d), and keep them if they differ. With trees of sums that costs O(log k) an item. Where
it keeps failing, as for a tie of most of the field, the stage is drawn from symmetric polynomials.
Both ways have the stage's exact law.
"""

import math

import numpy as np

from plackett.rankings.arrays import OPENS, TAIL, TIED
from plackett.support.compiled import kernel
from plackett.support.types import Floats, Ints

_SPARE_TRIES = 8


@kernel
def _plant(trees: Floats, scores: Floats, marks: Ints, sizes: Ints) -> None:
    """Leaf k + i holds item i's x, relative to the best that remains; node n sums 2n and 2n + 1."""
    k, best = len(scores), -np.inf
    for i in range(k):
        if marks[i] == TAIL:
            best = max(best, scores[i])
    for slot in range(len(sizes)):
        for i in range(k):
            trees[slot, k + i] = np.exp((scores[i] - best) / sizes[slot]) if marks[i] == TAIL else 0
        for node in range(k - 1, 0, -1):
            trees[slot, node] = trees[slot, 2 * node] + trees[slot, 2 * node + 1]


@kernel
def _pick(log_odds: Floats, count: int, uniform: float) -> int:
    largest, total = -np.inf, 0.0
    for slot in range(count):
        largest = max(largest, log_odds[slot])
    for slot in range(count):
        total += np.exp(log_odds[slot] - largest)
    left = uniform * total
    for slot in range(count - 1):
        left -= np.exp(log_odds[slot] - largest)
        if left < 0:
            return slot
    return count - 1


@kernel
def _log_polynomials(scores: Floats, left: Ints, d: int) -> Floats:
    """log e_m(exp(s/d) over left[p:]), for each p and each m up to d."""
    table = np.full((len(left) + 1, d + 1), -np.inf)
    table[:, 0] = 0.0
    for p in range(len(left) - 1, -1, -1):
        for m in range(1, min(d, len(left) - p) + 1):
            table[p, m] = np.logaddexp(table[p + 1, m], scores[left[p]] / d + table[p + 1, m - 1])
    return table


@kernel
def _draw_directly(
    scores: Floats,
    marks: Ints,
    sizes: Ints,
    log_weights: Floats,
    bucket: Ints,
    rng: np.random.Generator,
) -> int:
    left = np.nonzero(marks == TAIL)[0]
    log_odds = np.empty(len(sizes))
    for slot in range(len(sizes)):
        log_odds[slot] = log_weights[slot] + _log_polynomials(scores, left, sizes[slot])[0, -1]
    d = sizes[_pick(log_odds, len(sizes), rng.random())]
    table, wanted = _log_polynomials(scores, left, d), d
    for p in range(len(left)):
        if wanted and rng.random() >= np.exp(table[p + 1, wanted] - table[p, wanted]):
            wanted -= 1
            bucket[wanted] = left[p]
    return d


@kernel
def draw_stages(
    offsets: Ints,
    scores: Floats,
    sizes: Ints,
    log_weights: Floats,
    tops: Ints,
    replay: bool,
    rng: np.random.Generator,
    places: Floats,
) -> int:
    """P(B) ∝ δ_|B| exp(mean score over B), until `tops` entries of each ranking are placed.

    `scores` and `places` have a value for each entry; a place is the number of entries above it,
    and is left as it was for the tail. A `replay` may not tie all that remain. `sizes` starts at 1.
    Returns the steps spent beyond one try a stage.
    """
    longest, extra = 1, 0
    for ranking in range(len(tops)):
        longest = max(longest, offsets[ranking + 1] - offsets[ranking])
    trees, log_odds = np.empty((len(sizes), 2 * longest)), np.empty(len(sizes))
    every_mark, bucket = np.empty(longest, np.uint8), np.empty(sizes[-1], np.int64)
    for ranking in range(len(tops)):
        first, k = offsets[ranking], offsets[ranking + 1] - offsets[ranking]
        own, marks, placed = scores[first : first + k], every_mark[:k], 0
        marks[:] = TAIL  # OPENS once placed, and TIED while in a bucket on trial.
        while placed < min(k, tops[ranking]):
            if placed == 0 or trees[0, 1] < 1e-200:
                _plant(trees, own, marks, sizes)
            count = 0
            while count < len(sizes) and sizes[count] <= k - placed - replay:
                d = sizes[count]
                log_odds[count] = (
                    log_weights[count] + d * np.log(trees[count, 1]) - math.lgamma(d + 1)
                )
                count += 1
            for _ in range(_SPARE_TRIES + k - placed):
                slot = _pick(log_odds, count, rng.random())
                d, found = sizes[slot], 0
                while found < d:
                    node, left = 1, rng.random() * trees[slot, 1]
                    while node < k:
                        node *= 2
                        if left >= trees[slot, node]:
                            left -= trees[slot, node]
                            node += 1
                    if marks[node - k] != TAIL:
                        break
                    marks[node - k], bucket[found] = TIED, node - k
                    found += 1
                if found == d:
                    break
                extra += count + found
                for member in range(found):
                    marks[bucket[member]] = TAIL
            else:
                d = _draw_directly(own, marks, sizes[:count], log_weights, bucket, rng)
                extra += (k - placed) * (sizes[:count].sum() + d)
            for member in range(d):
                item = bucket[member]
                marks[item], places[first + item] = OPENS, placed
                for slot in range(count):
                    node = k + item
                    trees[slot, node] = 0.0
                    while node > 1:
                        node //= 2
                        trees[slot, node] = trees[slot, 2 * node] + trees[slot, 2 * node + 1]
            placed += d
    return extra
