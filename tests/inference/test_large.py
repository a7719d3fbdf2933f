"""The errors of large fits against the dense inverse, with the limit between the two lowered."""

import numpy as np
import polars as pl
import pytest

import plackett as pk
from benchmarks.pools import matched_pool, ring_of_clubs
from plackett.inference.covariance import (
    curvature,
    eliminated,
    forms,
    images,
    rank_intervals,
    reported,
)
from plackett.linalg import elimination
from plackett.linalg.dense import gap_variances
from tests.examples import message


@pytest.fixture
def both_ways(monkeypatch):
    def compare(answer):
        dense = answer()
        for module in (curvature, forms, reported):
            monkeypatch.setattr(module, "MAX_DENSE", 10)
        return answer(), dense

    return compare


def se(table):
    return table.sort("item")["se"].drop_nulls().to_numpy()


def assert_close(found, exact, typical):
    misses = np.abs(found / np.maximum(exact, 1e-9) - 1)[exact > 1e-6]
    assert np.sqrt(np.mean(misses**2)) < typical and misses.max() < 8 * typical


def ring():
    frame, rng = ring_of_clubs(0, 400)[1], np.random.default_rng(0)
    dealt = {f"of{count}": rng.integers(count, size=len(frame)) for count in (40, 300)}
    winner = rng.choice(["left", "right", "tie"], len(frame))
    frame = frame.rename({"winner": "left", "loser": "right"})
    return pk.read(frame.with_columns(**dealt, winner=winner))


@pytest.mark.parametrize(
    ("options", "typical"),
    [
        ({"ties": "drop"}, 1e-8),
        ({"ties": "drop", "prior": "normal:2"}, 1e-8),
        ({"order_effect": True}, 1e-8),
        ({"model": "geometric"}, 0.02),  # well connected, as a tie shows the level
        ({"ties": "half"}, 0.02),
        ({"errors": "robust"}, 0.02),
        ({"cluster": "of40"}, 0.02),
        ({"cluster": "of300"}, 0.02),
        ({"cluster": "of40,of300"}, 0.02),
    ],
)
def test_a_ring_of_clubs(options, typical, both_ways):
    data = ring()
    assert_close(*both_ways(lambda: se(pk.fit(data, **options).table())), typical)


@pytest.mark.parametrize("errors", ["model", "robust"])
def test_a_pool_whose_core_is_probed(errors, both_ways, monkeypatch):
    for name in ("MOST_DENSE_CORE", "_WORK_PER_WEIGHT", "_LEAST_WORK"):
        monkeypatch.setattr(elimination, name, 0)
    monkeypatch.setattr(elimination, "_CHEAP_DEGREE", 10)
    data = pk.read(matched_pool(0, 600)[1])

    def fitted():
        fit = pk.fit(data, errors=errors)
        return fit, se(fit.table())

    (fit, found), (_, exact) = both_ways(fitted)
    assert "random probes" in message(fit, "estimated-errors")
    assert_close(found, exact, 0.02)


def doubles():
    """Two circuits of players, which only their coaches link. Sides have one player or two."""
    rng, rows = np.random.default_rng(0), []
    for game in range(500):
        players, court = 45 * (game % 2) + rng.permutation(45), f"c{rng.integers(4)}"
        for side, place in enumerate(rng.integers(3, size=2)):
            coach, rest = f"k{rng.integers(5)}", rng.normal()
            rows += [
                (game, side, f"p{player}", place + 1, coach, court, f"s{game % 3}", rest, game % 50)
                for player in players[2 * side :][: rng.integers(1, 3)]
            ]
    names = ["game", "team", "player", "rank", "coach", "court", "season", "rest", "day"]
    return pl.DataFrame(rows, schema=names, orient="row")


def fit_doubles(**options):
    data = pk.read(doubles(), ranking="game", team="team")
    effects = "coach,item:court,item:season"
    return pk.fit(data, effects=effects, covariates="rest", prior="normal:0.8", **options)


@pytest.mark.parametrize(
    ("way", "options", "typical"),
    [
        ("eliminated", {}, 1e-7),
        ("eliminated", {"model": "geometric"}, 1e-7),
        ("eliminated", {"cluster": "day"}, 0.02),
        ("by products", {}, 0.02),
    ],
)
def test_every_board_of_a_sum(way, options, typical, both_ways, monkeypatch):
    if way == "by products":
        monkeypatch.setattr(eliminated, "_MOST_OTHERS", -1)

    def errors():
        fit = fit_doubles(**options)
        within = {"court": "c1", "season": "s2"}
        boards = [fit, fit.effects("coach"), fit.effects("item:court"), fit._within(within)]
        gaps = [board.contrast(*board.table()["item"][:2]).se for board in boards]
        return [se(board.table()) for board in boards], gaps

    (found, gaps), (exact, exact_gaps) = both_ways(errors)
    np.testing.assert_allclose(gaps, exact_gaps, rtol=1e-5)
    for board, expected in zip(found, exact, strict=True):
        assert_close(board, expected, typical)


@pytest.mark.parametrize(
    ("way", "tolerance"), [("solved", 1e-6), ("drawn", 0.01), ("shaken", 0.04)]
)
def test_the_forecasts_of_a_sum(way, tolerance, both_ways, monkeypatch):
    if way == "drawn":
        monkeypatch.setattr(images, "MAX_DENSE", 0)
    if way == "shaken":
        monkeypatch.setattr(eliminated, "_MOST_OTHERS", -1)
    fixtures = doubles().filter(pl.col("game") < 30).drop("rank")
    found, exact = both_ways(lambda: fit_doubles().forecast(fixtures)["win"])
    np.testing.assert_allclose(found, exact, atol=tolerance)


@pytest.mark.parametrize("size", [5, 41, 150])
@pytest.mark.parametrize("shape", ["independent", "unequal", "chain"])
def test_the_critical_value_is_the_quantile_of_every_draw(size, shape):
    rng, centring = np.random.default_rng(size), np.eye(size) - 1 / size
    root = np.tril(np.ones((size, size))) if shape == "chain" else np.eye(size)
    root = centring @ (root * rng.lognormal(0, 1.5 if shape == "unequal" else 0.05, size))
    matrix = root @ root.T
    inverse = (1 - np.eye(size)) / np.sqrt(gap_variances(matrix) + np.eye(size))
    noise, scale = rank_intervals._noise(size), np.diag(matrix).max()
    draws = np.linalg.cholesky(matrix + scale) @ np.hstack(list(noise))
    largest = [(np.abs(draw - draw[:, None]) * inverse).max() for draw in draws.T]
    found = rank_intervals._simulated_quantile(matrix, inverse, noise)
    assert found == pytest.approx(np.quantile(largest, 0.95), rel=1e-4)
