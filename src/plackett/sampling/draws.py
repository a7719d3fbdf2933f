"""What posterior draws say about scores and ranks. Draws have a row each, and a column an item."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from plackett.inference.covariance.forms import Dense
from plackett.inference.covariance.quasi_variances import MAX_ITEMS, quasi_errors
from plackett.inference.covariance.rank_intervals import LEVEL, ranks_of
from plackett.inference.covariance.uncertainty import Margins
from plackett.rankings.graphs import Partition
from plackett.sampling.diagnostics import column_blocks
from plackett.support.notes import Note
from plackett.support.types import Floats, Ints

_ENDS = ((1 - LEVEL) / 2, (1 + LEVEL) / 2)


@dataclass(frozen=True, eq=False)
class FromDraws:
    """An `Uncertainty`: means, standard deviations and central intervals."""

    draws: Floats
    partition: Partition
    notes: tuple[Note, ...] = ()

    @cached_property
    def scores(self) -> Floats:
        return self.draws.mean(axis=0)

    @cached_property
    def intervals(self) -> Floats:
        return np.vstack([self.scores, spread_of(self.draws)])

    def gap(self, one: int, other: int) -> Floats:
        gaps = self.draws[:, [one]] - self.draws[:, [other]]
        return np.append(gaps.mean(), spread_of(gaps))

    @cached_property
    def margins(self) -> Margins:
        partition = self.partition
        lower, upper = rank_bands(
            ranks_in(self.draws, partition), partition.sizes[partition.labels]
        )
        shown = ranks_of(self.scores, partition)
        quasi = np.full(len(shown), np.nan), np.nan
        if len(shown) <= MAX_ITEMS:
            matrix = np.cov(self.draws, rowvar=False)
            quasi = quasi_errors(partition, Dense(np.diag(matrix), (matrix,)))
        return Margins(np.minimum(lower, shown), np.maximum(upper, shown), *quasi)


def spread_of(draws: Floats) -> Floats:
    """Rows of each column's standard deviation and the two ends of its central interval."""
    values = np.empty((3, draws.shape[1]))
    for block in column_blocks(*draws.shape):
        rows = np.ascontiguousarray(draws[:, block].T)
        values[0, block] = rows.std(axis=1, ddof=1)
        values[1:, block] = np.quantile(rows, _ENDS, axis=1)
    return values


def ranks_in(draws: Floats, partition: Partition) -> Ints:
    """Each item's rank within its component in each draw, with a row for each item."""
    ranks = np.empty(draws.shape[::-1], np.min_scalar_type(partition.sizes.max()))
    by_place = np.concatenate([np.arange(1, size + 1) for size in partition.sizes])
    for block in column_blocks(*ranks.shape):
        order = np.argsort(-draws[block], axis=1)
        if len(partition) > 1:
            by_component = np.argsort(partition.labels[order], axis=1, kind="stable")
            order = np.take_along_axis(order, by_component, axis=1)
        np.put_along_axis(ranks[:, block].T, order, by_place, axis=1)
    return ranks


def rank_shares(ranks: Ints, items: Ints) -> tuple[Ints, Ints, Floats]:
    """Item, rank and share of the draws, for each rank that one of these items took."""
    seen, counts = zip(*(np.unique(ranks[item], return_counts=True) for item in items), strict=True)
    owners = np.repeat(items, list(map(len, seen)))
    return owners, np.concatenate(seen).astype(np.int64), np.concatenate(counts) / ranks.shape[1]


def rank_bands(ranks: Ints, sizes: Ints) -> tuple[Floats, Floats]:
    """Intervals that hold all the ranks together in 95% of the draws; `sizes` bound the ranks.

    Each item's own interval is stretched about its median, on a log-odds scale and by one factor
    for all. The draws' extremes would not do: with many items, a new draw often passes one.
    """
    blocks, tops = column_blocks(*ranks.shape[::-1]), sizes[:, None] + 1.0
    marks = (_ENDS[0], 0.5, _ENDS[1])
    low, middle, high = np.hstack(
        [np.quantile(ranks[block], marks, axis=1, method="inverted_cdf") for block in blocks]
    ).astype(np.float64)[:, :, None]

    def odds(values: Floats, block: slice = slice(None)) -> Floats:
        return np.log(values / (tops[block] - values))

    centre = odds(middle)
    below, above = centre - odds(low - 0.5), odds(high + 0.5) - centre
    needed = np.zeros(ranks.shape[1])
    for block in blocks:
        away = odds(ranks[block].astype(np.float64), block) - centre[block]
        needed = np.maximum(
            needed, np.maximum(-away / below[block], away / above[block]).max(axis=0)
        )
    stretch = np.quantile(needed, LEVEL, method="higher") * (1 + 1e-9)
    lower, upper = (
        tops / (1 + np.exp(-ends.clip(-50, 50)))
        for ends in (centre - stretch * below, centre + stretch * above)
    )
    lower, upper = np.minimum(np.ceil(lower - 1e-7), low), np.maximum(np.floor(upper + 1e-7), high)
    return lower.ravel().clip(1, sizes), upper.ravel().clip(1, sizes)
