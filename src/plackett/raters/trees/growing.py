"""Growing a tree: test each covariate, and split on the clearest where refits gain the most."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import numpy as np
from scipy.sparse import csr_array

from plackett.estimation.preparing.part import Part
from plackett.estimation.solvers.newton import Solution, newton
from plackett.io.side_tables.raters import Trait
from plackett.priors.normal import WEAK_SD, CentredNormal, Ridge, WeakLevels
from plackett.priors.protocol import Prior
from plackett.raters.layout import Layout
from plackett.raters.panel import Panel
from plackett.raters.trees.drift import Drift, Gradients, drift_of
from plackett.support.types import Floats, Ints
from plackett.terms.score_map import TIES

MAX_TREE_ITEMS, MAX_DEPTH = 2000, 20
_FAINT_SD = 100.0  # A side may lack an item, or never see it lose; this holds it and little else.
_TOLERANCE = 1e-4


@dataclass(frozen=True, eq=False)
class Split:
    column: str
    p_value: float  # adjusted for the covariates that were tested in its node
    at_most: float | str | None  # for a number or a date; the left side's last value
    levels: tuple[tuple[str, ...], tuple[str, ...]]  # for a category, those of each side


@dataclass(frozen=True, eq=False)
class Node:
    """Nodes are numbered from 1, each before its left side, and that before its right."""

    parent: int  # 0 for the root
    n_raters: float
    split: Split | None


@dataclass(eq=False)
class Grower:
    panel: Panel
    traits: Sequence[Trait]
    least: float  # raters in a leaf
    max_depth: int
    alpha: float
    nodes: list[Node] = field(default_factory=list)
    cut_short: list[int] = field(default_factory=list)  # leaves that only the depth left unsplit
    was_tested: bool = False

    def __post_init__(self) -> None:
        self.leaves = np.zeros(len(self.panel), np.int64)  # the node of each unit
        self.codes = [trait.codes[self.panel.units >= 0] for trait in self.traits]

    def grow(self, units: Ints, start: Floats, parent: int = 0, depth: int = 0) -> None:
        number, count = len(self.nodes) + 1, float(self.panel.heads[units].sum())
        found = None
        if count >= 2 * self.least:
            part, used = self._part(units)
            start = self._fitted(part, start).unknowns
            found = self._clearest(units, part, self.panel.contents[units][:, used], start)
        if found is not None and depth == self.max_depth:
            self.cut_short.append(number)
        if found is None or depth == self.max_depth:
            self.nodes.append(Node(parent, count, None))
            self.leaves[units] = number
            return
        column, drift, p_value = found
        choices = drift.splits[:, drift.groups]
        fits = [
            [self._fitted(self._part(units[side])[0], start) for side in (left, ~left)]
            for left in choices
        ]
        best = int(np.argmax([one.value + other.value for one, other in fits]))
        sides = units[choices[best]], units[~choices[best]]
        self.nodes.append(Node(parent, count, self._split(column, sides, p_value)))
        for side, fit in zip(sides, fits[best], strict=True):
            self.grow(side, fit.unknowns, number, depth + 1)

    def leaves_of_raters(self) -> Ints:
        """0 for a rater with no ranking used."""
        return np.append(self.leaves, 0)[self.panel.units]

    def _part(self, units: Ints) -> tuple[Part, Ints]:
        """These raters' rankings, and which of the panel's they are."""
        panel, chosen = self.panel, np.zeros(len(self.panel))
        chosen[units] = panel.weights[units]
        weights = chosen @ panel.contents
        used = np.flatnonzero(weights)
        arrays = panel.part.arrays.take(used).reweighted(weights[used])
        return replace(panel.part, arrays=arrays), used

    def _fitted(self, part: Part, start: Floats) -> Solution:
        dataset, partition = self.panel.dataset, self.panel.dataset.roster.partition
        priors: list[Prior] = [CentredNormal(partition, _FAINT_SD)]
        priors += [WeakLevels(partition, np.ones(len(partition), bool))] * dataset.family.has_level
        priors += [Ridge(TIES, WEAK_SD, dataset.tie_centres)] * bool(dataset.tie_sizes)
        objective = replace(
            dataset.objective(),
            likelihood=part.likelihood,
            hints=part.hints(),
            priors=tuple(priors),
        )
        return newton(objective, start, tolerance=_TOLERANCE)

    def _clearest(
        self, units: Ints, part: Part, contents: csr_array, parameters: Floats
    ) -> tuple[int, Drift, float] | None:
        """The covariate with the least p-value, if that passes the test."""
        panel, terms = self.panel, part.likelihood.by_ranking(parameters)
        sizes = panel.heads[units], panel.weights[units], panel.squares[units]
        gradients = Gradients.of(Layout(panel.dataset), terms, contents, *sizes)
        drifts = {
            column: drift
            for column, (trait, codes) in enumerate(zip(self.traits, self.codes, strict=True))
            if gradients.rank
            and (drift := drift_of(gradients, codes[units], trait.is_ordered, self.least))
        }
        if not drifts:
            return None
        self.was_tested = True
        column = min(drifts, key=lambda column: drifts[column].log_p)
        least = min(np.exp(drifts[column].log_p), 1 - 1e-12)
        p_value = float(-np.expm1(len(drifts) * np.log1p(-least)))
        return (column, drifts[column], p_value) if p_value < self.alpha else None

    def _split(self, column: int, sides: tuple[Ints, Ints], p_value: float) -> Split:
        trait = self.traits[column]
        left, right = (np.unique(self.codes[column][side]) for side in sides)
        if trait.is_ordered:
            return Split(trait.name, p_value, trait.values[left[-1]], ((), ()))
        levels = tuple(trait.values[at] for at in left), tuple(trait.values[at] for at in right)
        return Split(trait.name, p_value, None, levels)
