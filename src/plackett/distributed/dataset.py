"""From the shards' files to a `Dataset`. Each decision is made once, for all of them."""

import operator
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from plackett.distributed.likelihood import Shard, ShardedLikelihood, ShardedScatter
from plackett.distributed.reading.census import contents_of
from plackett.distributed.reading.parsing import parse, settled
from plackett.distributed.reading.splits import refuse_split_rankings
from plackett.distributed.reading.survey import Sifted, Survey, sift, survey_of
from plackett.distributed.shards import Shards
from plackett.distributed.stores.store import Store
from plackett.estimation.existence.light_links import unchecked_notes
from plackett.estimation.objective import SolveHints
from plackett.estimation.options import FitOptions
from plackett.estimation.preparing.dataset import Dataset
from plackett.estimation.preparing.in_memory import in_form_for, renumbered, roster_of
from plackett.estimation.preparing.omissions import halved_note
from plackett.estimation.preparing.part import Part
from plackett.io.side_tables.cluster_hints import possible_cluster_notes
from plackett.models.davidson import likelihood as davidson
from plackett.models.family import Family
from plackett.rankings.transforms import reversed_order
from plackett.support.types import Bools, Floats


@dataclass(frozen=True, eq=False, kw_only=True)
class Sharded(Dataset):
    store: Store

    def total(self, work: Callable[..., Any], combine: Any, *arguments: Any) -> Any:
        return self.store.total(_on_part, combine, work, *arguments)

    def scatter(self, point: Floats) -> ShardedScatter:
        return ShardedScatter(self.store, point)

    def whole_log_likelihood(self, point: Floats) -> float:
        return float(self.total(_unbroken_value, operator.add, point))


@dataclass(frozen=True, eq=False)
class _Form:
    family: Family
    method: str
    is_active: Bools
    breaks_fully: bool
    tie_sizes: tuple[int, ...]


def gather(store: Store, shards: Shards, options: FitOptions) -> Sharded:
    """The store starts with the shards' files, and ends with a `Shard` for each."""
    reading = settled(shards._files, shards._options)
    store.transform(parse, reading, shards._options)
    contents = contents_of(store, shards, reading)
    refuse_split_rankings(store)
    store.transform(sift, contents.numbering, options)
    survey: Survey = store.total(survey_of, operator.add)

    notes = [*contents.notes, *survey.omissions.notes(options)]
    notes += [halved_note(survey.halved)] if survey.halved else []
    all_pairs = len(survey.by_size) == 3
    family, family_notes = options.family_for(has_ties=survey.has_ties, all_pairs=all_pairs)
    notes += family_notes
    if not family.has_level:
        notes += unchecked_notes(survey.least_weight, float(survey.appearances.sum()))
    roster = roster_of(contents.labels, survey.membership, notes)
    notes += possible_cluster_notes(contents.groupings)
    tie_sizes = tuple(sorted(survey.tie_sizes)) if family.has_tie_weights else ()
    breaks_fully = options.method == "full-breaking" and not all_pairs
    store.transform(
        _shard_of, _Form(family, options.method, survey.membership >= 0, breaks_fully, tie_sizes)
    )
    return Sharded(
        family=family,
        roster=roster,
        counts=survey.appearances,
        n_rankings=float(survey.by_size.sum()),
        likelihood=ShardedLikelihood(
            store, len(roster.active), len(roster.active) + len(tie_sizes)
        ),
        hints=SolveHints(dense_is_allowed=False, least_weight=survey.least_weight),
        tie_sizes=tie_sizes,
        tie_centres=davidson.tie_centres(survey.by_size, tie_sizes),
        unbounded_ties=davidson.unbounded_ties(
            store.total(_chosen, operator.add) if tie_sizes else np.ones(1)
        ),
        is_broken=breaks_fully,
        breaks_fully=breaks_fully,
        halves_ties=survey.halved > 0,
        notes=tuple(notes),
        n_parts=len(shards._files),
        store=store,
    )


def _shard_of(sifted: Sifted, form: _Form) -> Shard | None:
    if not len(sifted.arrays):
        return None
    # A copy that came over the network may have lost its arrays' flags.
    arrays = in_form_for(form.family, form.method, replace(sifted.arrays))
    arrays = reversed_order(arrays) if form.family.reverse else arrays
    arrays = renumbered(arrays, None, form.is_active)[0]
    part = Part(
        form.family, arrays, arrays.n_items, sifted.units, None, form.breaks_fully, form.tie_sizes
    )
    _ = part.likelihood  # Built now, so that it is stored and no pass builds it again.
    return Shard(part)


def _on_part(shard: Shard, work: Callable[..., Any], *arguments: Any) -> Any:
    return work(shard.part, *arguments)


def _chosen(shard: Shard) -> Floats:
    assert isinstance(shard.part.likelihood, davidson.Davidson)
    return shard.part.likelihood.chosen()


def _unbroken_value(part: Part, point: Floats) -> float:
    return replace(part, breaks_fully=False).likelihood.expand(np.array(point)).value
