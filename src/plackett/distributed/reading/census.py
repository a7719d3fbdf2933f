"""What only all the shards together can say: the items, and what it means not to list one."""

from dataclasses import dataclass, field, replace

import numpy as np
import polars as pl

from plackett.distributed.reading import tallies
from plackett.distributed.reading.parsing import BY_COLUMNS, Parsed, ReadAs, may_be_ballots
from plackett.distributed.shards import Shards
from plackett.distributed.stores.store import Store
from plackett.io.assembly.unlisted import Ballots, lost
from plackett.io.options import Options
from plackett.io.table.coding import folded
from plackett.io.table.labels import labels_of
from plackett.rankings.arrays import ABSENT, BELOW, TAIL, RankingArrays, offsets_of
from plackett.support.errors import PlackettError
from plackett.support.notes import Note
from plackett.support.text import counted, listing, quoted
from plackett.support.types import Floats, Ints


@dataclass(frozen=True, eq=False)
class Census:
    spellings: pl.Series  # the shards' labels, sorted
    by_size: Floats  # the weight of the rankings that list so many items
    read_as: ReadAs | None = None  # the first shard's
    used: dict[str, str] = field(default_factory=dict)  # each column read, and a shard that read it
    passed_over: dict[str, str] = field(default_factory=dict)
    groupings: frozenset[str] = frozenset()
    notes: tallies.Tallies = field(default_factory=dict)
    empty: tuple[str, ...] = ()
    marks: frozenset[str] = frozenset()  # the words that some shard took to mean no item
    header_words: dict[str, str] = field(default_factory=dict)  # and a shard that has each
    ballots: Ballots = Ballots.NO
    n_skipped: int = 0


@dataclass(frozen=True, eq=False)
class Numbering:
    """What turns a shard's own rankings into rankings of all the items."""

    spellings: pl.Series
    codes: Ints  # the item of each spelling
    n_items: int
    below: bool


@dataclass(frozen=True, eq=False)
class Contents:
    labels: tuple[str, ...]
    numbering: Numbering
    notes: tuple[Note, ...]
    groupings: tuple[str, ...]


def contents_of(store: Store, shards: Shards, options: Options) -> Contents:
    pattern, brief = shards._pattern, shards._brief
    census = store.total(_census_of, _Joiner(options), options)
    if census.read_as is None:
        raise PlackettError(f"no shard of {pattern} holds a ranking; check the files")
    labels = labels_of([census.spellings], pattern, as_integers=False)
    _check_headers(census, labels.items)
    _check_columns(census, options)
    _check_padding(census, labels.items, pattern)
    n_items, total = len(labels.items), float(census.by_size.sum())
    reading_notes = [tally.total(brief) for tally in census.notes.values()]
    below, unlisted_notes = _unlisted(census, labels.items, pattern, options)
    if below:  # A ranking of one item then beats all the others.
        reading_notes = [note for note in reading_notes if note.code != "single-item"]
    read_as = census.read_as
    how = read_as.how + (f" (in {brief(read_as.name)})" if options.layout in BY_COLUMNS else "")
    how += f", weights from {quoted(read_as.weight)}" if read_as.weight else ""
    size = f"{counted(total, 'ranking')} of {counted(n_items, 'item')}"
    source = f"{brief(pattern)} ({counted(len(shards._files), 'shard')})"
    notes = [Note("read", f"Read {source} as {how}: {size}.")]
    if census.n_skipped:
        message = (
            f"Left out {counted(census.n_skipped, 'ranking')} of all the shards as unreadable."
        )
        notes.append(Note("bad-rows", message, warning=True))
    if census.empty:
        count = counted(len(census.empty), "shard")
        which = listing(list(map(brief, census.empty)), most=4)
        message = f"Passed over {count} with no ranking: {which}."
        notes.append(Note("empty-shards", message))
    return Contents(
        tuple(labels.items.to_list()),
        Numbering(census.spellings, labels.codes[0], n_items, below),
        (*notes, *labels.notes, *reading_notes, *unlisted_notes),
        tuple(sorted(census.groupings)),
    )


def padded_sum(one: Floats, other: Floats) -> Floats:
    total = np.zeros(max(len(one), len(other)))
    total[: len(one)] += one
    total[: len(other)] += other
    return total


def _census_of(shard: Parsed, options: Options) -> Census:
    read_as, arrays = shard.read_as, shard.arrays
    header_words = dict.fromkeys(shard.header_words, shard.name)
    if read_as is None or arrays is None or shard.labels is None:
        nothing = pl.Series("", [], pl.String)
        return Census(nothing, np.zeros(0), empty=(shard.name,), header_words=header_words)
    # A blank column only means that its item is unlisted, unless blanks are to be placed last.
    passed_over = read_as.unused - (set() if options.non_finishers == "below" else read_as.blank)
    return Census(
        shard.labels.alias("").sort(),
        np.bincount(arrays.sizes, arrays.weights).astype(np.float64),
        read_as,
        dict.fromkeys(sorted(read_as.used), shard.name),
        dict.fromkeys(sorted(passed_over), shard.name),
        read_as.groupings,
        tallies.tallies_of(shard.notes, shard.name),
        marks=read_as.marks,
        header_words=header_words,
        ballots=read_as.ballots,
        n_skipped=read_as.n_skipped,
    )


