import json

import pytest

import plackett as pk
from tests.examples import codes, labelled, message
from tests.models import plain


def test_check_describes_what_was_read():
    rows = [["a", {"b", "c"}, "d"], ["b", "c"], ["c", "b"], ["x", "y"], ["y", "x"], ["z"]]
    found = pk.check(pk.Rankings.from_orderings(rows, weights=[2, 1, 1, 1, 1, 1]))
    assert (found.n_rankings, found.n_items, found.n_with_ties, found.n_with_tails) == (7, 7, 2, 0)
    assert (found.sizes, found.tie_sizes) == ({1: 1, 2: 4, 4: 2}, {2: 2})
    assert found.components == (("a", "b", "c", "d"), ("x", "y"))
    assert (found.never_lost, found.never_won) == (("a",), ("d",))
    assert not found.strongly_connected and found.spectral_gap == 0
    assert found.examples[0] == "a > {b = c} > d"
    assert codes(found) == {"components", "no-maximum", "unused-items"}
    assert found.table().row(-1) == ("z", None, 0, False, False)
    assert json.loads(json.dumps(found.to_dict())) == found.to_dict()


def test_check_names_the_bridge_between_two_cliques():
    cliques = [list("abcd"), list("dcba"), list("xyz"), list("zyx")] * 5
    found = pk.check(pk.Rankings.from_orderings([*cliques, ["a", "x"], ["x", "a"]]))
    assert found.weakest_cut == ("x", "y", "z") and found.weakest_cut_weight == pytest.approx(2)
    assert found.strongly_connected and 0 < found.spectral_gap < 2 * 7 / 12


def test_records_agree_with_the_stages():
    for seed in range(60):
        arrays = plain.random_arrays(seed, count=2, ties=0.3, first=0.5)
        won, lost, seen = set(), set(), set()
        for ranking in range(2):
            for bucket, remaining in plain.stages(arrays, ranking):
                seen |= set(remaining)
                lost |= set(remaining) - set(bucket)
                won |= set(bucket) if len(bucket) < len(remaining) else set()
        found = pk.check(labelled(arrays))
        assert (set(found.never_won), set(found.never_lost)) == (seen - won, seen - lost), seed


def test_the_command_shows_the_facts(cli, shared):
    shown = cli("check", shared / "data/nascar-87.csv").stdout
    assert "36 rankings of 87 items" in shown and "Ahead of no one     Andy Hillenburg" in shown
    assert max(map(len, shown.splitlines())) <= 80


def test_check_foresees_the_prior_of_the_default_fit():
    for seed in range(60):
        data = labelled(plain.random_arrays(seed, count=8, ties=0.3))
        needs_prior = bool({"no-maximum", "level-prior"} & codes(pk.fit(data)))
        assert ("no-maximum" in codes(pk.check(data))) == needs_prior, seed
    found = pk.check(pk.Rankings.from_orderings([[{"a", "z"}, "b"], ["b", "a"], ["a", "b"]]))
    assert found.strongly_connected and "z never lost" in message(found, "no-maximum")
