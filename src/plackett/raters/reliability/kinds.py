"""The kinds of rater: one who answers by a θ is careful (a = b), careless (0) or contrary (−b).

log b is normal about 0, with standard deviation τ, on a grid. A rater's log-likelihood is smooth in
log b, so it is evaluated at a few Chebyshev nodes and interpolated, however fine the grid must be.
"""

from dataclasses import dataclass

import numpy as np
from numpy.polynomial.chebyshev import chebpts2, chebvander
from scipy.linalg import block_diag

from plackett.support.types import Floats, Ints

CAREFUL, CARELESS, CONTRARY = range(3)
LEAST_LOG, MOST_LOG = -1.8, 1.6
_WIDEST_STEP = 0.2
_MOST_CHANCES = 20_000_000  # kinds times raters
_MOST_STEPS = 400
_SHARE_COUNTS = np.array([4, 0.5, 0.5])  # the prior on the three shares
_USUAL_LOG_TAU = np.log(0.4)
# With an order effect, the careless include those who go by the slot: its extra pull, and how many.
_SIDES = {0.0: 0.6, -4.0: 0.1, -1.5: 0.1, 1.5: 0.1, 4.0: 0.1}


@dataclass(frozen=True, eq=False)
class Kinds:
    """As `Shares`, the unknowns are two logits against the careful share, and log τ."""

    groups: Ints  # CAREFUL, CARELESS or CONTRARY, for each kind
    stretches: Floats  # a
    sides: Floats  # what is added to the order effect
    log_weights: Floats  # among the careless
    blend: Floats  # (nodes, kinds)
    node_stretches: Floats
    node_sides: Floats
    size = 3

    @classmethod
    def suiting(cls, most_decisions: float, n_units: int, *, has_order_effect: bool) -> "Kinds":
        # One decision tells at most 0.44 about log b, and a step must be under twice its error.
        step = min(_WIDEST_STEP, 1.5 / np.sqrt(0.44 * max(most_decisions, 1)))
        least = round((MOST_LOG - LEAST_LOG) / _WIDEST_STEP)
        most = np.clip(_MOST_CHANCES // (2 * n_units), least, _MOST_STEPS)
        grid = np.linspace(-1, 1, min(round((MOST_LOG - LEAST_LOG) / step), most) + 1)
        nodes = chebpts2(7 if most_decisions < 100 else 9 if most_decisions < 2000 else 12)
        blend = np.linalg.solve(*(chebvander(x, len(nodes) - 1).T for x in (nodes, grid)))
        sides = _SIDES if has_order_effect else {0.0: 1.0}

        def stretches(places: Floats) -> Floats:
            sizes = np.exp(LEAST_LOG + (MOST_LOG - LEAST_LOG) * (places + 1) / 2)
            return np.concatenate([sizes, np.zeros(len(sides)), -sizes])

        return cls(
            np.repeat([CAREFUL, CARELESS, CONTRARY], [len(grid), len(sides), len(grid)]),
            stretches(grid),
            np.pad(list(sides), len(grid)),
            np.pad(np.log(list(sides.values())), len(grid)),
            block_diag(blend, np.eye(len(sides)), blend),
            stretches(nodes),
            np.pad(list(sides), len(nodes)),
        )

    def start(self) -> Floats:
        return np.array([-2.0, -2.0, _USUAL_LOG_TAU])

    def group_shares(self, values: Floats) -> Floats:
        return np.exp(self._log_groups(values))

    def mirrored(self, values: Floats) -> Floats:
        """With the careful and the contrary exchanged."""
        return np.array([values[0] - values[1], -values[1], values[2]])

    def _log_groups(self, values: Floats) -> Floats:
        logits = np.append(0, values[:2])
        return logits - np.logaddexp.reduce(logits)

    def logs(self, values: Floats) -> tuple[Floats, Floats]:
        log_groups, graded = self._log_groups(values), self.groups != CARELESS
        squares = (np.log(self.stretches[self.groups == CAREFUL]) / np.exp(values[2])) ** 2
        normal = -squares / 2 - np.logaddexp.reduce(-squares / 2)
        logs, slopes = log_groups[self.groups] + self.log_weights, np.zeros((3, len(graded)))
        logs[graded] += np.tile(normal, 2)
        slopes[:2] = (self.groups == [[CARELESS], [CONTRARY]]) - np.exp(log_groups[1:, None])
        slopes[2, graded] = np.tile(squares - np.exp(normal) @ squares, 2)
        return logs, slopes

    def prior(self, values: Floats) -> tuple[float, Floats]:
        log_groups, away = self._log_groups(values), values[2] - _USUAL_LOG_TAU
        slopes = _SHARE_COUNTS - _SHARE_COUNTS.sum() * np.exp(log_groups)
        return float(_SHARE_COUNTS @ log_groups - away**2 / 2), np.append(slopes[1:], -away)
