import numpy as np
import polars as pl
import pytest

import plackett as pk
from plackett.inference.checks.calibration import calibration, calibration_of
from plackett.models.registry import FAMILIES
from plackett.models.simulation import simulate
from plackett.rankings.transforms import reversed_order


def overall(groups, outcome):
    """The predicted and the observed share of all pairs."""
    rows = np.array([group[1:] for group in groups if group.outcome == outcome])
    assert rows[:, 2].sum() == pytest.approx(1)
    return tuple(rows[:, 2] @ rows[:, :2])


def simulated(model, log_tie, size, top, count=12_000):
    rng = np.random.default_rng(1)
    values = np.linspace(-2, 1, 12)
    entries = rng.permuted(np.tile(np.arange(12), (count, 1)), axis=1)[:, :size].ravel()
    offsets = np.arange(0, len(entries) + 1, size)
    arrays, _ = simulate(FAMILIES[model], values, offsets, entries, rng, log_tie=log_tie, top=top)
    return values, reversed_order(arrays) if model == "geometric-reverse" else arrays


@pytest.mark.parametrize(
    ("model", "log_tie", "size", "top", "count"),
    [
        ("luce", {}, 6, None, 12_000),
        ("luce", {}, 6, 2, 12_000),
        ("geometric", {}, 6, 2, 12_000),
        ("geometric-reverse", {}, 5, None, 12_000),
        ("davidson", {2: 0.0}, 2, None, 100_000),
        ("davidson", {2: -0.5, 3: -1.0}, 6, None, 12_000),
        ("davidson", {3: -1.0}, 6, 3, 12_000),
        ("geometric", {}, 12, None, 90_000),  # Both the rankings and their pairs are sampled.
    ],
)
def test_the_true_model_is_calibrated(model, log_tie, size, top, count):
    values, arrays = simulated(model, log_tie, size, top, count)
    groups = calibration_of(FAMILIES[model], values, log_tie, arrays)
    assert len(groups) >= (6 if model == "luce" else 12)
    # A group holds about 10,000 pairs, so 0.02 is four standard errors.
    assert max(abs(group.observed - group.predicted) for group in groups) < 0.02


def test_a_wrong_model_is_not():
    values, arrays = simulated("geometric", {}, 6, None)
    predicted, observed = overall(
        calibration_of(FAMILIES["geometric"], values - 1, {}, arrays), "tie"
    )
    assert observed > predicted + 0.05


def test_pairs_are_counted_by_weight_and_none_within_a_tail():
    data = pk.Rankings.from_orderings(
        [[{"a", "b"}], ["c"]], weights=[2, 1], items=list("abcd"), unlisted="below"
    )
    groups = calibration_of(FAMILIES["geometric"], np.array([3.0, 2, 1, 0]), {}, data._arrays)
    # Twice: a = b, and a and b over c and d. Once: c over a, b and d.
    assert overall(groups, "tie")[1] == pytest.approx(2 / 13)
    assert overall(groups, "win")[1] == pytest.approx(9 / 13)


def test_davidsons_maximum_predicts_as_many_ties_as_there_are(shared):
    groups = calibration(pk.fit(pk.read(shared / "data/puddings.csv"))._estimate)
    assert overall(groups, "tie") == pytest.approx((202 / 745, 202 / 745))


def test_predictions_include_the_order_effect():
    rows = [(a, b, w, n) for a, b in ("xy", "yx") for w, n in (("left", 90), ("right", 10))]
    frame = pl.DataFrame(rows, schema=["left", "right", "winner", "count"], orient="row")
    groups = calibration(pk.fit(pk.read(frame), order_effect=True)._estimate)
    assert overall(groups, "win") == pytest.approx((0.9, 0.9))
