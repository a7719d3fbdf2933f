import json

import polars as pl
import pytest

import plackett as pk
from tests.dynamics.examples import matches, races

TRACK = ["track", "matches.csv", "--time", "date"]
GIVEN = [*TRACK, "--drift", 0.5, "--initial-sd", 1]


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    matches(drift=2, tie=0.5, home=1).write_csv("matches.csv")
    return tmp_path


def test_track_writes_what_python_gives_and_predict_opens_it(cli):
    home = ["--order-effect", "--neutral", "neutral"]
    result = cli(
        *TRACK, *home, "--at", "2019-01-01", "--paths", "p.parquet", "--save", "h.plackett"
    )
    history = pk.track(pk.read("matches.csv"), time="date", order_effect=True, neutral="neutral")
    assert "scores at 2019-01-01" in result.stdout and "order_effect" in result.stdout
    assert "how far a score usually wanders in a year" in result.stdout
    assert pl.read_parquet("p.parquet").equals(history.paths())
    assert json.loads(cli(*TRACK, *home, "--format", "json").stdout) == history.to_dict()
    matches(1).drop("winner").write_csv("next.csv")
    printed = cli("predict", "h.plackett", "--fixtures", "next.csv", "--format", "json")
    assert json.loads(printed.stdout)["fixtures"] == history.forecast("next.csv").to_dicts()


def test_a_reports_command_pins_a_date_only_if_one_was_asked_for(cli, folder):
    cli(*GIVEN, "--report", "last.html")
    cli(*GIVEN, "--report", "then.html", "--at", "2019-01-01")
    assert "--at " not in (folder / "last.html").read_text("utf-8")
    assert "--at 2019-01-01" in (folder / "then.html").read_text("utf-8")


def test_show_gives_an_effects_board_and_paths(cli):
    races().write_csv("matches.csv")
    assert "--show car" in cli(*GIVEN, "--effects", "car").stderr
    result = cli(*GIVEN, "--effects", "car", "--show", "car", "-o", "t.csv", "--paths", "p.csv")
    assert "rest on the prior" in result.stderr
    assert set(pl.read_csv("t.csv")["item"]) == set(pl.read_csv("p.csv")["item"]) == set("XYZ")


def test_backtest_writes_its_table_its_forecasts_and_its_picture(cli, folder):
    result = cli("backtest", *TRACK[1:], "--forecasts", "f.csv", "--plot", "c.svg", "-o", "t.csv")
    assert result.exit_code == 0 and "as forecast" in (folder / "c.svg").read_text()
    assert pl.read_csv("t.csv")["log_loss"][0] == pytest.approx(
        pl.read_csv("f.csv")["log_loss"].mean()
    )


@pytest.mark.parametrize(
    "command",
    [
        ["predict", "h.plackett", "--items", "Ash,Oak"],
        ["simulate", "h.plackett"],
        ["design", "--given", "h.plackett", "--size", 2, "--n-rankings", 3],
        ["bounds", "h.plackett"],
        ["track", "h.plackett", "--time", "date"],
    ],
)
def test_a_saved_history_is_refused_where_fixed_scores_are_wanted(cli, command):
    cli(*GIVEN, "--save", "h.plackett")
    result = cli(*command)
    assert result.exit_code == 2 and ("history" in result.stderr or "saved" in result.stderr)


@pytest.mark.parametrize(
    "options",
    [
        ["--paths", "matches.csv"],
        ["--save", "-"],
        ["--report", "a.csv"],
        ["--at", "never"],
        ["--at", "1990"],
    ],
)
def test_a_bad_option_leaves_no_file(cli, folder, options):
    before = (folder / "matches.csv").read_bytes()
    assert cli(*GIVEN, "-o", "out.csv", *options).exit_code == 2
    assert [path.read_bytes() for path in folder.iterdir()] == [before]
