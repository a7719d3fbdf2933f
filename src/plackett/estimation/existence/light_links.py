"""Groups of items held together only by rankings so light that rounding outweighs them."""

import numpy as np

from plackett.estimation.objective import Objective
from plackett.priors.conjugate import Conjugate
from plackett.rankings.arrays import ABSENT, RankingArrays
from plackett.rankings.graphs import appearances, components
from plackett.rankings.roster import Roster
from plackett.support.errors import PlackettError
from plackett.support.notes import Note
from plackett.support.types import Floats, Ints

MAX_RATIO = 1e11  # of a group's weight to its links'; its place is then good to about 1e-6


def refuse_light_links(arrays: RankingArrays, objective: Objective, roster: Roster) -> None:
    weights = arrays.weights
    too_light = weights.sum() * arrays.longest / MAX_RATIO
    if weights.min() >= too_light:
        return
    own, priors = appearances(arrays), objective.curvature_bound()
    priors += sum(p.pseudo_wins for p in objective.priors if isinstance(p, Conjugate))
    bands, fault = np.floor(np.log10(weights)), None
    for band in np.unique(bands[(weights < too_light) & (bands < bands.max())])[::-1]:
        groups = components(arrays.take(np.flatnonzero(bands > band)))
        alone = groups < 0
        groups[alone] = groups.max() + 1 + np.arange(alone.sum())
        if groups.max() + 1 == len(roster.partition):
            break  # The heavier rankings join all that can be joined.
        inside, links = np.bincount(groups, own), _links(arrays, groups)
        adrift = np.flatnonzero(inside > MAX_RATIO * (links + np.bincount(groups, priors)))
        # One such group in a component is the ground on which the others stand.
        homes = roster.partition.labels[np.unique(groups, return_index=True)[1][adrift]]
        adrift = adrift[np.bincount(homes)[homes] > 1]
        if len(adrift):
            group = adrift[inside[adrift].argmin()]
            fault = (
                f"{roster.names(groups == group)} meet the other items only in rankings of "
                f"total weight {links[group]:.3g}, against {inside[group]:.3g} among themselves; "
                f"past a ratio of {MAX_RATIO:g}, rounding would decide their place. Give those "
                "rankings more weight, or leave them out to rank the groups apart"
            )
    if fault is not None:  # the one with the lightest links
        raise PlackettError(fault)


def unchecked_notes(least_weight: float, weight_of_entries: float) -> list[Note]:
    """For rankings that are not in this process, where only these two weights are known."""
    if weight_of_entries <= MAX_RATIO * least_weight:
        return []
    message = (
        f"The lightest ranking has weight {least_weight:.3g}, against {weight_of_entries:.3g} for "
        "all the entries. If two groups of items meet only in such rankings, rounding decides the "
        "gap between them. Shards are not checked for that; one file is."
    )
    return [Note("light-rankings", message, warning=True)]


def _links(arrays: RankingArrays, groups: Ints) -> Floats:
    """For each group, the weight of its items' entries in rankings that hold another group too."""
    owners, firsts = groups[arrays.entries], arrays.offsets[:-1]
    mixed = np.minimum.reduceat(owners, firsts) != np.maximum.reduceat(owners, firsts)
    mixed |= arrays.unlisted != ABSENT
    crossing = appearances(arrays.reweighted(arrays.weights * mixed))
    return np.bincount(groups, crossing).astype(np.float64)
