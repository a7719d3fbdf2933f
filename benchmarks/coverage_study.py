"""How often 95% intervals hold the truth, on seeded simulations.

`python -m benchmarks.coverage_study` prints the table of docs/uncertainty.md.
"""

import warnings
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial

import numpy as np
import polars as pl
from scipy.special import log_ndtr

import plackett as pk
from benchmarks import pools
from benchmarks.measure import Figure
from plackett.models.registry import FAMILIES
from plackett.models.simulation import simulate
from plackett.support.types import Floats, Ints

N_ITEMS, SPREAD, LEVEL, LOG_TIE = 12, 0.7, -1.5, {2: -0.5}
RATERS, RANKINGS_EACH, SHARED_TASTE = 100, 12, 0.6
USUAL, AWKWARD, AT_LEAST = (0.93, 0.97), (0.92, 0.98), (0.92, 1.0)


def random_sets(rng: np.random.Generator, count: int, size: int) -> Ints:
    return rng.permuted(np.tile(np.arange(N_ITEMS), (count, 1)), axis=1)[:, :size]


def independent(rng, scores: Floats, *, model="luce", count=150, size=4, top=None) -> pk.Rankings:
    parameters = FAMILIES[model].sign * scores + LEVEL
    entries, offsets = random_sets(rng, count, size).ravel(), np.arange(count + 1) * size
    arrays, _ = simulate(
        FAMILIES[model], parameters, offsets, entries, rng, log_tie=LOG_TIE, top=top
    )
    return pk.Rankings(tuple(range(N_ITEMS)), arrays)


def sparse(rng, scores: Floats) -> pk.Rankings:
    """Whole rounds cut into sets, so that no item is left without a score."""
    entries = random_sets(rng, 10, N_ITEMS).ravel()
    arrays, _ = simulate(FAMILIES["luce"], scores, np.arange(0, len(entries) + 1, 4), entries, rng)
    return pk.Rankings(tuple(range(N_ITEMS)), arrays)


