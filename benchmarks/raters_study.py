"""Whether the models of raters find the truth, and their intervals cover it, in simulation.

`python -m benchmarks.raters_study [segments] [reliability] [tree] [respondents]`
"""

import sys
import warnings
from collections.abc import Iterator

import numpy as np
import polars as pl
from scipy.optimize import linear_sum_assignment

import plackett as pk
from benchmarks.measure import Figure, show
from benchmarks.rater_panels import answers, centred, covered, panel, reliabilities

SHARES = (0.5, 0.3, 0.2)


def _coverage(work: str, hits: list, least: float = 0.91, most: float = 0.98) -> Figure:
    share = np.mean(np.concatenate(hits))
    target = f"{least:.0%} to {most:.0%}"
    return Figure(f"{work}: coverage", f"{share:.1%}", target, least <= share <= most)


def _surveyed(frame: pl.DataFrame, count: int, rng: np.random.Generator) -> pk.Rankings:
    weights = pl.Series(np.exp(rng.normal(0, 0.6, count))).gather(frame["rater"])
    return pk.read(frame.with_columns(w=weights), survey_weight="w")


def segments() -> Iterator[Figure]:
    for true, least in ((3, 16), (1, 19)):
        found = 0
        for seed in range(20):
            rng = np.random.default_rng(seed)
            members = rng.choice(3, 500, p=SHARES) % true
            data = panel(rng.normal(size=(3, 8))[members], 1, 8, rng)
            found += pk.segments(data, rater="rater").n_segments == true
        work = f"segments, 500 raters rank 8 items: runs that find a true {true}"
        yield Figure(work, f"{found} of 20", f"at least {least}", found >= least)
    for work, tasks, size, how in (
        ("one ranking of 8", 1, 8, {}),
        ("ten pairs with ties", 10, 2, {"model": "davidson"}),
        ("three rankings of 4 with ties", 3, 4, {"model": "geometric"}),
        ("sampling weights", 3, 4, {}),
    ):
        hits, share_hits = [], []
        for seed in range(40):
            rng = np.random.default_rng(seed)
            truth = centred(rng.normal(0, 1.2, (3, 8)))
            scores = truth[rng.choice(3, 1000, p=SHARES)] - 1.5
            frame = answers(scores, tasks, size, rng, **how)
            data = _surveyed(frame, 1000, rng) if "weights" in work else pk.read(frame)
            result = pk.segments(data, rater="rater", n_segments=3)
            fitted = np.array([fit.scores for fit in result.fits.values()])
            match = linear_sum_assignment(((fitted[:, None] - truth) ** 2).sum(axis=2))[1]
            hits += [covered(fit.table(), truth[match[k - 1]]) for k, fit in result.fits.items()]
            misses = abs(result.shares - np.take(SHARES, match))
            share_hits.append(misses <= 1.96 * np.array(result.share_errors))
        yield _coverage(f"segments' scores, 1,000 raters, {work}", hits)
        yield _coverage(f"segments' shares, 1,000 raters, {work}", share_hits)


def reliability() -> Iterator[Figure]:
    for work, count, tasks, size, how in (
        ("200 raters, 20 pairs each", 200, 20, 2, {}),
        ("800 raters, 5 pairs each", 800, 5, 2, {}),
        ("ten judges, 500 pairs each", 10, 500, 2, {}),
        ("ten judges, 20,000 pairs each", 10, 20_000, 2, {}),
        ("200 raters, 30 pairs with ties", 200, 30, 2, {"model": "davidson"}),
        ("200 raters, 5 rankings of 4 with ties", 200, 5, 4, {"model": "geometric"}),
        ("sampling weights", 400, 20, 2, {}),
    ):
        hits = []
        for seed in range(60):
            rng = np.random.default_rng(seed)
            truth, sharpness = centred(rng.normal(size=20)), reliabilities(count, rng)
            frame = answers(np.outer(sharpness, truth) - 1.5, tasks, size, rng, **how)
            data = _surveyed(frame, count, rng) if "weights" in work else pk.read(frame)
            hits.append(covered(pk.reliability(data, rater="rater").table(), truth))
        yield _coverage(f"reliability, {work}", hits)
    for model in ("luce", "davidson"):
        squares = np.zeros(2)
        for seed in range(60):
            rng = np.random.default_rng(seed)
            truth = centred(rng.normal(size=20))
            data = panel(np.tile(truth, (200, 1)), 20, 2, rng, model=model)
            fits = pk.reliability(data, rater="rater"), pk.fit(data)
            squares += [((fit.scores - truth) ** 2).sum() for fit in fits]
        ratio = np.sqrt(squares[0] / squares[1])
        work = f"reliability, 200 raters who are alike, {model}: error over a plain fit's"
        yield Figure(work, f"{ratio:.3f}", "at most 1.05", ratio <= 1.05)


