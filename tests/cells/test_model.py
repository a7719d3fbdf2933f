# ruff: noqa: E402
import numpy as np
import pytest
from scipy.sparse import csr_matrix
from scipy.stats import binom

torch = pytest.importorskip("torch", reason="PyTorch comes with the cells extra")
anndata = pytest.importorskip("anndata", reason="AnnData comes with the cells extra")

from plackett import PlackettWarning
from plackett.cells import VirtualCell, matrix, prediction, training
from plackett.cells.correction import corrected_draw
from plackett.cells.dealing import dealt_on_average, dealt_once
from plackett.cells.negative_binomial import negative_binomial_nll
from plackett.cells.thinning import mean_log1p
from plackett.nn import geometric_nll
from tests.cells.simulated import LOWERED, RAISED, log_normalised, simulated_cells, with_values
from tests.nn.devices import DEVICES, deterministic


def briefly(cells, seed=0, **options):
    return VirtualCell(cells, "treatment", **options).train(steps=20, batch_size=32, seed=seed)


def test_the_embedding_of_new_cells_separates_their_types(model):
    cells = simulated_cells(seed=1)
    points, kinds = torch.tensor(model.embed(cells)), cells.obs["kind"].to_numpy()
    nearest = torch.cdist(points, points).fill_diagonal_(np.inf).argmin(1)
    assert points.shape == (400, 4)
    assert (kinds[nearest] == kinds).mean() > 0.98


def assert_finds_the_response(model, cells):
    table = model.changes(cells, "stim")
    signs = dict(zip(table["gene"][:5], np.sign(table["log2_change"][:5]), strict=True))
    assert signs == dict.fromkeys(RAISED, 1) | dict.fromkeys(LOWERED, -1)


def test_the_genes_that_change_come_first(model, cells):
    assert_finds_the_response(model, cells)
    assert model.changes(cells, "ctrl", source="ctrl")["log2_change"].abs().max() == 0


@pytest.mark.parametrize("verb", ["predict", "sample"])
def test_controls_are_moved_to_the_treated_cells(model, cells, verb):
    controls, treated = (cells[cells.obs["treatment"] == x] for x in ("ctrl", "stim"))
    moved = getattr(model, verb)(cells, to="stim", source="ctrl")
    assert list(moved.obs_names) == list(controls.obs_names)
    assert set(moved.obs["treatment"]) == {"stim"} and set(moved.obs["plackett_source"]) == {"ctrl"}
    assert set(cells.obs["treatment"]) == {"ctrl", "stim"}
    np.testing.assert_allclose(np.ravel(moved.X.sum(1)), np.ravel(controls.X.sum(1)), rtol=1e-4)
    before, after, true = (np.ravel(x.X.mean(0))[:5] for x in (controls, moved, treated))
    assert np.abs(after - true).sum() < 0.3 * np.abs(before - true).sum()


def test_a_sample_has_whole_counts_and_the_cells_own_total(model, cells):
    first, again, other = (model.sample(cells, seed=seed).X.toarray() for seed in (0, 0, 1))
    assert (first % 1 == 0).all() and (first >= 0).all()
    np.testing.assert_array_equal(first.sum(1), cells.X.toarray().sum(1))
    assert (first == again).all() and (first != other).any()
    logged = log_normalised(cells)
    np.testing.assert_allclose(model.sample(logged).X.sum(1), logged.X.sum(1), rtol=1e-6)


@pytest.mark.parametrize("verb", ["predict", "sample"])
def test_new_cells_get_their_own_levels_back(model, verb):
    cells = simulated_cells(8000, seed=1)
    errors = np.ravel(getattr(model, verb)(cells).X.sum(0) / cells.X.sum(0)) - 1
    # The factors come from 360 cells, in which a typical gene's mean is uncertain by 4%.
    assert abs(np.median(errors)) < 0.02 and np.abs(errors).mean() < 0.05


