"""All that a result says about its errors, worked out when it is first asked for."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Protocol

import numpy as np

from plackett.inference.covariance.quasi_variances import quasi_errors
from plackett.inference.covariance.rank_intervals import NORMAL_QUANTILE, rank_intervals, widened
from plackett.inference.covariance.standard_errors import Errors
from plackett.rankings.graphs import Partition
from plackett.support.notes import Note, warn
from plackett.support.threads import thread_pool
from plackett.support.types import Floats, Ints


@dataclass(frozen=True, eq=False)
class Margins:
    """For each scored item, NaN where there is no value."""

    rank_lower: Floats
    rank_upper: Floats
    quasi_se: Floats
    quasi_se_error: float


class Uncertainty(Protocol):
    """Of centred scores in log-odds. An interval is an estimate, its error and its 95% ends."""

    @property
    def scores(self) -> Floats: ...

    @property
    def intervals(self) -> Floats:
        """With a column for each score."""

    def gap(self, one: int, other: int) -> Floats: ...

    @property
    def margins(self) -> Margins: ...

    @property
    def notes(self) -> tuple[Note, ...]:
        """Those that have come to light so far."""


@dataclass(eq=False)
class FromCovariance:
    values: Floats  # the centred scores, then log tie weights and coefficients
    partition: Partition
    find: Callable[[], Errors]
    threads: int | None = None
    notes: tuple[Note, ...] = ()

    @property
    def scores(self) -> Floats:
        return self.values[: len(self.partition.labels)]

    @cached_property
    def errors(self) -> Errors:
        with thread_pool(self.threads):
            errors = self.find()
        self.notes = errors.notes
        warn(self.notes)
        return errors

    @property
    def standard_errors(self) -> Floats:
        """Of all the values."""
        covariance = self.errors.covariance
        return (
            np.full(len(self.values), np.nan)
            if covariance is None
            else np.sqrt(covariance.variances)
        )

    def interval(self, estimate: Floats, error: Floats) -> Floats:
        margin = widened(NORMAL_QUANTILE, self.errors.degrees_of_freedom) * error
        return np.array([estimate, error, estimate - margin, estimate + margin])

    @property
    def intervals(self) -> Floats:
        return self.interval(self.scores, self.standard_errors[: len(self.scores)])

    def gap(self, one: int, other: int) -> Floats:
        covariance = self.errors.covariance
        with thread_pool(self.threads):
            variance = np.nan if covariance is None else covariance.gap_variance(one, other)
        return self.interval(self.values[one] - self.values[other], np.sqrt(variance))

    @cached_property
    def margins(self) -> Margins:
        covariance, freedom = self.errors.covariance, self.errors.degrees_of_freedom
        if covariance is None:
            nothing = np.full(len(self.scores), np.nan)
            return Margins(nothing, nothing, nothing, np.nan)
        with thread_pool(self.threads):
            lower, upper = rank_intervals(self.scores, self.partition, covariance, freedom)
            return Margins(1.0 * lower, 1.0 * upper, *quasi_errors(self.partition, covariance))

    def rank_intervals_among(self, places: Ints, partition: Partition) -> Floats:
        """As if there were no other items. `partition` is of these places."""
        covariance, freedom = self.errors.covariance, self.errors.degrees_of_freedom
        if covariance is None:
            return np.full((2, len(places)), np.nan)
        with thread_pool(self.threads):
            ends = rank_intervals(self.scores[places], partition, covariance.among(places), freedom)
        return np.array(ends, np.float64)
