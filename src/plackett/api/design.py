"""`plackett.design`."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

import numpy as np

from plackett.api.budget import budget
from plackett.planning.accuracy import reliability_notes
from plackett.planning.designs.assignment import fewest_connecting
from plackett.planning.designs.design import METHODS, designed, designed_for_target
from plackett.planning.designs.swaps import MOST_SWAPPED_ITEMS
from plackett.planning.options import (
    MAX_PLANNED_ENTRIES,
    checked_size,
    checked_spread,
    checked_target,
    labels_of,
    one_or_more,
)
from plackett.rankings.arrays import RankingArrays
from plackett.rankings.container import Rankings, unsharded
from plackett.rankings.graphs import appearances, components
from plackett.results.planning.design import Design
from plackett.results.planning.next_batch import heading_notes, next_batch
from plackett.support import notes
from plackett.support.errors import PlackettError
from plackett.support.limits import refuse_above
from plackett.support.notes import Note
from plackett.support.options import choice, whole_number
from plackett.support.text import counted
from plackett.support.types import Ints, Label

_DEFAULT_RANKINGS = 100


def design(
    items: int | Iterable[Label] | None = None,
    *,
    size: int | Sequence[int] = 4,
    n_rankings: int | None = None,
    method: str = "optimal",
    spread: float = 1,
    seed: int = 0,
    target_error: float | None = None,
    given: Rankings | None = None,
    top: int | None = None,
    only: Iterable[Label] | None = None,
    as_pairs: bool = False,
) -> Design:
    """Choose the sets of items to rank: from scratch, or to follow the rankings so far.

    Parameters
    ----------
    items : int or labels
        Names, or a count for the integers from 0. With `given` it may be left out; the names that
        the rankings lack are added as new items.
    size : int or integers
        How many items a set holds; or, for a design from scratch, a size for each set.
    n_rankings : int, optional
        How many sets: by default 100, unless `target_error` or a size for each set settles it.
    method : "optimal", "balanced" or "random"
        `random` draws each set by itself. `balanced` shows all items equally often, and connects
        them. `optimal` improves on that by swaps, up to 1,000 items. All balance the slots.
    spread : float
        For `predicted_rmse`, scores are taken to be uniform on [−spread, spread]. With `given`,
        the fitted scores are used instead.
    seed : int
    target_error : float, optional
        Take as many sets as bring `predicted_rmse` down to this.
    given : Rankings, optional
        The rankings so far. The design is then the batch that most lowers the error, and its
        first sets join any components.
    top : int, optional
        With `given`, aim at the scores of the items that may be among this many best.
    only : labels, optional
        With `given`, draw from these items alone, and aim at their scores. All results still count.
    as_pairs : bool
        With `size=2`, the sheet has `left`, `right` and a blank `winner`, as a file of votes does.

    Returns
    -------
    Design
    """
    choice("--method", method, METHODS)
    spread = checked_spread(spread)
    rng = np.random.default_rng(whole_number("--seed", seed))
    sizes = one_or_more("--size", size)
    target = None if target_error is None else checked_target(target_error)
    count = None if n_rankings is None else whole_number("--n-rankings", n_rankings, least=1)
    if count is not None and target is not None:
        raise PlackettError("give --n-rankings or --target-error, not both")
    if len(sizes) > 1 and (target is not None or given is not None):
        option = "--target-error" if given is None else "--given"
        advice = "; to compare sizes by cost, use --sizes (plackett.budget)" * (given is None)
        raise PlackettError(f"--size has {len(sizes):,} values, but {option} needs one{advice}")
    if as_pairs and set(sizes) != {2}:
        raise PlackettError("--as-pairs is for sets of two; use --size 2")
    if count is None and target is None and len(sizes) == 1:
        count = _DEFAULT_RANKINGS
    if (given := unsharded(given)) is not None:
        if method != "optimal":
            raise PlackettError(f"--method {method} ignores the data; leave it out with --given")
        if spread != 1:
            raise PlackettError("--spread has no use with --given, whose scores are fitted")
        result = next_batch(given, items, sizes[0], count, target, top, only, rng)
        if as_pairs:
            result = replace(result, notes=(*result.notes, *heading_notes(given)))
    elif only is not None:
        raise PlackettError("--only needs --given; without rankings, name the items with --items")
    elif top is not None:
        raise PlackettError("--top needs --given: without rankings, any item may be in the top")
    elif items is None:
        raise PlackettError("there are no items: give --items, a count or names, or --given")
    else:
        result = _from_scratch(labels_of(items), sizes, count, target, method, spread, rng)
    notes.warn(note for note in result.notes if given is None or note not in given.notes)
    return replace(result, _as_pairs=bool(as_pairs))


def _from_scratch(
    labels: tuple[Label, ...],
    wanted: list[int],
    count: int | None,
    target: float | None,
    method: str,
    spread: float,
    rng: np.random.Generator,
) -> Design:
    n, remarks = len(labels), []
    checked = [checked_size("--size", size, n) for size in wanted]
    if target is None:
        sets, rmse = designed(n, _sizes(n, checked, count), method, spread, rng)
    else:
        size = checked[0]
        needs = budget(n, target_error=target, sizes=size, spread=spread)._rows[0]
        refuse_above(
            MAX_PLANNED_ENTRIES,
            needs["n_rankings"] * size,
            "entries",
            where=f"--target-error {target:g} needs {needs['n_rankings']:,} rankings of {size}",
            advice="aim at a larger error, or plan the study in batches",
        )
        sets, rmse = designed_for_target(n, size, needs["n_rankings"], method, spread, target, rng)
        text = (
            f"An error of {target:g} needs {counted(len(sets), 'ranking')} of {size}. No unbiased "
            f"estimator could do with fewer than {needs['cramer_rao_limit']:,} "
            "(the Cramér-Rao limit)."
        )
        remarks.append(Note("rankings-needed", text))
    if method == "optimal" and n > MOST_SWAPPED_ITEMS:
        text = (
            f"Above {MOST_SWAPPED_ITEMS:,} items no swaps are tried, so this is the balanced "
            "design. At that size swaps gain under 1% of the error once an item meets ten others."
        )
        remarks.append(Note("no-swaps", text))
    return Design(labels, method, rmse, (*remarks, *_prediction_notes(sets, rmse, spread)), sets)


def _sizes(n_items: int, sizes: list[int], count: int | None) -> Ints:
    """A size for each set, if they are few enough to hold and enough to connect the items."""
    if len(sizes) > 1 and count not in (None, len(sizes)):
        raise PlackettError(
            f"--size has {len(sizes):,} values but --n-rankings is {count:,}; "
            "give one size, or one for each ranking"
        )
    copies = count if count and len(sizes) == 1 else 1
    # In integers, since a count that is absurd can be past the range of a float.
    entries = min(copies * sum(sizes), 10**18)
    refuse_above(MAX_PLANNED_ENTRIES, entries, "entries", advice="plan the study in batches")
    missing = n_items - 1 - copies * (sum(sizes) - len(sizes))
    if missing > 0 and len(sizes) == 1:
        raise PlackettError(
            f"{counted(copies, 'ranking')} of {sizes[0]} cannot connect {n_items:,} items; that "
            f"takes at least {fewest_connecting(n_items, sizes[0]):,} rankings, or a --size of "
            f"{fewest_connecting(n_items, copies + 1) + 1:,}"
        )
    if missing > 0:
        raise PlackettError(
            f"rankings of these sizes cannot connect {n_items:,} items; make them hold "
            f"{counted(missing, 'more item')} in all, or add "
            f"{counted(fewest_connecting(missing + 1, max(sizes)), 'ranking')} of {max(sizes)}"
        )
    return np.repeat(sizes, copies)


def _prediction_notes(sets: RankingArrays, rmse: float | None, spread: float) -> tuple[Note, ...]:
    if rmse is None:
        labels = components(sets)
        text = (
            f"By chance these sets leave {labels.max() + 1 + (labels < 0).sum():,} groups of items "
            "that never meet, so no error can be predicted. --method balanced always connects them."
        )
        return (Note("components", text, warning=True),)
    text = (
        f"The predicted error of a score is {rmse:.3g} (root mean square, in log-odds), "
        f"for scores uniform within ±{spread:g}."
    )
    return Note("predicted-error", text), *reliability_notes(appearances(sets).min(), spread)
