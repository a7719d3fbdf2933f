"""A path or a stream to its bytes, and bytes to UTF-8."""

import codecs
import gzip
import io
import os
import sys
import zlib
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import polars as pl
from charset_normalizer import from_bytes

from plackett.support.errors import NoRankingsError, PlackettError
from plackett.support.files import expanded
from plackett.support.limits import refuse_above
from plackett.support.text import printable, quoted

# A packed file may grow to the larger of these: so many bytes, or so many times its size.
FREELY_UNPACKED_BYTES = 256 * 2**20
MAX_EXPANSION = 200
MAX_BLANK_LINES = 2_000_000  # twice the rows of a sheet

_BLOCK_BYTES = 2**22
_BLANKS = b' \t\r\n,;|"'
_SAMPLE_STEP = 997


@dataclass(frozen=True)
class Source:
    name: str  # as messages show it
    suffix: str  # in lower case, without its dot or a `.gz`
    data: bytes
    gzipped: bool


def load(source: Any) -> Source:
    """The bytes of a path, of `-` for standard input, or of an open file; unpacked if gzipped."""
    name, path = "the stream", Path()
    try:
        if isinstance(source, str) and source == "-":
            name, data = "standard input", _standard_input()
        elif isinstance(source, str | os.PathLike):
            name, path = printable(os.fspath(source)), expanded(source)
            data = _file(path, name)
        elif hasattr(source, "read"):
            data = source.read()
        else:
            hint = "; lists and arrays go to Rankings.from_orderings" * hasattr(source, "__len__")
            raise PlackettError(
                f"the source is a {type(source).__name__}; expected a path, or a Polars or "
                f"pandas frame{hint}"
            )
    except PlackettError:
        raise
    except (OSError, ValueError) as error:
        reason = getattr(error, "strerror", None) or error
        raise PlackettError(f"cannot read {name}: {reason}") from error
    if isinstance(data, str):
        data = codecs.BOM_UTF8 + data.removeprefix("\ufeff").encode(errors="replace")
    gzipped = data.startswith(b"\x1f\x8b")
    suffix = Path(path.name.lower().removesuffix(".gz")).suffix[1:]
    return Source(name, suffix, _gunzipped(data, name) if gzipped else data, gzipped)


def without_folders(name: str) -> str:
    """A source's name for notes, which are saved and shared with a result."""
    return Path(name).name


def _standard_input() -> bytes | str:
    if sys.stdin is None or sys.stdin.isatty():
        raise PlackettError('"-" reads standard input, but nothing is piped in; name a file')
    return getattr(sys.stdin, "buffer", sys.stdin).read()


def _file(path: Path, name: str) -> bytes:
    if path.is_dir():
        raise PlackettError(f"{name} is a folder; name a file in it")
    if not path.exists():
        advice = "download it first" if "://" in name else "check the name and the folder"
        raise PlackettError(f"there is no file {name}; {advice}")
    return path.read_bytes()


def refuse_expansion(packed: int, unpacked: int, name: str, advice: str) -> None:
    if unpacked > max(FREELY_UNPACKED_BYTES, MAX_EXPANSION * packed):
        raise PlackettError(
            f"{name} unpacks to over {FREELY_UNPACKED_BYTES >> 20} MiB and over {MAX_EXPANSION} "
            f"times its size, which is past the limit; {advice}"
        )


def _gunzipped(data: bytes, name: str) -> bytes:
    packed, unpacked = io.BytesIO(data), io.BytesIO()
    try:
        with gzip.open(packed) as stream:
            while block := stream.read(_BLOCK_BYTES):
                unpacked.write(block)
                refuse_expansion(packed.tell(), unpacked.tell(), name, "unpack it first")
    except (OSError, EOFError, zlib.error) as error:
        raise PlackettError(f"{name} is a damaged gzip file ({error}); get it again") from error
    return unpacked.getvalue()


def as_utf8(source: Source, encoding: str | None) -> tuple[bytes, str]:
    """The text as UTF-8 with no byte-order mark, and its encoding if that was another."""
    data = source.data
    if encoding is not None:
        data = _decoded(source, encoding)
    else:
        # With no chunk to judge, the first of these that decodes every byte wins. Judging by mess
        # takes a lone UTF-8 letter for two of cp1252, and short labels in long columns for noise.
        found = from_bytes(
            data,
            cp_isolation=["utf_8", "utf_16", "cp1252"],
            steps=1,
            chunk_size=0,
            preemptive_behaviour=False,
        ).best()
        if found is None:
            raise _not_text(source)
        if found.encoding != "utf_8":
            data, encoding = str(found).encode(), found.encoding.replace("_", "-")
    if b"\0" in data[:4]:
        raise _not_text(source)
    data = data.removeprefix(codecs.BOM_UTF8)
    if not data or data.isspace():
        raise NoRankingsError(f"{source.name} is empty; expected a header and rows of rankings")
    _refuse_blank_lines(data, source.name)
    return data, encoding or ""


def lines_of(text: bytes) -> pl.DataFrame:
    """The lines that are not blank, as `text`, trimmed, and their numbers, as `line`."""
    unix = text.replace(b"\r\n", b"\n").replace(b"\r", b"\n").decode()
    lines = pl.Series("text", [unix]).str.split("\n").explode().str.strip_chars().to_frame()
    return lines.with_row_index("line", 1).filter(pl.col("text") != "")


def _refuse_blank_lines(text: bytes, name: str) -> None:
    """A blank line costs as much memory as a full one, and packs a thousandfold."""
    sample = text[::_SAMPLE_STEP]
    if len(text) > MAX_BLANK_LINES and 3 * len(sample.translate(None, _BLANKS)) < len(sample):
        lines = max(text.count(b"\n"), text.count(b"\r"))
        blank = lines - len(text.translate(None, _BLANKS))
        refuse_above(MAX_BLANK_LINES, blank, "blank lines", where=name, advice="remove them")


def _decoded(source: Source, encoding: str) -> bytes:
    try:
        if source.data.startswith(codecs.BOM_UTF8) and "utf-8" not in codecs.lookup(encoding).name:
            raise UnicodeError("it is marked as UTF-8, or was opened as text")
        return source.data.decode(encoding).encode()
    except UnicodeError as error:
        raise PlackettError(
            f"{source.name} is not in the encoding {quoted(encoding)} ({error}); "
            "name another with --encoding, or leave that out"
        ) from error
    except (LookupError, TypeError, ValueError) as error:
        raise PlackettError(
            f"--encoding is {quoted(encoding)}; expected a name such as utf-8, latin-1 or cp1251"
        ) from error


def _not_text(source: Source) -> PlackettError:
    return PlackettError(
        f"{source.name} is not UTF-8, UTF-16 or Windows-1252 text, nor xlsx, Parquet or gzip; "
        "name its encoding with --encoding, or save it as CSV"
    )
