import pytest

import plackett as pk
from tests.io.helpers import note, refusal, spelled, typed

SETS = ["c > [a d] > b", "a > b > e"]


@pytest.mark.parametrize(
    "text",
    [
        "id,block,item,value / 1,1,a,0 / 1,1,b,-1 / 1,1,c,1 / 1,1,d,0 / "
        "1,2,a,1 / 1,2,b,0 / 1,2,e,-1",
        "set,item,best,worst / 1,a,0,0 / 1,b,0,1 / 1,c,1,0 / 1,d,0,0 / 2,a,1,0 / 2,b,0,0 / 2,e,0,1",
        "item1,item2,item3,item4,best,worst / a,b,c,d,c,b / a,b,e,,a,e",
        "item1,item2,item3,item4,best,worst / a,b,c,d,3,2 / a,b,e,,1,3",
        "option_a,option_b,option_c,option_d,overall_pos,overall_neg / a,b,c,d,C,B / a,b,e,,A,C",
    ],
)
def test_the_middle_is_neither_a_tie_nor_a_tail(text):
    data = typed(text)
    assert spelled(data) == SETS
    assert data._slots.tolist() == [2, 0, 3, 1, 0, 1, 2]
    assert not data._arrays.has_ties


def test_versus_adds_a_pair_for_each_answer_that_points_to_its_row():
    text = (
        "variety_a,variety_b,variety_c,best,worst,var_a,var_b,var_c,farm / "
        "x,y,z,C,A,Worse,,better,north / y,z,x,A,B,Better,Worse,Worse,south"
    )
    data = typed(text, versus="Local")
    pairs = ["Local > x", "y > Local", "Local > z", "z > Local", "Local > x"]
    assert spelled(data) == ["z > y > x", "y > x > z", *pairs]
    assert data._columns.rows.tolist() == [0, 1, 0, 1, 1, 0, 1]
    assert "--versus" in note(typed(text), "versus-unused")


def test_half_answers():
    data = typed("item1,item2,item3,best,worst / x,y,z,y, / x,y,z,,y / x,y,,,x")
    assert spelled(data) == ["y > (x z)", "y > x"]
    assert "1 set" in note(data, "no-best")
    assert "empty-rankings" not in [found.code for found in data.notes]


def test_answers_read_as_scores_get_a_warning():
    data = typed("set,item,score / 1,a,0 / 1,b,-1 / 1,c,1 / 1,d,0")
    assert "--layout best-worst" in note(data, "like-best-worst")


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("item1,item2,item3,best,worst / x,y,z,x,x", "also the best"),
        ("item1,item2,item3,best,worst / x,y,z,x,y / x,y,z,w,y", 'line 3: best is "w"'),
        ("item1,item2,item3,best,worst / B,C,A,A,B", "both an item's name and a slot"),
        ("item1,item2,item3,best,worst / x,x,z,1,3", "appears twice"),
        ("set,item,value / 1,a,1 / 1,b,1 / 1,c,0 / 1,d,-1", "line 3: set 1 has a second best"),
    ],
)
def test_refusals(text, words):
    assert words in refusal(text)


def test_the_answers_of_one_row_can_be_clustered_without_a_column_for_the_rater(shared):
    data = pk.read(shared / "data/beans-tricot.csv", versus="Local")
    assert "--cluster source_row" in note(pk.fit(data), "unused-cluster")
    by_row = pk.fit(data, cluster="source_row").table()
    by_farmer = pk.fit(pk.read(shared / "data/beans.csv"), cluster="farmer").table()
    assert by_row["item"].equals(by_farmer["item"])
    assert by_row["se"].to_list() == pytest.approx(by_farmer["se"].to_list(), abs=1e-8)


def test_all_the_traits_at_once():
    text = (
        "variety_a,variety_b,variety_c,yield_best,taste_worst,taste_best,yield_worst / "
        "x,y,z,A,A,B,C / y,z,w,C,B,B,A"
    )
    options = {"best": "yield_best,taste_best", "worst": "yield_worst,taste_worst"}
    assert "--best {best} --worst {worst}".format(**options) in refusal(text)
    assert 'line 3: taste_worst is "B"' in refusal(text, **options)
    data = typed(text, skip_bad_rows=True, **options)
    assert spelled(data) == ["x > y > z", "y > z > x", "w > z > y"]
    assert data._columns.values("trait", "--by").to_list() == ["yield", "taste", "yield"]
    assert data._columns.values("source_row", "--cluster").to_list() == [1, 1, 2]
    assert spelled(typed(text, best="yield_best")) == ["x > y > z", "w > z > y"]
