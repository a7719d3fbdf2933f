from datetime import date

import numpy as np
import polars as pl
import pytest

import plackett as pk
from benchmarks.dated_sports import SPORTS
from plackett.dynamics.backtest import paired_error
from plackett.dynamics.elo import Elo
from tests.dynamics.examples import given, matches, races
from tests.examples import codes

CUT, LATER = date(2019, 1, 1), date(2019, 7, 1)
IS_LATER = pl.col("date") >= LATER
SWAPPED = pl.col("winner").replace({"left": "right", "right": "left"})


def backtested(frame, reading=None, **options):
    options = {"start": CUT, "every": "3mo"} | options
    return pk.backtest(pk.read(frame, **reading or {}), time="date", **options)


def later(frame, **changes):
    columns = {k: pl.when(IS_LATER).then(v).otherwise(k) for k, v in changes.items()}
    return frame.with_columns(**columns)


@pytest.fixture(scope="module")
def drawn():
    return backtested(matches(tie=0.6, drift=2, home=1), order_effect=True, neutral="neutral")


def test_later_matches_change_no_forecast(drawn):
    frame, whole = matches(tie=0.6, drift=2, home=1), drawn.forecasts()
    is_after = pl.col("date") >= date(2019, 10, 1)
    for other, unchanged in (
        (frame.filter(~IS_LATER), whole.filter(pl.col("time") < LATER)),
        (later(frame, left=pl.col("left") + "2"), whole.filter(pl.col("time") < LATER)),
        # Nor do a period's own results, or its other fixtures, change its forecasts.
        (later(frame, winner=SWAPPED).filter(~is_after), None),
    ):
        found = backtested(other, order_effect=True, neutral="neutral").forecasts()
        if unchanged is None:
            found, unchanged = (each["left", "right", "win", "tie"] for each in (found, whole))
            unchanged = unchanged.head(len(found))
        assert len(unchanged) >= 60 and found.head(len(unchanged)).equals(unchanged)


def test_later_races_change_no_forecast_and_non_finishers_are_still_starters():
    frame = races().with_columns(rank=pl.when(pl.col("rank") < 6).then("rank"))
    reading, options = {"non_finishers": "absent"}, {"effects": "car", "covariates": "grid"}
    test = backtested(frame, reading, **options)
    other = later(frame, rank=6 - pl.col("rank"), grid=9 * pl.col("grid"), car=pl.col("car") + "2")
    early, again = (
        each.forecasts().filter(pl.col("time") < LATER)
        for each in (test, backtested(other.sort(IS_LATER, descending=True), reading, **options))
    )
    assert len(early) == 72 and early.drop("ranking").equals(again.drop("ranking"))
    assert "starters" in codes(test)
    np.testing.assert_allclose(early.group_by("ranking").agg(pl.sum("win"))["win"], 1, atol=1e-3)


def test_a_file_that_puts_the_winner_first_gives_nothing_away():
    frame = matches(drift=0).select(
        "date", winner=pl.max_horizontal("left", "right"), loser=pl.min_horizontal("left", "right")
    )
    assert backtested(frame).forecasts()["outcome"].unique().to_list() == ["right"]


def test_a_forecast_is_that_of_a_history_of_the_earlier_rows():
    frame = matches(tie=0.6)
    found = backtested(frame, drift=0.5, initial_sd=1).forecasts()
    found = found.filter(pl.col("time").is_between(LATER, date(2019, 9, 30)))
    wanted = given(frame.filter(~IS_LATER)).forecast(found.select("left", "right", date="time"))
    np.testing.assert_allclose(found["win", "tie", "loss"], wanted["win", "tie", "loss"], atol=1e-7)


def test_the_table_is_the_mean_of_the_forecasts_and_track_beats_a_static_fit(drawn):
    rows, table = drawn.forecasts(), drawn.table()
    names = {"left": "win", "tie": "tie", "right": "loss"}
    losses = [-np.log(row[names[row["outcome"]]]) for row in rows.to_dicts()]
    assert table["system"].to_list() == ["track", "static", "elo"]
    assert table["log_loss"].to_list() == pytest.approx(
        [np.mean(losses), rows["static_log_loss"].mean(), rows["elo_log_loss"].mean()]
    )
    assert table["difference"][1] > 0 and table["n"][0] == len(rows)
    assert [line.get_label() for line in drawn.plot().lines][1:] == ["track", "static", "elo"]


def test_the_error_of_a_difference_counts_a_period_once():
    differences, periods = np.repeat([1.0, 2, 3, 6], 50), np.repeat(range(4), 50)
    assert paired_error(differences, np.ones(200), periods) == pytest.approx(
        np.std([1, 2, 3, 6], ddof=1) / 2
    )


def test_elo_is_the_textbooks():
    frame = matches(40, 1, tie=0.6)
    fitted, ratings = given(frame)._fitted, {}
    for _, left, right, winner, _ in frame.rows():
        expected = 1 / (1 + np.exp(ratings.get(right, 0) - ratings.get(left, 0)))
        step = 0.3 * ({"left": 1, "tie": 0.5, "right": 0}[winner] - expected)
        ratings[left], ratings[right] = ratings.get(left, 0) + step, ratings.get(right, 0) - step
    timeline = fitted.timeline
    elo = Elo(fitted.settings.periods, {"k 0": 0.3, "multiplier": 1, "newcomer": 0})
    wanted = timeline.matrices[0] @ [ratings[name] for name in timeline.kinds[0].labels]
    np.testing.assert_allclose(elo._ratings(timeline, timeline), wanted, atol=1e-12)


def test_unknown_orders_and_the_default_periods():
    test = backtested(races(coarse=0.5), ties="unordered", start=None, every=None)
    assert (test.model, test.to_dict()["every"]) == ("luce", "1 month")
    assert test.table()["log_loss"][0] < np.log(6)


@pytest.mark.parametrize(
    ("frame", "options", "message"),
    [
        (matches(), {"start": "2030-01-01"}, "run from 2018-01-01 to 2019-11-22"),
        (matches(), {"start": "soon"}, "write it as 2024-01-31"),
        (matches(), {"start": "2018-02-15"}, "all fall in one period"),
        (matches(), {"start": "2018-01-02"}, "all at 2018-01-01"),
        (matches(), {"horizon": "3", "every": None}, "--horizon is"),
        (matches(), {"every": "3"}, "such as 1d, 2w"),
        (later(matches(), winner=pl.lit("tie")), {}, "the first tie is at 2019-07-25"),
        (races(), {"reading": {"unlisted": "below"}}, "must know who takes part"),
    ],
)
def test_refusals(frame, options, message):
    with pytest.raises(pk.PlackettError, match=message):
        backtested(frame, **options)


def test_football_is_forecast_better_than_by_elo(shared):
    sport = SPORTS["football"]
    table = sport.backtest().table()
    assert table["n"][0] == 3287 and table["log_loss"][0] <= sport.target
    assert (table["difference"] > 2 * table["difference_se"])[1:].all()


def test_a_slot_that_gives_the_result_away_draws_a_warning():
    def warned(frame):
        notes = pk.backtest(pk.read(frame), time="date", order_effect=True).notes
        return [note.code for note in notes if note.warning]

    assert warned(races(24, 2).sort("ranking", "item")) == []
    assert warned(races(24, 2).sort("ranking", "rank")) == ["no-maximum"]
