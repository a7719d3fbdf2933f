"""How right teams, categories and learnt spreads are.

`python -m benchmarks.sums_study` prints the table of docs/effects.md.
"""

import warnings
from collections.abc import Iterator

import numpy as np
import polars as pl

import plackett as pk
from benchmarks import pools
from benchmarks.measure import DATA, Figure, show
from plackett.support.types import Floats

RUNS = 40


def _judged(table: pl.DataFrame, truth: Floats) -> tuple[float, float]:
    """The mean squared error, and the share of intervals that cover."""
    true = truth[table["item"].cast(int).to_numpy()]
    true = true - true.mean()
    score, lower, upper = table.select("score", "lower", "upper").to_numpy().T
    return np.mean((score - true) ** 2), np.mean((lower <= true) & (true <= upper))


def _teams() -> Figure:
    drawn = map(pools.five_a_side, range(RUNS))
    covered = np.mean([_judged(pk.fit(pk.read(games)).table(), truth)[1] for truth, games in drawn])
    return Figure("Five-a-side", f"{covered:.1%} cover", "92 to 98%", 0.92 <= covered <= 0.98)


def _categories() -> Iterator[Figure]:
    found, spreads = [], []
    for truth, votes in map(pools.categories, range(RUNS)):
        data = pk.read(votes)
        fit, apart = pk.fit(data, effects="item:category"), pk.fit_by(data, "category").fits
        pooled = pk.fit(data).table()
        spreads.append(fit.spreads["item:category"])
        for scores, (name, alone) in zip(truth, sorted(apart.items()), strict=True):
            boards = fit.table(within={"category": name}), alone.table(), pooled
            found.append([_judged(board, scores) for board in boards])
    squares, covered = np.mean(found, axis=0).T
    mean, (together, by, pooled) = np.mean(spreads), np.sqrt(squares)
    yield Figure(
        "Categories that differ by 0.4",
        f"spread {mean:.3f}, with a standard deviation of {np.std(spreads):.3f} between runs",
        "within 15%",
        abs(mean / 0.4 - 1) <= 0.15,
    )
    yield Figure(
        "The categories' boards",
        f"error {together:.3f}, --by {by:.3f}, pooled {pooled:.3f}; {covered[0]:.1%} cover",
        "the least error; 92 to 98%",
        together < min(by, pooled) and 0.92 <= covered[0] <= 0.98,
    )


def _few_games() -> Figure:
    found = [
        [_judged(pk.fit(pk.read(games), prior=p).table(), truth) for p in ("learn", "normal:2")]
        for truth, games in map(pools.few_games, range(5 * RUNS))
    ]
    squares, covered = np.mean(found, axis=0).T
    learnt, given = np.sqrt(squares)
    return Figure(
        "60 items with 8 games each",
        f"error {learnt:.3f}, normal:2 {given:.3f}; {covered[0]:.1%} cover",
        "below normal:2",
        learnt < given,
    )


def _beach() -> Figure:
    games = pl.read_csv(DATA / "dated" / "beach.csv.gz", try_parse_dates=True)
    games = games.filter(pl.col("gender") == "W", pl.col("date").dt.year() >= 2014)
    quarters = games["date"].dt.truncate("1q")
    games, chances = games.select("winner1", "winner2", "loser1", "loser2"), []
    for start in quarters.filter(quarters.dt.year() >= 2019).unique():
        fit = pk.fit(pk.read(games.filter(quarters < start)))
        chances.extend(fit.forecast(games.filter(quarters == start), new_items="average")["win"])
    loss = -np.log(chances).mean()
    work = f"Women's beach volleyball, {len(chances):,} later games"
    return Figure(work, f"log loss {loss:.4f}", "at most 0.581", loss <= 0.581)


def run() -> Iterator[Figure]:
    yield _teams()
    yield from _categories()
    yield _few_games()
    yield _beach()


if __name__ == "__main__":
    warnings.simplefilter("ignore", pk.PlackettWarning)
    show(run())
