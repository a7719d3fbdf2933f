"""What the solvers climb: a log-likelihood, seen through a map, plus a list of priors."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np
from scipy.sparse import csr_array, diags_array

from plackett.linalg.conjugate_gradients import LEAST_CURVATURE
from plackett.linalg.expansion import Expansion, Operator, padded, summed
from plackett.linalg.factor import Factor
from plackett.linalg.sparse import chain_preconditioner
from plackett.models.protocol import Likelihood
from plackett.priors.protocol import Prior
from plackett.rankings.graphs import Partition
from plackett.support.types import Floats
from plackett.terms.score_map import ScoreMap


@dataclass(frozen=True, eq=False)
class SolveHints:
    """What the data's shape says about solving with its information."""

    dense_is_cheaper: bool = False
    dense_is_allowed: bool = True  # in a solver's every step
    # From the items' parameters to a sparse matrix of the curvature between neighbours.
    neighbours: Callable[[Floats], csr_array] | None = None
    least_weight: float = np.inf  # of a ranking


@dataclass(frozen=True, eq=False)
class Objective:
    """A concave function of the unknowns, which `score_map` takes to the likelihood."""

    likelihood: Likelihood
    score_map: ScoreMap
    partition: Partition
    has_level: bool
    hints: SolveHints = SolveHints()
    priors: tuple[Prior, ...] = ()

    @property
    def priors_on_scores(self) -> list[Prior]:
        return [prior for prior in self.priors if prior.block is None]

    @property
    def gauge(self) -> Partition | None:
        """The components that can each be moved as a whole without changing the value."""
        sees_level = self.has_level or any(prior.sees_level for prior in self.priors)
        return None if sees_level or not self.score_map.is_identity else self.partition

    def start(self) -> Floats:
        start = self.likelihood.start()
        for prior in self.priors_on_scores:
            if prior.start is not None:
                start[: self.likelihood.n_items] = prior.start
        return self.score_map.start(start)

    def expand(self, unknowns: Floats) -> Expansion:
        return self.with_priors(self.likelihood.expand(self.score_map.forward(unknowns)), unknowns)

    def with_priors(self, data: Expansion, unknowns: Floats) -> Expansion:
        """An expansion in the likelihood's parameters as one in the unknowns, priors and all."""
        score_map, parts = self.score_map, [data]
        for prior in self.priors_on_scores:
            own = prior.expand(score_map.scores(unknowns))
            parts.append(padded(own, slice(score_map.n_scores), len(data.gradient)))
        parts = [score_map.pulled_back(summed(parts))]
        for prior in self.priors:
            if prior.block is not None:
                places = score_map.at(prior.block)
                parts.append(padded(prior.expand(unknowns[places]), places, len(unknowns)))
        return summed(parts)

    def log_prior(self, unknowns: Floats) -> float:
        score_map = self.score_map
        return sum(
            p.expand(
                score_map.scores(unknowns) if p.block is None else unknowns[score_map.at(p.block)]
            ).value
            for p in self.priors
        )

    def curvature_bound(self) -> Floats:
        """A diagonal that the information of the priors on scores never passes."""
        size = self.likelihood.n_items
        return sum((prior.curvature_bound(size) for prior in self.priors_on_scores), np.zeros(size))

    def dense(self, expansion: Expansion) -> Floats:
        return expansion.information(np.arange(self.likelihood.n_items))

    def factor(self, unknowns: Floats, here: Expansion, damping: Floats | None = None) -> Factor:
        """Of the information at a point, with any damping added to its diagonal."""
        hints, extra = self.hints, np.zeros(len(unknowns)) if damping is None else damping
        diagonal = np.maximum(here.diagonal + extra, LEAST_CURVATURE)
        product: Operator = (
            here.product if damping is None else lambda v: here.product(v) + extra * v
        )

        def sparse() -> Operator:
            assert hints.neighbours is not None
            scores = self.score_map.scores(unknowns)
            edges = hints.neighbours(scores)
            grounding = product(1.0 * (np.arange(len(unknowns)) < len(scores)))[: len(scores)]
            for precision in (prior.precision(scores) for prior in self.priors_on_scores):
                edges = edges + diags_array(precision.diagonal()) - precision
                grounding += precision.sum(axis=1)
            return chain_preconditioner(edges, diagonal, grounding)

        return Factor(
            product,
            diagonal,
            lambda: self.dense(here) + np.diag(extra),
            self.gauge,
            "dense" if hints.dense_is_cheaper else "diagonal",
            sparse if hints.neighbours is not None and self.score_map.is_identity else None,
            hints.dense_is_allowed,
            hints.least_weight,
        )

    def reweighted(self, weights: Floats) -> "Objective":
        return replace(self, likelihood=self.likelihood.reweighted(weights))
