"""Kernels of Davidson's model for rankings of any length.

A stage draws a size d, then a subset of that size with chance proportional to the product of its
x = exp(s/d). Such a subset can be drawn by walking down the ranking: with m members still to find,
entry p is taken with chance

    q[p, (d, m)] = x_p e_{m-1}(entries after p) / e_m(p and the entries after it)

where e is the elementary symmetric polynomial. The chance does not depend on where the stage
began, so one walk serves every stage, and all that it carries lies between 0 and 1. A *state* is a
pair (d, m); states lie side by side, by d and then by m. `sizes` starts with 1.
"""

import numpy as np

from plackett.support.compiled import inlined, kernel, vector_kernel
from plackett.support.types import Bools, Floats, Ints

# An item this far below the best of those remaining changes no sum, and a floor avoids 0 / 0.
_LEAST_EXPONENT = -690.0


@inlined
def _log_product(values: Floats) -> float:
    total, product = 0.0, 1.0
    for value in values:
        product *= value
        if product > 1e200:
            total += np.log(product)
            product = 1.0
    return total + np.log(product)


@kernel
def tabulate(
    offsets: Ints,
    begins: Bools,
    scores: Floats,
    sizes: Ints,
    log_weights: Floats,
    chances: Floats,
    shares: Floats,
    log_norms: Floats,
) -> None:
    """q = x / (x + r_m) and r_m ← (r_m + x)(1 − q_{m−1}), for the ratios r_m = e_m / e_{m−1}.

    `scores` has a value for each entry. Where a stage begins, `log_norms` gets log Σ_d δ_d e_d and
    `shares` the chance of each size. The ratios are kept relative to the best score so far.
    """
    ratios = np.empty(chances.shape[1])
    for ranking in range(len(offsets) - 1):
        ratios[:] = 0.0
        best = scores[offsets[ranking + 1] - 1]
        for p in range(offsets[ranking + 1] - 1, offsets[ranking] - 1, -1):
            rise = max(scores[p] - best, 0.0)
            best = max(best, scores[p])
            base, largest = 0, -np.inf
            for slot in range(len(sizes)):
                d = sizes[slot]
                shrink = np.exp(-rise / d) if rise > 0 else 1.0
                x = 1.0 if rise > 0 else np.exp(max((scores[p] - best) / d, _LEAST_EXPONENT))
                passed = 1.0
                for state in range(base, base + d):
                    ratio = ratios[state] * shrink
                    inverse = 1.0 / (ratio + x)
                    chances[p, state] = x * inverse
                    ratios[state] = (ratio + x) * passed
                    passed = ratio * inverse
                if begins[p]:
                    shares[p, slot] = log_weights[slot] + _log_product(ratios[base : base + d])
                    largest = max(largest, shares[p, slot])
                base += d
            if begins[p]:
                total = 0.0
                for slot in range(len(sizes)):
                    shares[p, slot] = np.exp(shares[p, slot] - largest)
                    total += shares[p, slot]
                for slot in range(len(sizes)):
                    shares[p, slot] /= total
                log_norms[p] = best + largest + np.log(total)


@inlined
def _walk(rows: Floats, row: int, steps: Floats) -> float:
    """Move a row of masses past one entry, and return the credit that the entry gets from it."""
    credit = 0.0
    for state in range(steps.shape[1]):
        credit += rows[row, state] * steps[0, state]
    for state in range(steps.shape[1]):
        rows[row, state] = (
            rows[row, state] * steps[1, state] + rows[row, state + 1] * steps[2, state]
        )
    return credit


@inlined
def _set_steps(steps: Floats, chances: Floats, p: int, credits: Floats, links: Floats) -> None:
    """For each state: the credit given, the part that stays, and the part that comes from above."""
    width = len(credits)
    for state in range(width):
        steps[0, state] = chances[p, state] * credits[state]
        steps[1, state] = 1.0 - chances[p, state]
    for state in range(width - 1):
        steps[2, state] = chances[p, state + 1] * links[state]


@inlined
def _compress(rows: Floats, width: int) -> None:
    """Reflect the rows into the first `width` of them, which leaves rowsᵀ rows as it was."""
    count = len(rows)
    mirror, sums = np.empty(count), np.empty(width)
    for column in range(width):
        square = 0.0
        for row in range(column, count):
            mirror[row] = rows[row, column]
            square += mirror[row] ** 2
        if square < 1e-200:
            continue
        norm = np.sqrt(square)
        scale = 1.0 / (square + norm * abs(mirror[column]))
        mirror[column] += norm if mirror[column] > 0 else -norm
        sums[:] = 0.0
        for row in range(column, count):
            for state in range(column, width):
                sums[state] += mirror[row] * rows[row, state]
        for row in range(column, count):
            for state in range(column, width):
                rows[row, state] -= scale * mirror[row] * sums[state]


