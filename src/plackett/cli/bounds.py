"""`plackett bounds`: the comparison graph, and the limits that it sets on the error."""

import textwrap
from contextlib import suppress
from typing import Any

import click

from plackett.cli.input_options import input_options
from plackett.cli.output import (
    check_output,
    emit,
    emit_frame,
    output_options,
    print_notes,
)
from plackett.cli.terminal import terminal_width
from plackett.support.files import check_destinations


@click.command("bounds")
@click.argument("path", metavar="[FILE]", default="-")
@click.option("--bound", default=2.0, show_default=True, help="Scores lie within ± this.")
@click.option(
    "--noise",
    default="gumbel",
    show_default=True,
    metavar="NAME|NUMBER",
    help="gumbel (Plackett-Luce), normal, logistic, or the Fisher information of another noise.",
)
@output_options
@input_options
def command(
    path: str,
    bound: float,
    noise: str | float,
    output: str | None,
    output_format: str | None,
    **options: Any,
) -> None:
    """Bound the error of the scores, from who meets whom.

    FILE holds rankings, or is a blank sheet from plackett design; by default it is standard input.
    per_score is a bound as the root mean square error of one score.

    \b
    Examples:
      plackett bounds races.csv --bound 2
      plackett design --items 30 --size 4 --n-rankings 100 | plackett bounds
    """
    import polars as pl

    from plackett.api.bounds import bounds
    from plackett.cli.sheets import read_sets

    kind = check_output(output, output_format)
    check_destinations([output], inputs=[path])
    noise = str(noise).lower()
    with suppress(ValueError):
        noise = float(noise)
    result = bounds(read_sets(path, options), bound=bound, noise=noise)
    if kind != "table":
        emit(result, output, output_format)
        return
    print_notes(result.notes)
    # The bounds lie many powers of ten apart, so each gets its own decimals.
    digits = pl.col("value", "per_score").map_elements(lambda x: f"{x:.5g}", pl.String)
    shown = result.table().select("name", digits)
    below = []
    for row in result._rows():
        text = f"{row['meaning']} Conditions: {row['conditions']}"
        text += f" It says nothing here: {row['reason']}." if row["reason"] else ""
        lines = textwrap.wrap(text, min(terminal_width(), 100) - 2)
        below.append("\n  ".join([row["name"], *lines]) + "\n")
    emit_frame(shown, output, output_format, headline=result._headline(), below="\n".join(below))
