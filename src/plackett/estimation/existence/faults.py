"""Which items keep a finite maximum from existing, in words."""

from dataclasses import dataclass

import numpy as np

from plackett.models.existence import Reach
from plackett.rankings.graphs import Partition
from plackett.rankings.roster import Roster
from plackett.support.notes import Note
from plackett.support.text import counted
from plackett.support.types import Bools, Ints

_MOST_COMPONENTS_NAMED = 5


@dataclass(frozen=True, eq=False)
class Faults:
    groups: Ints  # the results fix the gaps within each; none spans two components
    strays: Bools  # the items outside their component's main group
    unbeaten: Bools  # the strays that finished behind no one, or only behind each other
    winless: Bools

    def describe(self, roster: Roster) -> list[str]:
        alone = np.bincount(self.groups)[self.groups] == 1
        clauses = [
            (self.unbeaten & alone, "never lost"),
            (self.winless & alone, "never finished ahead of anyone"),
            (self.unbeaten & ~alone, "lost only among themselves"),
            (self.winless & ~alone, "finished ahead only of each other"),
        ]
        found = [f"{roster.names(items)} {verb}" for items, verb in clauses if items.any()]
        return found or [f"the results of {roster.names(self.strays)} point one way only"]


def refined(groups: Ints, others: Ints) -> Ints:
    """The groups of items that share both numbers."""
    return np.unique(groups.astype(np.int64) * (others.max() + 1) + others, return_inverse=True)[1]


def strays_of(groups: Ints, partition: Partition) -> Bools:
    """A component's main group is larger than its others; where none is, all its items stray."""
    sizes, largest = np.bincount(groups)[groups], np.zeros(len(partition), np.int64)
    np.maximum.at(largest, partition.labels, sizes)
    in_largest = sizes == largest[partition.labels]
    return ~(in_largest & (np.bincount(partition.labels, in_largest) == largest)[partition.labels])


def faults_of(reach: Reach, partition: Partition, *, reverse: bool = False) -> Faults:
    n_items = len(partition.labels)
    if reach.is_whole:
        none = np.zeros(n_items, bool)
        return Faults(partition.labels, none, none, none)
    groups = refined(reach.groups[:n_items], partition.labels)
    strays = strays_of(groups, partition)
    ends = [end[:n_items] & strays for end in reach.ends()]
    return Faults(groups, strays, *(ends[::-1] if reverse else ends))


def component_notes(roster: Roster, *, meet: bool = False) -> list[Note]:
    partition = roster.partition
    if len(partition) == 1:
        return []
    shown = range(min(len(partition), _MOST_COMPONENTS_NAMED))
    groups = [f"({c + 1}) {roster.names(partition.labels == c, most=4)}" for c in shown]
    if len(partition) > len(groups):
        groups.append(f"and {len(partition) - len(groups):,} more")
    apart = "that were fitted apart" if meet else "that never meet"
    message = (
        f"The items fall into {counted(len(partition), 'component')} {apart}, and scores "
        f"compare only within one: {'; '.join(groups)}."
    )
    return [Note("components", message, warning=True)]
