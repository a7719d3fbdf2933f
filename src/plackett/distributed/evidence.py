"""From the shards' files to what an estimate needs. Each decision is made once, for all of them."""

import operator
from dataclasses import dataclass, replace

import numpy as np

from plackett.distributed.census import contents_of
from plackett.distributed.existence import reach_across
from plackett.distributed.likelihood import Part, ShardedLikelihood
from plackett.distributed.parsing import parse, settled
from plackett.distributed.shards import Shards
from plackett.distributed.splits import refuse_split_rankings
from plackett.distributed.store import Store
from plackett.distributed.survey import Sifted, Survey, sift, survey_of
from plackett.estimation.existence.light_links import unchecked_notes
from plackett.estimation.objective import SolveHints
from plackett.estimation.preparing.dataset import Evidence
from plackett.estimation.preparing.omissions import halved_note
from plackett.estimation.preparing.part import Problem
from plackett.estimation.preparing.preparation import idle_note, in_form_for, renumbered
from plackett.estimation.settings import Settings, chosen_model
from plackett.estimation.solvers.minorisation import wins_of
from plackett.models.davidson import likelihood as davidson
from plackett.models.existence import outcomes_of
from plackett.models.registry import Model
from plackett.rankings.graphs import Partition, largest_first
from plackett.rankings.transforms import reversed_order
from plackett.support.notes import Note
from plackett.support.types import Bools, Floats, Ints


@dataclass(frozen=True, eq=False)
class Gathered:
    evidence: Evidence
    likelihood: ShardedLikelihood
    labels: tuple[str, ...]  # including any that take no part
    active: Ints
    appearances: Floats
    breaks_fully: bool
    notes: tuple[Note, ...]
    groupings: tuple[str, ...]


@dataclass(frozen=True, eq=False)
class _Form:
    model: Model
    method: str
    is_active: Bools
    breaks_fully: bool
    tie_sizes: tuple[int, ...]


def gather(store: Store, shards: Shards, settings: Settings) -> Gathered:
    """The store starts with the shards' files, and ends with a `Part` for each."""
    options, n_shards = settled(shards._files, shards._options), len(shards._files)
    store.transform(parse, options, shards._options)
    contents = contents_of(store, shards, options)
    refuse_split_rankings(store)
    store.transform(sift, contents.numbering, settings)
    survey: Survey = store.total(survey_of, operator.add)

    notes = [*contents.notes, *survey.omissions.notes(settings)]
    notes += [halved_note(survey.halved)] if survey.halved else []
    all_pairs = len(survey.by_size) == 3
    model, model_notes = chosen_model(settings, has_ties=survey.has_ties, all_pairs=all_pairs)
    notes += model_notes
    if not model.has_level:
        notes += unchecked_notes(survey.least_weight, float(survey.appearances.sum()))
    is_active = survey.membership >= 0
    active, labels = np.flatnonzero(is_active), contents.labels
    if not is_active.all():
        notes.append(idle_note([labels[item] for item in np.flatnonzero(~is_active)]))
    tie_sizes = tuple(sorted(survey.tie_sizes)) if model.name == "davidson" else ()
    breaks_fully = settings.method == "full-breaking" and not all_pairs
    store.transform(_part_of, _Form(model, settings.method, is_active, breaks_fully, tie_sizes))

    likelihood = ShardedLikelihood(store, len(active), len(active) + len(tie_sizes))
    evidence = Evidence(
        labels=[labels[item] for item in active],
        model=model,
        likelihood=likelihood,
        partition=Partition(largest_first(survey.membership[active])),
        hints=SolveHints(dense_is_allowed=False, least_weight=survey.least_weight),
        tie_sizes=tie_sizes,
        tie_centres=davidson.tie_centres(survey.by_size, tie_sizes),
        total_weight=float(survey.by_size.sum()),
        reach=lambda: reach_across(store, len(active), n_shards),
        outcomes=lambda: tuple(store.total(_outcomes, operator.or_)),
        wins=lambda: store.total(_wins, operator.add),
        unbounded_ties=(
            davidson.unbounded_ties(store.total(_chosen, operator.add)) if tie_sizes else None
        ),
    )
    return Gathered(
        evidence,
        likelihood,
        labels,
        active,
        survey.appearances,
        breaks_fully,
        tuple(notes),
        contents.groupings,
    )


def _part_of(shard: Sifted, form: _Form) -> Part | None:
    if not len(shard.arrays):
        return None
    # A copy that came over the network may have lost its arrays' flags.
    arrays = in_form_for(form.model, form.method, replace(shard.arrays))
    arrays = reversed_order(arrays) if form.model.reverse else arrays
    arrays = renumbered(arrays, None, form.is_active)[0]
    problem = Problem(form.model, arrays, arrays.n_items, None, form.breaks_fully, form.tie_sizes)
    _ = problem.likelihood  # Built now, so that it is stored and no pass builds it again.
    return Part(problem, shard.units)


def _chosen(part: Part) -> Floats:
    likelihood = part.problem.likelihood
    assert isinstance(likelihood, davidson.Davidson)
    return likelihood.chosen()


def _outcomes(part: Part) -> Bools:
    return np.array(outcomes_of(part.problem.arrays))


def _wins(part: Part) -> Floats:
    return wins_of(part.problem.arrays)
