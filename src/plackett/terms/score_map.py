"""`Block` and `ScoreMap`: the named parts of a vector of unknowns, and the scores that they make.

This is the only code that knows where a block lies. A map's image is a likelihood's parameters:
a score for each of its items, and then the blocks that are carried through, such as tie weights.
Vectors may also be matrices with a column for each case.
"""

from dataclasses import dataclass
from functools import cached_property
from itertools import accumulate
from typing import Any, ClassVar

import numpy as np
from scipy.sparse import csr_array, hstack, sparray, vstack

from plackett.linalg.expansion import Expansion, indicator
from plackett.support.types import Floats, Ints

ITEMS, TIES, COVARIATES, FEATURES, LEVEL = "items", "ties", "covariates", "features", "level"


@dataclass(frozen=True, eq=False)
class Block:
    """Unknowns that add to no score, and reach the likelihood as they are."""

    name: str
    size: int
    is_carried: ClassVar[bool] = True

    def scores(self, values: Floats) -> Floats:
        return values

    def slopes(self, of_scores: Floats, *, squared: bool = False) -> Floats:
        """The transpose of `scores`, or of that map with its entries squared."""
        return of_scores

    def matrix(self) -> sparray:
        return indicator(np.arange(self.size), self.size)


@dataclass(frozen=True, eq=False)
class Members(Block):
    """Each score takes one of the block's values. Only a map's first block may be such."""

    index: Ints | None = None  # which value; None if each score has its own
    is_carried = False

    def scores(self, values: Any) -> Any:
        return values if self.index is None else values[self.index]

    def slopes(self, of_scores: Floats, *, squared: bool = False) -> Floats:
        if self.index is None:
            return of_scores
        return np.asarray(np.bincount(self.index, of_scores, self.size), np.float64)

    def matrix(self) -> sparray:
        return indicator(self.scores(np.arange(self.size)), self.size)


@dataclass(frozen=True, eq=False)
class Slopes(Block):
    """Coefficients, each of which adds its multiple of a number to every score."""

    loadings: Floats  # (size, scores)
    is_carried = False

    def scores(self, values: Floats) -> Floats:
        return self.loadings.T @ values

    def slopes(self, of_scores: Floats, *, squared: bool = False) -> Floats:
        if squared:
            return np.einsum("cs,cs,s->c", self.loadings, self.loadings, of_scores)
        return self.loadings @ of_scores

    def matrix(self) -> sparray:
        return csr_array(self.loadings.T)


@dataclass(frozen=True, eq=False)
class Sparse(Block):
    """Each score has a few of the block's values, with weights."""

    loadings: csr_array  # (scores, size)
    is_carried = False

    @cached_property
    def _transposed(self) -> tuple[sparray, sparray]:
        own = self.loadings
        squares = own if (own.data == 1).all() else own.power(2)
        return own.T, squares.T

    def scores(self, values: Floats) -> Floats:
        return self.loadings @ values

    def slopes(self, of_scores: Floats, *, squared: bool = False) -> Floats:
        return self._transposed[squared] @ of_scores

    def matrix(self) -> sparray:
        return self.loadings


def effects_block(number: int) -> str:
    """The name of the block of one kind of effect. The items are the first."""
    return f"effects {number}" if number else ITEMS


