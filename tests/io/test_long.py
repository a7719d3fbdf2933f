import pytest

from tests.io.helpers import note, refusal, spelled, typed, warned

HEAD = "ranking,item,rank / "


def test_rankings_keep_the_order_of_the_input_and_rows_give_slots():
    data = typed(HEAD + "9,c,2 / 07,a,1 / 9,a,3 / 7,b,1 / 9,b,1 / 07,c,5 / 7,a,2")
    assert spelled(data) == ["b > c > a", "a > c", "b > a"]
    assert data._slots.tolist() == [2, 0, 1, 0, 1, 0, 1]
    assert data._columns.rows.tolist() == [4, 0, 2, 1, 5, 3, 6]


def test_a_slip_in_the_name_of_a_ranking_is_noticed():
    data = typed(HEAD + "Open,a,1 / Open,b,2 / open,c,3")
    assert '"Open" and "open"' in note(data, "similar-rankings")
    assert "1 ranking" in note(data, "single-item")


def test_non_finishers():
    text = HEAD + "1,a,1 / 1,b,MC / 1,c,ret / 1,d,DNS / 1,e,2 / 2,a,DNF / 2,b,DQ"
    data = typed(text)
    assert spelled(data) == ["a > e > (b c)"]
    assert data.items == tuple("abcde")
    assert "1 empty ranking" in note(data, "empty-rankings")
    assert "1 entry marked DNS" in note(data, "non-starters")
    assert spelled(typed(text, non_finishers="absent")) == ["a > e"]


@pytest.mark.parametrize("blank", ["", "NA", "\\N"])
def test_a_blank_place_stops_and_asks(blank):
    text = HEAD + f"1,a,1 / 1,b,{blank} / 1,c,2"
    assert "line 3" in refusal(text)
    assert "--non-finishers" in refusal(text)
    assert spelled(typed(text, non_finishers="below")) == ["a > c > (b)"]
    assert spelled(typed(text, non_finishers="absent")) == ["a > c"]


def test_a_design_sheet_needs_no_option():
    data = typed("ranking,slot,item,rank / 1,2,a,1 / 1,1,b,2 / 1,3,c, / 2,1,c, / 2,2,d,")
    assert spelled(data) == ["a > b"]
    assert data._slots.tolist() == [1, 0]
    assert data.items == tuple("abcd")


def test_duplicates_keep_the_best_place_and_any_place_beats_none():
    data = typed(HEAD + "1,a,DNF / 1,b,3 / 1,a,2 / 1,b,1 / 1,c,4", duplicates="best")
    assert spelled(data) == ["b > a > c"]
    assert "2 repeats" in note(data, "duplicates")


def test_unlisted_below_lists_no_tail():
    data = typed(HEAD + "1,a,1 / 1,b,DNF / 2,c,1 / 2,a,2 / 2,b,3", unlisted="below")
    assert spelled(data) == ["a > (b c)", "c > a > b"]
    assert data._arrays.sizes.tolist() == [1, 3]
    assert "took no part" in refusal(HEAD + "1,a,1 / 1,b,DNS / 2,c,1", unlisted="below")


def test_scores():
    text = "race,runner,time / 1,a,1:02.5 / 1,b,59.9 / 1,c,DNF / 1,d,1:00:00"
    assert spelled(typed(text, score="time", lower_is_better=True)) == ["b > a > d > (c)"]
    assert spelled(typed("game,player,score / 1,a,9 / 1,b,10 / 1,c,9.0")) == ["b > a=c"]
    assert "--score" in refusal(text)


def test_a_place_of_zero_is_first_only_where_rankings_count_from_it():
    assert spelled(typed(HEAD + "1,a,0 / 1,b,1 / 2,a,1 / 2,b,0")) == ["a > b", "b > a"]
    assert "first place or no place" in refusal(HEAD + "1,a,0 / 1,b,1 / 2,a,1 / 2,b,2")


def test_the_key_is_recognised_only_where_it_is_plain():
    nested = "tournament,race,horse,place / 1,1,a,1 / 1,1,b,2 / 1,2,a,2 / 1,2,b,1"
    assert spelled(typed(nested)) == ["a > b", "b > a"]
    crossed = nested + " / 2,1,a,1 / 2,1,b,2"
    assert '--ranking "tournament,race"' in refusal(crossed)
    assert len(typed(crossed, ranking=["tournament", "RACE"])) == 3


def test_two_classes_in_one_race_are_not_taken_for_ties():
    text = "race,class,runner,place / 1,m,a,1 / 1,m,b,2 / 1,w,c,1 / 1,w,d,2"
    assert "--ranking race,class" in refusal(text)
    assert spelled(typed(text, ranking="race")) == ["a=c > b=d"]


