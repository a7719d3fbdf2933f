"""A matrix of cells by genes, in memory or on disk, read in checked sparse chunks."""

import os
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, replace
from typing import Any, TypeAlias

import anndata
import h5py
import numpy as np
import pandas as pd
import zarr
from anndata.io import read_elem, sparse_dataset
from scipy.sparse import csr_array, issparse

from plackett.support.errors import PlackettError
from plackett.support.files import FilePath, expanded
from plackett.support.notes import Note
from plackett.support.progress import progress
from plackett.support.text import listing, printable, quoted
from plackett.support.types import Ints

CellSource: TypeAlias = anndata.AnnData | FilePath

# Cells times genes in one chunk.
_CHUNK_AREA = 2_000_000
_Group = h5py.Group | zarr.Group


class _DaskRows:
    """Slices of a Dask array. Its blocks are larger than a chunk, so the last read are kept."""

    def __init__(self, array: Any) -> None:
        self.array, self.shape = array, array.shape
        self.edges = np.cumsum([0, *array.chunks[0]])
        self.start = self.stop = 0

    def __getitem__(self, rows: slice) -> csr_array:
        if not self.start <= rows.start < rows.stop <= self.stop:
            self.start = self.edges[np.searchsorted(self.edges, rows.start, "right") - 1]
            self.stop = self.edges[np.searchsorted(self.edges, rows.stop)]
            self.held = csr_array(self.array[self.start : self.stop].compute())
        return self.held[rows.start - self.start : rows.stop - self.start]