def test_real_cells_get_their_own_levels_back(shared):
    cells = anndata.read_h5ad(shared / "data" / "cells" / "kang.h5ad")
    model = VirtualCell(cells[::2], "condition", genes=400).train(steps=200, batch_size=64)
    held_out = cells[1::2, list(model.genes)]
    dealt = prediction._uncorrected(model._training.network, minibatch(model, held_out), None)
    for values, low, high in ((model.predict(held_out).X, 0.98, 1.02), (dealt.numpy(), 1.1, 2)):
        assert low < np.median(values.sum(0) / np.ravel(held_out.X.sum(0))) < high


def minibatch(model, cells):
    with model._reading(cells, None, "error") as (_, selection):
        (only,) = selection.minibatches
    return only


def test_rounding_a_corrected_draw_keeps_its_means():
    values, factors = torch.tensor([[0, 1, 1, 3, 20.0]]), torch.tensor([2, 0.7, 1.2, 0.8, 1.1])
    draws = corrected_draw(values.expand(20_000, -1), factors, np.random.default_rng(0))
    exact = values * factors * 25 / 26.3
    assert (draws.sum(1) == 25).all() and (draws - exact).abs().max() < 1
    np.testing.assert_allclose(draws.mean(0), exact[0], atol=0.015)


def test_the_mean_over_thinnings_is_the_binomial_sum():
    levels, scales = torch.tensor([[0, 1, 2, 7, 900.0]]).expand(3, -1), [0.01, 3, 2000]
    found, kept = mean_log1p(levels, torch.tensor(scales)[:, None], 0.3), np.arange(901)
    chances = binom.pmf(kept, levels[0, :, None].numpy(), 0.3)
    # The largest scale is that of a nearly empty cell, where the integral is cut a little short.
    np.testing.assert_allclose(
        found[:2], np.log1p(np.outer(scales[:2], kept)) @ chances.T, atol=1e-3
    )
    np.testing.assert_allclose(found[2, :2], chances[:2] @ np.log1p(scales[2] * kept), atol=1e-3)


def test_dealing_draws_the_order_from_the_model():
    logits = torch.tensor([[0.5, -1.0]]).expand(40_000, 2)
    dealt = dealt_once(logits, torch.tensor([[1.0, 0]]).expand(40_000, 2), torch.Generator())
    rates = torch.nn.functional.softplus(logits[0])
    # The first gene is lower when it wins outright, or ties and wins the replay.
    outright, tied = geometric_nll(logits[:2], [[0, 1], [0, 0]]).neg().exp()
    share = dealt[:, 1].mean().item()
    assert outright < share < outright + tied
    assert share == pytest.approx((rates[0] / rates.sum()).item(), abs=0.01)


def test_the_expected_values_are_the_mean_of_many_deals():
    random = np.random.default_rng(0)
    logits = torch.tensor(random.normal(0, 1.5, (1, 500)), dtype=torch.float32)
    values = torch.tensor(random.poisson(np.exp(-logits.numpy())), dtype=torch.float32)
    deals = dealt_once(logits.expand(4000, -1), values.expand(4000, -1), torch.Generator())
    # The mean of 4,000 deals is itself uncertain by about 2%, or 0.01 for a rare gene.
    np.testing.assert_allclose(dealt_on_average(logits, values)[0], deals.mean(0), 0.1, 0.03)


def test_normalised_values_give_the_same_model(cells):
    normalised = log_normalised(cells)
    raw, other = briefly(cells, genes=30), briefly(normalised, genes=30)
    assert raw.genes == other.genes
    np.testing.assert_array_equal(raw.embed(cells), other.embed(normalised))


def test_a_file_in_small_chunks_gives_the_same_model(cells, tmp_path, monkeypatch):
    expected = briefly(cells).embed(cells)
    cells.write_h5ad(tmp_path / "cells.h5ad")
    monkeypatch.setattr(matrix, "_CHUNK_AREA", 3000)
    found = briefly(tmp_path / "cells.h5ad").embed(tmp_path / "cells.h5ad")
    np.testing.assert_allclose(found, expected, atol=1e-5)


