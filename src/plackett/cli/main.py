"""The `plackett` command. Command modules import the numerical libraries only when they run."""

import logging
import sys
import warnings
from importlib import import_module
from typing import Any

import click

from plackett import __version__
from plackett.support.errors import PlackettError, PlackettWarning
from plackett.support.progress import log
from plackett.support.text import printable

# Each is a module of this package with a `command`.
COMMANDS = (
    "fit",
    "check",
    "compare",
    "sample",
    "segments",
    "reliability",
    "tree",
    "respondents",
    "track",
    "backtest",
    "predict",
    "simulate",
    "bounds",
    "design",
    "experiment",
    "cells",
)
_INTERRUPTED = 130  # as shells report it


class _BadInput(click.ClickException):
    exit_code = 2


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        return import_module(f"plackett.cli.{cmd_name}").command if cmd_name in COMMANDS else None

    def invoke(self, ctx: click.Context) -> Any:
        handler = logging.StreamHandler(sys.stderr)
        level = log.level
        log.addHandler(handler)
        log.setLevel(logging.INFO)
        try:
            with warnings.catch_warnings():
                warnings.simplefilter("ignore", PlackettWarning)  # They are printed as notes.
                return super().invoke(ctx)
        except PlackettError as error:
            raise _BadInput("\n".join(map(printable, str(error).split("\n")))) from error
        except MemoryError as error:
            raise _BadInput("this machine has too little memory for that input") from error
        except KeyboardInterrupt:
            click.echo("\nInterrupted.", err=True)
            ctx.exit(_INTERRUPTED)
        finally:
            log.removeHandler(handler)
            log.setLevel(level)


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(__version__, prog_name="plackett")
def main() -> None:
    """Scores with honest uncertainty from rankings, and what to compare next.

    \b
    Example:
      plackett fit races.csv
    """