@dataclass(frozen=True, eq=False)
class ScoreMap:
    n_scores: int
    blocks: tuple[Block, ...]  # those that are carried lie together

    @cached_property
    def _placed(self) -> list[tuple[Block, slice]]:
        ends = accumulate(block.size for block in self.blocks)
        return [(b, slice(end - b.size, end)) for b, end in zip(self.blocks, ends, strict=True)]

    @cached_property
    def _adding(self) -> list[tuple[Block, slice]]:
        return [(block, at) for block, at in self._placed if not block.is_carried]

    @cached_property
    def _carried(self) -> slice:
        return self.at(*(block.name for block in self.blocks if block.is_carried))

    @cached_property
    def is_identity(self) -> bool:
        (block, _), *others = self._adding
        return not others and isinstance(block, Members) and block.index is None

    @property
    def size(self) -> int:
        return self._placed[-1][1].stop

    def at(self, *names: str) -> slice:
        """Where these neighbouring blocks lie; nowhere, if the map has none of them."""
        found = [at for block, at in self._placed if block.name in names]
        return slice(found[0].start, found[-1].stop) if found else slice(0, 0)

    def has(self, name: str) -> bool:
        return any(block.name == name and block.size for block in self.blocks)

    def scores(self, unknowns: Floats) -> Floats:
        first, *others = (block.scores(unknowns[at]) for block, at in self._adding)
        return sum(others, first)

    def forward(self, unknowns: Floats) -> Floats:
        if self.is_identity:
            return unknowns
        return np.concatenate([self.scores(unknowns), unknowns[self._carried]])

    def backward(self, slopes: Floats, *, squared: bool = False) -> Floats:
        """The transpose of `forward`, for one vector. Slopes of the scores alone will do."""
        result = np.zeros(self.size)
        if len(slopes) > self.n_scores:
            result[self._carried] = slopes[self.n_scores :]
        for block, at in self._adding:
            result[at] = block.slopes(slopes[: self.n_scores], squared=squared)
        return result

    def start(self, parameters: Floats) -> Floats:
        """Unknowns that give these parameters, whose scores are all alike."""
        if self.is_identity:
            return parameters
        result = np.zeros(self.size)
        result[self._carried] = parameters[self.n_scores :]
        result[self.at(LEVEL if self.has(LEVEL) else ITEMS)] = parameters[: self.n_scores].mean()
        return result

    def matrix(self) -> csr_array:
        """`forward` as a sparse matrix."""
        scores = [
            csr_array((self.n_scores, b.size)) if b.is_carried else b.matrix() for b in self.blocks
        ]
        carried = indicator(np.arange(self.size)[self._carried], self.size)
        return vstack([hstack(scores, format="csr"), carried], format="csr")

    def pulled_back(self, inner: Expansion) -> Expansion:
        """An expansion in the image as one in the unknowns."""
        if self.is_identity:
            return inner

        def product(vector: Floats) -> Floats:
            return self.backward(inner.product(self.forward(vector)))

        def information(groups: Ints) -> Floats:
            """The likelihood sums its own matrix by member; each other row is a product."""
            first, n_members = self.blocks[0], 0
            known: Floats = np.empty((0, 0))
            if isinstance(first, Members):
                known, n_members = inner.information(first.scores(groups)), first.size
            rest = range(self._carried.stop if n_members else 0, self.size)
            matrix = np.pad(known, (0, len(rest)))
            for row, index in enumerate(rest, len(known)):
                column = product(1.0 * (np.arange(self.size) == index))
                members = np.bincount(groups[:n_members], column[:n_members])
                matrix[row] = matrix[:, row] = np.append(members, column[n_members:])
            return matrix

        # A coefficient's entry ignores the couplings between scores: it only scales steps.
        diagonal = self.backward(inner.diagonal, squared=True)
        return Expansion(inner.value, self.backward(inner.gradient), diagonal, product, information)


def plain_map(n_items: int, n_ties: int = 0, n_covariates: int = 0) -> ScoreMap:
    """The identity, with the names of a likelihood's parameters."""
    blocks = Members(ITEMS, n_items), Block(TIES, n_ties), Block(COVARIATES, n_covariates)
    return ScoreMap(n_items, blocks)


def carrying(inner: ScoreMap, n_items: int) -> ScoreMap:
    """The identity on so many items, and on all the other blocks of a map."""
    carried = (Block(block.name, block.size) for block in inner.blocks[1:])
    return ScoreMap(n_items, (Members(ITEMS, n_items), *carried))


def feature_map(plain: ScoreMap, features: Floats, *, residuals: bool, level: bool) -> ScoreMap:
    """Items' scores as a linear function of their features, which have a row each."""
    blocks = [block for block in plain.blocks if block.is_carried or residuals]
    blocks += [Slopes(FEATURES, len(features), features)]
    blocks += [Slopes(LEVEL, 1, np.ones((1, plain.n_scores)))] * level
    return ScoreMap(plain.n_scores, tuple(blocks))
