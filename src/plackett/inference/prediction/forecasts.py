"""Chances for pairs and fields, averaged over what is not known of the entries' parameters."""

import numpy as np

from plackett.inference.prediction.field import predict_field
from plackett.models.family import Family, LogTie
from plackett.support.types import Floats

MAX_FIELD = 2000
_DRAWS = 1024
_SIMULATED_ENTRIES, _MOST_ROUNDS = 2_000_000, 50
_BLOCK = 4096
# Even steps suit a logistic curve however wide the normal is, as Gauss-Hermite points do not.
_GAP_NODES = np.linspace(-6, 6, 49)
_LEVEL_NODES = np.linspace(-4.5, 4.5, 13)


def pair_chances(family: Family, log_tie: LogTie, first: Floats, second: Floats) -> Floats:
    """Rows for the first's win, a tie and its loss."""
    chances = family.in_field(2, log_tie).pair_chances(first, second, log_tie)
    return chances[::-1] if family.reverse else chances


def normal_pair_chances(
    family: Family, log_tie: LogTie, means: Floats, variances: Floats, gap_variances: Floats
) -> Floats:
    """The same for jointly normal parameters. `means` and `variances` have a row for each side."""
    levels = _LEVEL_NODES if family.has_level else np.zeros(1)
    gaps, levels = (grid.ravel()[:, None] for grid in np.meshgrid(_GAP_NODES, levels))
    weights = np.exp(-(gaps**2 + levels**2) / 2).ravel()
    spread = np.sqrt(gap_variances)
    # The pair's middle moves with its gap, and has some variance of its own besides.
    along = np.divide(variances[0] - variances[1], 2 * spread, out=0 * spread, where=spread > 0)
    own = np.sqrt((variances.mean(axis=0) - gap_variances / 4 - along**2).clip(min=0))
    chances = np.empty((3, len(spread)))
    for at in (slice(start, start + _BLOCK) for start in range(0, len(spread), _BLOCK)):
        middle, half = gaps * along[at] + levels * own[at], gaps * spread[at] / 2
        first, second = means[0, at] + middle + half, means[1, at] + middle - half
        chances[:, at] = weights @ pair_chances(family, log_tie, first, second) / weights.sum()
    return chances


def normal_draws(means: Floats, covariance: Floats) -> Floats:
    """In mirrored pairs, from a fixed seed, and with just this covariance if the field is small.

    The entries are taken in the order of their means, so the input's order changes nothing.
    """
    order = np.lexsort([np.diag(covariance).round(9), means])
    values, vectors = np.linalg.eigh(covariance[np.ix_(order, order)])
    noise = np.random.default_rng(0).normal(size=(_DRAWS // 2, len(means)))
    if len(means) <= len(noise):
        noise = np.linalg.qr(noise)[0] * np.sqrt(len(noise))
    moves = (noise @ (vectors * np.sqrt(values.clip(min=0))) @ vectors.T)[:, np.argsort(order)]
    return means + np.concatenate([moves, -moves])


def field_chances(
    family: Family, log_tie: LogTie, draws: Floats, tops: tuple[int, ...]
) -> dict[str, Floats]:
    """`top_3` is the chance that fewer than three finish ahead."""
    size = draws.shape[1]
    columns: dict[str, Floats] = dict.fromkeys(["win", "share_first", "expected_rank"], np.ones(1))
    if size > 1:
        found = predict_field(family, draws, log_tie)
        columns = {name: getattr(found, name) for name in columns}
    deep = [top for top in tops if 1 < top < size]
    simulated = _shares_within(family, log_tie, draws, deep) if deep else {}
    for top in tops:
        shares = simulated.get(top, 1.0 * (top >= size))
        columns[f"top_{top}"] = np.maximum(shares, columns["share_first"])
    return columns


def _shares_within(
    family: Family, log_tie: LogTie, draws: Floats, tops: list[int]
) -> dict[int, Floats]:
    size, order = draws.shape[1], np.argsort(draws.mean(axis=0), kind="stable")
    rounds = int(np.clip(_SIMULATED_ENTRIES // draws.size, 1, _MOST_ROUNDS))
    values = np.tile(draws[:, order].ravel(), rounds)
    offsets, rng = np.arange(0, len(values) + 1, size), np.random.default_rng(0)
    keys = family.in_field(size, log_tie).keys(values, offsets, rng, log_tie, max(tops))
    keys = keys.reshape(-1, size)[:, np.argsort(order)]
    cuts = np.sort(keys, axis=1)
    return {top: (keys <= cuts[:, top - 1, None]).mean(axis=0) for top in tops}
