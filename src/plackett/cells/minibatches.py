"""Minibatches of cells, and the scratch file from which training draws them in any order."""

import tempfile
from collections.abc import Generator, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from typing import IO, Any

import numpy as np
import torch
from numpy.typing import NDArray
from scipy.sparse import csr_array
from torch import Tensor

from plackett.cells.levels import levels_of
from plackett.rankings.arrays import offsets_of
from plackett.support.errors import PlackettError
from plackett.support.types import Ints

_ENTRY = np.dtype([("gene", np.int32), ("level", np.int32), ("value", np.float32)])


@dataclass(frozen=True, eq=False)
class Minibatch:
    """Some cells' non-zero entries, cell after cell."""

    n_genes: int
    sizes: Ints
    entries: NDArray[np.void]
    labels: Ints  # (cells, 2): the numbers of each one's condition and batch

    @classmethod
    def of(cls, chunk: csr_array, labels: Ints) -> "Minibatch":
        entries = np.empty(chunk.nnz, _ENTRY)
        entries["gene"], entries["level"] = chunk.indices, levels_of(chunk)
        entries["value"] = chunk.data
        return cls(chunk.shape[1], np.diff(chunk.indptr), entries, labels)

    def __len__(self) -> int:
        return len(self.sizes)

    @property
    def levels(self) -> Ints:
        return self.entries["level"]

    @property
    def values(self) -> NDArray[np.float32]:
        return self.entries["value"]

    def dense(self, values: NDArray[Any], device: torch.device | str = "cpu") -> Tensor:
        """A (cells, genes) matrix from a value for each entry."""
        matrix = np.zeros((len(self), self.n_genes), np.float32)
        starts = np.repeat(np.arange(len(self)) * self.n_genes, self.sizes)
        matrix.ravel()[starts + self.entries["gene"]] = values
        return torch.from_numpy(matrix).to(device)


@dataclass(frozen=True, eq=False)
class Store:
    """Cells ranked once and kept on disk. Only the offsets and labels are in memory."""

    n_genes: int
    file: IO[bytes]
    offsets: Ints
    labels: Ints

    def __len__(self) -> int:
        return len(self.labels)

    def take(self, cells: Ints) -> Minibatch:
        starts = self.offsets[cells]
        sizes = self.offsets[cells + 1] - starts
        pieces = []
        for start, size in zip(starts.tolist(), sizes.tolist(), strict=True):
            self.file.seek(start * _ENTRY.itemsize)
            pieces.append(self.file.read(size * _ENTRY.itemsize))
        entries = np.frombuffer(b"".join(pieces), _ENTRY)
        return Minibatch(self.n_genes, sizes, entries, self.labels[cells])


def minibatches_of(chunks: Iterator[csr_array], labels: Ints) -> Generator[Minibatch]:
    start = 0
    for chunk in chunks:
        yield Minibatch.of(chunk, labels[start : start + chunk.shape[0]])
        start += chunk.shape[0]


@contextmanager
def stored(minibatches: Iterator[Minibatch]) -> Iterator[Store]:
    """Random rows of a compressed .h5ad are slow to read, so the file is read once, in order."""
    with tempfile.TemporaryFile() as file:
        sizes, labels = [], []
        try:
            for cells in minibatches:
                file.write(cells.entries.tobytes())
                sizes.append(cells.sizes)
                labels.append(cells.labels)
            file.flush()
        except OSError as error:
            with suppress(OSError):  # Closing tries the failed write again.
                file.close()
            raise PlackettError(
                f"cannot write training's scratch file: {error.strerror}; "
                "set TMPDIR to a folder with 12 bytes free for each non-zero count"
            ) from error
        offsets = offsets_of(np.concatenate(sizes))
        yield Store(cells.n_genes, file, offsets, np.concatenate(labels))
