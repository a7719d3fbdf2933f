import json
import pickle
import sys

import numpy as np
import polars as pl
import pytest
from scipy.stats import beta

import plackett as pk
from plackett.models.registry import FAMILIES
from plackett.models.simulation import simulate
from plackett.rankings.arrays import OPENS

TIED = [["a", {"b", "c"}, "d"], ["d", "a", "b"], [{"a", "c"}, "b"], ["b", "c", "d", "a"]]


def codes(result):
    return {note.code: note for note in result.notes}


def reference(shared, name):
    return json.loads((shared / "reference" / f"{name}.json").read_text())


@pytest.fixture(scope="module")
def golf(shared):
    return pk.sample(pk.read(shared / "data/golf-2021.csv"), prior="beta:1,1", draws=2500)


@pytest.fixture(scope="module")
def three_to_one():
    """Under gamma:1,1 the chance that a beats b has the posterior Beta(4, 2)."""
    data = pk.Rankings.from_orderings([["a", "b"], ["b", "a"]], weights=[3, 1])
    return pk.sample(data, draws=10_000)


def assert_matches(posterior, expected):
    table = posterior.table()
    mean, sd = (
        np.array([expected[key][i] for i in table["item"]]) for key in ("theta_mean", "theta_sd")
    )
    assert np.abs((table["theta"].to_numpy() - mean) / sd).max() < 0.08
    np.testing.assert_allclose(table["theta_se"], sd, 0.08)
    assert posterior.converged


@pytest.mark.parametrize("model", ["geometric", "geometric-reverse"])
@pytest.mark.parametrize("name", ["puddings", "nasa"])
def test_posterior_means_match_the_references(shared, name, model):
    expected = reference(shared, f"{name}-{model}")
    data = pk.read(shared / expected["data"])
    posterior = pk.sample(data, model=model, prior="beta:1,1", draws=2500)
    assert_matches(posterior, expected["posterior"])
    best = posterior.table()["theta"].to_numpy()[[0, -1]]
    assert (best[0] > best[1]) == (model == "geometric")


def test_golf_matches_the_reference(shared, golf):
    assert_matches(golf, reference(shared, "golf-geometric")["posterior"])


def test_golf_predicts_the_last_event(shared, golf):
    expected = reference(shared, "golf-geometric")["held_out_event"]
    wins = expected["win_probability_with_playoff"]
    field = pl.read_csv(shared / "data/golf-2021-last-event.csv")["player"].to_list()
    # The reference is a simulation too: 40,000 events leave it an error of about 0.001.
    np.testing.assert_allclose(golf.predict(field)["win"], [wins[name] for name in field], 0, 0.004)
    eta = golf._parameters(golf._roster.places_of(field)).ravel()
    offsets, rng = np.arange(0, eta.size + 1, len(field)), np.random.default_rng(0)
    events, _ = simulate(FAMILIES["geometric"], eta, offsets, np.arange(eta.size), rng)
    assert (events.marks == OPENS).sum() / len(events) == pytest.approx(
        expected["mean_buckets"], abs=0.07
    )


def test_the_automatic_prior_keeps_one_event_players_from_the_top(shared, golf):
    assert codes(golf)["prior-mean"].warning
    assert "towards the top" in codes(golf)["prior-mean"].message
    assert golf.table()["n"][:5].max() == 1
    data = pk.read(shared / "data/golf-2021.csv")
    posterior = pk.sample(data, draws=200)
    first, second = map(float, posterior.prior.removeprefix("beta:").split(","))
    assert first / (first + second) == pytest.approx(
        pk.fit(data).table()["theta"].mean(), rel=0.005
    )
    assert posterior.prior in codes(posterior)["prior"].message
    assert "prior-mean" not in codes(posterior)
    assert posterior.table()["n"][:10].min() > 10


def test_summaries_of_a_known_posterior(three_to_one):
    gap, known = three_to_one.contrast("a", "b"), beta(4, 2)
    ends = known.ppf([0.025, 0.975])
    assert (three_to_one.model, three_to_one.prior) == ("luce", "gamma:1,1")
    assert (gap.estimate, gap.se) == pytest.approx((5 / 6, 0.9637), abs=0.02)
    assert [gap.lower, gap.upper] == pytest.approx(np.log(ends / (1 - ends)), abs=0.06)
    first = three_to_one.table().row(0, named=True)
    halves = [value / 2 for value in vars(gap).values()]
    assert [first[key] for key in ("score", "se", "lower", "upper")] == pytest.approx(halves)
    assert (first["rank_lower"], first["rank_upper"], first["n"]) == (1, 2, 4)
    assert 2**0.5 * first["quasi_se"] == pytest.approx(gap.se)
    ahead = known.sf(0.5)
    ranks = three_to_one.rank_probabilities()
    assert ranks["item", "rank"].rows() == [("a", 1), ("a", 2), ("b", 1), ("b", 2)]
    np.testing.assert_allclose(ranks["probability"], [ahead, 1 - ahead, 1 - ahead, ahead], 0, 0.01)
    chance = 1 / (1 + np.exp(-gap.estimate))
    assert three_to_one.log_likelihood == pytest.approx(np.log(chance**3 * (1 - chance)))


