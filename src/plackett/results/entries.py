"""The parameters of any entries under a fit: from their items, effects and covariates."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING

import numpy as np
from scipy.sparse import csr_array, diags_array, hstack

from plackett.io.side_tables.covariates import covariate_values, first_slots
from plackett.linalg.expansion import indicator
from plackett.rankings.container import Rankings
from plackett.rankings.roster import Roster
from plackett.results.summands import Summand
from plackett.support.errors import PlackettError
from plackett.support.notes import Note
from plackett.support.text import counted, listing, quoted, shortened
from plackett.support.types import Floats, Ints
from plackett.terms.effects import ITEM, ITEMS_KIND, Effects, effects_in
from plackett.terms.requested import ORDER_EFFECT

if TYPE_CHECKING:
    from plackett.results.fit import Fit


@dataclass(frozen=True, eq=False)
class Part:
    """What one kind of unknown adds to each entry."""

    means: Floats  # on the model's own scale
    known: csr_array  # (entries, the fit's values)
    unseen: csr_array  # (entries, new unknowns), each of which is a standard normal
    notes: tuple[Note, ...] = ()


def total(parts: list[Part]) -> Part:
    first, *others = parts
    return Part(
        sum((part.means for part in others), first.means),
        sum((part.known for part in others), first.known),
        hstack([part.unseen for part in parts], format="csr"),
        tuple(note for part in parts for note in part.notes),
    )


def places_in(
    roster: Roster, data: Rankings, new_items: str, taken: str = "as average"
) -> tuple[Ints, list[Note]]:
    """The place of each of the data's items, or −1 for one that is new.

    `new_items` is "average", "error", or "never" where the user has no such choice. `taken` says
    how newcomers are treated.
    """
    members = data._arrays.entries if data._teams is None else data._teams.members
    places, notes = roster.places_or_new(data.items), []
    used = np.bincount(members, minlength=len(places)) > 0
    new = [data.items[at] for at in np.flatnonzero(used & (places < 0)).tolist()]
    if new and new_items != "average":
        try:
            roster.place_of(new[0])
        except PlackettError as error:
            advice = " (or take newcomers as average, with --new-items average)"
            raise PlackettError(f"{error}{advice * (new_items == 'error')}") from None
    if new:
        message = f"Took {counted(len(new), 'newcomer')} {taken}, and unsure: {listing(new)}."
        notes.append(Note("newcomers", message))
    starts = (
        data._arrays.offsets if data._teams is None else data._teams.offsets[data._arrays.offsets]
    )
    groups = np.append(roster.partition.labels, -1)[places[members]]
    strays = np.flatnonzero((groups >= 0) & (groups != hosts_of(groups, starts)))
    if len(strays) and new_items != "average":
        fixture = slice(*starts[np.searchsorted(starts, strays[0], "right") - 1 :][:2])
        roster.places_of(data.items[member] for member in members[fixture])
    if len(strays):
        message = (
            "Some entries are of components that never met, whose averages were taken as equal: "
            f"{listing([data.items[member] for member in np.unique(members[strays]).tolist()])}."
        )
        notes.append(Note("newcomers", message))
    return places, notes


def hosts_of(groups: Ints, starts: Ints) -> Ints:
    """For each member, the largest component in its ranking; the largest of all, if none."""
    none = np.iinfo(np.int32).max
    least = np.minimum.reduceat(np.where(groups < 0, none, groups), starts[:-1])
    return np.repeat(np.where(least == none, 0, least), np.diff(starts))


def item_part(fit: "Fit", data: Rankings, new_items: str) -> Part:
    predictor, roster, size = fit._predictor, fit._roster, fit._effect_starts[-1]
    sums, rule, partition = predictor.sums, predictor.features, roster.partition
    if data._teams is not None and (sums is None or sums.team_score is None):
        raise PlackettError("these sides are teams, and the fit's were not; name single items")
    explained = rule.unranked if rule else {}
    has_features = np.array([str(item) in explained for item in data.items])
    is_explained = (roster.places_or_new(data.items) >= 0) | has_features
    places, notes = places_in(roster, data, "average" if is_explained.all() and rule else new_items)
    matrix = effects_in(data, [ITEMS_KIND], _team_score(fit))[0].matrix
    own = predictor.parameters - (sums.level if sums else 0)
    scores = fit._uncertainty.scores
    spread = predictor.spreads.get(ITEM) or float(scores.std())
    part = _looked_up(matrix, places, own, 0, size, spread)
    if sums is not None:
        level = np.full(len(part.means), fit._effect_starts[0] - 1)
        known = part.known + indicator(level, size) * fit._family.has_level
        return Part(part.means + sums.level, known, part.unseen, tuple(notes))
    # Each ranking is put at the level of its main component, where a newcomer is average.
    arrays, levels = data._arrays, partition.means(own)
    entries = places[arrays.entries]
    groups = np.append(partition.labels, -1)[entries]
    means = np.append(partition.centred(own), 0)[entries] + levels[hosts_of(groups, arrays.offsets)]
    for item in np.flatnonzero(has_features & (places < 0)):
        means[arrays.entries == item] = explained[str(data.items[item])]
    return Part(means, part.known, part.unseen, () if is_explained.all() and rule else tuple(notes))


def _team_score(fit: "Fit") -> str:
    sums = fit._predictor.sums
    return (sums and sums.team_score) or "sum"


def _looked_up(
    matrix: csr_array, places: Ints, values: Floats, start: int, size: int, spread: float
) -> Part:
    """`places` has the fit's number for each column of the matrix, or −1."""
    seen = np.flatnonzero(places >= 0)
    known = matrix[:, seen]
    means, unseen = known @ values[places[seen]], matrix[:, np.flatnonzero(places < 0)] * spread
    return Part(means, known @ indicator(start + places[seen], size), unseen)


