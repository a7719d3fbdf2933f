import numpy as np
import polars as pl
import pytest

import plackett as pk
from benchmarks.pools import five_a_side
from plackett.estimation.options import FitOptions
from plackett.estimation.preparing.in_memory import prepare
from plackett.terms import summed_pairs
from plackett.terms.summed import Summed


@pytest.mark.parametrize("tie_rate", [0, 0.3])
def test_the_direct_form_is_the_general_one(tie_rate, monkeypatch):
    monkeypatch.setattr(summed_pairs, "_LEAST_CHUNK", 16)
    rng, frame = np.random.default_rng(0), five_a_side(0, 20, 101)[1]
    frame = frame.with_columns(
        tie=rng.random(101) < tie_rate,
        weight=rng.integers(1, 4, 101),
        rest_winner=rng.normal(size=101),
        rest_loser=rng.normal(size=101),
        ground=pl.Series(rng.choice(["grass", "clay"], 101)),
    )
    options = FitOptions(covariates="rest", effects="item:ground")
    direct = prepare(pk.read(frame), options).likelihood.reweighted(rng.random(101))
    assert len(direct._chunks) == 4 and direct.score_map.has("ties") == bool(tie_rate)
    point, vector = rng.normal(size=(2, direct.n_parameters))
    found, wanted = direct.expand(point), Summed.expand(direct, point)
    matrix = wanted.information(np.arange(20))
    assert found.value == pytest.approx(wanted.value, rel=1e-12)
    np.testing.assert_allclose(found.gradient, wanted.gradient, atol=1e-12)
    np.testing.assert_allclose(found.diagonal, np.diag(matrix), atol=1e-12)
    np.testing.assert_allclose(found.product(vector), matrix @ vector, atol=1e-12)
