"""The back-tests of `dated_sports`, by other tools. The figures in docs/time.md.

Each is tuned before the cut to forecast a quarter ahead, by the optimiser that tunes plackett.
Name some to run only those: `python -m benchmarks.dated_peers whr:tennis`.
"""

import sys
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterator
from datetime import date
from functools import cache
from importlib.metadata import version
from itertools import groupby
from typing import NamedTuple

import numpy as np
import trueskillthroughtime as ttt
import whr
from openskill.models import PlackettLuce
from scipy.special import log_softmax, ndtr, ndtri

from benchmarks.dated_sports import SPORTS
from benchmarks.measure import Figure, show
from plackett.dynamics.tuning import Knob, tuned

HOME = "home ground"
SWEEPS = 4  # of TrueSkill Through Time, each backwards and forwards
_ELO = 400 / np.log(10)
Curves = dict[str, list[tuple[float, float, float]]]  # each name's times, means and variances


class Game(NamedTuple):
    year: float
    quarter: int
    sides: list[list[str]]  # those with a place first, in its order
    places: list[int]


def games_of(sport: str) -> list[Game]:
    def game(day: date, sides: list[list[str]], places: list[int]) -> Game:
        return Game(day.toordinal() / 365.25, 4 * day.year + (day.month - 1) // 3, sides, places)

    frame, games = SPORTS[sport].frame(), []
    if sport == "Formula 1":
        for race in frame.sort("date", "position", nulls_last=True).partition_by("race"):
            sides = list(map(list, race.select("driver", "constructor").rows()))
            games.append(game(race["date"][0], sides, race["position"].drop_nulls().to_list()))
        return games
    for row in frame.to_dicts():
        if sport == "football":
            sides = [[row["home"]] + [HOME] * (not row["neutral"]), [row["away"]]]
            sides = sides[::-1] if row["outcome"] == "away" else sides
        else:
            sides = [[row[k] for k in row if k.startswith(role)] for role in ("winner", "loser")]
        games.append(game(row["date"], sides, [1, 1 + (row.get("outcome") != "draw")]))
    return games


def by_trueskill(games: list[Game], sd: float, drift: float, draws: float, sweeps: int) -> Curves:
    history = ttt.History(
        [game.sides for game in games],
        [[-place for place in game.places] for game in games],
        [game.year for game in games],
        {HOME: ttt.Player(ttt.Gaussian(0, 1), beta=0, gamma=0)},
        sigma=sd,
        gamma=drift,
        p_draw=draws,
    )
    history.convergence(epsilon=0.01, iterations=sweeps, verbose=False)
    curves = history.learning_curves().items()
    return {name: [(time, s.mu, s.sigma**2) for time, s in curve] for name, curve in curves}


def by_openskill(games: list[Game], sd: float, step: float) -> Curves:
    """A car that two drivers share takes both of their updates."""
    model, curves = PlackettLuce(mu=0, sigma=sd, beta=1, tau=step), defaultdict(list)
    for game in games:
        sides = game.sides[: len(game.places)]
        now = {n: curves[n][-1][1:] if curves[n] else (0, sd**2) for side in sides for n in side}
        before = [[model.rating(now[n][0], now[n][1] ** 0.5, n) for n in side] for side in sides]
        after = dict(now)
        for rating in (r for side in model.rate(before, ranks=game.places) for r in side):
            name = rating.name
            after[name] = after[name][0] + rating.mu - now[name][0], rating.sigma**2
        for name, state in after.items():
            curves[name].append((game.year, *state))
    return curves


def by_whr(games: list[Game], drift: float) -> Curves:
    base = whr.Base(w2=(_ELO * drift) ** 2 / 365.25)
    for game in games:
        base.create_game(*game.sides[0], *game.sides[1], "B", round(365.25 * game.year))
    base.iterate(50)
    return {
        name: [(day / 365.25, mean / _ELO, (sd / _ELO) ** 2) for day, mean, sd in curve]
        for name, curve in base.get_ordered_ratings()
    }


def losses_of(games: list[Game], curves: Curves, values: dict[str, float]) -> list[float]:
    """Of one quarter's games, from the last state of each name before it."""

    def state(name: str, year: float) -> tuple[float, float]:
        curve = curves.get(name, [])
        if not (passed := bisect_left(curve, (games[0].year - 1e-6,))):
            return 0.0, values.get("sd", 1.0) ** 2
        time, mean, variance = curve[passed - 1]
        return mean, variance + values.get("drift", 0) ** 2 * (year - time) * (name != HOME)

    found = []
    for game in games:
        sides = [np.sum([state(name, game.year) for name in side], axis=0) for side in game.sides]
        means, variances = np.transpose(sides) * [[values["multiplier"]], [1]]
        if len(means) > 2:
            found.append(-log_softmax(means)[0])
            continue
        noise = sum(name != HOME for side in game.sides for name in side)
        margin = np.sqrt(noise) * ndtri((1 + values.get("draws", 0)) / 2)
        gaps = means[0] - means[1] + np.array([-margin, margin])
        win, not_loss = ndtr(gaps / np.sqrt(noise + variances.sum()))
        found.append(-np.log(win if game.places[1] == 2 else not_loss - win))
    return found


def backtest(peer: str, sport: str) -> np.ndarray:
    games, cut = games_of(sport), 4 * SPORTS[sport].cut
    quarters = {number: list(own) for number, own in groupby(games, lambda game: game.quarter)}
    knobs = {
        "whr": {"drift": Knob(0.3)},
        "openskill": {"sd": Knob(1.0), "step": Knob(0.05)},
        "trueskillthroughtime": {"sd": Knob(1.0), "drift": Knob(0.2)},
    }[peer] | ({"draws": Knob(0.28)} if sport == "football" else {})

    @cache
    def curves(before: int, sweeps: int, *settings: float) -> Curves:
        past = [game for game in games if game.quarter < before]
        if peer == "trueskillthroughtime":
            return by_trueskill(past, *(*settings, 0.0)[:3], sweeps)
        return (by_whr if peer == "whr" else by_openskill)(past, *settings)

    def losses(numbers: list[int], values: dict[str, float], sweeps: int) -> np.ndarray:
        # A single pass forwards never looks ahead, so it serves for every quarter.
        looks_back, found = peer == "whr" or (sweeps and peer != "openskill"), []
        for number in numbers:
            known = curves(number if looks_back else numbers[-1], sweeps, *map(values.get, knobs))
            found += losses_of(quarters[number], known, values)
        return np.array(found)

    count = 4 if peer == "whr" else 12  # It alone must be fitted again for each.
    earlier = [number for number in quarters if cut - count <= number < cut]
    best = tuned(lambda v: losses(earlier, v, 0), knobs | {"multiplier": Knob(1.0)}, {})
    return losses([number for number in quarters if number >= cut], best.values, SWEEPS)


RUNS = (
    *(f"openskill:{sport}" for sport in ("Formula 1", "tennis", "volleyball")),
    "whr:tennis",
    *(f"trueskillthroughtime:{sport}" for sport in ("football", "volleyball")),
)


def run(chosen: tuple[str, ...] = RUNS) -> Iterator[Figure]:
    for peer, sport in (name.split(":") for name in chosen):
        losses = backtest(peer, sport)
        work = f"Log loss of {len(losses):,} forecasts, {sport}, by {peer} {version(peer)}"
        yield Figure(work, f"{losses.mean():.4f}")


if __name__ == "__main__":
    show(run(tuple(sys.argv[1:]) or RUNS))
