"""What a fit keeps of scores that are sums: each kind's effects, and how they add up."""

from dataclasses import dataclass

import numpy as np

from plackett.estimation.estimate import Estimate
from plackett.estimation.existence.sums import records_of
from plackett.rankings.arrays import RankingArrays
from plackett.rankings.graphs import appearances, components, largest_first
from plackett.support.types import Bools, Floats, Ints
from plackett.terms.effects import Kind
from plackett.terms.score_map import LEVEL, effects_block
from plackett.terms.summed import members_of


@dataclass(frozen=True, eq=False)
class Summand:
    """One kind of effect other than the items, with a value for each effect."""

    kind: Kind
    values: Floats  # on the model's own scale
    components: Ints  # of those that meet; −1 for one in no ranking used
    counts: Floats
    held: Bools


@dataclass(frozen=True, eq=False)
class Summands:
    others: tuple[Summand, ...]
    level: float  # 0 in a family without one
    team_score: str | None  # None if the rankings had no teams

    def starts(self, first: int) -> list[int]:
        """Where each of the others lies among a fit's values, and then where the last ends."""
        return (first + np.cumsum([0, *(other.kind.size for other in self.others)])).tolist()


def summands_of(result: Estimate, *, has_teams: bool) -> Summands | None:
    dataset, others = result.dataset, []
    if not (kinds := dataset.terms.kinds):
        return None
    for number, record in list(enumerate(records_of(dataset) if len(kinds) > 1 else ()))[1:]:
        rankings = _without_empty(members_of(dataset.part.arrays, record.matrix))
        groups = components(rankings)
        groups[groups >= 0] = largest_first(groups[groups >= 0])
        values = result.block(effects_block(number))
        others.append(Summand(kinds[number], values, groups, appearances(rankings), record.held))
    level = float(result.block(LEVEL).sum())
    return Summands(tuple(others), level, result.options.team_score if has_teams else None)


def _without_empty(arrays: RankingArrays) -> RankingArrays:
    return arrays if arrays.sizes.all() else arrays.take(np.flatnonzero(arrays.sizes))
