"""From counts to levels: small whole numbers in the same order, which the loss uses as indices."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import pad

from plackett.nn.kernels import row_levels
from plackett.nn.tensors import broadcast_mask, observed, require_matrix, suits_kernels
from plackett.support.errors import PlackettError

# Whole counts up to this multiple of the number of genes are their own levels. On the CPU the
# others are hashed. Elsewhere they are tallied up to the second multiple, and else sorted.
_HIGHEST_AS_IS = 0.125
_HIGHEST_TALLIED = 4


@dataclass(frozen=True, eq=False, repr=False)
class Buckets:
    """The order of the genes in each cell, prepared once for many calls of `geometric_nll`.

    Make them with `Buckets.from_counts`; the constructor is private. `buckets[rows]` takes a
    minibatch. They hold two bytes for each cell and gene, or four from 32,767 genes, and one
    more with a mask.
    """

    _levels: Tensor  # (cells, genes); the genes of a level are a bucket, and a level may be empty
    _measured: Tensor | None
    _descending: bool
    _width: int = 0  # more than any level, or 0 if unknown

    @classmethod
    def from_counts(cls, counts: Any, mask: Any = None, *, descending: bool = False) -> "Buckets":
        """Rank the genes of each cell. The arguments are those of `geometric_nll`."""
        buckets = prepare(observed("counts", counts), mask, descending)
        # Copies, because the caller may go on to reuse its tensors.
        levels = buckets._levels.to(_narrowest(buckets._levels), copy=True)
        measured = None if buckets._measured is None else buckets._measured.clone()
        return replace(buckets, _levels=levels, _measured=measured)

    @property
    def shape(self) -> torch.Size:
        """(cells, genes)."""
        return self._levels.shape

    def to(self, device: torch.device | str) -> "Buckets":
        """The same buckets on another device."""
        measured = None if self._measured is None else self._measured.to(device)
        return Buckets(self._levels.to(device), measured, self._descending, self._width)

    def __len__(self) -> int:
        return len(self._levels)

    def __getitem__(self, rows: Any) -> "Buckets":
        if isinstance(rows, tuple) or (levels := self._levels[rows]).ndim > 2:
            raise PlackettError("Buckets are indexed by cell only; leave genes out with a mask")
        measured = None if self._measured is None else torch.atleast_2d(self._measured[rows])
        return Buckets(torch.atleast_2d(levels), measured, self._descending, self._width)

    def __repr__(self) -> str:
        return f"<Buckets: {self.shape[0]:,} cells by {self.shape[1]:,} genes>"


def prepare(counts: Tensor, mask: Any, descending: bool) -> Buckets:
    require_matrix("counts", counts, "(cells, genes)")
    measured = None if mask is None else broadcast_mask(mask, counts)
    if counts.numel() == 0:
        levels = torch.zeros(counts.shape, dtype=torch.int32, device=counts.device)
    elif counts.layout == torch.strided:
        levels = _from_dense(counts if measured is None else torch.where(measured, counts, 0))
    else:
        levels = _from_sparse(counts, measured)
    return Buckets(levels, measured, descending, int(levels.amax()) + 1 if levels.numel() else 1)


def _narrowest(matrix: Tensor) -> torch.dtype:
    return torch.int16 if matrix.shape[1] < torch.iinfo(torch.int16).max else torch.int32


def _highest_whole(counts: Tensor) -> float:
    """The highest count; infinite unless all are whole numbers of 0 or more."""
    lowest, highest = (end.item() for end in counts.aminmax())
    if lowest >= 0 and (not counts.is_floating_point() or counts.frac().amax() == 0):
        return float(highest)
    return torch.inf


def _from_dense(counts: Tensor) -> Tensor:
    highest = _highest_whole(counts)
    if highest <= _HIGHEST_AS_IS * counts.shape[1]:
        return counts.int()
    if (levels := _hashed(counts, np.arange(len(counts) + 1) * counts.shape[1])) is not None:
        return levels
    if highest <= _HIGHEST_TALLIED * counts.shape[1]:
        counts, dtype = counts.long(), _narrowest(counts)
        seen = counts.new_zeros((len(counts), int(highest) + 1), dtype=dtype).scatter_(1, counts, 1)
        return seen.cumsum(1, dtype=dtype).gather(1, counts)
    cells, genes = counts.nonzero(as_tuple=True)
    return _from_entries(counts, cells, genes, counts[cells, genes])


def _from_sparse(counts: Tensor, measured: Tensor | None) -> Tensor:
    entries = counts.to_sparse_coo().coalesce()
    if entries.dense_dim():
        entries = entries.to_dense().to_sparse_coo()
    (cells, genes), values = entries.indices(), entries.values()
    if measured is not None:
        values = torch.where(measured[cells, genes], values, 0)
    return _from_entries(counts, cells, genes, values)


def _from_entries(counts: Tensor, cells: Tensor, genes: Tensor, values: Tensor) -> Tensor:
    """Levels from the stored entries alone, which come in the order of the cells."""
    levels = torch.zeros(counts.shape, dtype=_narrowest(counts), device=counts.device)
    if len(values) == 0:
        return levels
    if _highest_whole(values) > _HIGHEST_AS_IS * counts.shape[1]:
        _refuse_undefined(cells, genes, values)
        values = _sorted(cells, values, len(counts))
    levels[cells, genes] = values.to(levels.dtype)
    return levels


def _sorted(cells: Tensor, values: Tensor, n_cells: int) -> Tensor:
    sizes = torch.bincount(cells, minlength=n_cells)
    offsets = pad(sizes.cumsum(0), (1, 0))
    if (levels := _hashed(values, offsets)) is not None:
        return levels
    slots = torch.arange(len(cells), device=cells.device) - offsets[cells]
    # A spare column makes every sorted row start with a zero.
    packed = values.new_zeros((n_cells, int(sizes.max()) + 1))
    packed[cells, slots] = values
    ordered, order = packed.sort(1)
    rises = (ordered[:, 1:] != ordered[:, :-1]).cumsum(1, dtype=torch.int32)
    return rises.new_zeros(packed.shape).scatter_(1, order[:, 1:], rises)[cells, slots]


def _hashed(values: Tensor, offsets: Any) -> Tensor | None:
    """The levels of rows that start at these offsets, unless the kernel cannot take the values."""
    values = values.float() if values.dtype == torch.bfloat16 else values
    if torch.compiler.is_compiling() or not suits_kernels(values):
        return None
    levels, highest = row_levels(np.asarray(offsets), values.numpy().ravel())
    return None if highest < 0 else torch.from_numpy(levels).view(values.shape)


def _refuse_undefined(cells: Tensor, genes: Tensor, values: Tensor) -> None:
    wrong = ((values < 0) | ~values.isfinite()).nonzero()
    if len(wrong):
        first = wrong[0, 0]
        raise PlackettError(
            f"counts[{cells[first]}, {genes[first]}] is {values[first].item():g}; expected a "
            "finite number of 0 or more. Use unscaled counts, and mask genes that were not measured"
        )
