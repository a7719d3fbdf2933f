"""`--code`, `--non-finishers` and `--skip-bad-rows`: ways out of cells that are not understood."""

import numpy as np
import pandas as pd
import pytest

import plackett as pk
from plackett.reporting.commands import python_code, shell_command
from tests.io.helpers import note, options_of, refusal, spelled, typed, warned

LONG = "ranking,item,rank / "


@pytest.mark.parametrize(
    ("text", "flags", "expected"),
    [
        (LONG + "1,a,1 / 1,b,nc / 1,c,EX", "--code NC=below --code ex=absent", ["a > (b)"]),
        (LONG + "1,a,1 / 1,b,-99.0 / 1,c,", "--code -99=below --code =absent", ["a > (b)"]),
        (LONG + "1,a,1 / 1,b,DNS / 1,c,x=y", "--code DNS=below --code x=y=below", ["a > (b c)"]),
        (LONG + "1,a,1 / 1,b,NC / 1,c,EX", "--non-finishers absent --code NC=below", ["a > (b)"]),
        (LONG + "1,a,1 / 1,b,NC / 1,c,? / 1,d,DNS", "--non-finishers below", ["a > (b c)"]),
        ("game,player,score / 1,a,5 / 1,b,9 / 1,c,out", "--non-finishers below", ["b > a > (c)"]),
        ("game,player,score / 1,a,5 / 1,b,1 / 1,c,9", "--code 9=absent", ["a > b"]),
        (
            "game,player,score / 1,a,3 / 1,b,E / 1,c,-2 / 1,d,out",
            "--non-finishers below --lower-is-better",
            ["c > b > a > (d)"],
        ),
        (
            "A,B,C / 1,2,no / 2,1,no / 2,3,1",
            "--layout ranks --code no=absent",
            ["A > B", "B > A", "C > A > B"],
        ),
        (
            "A,B,why / 1,, / 2,1, / 1,2,dry",
            "--layout scores --code =below",
            ["A > (B)", "A > B", "B > A"],
        ),
        ("left,right,winner / 1,2,1 / 2,1,1", "--code 1=right", ["2 > 1", "1 > 2"]),
        (
            "left,right,winner / a,b, / a,b,b / a,b,x",
            "--code =tie --code x=absent",
            ["a=b", "b > a"],
        ),
        ("left,right,winner / a,b,Postponed / a,b,b", "--non-finishers below", ["b > a"]),
        (
            "home,away,home_score,away_score / a,b,F,0 / a,b,P,P / a,b,F,F / a,b,2,1",
            "--code F=below --code P=absent",
            ["b > a", "a > b"],
        ),
        ("rank1,rank2,rank3 / a,x,b / b,?,a", "--code x=skip --code ?=end", ["a > b", "b > (a)"]),
        (
            "rank1,rank2 / a,Overvote / Overvote,a",
            "--code overvote=item",
            ["a > Overvote", "Overvote > a"],
        ),
        ("rank1,rank2 / a,a|b / b,a", "--code a|b=end", ["a > (b)", "b > a"]),
        (LONG + "1,a,1 / 1,x,2 / 1,b,3", "--code x=skip", ["a > b"]),
        (
            "set,item,value / 1,a,up / 1,b, / 1,c,down",
            "--layout best-worst --code up=best --code down=worst",
            ["a > b > c"],
        ),
        ("options,winner / a;b,none / a;b,b", "--layout choice --code none=absent", ["b > (a)"]),
    ],
)
def test_what_cells_are_said_to_mean(text, flags, expected):
    assert spelled(typed(text, **options_of(flags))) == expected


def test_the_rankings_of_r():
    frame = pd.DataFrame({"A": [1, 0, 2], "B": [2, 1, np.nan], "C": [0, 2, 1], "D": [0, 2, 0]})
    data = pk.read(
        frame, layout="ranks", columns=list(frame.columns), codes={0: "absent"}, unlisted="absent"
    )
    assert spelled(data) == ["A > B", "B > C=D", "C > A"]


def test_the_error_lists_every_unknown_value_and_its_offer_can_be_pasted():
    text = LONG + "1,a,1 / 1,b,-1 / 1,c,lap 3 / 1,d,$2 / 2,a,-1 / 2,b,1"
    message = refusal(text)
    assert '"-1" (2), "$2" (1), "lap 3" (1)' in message
    data = typed(text, **options_of(message.split("Add ")[1].split(" if ")[0]))
    assert spelled(data) == ["a > (b c d)", "b > (a)"]
    assert '"-1" (2) as below, "$2" (1) as below' in note(data, "codes")


def test_each_word_that_is_taken_for_no_result_is_counted():
    data = typed(LONG + "1,a,1 / 1,b,NC / 1,c,NC / 1,d,EX", non_finishers="below")
    assert '"NC" (2), "EX" (1)' in note(data, "codes")
    data = typed("white,black,result / a,b,* / a,b,void / a,b,* / a,b,1-0", non_finishers="absent")
    assert '"*" (2), "void" (1)' in note(data, "codes")


def test_words_that_may_be_results_are_not_lost_in_silence():
    assert '"c"' in refusal("left,right,winner / a,b,c / a,b,left", non_finishers="absent")
    assert "no first place" in warned(
        typed(LONG + "1,a,Winner / 1,b,2 / 1,c,3", non_finishers="below")
    )
    assert "--code=-=tie" in refusal("left,right,winner / a,b,- / a,b,a")


