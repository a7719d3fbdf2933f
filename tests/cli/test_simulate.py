import io

import polars as pl
import pytest

import plackett as pk


@pytest.mark.parametrize(
    ("name", "model", "extra"),
    [
        ("races.csv", "luce", ["--top", 2]),
        ("races.json", "geometric", ["--level", -1, "--top", 3]),
        ("races.toi", "geometric-reverse", []),
        ("races.parquet", "davidson", ["--log-tie", "2=-1,3=-1"]),
    ],
)
def test_the_file_reads_back_and_gives_the_true_scores(cli, tmp_path, name, model, extra):
    path, truth = tmp_path / name, tmp_path / "truth.csv"
    sizes = ["--items", 6, "--spread", 2, "--size", 5, "--n-rankings", 3000]
    result = cli("simulate", *sizes, "--model", model, *extra, "--truth", truth, "-o", path)
    assert (result.exit_code, result.stdout) == (0, "")
    fit = pk.fit(pk.read(path), model=model)
    expected = {str(item): score for item, score in pl.read_csv(truth).rows()}
    assert dict(zip(fit.items, fit.scores, strict=True)) == pytest.approx(expected, abs=0.15)


def test_standard_output_is_csv_and_the_seed_fixes_it(cli):
    first, again, other = (cli("simulate", "--items", 5, "--seed", s).stdout for s in (0, 0, 1))
    assert first == again != other
    assert len(pk.read(io.StringIO(first))) == 100


def test_scores_from_a_table_and_sets_from_a_sheet(cli, tmp_path):
    design = pk.design(["Ash", "007", "Oak, red"], size=2, n_rankings=6)
    design.table().write_csv(tmp_path / "sheet.csv")
    (tmp_path / "scores.csv").write_text("Item;Score\nAsh;-50,5\n007;0\nOak, red;50\nunused;\n")
    result = cli("simulate", tmp_path / "scores.csv", "--sets", tmp_path / "sheet.csv")
    frame = pk.read(io.StringIO(result.stdout)).to_frame().drop_nulls("rank")
    assert frame.sort("ranking", "slot")["item"].to_list() == design.table()["item"].to_list()
    assert frame.filter(item="Ash")["rank"].unique().to_list() == [2]
    assert frame.filter(item="Oak, red")["rank"].unique().to_list() == [1]


def test_a_sorted_sheet_keeps_its_slots_and_weights(cli):
    sheet = "ranking,slot,item,rank,weight\n1,2,a,,3\n1,1,b,,3\n"
    frame = pl.read_csv(io.StringIO(cli("simulate", "--sets", "-", input=sheet).stdout))
    assert sorted(frame["item", "slot"].rows()) == [("a", 2)] * 3 + [("b", 1)] * 3


def test_sets_are_read_with_the_input_options(cli):
    options = ("--sets", "-", "--ranking", "x", "--item", "y", "--rank", "z")
    result = cli("simulate", *options, input="x,y,z\n1,a,1\n1,b,2\n")
    assert pk.read(io.StringIO(result.stdout)).items == ("a", "b")


def test_a_saved_fit_brings_its_model(cli, tmp_path):
    data = pk.Rankings.from_orderings([[1, 2], [2, 1], [{1, 2}]], weights=[1, 1, 8])
    pk.fit(data).save(tmp_path / "fit.plackett")
    pk.write(data, tmp_path / "votes.csv")
    for sets, count in ((["--n-rankings", 500], 500), (["--sets", tmp_path / "votes.csv"], 10)):
        result = cli("simulate", tmp_path / "fit.plackett", *sets)
        ranks = pl.read_csv(io.StringIO(result.stdout))["rank"]
        assert "davidson" in result.stderr
        assert len(ranks) == 2 * count
        assert (ranks == 2).sum() < count / 2


@pytest.mark.parametrize(
    ("arguments", "scores", "message"),
    [
        ([], None, "--items"),
        (["--items", 3, "--size", 4], None, "--size"),
        (["--items", 3, "--n-rankings", 10**8], None, "limit"),
        (["--items", 3, "--sets", "sheet.csv"], None, "leave out one"),
        (["--items", 3, "--spread", "nan"], None, "--spread"),
        (["--items", 3, "--model", "davidson", "--log-tie", "2"], None, "2=-0.5"),
        (["--items", 3, "--layout", "long"], None, "--layout is for reading --sets"),
        (["--items", 3, "--truth", "-"], None, "one place"),
        (["missing.plackett"], None, "missing.plackett"),
        (["-", "--spread", 2], "item,score\na,1\nb,2\n", "leave out one"),
        (["-"], "item,score\na,1\na,2\n", "line 3"),
        (["-"], "item,score\na,1\nb,high\n", "line 3"),
        (["-"], "item,score\na,1100\nb,900\n", "Elo"),
        (["-"], "item,height\na,1\nb,2\n", "no column of scores"),
    ],
)
def test_refusals(cli, arguments, scores, message):
    result = cli("simulate", *arguments, input=scores)
    assert result.exit_code == 2
    assert message in result.stderr