def by_raters(rng, scores: Floats, *, raters=RATERS) -> pk.Rankings:
    """Each rater has lasting tastes, through a Gaussian copula on the Gumbel noise.

    Any one ranking then follows the luce model exactly, so the true scores are known.
    """
    sets = random_sets(rng, raters * RANKINGS_EACH, 4)
    rankings = np.indices(sets.shape)[0]
    tastes = rng.normal(size=(raters, N_ITEMS))[rankings // RANKINGS_EACH, sets]
    noise = SHARED_TASTE**0.5 * tastes + (1 - SHARED_TASTE) ** 0.5 * rng.normal(size=sets.shape)
    utilities = scores[sets] - np.log(-log_ndtr(noise))
    columns = {"ranking": rankings, "item": sets, "score": utilities}
    columns["rater"] = rankings // RANKINGS_EACH
    frame = pl.DataFrame({name: values.ravel() for name, values in columns.items()})
    return pk.read(frame, layout="long", ranking="ranking", item="item", score="score")


def of_normal_scores(draw: Callable[..., pk.Rankings], spread: float = SPREAD) -> Callable:
    def with_truth(seed: int) -> tuple[Floats, pk.Rankings]:
        rng = np.random.default_rng(seed)
        truth = rng.normal(0, spread, N_ITEMS)
        truth -= truth.mean()
        return truth, draw(rng, truth)

    return with_truth


def of_pool(pool: Callable, reading: dict | None = None, **shape) -> Callable:
    def with_truth(seed: int) -> tuple[Floats, pk.Rankings]:
        truth, frame = pool(seed, **shape)
        return truth, pk.read(frame, **reading or {})

    return with_truth


def with_halved_ties(seed: int) -> tuple[Floats, pk.Rankings]:
    """The truth is what the fit of every pair's expected results gives."""
    scores, data = of_normal_scores(partial(independent, count=600, size=2, model="davidson"))(seed)
    pairs = np.argwhere(~np.eye(N_ITEMS, dtype=bool))
    win, tie, _ = FAMILIES["davidson"].pair_chances(*scores[pairs.T], LOG_TIE)
    return pk.fit(pk.Rankings.from_orderings(pairs, weights=win + tie / 2)).scores, data


@dataclass(frozen=True)
class Case:
    data: str
    command: str
    draw: Callable[[int], tuple[Floats, pk.Rankings]]
    analyse: Callable[[pk.Rankings], "pk.Fit | pk.Posterior"]
    runs: int
    target: tuple[float, float] | None  # None if these intervals are not meant to cover


@dataclass(frozen=True)
class Coverage:
    scores: float
    gaps: float
    ranks: float  # the share of runs in which every rank interval held

    def meets(self, least: float, most: float) -> bool:
        return least <= self.scores <= most and least <= self.gaps <= most and self.ranks >= least


def pool_case(data, draw, runs=500, *, verb="fit", target=AWKWARD, **options) -> Case:
    flags = "".join(f" --{name} {value}" for name, value in options.items())
    return Case(
        data, verb + flags, draw, partial(getattr(pk, verb), threads=1, **options), runs, target
    )


def case(data, draw, runs=1000, *, spread=SPREAD, target=USUAL, **options) -> Case:
    return pool_case(data, of_normal_scores(draw, spread), runs, target=target, **options)


def model_case(model: str, runs=1000, *, verb="fit") -> Case:
    return case(
        "150 rankings of 4", partial(independent, model=model), runs, verb=verb, model=model
    )


_PAIRS, _RATED = partial(independent, count=600, size=2), f"{RATERS} dependent raters"
_BOOTSTRAP = {"errors": "bootstrap", "replicates": 200}
_UNEQUAL = "100 raters, of whom one gives a third"
_ERRORS = {
    "model": {},
    "robust": {"errors": "robust"},
    "bootstrap": _BOOTSTRAP,
    "breaking": {"method": "full-breaking"},
}
CASES = {
    "luce": model_case("luce"),
    "geometric": model_case("geometric"),
    "geometric-reverse": model_case("geometric-reverse"),
    "davidson": model_case("davidson"),
    "pairs": case("600 pairs", _PAIRS),
    "tied pairs": case("600 pairs with ties", partial(_PAIRS, model="davidson")),
    "ballots": case("200 ballots, top 3 of 12", partial(independent, count=200, size=12, top=3)),
    "near ties": case("150 rankings of 4, scores within 0.01", independent, spread=0.001),
    "little data": case("30 rankings of 4, 10 for each item", sparse, target=None),
    "breaking": case("150 rankings of 4", independent, method="full-breaking"),
    "disjoint": case("150 rankings of 4", independent, method="independent-breaking"),
    "spectral": case("150 rankings of 4", independent, 200, method="spectral", replicates=200),
    "robust": case("150 rankings of 4", independent, errors="robust"),
    "bootstrap": case("150 rankings of 4", independent, 400, **_BOOTSTRAP),
    "raters ignored": case(_RATED, by_raters, 500, target=None),
    "raters": case(_RATED, by_raters, 500, cluster="rater"),
    "raters bootstrap": case(_RATED, by_raters, 200, cluster="rater", **_BOOTSTRAP),
    **{
        f"{count} raters": case(
            f"{count} dependent raters",
            partial(by_raters, raters=count),
            500,
            target=AWKWARD,
            cluster="rater",
        )
        for count in (10, 5)
    },
    "unequal raters": pool_case(_UNEQUAL, of_pool(pools.unequal_raters), cluster="rater"),
    "unequal raters bootstrap": pool_case(
        _UNEQUAL, of_pool(pools.unequal_raters), 200, cluster="rater", **_BOOTSTRAP
    ),
    **{
        f"bridge of {links}, {name}": pool_case(
            f"Two groups joined by {links} of {600 + links} rankings",
            of_pool(pools.thin_bridge, links=links),
            200,
            target=AT_LEAST,
            **options,
        )
        for links in (1, 3)
        for name, options in _ERRORS.items()
    },
    **{
        f"survey of mean {mean}": pool_case(
            f"500 respondents, `--survey-weight` of mean {mean:,}",
            of_pool(pools.weighted_survey, {"survey_weight": "weight"}, mean=mean),
        )
        for mean in (1, 1000)
    },
    "halved ties": pool_case("600 pairs with ties", with_halved_ties, ties="half"),
    "luce posterior": model_case("luce", 200, verb="sample"),
    "geometric posterior": model_case("geometric", 200, verb="sample"),
}


def coverage_of(case: Case, runs: int | None = None) -> Coverage:
    """Every run draws new true scores, sets and outcomes, from its own seed."""
    held = []
    for run_number in range(runs or case.runs):
        with warnings.catch_warnings(action="ignore", category=pk.PlackettWarning):
            truth, data = case.draw(run_number)
            result = case.analyse(data)
            table = result.table()
        truth = truth - truth.mean()
        # From one half of the items to the other, which is across the bridge where there is one.
        items, pairs = table["item"].cast(int).to_numpy(), np.arange(len(truth)).reshape(2, -1).T
        own, ranks = truth[items], 1 + (truth > truth[items, None]).sum(axis=1)
        gaps = [(result.contrast(a, b), truth[a] - truth[b]) for a, b in pairs]
        lower, upper, best, worst = table["lower", "upper", "rank_lower", "rank_upper"].to_numpy().T
        held.append(
            [
                ((lower <= own) & (own <= upper)).mean(),
                np.mean([found.lower <= gap <= found.upper for found, gap in gaps]),
                ((best <= ranks) & (ranks <= worst)).all(),
            ]
        )
    return Coverage(*np.mean(held, axis=0))


def false_differences(runs: int = 1000) -> float:
    """How often `--by` parts two random halves of a weighted survey, at the 5% level."""
    rejected = []
    for seed in range(runs):
        frame = pools.weighted_survey(seed)[1].with_columns(half=pl.col("ranking") % 2)
        with warnings.catch_warnings(action="ignore", category=pk.PlackettWarning):
            test = pk.fit_by(pk.read(frame, survey_weight="weight"), "half", threads=1).test
        rejected.append(test.p_value < 0.05)
    return float(np.mean(rejected))


def run() -> Iterator[Figure]:
    for case in CASES.values():
        found = coverage_of(case)
        yield Figure(
            f"Coverage of `{case.command}` on {case.data}, {case.runs:,} runs",
            f"scores {found.scores:.1%}, gaps {found.gaps:.1%}, all ranks {found.ranks:.1%}",
            "{:.0%} to {:.0%}".format(*case.target) if case.target else "",
            found.meets(*case.target) if case.target else None,
        )


if __name__ == "__main__":
    print("| Data | Command | Runs | Scores | Gaps | All ranks at once |\n" + "|---" * 6 + "|")
    for each in CASES.values():
        shares = (f"{share:.1%}" for share in vars(coverage_of(each)).values())
        cells = [each.data, f"`{each.command}`", f"{each.runs:,}", *shares]
        print(f"| {' | '.join(cells)} |", flush=True)
    print(
        "\nAlike groups of a weighted survey are found to differ in "
        f"{false_differences():.1%} of runs."
    )