@vector_kernel
def moments(
    offsets: Ints,
    begins: Bools,
    chances: Floats,
    shares: Floats,
    tops: Ints,
    credits: Floats,
    links: Floats,
    means: Floats,
    variances: Floats,
    weights: Floats,
    groups: Ints,
    dense: Floats,
) -> None:
    """Σ_stages E t_p and Σ_stages var t_p, where t_p is 1/d if a stage takes entry p in a set of d.

    If `groups` (one for each entry) is not empty, w Σ_stages cov(t_a, t_p) for each a before p is
    added to `dense`. Squared means need each stage's own masses; as they enter only through
    rowsᵀ rows, twice as many rows as states are enough for any number of stages.
    """
    width = len(credits)
    longest = 0
    for ranking in range(len(offsets) - 1):
        longest = max(longest, offsets[ranking + 1] - offsets[ranking])
    steps = np.zeros((3, width))
    total = np.zeros((1, width + 1))
    stages = np.zeros((min(2 * width, longest), width + 1))
    earlier = np.zeros((longest if len(groups) else 0, width + 1))
    for ranking in range(len(offsets) - 1):
        first, count = offsets[ranking], 0
        total[:] = 0.0
        for p in range(first, offsets[ranking + 1]):
            if begins[p]:
                if count == len(stages):
                    _compress(stages, width)
                    count = width
                for state in range(width):
                    stages[count, state] = 0.0
                for slot in range(len(tops)):
                    stages[count, tops[slot]] = shares[p, slot]
                    total[0, tops[slot]] += shares[p, slot]
                count += 1
            _set_steps(steps, chances, p, credits, links)
            variance, own = 0.0, p - first
            for state in range(width):
                variance += total[0, state] * steps[0, state] * credits[state]
            if len(groups):
                for row in range(own):
                    covariance = _walk(earlier, row, steps)
                    dense[groups[p], groups[first + row]] += weights[ranking] * covariance
                for state in range(width):
                    earlier[own, state] = total[0, state + 1] * steps[2, state] * credits[state]
            means[p] = _walk(total, 0, steps)
            for row in range(count):
                mean = _walk(stages, row, steps)
                variance -= mean * mean
                if len(groups):
                    for state in range(width):
                        earlier[own, state] -= mean * stages[row, state]
            variances[p] = max(variance, 0.0)


@vector_kernel
def covariances(
    offsets: Ints,
    begins: Bools,
    chances: Floats,
    shares: Floats,
    tops: Ints,
    credits: Floats,
    links: Floats,
    weights: Floats,
    direction: Floats,
    tie_direction: Floats,
    out: Floats,
    tie_out: Floats,
) -> None:
    """w Σ_stages cov(t_p, u) and w Σ_stages cov([size is d], u), for u = Σ_p t_p v_p + v_d.

    `direction` has v for each entry. The walk up finds what each state still expects to add to u;
    the walk down carries each state's mass, and that mass times the part of u − E u already seen.
    """
    width = len(credits)
    longest = 0
    for ranking in range(len(offsets) - 1):
        longest = max(longest, offsets[ranking + 1] - offsets[ranking])
    # Column c + 1 is for state c, so that column c holds the state below it.
    ahead = np.zeros((longest + 1, width + 1))
    goes_on = np.zeros(width)
    for state in range(width - 1):
        goes_on[state + 1] = links[state]
    mass, seen = np.zeros(width), np.zeros(width)
    mass_taken, seen_taken = np.zeros(width + 1), np.zeros(width + 1)
    for ranking in range(len(offsets) - 1):
        first, size = offsets[ranking], offsets[ranking + 1] - offsets[ranking]
        for state in range(width):
            ahead[size, state + 1] = mass[state] = seen[state] = 0.0
        for own in range(size - 1, -1, -1):
            p, v = first + own, direction[first + own]
            for state in range(width):
                passed = ahead[own + 1, state + 1]
                taken = v * credits[state] + goes_on[state] * ahead[own + 1, state]
                ahead[own, state + 1] = passed + chances[p, state] * (taken - passed)
        for own in range(size):
            p, v = first + own, direction[first + own]
            if begins[p]:
                mean = 0.0
                for slot in range(len(tops)):
                    mean += shares[p, slot] * (tie_direction[slot] + ahead[own, tops[slot] + 1])
                for slot in range(len(tops)):
                    share, top = weights[ranking] * shares[p, slot], tops[slot]
                    mass[top] += share
                    seen[top] += share * (tie_direction[slot] - mean)
                    tie_out[slot] += share * (tie_direction[slot] + ahead[own, top + 1] - mean)
            covariance = 0.0
            for state in range(width):
                chance = chances[p, state]
                mass_taken[state] = moved = mass[state] * chance
                seen_taken[state] = known = seen[state] * chance + moved * v * credits[state]
                rest = goes_on[state] * ahead[own + 1, state]
                covariance += credits[state] * (known + moved * rest)
            for state in range(width):
                stays = 1.0 - chances[p, state]
                mass[state] = mass[state] * stays + mass_taken[state + 1] * links[state]
                seen[state] = seen[state] * stays + seen_taken[state + 1] * links[state]
            out[p] = covariance
