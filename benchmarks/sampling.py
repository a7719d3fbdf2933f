"""A Gibbs draw against a gradient pass, on the golf season collected by D. A. Henderson."""

import warnings
from collections.abc import Iterator

import numpy as np

import plackett as pk
from benchmarks.measure import DATA, Figure, seconds, show
from plackett.estimation.estimate import estimate
from plackett.estimation.options import FitOptions
from plackett.estimation.preparing.in_memory import prepare
from plackett.priors.registry import PriorChoice
from plackett.sampling.choices import sampling_prior
from plackett.sampling.gibbs import Sampler

BATCH = 500


def run() -> Iterator[Figure]:
    warnings.simplefilter("ignore", pk.PlackettWarning)
    data = pk.read(DATA / "golf-2021.csv")
    dataset = prepare(data, FitOptions())
    prior = sampling_prior(estimate(dataset, FitOptions()), PriorChoice.parse("beta:1,1"))
    sampler, rng = Sampler(prior), np.random.default_rng(0)
    state, out = dataset.likelihood.start(), np.empty((BATCH, data.n_items))
    draws, passes = [], []
    for _ in range(7):  # In turns, so that both meet the same load on the machine.
        draws.append(seconds(lambda: sampler.sweep(rng, state, out), repeats=1))
        passes.append(seconds(lambda: [dataset.likelihood.expand(x).value for x in out], repeats=1))
    draw, gradient = min(draws) / BATCH, min(passes) / BATCH
    yield Figure(
        "One Gibbs draw of the golf season, with the level's move, on one core",
        f"{draw / gradient:.1f} gradient passes ({draw * 1e6:.0f} µs against "
        f"{gradient * 1e6:.0f} µs; {1 / draw:,.0f} draws a second)",
        "at most 5",
        draw <= 5 * gradient,
    )

    def table():
        return pk.sample(data, threads=1).table()

    whole, least = seconds(table, repeats=3), table()["ess"].min()
    yield Figure(
        "`pk.sample` of the golf season and its table, 4 chains of 1,000 draws, on one core",
        f"{whole:.1f} s; the least effective sample size is {least:,.0f}",
    )


if __name__ == "__main__":
    show(run())
