from pathlib import Path

import numpy as np
import pytest

import plackett as pk
from plackett.results.saved.posterior import to_saved
from plackett.support.archive import write_archive

SAVED = Path(__file__).parents[1] / "saved"


@pytest.fixture(scope="module")
def first_format():
    """Simulated: the geometric-reverse model, two components and an idle item."""
    return pk.load(SAVED / "posterior-1.plackett")


@pytest.mark.parametrize("model", ["luce", "geometric"])
def test_a_saved_posterior_is_the_same(model, tmp_path):
    data = pk.Rankings.from_orderings([[7, 2, 3], [3, 7]])
    posterior = pk.sample(data, model=model, draws=20, scale="elo")
    posterior.save(tmp_path / "saved")
    loaded = pk.load(tmp_path / "saved")
    assert (loaded.to_dict(), loaded.notes) == (posterior.to_dict(), posterior.notes)
    np.testing.assert_array_equal(loaded.draws, posterior.draws)
    assert loaded.predict([2, 7]).equals(posterior.predict([2, 7]))


@pytest.mark.parametrize(
    "damage",
    [
        lambda document, arrays: arrays.update(scores=arrays["scores"][:, :, 1:]),
        lambda document, arrays: arrays.update(levels=arrays["levels"] * np.nan),
        lambda document, arrays: arrays.pop("ess"),
        lambda document, arrays: document.update(model="davidson"),
    ],
)
def test_damage_is_named(first_format, damage, tmp_path):
    document, arrays = to_saved(first_format)
    damage(document, arrays)
    write_archive(tmp_path / "saved", "posterior", 1, document, arrays)
    with pytest.raises(pk.PlackettError, match="is damaged"):
        pk.load(tmp_path / "saved")


def test_a_later_format_asks_for_an_upgrade(first_format, tmp_path):
    write_archive(tmp_path / "saved", "posterior", 3, *to_saved(first_format))
    with pytest.raises(pk.PlackettError, match="upgrade plackett"):
        pk.load(tmp_path / "saved")
