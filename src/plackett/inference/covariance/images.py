"""The covariance of sums of a fit's values: of an effect's leaderboard, or of a fixture's entries.

`rows` have a column for each value: the items, tie weights, coefficients, and then any level and
effects. A large fit keeps no matrix, so its answers cost solves.
"""

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
from scipy.sparse import csr_array

from plackett.estimation.preparing.scatter import PartScatter
from plackett.inference.covariance.curvature import Sandwiches
from plackett.inference.covariance.eliminated import Eliminated
from plackett.inference.covariance.forms import MAX_DENSE, Covariance, Dense, MatrixFree
from plackett.inference.covariance.large_variances import large_variances
from plackett.inference.covariance.standard_errors import Errors
from plackett.linalg.blocks import WIDTH, by_column
from plackett.linalg.dense import UnresolvedError
from plackett.linalg.expansion import Operator, generator, indicator
from plackett.rankings.graphs import Partition
from plackett.support.types import Floats, Ints

_MOST_SOLVED = 64  # values, each of which costs a solve; past that, as many random draws
_MOST_DRAWS, _CHEAP_VALUES = 1024, 40_000_000  # where elimination leaves no large core
_TOLERANCE, _DRAW_TOLERANCE = 1e-6, 1e-2
_BLOCK_VALUES = 4_000_000


