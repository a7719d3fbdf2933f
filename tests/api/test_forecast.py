import json
import warnings

import numpy as np
import polars as pl
import pytest
from click.testing import CliRunner
from scipy.integrate import quad
from scipy.special import expit
from scipy.stats import norm

import plackett as pk
from plackett.cli.main import main
from plackett.inference.covariance import images
from tests.api.test_sums import MODELS, as_if_large, dense_fit, design, races, read  # noqa: F401


def averaged(mean, sd):
    return quad(lambda z: expit(mean + sd * z) * norm.pdf(z), -9, 9)[0]


def said(fit, fixtures):
    with warnings.catch_warnings(record=True, action="always") as raised:
        fit.forecast(fixtures)
    return [str(each.message) for each in raised]


def matches(count=200, seed=0):
    rng = np.random.default_rng(seed)
    pairs = rng.random((count, 5)).argsort()[:, :2]
    names, rest = np.array(list("ABCDE"))[pairs], rng.normal(size=(2, count))
    neutral = rng.random(count) < 0.3
    margin = (
        pairs @ [-0.5, 0.5] + 0.7 * ~neutral + 0.5 * (rest[0] - rest[1]) + rng.logistic(size=count)
    )
    return pl.DataFrame(
        {
            "host": names[:, 0],
            "guest": names[:, 1],
            "result": np.where(margin > 0, "left", "right"),
            "host_rest": rest[0],
            "guest_rest": rest[1],
            "abroad": neutral,
            "league": np.arange(count) % 2,
        }
    )


@pytest.fixture(scope="module")
def data():
    return pk.read(matches(), left="host", right="guest")


def test_a_pair_averages_over_its_gap(data):
    fit = pk.fit(data)
    found = fit.forecast(pl.DataFrame({"host": ["E", "A"], "guest": ["A", "E"]}))
    gap = fit.contrast("E", "A")
    win = averaged(gap.estimate, gap.se)
    assert found.columns == ["left", "right", "win", "tie", "loss"]
    assert found.rows() == [
        pytest.approx(r) for r in (("E", "A", win, 0, 1 - win), ("A", "E", 1 - win, 0, win))
    ]
    assert win > fit.head_to_head("E", "A").win


def test_home_ground_and_covariates_come_from_the_fits_columns(data):
    fit = pk.fit(data, covariates="rest", order_effect=True, neutral="abroad", errors="none")
    fixtures, slopes = matches(9, 1).drop("result"), fit.coefficients
    scores = dict(zip(fit.items, fit.scores, strict=True))
    margins = [
        scores[host]
        - scores[guest]
        + slopes["rest"]["estimate"] * (one - other)
        + slopes["order_effect"]["estimate"] * (not abroad)
        for host, guest, one, other, abroad, _ in fixtures.rows()
    ]
    with pytest.warns(pk.PlackettWarning, match="taken as exact"):
        np.testing.assert_allclose(fit.forecast(fixtures)["win"], expit(margins))
    with pytest.raises(pk.PlackettError, match='"rest" needs a column for each side'):
        fit.forecast(fixtures.drop("guest_rest"))
    with pytest.warns(pk.PlackettWarning, match='no column "abroad"'):
        fit.forecast(fixtures.drop("abroad"))


def test_a_newcomer_is_refused_or_is_average_and_unsure(data):
    fit, fixtures = pk.fit(data, prior="learn"), pl.DataFrame({"left": ["A"], "right": ["Zed"]})
    with pytest.raises(pk.PlackettError, match=r'no item "Zed".*--new-items average'):
        fit.forecast(fixtures)
    own = fit.table().row(by_predicate=pl.col("item") == "A", named=True)
    with pytest.warns(pk.PlackettWarning, match="1 newcomer"):
        win = fit.forecast(fixtures, new_items="average")["win"][0]
    assert win == pytest.approx(averaged(own["score"], np.hypot(own["se"], fit.spreads["item"])))


def test_components_that_never_met_are_not_forecast_silently():
    fit = pk.fit(pk.Rankings.from_orderings([["A", "B"], ["B", "A"], ["C", "D"], ["D", "C"]]))
    fixtures = pl.DataFrame({"left": ["A", "A"], "right": ["B", "D"]})
    with pytest.raises(pk.PlackettError, match='"A" and "D" are in different components'):
        fit.forecast(fixtures)
    with pytest.warns(pk.PlackettWarning, match="never met"):
        assert fit.forecast(fixtures, new_items="average")["win"].to_list() == pytest.approx(
            [0.5] * 2
        )


