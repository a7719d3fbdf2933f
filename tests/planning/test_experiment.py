import numpy as np
import polars as pl
import pytest

import plackett as pk
from plackett.planning.experiment import Setting, simulated


@pytest.fixture(scope="module")
def figure_one():
    return pk.experiment()


def test_figure_one_at_full_size(figure_one, shared):
    reference = pl.read_csv(shared / "reference" / "figure-1.csv")
    ours = reference.select("d", "k").join(figure_one.table(), on=["d", "k"], maintain_order="left")
    np.testing.assert_allclose(ours[reference.columns].to_numpy(), reference.to_numpy(), atol=0.15)


def test_runs_with_no_finite_maximum_are_counted_and_left_out(figure_one):
    row = figure_one.table().row(by_predicate=(pl.col("d") == 16) & (pl.col("k") == 2), named=True)
    assert (row["ml"], row["ml_left_out"]) == (None, 6)
    assert "no finite maximum: d = 16, k = 2 (6 of 6)" in figure_one.notes[0].message


@pytest.mark.parametrize(("degree", "size"), [(64, 2), (16, 8), (64, 32)])
def test_errors_lie_between_the_bounds(figure_one, degree, size):
    scores, arrays = simulated(Setting("random", 1024, degree, size, 2), np.random.default_rng(0))
    data = pk.Rankings.from_orderings(arrays.entries.reshape(-1, size))
    bounds = pk.bounds(data, bound=2)
    mean_error = 2 ** figure_one.table().filter(d=degree, k=size)["ml"].item() * 1024 / degree
    assert bounds.oracle_lower < bounds.cramer_rao_lower < mean_error
    for method in ("ml", "full-breaking", "independent-breaking"):
        error = np.linalg.norm(pk.fit(data, method=method, bound=2).scores - scores)
        name = method.replace("-", "_")
        limits = [getattr(bounds, f"{kind}{name}_upper", None) for kind in ("", "random_")]
        assert error < min(limit for limit in limits if limit is not None)


def test_the_error_follows_the_spectral_gap():
    graphs = ["random", "barbell", "chain"]
    table = pk.experiment(graph=graphs, items=64, sizes=4, spread=1, runs=20).table()
    assert table["spectral_gap"][0] > 100 * table["spectral_gap"][1:].max()
    assert table["ml"][0] + 2 < table["ml"][1:].min()
    np.testing.assert_allclose(table["ml"], table["cramer_rao"], atol=1)


def test_a_row_does_not_depend_on_the_others():
    options = {"items": 50, "degrees": 40, "runs": 1}
    assert (
        pk.experiment(sizes=[4, 7], **options)
        .table()[1]
        .equals(pk.experiment(sizes=7, **options).table())
    )


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"graph": "ring"}, "random, chain or barbell"),
        ({"items": 10, "sizes": 11}, "only 10 items"),
        ({"items": 10**6}, "limit"),
        ({"runs": 10_000}, "over all runs"),
    ],
)
def test_refusals(options, words):
    with pytest.raises(pk.PlackettError, match=words):
        pk.experiment(**options)
