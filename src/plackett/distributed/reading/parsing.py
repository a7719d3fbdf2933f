"""One shard's file to its rankings, leaving open all that depends on the other shards."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import polars as pl

from plackett.distributed.shards import ShardFile
from plackett.io.assembly.keys import Keys
from plackett.io.assembly.reading import SOURCE_ROW, Reading
from plackett.io.assembly.unlisted import Ballots
from plackett.io.formats.sources import Source, load
from plackett.io.layouts.elections import files as election_files
from plackett.io.layouts.long import seats
from plackett.io.layouts.long.columns import roles_of
from plackett.io.layouts.orderings import columns as ordering_columns
from plackett.io.options import Options
from plackett.io.read_rankings import reading_of, table_of
from plackett.io.recognition.headers import with_true_header
from plackett.io.recognition.layout import layout_of
from plackett.io.table import names
from plackett.io.table.coding import as_text, folded
from plackett.io.table.container import Table
from plackett.rankings.arrays import ABSENT, BELOW, RankingArrays
from plackett.rankings.frames import UNLISTED
from plackett.support.errors import NoRankingsError, PlackettError
from plackett.support.notes import Note
from plackett.support.text import printable
from plackett.support.types import Bools

BY_COLUMNS = ("ranks", "scores", "orderings")  # the layouts whose shards may differ in columns


@dataclass(frozen=True, eq=False)
class ReadAs:
    """How a shard was read."""

    name: str
    how: str
    weight: str | None
    used: frozenset[str]
    unused: frozenset[str]
    blank: frozenset[str]  # the unused columns that hold nothing, where columns may differ
    marks: frozenset[str]
    groupings: frozenset[str]  # the columns in which several rankings may share a value
    ballots: Ballots
    n_skipped: int


@dataclass(frozen=True, eq=False)
class Parsed:
    name: str
    keys: pl.DataFrame | None = None  # the names of its rankings, where rows share them
    header_words: tuple[str, ...] = ()  # of a header that could be a ranking
    read_as: ReadAs | None = None  # None, with all below, if it holds no ranking
    labels: pl.Series | None = None
    arrays: RankingArrays | None = None
    below: Bools | None = None  # where the file itself says that unlisted items lost
    notes: tuple[Note, ...] = ()


def settled(files: Sequence[ShardFile], options: Options) -> Options:
    """The options with the layout that the first shard with any rows shows."""
    if options.layout is not None:
        options.check_for(options.layout)
        return options
    for file in files:
        try:
            source = _loaded(file)
            is_table = not election_files.holds_orders(source, options)
            layout = layout_of(table_of(source, options), options) if is_table else "preflib"
        except NoRankingsError:
            continue
        except PlackettError as error:
            raise _naming(file, error) from error
        options.check_for(layout)
        return replace(options, layout=layout)
    return options


def may_be_ballots(options: Options) -> bool:
    return options.layout in ("orderings", "preflib") or (
        options.layout == "ranks" and options.non_finishers is None
    )


def parse(file: ShardFile, options: Options, given: Options) -> Parsed:
    """`options` are the `given` ones once they are settled."""
    name, table = printable(file.name), None
    # One shard cannot show what unlisted items mean; `census` judges that from all of them.
    if options.unlisted is None and may_be_ballots(options):
        options = replace(options, unlisted="absent")
    try:
        if election_files.holds_orders(source := _loaded(file), options):
            reading = election_files.read(source, options)[0]
        else:
            table = table_of(source, options)
            del source
            if given.layout is None and options.layout in BY_COLUMNS:
                _check_layout(table, str(options.layout), given)
            table = replace(with_true_header(table, options), is_shard=True)
            reading = reading_of(table, options)
        if reading.teams is not None:
            raise PlackettError("shards cannot take teams; join them into one file")
        return _parsed(name, reading, reading.table, options)
    except NoRankingsError:
        # Rows with no place may be the end of a ranking that another shard began.
        if table is not None and table.height and options.layout in ("best-worst", "choice"):
            raise
        if table is not None and table.height and options.layout == "long":
            is_whole = seats.are_named(table, options)
            return Parsed(name, None if is_whole else _names_of(roles_of(table, options)[0]))
        return Parsed(name, header_words=_header_words(table, options))
    except PlackettError as error:
        raise _naming(file, error) from error


def _check_layout(table: Table, expected: str, given: Options) -> None:
    """A layout that takes any columns would also take those of another, and misread them."""
    try:
        layout = layout_of(table, given)
    except PlackettError:  # It need not show a layout by itself.
        return
    if layout != expected:
        raise PlackettError(
            f"{table.source} has the layout {layout}, but the first shard has {expected}; narrow "
            f"the pattern or, if all are alike, add --layout {expected}"
        )


def _loaded(file: ShardFile) -> Source:
    suffix = Path(file.name.lower().removesuffix(".gz")).suffix[1:]
    source = replace(load(file.path), name=printable(file.name), suffix=suffix)
    # Even with no rows, a file of these kinds has bytes.
    if suffix in ("parquet", "xlsx") and not source.data.strip():
        raise PlackettError(f"{source.name} has no bytes, so it was cut short; write it again")
    return source


def _header_words(table: Table | None, options: Options) -> tuple[str, ...]:
    """Orderings need no header, and nothing shows that a file's only row is one."""
    if table is None or table.headless is None or options.layout in ("ranks", "scores"):
        return ()
    if (table.height and options.layout != "orderings") or ordering_columns.numbered(table):
        return ()
    if sum(map(names.is_known, table.headers)) > 1:
        return ()
    words = (word.strip() for header in table.headers for word in re.split("[;>=|]", header))
    return tuple(filter(None, words))


