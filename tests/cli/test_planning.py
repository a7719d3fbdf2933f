import io
import json

import polars as pl
import pytest

import plackett as pk

SHEET = ("design", "--size", 3, "--n-rankings", 14)


def test_a_sheet_is_bounded_blank_then_filled_fitted_and_continued(cli, tmp_path):
    path, names = tmp_path / "sheet.csv", ["007", "7", "NA", "=1+1", "Ash", "Élan", "x y"]
    assert cli(*SHEET, "--items", ",".join(names), "-o", path).exit_code == 0
    blank = json.loads(cli("bounds", path, "--format", "json").stdout)
    assert blank["spectral_gap"] == pytest.approx(7)

    sheet = pl.read_csv(path, infer_schema=False)
    assert sheet.columns == ["ranking", "slot", "item", "rank"]
    sheet.with_columns(rank="slot").write_csv(path)
    assert sorted(pk.fit(pk.read(path)).items) == sorted(names)

    batch = cli(*SHEET, "--given", path, "--items", "Oak", "--top", 2)
    rows = pl.read_csv(io.StringIO(batch.stdout))
    assert rows["ranking"].unique().sort().to_list() == list(range(15, 29))
    assert "Oak" in rows["item"][:3]


def test_a_sheet_through_a_pipe_and_bounds_in_words(cli):
    result = cli("bounds", "--noise", 0.5, input=cli(*SHEET, "--items", 7).stdout)
    words = " ".join(result.stdout.split())
    assert "spectral gap 7" in words
    assert "Whatever the estimator" in words
    assert "It says nothing here: it holds only for Gumbel noise" in words


def test_a_blank_sheet_in_a_workbook(cli, tmp_path):
    cli(*SHEET, "--items", 7, "-o", tmp_path / "sheet.xlsx")
    assert "7 items in 14 rankings" in cli("bounds", tmp_path / "sheet.xlsx").stdout


def test_names_from_a_file(cli, tmp_path):
    path = tmp_path / "names.csv"
    path.write_bytes('Name\r\nÉlan\r\n\r\n"Oak, red"\r\n Ash \r\n'.encode("utf-16"))
    sets = json.loads(cli(*SHEET, "--items", path, "--format", "json").stdout)["sets"]
    assert sorted(sets[0]) == ["Ash", "Oak, red", "Élan"]


def test_a_target_gives_a_budget_or_a_sheet(cli, tmp_path):
    target = ("design", "--items", 12, "--target-error", 0.3, "--format", "json")
    budget = json.loads(cli(*target, "--sizes", "2,4", "--plot", tmp_path / "cost.svg").stdout)
    sheet = cli(*target, "--size", 4)
    assert json.loads(sheet.stdout)["n_rankings"] == budget["sizes"][1]["n_rankings"]
    assert f"fewer than {budget['sizes'][1]['cramer_rao_limit']}" in sheet.stderr
    assert "<svg" in (tmp_path / "cost.svg").read_text()


@pytest.mark.parametrize("graph", ["random", "chain,barbell"])
def test_the_experiment_writes_a_table_and_a_picture(cli, tmp_path, graph):
    table, picture = tmp_path / "figure.csv", tmp_path / "figure.png"
    options = ("--graph", graph, "--items", 16, "--runs", 1, "-o", table, "--plot", picture)
    assert cli("experiment", *options).exit_code == 0
    assert pl.read_csv(table).columns[:4] == ["d", "k", "cramer_rao", "ml"]
    assert picture.read_bytes().startswith(b"\x89PNG")


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ((*SHEET, "--items", 100), "at least 50 rankings"),
        ((*SHEET, "--items", "missing.txt"), "no file missing.txt"),
        ((*SHEET, "--items", 7, "--costs", "1,2"), "--costs is for comparing sizes"),
        ((*SHEET, "--items", 7, "--layout", "long"), "--layout is for reading --given"),
        (("design", "--items", 7, "--target-error", 1, "--top", 2), "--top needs --size"),
        (("design", "--items", 7, "--n-rankings", 9), "--size"),
        (("design", "--items", 7, "--size", "three"), "whole numbers"),
        (("experiment", "--plot", "figure.bmp"), ".png"),
        (("bounds", "missing.csv"), "no file missing.csv"),
    ],
)
def test_bad_requests_exit_with_one_message(cli, arguments, words):
    result = cli(*arguments)
    assert result.exit_code == 2
    assert words in result.stderr
