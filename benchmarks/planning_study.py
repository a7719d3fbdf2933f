"""Planning: are its figures right? Simulations behind the numbers in docs/planning.md."""

import warnings
from collections.abc import Iterator
from itertools import product

import numpy as np
import polars as pl
from scipy.optimize import brentq

import plackett as pk
from benchmarks.measure import DATA, Figure, show
from plackett.planning.accuracy import ranked_by_chance
from plackett.planning.designs.assignment import equal_sets, random_sets
from plackett.planning.experiment import Setting, simulated
from plackett.planning.graph.laplacian import Laplacian

SPREADS, SIZES, ITEMS = (0, 1, 2), (2, 4, 10), (20, 100)
SCORES_DRAWN = 4000  # in each simulation of a design, which makes its error good to about 1%


def squared_error(rankings: np.ndarray, scores: np.ndarray) -> float:
    """The mean over the items, of a default fit."""
    data = pk.Rankings.from_orderings(rankings, items=range(len(scores)))
    return float(np.mean((np.nan_to_num(pk.fit(data).scores) - scores + scores.mean()) ** 2))


def simulated_rmse(design: pk.Design, spread: float) -> float:
    rng, rows, n = np.random.default_rng(1), np.array(design.sets), len(design.items)
    draws = rng.uniform(-spread, spread, (SCORES_DRAWN // n, n))
    return np.mean([squared_error(ranked_by_chance(rows, s, rng), s) for s in draws]) ** 0.5


def figure_one() -> Iterator[Figure]:
    ours = pk.experiment().table()
    both = pl.read_csv(DATA.parent / "reference" / "figure-1.csv").join(ours, on=["d", "k"])
    names = ("cramer_rao", "ml", "full_breaking", "independent_breaking")
    gaps = np.abs([(both[name] - both[f"{name}_right"]).to_numpy() for name in names])
    worst, lost = np.nanmax(gaps), ours.filter(pl.col("ml_left_out") > 0)
    yield Figure(
        "Figure 1, six runs, against an independent implementation",
        f"at most {worst:.3f} apart over {np.isfinite(gaps).sum()} figures; (d, k, ML runs with no "
        f"maximum): {lost.select('d', 'k', 'ml_left_out').rows()}",
        "within 0.15",
        bool(worst <= 0.15),
    )


def bounds_against_errors() -> Iterator[Figure]:
    above, below = [], []
    uppers = {
        "ml": ("ml_upper", "random_ml_upper"),
        "full-breaking": ("full_breaking_upper", "random_full_breaking_upper"),
        "independent-breaking": ("random_independent_breaking_upper",),
    }
    for degree, size in product((16, 64), 2 ** np.arange(1, 10)):
        errors = []
        for run in range(6):
            rng = np.random.default_rng([1, degree, size, run])
            scores, arrays = simulated(Setting("random", 1024, degree, int(size), 2.0), rng)
            data = pk.Rankings.from_orderings(arrays.entries.reshape(-1, size))
            if run == 0:
                limits = pk.bounds(data, bound=2)
                for method, names in uppers.items():
                    error = np.linalg.norm(pk.fit(data, method=method, bound=2).scores - scores)
                    below += [error / top for name in names if (top := getattr(limits, name))]
            try:
                errors.append(np.sum((pk.fit(data, prior="none").scores - scores) ** 2))
            except pk.PlackettError:  # No finite maximum.
                continue
        if errors:
            above.append(np.mean(errors) / max(limits.oracle_lower, limits.cramer_rao_lower))
    yield Figure(
        "Mean squared error of ML over the larger lower bound, on Figure 1's designs",
        f"{min(above):.2f} to {max(above):.2f}",
        "above 1",
        bool(min(above) > 1),
    )
    yield Figure(
        "Error of the estimators held to ±2, over each upper bound that says something",
        f"at most {max(below):.1e}, over {len(below)} bounds",
        "below 1",
        bool(max(below) < 1),
    )


def predictions() -> Iterator[Figure]:
    for degree in (40, 20, 10, 5):
        ratios = []
        for n, size, spread in product(ITEMS, SIZES, SPREADS):
            count = n * degree // size
            design = pk.design(n, size=size, n_rankings=count, spread=spread, method="balanced")
            ratios.append(simulated_rmse(design, spread) / design.predicted_rmse)
        within = bool(min(ratios) >= 0.9 and max(ratios) <= 1.1)
        yield Figure(
            f"Simulated over predicted error, items shown {degree} times",
            f"{min(ratios):.2f} to {max(ratios):.2f}",
            *(("within 10%", within) if degree == 40 else ()),
        )


def targets() -> Iterator[Figure]:
    for target in (0.2, 0.35, 0.5):
        ratios = []
        for size, spread in product(SIZES, SPREADS):
            design = pk.design(50, size=size, target_error=target, spread=spread)
            ratios.append(simulated_rmse(design, spread) / target)
        yield Figure(
            f"Simulated error over a target of {target}",
            f"{min(ratios):.2f} to {max(ratios):.2f}",
            "within 10%",
            bool(min(ratios) >= 0.9 and max(ratios) <= 1.1),
        )


def swaps() -> Iterator[Figure]:
    for n, count, size in ((150, 200, 3), (1000, 2500, 4), (1000, 5000, 2)):
        options = {"size": size, "n_rankings": count, "spread": 0}
        best = min(
            pk.bounds(pk.design(n, method="balanced", seed=seed, **options)).cramer_rao_lower
            for seed in range(20 if n < 1000 else 1)
        )
        ratio = pk.bounds(pk.design(n, **options)).cramer_rao_lower / best
        rival = "the best of 20 balanced designs" if n < 1000 else "a balanced design"
        work = f"Variance of the optimal design over {rival}, {count:,} sets of {size}, {n:,} items"
        yield Figure(work, f"{ratio:.3f}", "below 1", ratio < 1)


def _lopsided(n: int, size: int, rng: np.random.Generator) -> np.ndarray:
    """Sets that show the items in proportion to 1/rank, 40 times on average."""
    keys = np.log(np.arange(1, n + 1)) - rng.gumbel(size=(40 * n // size, n))
    return np.argsort(keys)[:, :size]


def _learning_curve(size: int, suggested: bool, run: int, batches: int) -> list[float]:
    """A lopsided start, and then batches of 200 entries."""
    n, rng = 100, np.random.default_rng([size, run])
    scores = rng.uniform(-1, 1, n)
    rankings = ranked_by_chance(_lopsided(n, size, rng), scores, rng)
    errors, count = [squared_error(rankings, scores)], 200 // size
    for batch in range(batches):
        if suggested:
            given = pk.Rankings.from_orderings(rankings, items=range(n))
            rows = np.array(pk.design(size=size, n_rankings=count, given=given, seed=batch).sets)
        else:
            rows = random_sets(n, np.full(count, size), rng).entries.reshape(count, size)
        rankings = np.vstack([rankings, ranked_by_chance(rows, scores, rng)])
        errors.append(squared_error(rankings, scores))
    return errors


def savings() -> Iterator[Figure]:
    for size in (2, 4):
        ours, random = (
            np.mean([_learning_curve(size, suggested, run, 16) for run in range(40)], axis=0)
            for suggested in (True, False)
        )
        for batches in (4, 8, 16):
            needed = np.interp(-random[batches], -np.minimum.accumulate(ours), np.arange(17))
            saving = 1 - needed / batches
            yield Figure(
                f"Rankings of {size} saved by suggested batches, to reach the error of "
                f"{batches * 200 // size:,} random ones ({random[batches] ** 0.5:.2f}, from "
                f"{random[0] ** 0.5:.2f})",
                f"{saving:.0%}",
                "30%",
                bool(saving >= 0.3),
            )


def _least_variance(start: np.ndarray, entries: float) -> float:
    """The least summed variance if any fraction of any pair could be added to this Laplacian.

    A set's Laplacian is a mix of its pairs', so no batch does better. The problem is convex, and
    the multiplicative algorithm solves it.
    """
    n = len(start)
    edges = (1 - np.eye(n)) * entries / (n * (n - 1))
    for _ in range(150):
        covariance = np.linalg.inv(start + np.diag(edges.sum(axis=1)) - edges + 1 / n)
        square = covariance @ covariance
        edges *= np.sqrt(np.abs(square.diagonal()[:, None] + square.diagonal() - 2 * square))
        edges = (edges + edges.T) * entries / (2 * edges.sum())  # Or rounding's asymmetry grows.
    return float(np.trace(covariance)) - 1


def _most_saving(size: int, entries: int, run: int) -> float:
    n, rng = 100, np.random.default_rng([size, run])
    start = Laplacian.of(equal_sets(n, _lopsided(n, size, rng))).dense()
    random = Laplacian.of(random_sets(n, np.full(entries // size, size), rng)).dense()
    aim = np.trace(np.linalg.inv(start + random + 1 / n)) - 1
    return 1 - brentq(lambda x: _least_variance(start, x * entries) - aim, 0.1, 1, xtol=0.002)


def ceilings() -> Iterator[Figure]:
    for size, entries in product((2, 4), (800, 1600, 3200)):
        saving = np.mean([_most_saving(size, entries, run) for run in range(5)])
        work = f"The most that any batch can save of {entries // size:,} random rankings of {size}"
        yield Figure(f"{work}, by inverse information at equal scores", f"{saving:.0%}")


def run() -> Iterator[Figure]:
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", pk.PlackettWarning)
        checks = figure_one, bounds_against_errors, predictions, targets, swaps, savings, ceilings
        for study in checks:
            yield from study()


if __name__ == "__main__":
    show(run())
