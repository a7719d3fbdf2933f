"""`pairs`: a row is one comparison. Arenas have millions, so this builds the arrays directly."""

import re
from dataclasses import replace

import numpy as np
import polars as pl

from plackett.io.assembly.reading import Reading
from plackett.io.assembly.weights import row_weights, weight_column
from plackett.io.layouts import directions
from plackett.io.layouts.pairs import columns as pair_columns
from plackett.io.layouts.pairs import counts, teams
from plackett.io.layouts.pairs.columns import Roles, roles_of
from plackett.io.layouts.pairs.winners import (
    LEFT_WINS,
    NO_RESULT,
    OUTCOMES,
    RIGHT_WINS,
    TIE,
    outcomes,
    says_tie,
)
from plackett.io.layouts.wide import blocks
from plackett.io.options import Options
from plackett.io.table import names, places
from plackett.io.table.codes import Codebook, code_options, counted_values, with_counts
from plackett.io.table.coding import how_many
from plackett.io.table.container import Table, bad_rows
from plackett.io.table.labels import NO_ITEM, labels_of
from plackett.io.table.values import MISSING_WORDS, to_flags
from plackett.rankings.arrays import ABSENT, BELOW, TIED, RankingArrays
from plackett.support.errors import NoRankingsError, PlackettError
from plackett.support.limits import MAX_ENTRIES, refuse_above
from plackett.support.notes import Count, Note, counting_note
from plackett.support.text import quoted
from plackett.support.threads import in_threads
from plackett.support.types import Bools, Ints

_WINS = re.compile(r"(?i)(?<![a-z])(wins?|won|victories)(?![a-z])")


def is_plain(table: Table) -> bool:
    return pair_columns.is_plain(table) or teams.usual_in(table) is not None


def line_ups(table: Table, options: Options) -> teams.LineUps | None:
    if (options.left, options.right, options.loser) != (None, None, None):
        return teams.named_in(table, options)
    found = None if pair_columns.is_plain(table) else teams.usual_in(table)
    return None if found and "winner" in found.roles and options.winner is not None else found


def read(table: Table, options: Options) -> Reading:
    found = line_ups(table, options)
    if found is not None:
        return teams.read(table, options, found, _read)
    reading = _read(table, options)
    return replace(reading, notes=[*reading.notes, *teams.doubts(table, reading)])


def _read(table: Table, options: Options) -> Reading:
    refuse_above(MAX_ENTRIES, 2 * table.height, "entries", where=table.source)
    roles = roles_of(table, options)
    used = [*roles.sides, *filter(None, [roles.winner]), *roles.evidence]
    if len(set(used)) < len(used):
        raise PlackettError("the sides, the winner and the scores must be different columns")
    # Beside the counts of both sides, a column `count` is their total.
    is_counted = options.right_wins is not None and options.weight is None
    weight = None if is_counted else weight_column(table, options, used)
    columns = in_threads(table.coded, [*roles.sides, *filter(None, [roles.winner])])[:2]
    labels = labels_of([c.values for c in columns], table.source, as_integers=not table.is_file)
    for side, column, codes in zip(roles.sides, columns, labels.codes, strict=True):
        if (codes == NO_ITEM).any():
            raise table.fault(
                column.spread(codes == NO_ITEM), side, "name the item, or remove the row"
            )
    pair = [c.spread(codes) for codes, c in zip(labels.codes, columns, strict=True)]
    notes = list(labels.notes)
    if options.lower_is_better and (roles.by_order or not roles.scores):
        raise PlackettError("--lower-is-better needs --left-score and --right-score; leave it out")
    weights = np.ones(table.height) if weight is None else row_weights(table, weight)
    left, right = map(quoted, roles.sides)
    how = f"pairs, {left} {'over' if roles.by_order else 'against'} {right}"
    rows: Ints = np.arange(table.height, dtype=np.int32)
    results: Ints
    if roles.counts:
        games = counts.games(table, roles, options, notes)
        played = games.sum(axis=1)
        dropped = _dropped(
            table, roles, options, np.isnan(played), (pair[0] == pair[1]) & (played > 0), notes
        )
        kept = (played > 0) & (True if dropped is None else ~dropped)
        notes += counts.mirrored([side[kept] for side in pair], games[kept])
        rows, results = np.nonzero((games > 0) & kept[:, None])
        pair, weights = [side[rows] for side in pair], weights[rows] * games[rows, results]
        how += f", games from {names.columns_listing(roles.evidence)}"
    else:
        results, source = _results(table, roles, options, labels.items, pair, notes)
        dropped = _dropped(table, roles, options, results == NO_RESULT, pair[0] == pair[1], notes)
        how += source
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
        roles={} if roles.by_order else {"left": roles.sides[:1], "right": roles.sides[1:]},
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
    table: Table,
    roles: Roles,
    options: Options,
    items: pl.Series,
    pair: list[Ints],
    notes: list[Note],
) -> tuple[Ints, str]:
    """Each row's outcome, and in words where it came from."""
    if roles.winner:
        results = outcomes(table, roles.winner, roles.sides, items, pair)
        notes += _outcome_notes(table, roles.winner, results, options)
        return results, f", winners from {quoted(roles.winner)}"
    evidence = names.columns_listing(roles.evidence)
    if roles.scores and not roles.by_order:
        direction = "lower" if options.lower_is_better else "higher"
        results = _by_scores(table, roles.scores, options.lower_is_better, notes)
        return results, f", scores from {evidence} ({direction} is better)"
    table.codebook.allow("these pairs, which have no column of outcomes or scores")
    flags = [to_flags(table.plain(name), name, table.locate) for name in roles.flags]
    if roles.by_order:
        tied = flags[0] if flags else np.zeros(table.height, bool)
        if roles.scores:
            lenient = replace(table, codebook=Codebook(non_finishers="absent"))
            tied = _by_scores(lenient, roles.scores, False, []) == TIE
        if roles.result:
            column = table.coded(roles.result)
            tied = tied | column.spread(says_tie(column.values))
        return np.where(tied, TIE, LEFT_WINS), evidence and f", ties from {evidence}"
    if len(unclear := np.flatnonzero(np.sum(flags, axis=0) != 1)):
        where = f"{table.locate(unclear[0])}: expected exactly one of {evidence} to be 1"
        raise bad_rows(where, "mend the row", unclear)
    return np.argmax(flags, axis=0), f", winners from {evidence}"


