"""A cell ranks its genes, lowest count first."""

from collections.abc import Sequence

import numpy as np
from scipy.sparse import csr_array

from plackett.cells.annotations import kept_columns
from plackett.cells.genes import match_genes, require_distinct
from plackett.cells.levels import levels_of, owners_of
from plackett.cells.matrix import CellSource, open_cells
from plackett.rankings.arrays import ABSENT, FIRST, OPENS, TIED, RankingArrays, offsets_of
from plackett.rankings.container import Rankings
from plackett.support.limits import MAX_ENTRIES, MAX_RANKING_SIZE, refuse_above
from plackett.support.notes import Note, warn
from plackett.support.text import counted
from plackett.support.types import Ints


def to_rankings(
    adata: CellSource,
    *,
    layer: str | None = None,
    genes: Sequence[str] | None = None,
    obs: str | Sequence[str] | None = None,
) -> Rankings:
    """Each cell as a ranking of the genes, lowest count first, for `plackett.fit`.

    Equal counts tie, and a cell's zeros are its first bucket, so **a high score means low
    expression**. The matrix is never made dense.

    Parameters
    ----------
    adata : AnnData or path
        Counts, or any values in the same order within each cell.
    layer : str, optional
        A layer to read in place of `X`; `"raw"` is `.raw`, unless a layer has that name.
    genes : names, optional
        The genes to rank. By default all.
    obs : names, optional
        Columns of `obs` to keep with the rankings, for `cluster=` and `fit_by`.
    """
    with open_cells(adata, layer) as matrix:
        names = matrix.genes if genes is None else require_distinct(genes)
        refuse_above(MAX_RANKING_SIZE, len(names), "genes", where=matrix.name)
        columns = None if obs is None else kept_columns(matrix, obs)
        parts, n_entries = [], 0
        for chunk in matrix.chunks(match_genes(matrix, names)):
            parts.append(_ranked(chunk))
            n_entries += len(parts[-1][1])
            refuse_above(MAX_ENTRIES, n_entries, "non-zero counts", where=matrix.name)
    sizes, entries, marks, unlisted = map(np.concatenate, zip(*parts, strict=True))
    arrays = RankingArrays(
        len(names), offsets_of(sizes), entries, marks, unlisted, np.ones(len(sizes))
    )
    message = (
        f"Read {counted(len(sizes), 'cell')} as rankings of {counted(len(names), 'gene')}, lowest "
        "count first, with equal counts tied. A high score therefore means low expression."
    )
    warn(matrix.notes)
    notes = (Note("lowest-count-first", message), *matrix.notes)
    return Rankings(tuple(names), arrays, notes, _columns=columns)


def _ranked(chunk: csr_array) -> tuple[Ints, Ints, Ints, Ints]:
    """The sizes, entries, marks and unlisted of a chunk's cells."""
    n_genes, stored = chunk.shape[1], np.diff(chunk.indptr)
    # An implicit first bucket needs two zeros or more, and a gene after it.
    implicit = (stored > 0) & (stored <= n_genes - 2)
    explicit = np.flatnonzero(~implicit)
    rows, zeros = np.nonzero(chunk[explicit].toarray() == 0)
    cells = np.concatenate([explicit[rows], owners_of(chunk)])
    entries = np.concatenate([zeros, chunk.indices]).astype(np.int32)
    keys = cells * n_genes + np.concatenate([np.zeros_like(zeros), levels_of(chunk)])
    order = np.argsort(keys, kind="stable")
    marks = np.where(np.diff(keys[order], prepend=-1) == 0, TIED, OPENS).astype(np.uint8)
    unlisted = np.where(implicit, FIRST, ABSENT)
    return np.where(implicit, stored, n_genes), entries[order], marks, unlisted
