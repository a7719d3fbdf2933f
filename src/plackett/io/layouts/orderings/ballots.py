"""`orderings`: a row is a ranking, and its cells are items, best first; or one cell is `A;B;C`."""

from plackett.io.assembly.entries import Entries, assemble
from plackett.io.assembly.reading import Reading
from plackett.io.assembly.unlisted import Ballots
from plackett.io.assembly.weights import row_weights, weight_column
from plackett.io.layouts.orderings import columns as ordering_columns
from plackett.io.layouts.orderings.lists import listed_in
from plackett.io.layouts.orderings.marks import MARKS, choices_of
from plackett.io.layouts.wide import blocks
from plackett.io.options import Options
from plackett.io.table import names
from plackett.io.table.container import Table

is_plain = ordering_columns.is_plain
without_false_header = ordering_columns.without_false_header


def read(table: Table, options: Options) -> Reading:
    table.codebook.allow("the items of an ordering", *MARKS)
    columns = ordering_columns.chosen(table, options)
    weight = weight_column(table, options, columns)
    listed = listed_in(table, columns)
    choices = choices_of(table, listed, table.height)
    rows = listed.owners[choices.cells]
    found = Entries(
        table.source,
        choices.items,
        table.height,
        rows,
        choices.codes,
        listed.levels[choices.cells],
        table.locate,
        rows,
        weights=None if weight is None else row_weights(table, weight),
        ballots=Ballots.POSSIBLE,
        duplicates="best",
        empty_noun="ballot",
    )
    done = assemble(found, options)
    unused = blocks.passed_over(table, columns, [weight]) if options.columns is None else []
    return Reading(
        f"orderings, best first, from {names.columns_listing(columns, most=4)}",
        choices.items,
        done.arrays,
        [*unused, *choices.notes, *done.notes],
        done.rankings,
        used=columns,
        weight=weight,
        marks=choices.marks,
    )
