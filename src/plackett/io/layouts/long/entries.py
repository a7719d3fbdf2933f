"""`long`: a row is one item in one ranking, with its place or its score."""

import re
from functools import partial
from operator import call
from typing import Any

import numpy as np
import polars as pl

from plackett.io.assembly.entries import assemble
from plackett.io.assembly.keys import Keys, item_codes, keyed, recognised_keys
from plackett.io.assembly.reading import Reading
from plackett.io.assembly.weights import weight_column
from plackett.io.options import Options
from plackett.io.table import names, places
from plackett.io.table.coding import Coded, as_text, folded, how_many, lookup, mask
from plackett.io.table.container import Table
from plackett.io.table.places import BLANK, IN_TAIL, LEFT_OUT
from plackett.rankings.arrays import FIRST, MIDDLE, OPENS, TAIL, TIED, RankingArrays
from plackett.rankings.frames import STANDINGS, UNLISTED
from plackett.support.errors import PlackettError
from plackett.support.notes import Note
from plackett.support.text import counted, quoted
from plackett.support.threads import in_threads
from plackett.support.types import Bools, Ints

_SLOT_LETTERS = {letter: str(slot) for slot, letter in enumerate("abcdefghijklmnopqrstuvwxyz", 1)}
_SLOT_WORDS = _SLOT_LETTERS | {"left": "1", "right": "2", "home": "1", "away": "2"}
_COSTS = re.compile(
    r"(?i)(?<![a-z])(time|seconds|duration|runtime|latency|errors?|loss|r?mse|mae|perplexity|"
    r"strokes|to.?par|rank|position|place)(?![a-z])"
)
# Up to this many rows, one tie for first is reason enough to try each column as part of the key.
_MOST_ROWS_TRIED = 200_000


def is_plain(table: Table) -> bool:
    has_outcome = names.matching(table, names.RANK) or names.matching(table, names.SCORE)
    return bool(names.matching(table, names.ITEM) and has_outcome)


def read(table: Table, options: Options) -> Reading:
    keys, item, outcome, by_score = roles_of(table, options)
    used: list[str | None] = [*keys.columns, item, outcome]
    weight = weight_column(table, options, [*keys.columns, item, outcome])
    labels, codes = item_codes(table, item)
    slot, slots = _slots(table, keys, used)
    standing, standings = _marked(table, "standing", STANDINGS, used)
    unlisted, meanings = _marked(table, "unlisted", UNLISTED, used)
    used += [weight, slot, standing, unlisted]

    levels, notes = _levels(keys, outcome, by_score, options, standings, is_sheet=slot is not None)
    found = keys.entries(labels, codes, levels, weight, used)
    if standings is not None:
        found.middle = standings == STANDINGS.index("middle")
        # A written file gathers the items that nobody ranked in one ranking of its own.
        present = np.bincount(keys.owners, standings != STANDINGS.index("absent"))
        found.expected_empty = how_many(present == 0)
    if unlisted is not None and meanings is not None:
        advice = "give each ranking one value"
        found.unlisted = keys.constant(meanings, unlisted, advice).astype(np.uint8)
    done = assemble(found, options)
    if standings is not None or meanings is not None:
        _check_marks(table, done.arrays, done.entries)
    if options.ranking is None and names.key(keys.columns[0]) != "ranking" and not by_score:
        _check_merged(keys, done.arrays, levels, used)

    direction = "lower" if options.lower_is_better else "higher"
    how = (
        f"long, with a ranking for each {names.columns_listing(keys.columns)}, items from "
        f"{quoted(item)}, "
        + (f"scores from {quoted(outcome)} ({direction} is better)" if by_score else "")
        + ("" if by_score else f"places from {quoted(outcome)}")
    )
    notes = [*labels.notes, *keys.notes(), *notes, *done.notes]
    return Reading(
        how,
        labels.items,
        done.arrays,
        notes,
        done.entries,
        True,
        used,
        lookup(slots, done.entries),
        weight,
        keys,
    )


