"""What an estimate needs to know of the data, wherever the data lies."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from plackett.estimation.effects import Effects
from plackett.estimation.objective import SolveHints
from plackett.estimation.preparing.part import Problem
from plackett.estimation.preparing.preparation import Prepared
from plackett.estimation.solvers.minorisation import wins_of
from plackett.models.existence import Reach, outcomes_of, reach_of
from plackett.models.protocol import Likelihood
from plackett.models.registry import Model
from plackett.rankings.graphs import Partition
from plackett.support.types import Bools, Floats, Label
from plackett.terms.features import FeatureMap


@dataclass(frozen=True, eq=False)
class Evidence:
    """Every item here takes part. The functions are called only when their answer is needed."""

    labels: Sequence[Label]
    model: Model
    likelihood: Likelihood
    partition: Partition
    hints: SolveHints
    tie_sizes: tuple[int, ...]
    tie_centres: Floats
    total_weight: float
    reach: Callable[[], Reach]  # grounded if the model has a level
    outcomes: Callable[[], tuple[Bools, Bools]]  # as `outcomes_of` gives them
    wins: Callable[[], Floats]  # as `wins_of` gives them
    problem: Problem | None = None  # None if the rankings are not in this process
    covariate_names: tuple[str, ...] = ()
    features: FeatureMap | None = None
    feature_names: tuple[str, ...] = ()
    unbounded_ties: Bools | None = None  # as `Davidson.unbounded_ties` gives them


def evidence_of(
    prepared: Prepared, labels: Sequence[Label], effects: Effects | None = None
) -> Evidence:
    """`labels` are the data's, including any that take no part."""
    problem, active, effects = prepared.problem, prepared.active, effects or Effects()
    features = effects.feature_map
    # Features give every item a score on one scale, whoever it met.
    partition = (
        prepared.partition if features is None else Partition(np.zeros(len(active), np.int64))
    )
    return Evidence(
        labels if len(active) == len(labels) else [labels[item] for item in active],
        problem.model,
        problem.likelihood,
        partition,
        problem.hints(),
        problem.tie_sizes,
        problem.tie_centres,
        float(problem.arrays.weights.sum()),
        lambda: reach_of(problem.item_arrays, grounded=problem.model.has_level),
        lambda: outcomes_of(problem.item_arrays),
        lambda: wins_of(problem.item_arrays),
        problem,
        effects.covariate_names,
        features,
        effects.feature_names,
        problem.unbounded_ties(),
    )
