import pytest

from tests.io.helpers import note, refusal, spelled, typed, warned

RANKED = ["A > B > C", "C > A > B", "B > C > A", "A > C > B"]
ROWS = ["1,2,3", "2,3,1", "3,1,2", "1,3,2"]


def table(header, before=("",) * 4, after=("",) * 4):
    return " / ".join([header, *map("".join, zip(before, ROWS, after, strict=True))])


def test_bare_numbers_show_each_reading():
    message = refusal("A,B,C / 2,3,1 / 1,2,3")
    assert "--layout ranks      C > A > B" in message
    assert "--layout scores     B > A > C" in message
    assert "--layout orderings  2 > 3 > 1" in message
    assert "--layout ranks" in refusal("rank1,rank2,rank3 / 2,3,1")


@pytest.mark.parametrize(
    "text",
    [
        table("A,B,C"),
        table("Timestamp,A,B,C", before=["2024/01/02 10:00,"] * 4),
        table("respondent,A,B,C", before=["1,", "2,", "3,", "4,"]),
        table("nr,A,B,C", before=["1,", "2,", "3,", "4,"]),
        table(",A,B,C", before=["0,", "1,", "2,", "3,"]),
        table("A,B,C,height,remark", after=[",170,fine"] * 4),
        "Tasting\n\n" + table("A,B,C"),
        table("A,B,C,Average", after=[",2"] * 4),
    ],
)
def test_columns_of_ranks_are_found(text):
    assert spelled(typed(text, layout="ranks")) == RANKED


def test_a_form_needs_no_option():
    header = "Timestamp,Rank them [A],Rank them [B],Rank them [C],Rate [x],Rate [y]"
    assert spelled(typed(table(header, ["noon,"] * 4, [",2,2"] * 4))) == RANKED
    assert spelled(typed("A,B / 1st,2nd / Second,First")) == ["A > B", "B > A"]


def test_two_questions_need_a_choice():
    text = "P [A],P [B],Q [A],Q [B] / 1,2,2,1"
    assert '--columns 1-2 for "P", or --columns 3-4 for "Q"' in refusal(text)
    assert spelled(typed(text, layout="ranks", columns="3-4")) == ["B > A"]


def test_a_qualtrics_export():
    question = "Please rank these three trees. - "
    text = (
        f"ResponseId,Q1_1,Q1_2,Q1_3 / Response ID,{question}A,{question}B,{question}C / "
        + ",".join(['"{""ImportId"":""x""}"'] * 4)
    )
    assert spelled(typed(table(text, ["R_1,"] * 4), layout="ranks")) == RANKED


def test_a_rating_beside_the_ranks_is_not_taken_for_an_item():
    text = table("A,B,C,mood", after=[",2", ",1", ",3", ",3"])
    assert "--columns 1-3" in refusal(text, layout="ranks")


def test_weight_is_an_item_or_a_frequency_as_the_places_say():
    assert typed(table("Price,Weight,Size"), layout="ranks").items == ("Price", "Size", "Weight")
    data = typed(table("A,B,C,count", after=[",1", ",2", ",3", ",1"]), layout="ranks")
    assert (spelled(data), data.weights.tolist()) == (RANKED, [1, 2, 3, 1])


@pytest.mark.parametrize("cell", ["x", "99", "0"])
def test_a_slip_does_not_hide_an_item(cell):
    text = table("A,B,C") + f" / 1,2,{cell}"
    assert f'line 6: C is "{cell}"' in refusal(text, layout="ranks")


def test_blank_ranks_are_unlisted():
    text = "A,B,C,D / 1,2,, / 4,3,2,1"
    assert "--unlisted" in refusal(text, layout="ranks")
    assert spelled(typed(text, layout="ranks", unlisted="below"))[0] == "A > B > (C D)"
    assert spelled(typed(text, layout="ranks", unlisted="absent"))[0] == "A > B"
    assert spelled(typed(text + " / ,,1,", layout="ranks"))[2] == "C > (A B D)"


