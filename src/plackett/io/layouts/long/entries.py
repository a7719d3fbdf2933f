"""`long`: a row is one item in one ranking, with its place or its score."""

import numpy as np
import polars as pl

from plackett.io.assembly.entries import assemble
from plackett.io.assembly.keys import Keys, item_codes
from plackett.io.assembly.reading import Reading
from plackett.io.assembly.unlisted import Ballots
from plackett.io.assembly.weights import weight_column
from plackett.io.layouts import directions
from plackett.io.layouts.long import doubts, seats, teams
from plackett.io.layouts.long.columns import CHOICE, roles_of
from plackett.io.layouts.orderings import marks
from plackett.io.layouts.orderings.lists import Listed
from plackett.io.options import Options
from plackett.io.table import names, places
from plackett.io.table.coding import as_text, folded, how_many, lookup, mask
from plackett.io.table.container import Table
from plackett.io.table.places import BLANK, IN_TAIL, LEFT_OUT
from plackett.rankings.arrays import FIRST, MIDDLE, OPENS, TAIL, RankingArrays
from plackett.rankings.frames import STANDINGS, UNLISTED
from plackett.support.errors import PlackettError
from plackett.support.notes import Count, Note, counting_note
from plackett.support.text import quoted
from plackett.support.types import Bools, Ints

_SLOT_LETTERS = {letter: str(slot) for slot, letter in enumerate("abcdefghijklmnopqrstuvwxyz", 1)}
_SLOT_WORDS = _SLOT_LETTERS | {"left": "1", "right": "2", "home": "1", "away": "2"}
_BALLOT = {word + end for word in ("ballot", "voter") for end in ("", "id", "no", "number", "name")}


def is_plain(table: Table) -> bool:
    has_outcome = names.matching(table, names.RANK) or names.matching(table, names.SCORE)
    is_ballot = names.matching(table, CHOICE) and any(map(_names_ballots, table.headers))
    return bool(has_outcome and names.matching(table, names.ITEM)) or bool(
        is_ballot and names.matching(table, names.RANK[:1])
    )


def _names_ballots(header: str) -> bool:
    return names.key(header) in _BALLOT


def read(table: Table, options: Options) -> Reading:
    table.codebook.allow("places, scores or a ballot's items", *places.NO_PLACE, *marks.MARKS)
    if seats.are_named(table, options):
        return seats.read(table, options, _read_entries)
    return _read_entries(table, options)


def _read_entries(table: Table, options: Options) -> Reading:
    keys, item, outcome, by_score = roles_of(table, options)
    used: list[str | None] = [*keys.columns, item, outcome]
    team = teams.column_of(table, options, used)
    used.append(team)
    weight = weight_column(table, options, list(filter(None, used)))
    slot, slots = _slots(table, keys, used)
    standing, standings = _marked(table, "standing", STANDINGS, used)
    unlisted, meanings = _marked(table, "unlisted", UNLISTED, used)
    used += [weight, slot, standing, unlisted]

    levels, notes = _levels(keys, outcome, by_score, options, standings, is_sheet=slot is not None)
    # A design sheet or a written file has its own say on what is an item and what is unlisted.
    is_open = not (by_score or slot or standing or unlisted or team)
    has_marks = is_open and marks.has_marks(table.coded(item).values)
    is_voted = has_marks or all(map(_names_ballots, keys.columns))
    ballots = Ballots.NO if slot or standing or unlisted or team else Ballots.UNLIKELY
    if is_open and is_voted and options.non_finishers is None:
        ballots = Ballots.POSSIBLE
    no_items = frozenset[str]()
    if ballots == Ballots.POSSIBLE or has_marks or table.codebook.has("skip", "end"):
        listed = Listed(keys.owners, levels, table.coded(item))
        choices = marks.choices_of(table, listed, len(keys.firsts))
        found = keys.entries(choices.items, choices.codes, levels, weight, used, choices.cells)
        notes, no_items = choices.notes + notes, choices.marks
    else:
        labels, codes = item_codes(table, item)
        found, notes = keys.entries(labels.items, codes, levels, weight, used), labels.notes + notes
    found.ballots = Ballots.NO if table.is_shard else ballots
    if standings is not None:
        middle = standings == STANDINGS.index("middle")
        found.middle = middle if found.rows is None else middle[found.rows]
        # A written file gathers the items that nobody ranked in one ranking of its own.
        present = np.bincount(keys.owners, standings != STANDINGS.index("absent"))
        found.expected_empty = how_many(present == 0)
    if unlisted is not None and meanings is not None:
        advice = "give each ranking one value"
        found.unlisted = keys.constant(meanings, unlisted, advice).astype(np.uint8)
    done = assemble(found, options)
    rows = found.rows_of(done.entries)
    if standings is not None or meanings is not None:
        _check_marks(table, done.arrays, rows)
    if options.ranking is None and names.key(keys.columns[0]) != "ranking":
        if not (by_score or team):
            doubts.refuse_merged(keys, done.arrays, levels, used)
        notes += doubts.of_occasions(keys, used)
    if options.rank is None and options.score is None:
        notes += doubts.of_picks(keys, item, levels, used)
    if team is None and done.arrays.has_ties:
        notes += teams.doubts(keys, levels, used)

    direction = "lower" if options.lower_is_better else "higher"
    how = (
        f"long, with a ranking for each {names.columns_listing(keys.columns)}, items from "
        f"{quoted(item)}, "
        + (f"scores from {quoted(outcome)} ({direction} is better)" if by_score else "")
        + ("" if by_score else f"places from {quoted(outcome)}")
    )
    reading = Reading(
        how,
        found.items,
        done.arrays,
        [*keys.notes(), *notes, *done.notes],
        rows,
        True,
        used,
        lookup(slots, rows),
        weight,
        keys,
        no_items,
        ballots=ballots,
        roles={"ranking": keys.columns, "item": [item]},
    )
    return reading if team is None else teams.grouped(reading, table, team)


