from collections import Counter

import numpy as np
import pytest

import plackett as pk
from plackett.planning.accuracy import ranked_by_chance
from plackett.planning.batches import next_batch
from plackett.planning.batches.study import Study
from plackett.planning.designs.assignment import random_sets
from tests.planning.graphs import plain_laplacian, regular


@pytest.fixture(params=["exact", "sketched"])
def either_way(request, monkeypatch):
    if request.param == "sketched":
        monkeypatch.setattr(next_batch, "MOST_DENSE_ITEMS", 0)


def ranked(rows, scores, seed=0):
    return pk.Rankings.from_orderings(ranked_by_chance(rows, scores, np.random.default_rng(seed)))


def lopsided(n_items=40, size=3):
    rng = np.random.default_rng(0)
    keys = np.log(np.arange(1, n_items + 1)) - rng.gumbel(size=(15 * n_items, n_items))
    return ranked(np.argsort(keys)[:, :size], rng.uniform(-1, 1, n_items))


def test_absorbing_sets_is_inverting_again():
    rng = np.random.default_rng(0)
    information, importance = plain_laplacian(6, regular(6, 3, 2)) + np.eye(6), rng.random(6)
    start = np.linalg.inv(information)
    covariance, gains = map(next_batch._Downdated, (start, start * importance @ start))
    for _ in range(40):  # enough for the pending terms to be taken in
        members = rng.permutation(6)[:3].tolist()
        rows = (np.array([matrix.row(at) for at in members]) for matrix in (gains, covariance))
        next_batch._absorb(covariance, gains, members, *rows, np.full((3, 6), 0.5))
        information += plain_laplacian(6, [members])
        inverse = np.linalg.inv(information)
        for matrix, expected in ((covariance, inverse), (gains, inverse * importance @ inverse)):
            np.testing.assert_allclose([matrix.row(at) for at in range(6)], expected, atol=1e-12)
            np.testing.assert_allclose(matrix.diagonal, np.diag(expected), atol=1e-12)


def test_a_batch_does_more_than_a_third_more_random_sets(either_way):
    data = lopsided()
    study = Study.of(data._arrays, pk.fit(data).scores, None)
    ours = np.array(pk.design(size=3, n_rankings=70, given=data).sets)
    random = random_sets(40, np.full(100, 3), np.random.default_rng(0)).entries.reshape(-1, 3)
    assert study.rmse_after(ours) < study.rmse_after(random)
    assert len({frozenset(members) for members in ours}) == 70


@pytest.mark.filterwarnings("error::plackett.PlackettWarning")
def test_components_are_joined_first_and_new_items_taken(either_way):
    sets = [["a", "b"], ["b", "a"], ["c", "d"], ["d", "c"], ["e", "f"]] * 5
    design = pk.design(["a", "new"], size=2, n_rankings=8, given=pk.Rankings.from_orderings(sets))
    assert design.items == (*"abcdef", "new")
    assert pk.bounds(sets + design.sets[:3]).n_items == 7
    assert pk.bounds(sets + design.sets[:3]).spectral_gap > 0
    assert design.table()["ranking"][0] == 26


def test_a_name_that_the_reader_trimmed_is_not_a_new_item():
    names = ["Ash ", "Elm", "Oak"]
    sheet = pk.design(names, size=2, n_rankings=6).table().with_columns(rank="slot")
    batch = pk.design(names, size=2, n_rankings=2, given=pk.read(sheet))
    assert batch.items == ("Ash", "Elm", "Oak")


def test_a_batch_too_small_to_join_says_what_would_be_enough():
    data = pk.Rankings.from_orderings([[0, 1], [2, 3], [4, 5], [6, 7]])
    with pytest.warns(pk.PlackettWarning, match="takes 3 rankings"):
        assert pk.design(size=2, n_rankings=1, given=data).predicted_rmse is None


def test_a_new_item_meets_many_others(either_way):
    data = ranked(regular(20, 2, 200), np.zeros(20))
    sets = pk.design(21, size=2, n_rankings=12, given=data).sets
    assert all(20 in members for members in sets)
    assert len({frozenset(members) for members in sets}) >= 10


