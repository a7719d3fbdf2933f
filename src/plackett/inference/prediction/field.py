"""Who wins, who shares first place and where each finishes.

`draws` hold the family's own parameters for the items of one field, with a row for each draw. What
cannot be had exactly is simulated from a fixed seed, with the field in a fixed order.
"""

from dataclasses import dataclass

import numpy as np
from scipy.special import expit, softmax

from plackett.inference.prediction.expected_ranks import (
    ranks_from_pairs,
    simulated_ranks,
    sum_over_rivals,
)
from plackett.inference.prediction.replays import Finishes, simulate_finishes
from plackett.inference.prediction.small_fields import exact_prediction
from plackett.models.family import Family, LogTie
from plackett.support.types import Floats

_MOST_SUBSET_STEPS = 10_000_000  # 3^k for each draw, so one field of up to 14 items
_MOST_PAIRS = 100_000_000
_MOST_TRIALS, _LEAST_TRIALS = 100_000, 20
_SIMULATED_ENTRIES = 20_000_000
_SEED = 0


@dataclass(frozen=True, eq=False)
class Prediction:
    win: Floats  # a tie for first is replayed among those tied
    win_outright: Floats
    share_first: Floats
    expected_rank: Floats
    tie_for_first: float


def predict_field(family: Family, draws: Floats, log_tie: LogTie) -> Prediction:
    """The mean over the draws, which may also be one vector."""
    draws = np.atleast_2d(np.asarray(draws, np.float64))
    k, family = draws.shape[1], family.in_field(draws.shape[1], log_tie)
    order = np.lexsort([draws[0], family.sign * draws.mean(axis=0)])
    draws, back = draws[:, order], np.argsort(order)  # The weakest item comes first.
    is_small = k <= 3 or (k < 20 and len(draws) * 3**k <= _MOST_SUBSET_STEPS)
    exact = exact_prediction(family, draws, log_tie) if is_small and family.takes_ties else None
    win, outright, shared, ranks, tie = exact or _predict_large_field(family, draws, log_tie)
    return Prediction(win[back], outright[back], shared[back], ranks[back], tie)


def _trials(cost_of_one: float, family: Family, draws: Floats, log_tie: LogTie) -> int:
    cost_of_one = max(cost_of_one, family.drawing_cost(draws[0], log_tie))
    return int(np.clip(_SIMULATED_ENTRIES / cost_of_one, _LEAST_TRIALS, _MOST_TRIALS))


def _rising(totals: Floats, weights: Floats, values: Floats) -> Floats:
    """The rising function of the sorted values that is nearest to totals / weights.

    It takes noise out of a simulation, and gives equal items equal results.
    """
    from scipy.optimize import isotonic_regression

    _, groups = np.unique(values, return_inverse=True)
    totals, weights = (np.asarray(np.bincount(groups, x), np.float64) for x in (totals, weights))
    seen = np.flatnonzero(weights)
    if len(seen) == 0:
        return np.full(len(values), 0.5)
    fitted = isotonic_regression(totals[seen] / weights[seen], weights=weights[seen]).x
    return np.interp(groups, seen, fitted)


def _ranks(family: Family, draws: Floats, log_tie: LogTie) -> Floats:
    k = draws.shape[1]
    if family.pairs_ignore_others and (len(draws) == 1 or draws.size * k / 2 <= _MOST_PAIRS):
        return ranks_from_pairs(family, draws)
    trials = _trials(k * (3 + len(log_tie) / 2), family, draws, log_tie)
    ranks = simulated_ranks(family, draws, log_tie, trials, np.random.default_rng(_SEED))
    return -_rising(-ranks, np.ones(k), family.sign * draws[0]) if len(draws) == 1 else ranks


def _finishes(family: Family, draws: Floats, log_tie: LogTie) -> Finishes:
    trials = _trials(draws.shape[1] * (1 + len(log_tie) / 4), family, draws, log_tie)
    return simulate_finishes(family, draws, log_tie, trials, np.random.default_rng(_SEED))


def _chance_in_a_tie(family: Family, draws: Floats, log_tie: LogTie) -> Floats:
    """Each item's chance of winning the replays, given that it is tied for first."""
    k, scores = draws.shape[1], family.sign * draws[0]
    if family.ties_only_two(k, log_tie):
        roots = softmax(scores / 2)
        won = sum_over_rivals(lambda own, rival: expit(own - rival) * roots, scores) - roots / 2
        return np.divide(won, 1 - roots, out=np.ones(k), where=roots < 1)
    seen = _finishes(family, draws, log_tie)
    if len(draws) == 1:
        return _rising(seen.won_tie, seen.tied, scores)
    return np.divide(seen.won_tie, seen.tied, out=np.full(k, 0.5), where=seen.tied > 0)


def _predict_large_field(
    family: Family, draws: Floats, log_tie: LogTie
) -> tuple[Floats, Floats, Floats, Floats, float]:
    """Only the chance of winning a tie that one is in comes from simulation, where that can be."""
    ranks, first = _ranks(family, draws, log_tie), family.first_bucket(draws, log_tie)
    if first is None:
        seen = _finishes(family, draws, log_tie)
        tie = float(seen.won_tie.sum())
        return seen.alone + seen.won_tie, seen.alone, seen.alone + seen.tied, ranks, tie
    alone, shared = first
    if not family.takes_ties:
        return alone, alone, alone, ranks, 0.0
    if family.has_tie_weights:  # The sums over ties round, so equal items might differ.
        shared = _rising(shared, np.ones(len(shared)), draws[0])
    tied, rates = np.maximum(shared - alone, 0.0), _chance_in_a_tie(family, draws, log_tie)
    tie = max(1.0 - float(alone.sum()), 0.0)
    return alone + _with_total(tied * rates.clip(0, 1), tie, tied), alone, shared, ranks, tie


def _with_total(parts: Floats, total: float, most: Floats) -> Floats:
    """The parts moved towards 0, or towards their most, until they have this total."""
    if parts.sum() > total:
        return parts * total / parts.sum()
    room = most - parts
    return parts + room * min((total - parts.sum()) / max(room.sum(), 1e-300), 1.0)
