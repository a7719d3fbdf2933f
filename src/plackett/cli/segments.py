"""`plackett segments`."""

from typing import TYPE_CHECKING, Any

import click

from plackett.cli.rater_options import prior_option, rater_option, rater_options, run
from plackett.cli.terminal import render

if TYPE_CHECKING:
    from plackett.results.raters.segments import Segments


@click.command("segments")
@click.argument("file")
@rater_option
@click.option("--n-segments", type=int, metavar="N", help="By default the best by BIC, up to 8.")
@prior_option
@click.option("--seed", type=int, default=0, help="For the starts.")
@rater_options
def command(**options: Any) -> None:
    """Find groups of raters who rank alike, each with its leaderboard.

    \b
    Example:
      plackett segments survey.csv --rater id --report segments.html --rater-table members.csv
    """
    run("segments", _below, **options)


def _below(result: "Segments") -> str:
    candidates = result.candidates()
    tried = [render(candidates, headline="Tried")] * (len(candidates) > 1)
    return "\n".join([render(result._summary(), headline="Shares of the raters"), *tried])
