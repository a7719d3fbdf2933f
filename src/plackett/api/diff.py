"""`plackett.diff`."""

import os
from collections.abc import Iterator

import numpy as np
import polars as pl

from plackett.api.load import load
from plackett.results.diff import Diff
from plackett.results.fit import Fit
from plackett.results.groups import GroupFits
from plackett.results.leaderboard import Leaderboard
from plackett.results.posterior import Posterior
from plackett.results.view import SHARE, View
from plackett.support.errors import PlackettError
from plackett.support.files import FilePath
from plackett.support.forks import require_polars
from plackett.support.notes import Note, warn
from plackett.support.scales import SCALES
from plackett.support.text import counted, listing, quoted

_KEY, _PARTS = "key", ("old_part", "new_part")
_IS_HELD = pl.col("old_held") | pl.col("new_held")
# A prior sets how far out a held score lies, and luck an unranked one: neither may move the rest.
_IS_STEADY = ~_IS_HELD & pl.col("old_rank").is_not_null() & pl.col("new_rank").is_not_null()


def diff(old: Fit | Posterior | FilePath, new: Fit | Posterior | FilePath) -> Diff:
    """What moved between two leaderboards, what is new and what is gone.

    The old scores are put on the new scale, and shifted so that an anchor of either stands still;
    without one, so that the shared items keep their mean. No change is tested, since the two
    usually rest on many of the same rankings.

    Parameters
    ----------
    old, new : Fit, Posterior, or the path of a saved one
    """
    require_polars()
    before, after = _board(old, "old"), _board(new, "new")
    scale = View(after.scale).gap_scale
    rows = _rows(after, "new", scale).join(
        _rows(before, "old", scale), _KEY, how="full", coalesce=True, maintain_order="left_right"
    )
    shared = rows.drop_nulls(_PARTS)
    if shared.is_empty():
        raise PlackettError("the two leaderboards share no item; check the files and the spellings")
    anchors = [b._roster.label_at(b._anchor[0]) for b in (after, before) if b._anchor is not None]
    anchor = next((label for label in map(str, anchors) if label in shared[_KEY]), None)
    gone, arrived = pl.col("new_score").is_null(), pl.col("old_score").is_null()
    are_numbered = all(isinstance(board.items[0], int) for board in (before, after))
    table = _aligned(rows, shared, anchor).select(
        pl.col(_KEY).cast(pl.Int64 if are_numbered else pl.String).alias("item"),
        "old_score",
        "new_score",
        (pl.col("new_score") - pl.col("old_score")).alias("change"),
        "old_rank",
        "new_rank",
        status=pl.when(gone)
        .then(pl.lit("gone"))
        .when(arrived)
        .then(pl.lit("new"))
        .otherwise(pl.lit("kept")),
    )
    notes = (
        *_alignment_notes(shared, anchor),
        *_doubts(before, after, shared, anchor),
        *_unlike_notes(before, after),
    )
    warn(notes)
    return Diff(scale, notes, table)


def _board(given: object, which: str) -> Leaderboard:
    board = load(given) if isinstance(given, str | os.PathLike) else given
    if not isinstance(board, Leaderboard):
        advice = "; in Python, give one group's, as groups.fits[value]"
        raise PlackettError(
            f"the {which} one is a {type(board).__name__}; expected a fit or a posterior"
            + advice * isinstance(board, GroupFits)
        )
    return board


def _rows(board: Leaderboard, which: str, scale: str) -> pl.DataFrame:
    """Those with a score, in the table's order."""
    roster, (origin, unit) = board._roster, SCALES[scale]
    scores = origin + unit * board._uncertainty.scores
    if board.scale == scale:
        scores = board.scores[roster.active]
    columns = {
        "score": scores,
        "rank": pl.Series(board._ranks()[0], nan_to_null=True).cast(pl.Int64),
        "part": roster.partition.labels,
        "held": np.zeros(len(scores), bool) if board._held is None else board._held,
    }
    frame = pl.DataFrame({_KEY: list(map(str, roster.scored)), **columns})
    frame = frame.sort(pl.col("rank").is_null(), "part", -pl.col("score"), maintain_order=True)
    return frame.rename({name: f"{which}_{name}" for name in columns})


def _aligned(rows: pl.DataFrame, shared: pl.DataFrame, anchor: str | None) -> pl.DataFrame:
    """Each pair of an old and a new component has a shift; a gone item takes its fullest pair's."""
    moves = pl.col("new_score") - pl.col("old_score")
    steady = moves.filter(_IS_STEADY).mean()
    fixed = moves.filter(pl.col(_KEY).eq_missing(anchor)).mean()
    shifts = shared.group_by(_PARTS).agg(pl.len(), shift=pl.coalesce(fixed, steady, moves.mean()))
    fullest = shifts.sort("len", "new_part", descending=[True, False]).unique(
        "old_part", keep="first"
    )
    rows = rows.join(shifts, _PARTS, how="left", maintain_order="left")
    rows = rows.join(fullest, "old_part", how="left", maintain_order="left")
    return rows.with_columns(pl.col("old_score") + pl.coalesce("shift", "shift_right", 0))


def _alignment_notes(shared: pl.DataFrame, anchor: str | None) -> list[Note]:
    used = shared.filter(_IS_STEADY | ~_IS_STEADY.any().over(_PARTS))
    on = f"the mean of {counted(len(used), 'shared item')}"
    message = (
        f"The old scores are aligned on {on if anchor is None else f'the anchor {quoted(anchor)}'}"
        f"{', component by component' * (shared.n_unique(_PARTS) > 1)}. No change is tested, as "
        "the two may rest on the same rankings. A rank also moves when others come and go."
    )
    return [Note("aligned", message)]


def _doubts(
    old: Leaderboard, new: Leaderboard, shared: pl.DataFrame, anchor: str | None
) -> Iterator[Note]:
    for which, board in (("old", old), ("new", new)):
        if not getattr(board, "converged", True):
            message = f"The {which} one did not converge, so do not rely on these changes."
            yield Note("not-converged", message, warning=True)
    if held := shared.filter(_IS_HELD)[_KEY].to_list():
        message = (
            "In one or both, only a prior or a bound keeps these scores finite, so it sets the "
            f"size of their changes: {listing(held)}."
        )
        message += " The anchor is one, so that holds for every change from it." * (anchor in held)
        yield Note("held", message, warning=True)


def _unlike_notes(old: Leaderboard, new: Leaderboard) -> list[Note]:
    before, after = map(_settings, (old, new))
    notes = []
    if unlike := [name for name in after | before if before.get(name) != after.get(name)]:
        flags = listing([f"--{name.replace('_', '-')}" for name in unlike])
        message = f"The two differ in {flags}, which moves scores even where the data is the same."
        notes.append(Note("unlike-fits", message, warning=True))
    if SHARE in (old.scale, new.scale):
        notes.append(Note("aligned", "Shares move with the field, so scores are in log-odds here."))
    return notes


def _settings(board: Leaderboard) -> dict[str, object]:
    names = "ties prior bound covariates order_effect neutral effects team_score residual"
    options = getattr(board, "_options", {})
    chosen = {name: options[name] for name in names.split() if name in options}
    chosen |= {name: True for name in ("by_component", "features") if options.get(name)}
    if options.get("method", "ml") not in ("ml", "mm", "em"):  # These find the same maximum.
        chosen["method"] = options["method"]
    return {"model": getattr(board, "model", None), **chosen}
