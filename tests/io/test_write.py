import datetime

import numpy as np
import pandas as pd
import polars as pl
import pytest

import plackett as pk
from plackett.rankings.arrays import FIRST, RankingArrays
from tests.io.helpers import spelled, tally, typed

AWKWARD = ["=1+1", "'=1+1", "-1", "'-1", "@a", "007", "NA", 'a,"b"', "a\nb", "Zoë", "<r>x</r>"]
SAMPLES = {
    "tails": lambda: typed(
        "race,horse,place,count,going / 1,a,2,0.1,soft / 1,b,1,0.1,soft / 1,c,DNF,0.1,soft / "
        "1,z,DNS,0.1,soft / 2,c,1,3,firm / 2,a,1,3,firm"
    ),
    "ballots": lambda: pk.Rankings.from_orderings(
        [["a"], ["c", "b"]], unlisted="below", items=list("abcd")
    ),
    "middles": lambda: typed("item1,item2,item3,item4,best,worst / a,b,c,d,c,b"),
    "pairs": lambda: typed(
        "left,right,winner,rank,best,worst / a,b,right,7,x,y / a,b,tie,8,x,y", layout="pairs"
    ),
    "sides": lambda: typed("p,q,home,away / 1,2,x,y", layout="scores"),
    "labels": lambda: pk.Rankings.from_orderings([AWKWARD, AWKWARD[::-1]]),
    "first bucket": lambda: pk.Rankings(
        tuple("abcd"), RankingArrays(4, [0, 2], [3, 1], [0, 0], [FIRST], np.ones(1))
    ),
}


@pytest.mark.parametrize("suffix", ["frame", "csv", "tsv", "csv.gz", "parquet", "xlsx"])
@pytest.mark.parametrize("name", SAMPLES)
def test_tables_lose_nothing(tmp_path, name, suffix):
    data, path = SAMPLES[name](), tmp_path / f"out.{suffix}"
    if suffix != "frame":
        pk.write(data, path)
    back = pk.read(data.to_frame() if suffix == "frame" else path)
    assert back.items == data.items
    for field in ("offsets", "entries", "marks", "unlisted", "weights"):
        np.testing.assert_array_equal(getattr(back._arrays, field), getattr(data._arrays, field))
    if data._slots is not None:
        np.testing.assert_array_equal(back._slots, data._slots)
    if name == "tails":
        going = back._columns.ranking_values("going", "--by", back._arrays)
        assert going.to_list() == ["soft", "firm"]


@pytest.mark.parametrize("name", ["ballots", "first bucket"])
def test_preflib_loses_no_ranking(tmp_path, name):
    data = SAMPLES[name]()
    pk.write(data, tmp_path / "out.toi")
    assert spelled(pk.read(tmp_path / "out.toi")) == spelled(data)


def test_preflib_merges_repeats_and_keeps_the_meaning_of_unlisted_items(tmp_path):
    data = pk.Rankings.from_orderings([["a"], ["c", {"a", "b"}], ["a"]], weights=[1, 2, 3])
    pk.write(data, tmp_path / "out.toi")
    assert (tmp_path / "out.toi").read_text().endswith("4: 1\n2: 3,{1,2}\n")
    assert tally(pk.read(tmp_path / "out.toi")) == {"a": 4, "c > a=b": 2}


def test_preflib_warns_of_columns_that_it_drops(tmp_path):
    with pytest.warns(pk.PlackettWarning, match="judge"):
        pk.write(typed("winner,loser,judge / a,b,x"), tmp_path / "out.soc")


@pytest.mark.parametrize(
    ("make", "suffix", "words"),
    [
        (SAMPLES["tails"], "toi", "weight 0.1"),
        (SAMPLES["middles"], "toi", "middle"),
        (SAMPLES["labels"], "soc", "line break"),
        (SAMPLES["pairs"], "soc", "cannot hold ties; write .toc"),
        (SAMPLES["ballots"], "soc", "write .soi"),
        (SAMPLES["pairs"], "docx", "ends in .csv"),
        (lambda: typed("ranking,item,rank / 1,a,1 / 1,b,DNF / 2,c,1"), "toi", "took no part"),
        (lambda: pk.Rankings.from_orderings([["a", "a "]]), "csv", "spaces around"),
        (lambda: pk.Rankings.from_orderings([["a", ""]]), "csv", "blank"),
    ],
)
def test_what_a_format_cannot_hold_is_refused(tmp_path, make, suffix, words):
    with pytest.raises(pk.PlackettError, match=words):
        pk.write(make(), tmp_path / f"out.{suffix}")
    assert not list(tmp_path.iterdir())


@pytest.mark.filterwarnings("error")
def test_preflib_asks_for_the_narrowest_type(tmp_path):
    data = typed("winner,loser / a,b")
    with pytest.warns(pk.PlackettWarning, match=r"\.soc, not \.toi"):
        pk.write(data, tmp_path / "out.toi")
    pk.write(data, tmp_path / "out.soc")


@pytest.mark.parametrize("suffix", ["csv", "xlsx", "parquet"])
def test_columns_of_any_type_are_written(tmp_path, suffix):
    others = {
        "took": pd.to_timedelta([1.5], "s"),
        "month": pd.period_range("2020-03", periods=1, freq="M"),
        "band": pd.interval_range(0, 1),
    }
    frames = (
        pd.DataFrame({"winner": ["a"], "loser": ["b"]} | others),
        pl.DataFrame({"winner": ["a"], "loser": ["b"], "raw": [b"\xff1"], "any": [range]}),
    )
    rows = {}
    for frame in frames:
        pk.write(pk.read(frame), tmp_path / f"out.{suffix}")
        rows |= pk.read(tmp_path / f"out.{suffix}").to_frame().row(0, named=True)
    kept = (datetime.timedelta(seconds=1.5), b"\xff1") if suffix == "parquet" else ("1.5", "ff31")
    assert (rows["took"], rows["raw"]) == kept
    assert (rows["month"], rows["band"]) == ("2020-03", "(0, 1]")
    assert "range" in rows["any"]


def test_an_item_that_is_spelt_as_a_mark_is_read_back(tmp_path):
    pk.write(pk.Rankings.from_orderings([["a", "Skipped", "b"]]), tmp_path / "out.csv")
    assert spelled(pk.read(tmp_path / "out.csv")) == ["a > Skipped > b"]