@pytest.mark.parametrize("code", ["99", "unranked"])
def test_an_item_that_few_rank_is_not_passed_over(code):
    text = "A,B,C / 1,2,@ / 2,1,@ / 1,2,@ / 2,@,1".replace("@", code)
    assert f'"{code}" (4)' in refusal(text, layout="ranks")
    assert spelled(typed(text, layout="ranks", codes={code: "below"}))[3] == "C > A > (B)"


def test_among_ties_a_column_of_words_is_an_item_only_if_the_others_have_them():
    text = "A,B,C,kids / 1,1,3,no / 2,2,2,2 / 3,1,1,no / 1,3,@,no"
    assert typed(text.replace("@", "3"), layout="ranks").n_items == 3
    assert '"no" (4)' in refusal(text.replace("@", "no"), layout="ranks")


@pytest.mark.parametrize(
    ("text", "options", "words"),
    [
        (LONG + "1,a,1", {"codes": {"x": "tie"}}, "--code x=tie is not for places"),
        (LONG + "1,a,1", {"codes": {"x": "last"}}, 'is "last"; expected below, absent'),
        (LONG + "1,a,1", {"codes": {"x": "below", "X": "absent"}}, "two meanings"),
        (LONG + "1,a,1", {"codes": ["x=below"]}, "expected a dict"),
        ("winner,loser / a,b", {"codes": {"x": "tie"}}, "leave it out"),
        ("left,right,winner / a,b,a", {"codes": {"x": "below"}}, "expected left, right, tie or"),
        ("2 / 1,a / 2,b / 1,1,1 / 1,1,2", {"codes": {"x": "skip"}}, "--code is for the layout"),
        ("2 / 1,a / 2,b / 1,1,1 / 1,1,2", {"skip_bad_rows": True}, "--skip-bad-rows is for"),
        ("m,x / a,1", {"transpose": True, "skip_bad_rows": True}, "leave out --skip-bad-rows"),
        (LONG + "1,a,1 / 1,b,x", {"skip_bad_rows": True}, "no ranking is left"),
    ],
)
def test_an_option_that_would_do_nothing_is_refused(text, options, words):
    assert words in refusal(text, **options)


def test_the_command_line_needs_a_meaning(cli):
    run = cli("fit", "-", "--code", "NC", input="winner,loser\na,b\n")
    assert run.exit_code == 2
    assert "NC=below" in run.stderr


def test_a_report_repeats_the_codes():
    given = {"codes": {"-99": "below", "no rank": "absent"}}
    flags = shell_command("x.csv", given).removeprefix("plackett fit x.csv")
    assert options_of(flags)["codes"] == given["codes"]
    assert "codes={'-99': 'below', 'no rank': 'absent'}" in python_code("x.csv", given, {})


@pytest.mark.parametrize(
    ("text", "options", "count", "line"),
    [
        (
            "ranking,item,rank,count / 2,a,1,1 / 1,a,1,1 / 2,a,2,1 / 1,b,2,1 / 2,c,3,1 / 3,b,1,1 / "
            "3,c,?,1 / 3,a,?,1 / 4,b,1,1 / 4,,2,1 / 5,b,1,1 / 5,c,2,-1 / 6,b,1,1 / 6,c,2,1,1",
            {},
            5,
            4,
        ),
        ("left,right,winner / a,b,a / a,b,c / c,c,c / ,b,b / a,b,", {}, 4, 3),
        ("home,away,home_score,away_score / a,b,1,x / a,b,2,1 / a,b,,1", {}, 2, 2),
        ("a,b / 1,2 / 1,x / 1,2,3", {"layout": "ranks", "columns": "a,b"}, 2, 3),
        ("id,item,value / 1,a,1 / 1,b,-1 / 2,a,1 / 2,b,1 / 2,c,-1", {"layout": "best-worst"}, 1, 5),
        ("p,s,q,t / a,2,b,1 / c,1,c,2 / a,x,c,y", {"item": "p,q", "score": "s,t"}, 2, 3),
    ],
)
def test_whole_rankings_are_skipped_and_counted(text, options, count, line):
    data = typed(text, skip_bad_rows=True, **options)
    assert (spelled(data), data.items) == (["a > b"], ("a", "b"))
    assert f"Left out {count} ranking" in warned(data)
    assert f"The first: the stream, line {line}:" in note(data, "bad-rows")


def test_after_skipping_other_columns_follow_their_rows_and_no_folder_is_named(tmp_path):
    (tmp_path / "games.csv").write_text("left,right,winner,city\na,b,?,x\na,b,a,y\na,b,b,z\n")
    data = pk.read(tmp_path / "games.csv", skip_bad_rows=True)
    assert data._columns.values("city", "--by").to_list() == ["y", "z"]
    assert "The first: games.csv, line 2" in note(data, "bad-rows")


def test_skipping_is_offered_only_for_slips():
    rows = "left,right,winner / " + "a,b,a / c,a,c / a,c,c / " * 2
    assert "--skip-bad-rows" in refusal(rows + "a,b,c")
    assert "--skip-bad-rows" not in refusal(rows + "a,b,level")
    assert "--skip-bad-rows" not in refusal(rows + "a,b,c / " * 6)


def test_a_doubt_about_the_whole_column_is_not_skipped():
    text = 'winner,loser,count / A,B,"1,200" / B,C,2 / C,A,3'
    assert "thousands" in refusal(text, skip_bad_rows=True)
