"""Who wins, who shares first place and where each finishes; and the chance of a given order.

Parameters are the model's own for the items of one field: the score, or η with its level.
What cannot be had exactly is simulated from a fixed seed, with the field in a fixed order.
"""

from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np
from scipy.special import expit, log_expit, logsumexp, softmax

from plackett.inference.prediction.expected_ranks import (
    ranks_from_pairs,
    simulated_ranks,
    sum_over_rivals,
)
from plackett.inference.prediction.replays import Finishes, simulate_finishes
from plackett.inference.prediction.small_fields import exact_prediction
from plackett.models.davidson.likelihood import MAX_RANKING_STEPS, Davidson, observed_tie_sizes
from plackett.models.davidson.stages import first_stage
from plackett.models.geometric.last_arrivals import chances_of_last, log_chance_all_before
from plackett.models.simulation import davidson_extra_steps, log_rates, size_weights
from plackett.rankings.arrays import OPENS, TAIL, RankingArrays
from plackett.support.limits import refuse_above
from plackett.support.types import Floats

_MOST_SUBSET_STEPS = 10_000_000  # 3^k for each draw, so one field of up to 14 items
_MOST_PAIRS = 100_000_000
_MOST_TRIALS, _LEAST_TRIALS = 100_000, 20
_SIMULATED_ENTRIES = 20_000_000
_STEPS_PER_ENTRY = 4
_SEED = 0


@dataclass(frozen=True, eq=False)
class Prediction:
    win: Floats  # a tie for first is replayed among those tied
    share_first: Floats
    expected_rank: Floats
    tie_for_first: float


def predict_field(model: str, parameters: Floats, log_tie: Mapping[int, float]) -> Prediction:
    return _predict(model, np.asarray(parameters, np.float64)[None], log_tie)


def predict_draws(model: str, draws: Floats) -> Prediction:
    """The mean prediction over draws of shape (draws, k), for `luce` and the geometric models."""
    return _predict(model, np.asarray(draws, np.float64), {})


def _predict(model: str, draws: Floats, log_tie: Mapping[int, float]) -> Prediction:
    k = draws.shape[1]
    order = np.lexsort([draws[0], draws.mean(axis=0) * (-1 if model == "geometric-reverse" else 1)])
    draws, back = draws[:, order], np.argsort(order)  # The weakest item comes first.
    if model == "luce" or (model == "davidson" and len(size_weights(log_tie, k)[0]) == 1):
        win = softmax(draws, axis=1).mean(axis=0)
        found = Prediction(win, win, _ranks("luce", draws, {}), 0.0)
    elif k <= 3 or (k < 20 and len(draws) * 3**k <= _MOST_SUBSET_STEPS):
        found = Prediction(*exact_prediction(model, draws, log_tie))
    else:
        found = _predict_large_field(model, draws, log_tie)
    return replace(
        found,
        win=found.win[back],
        share_first=found.share_first[back],
        expected_rank=found.expected_rank[back],
    )


def _trials(cost_of_one: float, draws: Floats, log_tie: Mapping[int, float]) -> int:
    if log_tie:
        cost_of_one = max(cost_of_one, davidson_extra_steps(draws[0], log_tie) / _STEPS_PER_ENTRY)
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


def _ranks(model: str, draws: Floats, log_tie: Mapping[int, float]) -> Floats:
    k = draws.shape[1]
    if model != "davidson" and (len(draws) == 1 or draws.size * k / 2 <= _MOST_PAIRS):
        return ranks_from_pairs(model, draws)
    trials = _trials(k * (3 + len(log_tie) / 2), draws, log_tie)
    ranks = simulated_ranks(model, draws, log_tie, trials, np.random.default_rng(_SEED))
    return -_rising(-ranks, np.ones(k), draws[0]) if len(draws) == 1 else ranks


def _first_bucket(model: str, draws: Floats, log_tie: Mapping[int, float]) -> tuple[Floats, Floats]:
    """Each item's chance of being first alone, and of being first alone or with others."""
    if model == "geometric-reverse":
        return chances_of_last(draws[0])
    if model == "geometric":
        log_total = logsumexp(log_rates(draws), axis=1, keepdims=True)
        log_any = _log_any_arrival(log_total)
        alone = np.exp(draws - np.exp(log_total) - log_any)
        return alone.mean(axis=0), np.exp(log_expit(draws) - log_any).mean(axis=0)
    sizes, log_weights = size_weights(log_tie, draws.shape[1])
    refuse_above(
        MAX_RANKING_STEPS // sizes.sum(),
        draws.shape[1],
        "items in a field",
        where="the davidson model, with these sizes of tie",
        advice="name fewer, or fit --model geometric",
    )
    no_tie, shared = first_stage(draws[0], sizes, log_weights)
    return no_tie * softmax(draws[0]), _rising(shared, np.ones(len(shared)), draws[0])


