"""Predictions averaged over what a rater's scores may be."""

from collections.abc import Sequence
from dataclasses import dataclass, fields

import numpy as np
from scipy.special import logsumexp

from plackett.inference.prediction.field import Prediction, predict_field
from plackett.models.family import Family, LogTie
from plackett.rankings.arrays import RankingArrays
from plackett.rankings.transforms import reversed_order
from plackett.raters.respondents.tasks import by_entry, normal_points
from plackett.support.types import Floats, Ints

_DRAWS = 1024
_MOST_EVEN_DIMENSIONS = 200


@dataclass(frozen=True, eq=False)
class Scenario:
    chance: float
    draws: Floats  # equally likely parameters of the field, a row each
    log_tie: LogTie


def normal_draws(mean: Floats, covariance: Floats) -> Floats:
    """They are the same whatever the order of the items, and for every call."""
    order = np.lexsort((np.diag(covariance), mean))
    values, vectors = np.linalg.eigh(covariance[np.ix_(order, order)])
    root = (vectors * np.sqrt(values.clip(min=0))) @ vectors.T
    if len(mean) <= _MOST_EVEN_DIMENSIONS:
        points = normal_points(len(mean), _DRAWS)
    else:
        points = np.random.default_rng(0).normal(size=(_DRAWS, len(mean)))
    return mean + (points @ root)[:, np.argsort(order)]


def discrete_draws(chances: Floats) -> Ints:
    """Kinds, each about as often as its chance says."""
    return np.searchsorted(np.cumsum(chances)[:-1], (np.arange(_DRAWS) + 0.5) / _DRAWS)


def predict_scenarios(family: Family, scenarios: Sequence[Scenario]) -> Prediction:
    each = [(s.chance, predict_field(family, s.draws, s.log_tie)) for s in scenarios]
    means = {
        field.name: np.sum([chance * getattr(found, field.name) for chance, found in each], axis=0)
        for field in fields(Prediction)
    }
    return Prediction(**means)


def log_probability(family: Family, scenarios: Sequence[Scenario], order: RankingArrays) -> float:
    ranking = order.with_everything_listed(purpose="a probability").reweighted(np.ones(1))
    logs = [_log_mean_chance(family, scenario, ranking) for scenario in scenarios]
    return float(logsumexp(logs, b=[scenario.chance for scenario in scenarios]))


def _log_mean_chance(family: Family, scenario: Scenario, ranking: RankingArrays) -> float:
    draws, log_tie = scenario.draws, scenario.log_tie
    logs = [family.log_probability(draws[0], log_tie, ranking)]
    if len(draws) == 1 or logs[0] == -np.inf:  # The model rules it out, whatever the scores.
        return logs[0]
    if family.reverse and ranking.has_tails:  # Its likelihood takes none.
        logs = [family.log_probability(draw, log_tie, ranking) for draw in draws]
    else:
        ranking = reversed_order(ranking) if family.reverse else ranking
        likelihood = by_entry(family, ranking, len(draws), tuple(log_tie))
        parameters = np.append(draws[:, ranking.entries], list(log_tie.values()))
        logs = list(likelihood.by_ranking(parameters).log_probabilities)
    return float(logsumexp(logs) - np.log(len(draws)))
