import pickle
from datetime import date

import numpy as np
import polars as pl
import pytest

import plackett as pk
from benchmarks.dated_pools import pool
from tests.dynamics.examples import NAMES, day, given, matches, races
from tests.examples import codes, message


def turning():
    """Ash goes from worst to best, Gone retires half way, and Late then begins."""
    rng, rows = np.random.default_rng(0), []
    for number in np.repeat(range(48), 12):
        names = np.array(["Ash", "Birch", "Cedar", "Elm", "Gone" if number < 24 else "Late"])
        scores, pair = np.array([number / 8 - 3, 0, 0, 0, 0]), rng.choice(5, 2, replace=False)
        rows.append(
            (day(number), *names[pair[np.argsort(-scores[pair] - rng.gumbel(size=2))]].tolist())
        )
    return pl.DataFrame(rows, ["date", "winner", "loser"], orient="row")


@pytest.fixture(scope="module")
def history():
    return pk.track(pk.read(turning()), time="date")


def test_a_board_holds_those_active_on_its_date(history):
    early, last = history.table("2018-03-01"), history.table()
    assert (early["item"][-1], last["item"][0]) == ("Ash", "Ash")
    assert last["rank_upper"][0] < early["rank_lower"][-1]
    assert set(early["item"]) - set(last["item"]) == {"Gone"}
    assert set(last["item"]) - set(early["item"]) == {"Late"}
    assert (early["n"].sum(), last["score"].sum()) == pytest.approx((48, 0))
    assert history.table(date(2018, 3, 1)).equals(early)
    assert last.columns == pk.fit(pk.read(turning())).table().columns
    assert "comparisons between eras rest on the prior" in message(history, "eras")


def test_paths_and_changes(history):
    path = history.paths("Ash")
    assert path.columns == ["item", "time", "score", "se", "lower", "upper"]
    assert path["upper"][0] < 0 < path["lower"][-1] and path["time"].dtype == pl.Date
    riser, other, *rest = history.changes(since="2018-03-01").to_dicts()
    before, after = (history.contrast("Ash", other["item"], at) for at in ("2018-03-01", None))
    assert riser["item"] == "Ash" and riser["lower"] > 0 and len(rest) == 2
    assert riser["change"] - other["change"] == pytest.approx(after.estimate - before.estimate)
    assert [text.get_text() for text in history.plot(["Late"]).get_legend().texts] == [" Late"]


def test_a_fixture_is_forecast_at_its_own_date(history):
    dates = ["2018-01-01", "2022-01-01", "2040-01-01"]
    found = history.forecast(pl.DataFrame({"date": dates, "left": "Ash", "right": "Elm"}))["win"]
    assert found[0] < 0.2 and 0.5 < found[2] < found[1] - 0.1
    with pytest.raises(pk.PlackettError, match="Stranger"):
        history.forecast(pl.DataFrame({"left": ["Ash"], "right": "Stranger"}), new_items="error")


def test_a_forecast_takes_the_home_ground_the_car_and_the_grid():
    history = given(matches(tie=0.5, home=1.5), order_effect=True, neutral="neutral")
    fixtures = {"left": ["Ash", "Ash", "Oak"], "right": ["Oak", "Oak", "Ash"], "neutral": [0, 1, 1]}
    home, neutral, turned = history.forecast(pl.DataFrame(fixtures)).to_dicts()
    assert home["win"] > neutral["win"] == pytest.approx(turned["loss"])
    history = given(races(), effects="car", covariates="grid")
    best, _, worst = history.effects("car").table()["item"]
    field = pl.DataFrame({"ranking": 1, "item": NAMES[:3].tolist(), "car": worst, "grid": 3})
    plain, faster, behind = (
        history.forecast(field.with_columns(**change))["win"][0]
        for change in ({}, {"car": pl.Series([best, worst, worst])}, {"grid": pl.Series([9, 3, 3])})
    )
    assert behind < plain < faster


def test_a_forecast_says_what_the_history_cannot_know():
    field = pl.DataFrame({"ranking": 1, "item": ["Ash", "Oak"], "car": ["X", "W"]})
    with pytest.warns(pk.PlackettWarning) as raised:
        given(races(), effects="car").forecast(field)
        doubles = given(pool("doubles", n_items=8, n_dates=3, n_matches=30).matches, time="year")
        doubles.forecast(
            pl.DataFrame({"ranking": 1, "item": [0, 1, 2], "side": [1, 1, 2]}), team="side"
        )
    said = " ".join(str(each.message) for each in raised)
    assert 'never saw "W" in "car"' in said and "every fixture was put at 2019-11-22" in said
    assert "what an extra player is worth" in said