def test_a_weight_that_is_not_a_frequency():
    text = "race,horse,place,weight / 1,a,1,55 / 1,b,2,57"
    assert "--weight none" in refusal(text)
    data = typed(text, weight="none")
    assert (data.n_rankings, data._columns.unused) == (1, ("weight",))


@pytest.mark.parametrize("weight", ["-1", "NaN", "", "inf", "many", "1e300"])
def test_bad_weights(weight):
    assert "line 3: weight is" in refusal(f"ranking,item,rank,weight / 1,a,1,1 / 1,b,2,{weight}")


@pytest.mark.parametrize(
    ("rows", "options", "words"),
    [
        ("1,a,1 / 1,b,soon", {}, 'line 3: rank is "soon"'),
        ("1,a,1 / 1,b,-1", {}, 'line 3: rank is "-1"'),
        ("1,a,1 / 1,b,inf", {}, 'line 3: rank is "inf"'),
        ("1,a,1 / 1,,2", {}, "line 3: item is blank"),
        ("1,a,1 / ,b,2", {}, "line 3: ranking is blank"),
        ("1,a,1 / 2,b,1", {}, "nothing is compared"),
        ("1,a,1 / 1,b,2", {"item": "horse"}, 'no column "horse"; its columns are "ranking"'),
        ("1,a,1 / 1,b,2", {"rank": "rank", "lower_is_better": True}, "--lower-is-better"),
        ("1,a,1 / 1,b,2", {"layout": "long", "versus": "x"}, "--versus is for"),
        ("1,a,1 / 1,b,2", {"unlisted": "above"}, "expected absent or below"),
        ("1,a,1 / 1,b,2", {"sheet": "one"}, "--sheet is for xlsx"),
    ],
)
def test_refusals(rows, options, words):
    assert words in refusal(HEAD + rows, **options)


@pytest.mark.parametrize(
    ("skip", "over"),
    [
        ("undervote", "overvote"),
        ("$UNDERVOTE", "$OVERVOTE"),
        ("Skipped Rank", "Over-vote"),
        ("", "overvotes"),
    ],
)
def test_marks_mean_the_same_as_in_orderings(skip, over):
    ballots = [["a", skip, "b"], ["b", over, "c"], ["c", "a|b", skip], [skip, skip, skip]]
    wide = typed(" / ".join(["rank1,rank2,rank3", *map(",".join, ballots)]))
    rows = [f"{n},{cell},{at}" for n, row in enumerate(ballots) for at, cell in enumerate(row, 1)]
    long = typed(" / ".join(["id,candidate,rank", *rows]))
    assert spelled(long) == spelled(wide) == ["a > b > (c)", "b > (a c)", "c > a=b"]


def test_what_unlisted_items_mean_depends_on_what_a_ranking_is_called():
    rows = ",item,rank / 1,a,1 / 1,b,2 / 2,c,1 / 2,a,2"
    assert "--unlisted below" in refusal("Voter ID" + rows)
    assert not warned(typed("race" + rows))
    assert spelled(typed("ballot" + rows + " / 3,b,1"))[2] == "b > (a c)"
    data = typed("race" + rows + " / 3,b,1")
    assert spelled(data)[2] == "b"
    assert "--unlisted below" in warned(data)


def test_seats():
    text = (
        "day,p1_name,p1_place,p2_name,p2_place,p3_name,p3_place / x,a,2,b,1,c,DNF / y,c,1,a,1,NA,NA"
    )
    options = {"item": "p1_name,p2_name,p3_name", "rank": "p1_place,p2_place,p3_place"}
    assert "--item {item} --rank {rank}".format(**options) in refusal(text)
    data = typed(text, **options)
    assert spelled(data) == ["b > a > (c)", "a=c"]
    assert data._slots.tolist() == [1, 0, 2, 0, 1]
    assert data._columns.unused == ("day",)
    assert 'line 3: p2_place is "x1"' in refusal(text.replace("a,1,NA", "a,x1,NA"), **options)
    assert "3 seats" in refusal(text, item=options["item"], rank="p1_place")


def test_the_column_that_could_name_a_ranking_is_offered():
    assert "--ranking track" in refusal("track,driver,pos / x,a,1 / x,b,2 / y,a,2 / y,b,1")


def test_a_date_of_each_entry_raises_no_doubt():
    assert not warned(typed("game,player,score,date / x,a,1,Mon / x,b,2,Tue / x,c,3,Wed"))
