"""The leaderboard of one kind of effect, and that of the items within a category."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
from scipy.sparse import csr_array

from plackett.estimation.existence.faults import component_notes
from plackett.inference.covariance.images import errors_of_rows
from plackett.inference.covariance.uncertainty import FromCovariance
from plackett.linalg.expansion import indicator
from plackett.rankings.graphs import Partition
from plackett.rankings.roster import Roster
from plackett.results.leaderboard import Leaderboard
from plackett.results.summands import Summand
from plackett.support.errors import PlackettError
from plackett.support.text import counted, listing, quoted, shortened
from plackett.support.types import Bools, Floats
from plackett.terms.effects import ITEM

if TYPE_CHECKING:
    from plackett.results.fit import Fit


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class EffectBoard(Leaderboard):
    name: str
    converged: bool

    def _facts(self) -> dict[str, Any]:
        return {"name": self.name, "converged": self.converged}

    def _headline(self) -> str:
        return f"{shortened(self.name)}: {counted(self.n_items, 'score')}"


def _key(name: object) -> str:
    return str(name).strip().casefold()


def _placed(fit: "Fit") -> list[tuple[Summand, int]]:
    sums = fit._predictor.sums
    return [] if sums is None else list(zip(sums.others, fit._effect_starts, strict=False))


def effect_board(fit: "Fit", name: str) -> EffectBoard:
    parts = sorted(map(_key, str(name).split(":")))
    for summand, start in _placed(fit):
        kind = summand.kind
        if parts in (sorted(map(_key, names)) for names in (kind.name.split(":"), kind.columns)):
            active = np.flatnonzero(summand.components >= 0)
            roster = Roster(kind.labels, active, Partition(summand.components[active]))
            rows = indicator(start + active, fit._effect_starts[-1])
            values, held = summand.values[active], summand.held[active]
            return _board(fit, kind.name, roster, values, rows, 0 * values, summand.counts, held)
    known = listing([quoted(summand.kind.name) for summand, _ in _placed(fit)], most=20)
    raise PlackettError(
        f"this fit has no effect {quoted(name)}; "
        + (f"it has {known}" if known else "fit with --effects first")
    )


def board_within(fit: "Fit", within: Mapping[str, object]) -> EffectBoard:
    """The items' scores with their effects under these values. One never seen has its prior."""
    if not isinstance(within, Mapping) or not within:
        raise PlackettError(f'within is {quoted(within)}; expected such as {{"surface": "clay"}}')
    wanted, roster = {_key(column): _text(value) for column, value in within.items()}, fit._roster
    size, places = len(roster.active), {label: at for at, label in enumerate(roster.scored)}
    chosen = _interactions(fit, wanted)
    values, extra = fit._predictor.parameters.copy(), np.zeros(size)
    rows, counts = indicator(np.arange(size), fit._effect_starts[-1]), fit._counts[roster.active]
    for summand, start in chosen:
        cells = np.flatnonzero(_matching(summand, wanted) & (summand.components >= 0))
        labels = summand.kind.values[summand.kind.columns.index(ITEM)]
        items = np.array([places[labels[cell]] for cell in cells.tolist()], np.int64)
        values[items] += summand.values[cells]
        rows += csr_array((np.ones(len(cells)), (items, start + cells)), rows.shape)
        extra[np.setdiff1d(np.arange(size), items)] += fit.spreads[summand.kind.name] ** 2
        counts = np.minimum(counts, np.bincount(items, summand.counts[cells], size))
    name = "Where " + listing([f"{column} is {value}" for column, value in within.items()])
    return _board(fit, name, roster, values, rows, extra, roster.filled(counts, 0), fit._held)


def _text(value: object) -> str:
    """As a cell is read."""
    if isinstance(value, bool | np.bool_):
        return str(value).lower()
    return str(value).removesuffix(".0") if isinstance(value, float) else str(value).strip()


def _interactions(fit: "Fit", wanted: Mapping[str, str]) -> list[tuple[Summand, int]]:
    by_item = [(each, start) for each, start in _placed(fit) if ITEM in each.kind.columns]
    chosen = [(e, at) for e, at in by_item if set(map(_key, e.kind.columns)) <= {ITEM, *wanted}]
    for column in wanted.keys() - {_key(c) for e, _ in chosen for c in e.kind.columns if c != ITEM}:
        known = listing([quoted(each.kind.name) for each, _ in by_item])
        raise PlackettError(
            f"--within: the items of this fit do not differ by {quoted(column)} alone; "
            + (f"it has {known}" if known else f"fit with --effects {quoted(f'{ITEM}:{column}')}")
        )
    return chosen


def _matching(summand: Summand, wanted: Mapping[str, str]) -> Bools:
    found = np.ones(summand.kind.size, bool)
    for column, values in zip(summand.kind.columns, summand.kind.values, strict=True):
        if column == ITEM:
            continue
        value, seen = wanted[_key(column)], sorted(set(map(str, values)))
        alike = [value] if value in seen else [each for each in seen if _key(each) == _key(value)]
        if len(alike) != 1:
            raise PlackettError(
                f"--within: {shortened(column)} is never {quoted(value)}; its values are "
                f"{listing(list(map(quoted, seen)), most=20)}"
            )
        found &= np.array(values, object) == alike[0]
    return found


def _board(
    fit: "Fit",
    name: str,
    roster: Roster,
    values: Floats,
    rows: csr_array,
    extra: Floats,
    counts: Floats,
    held: Bools | None,
) -> EffectBoard:
    partition, whole = roster.partition, fit._uncertainty
    scores = fit._family.sign * partition.centred(values)
    warned = [note for note in fit.notes if note.warning and note.code != "components"]
    return EffectBoard(
        name=name,
        converged=fit.converged,
        scale=fit.scale,
        n_rankings=fit.n_rankings,
        _roster=roster,
        _uncertainty=FromCovariance(
            scores,
            partition,
            lambda: errors_of_rows(whole.errors, rows, extra, partition, scores),
            whole.threads,
        ),
        _counts=counts,
        _held=held,
        _notes=(*component_notes(roster), *warned),
    )
