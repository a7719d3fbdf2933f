"""`plackett.simulate`."""

import math
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

import numpy as np

from plackett.models import simulation
from plackett.models import simulation_inputs as inputs
from plackett.models.family import Family
from plackett.models.luce.family import LUCE
from plackett.models.registry import FAMILIES, require
from plackett.rankings.arrays import RankingArrays
from plackett.rankings.container import Rankings
from plackett.results.fit import Fit
from plackett.support.errors import PlackettError
from plackett.support.limits import MAX_RANKING_SIZE
from plackett.support.notes import Note, warn
from plackett.support.options import choice, whole_number
from plackett.support.text import counted, listing, quoted

if TYPE_CHECKING:
    from plackett.results.simulating import Stage

# Scores are often drawn from the same seed as the rankings, and must not share their stream.
_STREAM = 7
_LEAST_RATING = 100  # Log-odds are never all this large, and Elo ratings nearly always are.


def simulate(
    scores: Any,
    sets: Any,
    *,
    model: str | None = None,
    seed: int = 0,
    top: int | None = None,
    noise: str = "gumbel",
    level: float | None = None,
    log_tie: Mapping[int, float] | None = None,
) -> Rankings:
    """Draw a random ranking of each set.

    Parameters
    ----------
    scores : mapping, array or Fit
        Log-odds, higher being better. An array scores the integers from 0, or the `items` of `sets`
        if it has as many. A fit also supplies its model, level and tie weights.
    sets : lists of labels, 2-D array, Design or Rankings
        Of Rankings the results do not count, and one of weight 3 is ranked three times. Their
        teams, slots and columns feed a fit's covariates and effects, and stay with the result.
    model : {"luce", "geometric", "geometric-reverse", "davidson"}, optional
        By default the fit's, or else `luce`.
    seed : int
    top : int, optional
        Rank only this many, with any that tie for the last of those places. The rest are a tail.
    noise : {"gumbel", "normal", "logistic"}
        For `luce`: the standard noise added to each score. Only Gumbel noise is Plackett-Luce.
    level : float, optional
        For the geometric models: logit θ is level + score, or level − score in the reverse model.
        By default 0; a higher level gives more ties.
    log_tie : mapping, optional
        For `davidson`: log δ for each size of tie. By default only ties of two, with
        δ = 1 / C(k, 2) for sets of mean size k.

    Returns
    -------
    Rankings
        Of all the scored items. An item's slot is its place in its set.
    """
    fit = scores if isinstance(scores, Fit) else None
    family = FAMILIES[
        choice("--model", (fit.model if fit else LUCE.name) if model is None else model, FAMILIES)
    ]
    _check_options(family, noise, level, log_tie)
    rng = np.random.default_rng([whole_number("--seed", seed), _STREAM])
    top = None if top is None else whole_number("--top", top, least=1, most=MAX_RANKING_SIZE)
    stage = _stage(fit, sets)
    if fit is None:
        labels, values = inputs.labelled_scores(scores, sets)
    else:
        labels, values = fit.items, fit._roster.filled(fit._uncertainty.scores)
    if stage is None:
        chosen, slots = inputs.sets_over(labels, values, sets)
    else:
        chosen, slots = stage.sets._arrays.with_entries_apart(), None
        values = stage.fit._family.sign * (stage.values - stage.fit._predictor.parameters.mean())
    parameters = family.sign * values + (level or 0.0)
    weights = _default_log_tie(chosen) if family.has_tie_weights else {}
    weights = weights if log_tie is None else inputs.checked_log_tie(log_tie)
    if fit is not None:
        if stage is None:
            _check_components(fit, chosen)
        if family == fit._family and level is None:
            parameters = stage.values if stage else fit._roster.filled(fit._predictor.parameters)
        if family == fit._family and log_tie is None:
            weights = fit._predictor.log_tie
    arrays, places = simulation.simulate(
        family,
        np.nan_to_num(parameters),
        chosen.offsets,
        chosen.entries,
        rng,
        log_tie=weights,
        top=top,
        noise=noise,
    )
    if slots is not None:
        places = slots[arrays.offsets[arrays.owners()] + places]
    law = (
        f"the {family.name} model" if noise == "gumbel" else f"a Thurstone model with {noise} noise"
    )
    text = f"Simulated {counted(len(arrays), 'ranking')} from {law}, with seed {seed}."
    notes = [Note("simulated", text)]
    if stage is not None:
        notes += stage.notes
    elif fit is not None and _has_terms(fit):
        text = (
            "The fit's covariates, effects and order effect were held equal for all items; to "
            "honour them, give sets that were read with their columns."
        )
        notes.append(Note("held-equal", text, warning=True))
    if fit is not None and _lacks_teams(fit, stage):
        text = "The fit is of teams, and these sets have none, so each item played alone."
        notes.append(Note("held-equal", text, warning=True))
    if fit is not None:
        notes += [note for note in fit.notes if note.code == "not-converged"]
    if log_tie is not None and (idle := [size for size in weights if size > chosen.longest]):
        text = f"No set is large enough for a tie of {listing(idle, joiner='or')} in --log-tie."
        notes.append(Note("unused-tie-size", text, warning=True))
    if fit is None and np.nanmin(values) > _LEAST_RATING:
        text = "The scores look like Elo ratings, but were taken as log-odds; divide by 173.7."
        notes.append(Note("elo-scores", text, warning=True))
    warn(notes)
    if stage is not None:
        return stage.rankings(arrays, places, tuple(notes))
    return Rankings(labels, arrays, tuple(notes), places)


def _has_terms(fit: Fit) -> bool:
    own = fit._predictor
    return bool(own.covariates or own.order_slope is not None or (own.sums and own.sums.others))


def _lacks_teams(fit: Fit, stage: "Stage | None") -> bool:
    sums = fit._predictor.sums
    return bool(sums and sums.team_score) and (stage is None or stage.sets._teams is None)


def _stage(fit: Fit | None, sets: Any) -> "Stage | None":
    if fit is None or not isinstance(sets, Rankings):
        return None
    if sets._teams is None and not (_has_terms(fit) and sets._columns is not None):
        return None
    from plackett.results.simulating import Stage

    return Stage.of(fit, sets)


def _check_options(family: Family, noise: str, level: float | None, log_tie: object) -> None:
    choice(
        "--noise", noise, dict.fromkeys(name for each in FAMILIES.values() for name in each.noises)
    )
    require(family, f"--noise {noise}", lambda other: noise in other.noises)
    if level is not None:
        inputs.checked_value("--level", level)
        require(family, "--level", lambda other: other.has_level)
    if log_tie is not None:
        require(family, "--log-tie", lambda other: other.has_tie_weights)


def _default_log_tie(sets: RankingArrays) -> dict[int, float]:
    k = max(len(sets.entries) / len(sets), 2)
    return {2: -math.log(k * (k - 1) / 2)}


def _check_components(fit: Fit, sets: RankingArrays) -> None:
    components = fit._roster.filled(fit._roster.partition.labels.astype(float))[sets.entries]
    firsts = sets.offsets[sets.owners()]
    for entry in np.flatnonzero(components != components[firsts])[:1]:
        one, other = (quoted(fit.items[sets.entries[at]]) for at in (firsts[entry], entry))
        raise PlackettError(
            f"set {sets.owners()[entry] + 1}: {one} and {other} are in different components, so "
            "their scores do not compare; keep each set within one component"
        )
