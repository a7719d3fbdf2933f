"""`plackett fit`."""

from typing import TYPE_CHECKING, Any

import click

from plackett.cli.fit_options import fit_options
from plackett.cli.input_options import input_options, read_input
from plackett.cli.output import check_output, check_title, emit, output_options, print_notes
from plackett.cli.terminal import render
from plackett.support.errors import PlackettError
from plackett.support.files import check_destinations
from plackett.support.text import printable, quoted

if TYPE_CHECKING:
    from plackett.results.fit import Fit
    from plackett.results.groups import GroupFits
    from plackett.results.leaderboard import Leaderboard

NOT_CONVERGED = 3


@click.command("fit", context_settings={"allow_extra_args": True})
@click.argument("file")
@fit_options()
@click.option("--by", metavar="COL", help="A leaderboard for each value of this column.")
@click.option("--show", metavar="EFFECT", help="Give this effect's leaderboard, not the items'.")
@click.option(
    "--within",
    metavar="COL=VALUE",
    multiple=True,
    help="With --effects item:COL, give the items' leaderboard under this value.",
)
@click.option("--workers", type=int, metavar="N", help="For shards: start N Dask workers here.")
@click.option("--scheduler", metavar="ADDRESS", help="For shards: join this Dask cluster.")
@click.option("--save", metavar="FILE", help="Save the fit, for `plackett predict`.")
@click.option("--report", metavar="FILE.html", help="Write a page to share.")
@click.option("--title", metavar="TEXT", help="The heading of the report.")
@output_options
@input_options
def command(
    file: str,
    by: str | None,
    show: str | None,
    within: tuple[str, ...],
    workers: int | None,
    scheduler: str | None,
    save: str | None,
    report: str | None,
    title: str | None,
    output: str | None,
    output_format: str | None,
    **options: Any,
) -> None:
    """Fit scores to the rankings in FILE, and print the leaderboard.

    FILE is a table, a PrefLib file, - for standard input, or a pattern in quotes for many shards.

    \b
    Examples:
      plackett fit races.csv --report races.html
      plackett fit votes.csv --cluster worker --scale elo -o leaderboard.xlsx
      plackett fit 'shards/*.parquet' --workers 4
    """
    import plackett
    from plackett.support.file_names import check_report_name, check_saved_name

    if more := click.get_current_context().args:
        raise PlackettError(
            f"expected one FILE, and {quoted(more[0])} is a second; for shards, put the pattern in "
            "quotes, as 'shards/*.parquet'"
        )
    if by is not None and (workers is not None or scheduler is not None):
        raise PlackettError("--by cannot run on --workers or --scheduler; leave out one of them")
    categories = _checked_view(show, within, options)
    kind = check_output(output, output_format)
    for flag, path in (("--save", save), ("--report", report)):
        if path == "-":
            raise PlackettError(f"{flag} is -, where the leaderboard goes; name a file")
    check_destinations([output, save, report], inputs=[file, options["features"]])
    check_saved_name(save or "")
    check_report_name(report or "")
    check_title(title, report)
    data = read_input(file, options)
    if isinstance(data, plackett.Shards):
        check_destinations([output, save, report], inputs=data.paths)
    result: Fit | GroupFits
    if by is None:
        result = plackett.fit(data, workers=workers, scheduler=scheduler, **options)
    else:
        result = plackett.fit_by(data, by, **options)
    board: Leaderboard | GroupFits = result
    if isinstance(result, plackett.Fit) and (show or categories):
        board = result.effects(show) if show else result._within(categories)
    board.table()  # First, so that the notes about errors are there.
    if save is not None:
        result.save(save)
    if report is not None:
        result.report(report, title=title)
    _show(result, board, kind, output, output_format)
    if not result.converged:
        raise SystemExit(NOT_CONVERGED)


def _checked_view(
    show: str | None, within: tuple[str, ...], options: dict[str, Any]
) -> dict[str, str]:
    if show and within:
        raise PlackettError("--show and --within each choose a leaderboard; give one of the two")
    if (show or within) and not options["effects"]:
        raise PlackettError(f"{'--show' if show else '--within'} is for effects; add --effects")
    of_items = {
        "--anchor": options["anchor"] is not None,
        "--scale share": options["scale"] == "share",
        "--min-rankings": options["min_rankings"] is not None,
    }
    if show and show.strip().casefold() != "item":
        for flag in filter(of_items.get, of_items):
            raise PlackettError(
                f"{flag} is for the items' leaderboard, and --show gives an effect's; leave one out"
            )
    categories = dict(part.split("=", 1) for part in within if "=" in part)
    if len(categories) < len(within):
        raise PlackettError("--within takes each column once, with a value, as surface=clay")
    return categories


def _show(
    result: "Fit | GroupFits",
    board: "Leaderboard | GroupFits",
    kind: str,
    output: str | None,
    output_format: str | None,
) -> None:
    """Coefficients stand below a text table; they are notes where the output is one table."""
    table = board.table()
    several = table["component"].drop_nulls().n_unique() > 1
    shown = ["rank", "item", "score", "se", "lower", "upper", "rank_lower", "rank_upper", "n"]
    columns = [
        "group",
        *["component"] * several,
        *shown,
        "beats_anchor",
        *["held"] * table["held"].any(),
    ]
    terms = result._coefficient_table()
    below = render(terms, headline="In log-odds", own_units=True) if len(terms) else ""
    if board is not result:
        others = (note for note in result.notes if note.code not in ("anchor", "min-rankings"))
        print_notes(note for note in others if note not in board.notes)
    elif kind != "json" and (effects := list(getattr(result, "spreads", ()))[1:]):
        click.echo(
            f"Note: for an effect's own board, add --show {printable(effects[0])}.", err=True
        )
    emit(board, output, output_format, columns=columns, below=below)
    for *names, estimate, se in () if kind in ("json", "table") else terms.iter_rows():
        error = "" if se is None else f" (standard error {se:.4g})"
        click.echo(f"Note: {printable(', '.join(names))}: {estimate:.6g}{error}", err=True)
