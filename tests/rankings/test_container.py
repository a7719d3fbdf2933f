import numpy as np
import pytest

import plackett as pk
from plackett.rankings.describe import describe_ranking
from tests.io.helpers import spelled, typed

from_orderings = pk.Rankings.from_orderings


def test_lists_with_ties_and_weights():
    data = from_orderings([["d", {"c", "b"}, "a"], [], ["a", "d"]], weights=[2, 5, 0.5])
    assert data.items == tuple("abcd")
    assert spelled(data) == ["d > b=c > a", "a > d"]
    assert (len(data), data.n_rankings, data.n_items) == (2, 2.5, 4)
    assert [note.code for note in data.notes] == ["empty-rankings"]


def test_a_tail_of_every_other_item_is_not_listed():
    data = from_orderings([["b"], ["c", "a", "b"]], unlisted="below", items=["c", "b", "a"])
    assert data.items == ("c", "b", "a")
    assert spelled(data) == ["b > (a c)", "c > a > b"]
    assert len(data._arrays.entries) == 4


@pytest.mark.parametrize("labels", [[0, 1, 2], [5, 2, 3], [-7, 10**12, 0]])
def test_an_array_is_the_same_as_its_lists(labels):
    array = np.array([labels, labels[::-1]])
    data = from_orderings(array)
    assert data.items == tuple(sorted(labels))
    array[:] = 0
    assert spelled(data) == spelled(from_orderings([labels, labels[::-1]]))


def test_rankings_are_immutable():
    data = from_orderings([["a", "b"]])
    with pytest.raises(ValueError, match="read-only"):
        data.weights[0] = 2
    with pytest.raises(AttributeError):
        data.items = ()


@pytest.mark.parametrize(
    ("orderings", "options", "words"),
    [
        ([["a", "b", {"a"}]], {}, 'ranking 1: "a" appears twice'),
        (np.array([[0, 1, 2], [1, 2, 1]]), {}, 'ranking 2: "1" appears twice'),
        ([["a", 1]], {}, "mix text"),
        ([["a", 1.5]], {}, "is a float"),
        (["ab", "ba"], {}, "expected a list"),
        ([], {}, "no rankings"),
        (np.array([1, 2]), {}, "shape"),
        ([["a", "b"]], {"weights": [-1]}, "weight is -1"),
        ([["a", "b"]], {"weights": [np.nan]}, "weight is nan"),
        ([["a", "b"]], {"weights": [1, 2]}, "2 weights for 1 ranking"),
        ([["a", "b"]], {"items": ["a"]}, "not in items"),
        ([["a", "b"]], {"unlisted": "above"}, "absent or below"),
    ],
)
def test_refusals(orderings, options, words):
    with pytest.raises(pk.PlackettError, match=words):
        from_orderings(orderings, **options)


def test_to_frame():
    frame = from_orderings([[4, {1, 2}, 3], [3, 1]], weights=[2, 1]).to_frame()
    assert frame.to_dict(as_series=False) == {
        "ranking": [1, 1, 1, 1, 2, 2],
        "item": [4, 1, 2, 3, 3, 1],
        "rank": [1, 2, 2, 4, 1, 2],
        "weight": [2, 2, 2, 2, 1, 1],
    }


def test_descriptions():
    data = typed("ranking,item,rank / 1,Ash,1 / 1,Birch,2 / 1,Cedar,2 / 1,Elm,DNF / 1,Fir,DNF")
    assert describe_ranking(data, 0) == "Ash > {Birch = Cedar} > (Elm, Fir unranked)"
    data = typed("item1,item2,item3,item4,best,worst / w,x,y,z,x,w")
    assert describe_ranking(data, 0) == "x > (y, z in unknown order) > w"
    data = from_orderings([range(100), [7]], unlisted="below")
    assert describe_ranking(data, 0) == "0 > 1 > 2 > 3 > … 95 more … > 99"
    assert describe_ranking(data, 1) == "7 > (99 other items unranked)"


def test_weights_may_be_any_ordered_numbers():
    counts = {("a", "b"): 3, ("b", "a"): 1}
    for weights in (counts.values(), iter([3, 1]), range(3, 0, -2), np.array([3, 1])):
        assert pk.Rankings.from_orderings(counts.keys(), weights=weights).weights.tolist() == [3, 1]
    for weights in ({0: 3, 1: 1}, {3, 1}, "31"):
        with pytest.raises(pk.PlackettError, match="a number for each ranking, in order"):
            pk.Rankings.from_orderings(counts.keys(), weights=weights)
