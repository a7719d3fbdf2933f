"""Metropolis steps along the directions that a Gibbs sweep barely moves.

A sweep moves each item by its error given the others. The gap between two groups with many results
inside them and few between them is far less certain than that, and would take thousands of sweeps.
"""

from dataclasses import dataclass

import numpy as np
from scipy.linalg import eigh

from plackett.models.protocol import Likelihood
from plackett.rankings.graphs import Partition
from plackett.sampling.choices import SamplingPrior
from plackett.support.types import Floats

_MOST_ITEMS, _MOST_DIRECTIONS = 2000, 8
_SLOW = 30.0  # a direction's variance, in units of what one sweep adds to it
_STRIDE = 2.4  # standard deviations, which is best for a random walk on a normal


@dataclass(frozen=True, eq=False)
class SlowDirections:
    steps: Floats  # a row for each, one standard deviation long
    likelihood: Likelihood
    prior: SamplingPrior
    partition: Partition
    has_level: bool

    @classmethod
    def of(cls, prior: SamplingPrior) -> "SlowDirections | None":
        family, partition = prior.mode.dataset.family, prior.mode.objective.partition
        if (size := len(partition.labels)) > _MOST_ITEMS:
            return None
        factor = prior.mode.factor()
        # The sweep has a move of its own for each component's level.
        roots = np.sqrt(factor.diagonal)
        level = roots / np.sqrt(partition.spread(partition.sums(factor.diagonal)))
        project = np.eye(size) - partition.together() * np.outer(level, level)
        scaled = project @ (factor.cholesky.inverse() * np.outer(roots, roots)) @ project
        variances, axes = eigh(scaled, subset_by_index=(max(size - _MOST_DIRECTIONS, 0), size - 1))
        if not (slow := variances > _SLOW).any():
            return None
        steps = (axes[:, slow] * np.sqrt(variances[slow])).T / roots
        return cls(
            steps, family.likelihood(prior.rankings, None), prior, partition, family.has_level
        )

    def _log_density(self, values: Floats) -> float:
        """Without a level, that of the shares of exp(score), which is all that a sweep keeps."""
        a, b, partition = self.prior.a, self.prior.b, self.partition
        if self.has_level:
            prior = a * values - (a + b) * np.logaddexp(0, values)
        else:
            values = partition.centred(values)
            prior = a * (values - partition.spread(np.log(partition.sums(np.exp(values)))))
        return self.likelihood.expand(values).value + float(prior.sum())

    def move(self, rng: np.random.Generator, state: Floats) -> None:
        proposed = state + rng.standard_normal(len(self.steps)) @ self.steps * (
            _STRIDE / len(self.steps) ** 0.5
        )
        with np.errstate(all="ignore"):  # A proposal may be absurd; it is then rejected.
            gain = self._log_density(proposed) - self._log_density(state)
        if gain > -rng.standard_exponential():
            state[:] = proposed
