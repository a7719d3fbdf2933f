"""Saved files: a zip of one JSON document and `.npy` arrays, with a kind and a format version."""

import io
import json
import os
import tokenize
import zipfile
import zlib
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from typing import IO, Any

import numpy as np
from numpy.typing import NDArray

from plackett.support.errors import PlackettError
from plackett.support.files import FilePath, expanded, written_whole
from plackett.support.limits import refuse_above
from plackett.support.text import listing, printable, quoted, shortened

MANIFEST = "manifest.json"
# Files are written unpacked. This leaves room for one that someone has zipped again.
_MOST_INFLATION, _SPARE_BYTES = 10, 2_000_000
# The zip module inflates the other methods without bound, whatever size a member states.
_METHODS = (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED)
_SIGNS_OF_DAMAGE = (
    zipfile.BadZipFile,
    zlib.error,
    tokenize.TokenError,
    SyntaxError,
    EOFError,
    LookupError,
    ValueError,
    TypeError,
    AttributeError,
    OverflowError,
    MemoryError,
    RuntimeError,
    OSError,
)


@dataclass(frozen=True, eq=False)
class Archive:
    kind: str
    version: int
    document: dict[str, Any]
    arrays: dict[str, NDArray[Any]]


def write_archive(
    path: FilePath,
    kind: str,
    version: int,
    document: Mapping[str, Any],
    arrays: Mapping[str, NDArray[Any]],
) -> None:
    manifest = {
        "kind": kind,
        "format_version": version,
        "arrays": list(arrays),
        "content": document,
    }
    # ZipInfo's fixed date makes equal results equal files.
    with written_whole(path) as draft, zipfile.ZipFile(draft, "w") as archive:
        archive.writestr(zipfile.ZipInfo(MANIFEST), json.dumps(manifest, allow_nan=False))
        for name, array in arrays.items():
            with archive.open(zipfile.ZipInfo(f"{name}.npy"), "w", force_zip64=True) as member:
                np.save(member, array, allow_pickle=False)


@contextmanager
def open_archive(path: FilePath, newest: Mapping[str, int]) -> Iterator[Archive]:
    """Yield a saved file of one of these kinds. A failure to make sense of it is called damage."""
    name, expected = printable(path), listing(list(newest), joiner="or")
    try:
        source = expanded(path).open("rb")
    except OSError as error:
        raise PlackettError(f"cannot read {name}: {error.strerror}; check the path") from error
    try:
        with source, zipfile.ZipFile(source) as archive:
            size = os.fstat(source.fileno()).st_size
            _refuse_inflation(archive, size, name)
            with _member(archive, MANIFEST) as member:
                manifest = json.load(member)
            json.dumps(manifest, allow_nan=False)  # Python reads NaN, which JSON does not have.
            kind, version = manifest["kind"], manifest["format_version"]
            if kind not in newest:
                raise PlackettError(f"{name} holds a {quoted(kind)}; expected a saved {expected}")
            if version > newest[kind]:
                raise PlackettError(
                    f"{name} has format version {version}, and this release reads up to "
                    f"{newest[kind]}; upgrade plackett"
                )
            keys = dict.fromkeys(manifest["arrays"])
            arrays = {key: _read_array(archive, key, size) for key in keys}
        yield Archive(kind, version, manifest["content"], arrays)
    except PlackettError:
        raise
    except _SIGNS_OF_DAMAGE as error:
        raise PlackettError(
            f"{name} is damaged or is not a saved {expected} ({shortened(error)}); "
            "restore it or save it again"
        ) from error


def _refuse_inflation(archive: zipfile.ZipFile, size: int, name: str) -> None:
    members = archive.infolist()
    if any(member.compress_type not in _METHODS for member in members):
        raise ValueError("it is packed by a method other than deflate")
    refuse_above(
        _MOST_INFLATION * size + _SPARE_BYTES,
        sum(member.file_size for member in members),
        "bytes once unpacked",
        where=name,
        advice="use the file as it was saved, or zip it again with no compression",
    )


def _member(archive: zipfile.ZipFile, name: str) -> IO[bytes]:
    """A read of deflated bytes stops at the length that it asks for, not at the stated size."""
    stated, member = archive.getinfo(name), archive.open(name)
    if stated.compress_type == zipfile.ZIP_STORED:
        return member
    with member:
        return io.BytesIO(member.read(stated.file_size))


def _read_array(archive: zipfile.ZipFile, key: str, size: int) -> NDArray[Any]:
    with _member(archive, f"{key}.npy") as member:
        array = np.lib.format.read_array(member, allow_pickle=False)
        if member.read(1):  # Reaching the end is also what verifies the checksum.
            raise ValueError(f"{key} is longer than its header says")
    # An empty array takes no bytes, however long its other sides are.
    if array.dtype.kind not in "biuf" or (array.size == 0 and max(array.shape) > size):
        raise ValueError(f"{key} is not an array of numbers")
    return array.astype(array.dtype.newbyteorder("="), copy=False)
