"""Real exports that invite a wrong reading."""

import io

import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import xlsxwriter

import plackett as pk
from plackett.io.formats.opening import read_table
from tests.io.helpers import note, refusal, spelled, typed

pytestmark = pytest.mark.filterwarnings("ignore")


@pytest.mark.parametrize(
    ("cell", "expected"),
    [
        ("A -> B -> C", "A > B > C"),
        ("A → B ~ C", "A > B=C"),
        ("A >> B > C", "A > B > C"),
        ("1. A; 2. B; 3. C", "A > B > C"),
        ("A,{B,C}", "A > B=C"),
        ("['A, Jr', 'B', \"C's\"]", "A, Jr > B > C's"),
        ('["A", ["B", "C"]]', "A > B=C"),
        ('["Jos\\u00e9", "a]b"]', "José > a]b"),
        (r"""["AC\DC", "a\/b \ud83d\ude00"]""", "AC\\DC > a/b 😀"),
        ("['A' 'B' 'C']", "A > B > C"),
        ("('A', 'B', 'C')", "A > B > C"),
        ("[1, [2, 3]]", "1 > 2=3"),
        ("[x] A;B [y]", "[x] A > B [y]"),
    ],
)
def test_an_ordering_in_one_cell(cell, expected):
    assert spelled(pk.read(pl.DataFrame({"ranking": [cell]}), layout="orderings")) == [expected]


@pytest.mark.parametrize(
    ("text", "options", "expected"),
    [
        ('{"ranking":["A",["B","C"]]} / {"ranking":["B","A","C"]}', {}, ["A > B=C", "B > A > C"]),
        ('id,ranking / 1,"A, B, C" / 2,"B, A, C"', {}, ["A > B > C", "B > A > C"]),
        ("winner,loser,result / A,B,win / B,C,Draw", {}, ["A > B", "B=C"]),
        ("home,away,result / A,B,2-1 / B,C,0:3 / A,C,10-10", {}, ["A > B", "C > B", "A=C"]),
        ("home,away,result / A,B,1 / B,C,2 / A,C,X", {}, ["A > B", "C > B", "A=C"]),
        ("white,black,result / A,B,1-0 / B,C,0.5-0.5 / A,C,½-½", {}, ["A > B", "B=C", "A=C"]),
        (
            "team,opponent,result / A,B,W / B,C,L / A,C,D",
            {"left": "team", "right": "opponent"},
            ["A > B", "C > B", "A=C"],
        ),
        ("event,player,score / 1,A,+1 / 1,B,E / 1,C,-2", {"lower_is_better": True}, ["C > B > A"]),
        ("dataset,A,B,C / x,0.9*,0.6 ± 0.1,0.7", {"layout": "scores"}, ["A > C > B"]),
        ("id,A,B,C / 1,1 - Worst,2,3 (Best)", {"layout": "scores"}, ["C > B > A"]),
        ("id,A,B,C / 1,3 (least),2,1 (most)", {}, ["C > B > A"]),
        ("model,x,rank / A,0.5,2 / B,0.7,1", {"layout": "scores", "transpose": True}, ["B > A"]),
        ("A,B / B,C", {"winner": 1, "loser": 2}, ["A > B", "B > C"]),
        ("A,B,left / B,C,tie", {"left": 1, "right": 2, "winner": 3}, ["A > B", "B=C"]),
        ("A,B,W / x,y,A", {"left": 1, "right": 2, "winner": 3}, ["x > y"]),
        ("Title / 1,a,1 / 1,b,2 / 1,c,3", {"ranking": 1, "item": 2, "rank": 3}, ["a > b > c"]),
        ("0,1,2 / 1,a,1 / 1,b,2", {"ranking": 0, "item": 1, "rank": 2}, ["a > b"]),
        ("rank1,rank2,rank3 / A,(Undervote),B", {}, ["A > B"]),
    ],
)
def test_read_as_meant(text, options, expected):
    assert spelled(typed(text, **options)) == expected


