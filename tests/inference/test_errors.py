import numpy as np
import polars as pl
import pytest

import plackett as pk
from plackett.inference.covariance import curvature, rank_intervals
from plackett.inference.covariance import forms as covariance
from plackett.inference.covariance.bootstrap import random_occurrences
from plackett.rankings.graphs import Partition
from tests.examples import chain, codes, column, drawn_orderings, labelled, message, simulated
from tests.models import plain


def rated(n_raters=60, n_items=6, votes=30, ties=0.0, seed=0):
    """Pairs from raters who each have their own taste."""
    rng, rows = np.random.default_rng(seed), []
    for rater in range(n_raters):
        taste = np.linspace(-1, 1, n_items) + rng.normal(size=n_items)
        for first, second in drawn_orderings(taste, 2, votes, rng):
            rows.append(
                (f"m{first}", f"m{second}", "tie" if rng.random() < ties else "left", rater)
            )
    return pk.read(pl.DataFrame(rows, ["left", "right", "winner", "worker_id"], orient="row"))


@pytest.mark.parametrize("model", ["luce", "geometric", "geometric-reverse", "davidson"])
def test_the_clustered_sandwich_and_bootstrap_agree_and_exceed_the_plain_errors(model):
    data = rated(ties=0.2 * (model != "luce"))
    unclustered = pk.fit(data, model=model)
    robust, bootstrap = (
        column(pk.fit(data, model=model, cluster="worker_id", errors=errors), "se")
        for errors in ("robust", "bootstrap")
    )
    np.testing.assert_allclose(bootstrap, robust, rtol=0.1)
    assert robust.mean() > 1.3 * column(unclustered, "se").mean()
    assert "--cluster worker_id" in message(unclustered, "unused-cluster")


def test_the_sandwich_is_the_textbook_one():
    arrays = plain.random_arrays(0, count=60, ties=0.3, first=0.5)
    fit = pk.fit(labelled(arrays), errors="robust")
    eta = fit._predictor.parameters
    slopes = lambda x: plain.differences(lambda y: plain.geometric_terms(arrays, y), x, 1e-4)  # noqa: E731
    bread = np.linalg.inv(-plain.differences(lambda x: arrays.weights @ slopes(x), eta, 1e-4))
    influence = slopes(eta) @ bread @ (np.eye(7) - 1 / 7)
    np.testing.assert_allclose(column(fit, "se") ** 2, arrays.weights @ influence**2, rtol=1e-5)


def test_auto_with_few_clusters_takes_the_larger_error_and_warns():
    data = rated(n_raters=3)
    auto, robust, own = (
        pk.fit(data, cluster="worker_id"),
        pk.fit(data, cluster="worker_id", errors="robust"),
        pk.fit(data),
    )
    np.testing.assert_allclose(
        column(auto, "se"), np.maximum(column(robust, "se"), column(own, "se"))
    )
    for other in data.items[1:]:
        errors = [fit.contrast("m0", other).se for fit in (auto, robust, own)]
        assert errors[0] == pytest.approx(max(errors[1:]))
    assert {"few-clusters", "model-errors-kept"} <= codes(robust) & codes(auto)
    with pytest.raises(pk.PlackettError, match="one cluster"):
        pk.fit(rated(n_raters=1), cluster="worker_id")


@pytest.mark.parametrize("weight", [0.05, 1, 40])
def test_bootstrap_weights_have_the_mean_and_variance_of_counts(weight):
    drawn = random_occurrences(np.full(2_000_000, float(weight)), np.random.default_rng(0))
    assert drawn.min() > 0 and drawn.mean() == pytest.approx(weight, rel=0.02)
    assert drawn.var() == pytest.approx(weight, rel=0.25 if weight < 1 else 0.01)


def test_the_bootstrap_moves_no_estimate_and_is_the_same_for_any_threads():
    data = simulated(8, 3, 300)
    fits = [
        pk.fit(data, errors="bootstrap", replicates=200, seed=seed, threads=threads)
        for seed, threads in ((1, 1), (1, 3), (2, 1))
    ]
    assert fits[0].table().equals(fits[1].table())
    assert np.array_equal(fits[0].scores, fits[2].scores)
    assert not np.allclose(column(fits[0], "se"), column(fits[2], "se"))


