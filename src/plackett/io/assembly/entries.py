"""What every layout ends with: entries in any order become sorted, checked flat arrays."""

from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np
import polars as pl

from plackett.io.assembly.sorting import best_first, has_repeats, pair_keys, spans_of
from plackett.io.options import Options
from plackett.io.table.coding import how_many, lookup
from plackett.io.table.places import IN_TAIL, LEFT_OUT
from plackett.rankings.arrays import (
    ABSENT,
    BELOW,
    MIDDLE,
    OPENS,
    TAIL,
    TIED,
    RankingArrays,
    offsets_of,
)
from plackett.support import limits
from plackett.support.errors import NoRankingsError, PlackettError
from plackett.support.notes import Note
from plackett.support.text import counted, quoted
from plackett.support.types import Bools, Floats, Ints

_BALLOT_SHARE = 0.01


@dataclass(eq=False)
class Entries:
    """An item at a level in a ranking, for each cell or row that a layout found."""

    source: str
    items: pl.Series
    n_rankings: int
    owners: Ints  # the ranking of each entry
    codes: Ints
    levels: Ints
    locate: Callable[[int], str]  # an entry to where it stood
    weights: Floats | None = None  # for each ranking
    middle: Bools | None = None  # entries that share a level but are in unknown order
    unlisted: Ints | None = None  # for each ranking, where the file itself says
    may_be_ballots: bool = False  # whether to judge what unlisted items mean
    duplicates: str = "error"
    # Words for a repeated entry: the name of its ranking, and advice.
    explain_repeat: Callable[[int], tuple[str, str]] | None = None
    empty_noun: str = "ranking"
    expected_empty: int = 0


@dataclass(frozen=True, eq=False)
class Assembled:
    arrays: RankingArrays
    entries: Ints  # which of the layout's entries each of the arrays' is
    rankings: Ints  # and which of its rankings
    notes: list[Note] = field(default_factory=list)


def assemble(found: Entries, options: Options) -> Assembled:
    limits.refuse_above(limits.MAX_ENTRIES, len(found.codes), "entries", where=found.source)
    notes: list[Note] = []
    spans = spans_of(found.owners)
    order = best_first(found.owners, found.levels, spans)
    # Several spans mean that the rankings were in order already.
    owners = found.owners if len(spans) > 1 else np.sort(found.owners)
    codes = lookup(found.codes, order)
    if has_repeats(owners, codes, len(found.items), spans if len(spans) > 1 else spans_of(owners)):
        order = _without_repeats(found, order, options, notes)
        owners = lookup(found.owners, order)
    levels = lookup(found.levels, order)
    has_unplaced = levels.max(initial=0) >= IN_TAIL
    left_out = order[levels >= LEFT_OUT] if has_unplaced else order[:0]
    bounds = _bounds(owners, found.n_rankings)
    placed = bounds[1:] > bounds[:-1]
    placed[placed] = levels[bounds[:-1][placed]] < IN_TAIL
    if not placed.any():
        raise NoRankingsError(f"{found.source} holds no ranking in which an item has a place")
    if empty := how_many(~placed) - found.expected_empty:
        message = (
            f"Left out {counted(empty, 'empty ' + found.empty_noun)}, in which no item has a place."
        )
        notes.append(Note("empty-rankings", message))
    if len(left_out) or not placed.all():
        kept = (levels < LEFT_OUT) & placed[owners]
        order, owners, levels = order[kept], owners[kept], levels[kept]
        bounds = _bounds(owners, found.n_rankings)

    sizes = np.diff(bounds)
    where = found.source
    limits.refuse_above(limits.MAX_RANKING_SIZE, sizes.max(), "items in one ranking", where=where)
    weights = np.ones(found.n_rankings) if found.weights is None else found.weights
    unlisted = _unlisted(found, options, sizes, weights, notes)
    if (below := unlisted == BELOW).any():
        _check_below(found, below, left_out)
        kept = (levels != IN_TAIL) | ~below[owners]
        order, owners, levels = order[kept], owners[kept], levels[kept]
        sizes = np.diff(_bounds(owners, found.n_rankings))

    if lone := float(weights[(sizes == 1) & (unlisted == ABSENT)].sum()):
        message = f"Nothing is compared in {counted(lone, found.empty_noun)} of a single item."
        notes.append(Note("single-item", message))

    rankings = np.flatnonzero(placed)
    offsets = offsets_of(sizes[rankings])
    marks = np.empty(len(order), np.uint8)
    np.multiply(levels[1:] == levels[:-1], np.uint8(TIED), out=marks[1:])
    marks[offsets[:-1]] = OPENS
    if has_unplaced:
        marks[levels == IN_TAIL] = TAIL
    if found.middle is not None:
        middle = found.middle[order]
        several = np.bincount(owners[middle], minlength=found.n_rankings) > 1
        marks[middle & several[owners]] = MIDDLE
    arrays = RankingArrays(
        len(found.items),
        offsets,
        codes if len(codes) == len(order) else lookup(found.codes, order),
        marks,
        unlisted[rankings],
        weights[rankings],
    )
    return Assembled(arrays, order, rankings, notes)


