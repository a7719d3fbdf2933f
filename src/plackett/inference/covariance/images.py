"""The covariance of sums of a fit's values: of an effect's leaderboard, or of a fixture's entries.

`rows` have a column for each value: the items, tie weights, coefficients, and then any level and
effects. A large fit keeps no matrix, so its answers cost solves.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy.sparse import csr_array

from plackett.estimation.preparing.scatter import PartScatter
from plackett.inference.covariance.curvature import Sandwiches
from plackett.inference.covariance.forms import Covariance, Dense, MatrixFree
from plackett.inference.covariance.standard_errors import Errors
from plackett.linalg.expansion import Operator
from plackett.linalg.probes import estimated_diagonal
from plackett.rankings.graphs import Partition
from plackett.support.notes import Note
from plackett.support.threads import in_threads
from plackett.support.types import Floats, Ints

_MOST_SOLVED = 64  # values, each of which costs a solve; past that, as many random draws
_EXACT_LEADERS = 10
_TOLERANCE, _DRAW_TOLERANCE = 1e-6, 1e-2
_BLOCK_VALUES = 4_000_000


def _whole(covariance: MatrixFree) -> Sandwiches | None:
    kept = covariance.products
    if not isinstance(kept, Sandwiches):
        return None
    return replace(
        kept, curvature=replace(kept.curvature, reported=kept.curvature.reported.whole())
    )


def _scatter(kept: Sandwiches) -> PartScatter:
    curvature = kept.curvature
    return PartScatter(kept.part, curvature.objective.score_map.forward(curvature.unknowns))


def _operators(kept: Sandwiches) -> list[Operator]:
    scatter = _scatter(kept)
    return [kept.curvature.operator(scatter, middle, _TOLERANCE) for middle in kept.middles]


@dataclass(frozen=True, eq=False)
class _Images:
    kept: Sandwiches
    rows: csr_array
    extra: Floats
    partition: Partition

    def operators(self) -> Sequence[Operator]:
        def through(inner: Operator) -> Operator:
            def apply(vector: Floats) -> Floats:
                vector = self.partition.centred(vector)
                image = self.rows @ inner(vector @ self.rows) + self.extra * vector
                return self.partition.centred(image)

            return apply

        return list(map(through, _operators(self.kept)))


def errors_of_rows(
    errors: Errors, rows: csr_array, extra: Floats, partition: Partition, scores: Floats
) -> Errors:
    """Of these sums, each with an `extra` variance of its own, centred within components."""
    covariance, count, centred = errors.covariance, len(scores), partition.centred
    if isinstance(covariance, Dense):
        matrices = [rows @ (rows @ matrix).T + np.diag(extra) for matrix in covariance.matrices]
    elif covariance is None or (kept := _whole(covariance)) is None:
        return Errors(None)
    elif count <= _MOST_SOLVED:
        images = _Images(kept, rows, extra, partition).operators()
        matrices = [np.array(in_threads(apply, np.eye(count))) for apply in images]
    else:
        return _estimated(errors, _Images(kept, rows, extra, partition), scores)
    variances = np.max([np.diag(centred(centred(matrix).T)) for matrix in matrices], axis=0)
    return Errors(Dense(variances.clip(min=0), tuple(matrices)), (), errors.degrees_of_freedom)


def _estimated(errors: Errors, images: _Images, scores: Floats) -> Errors:
    own = images.rows.power(2) @ (1 / images.kept.curvature.here.diagonal) + images.extra
    leaders = np.argsort(-scores)[:_EXACT_LEADERS]
    found = [
        estimated_diagonal(apply, own**-0.5, images.partition, leaders, lambda vector: vector)
        for apply in images.operators()
    ]
    typical = max(float(np.sqrt((each.errors**2).mean())) for each in found)
    message = (
        "In a fit this large these standard errors are estimated by random probes, to within "
        f"{typical:.1%} typically. Those of the top {_EXACT_LEADERS}, and all contrasts, are exact."
    )
    covariance = MatrixFree(np.max([each.values for each in found], axis=0), images)
    return Errors(covariance, (Note("estimated-errors", message),), errors.degrees_of_freedom)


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
    kept = _whole(covariance)
    if kept is not None and len(used) <= _MOST_SOLVED:
        units = 1.0 * (used[:, None] == np.arange(kept.curvature.reported.size))
        matrices = [np.array(in_threads(apply, units))[:, used] for apply in _operators(kept)]
        return Moments(diagonal, max(matrices, key=np.trace))
    known = used < len(covariance.variances)
    if kept is None and not covariance.roots:  # Shards keep only the variances.
        diagonal[: len(used)] = covariance.variances[used]
        return Moments(diagonal, nothing, True)
    root = (covariance.roots[-1] if kept is None else _draws(kept))[used]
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


def _draws(kept: Sandwiches) -> Floats:
    """How the estimate moves when each ranking's pull, and the prior's, gets a random factor.

    That shows how errors go together. Their sizes are then taken from the fit's own variances.
    """
    curvature, scatter = kept.curvature, _scatter(kept)
    score_map, gradients = curvature.objective.score_map, scatter.gradients(None)
    data = curvature.objective.likelihood.expand(scatter.point).diagonal
    prior = (curvature.here.diagonal - score_map.backward(data, squared=True)).clip(min=0)

    def draw(number: int) -> Floats:
        rng = np.random.default_rng(number)
        shocks = np.sqrt(gradients.weights) * rng.normal(size=len(gradients.weights))
        pull = shocks @ gradients.sparse + shocks @ gradients.loadings @ gradients.factors
        pull = score_map.backward(pull) + np.sqrt(prior) * rng.normal(size=len(prior))
        return curvature.reported.forward(curvature.solve(pull, _DRAW_TOLERANCE))

    first = draw(0)  # It settles the way of solving, before threads share that.
    return np.transpose([first, *in_threads(draw, range(1, _MOST_SOLVED))]) / np.sqrt(_MOST_SOLVED)
