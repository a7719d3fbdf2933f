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
from benchmarks.measure import Figure
from plackett.models.registry import MODELS
from plackett.models.simulation import simulate
from plackett.support.types import Floats, Ints

N_ITEMS, SPREAD, LEVEL, LOG_TIE = 12, 0.7, -1.5, {2: -0.5}
RATERS, RANKINGS_EACH, SHARED_TASTE = 100, 12, 0.6
LEAST, MOST = 0.93, 0.97


def random_sets(rng: np.random.Generator, count: int, size: int) -> Ints:
    return rng.permuted(np.tile(np.arange(N_ITEMS), (count, 1)), axis=1)[:, :size]


def independent(rng, scores: Floats, *, model="luce", count=150, size=4, top=None) -> pk.Rankings:
    parameters = MODELS[model].sign * scores + LEVEL
    entries, offsets = random_sets(rng, count, size).ravel(), np.arange(count + 1) * size
    arrays, _ = simulate(parameters, offsets, entries, rng, model=model, log_tie=LOG_TIE, top=top)
    return pk.Rankings(tuple(range(N_ITEMS)), arrays)


def sparse(rng, scores: Floats) -> pk.Rankings:
    """Whole rounds cut into sets, so that no item is left without a score."""
    entries = random_sets(rng, 10, N_ITEMS).ravel()
    arrays, _ = simulate(scores, np.arange(0, len(entries) + 1, 4), entries, rng)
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


@dataclass(frozen=True)
class Case:
    data: str
    command: str
    draw: Callable[..., pk.Rankings]
    analyse: Callable[[pk.Rankings], "pk.Fit | pk.Posterior"]
    runs: int
    spread: float = SPREAD
    promised: bool = True  # whether these intervals are meant to cover


@dataclass(frozen=True)
class Coverage:
    scores: float
    gaps: float
    ranks: float  # the share of runs in which every rank interval held

    @property
    def is_honest(self) -> bool:
        return LEAST <= self.scores <= MOST and LEAST <= self.gaps <= MOST and self.ranks >= LEAST


def case(data, draw, runs=1000, *, verb="fit", spread=SPREAD, promised=True, **options) -> Case:
    flags = "".join(f" --{name} {value}" for name, value in options.items())
    analyse = partial(getattr(pk, verb), threads=1, **options)
    return Case(data, verb + flags, draw, analyse, runs, spread, promised)


def model_case(model: str, runs=1000, *, verb="fit") -> Case:
    return case(
        "150 rankings of 4", partial(independent, model=model), runs, verb=verb, model=model
    )


_PAIRS, _RATED = partial(independent, count=600, size=2), f"{RATERS} dependent raters"
_BOOTSTRAP = {"errors": "bootstrap", "replicates": 200}
CASES = {
    "luce": model_case("luce"),
    "geometric": model_case("geometric"),
    "geometric-reverse": model_case("geometric-reverse"),
    "davidson": model_case("davidson"),
    "pairs": case("600 pairs", _PAIRS),
    "tied pairs": case("600 pairs with ties", partial(_PAIRS, model="davidson")),
    "ballots": case("200 ballots, top 3 of 12", partial(independent, count=200, size=12, top=3)),
    "near ties": case("150 rankings of 4, scores within 0.01", independent, spread=0.001),
    "little data": case("30 rankings of 4, 10 for each item", sparse, promised=False),
    "breaking": case("150 rankings of 4", independent, method="full-breaking"),
    "disjoint": case("150 rankings of 4", independent, method="independent-breaking"),
    "spectral": case("150 rankings of 4", independent, 200, method="spectral", replicates=200),
    "robust": case("150 rankings of 4", independent, errors="robust"),
    "bootstrap": case("150 rankings of 4", independent, 400, **_BOOTSTRAP),
    "raters ignored": case(_RATED, by_raters, 500, promised=False),
    "raters": case(_RATED, by_raters, 500, cluster="rater"),
    "raters bootstrap": case(_RATED, by_raters, 200, cluster="rater", **_BOOTSTRAP),
    "few raters": case(
        "10 dependent raters", partial(by_raters, raters=10), 500, promised=False, cluster="rater"
    ),
    "luce posterior": model_case("luce", 200, verb="sample"),
    "geometric posterior": model_case("geometric", 200, verb="sample"),
}


def coverage_of(case: Case, runs: int | None = None) -> Coverage:
    """Every run draws new true scores, sets and outcomes, from its own seed."""
    held = []
    for run_number in range(runs or case.runs):
        rng = np.random.default_rng(run_number)
        truth = rng.normal(0, case.spread, N_ITEMS)
        truth -= truth.mean()
        with warnings.catch_warnings(action="ignore", category=pk.PlackettWarning):
            result = case.analyse(case.draw(rng, truth))
            table = result.table()
        items, pairs = table["item"].cast(int).to_numpy(), np.arange(N_ITEMS).reshape(-1, 2)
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


def run() -> Iterator[Figure]:
    for case in CASES.values():
        found = coverage_of(case)
        yield Figure(
            f"Coverage of `{case.command}` on {case.data}, {case.runs:,} runs",
            f"scores {found.scores:.1%}, gaps {found.gaps:.1%}, all ranks {found.ranks:.1%}",
            "93 to 97%; all ranks at least 93%" if case.promised else "",
            found.is_honest if case.promised else None,
        )


if __name__ == "__main__":
    print("| Data | Command | Runs | Scores | Gaps | All ranks at once |\n" + "|---" * 6 + "|")
    for each in CASES.values():
        shares = (f"{share:.1%}" for share in vars(coverage_of(each)).values())
        cells = [each.data, f"`{each.command}`", f"{each.runs:,}", *shares]
        print(f"| {' | '.join(cells)} |", flush=True)
