"""A-optimal sets: swap items between sets to lower the trace of the information's pseudo-inverse.

A swap keeps every degree, and changes the information by a term of rank two. So, with the
covariance M and its square at hand, a swap is judged in O(k²) and carried out in O(n²). Swaps
that raise the trace are accepted at a falling temperature, which is what finds block designs.
"""

from dataclasses import replace

import numpy as np

from plackett.planning.graph.information import Information
from plackett.planning.graph.laplacian import Laplacian
from plackett.rankings.arrays import RankingArrays
from plackett.support.compiled import vector_kernel
from plackett.support.progress import progress
from plackett.support.types import Floats, Ints

MOST_SWAPPED_ITEMS = 1000

_STAGES = 40
_TRIALS_PER_ENTRY = 600  # in each stage
_MOST_TRIALS = 100_000
_STAGE_WORK = 5e7  # multiplications
_SWEEPS_TO_ANNEAL = 30  # with work for fewer accepted swaps an entry, only descent pays
_HOTTEST, _COLDEST = 0.2, 0.002  # in units of the cost of one repeated pair
_ROUNDING = 1e-10


@vector_kernel
def _anneal(
    offsets: Ints,
    owners: Ints,
    weights: Floats,
    entries: Ints,
    inverse: Floats,
    square: Floats,
    trials: Ints,
    allowances: Floats,
    room: float,
    work: float,
) -> None:
    """Try swaps until the trials or the work run out, or the trace has fallen by `room`.

    Swapping a of set S with b of set T adds −(d vᵀ + v dᵀ), where d = e_b − e_a and v is the edge
    weight on the rest of S, less that on the rest of T, less (w_S − w_T)/2 on a and on b. With
    U = [d v] and K = (UᵀMU − [[0, 1], [1, 0]])⁻¹, M becomes M − MU K UᵀM.
    """
    n = len(inverse)
    items, values = np.empty(2 * n, np.int64), np.empty(2 * n)
    md, mv, sd, sv = np.empty(n), np.empty(n), np.empty(n), np.empty(n)
    for trial in range(len(allowances)):
        if work <= 0 or room <= 0:
            return
        first, second = trials[trial, 0], trials[trial, 1]
        a, b, count, clash = entries[first], entries[second], 0, False
        shift = (weights[owners[second]] - weights[owners[first]]) / 2
        for moved, sign, arriving in ((first, 1.0, b), (second, -1.0, a)):
            start, stop = offsets[owners[moved]], offsets[owners[moved] + 1]
            edge = sign * weights[owners[moved]] / (stop - start - 1)
            for entry in range(start, stop):
                items[count], values[count] = entries[entry], shift if entry == moved else edge
                clash |= entries[entry] == arriving
                count += 1
        work -= count if clash else 4 * count * count
        if clash:
            continue
        m_dv = m_vv = s_dv = s_vv = 0.0
        for i in range(count):
            m_dv += values[i] * (inverse[b, items[i]] - inverse[a, items[i]])
            s_dv += values[i] * (square[b, items[i]] - square[a, items[i]])
            for j in range(count):
                m_vv += values[i] * values[j] * inverse[items[i], items[j]]
                s_vv += values[i] * values[j] * square[items[i], items[j]]
        m_dd = inverse[a, a] + inverse[b, b] - 2 * inverse[a, b]
        s_dd = square[a, a] + square[b, b] - 2 * square[a, b]
        # The ratio of the new determinant to the old: 0 if the swap would disconnect the graph.
        ratio = (1 - m_dv) ** 2 - m_dd * m_vv
        if ratio < 1e-3:
            continue
        k_dd, k_dv, k_vv = -m_vv / ratio, (m_dv - 1) / ratio, -m_dd / ratio
        change = -(k_dd * s_dd + 2 * k_dv * s_dv + k_vv * s_vv)
        if change >= allowances[trial]:
            continue
        entries[first], entries[second] = b, a
        room, work = room + change, work - 2 * n * n
        for j in range(n):
            md[j], sd[j] = inverse[b, j] - inverse[a, j], square[b, j] - square[a, j]
            mv[j] = sv[j] = 0.0
        for i in range(count):
            for j in range(n):
                mv[j] += values[i] * inverse[items[i], j]
                sv[j] += values[i] * square[items[i], j]
        for i in range(n):
            p, q = k_dd * md[i] + k_dv * mv[i], k_dv * md[i] + k_vv * mv[i]
            x, y = sd[i] - p * s_dd - q * s_dv, sv[i] - p * s_dv - q * s_vv
            r, t = k_dd * x + k_dv * y, k_dv * x + k_vv * y
            for j in range(n):
                inverse[i, j] -= p * md[j] + q * mv[j]
                square[i, j] -= p * sd[j] + q * sv[j] + r * md[j] + t * mv[j]


def improved(sets: RankingArrays, rng: np.random.Generator) -> RankingArrays:
    """The best sets met on the way from these, which are connected and weighted by information."""
    n, count, owners = sets.n_items, len(sets.entries), sets.owners()
    total = float(sets.weights @ sets.sizes)
    least = (n - 1) ** 2 / total * (1 + _ROUNDING)  # that of a balanced incomplete block design
    edge, eigenvalue = float(Laplacian.of(sets).edges.mean()), total / (n - 1)
    temperatures = 4 * edge**2 / eigenvalue**3 * np.geomspace(_HOTTEST, _COLDEST, _STAGES)
    work = _STAGE_WORK
    if _STAGES * work / (2 * n * n) < _SWEEPS_TO_ANNEAL * count:
        temperatures, work = np.zeros(_STAGES // 10), 10 * work
    n_trials = min(_TRIALS_PER_ENTRY * count, _MOST_TRIALS)
    entries, best, lowest = sets.entries.copy(), sets, np.inf
    with progress("Swapping items", len(temperatures) + 1) as advance:
        for temperature in [*temperatures, 0.0, None]:
            # Inverting afresh at each stage keeps rounding errors from building up.
            current = replace(sets, entries=entries.copy())
            inverse = Information.of_graph(Laplacian.of(current)).covariance()
            trace = float(np.trace(inverse))
            if trace < lowest:
                best, lowest = current, trace
            if temperature is None or trace <= least:
                break
            _anneal(
                sets.offsets,
                owners,
                sets.weights,
                entries,
                np.ascontiguousarray(inverse),
                inverse @ inverse,
                rng.integers(count, size=(n_trials, 2)),
                temperature * rng.standard_exponential(n_trials) - _ROUNDING * trace / count,
                trace - least,
                work,
            )
            advance()
    return best
