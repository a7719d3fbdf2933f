"""`plackett respondents`."""

from typing import Any

import click

from plackett.cli.rater_options import rater_option, rater_options, run


@click.command("respondents")
@click.argument("file")
@rater_option
@click.option("--seed", type=int, default=0, help="For choosing the factors, past 16 items.")
@rater_options
def command(**options: Any) -> None:
    """Fit each rater's own scores, and how tastes spread about the mean.

    \b
    Example:
      plackett respondents maxdiff.csv --rater id --rater-table utilities.csv
    """
    run("respondents", lambda _: "", **options)
