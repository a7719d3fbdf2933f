"""`plackett experiment`: Figure 1 of Hajek, Oh and Xu, and the same on other graphs."""

from typing import Any

import click

from plackett.cli.output import check_output, emit, output_options
from plackett.cli.planning_options import check_picture, save_picture, whole_numbers, words
from plackett.support.files import check_destinations

_ERRORS = ("cramer_rao", "ml", "full_breaking", "independent_breaking")


@click.command("experiment")
@click.option(
    "--graph",
    default="random",
    show_default=True,
    callback=words,
    metavar="A,B",
    help="random, chain or barbell (two halves and a bridge); several with commas.",
)
@click.option("--items", type=int, help="By default 1024; with other graphs, 128.")
@click.option(
    "--degrees",
    callback=whole_numbers,
    metavar="D,D",
    help="How often an item is shown. By default 64,16; with other graphs, 256.",
)
@click.option(
    "--sizes",
    callback=whole_numbers,
    metavar="K,K",
    help="Sizes of ranking. By default the powers of 2 up to half the items.",
)
@click.option(
    "--methods",
    callback=words,
    metavar="A,B",
    help="ml, full-breaking, independent-breaking. By default all; with other graphs, ml.",
)
@click.option("--spread", default=2.0, show_default=True, help="Scores are uniform within ± this.")
@click.option(
    "--runs", type=int, help="Simulations for each row. By default 6; with other graphs, 50."
)
@click.option("--seed", default=0, show_default=True, help="Fixes the simulations.")
@click.option("--plot", metavar="FILE", help="Draw the picture in this .png, .svg or .pdf file.")
@output_options
def command(
    plot: str | None, output: str | None, output_format: str | None, **options: Any
) -> None:
    """Simulate the error of maximum likelihood and of rank breaking.

    With no options this is Figure 1 of Hajek, Oh and Xu (2014). Each of n items is shown d times,
    in m rankings of k. On other graphs the picture shows the error against the spectral gap.

    \b
    Examples:
      plackett experiment -o figure-1.csv --plot figure-1.png
      plackett experiment --graph random,chain,barbell --plot gap.png
    """
    from plackett.api.experiment import experiment

    check_output(output, output_format)
    check_picture(plot)
    check_destinations([output, plot], inputs=[])
    result = experiment(**options)
    graph = () if options["graph"] == ["random"] else ("graph", "spectral_gap")
    emit(result, output, output_format, columns=(*graph[:1], "d", "k", *graph[1:], *_ERRORS))
    if plot is not None:
        save_picture(result.plot(), plot)