def test_line_ups_never_seen_together_equal_a_dense_simulation():
    frame, fixture = races(), races(7, 1)
    fit = pk.fit(read(frame), effects="car,item:surface", prior="normal:0.7")
    mode, covariance, _ = dense_fit(design(frame), np.full(41, 0.7))
    rng, fixture = np.random.default_rng(0), fixture.sort("score", descending=True)
    scores = rng.multivariate_normal(mode, covariance, 200_000) @ design(fixture)[0].T
    ranks = (-scores - rng.gumbel(size=scores.shape)).argsort().argsort() + 1
    found = fit.forecast(fixture.drop("score"), top=(2, 10))
    assert found["item"].to_list() == list(map(str, fixture["team"].unique(maintain_order=True)))
    expected = [(ranks == 1).mean(0), ranks.mean(0), (ranks <= 2).mean(0), np.ones(len(found))]
    np.testing.assert_allclose(
        found["win", "expected_rank", "top_2", "top_10"].to_numpy().T, expected, atol=0.008
    )
    with pytest.raises(pk.PlackettError, match="fit is of teams"):
        fit.forecast(fixture.drop("team"))


def test_a_new_car_is_as_unsure_as_cars_are_spread_and_is_shared_by_its_drivers():
    frame = races().unique(["race", "team"], keep="first", maintain_order=True).drop("team")
    fit = pk.fit(pk.read(frame), effects="car")
    with pytest.warns(pk.PlackettWarning, match='never saw "x" and "y" in car'):
        found = fit.forecast(
            pl.DataFrame(
                {
                    "left": ["p01"] * 2,
                    "right": ["p02"] * 2,
                    "left_car": ["x", "x"],
                    "right_car": ["x", "y"],
                }
            )
        )
    gap = fit.contrast("p01", "p02")
    apart = np.sqrt(gap.se**2 + 2 * fit.spreads["car"] ** 2)
    assert found["win"].to_list() == pytest.approx(
        [averaged(gap.estimate, sd) for sd in (gap.se, apart)]
    )


@pytest.mark.parametrize("model", MODELS)
def test_a_field_of_two_is_a_pair_and_much_data_gives_the_prediction(model):
    frame = races(ties=model != "luce").unique(["race", "team"], keep="first", maintain_order=True)
    frame, items = frame.select("race", "player", "score"), ["p03", "p00", "p07", "p01"]
    fit = pk.fit(pk.read(frame), model=model, prior="normal:1")
    pair = fit.forecast(pl.DataFrame({"left": items[:1], "right": items[1:2]})).row(0, named=True)
    field = fit.forecast(pl.DataFrame({"item": items[:2]}))
    assert field["share_first"].to_list() == pytest.approx(
        [1 - pair["loss"], 1 - pair["win"]], abs=0.003
    )
    sure = pk.fit(pk.read(frame.with_columns(count=10**8)), model=model, prior="normal:1")
    found, columns = (
        sure.forecast(pl.DataFrame({"item": items}), top=1),
        ["win", "share_first", "expected_rank"],
    )
    np.testing.assert_allclose(found[columns], sure.predict(items)[columns], atol=1e-4)
    assert found["top_1"].equals(found["share_first"], check_names=False)


def test_many_fixtures_of_a_large_fit_use_draws(request, monkeypatch):
    fixtures, options = races(3, 8).drop("score"), {"effects": "car", "prior": "normal:1"}
    exact = pk.fit(read(races()), **options).forecast(fixtures)["win"]
    request.getfixturevalue("as_if_large")
    monkeypatch.setattr(images, "MAX_DENSE", 16)
    np.testing.assert_allclose(
        pk.fit(read(races()), **options).forecast(fixtures)["win"], exact, atol=0.01
    )


def test_a_posterior_averages_over_its_draws(data):
    posterior = pk.sample(data, draws=200, chains=2)
    pair = posterior.forecast(pl.DataFrame({"left": ["B"], "right": ["D"]}))
    assert pair["win"][0] == pytest.approx(posterior.head_to_head("B", "D").win)
    field = posterior.forecast(pl.DataFrame({"race": [7] * 3, "item": list("CAE")}))
    np.testing.assert_allclose(field["win"], posterior.predict(list("CAE"))["win"])


def test_each_group_forecasts_its_own_fixtures(data):
    groups, fixtures = pk.fit_by(data, "league"), matches(6, 2).drop("result")
    found = groups.forecast(fixtures)
    for league in (0, 1):
        assert found[league::2].equals(groups.fits[league].forecast(fixtures[league::2]))