@pytest.mark.parametrize("options", [{}, {"bound": 2}])
def test_the_bootstrap_gives_sane_bars_to_rare_and_unbeaten_items(options):
    rows = drawn_orderings(np.zeros(6), 3, 200, np.random.default_rng(0)).tolist()
    data = pk.Rankings.from_orderings([*rows, [0, 6, 1], *[[7, 2]] * 30])
    fit = pk.fit(data, errors="bootstrap", replicates=100, **options)
    ratios = column(fit, "se") / column(pk.fit(data, **options), "se")
    assert ratios[6:].min() > 0.9 and ratios.max() < 1.6


@pytest.fixture
def matrix_free(monkeypatch):
    def switch():
        monkeypatch.setattr(curvature, "MAX_DENSE", 10)
        monkeypatch.setattr(covariance, "MAX_DENSE", 10)

    return switch


LARGE = {
    "random": (lambda: simulated(400, 4, 4000), {}),
    "sparse, with a prior and components": (lambda: simulated(400, 2, 700), {}),
    "chain": (lambda: chain(400), {}),
    "clustered ties": (lambda: rated(300, 200, 40, ties=0.2), {"cluster": "worker_id"}),
    "geometric": (lambda: rated(300, 200, 40, ties=0.2), {"model": "geometric-reverse"}),
    "full breaking": (lambda: simulated(400, 4, 4000), {"method": "full-breaking"}),
}


@pytest.mark.parametrize("name", LARGE)
def test_large_fits_agree_with_dense_ones_as_stated_and_survive_saving(name, matrix_free, tmp_path):
    data, options = LARGE[name][0](), LARGE[name][1]
    dense = pk.fit(data, **options)
    exact, leaders = dense.table(), dense.table()["item"][:2]
    matrix_free()
    fit = pk.fit(data, **options)
    table = fit.table()
    errors = (table["se"] / exact["se"] - 1).drop_nulls().to_numpy()
    assert np.sqrt(np.mean(errors**2)) < 0.02 and np.abs(errors).max() < 0.15
    assert "estimated-errors" in codes(fit) - codes(dense)
    for size, se in dense.parameters.get("se_log_tie", {}).items():
        assert fit.parameters["se_log_tie"][size] == pytest.approx(se, rel=1e-3)
    assert (table["rank_lower"] <= table["rank"]).all() and (
        table["rank"] <= table["rank_upper"]
    ).all()
    fit.save(tmp_path / "once")
    pk.load(tmp_path / "once").save(tmp_path / "twice")
    loaded = pk.load(tmp_path / "twice")
    assert loaded.to_dict() == fit.to_dict()
    for result in (fit, loaded):
        assert result.contrast(*leaders).se == pytest.approx(dense.contrast(*leaders).se, rel=1e-6)


def test_a_large_bootstrap_keeps_its_replicates(matrix_free, tmp_path):
    data, options = simulated(30, 3, 600), {"errors": "bootstrap", "replicates": 50}
    expected = pk.fit(data, **options).contrast(0, 1).se
    matrix_free()
    pk.fit(data, **options).save(tmp_path / "fit")
    assert pk.load(tmp_path / "fit").contrast(0, 1).se == pytest.approx(expected, rel=0.01)


def test_items_with_the_same_record_get_the_same_rank_and_interval():
    rows = drawn_orderings(np.linspace(-2, 2, 8), 3, 300, np.random.default_rng(0))
    mirrored = np.array([0, 1, 2, 4, 3, 5, 6, 7])[rows]
    table = pk.fit(pk.Rankings.from_orderings(np.concatenate([rows, mirrored]))).table()
    one, other = table.filter(pl.col("item").is_in([3, 4])).drop("item").rows()
    assert one == pytest.approx(other) and one[1] == 4


@pytest.mark.parametrize(("size", "studentised_range"), [(3, 3.314), (10, 4.474), (20, 5.012)])
def test_the_critical_value_is_tukeys_for_independent_scores(size, studentised_range):
    inverse = (1 - np.eye(size)) / np.sqrt(2)
    critical = rank_intervals._simulated_quantile(
        np.eye(size) - 1 / size, inverse, rank_intervals._noise(size)
    )
    assert critical == pytest.approx(studentised_range / np.sqrt(2), rel=0.03)


def test_intervals_without_a_matrix_count_the_items_that_do_not_overlap():
    scores, errors = np.array([0.0, 1, 10, 11, 5, 0]), np.array([1, 1, 0.01, 0.01, 0.01, 0.01])
    partition = Partition(np.array([0, 0, 0, 0, 1, 1]))
    lower, upper = rank_intervals.rank_intervals(
        scores, partition, covariance.MatrixFree(errors**2)
    )
    assert (lower.tolist(), upper.tolist()) == ([3, 3, 2, 1, 1, 2], [4, 4, 2, 1, 1, 2])
