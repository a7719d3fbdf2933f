"""One model as a candidate in a comparison: fitted to all the rankings, and to each fold's rest."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from plackett.estimation.estimate import Estimate
from plackett.estimation.preparing.in_memory import in_form_for
from plackett.estimation.preparing.part import Part
from plackett.estimation.preparing.units import Units
from plackett.rankings.arrays import RankingArrays
from plackett.rankings.transforms import reversed_order
from plackett.support.types import Floats, Ints

# Weights for the rankings, and the sizes of tie that must get a weight, to the estimate.
Fitter = Callable[[Floats, tuple[int, ...] | None], Estimate]


@dataclass(frozen=True, eq=False)
class Candidate:
    arrays: RankingArrays  # of variants if there are covariates
    estimate: Estimate

    @property
    def n_parameters(self) -> int:
        """How many the likelihood depends on."""
        objective = self.estimate.objective
        return objective.score_map.size - (0 if objective.has_level else len(objective.partition))

    def _part(self, arrays: RankingArrays) -> tuple[Part, Floats]:
        """Rankings over every label, and their parameters. One without data is average."""
        found, dataset = self.estimate, self.estimate.dataset
        roster, own = dataset.roster, found.item_values
        is_placed = dataset.family.has_level or bool(dataset.terms.kinds)
        own = own if is_placed else roster.partition.centred(own)
        part = Part(
            dataset.family,
            arrays,
            len(roster.labels),
            Units(arrays.weights),
            dataset.terms.variants,
            False,
            dataset.tie_sizes,
        )
        average = 0 if dataset.terms.kinds else own.mean()
        return part, np.append(roster.filled(own, average), found.parameters[len(own) :])

    @property
    def values(self) -> Floats:
        """The family's own, for each number that `arrays` holds."""
        part, parameters = self._part(self.arrays)
        return part.entry_scores(parameters)

    def log_probabilities(self, rankings: Ints) -> Floats:
        """Of one copy of each of these rankings, whatever weight it had in the fit."""
        family = self.estimate.dataset.family
        arrays = in_form_for(family, "ml", self.arrays.take(rankings))
        part, parameters = self._part(reversed_order(arrays) if family.reverse else arrays)
        return part.likelihood.by_ranking(parameters).log_probabilities
