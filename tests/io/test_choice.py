import polars as pl
import pytest

import plackett as pk
from tests.io.helpers import note, refusal, spelled, typed, warned

PICKS = ["b > (a c)", "d > (a)"]


@pytest.mark.parametrize(
    "text",
    [
        "options,winner / a;b;c,b / d;a,d",
        "id,candidates,chosen / 1,\"['a', 'b', 'c']\",B / 2,\"['d', 'a']\",D",
        "options,winner / a|b|c,2 / d|a,1",
        "option1,option2,option3,choice / a,b,c,option2 / d,a,,option1",
        "task,item,chosen / 1,a,0 / 1,b,1 / 1,c, / 2,d,yes / 2,a,no",
        "id,chid,alt,choice / 1,1,a,0 / 1,1,b,1 / 1,1,c,0 / 1,2,d,1 / 1,2,a,0",
    ],
)
def test_the_others_are_a_tail(text):
    data = typed(text, layout="choice")
    assert spelled(data) == PICKS
    assert data._slots.tolist() == [1, 0, 2, 0, 1]


def test_options_of_its_own_settle_the_layout():
    frame = pl.DataFrame({"menu": [[1, 2, 3], [4, 1]], "ate": [2, 4]})
    assert spelled(pk.read(frame, options="menu", winner="ate")) == ["2 > (1 3)", "4 > (1)"]
    text = "k,what,hit / 1,a,0 / 1,b,1 / 1,c,0 / 2,d,1 / 2,a,0 / 3,a,0 / 3,b,0"
    data = typed(text, ranking="k", item="what", winner="hit")
    assert spelled(data) == PICKS
    assert "1 set with no pick" in note(data, "no-best")


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("options,winner / x;y,x / x;z,y", 'line 3: winner is "y"'),
        ("options,winner / x;y,0 / y;z,1", "If 0 is the first slot"),
        ("options,winner / x;y,x / x;y,neither", "--code neither=absent"),
        ("options,winner / 2;1,1", "--code 1=slot"),
        ("task,item,chosen / 1,a,1 / 1,b,1", "second pick"),
        ("options,note / a;b,x", "--winner"),
    ],
)
def test_refusals(text, words):
    assert words in refusal(text, layout="choice")


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("choice1,choice2,choice3,selected / a,b,c,c / b,a,c,a", "--layout choice"),
        ("id,candidates,judge said / 1,x;y;z,y / 2,z;y;x,x", "--layout choice"),
        ("id,models,winner / 1,x;y;z,2 / 2,z;y;x,3", "--layout choice"),
        ("id,models,scores / 1,x;y;z,1;3;2 / 2,z;y;x,3;1;2", '"scores" may place'),
        ("id,models,ranks / 1,x;y;z,1;3;2 / 2,z;y;w,3;1;2", '"ranks" may place'),
        (
            "id,mode,price.bus,price.car,time.bus,time.car / 1,bus,1,2,3,4 / 2,car,2,1,3,4",
            "--columns mode",
        ),
    ],
)
def test_options_are_not_taken_for_a_ranking(text, words):
    assert words in refusal(text)


def test_a_ranking_beside_another_answer_is_still_read():
    data = typed("ranking,winner / a>b>c,b / c>a>b,b")
    assert spelled(data) == ["a > b > c", "c > a > b"]
    assert "--layout choice" in warned(data)
    assert "--layout choice" in warned(typed("Question,Which do you use? / a;b;c,b / c;a;b,b"))
    assert not warned(typed("Question,winner / a;b;c,a / c;a;b,c"))
    data = typed("query,doc,position,clicked / 1,a,1,0 / 1,b,2,1 / 2,b,1,0 / 2,a,2,1")
    assert "--layout choice --ranking query --item doc --winner clicked" in warned(data)
