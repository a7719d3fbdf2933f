from datetime import UTC, date, datetime, timedelta

import numpy as np
import polars as pl
import pytest

import plackett as pk
from plackett.io.times.clock import Clock, read_times
from plackett.io.times.periods import Periods

DAYS = [date(2023, 12, 5), date(2024, 1, 31), date(2024, 2, 29)]
MOMENTS = [datetime(d.year, d.month, d.day, tzinfo=UTC) for d in DAYS]
CALENDAR = Clock("when", True, True)


def frame_of(cells):
    return pl.DataFrame({"when": cells}).with_columns(winner=pl.lit("a"), loser=pl.lit("b"))


def times_in(source, form=None):
    clock, times, _ = read_times(pk.read(source), "when", form)
    return clock.series("", times).to_list()


@pytest.mark.parametrize(
    "pattern",
    [
        *"%Y-%m-%d %Y/%m/%d %Y.%m.%d %Y%m%d %d/%m/%Y %m/%d/%Y %d.%m.%y %d-%b-%y %d%b%Y".split(),  # noqa: SIM905
        *["%d%m%Y", "%m%d%Y", "%Y%m%d0000", "%Y%m%d000000"],
        *["%d %B %Y", "%b %d, %Y", "%A, %B %d, %Y", " %Y-%m-%d ", "%Y-%m-%dT00:00:00.000Z"],
        *["%m/%d/%Y 12:00 AM", "%Y-%m-%d 05:30+05:30", "%a, %d %b %Y 00:00:00 GMT"],
    ],
)
def test_spellings_of_a_date(pattern, tmp_path):
    frame = frame_of([day.strftime(pattern) for day in DAYS])
    frame.write_csv(tmp_path / "a.csv")
    assert times_in(frame) == times_in(tmp_path / "a.csv") == DAYS


@pytest.mark.parametrize("kind", ["parquet", "xlsx", "jsonl"])
def test_dates_in_other_files(kind, tmp_path):
    frame, path = frame_of(DAYS), tmp_path / f"a.{kind}"
    {"parquet": frame.write_parquet, "xlsx": frame.write_excel, "jsonl": frame.write_ndjson}[kind](
        path
    )
    assert times_in(path) == DAYS


@pytest.mark.parametrize(
    ("cells", "wanted"),
    [
        (MOMENTS, DAYS),
        (pl.Series(MOMENTS).dt.convert_time_zone("Asia/Tokyo"), DAYS),
        *(([int(m.timestamp()) * unit for m in MOMENTS], DAYS) for unit in (1, 1000, 10**9)),
        ([20231205, 20240131, 20240229], DAYS),
        (["5th of December 2023", "Jan 31st, 2024", "2024-02-29"], DAYS),
        (
            ["2024-01-31T23:30-01:00", "2024-02-01 6:15 pm"],
            [datetime(2024, 2, 1, 0, 30), datetime(2024, 2, 1, 18, 15)],
        ),
        (
            ["2024-03", "Apr 2024", "2024 Q3", "2024-W02"],
            [date(2024, m, d) for m, d in ((3, 1), (4, 1), (7, 1), (1, 8))],
        ),
        (
            [202401311805, 20240201093007],
            [datetime(2024, 1, 31, 18, 5), datetime(2024, 2, 1, 9, 30, 7)],
        ),
        ([1999, 2024], [1999, 2024]),
        ([0.5, -2.0], [0.5, -2]),
        (["1999-00", "2023/2024"], [1999, 2023]),
        (["Round 2", "round 10"], [2, 10]),
    ],
)
def test_other_ways_to_keep_time(cells, wanted):
    assert times_in(frame_of(cells)) == wanted


def test_where_day_and_month_could_be_either_an_option_says_which():
    frame = frame_of(["01/01/2024", "03/02/2024"])
    with pytest.raises(pk.PlackettError, match=r'"03/02/2024".*--time-format day-first'):
        times_in(frame)
    assert times_in(frame, "day-first")[1] == date(2024, 2, 3)
    assert times_in(frame, "month-first")[1] == times_in(frame, "%m/%d/%Y")[1] == date(2024, 3, 2)


def test_a_short_year_that_comes_first_is_not_taken_for_a_day():
    frame = frame_of([day.strftime("%y-%m-%d") for day in DAYS])
    with pytest.raises(pk.PlackettError, match=r'"23-12-05"; its year could come first'):
        times_in(frame)
    assert times_in(frame, "%y-%m-%d") == DAYS


def test_later_times_are_read_as_the_fitted_ones_were():
    clock = read_times(pk.read(frame_of(["31/01/2024"])), "when", None)[0]
    assert clock.text(clock.time_of("03/02/2024", "--at")) == "2024-02-03"
    assert clock.text(clock.times_of(pk.read(frame_of(["03/02/2024"])))[0]) == "2024-02-03"
    assert clock.text(clock.time_of(2024, "--at")) == "2024-01-01"


@pytest.mark.parametrize(
    ("first", "bad"),
    [
        *(("2024-01-31", bad) for bad in ("", "TBD", "2023-02-29", "2024-01-31 25:00", "NA")),
        ("31/01/2024", "01/30/2024"),
        ("20240131", "20241331"),
        ("1706659200", "0"),
        ("1706659200", "1706659200000"),
        ("3", "final"),
    ],
)
def test_a_time_that_cannot_be_read_names_its_line(first, bad, tmp_path):
    rows = [f"{cell},a,b" for cell in (first, first, bad, first)]
    (tmp_path / "a.csv").write_text("\n".join(["when,winner,loser", *rows]))
    with pytest.raises(pk.PlackettError, match=r"a\.csv, line 4: .*when"):
        times_in(tmp_path / "a.csv")


def test_a_ranking_has_one_time():
    frame = pl.DataFrame({"ranking": 1, "item": list("abc"), "rank": [1, 2, 3], "when": DAYS})
    with pytest.raises(pk.PlackettError, match="when"):
        times_in(frame)


@pytest.mark.parametrize(
    ("every", "origin", "last", "next_first"),
    [
        ("3mo", "2022-01-01", "2022-03-31 23:59", "2022-04-01"),
        ("1 quarter", "2021-11-15", "2022-02-14", "2022-02-15"),
        ("1y", "2020-01-01", "2020-12-31", "2021-01-01"),
        (timedelta(days=14), "2024-01-01", "2024-01-14", "2024-01-15"),
    ],
)
def test_periods_follow_the_calendar(every, origin, last, next_first):
    times = np.array([CALENDAR.time_of(text, "") for text in (origin, last, next_first)])
    periods = Periods.parse(every, CALENDAR, "--every").starting(times[0])
    assert periods.numbers(times).tolist() == [0, 0, 1]
    assert periods.start_of(np.ones(1))[0] == times[2]
