"""Whether a prior moves a gap that the data measures by more than that gap's error.

Items whose own results say little are left out, since drawing those in is what a prior is for.
"""

from dataclasses import dataclass, replace

import numpy as np

from plackett.estimation.estimate import Estimate, estimate
from plackett.estimation.existence.faults import refined
from plackett.estimation.preparing.dataset import Dataset
from plackett.linalg.dense import gap_variances
from plackett.priors.links import Links
from plackett.rankings.graphs import Partition
from plackett.support.errors import PlackettError
from plackett.support.notes import Note
from plackett.support.text import shortened
from plackett.support.types import Floats

_ALL_GAPS = 1000  # items; among more, those that moved most stand for the rest
_CANDIDATES = 3  # at each end
_TOLERANCE = 1e-2
_MEASURED = 2.5  # an item's own information, which is that of ten even games


@dataclass(frozen=True)
class Pull:
    """The gap that moved furthest in its own errors, in log-odds."""

    items: str
    measured: float
    shown: float
    error: float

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


def pull_notes(result: Estimate, without_features: Dataset | None = None) -> list[Note]:
    """For a fit with residuals, give the same rankings without the features."""
    if without_features is not None:
        prior, advice = "The prior of --residual", "try a larger one, or no --features"
    elif result.prior.is_fixed:
        prior, advice = f"The prior {result.prior}", "--prior auto leaves such gaps alone"
    else:
        pull = _pull_of_links(result)
        advice = "--by-component fits such gaps without it"
        return [pull.note(f"The prior {result.prior}", advice)] if pull else []
    measured = without_prior(result, without_features)
    pull = pull_from(measured, result) if measured else None
    return [pull.note(prior, advice)] if pull else []


def without_prior(result: Estimate, dataset: Dataset | None = None) -> Estimate | None:
    """What the data measures; None if nothing can be estimated without the prior."""
    method = result.options.method if result.dataset.is_broken else "ml"
    options = replace(result.options, prior="auto", method=method, max_iterations=None)
    try:
        return estimate(dataset or result.dataset, options)
    except PlackettError:
        return None


def pull_from(measured: Estimate, result: Estimate) -> Pull | None:
    if not (measured.solution.converged and result.solution.converged):
        return None
    # Results that all point one way still measure a gap, from below.
    moves = result.item_values - measured.item_values
    return _worst(replace(measured, groups=measured.objective.partition.labels), result, moves)


def _pull_of_links(result: Estimate) -> Pull | None:
    """The links are light, so one Newton step tells what they move within the groups."""
    links = [prior for prior in result.objective.priors if isinstance(prior, Links)]
    if not (links and result.solution.converged):
        return None
    score_map = result.objective.score_map
    slopes = score_map.backward(links[0].expand(result.item_values).gradient)
    return _worst(result, result, score_map.scores(result.factor().solve(slopes, _TOLERANCE)[0]))


def _worst(measured: Estimate, result: Estimate, moves: Floats) -> Pull | None:
    score_map, factor, groups = result.objective.score_map, result.factor(), measured.groups
    own = measured.dataset.likelihood.expand(measured.parameters).diagonal[: len(moves)]
    is_measured = ~measured.objective.partition.are_scant(own, _MEASURED)
    items = np.flatnonzero(is_measured)
    moves = Partition(refined(groups, 1 * is_measured)).centred(moves)
    sizes = moves * np.sqrt(factor.diagonal[: len(moves)]) if score_map.is_identity else moves
    sizes = sizes[items]
    # No gap is known better than either of its items would be, were all the others known.
    if score_map.is_identity and np.abs(sizes).max() < 0.5:
        return None
    if len(items) > _ALL_GAPS:
        in_largest = groups[items] == groups[items[np.abs(sizes).argmax()]]
        order = items[in_largest][np.argsort(sizes[in_largest])]
        items = np.union1d(order[:_CANDIDATES], order[-_CANDIDATES:])
    rows = np.array([score_map.backward(1.0 * (np.arange(len(moves)) == item)) for item in items])
    errors = np.sqrt(gap_variances(factor.covariance(rows, _TOLERANCE)))
    compared = (groups[items, None] == groups[items]) & (errors > 0)
    pulls = np.divide(moves[items, None] - moves[items], errors, out=0 * errors, where=compared)
    at = np.unravel_index(pulls.argmax(), pulls.shape)
    if not pulls[at] > 1:
        return None
    pair, sign = items[list(at)], result.dataset.family.sign
    shown, moved = sign * np.array([result.item_values, moves])[:, pair] @ (1, -1)
    if shown < moved:  # The better item by the data comes first.
        pair, shown, moved = pair[::-1], -shown, -moved
    names = " and ".join(shortened(result.dataset.roster.scored[item]) for item in pair)
    return Pull(names, shown - moved, shown, float(errors[at]))
