"""Score tests of whether raters' gradients drift with a covariate, and the splits that they favour.

The gradients are whitened, so under no drift the sum over a group of raters is a round normal
whose variance is known. Raters with equal values stay together, so their order changes nothing.
"""

from dataclasses import dataclass

import numpy as np
from scipy.linalg import eigh
from scipy.sparse import csr_array, diags_array, hstack
from scipy.special import chdtrc, gammaln, logit, ndtr

from plackett.linalg.expansion import indicator
from plackett.models.protocol import RankingTerms
from plackett.raters.layout import Layout
from plackett.support.types import Bools, Floats, Ints

_TRIM = 0.1  # Nearer the ends, a few raters would decide the test.
_MOST_CUTS = 2000
_MOST_LEVELS_IN_FULL = 12
_REFITS = 8
_NULL = 1e-9  # of the largest eigenvalue


@dataclass(frozen=True, eq=False)
class Gradients:
    """Each rater's centred and whitened gradient is its row of `rows`, times `whiten`."""

    rows: csr_array
    whiten: Floats
    heads: Floats
    weights: Floats
    squares: Floats

    @classmethod
    def of(
        cls, layout: Layout, terms: RankingTerms, contents: csr_array, *sizes: Floats
    ) -> "Gradients":
        """Of the scores alone, beyond what the gradients of a level or of tie weights explain."""
        heads, weights, squares = sizes
        parts, to_unknowns = [contents @ terms.sparse], layout.to_parameters().toarray()
        if terms.loadings is not None and terms.factors is not None:
            parts.append(csr_array(contents @ terms.loadings))
            to_unknowns = np.vstack([to_unknowns, terms.factors @ to_unknowns])
        rows = hstack([*parts, csr_array(np.ones((len(heads), 1)))], format="csr")
        mean = (weights @ rows)[:-1] @ to_unknowns / weights.sum()
        scores, others = np.hsplit(np.vstack([to_unknowns, -mean]), [layout.n_items])
        scatter = (rows.T @ (diags_array(squares) @ rows)).toarray()
        if others.size:
            across = others.T @ scatter
            scores = scores - others @ np.linalg.lstsq(across @ others, across @ scores)[0]
        values, vectors = eigh(scores.T @ scatter @ scores)
        kept = values > _NULL * max(values[-1], 1e-3 * squares.sum())
        return cls(rows, scores @ (vectors[:, kept] / np.sqrt(values[kept])), *sizes)

    @property
    def rank(self) -> int:
        return self.whiten.shape[1]

    def by_group(self, groups: Ints) -> tuple[Floats, Floats, Floats, Floats]:
        """Each group's sum, its raters, and its shares of the weights and of their squares."""
        fold = indicator(groups).T
        sums = (fold @ diags_array(self.weights) @ self.rows) @ self.whiten
        shares = (fold @ x / x.sum() for x in (self.weights, self.squares))
        return sums, fold @ self.heads, next(shares), next(shares)


@dataclass(frozen=True, eq=False)
class Drift:
    """The test of one covariate in one node."""

    log_p: float
    groups: Ints  # of each rater
    splits: Bools  # (the most promising splits, groups): which go left


def drift_of(gradients: Gradients, codes: Ints, is_ordered: bool, least: float) -> Drift | None:
    """None if no split leaves `least` raters on each side."""
    groups = np.unique(codes, return_inverse=True)[1]
    if is_ordered and groups.max() > _MOST_CUTS:
        below = np.cumsum(np.bincount(groups, gradients.heads))
        bins = np.ceil(below * _MOST_CUTS / below[-1])
        groups = np.unique(bins, return_inverse=True)[1][groups]
    sums, heads, shares, variances = gradients.by_group(groups)
    if len(heads) < 2:
        return None
    if is_ordered or len(heads) > _MOST_LEVELS_IN_FULL:
        order = np.arange(len(heads)) if is_ordered else _main_order(sums, shares, variances)
        lefts = np.tri(len(heads) - 1, len(heads), dtype=bool)[:, np.argsort(order)]
        left_sums, sizes, t, s = (
            np.cumsum(x[order], axis=0)[:-1] for x in (sums, heads, shares, variances)
        )
    else:
        subsets = np.arange(1, 2 ** len(heads) - 1, 2)
        lefts = (subsets[:, None] >> np.arange(len(heads)) & 1).astype(bool)
        left_sums, sizes, t, s = (lefts @ x for x in (sums, heads, shares, variances))
    allowed = np.flatnonzero((sizes >= least) & (heads.sum() - sizes >= least))
    if not len(allowed):
        return None
    t, s = t[allowed], s[allowed].clip(1e-12, 1 - 1e-12)
    # Without sampling weights s is t, and this is t (1 − t).
    gains = (left_sums[allowed] ** 2).sum(axis=1) / ((1 - t) ** 2 * s + t**2 * (1 - s))
    if is_ordered:
        inner = abs(t - 0.5) <= max(0.5 - _TRIM, abs(t - 0.5).min()) + 1e-12
        log_p = log_tail_of_largest(gains[inner].max(), gradients.rank, np.diff(logit(s[inner])))
    else:
        means, precisions = sums / shares[:, None], shares**2 / variances
        statistic = precisions @ (means - np.average(means, 0, precisions)) ** 2
        log_p = log_chi_square_tail(statistic.sum(), gradients.rank * (len(heads) - 1))
    best = allowed[np.argsort(-gains, kind="stable")[:_REFITS]]
    return Drift(log_p, groups, lefts[best] ^ ~lefts[best, :1])


def _main_order(sums: Floats, shares: Floats, variances: Floats) -> Ints:
    """Too many levels for every subset are lined up along their main difference."""
    main = np.linalg.svd(sums / np.sqrt(variances)[:, None], full_matrices=False)[2][0]
    return np.argsort(sums @ main / shares, kind="stable")


def _log_density(value: float, freedom: int) -> float:
    return (freedom / 2 - 1) * np.log(value / 2) - value / 2 - gammaln(freedom / 2) - np.log(2)


def log_chi_square_tail(value: float, freedom: int) -> float:
    if (tail := chdtrc(freedom, value)) > 1e-300:
        return float(np.log(tail))
    return float(_log_density(value, freedom) + np.log(2 * value / (value - freedom + 2)))


def log_tail_of_largest(value: float, freedom: int, steps: Floats) -> float:
    """Of the largest statistic over cuts, whose shares lie these steps apart in log-odds."""
    if not len(steps):
        return log_chi_square_tail(value, freedom)
    if value <= freedom + 1:
        return 0.0
    room, steps = 1 - freedom / value, steps.clip(min=1e-12)
    half = room * np.sqrt(value * steps) / 2
    density = np.exp(-(half**2) / 2) / np.sqrt(2 * np.pi)
    overshoot = (ndtr(half) - 0.5) / half / (half * ndtr(half) + density)
    crossings = _log_density(value, freedom) + np.log(value * room * (steps @ overshoot))
    return min(float(np.logaddexp(log_chi_square_tail(value, freedom), crossings)), 0.0)