def test_the_seed_fixes_the_model_and_leaves_the_global_generator_alone(cells):
    state = torch.get_rng_state()
    first, again, other = (briefly(cells, seed).embed(cells) for seed in (0, 0, 1))
    assert (first == again).all() and (first != other).any()
    assert (torch.get_rng_state() == state).all()


def test_the_seed_fixes_the_model_with_large_batches_on_two_threads():
    cells = simulated_cells(1200)
    torch.set_num_threads(2)
    try:
        models = [VirtualCell(cells, "treatment").train(steps=15, batch_size=1024) for _ in "ab"]
    finally:
        torch.set_num_threads(1)
    np.testing.assert_array_equal(*(model.embed(cells) for model in models))


@pytest.mark.parametrize(
    "mode", [lambda: torch.autocast("cpu"), torch.inference_mode, lambda: torch.device("meta")]
)
def test_the_callers_modes_change_nothing(cells, mode):
    def results():
        model = briefly(cells)
        return np.c_[model.embed(cells), model.predict(cells).X, model.sample(cells).X.toarray()]

    with mode():
        found = results()
    np.testing.assert_array_equal(found, results())


def test_genes_are_matched_by_name(model, cells):
    extra = anndata.AnnData(np.full((400, 1), np.nan), obs=cells.obs, var={"var_names": ["new"]})
    mixed = anndata.concat([extra, cells[:, ::-1]], axis=1, merge="same")
    np.testing.assert_array_equal(model.embed(mixed), model.embed(cells))


def test_missing_genes_can_be_read_as_zero(model, cells):
    counts = cells.X.toarray()
    counts[:, :2] = 0
    with pytest.warns(PlackettWarning, match="lacks 2 of the model's 60 genes"):
        found = model.embed(cells[:, 2:], missing_genes="zero")
    np.testing.assert_array_equal(found, model.embed(with_values(cells, counts)))


def test_the_chosen_genes_are_those_that_vary(cells):
    varying = {f"g{gene}" for gene in [*range(5), *range(10, 60, 2)]}
    assert set(VirtualCell(cells, genes=15).genes) <= varying


@pytest.fixture
def scripted(cells, monkeypatch):
    """Train with the given held-out losses: at each check, a number or one for each cell."""

    def train(losses, steps, condition=None):
        losses = (torch.tensor(x).double().expand(4) for x in losses)
        monkeypatch.setattr(training, "_held_out_losses", lambda *_: next(losses))
        return VirtualCell(cells, condition).train(steps=steps)

    monkeypatch.setattr(training, "_STEPS_BETWEEN_CHECKS", 2)
    return train


def test_training_stops_early_and_keeps_the_best_weights(cells, scripted):
    stopped = scripted([5, 6, 3, *[4] * 50], 100)
    assert len(stopped.history) == 3 + training._PATIENCE
    assert [note.code for note in stopped.notes] == ["genes", "trained"]
    with pytest.warns(PlackettWarning, match="reached --steps 6"):
        np.testing.assert_array_equal(stopped.embed(cells), scripted([5, 4, 3], 6).embed(cells))


@pytest.mark.parametrize(("condition", "kept", "checks"), [(None, 4, 5), ("treatment", 6, 9)])
def test_a_gain_within_the_noise_counts_only_with_conditions(scripted, condition, kept, checks):
    model = scripted([5, 4.9, [2, 2, 7, 7], *[6] * 50], 100, condition)
    assert len(model.history) == checks and f"Kept step {kept}," in model.notes[1].message


def test_held_out_cells_are_apart_and_leave_every_condition_and_batch_in_training():
    conditions = np.r_[np.zeros(60, int), np.arange(1, 41)]
    labels = np.c_[conditions, conditions[::-1]]
    held_out, used = training._split(labels, np.random.default_rng(0))
    assert len(held_out) == 10 and sorted([*held_out, *used]) == list(range(100))
    assert set(labels[used, 0]) == set(labels[used, 1]) == set(conditions)


