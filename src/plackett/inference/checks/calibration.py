"""Observed against predicted wins and ties, over the pairs within the fitted rankings.

In the models of waiting times, how a pair comes out depends neither on the other items nor on when
the first of the two arrives. So every pair with a ranked member has its head-to-head chances, tail
or no tail. Davidson's model has that only for lone pairs; its longer rankings are simulated.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from plackett.estimation.estimate import Estimate
from plackett.models.family import Family, LogTie
from plackett.models.simulation import simulate
from plackett.rankings.arrays import TAIL, TIED, RankingArrays
from plackett.rankings.transforms import reversed_order
from plackett.support.types import Floats, Ints

MOST_PAIRS = 400_000
_MOST_ENTRIES = 1_000_000
_SIMULATED_ENTRIES = 200_000
_GROUPS = 10
_LEAST_IN_GROUP = 30


class Group(NamedTuple):
    """Pairs with like chances of an outcome: "win", for the stronger of the two, or "tie"."""

    outcome: str
    predicted: float
    observed: float
    share: float  # of all the pairs


@dataclass(frozen=True, eq=False)
class _Pairs:
    weights: Floats
    chances: dict[str, Floats]
    happened: dict[str, Floats]


def calibration(estimate: Estimate) -> list[Group]:
    part = estimate.dataset.part
    return calibration_of(
        part.family, part.entry_scores(estimate.parameters), estimate.log_tie, part.arrays
    )


def calibration_of(
    family: Family, values: Floats, log_tie: LogTie, arrays: RankingArrays
) -> list[Group]:
    """The rankings are as fitted, so worst first for the reverse model."""
    rng = np.random.default_rng(0)
    arrays = _sample(arrays, rng).with_everything_listed(purpose="checking the fit")
    seen, simulated = _pairs(family, values, log_tie, arrays, rng), None
    family = family.in_field(arrays.longest, log_tie)
    if not family.pairs_ignore_others and arrays.longest > 2:
        simulated = _pairs(
            family, values, log_tie, _replica(family, values, log_tie, arrays, rng), rng
        )
    return [
        group
        for outcome in (("win", "tie") if family.takes_ties else ("win",))
        for group in _groups(outcome, seen, simulated)
    ]


def _sample(arrays: RankingArrays, rng: np.random.Generator) -> RankingArrays:
    sizes, total = arrays.full_sizes(), arrays.weights.sum()
    if sizes.sum() <= _MOST_ENTRIES:
        return arrays
    count = max(1, int(_MOST_ENTRIES * total / (sizes @ arrays.weights)))
    drawn = rng.multinomial(count, arrays.weights / total)
    kept = np.flatnonzero(drawn)
    return arrays.take(kept).reweighted(drawn[kept] * total / count)


def _replica(
    family: Family, values: Floats, log_tie: LogTie, arrays: RankingArrays, rng: np.random.Generator
) -> RankingArrays:
    """The same sets, several times over, ranked by the model as deep as they were."""
    copies = arrays.take(
        np.tile(np.arange(len(arrays)), 1 + _SIMULATED_ENTRIES // len(arrays.entries))
    )
    top = np.bincount(copies.owners()[copies.marks != TAIL], minlength=len(copies))
    drawn, _ = simulate(
        family, values, copies.offsets, copies.entries, rng, log_tie=log_tie, top=top
    )
    return replace(reversed_order(drawn) if family.reverse else drawn, weights=copies.weights)


def _positions(arrays: RankingArrays, rng: np.random.Generator) -> tuple[Ints, Ints]:
    """Each ranked entry with each entry after it, or a sample of those.

    Of a best-worst answer that is the best against the rest, which is a top-1 ranking.
    """
    later = np.repeat(arrays.offsets[1:], arrays.sizes) - np.arange(len(arrays.entries)) - 1
    ends = np.cumsum(later * (arrays.marks <= TIED))
    total = int(ends[-1])
    numbers = (
        np.arange(total) if total <= MOST_PAIRS else np.sort(rng.integers(total, size=MOST_PAIRS))
    )
    first = np.searchsorted(ends, numbers, side="right")
    return first, first + ends[first] - numbers


def _pairs(
    family: Family,
    values: Floats,
    log_tie: LogTie,
    arrays: RankingArrays,
    rng: np.random.Generator,
) -> _Pairs:
    first, second = _positions(arrays, rng)
    buckets = np.cumsum(arrays.marks != TIED)
    tied = buckets[first] == buckets[second]
    ahead, behind = values[arrays.entries[first]], values[arrays.entries[second]]
    chances = family.pair_chances(np.maximum(ahead, behind), np.minimum(ahead, behind), log_tie)
    won = ~tied * (1 + np.sign(ahead - behind)) / 2  # Of two equals, either is the stronger.
    return _Pairs(
        arrays.weights[arrays.owners()[first]] * (~tied | family.takes_ties),
        {"win": chances[0], "tie": chances[1]},
        {"win": won, "tie": 1.0 * tied},
    )


def _groups(outcome: str, seen: _Pairs, simulated: _Pairs | None) -> Iterator[Group]:
    # Rounded, so that one pair of items is never parted by its last digit.
    chances, total = seen.chances[outcome].round(9), seen.weights.sum()
    count = int(np.clip(total // _LEAST_IN_GROUP, 1, _GROUPS))
    levels = np.arange(1, count + 1) / count
    edges = np.unique(np.quantile(chances, levels, weights=seen.weights, method="inverted_cdf"))[
        :-1
    ]
    source = simulated or seen
    expected = seen.chances if simulated is None else simulated.happened
    seen_in, source_in = (
        np.searchsorted(edges, x.chances[outcome].round(9)) for x in (seen, source)
    )
    for group in range(len(edges) + 1):
        here, there = seen_in == group, source_in == group
        if seen.weights[here].any() and source.weights[there].any():
            yield Group(
                outcome,
                float(np.average(expected[outcome][there], weights=source.weights[there])),
                float(np.average(seen.happened[outcome][here], weights=seen.weights[here])),
                float(seen.weights[here].sum() / total),
            )
