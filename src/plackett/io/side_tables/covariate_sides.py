"""In pairs, which column holds a covariate for which side."""

import re
from collections.abc import Iterator

from plackett.io.table.names import key
from plackett.rankings.columns import Columns
from plackett.support.errors import PlackettError
from plackett.support.text import listing, quoted

Pair = tuple[str, str]

_BY_SLOT = (("a", "b"), ("left", "right"), ("home", "away"), ("1", "2"), ("white", "black"))
_BY_RESULT = (("winner", "loser"), ("w", "l"))


def side_columns(
    columns: Columns, name: str, *, by_slot: bool, option: str = "--covariates"
) -> Pair | None:
    """The columns for the first side and for the second; None if the name is one column's."""
    if (sides := columns.sides) is None:
        return None
    by_key = {key(column): column for column in columns.names}
    marks = list(_marks(sides, by_slot=by_slot))
    halves: dict[tuple[str | None, str | None], bool] = {}
    for one, other, is_sure in marks:
        for form in ("{name}{mark}", "{mark}{name}"):
            first, second = (form.format(name=key(name), mark=mark) for mark in (one, other))
            halves.setdefault((by_key.get(first), by_key.get(second)), is_sure)
    whole = [(first, second) for first, second in halves if first and second]
    if len(whole) > 1:
        rivals = [f"{quoted(one)} with {quoted(other)}" for one, other in whole]
        raise PlackettError(
            f"{option}: {quoted(name)} could be {listing(rivals, joiner='or')}; rename all but "
            "one pair"
        )
    wanted = listing([quoted(f"{name}_{mark}") for mark in marks[0][:2]])
    if whole and not halves[whole[0]]:
        raise PlackettError(
            f"{option}: with the sides in the order {listing(list(map(quoted, sides)))}, "
            f"{quoted(whole[0][0])} could belong to either; call the two columns {wanted}"
        )
    if whole or columns.find(name) is not None:
        return whole[0] if whole else None
    lone = [quoted(column) for pair in halves for column in pair if column]
    if option == "--effects" and not lone:
        raise PlackettError(
            f"{option}: there is no column {quoted(name)}, nor one for each side such as {wanted}; "
            f"the columns are {listing(columns.names, most=20)}"
        )
    raise PlackettError(
        f"{option}: in pairs, {quoted(name)} needs a column for each side, such as {wanted}; "
        f"found only {listing(lone) or listing(columns.names, most=20)}"
    )


def _words(name: str) -> list[str]:
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name)
    return [key(word) for word in re.findall(r"[^\W\d_]+|\d+", spaced)]


def _marks(sides: Pair, *, by_slot: bool) -> Iterator[tuple[str, str, bool]]:
    """What may mark a column as the first side's and as the second's, and whether that is sure."""
    words = _words(sides[0]), _words(sides[1])
    first, second = ([w for w in one if w not in two] for one, two in (words, words[::-1]))
    if first and second:
        yield "".join(first), "".join(second), True
    yield key(sides[0]), key(sides[1]), True
    usual = _BY_SLOT if by_slot else _BY_RESULT
    kept = [(one, other) for one, other in usual if one in first or other in second]
    # `--left model_b --right model_a` must not part `length_a` from `model_a`. It leaves open
    # whether `length_1` follows the option or the file.
    swapped = [(one, other) for one, other in usual if other in first or one in second]
    for marks in usual:
        if marks in swapped:
            yield marks[1], marks[0], marks not in kept
        else:
            yield marks[0], marks[1], marks in kept or not swapped
