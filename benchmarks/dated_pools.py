"""Simulated matches between items whose scores take a random walk."""

from dataclasses import dataclass

import numpy as np
import polars as pl

DESIGNS = ("everyone meets", "four leagues", "doubles")
_OPEN_MATCHES, _KEPT_PARTNERS = 0.02, 0.9


@dataclass(frozen=True)
class Pool:
    matches: pl.DataFrame  # with `year`, a plain number that rises by quarters
    truth: np.ndarray  # (dates, items)

    def true_scores(self, paths: pl.DataFrame) -> np.ndarray:
        """At the rows of `History.paths`, less the mean of the items that had begun by then."""
        dates, items = (4 * paths["time"].to_numpy()).astype(int), paths["item"].to_numpy()
        has_begun = np.zeros(self.truth.shape, bool)
        has_begun[dates, items] = True
        means = self.truth.mean(axis=1, where=np.logical_or.accumulate(has_begun))
        return self.truth[dates, items] - means[dates]


def pool(
    design: str = DESIGNS[0],
    *,
    drift: float = 0.3,
    n_items: int = 40,
    n_dates: int = 25,
    n_matches: int = 2020,
    seed: int = 0,
) -> Pool:
    """Scores start standard normal. Leagues open 2% of matches; doubles keep 90% of sides."""
    rng = np.random.default_rng(seed)
    steps = rng.normal(0, drift / 2, (n_dates, n_items))
    steps[0] = rng.normal(size=n_items)
    truth, dates = steps.cumsum(axis=0), np.arange(n_matches) * n_dates // n_matches

    def pairs_among(count: int) -> np.ndarray:
        first = rng.integers(count, size=n_matches)
        return np.array([first, (first + rng.integers(1, count, n_matches)) % count])

    sides = pairs_among(n_items)[:, None]  # (sides, members, matches)
    if design == "four leagues":
        within = pairs_among(n_items // 4) + n_items // 4 * rng.integers(4, size=n_matches)
        sides = np.where(rng.random(n_matches) < _OPEN_MATCHES, sides, within[:, None])
    elif design == "doubles":
        sides = 2 * pairs_among(n_items // 2)[:, None] + np.arange(2)[:, None]
        for match in np.flatnonzero(rng.random(n_matches) > _KEPT_PARTNERS):
            sides[..., match] = rng.choice(n_items, (2, 2), replace=False)
    first, second = truth[dates, sides].sum(axis=1)
    sides = np.where(first - second + rng.logistic(size=n_matches) > 0, sides, sides[::-1])
    numbers = ("1", "2") if design == "doubles" else ("",)
    columns = {
        role + number: items
        for role, side in zip(("winner", "loser"), sides, strict=True)
        for number, items in zip(numbers, side, strict=True)
    }
    return Pool(pl.DataFrame({"year": dates / 4, **columns}), truth)