@pytest.mark.parametrize("device", DEVICES)
def test_a_device_trains_deterministically_and_agrees_with_the_cpu(cells, device, tmp_path):
    cells.obs.loc[::5, "treatment"] = "sham"
    untrained = (VirtualCell(cells, "treatment", batch="kind") for _ in "ab")
    with deterministic():
        model, again = (x.train(steps=20, batch_size=32, device=device) for x in untrained)
        np.testing.assert_array_equal(model.embed(cells), again.embed(cells))
    model.save(tmp_path / "model")
    on_cpu = VirtualCell.load(tmp_path / "model")
    np.testing.assert_allclose(model.embed(cells), on_cpu.embed(cells), atol=1e-4)
    np.testing.assert_allclose(model.predict(cells).X, on_cpu.predict(cells).X, 1e-3, 1e-4)
    assert model.sample(cells).X.sum() == cells.X.sum()


def test_cells_with_only_zeros_or_none_are_safe(cells):
    counts = cells.X.toarray()
    counts[:40], counts[40:80] = 0, counts[40:80] + 1
    cells = with_values(cells, csr_matrix(counts))
    model = briefly(cells)
    predicted = model.predict(cells, "stim").X
    assert np.isfinite(model.embed(cells)).all() and np.isfinite(predicted).all()
    assert (predicted[:40] == 0).all()


def test_conditions_may_be_numbers(cells):
    cells.obs["treatment"] = np.where(cells.obs["treatment"] == "stim", 10, 0)
    model = briefly(cells)
    assert model.conditions == ("0", "10")
    np.testing.assert_array_equal(model.predict(cells, 0).X, model.predict(cells, "0").X)


@pytest.mark.parametrize("dtype", ["float32", "category"])
def test_a_dose_has_one_spelling_in_memory_and_on_disk(cells, dtype, tmp_path):
    cells.obs["dose"] = ((cells.obs["treatment"] == "stim") * 0.1).astype("float32").astype(dtype)
    cells.write_h5ad(path := tmp_path / "cells.h5ad")
    assert VirtualCell(cells, "dose").conditions == ("0.0", "0.1")
    assert VirtualCell(path, "dose").conditions == ("0.0", "0.1")


def test_the_control_loss_is_the_negative_binomial():
    log_means, log_shapes = torch.linspace(-3, 4, 8).reshape(2, 4), torch.linspace(-1, 3, 4)
    counts = torch.tensor([[0, 1, 0, 2], [5, 0, 30, 80.0]])
    peer = torch.distributions.NegativeBinomial(log_shapes.exp(), logits=log_means - log_shapes)
    found = negative_binomial_nll(log_means, counts, log_shapes)
    torch.testing.assert_close(found, -peer.log_prob(counts).sum(1), rtol=1e-5, atol=1e-4)


def test_the_control_trains_predicts_and_samples(cells):
    model = VirtualCell(cells, "treatment", latent=4, loss="negative-binomial")
    assert_finds_the_response(model.train(steps=400, batch_size=64), cells)
    drawn = model.sample(cells).X
    assert (drawn.data % 1 == 0).all()
    assert drawn.sum() == pytest.approx(cells.X.sum(), rel=0.1)


def test_deep_cells_with_no_zeros_train(shared):
    model = VirtualCell(shared / "data" / "cells" / "vcc.h5ad", "target_gene")
    losses = model.train(steps=200, batch_size=16).history["held_out_loss"]
    assert losses[1] < losses[0]


def test_in_a_screen_a_perturbation_that_does_nothing_is_shrunk_to_nothing(cells):
    sham = (cells.obs["treatment"] == "ctrl") & (np.arange(400) % 20 < 4)
    cells.obs.loc[sham, "treatment"] = "sham"
    model = VirtualCell(cells, "treatment", latent=4).train(steps=400, batch_size=64)
    assert_finds_the_response(model, cells)
    # Among 40 cells, chance alone moves the observed means of the rarer genes by over 0.5.
    assert model.changes(cells, "sham", source="ctrl")["log2_change"].abs().max() < 0.2
