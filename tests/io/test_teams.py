import numpy as np
import polars as pl
import pytest

import plackett as pk
from plackett.rankings.describe import describe_ranking

LONG = """match,side,player,rank
1,red,Ann,2
1,blue,Cy,1
1,red,Bo,2
1,blue,Di,1
2,red,Ann,1
2,,Bo,1
2,blue,Cy,DNF
2,blue,Di,DNF
2,,Ed,3
"""


@pytest.fixture
def read(tmp_path):
    def read(text, **options):
        (tmp_path / "games.csv").write_text(text)
        return pk.read(tmp_path / "games.csv", **options)

    return read


def told(data):
    return [describe_ranking(data, index) for index in range(len(data))]


def test_rows_that_share_a_team_are_one_entry(read):
    data = read(LONG, team="side")
    assert data.items == ("Ann", "Bo", "Cy", "Di", "Ed")
    assert told(data) == ["Cy + Di > Ann + Bo", "{Ann = Bo} > Ed > (Cy + Di unranked)"]
    assert data._slots[:2].tolist() == [1, 0]
    assert told(data._take(np.array([1]))) == told(data)[1:]


def test_teams_are_written_and_read_back(read, tmp_path):
    data = read(LONG, team="side")
    pk.write(data, tmp_path / "out.csv")
    assert told(pk.read(tmp_path / "out.csv")) == told(data)
    with pytest.raises(pk.PlackettError, match="of teams"):
        pk.write(data, tmp_path / "out.toi")


def test_team_mates_with_different_places_are_refused(read):
    with pytest.raises(pk.PlackettError, match=r"line 4.*team-mate"):
        read(LONG.replace("1,red,Bo,2", "1,red,Bo,3"), team="side")


@pytest.mark.parametrize("name", ["side", "bibs"])
def test_a_column_that_may_hold_teams_is_pointed_out(read, name):
    text = f"match,{name},player,rank\n1,r,A,1\n1,r,B,1\n1,b,C,2\n1,b,D,2\n"
    with pytest.warns(pk.PlackettWarning, match=f"--team {name}"):
        read(text + "2,r,A,2\n2,r,C,2\n2,b,B,1\n2,b,D,1\n")


def test_columns_that_only_follow_the_place_are_not(read):
    text = (
        "race,driver,rank,time,medal,team\n1,A,1,9.5,gold,x\n1,B,1,9.5,gold,y\n1,C,3,9.9,bronze,x\n"
    )
    assert "unused-team" not in [note.code for note in read(text).notes]


@pytest.mark.parametrize(
    ("text", "options"),
    [
        ("winner1,winner2,loser1,loser2\nA,B,C,D\nC,,A,B\n", {}),
        ("W Player 1,W Player 2,L Player 1,L Player 2\nA,B,C,D\nC,NA,A,B\n", {}),
        ("home1,home2,away1,away2,winner\nA,B,C,D,home\nA,B,C,,away\n", {}),
        ("red_1,red_2,blue_1,blue_2,red_score,blue_score\nC,D,A,B,3,10\nC,,A,B,10,9\n", {}),
        ("team1_p1,team1_p2,team2_p1,team2_p2,winner\nA,B,C,D,1\nA,B,,C,2\n", {}),
        ("p,q,r,s\nA,B,C,D\nC,,A,B\n", {"winner": "p,q", "loser": ["r", "s"]}),
        ("p,q,r,s,result\nA,B,C,D,left\nA,B,C,,right\n", {"left": "1-2", "right": "r,s"}),
    ],
)
def test_a_side_may_have_a_column_for_each_player(read, text, options):
    data = read(text, **options)
    assert (data.items, told(data)) == (("A", "B", "C", "D"), ["A + B > C + D", "C > A + B"])


def test_players_in_a_frame_keep_their_numbers():
    frame = pl.DataFrame({"winner1": [1], "winner2": [2], "loser1": [30], "loser2": [None]})
    assert pk.read(frame).items == (1, 2, 30)


@pytest.mark.parametrize(
    ("row", "cause"), [("A,B,C,A", '"A" appears twice'), ("A,B,,", "name the side's players")]
)
def test_an_impossible_game_is_named_and_can_be_skipped(read, row, cause):
    text = f"winner1,winner2,loser1,loser2\nA,B,C,D\n{row}\n"
    with pytest.raises(pk.PlackettError, match=f"line 3.*{cause}"):
        read(text)
    with pytest.warns(pk.PlackettWarning, match="Left out 1 ranking"):
        assert told(read(text, skip_bad_rows=True)) == ["A + B > C + D"]


@pytest.mark.parametrize("verb", [pk.sample, pk.bounds])
def test_what_cannot_take_teams_says_so(read, verb):
    with pytest.raises(pk.PlackettError, match="of teams"):
        verb(read(LONG, team="side"))


def test_a_team_is_one_however_it_is_typed(read):
    text = "match,side,player,rank\n1,Red,A,1\n1,red ,B,1\n1,2,C,2\n1,2.0,D,2\n"
    assert told(read(text, team="side")) == ["A + B > C + D"]


@pytest.mark.parametrize(("first", "second"), [("red", ""), ("NA", "NA")])
def test_a_lone_player_who_ties_may_have_lost_a_team(read, first, second):
    text = f"match,side,player,rank\n1,{first},A,1\n1,{second},B,1\n1,EU,C,2\n"
    with pytest.warns(pk.PlackettWarning, match="name the team on every row"):
        read(text, team="side")
    apart = read(text.replace("B,1", "B,3"), team="side")
    assert "unused-team" not in [note.code for note in apart.notes]


@pytest.mark.parametrize("mark", ["2", "_partner"])
def test_columns_of_partners_are_pointed_out(read, mark):
    text = f"winner,winner{mark},loser,loser{mark}\nA,B,C,D\n"
    with pytest.warns(pk.PlackettWarning, match=f"--winner winner,winner{mark} --loser loser,"):
        read(text)
    named = read(text, winner=f"winner,winner{mark}", loser=f"loser,loser{mark}")
    assert told(named) == ["A + B > C + D"]
    for data in (named, read(text.replace("B", "6").replace("D", "4"))):
        assert "unused-team" not in [note.code for note in data.notes]