@dataclass(frozen=True, eq=False)
class CellMatrix:
    name: str  # for messages
    values: Any  # whatever gives a matrix for a slice of rows
    genes: list[str]
    obs: Any  # a pandas frame, or its group in the file
    var: Any  # the same, or a lazy frame
    notes: tuple[Note, ...] = ()

    def __len__(self) -> int:
        return int(self.values.shape[0])

    def chunks(self, columns: Ints | None = None, rows: Ints | None = None) -> Iterator[csr_array]:
        """The cells in order, with no stored zero. A column of −1 is all zeros; `rows` ascend."""
        step = max(1, _CHUNK_AREA // len(self.genes))
        starts = range(0, len(self), step)
        rows = np.arange(len(self)) if rows is None else rows
        with progress("Reading cells", len(starts)) as advance:
            for start in starts:
                wanted = rows[slice(*np.searchsorted(rows, [start, start + step]))]
                if len(wanted):
                    yield self._chunk(wanted, columns)
                advance()

    def frame(self) -> Any:
        """All of `obs`, as a new pandas frame."""
        with _reading(self.name):
            return _frame_of(self.obs)

    def gene_frame(self) -> Any:
        """All of `var`, as a new pandas frame."""
        with _reading(self.name):
            return _frame_of(self.var)

    def cell_names(self) -> Any:
        with _reading(self.name):
            return _index_of(self.obs) if isinstance(self.obs, _Group) else self.obs.index

    def cell(self, row: Any) -> str:
        return quoted(self.cell_names()[row])

    def column(self, name: str, purpose: str) -> tuple[Ints, Any]:
        """Each cell's place among a column's distinct values, or −1 for none; and those values."""
        on_disk = isinstance(self.obs, _Group)
        names = list(self.obs.attrs["column-order"] if on_disk else self.obs.columns)
        if name not in names:
            raise PlackettError(
                f"{self.name}: obs has no column {quoted(name)} {purpose}; "
                + (f"it has {listing(names, most=20)}" if names else "it has no columns")
            )
        with _reading(self.name):
            codes, values = pd.factorize(read_elem(self.obs[name]) if on_disk else self.obs[name])
        # By way of NumPy, or pandas would spell a float32 of 0.1 with the digits of a float64.
        return codes, np.asarray(values)

    def _chunk(self, rows: Ints, columns: Ints | None) -> csr_array:
        first, last = int(rows[0]), int(rows[-1])
        with _reading(self.name):
            chunk = csr_array(self.values[first : last + 1], dtype=np.float64, copy=True)
        if len(rows) < chunk.shape[0]:
            chunk = chunk[rows - first]
        if columns is not None:
            chunk.resize((len(rows), len(self.genes) + 1))
            chunk = chunk[:, columns]
        chunk.sum_duplicates()
        chunk.eliminate_zeros()
        self._refuse_undefined(chunk, rows, columns)
        return chunk

    def _refuse_undefined(self, chunk: csr_array, rows: Ints, columns: Ints | None) -> None:
        wrong = np.flatnonzero(~np.isfinite(chunk.data) | (chunk.data < 0))
        if len(wrong):
            row = rows[np.searchsorted(chunk.indptr, wrong[0], "right") - 1]
            place, value = chunk.indices[wrong[0]], chunk.data[wrong[0]]
            gene = self.genes[place if columns is None else columns[place]]
            advice = "scaling genes destroys the order within a cell, so name the counts with"
            if not np.isfinite(value):
                advice = "remove that gene or cell, or name the counts with"
            raise PlackettError(
                f"{self.name}: gene {quoted(gene)} of cell {self.cell(row)} is {value:g}; "
                f"expected a finite number of 0 or more; {advice} --layer"
            )


@contextmanager
def open_cells(source: CellSource, layer: str | None) -> Iterator[CellMatrix]:
    """Open an AnnData or a file. A `layer` is one of its layers, or else `X` or `raw`."""
    if isinstance(source, anndata.AnnData):
        yield _checked(_in_memory(source, layer))
    elif isinstance(source, str | os.PathLike):
        name, path = printable(source), expanded(source)
        if not (path.is_file() or path.is_dir()):
            raise PlackettError(f"cannot read {name}: there is no such file")
        with ExitStack() as stack:
            with _reading(name):
                if path.is_dir():
                    file = zarr.open_group(path, mode="r")
                else:
                    file = stack.enter_context(h5py.File(path, "r"))
                matrix = _checked(_on_disk(name, file, layer))
            yield matrix
    else:
        raise PlackettError(
            f"the cells are a {type(source).__name__}; expected an AnnData, or the path of one"
        )


@contextmanager
def _reading(name: str) -> Iterator[None]:
    try:
        yield
    except PlackettError:
        raise
    except (OSError, KeyError, ValueError, TypeError, RuntimeError) as error:
        raise PlackettError(
            f"cannot read {name} as cells ({printable(error)}); "
            "expected an .h5ad file or a .zarr folder as AnnData 0.8 or later writes it"
        ) from error


def _frame_of(table: Any) -> Any:
    if isinstance(table, _Group):
        return read_elem(table)
    return table.copy() if isinstance(table, pd.DataFrame) else table.to_memory()


def _index_of(table: Any) -> Any:
    return read_elem(table[table.attrs["_index"]])


def _place(
    name: str, layer: str | None, layers: list[str], has_x: bool, has_raw: bool
) -> tuple[str, tuple[Note, ...]]:
    """Where the matrix lies in an .h5ad file, and a note if the layer's name could mean two."""
    own = ({"X": "X"} if has_x else {}) | ({"raw": "raw/X"} if has_raw else {})
    if layer is None and has_x:
        return "X", ()
    places = own | {key: f"layers/{key}" for key in layers}
    if not places:
        raise PlackettError(f"{name} holds no matrix; expected AnnData with counts in X or a layer")
    wanted = "X" if layer is None else layer
    if wanted not in places:
        raise PlackettError(
            f"{name} has no layer {quoted(wanted)}; "
            f"give --layer {listing(list(places), most=20, joiner='or')}"
        )
    message = f"{name} has both .{wanted} and a layer {quoted(wanted)}; the layer was read."
    is_both = wanted in own and wanted in layers
    return places[wanted], (Note("layer-name", message, warning=True),) if is_both else ()


def _in_memory(adata: anndata.AnnData, layer: str | None) -> CellMatrix:
    name = "the AnnData"
    if adata.isbacked and not adata.file.is_open:
        with _reading(name):
            adata.file.open()
    has_x = "X" in adata.file if adata.isbacked else adata.X is not None
    place, notes = _place(name, layer, list(adata.layers), has_x, adata.raw is not None)
    holder = adata.raw if place == "raw/X" else adata
    values = holder.X if place in ("X", "raw/X") else adata.layers[place.removeprefix("layers/")]
    obs = adata.obs if isinstance(adata.obs, pd.DataFrame) else adata.obs.to_memory()
    return CellMatrix(name, values, list(map(str, holder.var_names)), obs, holder.var, notes)


def _on_disk(name: str, file: Any, layer: str | None) -> CellMatrix:
    place, notes = _place(name, layer, list(file.get("layers", [])), "X" in file, "raw/X" in file)
    var, values = file["raw/var" if place == "raw/X" else "var"], file[place]
    genes = list(map(str, _index_of(var)))
    if isinstance(values, _Group):
        values = sparse_dataset(values)
    return CellMatrix(name, values, genes, file["obs"], var, notes)


def _checked(matrix: CellMatrix) -> CellMatrix:
    if len(matrix) == 0 or len(matrix.genes) < 2:
        raise PlackettError(
            f"{matrix.name} has the shape {tuple(matrix.values.shape)}; "
            "expected at least one cell and two genes"
        )
    values, notes = matrix.values, list(matrix.notes)
    is_lazy = hasattr(values, "dask")
    block = values._meta if is_lazy else values  # Dask's example of one
    if getattr(block, "format", None) == "csc" and not issparse(values):
        values = values.compute() if is_lazy else values.to_memory()
        message = f"{matrix.name} is stored by gene (CSC), so it was read whole; CSR is streamed."
        notes.append(Note("read-whole", message))
    elif is_lazy:
        values = _DaskRows(values)
    if hasattr(values, "tocsr"):
        values = values.tocsr()
    return replace(matrix, values=values, notes=tuple(notes))