def test_predictions_average_over_the_draws(three_to_one):
    """At the mean gap the chance would be 0.697."""
    np.testing.assert_allclose(three_to_one.predict(["b", "a"])["win"], [1 / 3, 2 / 3], 0, 0.005)
    pair = three_to_one.head_to_head("a", "b")
    assert (pair.win, pair.tie, pair.loss) == pytest.approx((2 / 3, 0, 1 / 3), abs=0.005)


@pytest.mark.parametrize("model", ["geometric", "geometric-reverse"])
def test_head_to_head_gives_back_plentiful_outcomes(model):
    data = pk.Rankings.from_orderings([[1, 2], [{1, 2}], [2, 1]], weights=[5000, 3000, 2000])
    pair = pk.sample(data, model=model).head_to_head(1, 2)
    assert (pair.win, pair.tie, pair.loss) == pytest.approx((0.5, 0.3, 0.2), abs=0.002)


def test_the_output_has_the_shape_of_a_fit():
    data = pk.Rankings.from_orderings(TIED)
    fit, posterior = pk.fit(data).to_dict(), pk.sample(data).to_dict()
    assert set(posterior) - {"chains"} == set(fit)
    assert list(posterior["items"][0]) == [
        *list(fit["items"][0])[:-1],
        "theta_se",
        "ess",
        "r_hat",
        "held",
    ]
    json.dumps(posterior, allow_nan=False)


def test_draws_depend_on_the_seed_alone():
    data = pk.Rankings.from_orderings(TIED)
    one, several = (pk.sample(data, draws=50, chains=3, threads=count) for count in (1, 3))
    assert one.draws.shape == (3, 50, 4)
    assert not one.draws.flags.writeable
    np.testing.assert_array_equal(one.draws, several.draws)
    np.testing.assert_array_equal(
        one.draws, pk.sample(data, prior=one.prior, draws=50, chains=3).draws
    )
    assert len(np.unique([one.draws, pk.sample(data, draws=50, chains=3, seed=1).draws])) == 1200


def test_a_weight_is_so_many_copies():
    weighted = pk.Rankings.from_orderings(TIED, weights=[3, 1, 1, 1])
    copied = pk.Rankings.from_orderings(TIED[:1] * 2 + TIED)
    np.testing.assert_allclose(pk.sample(weighted).scores, pk.sample(copied).scores, 0, 0.06)


def test_components_and_idle_items():
    data = pk.Rankings.from_orderings(
        [*TIED, ["x", "y"], ["y", "x"], [{"x", "y"}]], items=["idle", *"xyabcd"]
    )
    with pytest.warns(pk.PlackettWarning, match="2 components"):
        posterior = pk.sample(data)
    table, draws = posterior.table(), posterior.draws
    assert table["component"].to_list() == [1, 1, 1, 1, 2, 2, None]
    assert table["rank_upper"].to_list() == [4, 4, 4, 4, 2, 2, None]
    assert np.isnan(draws[:, :, 0]).all()
    np.testing.assert_allclose([draws[:, :, 1:3].sum(2), draws[:, :, 3:].sum(2)], 0, 0, 1e-12)
    ranks = posterior.rank_probabilities()
    assert ranks["item"].unique(maintain_order=True).to_list() == table["item"][:6].to_list()
    totals = ranks.group_by("component", "rank").agg(pl.sum("probability"))
    np.testing.assert_allclose(totals["probability"], np.ones(6))
    for field, reason in ((["a", "x"], "different components"), (["a", "idle"], "no ranking")):
        with pytest.raises(pk.PlackettError, match=reason):
            posterior.predict(field)
    assert pickle.loads(pickle.dumps(posterior)).to_dict() == posterior.to_dict()


def test_the_elo_scale():
    data, unit = pk.Rankings.from_orderings(TIED), 400 / np.log(10)
    log, elo = pk.sample(data), pk.sample(data, scale="elo")
    np.testing.assert_allclose(elo.draws, 1000 + unit * log.draws)
    np.testing.assert_allclose(elo.table()["lower"], 1000 + unit * log.table()["lower"])
    assert elo.contrast("a", "b").se == pytest.approx(unit * log.contrast("a", "b").se)
    assert ("elo-with-ties" in codes(log), "elo-with-ties" in codes(elo)) == (False, True)
    assert elo.predict(["a", "c"]).equals(log.predict(["a", "c"]))


def test_short_chains_are_warned_of():
    with pytest.warns(pk.PlackettWarning, match=r"not mixed well.*more --draws"):
        posterior = pk.sample(pk.Rankings.from_orderings(TIED), draws=4, chains=1, warmup=0)
    assert posterior.to_dict()["converged"] is False


