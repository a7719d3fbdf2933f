"""`WeakOrder`: one ranking with ties, and the ways to write, count and list such rankings."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence, Set
from dataclasses import dataclass
from itertools import accumulate, combinations, groupby, pairwise, product
from numbers import Integral
from typing import Any

import numpy as np

from plackett.rankings.arrays import ABSENT, OPENS, TAIL, TIED, RankingArrays
from plackett.rankings.orderings import checked_label
from plackett.support.errors import PlackettError
from plackett.support.limits import refuse_above
from plackett.support.options import whole_number
from plackett.support.text import counted, printable, quoted
from plackett.support.types import Label

MAX_COUNTED = 1000
MAX_LISTED_ORDERS = 8
MAX_LISTED_PATTERNS = 20


def _listed(values: Any, name: str, *, ordered: bool = True) -> list[Any]:
    unordered = ordered and isinstance(values, Set)
    is_listed = isinstance(values, Iterable) and getattr(values, "ndim", 1) == 1
    if unordered or isinstance(values, str | Mapping) or not is_listed:
        raise PlackettError(f"{name} is {quoted(values)}; expected a list")
    return list(values)


@dataclass(frozen=True, init=False, repr=False)
class WeakOrder:
    """A ranking that may have ties and a tail. Two are equal if they say the same of each item.

    Parameters
    ----------
    buckets : list
        Best first. Each is a label, or a set of tied labels: `["a", {"b", "c"}, "d"]`.
    tail : labels, optional
        Items that took part, and are known only to lie below the buckets.

    Attributes
    ----------
    buckets : tuple of frozenset
    tail : frozenset

    Examples
    --------
    >>> order = WeakOrder([1, 2, {4, 5}, 3])
    >>> order.ordering, order.bucket_numbers, order.tie_indicators
    ((1, 2, 4, 5, 3), (1, 2, 3, 3, 4), (0, 0, 1, 0))
    """

    buckets: tuple[frozenset[Label], ...]
    tail: frozenset[Label]

    def __init__(self, buckets: Iterable[Any], *, tail: Iterable[Label] = ()) -> None:
        groups = [
            [checked_label(label, "the order") for label in (b if isinstance(b, Set) else [b])]
            for b in _listed(buckets, "the order")
        ]
        rest = [checked_label(label, "the tail") for label in _listed(tail, "tail", ordered=False)]
        if not groups or not all(groups):
            raise PlackettError("the order or one of its buckets is empty; list at least one item")
        counts = Counter(label for group in [*groups, rest] for label in group)
        if len(set(map(type, counts))) > 1:  # A fit would take 1 and "1" for the same item.
            raise PlackettError("the order mixes text with integers; use one kind of label")
        [(label, count)] = counts.most_common(1)
        if count > 1:
            raise PlackettError(f"the order: {quoted(label)} appears twice; list it once")
        object.__setattr__(self, "buckets", tuple(map(frozenset, groups)))
        object.__setattr__(self, "tail", frozenset(rest))

    @classmethod
    def from_bucket_numbers(
        cls, ordering: Sequence[Label], bucket_numbers: Sequence[int], *, tail: Iterable[Label] = ()
    ) -> "WeakOrder":
        """From the ordering Y and the bucket numbers S, which start at 1 and rise by 0 or 1."""
        labels = [checked_label(label, "ordering") for label in _listed(ordering, "ordering")]
        numbers = _listed(bucket_numbers, "bucket_numbers")
        if len(numbers) != len(labels):
            raise PlackettError(
                f"there are {counted(len(numbers), 'bucket number')} for "
                f"{counted(len(labels), 'item')}; give one for each"
            )
        for place, (before, number) in enumerate(zip([0, *numbers], numbers, strict=False)):
            if not isinstance(number, Integral) or number not in (max(before, 1), before + 1):
                raise PlackettError(
                    f"bucket number {place + 1} is {quoted(number)}; "
                    "expected whole numbers that start at 1 and rise by 0 or 1"
                )
        cls(labels)  # A label twice in one bucket would vanish into its set.
        runs = groupby(zip(numbers, labels, strict=True), key=lambda pair: pair[0])
        return cls([{label for _, label in run} for _, run in runs], tail=tail)

    @classmethod
    def from_tie_indicators(
        cls, ordering: Sequence[Label], tie_indicators: Sequence[int], *, tail: Iterable[Label] = ()
    ) -> "WeakOrder":
        """From the ordering Y and the indicators T: 1 where an item is tied with the next."""
        labels, ties = _listed(ordering, "ordering"), _listed(tie_indicators, "tie_indicators")
        if len(ties) != len(labels) - 1 or any(tie not in (0, 1) for tie in ties):
            raise PlackettError(
                f"tie_indicators is {quoted(ties)}; expected a 0 or a 1 for each item but the last"
            )
        numbers = list(accumulate((1 - int(tie) for tie in ties), initial=1))
        return cls.from_bucket_numbers(labels, numbers, tail=tail)

    @property
    def ordering(self) -> tuple[Label, ...]:
        """Y: the ranked items, best first, and sorted within a bucket. The tail is not in it."""
        return tuple(label for bucket in self.buckets for label in sorted(bucket))

    @property
    def bucket_numbers(self) -> tuple[int, ...]:
        """S: the bucket of each item of `ordering`, from 1."""
        return tuple(number for number, bucket in enumerate(self.buckets, 1) for _ in bucket)

    @property
    def tie_indicators(self) -> tuple[int, ...]:
        """T: for each item of `ordering` but the last, 1 if it is tied with the next."""
        return tuple(int(this == after) for this, after in pairwise(self.bucket_numbers))

    @staticmethod
    def fubini(k: int) -> int:
        """How many weak orders k items have: 1, 3, 13, 75, 541 and so on, for k up to 1,000."""
        # Orders with j buckets: a new item joins one of j buckets, or takes one of j places alone.
        by_buckets = [1]
        for _ in range(whole_number("k", k, most=MAX_COUNTED)):
            pairs = zip([0, *by_buckets], [*by_buckets, 0], strict=True)
            by_buckets = [j * (fewer + same) for j, (fewer, same) in enumerate(pairs)]
        return sum(by_buckets)

    @classmethod
    def all(cls, items: int | Iterable[Label]) -> Iterator["WeakOrder"]:
        """Every weak order of these labels, or of the integers from 1 to a count; 8 at most."""
        if isinstance(items, Integral):
            items = range(1, whole_number("items", items, least=1, most=MAX_LISTED_ORDERS) + 1)
        labels = _listed(items, "items", ordered=False)
        refuse_above(MAX_LISTED_ORDERS, len(labels), "items", advice="fubini(k) counts the orders")
        return map(cls, _bucket_lists(sorted(cls(labels).ordering)))

    @staticmethod
    def tie_patterns(k: int) -> Iterator[tuple[int, ...]]:
        """The 2^(k−1) values that the tie indicators of k items can take, for k up to 20."""
        return product((0, 1), repeat=whole_number("k", k, least=1, most=MAX_LISTED_PATTERNS) - 1)

    def __str__(self) -> str:
        def words(group: frozenset[Label]) -> str:
            return ", ".join(map(printable, sorted(group)))

        parts = [f"{{{words(b)}}}" if len(b) > 1 else words(b) for b in self.buckets]
        return " > ".join(parts + [f"({words(self.tail)})"] * bool(self.tail))

    def __repr__(self) -> str:
        return f"<WeakOrder: {self}>"

    def _flattened(self) -> tuple[tuple[Label, ...], RankingArrays]:
        """The field's labels, tail included, and one ranking over their positions."""
        labels = (*self.ordering, *sorted(self.tail))
        ranked = [TIED if tie else OPENS for tie in (0, *self.tie_indicators)]
        marks, k = np.array(ranked + [TAIL] * len(self.tail)), len(labels)
        offsets, unlisted = np.array([0, k]), np.array([ABSENT])
        return labels, RankingArrays(k, offsets, np.arange(k), marks, unlisted, np.ones(1))


def _bucket_lists(labels: list[Label]) -> Iterator[list[set[Label]]]:
    if not labels:
        yield []
    for size in range(1, len(labels) + 1):
        for first in map(set, combinations(labels, size)):
            for rest in _bucket_lists([label for label in labels if label not in first]):
                yield [first, *rest]