def test_the_command_forecasts_a_file_with_blank_results(tmp_path):
    games, saved, fixtures = (
        str(tmp_path / name) for name in ("games.csv", "fit.plackett", "next.csv")
    )
    races().write_csv(games)
    races(1, 2).with_columns(score=None).write_csv(fixtures, separator=";")

    def run(*words):
        return CliRunner().invoke(main, [*words, "--format", "json"])

    board = run(
        "fit", games, "--team", "team", "--effects", "car", "--show", "car", "--save", saved
    )
    assert sorted(row["item"] for row in json.loads(board.stdout)["items"]) == [
        f"c{k}" for k in range(5)
    ]
    found = json.loads(run("predict", saved, "--fixtures", fixtures, "--top", "2").stdout)
    assert found["fixtures"] == pk.load(saved).forecast(fixtures, top=2).to_dicts()
    assert "is for --fixtures" in run("predict", saved, "--items", "p01,p02", "--top", "2").stderr


@pytest.fixture(scope="module")
def doubles():
    rng = np.random.default_rng(0)
    seats = rng.random((300, 8)).argsort()[:, :4]
    margin = seats @ [0.3, 0.3, -0.3, -0.3] + rng.logistic(size=300)
    frame = pl.DataFrame(np.array(list("ABCDEFGH"))[seats], ["home1", "home2", "away1", "away2"])
    return frame.with_columns(winner=pl.Series(np.where(margin > 0, "home", "away")))


def test_a_player_in_a_column_that_the_fit_lacked_is_not_passed_over(doubles):
    fit = pk.fit(pk.read(doubles))
    seats = ["home1", "home2", "home3", "away1", "away2", "away3"]
    triples = pl.DataFrame(dict(zip(seats, "ABCDEF", strict=True)))
    with pytest.raises(pk.PlackettError, match='no "home3"'):
        fit.forecast(triples)
    found = fit.forecast(triples, left=seats[:3], right=seats[3:])
    assert found.row(0)[:2] == ("A + B + C", "D + E + F")


def test_a_fit_of_equal_teams_warns_at_a_short_side(doubles):
    short = pl.DataFrame({"home1": ["H"], "home2": [None], "away1": ["A"], "away2": ["B"]})
    with pytest.warns(pk.PlackettWarning, match="an empty seat counts as an average player"):
        pk.fit(pk.read(doubles)).forecast(short)
    some = doubles.with_columns(home2=pl.when(pl.int_range(300) % 3 > 0).then("home2"))
    sizes = {"home_size": 1 + pl.col("home2").is_not_null(), "away_size": 2}
    fits = (
        pk.fit(pk.read(some)),
        pk.fit(pk.read(some.with_columns(**sizes)), covariates="size"),
        pk.fit(pk.read(doubles), team_score="mean"),
    )
    for fit in fits:
        assert not any("empty seat" in text for text in said(fit, short.with_columns(**sizes)))


def test_a_new_pairing_of_known_values_is_named():
    frame = races().filter((pl.col("car") != "c0") | (pl.col("surface") == "dry"))
    fit = pk.fit(read(frame), effects="car:surface")
    fixture = pl.DataFrame({"team": [1, 2], "player": ["p01", "p02"], "car": ["c0", "c1"]})
    for surface, count in (("wet", 1), ("dry", 0), ("icy", 1)):
        told = said(fit, fixture.with_columns(surface=pl.lit(surface)))
        assert sum("never saw" in text and surface in text for text in told) == count


def test_a_forecast_says_whom_it_gave_home_ground(data):
    fit = pk.fit(data, order_effect=True)
    pair, field = pl.DataFrame({"host": ["A"], "guest": ["B"]}), pl.DataFrame({"item": ["A", "B"]})
    assert not said(fit, pair)
    assert "applies to every ranking" in said(fit, pair.with_columns(neutral=True))[0]
    assert "the first row of each ranking has the first slot" in said(fit, field)[0]
    away = field.with_columns(ranking=1, slot=pl.Series([2, 1])).reverse()
    assert not said(fit, away)
    assert fit.forecast(away.reverse()).sort("item").equals(fit.forecast(away).sort("item"))


def test_pairs_refuse_top(data):
    with pytest.raises(pk.PlackettError, match="--top is for fields"):
        pk.fit(data).forecast(pl.DataFrame({"host": ["A"], "guest": ["B"]}), top=2)


def test_a_missing_column_is_named_among_the_fixtures_own(data):
    fit = pk.fit(data, effects="item:league")
    with pytest.raises(pk.PlackettError, match=r'no column "league".* are host and guest$'):
        fit.forecast(pl.DataFrame({"host": ["A"], "guest": ["B"]}))
    with pytest.raises(pk.PlackettError, match='among "x" and "y";'):
        fit.forecast(pl.DataFrame({"x": ["A"], "y": ["B"]}))


def test_an_entry_that_a_slip_left_alone_is_pointed_out(data):
    fixtures = pl.DataFrame({"race": ["Spa", "Spa", "Spa."], "item": list("ABC")})
    with pytest.warns(pk.PlackettWarning, match="only one entry, which must win, in 1 fixture"):
        pk.fit(data).forecast(fixtures)
