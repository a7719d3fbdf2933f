"""`plackett tree`."""

from typing import TYPE_CHECKING, Any

import click

from plackett.cli.fit_options import fit_options
from plackett.cli.rater_options import rater_option, rater_options, run
from plackett.cli.terminal import render

if TYPE_CHECKING:
    from plackett.results.raters.tree import Tree


@click.command("tree")
@click.argument("file")
@click.option("--on", required=True, metavar="COLS", help="The raters' columns, with commas.")
@rater_option
@click.option("--categories", metavar="COLS", help="Those of --on whose numbers have no order.")
@click.option(
    "--min-raters", type=float, metavar="N", help="In a leaf; by default 5%, and at least 20."
)
@click.option("--max-depth", type=int, metavar="N", help="Splits above a leaf; 4 by default.")
@click.option("--alpha", type=float, default=0.05, show_default=True, help="Each node's level.")
@fit_options("prior")
@rater_options
def command(**options: Any) -> None:
    """Split the raters by their covariates, wherever their scores differ.

    \b
    Example:
      plackett tree trial.csv --rater farmer --on season,altitude --report tree.html
    """
    run("tree", _below, **options)


def _below(result: "Tree") -> str:
    splits = result.splits().drop("column")
    tests = [render(splits, headline="Splits", own_units=True)] if len(splits) else []
    return "\n".join([*tests, render(result.leaves(), headline="Leaves")])
