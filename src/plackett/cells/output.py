"""Writing .h5ad files, whole or not at all."""

import shutil
from typing import Any

import anndata
import h5py
from anndata.io import write_elem
from numpy.typing import NDArray

from plackett.support.files import FilePath, expanded, written_whole
from plackett.support.notes import Note

EMBEDDING_KEY = "X_plackett"


def copy_with_embedding(source: FilePath, embedding: NDArray[Any], path: FilePath) -> list[Note]:
    """Copy the file's bytes and add to them, so that nothing is loaded and nothing is lost."""
    with written_whole(path) as draft:
        if expanded(source).is_dir():  # A .zarr folder has no such bytes, and is read whole.
            write_cells(anndata.read_zarr(expanded(source)), draft)
        else:
            shutil.copyfile(expanded(source), draft)
        with h5py.File(draft, "r+") as file:
            if "obsm" not in file:
                write_elem(file, "obsm", {})
            replaced = EMBEDDING_KEY in file["obsm"]
            write_elem(file["obsm"], EMBEDDING_KEY, embedding)
    message = f'The input already had obsm["{EMBEDDING_KEY}"]; the output has the new one.'
    return [Note("embedding-replaced", message)] if replaced else []


def write_cells(cells: anndata.AnnData, path: FilePath) -> None:
    with written_whole(path) as draft, anndata.settings.override(allow_write_nullable_strings=True):
        cells.write_h5ad(draft)
