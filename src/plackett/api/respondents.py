"""`plackett.respondents`."""

from plackett.priors.normal import WEAK_SD
from plackett.rankings.container import Rankings, require_rankings
from plackett.raters.respondents.fitting import find_respondents
from plackett.results.raters.pooled import USUAL_SD, Pooled, convergence_notes, departures
from plackett.results.raters.respondents import Respondents
from plackett.support.notes import warn
from plackett.support.threads import thread_pool


def respondents(
    data: Rankings,
    *,
    rater: str | None = None,
    model: str = "auto",
    ties: str = "model",
    seed: int = 0,
    threads: int | None = None,
) -> Respondents:
    """Fit each rater's own scores, as draws from a normal population that is fitted too.

    Parameters
    ----------
    data : Rankings
    rater : str, optional
        The column that says who gave each ranking. Without it each is a rater of its own.
    model : str
        As in `fit`.
    ties : str
        As in `fit`.
    seed : int
        For the rankings that are held out, with more than 16 items, to choose how many factors
        tastes share.
    threads : int, optional
    """
    data = require_rankings(data)
    options = departures(respondents, locals())
    with thread_pool(threads):
        pooled = Pooled.of(data, rater, USUAL_SD, model=model, ties=ties, seed=seed)
        notes = pooled.panel.require_repeats("how tastes differ") + pooled.held_notes()
        panel = pooled.panel.merged()
        found = find_respondents(panel, pooled.parameters, seed)
    cure = "The raters may have too few answers each; try segments."
    notes += found.notes + convergence_notes(found.converged, found.rounds, cure)
    common = pooled.common(notes, options)
    board = pooled.board(
        found.board,
        "the mean rater",
        common["notes"],
        prior=f"normal:{WEAK_SD:g}",
        converged=found.converged,
        iterations=found.rounds,
        log_likelihood=None,
    )
    result = Respondents(**common, _boards={1: board}, _tastes=found.tastes, _units=panel.units)
    warn(result.notes)
    return result
