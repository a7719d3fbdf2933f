"""Which columns hold the two sides of a pair and its outcome."""

from dataclasses import dataclass

from plackett.io.layouts.pairs.winners import says_tie
from plackett.io.options import Options, flag
from plackett.io.table import names
from plackett.io.table.container import Table
from plackett.support.errors import PlackettError

_SCORE_WORDS = ("score", "goals", "points")
_TIE_FLAGS = (("tie", "draw", "istie", "isdraw", "winnertie"),)


@dataclass(frozen=True)
class Roles:
    sides: tuple[str, str]
    by_order: bool = False  # the sides are the winner and the loser
    winner: str | None = None
    scores: tuple[str, str] | None = None
    result: str | None = None  # beside a winner and a loser, it may say that they drew
    flags: tuple[str, ...] = ()  # true where the left won, the right won, and there was a tie

    @property
    def evidence(self) -> list[str]:
        return [*(self.scores or ()), *filter(None, [self.result]), *self.flags]


def is_plain(table: Table) -> bool:
    both = names.matching(table, names.WINNER[:5]) and names.matching(table, names.LOSER)
    return bool(both or (_usual_sides(table) and not names.matching(table, (("worst",),))))


def _usual_sides(table: Table) -> list[tuple[str, str]]:
    keys = {names.key(table.header(name)) for name in table.names}
    found = (pair for pair in dict.fromkeys(names.SIDES) if keys.issuperset(pair))
    # With an `item3` or a `model_c`, a row is a larger set.
    return [
        (left, right) for left, right in found if not {right[:-1] + "3", right[:-1] + "c"} & keys
    ]


def roles_of(table: Table, options: Options) -> Roles:
    given = {
        name: names.named(table, getattr(options, name), flag(name))
        for name in ("left", "right", "winner", "loser", "left_score", "right_score")
        if getattr(options, name) is not None
    }
    for one, other in (("left", "right"), ("left_score", "right_score")):
        if (one in given) != (other in given):
            raise PlackettError(f"{flag(one)} and {flag(other)} go together; give both")
    for one, other in (("winner", "left_score"), ("loser", "left"), ("loser", "left_score")):
        if one in given and other in given:
            raise PlackettError(f"{flag(one)} and {flag(other)} are two ways to read; give one")
    usual = _usual_sides(table)
    if "left" in given:
        sides = given["left"], given["right"]
    elif usual and "loser" not in given:
        sides = _only_sides(table, usual)
    else:
        return _winner_and_loser(table, given)
    if "winner" in given or "left_score" in given:
        scores = (given["left_score"], given["right_score"]) if "left_score" in given else None
        return Roles(sides, winner=given.get("winner"), scores=scores)
    keys = [names.key(table.header(side)) for side in sides]
    winner = names.recognised(table, names.WINNER[:5], "--winner", sides)
    scores = _usual_scores(table, keys)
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
    raise names.missing(
        table, "winners", "name it with --winner, or give --left-score and --right-score"
    )


def _only_sides(table: Table, usual: list[tuple[str, str]]) -> tuple[str, str]:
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
    if winner is None or loser is None or "left_score" in given:
        raise names.missing(
            table, "the two items", "name them with --left and --right, or --winner and --loser"
        )
    flags = names.matching(table, _TIE_FLAGS)[:1]
    scores = None if flags else _usual_scores(table, ["winner", "loser"])
    results = table.plain_names(names.matching(table, (("result", "outcome"),), [winner, loser]))
    result = next((name for name in results if says_tie(table.coded(name).values).any()), None)
    return Roles((winner, loser), by_order=True, scores=scores, result=result, flags=tuple(flags))


def _usual_scores(table: Table, keys: list[str]) -> tuple[str, str] | None:
    stems = [keys, [key.removesuffix("team") for key in keys], [key[-1:] for key in keys]]
    for one, other in stems:
        for word in _SCORE_WORDS:
            found = [names.matching(table, ((stem + word, word + stem),)) for stem in (one, other)]
            if one != other and all(len(side) == 1 for side in found):
                return found[0][0], found[1][0]
    return None
