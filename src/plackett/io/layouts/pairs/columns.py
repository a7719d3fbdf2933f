"""Which columns hold the two sides of a pair and its outcome."""

from dataclasses import dataclass

import numpy as np

from plackett.io.layouts.pairs.winners import says_tie
from plackett.io.options import Options, flag
from plackett.io.table import names
from plackett.io.table.container import Table
from plackett.io.table.places import bare_numbers
from plackett.support.errors import PlackettError
from plackett.support.text import quoted

_SCORE_WORDS = ("score", "goals", "points")
_WIN_WORDS = ("win", "wins", "won", "w", "nwins", "victories", "votes", "count")
_COUNTS = ("left_wins", "right_wins", "tied")
_RIVALS = (
    *(("winner", "left_score"), ("loser", "left"), ("loser", "left_score")),
    *((other, "left_wins") for other in ("winner", "loser", "left_score")),
)
_MOST_TRIED = 30
_TIE_FLAGS = (("tie", "draw", "istie", "isdraw", "winnertie"),)


@dataclass(frozen=True)
class Roles:
    sides: tuple[str, str]
    by_order: bool = False  # the sides are the winner and the loser
    winner: str | None = None
    scores: tuple[str, str] | None = None
    result: str | None = None  # beside a winner and a loser, it may say that they drew
    flags: tuple[str, ...] = ()  # true where the left won, the right won, and there was a tie
    counts: tuple[str | None, ...] = ()  # how often each of those three happened, where known

    @property
    def evidence(self) -> list[str]:
        return [
            *(self.scores or ()),
            *filter(None, [self.result]),
            *self.flags,
            *filter(None, self.counts),
        ]


def is_plain(table: Table) -> bool:
    both = names.matching(table, names.WINNER[:5]) and names.matching(table, names.LOSER)
    return bool(both or (usual_sides(table) and not names.matching(table, (("worst",),))))


def usual_sides(table: Table) -> list[tuple[str, str]]:
    keys = {names.key(table.header(name)) for name in table.names}
    found = (pair for pair in dict.fromkeys(names.SIDES) if keys.issuperset(pair))
    # With an `item3` or a `model_c`, a row is a larger set.
    return [
        (left, right) for left, right in found if not {right[:-1] + "3", right[:-1] + "c"} & keys
    ]


def roles_of(table: Table, options: Options) -> Roles:
    given = {
        name: _one(table, getattr(options, name), flag(name))
        for name in ("left", "right", "winner", "loser", "left_score", "right_score", *_COUNTS)
        if getattr(options, name) is not None
    }
    for one, other in (("left", "right"), ("left_score", "right_score")):
        if (one in given) != (other in given):
            raise PlackettError(f"{flag(one)} and {flag(other)} go together; give both")
    if "left_wins" not in given and not given.keys().isdisjoint(_COUNTS):
        raise PlackettError("--right-wins and --tied need --left-wins; give it too")
    for one, other in _RIVALS:
        if one in given and other in given:
            raise PlackettError(f"{flag(one)} and {flag(other)} are two ways to read; give one")
    usual = usual_sides(table)
    if "left" in given:
        sides = given["left"], given["right"]
    elif usual and "loser" not in given:
        sides = only_sides(table, usual)
    else:
        return _winner_and_loser(table, given)
    if "left_wins" in given:
        return Roles(sides, counts=tuple(map(given.get, _COUNTS)))
    if "winner" in given or "left_score" in given:
        scores = (given["left_score"], given["right_score"]) if "left_score" in given else None
        return Roles(sides, winner=given.get("winner"), scores=scores)
    keys = [names.key(table.header(side)) for side in sides]
    winner = names.recognised(table, names.WINNER[:5], "--winner", sides)
    scores = _of_each_side(table, keys, _SCORE_WORDS)
    if winner and not (scores and options.lower_is_better):
        return Roles(sides, winner=winner)
    if scores:
        return Roles(sides, scores=scores)
    flags = [names.matching(table, (("winner" + key,),)) for key in keys]
    if all(flags):
        return Roles(
            sides, flags=(flags[0][0], flags[1][0], *names.matching(table, _TIE_FLAGS)[:1])
        )
    if winner := names.recognised(table, names.WINNER, "--winner", sides):
        return Roles(sides, winner=winner)
    raise names.missing(table, "winners", _offer(table, sides, keys))