@dataclass(frozen=True, eq=False)
class _Solver:
    """For a large fit, with all its values reported."""

    kept: Sandwiches
    scatter: PartScatter
    eliminated: Eliminated | None

    @classmethod
    def of(cls, kept: Sandwiches) -> "_Solver":
        curvature, eliminated = kept.curvature, None
        if not curvature.is_well_connected:
            with suppress(UnresolvedError):
                eliminated = Eliminated.of(curvature, kept.part)
        return cls(kept, kept.scatter(), eliminated)

    @property
    def most(self) -> int:
        """How many solves are afforded."""
        if not (self.eliminated and self.eliminated.is_exact):
            return _MOST_SOLVED
        return max(_CHEAP_VALUES // len(self.kept.curvature.unknowns), _MOST_SOLVED)

    def solve(self, block: Floats, tolerance: float = _TOLERANCE) -> Floats:
        if self.eliminated is not None:
            with suppress(UnresolvedError):
                return self.eliminated.solve(block)
        self.kept.curvature.solve(0 * block[:, 0], 1.0)  # That settles the way, before threads do.
        return by_column(partial(self.kept.curvature.solve, tolerance=tolerance))(block)

    def matrices(self, rows: csr_array) -> list[Floats]:
        """Each covariance of these sums of the values."""
        curvature, found = self.kept.curvature, []
        reported = curvature.reported.whole()
        insides = [m and curvature.inside(self.scatter, m).product for m in self.kept.middles]
        for start in range(0, rows.shape[0], WIDTH):
            first = self.solve(by_column(reported.backward)(rows[start:][:WIDTH].toarray().T))
            images = (self.solve(by_column(each)(first)) if each else first for each in insides)
            found.append([rows @ reported.forward(image) for image in images])
        matrices = map(np.hstack, zip(*found, strict=True))
        return [(matrix + matrix.T) / 2 for matrix in matrices]

    def draws(self, used: Ints) -> Floats:
        """They show how errors go together. Their sizes are then taken from the fit's own."""
        reported, rng = self.kept.curvature.reported.whole(), generator()
        if self.eliminated and self.eliminated.is_exact:
            draw: Callable[[], Floats] = partial(self.eliminated.draws, rng)
        else:
            draw = self._shaken(rng)
        count = min(self.most, _MOST_DRAWS) // WIDTH
        root = np.hstack([reported.forward(draw())[used] for _ in range(count)])
        return root / np.sqrt(root.shape[1])

    def _shaken(self, rng: np.random.Generator) -> Callable[[], Floats]:
        """How the estimate moves when the rankings' pulls, and the prior's, get random factors."""
        curvature, gradients = self.kept.curvature, self.scatter.gradients(None)
        score_map = curvature.objective.score_map
        data = curvature.objective.likelihood.expand(self.scatter.point).diagonal
        prior = (curvature.here.diagonal - score_map.backward(data, squared=True)).clip(min=0)
        roots, prior = np.sqrt(gradients.weights), np.sqrt(prior)

        def pull() -> Floats:
            shocks = roots * (2.0 * rng.integers(2, size=len(roots), dtype=np.int8) - 1)
            pulls = shocks @ gradients.sparse + shocks @ gradients.loadings @ gradients.factors
            return score_map.backward(pulls) + prior * rng.normal(size=len(prior))

        return lambda: self.solve(np.column_stack([pull() for _ in range(WIDTH)]), _DRAW_TOLERANCE)


@dataclass(frozen=True, eq=False)
class _WithExtra:
    kept: Sandwiches
    extra: Floats

    def operators(self) -> Sequence[Operator]:
        centred = self.kept.curvature.reported.partition.centred

        def through(inner: Operator) -> Operator:
            return lambda vector: inner(vector) + centred(self.extra * centred(vector))

        return list(map(through, self.kept.operators()))


def errors_of_rows(
    errors: Errors, rows: csr_array, extra: Floats, partition: Partition, scores: Floats
) -> Errors:
    """Of these sums, each with an `extra` variance of its own, centred within components."""
    covariance, centred = errors.covariance, partition.centred
    if isinstance(covariance, Dense):
        matrices = [rows @ (rows @ matrix).T for matrix in covariance.matrices]
    elif covariance is None or not isinstance(kept := covariance.products, Sandwiches):
        return Errors(None)
    elif len(scores) <= _MOST_SOLVED:
        matrices = _Solver.of(kept).matrices(rows)
    else:
        curvature = replace(
            kept.curvature, reported=kept.curvature.reported.of_sums(rows, partition)
        )
        variances, note = large_variances(curvature, kept.scatter(), kept.middles, kept.part)
        share = extra / partition.sizes[partition.labels]
        variances = variances + extra - share - centred(share)
        large = MatrixFree(variances, _WithExtra(replace(kept, curvature=curvature), extra))
        return Errors(large, (note,), errors.degrees_of_freedom)
    matrices = [matrix + np.diag(extra) for matrix in matrices]
    variances = np.max([np.diag(centred(centred(matrix).T)) for matrix in matrices], axis=0)
    return Errors(Dense(variances.clip(min=0), tuple(matrices)), (), errors.degrees_of_freedom)


@dataclass(frozen=True, eq=False)
class Moments:
    """The covariance of some values: `matrix`, or else R Rᵀ, on the first; and a diagonal."""

    diagonal: Floats
    matrix: Floats
    is_root: bool = False

    def variances(self, rows: csr_array) -> Floats:
        found, leading = rows.power(2) @ self.diagonal, rows[:, : len(self.matrix)]
        step = max(_BLOCK_VALUES // max(self.matrix.shape[1], 1), 1)
        for start in range(0, len(found), step):
            block = leading[start : start + step]
            image = block @ self.matrix
            found[start : start + step] += (image * (image if self.is_root else block)).sum(axis=1)
        return found.clip(min=0)

    def covariance(self, rows: csr_array) -> Floats:
        used = np.unique(rows.indices)
        dense, known = rows[:, used].toarray(), used[used < len(self.matrix)]
        leading = dense[:, : len(known)]
        own = self.matrix[known]
        inner = own @ own.T if self.is_root else own[:, known]
        return leading @ inner @ leading.T + dense * self.diagonal[used] @ dense.T


def moments_of(
    covariance: Covariance | None, used: Ints, centring: Partition | None, extra: Floats
) -> Moments:
    """Of the `used` values, and then of independent ones whose variances are `extra`."""
    diagonal, nothing = np.append(np.zeros(len(used)), extra), np.zeros((len(used), 0))
    if covariance is None:
        return Moments(diagonal, nothing, True)
    if isinstance(covariance, Dense):
        matrices = [
            _centred(matrix, centring)[np.ix_(used, used)] for matrix in covariance.matrices
        ]
        return Moments(diagonal, max(matrices, key=np.trace))
    kept = covariance.products
    solver = _Solver.of(kept) if isinstance(kept, Sandwiches) else None
    if solver is not None and 0 < len(used) <= min(solver.most, MAX_DENSE):
        size = solver.kept.curvature.reported.whole().size
        return Moments(diagonal, max(solver.matrices(indicator(used, size)), key=np.trace))
    known = used < len(covariance.variances)
    if solver is None and not covariance.roots:  # Shards keep only the variances.
        diagonal[: len(used)] = covariance.variances[used]
        return Moments(diagonal, nothing, True)
    root = covariance.roots[-1][used] if solver is None else solver.draws(used)
    drawn = np.maximum((root[known] ** 2).sum(axis=1), np.finfo(float).tiny)
    root[known] *= np.sqrt(covariance.variances[used[known]] / drawn)[:, None]
    return Moments(diagonal, root, True)


def _centred(matrix: Floats, partition: Partition | None) -> Floats:
    if partition is None:
        return matrix
    matrix, items = matrix.copy(), slice(len(partition.labels))
    matrix[items] = partition.centred(matrix[items])
    matrix[:, items] = partition.centred(matrix[:, items].T).T
    return matrix