def test_a_weak_link_is_mended(either_way):
    rows = np.vstack([regular(20, 2, 60), regular(20, 2, 60) + 20, [[0, 20]] * 2])
    sets = pk.design(size=2, n_rankings=10, given=ranked(rows, np.zeros(40))).sets
    assert all(min(members) < 20 <= max(members) for members in sets)


def test_top_asks_about_the_contenders_in_varied_sets(either_way):
    data = ranked(regular(30, 3, 80), np.linspace(-3, 3, 30))
    sets = np.array(pk.design(size=3, n_rankings=30, given=data, top=3).sets)
    assert (sets >= 25).mean() > 0.5
    assert max(Counter(map(frozenset, sets)).values()) <= 2


def test_a_target_takes_just_enough_sets(either_way):
    data = lopsided()
    design = pk.design(size=3, target_error=0.25, given=data)
    assert 0.247 < design.predicted_rmse <= 0.25
    assert pk.design(size=3, target_error=3, given=data).sets == []


def test_the_prediction_matches_the_errors_of_the_fit_that_follows():
    scores = np.linspace(-1, 1, 30)
    rng = np.random.default_rng(0)
    first = ranked_by_chance(regular(30, 3, 30), scores, rng)
    design = pk.design(size=3, n_rankings=600, given=pk.Rankings.from_orderings(first))
    both = np.vstack([first, ranked_by_chance(np.array(design.sets), scores, rng)])
    errors = pk.fit(pk.Rankings.from_orderings(both)).table()["se"].to_numpy()
    assert design.predicted_rmse == pytest.approx(np.sqrt(np.mean(errors**2)), rel=0.05)


@pytest.mark.parametrize(
    "name", ["puddings.csv", "golf-2021.csv", "preflib/burlington.toi", "beans-tricot.csv"]
)
def test_ties_tails_and_ballots(shared, name):
    design = pk.design(["new"], size=3, n_rankings=5, given=pk.read(shared / "data" / name))
    assert "new" in design.sets[0]
    assert 0 < design.predicted_rmse < 20


@pytest.mark.parametrize(
    ("items", "options", "words"),
    [
        (None, {"target_error": 1e-4}, r"at least [\d,]+ more rankings"),
        (None, {"n_rankings": 5, "top": 41}, "from 1 to 40"),
        (None, {"n_rankings": 5, "method": "random"}, "ignores the data"),
        (None, {"n_rankings": 5, "spread": 2}, "no use with --given"),
        (10, {"n_rankings": 5}, "name the new items"),
        (["a"], {"n_rankings": 5}, "integers"),
    ],
)
def test_refusals(items, options, words):
    with pytest.raises(pk.PlackettError, match=words):
        pk.design(items, size=3, given=lopsided(), **options)


def test_the_sketch_does_nearly_as_well_as_the_dense_covariance(monkeypatch):
    options = {"size": 3, "n_rankings": 100, "given": lopsided()}
    exact = pk.design(**options).predicted_rmse
    monkeypatch.setattr(next_batch, "MOST_DENSE_ITEMS", 0)
    assert pk.design(**options).predicted_rmse == pytest.approx(exact, rel=0.01)


def test_suggested_batches_lower_the_true_error_more_than_random_ones(either_way):
    """Sets that matched items by estimated score would look good on paper and fail here."""
    errors = np.zeros(2)
    for run in range(40):
        rng = np.random.default_rng(run)
        scores = rng.uniform(-1, 1, 50)
        keys = np.log(np.arange(1, 51)) - rng.gumbel(size=(1000, 50))
        start = ranked_by_chance(np.argsort(keys)[:, :2], scores, rng)
        ours = pk.design(50, size=2, n_rankings=400, given=pk.Rankings.from_orderings(start)).sets
        random = random_sets(50, np.full(400, 2), rng).entries.reshape(-1, 2)
        for index, rows in enumerate((np.array(ours), random)):
            both = np.vstack([start, ranked_by_chance(rows, scores, rng)])
            errors[index] += np.var(pk.fit(pk.Rankings.from_orderings(both)).scores - scores)
    assert errors[0] < 0.85 * errors[1]


def test_foregone_conclusions_are_not_asked(either_way):
    scores = np.linspace(-8, 8, 40)
    sets = pk.design(size=2, n_rankings=60, given=ranked(regular(40, 4, 100), scores)).sets
    assert np.ptp(scores[sets], axis=1).mean() < 4  # Random pairs are 5.5 apart.
