# ruff: noqa: E402
import json
import zipfile
from pathlib import Path

import numpy as np
import pytest

torch = pytest.importorskip("torch", reason="PyTorch comes with the cells extra")
anndata = pytest.importorskip("anndata", reason="AnnData comes with the cells extra")

from plackett import PlackettError, PlackettWarning
from plackett.cells import VirtualCell
from plackett.cells.saved import KIND
from plackett.support.archive import open_archive, write_archive

SAVED = Path(__file__).parents[1] / "saved"


@pytest.mark.parametrize("name", ["cells-1", "cells-1-conditions", "cells-2", "cells-2-control"])
def test_a_saved_model_opens_and_gives_its_stored_results(name, tmp_path):
    """Trained on simulated counts. Every later release must pass this with the same files."""
    stored = json.loads((SAVED / f"{name}.json").read_text())
    cells = anndata.AnnData(np.array(stored["counts"]))
    cells.var_names, cells.obs["treatment"] = stored["genes"], stored["treatment"]
    cells.obs["donor"] = stored.get("donor")
    VirtualCell.load(SAVED / f"{name}.model").save(tmp_path / "again")
    for model in map(VirtualCell.load, (SAVED / f"{name}.model", tmp_path / "again")):
        np.testing.assert_allclose(model.embed(cells), stored["embedding"], atol=1e-4)
        to = "stim" if model.conditions else None
        np.testing.assert_allclose(model.predict(cells, to).X, stored[to or "own"], 1e-3, 1e-4)


def test_a_model_with_no_factors_warns_and_deals_the_cells_own_values():
    stored = json.loads((SAVED / "cells-1.json").read_text())
    cells = anndata.AnnData(np.array(stored["counts"]))
    cells.var_names, cells.obs["treatment"] = stored["genes"], stored["treatment"]
    with pytest.warns(PlackettWarning, match="overstates most genes"):
        drawn = VirtualCell.load(SAVED / "cells-1.model").sample(cells)
    np.testing.assert_array_equal(np.sort(drawn.X.toarray()), np.sort(cells.X))


def test_a_saved_model_is_json_and_arrays_and_does_the_same(model, cells, tmp_path):
    model.save(path := tmp_path / "cells.model")
    with zipfile.ZipFile(path) as archive:
        assert {Path(name).suffix for name in archive.namelist()} == {".json", ".npy"}
    loaded = VirtualCell.load(path)
    assert (loaded.genes, loaded.notes, repr(loaded)) == (model.genes, model.notes, repr(model))
    assert loaded.history.equals(model.history)
    np.testing.assert_array_equal(loaded.embed(cells), model.embed(cells))
    np.testing.assert_array_equal(loaded.predict(cells, "stim").X, model.predict(cells, "stim").X)
    with pytest.raises(PlackettError, match="no training cells"):
        loaded.train()


@pytest.mark.parametrize(
    ("version", "spoil", "message"),
    [
        (3, lambda document, arrays: None, "upgrade plackett"),
        (1, lambda document, arrays: arrays.pop("centres"), "damaged"),
        (1, lambda document, arrays: arrays["centres"].fill(np.nan), "damaged"),
        (1, lambda document, arrays: document["genes"].pop(), "damaged"),
        (1, lambda document, arrays: document["shape"].update(latent=10**9), "damaged"),
        (2, lambda document, arrays: arrays.pop("factors"), "damaged"),
        (2, lambda document, arrays: arrays["factors"].fill(0), "damaged"),
        (2, lambda document, arrays: document["batches"].pop(), "damaged"),
        (2, lambda document, arrays: document.update(batch=None), "damaged"),
        (2, lambda document, arrays: document["shape"].update(embedded_share=0), "damaged"),
        (2, lambda document, arrays: document["shape"].update(has_factors=False), "damaged"),
    ],
)
def test_a_newer_or_damaged_model_is_refused(version, spoil, message, tmp_path):
    with open_archive(SAVED / f"cells-{min(version, 2)}.model", {KIND: 2}) as archive:
        spoil(archive.document, archive.arrays)
    write_archive(tmp_path / "m", KIND, version, archive.document, archive.arrays)
    with pytest.raises(PlackettError, match=message):
        VirtualCell.load(tmp_path / "m")
