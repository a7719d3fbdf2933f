"""One model as a candidate in a comparison: fitted to all the rankings, and to each fold's rest."""

from dataclasses import dataclass, replace

import numpy as np

from plackett.estimation.estimate import Estimate, estimate
from plackett.estimation.preparing.dataset import evidence_of
from plackett.estimation.preparing.preparation import prepare
from plackett.estimation.priors import Prior
from plackett.estimation.settings import Settings
from plackett.rankings.arrays import RankingArrays
from plackett.rankings.transforms import completed, reversed_order
from plackett.support.types import Floats, Ints, Label


@dataclass(frozen=True, eq=False)
class Candidate:
    arrays: RankingArrays
    labels: tuple[Label, ...]
    estimate: Estimate
    values: Floats  # the model's own, for every label; an item without data is an average one

    @classmethod
    def fitted(
        cls, arrays: RankingArrays, labels: tuple[Label, ...], settings: Settings
    ) -> "Candidate":
        prepared = prepare(arrays, labels, settings)
        found = estimate(evidence_of(prepared, labels), settings)
        own = found.parameters[: len(prepared.active)]
        if not found.evidence.model.has_level:
            own = prepared.partition.centred(own)
        values = np.full(len(labels), own.mean())
        values[prepared.active] = own
        return cls(arrays, labels, found, values)

    @property
    def n_parameters(self) -> int:
        """How many the likelihood depends on."""
        evidence = self.estimate.evidence
        unseen_levels = 0 if evidence.model.has_level else len(evidence.partition)
        return len(evidence.labels) - unseen_levels + len(evidence.tie_sizes)

    def refitted(self, weights: Floats) -> "Candidate":
        """With every size of tie kept, and a prior if part of the data has no maximum."""
        settings = self.estimate.settings
        prior = Prior("auto") if settings.prior.family == "none" else settings.prior
        settings = replace(settings, prior=prior, tie_sizes=self.estimate.evidence.tie_sizes)
        return self.fitted(self.arrays.reweighted(weights), self.labels, settings)

    def log_probabilities(self, rankings: Ints) -> Floats:
        """Of one copy of each of these rankings, whatever weight it had in the fit."""
        model, log_tie = self.estimate.evidence.model, self.estimate.log_tie
        arrays = self.arrays.take(rankings)
        if model.reverse:
            complete = completed(arrays.with_everything_listed(purpose=f"the {model.name} model"))
            assert complete is not None, "the fit to all the rankings refuses tails"
            arrays = reversed_order(complete)
        likelihood = model.likelihood(arrays, tuple(log_tie))
        parameters = np.append(self.values, list(log_tie.values()))
        return likelihood.by_ranking(parameters).log_probabilities
