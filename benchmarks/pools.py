"""Simulated data on which errors or priors are easy to get wrong: the true scores, and a frame."""

from functools import partial

import numpy as np
import polars as pl
from scipy.special import ndtr


def _played(scores, first, second, rng):
    first, second = first[first != second], second[first != second]
    won = rng.logistic(size=len(first)) < scores[first] - scores[second]
    return pl.DataFrame(
        {"winner": np.where(won, first, second), "loser": np.where(won, second, first)}
    )


def _ranked(scores, sets, rng):
    places = np.argsort(np.argsort(-(scores[sets] + rng.gumbel(size=sets.shape)), 1), 1) + 1
    rankings = np.repeat(np.arange(len(sets)), sets.shape[1])
    return pl.DataFrame({"ranking": rankings, "item": sets.ravel(), "rank": places.ravel()})


def _sets(count, size, n_items, rng):
    return np.argsort(rng.random((count, n_items)), 1)[:, :size]


def two_divisions(seed, size=150):
    """Divisions 3 apart, with 60 games between them. Item `size` is the lower one's star."""
    rng = np.random.default_rng(seed)
    scores = rng.normal(0, 0.5, 2 * size)
    scores[:size] += 3
    scores[size] = 3
    draw = partial(rng.integers, 0, size)
    games = 300 * size
    first = np.r_[draw(games), size + draw(games), draw(60)]
    second = np.r_[draw(games), size + draw(games), size + draw(60)]
    return scores, _played(scores, first, second, rng)


def matched_pool(seed, n_items=20_000, games=12):
    """As on a chess server: a few play most of the games, and opponents are of like strength."""
    rng = np.random.default_rng(seed)
    scores = np.sort(rng.normal(0, 2, n_items))
    activity = np.minimum(rng.pareto(1.2, n_items) + 1, 500)
    shares = np.cumsum(activity) / activity.sum()
    first = np.searchsorted(shares, rng.random(n_items * games))
    wanted = np.interp(scores[first] + rng.normal(0, 0.3, len(first)), scores, shares)
    second = np.minimum(np.searchsorted(shares, wanted - 1e-12), n_items - 1)
    return scores, _played(scores, first, second, rng)


def thin_bridge(seed, links=1):
    """Items 0 to 5 and 6 to 11, with 300 rankings each and `links` mixed ones."""
    rng = np.random.default_rng(seed)
    scores = rng.normal(0, 0.5, 12)
    mixed = np.c_[_sets(links, 2, 6, rng), 6 + _sets(links, 2, 6, rng)]
    return scores, _ranked(
        scores, np.r_[_sets(300, 4, 6, rng), 6 + _sets(300, 4, 6, rng), mixed], rng
    )


def unequal_raters(seed, n_raters=100, skew=1.3):
    """2,000 votes by raters with lasting tastes. The i-th's share falls as i to the `skew`."""
    rng = np.random.default_rng(seed)
    scores = rng.normal(0, 0.3, 8)
    shares = np.arange(1, n_raters + 1) ** -float(skew)
    raters = np.repeat(
        np.arange(n_raters), np.maximum(2, (2000 * shares / shares.sum()).astype(int))
    )
    noise = 0.3**0.5 * rng.normal(size=(n_raters, 8))[raters] + 0.7**0.5 * rng.normal(
        size=(len(raters), 8)
    )
    pairs = _sets(len(raters), 2, 8, rng)
    liking = np.take_along_axis(scores - np.log(-np.log(ndtr(noise))), pairs, 1)
    winners, losers = np.take_along_axis(pairs, np.argsort(-liking, 1), 1).T
    return scores, pl.DataFrame({"winner": winners, "loser": losers, "rater": raters})


def weighted_survey(seed, mean=1.0):
    """500 respondents with sampling weights, which say whom they stand for."""
    rng = np.random.default_rng(seed)
    scores, weights = rng.normal(0, 0.3, 8), rng.lognormal(0, 1, 500)
    frame = _ranked(scores, _sets(500, 4, 8, rng), rng)
    return scores, frame.with_columns(weight=np.repeat(weights * mean / weights.mean(), 4))


def five_a_side(seed, n_items=60, games=1_500):
    """A row for each game, with the five who won and the five who lost. A team is their sum."""
    rng = np.random.default_rng(seed)
    scores, players = rng.normal(0, 0.5, n_items), rng.integers(n_items, size=(games, 10))
    while (repeats := (np.diff(np.sort(players)) == 0).any(axis=1)).any():
        players[repeats] = rng.integers(n_items, size=(repeats.sum(), 10))
    lost = rng.logistic(size=games) > scores[players] @ np.repeat([1, -1], 5)
    players[lost] = players[lost, ::-1]
    names = [f"{side}{seat}" for side in ("winner", "loser") for seat in range(1, 6)]
    return scores, pl.DataFrame(players, schema=names, orient="row")


def categories(seed, n_items=40, n_categories=8, votes=6_000, spread=0.4):
    """A row of scores for each category, which differ by `spread`. The first has the most votes."""
    rng = np.random.default_rng(seed)
    scores = rng.normal(0, 1, n_items) + rng.normal(0, spread, (n_categories, n_items))
    shares = 1 / np.arange(1, n_categories + 1)
    counts = rng.multinomial(votes, shares / shares.sum())
    return scores, pl.concat(
        _played(row, *_sets(count, 2, n_items, rng).T, rng).with_columns(category=number)
        for number, (row, count) in enumerate(zip(scores, counts, strict=True))
    )


def few_games(seed, n_items=60, games_each=8):
    rng = np.random.default_rng(seed)
    scores = rng.normal(0, 1, n_items)
    return scores, _played(scores, *_sets(n_items * games_each // 2, 2, n_items, rng).T, rng)