def test_scores():
    text = "dataset;seed;A;B;C / x;7;0,9;0,85; / y;8;0,1;0,7;0,70 / Mean;7,5;0,5;0,78;0,7"
    data = typed(text, layout="scores")
    assert spelled(data) == ["A > B", "B=C > A"]
    assert '"dataset" and "seed"' in note(data, "unused-columns")
    assert "Mean" in note(data, "summary-row")
    assert spelled(typed(text, layout="scores", lower_is_better=True)) == ["B > A", "A > B=C"]


def test_transposed_scores():
    data = typed("model,maths,code,Average / m,0.5,0.9,0.7 / n,0.6,0.2,0.4", transpose=True)
    assert spelled(data) == ["n > m", "m > n"]
    assert "--layout ranks" in refusal("model,x,y / m,1,2 / n,2,1", transpose=True)


def test_items_need_names_of_their_own():
    assert "no name of its own" in refusal("A,A,B / 1,2,3", layout="ranks")
    assert "rising positions from 1 to 3" in refusal("A,B,C / 1,2,3", layout="ranks", columns="2-9")


def test_a_column_that_sums_up_the_others():
    rows = " / m,51.2,80.1,33.3,54.9 / n,70.4,50.2,61.0,60.5 / o,40.9,66.6,12.5,40.0"
    data = typed("model,x,y,z,GLUE" + rows, transpose=True)
    assert spelled(data) == ["n > m > o", "m > o > n", "n > m > o"]
    assert '"GLUE"' in note(data, "summary-column")
    weighted = typed("model,x,y,z,Overall score" + rows.replace("54.9", "58"), transpose=True)
    assert len(weighted) == 4
    assert "--columns x,y,z" in warned(weighted)
    middling = typed("A,B,C" + " / 1,2,3 / 3,2,1" * 20, layout="scores")
    assert (middling.n_items, warned(middling)) == (3, "")


def test_a_leaderboard_with_sizes_or_a_name_twice():
    text = "name,params (M),x,y,z / m,900,0.5,0.6,0.1 / n,80,0.7,0.2,0.8"
    assert "--transpose --item name" in refusal(text)
    assert "--columns x,y,z" in warned(typed(text, transpose=True))
    twice = "name,data,size,x,y / m,web,7,0.5,0.6 / m,books,7,0.7,0.2 / n,web,13,0.1,0.3"
    assert "--transpose --item name,data" in refusal(twice)
    data = typed(twice, transpose=True, item="name,data,size")
    assert spelled(data) == ["m books 7 > m web 7 > n web 13", "m web 7 > n web 13 > m books 7"]


def test_comments_beside_scores_are_no_seats():
    text = "rating1,rating2,rating3,note1,note2,note3 / 3,5,4,ok,fine,ok / 2,1,4,dry,ok,"
    assert typed(text, layout="scores").n_items == 3


def test_a_column_that_runs_against_the_others():
    rows = "".join(f" / m{n},{n}.5,{n * n}.1,{20 - n}.3,{n + n % 2 * 3}.7" for n in range(10))
    assert "--lower-is-better-in z" in warned(typed("model,x,y,z,w" + rows, transpose=True))
    data = typed("model,x,y,z,w" + rows, transpose=True, lower_is_better_in="z")
    assert (spelled(data)[2], warned(data)) == (spelled(data)[0], "")
    assert "needs --transpose" in refusal("x,y / 1,2", lower_is_better_in="x")


def test_only_the_readings_that_fit_are_offered():
    message = refusal("dataset,A,B / x,10.5,20.25 / y,30.5,7")
    assert "--layout ranks" not in message
    assert "--layout orderings" not in message
    games = "Club 1,Club 2,Victor,Goals 1,Goals 2 / a,b,a,2,1 / b,c,c,0,1 / c,a,c,2,0"
    assert refusal(games).endswith('--left "Club 1" --right "Club 2" --winner Victor')
