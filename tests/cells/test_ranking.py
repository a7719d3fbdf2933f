# ruff: noqa: E402
import numpy as np
import pytest
from scipy.sparse import csr_matrix
from scipy.stats import rankdata, spearmanr

torch = pytest.importorskip("torch", reason="PyTorch comes with the cells extra")
anndata = pytest.importorskip("anndata", reason="AnnData comes with the cells extra")

import plackett as pk
from plackett.cells import matrix, to_rankings
from plackett.cells.levels import levels_of
from plackett.models.geometric.likelihood import Geometric
from plackett.nn import geometric_nll, luce_nll
from plackett.rankings.arrays import ABSENT, FIRST, OPENS, TIED
from tests.cells.simulated import log_normalised

EDGES = np.array([[0, 3, 0, 1], [0, 0, 0, 0], [2, 1, 2, 9], [5, 0, 1, 1], [0, 0, 7, 0.0]])


def listed(rankings):
    arrays = rankings._arrays
    return [x.tolist() for x in (arrays.sizes, arrays.entries, arrays.marks, arrays.unlisted)]


def test_zeros_are_implicit_only_where_two_or_more_precede_a_gene():
    rankings = to_rankings(anndata.AnnData(EDGES))
    o, t = OPENS, TIED
    assert listed(rankings) == [
        [2, 4, 4, 4, 1],
        [3, 1, 0, 1, 2, 3, 1, 0, 2, 3, 1, 2, 3, 0, 2],
        [o, o, o, t, t, t, o, o, t, o, o, o, t, o, o],
        [FIRST, ABSENT, ABSENT, ABSENT, FIRST],
    ]
    assert "high score therefore means low expression" in rankings.notes[0].message


def test_stored_zeros_are_zeros_and_the_input_is_untouched():
    stored = csr_matrix((EDGES.ravel(), np.tile(np.arange(4), 5), np.arange(0, 21, 4)))
    assert listed(to_rankings(anndata.AnnData(stored))) == listed(
        to_rankings(anndata.AnnData(EDGES))
    )
    assert stored.nnz == 20


def test_normalising_changes_no_ranking(cells):
    assert listed(to_rankings(log_normalised(cells))) == listed(to_rankings(cells))


@pytest.mark.parametrize("scale", [1, 0.37, 1000])
def test_levels_are_dense_ranks(scale):
    values = np.vstack([EDGES, np.random.default_rng(0).poisson(1, (50, 4))]) * scale
    chunk = csr_matrix(values)
    chunk.data = levels_of(chunk)
    np.testing.assert_array_equal(chunk.toarray(), rankdata(values, "dense", axis=1) - 1)


@pytest.mark.parametrize("form", ["csr", "csc", "dense"])
@pytest.mark.parametrize("way", ["memory", "backed", "path", "zarr", "lazy", "lazy zarr"])
def test_every_way_to_hold_the_matrix_gives_the_same(cells, form, way, tmp_path, monkeypatch):
    expected = listed(to_rankings(cells))
    monkeypatch.setattr(matrix, "_CHUNK_AREA", 9000)
    cells.X = cells.X.toarray() if form == "dense" else cells.X.asformat(form)
    cells.layers["counts"], cells.raw = cells.X.copy(), cells.copy()
    if "zarr" in way:
        cells.write_zarr(source := tmp_path / "cells.zarr")
    else:
        cells.write_h5ad(source := tmp_path / "cells.h5ad", compression="gzip")
    if "lazy" in way:
        source = anndata.experimental.read_lazy(source)
    elif way in ("memory", "backed"):
        source = anndata.read_h5ad(source, "r") if way == "backed" else cells
    for layer in (None, "counts", "raw"):
        assert listed(to_rankings(source, layer=layer)) == expected
    codes = [note.code for note in to_rankings(source).notes]
    assert ("read-whole" in codes) == (form == "csc" and way != "memory")


def test_chunks_may_straddle_the_blocks_of_a_dask_array(cells, monkeypatch):
    expected = listed(to_rankings(cells))
    monkeypatch.setattr(matrix, "_CHUNK_AREA", 30 * cells.n_vars)
    cells.X = pytest.importorskip("dask.array").from_array(cells.X.toarray(), (70, 25))
    assert listed(to_rankings(cells)) == expected


