"""Batches, columns of `obs` that rankings keep, and columns of `var` that predictions keep."""

# ruff: noqa: E402
import pickle

import numpy as np
import pandas as pd
import pytest

torch = pytest.importorskip("torch", reason="PyTorch comes with the cells extra")
anndata = pytest.importorskip("anndata", reason="AnnData comes with the cells extra")

import plackett as pk
from plackett.cells import VirtualCell, to_rankings
from plackett.cells.output import write_cells
from tests.cells.simulated import simulated_cells
from tests.cells.test_model import assert_finds_the_response
from tests.cells.test_refusals import refused


def neighbours_alike(points, labels):
    points, labels = torch.tensor(points), labels.to_numpy()
    nearest = torch.cdist(points, points).fill_diagonal_(np.inf).argmin(1)
    return (labels[nearest] == labels).mean()


def test_a_batch_leaves_the_embedding_and_the_cell_type_stays(cells):
    new, alike = simulated_cells(seed=1), {}
    for batch in (None, "treatment"):
        model = VirtualCell(cells, batch=batch, latent=4).train(steps=600, batch_size=64)
        alike[batch] = neighbours_alike(model.embed(new), new.obs["treatment"])
        assert neighbours_alike(model.embed(new), new.obs["kind"]) > 0.98
    assert alike[None] > 0.9 and alike["treatment"] < 0.7  # 0.5 is perfect mixing


def test_a_predicted_cell_changes_its_condition_and_keeps_its_batch(cells):
    model = VirtualCell(cells, "treatment", batch="kind", latent=4).train(steps=400, batch_size=64)
    assert_finds_the_response(model, cells)
    moved = model.predict(cells, "stim", source="ctrl")
    marks = {kind: moved[moved.obs["kind"] == kind].X[:, 10::4].mean() for kind in "BT"}
    assert marks["B"] > 3 * marks["T"]


def test_the_command_takes_a_batch(cells, cli, tmp_path):
    cells.write_h5ad(path := tmp_path / "cells.h5ad")
    result = cli("cells", "train", path, "--batch", "kind", "--steps", 5, "-o", tmp_path / "m")
    assert result.exit_code == 0
    expected = VirtualCell(cells, batch="kind").train(steps=5).embed(cells)
    np.testing.assert_array_equal(VirtualCell.load(tmp_path / "m").embed(path), expected)


def test_batches_that_cannot_be_used(cells):
    model = VirtualCell(cells, batch="kind").train(steps=1)
    cells.obs["sample"] = cells.obs["kind"] + cells.obs["treatment"]
    cells.obs["barcode"] = cells.obs_names
    with refused('--batch "sample" cannot be told from --condition "treatment"'):
        VirtualCell(cells, "treatment", batch="sample")
    with refused('--batch "barcode" has 400 values'):
        VirtualCell(cells, batch="barcode")
    with refused("batch is a int; expected the name of one column"):
        VirtualCell(cells, batch=128)
    cells.obs.loc["c0", "kind"] = "NK"
    with refused('"kind" holds NK, which the model never saw; expected B or T'):
        model.embed(cells)
    cells.obs.loc["c3", "kind"] = None
    with refused('"kind" is empty for cell "c3"; give every cell a batch'):
        model.embed(cells)
    del cells.obs["kind"]
    with refused('no column "kind" to give each cell\'s batch'):
        model.embed(cells)


@pytest.mark.parametrize("on_disk", [False, True])
def test_rankings_keep_columns_for_groups_and_clusters(on_disk, tmp_path):
    once = simulated_cells(60)[:, :8]
    cells = anndata.concat([once] * 4, index_unique="-")
    cells.obs["donor"] = np.tile(np.arange(60), 4)
    source = cells
    if on_disk:
        cells.write_h5ad(source := tmp_path / "cells.h5ad")
    rankings = pickle.loads(pickle.dumps(to_rankings(source, obs=["donor", "treatment"])))
    # Four copies of a donor's cell say no more than one.
    expected = pk.fit(to_rankings(once, obs="kind"), errors="robust").table()["se"]
    np.testing.assert_allclose(pk.fit(rankings, cluster="donor").table()["se"], expected, rtol=1e-5)
    treated = pk.fit(to_rankings(cells[cells.obs["treatment"] == "stim"]))
    np.testing.assert_allclose(
        pk.fit_by(rankings, "treatment").fits["stim"].scores, treated.scores, 1e-6
    )


def test_columns_that_cannot_be_kept(cells):
    with refused('obs has no column "donor" to keep; it has kind and treatment'):
        to_rankings(cells, obs=["donor"])
    with refused("expected names of columns of obs"):
        to_rankings(cells, obs=[1])
    cells.obs.loc["c3", "kind"] = None
    with refused('cell "c3": "kind" has no value'):
        pk.fit(to_rankings(cells, obs="kind"), cluster="kind")


@pytest.fixture
def annotated(cells):
    cells.var["symbol"] = cells.var_names.str.upper()
    cells.var["length"], cells.var["coding"] = np.arange(60), np.arange(60) % 2 == 0
    return cells


@pytest.mark.parametrize("way", ["memory", "path", "lazy", "raw"])
def test_predictions_keep_var_in_the_models_order(model, annotated, way, tmp_path):
    source = annotated[:, ::-1].copy()
    if way == "raw":
        source.raw = source.copy()
        source = source[:, :5]
    elif way != "memory":
        source.write_h5ad(source := tmp_path / "cells.h5ad")
        source = anndata.experimental.read_lazy(source) if way == "lazy" else source
    for verb in (model.predict, model.sample):
        found = verb(source, layer="raw" if way == "raw" else None).var
        assert list(found.index) == list(model.genes) and found.to_dict() == annotated.var.to_dict()


def test_a_missing_gene_has_empty_var_that_can_be_written(model, annotated, tmp_path):
    write_cells(model.predict(annotated[:, 2:], missing_genes="zero"), tmp_path / "out.h5ad")
    var = anndata.read_h5ad(tmp_path / "out.h5ad").var
    assert pd.isna(var[:2]).all(axis=None) and var[2:].to_dict() == annotated.var[2:].to_dict()
