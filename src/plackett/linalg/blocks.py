"""Sparse arithmetic on `WIDTH` vectors at once, which are the columns of a block.

A pass over a sparse matrix waits for memory, and a block's row arrives nearly as fast as one value.
"""

from collections.abc import Callable
from itertools import pairwise
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic
from scipy.sparse import csr_array

from plackett.linalg.expansion import Operator
from plackett.support.compiled import kernel
from plackett.support.threads import in_threads
from plackett.support.types import Floats, Ints

WIDTH = 16
_CHUNK = 200_000  # values of a matrix
_DEPENDENT = 1e-12  # the eigenvalue below which directions repeat each other


@intrinsic
def _add_row(_context: Any, out: Any, row: Any, factor: Any, source: Any, other: Any) -> Any:
    """out[row] += factor · source[other], in vector instructions."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        vector = ir.VectorType(ir.DoubleType(), WIDTH)

        def address(array: int) -> Any:
            view = context.make_array(signature.args[array])(context, builder, arguments[array])
            return builder.gep(
                builder.bitcast(view.data, vector.as_pointer()), [arguments[array + 1]]
            )

        factors = vector(ir.Undefined)
        for lane in range(WIDTH):
            factors = builder.insert_element(factors, arguments[2], cgutils.int32_t(lane))
        added = builder.fmul(factors, builder.load(address(3), align=8))
        builder.store(builder.fadd(builder.load(address(0), align=8), added), address(0), align=8)

    return types.void(out, types.int64, types.float64, source, types.int64), generate


@kernel
def _gather(
    targets: Ints, starts: Ints, columns: Ints, values: Floats, block: Floats, out: Floats
) -> None:
    """out[targets[r]] += row r of a sparse matrix times the block, from the last row up."""
    for row in range(len(targets) - 1, -1, -1):
        for at in range(np.uint64(starts[row]), np.uint64(starts[row + 1])):
            _add_row(out, targets[row], values[at], block, columns[at])


@kernel
def _scatter(sources: Ints, starts: Ints, columns: Ints, values: Floats, block: Floats) -> None:
    """The transpose of `_gather` from a block into itself."""
    for row in range(len(sources)):
        for at in range(np.uint64(starts[row]), np.uint64(starts[row + 1])):
            _add_row(block, columns[at], values[at], block, sources[row])


def fields(matrix: csr_array) -> tuple[Ints, Ints, Floats]:
    """Of one type each, so that a kernel compiles once."""
    return np.asarray(matrix.indptr, np.int64), np.asarray(matrix.indices, np.int32), matrix.data


def _widened(block: Floats) -> Floats:
    """A copy with exactly `WIDTH` columns, which the kernels take for granted."""
    wide = np.zeros((len(block), WIDTH))
    wide[:, : block.shape[1]] = block
    return wide


def multiplier(matrix: csr_array) -> Operator:
    """Multiplication of a block by the matrix."""
    (starts, columns, values), size = fields(matrix), matrix.shape[0]
    edges = np.searchsorted(starts, np.arange(_CHUNK, starts[-1], _CHUNK))
    spans, rows = list(pairwise(sorted({0, *edges.tolist(), size}))), np.arange(size)

    def multiply(block: Floats) -> Floats:
        wide = np.ascontiguousarray(block) if block.shape[1] == WIDTH else _widened(block)
        out = np.zeros((size, WIDTH))

        def work(span: tuple[int, int]) -> None:
            _gather(rows[slice(*span)], starts[span[0] :], columns, values, wide, out)

        in_threads(work, spans)
        return out[:, : block.shape[1]]

    return multiply


def substituted(order: Ints, shares: csr_array, block: Floats, *, backwards: bool) -> Floats:
    """A triangular solve. Row r of `shares` makes unknown `order[r]` of those after it."""
    wide = _widened(block)
    if backwards:
        _gather(order, *fields(shares), wide, wide)
    else:
        _scatter(order, *fields(shares), wide)
    return wide[:, : block.shape[1]]


def by_column(operator: Operator) -> Operator:
    """An operator on vectors as one on blocks."""
    return lambda block: np.column_stack(in_threads(operator, np.ascontiguousarray(block.T)))


def in_blocks(work: Callable[[Floats], Floats], columns: Floats) -> Floats:
    """An operator on blocks, for any number of columns."""
    starts = range(0, columns.shape[1], WIDTH)
    return np.hstack([work(columns[:, start : start + WIDTH]) for start in starts] or [columns])


def column_products(left: Floats, right: Floats) -> Floats:
    return np.einsum("ik,ik->k", left, right)


def solved_together(product: Operator, right: Floats, tolerance: float, most: int) -> Floats | None:
    """Block conjugate gradients; None unless each column's residual shrinks by `tolerance`.

    The columns share their directions, so the few slowest of a graph cost no further steps.
    """
    solution, residual, directions = np.zeros_like(right), right.copy(), right
    goals = tolerance**2 * column_products(right, right)
    for _ in range(most):
        if (column_products(residual, residual) <= goals).all():
            return solution
        images = product(directions)
        gram = directions.T @ images
        scale = np.maximum(np.diag(gram), np.finfo(float).tiny) ** -0.5
        values, vectors = np.linalg.eigh(gram * scale * scale[:, None])
        if not (kept := values > _DEPENDENT).any():
            break
        root = scale[:, None] * vectors[:, kept] / np.sqrt(values[kept])
        steps = root @ (root.T @ (directions.T @ residual))
        solution += directions @ steps
        residual -= images @ steps
        directions = directions @ (root @ (root.T @ (images.T @ residual)))
        np.subtract(residual, directions, out=directions)
    return None