def effect_part(fit: "Fit", data: Rankings, number: int) -> Part:
    assert fit._predictor.sums is not None
    summand, starts = fit._predictor.sums.others[number], fit._effect_starts
    (effects,) = effects_in(data, [summand.kind], _team_score(fit))
    places, name = _places_of(effects, summand), summand.kind.name
    spread, notes = fit.spreads[name], list(effects.notes)
    part = _looked_up(effects.matrix, places, summand.values, starts[number], starts[-1], spread)
    unnamed = places < 0
    for at, column in enumerate(summand.kind.columns):
        seen = set(map(str, summand.kind.values[at]))
        unnamed &= np.array([str(value) in seen for value in effects.kind.values[at]], bool)
        new = [value for value in dict.fromkeys(effects.kind.values[at]) if str(value) not in seen]
        if new and column != ITEM:
            message = (
                f"The fit never saw {listing(list(map(quoted, new)))} in {shortened(column)}, so "
                f"there {quoted(name)} was taken as average, and unsure."
            )
            notes.append(Note("newcomers", message))
    # An item that is new to a category is usual, and still has its main score.
    if unnamed.any() and ITEM not in summand.kind.columns:
        new = [quoted(effects.kind.labels[at]) for at in np.flatnonzero(unnamed).tolist()]
        message = f"The fit never saw {listing(new)}, so took each as average, and unsure."
        notes.append(Note("newcomers", message))
    return Part(part.means, part.known, part.unseen, tuple(notes))


def _places_of(effects: Effects, summand: Summand) -> Ints:
    known, wanted = (
        zip(*(map(str, values) for values in kind.values), strict=True)
        for kind in (summand.kind, effects.kind)
    )
    places = {values: place for place, values in enumerate(known)}
    return np.array([places.get(values, -1) for values in wanted], np.int64)


def coefficient_part(fit: "Fit", data: Rankings, name: str) -> Part:
    predictor, notes = fit._predictor, []
    if name == ORDER_EFFECT:
        neutral, columns = fit._options.get("neutral"), data._columns
        if neutral is not None and (columns is None or columns.find(neutral) is None):
            message = f"There is no column {quoted(neutral)}, so no ground was taken as neutral."
            neutral, notes = None, [Note("held-equal", message)]
        values, slope = first_slots(data, neutral), predictor.order_slope or 0.0
    else:
        slope, centre = predictor.covariates[name]
        values = covariate_values(data, [name])[0][name] - centre
    at = len(fit._roster.active) + len(predictor.log_tie) + fit._coefficient_names.index(name)
    known = diags_array(values) @ indicator(np.full(len(values), at), fit._effect_starts[-1])
    return Part(slope * values, csr_array(known), csr_array((len(values), 0)), tuple(notes))


def other_parts(fit: "Fit") -> dict[str, Callable[[Rankings], Part]]:
    """All that adds to the items' scores, by name."""
    predictor, others = fit._predictor, fit._predictor.sums.others if fit._predictor.sums else ()
    names = [*predictor.covariates, *[ORDER_EFFECT] * (predictor.order_slope is not None)]
    return {
        **{name: partial(coefficient_part, fit, name=name) for name in names},
        **{
            f"the effect {o.kind.name}": partial(effect_part, fit, number=n)
            for n, o in enumerate(others)
        },
    }
