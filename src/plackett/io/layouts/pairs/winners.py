"""A column of winners to outcomes. It may hold sides, the items' own names, or words for a tie."""

import numpy as np
import polars as pl

from plackett.io.table import names
from plackett.io.table.coding import Coded, as_text, folded, mask
from plackett.io.table.container import Table
from plackett.io.table.places import is_missing
from plackett.support.errors import PlackettError
from plackett.support.text import shortened
from plackett.support.types import Bools, Ints

LEFT_WINS, RIGHT_WINS, TIE, NO_RESULT, _UNKNOWN = range(5)

_TIES = (
    "tie",
    "tied",
    "draw",
    "drawn",
    "tiebothbad",
    "bothbad",
    "tiebothgood",
    "bothgood",
    "equal",
)
_SCORELINE = r"^(\d+(?:\.\d+)?) ?[-–:] ?(\d+(?:\.\d+)?)$"
_RIGHT_NAMES = {right for _, right in names.SIDES}


def says_tie(values: pl.Series) -> Bools:
    text = folded(values)
    words = text.str.replace_all(r"[\W_]+", "")
    return mask(words.is_in([*_TIES, "d"])) | (_as_scorelines(text) == TIE)


def _as_scorelines(text: pl.Series) -> Ints:
    """`2-1`, or in chess `1/2-1/2`."""
    parts = text.str.replace_all("1[/⁄]2", "0.5").str.extract_groups(_SCORELINE).struct.unnest()
    left, right = (part.cast(pl.Float64, strict=False).to_numpy() for part in parts)
    tests = [left > right, left < right, left == right]
    return np.select(tests, [LEFT_WINS, RIGHT_WINS, TIE], _UNKNOWN).astype(np.int8)


def outcomes(
    table: Table, winner: str, sides: tuple[str, str], items: pl.Series, pair: list[Ints]
) -> Ints:
    column = table.coded(winner)
    words, named = _as_words(table, column, sides), _as_items(column, items)
    if (named < 0).all():
        unknown = words == _UNKNOWN
        if unknown.any():
            raise _unknown(table, column.first_row(unknown), winner, sides)
        return column.spread(words)

    item, by_word = named[column.codes], words[column.codes]
    by_name = np.select([item == pair[0], item == pair[1]], [LEFT_WINS, RIGHT_WINS], _UNKNOWN)
    is_named = by_name != _UNKNOWN
    if (by_word != _UNKNOWN).all():
        # Some words are both a side and an item. A row without that item shows which is meant.
        if ((item >= 0) & ~is_named & (by_word < TIE)).any():
            return by_word
        clashes = is_named & (by_name != by_word)
        lettered = names.key(table.header(sides[0])).endswith(("a", "1"))
        if clashes.any() and (lettered or table.is_shard or (by_word[clashes] == TIE).any()):
            raise table.fault(
                int(clashes.argmax()),
                winner,
                "that is both an item's name and a word for a side or a tie; write the winners as "
                "left and right",
            )
    by_word[(item >= 0) & (by_word < TIE)] = _UNKNOWN
    result = np.where(is_named, by_name, by_word).astype(np.int8)
    if (result == _UNKNOWN).any():
        raise _unknown(table, int((result == _UNKNOWN).argmax()), winner, sides)
    return result


def _as_words(table: Table, column: Coded, sides: tuple[str, str]) -> Ints:
    left, right = (names.key(table.header(side)) for side in sides)
    # `--left model_b --right model_a` swaps the slots, and not what the words mean.
    swapped = left in _RIGHT_NAMES
    first, second = (RIGHT_WINS, LEFT_WINS) if swapped else (LEFT_WINS, RIGHT_WINS)
    known = dict.fromkeys(_TIES, TIE) | {"left": first, "right": second}
    known |= {"home": first, "away": second, "modela": first, "modelb": second}
    if (right if swapped else left).startswith("home"):
        known |= {"h": first, "d": TIE, "a": second, "homewin": first, "awaywin": second}
    else:
        known |= {"a": first, "b": second}
    text = folded(column.values)
    # 0 and 1 could be sides or say whether the left won, so only 1 and 2 under such headers count.
    if sorted([left[-1:], right[-1:]]) == ["1", "2"] and (text == "2").any():
        known |= {left[-1]: LEFT_WINS, right[-1]: RIGHT_WINS}
    if "home" in left + right and (text == "x").any():  # The football pools' 1, X and 2.
        known |= {"1": first, "x": TIE, "2": second}
    if right.startswith("opp"):
        known |= dict.fromkeys(("w", "win", "won"), LEFT_WINS) | {"d": TIE, "t": TIE}
        known |= dict.fromkeys(("l", "loss", "lost"), RIGHT_WINS)
    known |= {left: LEFT_WINS, right: RIGHT_WINS}
    known.pop("", None)
    keys = text.str.replace_all(r"^(-?[0-9.]+)$|[\W_]+", "${1}")
    words = keys.replace_strict(known, default=_UNKNOWN, return_dtype=pl.Int8).to_numpy().copy()
    if not swapped:
        scorelines = _as_scorelines(text)
        # Some sources put the winner's score first, whichever side that was; chess never does.
        if (scorelines == RIGHT_WINS).any() or not text.str.contains(r"^([2-9]|\d\d)").any():
            words = np.minimum(words, scorelines)
    words[is_missing(column.values)] = NO_RESULT
    return words


def _as_items(column: Coded, items: pl.Series) -> Ints:
    """The item that each value names, exactly or else in another letter case; or -1."""
    found = np.full(len(column.values), -1, np.int32)
    for form in (folded, as_text):
        labels = form(items)
        single = labels.is_unique()
        codes = form(column.values).replace_strict(
            labels.filter(single), single.arg_true(), default=-1, return_dtype=pl.Int32
        )
        found = np.where(codes.to_numpy() >= 0, codes.to_numpy(), found)
    return found


def _unknown(table: Table, row: int, winner: str, sides: tuple[str, str]) -> PlackettError:
    left, right = map(shortened, sides)
    advice = f"expected {left}, {right}, tie or the name of one of the two items"
    if folded(table.column(winner).slice(row, 1))[0] in ("0", "1", "true", "false"):
        advice += "; it could mean either side, so write those words instead"
    return table.fault(row, winner, advice)
