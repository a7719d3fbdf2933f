import json
import pickle
from pathlib import Path

import numpy as np
import polars as pl
import pytest

import plackett as pk
from plackett.results.saved.fit import to_saved
from plackett.support.archive import open_archive, write_archive

SAVED = Path(__file__).parents[1] / "saved"


def within(stored, found):
    """What was stored of each value; later releases may add keys."""
    if isinstance(stored, dict):
        return {key: within(stored[key], found[key]) for key in stored}
    if isinstance(stored, list):
        return [within(*pair) for pair in zip(stored, found, strict=True)]
    return pytest.approx(found, abs=1e-8) if isinstance(stored, float) else found


@pytest.mark.parametrize("path", sorted(SAVED.glob("*.plackett")), ids=lambda path: path.stem)
def test_every_released_file_gives_its_stored_values_and_saves_again(path, tmp_path):
    """All are simulated. A large one holds what a fit of many items does, on a few items."""
    stored = json.loads(path.with_suffix(".json").read_text(encoding="utf-8"))
    field = stored.pop("field", ["Ash", "Birch", "Cedar"])
    options = stored.pop("options", {"order_effect": True} if path.stem.startswith("fit") else {})
    fixtures = stored.pop("fixtures", None)
    pk.load(path).save(tmp_path / "again")
    for result in (pk.load(path), pk.load(tmp_path / "again")):
        found = {
            "summary": result.to_dict(),
            "prediction": result.predict(field, **options).to_dicts(),
            "contrast": vars(result.contrast("Ash", "Cedar")),
        }
        if fixtures:
            chances = result.forecast(pl.DataFrame(fixtures), new_items="average", top=1)
            found["forecast"] = chances.to_dicts()
        if "cars" in stored:
            found["cars"] = result.effects("car").table().to_dicts()
        assert stored == within(stored, found)


@pytest.mark.parametrize(
    ("name", "damage"),
    [
        ("fit-1", lambda document, arrays: arrays.update(values=arrays["values"][1:])),
        ("fit-1", lambda document, arrays: arrays.update(variances=arrays["variances"][1:])),
        ("fit-1", lambda document, arrays: document.update(model="thurstone")),
        ("fit-1-large", lambda document, arrays: arrays.update(entries=arrays["entries"] + 99)),
        ("fit-1-large", lambda document, arrays: arrays.pop("unknowns")),
        ("fit-1-large", lambda _, arrays: np.put(arrays["units0_indptr"], -1, 0)),
    ],
)
def test_damage_is_named(name, damage, tmp_path):
    document, arrays = to_saved(pk.load(SAVED / f"{name}.plackett"))
    damage(document, arrays)
    write_archive(tmp_path / "saved", "fit", 1, document, arrays)
    with pytest.raises(pk.PlackettError, match="is damaged"):
        pk.load(tmp_path / "saved")


@pytest.mark.parametrize(("name", "kind"), [("fit-1", "fit"), ("posterior-1", "posterior")])
def test_a_pickle_of_the_first_release_finds_its_reader(name, kind):
    with open_archive(SAVED / f"{name}.plackett", {kind: 1}) as archive:
        reader = pickle.loads(f"cplackett.results.saved_{kind}\nfrom_saved\n.".encode())
        restored = reader(archive.document, archive.arrays)
    assert restored.to_dict() == pk.load(SAVED / f"{name}.plackett").to_dict()


def test_version_1_says_held_only_where_it_can_tell():
    free, unknown = (pk.load(SAVED / f"fit-1-{n}.plackett") for n in ("geometric", "large-prior"))
    assert free.table()["held"].to_list() == [False] * 7 and not unknown.table()["held"].count()
