"""A file that names the items of a field: a bare list, or a table with a column of items."""

from collections.abc import Callable, Collection
from dataclasses import dataclass

from plackett.io.formats.opening import open_table, well_formed
from plackett.io.table import names
from plackett.io.table.coding import as_text
from plackett.io.table.container import Table
from plackett.io.table.values import to_covariate
from plackett.support.errors import PlackettError
from plackett.support.files import FilePath
from plackett.support.notes import Note
from plackett.support.text import listing, quoted


@dataclass(frozen=True, eq=False)
class Field:
    items: list[str]
    covariates: dict[str, list[float]]
    unused: list[str]  # the other columns

    @property
    def notes(self) -> list[Note]:
        """For a fit with coefficients, where a misspelt covariate would change the answer."""
        message = (
            f"Not used from the field: {listing(list(map(quoted, self.unused)))}. It gives "
            "covariates only; features come from --features, and the first slot is the first row's."
        )
        return [Note("unused-columns", message, warning=True)] if self.unused else []


def read_field(
    path: FilePath, is_item: Callable[[str], bool], covariates: Collection[str]
) -> Field:
    """`is_item` tells a first line that is an item from one that is a header."""
    table = open_table(path, sheet=None, encoding=None)
    if len(table.headers) == 1 and table.headless and not _is_header(table, is_item):
        table = table.headless(0)
    table = well_formed(table)
    column = _item_column(table, is_item)
    items = as_text(table.plain(column))
    for row in items.is_null().arg_true()[:1]:
        raise table.fault(row, column, "name an item or remove the row")
    columns = {names.key(name): name for name in table.names if name != column}
    values = {
        name: to_covariate(table.plain(found), found, table.locate, semicolons=table.semicolons)
        for name in covariates
        if (found := columns.get(names.key(name)))
    }
    used = set(map(names.key, values))
    return Field(
        items.to_list(),
        {name: numbers.tolist() for name, numbers in values.items()},
        [name for name in columns.values() if names.key(name) not in used],
    )


def _is_header(table: Table, is_item: Callable[[str], bool]) -> bool:
    # Any other first line is taken for an item, so that a misspelt one is refused and not lost.
    header = table.headers[0]
    return not is_item(header) and (names.is_known(header) or names.key(header) == "field")


def _item_column(table: Table, is_item: Callable[[str], bool]) -> str:
    if len(table.names) == 1:
        return table.names[0]
    named = names.matching(table, names.ITEM)
    holding = [
        name
        for name in table.plain_names(table.names)
        if all(value is not None and is_item(value) for value in as_text(table.column(name)))
    ]
    for candidates in (named, holding):
        if len(candidates) == 1:
            return candidates[0]
    raise PlackettError(
        f"{table.source}: cannot tell which of {names.columns_listing(table.names)} holds the "
        f"items; call that column {quoted('item')}"
    )