def _levels(
    keys: Keys, name: str, by_score: bool, options: Options, standings: Ints | None, is_sheet: bool
) -> tuple[Ints, list[Note]]:
    table, column, fault = keys.table, keys.table.coded(name), keys.table.fault_in(name)
    if by_score:
        lower = options.lower_is_better
        parsed = places.of_scores(column, fault, table, lower_is_better=lower)
        notes = doubts.like_best_worst(keys, column, parsed)
        notes += [] if lower else directions.doubts(table, [name], column, by_name=True)
        notes += [n for key in keys.columns for n in directions.measure_doubts(table, key, lower)]
    else:
        parsed = places.of_ranks(column, fault, table.codebook)
        notes = places.check_codes(column, parsed, keys.owners, fault)
        notes += directions.rank_doubts(table, name)
    by_value, more = places.noted_levels(column, parsed)
    levels = column.spread(by_value)
    if standings is not None:
        tail = LEFT_OUT if options.non_finishers == "absent" else IN_TAIL
        levels[standings == STANDINGS.index("tail")] = tail
        levels[standings == STANDINGS.index("absent")] = LEFT_OUT
    if (by_value == BLANK).any() and (blank := levels == BLANK).any():
        meaning = options.non_finishers
        unexplained = blank
        if is_sheet and not by_score:
            unexplained = blank & mask(as_text(column.values).is_not_null())[column.codes]
        if meaning is None and unexplained.any():
            raise fault(
                unexplained,
                "add --non-finishers below if such rows lost to all that have a place, or "
                "--non-finishers absent if they took no part",
            )
        levels[blank] = IN_TAIL if meaning == "below" else LEFT_OUT
        effect = "below all who have one" if meaning == "below" else "taking no part"
        rows = Count(how_many(blank), "row")
        more.append(counting_note("blank-places", "Counted {} with no place as {}.", rows, effect))
    return levels, notes + more


def _slots(table: Table, keys: Keys, used: list[str | None]) -> tuple[str | None, Ints]:
    """From a `slot` column of whole numbers or letters; else the order of a ranking's rows."""
    for name in table.plain_names(names.matching(table, (("slot",),), [n for n in used if n])):
        column = table.coded(name)
        numbers = (
            folded(column.values).replace(_SLOT_WORDS).cast(pl.Float64, strict=False).to_numpy()
        )
        if ((numbers >= 0) & (numbers < 2**31) & (numbers == np.floor(numbers))).all():
            return name, (numbers - min(numbers.min(), 1)).astype(np.int32)[column.codes]
    return None, keys.slots


def _marked(
    table: Table, wanted: str, words: tuple[str, ...], used: list[str | None]
) -> tuple[str | None, Ints | None]:
    """A column that `Rankings.to_frame` writes. One of that name with other contents is not it."""
    for name in table.plain_names(names.matching(table, ((wanted,),), [n for n in used if n])):
        column = table.coded(name)
        indices = folded(column.values).replace_strict(words, range(len(words)), default=-1)
        unknown: Bools = indices.to_numpy() < 0
        if 2 * column.count(unknown) >= table.height:
            continue
        if unknown.any():
            raise table.fault(column.spread(unknown), name, f"expected {' or '.join(words)}")
        return name, indices.to_numpy().astype(np.uint8)[column.codes]
    return None, None


def _check_marks(table: Table, arrays: RankingArrays, rows: Ints) -> None:
    owners, marks = arrays.owners(), arrays.marks
    ends = np.zeros(len(marks), bool)
    ends[arrays.offsets[:-1]] = ends[arrays.offsets[1:] - 1] = True
    wrong = arrays.marked(MIDDLE)[owners] & (marks != np.where(ends, OPENS, MIDDLE))
    first = (arrays.unlisted == FIRST)[owners]
    wrong |= first & (
        (marks == MIDDLE) | (marks == TAIL) | (arrays.n_items - arrays.sizes < 2)[owners]
    )
    if wrong.any():
        raise PlackettError(
            f"{table.locate(rows[wrong.argmax()])}: a middle needs one best and one worst item "
            "around it, and an unlisted first bucket needs two items and no tail; mend the "
            "columns standing and unlisted"
        )
