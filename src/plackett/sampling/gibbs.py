"""Gibbs sampling: the stages that the kernels read, where chains start, and the chains."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from plackett.rankings.arrays import BELOW, FIRST, OPENS, TAIL, RankingArrays
from plackett.sampling import kernels
from plackett.sampling.choices import SamplingPrior
from plackett.sampling.slow_directions import SlowDirections
from plackett.support.progress import progress
from plackett.support.threads import in_threads
from plackett.support.types import Bools, Floats, Ints

_BLOCK_ENTRIES = 5_000_000  # the work between two looks at the progress bar or an interrupt
_START_SPREAD = 2.0


@dataclass(frozen=True, eq=False)
class Stages:
    """Which items remain at each stage. What a stage chose matters only through the counts."""

    offsets: Ints
    entries: Ints
    opens: Bools  # the entries at which a stage starts
    below: Bools  # the rankings whose unlisted items remain at every stage
    weights: Floats  # of each stage
    chosen: Floats  # the weight of the stages that chose each item
    passed: Floats  # and of those that chose others while it remained

    @classmethod
    def of(cls, arrays: RankingArrays) -> "Stages":
        n_items, offsets, entries = arrays.n_items, arrays.offsets, arrays.entries
        below = (arrays.unlisted == BELOW) & (arrays.sizes < n_items)
        opens, chosen = arrays.marks == OPENS, arrays.marks != TAIL
        lasts = offsets[1:][~below & (arrays.sizes > 0)] - 1
        alone = lasts[opens[lasts]]  # A stage with one remaining item says nothing.
        opens[alone] = chosen[alone] = False

        def by_item(each_ranking: Floats, each_entry: Ints | Bools | int = 1) -> Floats:
            amounts = np.repeat(each_ranking, arrays.sizes) * each_entry
            return np.asarray(np.bincount(entries, amounts, n_items), np.float64)

        def by_unlisted(each_ranking: Floats) -> Floats:
            return (each_ranking.sum() - by_item(each_ranking)).clip(min=0)

        opened = np.append(0, np.cumsum(opens))
        counts, first = np.diff(opened[offsets]), arrays.weights * (arrays.unlisted == FIRST)
        waited = opened[1:] - np.repeat(opened[offsets[:-1]], arrays.sizes) - chosen
        wins = by_item(arrays.weights, chosen) + by_unlisted(first)
        passed = by_item(arrays.weights, waited) + by_item(first)
        passed += by_unlisted(arrays.weights * counts * below)
        weights = np.repeat(arrays.weights, counts)
        if first.any():  # Every unlisted first bucket is one and the same stage, over all items.
            offsets = np.append(offsets, len(entries) + n_items)
            entries = np.append(entries, np.arange(n_items, dtype=np.int32))
            opens, below = np.append(opens, np.arange(n_items) == 0), np.append(below, False)
            weights = np.append(weights, first.sum())
            offsets.flags.writeable = entries.flags.writeable = False  # One compiled signature.
        return cls(offsets, entries, opens, below, weights, wins, passed)


class Sampler:
    """Sweeps over the items' parameters: scores about any origin, or η."""

    def __init__(self, prior: SamplingPrior) -> None:
        dataset, stages, self.slow = (
            prior.mode.dataset,
            Stages.of(prior.rankings),
            SlowDirections.of(prior),
        )
        components = dataset.roster.partition.labels.astype(np.int64)
        self.size = len(stages.entries) + len(components)
        self.arguments: list[Any] = [stages.offsets, stages.entries, stages.opens, stages.below]
        self.arguments += [stages.weights, components, prior.a + stages.chosen]
        self.has_level = dataset.family.has_level
        if self.has_level:
            self.arguments += [prior.b + stages.passed, components[stages.entries[stages.opens]]]
        else:
            self.arguments += [np.bincount(components, prior.a)]

    def sweep(self, rng: np.random.Generator, state: Floats, out: Floats) -> None:
        """Move the state on by one sweep for each row of `out`, which takes the draws."""
        sweeps: Any = kernels.geometric_sweeps if self.has_level else kernels.luce_sweeps
        for rows in [out] if self.slow is None else out[:, None]:
            if self.slow is not None:
                self.slow.move(rng, state)
            sweeps(rng, *self.arguments, state, rows)


def run_chains(prior: SamplingPrior, *, draws: int, warmup: int, chains: int, seed: int) -> Floats:
    """Parameters of shape (chains, draws, items). Each chain has its own stream of numbers."""
    sampler, mode = Sampler(prior), prior.mode.parameters
    spread = np.maximum(prior.mode.factor().diagonal, 1.0) ** -0.5
    generators = [np.random.default_rng([seed, chain]) for chain in range(chains)]
    # Apart, so that R-hat can tell whether the chains have forgotten where they began.
    states = [mode + _START_SPREAD * spread * rng.standard_normal(len(mode)) for rng in generators]
    result, step = np.empty((chains, draws, len(mode))), max(_BLOCK_ENTRIES // sampler.size, 1)
    step = min(step, draws)  # The warm-up borrows the room of the first draws.
    blocks = [slice(min(step, warmup - done)) for done in range(0, warmup, step)]
    blocks += [slice(done, done + step) for done in range(0, draws, step)]

    def work(task: tuple[int, slice]) -> None:
        chain, block = task
        sampler.sweep(generators[chain], states[chain], result[chain, block])

    with progress("Sampling", len(blocks)) as advance:
        for block in blocks:
            in_threads(work, [(chain, block) for chain in range(chains)])
            advance()
    return result
