"""`Panel`: prepared rankings, and who gave them.

A *unit* stands for one rater, or for several whose answers are all the same. With a column of
raters a count repeats an answer; without one it repeats the rater.
"""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy.sparse import csr_array

from plackett.estimation.preparing.in_memory import InMemory
from plackett.estimation.preparing.part import Part
from plackett.io.side_tables.raters import Raters
from plackett.linalg.expansion import indicator
from plackett.models.protocol import Likelihood, RankingTerms
from plackett.rankings.arrays import TAIL
from plackett.support.errors import PlackettError
from plackett.support.notes import Note
from plackett.support.text import counted
from plackett.support.types import Floats, Ints

# Short tails cost less written out than as a total less the listed items.
_ALWAYS_LISTED, _MOST_GROWTH = 50_000, 4


@dataclass(frozen=True, eq=False)
class Panel:
    dataset: InMemory
    raters: Raters
    units: Ints  # each rater's unit; −1 for one with no ranking used
    contents: csr_array  # (units, fitted rankings): what one rater of the unit gave
    heads: Floats  # how many raters each unit stands for
    # What a unit counts for. Sampling weights total the effective number of raters.
    weights: Floats
    squares: Floats  # the sum of the squares of its raters' weights

    @classmethod
    def of(cls, dataset: InMemory, raters: Raters) -> "Panel":
        """With a unit for each rater who has a ranking that is used."""
        lineage, is_survey = dataset.lineage, dataset.data._is_survey
        codes = raters.codes if lineage.rows is None else raters.codes[lineage.rows]
        present = np.bincount(codes, minlength=len(raters.labels)) > 0
        units, count = np.where(present, np.cumsum(present) - 1, -1), int(present.sum())
        owners, given = units[codes], lineage.row_weights
        repeats = given if raters.column and not is_survey else np.ones(len(given))
        kinds = np.arange(len(codes)) if lineage.kinds is None else lineage.kinds
        contents = csr_array((repeats, (owners, kinds)), (count, len(lineage.merged_weights)))
        contents = contents if lineage.pieces is None else contents @ lineage.pieces
        weights = np.empty(count)
        weights[owners] = given / repeats
        if not is_survey:
            return cls(dataset, raters, units, contents, weights, weights, weights)
        for row in np.flatnonzero(abs(weights[owners] - given) > 1e-9 * given)[:1]:
            raise PlackettError(
                f"--survey-weight differs between the rankings of {raters.named(codes[row])}; a "
                "sampling weight belongs to the rater, so give each rater one"
            )
        weights *= weights.sum() / (weights**2).sum()
        return cls(dataset, raters, units, contents, np.ones(count), weights, weights**2)

    def merged(self) -> "Panel":
        """With one unit for all the raters who gave the same answers."""
        keys = self.contents @ np.random.default_rng(0).random((self.contents.shape[1], 2))
        _, firsts, kinds = np.unique(keys @ [1, 1j], return_index=True, return_inverse=True)
        if len(firsts) == len(self):
            return self
        fold = indicator(kinds)
        return replace(
            self,
            units=np.append(kinds, -1)[self.units],
            contents=self.contents[firsts],
            heads=self.heads @ fold,
            weights=self.weights @ fold,
            squares=self.squares @ fold,
        )

    def __len__(self) -> int:
        return len(self.weights)

    @property
    def n_raters(self) -> float:
        return float(self.heads.sum())

    @property
    def is_survey(self) -> bool:
        return self.dataset.data._is_survey

    @property
    def rater_weights(self) -> Floats:
        """How many each rater stands for, totalling `n_raters`. The panel must not be merged."""
        return self.by_rater(self.weights * self.n_raters / self.weights.sum(), 0.0)

    @cached_property
    def part(self) -> Part:
        """The fitted rankings, in the form that is quickest to evaluate many times."""
        part = self.dataset.part
        arrays = part.arrays.reweighted(self.weights @ self.contents)
        if arrays.full_sizes().sum() <= max(_ALWAYS_LISTED, _MOST_GROWTH * len(arrays.entries)):
            arrays = arrays.with_everything_listed(purpose="a model of raters")
        return replace(part, arrays=arrays, given_tie_sizes=self.dataset.tie_sizes)

    @property
    def likelihood(self) -> Likelihood:
        return self.part.likelihood

    @cached_property
    def decisions(self) -> Floats:
        """How many places one rater of each unit settled: 1 for a pair or a pick."""
        arrays = self.dataset.part.arrays
        placed = np.add.reduceat(arrays.marks != TAIL, arrays.offsets[:-1], dtype=np.int64)
        return self.contents @ np.minimum(placed, arrays.full_sizes() - 1).astype(np.float64)

    def by_rater(self, values: Floats, default: Floats | float) -> Floats:
        """Rows for the units as rows for the raters; `default` is for those with no ranking."""
        return np.concatenate([values, np.broadcast_to(default, (1, *values.shape[1:]))])[
            self.units
        ]

    def require_repeats(self, what: str) -> list[Note]:
        """Refuse answers that cannot show how raters differ, and warn of nearly such."""
        if self.n_raters < 2:
            raise PlackettError(f"one rater cannot show {what}; use fit")
        single = self.heads[self.decisions <= 1].sum() / self.n_raters
        if single == 1:
            cure = "use fit, or tree if the raters have covariates"
            if not self.raters.column:
                cure = f"name the raters' column with --rater{self.raters.hint}; or {cure}"
            raise PlackettError(
                f"each rater gave one pair or one pick, which cannot show {what}: any mixture of "
                f"raters with the same rates of winning fits as well; {cure}"
            )
        message = (
            "Ties that count as half a win vary less than real results, so raters look more alike "
            f"than they are, which blurs {what}. Leave out --ties half, and the ties are modelled."
        )
        notes = [Note("blurred-raters", message, warning=True)] * self.dataset.halves_ties
        if single < 0.8:
            return notes
        message = (
            f"Of {counted(self.n_raters, 'rater')}, {single:.0%} gave one pair or one pick, which "
            f"cannot show {what}. That rests on the others, and the intervals may be too narrow."
        )
        return [*notes, Note("few-answers", message, warning=True)]


def totals_of(contents: csr_array, terms: RankingTerms) -> csr_array:
    """The gradient of each row's rankings together."""
    totals = contents @ terms.sparse
    if terms.loadings is None or terms.factors is None:
        return totals
    return totals + csr_array((contents @ terms.loadings) @ terms.factors)
