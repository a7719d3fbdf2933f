"""Simulated panels of raters who differ, for the benchmarks and the tests."""

import numpy as np
import polars as pl

import plackett as pk
from plackett.models.registry import FAMILIES
from plackett.support.types import Floats


def answers(
    scores: Floats,
    tasks: int,
    size: int,
    rng: np.random.Generator,
    *,
    model: str = "luce",
    log_tie: float = 0.0,
    lean: Floats | float = 0.0,
) -> pl.DataFrame:
    """A long table. Each row of `scores` is a rater, who ranks `tasks` random sets.

    `lean` is what each rater adds to the first slot.
    """
    n_raters, n_items = scores.shape
    raters = np.repeat(np.arange(n_raters), tasks)
    if size == 2:
        first = rng.integers(n_items, size=len(raters))
        sets = np.column_stack([first, (first + rng.integers(1, n_items, len(raters))) % n_items])
    else:
        sets = rng.random((len(raters), n_items)).argsort(axis=1)[:, :size]
    values, family = scores[raters[:, None], sets], FAMILIES[model]
    values[:, 0] += np.broadcast_to(lean, n_raters)[raters]
    offsets, ties = np.arange(0, sets.size + 1, size), {2: log_tie} if model == "davidson" else {}
    keys = family.keys(family.sign * values.ravel(), offsets, rng, ties).reshape(sets.shape)
    return pl.DataFrame(
        {
            "ranking": np.repeat(np.arange(len(sets)), size),
            "item": sets.ravel(),
            "rank": 1 + (keys[:, None] < keys[:, :, None]).sum(axis=2).ravel(),
            "slot": np.tile(np.arange(1, size + 1), len(sets)),
            "rater": np.repeat(raters, size),
        }
    )


def panel(scores: Floats, tasks: int, size: int, rng: np.random.Generator, **how) -> pk.Rankings:
    return pk.read(answers(scores, tasks, size, rng, **how))


def centred(values: Floats) -> Floats:
    return values - values.mean(axis=-1, keepdims=True)


def reliabilities(
    count: int, rng: np.random.Generator, careless: float = 0.15, contrary: float = 0.15
) -> Floats:
    """With a mean size of 1 among those who are not careless, as results report them."""
    signs = np.ones(count)
    signs[: round(count * (careless + contrary))] = 0
    signs[: round(count * contrary)] = -1
    values = signs * np.exp(rng.normal(0, 0.4, count))
    return values / np.abs(values[signs != 0]).mean()


def covered(table: pl.DataFrame, truth: Floats) -> Floats:
    """Whether each row's interval holds its item's true score."""
    truth = truth[table["item"].to_numpy()]
    return (table["lower"].to_numpy() <= truth) & (truth <= table["upper"].to_numpy())
