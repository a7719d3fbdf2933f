"""From the user's rankings to a `Dataset` in memory: drop, merge, split and renumber."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from scipy.sparse import csr_array

from plackett.estimation.options import FitOptions
from plackett.estimation.preparing.dataset import Dataset
from plackett.estimation.preparing.omissions import halved_note, omitted
from plackett.estimation.preparing.part import Part
from plackett.estimation.preparing.scatter import PartScatter
from plackett.estimation.preparing.units import Lineage
from plackett.models.existence import reach_of
from plackett.models.family import Family
from plackett.models.registry import names_of
from plackett.rankings import transforms
from plackett.rankings.arrays import MAX_LISTED_ENTRIES, RankingArrays
from plackett.rankings.container import Rankings
from plackett.rankings.graphs import Partition, appearances, components, largest_first
from plackett.rankings.merging import merged
from plackett.rankings.roster import Roster
from plackett.support.errors import PlackettError
from plackett.support.limits import refuse_above
from plackett.support.notes import Note
from plackett.support.text import counted, listing
from plackett.support.types import Bools, Floats, Ints, Label
from plackett.terms.covariates import Variants, as_items
from plackett.terms.requested import Terms, covariate_terms
from plackett.terms.summed import Sums


@dataclass(frozen=True, eq=False, kw_only=True)
class InMemory(Dataset):
    data: Rankings
    lineage: Lineage
    fitted: Part
    unbroken: Part | None  # the same items' rankings before any breaking, if they compare alike

    @property
    def local(self) -> Part:
        return self.fitted

    def total(self, work: Callable[..., Any], combine: Any, *arguments: Any) -> Any:
        return work(self.fitted, *arguments)

    def scatter(self, point: Floats) -> PartScatter:
        return PartScatter(self.fitted, point)

    def whole_log_likelihood(self, point: Floats) -> float | None:
        return (
            None if self.unbroken is None else float(self.unbroken.likelihood.expand(point).value)
        )


def prepare(
    data: Rankings,
    options: FitOptions,
    *,
    terms: Terms | None = None,
    tie_sizes: tuple[int, ...] | None = None,
) -> InMemory:
    """`terms` are by default the options', and `tie_sizes` those observed."""
    terms = terms or terms_of(data, options)
    arrays, variants, labels = terms.rankings(data._arrays), terms.variants, data.items
    n_items, notes = len(labels), list(data.notes)
    rows = _informative_rows(arrays, options, notes)
    if rows is not None:
        arrays = arrays.take(rows)
    breaks = options.method == "independent-breaking" and bool(arrays.full_sizes().max() > 2)
    row_weights = arrays.weights
    # Each copy of a ranking is broken in its own way, so they are not merged beforehand.
    arrays, kinds = (arrays, None) if breaks else merged(arrays)
    lineage, used = Lineage(rows, row_weights, kinds, arrays.weights), arrays
    if halves_ties := options.ties == "half" and arrays.has_ties:
        arrays, lineage = _halved(arrays, lineage, notes)
    all_pairs = arrays.longest <= 2 and bool(arrays.full_sizes().max() == 2)
    family, family_notes = options.family_for(has_ties=arrays.has_ties, all_pairs=all_pairs)
    notes += family_notes
    arrays = in_form_for(family, options.method, arrays)
    if options.by_component:
        arrays, lineage = _within_strong_components(arrays, lineage, variants, labels, notes)
        if lineage.pieces is not None:
            used = used.take(np.flatnonzero(np.diff(lineage.pieces.indptr)))
    whole, membership = arrays, components(as_items(arrays, variants, n_items))
    compares_alike = True
    if breaks:
        arrays, lineage = _broken(arrays, lineage, options.seed)
        before, membership = membership, components(as_items(arrays, variants, n_items))
        compares_alike = np.array_equal(before, membership)
    if family.reverse:
        arrays = transforms.reversed_order(arrays)
    roster = roster_of(labels, membership, notes)
    if options.features is not None:
        terms = terms.with_features(options.features, options.residual, roster)
        # Features give every item a score on one scale, whoever it met.
        roster = replace(roster, partition=Partition(np.zeros(len(roster.active), np.int64)))

    def part_of(rankings: RankingArrays, breaks_fully: bool) -> Part:
        rankings, own = renumbered(rankings, variants, membership >= 0)
        units = lineage.by_ranking()
        return Part(family, rankings, len(roster.active), units, own, breaks_fully, tie_sizes)

    part = part_of(arrays, options.method == "full-breaking" and not all_pairs)
    is_broken = breaks or part.breaks_fully
    return InMemory(
        family=family,
        roster=roster,
        counts=appearances(as_items(used, variants, n_items)),
        n_rankings=float(used.weights.sum()),
        likelihood=part.likelihood,
        hints=part.hints(),
        tie_sizes=part.tie_sizes,
        tie_centres=part.tie_centres,
        unbounded_ties=part.unbounded_ties(),
        is_broken=is_broken,
        breaks_fully=part.breaks_fully,
        halves_ties=halves_ties,
        notes=(*notes, *terms.notes),
        terms=terms,
        data=data,
        lineage=lineage,
        fitted=part,
        unbroken=part_of(whole, False) if is_broken and compares_alike else None,
    )


