"""One pass through the rankings in order of time, which forecasts each period from its start.

It holds a normal over *variables*: a skill, a form, a coefficient. Each lives in a *slot*, and the
slots of one block keep their whole covariance. An *event* has rows, which are sums of variables:
one row for the margin of a pair, or one for each entry of a field.
"""

import numpy as np

from plackett.support.compiled import inlined, kernel, vector_kernel
from plackett.support.types import Floats, Ints

# The columns of `laws`, which has a row for each group of variables.
START, DRIFT, JUMP, BREAK_TIME, RATE = range(5)  # The first three are variances.
FLEETING = -1  # the slot of a variable that lasts for one event
_OPENS, _TIED, _TAIL = range(3)
_POINTS, _MASSES = np.polynomial.hermite_e.hermegauss(9)
_MASSES = _MASSES / _MASSES.sum()


@inlined
def _observe_pair(
    mean: float, variance: float, tied: bool, weight: float, delta: float
) -> tuple[float, float, float]:
    """The log of the outcome's chance, and its first and minus its second slope in the mean."""
    sd, total, first, second = np.sqrt(variance) + 1e-9, 1e-300, 0.0, 0.0
    for at in range(len(_POINTS)):
        root = np.exp(min(-(mean + sd * _POINTS[at]) / 2, 300.0))
        chance = (delta * root if tied else 1.0) / (1 + root * (root + delta))
        mass = _MASSES[at] * (chance if weight == 1 else chance**weight)
        total += mass
        first += mass * _POINTS[at]
        second += mass * _POINTS[at] ** 2
    first /= total
    left = min(max(second / total - first**2, 0.05), 1.0)
    return np.log(total), first / sd, (1 - left) / sd**2


@kernel
def _expand_field(
    etas: Floats, marks: Ints, weight: float, slopes: Floats, information: Floats
) -> float:
    """The geometric model, Σ η over the ranked less Σ log(exp Λ − 1) over the stages.

    At a low level it is Plackett-Luce, so this one likelihood serves every family.
    """
    size, value, hazard, reach, couple = len(etas), 0.0, 0.0, 0.0, 0.0
    fires, hazards = np.empty(size), np.empty(size)
    for entry in range(size - 1, -1, -1):
        odds = np.exp(min(max(etas[entry], -200.0), 200.0))
        hazard += np.log1p(odds)
        fires[entry], hazards[entry] = odds / (1 + odds), hazard
    for entry in range(size):
        if marks[entry] == _OPENS:
            someone = -np.expm1(-hazards[entry])
            value -= hazards[entry] + np.log(someone)
            reach, couple = reach + 1 / someone, couple + (1 - someone) / someone**2
        is_ranked = marks[entry] != _TAIL
        value += is_ranked * min(max(etas[entry], -200.0), 200.0)
        slopes[entry] = weight * (is_ranked - fires[entry] * reach)
        for other in range(entry, size):
            shared = -weight * couple * fires[entry] * fires[other]
            information[entry, other] = information[other, entry] = shared
        information[entry, entry] += weight * fires[entry] * (1 - fires[entry]) * reach
    return weight * value


@vector_kernel
def _eliminate(system: Floats, width: int) -> float:
    """[A | B] to [· | A⁻¹B] in its first `width` columns; returns log |det A|."""
    size, log_determinant = len(system), 0.0
    for pivot in range(size):
        best = pivot
        for row in range(pivot + 1, size):
            if abs(system[row, pivot]) > abs(system[best, pivot]):
                best = row
        divisor = system[best, pivot]
        log_determinant += np.log(abs(divisor))
        for column in range(pivot, width):
            value = system[best, column] / divisor
            system[best, column], system[pivot, column] = system[pivot, column], value
        for row in range(size):
            if row != pivot:
                factor = system[row, pivot]
                for column in range(pivot, width):
                    system[row, column] -= factor * system[pivot, column]
    return log_determinant


@vector_kernel
def _observe_field(
    means: Floats, spread: Floats, marks: Ints, weight: float, alpha: Floats, beta: Floats
) -> float:
    """As `_observe_pair`, by Laplace's method at the mode μ + Vα; `beta` gets (I + WV)⁻¹W."""
    size, value, log_determinant = len(marks), -np.inf, 0.0
    etas, slopes, step = np.empty(size), np.empty(size), np.zeros(size)
    information, system = np.empty((size, size)), np.empty((size, 2 * size + 1))
    alpha[:size], gain = 0.0, np.inf
    for _ in range(60):
        trial = 0.0
        for row in range(size):
            moved = 0.0
            for column in range(size):
                moved += spread[row, column] * alpha[column]
            etas[row], trial = means[row] + moved, trial - alpha[row] * moved / 2
        trial += _expand_field(etas, marks, weight, slopes, information)
        if not trial >= value - 1e-9:
            for row in range(size):
                step[row] /= 2
                alpha[row] -= step[row]
            continue
        value, is_last = trial, gain < 1e-3
        for row in range(size):
            for column in range(size):
                total = 1.0 * (row == column)
                for inner in range(size):
                    total += information[row, inner] * spread[column, inner]
                system[row, column], system[row, size + 1 + column] = (
                    total,
                    information[row, column],
                )
            system[row, size] = slopes[row] - alpha[row]
        log_determinant, gain = _eliminate(system, size + 1 + size * is_last), 0.0
        for row in range(size):
            for column in range(size):
                gain += system[row, size] * spread[row, column] * (slopes[column] - alpha[column])
                beta[row, column] = system[row, size + 1 + column] * is_last
        for row in range(size):
            step[row] = system[row, size]
            alpha[row] += step[row]
        if is_last:
            break
    return value - log_determinant / 2


