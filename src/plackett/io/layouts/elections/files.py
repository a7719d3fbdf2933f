"""Which files hold counted orders and no table."""

import re

from plackett.io.assembly.reading import Reading
from plackett.io.formats.sources import Source, as_utf8
from plackett.io.options import Options
from plackett.support.errors import PlackettError

_PREFLIB_SUFFIXES = ("soc", "soi", "toc", "toi", "cat")
_TABLE_SUFFIXES = ("csv", "tsv", "json", "jsonl", "xlsx", "parquet")
_START = rb"(?:\xef\xbb\xbf)?\s*+"
_OLD_PREFLIB = rb"\d+\s*[\r\n][01],\D"
_NEW_PREFLIB = rb"(?:#[^\r\n]*+\s++){0,40}?#\s*NUMBER ALTERNATIVES\s*:"
_BLT = _START + rb"(?:#[^\r\n]*+\s++){0,40}\d+[ \t]+\d+[ \t]*[#\r\n]"
_BLT_END = rb"[ \t]0[ \t]*(?:#[^\r\n]*+)?[\r\n]\s*+0[ \t]*[#\r\n]"


def _is_blt(source: Source) -> bool:
    has_start = re.match(_BLT, source.data[:20_000])
    return source.suffix == "blt" or bool(has_start and re.search(_BLT_END, source.data))


def holds_orders(source: Source, options: Options) -> bool:
    if options.layout == "preflib":
        return True
    if source.suffix in _PREFLIB_SUFFIXES + _TABLE_SUFFIXES:
        is_preflib = source.suffix in _PREFLIB_SUFFIXES
    else:
        start = _START + b"(?:%s|%s)" % (_OLD_PREFLIB, _NEW_PREFLIB)
        is_preflib = bool(re.match(start, source.data[:20_000]))
    is_marked = re.match(_START + _NEW_PREFLIB, source.data[:20_000])
    if options.layout is not None and (is_marked or _is_blt(source)):
        raise PlackettError(
            f"{source.name} is a {'PrefLib' if is_marked else 'BLT'} file, whose lines start with "
            f"counts, and no table; leave out --layout {options.layout}"
        )
    return options.layout is None and (is_preflib or _is_blt(source))


def read(source: Source, options: Options) -> tuple[Reading, str]:
    """Also the file's form, in words."""
    from plackett.io.layouts.elections import blt, preflib

    options.check_for("preflib")
    text, encoding = as_utf8(source, options.encoding)
    reading = (blt if _is_blt(source) else preflib).read(text, source.name, options)
    return reading, "gzipped " * source.gzipped + "text" + (encoding and f" in {encoding}")
