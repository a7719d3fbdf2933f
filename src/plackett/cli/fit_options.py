"""The options of `plackett.fit`, for the command line."""

from collections.abc import Callable
from typing import Any, TypeVar

import click

Command = TypeVar("Command", bound=Callable[..., Any])

# Those of the registry, which --help does not import since it needs the numerical libraries.
MODEL_NAMES = ("luce", "geometric", "geometric-reverse", "davidson")


def _one_of(values: str, text: str) -> dict[str, Any]:
    choices = values.split()
    kind = click.Choice(choices, case_sensitive=False)
    return {"type": kind, "default": choices[0], "show_default": True, "help": text}


_OPTIONS: dict[str, dict[str, Any]] = {
    "model": _one_of(
        " ".join(["auto", *MODEL_NAMES]),
        "auto is luce without ties, davidson for pairs with ties, and else geometric.",
    ),
    "ties": _one_of(
        "model half drop unordered",
        "For luce: a pair's tie as half a win each, or dropped; or any tie as an unknown order.",
    ),
    "method": _one_of(
        "ml mm em full-breaking independent-breaking spectral",
        "ml, mm and em find the same maximum.",
    ),
    "prior": {
        "default": "auto",
        "show_default": True,
        "help": "auto, none, links, learn, normal:SD, gamma:A,B or beta:A,B. auto is none if a "
        "maximum exists, and else links; with teams or effects it is learn.",
    },
    "bound": {"type": float, "metavar": "B", "help": "Keep every centred score within ±B."},
    "by_component": {"is_flag": True, "help": "Fit each strongly connected component alone."},
    "errors": _one_of("auto model robust bootstrap none", "Where standard errors come from."),
    "cluster": {"metavar": "COL[,COL]", "help": "Rankings that share a value here are dependent."},
    "replicates": {"type": int, "metavar": "N", "help": "For the bootstrap; 1,000 by default."},
    "scale": _one_of("log elo", "Log-odds, or Elo points around 1000."),
    "features": {"metavar": "FILE", "help": "A row for each item; scores are linear in the rest."},
    "residual": {
        "type": float,
        "metavar": "SD",
        "help": "With --features, add a shrunk residual to each score.",
    },
    "covariates": {"metavar": "COLS", "help": "Columns, with commas, to hold equal."},
    "order_effect": {"is_flag": True, "help": "Fit the advantage of the first slot or home side."},
    "neutral": {"metavar": "COL", "help": "True where the order effect does not apply."},
    "effects": {
        "metavar": "A,B:C",
        "help": "Each value of A, and each pair of B and C, adds a score; so does item:B.",
    },
    "team_score": _one_of("sum mean", "How its players' scores make a team's."),
    "max_iterations": {"type": int, "metavar": "N", "help": "Give up after this many."},
    "seed": {"type": int, "default": 0, "help": "For the bootstrap and independent breaking."},
    "threads": {"type": int, "metavar": "N", "help": "By default, one for each core."},
}


def fit_options(*names: str) -> Callable[[Command], Command]:
    """Give a command these options of `plackett.fit`; by default, all of them."""

    def decorate(command: Command) -> Command:
        for name in reversed(names or tuple(_OPTIONS)):
            command = click.option("--" + name.replace("_", "-"), name, **_OPTIONS[name])(command)
        return command

    return decorate
