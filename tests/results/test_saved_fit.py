import json
from pathlib import Path

import pytest

import plackett as pk
from plackett.results.saved_fit import to_saved
from plackett.support.archive import write_archive

SAVED = Path(__file__).parents[1] / "saved"


@pytest.mark.parametrize("name", ["fit-1", "fit-1-large"])
def test_format_1_gives_its_stored_values(name):
    """Simulated: davidson with clusters, an order effect, two components and an idle item.

    The second holds the rankings in place of a covariance, as a fit of many items does.
    """
    fit = pk.load(SAVED / f"{name}.plackett")
    stored = json.loads((SAVED / f"{name}.json").read_text(encoding="utf-8"))
    found, summary = fit.to_dict(), stored["summary"]
    rows = found.pop("items") + fit.predict(["Ash", "Birch", "Cedar"], order_effect=True).to_dicts()
    assert rows == [pytest.approx(row) for row in summary.pop("items") + stored["prediction"]]
    assert {key: found[key] for key in summary} == summary
    assert vars(fit.contrast("Ash", "Cedar")) == pytest.approx(stored["contrast"])


@pytest.mark.parametrize(
    ("name", "damage"),
    [
        ("fit-1", lambda document, arrays: arrays.update(values=arrays["values"][1:])),
        ("fit-1", lambda document, arrays: arrays.update(variances=arrays["variances"][1:])),
        ("fit-1", lambda document, arrays: document.update(model="thurstone")),
        ("fit-1-large", lambda document, arrays: arrays.update(entries=arrays["entries"] + 99)),
        ("fit-1-large", lambda document, arrays: arrays.pop("unknowns")),
    ],
)
def test_damage_is_named(name, damage, tmp_path):
    document, arrays = to_saved(pk.load(SAVED / f"{name}.plackett"))
    damage(document, arrays)
    write_archive(tmp_path / "saved", "fit", 1, document, arrays)
    with pytest.raises(pk.PlackettError, match="is damaged"):
        pk.load(tmp_path / "saved")