def test_pairs_with_ties_get_the_scores_that_a_fit_would_give():
    """b ties most, which puts it first in the geometric model."""
    orderings = [["a", "c"], ["c", "a"], ["a", "b"], ["b", "a"], [{"a", "b"}], [{"b", "c"}]]
    data = pk.Rankings.from_orderings(orderings, weights=[900, 300, 330, 270, 2000, 2000])
    with pytest.warns(pk.PlackettWarning, match=r"davidson.*pairs that did not tie"):
        posterior = pk.sample(data)
    assert (posterior.model, posterior.n_rankings) == ("luce", 1800)
    assert posterior.table()["item"].equals(pk.fit(data).table()["item"])
    np.testing.assert_array_equal(posterior.draws, pk.sample(data, ties="drop").draws)
    with pytest.warns(pk.PlackettWarning, match="often ties looks strong"):
        assert pk.sample(data, prior="beta:1,1").table()["item"][0] == "b"
    assert pk.sample(pk.Rankings.from_orderings([[{"a", "b"}]])).model == "geometric"


def test_a_prior_that_overrules_the_data_is_warned_of(shared, three_to_one):
    chain = pk.read(shared / "cases/chain.csv")
    assert codes(pk.sample(chain, prior="gamma:1,1", draws=50))["prior-pull"].warning
    assert pk.sample(chain, draws=50).prior != "gamma:1,1"
    assert not any(note.warning for note in three_to_one.notes)


def test_an_unbeaten_item_does_not_hide_the_priors_pull():
    data = pk.Rankings.from_orderings([["a", "b"], ["b", "a"], ["top", "a"]], weights=[90, 10, 1])
    assert {"no-maximum", "prior-pull"} <= set(codes(pk.sample(data, prior="gamma:100,1")))
    assert [note.code for note in pk.sample(data).notes if note.warning] == ["no-maximum"]


def test_gaps_of_very_different_sizes_still_give_a_table():
    data = pk.Rankings.from_orderings([["a", "b", "c"]])
    assert pk.sample(data, prior="gamma:1e-9,1", draws=200).table()["item"][2] == "c"


@pytest.mark.parametrize(
    ("orderings", "model", "reason"),
    [
        ([["a", "b", "c"], ["a", "c", "b"]], "luce", "a never lost"),
        ([["a", "b"], ["b", "a"]], "geometric", "no ties"),
        ([[{"a", "b", "c"}]], "geometric", "only ties"),
    ],
)
def test_says_what_rests_on_the_prior(orderings, model, reason):
    posterior = pk.sample(pk.Rankings.from_orderings(orderings), model=model)
    assert reason in codes(posterior)["no-maximum"].message
    assert np.isfinite(posterior.draws).all()


@pytest.mark.parametrize(
    ("options", "reason"),
    [
        ({"model": "davidson"}, "davidson model has no Gibbs sampler"),
        ({"model": "luce"}, "ties"),
        ({"prior": "normal:2"}, "normal:2 cannot be sampled"),
        ({"prior": "none"}, "none cannot be sampled"),
        ({"prior": "gamma:1,1"}, "use auto or beta:A,B"),
        ({"prior": "beta:0,1"}, "--prior"),
        ({"draws": 3}, "--draws"),
        ({"chains": 0}, "--chains"),
        ({"warmup": -1}, "--warmup"),
        ({"seed": -1}, "--seed"),
        ({"draws": 10**7}, "past the limit.*fewer --draws"),
    ],
)
def test_refusals(options, reason):
    with pytest.raises(pk.PlackettError, match=reason):
        pk.sample(pk.Rankings.from_orderings(TIED), **options)


def test_too_many_values_are_refused():
    with pytest.raises(pk.PlackettError, match="400,000,000 values"):
        pk.sample(pk.Rankings.from_orderings(np.arange(100_000).reshape(-1, 2)))


def test_best_worst_middles_are_refused(shared):
    with pytest.raises(pk.PlackettError, match=r"best-worst.*plackett fit"):
        pk.sample(pk.read(shared / "data/best-worst-issues.csv"))


@pytest.mark.filterwarnings("ignore::FutureWarning")
def test_to_arviz():
    arviz = pytest.importorskip("arviz")
    posterior = pk.sample(pk.Rankings.from_orderings(TIED, items=["idle", *"abcd"]))
    found, table = posterior.to_arviz(), posterior.table().drop_nulls("score").sort("item")
    assert found.posterior["item"].values.tolist() == list("abcd")
    np.testing.assert_allclose(found.posterior["theta"].mean(["chain", "draw"]), table["theta"])
    np.testing.assert_allclose(arviz.ess(found)["score"], table["ess"])
    np.testing.assert_allclose(arviz.rhat(found)["score"], table["r_hat"])


def test_to_arviz_names_its_extra(three_to_one, monkeypatch):
    monkeypatch.setitem(sys.modules, "arviz", None)
    with pytest.raises(pk.PlackettError, match="bayes extra"):
        three_to_one.to_arviz()
