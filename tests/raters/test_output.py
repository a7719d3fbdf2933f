"""Commands, reports and saved files."""

import json
import re
import warnings
from collections import Counter
from contextlib import suppress
from pathlib import Path
from random import Random

import polars as pl
import pytest
from matplotlib.figure import Figure

import plackett as pk
from tests.raters.examples import VERBS, two_camps
from tests.results.test_fuzzed_files import spoil
from tests.results.test_saved_fit import within

FILES = sorted((Path(__file__).parents[1] / "saved" / "raters").glob("*.plackett"))
FLAGS = {"segments": ["--n-segments", 2], "tree": ["--on", "age,town"]}
MARKUP = "<script>$x^$</script>"


@pytest.fixture
def answers(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    item = pl.col("item").cast(pl.String).replace({"0": MARKUP})
    two_camps().with_columns(item, rater=pl.format("person{}", "rater")).write_csv("answers.csv")
    return "answers.csv"


@pytest.mark.parametrize("name", VERBS)
def test_a_command_gives_what_its_verb_does(cli, answers, name):
    command = [name, answers, "--rater", "rater", *FLAGS.get(name, [])]
    files = ["--save", "x.plackett", "--report", "x.html", "--rater-table", "raters.parquet"]
    result = VERBS[name](pk.read(answers), rater="rater")
    assert json.loads(cli(*command, *files, "--format", "json").stdout) == result.to_dict()
    assert pl.read_parquet("raters.parquet").equals(result.raters())
    assert result._headline() in cli(*command).stdout
    predicted = cli(
        "predict", "x.plackett", "--items", "1,2", "--rater", "person3", "--format", "json"
    )
    expected = result.head_to_head("1", "2", rater="person3")
    assert json.loads(predicted.stdout)["head_to_head"] == vars(expected)
    page = Path("x.html").read_text(encoding="utf-8")
    assert "person" not in page and MARKUP not in page and "&lt;script&gt;" in page
    assert "<svg" in page and re.search(f"plackett {name} answers.csv .*--rater rater", page)
    pk.load("x.plackett").report("named.html", rater_ids=True)
    assert "person79" in Path("named.html").read_text(encoding="utf-8")
    assert result.plot(ax := Figure().add_subplot()) is ax and ax.has_data()


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["respondents", "answers.csv", "--rater-ids"], "add --report"),
        (["segments", "answers.csv", "--rater-table", "answers.csv"], "answers.csv"),
        (["segments", "answers.csv", "--save", "x.csv"], "comes from -o"),
        *(([name, "answers.csv", "--effects", "town"], "--effects") for name in VERBS),
        (["respondents", "answers.csv", "--prior", "learn"], "--prior"),
        (["predict", FILES[0], "--fixtures", "answers.csv"], "has no forecast"),
        (
            [
                "predict",
                FILES[0].parents[1] / "fit-2.plackett",
                "--items",
                "Ash,Birch",
                "--rater",
                1,
            ],
            "no raters",
        ),
        (["predict", FILES[-1], "--items", "0,1", "--order-effect"], "no features or order effect"),
    ],
)
def test_what_is_not_offered_is_refused(cli, answers, arguments, words):
    result = cli(*arguments)
    assert (result.exit_code, result.stdout) == (2, "") and words in result.stderr


def test_a_fit_that_stops_short_says_so_and_names_no_leader(cli, answers, monkeypatch):
    monkeypatch.setattr("plackett.raters.respondents.population.MAX_ROUNDS", 2)
    result = cli("respondents", answers, "--rater", "rater", "--report", "x.html")
    assert result.exit_code == 3 and "did not converge" in result.stderr
    assert "<h1>No answer" in Path("x.html").read_text(encoding="utf-8")


def stored_values(result):
    first = result.raters()["rater"][0]
    return {
        "summary": result.to_dict(),
        "raters": result.raters().head(10).to_dicts(),
        "prediction": result.predict(result.items[:3], rater=first).to_dicts(),
    }


@pytest.mark.parametrize("path", FILES, ids=lambda path: path.stem)
def test_every_released_file_gives_its_stored_values_and_saves_again(path, tmp_path):
    """All are simulated."""
    stored = json.loads(path.with_suffix(".json").read_text(encoding="utf-8"))
    pk.load(path).save(tmp_path / "again")
    for result in (pk.load(path), pk.load(tmp_path / "again")):
        assert stored == within(stored, stored_values(result))


def test_shards_too_large_to_join_are_refused(cli, answers, monkeypatch):
    monkeypatch.setattr("plackett.distributed.shards.MOST_JOINED_BYTES", 0)
    result = cli("reliability", "answer?.csv")
    assert (result.exit_code, result.stdout) == (2, "") and "shards" in result.stderr


def outcome(seed, folder):
    random = Random(seed)
    spoil(random.choice(FILES), folder / "spoilt", random)
    with warnings.catch_warnings(action="ignore"):
        try:
            result = pk.load(folder / "spoilt")
        except pk.PlackettError:
            return "refused"
        with suppress(pk.PlackettError):
            stored_values(result)
            result.save(folder / "again")
            if seed % 40 == 0:
                result.report(folder / "report.html", rater_ids=True)
    return "opened"


def test_a_spoilt_file_is_refused_or_can_be_used(tmp_path):
    outcomes = Counter(outcome(seed, tmp_path) for seed in range(300))
    assert outcomes["refused"] > 100 and outcomes["opened"] > 25


@pytest.mark.parametrize("name", ["reliability", "tree"])
def test_a_leaderboards_own_report_does_not_pass_for_a_plain_fit(name, tmp_path):
    VERBS[name](pk.read(two_camps()), rater="rater")._first.report(tmp_path / "x.html")
    page = (tmp_path / "x.html").read_text(encoding="utf-8")
    assert "These are the scores of" in page and "These fit all raters alike" in page