def _outcome_notes(table: Table, winner: str, results: Ints, options: Options) -> list[Note]:
    column = table.coded(winner)
    notes = table.codebook.notes(column, *OUTCOMES)
    if results.max() < NO_RESULT:
        return notes
    unsaid = (results == NO_RESULT) & ~column.spread(table.codebook.says(column.values, "absent"))
    if not unsaid.any():
        return notes
    values = counted_values(column, np.bincount(column.codes, unsaid, len(column.values)) > 0)
    if options.non_finishers is None:
        # Some sources name no winner where there was a draw.
        blanks = [value for value in values if not value or value.lower() in MISSING_WORDS]
        advice = (
            f"leave out the rows with no result, {with_counts(values)}, with --non-finishers absent"
        )
        ties = f"; or if they are ties, add {code_options(blanks, 'tie')}" * bool(blanks)
        raise table.fault(unsaid, winner, advice + ties)
    message = f"Read the cells {with_counts(values)} as no result, as --non-finishers says."
    return [*notes, Note("codes", message)] if any(values) else notes


def _by_scores(table: Table, scores: tuple[str, str], lower: bool, notes: list[Note]) -> Ints:
    codebook, block = table.codebook, blocks.block_of(table, list(scores))
    codebook.allow("scores", *places.NO_PLACE)
    parsed = places.of_scores(block.cells, block.fault, table, lower_is_better=lower)
    notes += parsed.notes
    notes += [] if lower else directions.doubts(table, scores, block.cells, by_name=True)
    if all(_WINS.search(table.header(name)) for name in scores):
        wins = names.offer(table, left_wins=scores[:1], right_wins=scores[1:])
        message = (
            f"Each row was read as one game, won by the higher of {names.columns_listing(scores)}. "
            f"If they count games, use {wins} instead."
        )
        notes.append(Note("doubtful-outcome", message, warning=True))
    below, absent = (codebook.says(block.cells.values, meaning) for meaning in places.NO_PLACE)
    unsaid = np.isnan(parsed.numbers) & ~(below | absent)
    if codebook.non_finishers is None and unsaid.any():
        raise block.fault(
            block.cells.spread(unsaid),
            "add --non-finishers absent to leave such rows out, or --non-finishers below if a side "
            "with no score lost",
        )
    lost = below | (unsaid & (codebook.non_finishers == "below"))
    left, right = block.cells.spread(np.where(lost, np.inf, parsed.numbers)).reshape(-1, 2).T
    tests = [left < right, left > right, (left == right) & np.isfinite(left)]
    return np.select(tests, [LEFT_WINS, RIGHT_WINS, TIE], NO_RESULT)


def _dropped(
    table: Table, roles: Roles, options: Options, no_result: Bools, same: Bools, notes: list[Note]
) -> Bools | None:
    if unplayed := how_many(no_result):
        template = "Left out {} with no result."
        notes.append(counting_note("no-result", template, Count(unplayed, "row")))
    if alone := how_many(same):
        if options.duplicates != "best":
            advice = (
                "it is on both sides; mend the row, or leave such rows out with --duplicates best"
            )
            raise table.fault(same, roles.sides[1], advice)
        template = "Left out {} in which an item meets itself."
        notes.append(counting_note("duplicates", template, Count(alone, "row")))
    return no_result | same if unplayed or alone else None
