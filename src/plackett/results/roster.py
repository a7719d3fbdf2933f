"""The items of a result: their labels and components, and the leaderboard that lists them."""

from collections import Counter
from collections.abc import Iterable, Mapping, Set
from dataclasses import dataclass
from difflib import get_close_matches
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from plackett.inference.covariance.rank_intervals import ranks_of
from plackett.rankings.graphs import Partition
from plackett.rankings.orderings import checked_label
from plackett.support.errors import PlackettError
from plackett.support.shapes import check_arrays
from plackett.support.text import quoted
from plackett.support.types import Floats, Ints, Label

if TYPE_CHECKING:
    import polars as pl

_WHOLE_COLUMNS = ("component", "rank", "rank_lower", "rank_upper")
_MOST_TO_SUGGEST_FROM = 5000


@dataclass(frozen=True, eq=False)
class Roster:
    """A *place* is an item's position among those that have a score."""

    labels: tuple[Label, ...]
    active: Ints  # the index in `labels` of each place
    partition: Partition

    @cached_property
    def _places(self) -> dict[str, int]:
        # By text, since the command line names integer labels that way too.
        places = dict.fromkeys(map(str, self.labels), -1)
        return places | {str(self.labels[item]): place for place, item in enumerate(self.active)}

    def has_score(self, label: Label) -> bool:
        return self._places.get(str(label), -1) >= 0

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

    def filled(self, values: Floats, missing: float = np.nan) -> Floats:
        """Values for the places as values for all the labels."""
        whole = np.full(len(self.labels), missing)
        whole[self.active] = values
        return whole

    def leaderboard(self, scores: Floats, columns: Mapping[str, Floats]) -> "pl.DataFrame":
        """item, component and rank, then the columns, which have a value for each label.

        `scores` has one for each place. The rows go by component and then best first; items with
        no score come last.
        """
        import polars as pl

        component = self.filled(self.partition.labels + 1.0)
        rank = self.filled(1.0 * ranks_of(scores, self.partition))
        order = np.lexsort((rank, component))
        series = [pl.Series("item", self.labels).gather(order)]
        for name, values in ({"component": component, "rank": rank} | dict(columns)).items():
            column = pl.Series(name, values[order], nan_to_null=True)
            whole = name in _WHOLE_COLUMNS or (name == "n" and _are_counts(values))
            series.append(column.cast(pl.Int64) if whole else column)
        return pl.DataFrame(series)

    def to_saved(self) -> tuple[dict[str, Any], dict[str, Any]]:
        return {"items": list(self.labels)}, {
            "active": self.active,
            "component": self.partition.labels,
        }

    @classmethod
    def from_saved(cls, document: Mapping[str, Any], arrays: Mapping[str, Any]) -> "Roster":
        labels, active, components = tuple(document["items"]), arrays["active"], arrays["component"]
        check_arrays(arrays, "i", active=(None,), component=active.shape)
        if (
            {type(label) for label in labels} not in ({str}, {int})
            or not (np.diff(active) > 0).all()
            or not 0 <= active.min() <= active.max() < len(labels)
            or components.max() >= len(labels)
            or not np.bincount(components).all()
        ):
            raise ValueError("its items and components do not match")
        "".join(map(str, labels)).encode()  # JSON can spell half a character.
        return cls(labels, active, Partition(components))


def _are_counts(values: Floats) -> bool:
    return bool(((values == np.round(values)) & (abs(values) < 2**53)).all())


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
