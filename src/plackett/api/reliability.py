"""`plackett.reliability`."""

from collections.abc import Sequence

import numpy as np

from plackett.rankings.container import Rankings, require_rankings
from plackett.raters.reliability.fitting import find_reliability
from plackett.raters.reliability.sides import answer_counts, first_slot_rates
from plackett.results.raters.pooled import Pooled, convergence_notes, departures, prior_sd
from plackett.results.raters.reliability import Reliability
from plackett.support.notes import warn
from plackett.support.options import choice
from plackett.support.threads import thread_pool


def reliability(
    data: Rankings,
    *,
    rater: str | None = None,
    model: str = "auto",
    ties: str = "model",
    prior: str = "auto",
    scale: str = "log",
    covariates: str | Sequence[str] | None = None,
    order_effect: bool = False,
    neutral: str | None = None,
    threads: int | None = None,
) -> Reliability:
    """Fit one leaderboard, find careless and contrary raters, and count each rater accordingly.

    Parameters
    ----------
    data : Rankings
    rater : str, optional
        The column that says who gave each ranking. Without it each is a rater of its own.
    model : str
        As in `fit`.
    ties : str
        As in `fit`.
    prior : "auto", "none" or "normal:SD"
        "auto" is normal:3. Keep it wide: a tight prior leaks into the reliabilities.
    scale : "log" or "elo"
    covariates, neutral
        As in `fit`. Their effects are the same for all raters.
    order_effect : bool
        So is this, except that a careless rater may also go by the slot alone.
    threads : int, optional
    """
    data = require_rankings(data)
    options = departures(reliability, locals())
    sd, terms = prior_sd(prior), {"covariates": covariates, "order_effect": order_effect}
    choice("--scale", scale, ("log", "elo"))
    with thread_pool(threads):
        pooled = Pooled.of(
            data, rater, sd, model=model, ties=ties, scale=scale, neutral=neutral, **terms
        )
        panel = pooled.panel
        notes = panel.require_repeats("who is reliable") + pooled.held_notes()
        found = find_reliability(panel.merged(), pooled.parameters, sd)
    rates, side_notes = first_slot_rates(data, panel.raters, neutral)
    climb, cure = found.climb, "Try a prior such as normal:2."
    notes += found.notes + side_notes + convergence_notes(climb.converged, climb.iterations, cure)
    common = pooled.common(notes, options)
    board = pooled.board(
        found.board,
        "a careful rater",
        common["notes"],
        converged=climb.converged,
        iterations=climb.iterations,
        log_likelihood=found.log_likelihood,
    )
    result = Reliability(
        **common,
        _boards={1: board},
        _stretches=found.stretches,
        _sides=found.sides,
        _chances=np.vstack([found.chances, found.crowd]),
        _log_ties=found.log_ties,
        _answers=answer_counts(data, panel.raters),
        _first_slots=rates,
    )
    warn(result.notes)
    return result
