"""`pairs`: a row is one comparison. Arenas have millions, so this builds the arrays directly."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from plackett.io import names, places
from plackett.io.coding import as_text, coded, how_many
from plackett.io.labels import NO_ITEM, labels_of
from plackett.io.layouts.winners import LEFT_WINS, NO_RESULT, RIGHT_WINS, TIE, outcomes
from plackett.io.options import Options, flag
from plackett.io.reading import Reading
from plackett.io.table import Table
from plackett.io.values import to_flags
from plackett.io.weights import row_weights, weight_column
from plackett.rankings.arrays import ABSENT, BELOW, TIED, RankingArrays
from plackett.support.errors import PlackettError
from plackett.support.limits import MAX_ENTRIES, refuse_above
from plackett.support.notes import Note
from plackett.support.text import counted, quoted
from plackett.support.types import Bools, Ints

_SCORE_WORDS = ("score", "goals", "points")
_TIE_FLAGS = (("tie", "draw", "istie", "isdraw", "winnertie"),)


@dataclass(frozen=True)
class _Roles:
    sides: tuple[str, str]
    by_order: bool = False  # the sides are the winner and the loser
    winner: str | None = None
    scores: tuple[str, str] | None = None
    flags: tuple[str, ...] = ()  # true where the left won, the right won, and there was a tie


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


def read(table: Table, options: Options) -> Reading:
    refuse_above(MAX_ENTRIES, 2 * table.height, "entries", where=table.source)
    roles = _roles(table, options)
    used = [*roles.sides, *filter(None, [roles.winner]), *(roles.scores or ()), *roles.flags]
    if len(set(used)) < len(used):
        raise PlackettError("the sides, the winner and the scores must be different columns")
    weight = weight_column(table, options, used)
    columns = [table.coded(side) for side in roles.sides]
    labels = labels_of([c.values for c in columns], table.source, as_integers=not table.is_file)
    for side, column, codes in zip(roles.sides, columns, labels.codes, strict=True):
        if (codes == NO_ITEM).any():
            row = column.first_row(codes == NO_ITEM)
            raise table.fault(row, side, "name the item, or remove the row")
    pair = [c.spread(codes) for codes, c in zip(labels.codes, columns, strict=True)]
    results, how = _results(table, roles, options, labels.items, pair)
    notes = list(labels.notes)
    weights = np.ones(table.height) if weight is None else row_weights(table, weight)
    rows: Ints = np.arange(table.height, dtype=np.int32)
    dropped = _dropped(table, roles, options, pair, results, notes)
    if dropped is not None:
        rows = rows[~dropped]
        pair, results, weights = [side[rows] for side in pair], results[rows], weights[rows]
        if not len(rows):
            raise PlackettError(f"{table.source} holds no comparison of two items with a result")
    below = options.unlisted == "below" and len(labels.items) > 2
    if below:
        message = "Counted every other item as below both items of each pair, as --unlisted says."
        notes.append(Note("unlisted-below", message))
    arrays, slots = _arrays(len(labels.items), pair, results, weights, BELOW if below else ABSENT)
    return Reading(
        how,
        labels.items,
        arrays,
        notes,
        rows,
        False,
        used,
        None if roles.by_order else slots,
        weight,
    )


def _arrays(
    n_items: int, pair: list[Ints], results: Ints, weights: np.ndarray, unlisted: int
) -> tuple[RankingArrays, Ints]:
    count = len(results)
    swapped = results == RIGHT_WINS
    # Exclusive-or swaps without a branch, which random outcomes would mispredict.
    change = pair[0] ^ pair[1]
    change *= swapped
    entries = np.empty((count, 2), np.int32)
    np.bitwise_xor(pair[0], change, out=entries[:, 0])
    np.bitwise_xor(pair[1], change, out=entries[:, 1])
    # A row's two bytes are made as one little-endian word, since strided writes are slow.
    marks = np.multiply(results == TIE, TIED << 8, dtype="<u2").view(np.uint8)
    slots = (0x100 - np.multiply(swapped, 0xFF, dtype="<u2")).view(np.int8)
    offsets = np.arange(0, 2 * count + 1, 2)
    others = np.full(count, unlisted, np.uint8)
    return RankingArrays(n_items, offsets, entries.ravel(), marks, others, weights), slots


def _roles(table: Table, options: Options) -> _Roles:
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
        return _Roles(sides, winner=given.get("winner"), scores=scores)
    keys = [names.key(table.header(side)) for side in sides]
    winner = names.recognised(table, names.WINNER[:5], "--winner", sides)
    scores = _usual_scores(table, keys)
    if winner and not (scores and options.lower_is_better):
        return _Roles(sides, winner=winner)
    if scores:
        return _Roles(sides, scores=scores)
    flags = [names.matching(table, (("winner" + key,),)) for key in keys]
    if all(flags):
        return _Roles(
            sides, flags=(flags[0][0], flags[1][0], *names.matching(table, _TIE_FLAGS)[:1])
        )
    if winner := names.recognised(table, names.WINNER, "--winner", sides):
        return _Roles(sides, winner=winner)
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


def _winner_and_loser(table: Table, given: dict[str, str]) -> _Roles:
    winner = given.get("winner") or names.recognised(table, names.WINNER[:5], "--winner")
    loser = given.get("loser") or names.recognised(table, names.LOSER, "--loser")
    if winner is None or loser is None or "left_score" in given:
        raise names.missing(
            table, "the two items", "name them with --left and --right, or --winner and --loser"
        )
    flags = names.matching(table, _TIE_FLAGS)[:1]
    scores = None if flags else _usual_scores(table, ["winner", "loser"])
    return _Roles((winner, loser), by_order=True, scores=scores, flags=tuple(flags))


def _usual_scores(table: Table, keys: list[str]) -> tuple[str, str] | None:
    stems = [keys, [key.removesuffix("team") for key in keys], [key[-1:] for key in keys]]
    for one, other in stems:
        for word in _SCORE_WORDS:
            found = [names.matching(table, ((stem + word, word + stem),)) for stem in (one, other)]
            if one != other and all(len(side) == 1 for side in found):
                return found[0][0], found[1][0]
    return None


def _results(
    table: Table, roles: _Roles, options: Options, items: pl.Series, pair: list[Ints]
) -> tuple[Ints, str]:
    left, right = map(quoted, roles.sides)
    how = f"pairs, {left} {'over' if roles.by_order else 'against'} {right}"
    if options.lower_is_better and (roles.by_order or not roles.scores):
        raise PlackettError("--lower-is-better needs --left-score and --right-score; leave it out")
    if roles.winner:
        results = outcomes(table, roles.winner, roles.sides, items, pair)
        return results, f"{how}, winners from {quoted(roles.winner)}"
    flags = [to_flags(table.plain(name), name, table.locate) for name in roles.flags]
    evidence = names.columns_listing(roles.scores or roles.flags)
    if roles.by_order:
        tied = flags[0] if flags else np.zeros(table.height, bool)
        if roles.scores:
            tied = _by_scores(table, roles.scores, Options(non_finishers="absent")) == TIE
        return np.where(tied, TIE, LEFT_WINS), how + (evidence and f", ties from {evidence}")
    if roles.scores:
        direction = "lower" if options.lower_is_better else "higher"
        how = f"{how}, scores from {evidence} ({direction} is better)"
        return _by_scores(table, roles.scores, options), how
    unclear = np.sum(flags, axis=0) != 1
    if unclear.any():
        where = table.locate(int(unclear.argmax()))
        raise PlackettError(f"{where}: expected exactly one of {evidence} to be 1; mend the row")
    return np.argmax(flags, axis=0), f"{how}, winners from {evidence}"


def _by_scores(table: Table, scores: tuple[str, str], options: Options) -> Ints:
    def fault(index: int, advice: str) -> PlackettError:
        return table.fault(index % table.height, scores[index // table.height], advice)

    both = [table.plain(name).alias("") for name in scores]
    column = coded(pl.concat(both if both[0].dtype == both[1].dtype else map(as_text, both)))
    lower = options.lower_is_better
    parsed = places.of_scores(column, fault, lower_is_better=lower, semicolons=table.semicolons)
    left, right = parsed.numbers[column.codes].reshape(2, -1)
    results = np.select(
        [left < right, left > right, left == right], [LEFT_WINS, RIGHT_WINS, TIE], NO_RESULT
    )
    if options.non_finishers == "below":
        results[np.isnan(right) & ~np.isnan(left)] = LEFT_WINS
        results[np.isnan(left) & ~np.isnan(right)] = RIGHT_WINS
    elif options.non_finishers is None and np.isnan(parsed.numbers).any():
        index = column.first_row(np.isnan(parsed.numbers))
        raise fault(
            index,
            "add --non-finishers absent to leave such rows out, or --non-finishers below if a side "
            "with no score lost",
        )
    return results


def _dropped(
    table: Table,
    roles: _Roles,
    options: Options,
    pair: list[Ints],
    results: Ints,
    notes: list[Note],
) -> Bools | None:
    dropped = None
    if results.max() == NO_RESULT:
        dropped = results == NO_RESULT
        if roles.winner and options.non_finishers != "absent":
            advice = "fill it in, or leave rows with no result out with --non-finishers absent"
            raise table.fault(int(dropped.argmax()), roles.winner, advice)
        rows = counted(how_many(dropped), "row")
        notes.append(Note("no-result", f"Left out {rows} with no result."))
    same = pair[0] == pair[1]
    if same.any():
        if options.duplicates != "best":
            advice = (
                "it is on both sides; mend the row, or leave such rows out with --duplicates best"
            )
            raise table.fault(int(same.argmax()), roles.sides[1], advice)
        rows = counted(how_many(same), "row")
        notes.append(Note("duplicates", f"Left out {rows} in which an item meets itself."))
        dropped = same if dropped is None else dropped | same
    return dropped
