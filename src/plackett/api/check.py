"""`plackett.check`."""

import numpy as np
import polars as pl

from plackett.estimation.existence.faults import describe_components, faults_of
from plackett.estimation.preparing.preparation import idle_note
from plackett.inference.checks.census import Census, census_of
from plackett.models.existence import reach_of
from plackett.planning.spectrum import Cut, weakest_cut
from plackett.rankings.container import Rankings, require_rankings
from plackett.rankings.describe import describe_ranking
from plackett.results.check import Check
from plackett.support.errors import PlackettError
from plackett.support.notes import Note
from plackett.support.types import Ints, Label

_EXAMPLES = 3


def check(data: Rankings) -> Check:
    """Describe rankings without fitting them: sizes, ties, tails, and who meets and beats whom."""
    arrays = require_rankings(data)._arrays
    if not arrays.comparing().any():
        raise PlackettError(
            "no ranking compares two items; a ranking needs at least two items and a weight above "
            "0 (for ballots, use --unlisted below)"
        )
    census = census_of(arrays)
    active, partition = census.active, census.partition

    def labels(items: Ints) -> tuple[Label, ...]:
        return tuple(data.items[item] for item in items)

    component = np.full(data.n_items, np.nan)
    component[active] = partition.labels + 1
    takes_part, notes = ~np.isnan(component), list(data.notes)
    never_won, never_lost = takes_part & ~census.beat_someone, takes_part & ~census.lost_to_someone
    faults, cut = faults_of(census.reach, partition), _cut_of_largest(census)
    if not takes_part.all():
        notes.append(idle_note(labels(np.flatnonzero(~takes_part))))
    if len(partition) > 1:
        notes.append(Note("components", describe_components(labels(active), partition), True))
    if faults.lacking.any():
        reasons = "; ".join(faults.describe(labels(active)))
        message = f"A fit will need a prior, --bound or --by-component: {reasons}."
        notes.append(Note("no-maximum", message, warning=True))
    elif census.compared.has_ties and census.compared.full_sizes().max() > 2:
        notes += _geometric_notes(census, labels(active))
    table = {
        "item": data.items,
        "component": pl.Series(component, nan_to_null=True).cast(pl.Int64),
        "n": census.counts,
        "never_won": never_won,
        "never_lost": never_lost,
    }
    return Check(
        n_rankings=data.n_rankings,
        n_items=data.n_items,
        sizes=census.sizes,
        tie_sizes=census.tie_sizes,
        n_with_ties=census.with_ties,
        n_with_tails=census.with_tails,
        components=tuple(labels(active[members]) for members in partition.members()),
        strongly_connected=not faults.lacking.any(),
        never_won=labels(np.flatnonzero(never_won)),
        never_lost=labels(np.flatnonzero(never_lost)),
        spectral_gap=cut.spectral_gap if len(partition) == 1 else 0.0,
        weakest_cut=labels(np.sort(cut.side)),
        weakest_cut_weight=float(cut.weight),
        examples=tuple(describe_ranking(data, index) for index in range(min(len(data), _EXAMPLES))),
        notes=tuple(notes),
        _table=pl.DataFrame(table),
    )


def _geometric_notes(census: Census, labels: tuple[Label, ...]) -> list[Note]:
    """A tie joins two items in the graph, but is no defeat to the model that `auto` takes here."""
    if census.compared.has_middles:
        return []
    reach = reach_of(census.compared, grounded=True)
    reach.groups = reach.groups[np.append(census.active, census.compared.n_items)]
    faults = faults_of(reach, census.partition)
    if not faults.lacking.any():
        return []
    reasons = "; ".join(faults.describe(labels)) or "some items have no ties, or only ties"
    message = f"A fit of the geometric model will need a prior or --bound: {reasons}."
    return [Note("no-maximum", message, warning=True)]


def _cut_of_largest(census: Census) -> Cut:
    arrays = census.compared
    if len(census.partition) > 1:
        largest = census.active[census.partition.labels == 0]
        arrays = arrays.take(np.flatnonzero(np.isin(arrays.entries[arrays.offsets[:-1]], largest)))
    return weakest_cut(arrays)
