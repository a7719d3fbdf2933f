import json
import math

import numpy as np
import pytest

import plackett as pk
from tests.planning.graphs import chain

SETS = [[0, 1, 2], [1, 2, 3], [0, 3], [0, 1]]


def codes(result):
    return {note.code for note in result.notes}


def reasons(result):
    return dict(result.table().select("name", "reason").rows())


def test_the_reference(shared):
    reference = json.loads((shared / "reference" / "bounds.json").read_text())
    result = pk.bounds(reference.pop("sets"), bound=reference["bound"])
    for name, value in reference.items():
        assert getattr(result, name) == (value and pytest.approx(value, abs=1e-8)), name
    assert "spectral gap above" in reasons(result)["ml_upper"]


def test_upper_bounds_for_pairs():
    result = pk.bounds([[0, 1], [1, 2], [2, 0]], bound=0.5)
    odds, root = (1 + math.e) ** 2, math.sqrt(math.log(3))
    assert result.ml_upper == pytest.approx(4 * odds * 3**0.5 * root / 3)
    assert result.random_ml_upper == pytest.approx(4 * odds * 3**0.5 * root)
    assert result.random_independent_breaking_upper == pytest.approx(4 * odds * 3**0.5 * root)
    assert result.random_full_breaking_upper == pytest.approx(4 * odds * 1.5**0.5 * root)


def test_upper_bounds_for_many_triples():
    result = pk.bounds(pk.Rankings.from_orderings([[0, 1, 2]], weights=[1e4]), bound=0.5)
    gap, log = 1.5e4, math.log(3)
    margin = gap - 16 * math.e * (gap * log) ** 0.5
    assert result.ml_upper == pytest.approx(8 * math.e**2 * (6e4 * log) ** 0.5 / margin)
    assert result.random_ml_upper == pytest.approx(32 * math.e**2 * (18 * log / 3e4) ** 0.5)


def test_noise_by_name_or_by_fisher_information():
    logistic = pk.bounds(SETS, bound=1, noise="logistic")
    assert logistic.oracle_lower == pytest.approx((1 / 2 + 2 / 3) / (2 / 3 + math.pi**2 / 2))
    assert pk.bounds(SETS, bound=1, noise=1 / 3).oracle_lower == logistic.oracle_lower
    assert pk.bounds(SETS, noise="normal").oracle_lower == pk.bounds(SETS).oracle_lower
    assert logistic.cramer_rao_lower is None
    assert "Gumbel" in reasons(logistic)["cramer_rao_lower"]


def test_a_weight_is_copies_and_a_single_item_is_nothing():
    weighted = pk.bounds(pk.Rankings.from_orderings([*SETS, [2]], weights=[3, 1, 1, 1, 5]))
    copied = pk.bounds([set(SETS[0]), SETS[0], *SETS])
    assert weighted.table()["value"].to_list() == pytest.approx(copied.table()["value"].to_list())
    assert "single-item" in codes(weighted)


def test_ballots_hold_every_item_and_get_a_warning():
    with pytest.warns(pk.PlackettWarning, match="ranked in full"):
        result = pk.bounds(pk.Rankings.from_orderings([["a"], ["b", "c"]], unlisted="below"))
    assert (result.mean_size, result.spectral_gap) == pytest.approx((3, 3))


def test_a_graph_in_pieces():
    result = pk.bounds(pk.Rankings.from_orderings([["a", "b"], ["c", "d"]], items=list("abcde")))
    assert result.spectral_gap == 0
    assert result.table()["value"].count() == 1
    assert "3 groups" in reasons(result)["cramer_rao_lower"]
    assert "nothing: e" in result.notes[0].message
    json.dumps(result.to_dict(), allow_nan=False)


def test_a_large_chain():
    n = 5000
    result = pk.bounds(chain(n))
    assert result.eigenvalues is None
    assert result.spectral_gap == pytest.approx(4 * np.sin(np.pi / 2 / n) ** 2)
    assert result.largest_eigenvalue == pytest.approx(4, rel=1e-3)
    assert result.cramer_rao_lower == pytest.approx(4 * (n * n - 1) / 6, rel=0.01)
    assert "sparse-spectrum" in codes(result)


@pytest.mark.parametrize(
    ("sets", "options", "words"),
    [
        (SETS, {"bound": 0}, "above 0"),
        (SETS, {"bound": 1e4}, "to 100"),
        (SETS, {"noise": "cauchy"}, "Fisher information"),
        ([[0], [1]], {}, "two items"),
        ("races.csv", {}, "plackett.read"),
    ],
)
def test_refusals(sets, options, words):
    with pytest.raises(pk.PlackettError, match=words):
        pk.bounds(sets, **options)
