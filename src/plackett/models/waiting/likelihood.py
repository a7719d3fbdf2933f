"""The likelihood that `luce` and `geometric` share: their kernels, run over chunks."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
from scipy.sparse import csr_array, diags_array

from plackett.linalg.expansion import Expansion, added, folded
from plackett.models.chunks import chunks_of
from plackett.models.protocol import RankingTerms
from plackett.models.waiting import even, kernels
from plackett.models.waiting.unlisted import UnlistedTails
from plackett.rankings.arrays import ABSENT, BELOW, RankingArrays
from plackett.support.threads import in_threads
from plackett.support.types import Floats, Ints

# Below this log θ the squares of rates would underflow, so the kernels work in logarithms.
_WIDE_BELOW = -300.0
_SCRATCH_COLUMNS = 6
_MOST_DENSE_COPIES_BYTES = 64e6


@dataclass(frozen=True, eq=False)
class Rates:
    """What each item brings to a stage. `luce` has only the first two."""

    fires: Floats  # θ
    log_fires: Floats
    stays: Floats | None = None  # 1 − θ
    hazards: Floats | None = None  # −log(1 − θ)


class Waiting:
    """The rankings' log-likelihood at given rates."""

    def __init__(self, arrays: RankingArrays, chunks: list[tuple[int, int]], rates: Rates) -> None:
        self.rates = rates
        self.ties = None if rates.stays is None else True
        self.wide = True if rates.log_fires.min() < _WIDE_BELOW else None
        if self.wide and arrays.has_unlisted_below:
            arrays = _with_tails_listed(arrays)
            chunks = chunks_of(arrays)
        self.arrays, self.chunks = arrays, chunks
        self.is_even = not (self.ties or self.wide) and even.suits(arrays)
        self.stays = 1.0 if rates.stays is None else rates.stays
        self.columns = [rates.log_fires if self.wide else rates.fires]
        self.columns += [] if rates.stays is None else [rates.stays]
        self.tails: UnlistedTails | None = None
        self.rest = np.empty((0, 3))
        if arrays.has_unlisted_below:
            hazards = rates.fires if rates.hazards is None else rates.hazards
            self.tails = UnlistedTails(arrays, hazards)
            total = self.tails.sums(hazards)
            someone = -np.expm1(-total) if self.ties else total
            nobody = np.exp(-total) if self.ties else np.ones(len(total))
            self.rest = np.column_stack([someone, nobody, total])
            self.per_tail = np.divide(1, someone, out=np.zeros(len(total)), where=someone > 0)

    def _run(
        self,
        kernel: Callable[..., Any],
        span: tuple[int, int],
        table: Floats,
        rest: Floats,
        *outputs: Any,
        weights: Floats | None = None,
    ) -> Any:
        arrays, (start, stop) = self.arrays, span
        return kernel(
            arrays.offsets[start : stop + 1],
            arrays.entries,
            arrays.marks,
            (arrays.weights if weights is None else weights)[start:stop],
            table,
            self.ties,
            self.wide,
            rest[start:stop],
            np.empty((arrays.longest, _SCRATCH_COLUMNS)),
            *outputs,
        )

    @cached_property
    def _value_table(self) -> Floats:
        logs = [] if self.rates.hazards is None else [self.rates.hazards, self.rates.log_fires]
        return np.column_stack(self.columns + logs)

    def expansion(self) -> Expansion:
        table, rest = self._value_table, self.rest.copy()

        def work(span: tuple[int, int]) -> tuple[float, Floats]:
            out = np.zeros((self.arrays.n_items, 2))
            if self.is_even:
                return even.expand(self.arrays, span, self.rates.fires, out), out
            return self._run(kernels.expand, span, table, rest, out, None), out

        values, outs = zip(*in_threads(work, self.chunks), strict=True)
        gradient, diagonal = np.ascontiguousarray(added(outs).T)
        squares = np.empty(0)
        if self.tails is not None:
            fires, squares = self.rates.fires, rest[:, 1] * self.per_tail**2
            expected = fires * self.tails.spread(rest[:, 0] * self.per_tail)
            gradient -= expected
            diagonal += self.stays * expected - fires**2 * self.tails.spread(squares)
        return Expansion(
            sum(values),
            gradient,
            diagonal,
            self._product,
            lambda groups: self._information(groups, diagonal, squares),
        )

    def _product(self, vector: Floats) -> Floats:
        table, rest = np.column_stack([*self.columns, vector]), self.rest.copy()
        fires = self.rates.fires
        if self.tails is not None:
            rest[:, 2] = self.tails.sums(fires * vector) * self.per_tail

        def work(span: tuple[int, int]) -> Floats:
            out = np.zeros(self.arrays.n_items)
            if self.is_even:
                even.multiply(self.arrays, span, table, out)
            else:
                self._run(kernels.multiply, span, table, rest, out)
            return out

        result = added(in_threads(work, self.chunks))
        if self.tails is not None:
            a, c = (self.tails.spread(rest[:, column] * self.per_tail) for column in (0, 1))
            result += fires * (self.stays * a * vector - c)
        return result

    def _information(self, groups: Ints, diagonal: Floats, squares: Floats) -> Floats:
        arrays, table = self.arrays, self._value_table
        rows = (groups if self.tails is None else np.arange(arrays.n_items)).astype(np.int64)
        size = int(rows.max()) + 1
        reach = np.empty(0 if self.tails is None else len(arrays.entries))

        def work(span: tuple[int, int]) -> Floats:
            out = np.zeros((size, size))
            self._run(kernels.couple, span, table, self.rest, rows, out, reach)
            return out

        copies_fit = 8 * size**2 * len(self.chunks) < _MOST_DENSE_COPIES_BYTES
        upper = added(in_threads(work, self.chunks if copies_fit else [(0, len(arrays))]))
        if self.tails is not None:
            upper += self._tail_couplings(self.tails, reach, squares)
        information = -(upper + upper.T)
        information[np.diag_indices(size)] += np.bincount(rows, diagonal, size)
        return information if self.tails is None else folded(information, groups)

    def _tail_couplings(self, tails: UnlistedTails, reach: Floats, squares: Floats) -> Floats:
        """Listed items with unlisted ones, and half of the unlisted with each other."""
        arrays, fires = self.arrays, self.rates.fires
        membership, pools = tails.pools()
        pools, listed = pools * fires, tails.listed @ diags_array(fires)
        above = self._by_entry(reach * self.per_tail[arrays.owners()])
        above -= diags_array(squares / 2) @ listed
        pooled = membership * (squares[:, None] / 2)
        couplings = (above.T @ membership + pools.T * pooled.sum(axis=0)) @ pools
        couplings -= (above.T @ listed).toarray() + pools.T @ (listed.T @ pooled).T
        np.fill_diagonal(couplings, 0)
        return couplings

    def _by_entry(self, values: Floats) -> csr_array:
        arrays = self.arrays
        shape = (len(arrays), arrays.n_items)
        return csr_array((values, arrays.entries, arrays.offsets), shape, copy=True)

    def terms(self) -> RankingTerms:
        arrays, rest = self.arrays, self.rest.copy()
        out, each = np.zeros((len(arrays.entries), 2)), np.empty(len(arrays))
        ones, table = np.ones(len(arrays)), self._value_table

        def work(span: tuple[int, int]) -> None:
            self._run(kernels.expand, span, table, rest, out, each[slice(*span)], weights=ones)

        in_threads(work, self.chunks)
        sparse = self._by_entry(out[:, 0])
        if self.tails is None:
            return RankingTerms(each, sparse)
        fires, expected = self.rates.fires, rest[:, 0] * self.per_tail
        membership, pools = self.tails.pools()
        sparse += diags_array(expected) @ self.tails.listed @ diags_array(fires)
        return RankingTerms(each, sparse, -expected[:, None] * membership, pools * fires)


def _with_tails_listed(arrays: RankingArrays) -> RankingArrays:
    tails_only = replace(arrays, unlisted=np.where(arrays.unlisted == BELOW, BELOW, ABSENT))
    return tails_only.with_everything_listed(purpose="a fit whose scores span more than 300")
