"""`plackett diff`."""

import click

from plackett.cli.output import check_output, emit, output_options
from plackett.cli.planning_options import check_picture, save_picture
from plackett.support.files import check_destinations


@click.command("diff")
@click.argument("old")
@click.argument("new")
@click.option("--plot", metavar="FILE", help="Draw the largest moves in a .png, .svg or .pdf.")
@output_options
def command(
    old: str, new: str, plot: str | None, output: str | None, output_format: str | None
) -> None:
    """Show what moved, is new and is gone between two saved fits.

    \b
    Example:
      plackett fit votes.csv --anchor baseline --save this-week.plackett
      plackett diff last-week.plackett this-week.plackett --plot moves.png
    """
    import plackett

    check_output(output, output_format)
    check_picture(plot)
    check_destinations([output, plot], inputs=[old, new])
    result = plackett.diff(old, new)
    emit(result, output, output_format)
    if plot is not None:
        save_picture(result.plot(), plot)
