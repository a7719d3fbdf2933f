"""Coefficients and tie weights as one table."""

from typing import TYPE_CHECKING

import polars as pl

from plackett.results.fit import Fit

if TYPE_CHECKING:
    from plackett.results.groups import GroupFits


def coefficient_table(result: "Fit | GroupFits") -> pl.DataFrame:
    """term, estimate and se, after the group if there are groups."""
    if not isinstance(result, Fit):
        tables = [
            coefficient_table(fit).select(pl.lit(str(group)).alias("group"), pl.all())
            for group, fit in result.fits.items()
        ]
        return pl.concat(tables)
    rows = [(name, found["estimate"], found["se"]) for name, found in result.coefficients.items()]
    parameters = result.parameters
    for size, value in parameters.get("log_tie", {}).items():
        rows.append((f"log weight of a tie of {size}", value, parameters["se_log_tie"][size]))
    schema = {"term": pl.String, "estimate": pl.Float64, "se": pl.Float64}
    return pl.DataFrame(rows, schema=schema, orient="row")
