"""Gaussian variational EM for raters' scores θ_r ~ N(μ, Σ).

A rater's answers become a Gaussian factor exp(bᵀθ − θᵀAθ / 2) on the items S that the rater met.
With K = (I + A Σ_SS)⁻¹, W = K A and u = K b − W μ_S, the posterior of all that rater's scores is

    mean μ + Σ_·S u,    covariance Σ − Σ_·S W Σ_S·

So nothing of a rater's grows with the items not met, and Σ, which is centred, is never inverted.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from plackett.priors.normal import WEAK_SD
from plackett.raters.layout import Layout
from plackett.raters.panel import Panel
from plackett.raters.respondents.sheets import Sheets
from plackett.raters.respondents.tasks import Tasks
from plackett.support.limits import refuse_above
from plackett.support.types import Floats, Ints

MAX_RESPONDENT_ITEMS, MAX_TASK_SIZE, MAX_CELLS = 1000, 100, 100_000_000
MAX_ROUNDS, TOLERANCE = 400, 0.002
# How far a round moves the raters' factors. Less, if it undoes most of the round before.
_DAMPING, _LEAST_DAMPING, _SWINGING = 0.7, 0.2, 0.8
_LEAST_PULL = 3  # raters' worth of weight towards a round Σ
LEAST_VARIANCE = 1e-3
_ENTRIES_IN_GROUP = 50_000


@dataclass(frozen=True, eq=False)
class Study:
    """A panel, as tasks: each is one ranking of one unit."""

    panel: Panel
    sheets: Sheets
    groups: list[Tasks]
    owners: Ints  # each task's unit
    repeats: Floats

    @classmethod
    def of(cls, panel: Panel) -> "Study":
        dataset, n, advice = panel.dataset, panel.part.n_items, "use segments"
        refuse_above(MAX_RESPONDENT_ITEMS, n, "items", where="respondents", advice=advice)
        given, sizes = panel.contents.tocoo(), panel.part.arrays.full_sizes()
        what = "items in one ranking, listed or not,"
        refuse_above(MAX_TASK_SIZE, sizes.max(), what, where="respondents", advice=advice)
        what = "pairs of items within rankings"
        refuse_above(MAX_CELLS, (sizes[given.col] ** 2).sum(), what, advice=advice)
        arrays = panel.part.arrays.with_everything_listed(purpose="respondents").take(given.col)
        keys = given.row[arrays.owners()].astype(np.int64) * n + arrays.entries
        met, slots = np.unique(keys, return_inverse=True)
        sheets = Sheets(n, np.bincount(met // n, minlength=len(panel)), met % n)
        what = "pairs of items that one rater met, over all raters,"
        refuse_above(MAX_CELLS, sheets.corners[-1], what, advice=advice)
        groups = []
        for size in np.unique(arrays.sizes):
            alike = np.flatnonzero(arrays.sizes == size)
            for numbers in np.array_split(alike, -(-len(alike) * size // _ENTRIES_IN_GROUP)):
                own, units = slots[arrays.positions(numbers)].reshape(-1, size), given.row[numbers]
                local = own - sheets.starts[units, None]
                rows = sheets.corners[units, None] + local * sheets.sizes[units, None]
                places = numbers, own, rows[:, :, None] + local[:, None]
                groups.append(
                    Tasks.of(dataset.family, arrays.take(numbers), dataset.tie_sizes, *places)
                )
        return cls(panel, sheets, groups, given.row, given.data)

    @cached_property
    def round_shape(self) -> Floats:
        """The projection on the directions in which raters can differ."""
        layout, identity = Layout(self.panel.dataset), np.eye(self.sheets.n_items)
        return identity if layout.n_levels else layout.partition.centred(identity)

    @property
    def share_met_again(self) -> float:
        """Of the entries, those whose item the rater had met before."""
        weights = self.panel.weights
        entries = weights @ (self.panel.contents @ self.panel.part.arrays.full_sizes())
        return float(1 - weights @ self.sheets.sizes / entries)

    @property
    def dimension(self) -> int:
        return round(np.trace(self.round_shape))


class Population:
    """The state of the fit. Flat vectors and matrices are laid out by the study's `Sheets`."""

    def __init__(self, study: Study, pooled: Floats, repeats: Floats) -> None:
        """`repeats` is how often each task counts: 0 holds it out."""
        sheets = study.sheets
        self.study, self.repeats, self.stacks = study, repeats, list(sheets.stacks())
        self.mean, self.log_ties = np.split(pooled.copy(), [sheets.n_items])
        self.covariance = study.round_shape.copy()
        self.slopes, self.pulls = np.zeros((2, sheets.starts[-1]))  # b and u
        self.curvatures, self.gains, self.covariances = np.zeros((3, sheets.corners[-1]))  # A, W
        self.means = self.mean[sheets.items]
        for stack in self.stacks:
            self.covariances[stack.cells] = stack.of(self.covariance)
        self.log_chances = np.zeros(len(repeats))  # of each task's answer, before the last round
        self.rounds, self.converged = 0, False

    def settle(self, factors: int | None, tolerance: float = TOLERANCE) -> None:
        """Σ keeps this many eigenvalues of its own, or all."""
        share, moved = _DAMPING, np.zeros(1)
        for _ in range(MAX_ROUNDS):
            before = np.concatenate([self.means, self.log_ties, self._spreads()])
            self._read_answers(share if self.rounds else 1.0)
            self._update_covariance(self._update_raters(), factors)
            self._update_raters()
            self.rounds += 1
            last, moved = (
                moved,
                np.concatenate([self.means, self.log_ties, self._spreads()]) - before,
            )
            if (last * moved).sum() < -_SWINGING * (last * last).sum():
                share = max(0.7 * share, _LEAST_DAMPING)
            self.converged = bool(np.abs(moved).max() < tolerance)
            if self.converged:
                return

    def _spreads(self) -> Floats:
        return np.sqrt(np.diag(self.covariance))

    def _read_answers(self, share: float) -> None:
        study, dataset = self.study, self.study.panel.dataset
        self.slopes *= 1 - share
        self.curvatures *= 1 - share
        tie_slopes = (dataset.tie_centres - self.log_ties) / WEAK_SD**2
        self.tie_information = np.full(len(self.log_ties), WEAK_SD**-2)
        for tasks in study.groups:
            found = tasks.evidence(self.means, self.covariances, self.log_ties)
            repeats = self.repeats[tasks.numbers]
            slopes = found.gradients + _times(found.curvatures, self.means[tasks.slots])
            counted = share * repeats[:, None]
            np.add.at(self.slopes, tasks.slots.ravel(), (counted * slopes).ravel())
            curvatures = counted[:, None] * found.curvatures
            np.add.at(self.curvatures, tasks.cells.ravel(), curvatures.ravel())
            weights = repeats * study.panel.weights[study.owners[tasks.numbers]]
            tie_slopes += weights @ found.tie_gradients
            self.tie_information += weights @ found.tie_curvatures
            self.log_chances[tasks.numbers] = found.log_chances
        self.log_ties = self.log_ties + share * (tie_slopes / self.tie_information).clip(-1, 1)

    def _update_raters(self) -> Floats:
        """Set μ and each rater's posterior; return twice the slope of the evidence in Σ."""
        sheets, weights = self.study.sheets, self.study.panel.weights
        gains, total = np.zeros((sheets.n_items,) * 2), np.zeros(sheets.n_items)
        self.scale_information = 0.0
        for stack in self.stacks:
            own, prior = self.curvatures[stack.cells], stack.of(self.covariance)
            identity, counts = np.eye(own.shape[1]), weights[stack.units]
            inverse = np.linalg.inv(identity + own @ prior)
            self.gains[stack.cells] = gain = inverse @ own
            self.covariances[stack.cells] = prior @ inverse
            self.pulls[stack.slots] = pulls = _times(inverse, self.slopes[stack.slots])
            gains += sheets.summed(stack, counts[:, None, None] * gain)
            np.add.at(total, stack.items, counts[:, None] * pulls)
            learnt = identity - inverse
            self.scale_information += counts @ np.einsum("rij,rji->r", learnt, learnt) / 2
        self.information = gains + np.eye(sheets.n_items) / WEAK_SD**2
        self.mean, slope = np.linalg.solve(self.information, total), -gains
        for stack in self.stacks:
            mean = self.mean[stack.items]
            pulls = self.pulls[stack.slots] - _times(self.gains[stack.cells], mean)
            self.pulls[stack.slots] = pulls
            self.means[stack.slots] = mean + _times(stack.of(self.covariance), pulls)
            counted = weights[stack.units, None] * pulls
            slope += sheets.summed(stack, counted[:, :, None] * pulls[:, None])
        return slope

    def _update_covariance(self, slope: Floats, factors: int | None) -> None:
        study, old, count = self.study, self.covariance, self.study.panel.weights.sum()
        moments = old + old @ slope @ old / count
        mean_variance = np.trace(moments) / study.dimension
        # Only the shape is pulled, as the size is set below; chance would else flatten some axes.
        pull = max(study.dimension, _LEAST_PULL)
        new = (count * moments + pull * mean_variance * study.round_shape) / (count + pull)
        if factors is not None:
            values, vectors = np.linalg.eigh(new)
            values, vectors = values[len(values) - factors :], vectors[:, len(values) - factors :]
            rest = (np.trace(new) - values.sum()) / (study.dimension - factors)
            new = rest * study.round_shape + (vectors * (values - rest)) @ vectors.T
        # EM creeps where each rater says little, so the overall size takes a step of scoring.
        step = np.clip((slope * old).sum() / 2 / max(self.scale_information, 1e-12), -0.5, 0.5)
        size = max(np.trace(old) * np.exp(step), LEAST_VARIANCE * study.dimension)
        new = study.round_shape @ (new + new.T) @ study.round_shape
        self.covariance = new * size / np.trace(new)


def _times(matrices: Floats, vectors: Floats) -> Floats:
    return np.einsum("rij,rj->ri", matrices, vectors)
