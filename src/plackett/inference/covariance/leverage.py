"""Whether the evidence is ample enough for the scatter of its units to show the errors.

A unit (a ranking or a cluster) that holds much of the information in some direction has a gradient
near 0 there, whatever happened. That share is its leverage.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from scipy.sparse import csr_array

from plackett.estimation.preparing.scatter import Scatter
from plackett.estimation.preparing.units import Units
from plackett.inference.covariance.curvature import Curvature
from plackett.linalg.conjugate_gradients import without_totals
from plackett.linalg.dense import gap_variances
from plackett.rankings.arrays import ABSENT, RankingArrays
from plackett.support.types import Bools, Floats, Ints
from plackett.terms.score_map import ITEMS

FEW_CLUSTERS = 30
FEW_UNITS = 10
MOST_LEVERAGE = 1 / FEW_UNITS
_MOST_OF_A_GAP = 0.2  # for one cluster, past which the others cannot show how it differs
_COLLAPSED = 0.9  # of the model's variance; above it, a floor adds under 5% to an error
_MOST_INFLATION, _POWERS, _ROUGHLY = 4.0, 6, 1e-4
_MOST_MEASURED = 20  # coefficients of a large fit, each of which costs a solve and a pass


@dataclass(frozen=True, eq=False)
class Holdings:
    """How many rankings of each item one occurrence of each unit holds: `listed` plus `every`."""

    units: Units
    listed: csr_array
    every: Floats

    @classmethod
    def of(cls, arrays: RankingArrays, units: Units, *, by_item: bool) -> "Holdings":
        """Where features alone make the scores, every ranking bears on all of them."""
        holds_all = (arrays.unlisted != ABSENT) | (not by_item)
        ones = np.repeat(1.0 * ~holds_all, arrays.sizes)
        listed = csr_array((ones, arrays.entries, arrays.offsets), (len(arrays), arrays.n_items))
        return cls(units, units.totals(listed), units.totals(1.0 * holds_all))

    @cached_property
    def _totals(self) -> Floats:
        return self.units.weights @ self.listed + self.units.weights @ self.every

    @cached_property
    def shares(self) -> Floats:
        """Each unit's share of the information, taken as its mean share of the items' rankings."""
        each = 1 / (self._totals * len(self._totals))
        return self.listed @ each + self.every * each.sum()

    @property
    def effective_number(self) -> float:
        return float(1 / (self.shares @ self.shares))

    @property
    def has_dominant_unit(self) -> bool:
        most = self.listed.max(axis=0).toarray().ravel() + self.every.max()
        return bool((most > MOST_LEVERAGE * (1 + 1e-9) * self._totals).any())

    @property
    def thin_items(self) -> Bools:
        """Those that rest on few clusters, and on far fewer than the fit as a whole."""
        listed, every = self.listed, self.every
        squares = listed.power(2).sum(axis=0) + 2 * every @ listed + every @ every
        return self._totals**2 / squares < min(FEW_UNITS, self.effective_number / 2)


def has_thin_direction(
    curvature: Curvature, scatter: Scatter, units: Units | None, sandwich: Floats, floor: Floats
) -> bool:
    """Whether one unit holds much of what is known of a gap or a coefficient of a small fit.

    Only where it could matter is it measured: at the gap and the coefficient whose sandwich falls
    furthest below the floor, and at the least certain gap.
    """
    reported, n_items = curvature.reported, curvature.reported.n_items
    if not reported.score_map.has(ITEMS):
        n_items = 0  # Features alone make the scores, so their coefficients stand for them.
    rows = np.r_[:n_items, reported.n_items : reported.size]
    shown, least = (
        reported.forward(reported.forward(matrix, centre=False)[rows].T, centre=False)[rows]
        for matrix in (sandwich, floor)
    )
    contrasts = []
    if n_items:
        widths = gap_variances(least[:n_items, :n_items]) * reported.partition.together()
        gaps = gap_variances(shown[:n_items, :n_items])
        ratios = np.divide(gaps, widths, out=np.ones_like(widths), where=widths > 0)
        if ratios.min() < _COLLAPSED:
            contrasts.append(np.unravel_index(ratios.argmin(), widths.shape))
        if widths.max() > MOST_LEVERAGE or units is not None:  # Else no ranking tells that much.
            contrasts.append(np.unravel_index(widths.argmax(), widths.shape))
    ratios = (np.diag(shown) / np.diag(least))[n_items:]
    if ratios.min(initial=1) < _COLLAPSED:
        contrasts.append((reported.n_items + ratios.argmin(),))
    return any(_leverage(curvature, scatter, units, places) > MOST_LEVERAGE for places in contrasts)


def gap_of_few_clusters(curvature: Curvature, scatter: Scatter, way: Holdings) -> Ints | None:
    """The least certain gap between items that many clusters saw, if it rests on very few."""
    reported, items = curvature.reported, np.flatnonzero(~way.thin_items)
    if not (curvature.is_small and reported.score_map.has(ITEMS) and len(items) > 1):
        return None
    scores, components = reported.score_map.scores, reported.partition.labels[items]
    widths = gap_variances(scores(scores(curvature.inverse).T)[np.ix_(items, items)])
    widths *= components[:, None] == components
    pair = items[list(np.unravel_index(widths.argmax(), widths.shape))]
    most = max(_MOST_OF_A_GAP, 2 * way.shares.max())
    return pair if widths.any() and _leverage(curvature, scatter, way.units, pair) > most else None


def _leverage(curvature: Curvature, scatter: Scatter, units: Units | None, places: Any) -> float:
    """The largest share of one unit in the gap between two reported values, or in one by itself."""
    contrast = np.zeros(curvature.reported.size)
    contrast[list(places)] = (1, -1)[: len(places)]
    direction = curvature.solve(slopes := curvature.reported.backward(contrast), _ROUGHLY)
    image = curvature.objective.score_map.forward(direction)
    return scatter.largest_information(image, units) / float(direction @ slopes)


def may_have_thin_direction(curvature: Curvature, scatter: Scatter, units: Units | None) -> bool:
    """The same for a large fit, where every coefficient is measured, and no gap.

    A gap is suspect if some direction is much less certain than its items' own results make it.
    That is an eigenvalue of the inverse information, scaled by its diagonal and found by power
    iteration.
    """
    reported, score_map = curvature.reported, curvature.reported.score_map
    others = range(reported.n_items, reported.size)
    if len(others) > _MOST_MEASURED or any(
        _leverage(curvature, scatter, units, [at]) > MOST_LEVERAGE for at in others
    ):
        return True
    if not score_map.has(ITEMS):
        return False
    diagonal, partition = curvature.here.diagonal[score_map.at(ITEMS)], reported.partition
    vector = np.random.default_rng(0).normal(size=len(diagonal))
    for _ in range(_POWERS):
        right = without_totals(
            np.sqrt(diagonal) * vector / np.linalg.norm(vector), diagonal, partition
        )
        moves = score_map.scores(curvature.solve(score_map.backward(right), _ROUGHLY))
        vector = without_totals(diagonal * moves, diagonal, partition) / np.sqrt(diagonal)
    return bool(np.linalg.norm(vector) > _MOST_INFLATION)