def _one(table: Table, wanted: object, option: str) -> str:
    name, *more = names.several(table, wanted, option)
    if more:
        raise PlackettError(
            f"{option} names several columns; for teams, give both --left and --right, or both "
            "--winner and --loser"
        )
    return name


def _offer(table: Table, sides: tuple[str, str], keys: list[str]) -> str:
    """The option that reads the columns left over."""
    if wins := _of_each_side(table, keys, _WIN_WORDS):
        roles = zip(_COUNTS, [*wins, *tie_counts(table)], strict=False)
        return "they count wins, so add " + names.offer(table, **{role: [n] for role, n in roles})
    free = table.plain_names([n for n in table.names if n not in sides][:_MOST_TRIED])
    numbers = {name: bare_numbers(table.coded(name).values) for name in free}
    shares = [
        name
        for name, found in numbers.items()
        if found is not None and not (np.abs(found - 0.5) > 0.5).any() and (found % 1 > 0).any()
    ]
    if shares:
        return (
            f"if {quoted(shares[0])} is the share or the chance with which {quoted(sides[0])} won, "
            f"add {names.offer(table, left_wins=shares[:1])}"
        )
    if sum(found is not None for found in numbers.values()) < 2:
        return "name it with --winner COL"
    return (
        "name it with --winner COL; or give --left-score COL --right-score COL for the score of "
        "one game, or --left-wins COL --right-wins COL for counts of games"
    )


def tie_counts(table: Table) -> list[str]:
    return names.matching(table, (("tie", "ties", "tied", "draw", "draws", "drawn", "nties"),))[:1]


def only_sides(table: Table, usual: list[tuple[str, str]]) -> tuple[str, str]:
    # `response_a` beside `model_a` is the model's answer; other rivals are a real doubt.
    usual = [pair for pair in usual if not pair[0].startswith("response")] or usual
    if len(usual) > 1:
        rivals = [names.matching(table, ((left,),))[0] for left, _ in usual]
        raise PlackettError(
            f"{table.source}: the first item could be {names.columns_listing(rivals, 'or')}; "
            "name the sides with --left and --right"
        )
    left = names.recognised(table, ((usual[0][0],),), "--left")
    right = names.recognised(table, ((usual[0][1],),), "--right")
    return str(left), str(right)


def _winner_and_loser(table: Table, given: dict[str, str]) -> Roles:
    winner = given.get("winner") or names.recognised(table, names.WINNER[:5], "--winner")
    loser = given.get("loser") or names.recognised(table, names.LOSER, "--loser")
    if winner is None or loser is None or "left_score" in given or "left_wins" in given:
        raise names.missing(
            table, "the two items", "name them with --left and --right, or --winner and --loser"
        )
    flags = names.matching(table, _TIE_FLAGS)[:1]
    scores = None if flags else _of_each_side(table, ["winner", "loser"], _SCORE_WORDS)
    results = table.plain_names(names.matching(table, (("result", "outcome"),), [winner, loser]))
    result = next((name for name in results if says_tie(table.coded(name).values).any()), None)
    return Roles((winner, loser), by_order=True, scores=scores, result=result, flags=tuple(flags))


def _of_each_side(table: Table, keys: list[str], words: tuple[str, ...]) -> tuple[str, str] | None:
    stems = [keys, [key.removesuffix("team") for key in keys], [key[-1:] for key in keys]]
    for one, other in stems:
        for word in words:
            found = [names.matching(table, ((stem + word, word + stem),)) for stem in (one, other)]
            if one != other and all(len(side) == 1 for side in found):
                return found[0][0], found[1][0]
    return None
