# ruff: noqa: E402
import inspect
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import polars as pl
import pytest

torch = pytest.importorskip("torch", reason="PyTorch comes with the cells extra")
anndata = pytest.importorskip("anndata", reason="AnnData comes with the cells extra")

from plackett.cells import VirtualCell
from plackett.cli.cells import train
from tests.cells.simulated import LOWERED, RAISED


@pytest.fixture(autouse=True)
def files(model, cells, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    model.save("saved.model")
    cells.uns["title"] = "kept"
    cells.write_h5ad("in.h5ad")
    shutil.copy("in.h5ad", "in.h5")
    shutil.copy("saved.model", "bare")
    Path("link").symlink_to("in.h5ad")
    Path("text.h5ad").write_text("gene,count")


def test_train_then_embed_from_a_layer(cli, cells):
    expected = VirtualCell(cells, "treatment", genes=30).train(steps=10, seed=3).embed(cells)
    cells.layers["counts"], cells.X = cells.X, -cells.X
    cells.write_h5ad("in.h5ad")
    options = "--condition treatment --layer counts --genes 30 --steps 10 --seed 3"
    result = cli("cells", "train", "in.h5ad", "-o", "new.model", *options.split())
    assert result.exit_code == 0 and "Warning: Training reached --steps 10" in result.stderr
    assert cli("cells", "embed", "new.model", "in.h5ad", "-o", "out.h5ad").exit_code == 0
    out = anndata.read_h5ad("out.h5ad")
    np.testing.assert_array_equal(out.obsm["X_plackett"], expected)
    assert out.uns["title"] == "kept" and (out.X != cells.X).nnz == 0


def test_embedding_in_place_twice_says_what_it_replaced(cli):
    runs = [cli("cells", "embed", "saved.model", "in.h5ad", "-o", "in.h5ad") for _ in range(2)]
    assert ["already had" in run.stderr for run in runs] == [False, True]
    assert anndata.read_h5ad("in.h5ad").obsm["X_plackett"].shape == (400, 4)


def test_predict_sample_and_changes(cli, model, cells):
    command = ["cells", "predict", "saved.model", "in.h5ad", "--to", "stim", "-o", "out.h5ad"]
    assert cli(*command, "--source", "ctrl", "--changes", "genes.csv").exit_code == 0
    expected = model.predict(cells, "stim", source="ctrl")
    np.testing.assert_array_equal(anndata.read_h5ad("out.h5ad").X, expected.X)
    assert set(pl.read_csv("genes.csv")["gene"][:5]) == {*RAISED, *LOWERED}
    assert cli(*command, "--sample", "--seed", 2).exit_code == 0
    assert (anndata.read_h5ad("out.h5ad").X != model.sample(cells, "stim", seed=2).X).nnz == 0


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("train none.h5ad -o m", "there is no such file"),
        ("train text.h5ad -o m", "expected an .h5ad file"),
        ("train in.h5ad -o in.h5ad", "a model is not an .h5ad file"),
        ("train in.h5ad -o nowhere/m", "does not exist"),
        ("train in.h5ad -o m --condition dose", 'no column "dose"'),
        ("embed in.h5ad saved.model -o out.h5ad", "is not a saved cell model"),
        ("embed saved.model in.h5ad -o out.csv", "ends in .h5ad"),
        ("predict saved.model in.h5ad --to heat -o out.h5ad", "expected ctrl or stim"),
        ("predict saved.model in.h5ad --to stim -o ./in.h5ad", "named twice"),
        ("train in.h5 -o in.h5 --steps 1", "named twice"),
        ("train in.h5ad -o link --steps 1", "named twice"),
        ("train in.h5ad -o - --steps 1", "name a file"),
        ("predict bare in.h5ad --to stim -o out.h5ad --changes bare", "named twice"),
        ("predict bare in.h5ad --to stim -o out.h5ad --changes link", "named twice"),
    ],
)
def test_bad_input_exits_2_and_writes_nothing(cli, line, message):
    before = {path: path.read_bytes() for path in Path().iterdir()}
    result = cli("cells", *line.split())
    assert result.exit_code == 2 and message in result.stderr
    assert {path: path.read_bytes() for path in Path().iterdir()} == before


def test_the_command_has_the_defaults_of_the_class():
    python = (
        inspect.signature(VirtualCell).parameters | inspect.signature(VirtualCell.train).parameters
    )
    shown = {option.name: option.default for option in train.params[2:] if option.show_default}
    assert len(shown) == 7 and shown == {name: python[name].default for name in shown}


@pytest.mark.parametrize(
    ("absent", "code"),
    [
        ("torch", "import plackett.nn"),
        ("anndata", "from plackett.cli.main import main; main('cells train in.h5ad -o m'.split())"),
    ],
)
def test_a_missing_extra_says_what_to_install(absent, code):
    script = f"import sys; sys.modules[{absent!r}] = None; {code}"
    result = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert f"this needs {absent}, which comes with the cells extra" in result.stderr