def roles_of(table: Table, options: Options) -> tuple[Keys, str, str, bool]:
    if options.rank is not None and (options.score is not None or options.lower_is_better):
        other = "--lower-is-better" if options.score is None else "--score"
        raise PlackettError(f"--rank reads places, where 1 is best; leave out it or {other}")
    key = [] if options.ranking is None else names.several(table, options.ranking, "--ranking")
    item, rank, score = (
        None if value is None else names.named(table, value, f"--{option}")
        for option, value in (
            ("item", options.item),
            ("rank", options.rank),
            ("score", options.score),
        )
    )
    taken = [name for name in (*key, item, rank, score) if name]
    if len(set(taken)) < len(taken):
        raise PlackettError("--ranking, --item and --rank or --score must name different columns")
    item = item or names.recognised(table, names.ITEM, "--item", taken)
    if item is None:
        raise names.missing(table, "items", "name it with --item")
    if not (rank or score or options.lower_is_better):
        rank = _recognised_rank(table, taken)
    outcome = rank or score or names.recognised(table, names.SCORE, "--score", taken)
    if outcome is None:
        raise names.missing(table, "places or scores", "name it with --rank or --score")
    grouping = (
        partial(keyed, table, key) if key else partial(recognised_keys, table, [item, outcome])
    )
    # The table keeps coded columns, so other cores can make them meanwhile.
    tasks: list[Any] = [grouping, partial(table.coded, item), partial(table.coded, outcome)]
    return in_threads(call, tasks)[0], item, outcome, rank is None


def _recognised_rank(table: Table, taken: list[str]) -> str | None:
    """Results often hold a world `rank`, or that of the fastest lap, beside the `position`."""
    rank = names.recognised(table, names.RANK, "--rank", taken)
    if rank is None or "ranking" in map(names.key, table.headers):
        return rank
    for rival in table.plain_names(names.matching(table, names.RANK, [*taken, rank])):
        ours, theirs = (
            column.spread(places.place_numbers(column.values))
            for column in map(table.coded, (rank, rival))
        )
        if (np.abs(ours - theirs) > 0).any():
            raise PlackettError(
                f"{table.source}: the places could be in {quoted(rank)} or {quoted(rival)}, which "
                "differ; name one with --rank"
            )
    return rank


def _levels(
    keys: Keys, name: str, by_score: bool, options: Options, standings: Ints | None, is_sheet: bool
) -> tuple[Ints, list[Note]]:
    table, column = keys.table, keys.table.coded(name)

    def fault(row: int, advice: str) -> PlackettError:
        return table.fault(row, name, advice)

    if by_score:
        lower = options.lower_is_better
        parsed = places.of_scores(column, fault, lower_is_better=lower, semicolons=table.semicolons)
        notes = _best_worst_warning(keys, column, parsed)
        if not lower and _COSTS.search(table.header(name)):
            message = f"A higher {quoted(name)} was read as better; else add --lower-is-better."
            notes.append(Note("doubtful-direction", message, warning=True))
    else:
        parsed = places.of_ranks(column, fault)
        notes = places.check_codes(column, parsed, keys.owners, fault)
    by_value, more = places.settle_non_finishers(column, parsed, options.non_finishers)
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
                int(unexplained.argmax()),
                "add --non-finishers below if such rows lost to all that have a place, or "
                "--non-finishers absent if they took no part",
            )
        levels[blank] = IN_TAIL if meaning == "below" else LEFT_OUT
        effect = "below all who have one" if meaning == "below" else "taking no part"
        rows = counted(how_many(blank), "row")
        more.append(Note("blank-places", f"Counted {rows} with no place as {effect}."))
    return levels, notes + more


def _best_worst_warning(keys: Keys, column: Coded, parsed: places.Places) -> list[Note]:
    if set(parsed.numbers[:5].tolist()) != {-1, 0, 1}:
        return []
    numbers = parsed.numbers[column.codes]
    ends = [np.bincount(keys.owners, numbers == end) for end in (-1, 1)]
    if not (np.array(ends) == 1).all() or len(numbers) <= 3 * len(keys.firsts):
        return []
    message = (
        "Every ranking has one 1 and one -1, as best-worst answers do, but its zeros were read as "
        "a tie. If their order is only unknown, use --layout best-worst."
    )
    return [Note("like-best-worst", message, warning=True)]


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
            raise table.fault(column.first_row(unknown), name, f"expected {' or '.join(words)}")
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


def _check_merged(keys: Keys, arrays: RankingArrays, levels: Ints, used: list[str | None]) -> None:
    """Two classes in one race look like ties for every place, and no item repeats to show it."""
    seconds = arrays.offsets[:-1][arrays.sizes > 1] + 1
    shared = how_many(arrays.marks[seconds] == TIED)
    if not shared or (len(levels) > _MOST_ROWS_TRIED and 2 * shared <= len(arrays)):
        return
    for name in keys.others(used):
        owners = keys.split_by(name)
        winners = np.bincount(owners, levels == 0)
        if len(keys.firsts) < len(winners) <= len(owners) / 2 and (winners > 0).all():
            row = int((owners != owners[keys.firsts][keys.owners]).argmax())
            raise PlackettError(
                f"{keys.table.source}: each {quoted(name)} has its own first place within "
                f"{keys.name(row)}; use {keys.option(name)} if it is a ranking of its own, or "
                f"{keys.option()} if those are ties"
            )
