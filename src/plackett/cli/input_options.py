"""The options of `plackett.read`, for every command that reads rankings."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Any, TypeVar

import click

if TYPE_CHECKING:
    from plackett.rankings.container import Rankings

Command = TypeVar("Command", bound=Callable[..., Any])

_LAYOUTS = (
    *("long", "pairs", "ranks", "scores", "orderings", "best-worst", "choice", "matrix"),
    "preflib",
)


def _one_of(values: tuple[str, ...], text: str) -> dict[str, Any]:
    return {"type": click.Choice(values, case_sensitive=False), "help": text}


def _column(text: str, metavar: str = "COL") -> dict[str, Any]:
    return {"metavar": metavar, "help": text}


def _codes(_: click.Context, __: click.Parameter, given: tuple[str, ...]) -> dict[str, str] | None:
    codes: dict[str, str] = {}
    for code in given:
        value, equals, meaning = code.rpartition("=")
        meaning = meaning.strip().lower()
        if not equals:
            raise click.BadParameter(f"{code!r} has no meaning; expected one such as NC=below")
        if codes.setdefault(value, meaning) != meaning:
            raise click.BadParameter(f"{value!r} has two meanings; keep one")
    return codes or None


_OPTIONS: dict[str, dict[str, Any]] = {
    "layout": _one_of(_LAYOUTS, "What a row is. Recognised where it is plain."),
    "ranking": _column("long: the column, or columns with commas, that name a ranking.", "COLS"),
    "item": _column(
        "long: the column of items; or one for each seat. --transpose: their labels.", "COLS"
    ),
    "rank": _column("long: the column of places, 1 being best.", "COLS"),
    "score": _column("long: the column of scores, higher being better.", "COLS"),
    "team": _column("long: a ranking's rows that share a value are one team."),
    "lower_is_better": {"is_flag": True, "help": "Low scores win, as times and errors do."},
    "lower_is_better_in": _column("scores, with --transpose: the columns where they do.", "COLS"),
    "left": _column("pairs: the column of the first item, or those of a team's players.", "COLS"),
    "right": _column("pairs: the same for the second.", "COLS"),
    "winner": _column("pairs: the winning side or item, or a tie. choice: the pick."),
    "loser": _column("pairs: the column or columns of losers, with --winner for winners.", "COLS"),
    "left_score": _column("pairs: the first item's score."),
    "right_score": _column("pairs: the second item's score."),
    "left_wins": _column("pairs: how often the first item won; alone, its share of one game."),
    "right_wins": _column("pairs: how often the second item won."),
    "tied": _column("pairs: how often they tied."),
    "options": _column("choice: the items on offer, as a list or in several columns.", "COLS"),
    "columns": _column(
        "ranks, scores, orderings, best-worst: names, or positions from 1, as 10-15.", "COLS"
    ),
    "transpose": {"is_flag": True, "help": "scores, ranks: a row is an item, a column a ranking."},
    "best": _column("best-worst: the best items or their slots; a column for each trait.", "COLS"),
    "worst": _column("best-worst: the same for the worst.", "COLS"),
    "versus": _column("best-worst: the item that Better and Worse columns compare with.", "LABEL"),
    "weight": _column("A frequency for each ranking: 3 is three copies. Or none."),
    "survey_weight": _column("Sampling weights: whom a respondent stands for, on any scale."),
    "unlisted": _one_of(
        ("absent", "below"), "Whether an item that a ranking leaves out took no part, or lost."
    ),
    "non_finishers": _one_of(
        ("below", "absent"), "What a blank or a word in place of a result means."
    ),
    "duplicates": _one_of(
        ("error", "best"), "An item twice in one ranking: stop, or keep its best place."
    ),
    "codes": {
        "metavar": "VALUE=MEANING",
        "multiple": True,
        "callback": _codes,
        "help": "What a cell means; repeat it for each. A place or score: below, absent. An "
        "outcome: left, right, tie, absent. A ballot's item: skip, end, item. A pick: best, worst, "
        "absent, slot, item.",
    },
    "skip_bad_rows": {"is_flag": True, "help": "Leave out rankings that cannot be read, and warn."},
    "sheet": _column("The sheet of an xlsx file. By default the visible one with data.", "NAME"),
    "encoding": _column("The text's encoding, if not UTF-8, UTF-16 or Windows-1252.", "NAME"),
}


def input_options(command: Command) -> Command:
    """Give the command an argument for each option of `plackett.read`."""
    for name, settings in reversed(_OPTIONS.items()):
        flag = "--code" if name == "codes" else "--" + name.replace("_", "-")
        command = click.option(flag, name, **settings)(command)
    return command


def read_input(path: str, options: dict[str, Any]) -> "Rankings":
    """Read the file, taking the input options out of the command's `options`."""
    from plackett.api.read import read

    return read(path, **{name: options.pop(name) for name in _OPTIONS if name in options})
