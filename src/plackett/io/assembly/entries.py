"""What every layout ends with: entries in any order become sorted, checked flat arrays."""

from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np
import polars as pl

from plackett.io.assembly.sorting import best_first, has_repeats, pair_keys, spans_of
from plackett.io.assembly.unlisted import Ballots, lost
from plackett.io.options import Options
from plackett.io.table.coding import how_many, lookup
from plackett.io.table.container import bad_rows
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
from plackett.support.notes import Count, Note, counting_note
from plackett.support.text import quoted
from plackett.support.types import Bools, Floats, Ints


@dataclass(eq=False)
class Entries:
    """An item at a level in a ranking, for each cell or row that a layout found."""

    source: str
    items: pl.Series
    n_rankings: int
    owners: Ints  # the ranking of each entry
    codes: Ints
    levels: Ints
    locate: Callable[[int], str]  # a row to where it stood
    rows: Ints | None = None  # the row of each entry, unless a row is an entry
    weights: Floats | None = None  # for each ranking
    middle: Bools | None = None  # entries that share a level but are in unknown order
    unlisted: Ints | None = None  # for each ranking, where the file itself says
    ballots: Ballots = Ballots.NO
    duplicates: str = "error"
    # Words for the row of a repeated entry: the name of its ranking, and advice.
    explain_repeat: Callable[[int], tuple[str, str]] | None = None
    empty_noun: str = "ranking"
    expected_empty: int = 0

    def rows_of(self, entries: Ints) -> Ints:
        return entries if self.rows is None else self.rows[entries]

    def describe(self, entry: int) -> str:
        """`votes.csv, line 5: "Ash"`."""
        row = int(entry if self.rows is None else self.rows[entry])
        return f"{self.locate(row)}: {quoted(self.items[int(self.codes[entry])])}"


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
        template = "Left out {}, in which no item has a place."
        notes.append(
            counting_note("empty-rankings", template, Count(empty, "empty " + found.empty_noun))
        )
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
        template = "Nothing is compared in {} of a single item."
        notes.append(counting_note("single-item", template, Count(lone, found.empty_noun)))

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
        again = np.flatnonzero(~keys.is_first_distinct().to_numpy())
        rows = found.rows_of(again)
        ranking, advice = found.explain_repeat(int(rows[0])) if found.explain_repeat else ("", "")
        raise bad_rows(
            f"{found.describe(again[0])} appears twice in {ranking or 'one ranking'}",
            f"{advice or 'mend the file'}, or keep its best place with --duplicates best",
            rows,
        )
    first = keys.gather(order).is_first_distinct().to_numpy()
    rankings = Count(len(np.unique(found.owners[order[~first]])), found.empty_noun)
    repeats = Count(how_many(~first), "repeat")
    template = "Passed over {} of an item in {}; each item keeps its best place."
    notes.append(counting_note("duplicates", template, repeats, rankings))
    return order[first]


def _unlisted(
    found: Entries, options: Options, sizes: Ints, weights: Floats, notes: list[Note]
) -> Ints:
    incomplete = (sizes > 0) & (sizes < len(found.items))
    if options.unlisted is None and found.unlisted is not None:
        return np.where(incomplete, found.unlisted, ABSENT)
    below, more = lost(
        found.source, len(found.items), sizes, weights, options.unlisted, found.ballots
    )
    notes += more
    return np.where(incomplete, BELOW, ABSENT) if below else np.full(len(sizes), ABSENT, np.uint8)


def _check_below(found: Entries, below: Bools, left_out: Ints) -> None:
    clashes = left_out[below[found.owners[left_out]]]
    if len(clashes):
        raise PlackettError(
            f"{found.describe(clashes[0])} took no part, "
            "but with unlisted items below, every item takes part in every ranking; remove the "
            "entry, or use --unlisted absent"
        )
    if found.middle is not None and below[found.owners[found.middle]].any():
        raise PlackettError(
            f"{found.source}: --unlisted below cannot apply to best-worst answers, where the items "
            "not shown took no part; leave it out"
        )
