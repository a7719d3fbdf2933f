"""Whether groups rank differently: a likelihood ratio, or a Wald test on the sandwich.

The sandwich from few clusters is noisy, so the Wald statistic is referred to Hotelling's T², with
the degrees of freedom of the Wishart distribution that has the same total variance. That variance
is worked out as if each cluster's share of an item's information were its share of its rankings.
For G equal clusters and q contrasts this is the exact F(q, G − q).
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.linalg import null_space
from scipy.sparse import block_diag, csr_array, diags_array, hstack
from scipy.special import chdtrc, fdtrc

from plackett.estimation.preparing.scatter import PartScatter
from plackett.estimation.preparing.units import Units
from plackett.inference.checks.pooling import Hypothesis, Shared
from plackett.inference.covariance.leverage import FEW_UNITS, Holdings
from plackett.linalg.expansion import indicator
from plackett.support.types import Floats, Ints

MAX_WALD_UNKNOWNS = 3000
_LEAST_DENOMINATOR = 5
_MOST_BIAS = 0.25  # of the statistic's standard deviation


@dataclass(frozen=True)
class GroupTest:
    """A test of the hypothesis that all groups have the same scores.

    Attributes
    ----------
    kind : "likelihood-ratio" or "wald"
    statistic : float
        Chi-squared for a likelihood ratio, and F for a Wald test.
    df : int
    denominator_df : float or None
        Of the F distribution.
    p_value : float
    """

    kind: str
    statistic: float
    df: int
    denominator_df: float | None
    p_value: float


class WithheldError(Exception):
    """There is no sound test; the message says why."""


@dataclass(frozen=True, eq=False)
class GroupUnits:
    """The independent units of one group."""

    units: Units
    numbers: Ints  # in a numbering that all groups share


def likelihood_ratio(hypothesis: Hypothesis) -> GroupTest:
    pooled, df = hypothesis.maximum(), hypothesis.degrees_of_freedom
    if not pooled.converged:
        raise WithheldError("the fit with equal scores did not converge")
    apart = sum(group.estimate.solution.value for group in hypothesis.groups)
    statistic = max(2 * float(apart - pooled.value), 0.0)
    return GroupTest("likelihood-ratio", statistic, df, None, float(chdtrc(df, statistic)))


def is_rough(hypothesis: Hypothesis) -> bool:
    """Whether thin data lifts the likelihood ratio well above its chi-squared distribution.

    An item in n rankings of a group adds about 1.5 / n to the statistic's mean.
    """
    if hypothesis.groups[0].components is None:
        return False
    datasets = [group.estimate.dataset for group in hypothesis.groups]
    counts = [dataset.counts[dataset.roster.active] for dataset in datasets]
    shared = np.bincount(hypothesis.keys)[hypothesis.keys] > 1
    bias = (1.5 / np.concatenate(counts))[shared].sum()
    return bool(bias > _MOST_BIAS * np.sqrt(2 * hypothesis.degrees_of_freedom))


def wald(hypothesis: Hypothesis, scatters: Sequence[GroupUnits], unit: str) -> GroupTest:
    """`unit` is the plural of what is independent, for messages."""
    groups, df = hypothesis.groups, hypothesis.degrees_of_freedom
    too_few = f"there are too few {unit} for its {df:,} degrees of freedom"
    numbers = np.unique(np.concatenate([s.numbers for s in scatters]), return_inverse=True)[1]
    weights = np.zeros(numbers.max() + 1)
    weights[numbers] = np.concatenate([scatter.units.weights for scatter in scatters])
    if weights.sum() < df + _LEAST_DENOMINATOR:
        raise WithheldError(too_few)
    if sum(len(group.estimate.solution.unknowns) for group in groups) > MAX_WALD_UNKNOWNS:
        raise WithheldError(f"the groups have more than {MAX_WALD_UNKNOWNS:,} parameters in all")
    joined = indicator(numbers).T  # A cluster's rows in several groups become one.
    pairs = list(zip(groups, scatters, strict=True))
    holdings = csr_array(joined @ block_diag([_holdings(*pair) for pair in pairs]))
    contrasts = null_space(hypothesis.design.T.toarray())
    if (weights @ (holdings > 0))[np.abs(contrasts).max(axis=1) > 1e-9].min() < FEW_UNITS:
        raise WithheldError(f"some item is in fewer than {FEW_UNITS} {unit} of a group")
    kept, wishart_df = _small_sample(holdings, weights, contrasts)
    denominator = wishart_df - df + 1
    if denominator < _LEAST_DENOMINATOR:
        raise WithheldError(too_few)
    gradients, maps = zip(*(_influence(*pair) for pair in pairs), strict=True)
    rows = csr_array(joined @ block_diag(gradients))
    to_contrasts = block_diag(list(map(csr_array, maps)), format="csr").T @ contrasts
    covariance = to_contrasts.T @ ((rows.T @ rows) @ to_contrasts)
    values = np.concatenate([g.estimate.solution.unknowns[g.places] / g.scales for g in groups])
    gaps = values @ contrasts
    spreads, axes = np.linalg.eigh(covariance)
    if spreads[0] <= 1e-12 * spreads[-1]:
        raise WithheldError(f"the {unit} are too alike to show how every contrast varies")
    squared = kept * float(((gaps @ axes) ** 2 / spreads).sum())
    statistic = squared * denominator / (wishart_df * df)
    return GroupTest("wald", statistic, df, denominator, float(fdtrc(df, denominator, statistic)))


def _holdings(group: Shared, own: GroupUnits) -> csr_array:
    """How many rankings of each item one occurrence of each unit holds; a feature is in all."""
    by_item = group.components is not None
    held = Holdings.of(group.estimate.dataset.part.item_arrays, own.units, by_item=by_item)
    every = csr_array(held.every[:, None]) @ csr_array(np.ones((1, len(group.places))))
    return every + held.listed if by_item else every


def _small_sample(holdings: csr_array, weights: Floats, contrasts: Floats) -> tuple[float, float]:
    """The share of the true covariance that the sandwich shows, and its degrees of freedom."""
    totals, df = weights @ holdings, contrasts.shape[1]
    basis = np.linalg.qr(contrasts / np.sqrt(totals)[:, None])[0]
    projection, shares = basis @ basis.T, holdings @ diags_array(1 / totals)
    together = (shares.T @ diags_array(weights) @ shares).toarray()
    leverage = np.diag(projection)
    kept = 1 - float(np.diag(together) @ leverage) / df
    variance = float(leverage @ together @ leverage + (together * projection**2).sum())
    return kept, kept * df * (df + 1) / variance


def _influence(group: Shared, own: GroupUnits) -> tuple[csr_array, Floats]:
    """Each unit's gradient as a row, and the map from such a row to the shared values."""
    estimate, objective = group.estimate, group.estimate.objective
    gradients = PartScatter(estimate.dataset.part, estimate.parameters).gradients(own.units)
    inverse = estimate.factor().cholesky.inverse()
    moves = objective.score_map.forward(inverse[:, group.places]).T / group.scales[:, None]
    rows = hstack([gradients.sparse, csr_array(gradients.loadings)], format="csr")
    return diags_array(np.sqrt(gradients.weights)) @ rows, np.hstack(
        [moves, moves @ gradients.factors.T]
    )
