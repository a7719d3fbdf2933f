"""A source and its options to `Rankings`."""

from typing import Any

from plackett.io.formats.frames import is_frame
from plackett.io.layouts import (
    best_worst,
    long,
    ordering_columns,
    orderings,
    pairs,
    preflib,
    ranks,
    scores,
)
from plackett.io.options import Options
from plackett.io.reading import finish
from plackett.io.recognition import layout_of
from plackett.io.sources import as_utf8, load
from plackett.io.tables import open_table, well_formed
from plackett.rankings.container import Rankings
from plackett.support.errors import PlackettError

_READERS = {
    "long": long.read,
    "pairs": pairs.read,
    "ranks": ranks.read,
    "scores": scores.read,
    "orderings": orderings.read,
    "best-worst": best_worst.read,
}


def read_rankings(source: Any, options: Options) -> Rankings:
    if not is_frame(source):
        source = load(source)
        if options.layout == "preflib" or (options.layout is None and preflib.is_preflib(source)):
            options.check_for("preflib")
            text, encoding = as_utf8(source, options.encoding)
            form = "gzipped " * source.gzipped + "text" + (encoding and f" in {encoding}")
            return finish(preflib.read(text, source.name, options), source.name, form)
    elif options.layout == "preflib":
        raise PlackettError("--layout preflib reads a file, not a frame; name another layout")
    table = open_table(source, sheet=options.sheet, encoding=options.encoding)
    del source  # A large file's bytes need not outlive its table.
    layout = options.layout or layout_of(well_formed(table), options)
    options.check_for(layout)
    if layout == "orderings" and table.headers:
        table = ordering_columns.without_false_header(table)
    reading = _READERS[layout](well_formed(table), options)
    return finish(reading, table.source, table.form, table)
