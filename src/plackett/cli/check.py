"""`plackett check`."""

import textwrap
from typing import Any

import click

from plackett.cli.input_options import input_options, read_input
from plackett.cli.output import check_output, emit, output_options, print_notes, print_text
from plackett.cli.terminal import terminal_width
from plackett.support.files import check_destinations

_NAME_WIDTH = 20


@click.command("check")
@click.argument("file")
@output_options
@input_options
def command(file: str, output: str | None, output_format: str | None, **options: Any) -> None:
    """Show how FILE is read, and whether its items can be ranked.

    As CSV or a spreadsheet the result has a row for each item.

    \b
    Example:
      plackett check ballots.csv --unlisted below
    """
    import plackett

    kind = check_output(output, output_format)
    check_destinations([output], inputs=[file])
    result = plackett.check(read_input(file, options))
    if kind != "table":
        emit(result, output, output_format)
        return
    print_notes(result.notes)
    lines = [result._headline(), ""]
    for name, fact in result._facts():
        first, later = name.ljust(_NAME_WIDTH), " " * _NAME_WIDTH
        lines += textwrap.wrap(
            fact, terminal_width(), initial_indent=first, subsequent_indent=later
        )
    print_text("\n".join(lines), output)
