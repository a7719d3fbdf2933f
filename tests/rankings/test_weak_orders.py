from dataclasses import FrozenInstanceError
from math import comb

import numpy as np
import pytest

from plackett import PlackettError, WeakOrder


def test_hendersons_notation():
    order = WeakOrder([1, 2, {5, 4}, 3])
    assert order.ordering == (1, 2, 4, 5, 3)
    assert order.bucket_numbers == (1, 2, 3, 3, 4)
    assert order.tie_indicators == (0, 0, 1, 0)
    assert order == WeakOrder.from_bucket_numbers(np.array([1, 2, 5, 4, 3]), [1, 2, 3, 3, 4])
    assert str(order) == "1 > 2 > {4, 5} > 3"
    with pytest.raises(FrozenInstanceError):
        order.tail = frozenset()


def test_a_tail_is_not_a_tie():
    order = WeakOrder(["a"], tail=["c", "b"])
    assert order != WeakOrder(["a", {"b", "c"}])
    assert order == WeakOrder.from_tie_indicators(["a"], [], tail={"b", "c"})
    assert repr(order) == "<WeakOrder: a > (b, c)>"


@pytest.mark.parametrize(("k", "count"), [(1, 1), (2, 3), (3, 13), (4, 75), (5, 541)])
def test_every_order_is_listed_once_and_survives_each_notation(k, count):
    orders = list(WeakOrder.all(k))
    assert len(orders) == len(set(orders)) == WeakOrder.fubini(k) == count
    assert sorted({order.tie_indicators for order in orders}) == list(WeakOrder.tie_patterns(k))
    for order in orders:
        assert WeakOrder.from_bucket_numbers(order.ordering, order.bucket_numbers) == order
        assert WeakOrder.from_tie_indicators(order.ordering, order.tie_indicators) == order


def test_fubini_numbers_obey_their_recurrence():
    assert WeakOrder.fubini(0) == 1
    assert WeakOrder.fubini(40) == sum(comb(40, i) * WeakOrder.fubini(i) for i in range(40))


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: WeakOrder([]), "empty"),
        (lambda: WeakOrder(["a", set()]), "empty"),
        (lambda: WeakOrder("abc"), "expected a list"),
        (lambda: WeakOrder({"a", "b"}), "expected a list"),
        (lambda: WeakOrder(["a", ["b", "c"]]), "a set such as"),
        (lambda: WeakOrder(["a"], tail=["a"]), "twice"),
        (lambda: WeakOrder.from_bucket_numbers([1, 1], [1, 1]), "twice"),
        (lambda: WeakOrder.from_bucket_numbers([1, 2], [1, 3]), "bucket number 2"),
        (lambda: WeakOrder.from_bucket_numbers([1, 2], [0, 1]), "bucket number 1"),
        (lambda: WeakOrder.from_bucket_numbers([1, 2], [1]), "one for each"),
        (lambda: WeakOrder.from_tie_indicators([1, 2], [2]), "a 0 or a 1"),
        (lambda: WeakOrder(["1", 1]), "mixes text with integers"),
        (lambda: WeakOrder(["1"], tail=[1]), "mixes text with integers"),
        (lambda: WeakOrder(np.array(3)), "expected a list"),
        (lambda: WeakOrder.from_tie_indicators([1, 2, 3], np.eye(2)), "expected a list"),
        (lambda: WeakOrder.all(range(9)), "limit of 8"),
        (lambda: WeakOrder.all(10**12), "1 to 8"),
        (lambda: WeakOrder.tie_patterns(21), "1 to 20"),
        (lambda: WeakOrder.fubini(1001), "0 to 1,000"),
    ],
)
def test_refusals(call, message):
    with pytest.raises(PlackettError, match=message):
        call()
