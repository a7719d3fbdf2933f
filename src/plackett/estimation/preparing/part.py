"""Rankings in the form in which they are fitted."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy.sparse import csr_array
from scipy.special import expit

from plackett.estimation.objective import SolveHints
from plackett.models.protocol import Likelihood
from plackett.models.registry import Model
from plackett.rankings.arrays import RankingArrays
from plackett.support.types import Bools, Floats
from plackett.terms.covariates import Guises, WithCovariates

_ALWAYS_DENSE = 40
_MOST_LINKS = 30_000_000


def as_items(arrays: RankingArrays, guises: Guises | None, n_items: int) -> RankingArrays:
    """Rankings of guises as rankings of their items."""
    if guises is None:
        return arrays
    return replace(arrays, n_items=n_items, entries=guises.items[arrays.entries])


@dataclass(frozen=True, eq=False)
class Problem:
    """All that a likelihood is made from. Every item takes part, and every ranking has weight."""

    model: Model
    arrays: RankingArrays  # of guises if there are covariates; worst first for a reverse model
    n_items: int
    guises: Guises | None = None
    breaks_fully: bool = False
    given_tie_sizes: tuple[int, ...] | None = None

    @cached_property
    def item_arrays(self) -> RankingArrays:
        return as_items(self.arrays, self.guises, self.n_items)

    @cached_property
    def _inner(self) -> Likelihood:
        if self.breaks_fully:
            from plackett.models.luce.full_breaking import FullBreaking

            return FullBreaking(self.arrays)
        if self.guises is not None and self._has_only_margins:
            from plackett.terms.covariate_pairs import CovariatePairs

            return CovariatePairs(self.arrays, self.guises, self.n_items)
        return self.model.likelihood(self.arrays, self.given_tie_sizes)

    @property
    def _has_only_margins(self) -> bool:
        """Whether these are pairs whose chances depend on one difference each."""
        pairs = self.arrays.longest == 2 and not self.breaks_fully
        usual_ties = self.given_tie_sizes in (None, (2,) if self.arrays.has_ties else ())
        return pairs and usual_ties and self.model.name in ("luce", "davidson")

    @property
    def likelihood(self) -> Likelihood:
        if self.guises is None or self._has_only_margins:
            return self._inner
        return WithCovariates(self._inner, self.guises, self.n_items)

    @property
    def tie_sizes(self) -> tuple[int, ...]:
        return getattr(self._inner, "tie_sizes", ())

    @property
    def tie_centres(self) -> Floats:
        return getattr(self._inner, "tie_centres", np.empty(0))

    def unbounded_ties(self) -> Bools | None:
        return getattr(self._inner, "unbounded_ties", lambda: None)()

    def hints(self) -> SolveHints:
        size, entries = self.likelihood.n_parameters, len(self.arrays.entries)
        # In units of one entry in one pass; conjugate gradients take about four passes a step.
        dense_cost = size**3 / 300 + size**2 + entries * self.arrays.longest / 8
        cheaper = size <= _ALWAYS_DENSE or dense_cost < 4 * entries
        are_plain_pairs = self.arrays.longest == 2 and not (self.arrays.has_ties or self.guises)
        # A product is unusually cheap for the first of these, and a matrix dear for the second.
        if are_plain_pairs or (self.arrays.longest > 2 and self.tie_sizes):
            cheaper = size <= _ALWAYS_DENSE
        links = self._links if entries <= _MOST_LINKS else None
        return SolveHints(cheaper, links=links, least_weight=float(self.arrays.weights.min()))

    def _links(self, items: Floats) -> csr_array:
        arrays = self.item_arrays
        lower = np.delete(np.arange(len(arrays.entries)), arrays.offsets[:-1])
        above, below = arrays.entries[lower - 1], arrays.entries[lower]
        gaps = items[above] - items[below]
        curvature = np.repeat(arrays.weights, arrays.sizes - 1) * expit(gaps) * expit(-gaps)
        links = csr_array((curvature, (above, below)), (self.n_items, self.n_items))
        return links + links.T
