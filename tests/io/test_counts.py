"""Counts of wins, in rows of pairs or in a matrix."""

import pandas as pd
import polars as pl
import pytest

import plackett as pk
from tests.io.helpers import note, refusal, tally, typed, warned

COUNTS = {"left_wins": "w", "right_wins": "l"}
WINS = {"a > b": 3, "b > a": 1, "b > c": 2}


def test_counts_are_the_games_that_they_count():
    rows = "home,away,w,l,draws,count,city / a,b,3,1,2,6,x / b,c,0,2,0,2,y / c,c,0,0,0,0,y"
    counted = typed(rows, tied="draws", **COUNTS)
    games = ["a,b,home"] * 3 + ["a,b,away", "a,b,tie", "a,b,tie", "b,c,away", "b,c,away"]
    listed = typed(" / ".join(["home,away,winner", *games]))
    assert tally(counted) == tally(listed)
    assert counted._slots.tolist() == [0, 1, 1, 0, 0, 1, 1, 0]
    assert counted._columns.values("city", "--by").to_list() == list("xxxy")
    assert "--tied draws" in warned(typed(rows, **COUNTS))


def test_counts_under_unusual_names_are_offered_in_two_steps():
    text = "a,b,a_wins,b_wins,draws / x,y,3,1,0 / x,z,2,2,1 / y,z,0,4,1"
    assert refusal(text).endswith("--left a --right b")
    assert refusal(text, left="a", right="b").endswith(
        "--left-wins a_wins --right-wins b_wins --tied draws"
    )


def test_shares():
    data = typed("left,right,p,t,count / a,b,0.5,0.25,8 / b,c,1,0,2", left_wins="p", tied="t")
    assert tally(data) == {"a > b": 4, "b > a": 2, "a=b": 2, "b > c": 2}
    assert not warned(data)
    data = typed("left,right,p / a,b,75%", left_wins="p")
    assert tally(data) == {"a > b": 0.75, "b > a": 0.25}
    assert "one game" in note(data, "shares")


def test_games_told_from_both_sides_are_noticed():
    assert "count twice" in warned(typed("left,right,w,l / a,b,3,1 / b,a,1,3", **COUNTS))
    assert not warned(typed("left,right,w,l / a,b,3,1 / b,a,2,3", **COUNTS))


def test_a_blank_count_is_left_out_only_on_request():
    text = "left,right,w,l / a,b,3,1 / a,c,,1 / b,c,2,0"
    assert "line 3: w is blank" in refusal(text, **COUNTS)
    assert tally(typed(text, non_finishers="absent", **COUNTS)) == WINS


@pytest.mark.parametrize(
    ("rows", "options", "words"),
    [
        ("a,b,3,1", {"left_wins": "w"}, "a share from 0 to 1"),
        ("a,b,3,-1", COUNTS, 'l is "-1"'),
        ("a,b,3,1", {"right_wins": "l"}, "need --left-wins"),
        ("a,b,3,1", {"left_wins": "w", "winner": "l"}, "two ways to read"),
        ("a,b,0,0", COUNTS, "no comparison"),
        ("a,a,1,0", COUNTS, "both sides"),
        ("a,b,1,1", {"left_wins": "w", "survey_weight": "l"}, "--survey-weight"),
    ],
)
def test_refusals(rows, options, words):
    assert words in refusal("left,right,w,l / " + rows, **options)


@pytest.mark.parametrize(
    "text",
    [
        ",a,b,c / a,0,3,0 / b,1,0,2 / c,0,0,0",
        "team,c,a,b,Total / b,2,1,-,3 / c,X,,,0 / a,,***,3,3",
        "name,1,2,3 / a,,3,0 / b,1,,2 / c,0,0,",
        "a,b,c / 9,3,0 / 1,9,2 / 0,0,9",
        '"a" "b" "c" / "a" 0 3 0 / "b" 1 0 2 / "c" 0 0 0',
    ],
)
def test_matrices(text):
    assert tally(typed(text, layout="matrix")) == WINS


def test_a_bare_square_of_numbers():
    assert "--layout matrix" in refusal("0 3 0 / 1 0 2 / 0 0 0")
    assert tally(typed("0 3 0 / 1 0 2 / 0 0 0", layout="matrix")) == {
        "1 > 2": 3,
        "2 > 1": 1,
        "2 > 3": 2,
    }


def test_matrices_in_frames(tmp_path):
    frame = pd.DataFrame([[0, 3, 0], [1, 0, 2], [0, 0, 0]], list("abc"), list("abc"))
    frame.to_parquet(tmp_path / "wins.parquet")
    for source in (frame, pl.from_pandas(frame), tmp_path / "wins.parquet"):
        assert tally(pk.read(source, layout="matrix")) == WINS


def test_a_matrix_of_chances():
    whole = typed(",a,b / a,0.5,0.75 / b,0.25,0.5", layout="matrix")
    assert tally(whole) == tally(typed(",a,b / a,,75% / b,,", layout="matrix"))
    assert tally(whole) == {"a > b": 0.75, "b > a": 0.25}
    assert "percentages" in warned(typed(",a,b / a,50,75 / b,25,50", layout="matrix"))


def test_matrices_that_hold_no_wins():
    assert 'line 3: a is "-3"' in refusal(",a,b / a,0,3 / b,-3,0", layout="matrix")
    assert "both sides" in warned(typed(",a,b,c / a,0,3,1 / b,3,0,2 / c,1,2,0", layout="matrix"))


def test_members_who_rate_each_other_are_still_read():
    data = typed(",a,b,c / a,,3,1 / b,4,,2 / c,1,2,", layout="scores")
    assert tally(data) == {"b > c": 1, "a > c": 1, "b > a": 1}
    assert "--layout matrix" in warned(data)
