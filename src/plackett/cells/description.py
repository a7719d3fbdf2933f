"""What a cell model is a model of, and the checks that cells suit it."""

from collections.abc import Generator, Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_array
from scipy.sparse.csgraph import connected_components

from plackett.cells.annotations import labels_in
from plackett.cells.genes import match_genes, most_informative, require_distinct
from plackett.cells.matrix import CellMatrix
from plackett.cells.minibatches import Minibatch, minibatches_of
from plackett.cells.network import LOSSES, Shape
from plackett.cells.thinning import MEAN_SHARE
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
    """Some cells of a matrix, on a model's genes. The minibatches can be read once."""

    rows: Ints
    columns: Ints  # of each gene; −1 for one that the matrix lacks
    minibatches: Generator[Minibatch]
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
                f"{quoted(self.condition)}; expected {_either(self.conditions)}"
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
        labels = np.column_stack([conditions, self._batches_of(matrix, rows)])
        minibatches = minibatches_of(self.chunks(matrix, columns, rows), labels)
        return Selection(rows, columns, minibatches, (*notes,))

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
        labels, places = labels_in(matrix, self.condition, "condition")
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
        rows = np.flatnonzero(np.array(wanted)[places])
        return rows, _numbered(matrix, self.condition, labels, places[rows], self.conditions)

    def _batches_of(self, matrix: CellMatrix, rows: Ints) -> Ints:
        if self.batch is None:
            return np.zeros(len(rows), np.intp)
        labels, places = labels_in(matrix, self.batch, "batch")
        return _numbered(matrix, self.batch, labels, places[rows], self.batches)


def _numbered(
    matrix: CellMatrix, column: str, labels: list[str], places: Ints, known: tuple[str, ...]
) -> Ints:
    """The cells' labels as the model numbers them."""
    numbers = {label: number for number, label in enumerate(known)}
    if unknown := [labels[place] for place in np.unique(places) if labels[place] not in numbers]:
        raise PlackettError(
            f"{matrix.name}: {quoted(column)} holds {listing(unknown)}, which the model never "
            f"saw; expected {_either(known)}; remove those cells or train on them"
        )
    return np.array([numbers.get(label, -1) for label in labels])[places]


def _either(labels: tuple[str, ...]) -> str:
    return listing(labels, most=30, joiner="or")


def describe(
    matrix: CellMatrix,
    condition: str | None,
    batch: str | None,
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
    conditions, in_condition = _groups(matrix, condition, "condition")
    batches, in_batch = _groups(matrix, batch, "batch")
    if conditions and batches and (apart := _unlinked(in_condition, in_batch)):
        raise PlackettError(
            f"no chain of shared batches joins the conditions {quoted(conditions[0])} and "
            f"{quoted(conditions[apart])}, so --batch {quoted(batch)} cannot be told from "
            f"--condition {quoted(condition)}; leave out --batch to predict, "
            "or --condition to embed"
        )
    if isinstance(genes, int | float | np.number):
        names = most_informative(matrix, whole_number("--genes", genes, least=2))
    else:
        names = require_distinct(genes)
    match_genes(matrix, names)
    for labels, what in ((conditions, "conditions"), (batches, "batches")):
        pairs = len(labels) * len(names)
        refuse_above(MAX_CONDITION_GENES, pairs, f"{what} times genes", advice="lower --genes")
    shape = Shape(
        len(names),
        max(1, len(conditions)),
        latent,
        loss,
        batches=max(1, len(batches)),
        embedded_share=MEAN_SHARE,
        has_factors=loss == "geometric",
    )
    return Description(tuple(names), condition, conditions, layer, shape, batch, batches)


def _groups(matrix: CellMatrix, column: object, role: str) -> tuple[tuple[str, ...], Ints]:
    if column is None:
        return (), np.zeros(len(matrix), np.intp)
    if not isinstance(column, str):
        raise PlackettError(
            f"{role} is a {type(column).__name__}; expected the name of one column of obs"
        )
    labels, places = labels_in(matrix, column, role)
    if len(labels) > len(matrix) / 2:
        raise PlackettError(
            f"--{role} {quoted(column)} has {len(labels):,} values for {len(matrix):,} "
            "cells; name a column whose values each cover several cells"
        )
    return tuple(labels), places


def _unlinked(conditions: Ints, batches: Ints) -> int:
    """A condition whose difference from the first could be all the batches' doing; else 0."""
    first_batch = conditions.max() + 1
    size = first_batch + batches.max() + 1
    links = csr_array((np.ones(len(batches)), (conditions, first_batch + batches)), (size, size))
    parts = connected_components(links, directed=False)[1][:first_batch]
    return int((parts != parts[0]).argmax())
