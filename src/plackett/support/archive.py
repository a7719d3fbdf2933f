"""Saved files: a zip of one JSON document and `.npy` arrays, with a kind and a format version."""

import json
import zipfile
import zlib
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from plackett.support.errors import PlackettError
from plackett.support.files import FilePath, expanded, written_whole
from plackett.support.text import listing, printable, quoted, shortened

MANIFEST = "manifest.json"
_SIGNS_OF_DAMAGE = (
    zipfile.BadZipFile,
    zlib.error,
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
            manifest = json.loads(archive.read(MANIFEST))
            kind, version = manifest["kind"], manifest["format_version"]
            if kind not in newest:
                raise PlackettError(f"{name} holds a {quoted(kind)}; expected a saved {expected}")
            if version > newest[kind]:
                raise PlackettError(
                    f"{name} has format version {version}, and this release reads up to "
                    f"{newest[kind]}; upgrade plackett"
                )
            arrays = {key: _read_array(archive, key) for key in manifest["arrays"]}
        yield Archive(kind, version, manifest["content"], arrays)
    except PlackettError:
        raise
    except _SIGNS_OF_DAMAGE as error:
        raise PlackettError(
            f"{name} is damaged or is not a saved {expected} ({shortened(error)}); "
            "restore it or save it again"
        ) from error


def _read_array(archive: zipfile.ZipFile, key: str) -> NDArray[Any]:
    with archive.open(f"{key}.npy") as member:
        array = np.lib.format.read_array(member, allow_pickle=False)
        if member.read(1):  # Reaching the end is also what verifies the checksum.
            raise ValueError(f"{key} is longer than its header says")
        return array
