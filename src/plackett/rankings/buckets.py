"""Rankings cut at their ties, for a model in which a tie is only an order that was not recorded."""

from dataclasses import dataclass

import numpy as np

from plackett.rankings.arrays import (
    MAX_LISTED_ENTRIES,
    OPENS,
    TAIL,
    TIED,
    RankingArrays,
    offsets_of,
)
from plackett.support.limits import refuse_above
from plackett.support.types import Ints

_PURPOSE = "--ties unordered"


@dataclass(frozen=True, eq=False)
class Pieces:
    """Some places of a ranking, with all that finished below them as a tail."""

    arrays: RankingArrays
    owners: Ints  # the ranking that each came from


def _spans(starts: Ints, stops: Ints) -> tuple[Ints, Ints]:
    """The offsets of these spans when laid end to end, and the positions that they hold."""
    offsets = offsets_of(stops - starts)
    advice = "use --model geometric, which suits many ties"
    refuse_above(MAX_LISTED_ENTRIES, int(offsets[-1]), "entries", where=_PURPOSE, advice=advice)
    return offsets, np.repeat(starts - offsets[:-1], stops - starts) + np.arange(offsets[-1])


def cut_at_ties(arrays: RankingArrays) -> tuple[Pieces, Pieces]:
    """The runs of untied places, and the ties. A last place says nothing, so has no piece."""
    arrays = arrays.with_everything_listed(purpose=_PURPOSE)
    marks, owners = arrays.marks, arrays.owners()
    opens_tie = (marks == OPENS) & (np.append(marks[1:], OPENS) == TIED)
    begins = opens_tie | ((np.roll(marks, 1) == TIED) & (marks == OPENS))
    begins[arrays.offsets[:-1]] = True
    starts = np.flatnonzero(begins)
    placed = np.add.reduceat(marks != TAIL, starts, dtype=np.int64)
    stops, is_tie = arrays.offsets[owners[starts] + 1], opens_tie[starts]

    def pieces(chosen: np.ndarray) -> Pieces:
        offsets, at = _spans(starts[chosen], stops[chosen])
        is_below = at >= np.repeat((starts + placed)[chosen], np.diff(offsets))
        sources = owners[starts[chosen]]
        rest = (
            np.where(is_below, TAIL, marks[at]),
            arrays.unlisted[sources],
            arrays.weights[sources],
        )
        return Pieces(RankingArrays(arrays.n_items, offsets, arrays.entries[at], *rest), sources)

    return pieces(~is_tie & (stops - starts > 1)), pieces(is_tie & (starts + placed < stops))


def without_ties(arrays: RankingArrays) -> RankingArrays:
    """Each item ahead of the next place's, which joins the items as unordered ties do."""
    arrays = arrays.with_everything_listed(purpose=_PURPOSE)
    marks, owners = arrays.marks, arrays.owners()
    opens = (marks == OPENS) | ((marks > TIED) & (marks != np.roll(marks, 1)))
    bounds, buckets = np.append(np.flatnonzero(opens), len(marks)), np.cumsum(opens)
    ahead = np.flatnonzero(bounds[buckets] < arrays.offsets[owners + 1])
    offsets, at = _spans(bounds[buckets[ahead]] - 1, bounds[buckets[ahead] + 1])
    at[offsets[:-1]], below = ahead, np.full(len(at), TAIL)
    below[offsets[:-1]] = OPENS
    rest = arrays.unlisted[owners[ahead]], arrays.weights[owners[ahead]]
    return RankingArrays(arrays.n_items, offsets, arrays.entries[at], below, *rest)
