"""Where results go: `-o` and `--format`. Notes go to standard error."""

import json
import math
import os
import re
import sys
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

import click

from plackett.cli.terminal import render
from plackett.support.errors import PlackettError
from plackett.support.files import check_writable
from plackett.support.notes import Note
from plackett.support.text import printable

if TYPE_CHECKING:
    import polars as pl

    from plackett.results.tabular import Tabular

Command = TypeVar("Command", bound=Callable[..., Any])

_SUFFIX_KINDS = ("csv", "tsv", "json", "xlsx", "parquet")
_PLAIN_SUFFIXES = ("", "txt")
# Names that promise a kind of file that is never written here.
_OTHER_SUFFIXES = ("gz", "zip", "xls", "ods", "html", "pdf", "png", "jsonl")
# JSON itself escapes only the first 32 control characters.
_UNPRINTABLE = re.compile("[\x7f-\x9f\u061c\u200e\u200f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")


def output_options(command: Command) -> Command:
    """Give the command the arguments `output` and `output_format`."""
    command = click.option(
        "--format",
        "output_format",
        type=click.Choice(["table", "csv", "json"], case_sensitive=False),
        help="The form of the result. By default a table, or what the suffix of -o names.",
    )(command)
    return click.option(
        "-o",
        "--output",
        metavar="FILE",
        help="Write the result to this .csv, .tsv, .json, .xlsx, .parquet or .txt file.",
    )(command)


def check_output(output: str | None, output_format: str | None) -> str:
    """Refuse a destination before long work is done for it; return the kind to be written."""
    if output is None or output == "-":
        return output_format or "table"
    check_writable(output)
    suffix = Path(output).suffix.lower()[1:]
    if suffix in _SUFFIX_KINDS:
        if output_format not in (None, suffix):
            raise PlackettError(
                f"--format {output_format} contradicts the suffix of {printable(output)}; "
                "leave --format out or change the suffix"
            )
        return suffix
    if suffix in _OTHER_SUFFIXES or (output_format is None and suffix not in _PLAIN_SUFFIXES):
        raise PlackettError(
            f"cannot write {printable(output)}: expected a name that ends in .csv, .tsv, .json, "
            ".xlsx, .parquet or .txt"
        )
    return output_format or "table"


def check_title(title: str | None, report: str | None) -> None:
    if title is not None and report is None:
        raise PlackettError("--title heads a report; add --report FILE.html")


def print_notes(notes: Iterable[Note]) -> None:
    for note in notes:
        click.echo(f"{'Warning' if note.warning else 'Note'}: {printable(note.message)}", err=True)


def emit(
    result: "Tabular",
    output: str | None,
    output_format: str | None,
    *,
    columns: Sequence[str] | None = None,
    below: str = "",
) -> None:
    """Print the notes and write the result. A text table shows `columns`, and then `below`."""
    kind = check_output(output, output_format)
    print_notes(getattr(result, "notes", ()))
    if kind == "json":
        _deliver(json_text(result.to_dict()), output)
    else:
        _write_frame(result.table(), kind, output, columns, result._headline(), below)


def emit_frame(
    frame: "pl.DataFrame",
    output: str | None,
    output_format: str | None,
    *,
    document: object = None,
    columns: Sequence[str] | None = None,
    headline: str = "",
    below: str = "",
) -> None:
    """Write a bare frame. Its JSON is `document`, or else a list of its rows."""
    kind = check_output(output, output_format)
    if kind == "json":
        _deliver(json_text(frame.to_dicts() if document is None else document), output)
    else:
        _write_frame(frame, kind, output, columns, headline, below)


def _write_frame(
    frame: "pl.DataFrame",
    kind: str,
    output: str | None,
    columns: Sequence[str] | None,
    headline: str,
    below: str,
) -> None:
    from plackett.io.writers.frames import frame_bytes

    if kind == "table":
        shown = frame if columns is None else frame[[c for c in columns if c in frame.columns]]
        text = render(shown, headline=headline) + (below and f"\n{below}")
        _deliver(text, output, for_people=True)
    elif output in (None, "-") and sys.stdout.isatty():
        lines = frame_bytes(frame, kind).decode().split("\n")
        _deliver("\n".join(map(printable, lines)), output, for_people=True)
    else:
        _deliver(frame_bytes(frame, kind), output)


def _plain(value: Any) -> Any:
    if isinstance(value, float):
        return value if math.isfinite(value) else None
    if value is None or isinstance(value, str | int):
        return value
    if isinstance(value, dict):
        return {str(key): _plain(member) for key, member in value.items()}
    if isinstance(value, list | tuple):
        return [_plain(member) for member in value]
    return _plain(value.tolist()) if hasattr(value, "tolist") else str(value)


def json_text(document: object) -> str:
    """Strict JSON that a terminal can show: null for NaN, and every control character escaped."""
    text = json.dumps(_plain(document), indent=2, ensure_ascii=False, allow_nan=False)
    return _UNPRINTABLE.sub(lambda found: f"\\u{ord(found[0]):04x}", text) + "\n"


def print_text(text: str, output: str | None = None) -> None:
    """Print text for people, whose control characters the caller has already made printable."""
    _deliver(text + "\n", output, for_people=True)


def _deliver(content: str | bytes, output: str | None, *, for_people: bool = False) -> None:
    to_file = output is not None and output != "-"
    if isinstance(content, str):
        encoding = sys.stdout.encoding if for_people and not to_file else "utf-8"
        content = content.encode(encoding or "utf-8", "backslashreplace")
    if to_file:
        from plackett.io.writers.frames import write_bytes

        write_bytes(content, str(output))
        return
    try:
        sys.stdout.flush()
        rest = memoryview(content)
        while rest:  # An unbuffered stream may take only a part.
            rest = rest[sys.stdout.buffer.write(rest) :]
        sys.stdout.buffer.flush()
    except OSError as error:
        # Python flushes again at exit, and would then report the same failure with a traceback.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        if not isinstance(error, BrokenPipeError):
            raise PlackettError(f"cannot write the result: {error.strerror or error}") from error
