import json
from pathlib import Path

import numpy as np
import polars as pl
import pytest

import plackett as pk
from plackett.results.saved.history import to_saved
from plackett.support.archive import write_archive

SAVED = Path(__file__).parents[1] / "saved"


def values_of(history, fixtures):
    paths = history.paths(history.items[:1]).with_columns(pl.col("time").cast(pl.String))
    return {
        "summary": history.to_dict(),
        "path": paths.to_dicts(),
        "forecast": history.forecast(pl.DataFrame(fixtures)).to_dicts(),
    }


def assert_within(stored, found):
    """Opening fits it again, to a tolerance; later releases may add keys."""
    if isinstance(stored, dict | list):
        assert len(found) >= len(stored)
        for key in stored if isinstance(stored, dict) else range(len(stored)):
            assert_within(stored[key], found[key])
    else:
        assert found == (pytest.approx(stored, abs=1e-5) if isinstance(stored, float) else stored)


@pytest.mark.parametrize("path", sorted(SAVED.glob("*.history")), ids=lambda path: path.stem)
def test_every_released_history_gives_its_stored_values_and_saves_again(path, tmp_path):
    """All are simulated."""
    stored = json.loads(path.with_suffix(".json").read_text(encoding="utf-8"))
    fixtures = stored.pop("fixtures")
    pk.load(path).save(tmp_path / "again")
    for file in (path, tmp_path / "again"):
        assert_within(stored, values_of(pk.load(file), fixtures))


@pytest.mark.parametrize(
    "damage",
    [
        lambda document, arrays: arrays.update(times=arrays["times"][::-1]),
        lambda document, arrays: arrays.update(weights=arrays["weights"] * np.nan),
        lambda document, arrays: document["effects"][0]["motion"].update(drift=-1.0),
        lambda document, arrays: document["effects"][0]["values"][0].pop(),
        lambda document, arrays: document.update(covariates=["rain"]),
    ],
)
def test_a_damaged_history_is_refused(damage, tmp_path):
    document, arrays = to_saved(pk.load(SAVED / "history-1.history"))
    damage(document, arrays)
    write_archive(tmp_path / "saved", "history", 1, document, arrays)
    with pytest.raises(pk.PlackettError, match="damaged"):
        pk.load(tmp_path / "saved")