@pytest.mark.parametrize(
    ("text", "options", "words"),
    [
        ("race,driver,position,rank / 1,A,1,2 / 1,B,2,1", {}, '"rank" or "position"'),
        ("race,driver,score / 1,A,1:02:03 / 1,B,+5.2", {}, 'line 3: score is "+5.2"'),
        ('winner,loser,count / A,B,"1,200" / B,C,"2,500" / C,A,"3,100"', {}, "thousands"),
        ("race;driver;rank / 1;A;999 / 1;B;1.000", {}, 'line 3: rank is "1.000"'),
        ("id,Q [A],Q [B] / 1,1 - Worst,2 - Best", {}, "--layout scores"),
        ("id,A,B,C / 1,2 - Good,2 - Good,1 - Fair", {}, "could be ranks, scores"),
        ("id,A,B,C / 1,0.5 (0.1),0.6,0.7", {"layout": "scores"}, 'A is "0.5 (0.1)"'),
        (",A,B / A,0,3 / B,2,0", {}, "--layout matrix"),
        ("left,right,winner / A,B,1 / B,C,0", {}, "could mean either side"),
        ("id,ranking / 1,A<B<C", {"layout": "orderings"}, "best first"),
        ("id,ranking / 1,A>B>=C", {"layout": "orderings"}, "line 2"),
        ("home,away,result / A,B,2-1 / B,C,3-0", {}, 'result is "2-1"'),
        (
            "year,race,driver,pos / 1,Spa,A,1 / 1,Spa,B,2 / 1,Rome,A,1 / 1,Rome,B,2 / 2,Rome,C,1"
            " / 2,Rome,D,2",
            {},
            "within race Rome; use --ranking race,year",
        ),
    ],
)
def test_stops_where_in_doubt(text, options, words):
    assert words in refusal(text, **options)


@pytest.mark.parametrize(
    ("text", "options", "code"),
    [
        ("race,driver,time / 1,A,10 / 1,B,11", {"score": "time"}, "doubtful-direction"),
        ("race,driver,Pts / 1,A,25 / 1,B,18", {"rank": "Pts"}, "doubtful-direction"),
        ("race,driver,score / 1,A,1:02.5 / 1,B,59.9", {}, "doubtful-direction"),
        ("race,A,B / x,1:02.5,59.9", {"layout": "scores"}, "doubtful-direction"),
        ("home,away,home_score,away_score / A,B,+1,E", {}, "doubtful-direction"),
        ("metric,A,B / accuracy,0.5,0.6 / loss,2,3", {"layout": "scores"}, "doubtful-direction"),
        ("metric,model,score / loss,A,1 / loss,B,2", {"ranking": "metric"}, "doubtful-direction"),
        ("race,driver,rank / 1,A,1 / 1,B,99 / 1,C,99", {}, "doubtful-place"),
        ("race,driver,rank / 1,A,1 / 1,B,2 / NA,A,2 / NA,B,1", {}, "doubtful-ranking"),
        ("dataset,A,B / x,0.5,0.6 / Avg. rank,2,1", {"layout": "scores"}, "doubtful-rows"),
        ("2,1,3 / 1,2,3 / 3,1,2", {"layout": "ranks"}, "doubtful-header"),
        ("rank1,rank2 / A,B=C / B,C", {"unlisted": "below"}, "doubtful-item"),
    ],
)
def test_warns(text, options, code):
    assert [found.code for found in typed(text, **options).notes if found.warning] == [code]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("label", ["é", "§¶±", "“x”€", "coding: cp1252 é"])
@pytest.mark.parametrize("rows", [1, 1000])
def test_short_labels_in_each_encoding(encoding, label, rows):
    text = "winner,loser\n" + f"{label},b\n" * rows
    assert set(typed(text.encode(encoding)).items) == {label, "b"}


@pytest.mark.parametrize("from_1904", [False, True])
def test_times_in_a_sheet(from_1904):
    file = io.BytesIO()
    with xlsxwriter.Workbook(file, {"date_1904": from_1904}) as book:
        sheet, clock = book.add_worksheet(), book.add_format({"num_format": "[h]:mm:ss.00"})
        sheet.write_row(0, 0, ["race", "runner", "time"])
        for row, (runner, seconds) in enumerate({"c": 90_000, "b": 7200.7, "a": 7200.3}.items(), 1):
            sheet.write_row(row, 0, [1, runner])
            sheet.write_number(row, 2, seconds / 86_400, clock)
    assert spelled(typed(file.getvalue(), score="time", lower_is_better=True)) == ["a > b > c"]
    assert read_table(io.BytesIO(file.getvalue())).column("time")[0] == "25:00:00"


def test_a_chart_sheet_is_passed_over_in_silence(capfd):
    file = io.BytesIO()
    with xlsxwriter.Workbook(file) as book:
        chart = book.add_chart({"type": "bar"})
        chart.add_series({"values": "=games!$A$1:$A$2"})
        book.add_chartsheet("wins").set_chart(chart)
        sheet = book.add_worksheet("games")
        sheet.write_row(0, 0, ["winner", "loser"])
        sheet.write_row(1, 0, ["a", "b"])
    assert spelled(typed(file.getvalue())) == ["a > b"]
    assert "is a chart" in refusal(file.getvalue(), sheet="wins")
    assert capfd.readouterr() == ("", "")


