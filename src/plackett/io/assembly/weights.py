"""The column of weights: frequencies, or a survey's sampling weights."""

from collections.abc import Collection

import numpy as np

from plackett.io.options import Options
from plackett.io.table import names
from plackett.io.table.container import Table
from plackett.io.table.places import by_value
from plackett.io.table.values import numbers_or_blanks
from plackett.support.errors import PlackettError
from plackett.support.limits import MAX_WEIGHT
from plackett.support.notes import Note
from plackett.support.text import quoted
from plackett.support.types import Bools, Floats

_USUAL_COUNT = 10  # Among counted rankings, most are rare.


def weight_column(table: Table, options: Options, taken: Collection[str] = ()) -> str | None:
    if options.weight is None:
        return names.recognised(table, names.WEIGHT, "--weight", taken)
    if options.weight == "none" and "none" not in table.names:
        return None
    name = names.named(table, options.weight, "--weight")
    if name in taken:
        raise PlackettError(f"--weight: the column {quoted(name)} is in use; name another")
    return name


def named_weight(table: Table, options: Options) -> list[str]:
    """The column that `--weight` names, which is then no item."""
    return (
        [] if options.weight in (None, "none") else [names.named(table, options.weight, "--weight")]
    )


def _distinct_weights(table: Table, name: str) -> Floats:
    def fault(rows: int | Bools, advice: str) -> PlackettError:
        return table.fault(rows, name, f"{advice} (--weight none reads no weights)")

    column = table.coded(name)
    weights = numbers_or_blanks(column.values, by_value(column, fault), semicolons=table.semicolons)
    bad = ~((weights >= 0) & (weights <= MAX_WEIGHT))
    if bad.any():
        raise fault(column.spread(bad), f"expected a frequency from 0 to {MAX_WEIGHT:g}")
    return np.abs(weights)


def row_weights(table: Table, name: str) -> Floats:
    return _distinct_weights(table, name)[table.coded(name).codes]


def as_sampling_weights(weights: Floats) -> Floats:
    """With mean 1, since they say whom respondents stand for and not how many they are."""
    return weights / weights[weights > 0].mean()


def doubts_about_counts(table: Table, name: str) -> list[Note]:
    """For a column that was recognised, and so may hold what its user never meant as counts."""
    weights = _distinct_weights(table, name)
    if (weights != weights.round()).any():
        sign = "holds fractions"
    elif (
        "weight" in names.key(name)
        and (usual := np.median(row_weights(table, name))) > _USUAL_COUNT
    ):
        sign = f"is typically as large as {usual:,.0f}"
    else:
        return []
    message = (
        f"The column {quoted(name)} was taken to count copies of each ranking, but it {sign}. If "
        f"it holds sampling weights, the intervals are wrong: use --survey-weight {quoted(name)}. "
        f"If it does count copies, say --weight {quoted(name)}; --weight none ignores it."
    )
    return [Note("doubtful-weights", message, warning=True)]
