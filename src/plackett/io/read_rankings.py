"""A source and its options to `Rankings`."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from plackett.io.assembly.reading import Reading, finish
from plackett.io.assembly.skipping import read_rows
from plackett.io.formats.delimited import Spaces
from plackett.io.formats.frames import is_frame
from plackett.io.formats.opening import open_table, well_formed, with_rows
from plackett.io.formats.sources import load
from plackett.io.formats.stacking import stacked
from plackett.io.layouts.elections import files
from plackett.io.options import Options
from plackett.io.recognition import contradictions
from plackett.io.recognition.headers import with_true_header
from plackett.io.recognition.layout import layout_module, layout_of
from plackett.io.table.codes import Codebook
from plackett.io.table.container import Table
from plackett.rankings.container import Rankings
from plackett.support.errors import NoRankingsError, PlackettError
from plackett.support.types import Ints


def read_rankings(source: Any, options: Options) -> Rankings:
    if not is_frame(source):
        source = load(source)
        if files.holds_orders(source, options):
            reading, form = files.read(source, options)
            return finish(reading, source.name, form, options)
    elif options.layout == "preflib":
        raise PlackettError("--layout preflib reads a file, not a frame; name another layout")
    if options.survey_weight is not None:  # Layouts read either kind of weight alike.
        options = replace(options, weight=options.survey_weight)
    table = table_of(source, options)
    del source  # A large file's bytes need not outlive its table.
    options = replace(options, layout=options.layout or layout_of(table, options))
    options.check_for(str(options.layout))
    table = with_true_header(table, options)
    data = _rankings_of(table, options)
    if options.non_finishers != "absent" or options.layout == "pairs":
        return data
    table = replace(table, codebook=Codebook(options.codes or {}, "below"))
    again = partial(_rankings_of, table, replace(options, non_finishers="below"))
    return replace(data, _with_non_finishers=again)


def _rankings_of(table: Table, options: Options) -> Rankings:
    return finish(reading_of(table, options), table.source, table.form, options)


def read_joined(paths: Sequence[str], name: str, options: Options) -> Rankings:
    """Small files, as if their rows were one file's."""
    tables, settled = [], replace(options, weight=options.survey_weight or options.weight)
    for source in map(load, paths):
        if files.holds_orders(source, options):
            raise PlackettError(f"{source.name} is no table, so cannot be joined; fit it alone")
        with suppress(NoRankingsError):
            table = with_rows(table_of(source, settled))
            settled = replace(settled, layout=settled.layout or layout_of(table, settled))
            table = with_true_header(table, settled)
            tables.append(table if settled.layout == "orderings" else well_formed(table))
    if not tables:
        raise NoRankingsError(f"no file of {name} has rows of data; check the pattern")
    if settled.layout == "matrix":
        raise PlackettError(f"{name} names matrices, which cannot be joined; add them up first")
    settled.check_for(str(settled.layout))
    whole, starts = stacked(tables, name)
    data = finish(reading_of(whole, settled), name, whole.form, settled)
    _refuse_shared_names(data, starts, tables)
    return data


def _refuse_shared_names(data: Rankings, starts: Ints, tables: Sequence[Table]) -> None:
    """Files that each number their rankings from 1 would otherwise be run together."""
    columns, firsts = data._columns, data._arrays.offsets[:-1]
    if columns is None or not columns.per_entry or not columns.roles.get("ranking"):
        return
    homes = np.searchsorted(starts, columns.rows, "right") - 1
    one, other = np.minimum.reduceat(homes, firsts), np.maximum.reduceat(homes, firsts)
    for at in np.flatnonzero(one != other)[:1]:
        raise PlackettError(
            f"{tables[one[at]].source} and {tables[other[at]].source} hold a ranking of the same "
            "name; add a column that tells the files apart, as in --ranking week,race"
        )


def table_of(source: Any, options: Options) -> Table:
    # Only orderings can be one column of labels, such as `Red Oak`.
    may_be_labels = options.layout == "orderings" or (options.columns and not options.layout)
    spaces: Spaces = "if plain" if may_be_labels else "if even"
    table = open_table(source, sheet=options.sheet, encoding=options.encoding, spaces=spaces)
    return replace(table, codebook=Codebook(options.codes or {}, options.non_finishers))


def reading_of(table: Table, options: Options) -> Reading:
    """For options whose layout is settled."""
    with_rows(table)  # Shards that are all empty have no layout.
    reading = read_rows(layout_module(str(options.layout)).read, table, options)
    return replace(reading, notes=[*reading.notes, *contradictions.found_in(reading, options)])
