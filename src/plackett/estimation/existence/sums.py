"""Where scores are sums: every effect has a prior, and notes say what rests on it alone."""

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

import numpy as np
from scipy.sparse import csr_array

from plackett.estimation.existence.policy import Safeguards
from plackett.estimation.objective import Objective
from plackett.estimation.preparing.dataset import Dataset
from plackett.estimation.spreads import spreads_of, with_spreads
from plackett.priors.normal import WEAK_SD, Ridge
from plackett.priors.registry import AUTO, LEARN, PriorChoice
from plackett.rankings.arrays import OPENS, TAIL, TIED, RankingArrays
from plackett.support.notes import Note
from plackett.support.text import counted, listing, quoted, shortened
from plackett.support.types import Bools, Floats, Ints
from plackett.terms.effects import ITEM
from plackett.terms.score_map import LEVEL
from plackett.terms.summed import Summed

if TYPE_CHECKING:
    from plackett.estimation.estimate import Estimate

_MOST_NAMED = 4
_FAR = 3.0  # standard deviations


class SumSafeguards(Safeguards):
    """Only the level, tie weights and coefficients can run away."""

    @property
    def choice(self) -> PriorChoice:
        return LEARN if self.asked == AUTO else self.asked

    def objective(self) -> Objective:
        return replace(self.bare, priors=(*self.bare.priors, *self._priors_of_ties()))

    def _hold_scores(self) -> None:
        dataset, arrays = self.dataset, self.dataset.part.arrays
        self.given = self.bare.priors[0]
        if self.asked.values:
            sds = np.full(len(dataset.terms.kinds), self.asked.values[0])
            self.bare = with_spreads(self.bare, sds)
            message = f"The scores are the mode under the prior {self.asked} on every effect."
            self.notes.append(Note("prior", message))
        is_decided = (arrays.marks != TIED).sum() > len(arrays)
        if dataset.family.has_level and not (arrays.has_ties and is_decided):
            self.bare = replace(self.bare, priors=(*self.bare.priors, Ridge(LEVEL, WEAK_SD)))
            self._note_level([f"there are {'no' if is_decided else 'only'} ties"])
        self.held = records_of(dataset)[0].held

    @property
    def _may_link(self) -> bool:
        return False


@dataclass(frozen=True, eq=False)
class Records:
    """What the results say of each effect of one kind."""

    matrix: csr_array  # (entries, effects)
    prints: Floats  # equal for two effects that are in just the same entries
    held: Bools  # it was never ahead, or never behind, or never apart from another of its kind


def records_of(dataset: Dataset) -> list[Records]:
    likelihood = dataset.likelihood
    assert isinstance(likelihood, Summed)
    ahead, behind = _standings(likelihood.arrays)
    marks = np.column_stack([ahead, behind, np.random.default_rng(0).uniform(1, 2, len(ahead))])
    records = []
    for matrix in likelihood.matrices:
        presence = csr_array((np.ones(matrix.nnz), matrix.indices, matrix.indptr), matrix.shape)
        wins, losses, prints = (presence.T @ marks).T
        is_twin = np.bincount(twins := np.unique(prints, return_inverse=True)[1])[twins] > 1
        records.append(Records(matrix, prints, (wins == 0) | (losses == 0) | is_twin))
    return records


def _standings(arrays: RankingArrays) -> tuple[Bools, Bools]:
    """The entries that were level with or ahead of another, and level with or behind one."""
    ahead, behind = arrays.marks != TAIL, np.ones(len(arrays.marks), bool)
    firsts, lasts = arrays.offsets[:-1], arrays.offsets[1:] - 1
    ahead[lasts] &= arrays.marks[lasts] != OPENS
    behind[firsts] = arrays.marks[firsts + 1] == TIED
    return ahead, behind


def sum_notes(result: "Estimate") -> list[Note]:
    return _separation_notes(result.dataset) + _team_size_notes(result)


def _team_size_notes(result: "Estimate") -> list[Note]:
    """Between equal teams the players' mean is exactly 0. Far from it, size itself counts."""
    values, sd = result.dataset.family.sign * result.item_values, spreads_of(result.objective)[0].sd
    if abs(values.mean()) * np.sqrt(len(values)) < _FAR * sd:
        return []
    message = (
        f"Larger teams do {'better' if values.mean() > 0 else 'worse'} than smaller ones, which a "
        "prior about 0 does not expect, so players are partly scored by the sizes of their teams. "
        "Add a column of the team's size to --covariates."
    )
    return [Note("team-sizes", message, warning=True)]


def _separation_notes(dataset: Dataset) -> list[Note]:
    kinds, records, notes = dataset.terms.kinds, records_of(dataset), []
    labels = [dataset.roster.scored, *(kind.labels for kind in kinds[1:])]
    # An item in one category only is no surprise: its board there is simply its own.
    main = [at for at, kind in enumerate(kinds) if not at or ITEM not in kind.columns]
    prints = np.concatenate([records[at].prints for at in main])
    names = [label for at in main for label in labels[at]]
    _, groups, sizes = np.unique(prints, return_inverse=True, return_counts=True)
    twins = _largest(prints, groups, sizes)
    if count := len(twins):
        examples = "; ".join(
            listing([shortened(names[at]) for at in np.flatnonzero(groups == group)], most=5)
            for group in twins[:_MOST_NAMED]
        )
        more = f"; and {count - _MOST_NAMED:,} more such groups" * (count > _MOST_NAMED)
        message = (
            "These never appear apart, so the data tells only their total. The prior splits it, "
            f"and their intervals are wide for that: {examples}{more}."
        )
        notes.append(Note("inseparable", message, warning=True))
    for at in main[1:]:
        used = int(np.count_nonzero(records[at].prints))
        if 2 * (closed := _n_closed(records[0].matrix, records[at].matrix)) >= used:
            message = (
                f"In {closed:,} of the {counted(used, 'value')} of {quoted(kinds[at].name)}, no "
                "item ever appears with another value. There the data cannot tell that effect "
                "from its items' own; the prior splits the two, which widens the intervals."
            )
            notes.append(Note("inseparable", message, warning=True))
    return notes


def _largest(prints: Floats, groups: Ints, sizes: Ints) -> Ints:
    """The groups of several effects that are in some entry, those in most first."""
    twins = np.flatnonzero(sizes > 1)[::-1]
    return twins[twins != groups[prints.argmin()]] if prints.min() == 0 else twins


def _n_closed(items: csr_array, effects: csr_array) -> int:
    """How many effects have only items that appear with no other."""
    meetings = csr_array(items.T @ effects)
    movers = np.diff(meetings.indptr) > 1
    return int(np.count_nonzero((meetings.sum(axis=0) > 0) & (movers @ meetings == 0)))