def _naming(file: ShardFile, error: PlackettError) -> PlackettError:
    name, message = printable(file.name), str(error)
    return PlackettError(message if name in message else f"{name}: {message}")


def _parsed(name: str, reading: Reading, table: Table | None, options: Options) -> Parsed:
    used = frozenset(filter(None, [*reading.used, reading.weight]))
    unused, blank, keys, below = frozenset[str](), frozenset[str](), None, None
    if table is not None:
        unused = frozenset(name for name in table.names if name not in used and table.header(name))
        if options.layout in BY_COLUMNS:
            plain = table.plain_names(list(unused))
            blank = frozenset(n for n in plain if as_text(table.coded(n).values).is_null().all())
        keys = _keys(reading, table)
        below = _stated_below(reading, table, options)
    arrays = replace(reading.arrays, unlisted=np.full(len(reading.arrays), ABSENT))
    groupings = unused | ({SOURCE_ROW} if reading.shares_rows else set())
    if reading.keys is not None and len(reading.keys.columns) > 1:
        groupings |= set(reading.keys.columns)
    read_as = ReadAs(
        name,
        reading.how,
        reading.weight,
        used,
        unused,
        blank,
        reading.marks,
        groupings,
        reading.ballots,
        reading.n_skipped,
    )
    header_words = _header_words(table, options)
    notes = (*(table.notes if table else ()), *reading.notes)
    return Parsed(name, keys, header_words, read_as, reading.items, arrays, below, notes)


def _keys(reading: Reading, table: Table) -> pl.DataFrame | None:
    if (keys := reading.keys) is None:
        return None
    if standing := _marking_column(reading, "standing"):
        # Every written file may gather the items that nobody ranked in a ranking 0 of its own.
        present = folded(table.column(standing)).ne_missing("absent").to_numpy()
        keys = replace(keys, firsts=keys.firsts[np.bincount(keys.owners, present) > 0])
    return _names_of(keys)


def _names_of(keys: Keys) -> pl.DataFrame:
    columns = sorted(keys.columns, key=str.casefold)
    return pl.DataFrame([as_text(keys.table.column(name).gather(keys.firsts)) for name in columns])


def _marking_column(reading: Reading, wanted: str) -> str | None:
    return next((name for name in reading.used if name and name.casefold() == wanted), None)


def _stated_below(reading: Reading, table: Table, options: Options) -> Bools | None:
    """From the column, since a ranking that is complete in its shard need not be so in all."""
    column = _marking_column(reading, "unlisted")
    if options.layout != "long" or options.unlisted or column is None or reading.rows is None:
        return None
    words = folded(table.column(column).gather(reading.rows[reading.arrays.offsets[:-1]]))
    if (words == "first").any():
        raise PlackettError("shards cannot have unlisted items first; join them into one file")
    return (words == UNLISTED[BELOW]).to_numpy()
