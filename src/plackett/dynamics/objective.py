"""The whole history as one concave problem, for the Newton solver of a plain fit.

The family's likelihood sees each entry as an item. An entry's score is a sum over nodes of chains,
and the unknowns are the chains' steps, then tie weights, coefficients and a level.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.sparse import csr_array

from plackett.dynamics.careers import Careers
from plackett.dynamics.settings import Settings
from plackett.dynamics.timeline import Timeline
from plackett.estimation.objective import Objective
from plackett.linalg.expansion import Expansion, inner, separable, summed
from plackett.linalg.factor import Factor
from plackett.models.family import Family
from plackett.priors.chains import Chains, Motion, Smoother
from plackett.priors.normal import WEAK_SD
from plackett.rankings.arrays import TIED
from plackett.rankings.graphs import Partition
from plackett.rankings.transforms import reversed_order
from plackett.support.types import Floats
from plackett.terms.score_map import COVARIATES, LEVEL, TIES, Block, ScoreMap, Slopes
from plackett.terms.standardising import Standardised

_FLAT_SD = 1e3  # it keeps the information definite, and moves no estimate that the data holds
_COEFFICIENT_SD = 100.0


@dataclass(frozen=True, eq=False)
class Layer(Block):
    """The steps of one kind's chains."""

    chains: Chains
    loadings: csr_array  # (entries, nodes)
    is_carried = False

    @cached_property
    def _transposed(self) -> csr_array:
        return self.loadings.T

    def scores(self, values: Floats) -> Floats:
        states, count = self.chains.states(values), len(self.chains)
        return self.loadings @ (states if self.size == count else states[:count] + states[count:])

    def slopes(self, of_scores: Floats, *, squared: bool = False) -> Floats:
        if squared:  # No solve uses the diagonal, since the smoothers see far more.
            return np.zeros(self.size)
        of_nodes = self._transposed @ of_scores
        return self.chains.slopes(np.tile(of_nodes, self.size // len(self.chains)))

    def curvatures(self, data: Expansion) -> Floats:
        """Of each node, but for what couples two entries that share it."""
        return self._transposed.power(2) @ data.diagonal[: self.loadings.shape[0]]


@dataclass(frozen=True, eq=False)
class Local(Expansion):
    data: Expansion  # of the likelihood alone, in the entries' scores and the tie weights


@dataclass(frozen=True, eq=False, kw_only=True)
class WholeHistory(Objective):
    shift: Floats  # what is known of each of the likelihood's parameters
    level: float  # the part of that which every entry shares
    precisions: Floats  # of the unknowns' independent normal priors, which are centred on 0

    @cached_property
    def layers(self) -> list[tuple[Layer, slice]]:
        """One for each kind of effect, and then any for the noise of the day."""
        blocks = self.score_map.blocks
        return [(b, self.score_map.at(b.name)) for b in blocks if isinstance(b, Layer)]

    def start(self) -> Floats:
        return np.zeros(self.score_map.size)

    def expand(self, unknowns: Floats) -> Local:
        data = self.likelihood.expand(self.score_map.forward(unknowns) + self.shift)
        pull = -self.precisions * unknowns
        prior = separable(inner(pull, unknowns) / 2, pull, self.precisions)
        return Local(**vars(summed([self.score_map.pulled_back(data), prior])), data=data)

    def factor(self, unknowns: Floats, here: Expansion, damping: Floats | None = None) -> Factor:
        """The prior leaves nothing flat, so there is no need for damping."""
        assert isinstance(here, Local)
        smoothers = [layer.chains.given(layer.curvatures(here.data)) for layer, _ in self.layers]
        return self.factor_by(here, smoothers)

    def by_chain(self, here: Expansion, smoothers: list[Smoother], right: Floats) -> Floats:
        """A solve in which each chain takes all the others as known."""
        rest = slice(self.layers[-1][1].stop, None)
        parts = [
            each.solve(right[at]) for each, (_, at) in zip(smoothers, self.layers, strict=True)
        ]
        return np.concatenate([*parts, right[rest] / here.diagonal[rest]])

    def factor_by(self, here: Expansion, smoothers: list[Smoother]) -> Factor:
        def dense() -> Floats:
            return np.array([here.product(unit) for unit in np.eye(len(here.gradient))])

        return Factor(
            here.product,
            here.diagonal,
            dense,
            None,
            "sparse",
            lambda: lambda right: self.by_chain(here, smoothers, right),
        )


def standardised(timeline: Timeline) -> Standardised:
    arrays = timeline.arrays
    columns = dict(zip(timeline.covariate_names, timeline.covariates, strict=True))
    weights = np.repeat(arrays.weights, arrays.sizes)
    return Standardised.of(columns, weights, followers=arrays.offsets[:-1] + 1)


def tie_sizes(timeline: Timeline, family: Family) -> tuple[int, ...]:
    """A tie of two always has a weight, since the next ranking may hold the first."""
    if not family.has_tie_weights:
        return ()
    from plackett.models.davidson.likelihood import observed_tie_sizes

    return tuple(sorted({2, *observed_tie_sizes(timeline.arrays)}))


def whole_history(timeline: Timeline, family: Family, settings: Settings) -> WholeHistory:
    arrays, sign, sizes = timeline.arrays, family.sign, tie_sizes(timeline, family)
    likelihood = family.likelihood(reversed_order(arrays) if family.reverse else arrays, sizes)
    count, shift = arrays.n_items, likelihood.start()
    level = float(shift[0])
    if any(settings.career):
        measures = Careers.of(timeline, settings.periods).of_entries(timeline)
        shift[:count] += sign * np.dot(settings.career, measures)
    blocks: list[Block] = [*_layers(timeline, settings, sign), Block(TIES, len(sizes))]
    if timeline.covariate_names:
        values = standardised(timeline).values
        blocks.append(Slopes(COVARIATES, len(values), sign * values))
    if family.has_level:
        blocks.append(Slopes(LEVEL, 1, np.ones((1, count))))
    score_map = ScoreMap(count, tuple(blocks))
    precisions = np.ones(score_map.size)
    is_held = len(sizes) < 2 and 0 < np.count_nonzero(arrays.marks == TIED) < count - len(arrays)
    for name in (TIES, LEVEL):
        precisions[score_map.at(name)] = (_FLAT_SD if is_held else WEAK_SD) ** -2
    precisions[score_map.at(COVARIATES)] = _COEFFICIENT_SD**-2
    nobody = Partition(np.zeros(0, np.int64))  # The prior sees every level, so there is no gauge.
    return WholeHistory(
        likelihood, score_map, nobody, True, shift=shift, level=level, precisions=precisions
    )


def _layers(timeline: Timeline, settings: Settings, sign: float) -> list[Layer]:
    lasting, fleeting = [], []
    for kind, motion in enumerate(settings.motions):
        matrix, visits = timeline.matrices[kind], timeline.visits[kind]
        if motion.moves:
            lasting.append((Chains(motion, visits.owners, visits.times), visits.of_members, matrix))
        else:
            lasting.append((_single_nodes(motion, matrix.shape[1]), matrix.indices, matrix))
        if motion.day_sd:
            keys = timeline.rankings_of_members(kind) * np.int64(matrix.shape[1]) + matrix.indices
            keys, nodes = np.unique(keys, return_inverse=True)
            fleeting.append((_single_nodes(Motion(motion.day_sd), len(keys)), nodes, matrix))
    return [
        Layer(
            f"layer {number}",
            chains.size,
            chains,
            csr_array((sign * m.data, nodes, m.indptr), (m.shape[0], len(chains))),
        )
        for number, (chains, nodes, m) in enumerate(lasting + fleeting)
    ]


def _single_nodes(motion: Motion, count: int) -> Chains:
    return Chains(motion, np.arange(count), np.zeros(count))
