"""The error to expect of a set of rankings, for scores uniform on [−spread, spread].

At equal scores a ranking of k items has information (1 − H_k/k) times its Laplacian. Spread-out
scores make outcomes more predictable, and keep only a share of that. The share is measured on a
small simulated study, with a fixed seed, as a ratio of traces of inverse information.

Inverse information is the variance v of a large study. In a small one, maximum likelihood spreads
the scores too far, and its mean squared error is about v (1 + 1.6 v). The 1.6 is fitted to
simulations, where it varied from about 1 to 2.4 over sizes, spreads and numbers of items.
"""

from functools import lru_cache

import numpy as np
from scipy.special import digamma

from plackett.planning.designs.assignment import balanced_sets, equal_sets
from plackett.planning.graph.information import Information
from plackett.planning.graph.laplacian import Laplacian
from plackett.rankings.arrays import RankingArrays
from plackett.support.notes import Note
from plackett.support.text import counted
from plackett.support.types import Floats, Ints

_STUDY_ITEMS = 128  # the share hardly changes beyond this many items, or sets of this size
_STUDY_ENTRIES = 16_384
_STUDY_SCORES = 2048
_MOST_DRAWS = 256
_EXCESS_PER_VARIANCE = 1.6
_MOST_EXCESS = 0.5  # beyond this there is seldom a finite maximum, and a prior holds scores in
_RELIABLE_APPEARANCES = 40
_RELIABLE_SPREAD = 2
# From benchmarks/planning_study.py.
_SIMULATED_REACH = (
    (20, "0.95 to 1.05 times the prediction at 20"),
    (10, "0.95 to 1.1 times the prediction at 10"),
    (0, "0.8 to 1.3 times the prediction at 5; with fewer, the prior decides much of a score"),
)
_MEASURED_SIZES = np.array([2, 3, 4, 5, 6, 8, 12, 16, 32, 64, 128])


def information_at_equal_scores(size: Ints | int) -> Floats:
    """1 − H_k/k."""
    return np.asarray(1 - (digamma(size + 1) + np.euler_gamma) / size)


def ranked_by_chance(rows: Ints, scores: Floats, rng: np.random.Generator) -> Ints:
    """A Plackett-Luce ranking of each row."""
    utilities = scores[rows] + rng.gumbel(size=rows.shape)
    return np.take_along_axis(rows, np.argsort(-utilities, axis=1), axis=1)


@lru_cache(maxsize=256)
def _share_kept(n_items: int, size: int, spread: float) -> float:
    rng = np.random.default_rng(0)
    count = min(_STUDY_ENTRIES, 256 * n_items) // size
    sets = balanced_sets(n_items, np.full(count, size), rng)
    rows = sets.entries.reshape(count, size)
    at_equal = Information.of_graph(Laplacian.of(sets)).trace().value
    draws = min(_STUDY_SCORES // n_items, _MOST_DRAWS)
    grid = spread * (2 * (np.arange(draws * n_items) + 0.5) / (draws * n_items) - 1)
    traces = [
        Information.at(equal_sets(n_items, ranked_by_chance(rows, scores, rng)), scores)
        .trace()
        .value
        for scores in rng.permutation(grid).reshape(draws, n_items)
    ]
    return min(1.0, float(at_equal / information_at_equal_scores(size) / np.mean(traces)))


def information_of(sizes: Ints, n_items: int, spread: float) -> Floats:
    """What to multiply the Laplacian of a set of each size by."""
    distinct, inverse = np.unique(sizes, return_inverse=True)
    information = information_at_equal_scores(distinct)
    if spread > 0:
        n = min(n_items, _STUDY_ITEMS)
        measured = distinct if len(distinct) <= len(_MEASURED_SIZES) else _MEASURED_SIZES
        measured = np.unique(np.minimum(measured, n))
        shares = [_share_kept(n, int(size), spread) for size in measured]
        information = information * np.interp(np.log(distinct), np.log(measured), shares)
    return information[inverse]


def rmse_from(variance: float) -> float:
    """The error of maximum likelihood, from the mean inverse information on a centred score."""
    return float(np.sqrt(variance * (1 + min(_EXCESS_PER_VARIANCE * variance, _MOST_EXCESS))))


def predicted_rmse(sets: RankingArrays, spread: float) -> float:
    """The root mean square error of a centred score. The sets must connect all the items."""
    informed = sets.reweighted(information_of(sets.sizes, sets.n_items, spread))
    return rmse_from(Information.of_graph(Laplacian.of(informed)).trace().value / sets.n_items)


def reliability_notes(appearances: float, spread: float) -> tuple[Note, ...]:
    """How far a prediction can be off, where items are shown this often."""
    notes = []
    if appearances < _RELIABLE_APPEARANCES:
        reach = next(words for least, words in _SIMULATED_REACH if appearances >= least)
        text = (
            f"An item is in as few as {counted(float(f'{appearances:.3g}'), 'ranking')}, and the "
            f"predicted error is good to 10% from {_RELIABLE_APPEARANCES}. "
            f"In simulations the error was {reach}."
        )
        notes.append(Note("rough-prediction", text))
    if spread > _RELIABLE_SPREAD:
        text = (
            f"The predicted error was checked by simulation only up to a spread of "
            f"{_RELIABLE_SPREAD}; at {spread:g} it is a rough guide."
        )
        notes.append(Note("wide-spread", text))
    return tuple(notes)
