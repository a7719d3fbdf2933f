"""A source and its options to `Rankings`."""

from dataclasses import replace
from functools import partial
from typing import Any

from plackett.io.assembly.reading import Reading, finish
from plackett.io.assembly.skipping import read_rows
from plackett.io.formats.delimited import Spaces
from plackett.io.formats.frames import is_frame
from plackett.io.formats.opening import open_table, with_rows
from plackett.io.formats.sources import load
from plackett.io.layouts.elections import files
from plackett.io.options import Options
from plackett.io.recognition import contradictions
from plackett.io.recognition.headers import with_true_header
from plackett.io.recognition.layout import layout_module, layout_of
from plackett.io.table.codes import Codebook
from plackett.io.table.container import Table
from plackett.rankings.container import Rankings
from plackett.support.errors import PlackettError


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
