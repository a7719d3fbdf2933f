"""Small simulated histories, as frames."""

from datetime import date, timedelta

import numpy as np
import polars as pl

import plackett as pk

START = date(2018, 1, 1)
NAMES = np.array("Ash Birch Cedar Elm Fir Hazel Larch Oak Pine Rowan Teak Yew".split())  # noqa: SIM905


def walks(rng, n_dates, size, drift):
    """A row for every 30 days."""
    steps = rng.normal(0, drift * np.sqrt(30 / 365.25), (n_dates, size))
    steps[0] = rng.normal(size=size)
    return steps.cumsum(axis=0)


def day(number):
    return START + timedelta(days=30 * int(number))


def matches(n_dates=24, per_date=12, *, drift=1.0, tie=0.0, home=0.0, seed=0):
    rng, rows = np.random.default_rng(seed), []
    for number, scores in enumerate(walks(rng, n_dates, len(NAMES), drift)):
        for _ in range(per_date):
            one, other = rng.choice(len(NAMES), 2, replace=False)
            is_neutral = rng.random() < 0.2
            half = np.exp((scores[one] - scores[other] + home * (not is_neutral)) / 2)
            odds = np.array([half, tie, 1 / half])
            outcome = rng.choice(["left", "tie", "right"], p=odds / odds.sum())
            rows.append((day(number), NAMES[one], NAMES[other], str(outcome), is_neutral))
    return pl.DataFrame(rows, ["date", "left", "right", "winner", "neutral"], orient="row")


def races(n_dates=24, per_date=2, *, drift=1.0, luck=0.0, coarse=0.0, seed=0):
    """Fields of 6, in 3 cars. Times within `coarse` of each other may tie."""
    rng, rows = np.random.default_rng(seed), []
    drivers, cars = walks(rng, n_dates, len(NAMES), drift), walks(rng, n_dates, 3, drift)
    for race in range(n_dates * per_date):
        number, field = race // per_date, rng.choice(len(NAMES), 6, replace=False)
        seats, grid = np.arange(6) // 2, rng.permutation(6)
        pace = drivers[number, field] + (cars[number] + rng.normal(0, luck, 3))[seats] - 0.3 * grid
        pace += rng.gumbel(size=6)
        pace = np.floor(pace / coarse) if coarse else pace
        ranks = 1 + (pace[:, None] < pace).sum(axis=1)
        entries = zip(NAMES[field], ranks, seats, grid, strict=True)
        rows += [(day(number), race, who, int(r), "XYZ"[s], int(g)) for who, r, s, g in entries]
    return pl.DataFrame(rows, ["date", "ranking", "item", "rank", "car", "grid"], orient="row")


def given(frame, **options):
    """At settings that need no learning."""
    return pk.track(pk.read(frame), **{"time": "date", "drift": 0.5, "initial_sd": 1} | options)