def _finishes(model: str, draws: Floats, log_tie: Mapping[int, float]) -> Finishes:
    trials = _trials(draws.shape[1] * (1 + len(log_tie) / 4), draws, log_tie)
    return simulate_finishes(model, draws, log_tie, trials, np.random.default_rng(_SEED))


def _chance_in_a_tie(model: str, draws: Floats, log_tie: Mapping[int, float]) -> Floats:
    """Each item's chance of winning the replays, given that it is tied for first."""
    k, scores = draws.shape[1], draws[0] * (-1 if model == "geometric-reverse" else 1)
    if model == "davidson" and size_weights(log_tie, k)[0][-1] == 2:
        # The one rival in the tie is j with chance proportional to exp(s_j / 2).
        roots = softmax(scores / 2)
        won = sum_over_rivals(lambda own, rival: expit(own - rival) * roots, scores) - roots / 2
        return np.divide(won, 1 - roots, out=np.ones(k), where=roots < 1)
    seen = _finishes(model, draws, log_tie)
    if len(draws) == 1:
        return _rising(seen.won_tie, seen.tied, scores)
    return np.divide(seen.won_tie, seen.tied, out=np.full(k, 0.5), where=seen.tied > 0)


def _predict_large_field(model: str, draws: Floats, log_tie: Mapping[int, float]) -> Prediction:
    """Only the chance of winning a tie that one is in comes from simulation, where that can be."""
    ranks = _ranks(model, draws, log_tie)
    if model == "geometric-reverse" and len(draws) > 1:
        seen = _finishes(model, draws, log_tie)
        tie = float(seen.won_tie.sum())
        return Prediction(seen.alone + seen.won_tie, seen.alone + seen.tied, ranks, tie)
    alone, shared = _first_bucket(model, draws, log_tie)
    tied, rates = np.maximum(shared - alone, 0.0), _chance_in_a_tie(model, draws, log_tie)
    tie = max(1.0 - float(alone.sum()), 0.0)
    win = alone + _with_total(tied * rates.clip(0, 1), tie, tied)
    return Prediction(win, shared, ranks, tie)


def _with_total(parts: Floats, total: float, most: Floats) -> Floats:
    """The parts moved towards 0, or towards their most, until they have this total."""
    if parts.sum() > total:
        return parts * total / parts.sum()
    room = most - parts
    return parts + room * min((total - parts.sum()) / max(room.sum(), 1e-300), 1.0)


def _log_any_arrival(log_total: Floats) -> Floats:
    """log(1 − exp(−Λ)), from log Λ."""
    return np.where(log_total < -36, log_total, np.log(-np.expm1(-np.exp(log_total.clip(-36)))))


def order_log_probability(
    model: str, parameters: Floats, log_tie: Mapping[int, float], arrays: RankingArrays
) -> float:
    """The log-probability of the one ranking in `arrays`; minus infinity if it cannot happen."""
    arrays = arrays.with_everything_listed(purpose="a probability").reweighted(np.ones(1))
    parameters = np.asarray(parameters, np.float64)
    if model == "davidson":
        sizes, log_weights = size_weights(log_tie, arrays.longest)
        if not set(observed_tie_sizes(arrays)) <= set(sizes.tolist()):
            return -np.inf
        terms = Davidson(arrays, sizes[1:]).by_ranking(np.append(parameters, log_weights[1:]))
        return float(terms.log_probabilities[0])
    values, ranked = parameters[arrays.entries], arrays.marks != TAIL
    opens, log_before = np.flatnonzero(arrays.marks == OPENS), 0.0
    if model == "luce":
        log_norms = np.logaddexp.accumulate(values[::-1])[::-1][opens]
        return -np.inf if arrays.has_ties else float((values[opens] - log_norms).sum())
    if model == "geometric":
        log_totals = np.logaddexp.accumulate(log_rates(values)[::-1])[::-1][opens]
    else:
        # Waits have no memory: once the tail has arrived, the ranked items start afresh.
        closes = np.append(opens[1:], ranked.sum()) - 1
        log_totals = np.logaddexp.accumulate(log_rates(values))[closes]
        if not ranked.all():
            log_before = log_chance_all_before(values[~ranked], values[ranked])
    log_norms = np.exp(log_totals) + _log_any_arrival(log_totals)
    return min(float(log_before + values[ranked].sum() - log_norms.sum()), 0.0)
