import gzip
import io
import json
import pickle

import numpy as np
import openpyxl
import pandas as pd
import polars as pl
import pytest

import plackett as pk
from plackett.io.formats import sources
from plackett.io.formats.opening import read_table
from tests.io.helpers import refusal, spelled, typed

COLUMNS = {"ranking": [1, 1, 2, 2], "item": ["007", "7", "NA", "7"], "rank": [2, 1, 1, 2]}
ROWS = pl.DataFrame(COLUMNS).to_dicts()
EXPECTED = ["7 > 007", "NA > 7"]


def workbook(**sheets):
    book = openpyxl.Workbook()
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        sheet.sheet_state = "hidden" if name == "hidden" else "visible"
        for row in rows:
            sheet.append(row)
    book.save(buffer := io.BytesIO())
    return buffer.getvalue()


@pytest.mark.parametrize(
    "text",
    [
        json.dumps(ROWS),
        json.dumps(ROWS, indent=2),
        json.dumps({"version": 1, "results": ROWS}),
        json.dumps(COLUMNS),
        "\n\n".join(map(json.dumps, ROWS)),
        "\n".join(json.dumps(row | {"extra": float("nan")}) for row in ROWS),
        *(pd.DataFrame(COLUMNS).to_json(orient=orient) for orient in ("columns", "split")),
    ],
)
def test_shapes_of_json(text):
    assert spelled(typed(text)) == EXPECTED


def test_json_faults_name_their_line():
    good = json.dumps(ROWS[0])
    assert "line 3: this is not valid JSON" in refusal(f"{good}\n\n{good[:-3]}\n")
    assert 'line 3: rank is "x"' in refusal(f'{good}\n\n{{"ranking":1,"item":"b","rank":"x"}}')


def test_a_sheet_is_found_and_its_cells_keep_their_places_and_digits():
    rows = [[], [None, "Title"], [None, "game", "item", "score"]]
    rows += [[None, 1, "007", 1e-12], [None, 1, 7, 2e-12], [None, 1, "x", 0]]
    content = workbook(hidden=[["a", "b"]] * 2, about=[["Read me"], ["Notes"]], results=rows)
    assert spelled(typed(content)) == ["7 > 007 > x"]
    assert spelled(typed(content, item=3, sheet="Results")) == ["7 > 007 > x"]
    assert 'row 7: score is "?"' in refusal(workbook(results=[*rows, [None, 1, "y", "?"]]))
    assert "--sheet" in refusal(workbook(one=rows, two=rows))
    assert '"results"' in refusal(content, sheet="nope")
    assert "is empty" in refusal(workbook())
    assert "not a workbook" in refusal(content[:200])


def test_a_design_sheet_reads_from_xlsx():
    rows = [["ranking", "slot", "item", "rank"], [1, 1, "a", 2], [1, 2, "b", 1], [1, 3, "c", None]]
    assert spelled(typed(workbook(design=rows))) == ["b > a"]


def test_a_stray_cell_far_away_is_refused_before_it_is_loaded():
    book = openpyxl.Workbook()
    book.active["A1"], book.active["XFD1000000"] = "a", "b"
    book.save(buffer := io.BytesIO())
    assert "XFD1000000" in refusal(buffer.getvalue())


def test_a_packed_file_is_refused_while_it_unpacks(monkeypatch):
    monkeypatch.setattr(sources, "FREELY_UNPACKED_BYTES", 2**20)
    assert "past the limit" in refusal(gzip.compress(b"a,b\n" * 2**21))
    assert "damaged gzip" in refusal(gzip.compress(b"winner,loser\na,b\n")[:-9])


@pytest.mark.parametrize("dtype", [object, "category", "string[python]", "string[pyarrow]"])
def test_pandas_text(dtype):
    frame = pd.DataFrame(COLUMNS).astype({"item": dtype})
    assert spelled(pk.read(frame)) == EXPECTED
    assert pk.read(frame[:2]).items == ("007", "7")
    frame.loc[2, "item"] = None
    with pytest.raises(pk.PlackettError, match=r"row 2 .*item is blank"):
        pk.read(frame)


def test_integers_stay_integers_in_frames_only():
    frame = pl.DataFrame({"winner": [10, 2], "loser": [2, 3]})
    for source in (frame, frame.lazy(), frame.to_pandas(), frame.cast(pl.Float64)):
        assert pk.read(source).items == (2, 3, 10)
    frame.write_parquet(buffer := io.BytesIO())
    assert typed(buffer.getvalue()).items == ("10", "2", "3")
    assert "damaged Parquet" in refusal(buffer.getvalue()[:-9])


def test_pandas_odds_and_ends():
    frame = pd.DataFrame(COLUMNS | {"rank": [2, "DNF", 1.0, np.nan], "odd": [{}, 1, "a", None]})
    data = pk.read(frame.set_index("ranking"), non_finishers="below")
    assert spelled(data) == ["007 > (7)", "NA > (7)"]
    assert spelled(pickle.loads(pickle.dumps(data))) == spelled(data)
    times = pd.DataFrame({"race": 1, "item": ["a", "b"], "time": pd.to_timedelta([3.5, 3.25], "s")})
    assert spelled(pk.read(times, score="time", lower_is_better=True)) == ["b > a"]
    scores = pd.DataFrame({"x": [0.5, 0.6], "y": [0.9, 0.1]}, index=["m", "n"])
    assert spelled(pk.read(scores, transpose=True)) == ["n > m", "m > n"]


def test_other_columns_do_not_follow_later_changes_to_the_frame():
    frame = pd.DataFrame({"winner": ["b", "a"], "loser": ["a", "b"], "judge": ["x", "y"]})
    data = pk.read(frame)
    frame.sort_values("winner", inplace=True)
    assert data._columns.values("judge", "--cluster").to_list() == ["x", "y"]


def test_sources_that_cannot_be_read(tmp_path):
    for source, words in (
        (tmp_path / "none.csv", "there is no file"),
        (tmp_path, "is a folder"),
        ([["a", "b"]], "from_orderings"),
        (pl.DataFrame(), "no rows"),
        (pl.DataFrame({"winner": [["a"]], "loser": ["b"]}), "lists or other objects"),
    ):
        with pytest.raises(pk.PlackettError, match=words):
            pk.read(source)


def test_standard_input(cli):
    run = cli("fit", "-", "--format", "json", input=gzip.compress(b"winner,loser\na,b\nb,a\n"))
    assert json.loads(run.stdout)["n_rankings"] == 2


def test_read_table_gives_trimmed_text_and_lines():
    table = read_table(io.BytesIO(b"Features\n\nitem;size\n'=a ;1,5\n\n'=b;\n"))
    assert table.frame.rows() == [("=a", "1,5"), ("=b", None)]
    assert table.locate(1) == "the stream, line 6"


def test_anndata_is_pointed_to_the_command_for_cells():
    assert "plackett cells" in refusal(b"\x89HDF\r\n\x1a\n")
