"""Which items keep a finite maximum from existing, in words."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from plackett.models.existence import Reach
from plackett.rankings.graphs import Partition
from plackett.support.text import counted, listing
from plackett.support.types import Bools, Ints, Label

_MOST_COMPONENTS_NAMED = 5


@dataclass(frozen=True, eq=False)
class Faults:
    lacking: Bools  # the components with no finite maximum
    never_lost: Bools  # items that never lost, or only to each other
    never_won: Bools
    alone: Bools  # items whose strongly connected group is just themselves

    def describe(self, labels: Sequence[Label]) -> list[str]:
        clauses = [
            (self.never_lost & self.alone, "never lost"),
            (self.never_won & self.alone, "never won"),
            (self.never_lost & ~self.alone, "lost only among themselves"),
            (self.never_won & ~self.alone, "won only among themselves"),
        ]
        return [f"{names(labels, items)} {verb}" for items, verb in clauses if items.any()]


def names(labels: Sequence[Label], chosen: Bools | Ints, *, most: int = 8) -> str:
    items = np.flatnonzero(chosen) if chosen.dtype == bool else chosen
    return listing([labels[item] for item in items.tolist()], most=most)


def faults_of(reach: Reach, partition: Partition, *, reverse: bool = False) -> Faults:
    """The items at the two ends of the order of strongly connected groups.

    A component's main group is spared: it is the others that stray from it.
    """
    n_items, component = len(partition.labels), partition.labels
    groups = reach.groups[:n_items]
    if reach.is_whole:
        none = np.zeros(n_items, bool)
        return Faults(np.zeros(len(partition), bool), none, none, none)
    sizes = np.bincount(groups)[groups]
    by_size = np.lexsort((-sizes, component))
    leaders = by_size[np.searchsorted(component[by_size], np.arange(len(partition)))]
    in_main = groups == groups[leaders][component]
    settled, spared = in_main, in_main & (sizes > 1)
    if len(reach.groups) > n_items:
        settled = groups == reach.groups[n_items]
        is_grounded = np.bincount(component, settled) > 0
        spared = np.where(is_grounded[component], settled, spared)
    lacking = np.bincount(component, ~settled) > 0
    unbeaten, winless = (end[:n_items] & ~spared & lacking[component] for end in reach.ends())
    return Faults(lacking, *((winless, unbeaten) if reverse else (unbeaten, winless)), sizes == 1)


def describe_components(
    labels: Sequence[Label], partition: Partition, *, meet: bool = False
) -> str:
    shown = range(min(len(partition), _MOST_COMPONENTS_NAMED))
    groups = [f"({c + 1}) {names(labels, partition.labels == c, most=4)}" for c in shown]
    if len(partition) > len(groups):
        groups.append(f"and {len(partition) - len(groups):,} more")
    apart = "that were fitted apart" if meet else "that never meet"
    return (
        f"The items fall into {counted(len(partition), 'component')} {apart}, and scores "
        f"compare only within one: {'; '.join(groups)}."
    )
