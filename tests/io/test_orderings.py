import pandas as pd
import polars as pl
import pytest

import plackett as pk
from tests.io.helpers import note, refusal, spelled, typed

BOTH = ["a > b > c", "c > a > b"]


@pytest.mark.parametrize(
    "text",
    [
        "rank1,Rank2,RANK 3 / a,b,c / c,a,b",
        "rank3,id,rank1,rank2 / c,1,a,b / b,2,c,a",
        "1st choice,2nd choice,3rd choice / a,b,c / c,a,b",
        "Vote [First],Vote [Second],Vote [Third] / a,b,c / c,a,b",
        "id,Question / 1,a;b;c; / 2,c;a;b;",
        "ranking / a;b;c / c;a;b",
        "id,ranking / 1,a > b > c / 2,c>a>b",
        '[["a","b","c"],["c","a","b"]]',
        '{"ranking":["a","b","c"]} / {"ranking":["c","a","b"]}',
    ],
)
def test_recognised(text):
    assert spelled(typed(text)) == BOTH


@pytest.mark.parametrize(
    "text",
    [
        "a,b,c / c,a,b",
        "a > b > c / c > a > b",
        "gold,silver,bronze / a,b,c / c,a,b",
        "Question / a;b;c; / c;a;b;",
        "id,ranking / 1,\"['a', 'b', 'c']\" / 2,\"['c', 'a', 'b']\"",
    ],
)
def test_read_with_the_layout_named(text):
    assert spelled(typed(text, layout="orderings")) == BOTH


def test_a_short_first_ballot_is_neither_a_title_nor_a_header():
    data = typed("a / b,a / c,b,a", layout="orderings")
    assert spelled(data) == ["a > (b c)", "b > a > (c)", "c > b > a"]


def test_a_first_row_that_counts_the_columns_is_not_guessed():
    assert "a header or a ranking" in refusal("0,1,2 / 2,0,1 / 1,2,0", layout="orderings")


def test_one_very_long_cell():
    assert typed("id,order / 1," + ";".join(f"i{n}" for n in range(30_000))).n_items == 30_000


def test_ticked_boxes_are_not_taken_for_an_order():
    assert "cannot tell the layout" in refusal("id,Which do you own? / 1,a;b; / 2,a;c;")


def test_ballot_marks():
    data = typed(
        "rank1,rank2,rank3 / a,skipped,b / b,overvote,d / c,c,a / undervote,,UNDERVOTE / ,a,"
    )
    assert spelled(data) == ["a > b > (c d)", "b > (a c d)", "c > a > (b d)", "a > (b c d)"]
    assert "1 ballot at an overvote, leaving out 1 later" in note(data, "overvotes")
    assert "3 cells" in note(data, "undervotes")
    assert "appears twice" in refusal("rank1,rank2 / a,a / a,b", duplicates="error")


def test_na_is_padding_only_where_it_cannot_be_an_item():
    assert typed("rank1,rank2,rank3 / a,NA,NA / b,a,NA").items == ("a", "b")
    assert typed("rank1,rank2,rank3 / NA,EU,AS / EU,AS,NA").items == ("AS", "EU", "NA")


def test_a_column_that_is_no_part_of_the_order_is_not_an_item():
    text = "who,x,y / p,a,b / q,b,a / r,a,b"
    assert "--columns" in refusal(text, layout="orderings")
    assert spelled(typed(text, columns="y,x"))[0] == "b > a"


def test_items_that_are_always_last_are_still_items():
    assert typed("a,b,c,d / b,a,d,c / a,b,d,c", layout="orderings").n_items == 4


def test_ties_and_lists():
    assert spelled(typed("id,order / 1,a > b = c")) == ["a > b=c"]
    assert spelled(typed('[["a",["b","c"]]]')) == ["a > b=c"]
    assert spelled(pk.read(pd.DataFrame({"order": [["a", {"b", "c"}]]}))) == ["a > b=c"]
    assert pk.read(pl.DataFrame({"order": [[10, 2], [2, 10]]})).items == (2, 10)
