"""How many rankings a target error needs, without building a design."""

import math
from collections.abc import Callable

from plackett.planning.accuracy import information_at_equal_scores, rmse_from
from plackett.planning.bounds import oracle_constant
from plackett.planning.designs.assignment import fewest_connecting


def least_that(meets: Callable[[int], bool], least: int, most: int) -> int | None:
    """The least count in a range that meets a condition, which larger counts then meet too."""
    low, high, step = least - 1, least, max(1, least // 64)
    while not meets(high):
        if high >= most:
            return None
        low, high, step = high, min(high + step, most), 2 * step
    while high - low > 1:
        middle = (low + high) // 2
        low, high = (low, middle) if meets(middle) else (middle, high)
    return high


def balanced_rmse(n_items: int, size: int, n_rankings: int, information: float) -> float:
    """The predicted error of a typical balanced design; `information` is that of one ranking.

    A perfect design has the variance ((n − 1)/n)² / (degree · information). A random one looks,
    near each item, like a tree that branches q = (size − 1)(degree − 1) ways, and the resistance
    of that tree adds the share 1/(q − 1), fading as the sets come to hold every item.
    """
    degree = n_rankings * size / n_items
    variance = (1 - 1 / n_items) ** 2 / (degree * information)
    if size < n_items:
        branching, fraction = (size - 1) * (degree - 1), degree % 1
        if branching <= 1:
            return math.inf
        variance *= 1 + (n_items - size) / (n_items - 1) / (branching - 1)
        variance *= 1 + fraction * (1 - fraction) / (math.floor(degree) * math.ceil(degree))
    return rmse_from(variance)


def rankings_needed(n_items: int, size: int, target: float, information: float) -> int:
    """The fewest rankings of a balanced design whose predicted error meets the target."""
    count = least_that(
        lambda count: balanced_rmse(n_items, size, count, information) <= target,
        fewest_connecting(n_items, size),
        2**62,
    )
    assert count is not None  # Callers keep the target far above what 2⁶² rankings reach.
    return count


def cramer_rao_limit(n_items: int, size: int, target: float) -> int:
    """The least m with K (n − 1)² / (m k) ≤ n · target²: no unbiased estimator needs fewer."""
    information = float(information_at_equal_scores(size))
    return math.ceil((n_items - 1) ** 2 / (information * size * n_items * target**2))


def oracle_limit(n_items: int, size: int, target: float, spread: float) -> int:
    """The same for any estimator at all, with equal degrees and scores within ±spread."""
    if spread == 0:
        return 0

    def allowed(count: int) -> bool:
        constant = oracle_constant(1.0, spread, 2 * count * size / n_items)
        return constant * (n_items - 1) ** 2 / (count * size) <= n_items * target**2

    return least_that(allowed, 1, 2**62) or 0
