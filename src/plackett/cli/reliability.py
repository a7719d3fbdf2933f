"""`plackett reliability`."""

from typing import TYPE_CHECKING, Any

import click

from plackett.cli.fit_options import fit_options
from plackett.cli.rater_options import prior_option, rater_option, rater_options, run
from plackett.cli.terminal import render

if TYPE_CHECKING:
    from plackett.results.raters.reliability import Reliability


@click.command("reliability")
@click.argument("file")
@rater_option
@prior_option
@click.option(
    "--scale",
    type=click.Choice(["log", "elo"], case_sensitive=False),
    default="log",
    help="Log-odds, or Elo points around 1000.",
)
@fit_options("covariates", "order_effect", "neutral")
@rater_options
def command(**options: Any) -> None:
    """Find careless and contrary raters, and count each rater accordingly.

    \b
    Example:
      plackett reliability votes.csv --rater worker --order-effect --rater-table workers.csv
    """
    run("reliability", _below, **options)


def _below(result: "Reliability") -> str:
    headline = "Each kind's expected share, and the raters who are more likely of it than not"
    terms = result.fit._coefficient_table()
    others = [render(terms, headline="In log-odds", own_units=True)] if len(terms) else []
    return "\n".join([render(result._summary(), headline=headline), *others])
