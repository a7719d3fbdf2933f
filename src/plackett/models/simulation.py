"""Random rankings of given sets, under each model.

Set r is `entries[offsets[r]:offsets[r + 1]]`. Every model gives each entry a key: lower is better,
and equal keys tie. Parameters are the model's own: the score, or η with its level.
"""

from collections.abc import Mapping

import numpy as np

from plackett.models.davidson.draws import draw_stages
from plackett.rankings.arrays import OPENS, TAIL, TIED, RankingArrays
from plackett.support.types import Floats, Ints

NOISES = ("gumbel", "normal", "logistic")
# Past this, a wait has too many digits for rounding to matter, or for a tie to happen.
_LONGEST_ROUNDED_LOG_WAIT = 35.0
_PILOTS = 4


def log_rates(eta: Floats) -> Floats:
    """log λ, for λ = softplus(η) = −log(1 − θ)."""
    return np.where(eta < -36, eta, np.log(np.logaddexp(0.0, np.maximum(eta, -36))))


def log_waits(log_rate: Floats, rng: np.random.Generator) -> Floats:
    """The logs of geometric waits: exponential ones of rate λ, rounded up."""
    exact = np.log(np.maximum(rng.standard_exponential(log_rate.shape), 1e-300)) - log_rate
    rounded = np.log1p(np.floor(np.exp(np.minimum(exact, _LONGEST_ROUNDED_LOG_WAIT))))
    return np.maximum(exact, rounded)


def size_weights(log_tie: Mapping[int, float], largest: int) -> tuple[Ints, Floats]:
    """The sizes of bucket that Davidson's model allows, from 1, and their log weights."""
    sizes = sorted(size for size in log_tie if size <= largest and log_tie[size] > -np.inf)
    return np.array([1, *sizes], np.int64), np.array([0.0, *(log_tie[size] for size in sizes)])


def davidson_places(
    scores: Floats,
    offsets: Ints,
    log_tie: Mapping[int, float],
    rng: np.random.Generator,
    *,
    top: int | Ints | None = None,
    replay: bool = False,
) -> Floats:
    """For each entry, how many are above it; infinity in the tail. `scores` are the entries'."""
    lengths, places = np.diff(offsets), np.full(len(scores), np.inf)
    sizes, log_weights = size_weights(log_tie, int(lengths.max(initial=0)))
    tops = lengths if top is None else np.minimum(lengths, top)
    draw_stages(np.array(offsets, np.int64), scores, sizes, log_weights, tops, replay, rng, places)
    return places


def davidson_extra_steps(scores: Floats, log_tie: Mapping[int, float]) -> float:
    """What failed tries add to the cost of drawing one ranking, which is much if ties are large."""
    k, rng = len(scores), np.random.default_rng(0)
    sizes, log_weights = size_weights(log_tie, k)
    offsets, tops, copies = (
        np.arange(_PILOTS + 1) * k,
        np.full(_PILOTS, k),
        np.tile(scores, _PILOTS),
    )
    places = np.empty(len(copies))
    return draw_stages(offsets, copies, sizes, log_weights, tops, False, rng, places) / _PILOTS


def _sorted_within_sets(keys: Floats, offsets: Ints) -> Ints:
    """The positions of the keys, in rising order within each set; equal keys keep their order."""
    sizes = np.diff(offsets)
    if (sizes == sizes[0]).all():
        order = np.argsort(keys.reshape(len(sizes), -1), axis=1, kind="stable")
        return (order + offsets[:-1, None]).ravel()
    order, by_size = np.empty(len(keys), np.int64), np.argsort(sizes, kind="stable")
    for sets in np.split(by_size, np.flatnonzero(np.diff(sizes[by_size])) + 1):
        firsts = offsets[sets, None]
        positions = firsts + np.arange(sizes[sets[0]])
        order[positions] = firsts + np.argsort(keys[positions], axis=1, kind="stable")
    return order


def simulate(
    parameters: Floats,
    offsets: Ints,
    entries: Ints,
    rng: np.random.Generator,
    *,
    model: str = "luce",
    log_tie: Mapping[int, float] | None = None,
    top: int | Ints | None = None,
    noise: str = "gumbel",
) -> tuple[RankingArrays, Ints]:
    """A ranking of each set, and for each of its entries the slot that it had in the set.

    With `top`, buckets are kept until they hold that many items, and the rest is the tail. A tie
    is never cut, which would bias a fit. `noise` turns `luce` into another Thurstone model.
    """
    values = np.asarray(parameters, np.float64)[entries]
    if model == "luce":
        draw = {"gumbel": rng.gumbel, "normal": rng.normal, "logistic": rng.logistic}[noise]
        keys = -(values + draw(size=len(values)))
    elif model == "davidson":
        keys = davidson_places(values, offsets, log_tie or {}, rng, top=top)
    else:
        sign = {"geometric": 1, "geometric-reverse": -1}[model]
        keys = sign * log_waits(log_rates(parameters)[entries], rng)
    order = _sorted_within_sets(keys, offsets)
    firsts = np.repeat(offsets[:-1], np.diff(offsets))
    marks = np.full(len(keys), OPENS, np.uint8)
    if model != "luce":
        keys = keys[order]
        marks[1:][keys[1:] == keys[:-1]] = TIED
        marks[offsets[:-1]] = OPENS
    if top is not None:
        opened = np.maximum.accumulate(np.where(marks == OPENS, np.arange(len(keys)), 0))
        marks[opened >= np.repeat(offsets[:-1] + top, np.diff(offsets))] = TAIL
    count = len(offsets) - 1
    arrays = RankingArrays(
        len(parameters), offsets, entries[order], marks, np.zeros(count, np.uint8), np.ones(count)
    )
    return arrays, (order - firsts).astype(np.int32)
