"""Predictions: how far off are the simulated parts? The figures in docs/models.md."""

import math
from collections.abc import Iterator
from unittest.mock import patch

import numpy as np

from benchmarks.measure import Figure, show
from plackett.inference.prediction import field as prediction
from plackett.inference.prediction.small_fields import exact_prediction
from plackett.models.registry import FAMILIES

MODELS = ("geometric", "geometric-reverse", "davidson")
FIELDS = (15, 150, 2000)
LARGEST_EXACT = 15
OTHER_SEEDS = range(1, 5)


def _field(model: str, k: int) -> tuple[np.ndarray, dict[int, float]]:
    """Standard normal scores, with ties for first made common."""
    scores = np.random.default_rng(k).normal(size=k)
    if model == "davidson":
        return scores, {d: math.log(k / math.comb(k, d)) for d in (2, 3, 4)}
    return scores + (-math.log(k) if model == "geometric" else 1), {}


def _predicted(model: str, values: np.ndarray, log_tie: dict[int, float], seed: int) -> np.ndarray:
    with patch.object(prediction, "_SEED", seed):
        found = prediction.predict_field(FAMILIES[model], values, log_tie)
    return np.array([found.win, found.expected_rank])


def run() -> Iterator[Figure]:
    for k in FIELDS:
        for model in MODELS:
            values, log_tie = _field(model, k)
            if k <= LARGEST_EXACT:
                win, _, _, ranks, _ = exact_prediction(FAMILIES[model], values[None], log_tie)
            else:
                runs = [_predicted(model, values, log_tie, seed) for seed in OTHER_SEEDS]
                win, ranks = np.mean(runs, axis=0)
            found = _predicted(model, values, log_tie, prediction._SEED)
            errors = np.abs(found - [win, ranks]).max(axis=1)
            tie = prediction.predict_field(FAMILIES[model], values, log_tie).tie_for_first
            yield Figure(
                f"Largest error of a {model} prediction for {k:,} items",
                f"win {errors[0]:.4f}, expected rank {errors[1]:.2g}; "
                f"the favourite wins {win.max():.3f}, and first place is tied {tie:.2f}",
            )


if __name__ == "__main__":
    show(run())
