"""`plackett.segments`."""

from plackett.rankings.container import Rankings, require_rankings
from plackett.raters.segments import MAX_SEGMENTS, find_segments
from plackett.results.raters.pooled import Pooled, convergence_notes, departures, prior_sd
from plackett.results.raters.segments import Segments
from plackett.support.errors import PlackettError
from plackett.support.notes import warn
from plackett.support.options import whole_number
from plackett.support.text import counted
from plackett.support.threads import thread_pool


def segments(
    data: Rankings,
    *,
    rater: str | None = None,
    n_segments: int | None = None,
    model: str = "auto",
    ties: str = "model",
    prior: str = "auto",
    seed: int = 0,
    threads: int | None = None,
) -> Segments:
    """Find groups of raters who rank alike, with a leaderboard for each.

    Parameters
    ----------
    data : Rankings
    rater : str, optional
        The column that says who gave each ranking. Without it each is a rater of its own.
    n_segments : int, optional
        By default the number with the least BIC, up to 8.
    model : str
        As in `fit`.
    ties : str
        As in `fit`. Each segment has its own rate of ties.
    prior : "auto", "none" or "normal:SD"
        "auto" is normal:3, since an item may never lose within a segment.
    seed : int
        For the starts.
    threads : int, optional
    """
    data = require_rankings(data)
    options = departures(segments, locals())
    if n_segments is not None:
        n_segments = whole_number("--n-segments", n_segments, least=1, most=MAX_SEGMENTS)
    sd = prior_sd(prior)
    with thread_pool(threads):
        pooled = Pooled.of(data, rater, sd, model=model, ties=ties, seed=seed)
        panel = pooled.panel
        notes = panel.require_repeats("segments")
        if (n_segments or 1) > panel.n_raters:
            raise PlackettError(
                f"--n-segments is {n_segments}, for {counted(panel.n_raters, 'rater')}; use fewer"
            )
        found = find_segments(panel.merged(), pooled.parameters, n_segments, sd, seed)
    climb = found.chosen.climb
    cure = "Try fewer segments, or a prior such as normal:2."
    notes += found.notes + convergence_notes(climb.converged, climb.iterations, cure)
    common = pooled.common(notes, options)
    boards = {
        number: pooled.board(
            scores,
            f"segment {number} of {len(found.boards)}",
            common["notes"],
            converged=climb.converged,
            iterations=climb.iterations,
            log_likelihood=None,
            **pooled.counts(scores.ranking_weights),
        )
        for number, scores in enumerate(found.boards, 1)
    }
    result = Segments(
        **common,
        shares=tuple(found.shares.tolist()),
        share_errors=tuple(found.share_errors.tolist()),
        log_likelihood=found.chosen.log_likelihood,
        _boards=boards,
        _chances=found.chances,
        _candidates=[(c.count, c.log_likelihood, c.bic) for c in found.candidates],
    )
    warn(result.notes)
    return result
