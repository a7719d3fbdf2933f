"""A small saved file costs little to open, whatever it claims to hold."""

import io
import json
import struct
import tracemalloc
import zipfile
from pathlib import Path

import numpy as np
import pytest

import plackett as pk
from plackett.support.archive import MANIFEST, open_archive

SAVED = Path(__file__).parents[1] / "saved"
LARGE = 30_000_000


def repacked(source, path, method=zipfile.ZIP_DEFLATED, **changed):
    with zipfile.ZipFile(source) as old, zipfile.ZipFile(path, "w", method) as new:
        for name in old.namelist():
            new.writestr(name, changed.get(Path(name).stem, old.read(name)))
    return path


def npy(shape, descr="<f8"):
    header = {"descr": descr, "fortran_order": False, "shape": shape}
    np.lib.format.write_array_header_1_0(content := io.BytesIO(), header)
    return content.getvalue()


def assert_refused_cheaply(path, words, kind="fit"):
    tracemalloc.start()
    try:
        with pytest.raises(pk.PlackettError, match=words), open_archive(path, {kind: 1}):
            pass
        assert tracemalloc.get_traced_memory()[1] < LARGE / 10
    finally:
        tracemalloc.stop()


def test_a_file_that_was_zipped_again_opens(tmp_path):
    path = repacked(SAVED / "fit-1.plackett", tmp_path / "fit")
    assert pk.load(path).to_dict() == pk.load(SAVED / "fit-1.plackett").to_dict()


@pytest.mark.parametrize(
    ("name", "kind", "member"),
    [
        ("fit-1.plackett", "fit", "values"),
        ("fit-1.plackett", "fit", "manifest"),
        ("posterior-1.plackett", "posterior", "scores"),
        ("cells-1.model", "cell model", "centres"),
    ],
)
def test_a_member_that_inflates_is_refused(name, kind, member, tmp_path):
    content = npy((LARGE // 8,)) + bytes(LARGE)
    path = repacked(SAVED / name, tmp_path / name, **{member: content})
    assert_refused_cheaply(path, "bytes once unpacked is past the limit", kind)


@pytest.mark.parametrize("member", [MANIFEST, "values.npy"])
def test_so_is_one_that_understates_its_size(member, tmp_path):
    content = b"\x93NUMPY\x02\x00" + struct.pack("<I", LARGE) + bytes(LARGE)
    path = repacked(SAVED / "fit-1.plackett", tmp_path / "fit", **{Path(member).stem: content})
    stated = struct.pack("<I", len(content))
    assert path.read_bytes().count(stated) == 2
    path.write_bytes(path.read_bytes().replace(stated, struct.pack("<I", 5000)))
    assert_refused_cheaply(path, "damaged")


def test_so_are_other_methods_and_arrays_that_take_no_bytes(tmp_path):
    source, path = SAVED / "fit-1.plackett", tmp_path / "fit"
    assert_refused_cheaply(repacked(source, path, zipfile.ZIP_BZIP2), "other than deflate")
    for content in (npy((10**12, 0)), npy((10**12,), "|V0")):
        assert_refused_cheaply(repacked(source, path, values=content), "not an array of numbers")


def test_an_array_is_read_once_however_often_it_is_listed(tmp_path, monkeypatch):
    manifest = {"kind": "fit", "format_version": 1, "arrays": ["values"] * 9, "content": {}}
    path = repacked(SAVED / "fit-1.plackett", tmp_path / "fit", manifest=json.dumps(manifest))
    reads = iter([np.ones(1)])
    monkeypatch.setattr(np.lib.format, "read_array", lambda file, **_: file.read() and next(reads))
    with open_archive(path, {"fit": 1}) as archive:
        assert list(archive.arrays) == ["values"]
