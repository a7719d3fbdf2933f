"""`plackett.write`."""

import gzip
import os
from pathlib import Path

import polars as pl

from plackett.io.layouts.orderings.marks import has_marks
from plackett.io.table.labels import labels_of
from plackett.io.writers import preflib as preflib_writer
from plackett.io.writers.frames import frame_bytes, write_bytes
from plackett.rankings.container import Rankings, require_rankings
from plackett.support import notes
from plackett.support.errors import PlackettError
from plackett.support.files import FilePath, check_writable
from plackett.support.forks import require_polars
from plackett.support.text import listing, printable, quoted

_KINDS = ("csv", "tsv", "parquet", "xlsx", *preflib_writer.SUFFIXES)


def write(data: Rankings, path: FilePath) -> None:
    """Write rankings to a file that `plackett.read` reads back with no options.

    What the format cannot hold is refused by name. The file is written whole or not at all.

    Parameters
    ----------
    data : Rankings
    path : path
        `.csv`, `.tsv`, `.parquet` or `.xlsx` for the table of `Rankings.to_frame`; or `.soc`,
        `.soi`, `.toc` or `.toi` for PrefLib, which merges repeated rankings and holds no slots or
        other columns. A further `.gz` packs the file.
    """
    require_rankings(data, teams=True)
    if not isinstance(path, str | os.PathLike):
        raise PlackettError(f"the path is a {type(path).__name__}; expected a file's name")
    target = Path(path)
    kind = Path(target.name.lower().removesuffix(".gz")).suffix[1:]
    if kind not in _KINDS:
        suffixes = listing([f".{known}" for known in _KINDS], joiner="or")
        raise PlackettError(
            f"cannot write {printable(path)}: expected a name that ends in {suffixes}"
        )
    require_polars()
    check_writable(path)
    _check_labels(data, target)
    remarks: list[notes.Note] = []
    if kind in preflib_writer.SUFFIXES:
        content, remarks = preflib_writer.preflib_bytes(require_rankings(data), target, kind)
    else:
        frame = data.to_frame()
        if "standing" not in frame.columns and has_marks(pl.Series(data.items)):
            # This column tells the reader that `overvote` and its kin are items.
            frame = frame.with_columns(standing=pl.lit("ranked"))
        content = frame_bytes(frame, kind)
    write_bytes(
        gzip.compress(content, 6, mtime=0) if target.suffix.lower() == ".gz" else content, path
    )
    notes.warn(remarks)


def _check_labels(data: Rankings, path: Path) -> None:
    given = pl.Series(data.items).cast(pl.String)
    read = labels_of([given], printable(path), as_integers=False)
    changed = (
        read.items.extend_constant(None, 1).gather(read.codes[0]).ne_missing(given)
    ).arg_true()
    if len(changed):
        raise PlackettError(
            f"cannot write {printable(path)}: the label {quoted(given[changed[0]])} would not be "
            "read back, since it is blank, has spaces around it or is another spelling of a label; "
            "rename it"
        )
