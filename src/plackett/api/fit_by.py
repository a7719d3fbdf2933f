"""`plackett.fit_by`."""

import inspect
from collections.abc import Hashable, Iterable
from dataclasses import replace
from functools import cache
from typing import Any

import numpy as np
import polars as pl

from plackett.estimation.options import FitOptions
from plackett.estimation.preparing.in_memory import prepare
from plackett.inference.checks.group_comparison import Group, compared
from plackett.io.side_tables.cluster_hints import possible_clusters
from plackett.io.side_tables.covariates import first_slots
from plackett.io.side_tables.features import FeatureTable
from plackett.io.table.coding import as_text, blank_rows, folded
from plackett.io.table.container import holds_scalars
from plackett.rankings.columns import codes_of
from plackett.rankings.container import Rankings, require_rankings
from plackett.rankings.graphs import Partition
from plackett.results.fit import Fit
from plackett.results.fitting import fitted
from plackett.results.groups import GroupFits
from plackett.results.view import OPTIONS as VIEW_OPTIONS
from plackett.results.view import View
from plackett.support.errors import PlackettError
from plackett.support.limits import refuse_above
from plackett.support.notes import Note, warn
from plackett.support.text import counted, listing, quoted, shortened
from plackett.support.threads import thread_pool
from plackett.support.types import Ints

MAX_GROUPS = 10_000
_MOST_REASONS = 5
_BLANK = "(blank)"


def fit_by(data: Rankings, by: str, **options: Any) -> GroupFits:
    """Fit a leaderboard for each value of a column, and test whether they differ.

    The test's hypothesis is equal scores. Each group keeps its own tie weights, level and
    covariates' slopes, so groups that only tie at different rates do not differ.

    Parameters
    ----------
    data : Rankings
    by : str
        A column with one value for each ranking. Blanks are a group of their own, `(blank)`.
    **options
        Those of `plackett.fit`. `model="auto"` is settled once, on all the rankings.
    """
    data = require_rankings(data, teams=True)
    if data._teams is not None or options.get("effects"):
        raise PlackettError(
            f"--by fits its groups apart, which teams and --effects cannot be; for a board in each "
            f"group, put {quoted(f'item:{by}')} in --effects"
        )
    if not isinstance(by, str):
        raise PlackettError(f"by is {quoted(by)}; expected a column's name")
    view = View.of(**{name: options.pop(name) for name in VIEW_OPTIONS if name in options})
    for name in options.keys() - inspect.get_annotations(FitOptions):
        raise TypeError(f"fit_by() got an unexpected keyword argument {name!r}")
    given = FitOptions(**options, scale=view.gap_scale)
    given = replace(given, cluster=data._cluster_or(given.cluster))
    data, blank_notes = _with_blanks_named(data, by)
    values, members = _groups_of(data, by)
    with thread_pool(given.threads):
        settled, model_notes = _settled(data, given)
    view.check_anchor_among(data.items)
    columns = data._columns_for("--by")
    unused = tuple(name for name in columns.unused if name != columns.find(by))
    data = replace(data, _columns=replace(columns, unused=unused, fetch=cache(columns.fetch)))
    groups: dict[Hashable, Group] = {}
    fits: dict[Hashable, Fit] = {}
    failures: dict[Hashable, PlackettError] = {}
    with thread_pool(given.threads):
        for value, rankings in zip(values, members, strict=True):
            part, items = _part(data, rankings)
            try:
                fit = _fitted_group(part, settled)
                fit = replace(fit, _options=given.departures() | {"model": settled.model})
                assert fit._estimate is not None
                # A group that is too thin to show is still tested: a view changes no result.
                groups[value] = Group(fit._estimate, rankings, items)
                fits[value] = fit._viewed_if_anchored(view)
            except PlackettError as error:
                failures[value] = error
    if not fits:
        value, reason = next(iter(failures.items()))
        alike = len(set(map(str, failures.values()))) == 1
        where = "" if alike else f"where {shortened(by)} is {quoted(value)}, "
        raise PlackettError(f"--by: no group can be fitted; {where}{reason}")
    with thread_pool(given.threads):
        test, test_notes = compared(data, groups, settled)
    if test is not None and settled.cluster is None:
        test_notes += _spanning_notes(data, by, fits.values())
    result = GroupFits(
        by,
        settled.model,
        fits,
        test,
        values.filter([value in fits for value in values]),
        (*data.notes, *model_notes, *blank_notes, *_spelling_notes(by, values)),
        (*_failure_notes(by, failures), *test_notes),
        data._origin,
    )
    warn(result.notes)
    return result


