"""The gap that a prior moves furthest, in that gap's own errors.

Items whose own results say little are left out, since drawing those in is what a prior is for.
"""

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from plackett.linalg.dense import gap_variances
from plackett.priors.links import Links
from plackett.rankings.graphs import Partition
from plackett.support.notes import Note
from plackett.support.text import shortened
from plackett.support.types import Floats, Ints

if TYPE_CHECKING:
    from plackett.estimation.estimate import Estimate

_ALL_GAPS = 1000  # items; among more, those that moved most stand for the rest
_CANDIDATES = 3  # at each end
_TOLERANCE = 1e-2
_MARGIN = 1.0  # standard deviations
MEASURED = 2.5  # an item's own information, which is that of ten even games


@dataclass(frozen=True)
class Pull:
    """The gap that moved furthest in its own errors, in log-odds."""

    items: str
    measured: float
    shown: float
    error: float

    @property
    def size(self) -> float:
        return abs(self.shown - self.measured) / self.error

    def __str__(self) -> str:
        return (
            f"the gap between {self.items} from {self.measured:z.3g} to {self.shown:z.3g} in "
            f"log-odds, against an error of {self.error:.2g}"
        )

    def note(self, prior: str, advice: str) -> Note:
        message = (
            f"{prior} moves {self}. The data measures that gap, so the order and the intervals may "
            f"mislead; {advice}."
        )
        return Note("prior-pull", message, warning=True)


def pull_of_links(result: "Estimate", links: Links, least: float) -> Pull | None:
    """One Newton step tells what links move within the groups, if that is little."""
    score_map = result.objective.score_map
    slopes = score_map.backward(links.expand(result.item_values).gradient)
    step, _ = result.factor().solve(slopes, _TOLERANCE)
    # In tiny data the links may be all that holds a tie weight, and with it the gaps.
    is_measured = own_information(result) >= MEASURED
    return worst_pull(
        result, score_map.scores(step), np.where(is_measured, result.groups, -1), least
    )


def own_information(result: "Estimate") -> Floats:
    return result.dataset.likelihood.expand(result.parameters).diagonal[: len(result.groups)]


def worst_pull(
    result: "Estimate",
    moves: Floats,
    groups: Ints,
    least: float,
    unshrunk: "Estimate | None" = None,
) -> Pull | None:
    """Of the gaps within groups that `moves` change by `least` errors. Group −1 is left out.

    Given the `unshrunk` estimate, a move must also be larger than a true prior would ever make.
    """
    score_map, factor, items = (
        result.objective.score_map,
        result.factor(),
        np.flatnonzero(groups >= 0),
    )
    moves = Partition(np.unique(groups, return_inverse=True)[1]).centred(moves)
    sizes = moves * np.sqrt(factor.diagonal[: len(moves)]) if score_map.is_identity else moves
    sizes = sizes[items]
    # No gap is known better than either of its items would be, were all the others known.
    if not len(items) or (score_map.is_identity and np.abs(sizes).max() < least / 2):
        return None
    if len(items) > _ALL_GAPS:
        in_largest = groups[items] == groups[items[np.abs(sizes).argmax()]]
        order = items[in_largest][np.argsort(sizes[in_largest])]
        items = np.union1d(order[:_CANDIDATES], order[-_CANDIDATES:])
    rows = np.array([score_map.backward(1.0 * (np.arange(len(moves)) == item)) for item in items])
    errors = np.sqrt(gap_variances(factor.covariance(rows, _TOLERANCE)))
    compared = (groups[items, None] == groups[items]) & (errors > 0)
    if unshrunk is not None:
        lost = gap_variances(unshrunk.factor().covariance(rows, _TOLERANCE)) - errors**2
        largest = 2 * np.sqrt(np.log(len(moves))) + _MARGIN  # of so many normal gaps
        compared &= moves[items, None] - moves[items] > largest * np.sqrt(lost.clip(min=0))
    pulls = np.divide(moves[items, None] - moves[items], errors, out=0 * errors, where=compared)
    at = np.unravel_index(pulls.argmax(), pulls.shape)
    if not pulls[at] > least:
        return None
    pair, sign = items[list(at)], result.dataset.family.sign
    shown, moved = sign * np.array([result.item_values, moves])[:, pair] @ (1, -1)
    if shown < moved:  # The better item by the data comes first.
        pair, shown, moved = pair[::-1], -shown, -moved
    names = " and ".join(shortened(result.dataset.roster.scored[item]) for item in pair)
    return Pull(names, shown - moved, shown, float(errors[at]))
