"""`scores`: a row is a ranking, a column is an item, and a cell is the item's score."""

from plackett.io.assembly.reading import Reading
from plackett.io.assembly.weights import named_weight
from plackett.io.layouts.wide import blocks, score_columns
from plackett.io.options import Options
from plackett.io.table import names, places
from plackett.io.table.container import Table
from plackett.support.errors import PlackettError
from plackett.support.notes import Note
from plackett.support.text import quoted


def read(table: Table, options: Options) -> Reading:
    table.codebook.allow("scores", *places.NO_PLACE)
    table, options = blocks.with_joined_labels(table, options)
    if options.columns is None:
        columns = _default_columns(table, options)
    else:
        columns = names.several(table, options.columns, "--columns")
    lower, notes = options.lower_is_better, list[Note]()
    while True:
        block = blocks.block_of(table, columns)
        parsed = places.of_scores(block.cells, block.fault, table, lower_is_better=lower)
        summary, more = score_columns.summary(block, parsed, may_drop=options.columns is None)
        notes += more
        if summary is None:
            break
        columns = [name for name in columns if name != summary]
    turned = _turned(table, options, columns)
    notes += score_columns.direction_doubts(block, parsed, options, turned)
    how = f"scores ({'lower' if lower else 'higher'} is better"
    how += f", but lower in {names.columns_listing(turned, most=4)})" if turned else ")"
    return blocks.read_block(block, parsed, options, how, notes, ranks=False, turned=turned)


def _turned(table: Table, options: Options, columns: list[str]) -> list[str]:
    if options.lower_is_better_in is None:
        return []
    if options.lower_is_better or not options.transpose:
        raise PlackettError(
            "--lower-is-better-in names the columns that are rankings in which low scores win; it "
            "needs --transpose, and no --lower-is-better"
        )
    turned = names.several(table, options.lower_is_better_in, "--lower-is-better-in")
    for name in sorted(set(turned).difference(columns)):
        raise PlackettError(
            f"--lower-is-better-in: {quoted(name)} is not among the columns of scores, "
            f"{names.columns_listing(columns)}; leave it out, or add it with --columns"
        )
    return turned


def _default_columns(table: Table, options: Options) -> list[str]:
    taken = [blocks.item_column(table, options), *named_weight(table, options)]
    if options.weight is None and not options.transpose:
        for name in names.matching(table, names.WEIGHT):
            raise PlackettError(
                f"{table.source}: {quoted(name)} could be an item or the rows' frequencies; name "
                "it with --weight if it is frequencies, or add --weight none if it is an item"
            )
    free = [n for n in table.names if n not in taken and not names.is_beside_items(table, n)]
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
