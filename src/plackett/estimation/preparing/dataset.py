"""`Dataset`: all that a fit knows of its rankings, whether they lie in memory or in shards."""

import operator
from abc import ABC, abstractmethod
from collections.abc import Callable
from copy import copy
from dataclasses import dataclass, field
from typing import Any, TypeVar

import numpy as np
from scipy.sparse import csr_array

from plackett.estimation.existence.faults import Faults, faults_of
from plackett.estimation.objective import Objective, SolveHints
from plackett.estimation.preparing.part import Part
from plackett.estimation.preparing.scatter import Scatter
from plackett.estimation.solvers.minorisation import wins_of
from plackett.models.existence import Reach, outcomes_of, reach_of
from plackett.models.family import Family
from plackett.models.protocol import Likelihood
from plackett.priors.links import results_across
from plackett.priors.normal import Ridge, Spread
from plackett.rankings.roster import Roster
from plackett.support.notes import Note
from plackett.support.types import Bools, Floats, Ints
from plackett.terms.requested import Terms
from plackett.terms.score_map import ITEMS, effects_block

Result = TypeVar("Result")

_SAMPLE_PER_ITEM, _LEAST_SAMPLE = 32, 2000


@dataclass(frozen=True, eq=False, kw_only=True)
class Dataset(ABC):
    """A question about the rankings is a function of a `Part`, totalled over the parts."""

    family: Family
    roster: Roster
    counts: Floats  # for each label, the weight of the rankings used that hold it
    n_rankings: float
    likelihood: Likelihood
    hints: SolveHints
    tie_sizes: tuple[int, ...]
    tie_centres: Floats
    unbounded_ties: Bools  # the tie weights that have no maximum whatever the scores
    is_broken: bool  # into pairs, in either way
    breaks_fully: bool
    halves_ties: bool
    notes: tuple[Note, ...]
    terms: Terms = field(default_factory=Terms)
    n_parts: int = 1

    @abstractmethod
    def total(
        self,
        work: Callable[..., Result],
        combine: Callable[[Result, Result], Result],
        *arguments: Any,
    ) -> Result:
        """`work(part, *arguments)` for every part, combined. Both are functions of a module."""

    @abstractmethod
    def scatter(self, point: Floats) -> Scatter:
        """How the rankings' gradients vary at these parameters."""

    @abstractmethod
    def whole_log_likelihood(self, point: Floats) -> float | None:
        """Of the whole rankings, where their pairs were fitted."""

    @property
    def local(self) -> Part | None:
        """The rankings, if they all lie in this process."""
        return None

    @property
    def part(self) -> Part:
        """The same, for work that the table of what shards accept keeps from them."""
        assert self.local is not None
        return self.local

    def objective(self) -> Objective:
        """With no prior but those of any residuals, and of effects at their first spread."""
        has_level, sd = self.family.has_level, self.terms.residual_sd
        score_map = self.terms.score_map(
            len(self.roster.active), len(self.tie_sizes), has_level=has_level
        )
        spreads = (Spread(effects_block(number)) for number in range(len(self.terms.kinds)))
        priors = tuple(spreads) if sd is None else (Ridge(ITEMS, sd),)
        return Objective(
            self.likelihood, score_map, self.roster.partition, has_level, self.hints, priors
        )

    def reach(self) -> Reach:
        """The graph of results, grounded if the family has a level."""
        if self.n_parts > 1:  # The first rankings of each part usually connect everything.
            sample = max(_SAMPLE_PER_ITEM * len(self.roster.active) // self.n_parts, _LEAST_SAMPLE)
            if (reach := self.total(_reach, Reach.joined, sample)).is_whole:
                return copy(reach)
        return copy(self.total(_reach, Reach.joined, None))

    def faults(self, reach: Reach) -> Faults:
        return faults_of(reach, self.roster.partition, reverse=self.family.reverse)

    def outcomes(self) -> Bools:
        """The two rows of `outcomes_of`."""
        return self.total(_outcomes, operator.or_)

    def wins(self) -> Floats:
        return self.total(_wins, operator.add)

    def results_across(self, groups: Ints, strays: Bools) -> csr_array:
        return self.total(_results_across, operator.add, groups, strays)


def _reach(part: Part, entries: int | None) -> Reach:
    arrays = part.graph_arrays
    if entries is not None:
        arrays = arrays.span(0, int(np.searchsorted(arrays.offsets[:-1], entries)))
    return reach_of(arrays, grounded=part.family.has_level)


def _outcomes(part: Part) -> Bools:
    return np.array(outcomes_of(part.item_arrays))


def _wins(part: Part) -> Floats:
    return wins_of(part.item_arrays)


def _results_across(part: Part, groups: Ints, strays: Bools) -> csr_array:
    return results_across(part.graph_arrays, groups, strays)
