"""`Part`: rankings that lie in this process, in the form in which they are fitted."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.sparse import csr_array
from scipy.special import expit

from plackett.estimation.objective import SolveHints
from plackett.estimation.preparing.units import Units
from plackett.models.family import Family
from plackett.models.protocol import Likelihood
from plackett.rankings.arrays import RankingArrays
from plackett.rankings.buckets import without_ties
from plackett.support.types import Bools, Floats
from plackett.terms.covariate_pairs import CovariatePairs
from plackett.terms.covariates import Mapped, Variants, as_items
from plackett.terms.score_map import ScoreMap
from plackett.terms.summed import Summed, Sums
from plackett.terms.summed_pairs import SummedPairs

_ALWAYS_DENSE = 40
_MOST_NEIGHBOURS = 30_000_000


@dataclass(frozen=True, eq=False)
class Part:
    """All that a likelihood is made from. Every ranking has weight."""

    family: Family
    arrays: RankingArrays  # of variants if there are covariates; worst first for a reverse family
    n_items: int
    units: Units  # the user's rankings
    variants: Variants | Sums | None = None
    breaks_fully: bool = False
    given_tie_sizes: tuple[int, ...] | None = None

    @cached_property
    def item_arrays(self) -> RankingArrays:
        return as_items(self.arrays, self.variants, self.n_items)

    @property
    def graph_arrays(self) -> RankingArrays:
        """Who beat whom. A tie that is only an unknown order is no result either way."""
        arrays = self.item_arrays
        return without_ties(arrays) if arrays.has_ties and not self.family.takes_ties else arrays

    @cached_property
    def _inner(self) -> Likelihood:
        if self.breaks_fully:
            from plackett.models.luce.full_breaking import FullBreaking

            return FullBreaking(self.arrays)
        if isinstance(self.variants, Sums):
            return self.family.likelihood(self.arrays.with_entries_apart(), self.given_tie_sizes)
        if self.variants is not None and self._has_only_margins:
            return CovariatePairs(self.arrays, self.variants, self.n_items)
        return self.family.likelihood(self.arrays, self.given_tie_sizes)

    @property
    def _has_only_margins(self) -> bool:
        """Whether these are pairs whose chances depend on one difference each."""
        pairs = self.arrays.longest == 2 and not self.breaks_fully
        usual_ties = self.given_tie_sizes in (None, (2,) if self.arrays.has_ties else ())
        return pairs and usual_ties and self.family.has_logistic_pairs

    @cached_property
    def likelihood(self) -> Likelihood:
        if isinstance(self.variants, Sums):
            by_entry = self.variants.take(self.arrays.entries)
            form = SummedPairs if self._has_only_margins else Summed
            return form(self._inner, self._map_of(by_entry), self.arrays)
        if self.variants is None or self._has_only_margins:
            return self._inner
        return Mapped(self._inner, self._map_of(self.variants))

    def _map_of(self, variants: Variants | Sums) -> ScoreMap:
        return variants.score_map(self.n_items, len(self.tie_sizes), self.family.has_level)

    def entry_scores(self, parameters: Floats) -> Floats:
        """The score of each number that `arrays` holds: an item's, or a variant's."""
        if self.variants is None:
            return parameters[: self.n_items]
        return self._map_of(self.variants).scores(parameters)

    @property
    def tie_sizes(self) -> tuple[int, ...]:
        return getattr(self._inner, "tie_sizes", ())

    @property
    def tie_centres(self) -> Floats:
        return getattr(self._inner, "tie_centres", np.empty(0))

    def unbounded_ties(self) -> Bools:
        return getattr(self._inner, "unbounded_ties", lambda: np.empty(0, bool))()

    def hints(self) -> SolveHints:
        size, entries = self.likelihood.n_parameters, len(self.arrays.entries)
        # In units of one entry in one pass; conjugate gradients take about four passes a step.
        dense_cost = size**3 / 300 + size**2 + entries * self.arrays.longest / 8
        cheaper = size <= _ALWAYS_DENSE or dense_cost < 4 * entries
        are_plain_pairs = self.arrays.longest == 2 and not (self.arrays.has_ties or self.variants)
        # A product is unusually cheap for the first of these, and a matrix dear for the second.
        if are_plain_pairs or (self.arrays.longest > 2 and self.tie_sizes):
            cheaper = size <= _ALWAYS_DENSE
        has_graph = entries <= _MOST_NEIGHBOURS and not isinstance(self.variants, Sums)
        neighbours = self._neighbours if has_graph else None
        return SolveHints(cheaper, True, neighbours, float(self.arrays.weights.min()))

    def _neighbours(self, items: Floats) -> csr_array:
        arrays = self.item_arrays
        lower = np.delete(np.arange(len(arrays.entries)), arrays.offsets[:-1])
        above, below = arrays.entries[lower - 1], arrays.entries[lower]
        gaps = items[above] - items[below]
        curvature = np.repeat(arrays.weights, arrays.sizes - 1) * expit(gaps) * expit(-gaps)
        edges = csr_array((curvature, (above, below)), (self.n_items, self.n_items))
        return edges + edges.T
