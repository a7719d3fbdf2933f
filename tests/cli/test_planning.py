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


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("names.csv", 'colour,Variety\nred,Ash\nblue,"Oak, red"\ngreen,White\n'),
        ("names.txt", "item\tcolour\nAsh\tred\nOak, red\tblue\nWhite\tgreen\n"),
        ("names.txt", "White\nOak, red\nAsh\n"),
        ("names.csv", 'White\n"Oak, red"\nAsh\n'),
        ("names.xlsx", None),
        (None, 'Ash, "Oak, red",White'),
    ],
)
def test_names_as_people_keep_them(cli, tmp_path, name, text):
    names, items = ["Ash", "Oak, red", "White"], tmp_path / name if name else text
    if text is None:
        pl.DataFrame({"Name": names, "height": [1, 2, 3]}).write_excel(items)
    elif name:
        items.write_text(text)
    sets = json.loads(cli(*SHEET, "--items", items, "--format", "json").stdout)["sets"]
    assert sorted(sets[0]) == names


def test_a_table_with_no_column_of_names_is_refused(cli, tmp_path):
    (tmp_path / "trees.csv").write_text("tree,colour\nAsh,red\nElm,blue\nOak,green\n")
    assert 'call that column "item"' in cli(*SHEET, "--items", tmp_path / "trees.csv").stderr


def test_a_design_saved_as_json_is_read_back(cli, tmp_path):
    cli(*SHEET, "--items", 7, "-o", tmp_path / "design.json")
    assert "spectral gap 7" in cli("bounds", tmp_path / "design.json").stdout
    drawn = cli("simulate", "--sets", "-", input=(tmp_path / "design.json").read_text())
    assert len(pk.read(io.StringIO(drawn.stdout))) == 14


@pytest.mark.parametrize(
    "line",
    [
        "bounds in.csv -o in.csv",
        "compare in.csv -o ./in.csv",
        "design --given in.csv --size 2 --n-rankings 3 -o in.csv",
        "design --items in.csv --size 2 --n-rankings 3 -o in.csv",
        "design --items 5 --target-error 1 --format csv -o a.svg --plot a.svg",
        "experiment --items 4 --format csv -o a.svg --plot a.svg",
        "simulate in.csv -o in.csv",
        "simulate in.csv --truth in.csv",
        "simulate --sets in.csv -o in.csv",
        "simulate --items 4 -o a.csv --truth a.csv",
    ],
)
def test_an_output_never_replaces_an_input_or_another_output(cli, tmp_path, monkeypatch, line):
    monkeypatch.chdir(tmp_path)
    text = "ranking,item,rank,score\n1,a,1,1\n1,b,2,0\n"
    (tmp_path / "in.csv").write_text(text)
    result = cli(*line.split())
    assert (result.exit_code, "named twice" in result.stderr) == (2, True)
    assert {path.name: path.read_text() for path in tmp_path.iterdir()} == {"in.csv": text}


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
        (("design", "--items", 7, "--size", "three"), "whole numbers"),
        (("experiment", "--plot", "figure.bmp"), ".png"),
        (("bounds", "missing.csv"), "no file missing.csv"),
    ],
)
def test_bad_requests_exit_with_one_message(cli, arguments, words):
    result = cli(*arguments)
    assert result.exit_code == 2
    assert words in result.stderr
