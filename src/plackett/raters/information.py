"""A mixture's covariance, which allows for not knowing the raters' kinds (Louis's identity).

The information is that of known kinds, less the variance over each rater's kind of that rater's
gradient. Without the second term, intervals are far too narrow.
"""

from dataclasses import dataclass

import numpy as np
from scipy.linalg import eigh
from scipy.sparse import csr_array, vstack

from plackett.inference.covariance.leverage import FEW_CLUSTERS
from plackett.linalg.dense import Cholesky
from plackett.linalg.expansion import indicator
from plackett.raters.mixture import Mixture, Point
from plackett.raters.panel import totals_of
from plackett.support.compiled import vector_kernel
from plackett.support.errors import PlackettError
from plackett.support.types import Floats, Ints

_CELLS_AT_ONCE = 2_000_000
_STEP = 1e-5
_LEAST_EIGENVALUE = 1e-6
_UNSEEN = 0.01  # The information of a direction that no ranking touches, so that ratios exist.


@vector_kernel
def _add_forms(offsets: Ints, columns: Ints, values: Floats, middles: Floats, out: Floats) -> None:
    """out += Σ_r G_rᵀ M_r G_r, where row k of G_r is row k R + r of a sparse matrix."""
    count, depth, size = len(middles), middles.shape[1], len(out)
    places, touched = np.full(size, -1), np.empty(size, np.int64)
    block, image, line = np.zeros((depth, size)), np.empty((depth, size)), np.empty(size)
    for rater in range(count):
        width = 0
        for k in range(depth):
            for at in range(offsets[k * count + rater], offsets[k * count + rater + 1]):
                if places[columns[at]] < 0:
                    places[columns[at]], touched[width] = width, columns[at]
                    width += 1
                block[k, places[columns[at]]] += values[at]
        for k in range(depth):
            image[k, :width] = 0.0
            for other in range(depth):
                factor = middles[rater, k, other]
                for j in range(width):
                    image[k, j] += factor * block[other, j]
        for i in range(width):
            line[:width] = 0.0
            for k in range(depth):
                factor = block[k, i]
                if factor != 0:
                    for j in range(width):
                        line[j] += factor * image[k, j]
            for j in range(width):
                out[touched[i], touched[j]] += line[j]
            places[touched[i]] = -1
        block[:, :width] = 0.0


@dataclass(frozen=True, eq=False)
class Information:
    """In the unknowns, and right only for directions that keep each group centred."""

    mixture: Mixture
    complete: Floats  # were the kinds known
    missing: Floats  # what not knowing them takes from that
    of_prior: Floats
    scatter: Floats  # of the raters' own gradients

    @classmethod
    def at(cls, mixture: Mixture, point: Point) -> "Information":
        own, size = mixture.n_own, len(point.unknowns)
        weights, likelihood = point.chances * mixture.panel.weights, mixture.panel.likelihood
        complete, of_prior = np.zeros((2, size, size))
        nodes = zip(mixture.maps, point.parameters, mixture.ranking_weights(weights), strict=True)
        for to_node, parameters, row in nodes:
            for sign in (1, -1) if row.min() < 0 else (1,):  # Interpolation has negative weights.
                here = likelihood.reweighted((sign * row).clip(min=0)).expand(parameters)
                matrix = here.information(np.arange(likelihood.n_items))
                complete[:own, :own] += sign * (to_node.T @ (to_node.T @ matrix).T)
        of_prior[np.diag_indices(own)] = mixture.precision
        shares, values, sizes = mixture.shares, point.unknowns[own:], weights.sum(axis=1)
        for at, step in enumerate(_STEP * np.eye(shares.size), own):
            low, high = values - step, values + step
            complete[at, own:] = (shares.logs(low)[1] - shares.logs(high)[1]) @ sizes / (2 * _STEP)
            of_prior[at, own:] = (shares.prior(low)[1] - shares.prior(high)[1]) / (2 * _STEP)
        missing, scatter = _spreads(mixture, point)
        return cls(mixture, complete, missing, of_prior, scatter)

    def _centred(self, matrix: Floats) -> Floats:
        return self.mixture.projected(self.mixture.projected(matrix).T)

    def _pinned(self, matrix: Floats) -> Floats:
        """With the groups' means, which nothing else sees, made known."""
        matrix, places = self._centred(matrix), self.mixture.centred
        groups = self.mixture.groups
        typical = groups.means(np.abs(np.diag(self.complete))[places] + 1) / groups.sizes
        matrix[np.ix_(places, places)] += groups.together() * typical[groups.labels]
        return matrix

    def covariances(self) -> tuple[Floats, ...]:
        """The model's and, unless raters are few, a sandwich over them. The larger is reported.

        The sandwich allows for sampling weights, and for tastes that differ within a kind.
        """
        matrix = self._pinned(self.complete - self.missing + self.of_prior)
        try:
            inverse = Cholesky.of(matrix, None).inverse()
        except PlackettError:  # A flat or saddle direction gets a huge variance.
            values, vectors = eigh(matrix)
            inverse = (vectors / np.maximum(values, _LEAST_EIGENVALUE)) @ vectors.T
        inverse = self._centred(inverse)
        panel = self.mixture.panel
        if panel.n_raters < FEW_CLUSTERS and not panel.is_survey:
            return (inverse,)
        return inverse, inverse @ self.scatter @ inverse

    def surviving_share(self) -> float:
        """The least share of any direction's evidence that survives not knowing the kinds."""
        known = self._pinned(self.complete) + _UNSEEN * np.eye(len(self.complete))
        last = [len(known) - 1] * 2
        lost = eigh(self._centred(self.missing), known, eigvals_only=True, subset_by_index=last)
        return 1 - float(lost[0])


def _spreads(mixture: Mixture, point: Point) -> tuple[Floats, Floats]:
    """The variance of the gradient within raters, and its scatter between them."""
    panel, size = mixture.panel, len(point.unknowns)
    # A kind's gradient is these multiples of the nodes' gradients and of the shares' axes.
    multiples = np.vstack([mixture.blend, point.share_slopes])
    depth = len(multiples)
    products = (multiples[:, None] * multiples).reshape(depth**2, -1)
    is_dense = point.terms[0].loadings is not None
    step = max(_CELLS_AT_ONCE // (depth * max(depth, size * is_dense)), 1)
    missing, scatter = np.zeros((2, size, size))
    for start in range(0, len(panel), step):
        chunk = slice(start, start + step)
        contents, chances = panel.contents[chunk], point.chances[:, chunk].T
        rows = []
        for terms, to_node in zip(point.terms, mixture.maps, strict=True):
            own = totals_of(contents, terms) @ to_node
            rows.append(csr_array((own.data, own.indices, own.indptr), (len(chances), size)))
        rows += [indicator(np.full(len(chances), at), size) for at in range(mixture.n_own, size)]
        stack = vstack(rows, format="csr")
        means = chances @ multiples.T
        variances = (chances @ products.T).reshape(-1, depth, depth)
        variances -= means[:, None] * means[:, :, None]
        _add_forms(*_plain(stack), variances * panel.weights[chunk, None, None], missing)
        owners = np.tile(np.arange(len(means)), depth)
        averaging = csr_array((means.T.ravel(), (owners, np.arange(len(owners)))))
        _add_forms(*_plain(averaging @ stack), panel.squares[chunk, None, None].copy(), scatter)
    return missing, scatter


def _plain(matrix: csr_array) -> tuple[Ints, Ints, Floats]:
    return matrix.indptr.astype(np.int64), matrix.indices.astype(np.int64), matrix.data