@vector_kernel
def run_filter(
    periods: Ints,  # the first event of each, and then the count
    first_scored: int,
    times: Floats,
    weights: Floats,
    offsets: Ints,  # of each event's rows
    marks: Ints,  # of each row; a pair's is that of its second entry
    known: Floats,  # the part of each row's value that is no variable
    starts: Ints,  # of each row's terms
    variables: Ints,
    loadings: Floats,
    groups: Ints,  # of each variable
    slots: Ints,
    blocks: Ints,  # for each slot: its block's first slot and width, and its row in `covariance`
    laws: Floats,
    delta: float,  # a pair's tie weight; negative if the events are fields
    most: Ints,  # in one event: rows, terms, and slots in the blocks touched
    losses: Floats,
) -> None:
    mean, seen = np.zeros(len(blocks)), np.zeros(len(blocks))
    owners, places = np.full(len(blocks), -1), np.full(len(blocks), -1)
    covariance = np.zeros(blocks[-1, 2] + blocks[-1, 1])
    means, alpha = np.empty(most[0]), np.empty(most[0])
    spread, beta = np.empty((most[0], most[0])), np.empty((most[0], most[0]))
    kept, added, touched = np.empty(most[1]), np.empty(most[1]), np.empty(most[1], np.int64)
    reach, pulled = np.empty((most[0], most[2])), np.empty((most[0], most[2]))
    for turn in range(2 * (len(periods) - 1)):
        period, learns = turn // 2, turn % 2 == 1
        if not learns and period < first_scored:
            continue
        for event in range(periods[period], periods[period + 1]):
            top, size, time = offsets[event], offsets[event + 1] - offsets[event], times[event]
            first, last = starts[top], starts[top + size]

            # Age each variable to this time. A forecast leaves the state as it is.
            for term in range(first, last):
                variable = variables[term]
                slot, law = slots[variable], groups[variable]
                if slot == FLEETING or owners[slot] != variable:
                    keep, add = 0.0, laws[law, START]
                elif seen[slot] == time:
                    keep, add = 1.0, 0.0
                elif laws[law, RATE] > 0:
                    keep = np.exp(laws[law, RATE] * (seen[slot] - time))
                    add = laws[law, START] * (1 - keep**2)
                else:
                    shift = laws[law, BREAK_TIME]
                    breaks = np.floor(time - shift) - np.floor(seen[slot] - shift)
                    keep = 1.0
                    add = laws[law, DRIFT] * (time - seen[slot]) + laws[law, JUMP] * breaks
                if learns and slot != FLEETING:
                    head, width, row = blocks[slot, 0], blocks[slot, 1], blocks[slot, 2]
                    if keep != 1:
                        mean[slot] *= keep
                        for other in range(width):
                            covariance[row + other] *= keep
                            covariance[blocks[head + other, 2] + slot - head] *= keep
                    covariance[row + slot - head] += add
                    owners[slot], seen[slot], keep, add = variable, time, 1.0, 0.0
                kept[term - first], added[term - first] = keep * loadings[term], add

            # The normal over the rows.
            for one in range(size):
                means[one] = known[top + one]
                for two in range(one + 1):
                    spread[one, two] = 0.0
                for term in range(starts[top + one], starts[top + one + 1]):
                    slot, own = max(slots[variables[term]], 0), kept[term - first]
                    head, width, row = blocks[slot, 0], blocks[slot, 1], blocks[slot, 2]
                    means[one] += own * mean[slot]
                    for two in range(one + 1):
                        total = 0.0
                        for other in range(starts[top + two], starts[top + two + 1]):
                            place = slots[variables[other]] - head
                            if 0 <= place < width:
                                total += own * kept[other - first] * covariance[row + place]
                            if variables[other] == variables[term]:
                                total += added[term - first] * loadings[term] * loadings[other]
                        spread[one, two] += total
                for two in range(one):
                    spread[two, one] = spread[one, two]

            if delta >= 0:
                value, alpha[0], beta[0, 0] = _observe_pair(
                    means[0], max(spread[0, 0], 0.0), marks[top] == _TIED, weights[event], delta
                )
            else:
                value = _observe_field(
                    means, spread, marks[top : top + size], weights[event], alpha, beta
                )
            if not learns:
                losses[event] = -value
                continue

            # U, each slot's covariance with each row. Then add Uα, and take U β Uᵀ in each block.
            count = used = 0
            for one in range(size):
                for term in range(starts[top + one], starts[top + one + 1]):
                    slot = slots[variables[term]]
                    if slot == FLEETING:
                        continue
                    head, width, row = blocks[slot, 0], blocks[slot, 1], blocks[slot, 2]
                    if places[head] < 0:
                        places[head], touched[count] = used, head
                        for two in range(size):
                            for other in range(width):
                                reach[two, used + other] = 0.0
                        count, used = count + 1, used + width
                    at, loading = places[head], loadings[term]
                    for other in range(width):
                        reach[one, at + other] += loading * covariance[row + other]
            for one in range(size):
                for place in range(used):
                    pulled[one, place] = beta[one, 0] * reach[0, place]
                for two in range(1, size):
                    for place in range(used):
                        pulled[one, place] += beta[one, two] * reach[two, place]
            for number in range(count):
                head = touched[number]
                at, width, places[head] = places[head], blocks[head, 1], -1
                for place in range(width):
                    row = np.uint64(blocks[head + place, 2])
                    for one in range(size):
                        factor = reach[one, at + place]
                        mean[head + place] += factor * alpha[one]
                        for other in range(np.uint64(width)):
                            covariance[row + other] -= factor * pulled[one, np.uint64(at) + other]
