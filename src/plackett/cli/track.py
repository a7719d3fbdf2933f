"""`plackett track`."""

from collections.abc import Callable
from dataclasses import replace
from typing import TYPE_CHECKING, Any, TypeVar

import click

from plackett.cli.fit import NOT_CONVERGED
from plackett.cli.fit_options import fit_options
from plackett.cli.input_options import input_options, read_input
from plackett.cli.output import (
    check_output,
    check_title,
    emit,
    emit_frame,
    output_options,
    print_notes,
)
from plackett.cli.terminal import render
from plackett.support.errors import PlackettError
from plackett.support.files import check_destinations
from plackett.support.text import printable

if TYPE_CHECKING:
    from plackett.results.dated.settings import Explained

Command = TypeVar("Command", bound=Callable[..., Any])

_SHOWN = ("rank", "item", "score", "se", "lower", "upper", "rank_lower", "rank_upper", "n")
_OPTIONS = (
    click.option("--time", required=True, metavar="COL", help="Dates, times or plain numbers."),
    click.option(
        "--time-format",
        metavar="HOW",
        help="day-first, month-first, number, or a pattern such as %d.%m.%Y. Seldom needed.",
    ),
    click.option(
        "--drift",
        type=float,
        metavar="SD",
        help="How far a score wanders in a year, or one unit. Then nothing else is added.",
    ),
    click.option("--initial-sd", type=float, metavar="SD", help="How far apart scores start."),
    click.option(
        "--horizon", metavar="SPAN", help="Tune the settings to forecast this far: 1w, 3mo, 1y."
    ),
    fit_options(
        "model", "ties", "effects", "team_score", "covariates", "order_effect", "neutral", "threads"
    ),
)


def time_options(command: Command) -> Command:
    """Give a command the options that `track` and `backtest` share."""
    for option in reversed(_OPTIONS):
        command = option(command)
    return command


def check_side_files(paths: dict[str, str | None]) -> None:
    for flag, path in paths.items():
        if path == "-":
            raise PlackettError(f"{flag} is -, where the table goes; name a file")


def settings_text(settings: "Explained", kind: str) -> str:
    """For below a text table. Where the output is one table, they are printed as notes."""
    import polars as pl

    for line in () if kind in ("json", "table") else repr(settings).split("\n"):
        click.echo(f"Note: {line}", err=True)
    rows = pl.DataFrame(list(settings.rows()), ["setting", "value", "meaning"], orient="row")
    return render(rows, headline="Settings, in log-odds")


@click.command("track")
@click.argument("file")
@time_options
@fit_options("scale", "anchor")
@click.option("--at", metavar="TIME", help="Show the leaderboard at this time, not at the last.")
@click.option(
    "--show", metavar="EFFECT", help="Give this effect's board and paths, not the items'."
)
@click.option("--paths", metavar="FILE", help="Write every item's score at each of its times.")
@click.option("--save", metavar="FILE", help="Save the history, for `plackett predict`.")
@click.option("--report", metavar="FILE.html", help="Write a page to share.")
@click.option("--title", metavar="TEXT", help="The heading of the report.")
@output_options
@input_options
def command(
    file: str,
    at: str | None,
    show: str | None,
    paths: str | None,
    save: str | None,
    report: str | None,
    title: str | None,
    output: str | None,
    output_format: str | None,
    **options: Any,
) -> None:
    """Fit scores that change over time, and print the latest leaderboard.

    How scores change is learnt from FILE, and tested against no change at all.

    \b
    Examples:
      plackett track matches.csv --time date --report matches.html
      plackett track races.csv --time date --effects car --show car --at 2021-12-12
    """
    import plackett
    from plackett.io.times.clock import read_times
    from plackett.support.file_names import check_report_name, check_saved_name

    if show and not options["effects"]:
        raise PlackettError("--show is for effects; add --effects")
    kind = check_output(output, output_format)
    check_side_files({"--paths": paths, "--save": save, "--report": report})
    paths_format = side_format(paths)
    check_destinations([output, paths, save, report], inputs=[file])
    check_saved_name(save or "")
    check_report_name(report or "")
    check_title(title, report)
    data = read_input(file, options)
    if at is not None and isinstance(data, plackett.Rankings):  # Before the long work.
        read_times(data, options["time"], options["time_format"])[0].time_of(at, "--at")
    history = plackett.track(data, **options)
    if at is not None:
        history = replace(history, _default_time=history._time(at))
    board = history.effects(show) if show else history
    table, terms = board.table(), history._coefficient_table
    if paths is not None:
        emit_frame(history.paths(effect=show or "item"), paths, paths_format)
    if save is not None:
        history.save(save)
    if report is not None:
        history.report(report, title=title)
    below = [settings_text(history._settings, kind)]
    if len(terms):
        below.append(render(terms, headline="In log-odds", own_units=True))
    columns = ["component"] * (table["component"].n_unique() > 1) + list(_SHOWN)
    if show:
        print_notes(note for note in history.notes if note not in board.notes)
    elif kind != "json" and (effects := list(history.settings["effects"])):
        click.echo(
            f"Note: for an effect's own board, add --show {printable(effects[0])}.", err=True
        )
    emit(board, output, output_format, columns=columns, below="\n".join(below))
    for term, estimate, se in () if kind in ("json", "table") else terms.iter_rows():
        click.echo(f"Note: {printable(term)}: {estimate:.6g} (standard error {se:.4g})", err=True)
    if not history.converged:
        raise SystemExit(NOT_CONVERGED)


def side_format(path: str | None) -> str | None:
    """A second table is for programs, so it is CSV unless its name says otherwise."""
    return "csv" if check_output(path, None) == "table" else None