def tree() -> Iterator[Figure]:
    for work, tasks, spread, how in (
        ("one ranking each", 1, 0.0, {}),
        ("a file sorted by its first item", 1, 0.0, {}),
        ("ten rankings each, and tastes of their own", 10, 1.0, {}),
        ("ties", 3, 0.5, {"model": "geometric"}),
        ("sampling weights that follow a column", 3, 0.5, {}),
    ):
        splits, runs = 0, 400
        for seed in range(runs):
            rng = np.random.default_rng(seed)
            scores = rng.normal(size=6) + rng.normal(0, spread, (400, 6)) - 1
            traits = pl.DataFrame(
                {
                    "rater": np.arange(400),
                    "x": (x := rng.normal(size=400)),
                    "age": rng.integers(18, 80, 400),
                    "three": rng.integers(3, size=400),
                    "sex": rng.choice(list("fm"), 400),
                    "region": rng.choice(list("abcde"), 400),
                    "w": np.exp(0.6 * x),
                }
            )
            frame = answers(scores, tasks, 4, rng, **how).join(traits, "rater")
            if "sorted" in work:
                first = pl.col("item").sort_by("rank").first().over("ranking")
                frame = frame.sort(first, "ranking", "slot")
            data = pk.read(frame, survey_weight="w" if "weights" in work else None)
            splits += len(pk.tree(data, on="x,age,three,sex,region", rater="rater").fits) > 1
        work = f"trees on five useless columns, 400 raters, {work}: false splits"
        yield Figure(work, f"{splits / runs:.1%}", "at most 8%", splits / runs <= 0.08)


def respondents() -> Iterator[Figure]:
    for work, n_items, tasks, size, variance, how in (
        ("12 rankings of 4 of 12 items", 12, 12, 4, 2.0, {}),
        ("3 rankings of 4 of 12 items", 12, 3, 4, 1.0, {}),
        ("4 rankings of 8 of 12 items", 12, 4, 8, 1.0, {}),
        ("15 rankings of 4 of 30 items", 30, 15, 4, 1.0, {}),
        ("30 pairs of 8 items, with ties", 8, 30, 2, 1.0, {"model": "davidson"}),
        ("8 rankings of 4 of 8 items, with ties", 8, 8, 4, 1.0, {"model": "geometric"}),
    ):
        ratios, hits, own_hits = [], [], []
        for seed in range(20):
            rng = np.random.default_rng(seed)
            mean = centred(rng.normal(size=n_items))
            tastes = centred(rng.normal(0, np.sqrt(variance), (300, n_items)))
            result = pk.respondents(
                panel(mean + tastes - 1.5, tasks, size, rng, **how), rater="rater"
            )
            table, own = result.table(), result.raters()
            ratios.append((table["spread"] ** 2).mean() / tastes.var())
            hits.append(covered(table, mean))
            misses = own["score"].to_numpy() - (mean + tastes)[own["rater"], own["item"]]
            own_hits.append(abs(misses) <= 1.96 * own["se"].to_numpy())
        work, ratio = f"respondents, 300 raters, {work}", np.mean(ratios)
        yield Figure(
            f"{work}: variance over the truth", f"{ratio:.2f}", "within 15%", abs(ratio - 1) <= 0.15
        )
        yield _coverage(f"{work}: the means", hits, 0.92, 0.97)
        yield _coverage(f"{work}: raters' own scores", own_hits, 0.92, 0.97)


if __name__ == "__main__":
    warnings.simplefilter("ignore", pk.PlackettWarning)
    studies = {study.__name__: study for study in (segments, reliability, tree, respondents)}
    for name in sys.argv[1:] or studies:
        show(studies[name]())
