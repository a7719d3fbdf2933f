"""A back-test: tune before a cut, then forecast each later period from earlier rankings alone."""

from dataclasses import dataclass, replace

import numpy as np
import polars as pl

from plackett.dynamics.elo import Elo
from plackett.dynamics.forecasts import Outlook
from plackett.dynamics.settings import Settings
from plackett.dynamics.sharpness import sharpness_of
from plackett.dynamics.smoothed import Smoothed, smoothed
from plackett.dynamics.timeline import Timeline
from plackett.inference.prediction.forecasts import field_chances, normal_draws
from plackett.io.times.periods import Periods
from plackett.models.family import Family
from plackett.rankings.arrays import OPENS, TIED
from plackett.support.errors import PlackettError
from plackett.support.progress import progress
from plackett.support.types import Bools, Floats, Ints

SYSTEMS = ("track", "static", "elo")
_LEAST_CHANCE = 1e-12


@dataclass(frozen=True, eq=False)
class Fixtures:
    """Rankings whose entries are in an order that does not give the result away."""

    timeline: Timeline
    sources: Ints  # the input's ranking of each
    won: Bools  # for each entry, whether it came first, alone or not

    @classmethod
    def of(cls, timeline: Timeline, chosen: Ints, slots: Ints | None) -> "Fixtures":
        """Entries go by their slots, or else by name."""
        arrays, items = timeline.arrays.take(chosen), timeline.matrices[0]
        buckets = np.cumsum(arrays.marks != TIED)
        won = buckets == np.repeat(buckets[arrays.offsets[:-1]], arrays.sizes)
        if slots is None:
            names = pl.Series(timeline.kinds[0].labels).rank().to_numpy()
            slots = np.minimum.reduceat(names[items.indices], items.indptr[:-1])
        order = np.lexsort((slots[arrays.entries], arrays.owners()))
        blind = replace(arrays, entries=arrays.entries[order], marks=np.full(len(order), OPENS))
        return cls(timeline.rearranged(blind, chosen), chosen, won[order])

    @property
    def labels(self) -> pl.Series:
        """Of each entry; a team has its players' names."""
        timeline, items = self.timeline, self.timeline.matrices[0]
        names = pl.Series("name", timeline.kinds[0].labels).gather(items.indices)
        if not timeline.has_teams:
            return names
        entries = np.repeat(np.arange(items.shape[0]), np.diff(items.indptr))
        sides = names.to_frame().group_by(pl.Series("entry", entries), maintain_order=True)
        return sides.agg(pl.col("name").sort().cast(pl.String).str.join(" + "))["name"]

    def losses(self, chances: Floats, *, has_ties: bool) -> Floats:
        """Of each fixture. Where a tie is no outcome of its own, its members share the loss."""
        logs, starts = (
            -np.log(np.maximum(chances, _LEAST_CHANCE)),
            self.timeline.arrays.offsets[:-1],
        )
        wins = logs[::2].T.ravel() if logs.ndim == 2 else logs
        winners = np.add.reduceat(1.0 * self.won, starts)
        shared = np.add.reduceat(wins * self.won, starts) / winners
        return np.where(winners > 1, logs[1], shared) if has_ties and logs.ndim == 2 else shared


@dataclass(frozen=True, eq=False)
class Systems:
    """All that is tuned before the cut."""

    family: Family
    tracked: Settings
    sharpness: float
    static: Settings
    elo: Elo

    @classmethod
    def of(cls, past: Smoothed, static: Settings) -> "Systems":
        elo = Elo.tuned(past.timeline, past.settings.periods, has_ties=past.family.takes_ties)
        return cls(past.family, past.settings, sharpness_of(past), static, elo)

    def _chances(self, past: Timeline, fixtures: Timeline, as_pairs: bool) -> list[Floats]:
        found = []
        for settings, factor in ((self.tracked, self.sharpness), (self.static, 1.0)):
            fitted = smoothed(past, self.family, settings, is_rough=True)
            if not fitted.converged:
                raise PlackettError("a fit did not converge; check it with track, or give --drift")
            outlook = Outlook.of(fitted, fixtures).sharpened(factor)
            found.append(outlook.pair_chances() if as_pairs else _wins(outlook))
        return [*found, (self.elo.pair_chances if as_pairs else self.elo.wins)(past, fixtures)]

    def forecast(self, results: Timeline, fixtures: Timeline, periods: Periods) -> list[Floats]:
        """For each of `SYSTEMS`, rows for a pair's win, tie and loss, or else each entry's win.

        The fixtures are in order of time.
        """
        numbers, played, parts = periods.numbers(fixtures.times), periods.numbers(results.times), []
        with progress("Forecasting", len(np.unique(numbers))) as advance:
            for number in np.unique(numbers):
                past = results.take(np.flatnonzero(played < number)).settled()
                coming = fixtures.take(np.flatnonzero(numbers == number))
                parts.append(self._chances(past, coming, fixtures.is_pairs))
                advance()
        return [np.concatenate(system, axis=-1) for system in zip(*parts, strict=True)]


def _wins(outlook: Outlook) -> Floats:
    family, log_tie = outlook.fitted.family, outlook.fitted.log_tie
    offsets = outlook.fixtures.arrays.offsets
    fields = (normal_draws(*outlook.field(at)) for at in map(slice, offsets[:-1], offsets[1:]))
    return np.concatenate([field_chances(family, log_tie, draws, ())["win"] for draws in fields])


def paired_error(differences: Floats, weights: Floats, periods: Floats) -> float:
    """Of their mean: the larger of the error with periods as clusters and the error without."""
    total = weights.sum()
    away = differences - weights @ differences / total
    sums = np.bincount(np.unique(periods, return_inverse=True)[1], weights * away)
    plain = weights @ away**2 * total / (total - 1) if total > 1 else np.nan
    clustered = sums @ sums * len(sums) / max(len(sums) - 1, 1)
    return float(np.sqrt(np.maximum(plain, clustered)) / total)
