"""`plackett.tree`."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from plackett.estimation.options import FitOptions
from plackett.io.side_tables.raters import traits_of
from plackett.rankings.container import Rankings, require_rankings
from plackett.raters.trees.growing import MAX_DEPTH, MAX_TREE_ITEMS, Grower
from plackett.results.fit import Fit
from plackett.results.fitting import fitted
from plackett.results.groups import _of_groups
from plackett.results.raters.pooled import USUAL_SD, Pooled, departures
from plackett.results.raters.tree import Tree
from plackett.support.errors import PlackettError
from plackett.support.limits import refuse_above
from plackett.support.notes import Note, warn
from plackett.support.options import positive_number, whole_number
from plackett.support.text import counted, listing, quoted
from plackett.support.threads import thread_pool
from plackett.support.types import Ints

_USUAL_DEPTH, _USUAL_SHARE, _USUAL_LEAST = 4, 0.05, 20
# The tree's own notes say these once, or better.
_SAID_ALREADY = frozenset(
    {"raters", "unused-cluster", "clusters", "sampling-weights", "ties-halved"}
)


def tree(
    data: Rankings,
    *,
    on: str | Sequence[str],
    rater: str | None = None,
    categories: str | Sequence[str] | None = None,
    min_raters: float | None = None,
    max_depth: int | None = None,
    alpha: float = 0.05,
    model: str = "auto",
    ties: str = "model",
    prior: str = "auto",
    threads: int | None = None,
) -> Tree:
    """Split the raters by their numbers and categories, wherever their scores clearly differ.

    Parameters
    ----------
    data : Rankings
    on : names
        Columns with one value for each rater. Numbers and dates are cut at a value.
    rater : str, optional
        The column that says who gave each ranking. Without it each is a rater of its own.
    categories : names, optional
        Those of `on` that are categories although they hold numbers, such as a region's code.
    min_raters : number, optional
        The fewest in a leaf. By default 5% of the raters, and at least 20.
    max_depth : int, optional
        The most splits on the way to a leaf; 4 by default.
    alpha : float
        The chance of splitting a node in which no column matters.
    model, prior : str
        As in `fit`. The prior is for the leaves' leaderboards.
    ties : str
        As in `fit`.
    threads : int, optional
    """
    data = require_rankings(data)
    options = departures(tree, locals())
    depth = _USUAL_DEPTH if max_depth is None else max_depth
    whole_number("--max-depth", depth, most=MAX_DEPTH)
    if positive_number("--alpha", alpha) >= 1:
        raise PlackettError(f"--alpha is {quoted(alpha)}; expected a chance between 0 and 1")
    if min_raters is not None and positive_number("--min-raters", min_raters) < 2:
        raise PlackettError(f"--min-raters is {quoted(min_raters)}; expected 2 or more")
    leaf_options = FitOptions(model=model, ties=ties, prior=prior, threads=threads)
    with thread_pool(threads):
        pooled = Pooled.of(data, rater, USUAL_SD, model=model, ties=ties)
        panel = pooled.panel
        refuse_above(MAX_TREE_ITEMS, panel.part.n_items, "items", where="tree", advice="use fit_by")
        traits, notes = traits_of(data, panel.raters, on, categories)
        least = min_raters or max(np.ceil(_USUAL_SHARE * panel.n_raters), _USUAL_LEAST)
        grower = Grower(panel, traits, least, depth, alpha)
        grower.grow(np.arange(len(panel)), pooled.parameters)
    leaves = grower.leaves_of_raters()
    repeats = rater is not None and (panel.contents.sum(axis=1) > 1).any()
    leaf_options = replace(leaf_options, model=pooled.fit.model, cluster=rater if repeats else None)
    boards = {
        number: _leaf(
            data, np.flatnonzero(leaves[panel.raters.codes] == number), leaf_options, number
        )
        for number, node in enumerate(grower.nodes, 1)
        if node.split is None
    }
    own = [
        (number, note)
        for number, board in boards.items()
        for note in board.notes
        if note not in pooled.notes and note.code not in _SAID_ALREADY
    ]
    notes += _growth_notes(grower) + _of_groups("the leaf", own)
    on = tuple(trait.name for trait in traits)
    common = pooled.common(notes, options)
    result = Tree(**common, on=on, _boards=boards, _nodes=tuple(grower.nodes), _leaves=leaves)
    warn(result.notes)
    return result


def _leaf(data: Rankings, rankings: Ints, options: FitOptions, number: int) -> Fit:
    try:
        fit = fitted(replace(data._take(rankings), notes=()), options)
    except PlackettError as error:
        raise PlackettError(f"in leaf {number}, {error}") from None
    with thread_pool(options.threads):
        errors = fit._uncertainty.find()  # Now, so that the tree's notes hold those of the errors.
    uncertainty = replace(fit._uncertainty, find=lambda: replace(errors, notes=()))
    notes = (*fit.notes, *errors.notes, Note("raters", f"These are the scores of leaf {number}."))
    return replace(fit, _uncertainty=uncertainty, _notes=notes, _data=None, _estimate=None)


def _growth_notes(grower: Grower) -> list[Note]:
    least = counted(grower.least, "rater")
    if len(grower.nodes) > 1:
        message = (
            f"Each leaf has at least {least}. Its errors ignore that the data chose the leaf, so "
            "differences between leaves look somewhat larger and surer than they are."
        )
        notes = [Note("chosen-leaves", message)]
    elif not grower.was_tested:
        message = (
            f"Nothing was tested, as no column can put {least} on each side of a split. Lower "
            "--min-raters, or name other columns."
        )
        notes = [Note("no-split", message, warning=True)]
    else:
        message = f"No column changes the scores clearly, at the level of {grower.alpha:g}."
        notes = [Note("no-split", message)] * (not grower.cut_short)
    if grower.cut_short:
        message = (
            f"Only --max-depth {grower.max_depth} kept these leaves from being split further: "
            f"{listing(grower.cut_short)}."
        )
        notes.append(Note("depth-limit", message))
    return notes
