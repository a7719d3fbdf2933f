"""All that a fit says about its errors, worked out when it is first asked for."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from plackett.inference.covariance.forms import Covariance
from plackett.inference.covariance.quasi_variances import quasi_errors
from plackett.inference.covariance.rank_intervals import rank_intervals
from plackett.rankings.graphs import Partition
from plackett.support.notes import Note, warn
from plackett.support.threads import thread_pool
from plackett.support.types import Floats


@dataclass(frozen=True, eq=False)
class Margins:
    """For each scored item, NaN where there is no value."""

    rank_lower: Floats
    rank_upper: Floats
    quasi_se: Floats
    quasi_se_error: float


@dataclass(eq=False)
class Uncertainty:
    values: Floats  # the centred scores, then log tie weights and coefficients
    partition: Partition
    find: Callable[[], tuple[Covariance | None, list[Note]]]
    threads: int | None = None
    notes: list[Note] = field(default_factory=list)  # filled in with the covariance

    @cached_property
    def covariance(self) -> Covariance | None:
        with thread_pool(self.threads):
            covariance, self.notes = self.find()
        warn(self.notes)
        return covariance

    @property
    def errors(self) -> Floats:
        if self.covariance is None:
            return np.full(len(self.values), np.nan)
        return np.sqrt(self.covariance.variances)

    def gap_error(self, one: int, other: int) -> float:
        if self.covariance is None:
            return np.nan
        with thread_pool(self.threads):
            return float(np.sqrt(self.covariance.gap_variance(one, other)))

    @cached_property
    def margins(self) -> Margins:
        scores = self.values[: len(self.partition.labels)]
        if self.covariance is None:
            nothing = np.full(len(scores), np.nan)
            return Margins(nothing, nothing, nothing, np.nan)
        with thread_pool(self.threads):
            lower, upper = rank_intervals(scores, self.partition, self.covariance)
            return Margins(1.0 * lower, 1.0 * upper, *quasi_errors(self.partition, self.covariance))
