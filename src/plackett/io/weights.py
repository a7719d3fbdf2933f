"""The column of frequencies."""

from collections.abc import Collection

import numpy as np

from plackett.io import names
from plackett.io.options import Options
from plackett.io.places import by_value
from plackett.io.table import Table
from plackett.io.values import numbers_or_blanks
from plackett.support.errors import PlackettError
from plackett.support.limits import MAX_WEIGHT
from plackett.support.text import quoted
from plackett.support.types import Floats


def weight_column(table: Table, options: Options, taken: Collection[str] = ()) -> str | None:
    if options.weight is None:
        return names.recognised(table, names.WEIGHT, "--weight", taken)
    if options.weight == "none" and "none" not in table.names:
        return None
    name = names.named(table, options.weight, "--weight")
    if name in taken:
        raise PlackettError(f"--weight: the column {quoted(name)} is in use; name another")
    return name


def row_weights(table: Table, name: str) -> Floats:
    def fault(row: int, advice: str) -> PlackettError:
        return table.fault(row, name, f"{advice} (--weight none reads no weights)")

    column = table.coded(name)
    weights = numbers_or_blanks(column.values, by_value(column, fault), semicolons=table.semicolons)
    bad = ~((weights >= 0) & (weights <= MAX_WEIGHT))
    if bad.any():
        raise fault(column.first_row(bad), f"expected a frequency from 0 to {MAX_WEIGHT:g}")
    return np.abs(weights)[column.codes]
