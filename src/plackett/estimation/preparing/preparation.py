"""From the user's rankings to a `Problem`: drop, merge, split and renumber, with notes."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy.sparse import csr_array

from plackett.estimation.preparing.omissions import halved_note, omitted
from plackett.estimation.preparing.part import Problem, as_items
from plackett.estimation.preparing.units import Lineage
from plackett.estimation.settings import Settings, chosen_model
from plackett.models.existence import reach_of
from plackett.models.registry import Model
from plackett.rankings import transforms
from plackett.rankings.arrays import MAX_LISTED_ENTRIES, RankingArrays
from plackett.rankings.graphs import Partition, components, largest_first
from plackett.rankings.merging import merged
from plackett.support.errors import PlackettError
from plackett.support.limits import refuse_above
from plackett.support.notes import Note
from plackett.support.text import counted, listing
from plackett.support.types import Bools, Ints, Label
from plackett.terms.covariates import Guises


@dataclass(frozen=True, eq=False)
class Prepared:
    problem: Problem
    active: Ints  # the data's index of each of the problem's items
    partition: Partition
    lineage: Lineage
    used: RankingArrays  # the rankings used, whole and best first, in the data's item numbers
    notes: tuple[Note, ...]
    unbroken: Problem | None  # the same items' rankings before any breaking, if they compare alike


def prepare(
    arrays: RankingArrays, labels: Sequence[Label], settings: Settings, guises: Guises | None = None
) -> Prepared:
    """With covariates, `arrays` are rankings of `guises`."""
    n_items, notes = len(labels), list[Note]()
    rows = _informative_rows(arrays, settings, notes)
    if rows is not None:
        arrays = arrays.take(rows)
    breaks = settings.method == "independent-breaking" and arrays.full_sizes().max() > 2
    row_weights = arrays.weights
    # Each copy of a ranking is broken in its own way, so they are not merged beforehand.
    arrays, kinds = (arrays, None) if breaks else merged(arrays)
    lineage, used = Lineage(rows, row_weights, kinds, arrays.weights), arrays
    if settings.ties == "half" and arrays.has_ties:
        arrays, lineage = _halved(arrays, lineage, notes)
    all_pairs = arrays.longest <= 2 and arrays.full_sizes().max() == 2
    model, model_notes = chosen_model(settings, has_ties=arrays.has_ties, all_pairs=all_pairs)
    notes += model_notes
    arrays = in_form_for(model, settings.method, arrays)
    if settings.by_component:
        arrays, lineage = _within_strong_components(arrays, lineage, guises, labels, notes)
        if lineage.pieces is not None:
            used = used.take(np.flatnonzero(np.diff(lineage.pieces.indptr)))
    whole, membership = arrays, components(as_items(arrays, guises, n_items))
    compares_alike = True
    if breaks:
        arrays, lineage = _broken(arrays, lineage, settings.seed)
        before, membership = membership, components(as_items(arrays, guises, n_items))
        compares_alike = np.array_equal(before, membership)
    if model.reverse:
        whole = arrays = transforms.reversed_order(arrays)
    active = np.flatnonzero(membership >= 0)
    if len(active) < n_items:
        notes.append(idle_note([labels[item] for item in np.flatnonzero(membership < 0).tolist()]))

    def problem_of(part: RankingArrays, breaks_fully: bool) -> Problem:
        part, own = renumbered(part, guises, membership >= 0)
        return Problem(model, part, len(active), own, breaks_fully, settings.tie_sizes)

    problem = problem_of(arrays, settings.method == "full-breaking" and not all_pairs)
    unbroken = problem_of(whole, False) if breaks or problem.breaks_fully else problem
    membership = membership[active]
    return Prepared(
        problem,
        active,
        Partition(largest_first(membership) if membership.any() else membership),
        lineage,
        as_items(used, guises, n_items),
        tuple(notes),
        unbroken if compares_alike else None,
    )


def idle_note(labels: Sequence[Label]) -> Note:
    count = counted(len(labels), "item")
    return Note("unused-items", f"No score for {count} in no ranking used: {listing(labels)}.")


def _informative_rows(arrays: RankingArrays, settings: Settings, notes: list[Note]) -> Ints | None:
    """The rankings that say something; None if all do."""
    dropped, omissions = omitted(arrays, settings)
    notes += omissions.notes(settings)
    return np.flatnonzero(~dropped) if dropped.any() else None


def _then(lineage: Lineage, step: csr_array) -> Lineage:
    return replace(lineage, pieces=step if lineage.pieces is None else lineage.pieces @ step)


def _halved(
    arrays: RankingArrays, lineage: Lineage, notes: list[Note]
) -> tuple[RankingArrays, Lineage]:
    pairs = arrays.with_everything_listed(purpose="--ties half")
    halves, sources, ties = transforms.with_ties_halved(pairs)
    notes.append(halved_note(pairs.weights[ties].sum()))
    shares = halves.weights / pairs.weights[sources]
    distinct, kinds = merged(halves)
    columns = np.arange(len(halves)) if kinds is None else kinds
    step = csr_array((shares, (sources, columns)), (len(pairs), len(distinct)))
    return distinct, _then(lineage, step)


def in_form_for(model: Model, method: str, arrays: RankingArrays) -> RankingArrays:
    """Refuse what the model or the method cannot take."""
    if arrays.has_middles and (model.name != "luce" or method != "ml"):
        raise PlackettError(
            "best-worst answers leave their middle in unknown order, which only --model luce with "
            "--method ml can take; use those"
        )
    if model.reverse and arrays.has_unlisted_first:
        arrays = arrays.with_everything_listed(purpose=f"the {model.name} model")
    if not (model.reverse or method.endswith("breaking")):
        return arrays
    complete = transforms.completed(arrays)
    if complete is not None:
        return complete
    if model.reverse:
        raise PlackettError(
            f"some rankings end in an unranked tail, and the {model.name} model reads a ranking "
            "from its last place, which a tail leaves unknown; use --model geometric or davidson"
        )
    raise PlackettError(
        f"some rankings end in an unranked tail, which would bias --method {method}: which pairs "
        "are seen then depends on the outcome; use --method ml"
    )


def _within_strong_components(
    arrays: RankingArrays,
    lineage: Lineage,
    guises: Guises | None,
    labels: Sequence[Label],
    notes: list[Note],
) -> tuple[RankingArrays, Lineage]:
    by_item = as_items(arrays, guises, len(labels))
    groups, membership = reach_of(by_item).groups, components(by_item)
    if len(np.unique(groups[membership >= 0])) == membership.max() + 1:
        return arrays, lineage
    arrays = arrays.with_everything_listed(purpose="--by-component")
    entry_groups = groups[as_items(arrays, guises, len(labels)).entries]
    pieces, sources = transforms.split_by_group(arrays, entry_groups)
    if not len(pieces):
        raise PlackettError(
            "no two items have beaten each other, even through others, so --by-component leaves "
            "nothing to fit; use --prior normal:2 or --bound instead"
        )
    alone = np.flatnonzero((np.bincount(groups)[groups] == 1) & (membership >= 0))
    message = "Fitted each strongly connected component alone, without the results between them."
    if len(alone):
        message += (
            f" Alone in theirs, and so unscored: {listing([labels[i] for i in alone.tolist()])}."
        )
    notes.append(Note("by-component", message, warning=True))
    step = (np.ones(len(pieces)), (sources, np.arange(len(pieces))))
    return pieces, _then(lineage, csr_array(step, (len(arrays), len(pieces))))


def _broken(arrays: RankingArrays, lineage: Lineage, seed: int) -> tuple[RankingArrays, Lineage]:
    """Independent pairs, each a unit of its own."""
    entries = float(transforms.copies_to_break(arrays) @ arrays.sizes)
    what, where = "entries, counting every copy,", "--method independent-breaking"
    refuse_above(MAX_LISTED_ENTRIES, entries, what, where=where, advice="use --method ml")
    pairs, sources = transforms.independent_pairs(arrays, np.random.default_rng(seed))
    if lineage.pieces is not None:
        sources = lineage.pieces.tocsc().indices[sources]
    rows = sources if lineage.rows is None else lineage.rows[sources]
    distinct, kinds = merged(pairs)
    return distinct, Lineage(rows, pairs.weights, kinds, distinct.weights)


def renumbered(
    arrays: RankingArrays, guises: Guises | None, is_active: Bools
) -> tuple[RankingArrays, Guises | None]:
    if is_active.all():
        return arrays, guises
    numbers = np.maximum(np.cumsum(is_active, dtype=np.int32) - 1, 0)
    if guises is not None:
        return arrays, replace(guises, items=numbers[guises.items])
    return replace(arrays, n_items=int(is_active.sum()), entries=numbers[arrays.entries]), None
