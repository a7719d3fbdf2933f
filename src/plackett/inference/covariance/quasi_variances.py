"""Firth and de Menezes' quasi-variances: q_i + q_j stands in for the variance of each gap."""

import numpy as np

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
    apart = 1 - np.eye(size)
    variances = variances + np.eye(size)
    if not (variances > _LEAST_VARIANCE).all():
        return np.full(size, np.nan), np.nan
    logs = np.log(variances)

    def misfit(quasi: Floats) -> Floats:
        sums = (quasi[:, None] + quasi) * apart + np.eye(size)
        return logs - np.log(sums) if (sums > 0).all() else np.full_like(logs, np.inf)

    quasi = np.where(apart > 0, variances, np.inf).min(axis=1) / 2
    residuals = misfit(quasi)
    for _ in range(100):
        slopes = np.exp(residuals) / variances * apart
        normal = slopes**2 + np.diag((slopes**2).sum(axis=1))
        try:
            step = np.linalg.solve(normal, (slopes * residuals).sum(axis=1))
        except np.linalg.LinAlgError:  # Some gaps' variances are lost beside the others'.
            break
        if np.abs(step * slopes.max(axis=1)).max() < 1e-8:
            break
        for _ in range(30):
            trial = misfit(quasi + step)
            if (trial**2).sum() <= (residuals**2).sum():
                break
            step /= 2
        else:
            break
        quasi, residuals = quasi + step, trial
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
