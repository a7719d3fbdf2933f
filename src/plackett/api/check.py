"""`plackett.check`."""

import numpy as np
import polars as pl

from plackett.estimation.existence.faults import Faults, component_notes, faults_of
from plackett.estimation.preparing.in_memory import roster_of
from plackett.inference.checks.census import census_of
from plackett.models.existence import outcomes_of, reach_of
from plackett.planning.graph.spectrum import Cut, weakest_cut
from plackett.rankings.arrays import RankingArrays
from plackett.rankings.container import Rankings, require_rankings
from plackett.rankings.describe import describe_ranking
from plackett.rankings.roster import Roster
from plackett.results.check import Check
from plackett.support.errors import PlackettError
from plackett.support.notes import Note
from plackett.support.types import Ints, Label

_EXAMPLES = 3


def check(data: Rankings) -> Check:
    """Describe rankings without fitting them: sizes, ties, tails, and who meets and beats whom."""
    arrays = require_rankings(data, teams=True)._arrays
    if not arrays.comparing().any():
        raise PlackettError(
            "no ranking compares two items; a ranking needs at least two items and a weight above "
            "0 (for ballots, use --unlisted below)"
        )
    entries = census = census_of(arrays)
    if data._teams is not None:  # Sizes and ties are the sides'; who meets whom is the players'.
        census = census_of(data._of_players())
    notes = list(data.notes)
    roster = roster_of(data.items, census.membership, notes)
    active, partition = roster.active, roster.partition

    def labels(items: Ints) -> tuple[Label, ...]:
        return tuple(data.items[item] for item in items)

    component, takes_part = roster.filled(partition.labels + 1.0), census.membership >= 0
    never_won, never_lost = takes_part & ~census.beat_someone, takes_part & ~census.lost_to_someone
    faults = _faults(census.compared, roster, grounded=False)
    cut = _cut_of_largest(census.compared, roster)
    notes += component_notes(roster)
    if data._teams is not None:
        message = "Sizes and ties count teams. Their players' scores always have a prior."
        notes.append(Note("teams", message))
    elif faults.strays.any():
        message = (
            "A fit will need a prior, --bound or --by-component: "
            f"{'; '.join(faults.describe(roster))}."
        )
        notes.append(Note("no-maximum", message, warning=True))
    elif census.compared.has_ties and census.compared.full_sizes().max() > 2:
        notes += _geometric_notes(census.compared, roster)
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
        sizes=entries.sizes,
        tie_sizes=entries.tie_sizes,
        n_with_ties=entries.with_ties,
        n_with_tails=census.with_tails,
        components=tuple(labels(active[members]) for members in partition.members()),
        strongly_connected=not faults.strays.any(),
        never_won=labels(np.flatnonzero(never_won)),
        never_lost=labels(np.flatnonzero(never_lost)),
        spectral_gap=cut.spectral_gap if len(partition) == 1 else 0.0,
        weakest_cut=labels(np.sort(cut.side)),
        weakest_cut_weight=float(cut.weight),
        examples=tuple(describe_ranking(data, index) for index in range(min(len(data), _EXAMPLES))),
        notes=tuple(notes),
        _table=pl.DataFrame(table),
    )


def _faults(arrays: RankingArrays, roster: Roster, *, grounded: bool) -> Faults:
    reach = reach_of(arrays, grounded=grounded)
    reach.groups = np.append(reach.groups[roster.active], reach.groups[arrays.n_items :])
    return faults_of(reach, roster.partition)


def _geometric_notes(arrays: RankingArrays, roster: Roster) -> list[Note]:
    """A tie joins two items in the graph, but is no defeat to the model that `auto` takes here."""
    if arrays.has_middles:
        return []
    faults, outcomes = _faults(arrays, roster, grounded=True), np.array(outcomes_of(arrays))
    if not faults.strays.any() and roster.partition.sums(1.0 * outcomes.T[roster.active]).all():
        return []
    reasons = (
        faults.describe(roster)
        if faults.strays.any()
        else ["some items have no ties, or only ties"]
    )
    message = f"A fit of the geometric model will need a prior or --bound: {'; '.join(reasons)}."
    return [Note("no-maximum", message, warning=True)]


def _cut_of_largest(arrays: RankingArrays, roster: Roster) -> Cut:
    if len(roster.partition) > 1:
        largest = roster.active[roster.partition.labels == 0]
        arrays = arrays.take(np.flatnonzero(np.isin(arrays.entries[arrays.offsets[:-1]], largest)))
    return weakest_cut(arrays)
