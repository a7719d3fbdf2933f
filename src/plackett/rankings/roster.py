"""The items of a result: their labels and components."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence, Set
from dataclasses import dataclass
from difflib import get_close_matches
from functools import cached_property

import numpy as np

from plackett.rankings.graphs import Partition
from plackett.rankings.orderings import checked_label
from plackett.support.errors import PlackettError
from plackett.support.text import listing, quoted
from plackett.support.types import Bools, Floats, Ints, Label

_MOST_TO_SUGGEST_FROM = 5000


@dataclass(frozen=True, eq=False)
class Roster:
    """A *place* is an item's position among those that have a score."""

    labels: tuple[Label, ...]
    active: Ints  # the index in `labels` of each place
    partition: Partition

    @cached_property
    def scored(self) -> Sequence[Label]:
        """The label of each place."""
        if len(self.active) == len(self.labels):
            return self.labels
        return [self.labels[item] for item in self.active.tolist()]

    def names(self, chosen: Bools | Ints, *, most: int = 8) -> str:
        """These places, in words."""
        places = np.flatnonzero(chosen) if chosen.dtype == bool else chosen
        return listing([self.scored[place] for place in places.tolist()], most=most)

    @cached_property
    def _places(self) -> dict[str, int]:
        # By text, since the command line names integer labels that way too.
        places = dict.fromkeys(map(str, self.labels), -1)
        return places | {str(self.labels[item]): place for place, item in enumerate(self.active)}

    def has_score(self, label: Label) -> bool:
        return self._places.get(str(label), -1) >= 0

    def places_or_new(self, labels: Iterable[Label]) -> Ints:
        """With −1 for a label that has no score."""
        return np.array([self._places.get(str(label), -1) for label in labels], np.int64)

    def place_of(self, label: object) -> int:
        place = self._places.get(str(checked_label(label, "an item")))
        if place is None:
            known = list(self._places)[:_MOST_TO_SUGGEST_FROM]
            close = get_close_matches(str(label)[:200], known, n=1)
            hint = f"did you mean {quoted(close[0])}?" if close else "name one that the table lists"
            raise PlackettError(f"there is no item {quoted(label)}; {hint}")
        if place < 0:
            raise PlackettError(
                f"{quoted(label)} is in no ranking used, so has no score; leave it out"
            )
        return place

    def label_at(self, place: int) -> Label:
        return self.labels[self.active[place]]

    def places_of(self, labels: Iterable[object]) -> Ints:
        """The places of items that can be compared with each other."""
        places = np.array([self.place_of(label) for label in labels], np.int64)
        components = self.partition.labels[places]
        for place in places[components != components[:1]]:
            raise PlackettError(
                f"{quoted(self.label_at(places[0]))} and {quoted(self.label_at(place))} are in "
                "different components, so their scores do not compare; name items of one component"
            )
        return places

    def filled(self, values: Floats | float, missing: float = np.nan) -> Floats:
        """Values for the places as values for all the labels, along the last axis."""
        whole = np.full((*np.shape(values)[:-1], len(self.labels)), missing)
        whole[..., self.active] = values
        return whole


def checked_field(items: object) -> list[Label]:
    """The labels of two or more different items."""
    if isinstance(items, str | Mapping) or not isinstance(items, Iterable):
        raise PlackettError(f"the field is {quoted(items)}; expected a list of items")
    labels = [checked_label(item, "the field") for item in items]
    if len(labels) < 2:
        raise PlackettError("a prediction needs at least two items; name more")
    label, count = Counter(map(str, labels)).most_common(1)[0]
    if count > 1:
        raise PlackettError(f"the field names {quoted(label)} twice; name it once")
    return sorted(labels, key=str) if isinstance(items, Set) else labels
