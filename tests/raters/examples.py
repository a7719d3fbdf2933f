"""Small panels, and each verb in a form that takes any of them."""

import numpy as np
import polars as pl

import plackett as pk
from benchmarks.rater_panels import answers

VERBS = {
    "segments": lambda data, **options: pk.segments(data, **{"n_segments": 2} | options),
    "reliability": pk.reliability,
    "tree": lambda data, **options: pk.tree(data, **{"on": "age,town"} | options),
    "respondents": pk.respondents,
}
TASTES = np.array([[1.5, 0.5, 0, -0.5, -1.5], [-0.5, -1, 1.5, 0.5, -0.5]])


def two_camps(count=80, tasks=5, size=4, seed=0, **how):
    """Every third rater is over 50, and has the second taste."""
    rng, raters = np.random.default_rng(seed), np.arange(count)
    is_old = raters % 3 == 0
    traits = {"rater": raters, "age": 20 + 31 * is_old + raters % 31}
    traits["town"] = rng.choice(["Ely", "Rye", "Wem"], count)
    frame = answers(TASTES[1 * is_old] - 1, tasks, size, rng, **how)
    return frame.join(pl.DataFrame(traits), "rater", maintain_order="left")


def numbers(table, *names):
    keys = [name for name in ("segment", "leaf", "item") if name in table.columns]
    return table.sort(keys).select(names or ("score", "se")).to_numpy()
