"""The exports of Qualtrics and SurveyMonkey."""

import io

import pandas as pd
import polars as pl
import pytest

import plackett as pk
from tests.io.helpers import refusal, spelled, typed, warned

RANKED = ["A > B > C-3", "C-3 > A > B"]
SHORT = "ResponseId,Status,Finished,Q1_1,Q1_2,Q1_3,Q1_DO,Q2"
WORDS = "Response ID,Response Type,Finished,Sort - A,Sort - B,Sort - C-3,Sort - Display Order,Home?"
IDS = ",".join(['"{""ImportId"":""x""}"'] * 8)
ROWS = "R_1,0,1,1,2,3,3|2|1,north / R_2,0,1,2,3,1,1|3|2,south"
MONKEY = (
    "Respondent ID,Collector ID,Age,Sort these,,,Tick these, / ,,Response,A,B,C-3,x,y / "
    "71,5,2,1,2,3,1,2 / 72,5,1,2,3,1,1,2"
)
EXPORTS = {
    "three rows": f"{SHORT} / {WORDS} / {IDS} / {ROWS}",
    "two rows": f"{SHORT} / {WORDS} / {ROWS}",
    "legacy": f"V1,V2,V3,Q1_1,Q1_2,Q1_3,DO-Q-Q1,Q2 / {WORDS.replace(' - ', '-')} / {ROWS}",
    "surveymonkey": MONKEY,
}


@pytest.mark.parametrize("reader", [lambda file: file, pd.read_csv, pl.read_csv])
@pytest.mark.parametrize("name", EXPORTS)
def test_no_option_is_needed_in_a_file_or_a_frame(name, reader):
    data = pk.read(reader(io.BytesIO(EXPORTS[name].replace(" / ", "\n").encode())))
    assert spelled(data) == RANKED
    assert not warned(data)


@pytest.mark.parametrize("name", EXPORTS)
def test_a_title_and_blank_lines(name):
    assert spelled(typed("Results / " + EXPORTS[name].replace(" / ", "\r\r\n"))) == RANKED


def test_an_export_with_only_its_short_names():
    assert typed(f"StartDate,{SHORT} / 1,{ROWS.replace('R_2', '2,R_2')}").items == (
        "Q1_1",
        "Q1_2",
        "Q1_3",
    )


def test_short_names_serve_in_every_option():
    data = typed(EXPORTS["three rows"], layout="ranks", columns="q1_2,Q1_3", cluster="Q2")
    assert spelled(data) == ["B > C-3", "C-3 > B"]
    assert data._columns.values("Q2", "--by").to_list() == ["north", "south"]


def test_two_ranking_questions_are_not_joined():
    assert '--columns 4-6 for "Sort these", or --columns 7-8' in refusal(MONKEY[:-3] + "2,1")


def test_metadata_is_no_item_in_an_export_but_may_be_elsewhere():
    assert typed(EXPORTS["two rows"], layout="scores").items == ("A", "B", "C-3")
    assert typed("Status,Progress / 1,2", layout="scores").items == ("Progress", "Status")


def test_the_index_that_pandas_stores_is_no_item(tmp_path):
    frame, path = pd.DataFrame({"x": [0.5, 0.6], "y": [0.9, 0.1]}), tmp_path / "scores.parquet"
    for index in (pd.Index([7, 3]), pd.Index([7, 3], name="visit")):
        frame.set_index(index).to_parquet(path)
        assert spelled(pk.read(path, layout="scores")) == ["y > x", "x > y"]
    frame.set_index(pd.Index(["m", "n"])).to_parquet(path)
    assert spelled(pk.read(path, transpose=True)) == ["n > m", "m > n"]


def maxdiff(order, *rows):
    short = [f"Q{q}_{n}" for q in (1, 2) for n in (1, 2, 3, 5)]
    words = [f"Which? - {item}" for item in "abcd" * 2]
    return " / ".join(
        [",".join(["ResponseId", *short, *order]), ",".join(["Response ID", *words, *order]), *rows]
    )


SETS = ["a > c > b", "d > b > c", "b > d > a"]
ORDER = ["Q1_DO", "Q2_DO"]


@pytest.mark.parametrize(
    ("text", "options"),
    [
        (
            maxdiff(ORDER, "R,2,1,,,,,1,2,3|1|2,5|2|3", "S,1,2,,,,,,,1|5|2,"),
            {"layout": "best-worst"},
        ),
        (
            maxdiff(ORDER, "R,Most,Least,,,,,Least,Most,c|a|b,d|b|c", "S,Least,Most,,,,,,,a|d|b,"),
            {},
        ),
        (
            maxdiff(ORDER, "R,1,2,-99,,,,2,1,3|1|2,5|2|3", "S,2,1,,,,,,,1|5|2,"),
            {"layout": "best-worst", "codes": {1: "best", 2: "worst"}},
        ),
        (
            maxdiff(
                [f"Q{q}_DO_{n}" for q in (1, 2) for n in (1, 2, 3, 5)],
                "R,2,1,,,,,1,2,2,3,1,,,2,3,1",
                "S,1,2,,,,,,,1,3,,2,,,,",
            ),
            {"layout": "best-worst"},
        ),
    ],
)
def test_maxdiff(text, options):
    data = typed(text, **options)
    assert spelled(data) == SETS
    assert data._columns.values("source_row", "--cluster").to_list() == [1, 1, 2]
    assert ("--code 1=best" in warned(data)) == (options == {"layout": "best-worst"})


def test_maxdiff_whose_items_are_in_fields():
    text = (
        "ResponseId,C1_1,C1_2,C1_3,1.1_M,1.2_M,1.3_M / Response ID,Pick: - [Field-1.1_M],"
        "Pick: - [Field-1.2_M],Pick: - [Field-1.3_M],1.1_M,1.2_M,1.3_M / "
        "R,Least liked,,Most liked,x,y,z / S,,Most liked,Least liked,w,x,y"
    )
    assert spelled(typed(text)) == ["z > y > x", "x > w > y"]


def test_maxdiff_in_doubt():
    unseen = maxdiff(ORDER, "R,2,1,,,,,1,2,3|5|2,5|2|3")
    assert "not in the question's display order" in refusal(unseen, layout="best-worst")
    unordered = maxdiff([], "R,2,1,,,,,1,2")
    assert "--layout ranks --columns 2-5 if they are its first two" in refusal(unordered)
    assert "no display order" in warned(typed(unordered, layout="best-worst"))
