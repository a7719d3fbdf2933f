"""`pairs`: a row is one comparison. Arenas have millions, so this builds the arrays directly."""

import numpy as np
import polars as pl

from plackett.io.assembly.reading import Reading
from plackett.io.assembly.weights import row_weights, weight_column
from plackett.io.layouts.pairs import columns as pair_columns
from plackett.io.layouts.pairs.columns import Roles, roles_of
from plackett.io.layouts.pairs.winners import (
    LEFT_WINS,
    NO_RESULT,
    RIGHT_WINS,
    TIE,
    outcomes,
    says_tie,
)
from plackett.io.options import Options
from plackett.io.table import names, places
from plackett.io.table.coding import as_text, coded, how_many
from plackett.io.table.container import Table
from plackett.io.table.labels import NO_ITEM, labels_of
from plackett.io.table.values import to_flags
from plackett.rankings.arrays import ABSENT, BELOW, TIED, RankingArrays
from plackett.support.errors import NoRankingsError, PlackettError
from plackett.support.limits import MAX_ENTRIES, refuse_above
from plackett.support.notes import Note
from plackett.support.text import counted, quoted
from plackett.support.threads import in_threads
from plackett.support.types import Bools, Ints

is_plain = pair_columns.is_plain


def read(table: Table, options: Options) -> Reading:
    refuse_above(MAX_ENTRIES, 2 * table.height, "entries", where=table.source)
    roles = roles_of(table, options)
    used = [*roles.sides, *filter(None, [roles.winner]), *roles.evidence]
    if len(set(used)) < len(used):
        raise PlackettError("the sides, the winner and the scores must be different columns")
    weight = weight_column(table, options, used)
    columns = in_threads(table.coded, [*roles.sides, *filter(None, [roles.winner])])[:2]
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
            raise NoRankingsError(f"{table.source} holds no comparison of two items with a result")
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
        sides=roles.sides,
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


def _results(
    table: Table, roles: Roles, options: Options, items: pl.Series, pair: list[Ints]
) -> tuple[Ints, str]:
    left, right = map(quoted, roles.sides)
    how = f"pairs, {left} {'over' if roles.by_order else 'against'} {right}"
    if options.lower_is_better and (roles.by_order or not roles.scores):
        raise PlackettError("--lower-is-better needs --left-score and --right-score; leave it out")
    if roles.winner:
        results = outcomes(table, roles.winner, roles.sides, items, pair)
        return results, f"{how}, winners from {quoted(roles.winner)}"
    flags = [to_flags(table.plain(name), name, table.locate) for name in roles.flags]
    evidence = names.columns_listing(roles.evidence)
    if roles.by_order:
        tied = flags[0] if flags else np.zeros(table.height, bool)
        if roles.scores:
            tied = _by_scores(table, roles.scores, Options(non_finishers="absent")) == TIE
        if roles.result:
            column = table.coded(roles.result)
            tied = tied | column.spread(says_tie(column.values))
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
    roles: Roles,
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
