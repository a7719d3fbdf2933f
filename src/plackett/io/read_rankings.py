"""A source and its options to `Rankings`."""

import re
from dataclasses import replace
from typing import Any

from plackett.io.assembly.reading import finish
from plackett.io.formats.frames import is_frame
from plackett.io.formats.opening import open_table, well_formed
from plackett.io.formats.sources import Source, as_utf8, load
from plackett.io.options import Options
from plackett.io.recognition.headers import with_true_header
from plackett.io.recognition.layout import layout_module, layout_of
from plackett.rankings.container import Rankings
from plackett.support.errors import PlackettError

_PREFLIB_SUFFIXES = ("soc", "soi", "toc", "toi", "cat")
_TABLE_SUFFIXES = ("csv", "tsv", "json", "jsonl", "xlsx", "parquet")
_OLD_PREFLIB = rb"\d+\s*[\r\n][01],\D"
_NEW_PREFLIB = rb"(?:#[^\r\n]*+\s++){0,40}?#\s*NUMBER ALTERNATIVES\s*:"


def is_preflib(source: Source) -> bool:
    if source.suffix in _PREFLIB_SUFFIXES + _TABLE_SUFFIXES:
        return source.suffix in _PREFLIB_SUFFIXES
    start = rb"(?:\xef\xbb\xbf)?\s*+(?:%s|%s)" % (_OLD_PREFLIB, _NEW_PREFLIB)
    return bool(re.match(start, source.data[:20_000]))


def read_rankings(source: Any, options: Options) -> Rankings:
    if not is_frame(source):
        source = load(source)
        if options.layout == "preflib" or (options.layout is None and is_preflib(source)):
            options.check_for("preflib")
            text, encoding = as_utf8(source, options.encoding)
            form = "gzipped " * source.gzipped + "text" + (encoding and f" in {encoding}")
            reading = layout_module("preflib").read(text, source.name, options)
            return finish(reading, source.name, form, options)
    elif options.layout == "preflib":
        raise PlackettError("--layout preflib reads a file, not a frame; name another layout")
    if options.survey_weight is not None:  # Layouts read either kind of weight alike.
        options = replace(options, weight=options.survey_weight)
    table = open_table(source, sheet=options.sheet, encoding=options.encoding)
    del source  # A large file's bytes need not outlive its table.
    layout = options.layout or layout_of(well_formed(table), options)
    options.check_for(layout)
    table = with_true_header(table, layout, options)
    reading = layout_module(layout).read(well_formed(table), options)
    return finish(reading, table.source, table.form, options, table)
