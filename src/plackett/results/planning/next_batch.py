"""The part of `plackett.design` that follows given rankings."""

from collections.abc import Iterable
from dataclasses import replace
from itertools import compress
from numbers import Integral

import numpy as np

from plackett.estimation.estimate import estimate
from plackett.estimation.options import FitOptions
from plackett.estimation.preparing.in_memory import prepare
from plackett.estimation.prior_pull import pull_from, without_prior
from plackett.io.table import names
from plackett.planning.accuracy import reliability_notes
from plackett.planning.batches import next_batch as choosing
from plackett.planning.batches.study import PRIOR_SD, Study
from plackett.planning.designs.assignment import equal_sets
from plackett.planning.designs.slots import with_balanced_slots
from plackett.planning.graph.information import UnresolvedError
from plackett.planning.options import MAX_PLANNED_ENTRIES, as_read_back, checked_size, labels_of
from plackett.rankings.container import Rankings, require_rankings
from plackett.rankings.graphs import appearances, components
from plackett.results.planning.design import Design
from plackett.support.errors import PlackettError
from plackett.support.forks import require_polars
from plackett.support.limits import refuse_above
from plackett.support.notes import Note
from plackett.support.options import whole_number
from plackett.support.text import counted, listing, quoted
from plackett.support.threads import thread_pool
from plackett.support.types import Floats, Ints, Label


def next_batch(
    given: Rankings,
    items: int | Iterable[Label] | None,
    size: int,
    count: int | None,
    target: float | None,
    top: int | None,
    only: Iterable[Label] | None,
    rng: np.random.Generator,
) -> Design:
    """Exactly one of `count` and `target` is None."""
    given = require_rankings(given)
    new, first_number, drawn = _new_labels(given, items), _next_number(given), None
    if only is not None:
        given, new, drawn = _narrowed(given, new, only)
    labels = (*given.items, *new)
    most = len(labels if drawn is None else drawn)
    size = checked_size("--size", size, most)
    top = None if top is None else whole_number("--top", top, least=1, most=most)
    entries = min((count or 0) * size, 10**18)
    refuse_above(MAX_PLANNED_ENTRIES, entries, "entries", advice="ask for a smaller batch")
    scores, pulls = _scores(given)
    study = Study.of(
        given._arrays, np.append(scores, np.zeros(len(new))), top, faint_prior=bool(pulls)
    )
    study = replace(study, only=drawn)
    try:
        rows = _chosen(study, size, count, target, rng)
        joined = len(rows) >= choosing.fewest_joining(study, size)
        rmse = study.rmse_after(rows) if joined else None
        planning = list(_batch_notes(given, new, study, rows, rmse, target))
    except UnresolvedError as error:
        raise PlackettError(
            "--given: the weights of the rankings are too far apart, or the items too weakly "
            "linked, to work out the errors; plan for the well-connected items by themselves"
        ) from error
    sets = with_balanced_slots(equal_sets(len(labels), rows), rng)
    remarks = [*given.notes, *pulls, *planning]
    if rmse is not None:
        shown = appearances(study.arrays) / study.worth + appearances(sets)
        remarks += reliability_notes(shown[study.importance >= study.importance.max() / 2].min(), 0)
    return Design(labels, "next", rmse, tuple(remarks), sets, first_number)


def _narrowed(
    given: Rankings, new: list[Label], only: Iterable[Label]
) -> tuple[Rankings, list[Label], Ints]:
    """The rankings that bear on these items, the new ones among them, and all their numbers."""
    if isinstance(only, Integral):
        raise PlackettError(f"--only is {only}; expected the names of items")
    named = labels_of(only, flag="--only")
    wanted = {str(as_read_back(label)) for label in named}
    for label in (label for label in new if str(as_read_back(label)) not in wanted):
        raise PlackettError(f"--items adds {quoted(label)}, which --only lacks; name it there")
    new = _new_labels(given, named)
    is_wanted = np.array([str(as_read_back(label)) in wanted for label in given.items])
    groups, arrays = components(given._arrays), given._arrays
    is_kept = is_wanted | ((groups >= 0) & np.isin(groups, groups[is_wanted]))
    rankings = np.flatnonzero(is_kept[arrays.entries[arrays.offsets[:-1]]])
    if not len(rankings):
        raise PlackettError("--only names no item of the given rankings; check the spellings")
    if not is_kept.all():  # A component with none of them could never be joined.
        part, numbers = given._take(rankings), np.cumsum(is_kept, dtype=np.int32) - 1
        arrays = replace(
            part._arrays, n_items=int(is_kept.sum()), entries=numbers[part._arrays.entries]
        )
        given = replace(part, items=tuple(compress(given.items, is_kept)), _arrays=arrays)
    return given, new, np.flatnonzero(np.append(is_wanted[is_kept], [True] * len(new)))


