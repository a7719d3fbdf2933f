# ruff: noqa: E402
import errno
import io
import re
import tempfile

import numpy as np
import pytest

torch = pytest.importorskip("torch", reason="PyTorch comes with the cells extra")
anndata = pytest.importorskip("anndata", reason="AnnData comes with the cells extra")

from plackett import PlackettError
from plackett.cells import VirtualCell, to_rankings
from plackett.support import progress
from tests.cells.simulated import log_normalised, with_values


def refused(message):
    return pytest.raises(PlackettError, match=re.escape(message))


@pytest.mark.parametrize("value", [-0.5, np.nan, np.inf])
@pytest.mark.parametrize("on_disk", [False, True])
def test_a_bad_value_is_named_with_its_cell_and_gene(model, cells, value, on_disk, tmp_path):
    counts = cells.X.toarray()
    counts[7, 3] = value
    cells = with_values(cells, counts)[:, ::-1].copy()
    if on_disk:
        cells.write_h5ad(cells := tmp_path / "cells.h5ad")
    for use in (VirtualCell, to_rankings, model.embed, model.predict):
        with refused(f'gene "g3" of cell "c7" is {value:g}; expected a finite number'):
            use(cells)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"condition": "dose"}, 'no column "dose" to give each cell\'s condition; it has kind and'),
        ({"layer": "counts"}, 'has no layer "counts"; give --layer X'),
        ({"genes": 1}, '--genes is "1"'),
        ({"genes": "g1"}, "expected a list of two names"),
        ({"genes": ["g1", "g1"]}, "genes repeats g1"),
        ({"genes": ["g1", "CD4"]}, "lacks 1 of the 2 genes needed (CD4)"),
        ({"genes": np.arange(60) < 20}, "give the names, as in adata.var_names[mask]"),
        ({"condition": np.zeros(400)}, "expected the name of one column of obs"),
        ({"latent": 0}, '--latent is "0"'),
        ({"loss": "poisson"}, "expected geometric or negative-binomial"),
    ],
)
def test_bad_options(cells, options, message):
    with refused(message):
        VirtualCell(cells, **options)


@pytest.mark.parametrize("option", [{"steps": 0}, {"seed": -1}, {"device": "abacus"}])
def test_bad_training_options(cells, option):
    with refused(f"--{next(iter(option))} is"):
        VirtualCell(cells).train(**option)


def test_unknown_conditions(model, cells):
    with refused('--to is "Stim", which the model never saw in "treatment"; expected ctrl or stim'):
        model.predict(cells, to="Stim")
    with refused('--source is "none"'):
        model.predict(cells, to="stim", source="none")
    with refused('has no cell whose "treatment" is other than "stim"'):
        model.changes(cells[cells.obs["treatment"] == "stim"], "stim")
    with refused("knows no conditions"):
        VirtualCell(cells).train(steps=1).predict(cells, to="stim")
    cells.obs.loc["c0", "treatment"] = "heat"
    with refused('"treatment" holds heat, which the model never saw'):
        model.embed(cells)
    assert len(model.predict(cells, "stim", source="ctrl")) == 199
    cells.obs.loc["c5", "treatment"] = None
    with refused('"treatment" is empty for cell "c5"'):
        model.embed(cells)


def test_missing_and_repeated_genes(model, cells):
    with refused("lacks 2 of the 60 genes needed (g0 and g1)"):
        model.embed(cells[:, 2:])
    cells.var_names = ["g1", *cells.var_names[1:]]
    with refused("more than one gene named g1"):
        model.embed(cells)
    cells.var_names = [f"ENSG{gene}" for gene in range(60)]
    with refused('which here are like "ENSG0"'):
        model.embed(cells, missing_genes="zero")


def test_cells_that_cannot_be_trained_on(cells):
    with refused("has 5 cells; training needs 10"):
        VirtualCell(cells[:5])
    with refused("expected at least one cell"):
        VirtualCell(cells[:0])
    with refused("0 genes with a count above zero"):
        VirtualCell(with_values(cells, np.zeros(cells.shape)))
    with refused("expected an AnnData"):
        VirtualCell(np.ones((20, 5)))
    cells.obs["barcode"] = cells.obs_names
    with refused("has 400 values for 400 cells"):
        VirtualCell(cells, "barcode")


def test_the_control_refuses_normalised_values_and_frees_the_progress_bar(cells):
    with refused("the negative binomial needs raw counts") as kept:
        VirtualCell(log_normalised(cells), loss="negative-binomial").train()
    assert kept.traceback and not progress._reporting.locked()


def test_an_untrained_model(cells):
    with refused("call train() first"):
        VirtualCell(cells).embed(cells)


def test_a_model_is_not_saved_over_cells(model, tmp_path):
    (path := tmp_path / "cells.h5ad").write_text("cells")
    with refused("a model is not an .h5ad file"):
        model.save(path)
    assert path.read_text() == "cells"


def test_a_full_disk_is_named(cells, monkeypatch):
    class Full(io.BytesIO):
        def write(self, data):
            raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(tempfile, "TemporaryFile", lambda: io.BufferedRandom(Full()))
    with refused("No space left on device; set TMPDIR"):
        VirtualCell(cells[:10], genes=5).train(steps=1)
