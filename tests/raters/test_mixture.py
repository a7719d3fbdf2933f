"""The mixture against a plain sum over kinds, and its derivatives against differences."""

import numpy as np
import polars as pl
import pytest
from scipy.special import logsumexp

import plackett as pk
from plackett.raters.information import Information
from plackett.raters.layout import Layout
from plackett.raters.reliability.fitting import reliability_mixture
from plackett.raters.segments import segment_mixture
from plackett.results.raters.pooled import Pooled
from tests.raters.examples import two_camps


def ballots():
    return pk.read(two_camps(30, 2, 5).filter(pl.col("rank") < 3), unlisted="below")


CASES = {
    "luce": (lambda: pk.read(two_camps(30, 3)), {}),
    "davidson": (lambda: pk.read(two_camps(30, 8, 2, model="davidson")), {}),
    "geometric": (lambda: pk.read(two_camps(30, 3, model="geometric")), {}),
    "reverse": (
        lambda: pk.read(two_camps(30, 3, model="geometric")),
        {"model": "geometric-reverse"},
    ),
    "order effect": (lambda: pk.read(two_camps(30, 8, 2, lean=0.5)), {"order_effect": True}),
    "unlisted tails": (ballots, {}),
}


@pytest.fixture(params=CASES)
def panel(request, monkeypatch):
    for name in ("_ALWAYS_LISTED", "_MOST_GROWTH"):  # so that tails stay unlisted
        monkeypatch.setattr(f"plackett.raters.panel.{name}", 0)
    make, options = CASES[request.param]
    return Pooled.of(make(), "rater", 3.0, **options).panel.merged()


@pytest.mark.parametrize("verb", ["segments", "reliability"])
def test_gradient_and_information_match_differences(panel, verb):
    mixture = (
        segment_mixture(panel, 2, 3.0) if verb == "segments" else reliability_mixture(panel, 3.0)[0]
    )
    rng = np.random.default_rng(0)
    unknowns, direction = rng.normal(0, 0.5, (2, mixture.n_own + mixture.shares.size))
    direction, point = mixture.projected(direction), mixture.at(unknowns)
    low, high = (mixture.at(unknowns + step * direction) for step in (-1e-5, 1e-5))
    assert mixture.gradient(point) @ direction == pytest.approx(
        (high.value - low.value) / 2e-5, 1e-6
    )
    found = Information.at(mixture, point)
    product = mixture.projected((found.complete - found.missing + found.of_prior) @ direction)
    differences = (mixture.gradient(low) - mixture.gradient(high)) / 2e-5
    assert product == pytest.approx(differences, rel=1e-5, abs=1e-5)


def test_the_scatter_is_that_of_each_raters_own_gradient(panel):
    mixture = segment_mixture(panel, 2, 3.0)
    point = mixture.at(np.random.default_rng(0).normal(size=mixture.n_own + 2))
    each = np.array([mixture.slopes(point, point.chances * one) for one in np.eye(len(panel))])
    scatter = mixture.projected(mixture.projected(Information.at(mixture, point).scatter).T)
    assert scatter == pytest.approx(each.T * panel.squares @ each, abs=1e-9)


def test_interpolating_between_nodes_matches_evaluating_every_reliability(panel):
    (mixture, kinds), layout = reliability_mixture(panel, 3.0), Layout(panel.dataset)
    point = mixture.at(np.append(np.random.default_rng(0).normal(size=layout.size), kinds.start()))
    logs = []
    for stretch, side in zip(kinds.stretches, kinds.sides, strict=True):
        parameters = layout.to_parameters(stretch) @ point.unknowns[:-3]
        parameters[-1] += side
        logs.append(panel.contents @ panel.likelihood.by_ranking(parameters).log_probabilities)
    log_shares = kinds.logs(kinds.start())[0]
    assert logsumexp(log_shares) == pytest.approx(0, abs=1e-12)
    plain = logsumexp(np.array(logs) + log_shares[:, None], axis=0)
    assert point.log_likelihood == pytest.approx(panel.weights @ plain, rel=5e-4)
