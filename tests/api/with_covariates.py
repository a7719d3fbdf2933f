"""Simulated rankings whose entries have covariates, as long frames and as pairs."""

import numpy as np
import polars as pl

from plackett.models.registry import FAMILIES
from plackett.models.simulation import simulate
from plackett.rankings.arrays import TAIL
from plackett.rankings.frames import places

MODELS = ("luce", "davidson", "geometric", "geometric-reverse")
SLOPES = {"length": 0.03, "bold": -0.5, "order_effect": 0.4}
ALL_EFFECTS = {"covariates": "length,bold", "order_effect": True}


def names(count):
    return [f"item {number:04}" for number in range(count)]


def long_frame(
    seed, model="luce", *, scores=None, count=300, size=3, top=None, slopes=SLOPES, ties=-1.0
):
    """`ties` is the level of η or the log weight of a tie. Rows are in the order of the slots.

    `scores` may have a row for each ranking.
    """
    rng = np.random.default_rng(seed)
    scores = np.linspace(-0.8, 0.8, 6) if scores is None else np.asarray(scores)
    n_items = scores.shape[-1]
    if n_items > 50:
        steps = rng.integers(1, n_items // size, (count, size)).cumsum(axis=1)
        items = ((rng.integers(n_items, size=(count, 1)) + steps) % n_items).ravel()
    else:
        items = rng.random((count, n_items)).argsort(axis=1)[:, :size].ravel()
    rankings, slots = np.divmod(np.arange(count * size), size)
    columns = {
        "length": rng.normal(0, 10, len(items)) + 10 * np.cos(items),
        "bold": 1.0 * (rng.random(len(items)) < 0.4),
        "order_effect": 1.0 * (slots == 0),
    }
    values = np.broadcast_to(scores, (count, n_items))[rankings, items]
    values = values + sum(slope * columns[name] for name, slope in slopes.items())
    if model.startswith("geometric"):
        values = ties + (-values if model.endswith("reverse") else values)
    offsets = np.arange(0, len(items) + 1, size)
    arrays, _ = simulate(
        FAMILIES[model], values, offsets, np.arange(len(items)), rng, log_tie={2: ties}, top=top
    )
    ranks = np.empty(len(items), object)
    ranks[arrays.entries] = np.where(arrays.marks == TAIL, "DNF", places(arrays).astype(str))
    return pl.DataFrame(
        {
            "ranking": rankings,
            "item": np.array(names(n_items))[items],
            "rank": ranks.astype(str),
            "length": columns["length"] + 200,
            "bold": columns["bold"],
            "panel": rankings % 60,
        }
    )


def as_pairs(frame):
    a, b = frame.gather_every(2), frame.gather_every(2, offset=1)
    winner = np.select(
        [a["rank"] < b["rank"], a["rank"] > b["rank"]], ["model_a", "model_b"], "tie"
    )
    columns = {"model_a": a["item"], "model_b": b["item"], "winner": winner, "panel": a["panel"]}
    for name in ("length", "bold"):
        columns |= {f"{name}_a": a[name], f"{name}_b": b[name]}
    return pl.DataFrame(columns)


def pairs_frame(seed, model="luce", **options):
    return as_pairs(long_frame(seed, model, size=2, **options))


def estimates(fit, key="estimate"):
    return np.array([found[key] for found in fit.coefficients.values()])


def assert_same_fit(one, other, tolerance=1e-7):
    close = lambda a, b: np.testing.assert_allclose(a, b, rtol=tolerance, atol=tolerance)  # noqa: E731
    columns = ["score", "se"]
    close(one.table().sort("item")[columns].to_numpy(), other.table().sort("item")[columns])
    close(estimates(one), estimates(other))
    close(estimates(one, "se"), estimates(other, "se"))
