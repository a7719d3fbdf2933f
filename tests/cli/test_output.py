import json
import subprocess
import sys

import openpyxl
import polars as pl
import pytest
from rich.cells import cell_len

import plackett as pk
from plackett.cli.output import check_output, emit_frame, print_notes
from plackett.cli.terminal import render

LABELS = ["=1+1", "[red]a[/red]\x1b[2J\x9b\u202e", "007", "<r>x</r>"]
FRAME = pl.DataFrame({"item": LABELS, "score": [-1.5, float("nan"), float("inf"), None]})


def test_a_table_fits_80_columns_and_keeps_long_names():
    names = ["A long name of several words " * 2 + "end", "日本語" * 12, "x" * 10_000]
    frame = pl.DataFrame({"item": names} | {column: [-1.5, 0.25, 10] for column in "abcdef"})
    text = render(frame, headline="word " * 40, width=80)
    assert max(map(cell_len, text.splitlines())) <= 80
    assert "end" in text
    assert text.count("語") == 12
    assert text.count("-1.500") == 6
    assert len(text.splitlines()) < 20


@pytest.mark.parametrize("width", [60, 80])
def test_a_name_is_never_broken_within_a_word(width):
    names = [
        "Christiaan Bezuidenhout",
        "claude-3-5-sonnet-20241022",
        "Łódź Widzew Reserves 日本",
        "a",
    ]
    numbers = {column: [-1.5, 0.25, 10, 2] for column in "abcde"}
    frame = pl.DataFrame({"rank": [1, 2, 3, 4], "item": names} | numbers | {"held": [True] * 4})
    lines = render(frame, width=width).splitlines()
    assert max(map(cell_len, lines)) <= width
    assert set(" ".join(names).split()) <= set(" ".join(lines).split())
    assert len({cell_len(line) for line in lines if line.endswith("yes")}) == 1


def test_control_characters_and_markup_do_nothing_in_a_terminal(capsys):
    emit_frame(FRAME, None, None)
    print_notes([pk.Note("code", LABELS[1], warning=True)])
    for text in capsys.readouterr():
        assert r"[red]a[/red]\x1b[2J\x9b\u202e" in text


def test_json_keeps_labels_and_has_no_nan(capsys):
    emit_frame(FRAME, None, "json")
    text = capsys.readouterr().out
    assert not set(text) & set("\x1b\x9b\u202e")
    assert [row["item"] for row in json.loads(text)] == LABELS
    assert [row["score"] for row in json.loads(text)] == [-1.5, None, None, None]


def test_csv_guards_formulas_but_not_numbers(capsys):
    emit_frame(FRAME, None, "csv")
    assert capsys.readouterr().out.splitlines()[1] == "'=1+1,-1.5"


def test_xlsx_keeps_text_as_text_and_numbers_as_numbers(tmp_path):
    emit_frame(FRAME, str(tmp_path / "out.xlsx"), None)
    sheet = openpyxl.load_workbook(tmp_path / "out.xlsx").active
    cells = [(sheet[at].value, sheet[at].data_type) for at in ("A2", "B2", "A4", "A5")]
    assert cells == [("=1+1", "s"), (-1.5, "n"), ("007", "s"), ("<r>x</r>", "s")]


def test_parquet_is_the_frame(tmp_path):
    emit_frame(FRAME, str(tmp_path / "out.parquet"), None)
    assert pl.read_parquet(tmp_path / "out.parquet").equals(FRAME)


@pytest.mark.parametrize(
    ("name", "form", "words"),
    [
        ("out.csv", "json", "contradicts"),
        ("out.xlsx", "csv", "contradicts"),
        ("out.html", None, "ends in .csv"),
        ("missing/out.csv", None, "does not exist"),
    ],
)
def test_a_destination_is_refused_before_the_work(tmp_path, name, form, words):
    with pytest.raises(pk.PlackettError, match=words):
        check_output(str(tmp_path / name), form)


def test_a_failed_write_leaves_the_old_file(tmp_path):
    path = tmp_path / "out.xlsx"
    path.write_text("old")
    with pytest.raises(pk.PlackettError, match="past the limit"):
        emit_frame(pl.DataFrame({"item": ["x" * 40_000]}), str(path), None)
    assert [file.read_text() for file in tmp_path.iterdir()] == ["old"]


def test_a_closed_pipe_is_quiet():
    code = "from plackett.cli.output import print_text; print_text('x' * 10**6)"
    pipe = subprocess.PIPE
    with subprocess.Popen([sys.executable, "-c", code], stdout=pipe, stderr=pipe) as process:
        process.stdout.close()
        assert (process.stderr.read(), process.wait()) == (b"", 0)