def _bounds(owners: Ints, count: int) -> Ints:
    """Where each ranking starts among sorted entries, and where the last ends."""
    return np.searchsorted(owners, np.arange(count + 1, dtype=owners.dtype))


def _without_repeats(found: Entries, order: Ints, options: Options, notes: list[Note]) -> Ints:
    keys = pl.Series(pair_keys(found.owners, found.codes, len(found.items)))
    if (options.duplicates or found.duplicates) == "error":
        entry = int(keys.is_first_distinct().arg_min() or 0)
        ranking, advice = found.explain_repeat(entry) if found.explain_repeat else ("", "")
        raise PlackettError(
            f"{found.locate(entry)}: {quoted(found.items[int(found.codes[entry])])} appears twice "
            f"in {ranking or 'one ranking'}; {advice or 'mend the file'}, or keep its best place "
            "with --duplicates best"
        )
    first = keys.gather(order).is_first_distinct().to_numpy()
    rankings = counted(len(np.unique(found.owners[order[~first]])), found.empty_noun)
    repeats = counted(how_many(~first), "repeat")
    message = f"Passed over {repeats} of an item in {rankings}; each item keeps its best place."
    notes.append(Note("duplicates", message))
    return order[first]


def _unlisted(
    found: Entries, options: Options, sizes: Ints, weights: Floats, notes: list[Note]
) -> Ints:
    incomplete = (sizes > 0) & (sizes < len(found.items))
    if options.unlisted is None and found.unlisted is not None:
        return np.where(incomplete, found.unlisted, ABSENT)
    meaning, reason = options.unlisted, "as --unlisted says"
    if not incomplete.any() or (meaning is None and not found.may_be_ballots):
        return np.full(len(sizes), ABSENT, np.uint8)
    if meaning is None:
        meaning, reason = judged_unlisted(found.source, len(found.items), sizes, weights)
    effect = "below those listed" if meaning == "below" else "taking no part"
    count = counted(float(weights[incomplete].sum()), "incomplete ranking")
    message = f"Counted the unlisted items of {count} as {effect}, {reason}."
    notes.append(Note(f"unlisted-{meaning}", message))
    return np.where(incomplete & (meaning == "below"), BELOW, ABSENT)


def judged_unlisted(source: str, n_items: int, sizes: Ints, weights: Floats) -> tuple[str, str]:
    """What unlisted items mean, and why, from the weight of the rankings of each size."""
    incomplete = (sizes > 0) & (sizes < n_items)
    total = weights[sizes > 0].sum()
    single, partial = weights[sizes == 1].sum(), weights[incomplete].sum()
    if single >= _BALLOT_SHARE * total > 0:
        return "below", (
            f"since {single / total:.0%} list one item only, as ballots do (else --unlisted absent)"
        )
    if partial < _BALLOT_SHARE * total or total == 0:
        return "absent", "since they are under 1% of all (else --unlisted below)"
    raise PlackettError(
        f"{source}: {partial / total:.0%} of the rankings list only some of the "
        f"{n_items:,} items, and the file does not say what that means; add --unlisted "
        "below if the others lost to those listed, as on a ballot or in a top 10, or --unlisted "
        "absent if they took no part"
    )


def _check_below(found: Entries, below: Bools, left_out: Ints) -> None:
    clashes = left_out[below[found.owners[left_out]]]
    if len(clashes):
        entry = int(clashes[0])
        raise PlackettError(
            f"{found.locate(entry)}: {quoted(found.items[int(found.codes[entry])])} took no part, "
            "but with unlisted items below, every item takes part in every ranking; remove the "
            "entry, or use --unlisted absent"
        )
    if found.middle is not None and below[found.owners[found.middle]].any():
        raise PlackettError(
            f"{found.source}: --unlisted below cannot apply to best-worst answers, where the items "
            "not shown took no part; leave it out"
        )
