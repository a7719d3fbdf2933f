"""Raters who call a tie more readily than others.

Under one weight for ties, such a rater would pass for careless, and one who never ties for sharp.
Among pairs the cure is exact: given that there is no tie, Davidson's model is `luce` whatever the
rater's own weight. So the scores come from the decided pairs, and the weights afterwards.
"""

from dataclasses import replace

import numpy as np

from plackett.models.luce.family import LUCE
from plackett.rankings.arrays import TIED
from plackett.raters.estimates import Scores
from plackett.raters.layout import Layout
from plackett.raters.panel import Panel
from plackett.support.types import Floats

_CLEAR_EXCESS = 3.0  # in standard errors
_PRIOR_VOTES = 1.0  # a rater's own weight starts from about twice this many of the crowd's votes


def tie_habits_differ(panel: Panel, pooled: Floats) -> bool:
    """Whether a surplus of ties in one of a rater's rankings foretells one in the others."""
    if not (panel.part.arrays.has_ties and panel.dataset.family.takes_ties):
        return False
    layout, dataset = Layout(panel.dataset), panel.dataset
    more_ties = np.zeros(layout.size)
    more_ties[layout.n_items : layout.n_items + layout.n_levels + len(dataset.tie_sizes)] = 1
    surplus = panel.likelihood.by_ranking(pooled).slopes_along(layout.to_parameters() @ more_ties)
    sums, squares, fourths = (panel.contents @ surplus**power for power in (1, 2, 4))
    variance = 2 * panel.squares @ (squares**2 - fourths).clip(min=0)
    return bool(panel.weights @ (sums**2 - squares) > _CLEAR_EXCESS * np.sqrt(variance) > 0)


def can_set_ties_aside(panel: Panel) -> bool:
    arrays, family = panel.part.arrays, panel.dataset.family
    are_pairs = family.has_logistic_pairs and arrays.longest == 2 and not arrays.unlisted.any()
    return are_pairs and not arrays.marked(TIED).all()


def decided_only(panel: Panel) -> Panel:
    """The same raters and items, with no tie and no weight for ties."""
    decided = np.flatnonzero(~panel.part.arrays.marked(TIED))
    part = replace(
        panel.part, family=LUCE, arrays=panel.part.arrays.take(decided), given_tie_sizes=()
    )
    dataset = replace(
        panel.dataset,
        family=LUCE,
        fitted=part,
        likelihood=part.likelihood,
        tie_sizes=(),
        tie_centres=np.empty(0),
    )
    return replace(panel, dataset=dataset, contents=panel.contents[:, decided])


def with_tie_weights(
    panel: Panel, decided: Panel, board: Scores, sharpness: Floats
) -> tuple[Scores, Floats]:
    """The leaderboard with the crowd's log weight of a tie, and each unit's own.

    A pair of margin m ties δ / (2 cosh(m / 2)) times as often as it is decided.
    """
    part, n_items, votes = decided.part, decided.part.n_items, decided.contents.tocoo()
    scores = np.where(np.arange(len(board.parameters)) < n_items, board.parameters, 0)
    gaps, leans = (
        np.subtract(*part.entry_scores(values)[part.arrays.entries].reshape(-1, 2).T)[votes.col]
        for values in (scores, board.parameters - scores)
    )
    margins = np.clip(sharpness[votes.row] * gaps + leans, -100, 100)
    exposure = np.bincount(votes.row, votes.data / (2 * np.cosh(margins / 2)), len(panel))
    ties = panel.contents @ panel.part.arrays.marked(TIED).astype(np.float64)
    total = panel.weights @ ties
    weight = total / (panel.weights @ exposure)
    variance = max(panel.squares @ (ties - weight * exposure) ** 2 / total**2, 1 / total)
    covariances = tuple(
        np.insert(np.insert(x, n_items, 0, 0), n_items, 0, 1) for x in board.covariances
    )
    for covariance in covariances:
        covariance[n_items, n_items] = variance
    parameters, values = (
        np.insert(x, n_items, np.log(weight)) for x in (board.parameters, board.values)
    )
    whole = Scores(parameters, values, covariances, panel.part.arrays.weights, board.held)
    return whole, np.log((ties + _PRIOR_VOTES * weight) / (exposure + _PRIOR_VOTES))