def _new_labels(given: Rankings, items: int | Iterable[Label] | None) -> list[Label]:
    if items is None:
        return []
    known, numbered = set(map(as_read_back, given.items)), isinstance(given.items[0], int)
    labels: Iterable[Label] = labels_of(items, least=1)
    if not numbered:  # Labels that were read from a file are text, even where they are digits.
        labels = list(map(str, labels))
    elif not isinstance(next(iter(labels)), int):
        raise PlackettError("--items holds text, but the given rankings' labels are integers")
    if isinstance(items, Integral) and not known <= set(labels):
        stranger = min(known - set(labels))
        raise PlackettError(
            f"--items {items} means the items 0 to {int(items) - 1}, but the given rankings hold "
            f"{quoted(stranger)}; name the new items, or leave --items out"
        )
    return [label for label in labels if as_read_back(label) not in known]


def _scores(given: Rankings) -> tuple[Floats, list[Note]]:
    """Under a prior, since a plan should not chase the wild estimates of items seen little."""
    options = FitOptions(prior=f"normal:{PRIOR_SD:g}")
    with thread_pool(None):
        dataset, notes = prepare(given, options), []
        found = estimate(dataset, options)
        if (measured := without_prior(found)) and (pull := pull_from(measured, found)):
            message = (
                f"The plan's usual prior {options.prior} moves {pull}. So this plan does without "
                "it, and may dwell on seldom-seen items."
            )
            found, notes = measured, [Note("prior-pull", message, warning=True)]
    scores = dataset.family.sign * dataset.roster.partition.centred(found.item_values)
    return dataset.roster.filled(scores, 0.0), notes


def _chosen(
    study: Study, size: int, count: int | None, target: float | None, rng: np.random.Generator
) -> Ints:
    if target is None:
        return choosing.next_sets(study, size, count or 0, rng)
    most = MAX_PLANNED_ENTRIES // size
    rows = choosing.sets_for_target(study, size, target, most, rng)
    if rows is None:
        least = max(most + 1, choosing.fewest_conceivable(study, size, target))
        raise PlackettError(
            f"--target-error {target:g} needs at least {least:,} more rankings of {size}, which is "
            f"past the limit of {MAX_PLANNED_ENTRIES:,} entries; aim at a larger error"
        )
    return rows


def _batch_notes(
    given: Rankings,
    new: list[Label],
    study: Study,
    rows: Ints,
    rmse: float | None,
    target: float | None,
) -> Iterable[Note]:
    size, groups = rows.shape[1], int(study.groups.max()) + 1
    joining = choosing.fewest_joining(study, size)
    if new:
        yield Note("new-items", f"Added {counted(len(new), 'new item')}: {listing(new)}.")
    if rmse is None:
        text = (
            f"The items fall into {groups:,} groups that have not met, and joining them takes "
            f"{counted(joining, 'ranking')} of {size}; this batch has {len(rows):,}."
        )
        yield Note("components", text, warning=True)
        return
    if groups > 1:
        text = f"The batch opens with {counted(joining, 'set')} to join {groups:,} groups of items."
        yield Note("joined-components", text)
    if target is not None:
        text = f"An error of {target:g} needs {counted(len(rows), 'more ranking')} of {size}."
        yield Note("rankings-needed", text)
    which = "a score" if study.top is None else f"a score that may be in the top {study.top:,}"
    before = f", from {study.rmse_after(rows[:0]):.3g} now" if groups == 1 and len(rows) else ""
    text = (
        f"The predicted error of {which} is {rmse:.3g} after this batch{before} "
        "(root mean square, in log-odds)."
    )
    yield Note("predicted-error", text)
    if given._cluster is not None or given._is_survey:
        cause = f"clusters of {quoted(given._cluster)}" if given._cluster else "sampling weights"
        text = (
            f"The plan takes rankings as independent, so with {cause} the errors may be larger "
            "than it predicts."
        )
        yield Note("unused-cluster", text, warning=True)
    if given._arrays.has_ties or given._arrays.has_middles:
        text = "The plan takes ties and unordered places only roughly into account."
        yield Note("approximate-ties", text)


def heading_notes(given: Rankings) -> list[Note]:
    """How a sheet of pairs joins votes whose columns have other names."""
    roles = {} if given._columns is None else given._columns.roles
    sides = [name for role in ("left", "right") for name in roles.get(role, ())]
    if len(sides) != 2 or list(map(names.key, sides)) == ["left", "right"]:
        return []
    message = (
        f"To read the filled sheet with the given votes, head its left {quoted(sides[0])} and its "
        f"right {quoted(sides[1])}, and record each outcome as they do."
    )
    return [Note("sheet-headings", message)]


def _next_number(given: Rankings) -> int:
    """Past every ranking of the sheets so far, so that the new rows can go below them."""
    import polars as pl

    columns, last = given._columns, len(given)
    if columns is None:
        return last + 1
    named = given._origin[1].get("ranking") if given._origin else None
    keys = {"ranking", *([names.key(named)] if isinstance(named, str) else [])}
    usual = {name for tier in names.RANKING for name in tier} if columns.per_entry else set()
    for name in columns.names:
        if names.key(name) in keys or (names.key(name) in usual and name not in columns.unused):
            require_polars()
            text = columns.fetch(name).cast(pl.String).str.strip_chars()
            numbers = text.cast(pl.Int32, strict=False).drop_nulls().to_numpy()
            last = max(last, numbers.max(initial=0).item())
    return last + 1
