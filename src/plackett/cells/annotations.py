"""The tables beside a matrix of cells: `obs` as labels or as columns of rankings, and `var`."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
import polars as pl

from plackett.cells.matrix import CellMatrix
from plackett.rankings.columns import Columns
from plackett.support.errors import PlackettError
from plackett.support.text import quoted
from plackett.support.types import Ints


def labels_in(matrix: CellMatrix, name: str, role: str) -> tuple[list[str], Ints]:
    """The sorted values of a column of `obs`, as text, and the place of each cell's."""
    codes, values = matrix.column(name, f"to give each cell's {role}")
    if (codes < 0).any():
        raise PlackettError(
            f"{matrix.name}: {quoted(name)} is empty for cell {matrix.cell(codes.argmin())}; "
            f"give every cell a {role}, or remove those that have none"
        )
    labels, places = np.unique([str(value) for value in values], return_inverse=True)
    return labels.tolist(), places[codes]


@dataclass(frozen=True, eq=False)
class _KeptColumns:
    """Copies, which outlive the file and can be pickled."""

    source: str
    cells: Any  # their names
    columns: dict[str, tuple[Ints, Any]]

    def fetch(self, name: str) -> pl.Series:
        codes, values = self.columns[name]
        if values.dtype.kind in "biuf":
            distinct = pl.Series(name, values)
        else:
            distinct = pl.Series(name, [str(value) for value in values], pl.String)
        return distinct.gather(pl.Series(codes).replace(-1, None))

    def locate(self, row: int) -> str:
        return f"{self.source}, cell {quoted(self.cells[row])}"


def kept_columns(matrix: CellMatrix, obs: str | Sequence[str]) -> Columns | None:
    given: list[Any] = list(obs) if pd.api.types.is_list_like(obs) else [obs]
    if isinstance(obs, pd.DataFrame | dict) or not all(isinstance(name, str) for name in given):
        raise PlackettError(f"obs is {quoted(obs)}; expected names of columns of obs")
    names = tuple(dict.fromkeys(sorted(given) if isinstance(obs, set | frozenset) else given))
    if not names:
        return None
    columns = {name: matrix.column(name, "to keep") for name in names}
    kept = _KeptColumns(matrix.name, matrix.cell_names(), columns)
    rows = np.arange(len(matrix))
    return Columns(names, kept.fetch, kept.locate, rows, per_entry=False, unused=names)


def var_of(matrix: CellMatrix, genes: Sequence[str], columns: Ints) -> pd.DataFrame:
    """The rows of `var` for these genes. One that the matrix lacks has empty values."""
    var = matrix.gene_frame()
    index = pd.Index(list(genes), name=var.index.name)
    if (columns >= 0).all():
        return var.iloc[columns].set_axis(index)
    # An .h5ad file can hold an empty value only in these types.
    nullable = {"b": "boolean", "i": "Int64", "u": "UInt64", "O": "category"}
    var = var.astype({name: nullable.get(kind.kind, kind) for name, kind in var.dtypes.items()})
    var = var.reset_index(drop=True).reindex(columns).set_axis(index)
    if index.name in var:  # AnnData insists that such a column equals the index.
        var[index.name] = index
    return var
