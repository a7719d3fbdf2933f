"""The shape of a JSON text, found without parsing it.

Polars gives every record a cell for each field of any record, at every depth. A small file with
many fields can so cost gigabytes, and must be known beforehand.
"""

from dataclasses import dataclass

import numpy as np
import polars as pl

from plackett.support.limits import refuse_above
from plackett.support.types import Ints

MAX_DEPTH = 200
_IS_MARK = bytes(byte in b'"[]{}:' for byte in range(256))
_OTHERS = bytes(byte for byte in range(256) if not _IS_MARK[byte])
_STEPS = bytes(((byte in b"[{") - (byte in b"]}")) % 256 for byte in range(256))
_MIXER = np.uint64(0x9E3779B97F4A7C15)
_KEY_BYTES = 256  # of a longer key, so many at its end tell it from others


@dataclass(frozen=True)
class Outline:
    depth: int
    n_fields: int  # the distinct paths of keys
    n_values: int  # the keys, counting repeats
    n_objects: int  # at the depth that has the most


def outline_of(text: bytes, name: str) -> Outline:
    plain = text.replace(b"\\\\", b"__").replace(b'\\"', b"__") if b"\\" in text else text
    marks = np.frombuffer(plain.translate(None, _OTHERS), np.uint8)
    marks = marks * ~np.logical_xor.accumulate(marks == ord('"'))
    depths = np.cumsum(np.frombuffer(marks.tobytes().translate(_STEPS), np.int8), dtype=np.int32)
    depth = int(depths.max(initial=0))
    advice = "remove the fields that are nested so deep"
    refuse_above(MAX_DEPTH, depth, "levels of nesting", where=name, advice=advice)
    colons = 2 + np.flatnonzero(marks[2:] == ord(":"))
    if not len(colons):
        return Outline(depth, 0, 0, 0)
    places = np.flatnonzero(np.frombuffer(plain.translate(_IS_MARK), bool))
    paths, levels = _hashes(plain, places[colons - 2], places[colons - 1]), depths[colons]
    for level in range(max(levels.min(), 0) + 1, levels.max() + 1):
        inner, outer = np.flatnonzero(levels == level), np.flatnonzero(levels < level)
        paths[inner] += paths[outer[np.searchsorted(outer, inner) - 1]] * _MIXER
    objects = np.bincount(depths[marks == ord("{")].clip(0), minlength=1)
    return Outline(depth, pl.Series(paths).n_unique(), len(paths), int(objects.max()))


def _hashes(text: bytes, starts: Ints, stops: Ints) -> Ints:
    """Of the bytes between each start and stop, eight at a time from the end."""
    words = np.ndarray(len(text) + 1, "<u8", bytes(8) + text, strides=(1,))
    hashes, lengths = np.zeros(len(stops), np.uint64), stops - starts
    for back in range(0, min(lengths.max(), _KEY_BYTES), 8):
        rows = np.flatnonzero(lengths > back) if back else slice(None)
        beyond = (8 * (back + 8 - lengths[rows])).clip(0).astype(np.uint64)
        mixed = (hashes[rows] + (words[stops[rows] - back] >> beyond)) * _MIXER
        hashes[rows] = mixed ^ (mixed >> np.uint64(29))
    return hashes