def terms_of(data: Rankings, options: FitOptions) -> Terms:
    has_teams = data._teams is not None
    options.check_for(has_teams=has_teams)
    terms = covariate_terms(data, options.covariate_names, options.order_effect, options.neutral)
    if not has_teams and not options.effect_names:
        return terms
    return terms.with_effects(data, options.effect_names, options.team_score)


def roster_of(labels: tuple[Label, ...], membership: Ints, notes: list[Note]) -> Roster:
    """From each label's component, which is −1 for one in no ranking used."""
    active, idle = np.flatnonzero(membership >= 0), np.flatnonzero(membership < 0).tolist()
    if idle:
        which = (
            f"{counted(len(idle), 'item')} in no ranking used: {listing([labels[i] for i in idle])}"
        )
        notes.append(Note("unused-items", f"No score for {which}."))
    membership = membership[active]
    return Roster(
        labels, active, Partition(largest_first(membership) if membership.any() else membership)
    )


def _informative_rows(arrays: RankingArrays, options: FitOptions, notes: list[Note]) -> Ints | None:
    """The rankings that say something; None if all do."""
    dropped, omissions = omitted(arrays, options)
    notes += omissions.notes(options)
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


def in_form_for(family: Family, method: str, arrays: RankingArrays) -> RankingArrays:
    """Refuse what the model or the method cannot take."""
    if arrays.has_middles and (not family.takes_middles or method != "ml"):
        raise PlackettError(
            "best-worst answers leave their middle in unknown order, which only --model "
            f"{names_of(lambda other: other.takes_middles)} with --method ml can take; use those"
        )
    if family.reverse and arrays.has_unlisted_first:
        arrays = arrays.with_everything_listed(purpose=f"the {family.name} model")
    if not (family.reverse or method.endswith("breaking")):
        return arrays
    complete = transforms.completed(arrays)
    if complete is not None:
        return complete
    if family.reverse:
        raise PlackettError(
            f"some rankings end in an unranked tail, and the {family.name} model reads a ranking "
            "from its last place, which a tail leaves unknown; use --model "
            + names_of(
                lambda other: not other.reverse and (other.takes_ties or not arrays.has_ties)
            )
        )
    raise PlackettError(
        f"some rankings end in an unranked tail, which would bias --method {method}: which pairs "
        "are seen then depends on the outcome; use --method ml"
    )


def _within_strong_components(
    arrays: RankingArrays,
    lineage: Lineage,
    variants: Variants | Sums | None,
    labels: Sequence[Label],
    notes: list[Note],
) -> tuple[RankingArrays, Lineage]:
    by_item = as_items(arrays, variants, len(labels))
    groups, membership = reach_of(by_item).groups, components(by_item)
    if len(np.unique(groups[membership >= 0])) == membership.max() + 1:
        return arrays, lineage
    arrays = arrays.with_everything_listed(purpose="--by-component")
    entry_groups = groups[as_items(arrays, variants, len(labels)).entries]
    pieces, sources = transforms.split_by_group(arrays, entry_groups)
    if not len(pieces):
        raise PlackettError(
            "no two items have beaten each other, even through others, so --by-component leaves "
            "nothing to fit; leave it out"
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
    arrays: RankingArrays, variants: Variants | Sums | None, is_active: Bools
) -> tuple[RankingArrays, Variants | Sums | None]:
    if is_active.all():
        return arrays, variants
    if variants is not None:
        return arrays, variants.among(is_active)
    numbers = np.maximum(np.cumsum(is_active, dtype=np.int32) - 1, 0)
    return replace(arrays, n_items=int(is_active.sum()), entries=numbers[arrays.entries]), None
