"""`Tastes`: the fitted population, and from it any rater's posterior."""

from dataclasses import dataclass

import numpy as np

from plackett.raters.respondents.sheets import Sheets, Stack
from plackett.support.types import Floats, Ints


@dataclass(frozen=True, eq=False)
class Tastes:
    """In the family's own parameters. A posterior allows for the error of the mean too."""

    mean: Floats  # μ
    covariance: Floats  # Σ
    mean_covariance: Floats
    sheets: Sheets
    pulls: Floats  # u
    gains: Floats  # W

    def _of_stack(self, stack: Stack, rows: Floats) -> tuple[Floats, Floats, Floats]:
        """The means of `rows @ θ`, and X and Y such that X Yᵀ is what the answers add to their
        covariance, once it is made symmetric."""
        across, of_mean = (
            (x @ rows.T)[stack.items] for x in (self.covariance, self.mean_covariance)
        )
        means = rows @ self.mean + np.einsum("rs,rsi->ri", self.pulls[stack.slots], across)
        learnt = self.gains[stack.cells] @ across
        return means, learnt.mT, (stack.of(self.mean_covariance) @ learnt - across - 2 * of_mean).mT

    def _before_answers(self, rows: Floats) -> Floats:
        return rows @ (self.covariance + self.mean_covariance) @ rows.T

    def posterior(self, unit: int, places: Ints) -> tuple[Floats, Floats]:
        """The mean and the covariance of these items' parameters; unit −1 is a new rater."""
        rows = np.equal.outer(places, np.arange(len(self.mean))).astype(np.float64)
        covariance = self._before_answers(rows)
        if unit < 0:
            return self.mean[places], covariance
        means, left, right = self._of_stack(self.sheets.stack(np.array([unit])), rows)
        change = left[0] @ right[0].T
        return means[0], covariance + (change + change.T) / 2

    def of_everyone(self, rows: Floats) -> tuple[Floats, Floats]:
        """The means and errors of `rows @ θ` for each unit, and last for a new rater."""
        count = len(self.sheets.sizes) + 1
        means = np.tile(rows @ self.mean, (count, 1))
        variances = np.tile(np.diag(self._before_answers(rows)), (count, 1))
        for stack in self.sheets.stacks(width=len(rows)):
            means[stack.units], left, right = self._of_stack(stack, rows)
            variances[stack.units] += (left * right).sum(axis=2)
        return means, np.sqrt(variances.clip(min=0))