def test_text_is_not_decoded_twice():
    with pytest.raises(pk.PlackettError, match="opened as text"):
        pk.read(io.StringIO("winner,loser\nЖук,Ёж\n"), encoding="cp1251")


def test_a_failing_lazy_frame():
    with pytest.raises(pk.PlackettError, match="missing"):
        pk.read(pl.LazyFrame({"winner": ["a"]}).select("missing"))


def test_notes_name_no_folder(tmp_path):
    (tmp_path / "votes.csv").write_text("winner,loser\na,b\n")
    assert note(pk.read(tmp_path / "votes.csv"), "read").startswith("Read votes.csv (CSV)")


def test_parquet_in_row_groups_with_an_unused_category():
    losers = pa.DictionaryArray.from_arrays([0, 1, 0], ["b", "c", "unused"])
    file = io.BytesIO()
    table = pa.table({"winner": ["a", "b", "c"], "loser": losers})
    pq.write_table(table, file, row_group_size=2, store_schema=False)
    data = typed(file.getvalue())
    assert data.items == ("a", "b", "c")
    assert spelled(data) == ["a > b", "b > c", "c > b"]


def test_damaged_parquet_prints_nothing(capfd):
    file = io.BytesIO()
    pl.DataFrame({"winner": list("aba"), "loser": list("bcc")}).write_parquet(file)
    refused = 0
    for at in range(4, len(file.getvalue()), 5):
        damaged = bytearray(file.getvalue())
        damaged[at] ^= 0x5A
        try:
            typed(bytes(damaged))
        except pk.PlackettError:
            refused += 1
    assert refused
    assert capfd.readouterr().err == ""


@pytest.mark.parametrize(("top", "is_doubted"), [("80.3", True), ("4", False), ("4.5", False)])
def test_measurements_beside_names_may_be_a_leaderboard(top, is_doubted):
    data = typed(f"name,x,y,z / p,{top},2,3 / q,5,3,1 / r,2,2,4", layout="scores")
    assert any("--transpose --item name" in str(found) for found in data.notes) == is_doubted


def test_a_matrix_without_row_names_is_offered_and_doubted_as_scores():
    text = "a,b,c / 0,11,3 / 2,0,4 / 1,1,0"
    assert "--layout matrix" in refusal(text)
    assert "--layout matrix" in note(typed(text, layout="scores"), "doubtful-layout")
    peers = typed("a,b,c / ,1,2 / 2,,1 / 1,2,", layout="ranks", unlisted="absent")
    assert "doubtful-layout" not in [found.code for found in peers.notes]


@pytest.mark.parametrize(
    ("text", "offer"),
    [
        ("A [First],A [Second],B [First],B [Second] / p,q,r,s", '--columns 3-4 from "B [First]"'),
        (
            "Own,A - 1st vote,A - 2nd vote,A - 3rd vote / p,q,r,s / q,r,s,p / r,s,p,q / s,p,q,r",
            '--columns "A - 1st vote,A - 2nd vote,A - 3rd vote"',
        ),
        ("p,q / p,0,3 / q,1,0", "start the header with ','"),
        ("p / q,p / r / p,r / r,q / q / q,r", "--layout orderings --columns 1,2"),
        (
            "team1No,team1Id,team2No,team2Id,team1rank,team2rank / -1,p,-1,q,1,2 / -1,q,-1,p,1,2",
            "--item team1Id,team2Id",
        ),
    ],
)
def test_the_offer_takes_the_whole_ranking(text, offer):
    assert offer in refusal(text)


def test_best_and_worst_may_be_joined_to_the_word_item():
    assert spelled(typed("Item1,Item2,Item3,BestItem,WorstItem / p,q,r,q,p")) == spelled(
        typed("item1,item2,item3,best,worst / p,q,r,q,p")
    )


def test_marks_on_items_outweigh_other_numbered_columns():
    rows = "1,p,1,2,0,0 / 1,q,1,2,1,0 / 1,r,1,2,0,1"
    data = typed(f"set,alt,anchor_1,anchor_2,best_choice,worst_choice / {rows}")
    assert spelled(data) == spelled(typed("item1,item2,item3,best,worst / p,q,r,q,r"))
