"""The options of `plackett.read`, for every command that reads rankings."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Any, TypeVar

import click

if TYPE_CHECKING:
    from plackett.rankings.container import Rankings

Command = TypeVar("Command", bound=Callable[..., Any])

_LAYOUTS = ("long", "pairs", "ranks", "scores", "orderings", "best-worst", "preflib")


def _one_of(values: tuple[str, ...], text: str) -> dict[str, Any]:
    return {"type": click.Choice(values, case_sensitive=False), "help": text}


def _column(text: str, metavar: str = "COL") -> dict[str, Any]:
    return {"metavar": metavar, "help": text}


_OPTIONS: dict[str, dict[str, Any]] = {
    "layout": _one_of(_LAYOUTS, "What a row is. Recognised where it is plain."),
    "ranking": _column("long: the column, or columns with commas, that name a ranking.", "COLS"),
    "item": _column("long: the column of items."),
    "rank": _column("long: the column of places, 1 being best."),
    "score": _column("long: the column of scores, higher being better."),
    "lower_is_better": {"is_flag": True, "help": "Low scores win, as times and errors do."},
    "left": _column("pairs: the column of the first item."),
    "right": _column("pairs: the column of the second item."),
    "winner": _column("pairs: the column that names the winning side or item, or a tie."),
    "loser": _column("pairs: the column of losers, where --winner is that of winners."),
    "left_score": _column("pairs: the first item's score."),
    "right_score": _column("pairs: the second item's score."),
    "columns": _column(
        "ranks, scores, orderings, best-worst: names, or positions from 1, as 10-15.", "COLS"
    ),
    "transpose": {"is_flag": True, "help": "scores, ranks: a row is an item, a column a ranking."},
    "best": _column("best-worst: the column of best items, or of their slots."),
    "worst": _column("best-worst: the column of worst items, or of their slots."),
    "versus": _column("best-worst: the item that Better and Worse columns compare with.", "LABEL"),
    "weight": _column("A frequency for each ranking: 3 is three copies. Or none."),
    "survey_weight": _column("Sampling weights: whom a respondent stands for, on any scale."),
    "unlisted": _one_of(
        ("absent", "below"), "Whether an item that a ranking leaves out took no part, or lost."
    ),
    "non_finishers": _one_of(("below", "absent"), "What a row with no place means."),
    "duplicates": _one_of(
        ("error", "best"), "An item twice in one ranking: stop, or keep its best place."
    ),
    "sheet": _column("The sheet of an xlsx file. By default the visible one with data.", "NAME"),
    "encoding": _column("The text's encoding, if not UTF-8, UTF-16 or Windows-1252.", "NAME"),
}


def input_options(command: Command) -> Command:
    """Give the command an argument for each option of `plackett.read`."""
    for name, settings in reversed(_OPTIONS.items()):
        command = click.option("--" + name.replace("_", "-"), name, **settings)(command)
    return command


def read_input(path: str, options: dict[str, Any]) -> "Rankings":
    """Read the file, taking the input options out of the command's `options`."""
    from plackett.api.read import read

    return read(path, **{name: options.pop(name) for name in _OPTIONS if name in options})
