"""A column of winners to outcomes. It may hold sides, the items' own names, or words for a tie."""

import numpy as np
import polars as pl

from plackett.io.table import names
from plackett.io.table.codes import (
    MOST_LISTED,
    code_option,
    code_options,
    counted_values,
    with_counts,
)
from plackett.io.table.coding import Coded, folded, mask
from plackett.io.table.container import Table
from plackett.io.table.labels import NO_ITEM, items_named
from plackett.io.table.places import is_missing
from plackett.support.errors import PlackettError
from plackett.support.text import shortened
from plackett.support.types import Bools, Ints

LEFT_WINS, RIGHT_WINS, TIE, NO_RESULT, _UNKNOWN = range(5)
OUTCOMES = ("left", "right", "tie", "absent")  # what --code calls the first four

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
_NO_RESULT = (
    r"^(\*|\?+|n/?r|tb[acd]|p-p|a-a|void|no (result|contest|decision)|not played|unplayed|"
    r"unfinished|abandoned|aborted|postponed|cancell?ed|suspended|skip(ped)?)$"
)
_POINTS = {"1": "left", "1.0": "left", "true": "left", "0.5": "tie", "½": "tie", "1/2": "tie"}
_POINTS |= dict.fromkeys(("0", "0.0", "false"), "right")
_EXPECTED = "expected {}, {}, tie or the name of one of the two items"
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
    table.codebook.allow("a column of winners", *OUTCOMES)
    column = table.coded(winner)
    words, named = _as_words(table, column, sides), items_named(column.values, items)
    for outcome, meaning in enumerate(OUTCOMES):
        said = table.codebook.says(column.values, meaning)
        words[said], named[said] = outcome, NO_ITEM
    if (named < 0).all():
        if (words == _UNKNOWN).any():
            raise _unknown(table, winner, sides, words == _UNKNOWN, words)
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
    if (unknown := (words == _UNKNOWN) & (named < 0)).any():
        raise _unknown(table, winner, sides, unknown, result)
    if (result == _UNKNOWN).any():
        raise table.fault(result == _UNKNOWN, winner, _EXPECTED.format(*map(shortened, sides)))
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
    words[is_missing(column.values) | mask(text.str.contains(_NO_RESULT))] = NO_RESULT
    return words


def _unknown(
    table: Table, winner: str, sides: tuple[str, str], unknown: Bools, others: Ints
) -> PlackettError:
    """`unknown` is for each value, and `others` are the outcomes that were understood."""
    column, (left, right) = table.coded(winner), map(shortened, sides)
    values = counted_values(column, unknown)
    advice = f"{_EXPECTED.format(left, right)}. Not understood: {with_counts(values)}. "
    points = {value: _POINTS.get(value.lower().replace(",", ".")) for value in values}
    if all(points.values()) and len(points) > 1:
        options = " ".join(code_option(value, str(points[value])) for value in sorted(points)[::-1])
        advice += (
            f"That could mean either side: add {options} if it says whether {left} won, and "
            "exchange left and right if it is the other way"
        )
    elif len(values) == 1 and set(np.unique(others)) - {NO_RESULT, _UNKNOWN} == {
        LEFT_WINS,
        RIGHT_WINS,
    }:
        advice += (
            f"Add {code_options(values, 'tie')} if it is a tie; the other meanings are left, right "
            "and absent, for no result"
        )
    elif len(values) > MOST_LISTED:
        advice += "Check that --winner names the right column"
    else:
        advice += (
            f"Say what each means with {code_options(values, 'MEANING')}, where MEANING is left "
            f"(for {left}), right, tie, or absent for no result"
        )
    return table.fault(column.spread(unknown), winner, advice)