def test_the_model_takes_zarr_and_lazy_cells(cells, model, cli, tmp_path):
    cells.write_zarr(path := tmp_path / "cells.zarr")
    some = (cells.obs["kind"] == "T").to_numpy()
    for given, plain in ((path, cells), (anndata.experimental.read_lazy(path)[some], cells[some])):
        found, expected = (model.predict(x, "stim", source="ctrl") for x in (given, plain))
        np.testing.assert_array_equal(found.X, expected.X)
        assert found.obs.to_dict() == expected.obs.to_dict()
    model.save(tmp_path / "model")
    assert not cli("cells", "embed", tmp_path / "model", path, "-o", tmp_path / "o.h5ad").exit_code
    embedded = anndata.read_h5ad(tmp_path / "o.h5ad")
    np.testing.assert_array_equal(embedded.obsm["X_plackett"], model.embed(cells))
    with pytest.raises(pk.PlackettError, match=r"expected an \.h5ad file or a \.zarr folder"):
        to_rankings(tmp_path)


def test_a_backed_view_gives_its_own_cells(cells, tmp_path):
    cells.write_h5ad(tmp_path / "cells.h5ad")
    backed, rows = anndata.read_h5ad(tmp_path / "cells.h5ad", "r"), cells.obs["kind"] == "T"
    assert listed(to_rankings(backed[rows])) == listed(to_rankings(cells[rows]))


def test_a_backed_object_whose_file_was_closed(cells, tmp_path):
    cells.write_h5ad(tmp_path / "cells.h5ad")
    backed = anndata.read_h5ad(tmp_path / "cells.h5ad", "r")
    backed.file.close()
    assert listed(to_rankings(backed)) == listed(to_rankings(cells))


@pytest.mark.parametrize("on_disk", [False, True])
def test_a_layer_named_x_or_raw_is_read_only_when_named(on_disk, tmp_path):
    main, other = (listed(to_rankings(anndata.AnnData(x))) for x in (EDGES, EDGES[::-1]))
    cells = anndata.AnnData(EDGES, layers={"X": EDGES[::-1], "raw": EDGES[::-1]})
    cells.raw = cells.copy()
    if on_disk:
        cells.write_h5ad(cells := tmp_path / "cells.h5ad")
    assert listed(to_rankings(cells)) == main
    for layer in ("X", "raw"):
        with pytest.warns(pk.PlackettWarning, match=f"both .{layer} and a layer"):
            assert listed(to_rankings(cells, layer=layer)) == other


def test_a_set_of_genes_has_a_fixed_order(cells):
    assert to_rankings(cells, genes=set(cells.var_names)).items == tuple(sorted(cells.var_names))


def test_genes_are_taken_by_name(cells):
    rankings = to_rankings(cells, genes=["g9", "g2", "g40"])
    assert rankings.items == ("g9", "g2", "g40")
    assert listed(rankings) == listed(to_rankings(cells[:, [9, 2, 40]]))


def assert_the_loss_is_the_likelihood(cells):
    eta = np.random.default_rng(0).normal(0, 2, cells.n_vars)
    core = Geometric(to_rankings(cells)._arrays).by_ranking(eta).log_probabilities
    loss = geometric_nll(torch.tensor(eta).expand(cells.shape), cells.X)
    np.testing.assert_allclose(-loss.numpy(), core, rtol=0, atol=1e-7)


def test_the_loss_is_the_core_likelihood(cells):
    assert_the_loss_is_the_likelihood(cells)
    assert_the_loss_is_the_likelihood(anndata.AnnData(EDGES))


@pytest.mark.parametrize("name", ["pbmc", "kang", "vcc"])
def test_the_loss_is_the_core_likelihood_on_real_cells(shared, name):
    cells = anndata.read_h5ad(shared / "data" / "cells" / f"{name}.h5ad", "r")
    assert_the_loss_is_the_likelihood(cells[:40].to_memory())


def test_the_listwise_loss_is_the_core_likelihood():
    orderings = np.random.default_rng(0).random((30, 5)).argsort(1)
    fit = pk.fit(pk.Rankings.from_orderings(orderings))
    loss = luce_nll(torch.tensor(fit.scores).expand(30, 5), orderings.argsort(1))
    assert -loss.sum().item() == pytest.approx(fit.log_likelihood, abs=1e-7)


def test_a_fit_of_cells_gives_high_scores_to_low_expression(cells):
    fit = pk.fit(to_rankings(cells))
    assert fit.converged and fit.items == tuple(cells.var_names)
    assert spearmanr(fit.scores, cells.X.toarray().mean(0)).statistic < -0.95
    assert "lowest-count-first" in [note.code for note in fit.notes]
    assert fit.table()["se"].is_finite().all()
