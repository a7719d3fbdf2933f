"""BLT, PGN, tables with spaces, and the kinds of file that are only named."""

import gzip
import io
import pickle

import pytest

from plackett.io.formats.opening import read_table
from tests.io.helpers import note, refusal, spelled, tally, typed

BALLOTS = {"a > b > (c d)": 2, "c > a=d > (b)": 1}


@pytest.mark.parametrize(
    "text",
    [
        '4 2 / 2 1 2 0 / 1 3 1=4 0 / 0 / "a" / "b" / "c" / "d" / "Title"',
        '# Ward 3 / 4 2 # seats / 2 1 - 2 1 0 / 1 3 1=4 0 / 5 0 / 0 / "a" "b" "c" "d" / "Title"',
        '5 2 / -5 / 2 5 1 2 0 / 1 3 1=5=4 0 / 0 / "a" / "b" / "c" / "d" / "e" / "Title"',
        "4 2 / (x) 1 1 2 0 / (y) 1 1 2 0 / (z) 1 3 1=4 0 / 0 / a / b / c / d",
    ],
)
def test_blt(text):
    assert tally(typed(text)) == BALLOTS
    assert tally(typed(gzip.compress(text.replace(" / ", "\r\n").encode()))) == BALLOTS


def test_blt_names_and_faults():
    data = typed('2 1 / 1.5 1 2 0 / 0 / "Ann ""Reds""" / "Bo #2" "Blues" / Ward 1')
    assert tally(data) == {'Ann "Reds" > Bo #2 Blues': 1.5}
    named = "2 1 / 1 1 0 / 0 / # ALTERNATIVE NAME 1: a / # ALTERNATIVE NAME 2: b / Ward 1"
    assert typed(named).items == ("a", "b")
    assert "line 3" in refusal('2 1 / 1 1 0 / 1 3 0 / 0 / "a" / "b" / "t"')
    assert "line 2" in refusal('2 1 / 1 1 2 / 1 2 0 / 0 / "a" / "b" / "t"')
    assert "claims 3 candidates but names 1" in refusal('3 1 / 1 1 0 / 0 / "a"')


def game(white, black, result, moves="1. e4 {[%clk 0:01] \n[note]} e5"):
    tags = f'[Event "Club"]\n[White "{white}"]\n[Black "{black}"]\n[Result "{result}"]\n'
    return tags + (moves and f"\n{moves} {result}\n\n")


def test_pgn():
    games = [("a", 'b \\"B\\"', "1-0"), ("c", "a", "1/2-1/2"), ("a", "c", "*"), ("a", "c", "0-1")]
    whole = "; from the club\n" + "".join(game(*row) for row in games)
    bare = "".join(game(*row, moves="") for row in games)
    for text in (whole, bare, whole.replace("]\n[", "] [")):
        data = typed(text, non_finishers="absent")
        assert spelled(data) == ['a > b "B"', "a=c", "c > a"]
        assert pickle.loads(pickle.dumps(data))._columns.values("Event", "--by").len() == 3
    assert 'line 18: Result is "*"' in refusal(whole)
    assert "White is blank" in refusal(game("?", "a", "1-0"))
    assert "no game" in refusal('[Event "Club"]')


@pytest.mark.parametrize(
    ("text", "options"),
    [
        ('  race  driver     position /    1  "Red Oak"  1  /    1  Elm        2', {}),
        ('"race" "driver" "position" / "1" 1 "Red Oak" 1 / "2" 1 "Elm" 2', {}),
        ('winner loser / "Red Oak" Elm', {}),
        ('k v n / 1 "Red Oak" 1 / 1 Elm 2', {"ranking": "k", "item": "v", "rank": "n"}),
    ],
)
def test_spaces(text, options):
    data = typed(text, **options)
    assert spelled(data) == ["Red Oak > Elm"]
    assert "text with spaces" in note(data, "read")


def test_a_file_with_no_header_is_offered_positions():
    games = "x 3 y 1 / y 0 z 2 / z 1 x 1 / x 2 z 0"
    assert refusal(games).endswith("--left 1 --right 3")
    assert len(typed(games, left=1, right=3, left_score=2, right_score=4)) == 4
    assert spelled(typed("x y / x z", winner=1, loser=2)) == ["x > y", "x > z"]


def test_spaces_in_labels_separate_nothing():
    assert spelled(typed("a b c / c a b / b c a", layout="orderings"))[0] == "a > b > c"
    assert typed("Red Oak > Elm 2 / Elm 2 > Red Oak", layout="orderings").n_items == 2
    assert typed("Top pick / Red Oak / Pin Oak", layout="orderings").items == ("Pin Oak", "Red Oak")
    assert read_table(io.BytesIO(b"GPT 4 Turbo\nGPT 3 Mini\nGPT 2 Large")).headers == (
        "GPT 4 Turbo",
    )


@pytest.mark.parametrize(
    ("content", "words"),
    [
        (b"$FL2@(#) SPSS DATA FILE", "SPSS"),
        (gzip.compress(b"RDX3\nX\n\0\0", mtime=0), "of R's own"),
        (pickle.dumps({"a": 1}), "pickle"),
        (b"<!DOCTYPE html><table>", "HTML"),
        (b'2,1,\n5,1,2,\n"Candidate 1","a",\n', "BLT election rewritten"),
    ],
)
def test_a_kind_that_is_not_read_is_named(content, words):
    assert words in refusal(content)
