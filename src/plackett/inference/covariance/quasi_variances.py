"""Firth and de Menezes' quasi-variances: q_i + q_j stands in for the variance of each gap."""

import numpy as np
from scipy.linalg import lapack

from plackett.inference.covariance.forms import Covariance, Dense
from plackett.linalg.dense import gap_variances
from plackett.rankings.graphs import Partition
from plackett.support.types import Floats

MAX_ITEMS = 1000
_LEAST_VARIANCE = 1e-100  # as a share of the largest; the fit squares their inverses


def _fitted(variances: Floats) -> tuple[Floats, float]:
    """Least squares on the log scale by Gauss-Newton, and the worst relative error of a gap's."""
    size = len(variances)
    if size == 2:
        return np.full(2, variances[0, 1] / 2), 0.0
    own = np.eye(size)
    apart, variances = 1 - own, variances + own
    if not variances.min() > _LEAST_VARIANCE:
        return np.full(size, np.nan), np.nan

    def misfit(quasi: Floats) -> tuple[float, Floats, Floats, Floats]:
        sums = (quasi[:, None] + quasi) * apart + own
        if not sums.min() > 0:
            return np.inf, quasi, sums, sums
        residuals = np.log(variances / sums)
        return float(np.vdot(residuals, residuals)), quasi, sums, residuals

    # The first start is always allowed; the second, plain least squares, is usually near the end.
    totals = variances.sum(axis=1) - 1
    starts = (
        (variances + own).min(axis=1) / 2,
        (totals - totals.sum() / (2 * size - 2)) / (size - 2),
    )
    loss, quasi, sums, residuals = min(map(misfit, starts), key=lambda found: found[0])
    for _ in range(100):
        slopes = apart / sums
        normal = slopes * slopes
        normal.flat[:: size + 1] = normal.sum(axis=1)
        step, is_singular = lapack.dgesv(normal, (slopes * residuals).sum(axis=1))[2:]
        # Some gaps' variances may be lost beside the others'.
        if is_singular or np.abs(step * slopes).max() < 1e-8:
            break
        trials = (misfit(quasi + step / 2**halvings) for halvings in range(30))
        if (better := next((trial for trial in trials if trial[0] <= loss), None)) is None:
            break
        loss, quasi, sums, residuals = better
    return quasi, float(np.abs(np.expm1(-residuals / 2)).max())


def quasi_errors(partition: Partition, covariance: Covariance) -> tuple[Floats, float]:
    """Each item's quasi-standard error, NaN if it has none, and their worst relative error."""
    errors, worst = np.full(len(partition.labels), np.nan), np.nan
    if not isinstance(covariance, Dense):
        return errors, worst
    for members in partition.members():
        if len(members) <= MAX_ITEMS:
            blocks = [gap_variances(m[np.ix_(members, members)]) for m in covariance.matrices]
            variances = np.max(blocks, axis=0)
            scale = variances.max() or 1.0
            quasi, error = _fitted(variances / scale)
            errors[members] = np.sqrt(np.where(quasi >= 0, quasi * scale, np.nan))
            worst = float(np.fmax(worst, error))
    return errors, worst
