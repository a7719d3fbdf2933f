"""Write the simulated files of this folder, but for the regatta."""

from datetime import date, timedelta
from pathlib import Path

import numpy as np
import polars as pl


def best_first(scores, rng):
    return np.argsort(-(scores + rng.gumbel(size=len(scores))))


def outcome(gap, rng, words):
    """A win, a tie or a loss, by Davidson's model."""
    weights = np.array([np.exp(gap / 2), 0.6, np.exp(-gap / 2)])
    return str(rng.choice(words, p=weights / weights.sum()))


def votes(rng):
    """Best first. `coder` is better at code, length helps, and judges 1 to 4 answer at random."""
    models = ["giant", "large", "coder", "medium", "baseline", "small", "tiny", "newcomer"]
    scores = np.array([1.6, 1.1, 0.5, 0.4, 0.0, -0.5, -1.2, 0.8])
    for number in range(1200):
        week, judge = 1 + number // 400, int(rng.integers(1, 21))
        category = str(rng.choice(["chat", "code", "maths"], p=[0.5, 0.3, 0.2]))
        pair, lengths = rng.permutation(7 + (week == 3))[:2], rng.normal(size=2).round(1)
        own = scores[pair] + 1.5 * (pair == 2) * (category == "code") + 0.3 * lengths
        yield {
            "week": week,
            "judge": judge,
            "category": category,
            "model_a": models[pair[0]],
            "model_b": models[pair[1]],
            "length_a": lengths[0],
            "length_b": lengths[1],
            "winner": outcome((own[0] - own[1]) * (judge > 4), rng, ["a", "tie", "b"]),
        }


def league(rng):
    """Home ground is worth 0.4. Over eight years the Otters rise by 3, and the Wolves fall by 3."""
    teams = ["Badgers", "Foxes", "Hares", "Herons", "Otters", "Owls", "Stags", "Wolves"]
    start = np.array([0.6, 0.3, -0.3, -0.6, -1.5, 0.0, 0.0, 1.5])
    for week in range(0, 416, 2):
        scores = start + np.array([0, 0, 0, 0, 3, 0, 0, -3]) * week / 416
        for home, away in rng.permutation(8).reshape(-1, 2):
            yield {
                "date": date(2017, 1, 7) + timedelta(weeks=week),
                "home": teams[home],
                "away": teams[away],
                "result": outcome(scores[home] - scores[away] + 0.4, rng, ["H", "D", "A"]),
            }


def doubles(rng):
    """Best first. A pair's score is the sum of its players'."""
    players = np.array(["Ash", "Birch", "Cedar", "Elm", "Fir", "Hazel", "Larch", "Maple"])
    for _ in range(300):
        sides = rng.permutation(8)[:4].reshape(2, 2)
        order = best_first(np.linspace(1, -1, 8)[sides].sum(axis=1), rng)
        columns = ["winner1", "winner2", "loser1", "loser2"]
        yield dict(zip(columns, players[sides[order]].ravel().tolist(), strict=True))


def maxdiff(rng):
    """Two in five care most about price, and the rest about the battery."""
    items = np.array(["battery", "camera", "screen", "storage", "weight", "price"])
    tastes = np.array([[1.5, 1.0, 0.2, -0.3, -0.9, -1.5], [0.0, -1.2, -0.3, 0.3, -0.8, 2.0]])
    for respondent in range(1, 121):
        own = tastes[int(rng.random() < 0.4)] + rng.normal(0, 0.3, 6)
        for _ in range(6):
            shown = rng.permutation(6)[:4]
            order = items[shown[best_first(own[shown], rng)]].tolist()
            slots = {f"item{slot}": str(item) for slot, item in enumerate(items[shown], 1)}
            yield {"respondent": respondent, **slots, "best": order[0], "worst": order[-1]}


def trial(rng):
    """`Check` is the variety in use. Below 700 mm of rain, `Hardy` gains 2."""
    varieties = np.array(["Bounty", "Early", "Check", "Hardy", "Speckled", "Tall"])
    for farm in range(1, 401):
        rain, shown = int(rng.integers(400, 1200)), rng.permutation(6)[:3]
        scores = np.array([1.0, 0.4, 0.0, -0.3, -0.2, -0.8]) + 2 * (varieties == "Hardy") * (
            rain < 700
        )
        order = best_first(scores[shown], rng)
        slots = dict(
            zip(("variety_a", "variety_b", "variety_c"), varieties[shown].tolist(), strict=True)
        )
        yield {
            "farm": farm,
            "rain": rain,
            **slots,
            "best": "ABC"[order[0]],
            "worst": "ABC"[order[2]],
        }


def ballots(rng):
    """Camps of 60% and 40% favour Park and Road; both put Library second."""
    projects = np.array(["Park", "Library", "Pool", "Road", "Statue"])
    camps = np.array([[2.0, 1.2, 0.3, -1.5, -1.0], [-1.5, 1.2, -0.3, 2.2, -0.5]])
    for _ in range(800):
        order = projects[best_first(camps[int(rng.random() < 0.4)], rng)].tolist()
        marked = rng.integers(2, 5)
        yield {f"rank{at + 1}": order[at] if at < marked else None for at in range(4)}


if __name__ == "__main__":
    for rows in (votes, league, doubles, maxdiff, trial, ballots):
        frame = pl.DataFrame(list(rows(np.random.default_rng(0))))
        frame.write_csv(Path(__file__).with_name(f"simulated-{rows.__name__}.csv"))
