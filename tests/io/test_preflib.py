import pytest

from tests.io.helpers import note, refusal, spelled, typed

NAMES = " / ".join(f"# ALTERNATIVE NAME {n}: {name}" for n, name in enumerate("abc", 1))
HEAD = f"# NUMBER ALTERNATIVES: 3 / {NAMES} / "


def test_new_and_old_files_are_recognised_without_a_suffix():
    new, old = (
        HEAD + "2: 3, {1, 2} / 1: {2},1,3",
        "3 / 0,a / 1,b / 2,c / 3,3,2 / 2,2,{0,1} / 1,1,0,2",
    )
    for text in (new, old, new.replace(" / ", "\r\n"), new.encode().replace(b" / ", b"\r")):
        data = typed(text)
        assert spelled(data) == ["c > a=b", "b > a > c"]
        assert data.weights.tolist() == [2, 1]


def test_empty_categories_are_passed_over():
    assert spelled(typed(HEAD + "1: {},{1,2,3} / 1: 2,{},{1,3}")) == ["a=b=c", "b > a=c"]


def test_an_imbued_last_bucket_is_a_tail():
    text = "# MODIFICATION TYPE: imbued / " + HEAD + "1: 2,{1,3} / 1: {1,2},3 / 4: {1,2,3}"
    assert spelled(typed(text)) == ["b > (a c)", "a=b > c"]


@pytest.mark.parametrize(
    ("orders", "second"),
    [("99: 1,2,3 / 1: 2", "b > (a c)"), ("100: 1,2,3 / 1: 2,1", "b > a")],
)
def test_one_percent_settles_unlisted_items(orders, second):
    assert spelled(typed(HEAD + orders))[1] == second
    assert "--unlisted" in refusal(HEAD + "99: 1,2,3 / 1: 2,1")


def test_a_file_cut_short_is_noticed():
    assert "9 voters" in note(typed("# NUMBER VOTERS: 9 / " + HEAD + "2: 1,2,3"), "voter-count")


def test_alternatives_that_share_a_name_stay_apart():
    assert typed(HEAD.replace(": c", ": a") + "1: 1,2,3").items == ("a (1)", "a (3)", "b")


@pytest.mark.parametrize(
    ("text", "words"),
    [
        (HEAD + "1: 1,4", 'line 5: "1: 1,4": the header has no alternative 4'),
        (HEAD + "1: 1,{2", "line 5"),
        (HEAD + "-1: 1,2", "line 5"),
        (HEAD + "1: 1,2,1", "appears twice"),
        (HEAD + "9" * 25 + ": 1,2", "at most"),
        (HEAD, "no ranking"),
        (HEAD.replace("S: 3", "S: 99999999999") + "1: 1,2", "past the limit"),
        (HEAD.replace("S: 3", "S: 9999999") + "1: 1,2", "but claims 9,999,999"),
        ("# NUMBER ALTERNATIVES: 9999999 / 1: 1,2", "but claims 9,999,999"),
        ("9999999 / 1,a / 2,b / 1,1,1 / 1,1,2", "claims 9,999,999"),
    ],
)
def test_refusals(text, words):
    assert words in refusal(text)