@dataclass(frozen=True)
class _Joiner:
    options: Options

    def __call__(self, one: Census, other: Census) -> Census:
        if one.read_as is not None and other.read_as is not None:
            self._check_alike(one.read_as, other.read_as)
        return Census(
            pl.concat([one.spellings, other.spellings]).unique().sort(),
            padded_sum(one.by_size, other.by_size),
            one.read_as or other.read_as,
            other.used | one.used,
            other.passed_over | one.passed_over,
            one.groupings | other.groupings,
            tallies.joined(one.notes, other.notes),
            one.empty + other.empty,
            one.marks | other.marks,
            other.header_words | one.header_words,
            max(one.ballots, other.ballots),
            one.n_skipped + other.n_skipped,
        )

    def _check_alike(self, one: ReadAs, other: ReadAs) -> None:
        if (one.weight or "").casefold() != (other.weight or "").casefold():
            has, lacks = (one, other) if one.weight else (other, one)
            raise PlackettError(
                f"{has.name} has weights in {quoted(has.weight)}, and {lacks.name} does not; give "
                "every shard that column, or add --weight none"
            )
        same_columns = self.options.layout not in (*BY_COLUMNS, "preflib")
        if same_columns and one.how.casefold() != other.how.casefold():
            raise PlackettError(
                f"{one.name} reads as {one.how}, but {other.name} as {other.how}; name the columns "
                "with options, or head them alike, so that every shard is read alike"
            )


def _check_columns(census: Census, options: Options) -> None:
    if options.layout not in BY_COLUMNS:
        return
    for column in sorted(census.used.keys() & census.passed_over.keys()):
        raise PlackettError(
            f"the column {quoted(column)} is read in {census.used[column]} and passed over in "
            f"{census.passed_over[column]}; name the columns with --columns"
        )


def _check_headers(census: Census, items: pl.Series) -> None:
    """A small shard may not show by itself that its first row is a ranking."""
    for word in items.filter(items.is_in(list(census.header_words))):
        raise PlackettError(
            f"{census.header_words[word]} starts with a row that was taken for a header, but "
            f"{quoted(word)} in it is an item of another shard; give every shard a header"
        )


def _check_padding(census: Census, items: pl.Series, pattern: str) -> None:
    for word in items.filter(folded(items).is_in(list(census.marks))) if census.marks else ():
        raise PlackettError(
            f"{pattern}: {quoted(word)} pads the rows of one shard, or is a tie there, and is an "
            "item in another; say what it means with --code, as skip, end or item"
        )


def _unlisted(
    census: Census, items: pl.Series, pattern: str, options: Options
) -> tuple[bool, list[Note]]:
    sizes = np.arange(len(census.by_size))
    is_incomplete = ((sizes < len(items)) & (census.by_size > 0)).any()
    if is_incomplete and options.unlisted is None and options.layout == "preflib":
        raise PlackettError(
            f"{pattern}: some orders list only some of the {len(items):,} items of all the shards; "
            "add --unlisted below if the others lost, or --unlisted absent if they took no part"
        )
    ballots = Ballots.POSSIBLE if may_be_ballots(options) else census.ballots
    return lost(pattern, len(items), sizes, census.by_size, options.unlisted, ballots)


def among_all_items(shard: Parsed, numbering: Numbering) -> RankingArrays | None:
    if shard.arrays is None or shard.labels is None:
        return None
    places = numbering.spellings.search_sorted(shard.labels).clip(0, len(numbering.codes) - 1)
    if (numbering.spellings.gather(places) != shard.labels).any():
        raise PlackettError(f"{shard.name} changed during the fit; run it again")
    entries = numbering.codes[places.to_numpy()][shard.arrays.entries]
    arrays = replace(shard.arrays, n_items=numbering.n_items, entries=entries)
    stated = numbering.below if shard.below is None else shard.below
    below = stated & (arrays.sizes < arrays.n_items)
    if not below.any():
        return arrays
    if arrays.has_middles or (
        numbering.below and any(note.code == "non-starters" for note in shard.notes)
    ):
        raise PlackettError(
            f"{shard.name} has items that took no part, or best-worst answers, but with unlisted "
            "items below, every item takes part in every ranking; use --unlisted absent"
        )
    # A listed tail joins the unlisted one.
    owners = arrays.owners()
    kept = (arrays.marks != TAIL) | ~below[owners]
    return RankingArrays(
        arrays.n_items,
        offsets_of(np.bincount(owners[kept], minlength=len(arrays))),
        arrays.entries[kept],
        arrays.marks[kept],
        np.where(below, BELOW, ABSENT),
        arrays.weights,
    )
