"""What the commands of raters share: their options, and the steps from a file to the output."""

from collections.abc import Callable, Sequence
from typing import Any

import click

from plackett.cli.fit import NOT_CONVERGED
from plackett.cli.fit_options import Command, fit_options
from plackett.cli.input_options import input_options, read_input
from plackett.cli.output import check_output, emit, emit_frame, output_options
from plackett.support.errors import PlackettError
from plackett.support.files import check_destinations

_SHOWN = (
    "rank",
    "item",
    "score",
    "se",
    "lower",
    "upper",
    "rank_lower",
    "rank_upper",
    "spread",
    "n",
)

rater_option = click.option(
    "--rater", metavar="COL", help="Who gave each ranking. Without it, each is a rater of its own."
)
prior_option = click.option(
    "--prior", default="auto", show_default=True, help="auto, none or normal:SD. auto is normal:3."
)


def rater_options(command: Command) -> Command:
    """Give the command the options that `run` takes."""
    options: Sequence[Callable[[Any], Any]] = (
        fit_options("model", "ties", "threads"),
        click.option("--rater-table", metavar="FILE", help="Write what was found of each rater."),
        click.option("--save", metavar="FILE", help="Save the result, for `plackett predict`."),
        click.option("--report", metavar="FILE.html", help="Write a page to share."),
        click.option("--rater-ids", is_flag=True, help="List the raters by name in the report."),
        output_options,
        input_options,
    )
    for option in reversed(options):
        command = option(command)
    return command


def run(
    verb: str,
    below: Callable[[Any], str],
    *,
    file: str,
    rater_table: str | None,
    save: str | None,
    report: str | None,
    rater_ids: bool,
    output: str | None,
    output_format: str | None,
    **options: Any,
) -> None:
    """`below` gives what stands under a text table."""
    import plackett
    from plackett.support.file_names import check_report_name, check_saved_name

    kind = check_output(output, output_format)
    for flag, path in (("--save", save), ("--report", report), ("--rater-table", rater_table)):
        if path == "-":
            raise PlackettError(f"{flag} is -, where the leaderboard goes; name a file")
    if rater_ids and report is None:
        raise PlackettError("--rater-ids is for a report; add --report, or use --rater-table FILE")
    check_output(rater_table, None)
    check_destinations([output, save, report, rater_table], inputs=[file])
    check_saved_name(save or "")
    check_report_name(report or "")
    result = getattr(plackett, verb)(read_input(file, options), **options)
    if rater_table is not None:
        emit_frame(result.raters(), rater_table, None)
    if save is not None:
        result.save(save)
    if report is not None:
        result.report(report, rater_ids=rater_ids)
    table = result.table()
    several = table["component"].drop_nulls().n_unique() > 1
    columns = [
        "segment",
        "leaf",
        *["component"] * several,
        *_SHOWN,
        *["held"] * table["held"].any(),
    ]
    emit(result, output, output_format, columns=columns, below=below(result) * (kind == "table"))
    if not result.converged:
        raise SystemExit(NOT_CONVERGED)
