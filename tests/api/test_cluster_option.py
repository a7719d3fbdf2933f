import polars as pl
import pytest

import plackett as pk
from tests.examples import codes

VOTES = pl.DataFrame(
    [
        ("a", "b", winner, judge, judge % 2)
        for judge in range(12)
        for winner in ["left", "right", "tie", "left" if judge % 3 else "right"]
    ],
    ["left", "right", "winner", "judge", "day"],
    orient="row",
)


def test_a_cluster_named_when_reading_is_the_default_of_every_verb():
    named, plain = pk.read(VOTES, cluster="judge"), pk.read(VOTES)
    assert pk.fit(named).to_dict() == pk.fit(plain, cluster="judge").to_dict()
    assert "clusters" in codes(pk.fit(named)) - codes(pk.fit(plain))
    assert pk.fit_by(named, "day").to_dict() == pk.fit_by(plain, "day", cluster="judge").to_dict()
    assert pk.compare(named).to_dict() == pk.compare(plain, cluster="judge").to_dict()
    with pytest.raises(pk.PlackettError, match="cannot honour --cluster"):
        pk.sample(named)


def test_an_unknown_cluster_column_is_refused_when_reading():
    with pytest.raises(pk.PlackettError, match='no column "voter"'):
        pk.read(VOTES, cluster="voter")
