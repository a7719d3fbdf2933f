"""What one command makes, as another command or Python takes it."""

import json

import polars as pl
import pytest

import plackett as pk
from tests.examples import codes

VOTES = pl.DataFrame(
    [
        (left, right, winner, f"judge {count}", count)
        for left, right in ("ab", "ba", "bc", "cb", "ac", "ca")
        for winner, count in (("left", 4 if left < right else 2), ("right", 1), ("tie", 3))
    ],
    ["left", "right", "winner", "judge", "count"],
    orient="row",
)


@pytest.fixture
def votes(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    VOTES.write_csv("votes.csv")
    return "votes.csv"


def flights(person):
    rows = [
        (who, flight, wine, (who + flight + place) % 3 + 1)
        for who in range(6)
        for flight in (1, 2)
        for place, wine in enumerate("abc")
    ]
    return pl.DataFrame(rows, [person, "flight", "item", "rank"], orient="row")


@pytest.mark.parametrize("person", ["Taster", "judge", "id", "dataset_name"])
def test_a_person_who_is_part_of_a_rankings_name_is_pointed_out_as_a_cluster(person):
    data = pk.read(flights(person), ranking=[person, "flight"])
    for result in (pk.fit(data), pk.compare(data), pk.sample(data, draws=50)):
        (note,) = (note for note in result.notes if note.code == "unused-cluster")
        assert f"--cluster {person} " in note.message
    assert "unused-cluster" not in codes(pk.fit(data, cluster=person))
    assert "unused-cluster" not in codes(pk.compare(data, cluster=person))
    # With one ranking each in a group, only the test across the groups takes them as independent.
    (note,) = (note for note in pk.fit_by(data, "flight").notes if note.code == "unused-cluster")
    assert note.message.startswith(f'The test takes no account of the column "{person}"')


def test_a_person_who_is_an_item_is_no_cluster():
    frame = flights("day").rename({"item": "user"})
    data = pk.read(frame, ranking="day,flight", item="user")
    assert "unused-cluster" not in codes(pk.fit(data))


def test_a_plan_warns_that_it_cannot_honour_clusters():
    with pytest.warns(pk.PlackettWarning, match="takes rankings as independent"):
        pk.design(given=pk.read(VOTES, cluster="judge"), size=2, n_rankings=3)


def test_intervals_that_rest_on_features_alone_come_with_a_warning():
    features = pl.DataFrame({"item": ["a", "b", "c"], "size": [3, 2, 0]})
    with pytest.warns(pk.PlackettWarning, match="explain the items exactly"):
        pk.fit(pk.read(VOTES), features=features)
    assert "features-exact" not in codes(pk.fit(pk.read(VOTES), features=features, residual=1))


def test_a_fit_that_did_not_converge_says_so_wherever_it_is_used(cli, votes):
    assert cli("fit", votes, "--max-iterations", 1, "--save", "x.plackett").exit_code == 3
    with pytest.warns(pk.PlackettWarning, match="did not converge"):
        pk.load("x.plackett")
    assert "did not converge" in cli("predict", "x.plackett", "--items", "a,b").stderr
    assert "did not converge" in cli("simulate", "x.plackett").stderr


@pytest.mark.parametrize(
    ("making", "predicting", "expected"),
    [
        (["fit"], [], []),
        (["fit", "--ties", "half"], [], ["ties-halved"]),
        (["fit", "--ties", "drop"], [], ["ties-dropped"]),
        (["sample", "--ties", "half"], [], ["ties-halved"]),
        (["fit", "--order-effect"], [], ["held-equal"]),
        (["fit", "--order-effect"], ["--order-effect"], []),
    ],
)
def test_a_prediction_says_what_it_leaves_out(cli, votes, making, predicting, expected):
    assert cli(*making, votes, "--save", "x.plackett").exit_code == 0
    result = cli("predict", "x.plackett", "--items", "a,b", "--format", "json", *predicting)
    assert [note["code"] for note in json.loads(result.stdout)["notes"]] == expected


@pytest.mark.parametrize("command", ["fit", "check", "compare", "bounds"])
def test_a_text_file_holds_what_the_terminal_shows(cli, votes, tmp_path, command):
    shown, written = cli(command, votes), cli(command, votes, "-o", "result.txt")
    assert (tmp_path / "result.txt").read_text(encoding="utf-8") == shown.stdout
    assert (written.stdout, written.stderr) == ("", shown.stderr)


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["fit", "votes.csv", "--save", "out.csv"], "comes from -o"),
        (["sample", "votes.csv", "--save", "out.XLSX"], "comes from -o"),
        (["fit", "votes.csv", "--report", "out.pdf"], "end its name in .html"),
        (["fit", "x.plackett"], "is a saved result"),
        (["design", "--given", "x.plackett"], "is a saved result"),
        (["check", "vote?.csv", "-o", "votes.csv"], "named twice"),
        (["fit", "votes.csv", "--title", "Votes"], "add --report"),
        (
            ["fit", "votes.csv", "--by", "judge", "--cluster", "count", "--errors", "none"],
            "can be fitted; --errors none would",
        ),
    ],
)
def test_a_file_or_option_in_the_wrong_place_is_refused(cli, votes, tmp_path, arguments, words):
    pk.fit(pk.read(votes)).save("x.plackett")
    result = cli(*arguments)
    assert (result.exit_code, result.stdout) == (2, "")
    assert words in result.stderr
    assert not list(tmp_path.glob("out.*"))


def test_python_refuses_the_same_misleading_names(tmp_path):
    fit, posterior = pk.fit(pk.read(VOTES)), pk.sample(pk.read(VOTES), draws=50)
    for write in (fit.save, fit.report, posterior.save):
        with pytest.raises(pk.PlackettError, match="end its name in"):
            write(tmp_path / "out.csv")


def test_the_headline_of_a_comparison_admits_a_lead_that_may_be_chance(cli, votes):
    assert "but not clearly" in cli("compare", votes, "--models", "Davidson,Geometric").stdout
    assert "but not clearly" not in cli("compare", votes, "--models", "davidson").stdout


def test_every_verb_has_the_same_codes_for_the_same_faults():
    orders = [["a", "b"], ["b", "a"], ["c", "d"], ["d", "c"], ["a"], ["a", "b"]]
    data = pk.Rankings.from_orderings(orders, weights=[5, 5, 5, 5, 1, 0])
    for result in (pk.fit(data), pk.compare(data), pk.bounds(data)):
        assert {"zero-weight", "single-item", "components"} <= codes(result)


def test_a_design_is_100_sets_of_4_by_default(cli):
    sets = pk.design(12).sets
    assert list(map(len, sets)) == [4] * 100
    assert json.loads(cli("design", "--items", 12, "--format", "json").stdout)["sets"] == sets


@pytest.mark.parametrize(("column", "option"), [("race", None), ("outing", "Outing")])
def test_a_next_batch_is_numbered_past_the_rankings_whatever_their_column(column, option):
    frame = pl.DataFrame({column: [3, 3, 4, 4], "item": list("abba"), "rank": [1, 2, 1, 2]})
    batch = pk.design(given=pk.read(frame, ranking=option), size=2, n_rankings=1)
    assert batch.table()["ranking"].to_list() == [5, 5]
