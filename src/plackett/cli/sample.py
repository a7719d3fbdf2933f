"""`plackett sample`."""

from typing import Any

import click

from plackett.cli.fit_options import MODEL_NAMES, fit_options
from plackett.cli.input_options import input_options, read_input
from plackett.cli.output import check_output, emit, emit_frame, output_options
from plackett.support.errors import PlackettError
from plackett.support.files import check_destinations

_SHOWN = ("rank", "item", "score", "se", "lower", "upper", "rank_lower", "rank_upper", "n")


@click.command("sample")
@click.argument("file")
@click.option(
    "--model",
    # davidson is let through to be refused with its reason.
    type=click.Choice(["auto", *MODEL_NAMES], case_sensitive=False),
    metavar="[auto|luce|geometric|geometric-reverse]",
    default="auto",
    show_default=True,
    help="auto is luce without ties or for pairs, whose ties it leaves out; else geometric.",
)
@click.option(
    "--prior",
    default="auto",
    show_default=True,
    help="gamma:A,B for luce, beta:A,B for the geometric models. Or links. auto is gamma:1,1 or "
    "beta:1,B, or weaker where those would move a gap that the data measures.",
)
@click.option("--draws", default=1000, metavar="N", show_default=True, help="Kept from each chain.")
@click.option("--chains", default=4, metavar="N", show_default=True, help="Run side by side.")
@click.option(
    "--warmup",
    type=int,
    metavar="N",
    help="Discarded first. By default a quarter of --draws, and at least 250.",
)
@click.option("--seed", default=0, show_default=True, help="The same seed gives the same draws.")
@fit_options("ties", "scale", "threads")
@click.option("--save", metavar="FILE", help="Save the draws, for `plackett predict`.")
@click.option("--rank-probabilities", metavar="FILE", help="Write each item's chance of each rank.")
@output_options
@input_options
def command(
    file: str,
    save: str | None,
    rank_probabilities: str | None,
    output: str | None,
    output_format: str | None,
    **options: Any,
) -> None:
    """Draw scores from their posterior, and print the leaderboard of their means.

    FILE is a table, a PrefLib file, or - for standard input.

    \b
    Examples:
      plackett sample golf.csv --save golf.plackett
      plackett sample races.csv --draws 5000 --rank-probabilities ranks.csv
    """
    import plackett
    from plackett.support.file_names import check_saved_name

    check_output(output, output_format)
    check_output(rank_probabilities, None)
    for flag, path in (("--save", save), ("--rank-probabilities", rank_probabilities)):
        if path == "-":
            raise PlackettError(f"{flag} is -, where the leaderboard goes; name a file")
    check_destinations([output, save, rank_probabilities], inputs=[file])
    check_saved_name(save or "")
    data = read_input(file, options)
    result = plackett.sample(data, **options)
    if save is not None:
        result.save(save)
    if rank_probabilities is not None:
        emit_frame(result.rank_probabilities(), rank_probabilities, None)
    table = result.table()
    several, held = table["component"].drop_nulls().n_unique() > 1, ["held"] * table["held"].any()
    emit(
        result,
        output,
        output_format,
        columns=[*["component"] * several, *_SHOWN, "ess", "r_hat", *held],
    )