def test_the_elo_scale_moves_every_figure():
    plain, elo = given(matches()), given(matches(), scale="elo")
    unit = 400 / np.log(10)
    np.testing.assert_allclose(elo.paths()["upper"], 1000 + unit * plain.paths()["upper"])
    np.testing.assert_allclose(elo.table()["upper"], 1000 + unit * plain.table()["upper"])
    np.testing.assert_allclose(elo.changes()["upper"], unit * plain.changes()["upper"])


def test_leagues_that_never_meet_are_centred_apart():
    other = matches(seed=1).with_columns(pl.col("left", "right") + "2")
    both = given(pl.concat([matches(), other]))
    assert "components" in codes(both)
    np.testing.assert_allclose(
        both.paths(["Ash"])["score", "se"],
        given(matches()).paths(["Ash"])["score", "se"],
        atol=1e-7,
    )
    with pytest.raises(pk.PlackettError, match="component"):
        both.contrast("Ash", "Ash2")


def test_a_pickle_is_the_same(history):
    assert pickle.loads(pickle.dumps(history)).to_dict() == history.to_dict()


@pytest.mark.parametrize(
    ("use", "wanted"),
    [
        (lambda h: h.table("2001-01-01"), "no one takes part before 2018-01-01"),
        (lambda h: h.table("yesterday"), "write it as 2024-01-31"),
        (lambda h: h.contrast("Ash", "Late", "2018-06-01"), '"Late" first takes part'),
        (lambda h: h.contrast("Ash", "Brich"), "Birch"),
        (lambda h: h.effects("car"), "track with --effects"),
        (lambda h: h.paths([]), "items is empty"),
        (lambda h: h.changes(since="2030-01-01"), "and before 2021-11-11"),
        (
            lambda h: h.forecast(pl.DataFrame({"date": [3], "left": "Ash", "right": "Elm"})),
            "a date",
        ),
    ],
)
def test_bad_questions(history, use, wanted):
    with pytest.raises(pk.PlackettError, match=wanted):
        use(history)


@pytest.mark.parametrize(
    ("reading", "options", "wanted"),
    [
        ({}, {"time": "day"}, "day"),
        ({}, {"time_format": "british"}, "expected day-first"),
        ({}, {"drift": -1}, "--drift"),
        ({}, {"drift": 300}, "give it in log-odds"),
        ({}, {"initial_sd": 350}, "give it in log-odds"),
        ({}, {"drift": 1, "initial_sd": 1, "horizon": "1y"}, "leaves none to learn"),
        ({}, {"horizon": "100y"}, "use a shorter --horizon"),
        ({"cluster": "neutral"}, {}, "cannot take --cluster"),
    ],
)
def test_bad_options(reading, options, wanted):
    with pytest.raises(pk.PlackettError, match=wanted):
        pk.track(pk.read(matches(), **reading), **{"time": "date"} | options)


@pytest.mark.parametrize("rows", [1, 2, 3, 7])
@pytest.mark.parametrize("kind", ["pairs", "draws", "races"])
def test_a_tiny_history_is_usable_or_refused(rows, kind, tmp_path):
    frame = (
        races(rows, 1, coarse=1) if kind == "races" else matches(rows, 1, tie=3 * (kind == "draws"))
    )
    if rows == 1:
        with pytest.raises(pk.PlackettError, match=r"one time.*use fit"):
            pk.track(pk.read(frame), time="date")
    history = given(frame) if rows == 1 else pk.track(pk.read(frame), time="date")
    assert history.converged and history.paths()["se"].is_between(0.01, 10).all()
    assert history.table()["se"].is_between(0.01, 10).all()
    if rows < 3 and kind == "pairs":
        history.report(tmp_path / "a.html")
        assert "Risers" not in (tmp_path / "a.html").read_text(encoding="utf-8")


def test_the_first_match_after_a_long_break_retires_no_one():
    opener = matches(1, 1).with_columns(date=day(16))
    history = given(pl.concat([matches(5, 40), opener]))
    board, latest = history.table(), history.paths().filter(time=day(16))
    assert set(board["item"]) == set(NAMES)
    assert latest["score"].to_list() == pytest.approx(
        latest.join(board, on="item", maintain_order="left")["score_right"].to_list()
    )
    assert "long breaks aside" in message(history, "eras")


@pytest.mark.parametrize("slip", [date(2091, 3, 1), date(1900, 1, 1)])
def test_a_time_far_from_the_rest_is_named(slip):
    def warnings_of(history):
        return " ".join(note.message for note in history.notes if note.warning)

    assert not warnings_of(given(matches()))
    history = given(pl.concat([matches(), matches(1, 1).with_columns(date=slip)]))
    assert f'"date" has {slip}, which is' in warnings_of(history)