def _with_blanks_named(data: Rankings, by: str) -> tuple[Rankings, list[Note]]:
    columns = data._columns_for("--by")
    name = columns.find(by)
    if name is None or not holds_scalars(cells := columns.fetch(name)):
        return data, []
    if not len(blank_rows(cells.gather(columns.rows))):
        return data, []
    cells = as_text(cells).fill_null(_BLANK)
    named = replace(columns, fetch=lambda asked: cells if asked == name else columns.fetch(asked))
    message = f"The rankings with no {shortened(name)} are a group of their own, {_BLANK}."
    return replace(data, _columns=named), [Note("blank-group", message)]


def _groups_of(data: Rankings, by: str) -> tuple[pl.Series, list[Ints]]:
    """The column's values in order, numbers as numbers, and the rankings that have each."""
    columns = data._columns_for("--by")
    if not holds_scalars(columns.values(by, "--by")):
        raise PlackettError(
            f"--by: {quoted(by)} holds lists or other objects; expected plain values"
        )
    column = columns.ranking_values(by, "--by", data._arrays)
    codes, values = codes_of(column)[0], column.unique().sort()
    advice = "name a column with fewer values"
    refuse_above(MAX_GROUPS, len(values), "groups", where=f"--by {shortened(by)}", advice=advice)
    members = Partition(codes).members()
    if values.dtype == pl.String:
        numbers = values.replace(_BLANK, "inf").cast(pl.Float64, strict=False)
        if not numbers.has_nulls():
            order = np.argsort(numbers.to_numpy(), kind="stable")
            return values.gather(order), [members[index] for index in order]
    return values, members


def _spelling_notes(by: str, values: pl.Series) -> list[Note]:
    if values.dtype != pl.String:
        return []
    twins = values.filter(folded(values).is_duplicated())
    if twins.is_empty():
        return []
    message = (
        f"These values of {shortened(by)} differ only in spelling, and are groups of their own: "
        f"{listing(list(map(quoted, twins)))}. To join them, spell each one way."
    )
    return [Note("similar-groups", message, warning=True)]


def _settled(data: Rankings, options: FitOptions) -> tuple[FitOptions, list[Note]]:
    """The options with the model named and the features read.

    What is wrong with the input as a whole is raised here, so that it is not blamed on a group.
    """
    features = None if options.features is None else FeatureTable.read(options.features)
    dataset = prepare(data, replace(options, by_component=False, features=features))
    data._clusters(options.cluster)
    settled = replace(options, model=dataset.family.name, features=features)
    return settled, [note for note in dataset.notes if note.code == "model"]


def _part(data: Rankings, rankings: Ints) -> tuple[Rankings, Ints]:
    """These rankings with only the items that take part in them, and those items' old numbers."""
    part = replace(data._take(rankings), notes=())
    arrays = part._arrays
    if arrays.unlisted.any():
        return part, np.arange(data.n_items)
    items, entries = np.unique(arrays.entries, return_inverse=True)
    labels = tuple(data.items[item] for item in items)
    arrays = replace(arrays, n_items=len(items), entries=entries)
    return replace(part, items=labels, _arrays=arrays), items


def _fitted_group(part: Rankings, options: FitOptions) -> Fit:
    if options.neutral is not None and not first_slots(part, options.neutral).any():
        note = Note("all-neutral", "Every ranking is neutral, so there is no order effect to fit.")
        part = replace(part, notes=(note,))
        options = replace(options, order_effect=False, neutral=None)
    fit = fitted(part, options)
    if fit.errors == "bootstrap":  # It may fail, and must then fail this group alone.
        _ = fit._uncertainty.errors
    return fit


def _spanning_notes(data: Rankings, by: str, fits: Iterable[Fit]) -> list[Note]:
    """A rater who gives each group one ranking is a cluster to the test, and to no group."""
    spanning = [n for n in possible_clusters(data) if n != data._columns_for("--by").find(by)]
    for fit in fits:
        if spanning and fit._data:
            known = possible_clusters(fit._data)
            spanning = [name for name in spanning if name not in known]
    message = (
        f"The test takes no account of the column {listing(list(map(quoted, spanning)))}. If "
        "rankings that share a value are dependent, give it to --cluster; p may go either way."
    )
    return [Note("unused-cluster", message)] if spanning else []


def _failure_notes(by: str, failures: dict[Hashable, PlackettError]) -> list[Note]:
    values = list(failures)
    messages = [
        f"No leaderboard where {shortened(by)} is {quoted(value)}: {failures[value]}."
        for value in values[:_MOST_REASONS]
    ]
    if rest := [quoted(value) for value in values[_MOST_REASONS:]]:
        messages.append(f"Nor for {counted(len(rest), 'more group')}: {listing(rest, most=50)}.")
    return [Note("group-not-fitted", message, warning=True) for message in messages]
