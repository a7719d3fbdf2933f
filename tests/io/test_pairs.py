import pytest

from tests.io.helpers import note, refusal, spelled, typed


@pytest.mark.parametrize(
    ("header", "outcomes"),
    [
        ("model_a,model_b,winner", ["model_a", "model_b", "tie (bothbad)"]),
        ("Model A,Model B,Winner", ["Model A", "B", "both_bad"]),
        ("left,right,winner", ["LEFT", "right", "Draw"]),
        ("left,right,winner", ["ash", "Elm", "tie"]),
        ("HomeTeam,AwayTeam,FTR", ["H", "A", "D"]),
        ("white,black,result", ["1-0", "0-1", "1/2-1/2"]),
        ("player1,player2,winner", ["1", "2", "tie"]),
        ("home_team,away_team,home_score,away_score", ["10,9", "0,1", "2,2.0"]),
        ("model_a,model_b,winner_model_a,winner_model_b,winner_tie", ["1,0,0", "0,1,0", "0,0,1"]),
    ],
)
def test_ways_to_write_an_outcome(header, outcomes):
    data = typed(" / ".join([header, *(f"Ash,Elm,{outcome}" for outcome in outcomes)]))
    assert spelled(data) == ["Ash > Elm", "Elm > Ash", "Ash=Elm"]
    assert data._slots.tolist() == [0, 1, 1, 0, 0, 1]
    assert data._columns.unused == ()


def test_winner_and_loser_columns_have_no_slots():
    data = typed("loser,winner,count,draw / a,b,3,no / a,b,1,yes")
    assert spelled(data) == ["b > a", "a=b"]
    assert data._slots is None
    assert data.weights.tolist() == [3, 1]


def test_swapping_the_sides_swaps_slots_and_not_outcomes():
    data = typed("model_a,model_b,winner / x,y,model_a / x,y,a", left="model_b", right="model_a")
    assert spelled(data) == ["x > y", "x > y"]
    assert data._slots.tolist() == [1, 0, 1, 0]


def test_items_named_like_sides():
    assert spelled(typed("left,right,winner / B,A,A / A,B,A")) == ["A > B", "A > B"]
    assert spelled(typed("model_a,model_b,winner / B,A,A / C,A,C")) == ["A > B", "C > A"]
    assert spelled(typed("model_a,model_b,winner / B,A,A / C,D,B")) == ["B > A", "D > C"]
    assert "both an item's name and" in refusal("model_a,model_b,winner / B,A,A / A,B,A")


@pytest.mark.parametrize("winner", ["0", "1", "Fir", "model_c"])
def test_an_unknown_winner_is_never_guessed(winner):
    text = f"left,right,winner / Ash,Fir,left / Ash,Elm,{winner}"
    assert f'line 3: winner is "{winner}"' in refusal(text)


def test_rows_with_no_result_or_one_item_are_left_out_only_on_request():
    text = "home,away,home_score,away_score,city / a,b,NA,NA,x / a,a,1,0,y / a,b,0,1,z"
    assert "--non-finishers absent" in refusal(text)
    assert "--duplicates best" in refusal(text, non_finishers="absent")
    data = typed(text, non_finishers="absent", duplicates="best")
    assert spelled(data) == ["b > a"]
    assert data._columns.values("city", "--by").to_list() == ["z"]
    assert "1 row" in note(data, "no-result")
    assert "winner is blank" in refusal("left,right,winner / a,b, / a,b,left")


def test_lower_scores_can_win():
    options = {"left": 1, "right": 2, "left_score": "s", "right_score": "t"}
    assert spelled(typed("p,q,s,t / a,b,70,72", lower_is_better=True, **options)) == ["a > b"]


def test_rival_columns_are_not_guessed():
    assert "--left" in refusal("left,right,model_a,model_b,winner / a,b,c,d,left")
    assert "--layout choice" in refusal("player1,player2,player3,winner / a,b,c,a")
    assert "--weight" in refusal("winner,loser,weight,count / a,b,1,2")
