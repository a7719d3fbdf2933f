"""What every family of the registry must do, and that nothing depends on a family's name."""

import re
from collections import Counter
from contextlib import nullcontext
from dataclasses import replace
from itertools import combinations, permutations
from pathlib import Path

import numpy as np
import pytest

import plackett as pk
from plackett.cli.fit_options import MODEL_NAMES
from plackett.models.family import Family
from plackett.models.registry import FAMILIES
from plackett.models.simulation import simulate
from plackett.rankings.arrays import OPENS, RankingArrays
from tests.models import plain

VALUES = np.array([0.3, -0.9, -0.2])
pytestmark = pytest.mark.parametrize("name", list(FAMILIES))


def log_tie_of(family):
    return {2: -0.5, 3: -1.0} if family.has_tie_weights else {}


def outcome(ranking):
    buckets = np.split(ranking.entries, np.flatnonzero(ranking.marks == OPENS)[1:])
    return tuple(frozenset(bucket.tolist()) for bucket in buckets)


def chances_of_weak_orders(family):
    chances = {}
    for entries in permutations(range(3)):
        for marks in np.ndindex(1, 2, 2):
            ranking = RankingArrays(3, [0, 3], entries, marks, [0], [1.0])
            chances[outcome(ranking)] = np.exp(
                family.log_probability(VALUES, log_tie_of(family), ranking)
            )
    return chances


def drawn(family, count):
    offsets, entries = np.arange(count + 1) * 3, np.tile(np.arange(3), count)
    return simulate(
        family, VALUES, offsets, entries, np.random.default_rng(0), log_tie=log_tie_of(family)
    )[0]


def test_draws_follow_probabilities_that_sum_to_one(name):
    chances, arrays = chances_of_weak_orders(FAMILIES[name]), drawn(FAMILIES[name], 5000)
    seen = Counter(outcome(arrays.span(row, row + 1)) for row in range(len(arrays)))
    assert len(chances) == 13 and sum(chances.values()) == pytest.approx(1)
    for order, chance in chances.items():
        assert abs(seen[order] / 5000 - chance) <= 4 * (chance / 5000) ** 0.5


def test_a_gap_is_the_log_odds_of_a_pair(name):
    family, values = FAMILIES[name], VALUES[:2]
    pairs = (RankingArrays.strict(2, [0, 2], entries) for entries in ([0, 1], [1, 0]))
    win, loss = (family.log_probability(values, log_tie_of(family), pair) for pair in pairs)
    assert win - loss == pytest.approx(family.sign * (values[0] - values[1]))


def test_the_defaults_of_a_family_agree_with_its_own_ways(name):
    family, log_tie = FAMILIES[name], log_tie_of(FAMILIES[name])
    own = family.first_bucket(VALUES[None, :2], log_tie)
    np.testing.assert_allclose(Family.first_bucket(family, VALUES[None, :2], log_tie), own)
    tops = [
        RankingArrays(3, [0, 3], np.roll([0, 1, 2], k), [0, 2, 2], [0], [1.0]) for k in range(3)
    ]
    found = [np.exp(family.log_probability(VALUES, log_tie, top)) for top in tops]
    chances = chances_of_weak_orders(family)
    assert sum(found) == pytest.approx(sum(p for order, p in chances.items() if len(order[0]) == 1))
    with (
        pytest.raises(pk.PlackettError, match="rank the tail") if family.reverse else nullcontext()
    ):
        assert np.exp(Family.log_probability(family, VALUES, log_tie, tops[0])) == pytest.approx(
            found[0]
        )


def test_the_likelihood_has_its_derivatives(name):
    family = FAMILIES[name]
    arrays = plain.random_arrays(
        1, ties=0.3 * family.takes_ties, tails=0.3 * (not family.reverse), below=0
    )
    likelihood = family.likelihood(arrays, None)
    point = np.random.default_rng(0).normal(size=likelihood.n_parameters)

    def terms(values):
        return likelihood.by_ranking(values).log_probabilities

    plain.assert_consistent(likelihood, point, arrays.weights, terms)


def test_a_fit_finds_the_scores_and_predicts_by_its_own_probabilities(name):
    family = FAMILIES[name]
    fit = pk.fit(pk.Rankings((0, 1, 2), drawn(family, 4000)), model=name)
    np.testing.assert_allclose(fit.scores, family.sign * (VALUES - VALUES.mean()), atol=0.1)
    orders = {
        order: fit.probability(list(map(set, order))) for order in chances_of_weak_orders(family)
    }
    first = [sum(p for order, p in orders.items() if order[0] == {item}) for item in range(3)]
    np.testing.assert_allclose(fit.predict([0, 1, 2])["win_outright"], first, atol=0.005)
    for pair in map(list, combinations(range(3), 2)):
        chances = family.pair_chances(*fit._predictor.parameters[pair], fit._predictor.log_tie)
        found = list(vars(fit.head_to_head(*pair)).values())
        np.testing.assert_allclose(found, chances[:: int(family.sign)], atol=0.005)


def all_results(name, folder):
    family = FAMILIES[name]
    sets = np.random.default_rng(0).random((200, 16)).argsort(axis=1)[:, :3]
    data = pk.simulate(np.linspace(-1, 1, 16), sets, model=name)
    fit = pk.fit(data, model=name)
    fit.report(folder / "report.html")
    fit.save(folder / "fit")
    results = [fit, pk.load(folder / "fit"), pk.compare(data, models=[name], folds=2)]
    results += [pk.sample(data, model=name, draws=20)] if "gibbs" in family.methods else []
    found = [result.table().drop("model", strict=False).to_dicts() for result in results]
    for result in results[:2]:
        found += [result.predict(range(size)).to_dicts() for size in (2, 15)]
        found += [result.head_to_head(0, 9), result.probability([3, 1, 2])]
        found += [pk.simulate(result, sets).to_frame().to_dicts()]
    return found, (folder / "report.html").read_text(encoding="utf-8")


def test_a_copy_under_another_name_gives_the_same_results(name, monkeypatch, tmp_path):
    monkeypatch.setattr("plackett.inference.prediction.field._SIMULATED_ENTRIES", 200_000)
    monkeypatch.setitem(FAMILIES, twin := name.upper(), replace(FAMILIES[name], name=twin))
    (found, page), (expected, expected_page) = (all_results(n, tmp_path) for n in (twin, name))
    assert found == expected
    assert twin in page and page.replace(twin, name) == expected_page


def test_the_command_line_knows_it_and_no_code_branches_on_it(name):
    assert list(MODEL_NAMES) == list(FAMILIES)
    comparison = re.compile(
        rf"""(==|!=|\bin|startswith)\W+["']{name}["']|["']{name}["']\s*(==|!=|in\b)"""
    )
    sources = Path(pk.__file__).parent.rglob("*.py")
    owners = [
        path for path in sources if not {"cells", "nn", "io"} & set(path.parts[-4:])
    ]  # They name losses and columns.
    assert not [path.name for path in owners if comparison.search(path.read_text(encoding="utf-8"))]
