import json
import logging
import zipfile

import numpy as np
import pytest

import plackett as pk
from plackett.support import progress
from plackett.support.files import written_whole
from tests.examples import simulated


def test_a_failed_write_leaves_the_old_file_and_no_draft(tmp_path):
    target = tmp_path / "result.csv"
    target.write_text("old")
    with pytest.raises(pk.PlackettError, match="No space"), written_whole(target) as draft:
        draft.write_text("half")
        raise OSError(28, "No space left on device")
    assert target.read_text() == "old" and list(tmp_path.iterdir()) == [target]


@pytest.fixture
def saved(tmp_path):
    pk.fit(simulated(4, 3, 30)).save(tmp_path / "fit")
    return tmp_path / "fit"


def test_a_damaged_file_is_refused_or_opens_unchanged(saved):
    whole, expected, rng = saved.read_bytes(), pk.load(saved).to_dict(), np.random.default_rng(0)
    refused = 0
    for _ in range(300):
        damaged = bytearray(whole)
        damaged[rng.integers(len(whole))] ^= 1 << rng.integers(8)
        saved.write_bytes(damaged)
        try:
            assert pk.load(saved).to_dict() == expected
        except pk.PlackettError:
            refused += 1
    assert refused > 150


def test_a_newer_format_asks_for_an_upgrade(saved):
    with zipfile.ZipFile(saved) as archive:
        manifest = json.loads(archive.read("manifest.json"))
        assert all(name.endswith((".json", ".npy")) for name in archive.namelist())
    with zipfile.ZipFile(saved, "w") as archive:
        archive.writestr("manifest.json", json.dumps(manifest | {"format_version": 1000}))
    with pytest.raises(pk.PlackettError, match="upgrade plackett"):
        pk.load(saved)


def test_only_long_and_outermost_work_reports_progress(caplog, monkeypatch):
    def work():
        with progress.progress("Outer", 2) as outer, progress.progress("Inner") as inner:
            inner()
            outer()

    caplog.set_level(logging.INFO, "plackett")
    work()
    assert not caplog.messages
    monkeypatch.setattr(progress, "_SECONDS_BETWEEN_LINES", -1)
    work()
    assert caplog.messages == ["Outer: 1 of 2"]


def test_a_name_that_starts_with_a_tilde_is_a_file(cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "~votes.csv").write_text("winner,loser\na,b\nb,a\n")
    assert cli("fit", "~votes.csv", "-o", "~out.csv", "--save", "~fit").exit_code == 0
    assert (tmp_path / "~out.csv").exists() and pk.load("~fit").items == ("a", "b")
