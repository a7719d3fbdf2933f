"""What a fitted history expects of fixtures, each on its own and at its own time."""

from dataclasses import dataclass, replace

import numpy as np
from scipy.sparse import csr_array, diags_array, hstack

from plackett.dynamics.smoothed import Smoothed
from plackett.dynamics.timeline import Timeline
from plackett.inference.prediction.forecasts import normal_pair_chances
from plackett.support.types import Floats
from plackett.terms.score_map import COVARIATES, LEVEL

_PAIRS_AT_ONCE = 2000


@dataclass(frozen=True, eq=False)
class Outlook:
    """A normal over the family's parameter of each entry.

    That is its mean, plus `rows` times the states' errors, plus `noise` times standard normals.
    """

    fitted: Smoothed
    fixtures: Timeline
    means: Floats
    rows: csr_array
    noise: csr_array

    @classmethod
    def of(cls, fitted: Smoothed, fixtures: Timeline) -> "Outlook":
        objective, count, sign = fitted.objective, fixtures.arrays.n_items, fitted.family.sign
        means, rows, noises = np.zeros(count), csr_array((count, len(fitted.unknowns))), []
        for kind, places in enumerate(fixtures.places_in(fitted.timeline)):
            visits, matrix = fixtures.visits[kind], fixtures.matrices[kind]
            shape = count, len(visits.owners)
            members = csr_array((matrix.data, visits.of_members, matrix.indptr), shape)
            found = fitted.read(kind, places[visits.owners], visits.times)
            means, rows = means + members @ found.scores, rows + members @ found.rows
            day = fitted.settings.motions[kind].day_sd
            noises.append(members @ diags_array(np.sqrt(found.own + day**2)))
        values = (fixtures.covariates.T - fitted.covariates.centres) / fitted.covariates.scales
        own = csr_array(
            np.column_stack([values, *[np.full(count, sign)] * fitted.family.has_level])
        )
        first = objective.score_map.at(COVARIATES, LEVEL).start
        shared = csr_array((own.data, own.indices + first, own.indptr), rows.shape)
        means = sign * (means + shared @ fitted.states) + objective.level
        return cls(fitted, fixtures, means, rows + shared, hstack(noises, format="csr"))

    def sharpened(self, factor: float) -> "Outlook":
        """With the gaps within each fixture multiplied."""
        arrays = self.fixtures.arrays
        middles = np.add.reduceat(self.means, arrays.offsets[:-1]) / arrays.sizes
        away = self.means - np.repeat(middles, arrays.sizes)
        return replace(self, means=self.means + (factor - 1) * away)

    def pair_variances(self) -> Floats:
        """Rows for the first of each pair, for the second, and for their gap."""
        parts = []
        for start in range(0, len(self.means), 2 * _PAIRS_AT_ONCE):
            at = slice(start, start + 2 * _PAIRS_AT_ONCE)
            both = self.fitted.spread.root(self.rows[at]), self.noise[at]
            sides = ((root[::2], root[1::2], root[::2] - root[1::2]) for root in both)
            parts.append(sum(np.array([(r * r).sum(axis=1) for r in side]) for side in sides))
        return np.concatenate(parts, axis=1)

    def pair_chances(self) -> Floats:
        """Rows for the first's win, a tie and its loss."""
        variances = self.pair_variances()
        family, means = self.fitted.family, self.means.reshape(-1, 2).T
        return normal_pair_chances(family, self.fitted.log_tie, means, variances[:2], variances[2])

    def field(self, entries: slice) -> tuple[Floats, Floats]:
        """The means and the covariance of one fixture."""
        root, noise = self.fitted.spread.root(self.rows[entries]), self.noise[entries]
        return self.means[entries], root @ root.T + (noise @ noise.T).toarray()
