"""`scores`: a row is a ranking, a column is an item, and a cell is the item's score."""

from plackett.io.assembly.reading import Reading
from plackett.io.layouts.wide import blocks
from plackett.io.options import Options
from plackett.io.table import names, places
from plackett.io.table.container import Table
from plackett.support.errors import PlackettError
from plackett.support.text import quoted


def read(table: Table, options: Options) -> Reading:
    if options.columns is None:
        columns = _default_columns(table, options)
    else:
        columns = names.several(table, options.columns, "--columns")
    block = blocks.block_of(table, columns)
    lower = options.lower_is_better
    parsed = places.of_scores(
        block.cells, block.fault, lower_is_better=lower, semicolons=table.semicolons
    )
    how = f"scores ({'lower' if lower else 'higher'} is better)"
    return blocks.read_block(block, parsed, options, how, [], ranks=False)


def _default_columns(table: Table, options: Options) -> list[str]:
    taken = [blocks.item_column(table, options)]
    if options.weight not in (None, "none"):
        taken.append(names.named(table, options.weight, "--weight"))
    elif options.weight is None and not options.transpose:
        for name in names.matching(table, names.WEIGHT):
            raise PlackettError(
                f"{table.source}: {quoted(name)} could be an item or the rows' frequencies; name "
                "it with --weight if it is frequencies, or add --weight none if it is an item"
            )
    free = [n for n in table.names if n not in taken and not names.is_beside_items(table.header(n))]
    columns = [name for name in table.plain_names(free) if blocks.numeric_share(table, name) >= 0.5]
    if (
        columns[:1] == [table.names[0]]
        and table.height > 3
        and blocks.counts_rows(table, columns[0])
    ):
        columns = columns[1:]
    if len(columns) < (1 if options.transpose else 2):
        raise names.missing(table, "scores", "name them with --columns")
    return columns
