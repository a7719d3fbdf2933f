"""A study under way: what is known of the scores, and what more sets would make of that."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy.optimize import brentq
from scipy.special import ndtr

from plackett.planning.accuracy import ranked_by_chance, rmse_from
from plackett.planning.designs.assignment import equal_sets
from plackett.planning.graph.information import Information
from plackett.rankings.arrays import OPENS, TAIL, TIED, RankingArrays, joined
from plackett.rankings.graphs import components, largest_first
from plackett.support.types import Floats, Ints

PRIOR_SD = 2.0  # of a score, so that an item without data has a large but finite variance

_SIMULATED_ENTRIES = 100_000
_MOST_DRAWS = 32
_LEAST_SD = 0.5  # of the true scores, however alike the estimates look
_LEAST_IMPORTANCE = 0.001  # as a share of the mean


@dataclass(frozen=True, eq=False)
class Study:
    arrays: RankingArrays  # Plackett-Luce rankings, weighted by what they tell
    scores: Floats
    worth: float  # of a further ranking, against one without ties
    top: int | None  # how many of the best scores matter; None for all
    precision: float = PRIOR_SD**-2  # of the prior, as the choice of sets sees it
    only: Ints | None = None  # the items that may be drawn, of which each component has one

    @classmethod
    def of(
        cls, given: RankingArrays, scores: Floats, top: int | None, *, faint_prior: bool = False
    ) -> "Study":
        """Scores past the given items are those of new items.

        Ties count as if they had been settled. A tie of a pair says nothing of which is better, so
        where all rankings are pairs, each is worth the share that do not tie. Summed over a group,
        the prior can pass for knowledge of where the group stands; a faint one cannot.
        """
        n, worth = len(scores), 1.0
        given = given.take(np.flatnonzero(given.comparing()))
        if given.has_unlisted_first or n > given.n_items:
            # New items must not fall into the tails of rankings that were made without them.
            given = given.with_everything_listed(purpose="planning with new items")
        if given.has_ties and given.full_sizes().max() == 2:
            tied = given.weights[given.marked(TIED)].sum()
            worth = 1 - tied / (given.weights.sum() + 1)
        marks = np.where(given.marks == TAIL, TAIL, OPENS)
        arrays = replace(given, n_items=n, marks=marks, weights=given.weights * worth)
        return cls(
            arrays, _shrunk(arrays, scores), worth, top, PRIOR_SD**-2 / (n if faint_prior else 1)
        )

    @cached_property
    def available(self) -> Ints:
        return np.arange(len(self.scores)) if self.only is None else self.only

    @cached_property
    def groups(self) -> Ints:
        """Each item's component, largest first; an item without data has one of its own."""
        labels = components(self.arrays)
        return largest_first(np.where(labels < 0, len(labels) + np.arange(len(labels)), labels))

    @cached_property
    def precisions(self) -> Floats:
        """Of each score, were all the others known."""
        return Information.at(self.arrays, self.scores, PRIOR_SD**-2).diagonal

    @cached_property
    def importance(self) -> Floats:
        """How much each score's variance counts. That of an item that is not drawn does not."""
        importance = np.zeros(len(self.scores))
        everyone = self.top is None or self.top >= len(self.available)
        importance[self.available] = 1 if everyone else self._chances_of_the_top()
        return importance

    def _chances_of_the_top(self) -> Floats:
        errors = self.precisions**-0.5
        # Only the prior says where a smaller component stands against the largest.
        sizes = np.bincount(self.groups)[self.groups]
        errors = np.hypot(
            errors, np.where((self.groups > 0) & (sizes > 1), PRIOR_SD, 0) / sizes**0.5
        )
        scores, errors = self.scores[self.available], errors[self.available]
        reach = np.abs(scores).max() + 10 * errors.max()
        line = brentq(lambda x: ndtr((scores - x) / errors).sum() - self.top, -reach, reach)
        chances = ndtr((scores - line) / errors)
        return np.asarray(chances.clip(min=_LEAST_IMPORTANCE * chances.mean()))

    def information_after(self, sets: Ints, *, prior: bool) -> Information:
        """That of the data, and that expected of these further sets, a row for each."""
        draws = np.clip(_SIMULATED_ENTRIES // max(sets.size, 1), 1, _MOST_DRAWS)
        draws = 1 if sets.shape[1] == 2 else draws  # A pair's information ignores its outcome.
        rows = ranked_by_chance(np.tile(sets, (draws, 1)), self.scores, np.random.default_rng(0))
        new = equal_sets(len(self.scores), rows)
        both = joined(self.arrays, new.reweighted(new.weights * self.worth / draws))
        return Information.at(both, self.scores, self.precision if prior else 0.0)

    def rmse_after(self, sets: Ints) -> float:
        """The predicted error of the scores that matter. The sets must join all the components."""
        trace = self.information_after(sets, prior=False).trace(self.importance)
        return rmse_from(trace.value / self.importance.sum())


def _shrunk(arrays: RankingArrays, scores: Floats) -> Floats:
    """Each score drawn in by the share of its variance that is noise (empirical Bayes).

    Estimates from thin data lie further apart than the truth, which would make outcomes look
    more certain, and so less informative, than they are.
    """
    noise = 1 / Information.at(arrays, scores, PRIOR_SD**-2).diagonal
    excess = float(np.average(scores**2 - noise, weights=1 / (noise + 1) ** 2))
    signal = max(excess, _LEAST_SD**2)
    return np.asarray(scores * signal / (signal + noise))
