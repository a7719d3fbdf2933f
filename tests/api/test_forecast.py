import json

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
