"""Exact predictions of the tie models, by following probability through every subset of a field.

They choose the set B from those remaining with a weight that depends on B alone. A subset
is an integer, with a bit for each item.
"""

import numpy as np

from plackett.models.family import Family, LogTie
from plackett.support.compiled import kernel
from plackett.support.types import Floats

_WINNER, _FIRST, _LAST, _PLACE = range(4)


@kernel
def _follow(draws: Floats, counts: Floats, divisors: Floats, bonuses: Floats, sums: Floats) -> None:
    """P(B | R) ∝ exp(Σ_B x / divisor_B + bonus_B). Summed over draws, each subset gets the chance
    that replays reach it, that it is the first bucket, that it is the last, and its place times the
    chance that it is a bucket."""
    k, whole = draws.shape[1], len(counts) - 1
    totals, logs, odds = np.zeros(whole + 1), np.empty(whole + 1), np.empty(whole + 1)
    remains, replayed = np.empty(whole + 1), np.empty(whole + 1)
    for draw in range(len(draws)):
        for i in range(k):
            for subset in range(1 << i):
                totals[subset + (1 << i)] = totals[subset] + draws[draw, i]
        for subset in range(1, whole + 1):
            logs[subset] = totals[subset] / divisors[subset] + bonuses[subset]
            remains[subset] = replayed[subset] = subset == whole
        for field in range(whole, 0, -1):
            largest, total, part = -np.inf, 0.0, (field - 1) & field
            while part:
                largest, part = max(largest, logs[part]), (part - 1) & field
            part = (field - 1) & field
            while part:
                odds[part] = np.exp(logs[part] - largest)
                total, part = total + odds[part], (part - 1) & field
            gap = largest + np.log(total) - logs[field]
            splits, together = 1 / (1 + np.exp(-gap)), 1 / (1 + np.exp(gap))
            part = field
            while part:
                chance = remains[field] * together
                if part != field:
                    chance = remains[field] * splits * odds[part] / total
                    remains[field ^ part] += chance
                    replayed[part] += replayed[field] * odds[part] / total
                if field == whole:
                    sums[_FIRST, part] += chance
                sums[_PLACE, part] += chance * (k - counts[field] + (counts[part] + 1) / 2)
                part = (part - 1) & field
            sums[_LAST, field] += remains[field] * together
            sums[_WINNER, field] += replayed[field]


def exact_prediction(
    family: Family, draws: Floats, log_tie: LogTie
) -> tuple[Floats, Floats, Floats, Floats, float] | None:
    """The fields of a `Prediction`, averaged over draws; None if the family has no such weights."""
    k = draws.shape[1]
    members = (np.arange(1 << k)[:, None] >> np.arange(k) & 1).astype(np.float64)
    counts = members.sum(axis=1)
    if (weights := family.subset_weights(counts, log_tie)) is None:
        return None
    divisors, bonuses = weights

    def followed(parameters: Floats) -> Floats:
        sums = np.zeros((4, 1 << k))
        _follow(np.array(parameters, np.float64, order="C"), counts, divisors, bonuses, sums)
        return sums / len(draws)

    sums = followed(draws)
    winners, first, ranks = sums[_WINNER], sums[_FIRST], sums[_PLACE] @ members
    if family.reverse:
        # Waiting longest, again and again, is succeeding first with success and failure swapped.
        winners, first, ranks = followed(-draws)[_WINNER], sums[_LAST], k + 1 - ranks
    singles, tie = 1 << np.arange(k), float(first[counts > 1].sum())
    return winners[singles], first[singles], first @ members, ranks, tie
