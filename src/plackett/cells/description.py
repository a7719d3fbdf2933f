"""What a cell model is a model of, and the checks that cells suit it."""

from collections.abc import Generator, Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_array

from plackett.cells.batches import Batch, batches_of
from plackett.cells.genes import match_genes, most_informative, require_distinct
from plackett.cells.matrix import CellMatrix
from plackett.cells.network import LOSSES, Shape
from plackett.support.errors import PlackettError
from plackett.support.limits import refuse_above
from plackett.support.notes import Note
from plackett.support.options import choice, whole_number
from plackett.support.text import counted, listing, quoted
from plackett.support.types import Ints

MIN_CELLS = 10
MAX_LATENT = 128
MAX_CONDITION_GENES = 50_000_000


@dataclass(frozen=True, eq=False)
class Selection:
    """Some cells of a matrix, on a model's genes. The batches can be read once."""

    rows: Ints
    batches: Generator[Batch]
    notes: tuple[Note, ...]


@dataclass(frozen=True)
class Description:
    genes: tuple[str, ...]
    condition: str | None  # the column of obs
    conditions: tuple[str, ...]  # its values
    layer: str | None
    shape: Shape
    batch: str | None = None
    batches: tuple[str, ...] = ()

    def place_of(self, option: str, value: object) -> int:
        """The number of the condition that an option names."""
        if self.condition is None:
            raise PlackettError(
                f"{option} is {quoted(value)}, but the model knows no conditions; "
                "train it with --condition"
            )
        if str(value) not in self.conditions:
            raise PlackettError(
                f"{option} is {quoted(value)}, which the model never saw in "
                f"{quoted(self.condition)}; expected {self._known()}"
            )
        return self.conditions.index(str(value))

    def select(
        self,
        matrix: CellMatrix,
        *,
        missing_genes: str,
        source: object = None,
        besides: object = None,
    ) -> Selection:
        """The cells in the condition `source`, or else all those not in `besides`."""
        choice("--missing-genes", missing_genes, ("error", "zero"))
        columns = match_genes(matrix, self.genes, missing=missing_genes)
        notes = list(matrix.notes)
        if absent := [self.genes[gene] for gene in np.flatnonzero(columns < 0)]:
            message = (
                f"{matrix.name} lacks {len(absent):,} of the model's {len(columns):,} genes "
                f"({listing(absent, most=5)}); they were read as zero in every cell."
            )
            notes.append(Note("missing-genes", message, warning=True))
        rows, conditions = self.rows_and_conditions(matrix, source, besides)
        return Selection(
            rows, batches_of(self.chunks(matrix, columns, rows), conditions), (*notes,)
        )

    def chunks(self, matrix: CellMatrix, columns: Ints, rows: Ints) -> Iterator[csr_array]:
        for chunk in matrix.chunks(columns, rows):
            if self.shape.loss != "geometric" and (fractions := chunk.data % 1).any():
                raise PlackettError(
                    f"{matrix.name} holds {chunk.data[fractions.argmax()]:g}, and the negative "
                    "binomial needs raw counts; name them with --layer, or use the geometric loss"
                )
            yield chunk

    def rows_and_conditions(
        self, matrix: CellMatrix, source: object = None, besides: object = None
    ) -> tuple[Ints, Ints]:
        if source is not None:
            self.place_of("--source", source)
        if self.condition is None:
            return np.arange(len(matrix)), np.zeros(len(matrix), np.intp)
        labels, places = matrix.column(self.condition)
        if source is not None:
            wanted = [label == str(source) for label in labels]
        else:
            wanted = [besides is None or label != str(besides) for label in labels]
        if not any(wanted):
            needed = f"other than {quoted(besides)}" if source is None else quoted(source)
            raise PlackettError(
                f"{matrix.name} has no cell whose {quoted(self.condition)} is {needed}; "
                f"it has {listing(labels)}"
            )
        known = {label: place for place, label in enumerate(self.conditions)}
        unknown = [x for x, used in zip(labels, wanted, strict=True) if used and x not in known]
        if unknown:
            raise PlackettError(
                f"{matrix.name}: {quoted(self.condition)} holds {listing(unknown)}, which the "
                f"model never saw; expected {self._known()}; remove those cells or train on them"
            )
        rows = np.flatnonzero(np.array(wanted)[places])
        return rows, np.array([known.get(label, -1) for label in labels])[places[rows]]

    def _known(self) -> str:
        return listing(self.conditions, most=30, joiner="or")


def describe(
    matrix: CellMatrix,
    condition: str | None,
    layer: str | None,
    genes: int | Sequence[str],
    latent: int,
    loss: str,
) -> Description:
    choice("--loss", loss, LOSSES)
    latent = whole_number("--latent", latent, least=1, most=MAX_LATENT)
    if len(matrix) < MIN_CELLS:
        raise PlackettError(
            f"{matrix.name} has {counted(len(matrix), 'cell')}; training needs {MIN_CELLS} or more"
        )
    if not isinstance(condition, str | None):
        raise PlackettError(
            f"condition is a {type(condition).__name__}; expected the name of one column of obs"
        )
    conditions = [] if condition is None else matrix.column(condition)[0]
    if len(conditions) > len(matrix) / 2:
        raise PlackettError(
            f"--condition {quoted(condition)} has {len(conditions):,} values for {len(matrix):,} "
            "cells; name a column whose values each cover several cells"
        )
    if isinstance(genes, int | float | np.number):
        names = most_informative(matrix, whole_number("--genes", genes, least=2))
    else:
        names = require_distinct(genes)
    match_genes(matrix, names)
    pairs = len(conditions) * len(names)
    refuse_above(MAX_CONDITION_GENES, pairs, "conditions times genes", advice="lower --genes")
    shape = Shape(len(names), max(1, len(conditions)), latent, loss)
    return Description(tuple(names), condition, tuple(conditions), layer, shape)
